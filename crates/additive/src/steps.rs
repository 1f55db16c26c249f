//! The boosting steps that one visit takes on a table, from the sums of its cells alone.

use std::ops::Range;

use gumption_core::{
    random::{Generator, Rng},
    vectorized,
};

use crate::grid::Grid;

/// The gradient, pointing downhill, and the hessian of some rows.
pub type Sum = [f64; 2];

/// The steps in one visit: on a number, each with its own cut, and on a pair.
const STEPS: usize = 4;
const PAIR_STEPS: usize = 2;
/// The hessian that is added to each side of a cut, and to each level of a category.
const CUT_RIDGE: f64 = 0.3;
const LEVEL_RIDGE: f64 = 4.0;
/// No step moves a score of classes further than this, times the rate.
const LONGEST_CLASS_STEP: f64 = 4.0;

/// How one visit steps.
#[derive(Debug, Clone, Copy)]
pub struct Visit {
    pub rate: f64,
    /// Random cuts, averaged over many steps, give a smooth shape; the best cuts find its jumps.
    pub cuts_at_random: bool,
    pub is_regression: bool,
}

/// Cells along both axes.
type Patch = [Range<usize>; 2];

/// Sums over the cells before each place along a line.
#[derive(Clone)]
struct Running {
    gradients: Vec<f64>,
    hessians: Vec<f64>,
}

/// Twice the fall in loss from giving some rows a value of their own.
#[inline(always)]
fn gain([gradient, hessian]: Sum) -> f64 {
    gradient * gradient / (hessian + CUT_RIDGE)
}

impl Running {
    fn zero(cells: usize) -> Self {
        Self { gradients: vec![0.0; cells + 1], hessians: vec![0.0; cells + 1] }
    }

    /// Adds a line of cells, times a sign.
    #[inline(always)]
    fn add<'a>(&mut self, cells: impl Iterator<Item = &'a Sum>, sign: f64) {
        let mut sum = [0.0; 2];
        for ((gradient, hessian), cell) in
            self.gradients[1..].iter_mut().zip(&mut self.hessians[1..]).zip(cells)
        {
            sum = [sum[0] + sign * cell[0], sum[1] + sign * cell[1]];
            (*gradient, *hessian) = (*gradient + sum[0], *hessian + sum[1]);
        }
    }

    /// Adds to each place the gain of both sides of a cut there.
    #[inline(always)]
    fn add_gains(&self, gains: &mut [f64]) {
        let all = [&self.gradients, &self.hessians].map(|own| own[own.len() - 1]);
        for ((total, &gradient), &hessian) in
            gains.iter_mut().zip(&self.gradients).zip(&self.hessians)
        {
            *total += gain([gradient, hessian]) + gain([all[0] - gradient, all[1] - hessian]);
        }
    }
}

#[inline(always)]
fn highest(gains: &[f64]) -> (usize, f64) {
    gains
        .iter()
        .enumerate()
        .fold((0, 0.0), |best, (at, &own)| if own > best.1 { (at, own) } else { best })
}

vectorized! {
    /// The best cut of a number's cells for all scores together, and its gain.
    fn best_cut(sums: &[Sum], scores: usize) -> (usize, f64) {
        let mut gains = vec![0.0; sums.len() / scores + 1];
        for score in 0..scores {
            let mut running = Running::zero(gains.len() - 1);
            running.add(sums[score..].iter().step_by(scores), 1.0);
            running.add_gains(&mut gains);
        }
        highest(&gains)
    }

    /// The best four patches from one cut across a table and one across each half, and their gain.
    pub fn best_quarters(sums: &[Sum], shape: [usize; 2]) -> (Vec<Patch>, f64) {
        let (mut best, strides) = ((0, 0, [0; 2], 0.0), [shape[1], 1]);
        for (axis, across) in [(0, 1), (1, 0)] {
            let line = |at: usize| sums[at * strides[axis]..].iter().step_by(strides[across]);
            let (mut low, mut gains) = (Running::zero(shape[across]), vec![0.0; shape[across] + 1]);
            let mut high = low.clone();
            (0..shape[axis]).for_each(|at| high.add(line(at), 1.0));
            for cut in 1..shape[axis] {
                low.add(line(cut - 1), 1.0);
                high.add(line(cut - 1), -1.0);
                let mut found = [(0, 0.0); 2];
                for (found, half) in found.iter_mut().zip([&low, &high]) {
                    gains.fill(0.0);
                    half.add_gains(&mut gains);
                    *found = highest(&gains);
                }
                if found[0].1 + found[1].1 > best.3 {
                    best = (axis, cut, found.map(|own| own.0), found[0].1 + found[1].1);
                }
            }
        }
        let (axis, cut, cuts, gain) = best;
        let quarters = [(0..cut, cuts[0]), (cut..shape[axis], cuts[1])].into_iter().flat_map(|(half, cut)| {
            [0..cut, cut..shape[1 - axis]].map(|part| if axis == 0 { [half.clone(), part] } else { [part, half.clone()] })
        });
        (quarters.collect(), gain)
    }
}

