//! One recipe on its way through the folds: fitted on each, then scored on each.

use gumption_core::{Error, Result};
use gumption_model::{best_step, metrics::Estimate};

use super::request::Ran;
use crate::{
    Fitted, Limits, Recipe,
    limits::Footprint,
    trial::{Fitting, Product, Work},
};

#[derive(Debug)]
pub(crate) enum Status {
    Running,
    Finished(Scores),
    Failed(Error),
}

/// How a candidate did on the validation rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scores {
    /// By the metric that the user asked for.
    pub metric: Option<Estimate>,
    /// By the smooth loss that guides tuning and the ensemble.
    pub loss: Estimate,
}

#[derive(Debug)]
pub(crate) struct Candidate {
    pub ran: Ran,
    pub status: Status,
    /// The seconds that one fit was expected to take.
    pub estimate: f64,
    /// A model for each fold, or the one that learned from every row.
    pub models: Vec<Option<Fitted>>,
    /// Its outputs for each fold's validation rows.
    pub outputs: Vec<Vec<f64>>,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The time that one model takes for all validation rows.
    pub predict_seconds: f64,
    pub bytes: usize,
    /// The seconds for one row alone, if that is limited.
    latency: f64,
    pub footprint: Footprint,
    curves: Vec<Vec<f64>>,
    awaited: usize,
}

/// What a candidate needs after an outcome.
pub(crate) enum Next {
    Nothing,
    /// These pieces of work, each with its fold.
    Work(Vec<(usize, Work)>),
    /// Every fold has been scored.
    Judging,
}

impl Candidate {
    pub fn new(ran: Ran, estimate: f64) -> Self {
        let folds = ran.step_limits.len();
        Self {
            ran,
            status: Status::Running,
            estimate,
            models: vec![None; folds],
            outputs: vec![Vec::new(); folds],
            seconds: 0.0,
            cpu_seconds: 0.0,
            predict_seconds: 0.0,
            bytes: 0,
            latency: 0.0,
            footprint: Footprint::default(),
            curves: vec![Vec::new(); folds],
            awaited: folds,
        }
    }

    pub fn scores(&self) -> Option<Scores> {
        if let Status::Finished(scores) = self.status { Some(scores) } else { None }
    }

    pub fn is_baseline(&self) -> bool {
        matches!(self.ran.recipe, Recipe::Baseline(_))
    }

    /// Whether the clock stopped one fold far sooner than the others needed. Those would give it
    /// weight, and that fold would then spoil the ensemble's score.
    pub fn is_lopsided(&self) -> bool {
        self.curves.iter().enumerate().any(|(fold, curve)| {
            self.ran.step_limits[fold].is_some() && 3 * curve.len() < self.step_without(Some(fold))
        })
    }

    pub fn fitting(&self, step_limit: Option<u32>) -> Fitting {
        let Ran { aids, row_share, .. } = self.ran;
        Fitting { recipe: self.ran.recipe.clone(), aids, row_share, step_limit }
    }

    /// The work of learning again from every row.
    pub fn refit(&self, limits: &Limits) -> Work {
        let step = self.step_without(None);
        let step_limit = self.ran.recipe.is_incremental().then_some(step.max(1) as u32);
        Work::Refit { fitting: self.fitting(step_limit), step, is_timed: limits.seconds.is_some() }
    }

    pub fn receive(&mut self, fold: usize, product: Result<Product>) -> Next {
        let is_running = matches!(self.status, Status::Running);
        match product {
            Ok(Product::Refit { model, bytes, latency }) => {
                self.latency = latency;
                (self.models, self.bytes, self.ran.refitted) = (vec![Some(model)], bytes, true);
            }
            _ if !is_running => {}
            Err(cause) => self.fail(cause),
            Ok(Product::Fit { model, curve, cut_short }) => {
                (self.models[fold], self.curves[fold]) = (Some(model), curve);
                self.ran.step_limits[fold] = cut_short;
                self.awaited -= 1;
                if self.awaited == 0 {
                    return Next::Work(self.scoring());
                }
            }
            Ok(Product::Score { model, bytes, outputs, predict_seconds }) => {
                (self.models[fold], self.outputs[fold]) = (Some(model), outputs);
                self.bytes += bytes;
                self.predict_seconds += predict_seconds;
                self.awaited -= 1;
                if self.awaited == 0 {
                    return Next::Judging;
                }
            }
        }
        Next::Nothing
    }

    /// Measures its one model, and fails if that alone is over a limit.
    pub fn weigh(&mut self, limits: &Limits) {
        let Some(Some(model)) = self.models.first() else { return };
        match limits.weigh(model, self.bytes, self.latency) {
            Ok(footprint) => self.footprint = footprint,
            Err(cause) => self.fail(Error::Unsupported(cause)),
        }
    }

    pub fn fail(&mut self, cause: Error) {
        (self.status, self.models, self.outputs, self.bytes) =
            (Status::Failed(cause), Vec::new(), Vec::new(), 0);
    }

    fn scoring(&mut self) -> Vec<(usize, Work)> {
        self.awaited = self.models.len();
        let final_step = self.step_without(None);
        let work = (0..self.models.len()).filter_map(|fold| {
            let fair_step = self.step_without(Some(fold));
            Some((fold, Work::Score { model: self.models[fold].take()?, fair_step, final_step }))
        });
        work.collect()
    }

    /// The best step of the dial by the curves of all folds but one.
    fn step_without(&self, fold: Option<usize>) -> usize {
        let others = self.curves.iter().enumerate().filter(|(at, _)| Some(*at) != fold);
        best_step(&others.map(|(_, curve)| &curve[..]).collect::<Vec<_>>())
    }
}
