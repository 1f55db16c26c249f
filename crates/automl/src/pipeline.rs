//! Everything between a table's columns and an answer, for those who explain or export it.

use gumption_model::{Encoder, Matrix, Predictor, Target, form::Step, predict_all};

use crate::{Decision, Ensemble, Fitted};

/// The parts of a finished model.
#[derive(Debug, Clone, Copy)]
pub struct Pipeline<'a> {
    /// From columns to features.
    pub encoder: &'a Encoder,
    /// What is predicted.
    pub target: &'a Target,
    /// From features to outputs.
    pub ensemble: &'a Ensemble,
    /// Whether it is one learner's model, whose outputs stand untouched.
    pub is_bare: bool,
    /// From outputs to a class.
    pub decision: &'a Decision,
}

impl<'a> Pipeline<'a> {
    /// Its model, if it has only one.
    pub fn only_model(&self) -> Option<&'a Fitted> {
        let mut models = self.ensemble.models();
        models.next().filter(|_| models.next().is_none()).map(|model| model.2)
    }

    /// What turns features into outputs.
    pub fn predictor(&self) -> &'a dyn Predictor {
        match self.is_bare.then(|| self.only_model()).flatten() {
            Some(model) => model,
            None => self.ensemble,
        }
    }

    /// The steps from the weighted mean of its models' outputs to its own.
    pub fn link(&self) -> Vec<Step> {
        if self.is_bare { Vec::new() } else { self.ensemble.link() }
    }

    /// The outputs of every row, on the current thread pool.
    pub fn outputs(&self, x: &Matrix) -> Vec<f64> {
        predict_all(self.predictor(), x, self.ensemble.task.outputs())
    }

    /// The class of one row's outputs; `None` for regression.
    pub fn decide(&self, outputs: &[f64]) -> Option<usize> {
        self.decision.decide(outputs, self.ensemble.task).first().map(|&class| class as usize)
    }
}
