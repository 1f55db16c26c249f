//! Teaching a searched model more rows, and taking turns at its file.

use std::path::PathBuf;

use gumption::{Answers, Column, Error, Table, Update};
use pyo3::prelude::*;

use crate::{
    explain::{Finding, finding},
    input::{Input, Labels},
    model::Model,
    search::{WEIGHT, target_column},
    work::interruptible,
};

/// The new model, what `gumption update` would say, and notes on how the rows were taken.
#[pyfunction]
pub fn updated(
    py: Python,
    model: &Model,
    x: Input,
    labels: Labels,
    threads: Option<usize>,
) -> PyResult<(Model, Finding, Vec<String>)> {
    let (rows, Answers { y, weights, .. }, target) =
        (x.rows()?, labels.answers(), model.inner.target());
    let update = Update { weight: weights.is_some().then(|| WEIGHT.into()), label: None };
    let (updated, mut notes) = interruptible(py, threads, None, |run| {
        let (table, notes) = model.table(rows)?;
        let more = [target_column(target, y)]
            .into_iter()
            .chain(weights.map(|own| Column::numbers(WEIGHT, own)));
        let table = Table::new(table.into_columns().into_iter().chain(more).collect())
            .map_err(Error::Input)?;
        Ok((update.table(&model.inner, &table, run)?, notes))
    })?;
    notes.extend_from_slice(&updated.notes);
    let found = finding(&updated, gumption_cli::update_text(&updated), updated.before.page(target));
    Ok((Model::new(updated.model), found, notes))
}

#[pyclass(module = "gumption._native")]
pub struct Lock(Option<gumption::Lock>);

#[pymethods]
impl Lock {
    #[new]
    fn wait(py: Python, path: PathBuf) -> PyResult<Self> {
        interruptible(py, Some(1), None, |run| gumption::Lock::wait(&path, run).map(Some)).map(Self)
    }

    fn close(&mut self) {
        self.0.take();
    }
}
