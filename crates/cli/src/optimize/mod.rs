//! `gumption optimize`.

mod command;
mod tsp;

use gumption::{Cancel, Result, Threads};

#[derive(Debug, clap::Subcommand)]
pub enum Optimize {
    /// Tune the parameters of a program that prints a number
    #[command(after_help = command::EXAMPLE)]
    Command(command::Tune),
    /// Find a short closed tour of some cities
    Tsp(tsp::Tsp),
}

pub fn run(args: &Optimize, cancel: &Cancel) -> Result<()> {
    match args {
        Optimize::Command(args) => command::run(args, &args.common.start(cancel)),
        Optimize::Tsp(args) => Threads::joined(args.common.threads)?
            .install(|| tsp::run(args, &args.common.start(cancel))),
    }
}
