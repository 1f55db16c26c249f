//! A linear model of only a few terms, chosen one at a time.
//!
//! Chen, Billings and Luo (1989), "Orthogonal least squares methods and their application to
//! non-linear system identification": each step adds the column whose part outside the span of the
//! chosen ones best matches the residual, then refits. Unlike the lasso it does not shrink the few
//! terms that it keeps. A step costs two passes over the design, and a fit of the chosen columns.

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng},
};
use gumption_model::{Cost, Fit, Fold, Learner, Matrix, Readability, Shape, Task};
use gumption_numeric::vector::{add_scaled, dot};
use serde::{Deserialize, Serialize};

use super::{
    LinearModel, Solution, follow_path,
    logistic::{log_odds, smooth_cost, stopping},
    smooth::{Loss, Smooth},
};
use crate::{
    Preprocess,
    algebra::{Centred, scores, weighted_sums},
    design::Design,
    output::Calibration,
    require,
};

const MOST_TERMS: usize = 1000;
const FEWEST_LEVEL_ROWS: f64 = 10.0;

/// A constant and at most `max_terms` terms: a number, a level of a category, or a missing cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SparseLinear {
    /// The most terms. Given validation rows, their number is the dial.
    pub max_terms: usize,
    /// The ridge penalty on the standardised terms, against the summed loss.
    pub alpha: f64,
}

impl Default for SparseLinear {
    fn default() -> Self {
        Self { max_terms: 12, alpha: 1.0 }
    }
}

impl Learner for SparseLinear {
    type Model = LinearModel;
    const NAME: &'static str = "sparse_linear";
    const FAMILY: &'static str = "linear";
    const READABILITY: Readability = Readability::High;

    fn check(&self, _: &Shape) -> Result<()> {
        let is_few = (1..=MOST_TERMS).contains(&self.max_terms);
        ensure!(is_few, Usage, "max_terms must be 1 to {MOST_TERMS}");
        require::positive("alpha", self.alpha)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (effort, terms) = (Preprocess::Standard.effort(shape), self.max_terms as f64);
        let chosen =
            Shape { features: self.max_terms, categories: 0, levels: 0, density: 1.0, ..*shape };
        let fitting = smooth_cost(&chosen, Preprocess::Off, terms, false).seconds;
        let choosing = terms * (1 + shape.task.scores()) as f64 * effort.pass(1);
        let seconds = Preprocess::Standard.seconds(shape) + choosing + fitting;
        Cost { seconds, bytes: effort.bytes() + 24.0 * effort.rows * terms }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<LinearModel>> {
        let design = Design::new(fold, Preprocess::Standard, run)?;
        let mut search = Search::new(fold, &design, run)?;
        let penalties = vec![self.alpha * design.mean_weight(); self.max_terms];
        follow_path(fold, &design, &penalties, false, run, |penalty| search.step(penalty))
    }

    fn portfolio(_: &Shape) -> Vec<(u32, Self)> {
        vec![(54, Self::default())]
    }

    fn vary(&self, _: &Shape, rng: &mut Generator) -> Option<Self> {
        Some(Self { alpha: 10f64.powi(rng.random_range(-2..=1)), ..self.clone() })
    }
}

struct Search<'a> {
    design: &'a Design<'a>,
    task: Task,
    run: &'a Run,
    /// The chosen columns, with a numeric target in units of its deviation.
    chosen: Design<'static>,
    places: Vec<usize>,
    coefficients: Vec<f64>,
    unit: f64,
    /// Orthonormal, under the rows' weights, and spanning a constant and the chosen columns.
    basis: Vec<Vec<f64>>,
    /// Each column's weighted sum of squares about its mean, and what of it lies outside that span.
    squares: Vec<f64>,
    unexplained: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(fold: &Fold, design: &'a Design, run: &'a Run) -> Result<Self> {
        let (task, rows) = (fold.data.task(), design.y.len());
        let centred = Centred::new(&design.x, &design.weights, true, run)?;
        let (mean, deviation) = design.target_moments();
        let (unit, coefficients) = match task {
            Task::Regression => (deviation, vec![mean / deviation]),
            Task::Classes(_) => (1.0, log_odds(fold)),
        };
        let chosen = Design {
            encoder: design.encoder.clone(),
            x: Matrix::dense(rows, 0, Vec::new())?,
            y: design.y.iter().map(|y| y / unit).collect(),
            weights: design.weights.clone(),
        };
        let (squares, basis) =
            (centred.squares(run)?, vec![vec![centred.total.sqrt().recip(); rows]]);
        let (places, unexplained) = (Vec::new(), squares.clone());
        Ok(Self {
            design,
            task,
            run,
            chosen,
            places,
            coefficients,
            unit,
            basis,
            squares,
            unexplained,
        })
    }

