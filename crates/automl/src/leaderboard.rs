//! What each candidate scored and cost, and why a learner has no place.

use std::collections::HashMap;

use gumption_core::Error;
use gumption_model::{Readability, metrics::Estimate};
use serde::Serialize;

use crate::{
    Aids, Planner,
    planner::candidate::{Candidate, Status},
    selection::Blend,
};

pub(crate) const ENDED: &str = "the search ended first";

/// One line of the leaderboard.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    /// The learner's name, numbered from its second candidate on; or `ensemble`.
    pub name: String,
    /// The learner's name alone.
    pub learner: &'static str,
    /// The group of similar methods to which it belongs.
    pub family: &'static str,
    /// Its score on the validation rows, unless the metric means nothing for them.
    pub score: Option<f64>,
    /// The 95% interval of that score.
    pub interval: Option<[f64; 2]>,
    /// Its share of the ensemble.
    pub weight: f64,
    /// The time that its trials took, added up.
    pub fit_seconds: f64,
    /// The CPU time that they took.
    pub cpu_seconds: f64,
    /// The CPU time to predict a row in a batch, with all its models.
    pub predict_us_per_row: f64,
    /// The size of all its models.
    pub bytes: usize,
    /// How much of one of its models a person can follow.
    pub readability: Readability,
    /// The share of the training rows from which it learned.
    pub row_share: f64,
    /// Its settings.
    pub settings: serde_json::Value,
    /// How its terms were chosen, and whether it trained itself or had derived features.
    #[serde(flatten)]
    pub aids: Aids,
}

/// A learner that has no place on the leaderboard.
#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    /// Its name.
    pub name: &'static str,
    /// Why not.
    pub reason: String,
}

impl Entry {
    /// A candidate that learned from every row and has no weight yet, with its costs still to be filled in.
    pub fn scored(learner: &'static str, family: &'static str, estimate: Option<Estimate>) -> Self {
        Self {
            name: learner.into(),
            learner,
            family,
            score: estimate.map(|estimate| estimate.score),
            interval: estimate.and_then(|estimate| estimate.interval),
            weight: 0.0,
            fit_seconds: 0.0,
            cpu_seconds: 0.0,
            predict_us_per_row: 0.0,
            bytes: 0,
            readability: Readability::Low,
            row_share: 1.0,
            settings: serde_json::json!({}),
            aids: Aids::default(),
        }
    }
}

impl Skipped {
    /// A learner that ended with this error.
    pub fn because(name: &'static str, cause: &Error) -> Self {
        Self {
            name,
            reason: if *cause == Error::Stopped { ENDED.into() } else { cause.to_string() },
        }
    }
}

impl Planner {
    pub(crate) fn entries(&self, blend: &Blend) -> Vec<Entry> {
        let mut counts = HashMap::new();
        let entry = |(at, candidate): (usize, &Candidate)| {
            let recipe = &candidate.ran.recipe;
            let count = counts.entry(recipe.name()).and_modify(|count| *count += 1).or_insert(1);
            let estimate = candidate.scores().and_then(|scores| scores.metric);
            let per_row = candidate.predict_seconds / self.truth.y.len() as f64;
            Entry {
                name: if *count == 1 {
                    recipe.name().into()
                } else {
                    format!("{}_{count}", recipe.name())
                },
                weight: blend
                    .weights
                    .iter()
                    .find(|member| member.0 == at)
                    .map_or(0.0, |member| member.1),
                fit_seconds: candidate.seconds,
                cpu_seconds: candidate.cpu_seconds,
                predict_us_per_row: 1e6 * per_row * candidate.models.len() as f64,
                bytes: candidate.bytes,
                readability: recipe.readability(),
                row_share: candidate.ran.row_share,
                settings: recipe.settings(),
                aids: candidate.ran.aids,
                ..Entry::scored(recipe.name(), recipe.family(), estimate)
            }
        };
        self.candidates.iter().enumerate().map(entry).collect()
    }

    /// The first reason for each learner of which no candidate finished.
    pub(crate) fn skipped_learners(&self) -> Vec<Skipped> {
        let failed = self.candidates.iter().map(|candidate| match &candidate.status {
            Status::Failed(cause) => (candidate.ran.recipe.name(), cause),
            _ => (candidate.ran.recipe.name(), &Error::Stopped),
        });
        let untried = self.portfolio.iter().map(|entry| (entry.0.name(), &Error::Stopped));
        let mut skipped: Vec<Skipped> = Vec::new();
        for (name, cause) in
            failed.chain(self.skipped.iter().map(|skip| (skip.0, &skip.1))).chain(untried)
        {
            let has_finished =
                self.finished().any(|own| own.ran.recipe.name() == name && self.is_weighed(own));
            if !has_finished && skipped.iter().all(|skip| skip.name != name) {
                skipped.push(Skipped::because(name, cause));
            }
        }
        skipped
    }
}

/// The line for the combination of those entries that have a weight.
pub fn ensemble_entry(entries: &[Entry], estimate: Estimate) -> Entry {
    let members = entries.iter().filter(|entry| entry.weight > 0.0);
    let total = |figure: fn(&Entry) -> f64| members.clone().map(figure).sum();
    Entry {
        weight: 1.0,
        fit_seconds: total(|entry| entry.fit_seconds),
        cpu_seconds: total(|entry| entry.cpu_seconds),
        predict_us_per_row: total(|entry| entry.predict_us_per_row),
        bytes: members.clone().map(|entry| entry.bytes).sum(),
        row_share: members.clone().map(|entry| entry.row_share).fold(0.0, f64::max),
        ..Entry::scored("ensemble", "ensemble", Some(estimate))
    }
}
