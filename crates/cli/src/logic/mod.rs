//! `gumption logic`.

mod ask;
mod console;
mod derive;
mod prove;
mod repl;
mod tasks;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use gumption::{
    Cancel, Result, Run, Threads,
    logic::{Engine, Input, Loader},
};

use crate::{
    args::{Common, Reading},
    sink::{Report, Sink, say},
};

#[derive(Debug, Subcommand)]
pub enum Logic {
    /// Answer a goal by backward chaining: Prolog
    #[command(
        after_help = "Examples:\n  gumption logic ask access.pl --goal 'may_read(ann, File)' --why\n  gumption logic ask animals.pl --goal 'animal(It)' --ask"
    )]
    Ask(ask::Ask),
    /// Answer one goal after another
    Repl(repl::Repl),
    /// Find all that follows by forward chaining: Datalog, on facts, tables and RDF
    #[command(
        after_help = "Example:\n  gumption logic derive paths.pl edge=links.csv --goal 'path(a, To)'"
    )]
    Derive(derive::Derive),
    /// Prove a theorem of first-order logic with equality, or show that it is none: TPTP
    #[command(
        after_help = "It stops after 60s unless --time says otherwise.\n\nExample:\n  gumption logic prove group.p --time 10s"
    )]
    Prove(prove::Prove),
    /// Turn if-then rules into a tree of questions or into gates, and find conflicts
    Compile(tasks::Compile),
    /// Learn a program from background facts and examples
    #[command(
        after_help = "Example:\n  gumption logic induce family.pl --positive true.pl --negative false.pl"
    )]
    Induce(tasks::Induce),
    /// Find the least that must be assumed for an observation to hold
    #[command(
        after_help = "Example:\n  gumption logic abduce adder.pl --goal 'adder(0, 0, 1, 0, 1)'"
    )]
    Abduce(tasks::Abduce),
    /// Map the structure of one case on to another, and propose what carries over
    Analogy(tasks::Analogy),
    /// Reason from uncertain beliefs that are written in Narsese
    Nars(tasks::Nars),
}

type Work<'a> = &'a (dyn Fn(&Run) -> Result<()> + Sync);

pub fn run(command: &Logic, cancel: &Cancel) -> Result<()> {
    let (common, work): (_, Work) = match command {
        Logic::Ask(args) => (&args.outputs.common, &|run| ask::run(args, run)),
        Logic::Repl(args) => return repl::run(args, cancel),
        Logic::Derive(args) => (&args.outputs.common, &|run| derive::run(args, run)),
        Logic::Prove(args) => (&args.common, &|run| prove::run(args, run)),
        Logic::Compile(args) => (&args.outputs.common, &|run| tasks::compile(args, run)),
        Logic::Induce(args) => (&args.outputs.common, &|run| tasks::induce(args, run)),
        Logic::Abduce(args) => (&args.outputs.common, &|run| tasks::abduce(args, run)),
        Logic::Analogy(args) => (&args.outputs.common, &|run| tasks::analogy(args, run)),
        Logic::Nars(args) => (&args.outputs.common, &|run| tasks::nars(args, run)),
    };
    Threads::joined(common.threads)?.install(|| work(&common.start(cancel)))
}

#[derive(Debug, Args)]
pub struct Knowledge {
    /// Prolog, RDF, or tables, whose rows are facts named by the file or as in NAME=FILE
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

fn inputs(paths: &[PathBuf]) -> Vec<Input> {
    paths.iter().map(|own| Input::of_argument(own)).collect()
}

impl Knowledge {
    fn inputs(&self) -> Vec<Input> {
        inputs(&self.files)
    }

    /// Does `work` with a loader, and then passes on its notes.
    fn with_loader<T>(&self, work: impl FnOnce(&mut Loader) -> Result<T>) -> Result<T> {
        let mut loader = Loader::new(self.reading.options(&[]));
        let result = work(&mut loader);
        loader.notes.iter().for_each(|note| say("note", note));
        result
    }

    fn load(&self, engine: &mut dyn Engine, run: &Run) -> Result<()> {
        self.with_loader(|loader| loader.load(engine, &self.inputs(), run))
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = None::<&str>)]
pub struct Outputs {
    /// Write a page to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

impl Outputs {
    fn open(&self, inputs: &[Input]) -> Result<(Sink, Report)> {
        let (paths, out): (Vec<&Path>, _) =
            (inputs.iter().filter_map(Input::path).collect(), self.common.out.as_deref());
        Ok((Sink::open(out, &paths)?, Report::open(self.report.as_deref(), out, &paths)?))
    }
}
