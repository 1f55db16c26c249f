//! Scores and combines outputs for validation rows, so that no fold helps to choose its own answers.

use std::ops::Range;

use gumption_core::{Error, Result};
use gumption_model::metrics::{Estimate, Metric, Truth};
use rayon::prelude::*;

use crate::{
    Decision, Policy, Validation,
    limits::Footprint,
    selection::{Blend, Library, smooth_loss},
};

/// With fewer rows than this, networks that get them all right cannot be told apart.
const FEW_ROWS: usize = 300;

/// Validation rows, and what answers for them are judged by.
#[derive(Debug, Clone, Copy)]
pub struct Jury<'a> {
    /// The right answers.
    pub truth: &'a Truth,
    /// Where each fold stands among them.
    pub folds: &'a [Range<usize>],
    /// What to be good at.
    pub metric: Metric,
    /// How probabilities are to become classes.
    pub policy: &'a Policy,
}

/// The best combination of some candidates.
#[derive(Debug, Clone)]
pub struct Verdict {
    /// The candidates in use, and their weights.
    pub weights: Vec<(usize, f64)>,
    /// See [`crate::Ensemble::sharpness`].
    pub sharpness: f64,
    /// The step from its probabilities to a class.
    pub decision: Decision,
    /// Its score, with each fold's weights, temperature and threshold chosen on the others.
    pub estimate: Estimate,
    /// The answers behind that score.
    pub validation: Validation,
}

impl Jury<'_> {
    pub(crate) fn decisions(&self, outputs: &[f64]) -> Vec<u32> {
        Decision::cross_fitted((self.metric, self.policy), self.truth, outputs, self.folds)
    }

    /// The score of outputs, with any threshold chosen on the other folds.
    pub fn estimate(&self, outputs: &[f64]) -> Option<Estimate> {
        self.truth.estimate(self.metric, outputs, &self.decisions(outputs))
    }

    pub(crate) fn measure(&self, outputs: &[f64]) -> Result<Estimate> {
        let unmeasured = || {
            Error::Input(format!(
                "{} cannot be measured: no fold validates on two different targets",
                self.metric
            ))
        };
        self.estimate(outputs).ok_or_else(unmeasured)
    }

    /// The blend chosen on all validation rows, and each fold's outputs by that of the others.
    pub(crate) fn blend(&self, library: &Library) -> (Blend, Vec<f64>) {
        let rows: Vec<usize> = (0..self.truth.y.len()).collect();
        let held_out = self.folds.par_iter().flat_map_iter(|fold| {
            let others = [&rows[..fold.start], &rows[fold.end..]].concat();
            library.apply(&library.select(&others), &rows[fold.clone()])
        });
        rayon::join(|| library.select(&rows), || held_out.collect())
    }

    pub(crate) fn verdict(
        &self,
        Blend { weights, sharpness }: Blend,
        outputs: Vec<f64>,
    ) -> Result<Verdict> {
        let decision =
            Decision::fit((self.metric, self.policy), self.truth, &outputs, 0..self.truth.y.len());
        let (estimate, decisions) = (self.measure(&outputs)?, self.decisions(&outputs));
        Ok(Verdict {
            weights,
            sharpness,
            decision,
            estimate,
            validation: Validation { truth: self.truth.clone(), outputs, decisions },
        })
    }

    /// Combines candidates, given each one's outputs.
    pub fn combine(&self, outputs: Vec<Vec<f64>>) -> Result<Verdict> {
        let (loss, footprints) =
            (smooth_loss(self.metric), vec![Footprint::default(); outputs.len()]);
        let (blend, outputs) = self.blend(&Library {
            truth: self.truth,
            outputs,
            loss,
            footprints,
            bytes: Vec::new(),
            by_evidence: self.truth.y.len() < FEW_ROWS,
        });
        self.verdict(blend, outputs)
    }
}
