//! More cases for a model that goes on learning, and fresh errors for any model's intervals.

mod history;
mod lesson;

use std::path::Path;

use gumption_automl::{CapCheck, Decision, Errors};
use gumption_core::{Error, Result, Run, ensure, words::listed};
use gumption_model::{Dataset, Fold, Matrix, Predictor, Signature, pick};
use gumption_read::ReadOptions;
use gumption_table::Table;
use rayon::prelude::*;

use crate::{
    Model, Remarks, Sample,
    problem::{find, numbers_at},
};
pub use history::Drift;
pub(crate) use history::History;
pub use lesson::{NewWords, Update, Updated};

impl Model {
    fn is_online(&self) -> bool {
        self.0.ensemble.models().all(|own| own.2.learner().is_online())
    }

    /// Fails, with their names, if any of its members cannot go on learning.
    pub fn check_updatable(&self) -> Result<()> {
        let stuck = self.0.ensemble.models().filter(|own| !own.2.learner().is_updatable());
        let mut stuck = Vec::from_iter(stuck.map(|own| format!("`{}`", own.0)));
        stuck.dedup();
        let help = "help: learn it again with --updatable";
        ensure!(
            stuck.is_empty(),
            Input,
            "{} cannot go on learning\n{help}",
            listed(stuck.into_iter())
        );
        ensure!(
            self.0.history.is_some() || self.is_online(),
            Input,
            "this model does not record how many rows it learned from\n{help}"
        );
        Ok(())
    }

    /// Its cap on false positives, with the class that it flags and the least probability of that.
    fn cap(&self) -> Option<(f64, usize, f64)> {
        let Decision::Threshold { class, at_least } = *self.decision() else { return None };
        Some((self.0.history.as_ref()?.cap?, class, at_least))
    }

    /// Learns from more rows that are already features. Rows whose `y` is NaN are passed over.
    /// Returns how many it learned from. After an error it may have learned some; see [`Update`].
    pub fn update_features(
        &mut self,
        x: &Matrix,
        y: &[f64],
        weights: Option<&[f64]>,
        run: &Run,
    ) -> Result<usize> {
        self.check_updatable()?;
        if self.0.encoder.has_codes() {
            self.0.encoder.take_as_codes(x)?;
        }
        self.0.encoder.check(x)?;
        let (classes, rows) = (self.0.target.classes.len(), x.rows());
        ensure!(
            y.len() == rows && weights.is_none_or(|own| own.len() == rows),
            Input,
            "every row needs a target and a weight"
        );
        let is_valid = |&y: &f64| {
            y.is_nan() || (y.is_finite() && (classes == 0 || (y >= 0.0 && y < classes as f64)))
        };
        let name = &self.0.target.column;
        ensure!(
            y.iter().all(is_valid),
            Input,
            "`{name}` has a value that is infinite, or not one of the model's classes"
        );
        let weights = weights.unwrap_or_default();
        ensure!(
            weights.iter().all(|own| own.is_finite() && *own >= 0.0),
            Input,
            "weights must be zero or more"
        );
        let weight = |row: u32| weights.get(row as usize).copied().unwrap_or(1.0);
        let rows = Vec::from_iter(
            (0..rows as u32).filter(|&row| !y[row as usize].is_nan() && weight(row) > 0.0),
        );
        if rows.is_empty() {
            return Ok(0);
        }
        let signature =
            Signature { features: self.0.encoder.features(), task: self.0.target.task() };
        let x = if rows.len() == x.rows() { x.slice(0..x.rows()) } else { x.select(&rows) };
        let mut data = Dataset::new(x, pick(y, &rows), signature)?;
        data.weights = Some(Vec::from_iter(rows.iter().map(|&row| weight(row))))
            .filter(|all| all.iter().any(|&own| own != 1.0));
        data.terms = self.0.encoder.terms();
        let all = Vec::from_iter(0..rows.len() as u32);
        let (fold, earlier) =
            (Fold::new(&data, &all, &[]), self.0.history.as_ref().map_or(0.0, |own| own.weight));

        // What was measured and recorded was another model.
        (self.0.errors, self.0.record, self.0.memo) = Default::default();
        self.0.history.iter_mut().for_each(|own| own.weight += fold.weight());
        let models = Vec::from_iter(
            self.0.ensemble.members.iter_mut().flat_map(|member| &mut member.models),
        );
        models.into_par_iter().enumerate().try_for_each(|(at, model)| {
            model.learn_more(&fold, earlier, &run.with_seed(run.seed().wrapping_add(at as u64)))
        })?;
        Ok(rows.len())
    }

