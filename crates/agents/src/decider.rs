//! A value-based decider: represent, value, choose, judge the outcome, learn.
//!
//! The loop is that of Rangel, Camerer and Montague (2008). Three systems value each state: inborn
//! reflexes, habits that cache what has paid, and a goal-directed model that plans. As in Daw, Niv
//! and Dayan (2005), the most reliable in that state decides. Reliability is a running mean of
//! how well a system foresaw the outcomes, and planning is charged for its effort. So the model
//! leads at first, and a habit takes over once it is about as good.

use std::fmt;

use gumption_core::{Error, Result, random::Generator, words::choices};
use serde::{Deserialize, Serialize};

use crate::{
    Environment, Method, Options, Step,
    methods::{Learner, explore, greedy, model::Model},
    policy::Brain,
    session::Session,
};

/// How quickly each system's reliability is revised. A habit earns trust slowly.
const REVISION: [f32; 3] = [0.1, 0.02, 0.1];
/// What the goal-directed system's reliability is docked for the effort of planning.
const EFFORT: f32 = 0.1;

/// One of the three ways to decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum System {
    /// A fixed response.
    Reflex,
    /// Values that were cached by Q-learning.
    Habit,
    /// Values that are worked out in a learned model.
    GoalDirected,
}

impl System {
    /// In the order of [`Verdict`]'s arrays.
    pub const ALL: [Self; 3] = [Self::Reflex, Self::Habit, Self::GoalDirected];
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["reflex", "habit", "goal-directed"][*self as usize])
    }
}

/// What the systems make of a state.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The one that decides.
    pub by: System,
    /// How reliable each has been here, from 0 to 1.
    pub reliability: [f32; 3],
    /// The action that each would take. A state need not have a reflex.
    pub wishes: [Option<u32>; 3],
}

impl Verdict {
    /// The deciding system's action.
    pub fn action(&self) -> usize {
        self.wishes[self.by as usize].unwrap_or(0) as usize
    }
}

/// One turn of the loop.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Turn {
    /// Represent: the state's number.
    pub state: usize,
    /// Value.
    pub verdict: Verdict,
    /// Choose. It differs from the verdict's action if the decider was exploring.
    pub action: usize,
    /// The outcome.
    pub reward: f64,
    /// Judge: how much better it was than the habit and the model had thought.
    pub errors: [f64; 2],
}

/// The three systems, and the trust in each.
#[derive(Debug, Clone)]
pub struct Decider {
    actions: usize,
    discount: f64,
    rate: f64,
    exploration: f32,
    backups: u32,
    reflexes: Vec<Option<u32>>,
    habits: Vec<f64>,
    uses: Vec<f32>,
    model: Model,
    reliability: Vec<[f32; 3]>,
    /// The sum of the sizes of the rewards other than zero, and their count.
    rewards: [f64; 2],
}

impl Decider {
    /// One that knows only its reflexes, for an environment whose states can be counted.
    pub fn new(environment: &dyn Environment, options: &Options) -> Result<Self> {
        Method::Decider.check(environment)?;
        options.check()?;
        let (spec, discount) = (environment.spec(), options.discount_in(environment.spec()));
        let (model, states) = (Model::new(spec, discount)?, spec.states().unwrap_or(0));
        let (mut reflexes, mut reliability) = (vec![None; states], vec![[0.0, 0.0, 0.5]; states]);
        for (state, action) in &options.reflexes {
            let names = environment.process().map_or(&[][..], |own| own.states());
            let state = place("state", state, names, states)?;
            reflexes[state] =
                Some(place("action", action, &spec.actions, spec.actions.len())? as u32);
            reliability[state][0] = 1.0;
        }
        Ok(Self {
            actions: spec.actions.len(),
            discount,
            rate: options.rate.unwrap_or(0.5).into(),
            exploration: options.exploration.unwrap_or(0.2),
            backups: options.planning.unwrap_or(10),
            reflexes,
            habits: vec![0.0; states * spec.actions.len()],
            uses: vec![0.0; states * spec.actions.len()],
            model,
            reliability,
            rewards: [0.0; 2],
        })
    }

    fn habit(&self, state: usize) -> &[f64] {
        &self.habits[state * self.actions..][..self.actions]
    }

    /// Asks each system, and picks the most reliable.
    pub fn value(&self, state: usize) -> Verdict {
        let reliability @ [reflex, habit, model] = self.reliability[state];
        let wish = |values: &[f64]| Some(greedy(values) as u32);
        let wishes = [self.reflexes[state], wish(self.habit(state)), wish(self.model.row(state))];
        let claims = [if wishes[0].is_some() { reflex } else { f32::MIN }, habit, model - EFFORT];
        Verdict { by: System::ALL[greedy(&claims)], reliability, wishes }
    }

