//! The elastic net and the lasso, by coordinate descent.
//!
//! Friedman, Hastie and Tibshirani (2010), "Regularization paths for generalized linear models via
//! coordinate descent". A sweep costs O(p) for each coefficient that moves if the products of all
//! columns are worth forming, else O(cells). It ends when the duality gap is small.
//! Each sweep takes a new random order: a fixed one crawls when columns share a common factor.

use gumption_core::{
    Result, Run,
    random::{Generator, Rng, SliceRandom},
    vectorized,
};
use gumption_model::{Cost, Fit, Fold, Learner, Matrix, Readability, Shape};
use gumption_numeric::vector::{add_scaled, dot, largest, shrink};
use serde::{Deserialize, Serialize};

use super::{
    LinearModel, Solution, any_preprocessing, follow_path, preprocessing_queue, squares::Problem,
};
use crate::{
    Preprocess,
    algebra::{Centred, Effort, add_row, row_dot},
    design::Design,
    require,
};

const PATH_STEPS: i32 = 18;
/// Sweeps over the coefficients that are not zero, after each sweep over all.
const ACTIVE_SWEEPS: usize = 10;

/// Minimises half the mean squared error plus
/// `alpha · (l1_ratio · |w|₁ + (1 − l1_ratio) · |w|²/2)`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ElasticNet {
    /// The penalty. If unset it is the dial, or without validation rows a hundredth of the
    /// least that makes every coefficient zero; the target then counts in standard deviations.
    pub alpha: Option<f64>,
    /// The share of the penalty on absolute values: 1 is the lasso.
    pub l1_ratio: f64,
    /// How columns are prepared.
    pub preprocess: Preprocess,
    /// Whether to add a constant, which is not penalised.
    pub fit_intercept: bool,
    /// The duality gap at which to stop, as a share of the target's sum of squares.
    pub tolerance: f64,
    /// The most sweeps over all coefficients for one penalty.
    pub max_iterations: usize,
}

impl Default for ElasticNet {
    fn default() -> Self {
        Self {
            alpha: None,
            l1_ratio: 0.5,
            preprocess: Preprocess::Robust,
            fit_intercept: true,
            tolerance: 1e-4,
            max_iterations: 1000,
        }
    }
}

fn prefers_gram(effort: Effort, steps: usize) -> bool {
    effort.columns.powi(2) <= 4.0 * effort.rows * effort.cells
        && effort.gram() < 15.0 * steps as f64 * effort.pass(1)
}

impl Learner for ElasticNet {
    type Model = LinearModel;
    const NAME: &'static str = "elastic_net";
    const FAMILY: &'static str = "linear";
    const READABILITY: Readability = Readability::Medium;

    fn check(&self, shape: &Shape) -> Result<()> {
        require::not_negative("alpha", self.alpha)?;
        require::share("l1_ratio", self.l1_ratio)?;
        require::not_negative("tolerance", self.tolerance)?;
        require::positive("max_iterations", self.max_iterations as f64)?;
        require::only(Self::NAME, true, shape.task)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let effort = self.preprocess.effort(shape);
        let steps = if self.alpha.is_some() { 1 } else { PATH_STEPS as usize };
        let sweeps = 60.0 * steps as f64;
        let solving = if prefers_gram(effort, steps) {
            effort.gram() + sweeps * 2e-10 * effort.columns.powi(2)
        } else {
            sweeps * effort.pass(1) / 2.0
        };
        Cost { seconds: self.preprocess.seconds(shape) + solving, bytes: 2.0 * effort.bytes() }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<LinearModel>> {
        let design = Design::new(fold, self.preprocess, run)?;
        let problem = Problem::new(&design, self.fit_intercept, run)?;
        let highest = largest(&problem.correlations) / self.l1_ratio.max(0.01);
        let (penalties, unit) = match self.alpha {
            Some(alpha) => (vec![alpha * problem.rows.total], 1.0),
            None if fold.validation.is_empty() => {
                (vec![highest / 100.0], design.target_moments().1)
            }
            None => {
                let path = (1..=PATH_STEPS).map(|step| highest * 0.6f64.powi(step));
                (path.collect(), design.target_moments().1)
            }
        };
        let mut descent = Descent::new(&problem, penalties.len(), run)?;
        if let [penalty] = penalties[..]
            && design.x.columns() > design.x.rows()
        {
            // Starting from stronger penalties keeps most coefficients of a wide table at zero.
            let rough = Self { max_iterations: 2, ..self.clone() };
            let stronger = (1..12).map(|step| highest * 0.4f64.powi(step));
            for stronger in stronger.take_while(|&stronger| stronger > penalty) {
                descent.solve(
                    &rough,
                    stronger * self.l1_ratio,
                    stronger * (1.0 - self.l1_ratio) / unit,
                    run,
                )?;
            }
        }
        follow_path(fold, &design, &penalties, false, run, |penalty| {
            descent.solve(
                self,
                penalty * self.l1_ratio,
                penalty * (1.0 - self.l1_ratio) / unit,
                run,
            )
        })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        // Dropping columns pays where there are many for the rows.
        let first = if shape.rows < 30 * (shape.features + shape.levels) { 26 } else { 48 };
        let queue = preprocessing_queue(shape, [first, 56, 70, 80]).into_iter().take(2);
        let queue =
            queue.map(|(place, preprocess)| (place, Self { preprocess, ..Self::default() }));
        queue.filter(|(_, learner)| learner.check(shape).is_ok()).collect()
    }

    fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
        let l1_ratio = rng.random_range(0.15..1.1f64).powi(2).min(1.0);
        Some(Self { l1_ratio, preprocess: any_preprocessing(rng), ..self.clone() })
    }
}

