//! Dyna-Q: each real step is followed by backups in a model that is learned on the way.
//!
//! Sutton (1990). The model counts outcomes and a backup averages over them, so chance in the
//! world does no harm and there is no learning rate. A step costs O(backups · outcomes).

use gumption_core::Result;

use super::{Learner, explore, model::Model};
use crate::{Options, Spec, policy::Brain, session::Session};

pub struct Dyna {
    model: Model,
    backups: u32,
    exploration: f32,
}

impl Dyna {
    pub fn new(spec: &Spec, options: &Options) -> Result<Self> {
        Ok(Self {
            model: Model::new(spec, options.discount_in(spec))?,
            backups: options.planning.unwrap_or(10),
            exploration: options.exploration.unwrap_or(0.5),
        })
    }
}

impl Learner for Dyna {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let (model, exploration) = (&mut self.model, self.exploration * session.left());
        session.reset()?;
        loop {
            let state = session.spec().state_of(&session.seen);
            let chosen = || explore(model.row(state), exploration, &mut session.rng);
            let action = model.untried(state).unwrap_or_else(chosen);
            let step = session.step(action)?;
            model.record(state, action, step, session.spec().state_of(&session.seen));
            model.plan(self.backups, &mut session.rng);
            if step.end.is_some() {
                return Ok(());
            }
        }
    }

    fn brain(&self) -> Result<Brain> {
        Ok(Brain::Table(self.model.action_values().into()))
    }
}
