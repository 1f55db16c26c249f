//! Logistic regression, binary and multinomial, with a ridge, lasso or elastic-net penalty.
//!
//! An iteration costs O(cells · classes); see [`super::smooth`] for the solver.

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng},
};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape};
use gumption_numeric::lbfgs::Lbfgs;
use serde::{Deserialize, Serialize};

use super::{
    LinearModel, any_preprocessing, follow_path, penalties, preprocessing_queue,
    smooth::{Loss, Smooth, affords_hessian},
};
use crate::{Preprocess, design::Design, require};

/// Minimises `c` times the summed log loss plus `l1_ratio · |w|₁ + (1 − l1_ratio) · |w|²/2`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Logistic {
    /// The inverse of the penalty, perhaps infinite. If unset it is the dial, or 1 without
    /// validation rows.
    pub c: Option<f64>,
    /// The share of the penalty on absolute values.
    pub l1_ratio: f64,
    /// How columns are prepared.
    pub preprocess: Preprocess,
    /// Whether to add a constant, which is not penalised.
    pub fit_intercept: bool,
    /// The largest gradient of the mean loss at which to stop. Along a path, it bounds the
    /// relative gain of a step instead.
    pub tolerance: f64,
    /// The most iterations for one penalty.
    pub max_iterations: usize,
}

impl Default for Logistic {
    fn default() -> Self {
        Self {
            c: None,
            l1_ratio: 0.0,
            preprocess: Preprocess::Robust,
            fit_intercept: true,
            tolerance: 1e-4,
            max_iterations: 100,
        }
    }
}

/// When a smooth solver stops: by the gradient for one penalty, by its gains along a path.
pub(crate) fn stopping(tolerance: f64, max_iterations: usize, is_path: bool) -> Lbfgs<'static> {
    let (tolerance, least_gain) = if is_path { (1e-9, tolerance / 2.0) } else { (tolerance, 0.0) };
    Lbfgs { tolerance, least_gain, max_iterations, l1: &[] }
}

/// What a smooth solver costs for a number of penalties.
pub(crate) fn smooth_cost(shape: &Shape, preprocess: Preprocess, steps: f64, has_l1: bool) -> Cost {
    let (effort, k) = (preprocess.effort(shape), shape.task.scores());
    let variables = effort.columns * k as f64;
    let iteration = effort.pass(k) + 2e-8 * variables;
    let step = if !has_l1 && affords_hessian(effort, k) {
        (if k == 1 { 4.0 } else { 12.0 }) * iteration + 1.5 * (effort.gram() + effort.cholesky())
    } else {
        25.0 * iteration
    };
    let seconds = preprocess.seconds(shape) + (steps + 1.0) * step;
    Cost { seconds, bytes: effort.bytes() + 8.0 * variables * (30.0 + steps) }
}

impl Learner for Logistic {
    type Model = LinearModel;
    const NAME: &'static str = "logistic";
    const FAMILY: &'static str = "linear";
    const READABILITY: Readability = Readability::Medium;
    const UPDATABLE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        let c = self.c.unwrap_or(1.0);
        ensure!(c > 0.0, Usage, "c must be above 0, not {c}");
        require::share("l1_ratio", self.l1_ratio)?;
        require::not_negative("tolerance", self.tolerance)?;
        require::only(Self::NAME, false, shape.task)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let steps = if self.c.is_some() { 1.0 } else { 12.0 };
        smooth_cost(shape, self.preprocess, steps, self.l1_ratio > 0.0)
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<LinearModel>> {
        let design = Design::new(fold, self.preprocess, run)?;
        let is_path = self.c.is_none() && !fold.validation.is_empty();
        let path =
            if is_path { penalties(&design, 0.3) } else { vec![self.c.map_or(1.0, f64::recip)] };
        let k = fold.data.task().scores();
        let mut coefficients = vec![0.0; design.x.columns() * k];
        coefficients.extend(if self.fit_intercept { log_odds(fold) } else { vec![0.0; k] });
        let mut objective =
            Smooth::new(&design, Loss::Log, k, self.fit_intercept.then_some(0.0), run);
        let stop = stopping(self.tolerance, self.max_iterations, is_path);
        follow_path(fold, &design, &path, false, run, |penalty| {
            let split = [penalty * self.l1_ratio, penalty * (1.0 - self.l1_ratio)];
            objective.solve(&mut coefficients, split, stop)
        })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let queue = preprocessing_queue(shape, [5, 22, 28, 38]).into_iter();
        let mut queue: Vec<_> = queue
            .map(|(place, preprocess)| (place, Self { preprocess, ..Self::default() }))
            .collect();
        queue.push((52, Self { l1_ratio: 0.5, ..queue[0].1.clone() }));
        queue.retain(|(_, learner)| learner.check(shape).is_ok());
        queue
    }

    fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
        let l1_ratio = rng.random_range(0.1..1.1f64).powi(2).min(1.0);
        Some(Self { l1_ratio, preprocess: any_preprocessing(rng), ..self.clone() })
    }
}

/// The intercepts that predict the share of each class. Several of them sum to zero.
pub(crate) fn log_odds(fold: &Fold) -> Vec<f64> {
    let shares = fold.data.average(fold.train);
    let logs: Vec<f64> = shares.iter().map(|share| share.max(1e-6).ln()).collect();
    let mean = logs.iter().sum::<f64>() / logs.len() as f64;
    match logs[..] {
        [first, second] => vec![second - first],
        _ => logs.iter().map(|log| log - mean).collect(),
    }
}
