//! The step from probabilities to a class.

use std::ops::Range;

use gumption_core::Result;
use gumption_model::{
    Task,
    file::intact,
    metrics::{Metric, Truth},
};
use serde::{Deserialize, Serialize};

use crate::{Policy, policy::threshold_under};

/// The thresholds tried for F1 are the multiples of one over this.
const THRESHOLDS: usize = 200;

/// How a class is chosen from the probabilities.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The likeliest class; for regression, the value as it is.
    #[default]
    Likeliest,
    /// The class whose probability times its factor here is highest.
    Weighted(Vec<f64>),
    /// Of two classes, this one whenever its probability is at least so high.
    Threshold {
        /// The class.
        class: usize,
        /// The least probability.
        at_least: f64,
    },
    /// The answer whose expected cost is least, given each answer's cost for each true class.
    Cheapest(Vec<Vec<f64>>),
}

impl Decision {
    /// The decision that keeps a policy, or else does best by a metric, on some rows.
    pub(crate) fn fit(
        (metric, policy): (Metric, &Policy),
        truth: &Truth,
        outputs: &[f64],
        rows: impl Iterator<Item = usize> + Clone,
    ) -> Self {
        match policy {
            Policy::Metric => {}
            Policy::Costs(costs) => return Self::Cheapest(costs.clone()),
            Policy::MaxFalsePositiveRate(rate) => {
                let class = truth.positive;
                let rows =
                    rows.map(|row| (outputs[2 * row + class], truth.y[row] as usize != class));
                return Self::Threshold { class, at_least: threshold_under(*rate, rows) };
            }
        }
        match (metric, truth.task) {
            (Metric::BalancedAccuracy, task) | (Metric::Recall, task @ Task::Classes(3..)) => {
                let mut weights = vec![0.0; task.outputs()];
                rows.for_each(|row| weights[truth.y[row] as usize] += truth.weights[row]);
                let most = weights.iter().copied().fold(0.0, f64::max);
                Self::Weighted(
                    weights
                        .iter()
                        .map(|&weight| if weight > 0.0 { most / weight } else { 1.0 })
                        .collect(),
                )
            }
            (Metric::F1, Task::Classes(2)) => {
                let class = truth.positive;
                let mut bands = [[0.0; 2]; THRESHOLDS + 1];
                for row in rows {
                    let band =
                        ((outputs[2 * row + class] * THRESHOLDS as f64) as usize).min(THRESHOLDS);
                    bands[band][usize::from(truth.y[row] as usize == class)] += truth.weights[row];
                }
                let actual: f64 = bands.iter().map(|band| band[1]).sum();
                let (mut decided, mut right, mut best) = (0.0, 0.0, (0.0, THRESHOLDS / 2));
                for (band, [negative, positive]) in bands.into_iter().enumerate().rev() {
                    (decided, right) = (decided + negative + positive, right + positive);
                    // Among equals the one nearest a half is kept, as it leaves room on both sides.
                    let f1 = 2.0 * right / (decided + actual);
                    if f1 > best.0 || (f1 == best.0 && band >= THRESHOLDS / 2) {
                        best = (f1, band);
                    }
                }
                Self::Threshold { class, at_least: best.1 as f64 / THRESHOLDS as f64 }
            }
            _ => Self::Likeliest,
        }
    }

    /// Each fold's classes, by the decision that does best on the other folds.
    pub(crate) fn cross_fitted(
        aim: (Metric, &Policy),
        truth: &Truth,
        outputs: &[f64],
        folds: &[Range<usize>],
    ) -> Vec<u32> {
        let width = truth.task.outputs();
        let decide = |fold: &Range<usize>| {
            let others = (0..fold.start).chain(fold.end..truth.y.len());
            Self::fit(aim, truth, outputs, others)
                .decide(&outputs[fold.start * width..fold.end * width], truth.task)
        };
        folds.iter().flat_map(decide).collect()
    }

    /// The class of each row of outputs; nothing for regression. Ties go to the first class.
    pub fn decide(&self, outputs: &[f64], task: Task) -> Vec<u32> {
        let Task::Classes(classes) = task else { return Vec::new() };
        let highest = |merit: &dyn Fn(usize) -> f64| {
            (0..classes).rev().max_by(|&a, &b| merit(a).total_cmp(&merit(b)))
        };
        let class = |row: &[f64]| match self {
            Self::Likeliest => highest(&|class| row[class]),
            Self::Weighted(factors) => highest(&|class| row[class] * factors[class]),
            Self::Threshold { class, at_least } => {
                Some(if row[*class] >= *at_least { *class } else { 1 - class })
            }
            Self::Cheapest(costs) => highest(&|answer| {
                -row.iter().zip(costs).map(|(p, costs)| p * costs[answer]).sum::<f64>()
            }),
        };
        outputs.chunks(classes).map(|row| class(row).unwrap_or(0) as u32).collect()
    }

    /// Checks one that came from a file.
    pub fn validate(&self, task: Task) -> Result<()> {
        let suits = match self {
            Self::Likeliest => true,
            Self::Weighted(factors) => task == Task::Classes(factors.len()),
            Self::Threshold { class, .. } => task == Task::Classes(2) && *class < 2,
            Self::Cheapest(costs) => {
                let is_row =
                    |row: &Vec<f64>| row.len() == costs.len() && row.iter().all(|c| c.is_finite());
                task == Task::Classes(costs.len()) && costs.iter().all(is_row)
            }
        };
        intact(suits, "its decision does not suit its task")
    }
}
