//! Training: practice, checks on the way, and a score from fresh episodes.

use std::time::{Duration, Instant};

use gumption_core::{Error, Result, Run, Status, ensure};
use serde::Serialize;

use crate::{
    Act, Actor, Environment, Memory, Method, Options, Plans, Policy, Process, Score, Spec, World,
    methods::{self, imitation::imitate},
    policy::Brain,
    replay::rewards,
    session::{Session, Stream},
};

/// The episodes of a check, and of the looks that confirm a target: the second only if in doubt.
const CHECK: u32 = 20;
const CONFIRMATIONS: [u32; 2] = [100, 400];
/// A target counts as reached when the mean is so many standard errors above it, which is enough
/// for nearly any hundred episodes to reach it too.
const MARGIN: f64 = 7.0;
/// With no target, a policy within this share of the optimum has solved its task.
const NEAR: f64 = 0.05;
/// An actor stops exploring once it is sure, so its critic must see a slow drift into failure early.
const FAR_SIGHTED: f64 = 0.997;
/// The time for scoring after Ctrl-C.
const GRACE: Duration = Duration::from_millis(200);

/// Why training ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The values are exact.
    Converged,
    /// The policy reached the target.
    Target,
    /// It took all its steps.
    Steps,
    /// The time ran out, or the user cancelled.
    Stopped,
    /// The values grew without bound. The policy is from before that.
    Diverged,
}

/// A point on a learning curve. Its episodes helped to choose the policy, so it may flatter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Check {
    /// The steps of training so far.
    pub steps: u64,
    /// The seconds that they took, apart from checks.
    pub seconds: f64,
    /// The mean reward without exploring.
    pub reward: f64,
}

/// Expected discounted rewards from the start, worked out from the transitions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Exact {
    /// The policy's.
    pub value: f64,
    /// The best that any policy has.
    pub optimum: f64,
}

impl Exact {
    /// Whether the two are the same but for rounding.
    pub fn is_optimal(self) -> bool {
        self.is_within(1e-9)
    }

    fn is_within(self, share: f64) -> bool {
        self.optimum - self.value <= share * self.optimum.abs()
    }
}

/// What training did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// The environment's name.
    pub environment: String,
    /// The method.
    pub method: Method,
    /// Optimal if the transitions prove it. Solved if the score reaches the target; with none, if
    /// it is within 5% of a known optimum, or else if training ran its course. Otherwise stopped.
    pub status: Status,
    /// Why it ended.
    pub ending: Ending,
    /// From episodes that had no part in training or in choosing, if there was time for one.
    pub score: Option<Score>,
    /// The reward that counts as solving the task.
    pub target: Option<f64>,
    /// The discount.
    pub discount: f64,
    /// The steps in the environment; or the sweeps, policies or gradient steps of a method that takes none.
    pub steps: u64,
    /// The seconds that they took.
    pub training_seconds: f64,
    /// If the transitions are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<Exact>,
    /// For imitation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plans: Option<Plans>,
    /// The checks.
    pub curve: Vec<Check>,
}

/// A policy and its report.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Trained {
    pub policy: Policy,
    pub report: Report,
}

/// Finds a policy for an environment, whose recipe `world` the policy will carry.
///
/// `progress` is told of each check. When the run ends early, the best policy so far is kept.
pub fn train(
    environment: &mut dyn Environment,
    world: World,
    options: &Options,
    run: &Run,
    progress: &dyn Fn(Check),
) -> Result<Trained> {
    let method = options.method.unwrap_or_else(|| Method::best_for(environment));
    options.check_use(&[method])?;
    let (brain, report) = fit(environment, method, options, run, progress)?;
    Ok(Trained {
        policy: Policy { world, spec: environment.spec().clone(), method, brain },
        report,
    })
}

pub(crate) fn fit(
    environment: &mut dyn Environment,
    method: Method,
    options: &Options,
    run: &Run,
    progress: &dyn Fn(Check),
) -> Result<(Brain, Report)> {
    let spec = environment.spec().clone();
    spec.check().and(options.check()).and_then(|()| method.check(environment))?;
    let is_tiled_critic = method == Method::Td && spec.states().is_none();
    let discount = options.discount.or(is_tiled_critic.then_some(spec.discount.max(FAR_SIGHTED)));
    let options = &Options { discount, ..options.clone() };
    let mut report = Report {
        environment: spec.name.clone(),
        method,
        status: Status::Stopped,
        ending: Ending::Steps,
        score: None,
        target: options.target.or(spec.target),
        discount: options.discount_in(&spec),
        steps: 0,
        training_seconds: 0.0,
        exact: None,
        plans: None,
        curve: Vec::new(),
    };
    let brain = match environment.process().filter(|_| method.needs_transitions()) {
        Some(process) => plan(process, &spec, options, &run.share(0.85), &mut report)?,
        None => practise(environment, options, &run.share(0.85), progress, &mut report)?,
    };
    let late =
        &if run.is_cancelled() { Run::seeded(run.seed()).within(GRACE) } else { run.clone() };
    let mut session = Session::new(environment, Stream::Scoring, u64::MAX, late);
    report.score = Score::of(&rewards(&brain, &mut session, options.episodes.unwrap_or(100))?);
    let remembers = method == Method::Imitation
        || (method.is_evolution() && (options.recurrent || options.plastic));
    if let Some(process) = environment.process().filter(|_| report.exact.is_none() && !remembers) {
        report.exact = exact(process, &spec, &brain, report.discount, late);
    }
    let is_solved = match (report.target, report.exact, report.plans) {
        (Some(target), ..) => report.score.is_some_and(|own| own.mean >= target),
        (_, Some(exact), _) => exact.is_within(NEAR),
        (.., Some(Plans { unseen, .. })) => {
            unseen.solved as f64 > (1.0 - NEAR) * unseen.starts as f64
        }
        _ => report.ending == Ending::Steps,
    };
    report.status = match report.exact {
        Some(own) if own.is_optimal() => Status::Optimal,
        _ if is_solved => Status::Solved,
        _ => Status::Stopped,
    };
    Ok((brain, report))
}

