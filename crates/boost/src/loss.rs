//! Losses, their gradients, and the link from scores to predictions.
//!
//! Numeric targets are rescaled to about 1, so that single precision suits any unit.

use gumption_core::{
    Result, ensure,
    simd::{exp, ln, sum_by},
};
use gumption_model::{Dataset, Task, form::Step};
use serde::{Deserialize, Serialize};

use crate::{Loss, tree::on_grid};

/// Keeps the Newton step finite where a probability has saturated.
const LEAST_HESSIAN: f32 = 1e-12;
/// The probability given to a class that the training rows lack.
const LEAST_SHARE: f64 = 1e-6;
/// No sum of scores in a rescaled target reaches this; it keeps a Poisson rate finite.
const GREATEST_LOG_RATE: f32 = 30.0;

/// How scores become predictions.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Identity { centre: f64, scale: f64 },
    Exponential { scale: f64 },
    Logistic,
    Softmax,
}

impl Link {
    pub fn outputs(self, scores: usize) -> usize {
        if matches!(self, Self::Logistic) { 2 } else { scores }
    }

    pub fn suits(self, task: Task) -> bool {
        match self {
            Self::Identity { centre, scale } => {
                task == Task::Regression && (centre + scale).is_finite()
            }
            Self::Exponential { scale } => task == Task::Regression && scale.is_finite(),
            Self::Logistic => task == Task::Classes(2),
            Self::Softmax => task.scores() > 2,
        }
    }

    /// The same link as a number to add to the scores, one to multiply them by, and later steps.
    pub fn form(self) -> (f64, f64, Vec<Step>) {
        match self {
            Self::Identity { centre, scale } => (centre, scale, Vec::new()),
            Self::Exponential { scale } => {
                let greatest = scale.ln() + f64::from(GREATEST_LOG_RATE);
                (scale.ln(), 1.0, vec![Step::AtMost(greatest), Step::Exp])
            }
            Self::Logistic => (0.0, 1.0, vec![Step::Logistic]),
            Self::Softmax => (0.0, 1.0, vec![Step::Softmax]),
        }
    }

    /// Writes one row's prediction.
    #[inline]
    pub fn apply(self, scores: impl Iterator<Item = f32>, out: &mut [f64]) {
        out.iter_mut().zip(scores).for_each(|(out, score)| *out = f64::from(score));
        match self {
            Self::Identity { centre, scale } => out[0] = centre + scale * out[0],
            Self::Exponential { scale } => {
                out[0] = scale * out[0].min(GREATEST_LOG_RATE.into()).exp()
            }
            Self::Logistic => {
                let odds = f64::from(exp(out[0] as f32));
                out.copy_from_slice(&[1.0 / (1.0 + odds), odds / (1.0 + odds)]);
            }
            Self::Softmax => {
                let top = out.iter().copied().fold(f64::MIN, f64::max);
                out.iter_mut().for_each(|score| *score = f64::from(exp((*score - top) as f32)));
                let total: f64 = out.iter().sum();
                out.iter_mut().for_each(|share| *share /= total);
            }
        }
    }
}

/// A loss set up for one fit.
#[derive(Debug)]
pub struct Objective {
    pub link: Link,
    /// The best constant scores.
    pub base: Vec<f32>,
    /// The level, for the losses whose leaves are quantiles of residuals and not Newton steps.
    pub quantile: Option<f32>,
    mean_weight: f64,
}

impl Objective {
    pub fn new(loss: Loss, data: &Dataset, train: &[u32]) -> Result<Self> {
        let average = data.average(train);
        let total_weight: f64 = train.iter().map(|&row| data.weight(row)).sum();
        let weighted = || train.iter().map(|&row| (data.y[row as usize], data.weight(row)));
        let logs = || {
            Vec::from_iter(average.iter().map(|share| on_grid(share.max(LEAST_SHARE).ln() as f32)))
        };
        let or_one = |scale: f64| if scale.is_normal() { scale } else { 1.0 };
        let quantile = match loss {
            Loss::Absolute => Some(0.5),
            Loss::Quantile(level) => Some(level as f32),
            Loss::Standard | Loss::Poisson => None,
        };
        let (link, base) = match data.task() {
            Task::Classes(2) => (Link::Logistic, vec![logs()[1] - logs()[0]]),
            Task::Classes(_) => (Link::Softmax, logs()),
            Task::Regression if loss == Loss::Poisson => {
                let suits = weighted().all(|(y, _)| y >= 0.0);
                ensure!(suits, Unsupported, "the Poisson loss needs targets of zero or more");
                (Link::Exponential { scale: average[0].max(f64::MIN_POSITIVE) }, vec![0.0])
            }
            Task::Regression => {
                let centre = match quantile {
                    Some(level) => weighted_quantile(&mut weighted().collect::<Vec<_>>(), level),
                    None => average[0],
                };
                let spread: f64 = weighted().map(|(y, weight)| weight * (y - centre).abs()).sum();
                (Link::Identity { centre, scale: or_one(spread / total_weight) }, vec![0.0])
            }
        };
        Ok(Self { link, base, quantile, mean_weight: total_weight / train.len() as f64 })
    }

