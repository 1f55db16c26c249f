//! Least squares, plain and with a ridge penalty.
//!
//! Hoerl and Kennard (1970), "Ridge regression: biased estimation for nonorthogonal problems".
//! With few columns, the centred normal equations are formed once, in O(n·p²), and factorised for
//! each penalty. Otherwise conjugate gradients take O(cells) an iteration, from the last solution.

use gumption_core::{Result, Run, random::Generator};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape};
use gumption_numeric::{
    Cholesky,
    vector::{add_scaled, dot},
};
use serde::{Deserialize, Serialize};

use super::{LinearModel, Solution, follow_path, penalties, preprocessing_queue};
use crate::{
    Preprocess,
    algebra::{Centred, Effort, add_rows, scores, sum_blocks, weighted_sums},
    design::Design,
    require,
};

/// The relative residual at which conjugate gradients stand in for an exact solution.
const EXACT: f64 = 1e-11;
/// About how many iterations they take for one penalty.
const USUAL_ITERATIONS: f64 = 40.0;

/// Ordinary least squares. Of several equally good solutions it takes the shortest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Linear {
    /// How columns are prepared.
    pub preprocess: Preprocess,
    /// Whether to add a constant.
    pub fit_intercept: bool,
}

impl Default for Linear {
    fn default() -> Self {
        Self { preprocess: Preprocess::Standard, fit_intercept: true }
    }
}

impl Linear {
    fn as_ridge(&self) -> Ridge {
        let Self { preprocess, fit_intercept } = *self;
        Ridge {
            alpha: Some(0.0),
            preprocess,
            fit_intercept,
            tolerance: EXACT,
            max_iterations: 10_000,
        }
    }
}

