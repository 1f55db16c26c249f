//! TD(λ) for control: a critic learns the value of states, and its error teaches a softmax actor.
//!
//! Sutton and Barto (2018), section 13.6. The actor's step is divided by the usual size of the
//! error, so that one rate suits rewards of any scale. A step costs O(tilings · actions).

use std::mem::swap;

use gumption_core::{Result, simd};

use super::{Learner, Linear, greedy};
use crate::{policy::Brain, process::pick, session::Session, traces::Weights};

/// The actor's rate, as a share of the critic's.
const CAUTION: f32 = 0.5;
/// How quickly the usual size of the error is revised.
const FORGETTING: f32 = 1e-3;

pub struct ActorCritic {
    linear: Linear,
    critic: Weights,
    actor: Weights,
    mean_square: f32,
}

impl ActorCritic {
    pub(super) fn new(linear: Linear) -> Result<Self> {
        let (cells, actions) = (linear.coder.size, linear.actions);
        let (critic, actor) = (Weights::new(cells, 1)?, Weights::new(cells, actions)?);
        Ok(Self { linear, critic, actor, mean_square: 0.0 })
    }
}

impl Learner for ActorCritic {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let Self { linear, critic, actor, mean_square } = self;
        let (Linear { coder, discount, lambda, .. }, rate) = (&*linear, linear.pace(session).0);
        let (mut cells, mut next_cells) = (coder.blank(), coder.blank());
        let mut odds = vec![0.0; linear.actions];
        session.reset()?;
        coder.code(&session.seen, &mut cells);
        loop {
            actor.outputs(&cells, &mut odds);
            let highest = odds[greedy(&odds)];
            // The floor keeps every action in play, and the traces clear of subnormal numbers.
            odds.iter_mut().for_each(|own| *own = simd::exp((*own - highest).max(-20.0)));
            let total: f32 = odds.iter().sum();
            let action = pick(odds.iter().map(|&own| own.into()), total.into(), &mut session.rng);
            let step = session.step(action)?;
            coder.code(&session.seen, &mut next_cells);
            let ahead = step.onward(*discount) * critic.output(&next_cells, 0);
            let error = step.reward as f32 + ahead - critic.output(&cells, 0);
            *mean_square +=
                FORGETTING.max(1.0 / session.steps as f32) * (error * error - *mean_square);
            let surprise = (error / mean_square.max(1e-20).sqrt()).clamp(-5.0, 5.0);
            critic.mark(&cells, 0, 0.0, 1.0);
            critic.learn(rate * error, discount * lambda);
            for (own, odds) in odds.iter().enumerate() {
                actor.mark(&cells, own, 0.0, f32::from(own == action) - odds / total);
            }
            actor.learn(CAUTION * rate * surprise, discount * lambda);
            if step.end.is_some() {
                critic.forget();
                actor.forget();
                return Ok(());
            }
            swap(&mut cells, &mut next_cells);
        }
    }

    fn brain(&self) -> Result<Brain> {
        self.linear.brain(self.actor.to_vec())
    }
}
