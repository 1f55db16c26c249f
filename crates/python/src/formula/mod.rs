//! Formulas for tables, and typed genetic programming.

mod genetic;

use std::sync::Mutex;

use gumption::{
    Result, Run,
    formula::{self, Found, Progress},
};
use gumption_model::file;
use numpy::PyArray1;
use pyo3::{prelude::*, types::PyBytes};
use serde::Deserialize;

pub use self::genetic::ProgramEvolution;
use crate::{
    explain::Page,
    frame::Typing,
    input::{Input, Labels},
    model::{Model, surprise},
    work::{Raise, duration, json, kept_on_interrupt, parse, pooled, tell},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    options: formula::Options,
    names: Vec<String>,
    seconds: Option<f64>,
    seed: u64,
    threads: Option<usize>,
}

#[pyclass(frozen, module = "gumption._native")]
pub struct FoundFormula(Found);

#[pymethods]
impl FoundFormula {
    /// For unpickling.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        file::unseal_as("formulas", bytes).map(Self).raise()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &file::seal_as("formulas", &self.0)),)
    }

    /// What was found, and any exception that cut the search short.
    #[staticmethod]
    fn search(
        py: Python,
        x: Input,
        labels: Labels,
        request: &str,
        tick: Py<PyAny>,
    ) -> PyResult<(Self, Option<PyErr>)> {
        let Request { options, names, seconds, seed, threads } = parse(request)?;
        let (rows, answers, state) = (x.rows()?, labels.answers(), Mutex::default());
        let run = Run::seeded(seed).within(duration(seconds.unwrap_or(f64::INFINITY)));
        let (found, raised) = kept_on_interrupt(py, threads, (&tick, &state), |cancel| {
            let typing = Typing { keep_numbers: true, ..Typing::default() };
            let (table, notes) = typing.table(rows.into_columns(Some(&names)))?;
            let progress = |now: Progress| tell(&state, now.to_string());
            let mut found = formula::fit(
                &table,
                answers,
                &options,
                &run.cancelled_by(cancel.clone()),
                &progress,
            )?;
            found.notes.splice(..0, notes);
            Ok(found)
        })?;
        Ok((Self(found), raised))
    }

    /// The report, as JSON.
    fn report(&self) -> PyResult<String> {
        json(&self.0.report())
    }

    fn with_choice(&self, place: usize) -> PyResult<Self> {
        self.0.clone().with_choice(place).map(Self).raise()
    }

    /// The predictions, and what the user should know of how the rows were taken.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Input,
        names: Vec<String>,
        threads: Option<usize>,
    ) -> PyResult<(Bound<'py, PyArray1<f64>>, Vec<String>)> {
        let rows = x.rows()?;
        let (values, notes) = pooled(py, threads, || -> Result<_> {
            let typing = Typing { known: Some(self.0.schema()), ..Typing::default() };
            let (table, mut notes) = typing.table(rows.into_columns(Some(&names)))?;
            let (values, unseen) = self.0.predict(&table)?;
            notes.extend(unseen.iter().map(surprise));
            Ok((values, notes))
        })?;
        Ok((PyArray1::from_vec(py, values), notes))
    }

    fn model(&self) -> Model {
        Model::new(self.0.model())
    }

    fn page(&self) -> Page {
        Page(self.0.page())
    }
}
