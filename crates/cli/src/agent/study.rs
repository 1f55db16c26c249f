//! `gumption agent predict` and `gumption agent devalue`.

use std::path::PathBuf;

use clap::Args;
use gumption::{
    Error, Result, Run,
    agent::{
        self, Environment, devaluation,
        prediction::{Problem, Rule},
        words,
    },
};
use serde_json::json;

use super::{Shape, aligned, outlets};
use crate::args::{Common, Reading};

#[derive(Debug, Args)]
pub struct Predict {
    /// baird; or an environment with known transitions, for the value of acting at random
    #[arg(value_name = "ENV")]
    environment: PathBuf,
    /// td, gtd2 or tdc, or several
    #[arg(long, value_delimiter = ',', default_value = "td,gtd2,tdc")]
    method: Vec<Rule>,
    /// The steps of each
    #[arg(long, value_name = "N", default_value_t = 10_000_000)]
    steps: u64,
    /// What a reward is worth for each step that it lies ahead [default: 0.99]
    #[arg(long, value_name = "GAMMA")]
    discount: Option<f64>,
    /// The learning rate [default: 0.005]
    #[arg(long, value_name = "ALPHA")]
    rate: Option<f64>,
    /// How slowly TD's eligibility traces fade
    #[arg(long, default_value_t = 0.0)]
    lambda: f64,
    /// Write a page with the errors against the steps to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    shape: Shape,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Debug, Args)]
pub struct Devalue {
    /// The trials of training for each group
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "40,500")]
    trials: Vec<u32>,
    /// The rats in each group
    #[arg(long, value_name = "N", default_value_t = 50)]
    rats: u32,
    /// Print each turn of one rat's loop after the devaluation
    #[arg(long)]
    trace: bool,
    /// Write a page with the result and that trace to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

pub fn predict(args: &Predict, run: &Run) -> Result<()> {
    let (sink, report) = outlets(&args.common, args.report.as_deref(), &[&args.environment])?;
    let name = args.environment.to_string_lossy();
    let mut problem = if name.eq_ignore_ascii_case("baird") {
        Problem::baird()?
    } else {
        let environment = args.shape.read(&args.environment, &args.reading, run)?.open()?;
        let unknown = || {
            Error::Unsupported(format!(
                "{name} has no table of transitions to judge a prediction by"
            ))
        };
        Problem::tabular(
            environment.process().ok_or_else(unknown)?.clone(),
            environment.spec().discount,
        )
    };
    (problem.discount, problem.lambda) = (args.discount.unwrap_or(problem.discount), args.lambda);
    problem.rates[0] = args.rate.unwrap_or(problem.rates[0]);
    let learn = |(done, &rule): (usize, &Rule)| {
        problem.learn(rule, args.steps, &run.share(1.0 / (args.method.len() - done) as f64))
    };
    let all = args.method.iter().enumerate().map(learn).collect::<Result<Vec<_>>>()?;
    report.write(|| Ok(agent::prediction_page(&name, &all)))?;
    let document = json!({ "states": problem.process.states(), "methods": all });
    sink.deliver(args.common.json, &document, || aligned(words::predictions(&all)))
}

pub fn devalue(args: &Devalue, run: &Run) -> Result<()> {
    let (sink, report) = outlets(&args.common, args.report.as_deref(), &[])?;
    let groups = args.trials.iter().map(|&own| devaluation::experiment(own, args.rats, run));
    let groups = groups.collect::<Result<Vec<_>>>()?;
    report.write(|| Ok(agent::devaluation_page(&groups)))?;
    sink.deliver(args.common.json, &json!({ "groups": groups }), || {
        let trace = groups
            .last()
            .filter(|_| args.trace)
            .map(|own| aligned(words::turns(&own.trace)) + "\n\n");
        trace.unwrap_or_default() + &aligned(words::devaluation(&groups))
    })
}