    /// The features of a table to learn more from. Its new labels become levels.
    pub fn admit(&mut self, table: &Table) -> Result<Matrix<'static>> {
        self.check_updatable()?;
        self.0.encoder.admit(table);
        Ok(self.0.encoder.encode(table)?.0)
    }

    /// As [`Model::update_features`], from a table that has the target and perhaps weights.
    pub fn update(&mut self, table: &Table, weight: Option<&str>, run: &Run) -> Result<usize> {
        let ((y, weights), x) = (self.answers_in(table, 0, weight)?, self.admit(table)?);
        self.update_features(&x, &y, weights.as_deref(), run)
    }

    /// The targets and any weights of a table, above which its file has some rows.
    fn answers_in(
        &self,
        table: &Table,
        above: usize,
        weight: Option<&str>,
    ) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
        let (target, rows) = (self.target(), Vec::from_iter(0..table.rows() as u32));
        let column = find(table, &target.column)?;
        let y = target.encode(column)?;
        if let Some(row) = y.iter().position(|y| y.is_infinite()) {
            let cause = match column.values.to_levels().get(row) {
                Some(label) if !target.classes.is_empty() => format!(
                    "is not one of the model's classes: {label:?}\nhelp: it knows {}; a new class needs `learn` again, on the old rows and the new",
                    listed(target.classes.iter().map(|class| format!("{class:?}")))
                ),
                _ => "is infinite".into(),
            };
            return Err(Error::Input(format!(
                "the target in data row {} {cause}",
                above + row + 1
            )));
        }
        Ok((
            y,
            weight.map(|name| numbers_at(table, above, name, "weight", &rows, 0.0)).transpose()?,
        ))
    }

    /// As [`Update::file`], in place, for those who want only the number of rows.
    pub fn update_file(
        &mut self,
        path: &Path,
        weight: Option<&str>,
        reading: &ReadOptions,
        run: &Run,
    ) -> Result<(usize, Remarks)> {
        let Updated { model, rows, notes, .. } =
            Update { weight: weight.map(Into::into), label: None }
                .file(self, path, reading, run)?;
        *self = model;
        Ok((rows, Remarks { notes, ..Remarks::default() }))
    }

    /// Checks any cap on false positives on rows from which it did not learn, and raises its threshold if need be.
    pub fn check_cap(&mut self, Sample { cases, .. }: &Sample) -> Option<CapCheck> {
        let (rate, class, old) = self.cap()?;
        let outputs = self.pipeline().outputs(&cases.x);
        let rows = outputs.chunks(2).zip(&cases.y).filter(|own| own.1.is_finite());
        let check = CapCheck::new(
            rate,
            old,
            &Vec::from_iter(rows.map(|(own, &y)| (own[class], y as usize != class))),
        );
        self.0.decision = Decision::Threshold { class, at_least: check.threshold };
        Some(check)
    }

    /// Measures its errors afresh, for [`Model::reach`], on rows from which it did not learn.
    /// Returns how many of them had a target.
    pub fn calibrate(&mut self, Sample { cases, .. }: &Sample) -> Result<usize> {
        let rows: Vec<u32> =
            (0..cases.y.len() as u32).filter(|&row| cases.y[row as usize].is_finite()).collect();
        ensure!(
            !rows.is_empty(),
            Input,
            "no row has a known `{}` to measure errors on",
            self.target().column
        );
        let y: Vec<f64> = rows.iter().map(|&row| cases.y[row as usize]).collect();
        self.0.errors = Errors::measure(
            self.target().task(),
            &y,
            &self.pipeline().outputs(&cases.x.select(&rows)),
        );
        Ok(rows.len())
    }
}
