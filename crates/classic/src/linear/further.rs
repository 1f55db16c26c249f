//! Further steps for a linear model, on rows that come after its own are gone.
//!
//! The old rows are stood in for by the new ones with the model's own answers as their targets.
//! That has the slope and the curvature of the old loss, as far as the new rows show it.

use gumption_core::{Result, Run};
use gumption_model::{Fold, Matrix, Task};
use gumption_numeric::{
    lbfgs::{Lbfgs, Objective},
    vector::add_scaled,
};

use super::LinearModel;
use crate::{algebra, output::Calibration};

const MOST_ITERATIONS: usize = 50;
/// The price of moving a coefficient, as a share of what its column alone would make it.
const DAMPING: f64 = 0.01;

/// The loss of a move from the old coefficients.
struct Rehearsal<'a> {
    x: &'a Matrix<'a>,
    task: Task,
    calibration: Calibration,
    old_scores: Vec<f64>,
    /// Each row's outputs, some way from the model's towards the truth.
    goals: Vec<f64>,
    /// They add up to 1.
    weights: Vec<f64>,
    /// The mean square of each coefficient's column; zero for one that must stay.
    squares: Vec<f64>,
    run: &'a Run,
}

impl Objective for Rehearsal<'_> {
    fn evaluate(&mut self, step: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.run.check()?;
        let (k, width) = (self.task.scores(), self.task.outputs());
        let (mut scores, mut outputs) = (self.old_scores.clone(), self.goals.clone());
        algebra::scores(self.x, step, k, &mut scores);
        add_scaled(&mut scores, 1.0, &self.old_scores);
        self.calibration.apply(self.task, &scores, &mut outputs);
        let (rows, mut loss) = (outputs.chunks(width).zip(self.goals.chunks(width)), 0.0);
        for (((outputs, goals), pulls), weight) in rows.zip(scores.chunks_mut(k)).zip(&self.weights)
        {
            let pairs = outputs.iter().zip(goals);
            loss += weight
                * match self.task {
                    Task::Regression => (outputs[0] - goals[0]).powi(2) / 2.0,
                    _ => {
                        pairs.clone().map(|(p, goal)| -goal * p.ln()).sum::<f64>()
                            / self.calibration.slope
                    }
                };
            pulls
                .iter_mut()
                .zip(pairs.skip(width - k))
                .for_each(|(pull, (own, goal))| *pull = weight * (own - goal));
        }
        gradient.fill(0.0);
        algebra::add_rows(self.x, &scores, k, gradient);
        for ((gradient, step), square) in gradient.iter_mut().zip(step).zip(&self.squares) {
            *gradient = if *square > 0.0 { *gradient + DAMPING * square * step } else { 0.0 };
            loss += DAMPING * square * step * step / 2.0;
        }
        Ok(loss)
    }

    fn precondition(&self, vector: &mut [f64]) {
        vector.iter_mut().zip(&self.squares).for_each(|(own, square)| *own /= square.max(1e-300));
    }
}

impl LinearModel {
    pub(super) fn step_further(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        let (Fold { data, train, .. }, task, total) = (*fold, self.task, fold.weight());
        let (k, raw) = (task.scores(), data.x.select(train));
        let x = &self.encoder.transform(&raw);
        let (mut old_scores, mut goals) =
            (vec![0.0; x.rows() * k], vec![0.0; x.rows() * task.outputs()]);
        self.decision_values(&raw, &mut old_scores);
        self.calibration.apply(task, &old_scores, &mut goals);
        // Fewer rows than columns each have a direction to themselves, in which less was known.
        let own = total + (x.columns() as f64 * total / x.rows() as f64).min(4.0 * total);
        let (share, mut squares) = (own / (own + earlier), vec![0.0; (x.columns() + 1) * k]);
        let weights: Vec<f64> = train.iter().map(|&row| data.weight(row) / total).collect();
        for (at, goals) in goals.chunks_mut(task.outputs()).enumerate() {
            let y = data.y[train[at] as usize];
            let (place, amount) = if task == Task::Regression { (0, y) } else { (y as usize, 1.0) };
            goals.iter_mut().for_each(|goal| *goal *= 1.0 - share);
            goals[place] += share * amount;
            x.row(at).for_each(|j, cell| squares[j * k] += weights[at] * cell * cell);
        }
        // A column that is small in these rows is not therefore cheap to move.
        let floor = if self.encoder.is_off() { 0.0 } else { 0.1 };
        squares.iter_mut().filter(|own| **own > 0.0).for_each(|own| *own = own.max(floor));
        squares[x.columns() * k] = f64::from(self.intercepts().iter().any(|&own| own != 0.0));
        for column in squares.chunks_mut(k) {
            column.fill(column[0]);
        }
        let (mut step, calibration) = (vec![0.0; squares.len()], self.calibration);
        let mut rehearsal =
            Rehearsal { x, task, calibration, old_scores, goals, weights, squares, run };
        Lbfgs { tolerance: 0.0, least_gain: 1e-9, max_iterations: MOST_ITERATIONS, l1: &[] }
            .minimise(&mut rehearsal, &mut step)?;
        self.path
            .last_mut()
            .into_iter()
            .for_each(|own| add_scaled(&mut own.coefficients, 1.0, &step));
        Ok(())
    }
}
