//! `gumption negotiate`.

use std::path::PathBuf;

use gumption::{
    Cancel, Result, Run, Threads,
    negotiate::{self, Settings, Tactic},
};

use crate::{
    args::{Common, Reading},
    show,
    sink::{Report, Sink, say},
};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  gumption negotiate job-offer.csv --report deal.html\n  gumption negotiate buyer.xml seller.xml\n  gumption negotiate repairs.csv"
)]
pub struct Negotiate {
    /// A table of issues, options and each party's points; or of tasks and each agent's costs; or a Genius profile for each party
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write a page with the outcome and its charts to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    /// The deadline of a party that has none [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Issues")]
    rounds: Option<usize>,
    /// The tactic of a party that has none: linear (default), boulware, conceder, hardliner or tit-for-tat
    #[arg(long, help_heading = "Issues")]
    tactic: Option<Tactic>,
    /// With --json, give every offer and the whole Pareto front
    #[arg(long, requires = "json", help_heading = "Issues")]
    full: bool,
    /// The most tasks for an agent that has no capacity [default: an even share, if none has]
    #[arg(long, value_name = "N", help_heading = "Tasks")]
    capacity: Option<usize>,
    /// The most tasks that change hands in one re-contract; 0 for none [default: 10]
    #[arg(long, value_name = "N", help_heading = "Tasks")]
    chain: Option<usize>,
    /// The cells are gains, not costs
    #[arg(long, alias = "maximise", help_heading = "Tasks")]
    maximize: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Negotiate, cancel: &Cancel) -> Result<()> {
    Threads::joined(args.common.threads)?.install(|| answer(args, &args.common.start(cancel)))
}

fn answer(args: &Negotiate, run: &Run) -> Result<()> {
    let (inputs, out) =
        (Vec::from_iter(args.files.iter().map(|own| &**own)), args.common.out.as_deref());
    let (sink, report) =
        (Sink::open(out, &inputs)?, Report::open(args.report.as_deref(), out, &inputs)?);
    let Negotiate { rounds, tactic, capacity, chain, maximize, .. } = *args;
    let settings = Settings { rounds, tactic, capacity, chain, maximize };
    let (scenario, notes) = negotiate::read(&inputs, &settings, &args.reading.options(&[]), run)?;
    notes.iter().for_each(|note| say("note", note));
    let outcome = scenario.negotiate(&settings, &run.share(0.9))?;
    report.write(|| Ok(outcome.page()))?;
    let document = outcome.document(args.full);
    sink.deliver(args.common.json, &document, || {
        let [terms, agents] =
            outcome.tables().map(|own| show::table(&own.header, own.figures, own.rows));
        let status = document["status"].as_str().unwrap_or_default();
        format!("{terms}\n\n{agents}\n\n{status}: {}", outcome.summary())
    })
}