    /// The targets, weights and starting scores of some rows.
    pub fn rows(&self, data: &Dataset, rows: &[u32]) -> Scored {
        let rescale = |y: f64| match self.link {
            Link::Identity { centre, scale } => ((y - centre) / scale).clamp(-1e15, 1e15),
            Link::Exponential { scale } => (y / scale).min(1e15),
            Link::Logistic | Link::Softmax => y,
        };
        Scored {
            targets: rows.iter().map(|&row| rescale(data.y[row as usize]) as f32).collect(),
            weights: rows.iter().map(|&row| (data.weight(row) / self.mean_weight) as f32).collect(),
            scores: self.base.iter().map(|&base| vec![base; rows.len()]).collect(),
            log_totals: vec![0.0; if self.base.len() > 1 { rows.len() } else { 0 }],
        }
    }

    /// The summed loss of some rows, in the target's own units so that folds can be added.
    pub fn total_loss(&self, rows: &mut Scored) -> f64 {
        rows.start_round();
        let unit = match self.link {
            Link::Identity { scale, .. } if self.quantile.is_none() => scale * scale,
            Link::Identity { scale, .. } | Link::Exponential { scale } => scale,
            Link::Logistic | Link::Softmax => 1.0,
        };
        (summed_loss(self, rows) * unit * self.mean_weight).min(f64::MAX)
    }
}

/// Rows with the scores that the trees so far give them.
#[derive(Debug)]
pub struct Scored {
    pub targets: Vec<f32>,
    pub weights: Vec<f32>,
    /// Each score for every row.
    pub scores: Vec<Vec<f32>>,
    /// The logarithm of each row's softmax denominator at the start of the round.
    log_totals: Vec<f32>,
}

impl Scored {
    /// Fixes the probabilities from which all of a round's trees take their gradients.
    pub fn start_round(&mut self) {
        if self.scores.len() > 1 {
            log_sum_exp(&self.scores, &mut self.log_totals);
        }
    }
}

/// The lowest value at which the share `level` of the weight has been passed. Expected time O(n).
pub fn weighted_quantile(mut pairs: &mut [(f64, f64)], level: f32) -> f64 {
    let weight_of = |pairs: &[(f64, f64)]| pairs.iter().map(|pair| pair.1).sum::<f64>();
    let mut wanted = f64::from(level) * weight_of(pairs);
    while pairs.len() > 1 {
        let half = pairs.len() / 2;
        pairs.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
        let (low, high) = pairs.split_at_mut(half);
        let below = weight_of(low);
        (pairs, wanted) = if below >= wanted { (low, wanted) } else { (high, wanted - below) };
    }
    pairs.first().map_or(0.0, |pair| pair.0)
}

