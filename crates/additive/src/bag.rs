//! One boosting run, which learns from most rows and is measured on the rest.

use gumption_core::{
    Result, Run,
    random::{self, Generator},
    simd::{exp, ln, sum_by},
    vectorized,
};
use gumption_model::{Fold, Task};

use crate::{
    grid::Grid,
    steps::{Sum, Visit},
};

/// The rows whose gradients are worked out together, in the first-level cache.
const BLOCK: usize = 512;
/// Single precision keeps enough digits over this many rows.
const FLUSH_ROWS: usize = 64 * BLOCK;
/// With fewer bags than this, each still holds out only one row in so many.
const FEWEST_PARTS: usize = 7;

/// The training rows, with a numeric target brought near zero and one.
#[derive(Debug)]
pub struct Rows {
    pub task: Task,
    pub targets: Vec<f32>,
    /// They average one.
    pub weights: Vec<f32>,
    /// The best constant scores, in the target's own units.
    pub base: Vec<f64>,
    /// The unit of a numeric target.
    pub scale: f64,
    /// Rows that must be held out together have the same number.
    units: Vec<u32>,
}

impl Rows {
    pub fn new(fold: &Fold) -> Self {
        let Fold { data, train, .. } = *fold;
        let (task, average) = (data.task(), data.average(train));
        let total: f64 = train.iter().map(|&row| data.weight(row)).sum();
        let weights = train.iter().map(|&row| data.weight(row) / total * train.len() as f64);
        let ys = || train.iter().map(|&row| data.y[row as usize]);
        let logs = average.iter().map(|share| share.max(1e-6).ln());
        let (base, centre, scale) = match (task, &logs.collect::<Vec<_>>()[..]) {
            (Task::Regression, _) => {
                let distances = ys().zip(weights.clone()).map(|(y, w)| w * (y - average[0]).abs());
                let spread = distances.sum::<f64>() / train.len() as f64;
                (average.clone(), average[0], if spread.is_normal() { spread } else { 1.0 })
            }
            (_, [first, second]) => (vec![second - first], 0.0, 1.0),
            (_, logs) => (logs.to_vec(), 0.0, 1.0),
        };
        let group = |&row: &u32| data.groups.as_ref().map_or(row, |groups| groups[row as usize]);
        Self {
            task,
            targets: ys().map(|y| ((y - centre) / scale).clamp(-1e12, 1e12) as f32).collect(),
            weights: weights.map(|weight| weight as f32).collect(),
            base,
            scale,
            units: train.iter().map(group).collect(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Bag {
    /// The weights of the rows that it learns from, and of those that it does not.
    learned: Vec<f32>,
    held_out: Vec<f32>,
    /// Each score for every row.
    scores: Vec<Vec<f32>>,
    /// For each grid, each cell's scores.
    pub tables: Vec<Vec<f32>>,
    /// What each grid offered when last visited.
    pub gains: Vec<f64>,
    pub rng: Generator,
}

impl Bag {
    pub fn all(rows: &Rows, count: usize, run: &Run) -> Vec<Self> {
        let parts = count.max(FEWEST_PARTS) as u32;
        // Each run of units is dealt from a random start, so the parts are nearly equal.
        let part = |unit: u32| {
            (unit % parts + random::hash(run.seed() as u32, unit / parts) % parts) % parts
        };
        let start = |&base: &f64| if rows.task == Task::Regression { 0.0 } else { base as f32 };
        let bag = |number: u32| {
            let weights = |is_held_out: bool| {
                let rows = rows.units.iter().zip(&rows.weights);
                rows.map(|(&u, &w)| if (part(u) == number) == is_held_out { w } else { 0.0 })
                    .collect()
            };
            Self {
                learned: weights(false),
                held_out: weights(true),
                scores: rows
                    .base
                    .iter()
                    .map(|base| vec![start(base); rows.targets.len()])
                    .collect(),
                tables: Vec::new(),
                gains: Vec::new(),
                rng: run.rng(number.into()),
            }
        };
        (0..count as u32).map(bag).collect()
    }

    /// Makes room for grids that were added at the end.
    pub fn extend_to(&mut self, grids: &[Grid]) {
        let new = grids[self.tables.len()..].iter();
        self.tables.extend(new.map(|grid| vec![0.0; grid.weights.len() * self.scores.len()]));
        self.gains.resize(grids.len(), f64::MAX);
    }

    /// The gradient and hessian of each cell and score, and the chance variance of a gradient for
    /// each unit of hessian.
    pub fn sums(&self, rows: &Rows, grid: &Grid, run: &Run) -> Result<(Vec<Sum>, f64)> {
        let (mut sums, mut squares) = (vec![[0.0; 2]; grid.weights.len() * self.scores.len()], 0.0);
        for start in (0..rows.targets.len()).step_by(FLUSH_ROWS) {
            run.check()?;
            let end = rows.targets.len().min(start + FLUSH_ROWS);
            squares += add_gradients(self, rows, &grid.codes[..end], start, &mut sums);
        }
        let hessian: f64 = sums.iter().map(|sum| sum[1]).sum();
        Ok((sums, squares / hessian.max(1e-30)))
    }

    /// Improves one table.
    pub fn visit(
        &mut self,
        rows: &Rows,
        grids: &[Grid],
        at: usize,
        how: Visit,
        run: &Run,
    ) -> Result<()> {
        let (sums, noise) = self.sums(rows, &grids[at], run)?;
        let (change, gain) = how.steps(&grids[at], sums, noise, &mut self.rng);
        self.gains[at] = gain;
        self.add(grids, at, &change);
        Ok(())
    }

    fn add(&mut self, grids: &[Grid], at: usize, change: &[f32]) {
        let width = self.scores.len();
        self.tables[at].iter_mut().zip(change).for_each(|(value, change)| *value += change);
        for (score, scores) in self.scores.iter_mut().enumerate() {
            for (own, &code) in scores.iter_mut().zip(&grids[at].codes) {
                *own += change[usize::from(code) * width + score];
            }
        }
    }

    /// Goes back to earlier tables.
    pub fn restore(&mut self, grids: &[Grid], tables: &[Vec<f32>]) {
        for (at, table) in tables.iter().enumerate() {
            let change = table.iter().zip(&self.tables[at]).map(|(old, now)| old - now);
            self.add(grids, at, &change.collect::<Vec<_>>());
        }
    }

    /// The summed loss of the rows that it holds out.
    pub fn loss(&self, rows: &Rows) -> f64 {
        held_out_loss(self, rows)
    }
}

/// Writes each score's prediction for a block of rows: the value, or the class's probability.
#[inline(always)]
fn predict(task: Task, scores: &[Vec<f32>], start: usize, out: &mut [[f32; BLOCK]]) {
    let own = |score: usize| scores[score][start..].iter().take(BLOCK);
    match task {
        Task::Regression => out[0].iter_mut().zip(own(0)).for_each(|(out, &score)| *out = score),
        Task::Classes(2) => {
            for (out, &score) in out[0].iter_mut().zip(&scores[0][start..]) {
                *out = 1.0 / (1.0 + exp(-score));
            }
        }
        Task::Classes(_) => {
            let mut totals = [1e-30; BLOCK];
            for (out, scores) in out.iter_mut().zip(scores) {
                for ((out, total), &score) in out.iter_mut().zip(&mut totals).zip(&scores[start..])
                {
                    *out = exp(score.min(60.0));
                    *total += *out;
                }
            }
            totals.iter_mut().for_each(|total| *total = total.recip());
            out.iter_mut().for_each(|out| out.iter_mut().zip(&totals).for_each(|(p, t)| *p *= t));
        }
    }
}

vectorized! {
    /// Adds the rows from `first` on to their cells, and returns the sum of their squared gradients.
    fn add_gradients(bag: &Bag, rows: &Rows, codes: &[u16], first: usize, sums: &mut [Sum]) -> f64 {
        let (width, is_regression) = (bag.scores.len(), rows.task == Task::Regression);
        // Neighbouring rows often share a cell, and with one sum would wait for each other.
        let copies = if sums.len() * 16 < codes.len() - first { 4 } else { 1 };
        let mut partial = vec![[0f32; 2]; sums.len() * copies];
        let (mut predicted, mut pairs, mut squares) = (vec![[0.0; BLOCK]; width], [[0f32; 2]; BLOCK], 0.0);
        for start in (first..codes.len()).step_by(BLOCK) {
            let block = start..codes.len().min(start + BLOCK);
            predict(rows.task, &bag.scores, start, &mut predicted);
            let (targets, weights) = (&rows.targets[block.clone()], &bag.learned[block.clone()]);
            for (score, predicted) in predicted.iter().enumerate() {
                let class = if width == 1 { 1.0 } else { score as f32 };
                for (((pair, &p), &y), &weight) in pairs.iter_mut().zip(predicted).zip(targets).zip(weights) {
                    let (y, bend) = if is_regression { (y, 1.0) } else { (f32::from(y == class), p * (1.0 - p)) };
                    *pair = [weight * (y - p), weight * bend];
                }
                squares += sum_by(&pairs[..block.len()], |pair| pair[0] * pair[0]);
                for (at, (&code, pair)) in codes[block.clone()].iter().zip(&pairs).enumerate() {
                    let sum = &mut partial[(usize::from(code) * width + score) * copies + (at & (copies - 1))];
                    *sum = [sum[0] + pair[0], sum[1] + pair[1]];
                }
            }
        }
        for (sum, parts) in sums.iter_mut().zip(partial.chunks(copies)) {
            for part in parts {
                *sum = [sum[0] + f64::from(part[0]), sum[1] + f64::from(part[1])];
            }
        }
        squares
    }

    fn held_out_loss(bag: &Bag, rows: &Rows) -> f64 {
        let (mut predicted, mut total) = (vec![[0.0; BLOCK]; bag.scores.len()], 0.0);
        for (block, weights) in bag.held_out.chunks(BLOCK).enumerate() {
            predict(rows.task, &bag.scores, block * BLOCK, &mut predicted);
            let own = weights.iter().zip(&rows.targets[block * BLOCK..]).enumerate();
            for (at, (&weight, &y)) in own.filter(|(_, row)| *row.0 > 0.0) {
                total += f64::from(weight * match rows.task {
                    Task::Regression => (y - predicted[0][at]).powi(2),
                    Task::Classes(2) => -ln((1.0 - y - predicted[0][at]).abs() + 1e-7),
                    Task::Classes(_) => -ln(predicted[y as usize][at] + 1e-7),
                });
            }
        }
        total
    }
}
