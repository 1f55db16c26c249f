//! From scores to probabilities, and the dial that calibrates them.

use gumption_core::vectorized;
use gumption_core::{Result, Run};
use gumption_model::{Fold, Task, step_loss};
use gumption_numeric::vector::exp;
pub use gumption_numeric::{LEAST_PROBABILITY, softmax};

/// A map from margins to log odds.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Calibration {
    pub slope: f64,
    /// Only two classes have one.
    pub offset: f64,
}

impl Calibration {
    const SLOPES: usize = 14;
    const OFFSETS: [f64; 5] = [0.0, -0.4, 0.4, -1.0, 1.0];
    /// For scores that are log odds already.
    pub const NONE: Self = Self { slope: 1.0, offset: 0.0 };
    /// For margins, when there are no validation rows: a row on the margin gets 92%.
    pub const MARGIN: Self = Self { slope: 2.5, offset: 0.0 };

    /// The number of calibrations on the dial.
    pub fn steps(task: Task) -> usize {
        match task {
            Task::Regression => 1,
            Task::Classes(2) => Self::SLOPES * Self::OFFSETS.len(),
            Task::Classes(_) => Self::SLOPES,
        }
    }

    /// The calibration at a step of the dial. Slopes run from 0.6 to 11.
    pub fn at(step: usize) -> Self {
        let slope = 0.6 * 1.25f64.powi((step % Self::SLOPES) as i32);
        Self { slope, offset: Self::OFFSETS[step / Self::SLOPES % Self::OFFSETS.len()] }
    }

    /// Writes the outputs of rows that have [`Task::scores`] scores each.
    pub fn apply(self, task: Task, scores: &[f64], out: &mut [f64]) {
        match task {
            Task::Regression => out.copy_from_slice(scores),
            Task::Classes(2) => logistic(self, scores, out),
            Task::Classes(classes) => {
                out.iter_mut().zip(scores).for_each(|(out, score)| *out = self.slope * score);
                softmax(out, classes);
            }
        }
    }
}

vectorized! {
    fn logistic(calibration: Calibration, scores: &[f64], out: &mut [f64]) {
        for (out, score) in out.as_chunks_mut::<2>().0.iter_mut().zip(scores) {
            let odds = exp(calibration.slope * score + calibration.offset);
            let first = (1.0 + odds).recip();
            *out = [first.max(LEAST_PROBABILITY), (odds * first).max(LEAST_PROBABILITY)];
        }
    }
}

/// The validation loss at each of `steps` steps, whose outputs `predict` writes.
pub fn curve(
    fold: &Fold,
    steps: usize,
    run: &Run,
    mut predict: impl FnMut(usize, &mut [f64]),
) -> Result<Vec<f64>> {
    let mut out = vec![0.0; fold.validation.len() * fold.data.task().outputs()];
    let losses = (0..if out.is_empty() { 0 } else { steps }).map(|step| {
        run.check()?;
        predict(step, &mut out);
        Ok(step_loss(fold, &out))
    });
    losses.collect()
}

/// Fills a curve up to `runs` runs of calibrations, as the last model stands in for those not fitted.
pub fn repeat_last_run(curve: &mut Vec<f64>, calibrations: usize, runs: usize) {
    while (calibrations..runs * calibrations).contains(&curve.len()) {
        curve.extend_from_within(curve.len() - calibrations..);
    }
}
