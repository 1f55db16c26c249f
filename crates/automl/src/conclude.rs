//! From a finished search to an ensemble, an honest score and a leaderboard.

use std::ops::Range;

use gumption_core::{Error, Result};
use gumption_model::{
    metrics::{Estimate, Truth},
    predict_all,
};
use rayon::prelude::*;

use crate::{
    Choice, Decision, Ending, Ensemble, Entry, Member, Planner, Policy, Record, Skipped, Verdict,
    leaderboard::{ENDED, ensemble_entry},
    planner::candidate::{Candidate, Status},
    policy::threshold_under,
    selection::{Blend, Library, smooth_loss},
};

/// Answers for rows that took no part in making or choosing the models that gave them.
#[derive(Debug, Clone)]
pub struct Validation {
    /// The right answers.
    pub truth: Truth,
    /// Each row's value or probabilities.
    pub outputs: Vec<f64>,
    /// Each row's class; empty for regression.
    pub decisions: Vec<u32>,
}

/// What a search found.
#[derive(Debug)]
pub struct Conclusion {
    /// The model.
    pub ensemble: Ensemble,
    /// The step from its probabilities to a class.
    pub decision: Decision,
    /// Under a cap on false positives, the share of its own training positives that one model flags.
    pub catches_at_most: Option<f64>,
    /// The model's score, with each fold's weights, temperature and threshold chosen on the others.
    pub estimate: Estimate,
    /// The answers behind that score.
    pub validation: Validation,
    /// The row of the data that each of those is for.
    pub validation_rows: Vec<u32>,
    /// The ensemble, then every candidate from best to worst.
    pub leaderboard: Vec<Entry>,
    /// The learners that did not run, or did not finish.
    pub skipped: Vec<Skipped>,
    /// The number of folds.
    pub folds: usize,
    /// Why the search ended.
    pub ending: Ending,
    /// What ran.
    pub record: Record,
}

impl Planner {
    /// Combines the candidates that finished. Fails if nothing but the baseline did.
    pub fn conclude(mut self) -> Result<Conclusion> {
        let (skipped, ending) = (self.skipped_learners(), self.ending.unwrap_or(Ending::Cancelled));
        let was_stopped = self
            .candidates
            .iter()
            .any(|c| matches!(c.status, Status::Running | Status::Failed(Error::Stopped)));
        let was_over_a_limit = self.request.limits.are_users()
            && self.candidates.iter().any(|c| c.ran.refitted && c.scores().is_none());
        // One that should have learned from every row, and has not, is only a last resort.
        let is_current =
            |c: &Candidate| c.ran.refitted || c.is_baseline() || !self.refits(&c.ran.recipe);
        let any_current = self.finished().any(|c| c.ran.refitted && !c.is_baseline());
        let is_kept = |c: &Candidate| {
            c.scores().is_some() && self.is_weighed(c) && (is_current(c) || !any_current)
        };
        let mut kept = Vec::from_iter(self.candidates.iter().map(is_kept)).into_iter();
        self.candidates.retain(|_| kept.next() == Some(true));
        let choice = self.request.choice;
        let is_wanted = |c: &Candidate| choice == Choice::Ensemble || choice.admits(&c.ran.recipe);
        if !self.candidates.iter().any(|c| is_wanted(c) && !c.is_baseline()) {
            let reasons: Vec<_> = skipped
                .iter()
                .filter(|skip| skip.reason != ENDED)
                .map(|skip| format!("{}: {}", skip.name, skip.reason))
                .collect();
            let is_late = was_stopped || matches!(ending, Ending::OutOfTime | Ending::Cancelled);
            return Err(match is_late && !was_over_a_limit {
                true => Error::Stopped,
                false => {
                    Error::Unsupported(format!("no learner could run\n{}", reasons.join("\n")))
                }
            });
        }
        let outputs =
            self.candidates.par_iter_mut().map(|c| std::mem::take(&mut c.outputs).concat());
        let (outputs, loss) = (outputs.collect(), smooth_loss(self.request.metric));
        let footprints = self.candidates.iter().map(|candidate| candidate.footprint).collect();
        let bytes = self
            .candidates
            .iter()
            .filter(|_| !self.data.terms.is_empty())
            .map(|own| own.bytes)
            .collect();
        let library =
            Library { truth: &self.truth, outputs, loss, footprints, bytes, by_evidence: false };
        let (mut blend, mut outputs) = self.jury().blend(&library);
        let mut leaderboard = self.entries(&blend);
        let mut combined = ensemble_entry(&leaderboard, self.jury().measure(&outputs)?);
        if choice != Choice::Ensemble {
            (blend, outputs) = self.pick_one(&library);
            (leaderboard, combined.weight) = (self.entries(&blend), 0.0);
        }
        let Verdict { weights, sharpness, mut decision, estimate, validation } =
            self.jury().verdict(blend, outputs)?;
        let recorded = self.candidates.iter().filter(|_| !self.request.limits.are_users());
        let record = Record {
            seed: self.run.seed(),
            metric: self.request.metric,
            choice,
            policy: self.request.policy.clone(),
            most_parts: self.request.limits.parts,
            updatable: self.request.updatable,
            needs_form: self.request.needs_form,
            fingerprint: self.fingerprint,
            folding: self.folding,
            candidates: recorded.map(|candidate| candidate.ran.clone()).collect(),
        };

        let members = weights.iter().map(|&(at, weight)| {
            let most = if choice == Choice::Ensemble { usize::MAX } else { 1 };
            let models = self.candidates[at].models.drain(..).flatten().take(most).collect();
            Member { name: leaderboard[at].name.clone(), weight, models }
        });
        let mut members: Vec<Member> = members.collect();
        members.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let ensemble = Ensemble { task: self.data.task(), members, sharpness };
        let catches_at_most = self.tighten(&mut decision, &ensemble);

        let loss =
            |entry: &Entry| entry.score.map_or(f64::INFINITY, |score| record.metric.to_loss(score));
        leaderboard.sort_by(|a, b| loss(a).total_cmp(&loss(b)));
        leaderboard.insert(0, combined);
        let folds = self.ranges.len();
        Ok(Conclusion {
            ensemble,
            decision,
            catches_at_most,
            estimate,
            leaderboard,
            skipped,
            folds,
            validation,
            validation_rows: self
                .splits()
                .iter()
                .flat_map(|own| &own.validation)
                .copied()
                .collect(),
            ending,
            record,
        })
    }

