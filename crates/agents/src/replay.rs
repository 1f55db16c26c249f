//! Scores and traces of a policy, from episodes in which nothing is learned.

use gumption_core::{Error, Result, Run, ensure, words::figure};
use serde::Serialize;

use crate::{
    Actor, End, Environment, Memory, Policy, Step,
    decider::Verdict,
    policy::Brain,
    session::{Session, Stream},
};

/// A trace keeps only so many steps.
const LONGEST_TRACE: usize = 100_000;

/// The total reward of an episode, over several.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Score {
    /// The mean.
    pub mean: f64,
    /// Its standard error; 0 if there is one episode.
    pub error: f64,
    /// The least and the most.
    pub range: [f64; 2],
    /// How many there were.
    pub count: usize,
}

impl Score {
    /// That of some rewards, if there are any.
    pub fn of(rewards: &[f64]) -> Option<Self> {
        let count = rewards.len() as f64;
        let mean = rewards.iter().sum::<f64>() / count;
        let squares: f64 = rewards.iter().map(|own| (own - mean).powi(2)).sum();
        let all = || rewards.iter().copied();
        let range = [all().reduce(f64::min)?, all().reduce(f64::max)?];
        Some(Self {
            mean,
            error: (squares / (count - 1.0).max(1.0) / count).sqrt(),
            range,
            count: rewards.len(),
        })
    }
}

/// One step of a trace.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Moment {
    /// What the agent saw.
    pub observation: Vec<f32>,
    /// The name of that state, if the transitions are known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<String>,
    /// The name of what it did, or the settings of the controls.
    pub action: String,
    /// What that earned.
    pub reward: f64,
    /// See [`Actor::scores`].
    pub scores: Vec<f64>,
    /// See [`Actor::verdict`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

/// Some episodes, and the first of them in full.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Replay {
    /// Over all of them.
    pub score: Score,
    /// Each one's total.
    pub rewards: Vec<f64>,
    /// The steps of the first.
    pub trace: Vec<Moment>,
    /// What was seen after them.
    pub last: Vec<f32>,
    /// How it ended.
    pub end: Option<End>,
}

/// The rewards of as many of so many episodes as there is time for.
pub(crate) fn rewards(brain: &Brain, session: &mut Session, episodes: u32) -> Result<Vec<f64>> {
    let (mut actor, mut rewards) =
        (Actor::of(brain, session.spec(), Memory::default())?, Vec::new());
    for _ in 0..episodes {
        match session.reset().and_then(|()| actor.live(session, |_, _, _, _| ())) {
            Err(Error::Stopped) => break,
            reward => rewards.push(reward?),
        }
    }
    Ok(rewards)
}

impl Policy {
    /// Plays so many episodes, or as many as there is time for.
    pub fn replay(
        &self,
        environment: &mut dyn Environment,
        episodes: u32,
        run: &Run,
    ) -> Result<Replay> {
        ensure!(episodes > 0, Usage, "there must be at least 1 episode");
        self.spec.check_fits(environment.spec())?;
        let (spec, mut session) = (
            environment.spec().clone(),
            Session::new(environment, Stream::Replaying, u64::MAX, run),
        );
        session.reset()?;
        let (mut trace, mut last, mut end) = (Vec::new(), session.seen.clone(), None);
        let watch = |actor: &Actor, choice: Option<usize>, step: Step, seen: &[f32]| {
            if trace.len() == LONGEST_TRACE {
                return;
            }
            let action = match choice {
                Some(own) => spec.actions[spec.taken(spec.state_of(&last), own)].clone(),
                None => {
                    Vec::from_iter(actor.controls().iter().map(|&own| figure(own.into()))).join(" ")
                }
            };
            let (observation, scores) =
                (std::mem::replace(&mut last, seen.into()), actor.scores().into());
            trace.push(Moment {
                observation,
                state: None,
                action,
                reward: step.reward,
                scores,
                verdict: actor.verdict(),
            });
            end = step.end;
        };
        let mut all = vec![Actor::new(self, Memory::default())?.live(&mut session, watch)?];
        all.extend(rewards(&self.brain, &mut session, episodes - 1)?);
        for moment in &mut trace {
            let state = spec.state_of(&moment.observation);
            moment.state = session.environment.process().map(|own| own.states()[state].clone());
        }
        Ok(Replay { score: Score::of(&all).ok_or(Error::Stopped)?, rewards: all, trace, last, end })
    }
}
