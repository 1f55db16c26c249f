//! A recurrent network that learns to write out a plan, from solved examples.
//!
//! It is shown only the start and its own last action, and never where that led, so it must keep
//! track of the world within itself. The examples are optimal plans from four fifths of the states;
//! the other fifth judges it.

use gumption_core::{Result, Run, ensure, random::SliceRandom};
use gumption_neural::{
    Activation, Cell, Examples, Inputs, Layer, Network, Pace, Schedule, Trainer, Training,
};
use serde::Serialize;

use super::greedy;
use crate::{Act, Actor, Memory, Method, Options, Process, Spec, inputs::Scale, policy::Brain};

const MOST_STARTS: usize = 2000;
const LONGEST_PLAN: usize = 100;
const BATCH: usize = 32;

/// How the network's plans fare from some starts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Success {
    /// The starts that were tried.
    pub starts: usize,
    /// Those from which its plan ends where the best plan does, or as well.
    pub solved: usize,
    /// Those from which no plan is better.
    pub optimal: usize,
}

/// The same, apart for the starts that it learned from and for those that it never saw.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Plans {
    pub seen: Success,
    pub unseen: Success,
}

/// A plan that reaches an end.
struct Plan {
    start: usize,
    actions: Vec<usize>,
    reward: f64,
    last_reward: f64,
}

/// Follows `choose` from a start, for at most `length` steps.
fn follow(
    process: &Process,
    start: usize,
    length: usize,
    mut choose: impl FnMut(usize) -> Result<usize>,
) -> Result<Option<Plan>> {
    let (mut state, mut actions, mut reward) = (start, Vec::new(), 0.0);
    while actions.len() < length {
        let action = choose(state)?;
        let outcome = process.outcomes(state, action)[0];
        (state, reward) = (outcome.next(), reward + outcome.reward);
        actions.push(action);
        if outcome.ends {
            return Ok(Some(Plan { start, actions, reward, last_reward: outcome.reward }));
        }
    }
    Ok(None)
}

/// The brain, how it fares, and the steps of gradient descent that it took.
pub(crate) fn imitate(
    process: &Process,
    spec: &Spec,
    options: &Options,
    run: &Run,
) -> Result<(Brain, Plans, u64)> {
    let (solution, actions) =
        (process.value_iteration(options.discount_in(spec), run)?, spec.actions.len());
    let (mut starts, mut plans) = (process.reachable(), Vec::new());
    starts.shuffle(&mut run.rng(0));
    for start in starts.into_iter().take(MOST_STARTS) {
        let best = |state: usize| Ok(greedy(&solution.action_values[state * actions..][..actions]));
        plans.extend(follow(process, start, LONGEST_PLAN, best)?);
    }
    run.check()?;
    ensure!(
        plans.len() >= 5,
        Unsupported,
        "imitation needs 5 starts with plans of up to {LONGEST_PLAN} steps"
    );
    let (unseen, seen) = plans.split_at(plans.len() / 5);
    let length = plans.iter().map(|own| own.actions.len()).max().unwrap_or(1);
    let scale = Scale::new(spec, spec.extents().collect())?;
    let width = scale.width() + actions;
    gumption_core::check_memory("the plans", (4 * seen.len() * length * width) as f64)?;
    let (mut inputs, mut targets) = (vec![0.0; seen.len() * length * width], Vec::new());
    for (plan, inputs) in seen.iter().zip(inputs.chunks_mut(length * width)) {
        for (at, row) in inputs.chunks_mut(width).enumerate() {
            scale.write(&[plan.start as f32], row);
            if let Some(last) = plan.actions.get(at.wrapping_sub(1)) {
                row[scale.width() + last] = 1.0;
            }
            // One more class than there are actions says that the plan is over.
            targets.push(plan.actions.get(at).copied().unwrap_or(actions) as f32);
        }
    }
    let recurrent = |&units: &usize| Layer::Recurrent { cell: Cell::Gru, units, sequences: true };
    let layers = options.hidden.as_deref().unwrap_or(&[48]).iter().map(recurrent);
    let layers =
        layers.chain([Layer::dense(64), Activation::Relu.into(), Layer::dense(actions + 1)]);
    let untrained = Network::new(&[length, width], layers.collect(), run.seed())?;
    let steps = options.steps.unwrap_or(Method::Imitation.steps(spec, true));
    let training = Training {
        rate: options.rate.unwrap_or(0.02),
        schedule: Schedule::Cosine,
        warm_up: 0.05,
        weight_decay: 0.2,
        clip: Some(1.0),
        batch: BATCH,
        epochs: steps.div_ceil(seen.len().div_ceil(BATCH) as u64).min(1 << 24) as u32,
        pace: Pace::Timed,
        ..Training::default()
    };
    let examples = Examples::new(Inputs::Numbers(&inputs), &targets);
    let mut trainer = Trainer::new(&untrained, examples, &training, run.seed())?;
    trainer.finish(&run.share(0.7))?;
    let brain = Brain::Plans { scale, network: trainer.network()? };
    let unseen = judge(&brain, process, spec, unseen, length, run)?;
    let seen = judge(&brain, process, spec, seen, length, run)?;
    Ok((brain, Plans { seen, unseen }, trainer.history().steps.into()))
}

fn judge(
    brain: &Brain,
    process: &Process,
    spec: &Spec,
    plans: &[Plan],
    length: usize,
    run: &Run,
) -> Result<Success> {
    let (mut actor, mut success) = (Actor::of(brain, spec, Memory::default())?, Success::default());
    for best in plans.iter().take_while(|_| !run.is_over()) {
        actor.forget();
        let written = |_| match actor.choose(&[best.start as f32])? {
            Act::Choice(action) => Ok(action),
            Act::Controls(_) => unreachable!("a plan is made of choices"),
        };
        let own = follow(process, best.start, length, written)?;
        success.starts += 1;
        success.solved +=
            usize::from(own.as_ref().is_some_and(|own| own.last_reward >= best.last_reward));
        success.optimal += usize::from(own.is_some_and(|own| own.reward >= best.reward));
    }
    Ok(success)
}