/// A place between cells. Half are drawn by weight, so a common value is often set apart.
fn random_cut(weights: &[f64], rng: &mut Generator) -> usize {
    if rng.random() {
        return rng.random_range(0..=weights.len());
    }
    let mut left = rng.random::<f64>() * weights.iter().sum::<f64>();
    let passed = weights.iter().take_while(|&&weight| {
        left -= weight;
        left > 0.0
    });
    weights.len().min(passed.count() + rng.random_range(0..2))
}

impl Visit {
    /// The change to each cell's scores, and what a next visit might gain beyond chance.
    pub fn steps(
        self,
        grid: &Grid,
        mut sums: Vec<Sum>,
        noise: f64,
        rng: &mut Generator,
    ) -> (Vec<f32>, f64) {
        let (cells, mut change) = (grid.weights.len(), vec![0.0; sums.len()]);
        let scores = sums.len() / cells;
        if grid.is_nominal() {
            let mut gain = 0.0;
            for (change, &[gradient, hessian]) in change.iter_mut().zip(&sums) {
                let ridge = if self.is_regression { 2.0 * LEVEL_RIDGE } else { LEVEL_RIDGE };
                *change = self.step([gradient, hessian + ridge]) as f32;
                gain += (gradient * gradient - noise * hessian) / (hessian + ridge);
            }
            return (change, gain);
        }
        // What the best cut gains by chance. A number's noise varies too much by row to say.
        let luck = if self.is_regression { 0.0 } else { 2.0 * noise * scores as f64 };
        let width = grid.axes.last().map_or(1, |axis| axis.cells.count());
        let mut take = |sums: &mut [Sum], [down, across]: &Patch| {
            for score in 0..scores {
                let lines = down.clone().map(|i| {
                    (i * width + across.start) * scores + score..(i * width + across.end) * scores
                });
                let places = || lines.clone().flat_map(|line| line.step_by(scores));
                let sum = places()
                    .fold([0.0, CUT_RIDGE], |sum, at| [sum[0] + sums[at][0], sum[1] + sums[at][1]]);
                let step = self.step(sum);
                places().for_each(|at| {
                    change[at] += step as f32;
                    sums[at][0] -= step * sums[at][1];
                });
            }
        };
        if grid.axes.len() == 2 {
            let (quarters, gain) = best_quarters(&sums, [cells / width, width]);
            for _ in 0..PAIR_STEPS {
                quarters.iter().for_each(|patch| take(&mut sums, patch));
            }
            return (change, gain - 4.0 * luck);
        }
        take(&mut sums, &[0..1, 0..1]);
        let mut offered = f64::MAX;
        for _ in 0..STEPS {
            let cut = 1 + if self.cuts_at_random {
                random_cut(&grid.weights[1..], rng)
            } else {
                let (cut, own) = best_cut(&sums[scores..], scores);
                offered = own + sums[..scores].iter().map(|&sum| gain(sum)).sum::<f64>() - luck;
                cut
            };
            [1..cut, cut..cells].into_iter().for_each(|part| take(&mut sums, &[0..1, part]));
        }
        (change, offered)
    }

    fn step(self, [gradient, hessian]: Sum) -> f64 {
        let longest = if self.is_regression { f64::MAX } else { LONGEST_CLASS_STEP };
        self.rate * (gradient / hessian).clamp(-longest, longest)
    }
}
