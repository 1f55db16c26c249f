//! The world as an agent meets it.

use gumption_core::{Error, Result};
use serde::Serialize;

use crate::{Process, Spec};

/// How an episode came to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum End {
    /// The task is over, and no more reward could follow.
    Terminated,
    /// It was cut short. The last observation still has a value, and learners use it.
    Truncated,
}

/// What came of an action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The reward.
    pub reward: f64,
    /// Whether the episode is over, and why.
    pub end: Option<End>,
}

impl Step {
    /// The weight of what follows in this step's value.
    #[inline]
    pub(crate) fn onward(self, discount: f32) -> f32 {
        if self.end == Some(End::Terminated) { 0.0 } else { discount }
    }
}

/// Something to act in. Each call writes what the agent then sees into `observation`.
///
/// [`crate::check`] tests an implementation.
pub trait Environment {
    /// Its observations and actions.
    fn spec(&self) -> &Spec;

    /// Begins an episode. The same seed and actions must give the same episode.
    fn reset(&mut self, seed: u64, observation: &mut [f32]) -> Result<()>;

    /// Takes one of the [`Spec::actions`].
    fn step(&mut self, action: usize, observation: &mut [f32]) -> Result<Step>;

    /// Sets the [`Spec::controls`] for a step.
    fn steer(&mut self, _controls: &[f32], _observation: &mut [f32]) -> Result<Step> {
        Err(Error::Unsupported(format!("{} has no continuous controls", self.spec().name)))
    }

    /// Its transitions, if they are known.
    fn process(&self) -> Option<&Process> {
        None
    }

    /// Whether a step takes under a microsecond and keeps to the spec. If not, the clock and the
    /// observation are checked at every step.
    fn is_quick_and_sound(&self) -> bool {
        false
    }
}
