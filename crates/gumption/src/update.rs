//! More cases for a model that goes on learning, and fresh errors for any model's intervals.

use std::path::Path;

use gumption_automl::{Errors, Recipe};
use gumption_core::{Error, Result, Run, ensure, words::counted};
use gumption_model::{Matrix, Predictor};
use gumption_read::ReadOptions;
use gumption_table::{Kind, Table};

use crate::{
    Model, Remarks, Sample,
    files::name_of,
    problem::{find, numbers_at},
};

impl Model {
    fn check_online(&self) -> Result<()> {
        let Some((member, ..)) = self.0.ensemble.models().find(|own| !own.2.learner().is_online())
        else {
            return Ok(());
        };
        let online: Vec<&str> =
            Recipe::all().iter().filter(|own| own.is_online()).map(Recipe::name).collect();
        Err(Error::Input(format!(
            "`{member}` cannot go on learning\nhelp: learn with --single and --learners {}",
            online.join(",")
        )))
    }

    /// Learns from more rows that are already features, one at a time. Rows whose `y` is NaN are
    /// passed over. Returns how many it learned from. If the run ends, it keeps those so far.
    pub fn update_features(
        &mut self,
        x: &Matrix,
        y: &[f64],
        weights: Option<&[f64]>,
        run: &Run,
    ) -> Result<usize> {
        self.check_online()?;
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
        let mut learned = 0;
        for (at, row) in x.iter().enumerate() {
            let weight = weights.get(at).copied().unwrap_or(1.0);
            if !y[at].is_nan() && weight > 0.0 {
                run.check()?;
                // What was measured and recorded was another model.
                (self.0.errors, self.0.record, self.0.memo) = Default::default();
                let models =
                    self.0.ensemble.members.iter_mut().flat_map(|member| &mut member.models);
                models.for_each(|model| model.update(row, y[at], weight));
                learned += 1;
            }
        }
        Ok(learned)
    }

    /// The features of a table to learn more from. Its new labels become levels.
    pub fn admit(&mut self, table: &Table) -> Result<Matrix<'static>> {
        self.check_online()?;
        self.0.encoder.admit(table);
        Ok(self.0.encoder.encode(table)?.0)
    }

    /// As [`Model::update_features`], from a table that has the target and perhaps weights.
    pub fn update(&mut self, table: &Table, weight: Option<&str>, run: &Run) -> Result<usize> {
        self.update_batch(table, 0, weight, run)
    }

    fn update_batch(
        &mut self,
        table: &Table,
        above: usize,
        weight: Option<&str>,
        run: &Run,
    ) -> Result<usize> {
        let (target, rows) = (self.target(), Vec::from_iter(0..table.rows() as u32));
        let y = target.encode(find(table, &target.column)?)?;
        if let Some(row) = y.iter().position(|y| y.is_infinite()) {
            let cause = if target.classes.is_empty() {
                "is infinite"
            } else {
                "is not one of the model's classes"
            };
            return Err(Error::Input(format!(
                "the target in data row {} {cause}",
                above + row + 1
            )));
        }
        let weights =
            weight.map(|name| numbers_at(table, above, name, "weight", &rows, 0.0)).transpose()?;
        let x = self.admit(table)?;
        self.update_features(&x, &y, weights.as_deref(), run)
    }

    /// As [`Model::update`], streaming a file in bounded memory. The path `-` is standard input.
    pub fn update_file(
        &mut self,
        path: &Path,
        weight: Option<&str>,
        reading: &ReadOptions,
        run: &Run,
    ) -> Result<(usize, Remarks)> {
        self.check_online()?;
        let (reader, mut above, mut learned) = (self.clone(), 0, 0);
        let more = weight.map(|name| (name, Kind::Number)).into_iter();
        let mut notes = reader.read_with(path, more, true, reading, run, &mut |table| {
            learned += self.update_batch(table, above, weight, run)?;
            above += table.rows();
            Ok(())
        })?;
        let target = &self.target().column;
        ensure!(learned > 0, Input, "{}: no row has a `{target}` to learn from", name_of(path));
        if learned < above {
            notes.push(format!(
                "passed over {} without a target or weight",
                counted(above - learned, "row")
            ));
        }
        Ok((learned, Remarks { notes, ..Remarks::default() }))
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
