//! Short tours.

use std::{path::PathBuf, sync::Mutex};

use gumption::{
    ReadOptions, Run,
    optimize::tours::{self, Atlas, Cities, Options, Tour},
};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use serde_json::json;

use crate::{
    explain::Page,
    frame::Typing,
    input::Input,
    work::{Raise, duration, interruptible, json, kept_on_interrupt, pooled, tell},
};

#[pyclass(frozen, module = "gumption._native")]
pub struct TourAtlas(Atlas);

const NAME: &str = "the cities";

#[pymethods]
impl TourAtlas {
    #[staticmethod]
    fn read(py: Python, path: PathBuf, columns: Vec<String>) -> PyResult<Self> {
        let read = |run: &Run| tours::read(path, &columns, &ReadOptions::default(), run);
        interruptible(py, None, None, read).map(Self)
    }

    #[staticmethod]
    fn table(py: Python, x: Input, names: Vec<String>, columns: Vec<String>) -> PyResult<Self> {
        let rows = x.rows()?;
        pooled(py, None, || {
            let typing = Typing { keep_numbers: true, ..Typing::default() };
            let (table, _) = typing.table(rows.into_columns(Some(&names)))?;
            tours::from_table(NAME.into(), &table, &columns).map(Self)
        })
    }

    #[staticmethod]
    fn matrix(distances: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let cities =
            Cities::from_matrix(distances.as_array().nrows(), distances.as_slice()?.to_vec());
        let (labels, notes) = (Vec::new(), Vec::new());
        Ok(Self(Atlas { name: NAME.into(), cities: cities.raise()?, labels, notes }))
    }

    /// The tours as JSON with the best first, and their page. With no method, all are compared.
    fn solve(
        &self,
        py: Python,
        how: (Option<String>, bool, Option<u64>),
        budget: (Option<f64>, Option<usize>, u64),
        show: Py<PyAny>,
    ) -> PyResult<(String, Page, Option<PyErr>)> {
        let ((method, is_unpolished, trials), (seconds, threads, seed)) = (how, budget);
        let method = method.map(|own| own.parse()).transpose().raise()?;
        let (options, state) = (Options { method, is_unpolished, trials }, Mutex::default());
        let usual = if trials.is_some() { duration(f64::INFINITY) } else { tours::USUAL_TIME };
        let run = Run::seeded(seed).within(seconds.map_or(usual, duration));
        let ((found, notes), raised) = kept_on_interrupt(py, threads, (&show, &state), |cancel| {
            let (cities, run) = (&self.0.cities, run.cancelled_by(cancel.clone()));
            let progress = |length| tell(&state, format!("length {length}"));
            match method {
                None => Ok(tours::compare(cities, &options, &run, &progress)),
                _ => Ok((vec![tours::solve(cities, &options, &run, &progress)?], Vec::new())),
            }
        })?;
        let entry = |tour: &Tour| {
            let Tour { order, length, status, method, trials, .. } = tour;
            json!({ "order": order, "length": length, "status": status, "method": method,
                "trials": trials, "seconds": tour.seconds() })
        };
        let tours = Vec::from_iter(found.iter().map(entry));
        let notes = [&self.0.notes[..], &notes].concat();
        let document = json!({ "tours": tours, "labels": self.0.labels, "notes": notes });
        Ok((json(&document)?, Page(self.0.page(&found)), raised))
    }
}
