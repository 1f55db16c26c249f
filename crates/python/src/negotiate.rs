//! Bargaining and contract nets. Settings and outcomes cross the border as JSON.

use std::path::PathBuf;

use gumption::{
    ReadOptions, Result, Run,
    negotiate::{self, Market, Outcome, Scenario, Settings},
};
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::{
    explain::Page,
    work::{duration, interruptible, parse},
};

/// The settings, the seconds and the seed.
type Terms = (String, Option<f64>, u64);

#[pyclass(frozen, module = "gumption._native")]
pub struct Negotiation {
    outcome: Outcome,
    #[pyo3(get)]
    notes: Vec<String>,
}

fn held(
    py: Python,
    (settings, seconds, seed): Terms,
    scenario: impl FnOnce(&Settings, &Run) -> Result<(Scenario, Vec<String>)> + Send,
) -> PyResult<Negotiation> {
    let settings: Settings = parse(&settings)?;
    interruptible(py, None, None, |run| {
        let run = run.with_seed(seed).within(duration(seconds.unwrap_or(f64::INFINITY)));
        let (scenario, notes) = scenario(&settings, &run)?;
        Ok(Negotiation { outcome: scenario.negotiate(&settings, &run)?, notes })
    })
}

#[pymethods]
impl Negotiation {
    #[staticmethod]
    fn read(py: Python, paths: Vec<PathBuf>, terms: Terms) -> PyResult<Self> {
        held(py, terms, |settings, run| {
            negotiate::read(&paths, settings, &ReadOptions::default(), run)
        })
    }

    #[staticmethod]
    fn bargain(py: Python, dispute: &str, terms: Terms) -> PyResult<Self> {
        let dispute = parse(dispute)?;
        held(py, terms, |_, _| Ok((Scenario::Dispute(dispute), Vec::new())))
    }

    #[staticmethod]
    fn allocate(
        py: Python,
        costs: PyReadonlyArray2<f64>,
        tasks: Vec<String>,
        agents: Vec<String>,
        capacities: Vec<usize>,
        terms: Terms,
    ) -> PyResult<Self> {
        let costs = costs.as_slice()?.to_vec();
        held(py, terms, |settings, _| {
            Ok((
                Scenario::Market(Market {
                    tasks,
                    agents,
                    costs,
                    capacities,
                    maximise: settings.maximize,
                }),
                Vec::new(),
            ))
        })
    }

    fn document(&self, in_full: bool) -> String {
        self.outcome.document(in_full).to_string()
    }

    fn summary(&self) -> String {
        self.outcome.summary()
    }

    fn page(&self) -> Page {
        Page(self.outcome.page())
    }
}
