//! Turns a forest's votes into probabilities: each is raised off zero, then to a power.
//!
//! Averaged trees are too unsure on clean tables and too sure on noisy ones, so the power may be
//! on either side of one.

use gumption_core::{simd, vectorized};
use gumption_model::form::Step;
use serde::{Deserialize, Serialize};

const FLOORS: [f32; 5] = [0.0003, 0.002, 0.01, 0.04, 0.15];
const POWERS: [f32; 10] = [0.7, 0.85, 1.0, 1.12, 1.25, 1.45, 1.7, 2.0, 2.5, 3.2];

/// One setting of the dial.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Calibration {
    /// Shared equally among the classes.
    floor: f32,
    power: f32,
}

vectorized! {
    fn raise(votes: &mut [f64], floor: f32, power: f32) {
        for vote in votes {
            *vote = simd::exp(power * simd::ln(*vote as f32 + floor)).into();
        }
    }
}

impl Calibration {
    pub const STEPS: usize = FLOORS.len() * POWERS.len();

    /// The setting at a step, or at the last.
    pub fn at(step: usize) -> Self {
        let step = step.min(Self::STEPS - 1);
        Self { floor: FLOORS[step / POWERS.len()], power: POWERS[step % POWERS.len()] }
    }

    /// Adds one vote, shared among the classes, to this many.
    pub fn mild(votes: usize) -> Self {
        Self { floor: 1.0 / (votes + 1) as f32, power: 1.0 }
    }

    pub fn is_valid(self) -> bool {
        (1e-12..=1.0).contains(&self.floor) && (0.1..=10.0).contains(&self.power)
    }

    /// What [`Calibration::apply`] does.
    pub fn steps(self, classes: usize) -> [Step; 3] {
        let floor = f64::from(self.floor / classes as f32);
        [Step::Add(floor), Step::Power(self.power.into()), Step::Normalise]
    }

    /// Replaces rows of vote shares with probabilities.
    pub fn apply(self, votes: &mut [f64], classes: usize) {
        raise(votes, self.floor / classes as f32, self.power);
        for row in votes.chunks_exact_mut(classes) {
            let scale = 1.0 / row.iter().sum::<f64>();
            row.iter_mut().for_each(|vote| *vote *= scale);
        }
    }
}