    /// Adds the best column, if any is left, and refits.
    fn step(&mut self, penalty: f64) -> Result<Solution> {
        let k = self.task.scores();
        let mut solution = Solution { coefficients: Vec::new(), iterations: 0, converged: true };
        if let Some(column) = self.best_column()? {
            self.add(column)?;
            let loss =
                if self.task == Task::Regression { Loss::SquaredExcess(0.0) } else { Loss::Log };
            let mut objective = Smooth::new(&self.chosen, loss, k, Some(0.0), self.run);
            solution = objective.solve(
                &mut self.coefficients,
                [0.0, penalty],
                stopping(1e-7, 200, false),
            )?;
        }
        let width = self.design.x.columns();
        solution.coefficients = vec![0.0; (width + 1) * k];
        for (&place, own) in self.places.iter().chain([&width]).zip(self.coefficients.chunks(k)) {
            add_scaled(&mut solution.coefficients[place * k..], self.unit, own);
        }
        Ok(solution)
    }

    fn best_column(&self) -> Result<Option<usize>> {
        let (Design { x, y, weights, .. }, task) = (&self.chosen, self.task);
        let (mut fitted, mut outputs) =
            (vec![0.0; y.len() * task.scores()], vec![0.0; y.len() * task.outputs()]);
        scores(x, &self.coefficients, task.scores(), &mut fitted);
        Calibration::NONE.apply(task, &fitted, &mut outputs);
        let residuals = (task.outputs() - task.scores()..task.outputs()).map(|output| {
            let truth =
                |y: f64| if task == Task::Regression { y } else { f64::from(y == output as f64) };
            let rows = y.iter().zip(weights).zip(outputs.chunks(task.outputs()));
            rows.map(|((&y, weight), outputs)| weight * (truth(y) - outputs[output])).collect()
        });
        let residuals: Vec<Vec<f64>> = residuals.collect();
        let sets: Vec<&[f64]> = residuals.iter().map(Vec::as_slice).collect();
        let products = weighted_sums(&self.design.x, &sets, self.run)?;
        let merit = |j: usize| {
            let own = products[j..].iter().step_by(self.squares.len() + 1);
            // The floor keeps a near copy of a chosen column from winning on rounding.
            own.map(|product| product * product).sum::<f64>()
                / (self.unexplained[j] + 0.01 * self.squares[j])
        };
        // A level's sum of squares is about its weight; one of a handful of rows is no pattern.
        let least = self.design.mean_weight() * (y.len() as f64 / 50.0).min(FEWEST_LEVEL_ROWS);
        let is_fresh =
            |&j: &usize| self.squares[j] >= least && self.unexplained[j] > 1e-6 * self.squares[j];
        let fresh = (0..self.squares.len()).filter(is_fresh);
        Ok(fresh.rev().max_by(|&a, &b| merit(a).total_cmp(&merit(b))))
    }

    fn add(&mut self, column: usize) -> Result<()> {
        let (Design { x, weights, .. }, k) = (self.design, self.task.scores());
        let weighted =
            |cells: &[f64]| Vec::from_iter(cells.iter().zip(weights).map(|(c, w)| c * w));
        let mut fresh: Vec<f64> = x.iter().map(|row| row.get(column)).collect();
        for earlier in &self.basis {
            let overlap = dot(&weighted(&fresh), earlier);
            add_scaled(&mut fresh, -overlap, earlier);
        }
        let length = dot(&weighted(&fresh), &fresh).sqrt().max(f64::MIN_POSITIVE);
        fresh.iter_mut().for_each(|cell| *cell /= length);
        let overlaps = weighted_sums(x, &[&weighted(&fresh)], self.run)?;
        self.unexplained.iter_mut().zip(overlaps).for_each(|(left, own)| *left -= own * own);
        self.unexplained[column] = 0.0;
        self.basis.push(fresh);

        let intercepts = self.places.len() * k;
        self.coefficients.splice(intercepts..intercepts, vec![0.0; k]);
        self.places.push(column);
        let cells = x.iter().flat_map(|row| self.places.iter().map(move |&j| row.get(j)));
        self.chosen.x = Matrix::dense(x.rows(), self.places.len(), cells.collect::<Vec<_>>())?;
        Ok(())
    }
}