gumption_core::vectorized! {
    fn log_sum_exp(scores: &[Vec<f32>], out: &mut [f32]) {
        const RUN: usize = 512;
        for (run, tops) in out.chunks_mut(RUN).enumerate() {
            tops.fill(f32::MIN);
            for class in scores {
                for (top, &score) in tops.iter_mut().zip(&class[run * RUN..]) {
                    *top = if score > *top { score } else { *top };
                }
            }
            let mut totals = [0.0; RUN];
            for class in scores {
                for ((total, top), score) in totals.iter_mut().zip(&*tops).zip(&class[run * RUN..]) {
                    *total += exp(score - top);
                }
            }
            for (top, &total) in tops.iter_mut().zip(&totals) {
                *top += ln(total);
            }
        }
    }

    /// Writes the weighted gradient and hessian of every row for one score.
    pub fn gradients(objective: &Objective, rows: &Scored, score: usize, g: &mut [f32], h: &mut [f32]) {
        let count = rows.targets.len();
        let (scores, targets) = (&rows.scores[score][..count], &rows.targets[..count]);
        let (weights, g, h) = (&rows.weights[..count], &mut g[..count], &mut h[..count]);
        macro_rules! for_each_row {
            ($row:ident => $derivatives:expr) => {
                for $row in 0..count {
                    let (first, second): (f32, f32) = $derivatives;
                    g[$row] = weights[$row] * first;
                    h[$row] = weights[$row] * (second + LEAST_HESSIAN);
                }
            };
        }
        match (objective.link, objective.quantile) {
            (_, Some(level)) => {
                for_each_row!(i => (if scores[i] >= targets[i] { 1.0 - level } else { -level }, 1.0));
            }
            (Link::Identity { .. }, None) => for_each_row!(i => (scores[i] - targets[i], 1.0)),
            (Link::Exponential { .. }, None) => for_each_row!(i => {
                let rate = exp(scores[i].min(GREATEST_LOG_RATE));
                (rate - targets[i], rate)
            }),
            (Link::Logistic, None) => for_each_row!(i => {
                let p = 1.0 / (1.0 + exp(-scores[i]));
                (p - targets[i], p * (1.0 - p))
            }),
            (Link::Softmax, None) => {
                // All classes step at once, so Friedman shortens each step by (k - 1) / k.
                let classes = rows.scores.len() as f32;
                let (damping, log_totals) = (classes / (classes - 1.0), &rows.log_totals[..count]);
                for_each_row!(i => {
                    let p = exp(scores[i] - log_totals[i]).min(1.0);
                    (p - f32::from(targets[i] == score as f32), damping * p * (1.0 - p))
                });
            }
        }
    }

    fn summed_loss(objective: &Objective, rows: &Scored) -> f64 {
        let mut losses = rows.weights.clone();
        let count = losses.len();
        let (scores, targets) = (&rows.scores[0][..count], &rows.targets[..count]);
        macro_rules! for_each_row {
            ($row:ident => $loss:expr) => {
                for $row in 0..count {
                    losses[$row] *= $loss;
                }
            };
        }
        match (objective.link, objective.quantile) {
            (_, Some(level)) => for_each_row!(i => {
                let residual = targets[i] - scores[i];
                (level * residual).max((level - 1.0) * residual)
            }),
            (Link::Identity { .. }, None) => for_each_row!(i => (scores[i] - targets[i]).powi(2)),
            (Link::Exponential { .. }, None) => {
                for_each_row!(i => exp(scores[i].min(GREATEST_LOG_RATE)) - targets[i] * scores[i]);
            }
            (Link::Logistic, None) => {
                for_each_row!(i => ln(1.0 + exp(scores[i] * (1.0 - 2.0 * targets[i]))));
            }
            (Link::Softmax, None) => {
                for_each_row!(i => rows.log_totals[i] - rows.scores[targets[i] as usize][i]);
            }
        }
        sum_by(&losses, |loss| loss)
    }
}

#[cfg(test)]
mod tests {
    use gumption_model::contract::samples;

    use super::*;

    #[test]
    fn gradients_match_differences_of_the_loss() {
        let cases = [
            (Task::Classes(2), Loss::Standard, 1.0),
            (Task::Classes(3), Loss::Standard, 1.0),
            (Task::Regression, Loss::Standard, 2.0),
            (Task::Regression, Loss::Poisson, 1.0),
            (Task::Regression, Loss::Quantile(0.8), 1.0),
        ];
        for (task, loss, factor) in cases {
            let data = samples::mixed(task, 40, 1);
            let objective = Objective::new(loss, &data, &data.weighty_rows()).unwrap();
            for row in 0..40 {
                let mut rows = objective.rows(&data, &[row]);
                let mut loss_at = |score: f32| {
                    rows.scores[0][0] = score;
                    rows.start_round();
                    summed_loss(&objective, &rows)
                };
                let slope = (loss_at(0.301) - loss_at(0.299)) / 0.002;
                loss_at(0.3);
                let (mut g, mut h) = ([0.0], [0.0]);
                gradients(&objective, &rows, 0, &mut g, &mut h);
                assert!(
                    (factor * f64::from(g[0]) - slope).abs() < 2e-3,
                    "{loss:?}: {g:?}, {slope}"
                );
            }
        }
    }

    #[test]
    fn a_weighted_quantile_is_the_quantile_of_repeated_values() {
        let mut pairs = [(5.0, 1.0), (1.0, 3.0), (9.0, 4.0), (3.0, 2.0)];
        let repeated = [1.0, 1.0, 1.0, 3.0, 3.0, 5.0, 9.0, 9.0, 9.0, 9.0];
        for (at, expected) in repeated.into_iter().enumerate() {
            assert_eq!(weighted_quantile(&mut pairs, (at as f32 + 0.5) / 10.0), expected);
        }
    }
}
