//! Weights for the ensemble, by greedy selection with replacement, and then its temperature.
//!
//! Caruana et al. (2004), "Ensemble selection from libraries of models". Time O(r·c·n) for r
//! rounds, c candidates and n validation rows.

use gumption_core::{
    random::{self, SliceRandom},
    simd::{exp, ln, sum_by},
};
use gumption_model::{
    Task,
    metrics::{Metric, Truth},
};

use crate::{ensemble::sharpen, limits::Footprint};

const ROUNDS: usize = 25;
/// More rows than this change no weight by much.
const MOST_ROWS: usize = 40_000;
/// With so few rows, selection is repeated on this many halves; a lighter member is then dropped.
const FEW_ROWS: usize = 4000;
const BAGS: usize = 10;
const LEAST_WEIGHT: f64 = 0.03;
const MOST_SHARPENING_CELLS: usize = 100_000;
/// A member that lowers the loss by less than this share is not worth its size and time.
const LEAST_GAIN: f64 = 1e-4;
/// A larger model of text takes longer to open than to answer. A tenth of its size is then worth a
/// tenth of this share of its loss.
const FEW_BYTES: usize = 1 << 20;
const PRICE_OF_SIZE: f64 = 0.05;
/// How firmly the temperature is held near 1, as the curvature of some sixty uncertain rows.
const SHARPNESS_PRIOR: f64 = 20.0;

/// The loss that stands in for a metric while choosing. Counts of errors are too rough for that.
pub fn smooth_loss(metric: Metric) -> Metric {
    match metric {
        Metric::Rmse | Metric::R2 => Metric::Rmse,
        Metric::Mae | Metric::Poisson | Metric::Quantile(_) => metric,
        _ => Metric::LogLoss,
    }
}

/// An estimate of the seconds of one core that a selection for each fold and a final one take.
pub fn seconds(candidates: usize, rows: usize, folds: usize, task: Task) -> f64 {
    let (cells, selections) = (rows * task.outputs(), folds + 1);
    let visited =
        if rows / 2 <= FEW_ROWS { BAGS * rows.min(FEW_ROWS) / 2 } else { rows.min(MOST_ROWS) };
    let greedy = selections * ROUNDS * candidates * (visited + 300);
    let sharpening = selections * cells.min(MOST_SHARPENING_CELLS);
    greedy as f64 * 0.7e-9 + sharpening as f64 * 60e-9 + (cells * (candidates + 50)) as f64 * 3e-9
}

/// A way to combine candidates.
#[derive(Debug, Clone)]
pub struct Blend {
    /// The candidates in use, and their weights.
    pub weights: Vec<(usize, f64)>,
    pub sharpness: f64,
}

/// Every candidate's outputs for the validation rows.
pub struct Library<'a> {
    pub truth: &'a Truth,
    pub outputs: Vec<Vec<f64>>,
    pub loss: Metric,
    /// What each takes of the limits. Any one alone is within them.
    pub footprints: Vec<Footprint>,
    /// The bytes of each, if members that add little are to be dropped from a large blend.
    pub bytes: Vec<usize>,
    /// Whether each candidate is weighed by its own loss alone, which is safer with very few rows.
    pub by_evidence: bool,
}

/// Rows in single precision, in which each candidate is one number whose mean gives the loss:
/// the true class's probability, a rescaled rate, or a rescaled error.
struct Sample {
    loss: Metric,
    columns: Vec<Vec<f32>>,
    targets: Vec<f32>,
    weights: Vec<f32>,
}

