//! `gumption agent`.

mod study;
mod train;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use gumption::{
    Cancel, Result, Run, Threads,
    agent::{self, Settings, World, words},
};

use crate::{
    args::{Common, Reading},
    show,
    sink::{Report, Sink, say},
};

#[derive(Debug, Subcommand)]
pub enum Agent {
    /// Find a policy for an environment, or compare the methods
    Train(Box<train::Train>),
    /// Replay a saved policy
    Run(Replay),
    /// Learn the value of a fixed policy by TD, GTD2 and TDC, as in Baird's counterexample
    Predict(Box<study::Predict>),
    /// Tell habits from goal-directed actions by devaluing a reward
    Devalue(study::Devalue),
}

#[derive(Debug, Args)]
pub struct Replay {
    /// The file that `agent train` saved
    policy: PathBuf,
    /// How many episodes to play
    #[arg(long, value_name = "N", default_value_t = 100)]
    episodes: u32,
    /// Print each step of the first, with the reason for its action
    #[arg(long)]
    trace: bool,
    /// Write a page with a picture of it to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

/// What shapes an environment that comes from a file.
#[derive(Debug, Args)]
struct Shape {
    /// On a map, the chance that a move goes sideways
    #[arg(long, value_name = "P")]
    slip: Option<f64>,
    /// In a table, a state in which episodes begin; may be repeated [default: that of the first row]
    #[arg(long, value_name = "STATE", allow_hyphen_values = true)]
    start: Vec<String>,
}

impl Shape {
    fn read(&self, name: &Path, reading: &Reading, run: &Run) -> Result<World> {
        let settings =
            Settings { slip: self.slip, starts: self.start.clone(), tables: reading.options(&[]) };
        let (world, notes) = agent::read(name, &settings, run)?;
        notes.iter().for_each(|note| say("note", note));
        Ok(world)
    }
}

pub fn run(command: &Agent, cancel: &Cancel) -> Result<()> {
    let common = match command {
        Agent::Train(args) => &args.common,
        Agent::Run(args) => &args.common,
        Agent::Predict(args) => &args.common,
        Agent::Devalue(args) => &args.common,
    };
    let run = &common.start(cancel);
    Threads::joined(common.threads)?.install(|| match command {
        Agent::Train(args) => train::run(args, run),
        Agent::Run(args) => replay(args, run),
        Agent::Predict(args) => study::predict(args, run),
        Agent::Devalue(args) => study::devalue(args, run),
    })
}

/// Where the result and any page go.
fn outlets(common: &Common, report: Option<&Path>, inputs: &[&Path]) -> Result<(Sink, Report)> {
    let out = common.out.as_deref();
    Ok((Sink::open(out, inputs)?, Report::open(report, out, inputs)?))
}

fn aligned(table: words::Table) -> String {
    show::table(&table.header, table.figures, table.rows)
}

fn replay(args: &Replay, run: &Run) -> Result<()> {
    let (sink, report) = outlets(&args.common, args.report.as_deref(), &[&args.policy])?;
    let policy = agent::load(&args.policy)?;
    let replay = policy.replay(&mut policy.open()?, args.episodes, run)?;
    report.write(|| agent::replay_page(&policy, &replay))?;
    sink.deliver(args.common.json, &replay, || {
        let trace = args.trace.then(|| aligned(words::trace(&policy, &replay)) + "\n\n");
        trace.unwrap_or_default() + &words::replay(&replay)
    })
}