/// What gives the product of a column with the residual.
enum Tracker {
    /// Keeps all those products up to date.
    Gram { gram: Vec<f64>, products: Vec<f64> },
    /// Keeps the residual. Rows are scaled by the roots of their weights. Sparse columns cannot be
    /// centred, so what is left of each centre is applied through the residual's weighted `sum`.
    Residual { columns: Matrix<'static>, residual: Vec<f64>, centres: Vec<f64>, sum: f64 },
}

impl Tracker {
    #[inline(always)]
    fn product(&self, j: usize) -> f64 {
        match self {
            Self::Gram { products, .. } => products[j],
            Self::Residual { columns, residual, centres, sum } => {
                row_dot(columns.row(j), residual) - centres[j] * sum
            }
        }
    }

    #[inline(always)]
    fn shift(&mut self, j: usize, change: f64, total_weight: f64) {
        match self {
            Self::Gram { gram, products } => {
                let start = j * products.len();
                add_scaled(products, -change, &gram[start..]);
            }
            Self::Residual { columns, residual, centres, sum } => {
                add_row(residual, -change, columns.row(j));
                *sum -= change * total_weight * centres[j];
            }
        }
    }
}

struct Descent<'a> {
    problem: &'a Problem<'a>,
    tracker: Tracker,
    squares: Vec<f64>,
    target_squares: f64,
    slopes: Vec<f64>,
    rng: Generator,
}

impl<'a> Descent<'a> {
    fn new(problem: &'a Problem, steps: usize, run: &Run) -> Result<Self> {
        let (rows, p) = (&problem.rows, problem.correlations.len());
        let roots: Vec<f64> = rows.weights.iter().map(|weight| weight.sqrt()).collect();
        let residual: Vec<f64> =
            problem.target.iter().zip(&roots).map(|(y, root)| y * root).collect();
        let target_squares = dot(&residual, &residual);
        let (squares, tracker) = if prefers_gram(Effort::of(rows.x), steps) {
            let gram = rows.gram(run)?;
            let squares = gram.iter().step_by(p + 1).copied().collect();
            (squares, Tracker::Gram { gram, products: problem.correlations.clone() })
        } else {
            let centres = if rows.x.is_sparse() { rows.centre.clone() } else { vec![0.0; p] };
            let columns = transpose(rows, &roots, run)?;
            (rows.squares(run)?, Tracker::Residual { columns, residual, centres, sum: 0.0 })
        };
        Ok(Self {
            problem,
            tracker,
            squares,
            target_squares,
            slopes: vec![0.0; p],
            rng: run.rng(1),
        })
    }