impl Learner for Linear {
    type Model = LinearModel;
    const NAME: &'static str = "linear";
    const FAMILY: &'static str = "linear";
    const READABILITY: Readability = Readability::Medium;
    const UPDATABLE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        require::only(Self::NAME, true, shape.task)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        self.as_ridge().cost(shape)
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<LinearModel>> {
        self.as_ridge().fit(fold, run)
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let is_determined = shape.rows > 2 * (shape.features + shape.levels);
        let wanted = is_determined && Self::default().check(shape).is_ok();
        wanted.then(|| (42, Self::default())).into_iter().collect()
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

/// Minimises the summed squared error plus `alpha` times the squared coefficients.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ridge {
    /// The penalty. If unset it is the dial, or 1 without validation rows.
    pub alpha: Option<f64>,
    /// How columns are prepared.
    pub preprocess: Preprocess,
    /// Whether to add a constant, which is not penalised.
    pub fit_intercept: bool,
    /// The relative residual at which the iterative solver stops on sparse data or along a path.
    pub tolerance: f64,
    /// The most iterations of that solver for one penalty.
    pub max_iterations: usize,
}

impl Default for Ridge {
    fn default() -> Self {
        let preprocess = Preprocess::Robust;
        Self { alpha: None, preprocess, fit_intercept: true, tolerance: 1e-4, max_iterations: 1000 }
    }
}

/// The seconds that factorising and iterating would take.
fn solver_seconds(effort: Effort, steps: f64) -> (f64, f64) {
    (effort.gram() + steps * effort.cholesky(), steps * USUAL_ITERATIONS * effort.pass(1))
}

impl Learner for Ridge {
    type Model = LinearModel;
    const NAME: &'static str = "ridge";
    const FAMILY: &'static str = "linear";
    const READABILITY: Readability = Readability::Medium;
    const UPDATABLE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        require::not_negative("alpha", self.alpha)?;
        require::not_negative("tolerance", self.tolerance)?;
        require::positive("max_iterations", self.max_iterations as f64)?;
        require::only(Self::NAME, true, shape.task)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let effort = self.preprocess.effort(shape);
        let (direct, iterative) =
            solver_seconds(effort, if self.alpha.is_some() { 1.0 } else { 14.0 });
        let squares = if direct < iterative { 24.0 * effort.columns.powi(2) } else { 0.0 };
        let seconds = self.preprocess.seconds(shape) + direct.min(iterative);
        Cost { seconds, bytes: effort.bytes() + squares }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<LinearModel>> {
        let design = Design::new(fold, self.preprocess, run)?;
        let is_path = self.alpha.is_none() && !fold.validation.is_empty();
        let alphas =
            if is_path { penalties(&design, 3.0) } else { vec![self.alpha.unwrap_or(1.0)] };
        let problem = Problem::new(&design, self.fit_intercept, run)?;
        let (rows, columns) = (design.x.rows(), design.x.columns());

        let (direct, iterative) = solver_seconds(Effort::of(&design.x), alphas.len() as f64);
        // With more columns than rows, rounding would blur which columns depend on which.
        let is_safe = alphas[0] > 0.0 || columns < rows;
        if is_safe && (direct < iterative || columns <= if is_path { 64 } else { 256 }) {
            let gram = problem.rows.gram(run)?;
            let solve = |alpha| problem.solve_directly(&gram, alpha, run);
            return follow_path(fold, &design, &alphas, false, run, solve);
        }
        let is_exact = !is_path && !design.x.is_sparse();
        let tolerance = if is_exact { EXACT } else { self.tolerance.max(EXACT) };
        let (squares, mut slopes) = (problem.rows.squares(run)?, vec![0.0; columns]);
        follow_path(fold, &design, &alphas, false, run, |alpha| {
            // Only unscaled steps lead to the shortest solution, and they suit a wide table too.
            let scale =
                |square: f64| if alpha > 0.0 && columns < rows { square + alpha } else { 1.0 };
            let scales: Vec<f64> = squares.iter().map(|&square| scale(square).recip()).collect();
            problem.iterate(&mut slopes, alpha, &scales, (tolerance, self.max_iterations), run)
        })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let queue = preprocessing_queue(shape, [5, 22, 28, 46]).into_iter();
        let queue =
            queue.map(|(place, preprocess)| (place, Self { preprocess, ..Self::default() }));
        queue.filter(|(_, learner)| learner.check(shape).is_ok()).collect()
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        // The dial and the portfolio already cover every setting that matters.
        None
    }
}

/// A weighted least-squares problem whose intercept has been taken out by centring.
pub(crate) struct Problem<'a> {
    pub rows: Centred<'a>,
    /// The centred target.
    pub target: Vec<f64>,
    target_centre: f64,
    /// The weighted product of each centred column with the target.
    pub correlations: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(design: &'a Design, fit_intercept: bool, run: &Run) -> Result<Self> {
        let mut rows = Centred::new(&design.x, &design.weights, false, run)?;
        let target_centre = if fit_intercept { design.target_moments().0 } else { 0.0 };
        let target: Vec<f64> = design.y.iter().map(|y| y - target_centre).collect();
        let factors: Vec<f64> = target.iter().zip(&design.weights).map(|(y, w)| y * w).collect();
        let mut sums = weighted_sums(&design.x, &[&design.weights, &factors], run)?;
        add_scaled(&mut rows.centre, f64::from(fit_intercept) / rows.total, &sums);
        let correlations = centre_sums(sums.split_off(design.x.columns() + 1), &rows.centre);
        Ok(Self { rows, target, target_centre, correlations })
    }

    pub fn solution(&self, slopes: &[f64], iterations: usize, converged: bool) -> Solution {
        let intercept = self.target_centre - dot(slopes, &self.rows.centre);
        Solution { coefficients: [slopes, &[intercept]].concat(), iterations, converged }
    }

