//! From a finished search to a model and its report.

use gumption_automl::{Errors, Planner, Validation};
use gumption_core::{Result, ensure, words};
use gumption_model::file::size;

use super::Problem;
use crate::{
    Evidence, Learned, Model, Outcomes, Report, evaluate::Evaluator, model::Content,
    update::History,
};

/// The rows on which a report questions the model.
const PAGE_ROWS: usize = 1000;

/// The most that a file's header, field names and small parts take; and each class adds some.
const TRIMMING_BYTES: usize = 1000;
const CLASS_BYTES: usize = 30;

impl Problem {
    /// The bytes that are left of a file's once all but its members are in it.
    pub(super) fn room_for_members(&self, most: usize) -> Result<usize> {
        let (task, rules) = (self.target.task(), self.rules.as_ref().map(|own| &own.0));
        let known =
            (&self.schema, &self.encoder, &self.target, &self.background, &self.cases, rules);
        // A table of costs is stored twice, and once as text.
        let taken = size(&known)
            + 4 * size(&self.policy)
            + Errors::most_bytes(task, self.data.rows())
            + CLASS_BYTES * task.outputs()
            + TRIMMING_BYTES;
        ensure!(
            most > taken + TRIMMING_BYTES,
            Usage,
            "--max-size leaves no room for a model: its columns, typical rows and errors take {}",
            words::size(taken)
        );
        Ok(most - taken)
    }

    /// Builds the model from a finished search, and tests it.
    pub fn finish(self, planner: Planner) -> Result<Learned> {
        let (metric, found) = (self.metric(), planner.conclude()?);
        let Validation { truth, outputs, decisions } = &found.validation;
        let (rules, breaches) = self.rules.unzip();
        let model = Model(Content {
            rules,
            decision: found.decision,
            record: serde_json::to_string(&found.record).unwrap_or_default(),
            errors: Errors::measure(truth.task, &truth.y, outputs),
            background: Some(self.background),
            cases: self.cases,
            history: Some(History::of(&self.data).validated(&found.validation, &self.policy)),
            ..Content::new(Some(self.schema), self.encoder, self.target, found.ensemble)
        });
        let confusion = if decisions.is_empty() { Vec::new() } else { truth.confusion(decisions) };
        let mut evaluator = Evaluator::of(&model, self.options.weight.as_deref());
        evaluator.know_only(&self.data.y);
        self.test.iter().try_for_each(|table| evaluator.add(table, &model.predict(table)?))?;
        let test = (!self.test.is_empty()).then(|| evaluator.finish(Vec::new())).transpose()?;
        let target = model.target();
        let mut outcomes = Outcomes::of(&confusion, target, model.decision());
        outcomes.true_positive_rate =
            outcomes.true_positive_rate.map(|rate| rate.min(found.catches_at_most.unwrap_or(1.0)));
        let report = Report {
            target: target.column.clone(),
            task: target.task().name(),
            classes: target.classes.clone(),
            positive: target.positive_class().map(str::to_owned),
            metric,
            score: found.estimate.score,
            interval: found.estimate.interval,
            test,
            items: None,
            rows: self.data.rows(),
            rows_without_target: self.rows_without_target,
            validation_rows: truth.y.len(),
            folds: found.folds,
            columns: model.encoder().columns(),
            set_aside: self.set_aside,
            leaderboard: found.leaderboard,
            skipped: found.skipped,
            decision: model.decision().clone(),
            policy: self.policy,
            outcomes,
            model: model.is_readable().then(|| model.readout()).transpose()?,
            mislabelled: self.places.map_or(Vec::new(), |places| {
                places.suspects(
                    &found.validation,
                    &found.validation_rows,
                    target,
                    self.options.mislabelled,
                )
            }),
            rules: breaches,
            ending: found.ending,
            notes: self.notes,
            warnings: self.warnings,
        };
        let rows = (0..self.data.rows() as u32).step_by(self.data.rows().div_ceil(PAGE_ROWS) | 1);
        let rows = self.data.x.select(&rows.collect::<Vec<_>>());
        let evidence =
            Evidence { description: self.description, validation: found.validation, rows };
        Ok(Learned { model, report, evidence })
    }
}
