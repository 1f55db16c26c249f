//! GTD2 and TDC for control, with the greedy policy as their target.
//!
//! Maei, Szepesvári, Bhatnagar and Sutton (2010). The rule itself is
//! [`crate::prediction::Rule::moves`]. A step costs O(tilings · actions).

use std::mem::swap;

use gumption_core::Result;

use super::{Learner, Linear, explore, greedy};
use crate::{Method, policy::Brain, prediction::Rule, session::Session, traces::Weights};

pub struct GreedyGradient {
    linear: Linear,
    values: Weights,
    /// The error that is expected of each action.
    errors: Weights,
}

impl GreedyGradient {
    pub(super) fn new(linear: Linear) -> Result<Self> {
        let blank = || Weights::new(linear.coder.size, linear.actions);
        Ok(Self { values: blank()?, errors: blank()?, linear })
    }
}

impl Learner for GreedyGradient {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let Self { linear, values, errors } = self;
        let (coder, (rate, exploration)) = (&linear.coder, linear.pace(session));
        // GTD2 learns only through the expected error, which must therefore keep up.
        let (rule, haste) =
            if linear.method == Method::Tdc { (Rule::Tdc, 0.01) } else { (Rule::Gtd2, 1.0) };
        let (mut cells, mut next_cells, mut q) =
            (coder.blank(), coder.blank(), vec![0.0; linear.actions]);
        session.reset()?;
        coder.code(&session.seen, &mut cells);
        values.outputs(&cells, &mut q);
        loop {
            let action = explore(&q, exploration, &mut session.rng);
            let step = session.step(action)?;
            coder.code(&session.seen, &mut next_cells);
            values.outputs(&next_cells, &mut q);
            let (best, onward) = (greedy(&q), step.onward(linear.discount));
            let error = step.reward as f32 + onward * q[best] - values.output(&cells, action);
            let expected = errors.output(&cells, action);
            let [here, there] = rule.moves(error.into(), expected.into(), onward.into());
            values.nudge(&cells, action, rate * here as f32);
            values.nudge(&next_cells, best, rate * there as f32);
            errors.nudge(&cells, action, haste * rate * (error - expected));
            if step.end.is_some() {
                return Ok(());
            }
            swap(&mut cells, &mut next_cells);
        }
    }

    fn brain(&self) -> Result<Brain> {
        self.linear.brain(self.values.to_vec())
    }
}