    /// The verdict's action, but for exploring. The model is curious about what it never tried.
    pub fn choose(&self, state: usize, verdict: Verdict, rng: &mut Generator) -> usize {
        match verdict.by {
            System::Reflex => {
                let urges = Vec::from_iter((0..self.actions).map(|own| own == verdict.action()));
                explore(&urges, self.exploration, rng)
            }
            System::Habit => explore(self.habit(state), self.exploration, rng),
            System::GoalDirected => (self.model.untried(state))
                .unwrap_or_else(|| explore(self.model.row(state), self.exploration, rng)),
        }
    }

    /// Compares the outcome with what each system expected, and revises the trust in it.
    fn judge(&mut self, state: usize, action: usize, step: Step, next: usize) -> [f64; 2] {
        let ahead = f64::from(step.onward(1.0))
            * self.discount
            * self.habit(next)[greedy(self.habit(next))];
        let errors = [
            step.reward + ahead - self.habit(state)[action],
            self.model.error(state, action, step, next),
        ];
        let [size, count] = &mut self.rewards;
        (*size, *count) = (*size + step.reward.abs(), *count + f64::from(step.reward != 0.0));
        let (usual, values) = (*size / count.max(1.0), self.model.row(state));
        // A reflex predicts nothing: it is right so long as nothing better is known.
        let regret = self.reflexes[state].map(|own| values[greedy(values)] - values[own as usize]);
        let merit = |error: f64| 1.0 - (error.abs() / usual).min(1.0) as f32;
        let merits = [
            regret.map_or(0.0, |own| f32::from(own <= 0.01 * usual)),
            merit(errors[0]),
            merit(errors[1]),
        ];
        // Before any reward, there is nothing to have been right about.
        for at in (0..3).filter(|_| usual > 0.0) {
            self.reliability[state][at] +=
                REVISION[at] * (merits[at] - self.reliability[state][at]);
        }
        errors
    }

    fn learn(&mut self, turn: &Turn, step: Step, next: usize, rng: &mut Generator) {
        let pair = turn.state * self.actions + turn.action;
        self.uses[pair] += 1.0;
        // A habit hardens with use.
        self.habits[pair] += self.rate / f64::from(self.uses[pair]).powf(0.4) * turn.errors[0];
        self.model.record(turn.state, turn.action, step, next);
        self.model.plan(self.backups, rng);
    }

    /// Goes once round the loop from what is `seen`, which becomes what is seen next.
    pub fn turn(
        &mut self,
        environment: &mut dyn Environment,
        seen: &mut [f32],
        rng: &mut Generator,
    ) -> Result<(Turn, Step)> {
        environment.spec().check_observation(seen)?;
        let state = environment.spec().state_of(seen);
        self.decide(state, rng, |action| {
            let step = environment.step(action, seen)?;
            environment.spec().check_observation(seen)?;
            Ok((step, environment.spec().state_of(seen)))
        })
    }

    fn decide(
        &mut self,
        state: usize,
        rng: &mut Generator,
        act: impl FnOnce(usize) -> Result<(Step, usize)>,
    ) -> Result<(Turn, Step)> {
        let verdict = self.value(state);
        let action = self.choose(state, verdict, rng);
        let (step, next) = act(action)?;
        let errors = self.judge(state, action, step, next);
        let turn = Turn { state, verdict, action, reward: step.reward, errors };
        self.learn(&turn, step, next, rng);
        Ok((turn, step))
    }

    /// Learns away from the task, as by satiety or sickness, that reaching a state is worth
    /// `change` more than it was. Only the model can make use of such news.
    pub fn revalue(&mut self, state: usize, change: f64) {
        self.model.revalue(state, change);
    }
}

/// The place of a name, or a number below `count`.
fn place(kind: &str, name: &str, names: &[String], count: usize) -> Result<usize> {
    let by_name = names.iter().position(|own| own == name.trim());
    by_name.or(name.trim().parse().ok().filter(|&own| own < count)).ok_or_else(|| {
        let help = choices(name, &Vec::from_iter(names.iter().map(String::as_str)));
        Error::Usage(format!("there is no {kind} `{name}`\n{help}"))
    })
}

impl Learner for Decider {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let mut rng = session.run.rng(u64::MAX / 2 + session.episodes);
        session.reset()?;
        loop {
            let state = session.spec().state_of(&session.seen);
            let act = |action| Ok((session.step(action)?, session.spec().state_of(&session.seen)));
            if self.decide(state, &mut rng, act)?.1.end.is_some() {
                return Ok(());
            }
        }
    }

    fn brain(&self) -> Result<Brain> {
        let verdicts = Vec::from_iter((0..self.reflexes.len()).map(|own| self.value(own)));
        let values = verdicts.iter().enumerate().flat_map(|(state, verdict)| match verdict.by {
            System::Habit => self.habit(state),
            _ => self.model.row(state),
        });
        Ok(Brain::Decider { values: values.copied().collect(), verdicts })
    }
}
