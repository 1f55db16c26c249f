//! The `gumption` command: it turns flags into calls of the `gumption` crate, and results into text.

mod agent;
mod args;
mod bayes;
mod chat;
mod concept;
mod describe;
mod evaluate;
mod explain;
mod formula;
mod fuzzy;
mod game;
mod highlight;
mod hmm;
mod learn;
mod logic;
mod matching;
mod monitor;
mod negotiate;
mod net;
mod no_labels;
mod optimize;
mod plan;
mod predict;
mod puzzle;
mod route;
mod rows;
mod saving;
mod ship;
mod show;
mod signal;
mod sink;
mod solve;
mod swarm;
mod update;

use std::ffi::OsString;

use clap::Parser;
use gumption::{Cancel, Error};

use args::{Cli, Command};
pub use bayes::text as bayes_text;
pub use evaluate::text as evaluation_text;
pub use explain::{model_text, row_text};
pub use fuzzy::text as fuzzy_text;
pub use highlight::text as highlights_text;
pub use net::losses;
pub use no_labels::{anomalies_text, clusters_text};
pub use show::printable;
use sink::say;
pub use update::text as update_text;

/// Runs a command line, whose first word is the program's name, and returns the exit status.
pub fn run(words: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(words) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let cancel = cancel_on_interrupt();
    let result = match &cli.command {
        Command::Describe(args) => describe::run(args, &cancel),
        Command::Learn(args) => learn::run(args, &cancel),
        Command::Learners(args) => describe::learners(args),
        Command::Predict(args) => predict::run(args, &cancel),
        Command::Evaluate(args) => evaluate::run(args, &cancel),
        Command::Explain(args) => explain::run(args, &cancel),
        Command::Export(args) => ship::export(args, &cancel),
        Command::Serve(args) => ship::serve(args, &cancel),
        Command::Update(args) => update::run(args, &cancel),
        Command::Chat(args) => chat::run(args, &cancel),
        Command::Cluster(args) => no_labels::cluster(args, &cancel),
        Command::Anomalies(args) => no_labels::anomalies(args, &cancel),
        Command::Hmm(args) => hmm::run(args, &cancel),
        Command::Monitor(args) => monitor::run(args, &cancel),
        Command::Signal(args) => signal::run(args, &cancel),
        Command::Net(args) => net::run(args, &cancel),
        Command::Bayes(args) => bayes::run(args, &cancel),
        Command::Fuzzy(args) => fuzzy::run(args, &cancel),
        Command::Logic(args) => logic::run(args, &cancel),
        Command::Solve(args) => solve::run(args, &cancel),
        Command::Match(args) => matching::run(args, &cancel),
        Command::Game(args) => game::run(args, &cancel),
        Command::Plan(args) => plan::run(args, &cancel),
        Command::Route(args) => route::run(args, &cancel),
        Command::Optimize(args) => optimize::run(args, &cancel),
        Command::Formula(args) => formula::run(args, &cancel),
        Command::Agent(args) => agent::run(args, &cancel),
        Command::Swarm(args) => swarm::run(args, &cancel),
        Command::Negotiate(args) => negotiate::run(args, &cancel),
        Command::Puzzle(args) => puzzle::run(args, &cancel),
        Command::Concept(args) => concept::run(args, &cancel),
    };
    let (status, message) = match result {
        Ok(()) => return 0,
        Err(_) if sink::was_closed() => return 0,
        Err(Error::Usage(message)) => (2, message),
        Err(Error::Stopped) if cancel.is_cancelled() => {
            (3, "interrupted before there was an answer".into())
        }
        Err(Error::Stopped) => {
            (3, "the time ran out before there was an answer\nhelp: raise --time".into())
        }
        Err(error) => (1, error.to_string()),
    };
    say("error", &message);
    status
}

/// The first Ctrl-C asks the work to stop; a second ends the process.
fn cancel_on_interrupt() -> Cancel {
    const INTERRUPTED: i32 = 130;
    let cancel = Cancel::default();
    let switch = cancel.clone();
    // Without a handler Ctrl-C merely keeps its usual meaning.
    let _ = ctrlc::set_handler(move || match switch.is_cancelled() {
        true => std::process::exit(INTERRUPTED),
        false => switch.cancel(),
    });
    cancel
}
