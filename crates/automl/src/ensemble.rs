//! A weighted mean of models.

use gumption_core::Result;
use gumption_model::{Matrix, Predictor, Signature, Task, file::intact, form::Step};
use serde::{Deserialize, Serialize};

use crate::Fitted;

/// No class is ever declared impossible.
const LEAST_PROBABILITY: f64 = 1e-9;

/// One candidate of the search: the mean of its folds' models.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    /// Its name on the leaderboard.
    pub name: String,
    /// Its share of the ensemble.
    pub weight: f64,
    /// Its models.
    pub models: Vec<Fitted>,
}

/// The result of a search.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ensemble {
    /// What is predicted.
    pub task: Task,
    /// The members, the heaviest first.
    pub members: Vec<Member>,
    /// Mean probabilities are raised to this power, the inverse of a temperature, and rescaled.
    pub sharpness: f64,
}

/// Turns rows of mean outputs into the ensemble's.
pub fn sharpen(outputs: &mut [f64], task: Task, sharpness: f64) {
    if let Task::Classes(classes) = task {
        for row in outputs.chunks_mut(classes) {
            row.iter_mut().for_each(|p| *p = p.powf(sharpness).max(LEAST_PROBABILITY));
            let total: f64 = row.iter().sum();
            row.iter_mut().for_each(|p| *p /= total);
        }
    }
}

impl Ensemble {
    /// Each model, with its member's name and its own share of the whole.
    pub fn models(&self) -> impl Iterator<Item = (&str, f64, &Fitted)> {
        self.members.iter().flat_map(|Member { name, weight, models }| {
            models.iter().map(move |model| (&**name, weight / models.len() as f64, model))
        })
    }

    /// The steps from the weighted mean of its models' outputs to its own.
    pub fn link(&self) -> Vec<Step> {
        match self.task {
            Task::Regression => Vec::new(),
            Task::Classes(_) => {
                vec![Step::Power(self.sharpness), Step::AtLeast(LEAST_PROBABILITY), Step::Normalise]
            }
        }
    }
}

impl Predictor for Ensemble {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        out.fill(0.0);
        let mut own = vec![0.0; out.len()];
        for (_, share, model) in self.models() {
            model.predict(x, &mut own);
            out.iter_mut().zip(&own).for_each(|(sum, own)| *sum += share * own);
        }
        sharpen(out, self.task, self.sharpness);
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        intact(self.task == signature.task, "its ensemble is for another task")?;
        let total: f64 = self.members.iter().map(|member| member.weight).sum();
        let is_sound = |member: &Member| member.weight > 0.0 && !member.models.is_empty();
        intact(
            (total - 1.0).abs() < 1e-6 && self.members.iter().all(is_sound),
            "its weights do not add up",
        )?;
        intact((0.1..=10.0).contains(&self.sharpness), "its temperature is out of range")?;
        let mut models = self.members.iter().flat_map(|member| &member.models);
        models.try_for_each(|model| model.validate(signature))
    }
}
