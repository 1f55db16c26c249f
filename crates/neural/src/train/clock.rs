//! How far training has come, and how many steps it will take in all.

use std::time::Instant;

use gumption_core::Run;
use serde::{Deserialize, Serialize};

/// The steps that are timed before the first estimate.
const FIRST_STEPS: u32 = 3;
/// The share of the time left that is planned for.
const MARGIN: f64 = 0.97;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Clock {
    pub step: u32,
    pub total: u32,
    /// The share of the schedule that is behind.
    pub done: f64,
    /// When and at which step the speed was last measured, and the seconds for a step.
    #[serde(skip)]
    measured: Option<(Instant, u32, Option<f64>)>,
}

impl Clock {
    pub fn new(total: u32) -> Self {
        Self { step: 0, total, done: 0.0, measured: None }
    }

    /// Counts a step, and gives the share of the schedule that is behind its middle.
    pub fn advance(&mut self) -> f64 {
        let length = (1.0 - self.done) / f64::from(self.total - self.step);
        (self.step, self.done) = (self.step + 1, self.done + length);
        self.done - length / 2.0
    }

    /// Whether it is time to look at the speed again.
    pub fn is_due(&self, run: &Run) -> bool {
        let Some(left) = run.remaining() else { return false };
        match self.measured {
            // The first step pays for touching fresh memory.
            None => self.step > 0,
            Some((since, step, seconds)) => {
                self.step >= step + FIRST_STEPS
                    && since.elapsed() >= left / if seconds.is_some() { 8 } else { 100 }
            }
        }
    }

    /// The steps that there is time for in all, with `reserve` steps' worth to spare.
    pub fn measure(&mut self, run: &Run, reserve: f64) -> Option<u32> {
        let seconds = self.measured.map(|(since, step, earlier)| {
            let latest = since.elapsed().as_secs_f64() / f64::from(self.step - step);
            earlier.map_or(latest, |earlier| earlier.midpoint(latest))
        });
        self.measured = Some((Instant::now(), self.step, seconds));
        let steps = MARGIN * run.remaining()?.as_secs_f64() / seconds? - reserve;
        Some(self.step.saturating_add(steps.max(1.0) as u32))
    }
}
