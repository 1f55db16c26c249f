//! `gumption formula`.

use std::{
    io::Write,
    path::PathBuf,
    time::{Duration, Instant},
};

use gumption::{
    Cancel, Result, Threads,
    formula::{self, Operator, Options, Progress, Report, Settings},
};
use serde_json::json;

use crate::{
    args::{Common, Kinds, Reading},
    saving::{model_output, progress_bar},
    show::{self, counted, figure},
    sink::{self, Sink, say},
};

const USUAL_TIME: Duration = Duration::from_secs(10);
/// What is kept back for writing.
const RESERVE: Duration = Duration::from_millis(20);

#[derive(Debug, clap::Args)]
#[command(
    after_help = "It searches for 10s unless --time or --generations is given, and stops sooner on an exact fit.\n\nExamples:\n  gumption formula planets.csv --target period\n  gumption formula trials.csv --target yield --operators div,exp,log --max-size 25 --report yield.html"
)]
pub struct Formula {
    /// The table, or - for standard input
    data: PathBuf,
    /// The column of numbers to find a formula for
    #[arg(long, value_name = "COL")]
    target: String,
    /// A column that the formula may not read; may be repeated
    #[arg(long, value_name = "COL")]
    ignore: Vec<String>,
    /// A column that says how much each row counts
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
    /// What may be used besides sums, products and whole powers; atan and abs are also known
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_values_t = Operator::usual())]
    operators: Vec<Operator>,
    /// The most inputs, constants and operators in a formula
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_size)]
    max_size: usize,
    /// Stop after so many generations, which gives the same result on any machine's clock
    #[arg(long, value_name = "N")]
    generations: Option<u32>,
    /// The populations that evolve apart, and so the most threads that can help
    #[arg(long, value_name = "N", default_value_t = Settings::default().islands)]
    islands: usize,
    /// The share of the rows that only score the formula; 0 for none
    #[arg(long, value_name = "SHARE", default_value_t = Options::default().holdout)]
    holdout: f64,
    /// Print the formulas as LaTeX
    #[arg(long)]
    latex: bool,
    /// Write a page with the front and the fit to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    kinds: Kinds,
}

pub fn run(args: &Formula, cancel: &Cancel) -> Result<()> {
    let (start, common, inputs) = (Instant::now(), &args.common, [&*args.data]);
    let time = common.time.or(args.generations.is_none().then_some(USUAL_TIME));
    let run =
        common.start(cancel).within(time.map_or(Duration::MAX, |own| own - RESERVE.min(own / 10)));
    let output = common.out.as_deref().map(|path| model_output(path, &inputs)).transpose()?;
    let page = sink::Report::open(args.report.as_deref(), common.out.as_deref(), &inputs)?;
    let settings = Settings {
        operators: args.operators.clone(),
        max_size: args.max_size,
        generations: args.generations.unwrap_or(u32::MAX),
        islands: args.islands,
        ..Settings::default()
    };
    let options = Options {
        settings,
        holdout: args.holdout,
        ignore: args.ignore.clone(),
        weight: args.weight.clone(),
    };
    let (bar, reading) = (progress_bar(time), args.reading.options(&args.kinds.given));
    let tell = |now: Progress| bar.set_message(now.to_string());
    let search =
        || formula::find_in_file(&args.data, &reading, &args.target, &options, &run, &tell);
    let found = Threads::new(common.threads).and_then(|pool| pool.install(search));
    bar.finish_and_clear();
    let found = found?;
    found.notes.iter().for_each(|note| say("note", note));
    if let Some(mut output) = output {
        output.write_all(&found.model().to_bytes()).map_err(|cause| output.error(&cause))?;
        output.finish()?;
    }
    page.write(|| Ok(found.page()))?;

    let (report, seconds) = (found.report(), start.elapsed().as_secs_f64());
    let mut document = json!(report);
    document["seconds"] = json!(seconds);
    document["model"] = json!(common.out.as_ref().map(|own| own.display().to_string()));
    let saved =
        Vec::from_iter(common.out.iter().chain(&args.report).map(|own| own.display().to_string()));
    Sink::open(None, &[])?.deliver(common.json, &document, || {
        let saved = if saved.is_empty() {
            String::new()
        } else {
            format!(" Saved {}.", saved.join(" and "))
        };
        format!(
            "{}\nTried {} in {seconds:.2} s.{saved}",
            text(&report, args.latex),
            counted(report.fits as usize, "formula")
        )
    })
}

fn text(report: &Report, latex: bool) -> String {
    let written =
        |at: usize| if latex { &report.front[at].latex } else { &report.front[at].formula };
    let rows = report.front.iter().enumerate().map(|(at, own)| {
        let mark = if at == report.chosen { "*" } else { "" };
        let held_out = own.rmse.map_or("-".into(), figure);
        vec![
            mark.into(),
            own.size.to_string(),
            figure(own.fitted_rmse),
            held_out,
            written(at).clone(),
        ]
    });
    let front = show::table(&["", "size", "fitted RMSE", "held-out RMSE", "formula"], 1..4, rows);
    let legend = String::from_iter(report.legend().iter().map(|own| format!("\n  {own}")));
    format!(
        "{front}\n\n{} = {}{legend}\n\n{}",
        report.target,
        written(report.chosen),
        report.verdict()
    )
}
