//! SARSA(λ), Watkins's Q(λ) and double Q-learning, over a table or tiles.
//!
//! Sutton and Barto (2018), sections 12.7, 12.10 and 6.7, with replacing traces. A step costs
//! O(tilings · actions), whatever λ is.

use std::mem::swap;

use gumption_core::{Result, random::Rng};

use super::{Learner, Linear, explore, greedy};
use crate::{Method, policy::Brain, session::Session, traces::Weights};

pub struct Control {
    linear: Linear,
    values: Weights,
}

impl Control {
    pub(super) fn new(linear: Linear) -> Result<Self> {
        Ok(Self { values: Weights::new(linear.coder.size, linear.actions)?, linear })
    }
}

impl Learner for Control {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let Self { linear, values } = self;
        let (Linear { coder, discount, lambda, .. }, is_sarsa) =
            (&*linear, linear.method == Method::Sarsa);
        let (mut cells, mut next_cells) = (coder.blank(), coder.blank());
        let (mut q, (rate, exploration)) = (vec![0.0; linear.actions], linear.pace(session));
        session.reset()?;
        coder.code(&session.seen, &mut cells);
        values.outputs(&cells, &mut q);
        let mut action = explore(&q, exploration, &mut session.rng);
        loop {
            let step = session.step(action)?;
            coder.code(&session.seen, &mut next_cells);
            values.outputs(&next_cells, &mut q);
            let next_action = explore(&q, exploration, &mut session.rng);
            let ahead = q[if is_sarsa { next_action } else { greedy(&q) }];
            let target = step.reward as f32 + step.onward(*discount) * ahead;
            let change = rate * (target - values.output(&cells, action));
            if *lambda == 0.0 {
                values.nudge(&cells, action, change);
            } else {
                // What follows a random action says nothing of the greedy policy.
                let goes_on = step.end.is_none() && q[next_action] == ahead;
                values.mark(&cells, action, 0.0, 1.0);
                values.learn(change, if goes_on { discount * lambda } else { 0.0 });
            }
            if step.end.is_some() {
                return Ok(());
            }
            swap(&mut cells, &mut next_cells);
            action = next_action;
        }
    }

    fn brain(&self) -> Result<Brain> {
        self.linear.brain(self.values.to_vec())
    }
}

/// One set of values picks the next action and the other judges it, so noise inflates neither.
pub struct DoubleQ {
    linear: Linear,
    /// The first set's actions, and then the second's.
    values: Weights,
}

impl DoubleQ {
    pub(super) fn new(linear: Linear) -> Result<Self> {
        Ok(Self { values: Weights::new(linear.coder.size, 2 * linear.actions)?, linear })
    }
}

impl Learner for DoubleQ {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let Self { linear, values } = self;
        let (Linear { coder, discount, .. }, actions) = (&*linear, linear.actions);
        let (mut cells, mut next_cells) = (coder.blank(), coder.blank());
        let (mut both, mut sum) = (vec![0.0; 2 * actions], vec![0.0; actions]);
        let (rate, exploration) = linear.pace(session);
        session.reset()?;
        coder.code(&session.seen, &mut cells);
        values.outputs(&cells, &mut both);
        loop {
            (0..actions).for_each(|own| sum[own] = both[own] + both[actions + own]);
            let action = explore(&sum, exploration, &mut session.rng);
            let step = session.step(action)?;
            coder.code(&session.seen, &mut next_cells);
            values.outputs(&next_cells, &mut both);
            let picker = if session.rng.random() { actions } else { 0 };
            let ahead = both[actions - picker + greedy(&both[picker..][..actions])];
            let target = step.reward as f32 + step.onward(*discount) * ahead;
            let change = rate * (target - values.output(&cells, picker + action));
            values.nudge(&cells, picker + action, change);
            if step.end.is_some() {
                return Ok(());
            }
            swap(&mut cells, &mut next_cells);
        }
    }

    fn brain(&self) -> Result<Brain> {
        let (both, actions) = (self.values.to_vec(), self.linear.actions);
        let means = both
            .chunks(2 * actions)
            .flat_map(|row| (0..actions).map(move |own| 0.5 * (row[own] + row[actions + own])));
        self.linear.brain(means.collect())
    }
}