    /// The weighted product of each centred column with the fit less `share` of the target.
    fn misfit(&self, slopes: &[f64], share: f64, run: &Run) -> Result<Vec<f64>> {
        let Centred { x, weights, centre, .. } = &self.rows;
        let coefficients = [slopes, &[-dot(slopes, centre)]].concat();
        let sums = sum_blocks(x, coefficients.len(), 2, run, |x, rows, sums| {
            let mut errors = vec![0.0; rows.len()];
            scores(x, &coefficients, 1, &mut errors);
            for (error, row) in errors.iter_mut().zip(rows) {
                *error = weights[row] * (*error - share * self.target[row]);
            }
            add_rows(x, &errors, 1, sums);
        })?;
        Ok(centre_sums(sums, centre))
    }

    fn solve_directly(&self, gram: &[f64], alpha: f64, run: &Run) -> Result<Solution> {
        let (p, mut matrix) = (self.correlations.len(), gram.to_vec());
        matrix.iter_mut().step_by(p + 1).for_each(|cell| *cell += alpha);
        let (factor, mut slopes) = (Cholesky::new(matrix, p, run)?, self.correlations.clone());
        factor.solve(&mut slopes);
        if alpha == 0.0 {
            // The normal equations square the condition number; the true residual wins it back.
            let mut correction = self.misfit(&slopes, 1.0, run)?;
            factor.solve(&mut correction);
            add_scaled(&mut slopes, -1.0, &correction);
        }
        shorten(&mut slopes, gram, &factor, run)?;
        Ok(self.solution(&slopes, 1, true))
    }

    /// Conjugate gradients with the diagonal preconditioner `scales`.
    fn iterate(
        &self,
        slopes: &mut [f64],
        alpha: f64,
        scales: &[f64],
        (tolerance, max_iterations): (f64, usize),
        run: &Run,
    ) -> Result<Solution> {
        let size = |vector: &[f64]| vector.iter().zip(scales).map(|(v, s)| v * v * s).sum::<f64>();
        let goal = tolerance * tolerance * size(&self.correlations);
        let mut gradient = self.misfit(slopes, 1.0, run)?;
        add_scaled(&mut gradient, alpha, slopes);
        let (mut direction, mut last_size) = (vec![0.0; slopes.len()], f64::INFINITY);
        for iteration in 0..max_iterations {
            let size = size(&gradient);
            if size <= goal {
                return Ok(self.solution(slopes, iteration.max(1), true));
            }
            for ((direction, gradient), scale) in direction.iter_mut().zip(&gradient).zip(scales) {
                *direction = *direction * (size / last_size) - gradient * scale;
            }
            let mut bend = self.misfit(&direction, 0.0, run)?;
            add_scaled(&mut bend, alpha, &direction);
            let curvature = dot(&direction, &bend);
            if curvature <= 0.0 {
                return Ok(self.solution(slopes, iteration + 1, true));
            }
            add_scaled(slopes, size / curvature, &direction);
            add_scaled(&mut gradient, size / curvature, &bend);
            last_size = size;
        }
        Ok(self.solution(slopes, max_iterations, size(&gradient) <= goal))
    }
}

/// Turns a result of [`add_rows`] into what centred rows would have given.
fn centre_sums(mut sums: Vec<f64>, centre: &[f64]) -> Vec<f64> {
    let total = sums.pop().unwrap_or(0.0);
    add_scaled(&mut sums, -total, centre);
    sums
}

/// Takes from a solution its part in the null space, which each dependent column helps to span.
fn shorten(slopes: &mut [f64], gram: &[f64], factor: &Cholesky, run: &Run) -> Result<()> {
    let (p, mut basis) = (slopes.len(), Vec::<Vec<f64>>::new());
    for j in factor.dependent().filter(|j| gram[j * p + j] > 0.0) {
        run.check()?;
        let mut vector = gram[j * p..][..p].to_vec();
        factor.solve(&mut vector);
        vector[j] = -1.0;
        for earlier in &basis {
            let overlap = dot(&vector, earlier);
            add_scaled(&mut vector, -overlap, earlier);
        }
        let length = dot(&vector, &vector).sqrt();
        vector.iter_mut().for_each(|cell| *cell /= length);
        add_scaled(slopes, -dot(slopes, &vector), &vector);
        basis.push(vector);
    }
    Ok(())
}
