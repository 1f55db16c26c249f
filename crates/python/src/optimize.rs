//! Studies, asked and told a batch at a time.

use std::path::PathBuf;

use gumption::optimize::{self, Optimiser, Plan, Summary};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    explain::Page,
    work::{Raise, here_if, json, os_error, parse},
};

#[pyclass(module = "gumption._native")]
pub struct Study(optimize::Study);

#[pyclass(frozen, module = "gumption._native")]
pub struct StudySummary(Plan, Summary);

/// Row `at` of an array that may be absent.
fn row<'a>(array: &'a Option<PyReadonlyArray2<f64>>, at: usize) -> PyResult<&'a [f64]> {
    let Some(array) = array else { return Ok(&[]) };
    let width = array.as_array().ncols();
    let cells = array.as_slice()?.get(at * width..(at + 1) * width);
    cells.ok_or_else(|| PyValueError::new_err("there are fewer scores than trials"))
}

#[pymethods]
impl Study {
    #[new]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        optimize::Study::from_bytes(data).raise().map(Self)
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        (self.0.to_bytes(),)
    }

    #[staticmethod]
    fn begin(plan: &str, checkpoint: Option<PathBuf>) -> PyResult<Self> {
        let plan = parse(plan)?;
        let study = match checkpoint {
            Some(path) => optimize::Study::resume(plan, &path),
            None => optimize::Study::new(plan),
        };
        study.raise().map(Self)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(&path).map_err(os_error)
    }

    /// The numbers and the points of at most `most` trials, numbered below `limit`.
    fn ask<'py>(
        &mut self,
        py: Python<'py>,
        limit: u64,
        most: usize,
    ) -> PyResult<(Vec<u64>, Bound<'py, PyArray2<f64>>)> {
        let search = &mut self.0.search;
        let (numbers, points): (Vec<_>, Vec<_>) = here_if(true, py, None, |_| {
            let trials = std::iter::from_fn(|| search.ask_below(limit).trial()).take(most);
            Ok(trials.map(|own| (own.id, own.candidate)).unzip())
        })?;
        let shape = [numbers.len(), search.space().width()];
        Ok((numbers, PyArray1::from_vec(py, points.concat()).reshape(shape)?))
    }

    fn tell(
        &mut self,
        py: Python,
        numbers: Vec<u64>,
        values: Option<PyReadonlyArray2<f64>>,
        constraints: Option<PyReadonlyArray2<f64>>,
        behaviours: Option<PyReadonlyArray2<f64>>,
    ) -> PyResult<()> {
        let score = |at| {
            Ok(self.0.plan().score(
                row(&values, at)?,
                row(&constraints, at)?,
                row(&behaviours, at)?,
            ))
        };
        let scores = (0..numbers.len()).map(score).collect::<PyResult<Vec<_>>>()?;
        here_if(true, py, None, |_| {
            numbers.into_iter().zip(scores).try_for_each(|(id, own)| self.0.search.tell(id, own))
        })
    }

    /// Whether a generation has ended with the target met, so that workers' speeds change nothing.
    fn has_reached(&self, target: f64) -> bool {
        self.0.search.is_between_generations() && self.0.has_reached(target)
    }

    /// The trials that have scores, and how many of them failed.
    fn counts(&self) -> (u64, u64) {
        (self.0.search.trials(), self.0.search.failures())
    }

    fn rivals(&self) -> PyResult<Vec<String>> {
        Ok(self.0.plan().rivals().raise()?.into_iter().map(String::from).collect())
    }

    fn summary(&self) -> StudySummary {
        StudySummary(self.0.plan().clone(), self.0.summary())
    }
}

#[pymethods]
impl StudySummary {
    fn document(&self) -> PyResult<String> {
        json(&self.1)
    }

    /// The points of the best trial, the front and the archive, in that order.
    fn points(&self) -> Vec<&[f64]> {
        let Summary { best, front, archive, .. } = &self.1;
        best.iter().chain(front).chain(archive).map(|own| &*own.point).collect()
    }
}

/// The places of the summaries from best to worst, and a page about them all.
#[pyfunction]
pub fn rank_studies(studies: Vec<PyRef<StudySummary>>) -> PyResult<(Vec<usize>, Page)> {
    let plan = &studies.first().ok_or_else(|| PyValueError::new_err("there are no studies"))?.0;
    let merit = optimize::merit(plan, &Vec::from_iter(studies.iter().map(|own| &own.1)));
    let mut order = Vec::from_iter(0..studies.len());
    order.sort_by(|&a, &b| merit(&studies[a].1).total_cmp(&merit(&studies[b].1)));
    let ranked = Vec::from_iter(order.iter().map(|&at| studies[at].1.clone()));
    Ok((order, Page(optimize::page(plan, &ranked, &[]))))
}

#[pyfunction]
pub fn hypervolume(losses: PyReadonlyArray2<f64>, reference: Vec<f64>) -> PyResult<f64> {
    let rows = Vec::from_iter(losses.as_slice()?.chunks(reference.len().max(1)));
    Ok(optimize::hypervolume(&rows, &reference))
}