    /// As [`crate::Jury::blend`], for one candidate alone.
    fn pick_one(&self, library: &Library) -> (Blend, Vec<f64>) {
        const FINALISTS: usize = 12;
        let (metric, Truth { task, positive, y, weights, .. }) = (self.request.metric, &self.truth);
        let loss = |estimate: Option<Estimate>| estimate.map(|own| metric.to_loss(own.score));
        let overall = |at: &usize| loss(self.candidates[*at].scores().and_then(|s| s.metric));
        let mut finalists: Vec<usize> = (0..self.candidates.len()).collect();
        finalists.retain(|&at| self.request.choice.admits(&self.candidates[at].ran.recipe));
        finalists.sort_by(|a, b| {
            overall(a).unwrap_or(f64::MAX).total_cmp(&overall(b).unwrap_or(f64::MAX))
        });
        finalists.truncate(FINALISTS);

        let outputs = |at: usize, rows: &Range<usize>| {
            &library.outputs[at][rows.start * task.outputs()..rows.end * task.outputs()]
        };
        let by_fold = finalists.par_iter().map(|&at| {
            let decisions = self.jury().decisions(&library.outputs[at]);
            let losses = self.ranges.iter().map(|rows| {
                let [y, weights] = [y, weights].map(|all| all[rows.clone()].to_vec());
                let decisions = decisions.get(rows.clone()).unwrap_or_default();
                let truth = Truth::new(*task, *positive, y, weights, None);
                loss(truth.estimate(metric, outputs(at, rows), decisions)).unwrap_or(0.0)
            });
            (at, losses.collect())
        });
        let by_fold: Vec<(usize, Vec<f64>)> = by_fold.collect();
        let held_out = self.ranges.iter().enumerate().flat_map(|(fold, rows)| {
            let elsewhere = |losses: &[f64]| losses.iter().sum::<f64>() - losses[fold];
            let best = by_fold.iter().min_by(|a, b| elsewhere(&a.1).total_cmp(&elsewhere(&b.1)));
            outputs(best.map_or(0, |best| best.0), rows)
        });
        (Blend { weights: vec![(finalists[0], 1.0)], sharpness: 1.0 }, held_out.copied().collect())
    }

    /// Makes a cap on false positives hold for the finished model's own answers too, and says how
    /// many positives it then flags. A refitted tree has other leaves than the folds' had: one may
    /// lie just over the threshold, or none may reach it.
    fn tighten(&self, decision: &mut Decision, ensemble: &Ensemble) -> Option<f64> {
        const MOST_ROWS: usize = 50_000;
        let (Decision::Threshold { class, at_least }, Policy::MaxFalsePositiveRate(rate), 1) =
            (decision, &self.request.policy, ensemble.models().count())
        else {
            return None;
        };
        let rows = self.data.weighty_rows();
        let rows = Vec::from_iter(rows.iter().copied().step_by(rows.len().div_ceil(MOST_ROWS)));
        let outputs = predict_all(ensemble, &self.data.x.select(&rows), 2);
        let is_negative = |&row: &u32| self.data.y[row as usize] as usize != *class;
        let own = outputs[*class..].iter().copied().step_by(2).zip(rows.iter().map(is_negative));
        *at_least = at_least.max(threshold_under(*rate, own.clone()));
        let positives = own.filter(|row| !row.1);
        let flagged = positives.clone().filter(|row| row.0 >= *at_least).count();
        Some(flagged as f64 / positives.count().max(1) as f64)
    }
}