    fn solve(&mut self, settings: &ElasticNet, l1: f64, l2: f64, run: &Run) -> Result<Solution> {
        let ElasticNet { tolerance, max_iterations, .. } = *settings;
        let mut all: Vec<usize> =
            (0..self.slopes.len()).filter(|&j| self.squares[j] > 0.0).collect();
        // On a path the coefficients of alike columns may drift for long after the fit is made.
        let settled = if settings.alpha.is_some() { tolerance } else { 100.0 * tolerance };
        for iteration in 1..=max_iterations {
            let change = sweep(self, &mut all, l1, l2, run)?;
            if change <= settled * largest(&self.slopes)
                && duality_gap(self, &all, l1, l2) <= settled * self.target_squares
            {
                return Ok(self.problem.solution(&self.slopes, iteration, true));
            }
            let mut active: Vec<usize> =
                all.iter().copied().filter(|&j| self.slopes[j] != 0.0).collect();
            for _ in 0..ACTIVE_SWEEPS {
                if sweep(self, &mut active, l1, l2, run)? <= settled * largest(&self.slopes) {
                    break;
                }
            }
        }
        Ok(self.problem.solution(&self.slopes, max_iterations, false))
    }
}

vectorized! {
    /// Minimises over each of the coefficients in turn, and returns the largest change.
    fn sweep(descent: &mut Descent, columns: &mut [usize], l1: f64, l2: f64, run: &Run) -> Result<f64> {
        columns.shuffle(&mut descent.rng);
        let (mut most, rows) = (0.0f64, &descent.problem.rows);
        for columns in columns.chunks(1 + 1_000_000 / rows.x.rows()) {
            run.check()?;
            for &j in columns {
                let (old, square) = (descent.slopes[j], descent.squares[j]);
                let new = shrink(descent.tracker.product(j) + square * old, l1) / (square + l2);
                if new != old {
                    descent.tracker.shift(j, new - old, rows.total);
                    (descent.slopes[j], most) = (new, most.max((new - old).abs()));
                }
            }
        }
        Ok(most)
    }

    /// A bound on how far the objective is above its minimum; zero if there is no penalty.
    fn duality_gap(descent: &Descent, columns: &[usize], l1: f64, l2: f64) -> f64 {
        let (mut steepest, mut squared, mut along, mut absolute) = (0.0f64, 0.0, 0.0, 0.0);
        for &j in columns {
            let slope = descent.slopes[j];
            let pull = descent.tracker.product(j) - l2 * slope;
            (steepest, squared) = (steepest.max(pull.abs()), squared + pull * pull);
            (along, absolute) = (along + slope * pull, absolute + slope.abs());
        }
        if l1 == 0.0 {
            return if l2 > 0.0 { squared / (2.0 * l2) } else { 0.0 };
        }
        // The ridge part acts as extra rows of a lasso, whose scaled residual is a dual point.
        let overlap = descent.target_squares - dot(&descent.slopes, &descent.problem.correlations);
        let scale = (l1 / steepest).min(1.0);
        (overlap - along) * (1.0 + scale * scale) / 2.0 + l1 * absolute - scale * overlap
    }
}

/// The columns as rows, with cells scaled by `roots`; centred if they are dense.
fn transpose(rows: &Centred, roots: &[f64], run: &Run) -> Result<Matrix<'static>> {
    const STRIP: usize = 16;
    let (x, n, p) = (rows.x, rows.x.rows(), rows.x.columns());
    let (source, mut cells) = (x.values(), vec![0.0; x.values().len()]);
    if !x.is_sparse() {
        for start in (0..n).step_by(STRIP) {
            run.check()?;
            for (j, column) in cells.chunks_exact_mut(n).enumerate() {
                for i in start..n.min(start + STRIP) {
                    column[i] = roots[i] * (source[i * p + j] - rows.centre[j]);
                }
            }
        }
        return Matrix::dense(p, n, cells);
    }
    let mut starts = vec![0; p + 1];
    x.iter().for_each(|row| row.for_each(|j, _| starts[j + 1] += 1));
    (0..p).for_each(|j| starts[j + 1] += starts[j]);
    let (mut next, mut indices) = (starts.clone(), vec![0; cells.len()]);
    for (i, row) in x.iter().enumerate() {
        run.check()?;
        row.for_each(|j, cell| {
            (indices[next[j]], cells[next[j]]) = (i as u32, roots[i] * cell);
            next[j] += 1;
        });
    }
    Matrix::sparse(n, starts, indices, cells)
}