impl Library<'_> {
    /// The blend that does best on these rows.
    pub fn select(&self, rows: &[usize]) -> Blend {
        let every = |most: usize| {
            rows.iter().copied().step_by(rows.len().div_ceil(most)).collect::<Vec<_>>()
        };
        let weights = match rows.len() <= FEW_ROWS {
            _ if self.by_evidence => self.evidence_weights(rows),
            true => self.bagged_weights(rows),
            false => self.sample(&every(MOST_ROWS)).greedy(&self.footprints),
        };
        let mut blend = Blend {
            weights: self.affordable(self.thinned(weights, &every(MOST_ROWS))),
            sharpness: 1.0,
        };
        if let Task::Classes(classes) = self.truth.task {
            blend.sharpness = self.best_sharpness(&blend, &every(MOST_SHARPENING_CELLS / classes));
        }
        blend
    }

    /// Gives one member's weight to another, for as long as that saves much size for little loss.
    fn thinned(&self, mut weights: Vec<(usize, f64)>, rows: &[usize]) -> Vec<(usize, f64)> {
        let size = |weights: &[(usize, f64)]| -> usize {
            weights.iter().filter_map(|own| self.bytes.get(own.0)).sum()
        };
        if size(&weights) <= FEW_BYTES {
            return weights;
        }
        let (sample, zeros) = (self.sample(rows), vec![0.0; rows.len()]);
        let loss = |weights: &[(usize, f64)]| {
            let mut mean = zeros.clone();
            for &(at, weight) in weights {
                mean.iter_mut()
                    .zip(&sample.columns[at])
                    .for_each(|(mean, own)| *mean += weight as f32 * own);
            }
            loss_with(&sample, &zeros, &mean, 1.0)
        };
        while size(&weights) > FEW_BYTES {
            let (count, now, whole) = (weights.len(), loss(&weights), size(&weights) as f64);
            let pairs = (0..count).flat_map(|from| (0..count).map(move |to| (from, to)));
            let merged = pairs.filter(|(from, to)| from != to).map(|(from, to)| {
                let mut fewer = weights.clone();
                fewer[to].1 += fewer[from].1;
                let saved = self.bytes[fewer.remove(from).0] as f64 / whole;
                ((loss(&fewer) - now) / now.abs() - PRICE_OF_SIZE * saved, fewer)
            });
            match merged.filter(|own| own.0 < 0.0).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, fewer)) => weights = fewer,
                None => break,
            }
        }
        weights
    }

    /// The heaviest members that fit within the limits.
    fn affordable(&self, weights: Vec<(usize, f64)>) -> Vec<(usize, f64)> {
        let (mut kept, mut taken) = (weights.clone(), Footprint::default());
        kept.sort_by(|a, b| b.1.total_cmp(&a.1));
        kept.retain(|member| {
            taken.with(self.footprints[member.0]).map(|sum| taken = sum).is_some()
        });
        if kept.len() == weights.len() {
            return weights;
        }
        let total: f64 = kept.iter().map(|member| member.1).sum();
        kept.into_iter().map(|(at, weight)| (at, weight / total)).collect()
    }

    /// In proportion to the root of each candidate's likelihood: equals share, and one that erred drops out.
    fn evidence_weights(&self, rows: &[usize]) -> Vec<(usize, f64)> {
        let (sample, count) = (self.sample(rows), rows.len() as f64);
        let surprise = |column: &Vec<f32>| match (
            self.loss,
            loss_with(&sample, &vec![0.0; rows.len()], column, 1.0),
        ) {
            (Metric::LogLoss, loss) => loss,
            (Metric::Rmse, loss) => count / 2.0 * loss.max(f64::MIN_POSITIVE).ln(),
            (_, loss) => count * loss.max(f64::MIN_POSITIVE).ln(),
        };
        let surprises: Vec<f64> = sample.columns.iter().map(surprise).collect();
        let least = surprises.iter().copied().fold(f64::MAX, f64::min);
        let kept = surprises
            .iter()
            .map(|own| ((least - own) / 2.0).exp())
            .enumerate()
            .filter(|member| member.1 >= 0.1);
        let total: f64 = kept.clone().map(|member| member.1).sum();
        kept.map(|(at, odds)| (at, odds / total)).collect()
    }

    /// The mean of selections on random halves of the rows, which follows their noise less.
    fn bagged_weights(&self, rows: &[usize]) -> Vec<(usize, f64)> {
        let mut sums = vec![0.0; self.outputs.len()];
        for bag in 0..BAGS {
            let mut rows = rows.to_vec();
            let half = rows.len().div_ceil(2);
            let half = rows.partial_shuffle(&mut random::generator(bag as u64), half).0;
            self.sample(half)
                .greedy(&self.footprints)
                .into_iter()
                .for_each(|(at, weight)| sums[at] += weight);
        }
        let least = sums.iter().copied().fold(0.0, f64::max).min(LEAST_WEIGHT * BAGS as f64);
        let kept = sums.into_iter().enumerate().filter(|member| member.1 >= least);
        let total: f64 = kept.clone().map(|member| member.1).sum();
        kept.map(|(at, sum)| (at, sum / total)).collect()
    }

    /// A blend's outputs for these rows.
    pub fn apply(&self, blend: &Blend, rows: &[usize]) -> Vec<f64> {
        let mut outputs = self.mean(blend, rows);
        sharpen(&mut outputs, self.truth.task, blend.sharpness);
        outputs
    }

    fn mean(&self, blend: &Blend, rows: &[usize]) -> Vec<f64> {
        let width = self.truth.task.outputs();
        let mut outputs = vec![0.0; rows.len() * width];
        for &(candidate, weight) in &blend.weights {
            for (sums, &row) in outputs.chunks_mut(width).zip(rows) {
                let own = &self.outputs[candidate][row * width..];
                sums.iter_mut().zip(own).for_each(|(sum, own)| *sum += weight * own);
            }
        }
        outputs
    }

    fn mean_weight(&self, rows: &[usize]) -> f64 {
        rows.iter().map(|&row| self.truth.weights[row]).sum::<f64>() / rows.len() as f64
    }

    fn sample(&self, rows: &[usize]) -> Sample {
        let Truth { task, y, weights, .. } = self.truth;
        let number = |outputs: &[f64], row: usize| match self.loss {
            Metric::LogLoss => outputs[row * task.outputs() + y[row] as usize],
            Metric::Poisson => outputs[row],
            _ => y[row] - outputs[row],
        };
        let typical = rows.iter().map(|&row| number(&self.outputs[0], row).abs()).sum::<f64>()
            / rows.len() as f64;
        let unit = if self.loss != Metric::LogLoss && typical.is_normal() { typical } else { 1.0 };
        let column = |outputs: &Vec<f64>| {
            rows.iter().map(|&row| (number(outputs, row) / unit) as f32).collect()
        };
        let mean_weight = self.mean_weight(rows);
        Sample {
            loss: self.loss,
            columns: self.outputs.iter().map(column).collect(),
            targets: rows.iter().map(|&row| (y[row] / unit) as f32).collect(),
            weights: rows.iter().map(|&row| (weights[row] / mean_weight) as f32).collect(),
        }
    }

    /// Newton's method on the log loss, which is convex in the sharpness.
    fn best_sharpness(&self, blend: &Blend, rows: &[usize]) -> f64 {
        let logs: Vec<f32> =
            self.mean(blend, rows).iter().map(|&p| ln(p.max(1e-15) as f32)).collect();
        let (mut sharpness, mean_weight) = (1.0, self.mean_weight(rows));
        for _ in 0..4 {
            let (mut slope, mut curvature) = (SHARPNESS_PRIOR * (sharpness - 1.0), SHARPNESS_PRIOR);
            for (logs, &row) in logs.chunks(self.truth.task.outputs()).zip(rows) {
                let [total, first, second] =
                    logs.iter().fold([0.0; 3], |[total, first, second], &log| {
                        let (odds, log) = (f64::from(exp(sharpness as f32 * log)), f64::from(log));
                        [total + odds, first + odds * log, second + odds * log * log]
                    });
                let (weight, mean) = (self.truth.weights[row] / mean_weight, first / total);
                slope += weight * (mean - f64::from(logs[self.truth.y[row] as usize]));
                curvature += weight * (second / total - mean * mean).max(0.0);
            }
            sharpness = (sharpness - slope / curvature).clamp(0.5, 2.5);
        }
        sharpness
    }
}

