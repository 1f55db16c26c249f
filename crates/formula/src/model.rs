//! A fitted formula, with what it needs to answer any row.

use gumption_core::Result;
use gumption_model::{Matrix, Predictor, Signature, Task, file::intact};
use serde::{Deserialize, Serialize};

use crate::{Variable, algebra::Sum};

/// One point of the front.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The formula, over the model's variables.
    pub formula: Sum,
    /// The share of the target's variance that it leaves on the rows that it was fitted to.
    pub unexplained: f64,
    /// Whether the rounding of the data could account for that.
    pub is_exact: bool,
    /// Its root mean squared error on rows that were held out, if any were.
    pub held_out_error: Option<f64>,
}

/// The formulas that no smaller one matches, and the one of them that predicts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FormulaModel {
    pub(crate) variables: Vec<Variable>,
    pub(crate) front: Vec<Candidate>,
    pub(crate) chosen: usize,
    /// The target's mean, for a row where the formula has no value.
    pub(crate) mean: f64,
    /// The least and the greatest prediction of a formula that is not exact.
    pub(crate) limits: [f64; 2],
}

impl FormulaModel {
    /// What each input of the formulas is.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// By rising size.
    pub fn front(&self) -> &[Candidate] {
        &self.front
    }

    /// The place on the front of the formula that predicts.
    pub fn chosen(&self) -> usize {
        self.chosen
    }

    /// The same, predicting with another formula of the front, or its last.
    pub fn with_choice(self, place: usize) -> Self {
        Self { chosen: place.min(self.front.len() - 1), ..self }
    }

    /// What predictions are kept within. An exact formula is trusted everywhere.
    pub fn limits(&self) -> Option<[f64; 2]> {
        (!self.front[self.chosen].is_exact).then_some(self.limits)
    }
}

impl Predictor for FormulaModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let (formula, mut inputs) =
            (&self.front[self.chosen].formula, vec![0.0; self.variables.len()]);
        let (read, [low, high]) = (formula.inputs(), self.limits().unwrap_or([f64::MIN, f64::MAX]));
        for (row, out) in x.iter().zip(out) {
            read.iter().for_each(|&at| inputs[at] = self.variables[at].of(row));
            let mut value = formula.value(&inputs);
            if !value.is_finite() {
                for (input, Variable { range, .. }) in inputs.iter_mut().zip(&self.variables) {
                    *input = input.max(range[0]).min(range[1]);
                }
                value = formula.value(&inputs);
            }
            *out = if value.is_finite() { value.max(low).min(high) } else { self.mean };
        }
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        intact(signature.task == Task::Regression, "it is for another task")?;
        let is_whole =
            |own: &Candidate| own.formula.inputs().iter().all(|&at| at < self.variables.len());
        let fits = self.variables.iter().all(|own| own.feature < signature.features.len());
        intact(fits && self.front.iter().all(is_whole), "a formula does not fit its columns")?;
        let is_finite =
            [self.mean, self.limits[0], self.limits[1]].iter().all(|own| own.is_finite());
        intact(is_finite && self.chosen < self.front.len(), "its formula is missing")
    }
}
