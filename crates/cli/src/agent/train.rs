//! `gumption agent train`.

use std::{path::PathBuf, time::Instant};

use clap::Args;
use gumption::{
    Error, Result, Run,
    agent::{self, Check, Environment, Method, Options, Simulation, Trained, World, words},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Shape, aligned, outlets};
use crate::{
    args::{Common, Reading},
    saving::{Saving, default_name, progress_bar},
    show,
    sink::{Sink, say},
};

/// A longer policy is left to the page and to JSON.
const MOST_LINES: usize = 40;

#[derive(Debug, Args)]
pub struct Train {
    /// cliff-walk, taxi, cart-pole, mountain-car, acrobot, lane or inventory; or a file with a map or a table of transitions
    #[arg(value_name = "ENV")]
    environment: PathBuf,
    /// value-iteration, policy-iteration, td, sarsa, q-learning, double-q, gtd2, tdc, dyna-q, decider, ants, imitation, dqn, genetic, cma or neat; several with --compare
    #[arg(long, value_delimiter = ',')]
    method: Vec<Method>,
    /// Train each method that suits from several seeds, and save nothing
    #[arg(long)]
    compare: bool,
    /// The seeds of each method in a comparison
    #[arg(long, value_name = "N", default_value_t = 3, requires = "compare")]
    seeds: u32,
    /// Write a page with learning curves and an episode to this HTML file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The most steps of training [default: by the method and the environment]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// The fresh episodes that score the policy [default: 100]
    #[arg(long, value_name = "N")]
    episodes: Option<u32>,
    /// Stop at this mean reward [default: the environment's own, if it has one]
    #[arg(long, value_name = "REWARD", allow_negative_numbers = true)]
    target: Option<f64>,
    /// Take all the steps, even after the target is reached
    #[arg(long)]
    keep_going: bool,
    /// Truncate an episode after so many steps
    #[arg(long, value_name = "N")]
    horizon: Option<u32>,
    #[command(flatten)]
    shape: Shape,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Tuning (each has a default that suits the method)")]
struct Tuning {
    /// What a reward is worth for each step that it lies ahead
    #[arg(long, value_name = "GAMMA")]
    discount: Option<f64>,
    /// The first learning rate
    #[arg(long, value_name = "ALPHA")]
    rate: Option<f32>,
    /// The first chance of a random action
    #[arg(long, value_name = "EPSILON")]
    exploration: Option<f32>,
    /// How slowly eligibility traces fade
    #[arg(long)]
    lambda: Option<f32>,
    /// The number of tilings
    #[arg(long, value_name = "N")]
    tilings: Option<u32>,
    /// The tiles along each range
    #[arg(long, value_name = "N")]
    tiles: Option<u32>,
    /// The backups in the learned model after each step
    #[arg(long, value_name = "N")]
    planning: Option<u32>,
    /// The widths of a network's hidden layers, as in 64,64
    #[arg(long, value_name = "N", value_delimiter = ',')]
    hidden: Option<Vec<usize>>,
    /// The networks in a generation
    #[arg(long, value_name = "N")]
    population: Option<usize>,
    /// Let an evolved network remember earlier steps
    #[arg(long)]
    recurrent: bool,
    /// Let an evolved network learn from reward during each episode
    #[arg(long)]
    plastic: bool,
    /// An inborn response of the decider; may be repeated
    #[arg(long, value_name = "STATE=ACTION", value_parser = reflex)]
    reflex: Vec<(String, String)>,
    /// How many times the policy is tested on the way
    #[arg(long, value_name = "N")]
    checks: Option<u32>,
}

fn reflex(text: &str) -> Result<(String, String), String> {
    let (state, action) = text.rsplit_once('=').ok_or("write it as STATE=ACTION")?;
    Ok((state.into(), action.into()))
}

impl Train {
    fn options(&self) -> Options {
        let Self { steps, episodes, target, keep_going, ref tuning, .. } = *self;
        let Tuning {
            discount,
            rate,
            exploration,
            lambda,
            tilings,
            tiles,
            planning,
            population,
            recurrent,
            plastic,
            checks,
            ..
        } = *tuning;
        let (method, hidden, reflexes) =
            (self.method.first().copied(), tuning.hidden.clone(), tuning.reflex.clone());
        Options {
            method,
            steps,
            episodes,
            checks,
            target,
            keep_going,
            discount,
            rate,
            exploration,
            lambda,
            tilings,
            tiles,
            planning,
            hidden,
            population,
            recurrent,
            plastic,
            reflexes,
        }
    }
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    report: &'a agent::Report,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    policy: Vec<Value>,
}

pub fn run(args: &Train, run: &Run) -> Result<()> {
    if args.method.len() > 1 && !args.compare {
        return Err(Error::Usage("several methods need --compare".into()));
    }
    let (start, world) = (Instant::now(), args.shape.read(&args.environment, &args.reading, run)?);
    let environment = world.open()?.with_horizon(args.horizon);
    if args.compare {
        compare(args, &environment, run)
    } else {
        train(args, (world, environment), start, run)
    }
}

fn train(
    args: &Train,
    (world, mut environment): (World, Simulation),
    start: Instant,
    run: &Run,
) -> Result<()> {
    let (out, page) = (args.common.out.as_deref(), args.report.as_deref());
    let saving =
        Saving::named(default_name(&args.environment), out, page, vec![&args.environment])?;
    let (options, bar) = (args.options(), progress_bar(args.common.time));
    let method = options.method.unwrap_or_else(|| Method::best_for(&environment));
    bar.set_message(method.to_string());
    let progress = |own: Check| {
        bar.set_message(format!(
            "{method}: reward {} after {} steps",
            show::figure(own.reward),
            own.steps
        ))
    };
    let trained = agent::train(&mut environment, world, &options, &run.share(0.97), &progress);
    bar.finish_and_clear();
    let Trained { policy, report } = trained?;
    let is_wanted = args.common.json || policy.spec().states() <= Some(100 * MOST_LINES);
    let decisions = if is_wanted { words::decisions(&policy)? } else { Vec::new() };
    let entry = |own: &words::Decision| json!({ "state": own.1, "action": policy.spec().actions[own.2], "score": own.3 });
    let document = Document { report: &report, policy: decisions.iter().map(entry).collect() };
    let draw = || {
        let replay = policy.replay(&mut environment, 1, run).ok();
        agent::training_page(&policy, &report, replay.as_ref())
    };
    let saved = saving.finish(&policy.to_bytes(), draw, &document, start)?;
    Sink::open(None, &[])?.deliver(args.common.json, &saved, || {
        let mut lines = match words::arrows(&policy, &decisions) {
            Some(arrows) if arrows.len() <= MOST_LINES && arrows[0].len() <= 100 => arrows,
            None if (1..=MOST_LINES).contains(&decisions.len()) => {
                vec![aligned(words::policy(&policy, &decisions))]
            }
            _ => Vec::new(),
        };
        lines.extend((!lines.is_empty()).then(String::new));
        lines.extend(words::report(&report).into_iter().chain([show::saved(&saved, page)]));
        lines.join("\n")
    })
}

fn compare(args: &Train, environment: &Simulation, run: &Run) -> Result<()> {
    let (sink, report) = outlets(&args.common, args.report.as_deref(), &[&args.environment])?;
    let bar = progress_bar(args.common.time).with_message("training");
    let progress = |done, all| bar.set_message(format!("{done} of {all} trained"));
    let open = || Ok(Box::new(environment.clone()) as Box<dyn Environment>);
    let comparison =
        agent::compare(&open, (&args.method, args.seeds), &args.options(), run, &progress);
    bar.finish_and_clear();
    let comparison = comparison?;
    comparison.skipped.iter().for_each(|(method, why)| say("note", &format!("{method}: {why}")));
    report.write(|| Ok(agent::comparison_page(&comparison)))?;
    sink.deliver(args.common.json, &comparison, || {
        format!("{}\n\n{}", aligned(words::comparison(&comparison)), words::about(&comparison))
    })
}