impl Sample {
    fn greedy(&self, footprints: &[Footprint]) -> Vec<(usize, f64)> {
        let (mut sums, mut picks) = (vec![0.0; self.weights.len()], Vec::new());
        let (mut best_loss, mut best_length, mut taken) = (f64::INFINITY, 1, Footprint::default());
        for round in 1..=ROUNDS {
            let losses = self.columns.iter().enumerate().filter_map(|(at, column)| {
                let after = if picks.contains(&at) { taken } else { taken.with(footprints[at])? };
                let loss = loss_with(self, &sums, column, 1.0 / round as f32);
                Some((at, if loss.is_nan() { f64::INFINITY } else { loss }, after))
            });
            let Some((pick, loss, after)) = losses.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            taken = after;
            sums.iter_mut().zip(&self.columns[pick]).for_each(|(sum, own)| *sum += own);
            picks.push(pick);
            if loss + LEAST_GAIN * loss.abs() < best_loss {
                (best_loss, best_length) = (loss, round);
            }
        }
        picks.truncate(best_length);
        picks.sort_unstable();
        picks
            .chunk_by(|a, b| a == b)
            .map(|run| (run[0], run.len() as f64 / best_length as f64))
            .collect()
    }
}

gumption_core::vectorized! {
    /// The summed loss of `(sums + column) · share`.
    fn loss_with(sample: &Sample, sums: &[f32], column: &[f32], share: f32) -> f64 {
        const RUN: usize = 1024;
        let (mut total, mut losses) = (0.0, [0.0; RUN]);
        for start in (0..sums.len()).step_by(RUN) {
            let losses = &mut losses[..RUN.min(sums.len() - start)];
            let rows = start..start + losses.len();
            let (sums, column) = (&sums[rows.clone()], &column[rows.clone()]);
            let (targets, weights) = (&sample.targets[rows.clone()], &sample.weights[rows]);
            macro_rules! for_each_row {
                ($row:ident, $mean:ident => $loss:expr) => {
                    for $row in 0..losses.len() {
                        let $mean = (sums[$row] + column[$row]) * share;
                        losses[$row] = weights[$row] * $loss;
                    }
                };
            }
            match sample.loss {
                Metric::LogLoss => for_each_row!(i, p => -ln(p + 1e-15)),
                Metric::Poisson => for_each_row!(i, rate => rate - targets[i] * ln(rate + 1e-15)),
                Metric::Mae => for_each_row!(i, error => error.abs()),
                Metric::Quantile(level) => {
                    for_each_row!(i, error => (level as f32 * error).max((level as f32 - 1.0) * error));
                }
                _ => for_each_row!(i, error => error * error),
            }
            total += sum_by(losses, |loss| loss);
        }
        total
    }
}
