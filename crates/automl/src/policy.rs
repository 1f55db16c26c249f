//! What a user can ask of decisions beyond a good score: a cap on false positives, or least cost.
//!
//! The cap is the umbrella algorithm of Tong, Feng and Li (2018), "Neyman-Pearson classification
//! algorithms and NP receiver operating characteristics".

use std::fmt;

use gumption_core::{
    Result, ensure,
    words::{counted, figure},
};
use gumption_model::{Task, metrics::Truth};
use serde::{Deserialize, Serialize};

use crate::Decision;

/// The chance that a cap is broken by bad luck in the rows that set its threshold.
const RISK: f64 = 0.05;

/// How probabilities are to become classes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// In the way that is best for the metric.
    #[default]
    Metric,
    /// Flag as much as possible, but with 95% confidence under this share of the negatives.
    MaxFalsePositiveRate(f64),
    /// At the least expected cost, given the cost of each answer for each true class.
    Costs(Vec<Vec<f64>>),
}

impl Policy {
    /// Fails if it cannot be kept, or measured, on these rows.
    pub fn check(&self, truth: &Truth) -> Result<()> {
        match self {
            Self::Metric => {}
            Self::MaxFalsePositiveRate(rate) => {
                let name = "a cap on the false positive rate";
                ensure!(truth.task == Task::Classes(2), Usage, "{name} needs two classes");
                ensure!(
                    *rate > 0.0 && *rate < 1.0,
                    Usage,
                    "{name} must be between 0 and 1, as in 0.01"
                );
                let negatives = truth.y.iter().filter(|&&y| y as usize != truth.positive).count();
                ensure!(
                    allowed_mistakes(negatives, *rate).is_some(),
                    Input,
                    "too few rows to promise a false positive rate under {rate}: that takes {} \
                     of the other class to validate on, and there are {negatives}\n\
                     help: these can promise {:.4}",
                    counted(fewest_negatives(*rate), "row"),
                    1.0 - RISK.powf((negatives as f64).recip()) + 0.5e-4
                );
            }
            Self::Costs(costs) => {
                let fits = Decision::Cheapest(costs.clone()).validate(truth.task).is_ok();
                ensure!(
                    fits,
                    Usage,
                    "costs need a finite number for each true class and each answer"
                );
            }
        }
        Ok(())
    }
}

/// How a cap on false positives fares on new rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct CapCheck {
    /// The cap.
    pub rate: f64,
    /// The new rows that should not be flagged.
    pub negatives: usize,
    /// How many of them were, at the old threshold.
    pub flagged: usize,
    /// The fewest negatives from which a threshold can be set.
    pub needed: usize,
    /// The threshold from now on.
    pub threshold: f64,
    /// Whether that is higher than it was.
    pub raised: bool,
}

impl CapCheck {
    /// From each row's probability, by a model that had not learned it, and whether it is a negative.
    ///
    /// A few rows are most likely corrections, chosen because they were flagged, and move nothing.
    pub fn new(rate: f64, old: f64, rows: &[(f64, bool)]) -> Self {
        let negatives = rows.iter().filter(|row| row.1);
        let flagged = negatives.clone().filter(|row| row.0 >= old).count();
        let (negatives, needed) = (negatives.count(), fewest_negatives(rate));
        let raised = negatives >= needed && flagged as f64 > rate * negatives as f64;
        let threshold = if raised { threshold_under(rate, rows.iter().copied()) } else { old };
        Self { rate, negatives, flagged, needed, threshold, raised }
    }

    /// Whether there were rows enough to tell.
    pub fn is_conclusive(&self) -> bool {
        self.negatives >= self.needed
    }
}

impl fmt::Display for CapCheck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { rate, negatives, flagged, needed, threshold, raised } = *self;
        let seen = format!("it flagged {flagged} of {}", counted(negatives, "negative"));
        match raised {
            true => write!(
                f,
                "The cap of {rate} on false positives was broken: {seen}. Its threshold is raised to {}, which keeps it.",
                figure(threshold)
            ),
            false if self.is_conclusive() => {
                write!(f, "The cap of {rate} on false positives holds on these rows: {seen}.")
            }
            false => write!(
                f,
                "The cap of {rate} on false positives is unchecked: that takes {needed} negatives, and there are {negatives}. `update --calibrate` checks it on others."
            ),
        }
    }
}

fn fewest_negatives(rate: f64) -> usize {
    (RISK.ln() / (-rate).ln_1p()).ceil() as usize
}

/// The most of so many negatives that a threshold may flag, if even none would be proof enough.
fn allowed_mistakes(negatives: usize, rate: f64) -> Option<usize> {
    let (mut log_chance, mut at_most) = (negatives as f64 * (-rate).ln_1p(), 0.0);
    let too_many = (0..=negatives).find(|&mistakes| {
        at_most += log_chance.exp();
        log_chance +=
            ((negatives - mistakes) as f64 / (mistakes + 1) as f64 * rate / (1.0 - rate)).ln();
        at_most > RISK
    });
    too_many?.checked_sub(1)
}

/// The least probability that keeps a cap, given each row's and whether the row is a negative.
pub(crate) fn threshold_under(rate: f64, rows: impl Iterator<Item = (f64, bool)> + Clone) -> f64 {
    let mut negatives: Vec<f64> = rows.clone().filter(|row| row.1).map(|row| row.0).collect();
    if negatives.is_empty() {
        return 1.0;
    }
    let allowed = allowed_mistakes(negatives.len(), rate).unwrap_or(0);
    let spared = *negatives.select_nth_unstable_by(allowed, |a, b| b.total_cmp(a)).1;
    // Halfway to the next probability, so that rounding cannot flag the rows that tie with it.
    let next = rows.map(|row| row.0).filter(|&own| own > spared).fold(1.0, f64::min);
    spared.midpoint(next).max(spared.next_up())
}

#[cfg(test)]
mod tests {
    use gumption_core::random::{self, Rng};

    use super::*;

    /// From `scipy.stats.binom.cdf`.
    #[test]
    fn allowances_follow_the_binomial_distribution() {
        assert_eq!([298, 299].map(|rows| allowed_mistakes(rows, 0.01)), [None, Some(0)]);
        assert_eq!(allowed_mistakes(1000, 0.05), Some(38));
        assert_eq!(allowed_mistakes(1_000_000, 0.01), Some(9836));
    }

    #[test]
    fn the_cap_is_broken_about_one_time_in_twenty() {
        let mut rng = random::generator(2);
        let is_broken = |_: &i32| {
            let scores: Vec<f64> = (0..1000).map(|_| rng.random()).collect();
            1.0 - threshold_under(0.05, scores.iter().map(|&score| (score, true))) > 0.05
        };
        let broken = (0..2000).filter(is_broken).count();
        assert!((40..=110).contains(&broken), "{broken} of 2000");
    }
}
