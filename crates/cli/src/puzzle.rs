//! `gumption puzzle`.

use std::time::Duration;

use clap::Args;
use gumption::{
    Cancel, Error, Result, Status,
    search::{self, Method, Options},
};

use crate::{args::Common, sink::Sink};

#[derive(Debug, Args)]
#[command(mut_arg("time", |own| own.help("Stop after this long [default: 10s for --compare, else no limit]")))]
pub struct Puzzle {
    /// The tiles row by row, with 0 for the gap, which is to end last
    #[arg(required = true, value_delimiter = ',')]
    tiles: Vec<u8>,
    /// breadth_first, depth_first, iterative_deepening, uniform_cost, greedy, beam, astar, weighted_astar, anytime_astar, idastar, branch_and_bound or bidirectional
    #[arg(long, default_value = "idastar")]
    method: Method,
    /// Run every method, each with a share of the time
    #[arg(long, conflicts_with = "method")]
    compare: bool,
    /// The factor on estimates in weighted and anytime A*
    #[arg(long, default_value_t = Options::default().weight)]
    weight: f64,
    /// The states that a beam keeps at each depth
    #[arg(long, default_value_t = Options::default().width)]
    width: usize,
    /// Stop after expanding this many states
    #[arg(long, value_name = "N")]
    expansions: Option<u64>,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Puzzle, cancel: &Cancel) -> Result<()> {
    let Puzzle { method, weight, width, expansions, ref common, .. } = *args;
    let (run, options) =
        (common.start(cancel), Options { method, weight, width, most_expansions: expansions });
    let (sink, puzzle) =
        (Sink::open(common.out.as_deref(), &[])?, search::Puzzle::new(&args.tiles)?);
    if args.compare {
        let comparison = puzzle
            .compare(&options, &run.within(common.time.unwrap_or(Duration::from_secs(10))))?;
        return sink.deliver(common.json, &comparison, || comparison.to_string());
    }
    let outcome = puzzle.search(&options, &run)?;
    let moves = String::from_iter(outcome.moves.iter().map(|tile| format!(" {tile}")));
    sink.deliver(common.json, &outcome, || {
        if moves.is_empty() { outcome.to_string() } else { format!("Slide{moves}\n{outcome}") }
    })?;
    if outcome.status == Status::Stopped { Err(Error::Stopped) } else { Ok(()) }
}