fn plan(
    process: &Process,
    spec: &Spec,
    options: &Options,
    run: &Run,
    report: &mut Report,
) -> Result<Brain> {
    let began = Instant::now();
    let brain = if report.method == Method::Imitation {
        let (brain, plans, steps) = imitate(process, spec, options, run)?;
        (report.plans, report.steps) = (Some(plans), steps);
        report.ending = if run.is_over() { Ending::Stopped } else { Ending::Steps };
        brain
    } else {
        let solution = match report.method {
            Method::PolicyIteration => process.policy_iteration(report.discount, run)?,
            _ => process.value_iteration(report.discount, run)?,
        };
        let value = process.at_start(&solution.values);
        report.exact = solution.is_exact.then_some(Exact { value, optimum: value });
        report.ending = if solution.is_exact { Ending::Converged } else { Ending::Stopped };
        report.steps = solution.iterations;
        Brain::Table(solution.action_values)
    };
    report.training_seconds = began.elapsed().as_secs_f64();
    Ok(brain)
}

fn practise(
    environment: &mut dyn Environment,
    options: &Options,
    run: &Run,
    progress: &dyn Fn(Check),
    report: &mut Report,
) -> Result<Brain> {
    let (method, spec) = (report.method, environment.spec());
    // A table only improves, so its last policy is a safer choice than a lucky check.
    let keeps_last = spec.states().is_some() && !method.is_network();
    let limit = options.steps.unwrap_or(method.steps(spec, environment.is_quick_and_sound()));
    let between = limit.div_ceil(options.checks.unwrap_or(40).into());
    let (mut session, mut began) =
        (Session::new(environment, Stream::Training, limit, run), Instant::now());
    let (mut learner, mut kept) =
        (methods::learner(method, &mut session, options)?, None::<(f64, Brain)>);
    // By default early checks come sooner, since that is where a curve bends.
    let next_check = |steps: u64| match options.checks {
        None if steps / 2 < between => steps + (steps / 2).max(between.div_ceil(16)),
        _ => (steps / between + 1).saturating_mul(between),
    };
    let mut due = next_check(0);
    loop {
        while session.steps < due.min(limit) && report.ending == Ending::Steps {
            match learner.practise(&mut session) {
                Err(Error::Stopped) => report.ending = Ending::Stopped,
                other => other?,
            }
        }
        report.training_seconds += began.elapsed().as_secs_f64();
        let brain = learner.brain()?;
        report.steps = session.steps;
        if !brain.is_finite() {
            ensure!(kept.is_some(), Input, "{method} diverged\nhelp: lower the rate");
            report.ending = Ending::Diverged;
            break;
        }
        let mut test = |stream, episodes: u32| {
            let mut session = Session::new(session.environment, stream, u64::MAX, run);
            let all = rewards(&brain, &mut session, if run.is_over() { 0 } else { episodes })?;
            Ok::<_, Error>(Score::of(&all).filter(|own| own.count == episodes as usize))
        };
        let Some(mut score) = test(Stream::Checking, CHECK)? else {
            report.ending = Ending::Stopped;
            kept = kept.filter(|_| !keeps_last).or(Some((0.0, brain)));
            break;
        };
        let check =
            Check { steps: report.steps, seconds: report.training_seconds, reward: score.mean };
        report.curve.push(check);
        progress(check);
        let is_hopeful = |&own: &f64| score.mean - score.error >= own && !options.keep_going;
        if let Some(target) = report.target.filter(is_hopeful) {
            for episodes in CONFIRMATIONS {
                let Some(closer) = test(Stream::Confirming, episodes)? else { break };
                score = closer;
                if score.mean - MARGIN * score.error >= target {
                    report.ending = Ending::Target;
                }
                if report.ending == Ending::Target || score.mean < target {
                    break;
                }
            }
        }
        if keeps_last
            || report.ending == Ending::Target
            || kept.as_ref().is_none_or(|own| score.mean >= own.0)
        {
            kept = Some((score.mean, brain));
        }
        if report.ending != Ending::Steps || session.is_spent() {
            break;
        }
        (due, began) = (next_check(session.steps), Instant::now());
    }
    kept.map(|own| own.1).ok_or(Error::Stopped)
}

/// For a policy with no memory, if there is time.
fn exact(process: &Process, spec: &Spec, brain: &Brain, discount: f64, run: &Run) -> Option<Exact> {
    let (mut actor, actions) =
        (Actor::of(brain, spec, Memory::default()).ok()?, spec.actions.len());
    let mut chances = vec![0.0; process.states().len() * actions];
    for (state, row) in chances.chunks_mut(actions).enumerate() {
        let Act::Choice(action) = actor.choose(&[state as f32]).ok()? else { return None };
        row[action] = 1.0;
    }
    let visited = process.reachable_by(|state, action| chances[state * actions + action] > 0.0);
    let value = process.at_start(&process.evaluate_in(&visited, &chances, discount, run).ok()?);
    let best = process.value_iteration(discount, run).ok().filter(|own| own.is_exact)?;
    Some(Exact { value, optimum: process.at_start(&best.values) })
}
