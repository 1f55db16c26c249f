//! `gumption plan`.

use std::{path::PathBuf, time::Duration};

use clap::Args;
use gumption::{
    Cancel, Error, Result, Run, Status, Threads,
    plan::{self, Aim, Outcome},
    read_text,
};

use crate::{
    args::Common,
    saving::progress_bar,
    sink::{Sink, say},
};

#[derive(Debug, Args)]
#[command(mut_arg("time", |own| own.help("Stop after this long, as in 30s or 5m [default: no limit on finding a plan, and then 5s to improve it]")))]
#[command(mut_arg("out", |own| own.help("Write the plan to this file, and replace it with each better one")))]
pub struct Plan {
    /// The domain, in PDDL
    domain: PathBuf,
    /// The problem
    problem: PathBuf,
    /// Give only a plan that is proved the cheapest
    #[arg(long, conflicts_with_all = ["first", "validate"])]
    optimal: bool,
    /// Stop at the first plan
    #[arg(long, conflicts_with = "validate")]
    first: bool,
    /// Check this plan, and exit with status 1 if it fails
    #[arg(long, value_name = "PLAN")]
    validate: Option<PathBuf>,
    /// Do not show better plans' costs as they are found
    #[arg(long)]
    quiet: bool,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Plan, cancel: &Cancel) -> Result<()> {
    Threads::joined(args.common.threads)?.install(|| answer(args, &args.common.start(cancel)))
}

fn answer(args: &Plan, run: &Run) -> Result<()> {
    let Common { json, out, time, .. } = &args.common;
    let inputs = Vec::from_iter(
        [&args.domain, &args.problem].into_iter().chain(&args.validate).map(|own| &**own),
    );
    let open = || Sink::open(out.as_deref(), &inputs);
    let (sink, task) = (open()?, plan::read(&args.domain, &args.problem, run)?);
    task.notes.iter().for_each(|note| say("note", note));
    if let Some(path) = &args.validate {
        let verdict = task.validate(&read_text(path, run)?, run)?;
        sink.deliver(*json, &verdict, || verdict.to_string())?;
        return if verdict.valid {
            Ok(())
        } else {
            Err(Error::Input(format!("{} is not a valid plan", path.display())))
        };
    }
    let bar = (!args.quiet).then(|| progress_bar(*time).with_message("planning"));
    let improved = |outcome: &Outcome| {
        let news = format!("a plan of cost {}", outcome.cost.unwrap_or_default());
        match &bar {
            Some(bar) if !bar.is_hidden() => bar.set_message(news),
            Some(_) => say(&format!("{:.2} s", outcome.seconds), &news),
            None => {}
        }
        // If this fails, so will the last writing, which reports it.
        if out.as_deref().is_some_and(|own| own.is_file() || own != "-" && !own.exists()) {
            let _ = open().and_then(|own| own.deliver(*json, outcome, || outcome.to_string()));
        }
    };
    let aim = if args.optimal {
        Aim::Optimal
    } else if args.first {
        Aim::First
    } else {
        Aim::Anytime
    };
    // Freeing the states of a long search takes a little of the time.
    let outcome = task.solve(
        aim,
        &run.within(run.remaining().map_or(Duration::MAX, |own| own.mul_f64(0.99))),
        &improved,
    );
    bar.inspect(|own| own.finish_and_clear());
    let outcome = outcome?;
    if outcome.status != Status::Stopped || *json {
        sink.deliver(*json, &outcome, || outcome.to_string())?;
    }
    match outcome.status {
        Status::Stopped if run.is_cancelled() || time.is_some() => Err(Error::Stopped),
        Status::Stopped => {
            Err(Error::Unsupported("the memory ran out before there was a plan".into()))
        }
        _ => Ok(()),
    }
}
