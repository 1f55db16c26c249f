//! `gumption logic prove`.

use std::{path::PathBuf, time::Duration};

use clap::Args;
use gumption::{
    Error, Result, Run,
    logic::{
        self, Input,
        prover::{Options, Szs},
    },
};

use crate::{
    args::Common,
    sink::{Sink, say},
};

const MEGABYTE: usize = 1_000_000;

#[derive(Debug, Args)]
pub struct Prove {
    /// The problem, in TPTP's FOF or CNF
    file: PathBuf,
    /// Find values for the conjecture's leading existential variables, as for a question
    #[arg(long)]
    answer: bool,
    /// About the most megabytes that the search may take
    #[arg(long, value_name = "MB", default_value_t = Options::default().memory / MEGABYTE)]
    memory: usize,
    #[command(flatten)]
    pub common: Common,
}

pub fn run(args: &Prove, run: &Run) -> Result<()> {
    let sink = Sink::open(args.common.out.as_deref(), &[&args.file])?;
    let options = Options { answer: args.answer, memory: args.memory.saturating_mul(MEGABYTE) };
    let run = run.within(args.common.time.unwrap_or(Duration::from_secs(60)));
    let outcome = logic::prove(&Input::Path(args.file.clone()), &options, &run)?;
    sink.deliver(args.common.json, &outcome, || outcome.to_string())?;
    outcome.notes.iter().for_each(|note| say("note", note));
    match outcome.szs {
        Szs::Timeout | Szs::User => Err(Error::Stopped),
        Szs::GaveUp => Err(Error::Unsupported("the prover gave up".into())),
        _ => Ok(()),
    }
}
