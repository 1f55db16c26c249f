//! Candidate elimination.

use gumption::{Attribute, Boundaries};
use pyo3::prelude::*;

use crate::work::{Raise, parse};

type Example = Vec<Option<String>>;

#[pyclass(module = "gumption._native")]
pub struct VersionSpace(gumption::VersionSpace);

#[pymethods]
impl VersionSpace {
    #[new]
    fn new(attributes: &str) -> PyResult<Self> {
        gumption::VersionSpace::new(&parse::<Vec<Attribute>>(attributes)?).map(Self).raise()
    }

    fn add(&mut self, example: Example, is_member: bool) -> PyResult<()> {
        self.0.add(&example, is_member).raise()
    }

    fn classify(&self, example: Example) -> PyResult<String> {
        Ok(format!("{:?}", self.0.classify(&example).raise()?).to_lowercase())
    }

    fn choose(&self, py: Python, candidates: Vec<Example>) -> PyResult<Option<usize>> {
        Ok(py.detach(|| self.0.choose(&candidates)).raise()?.map(|best| best.0))
    }

    /// As JSON.
    fn boundaries(&self, py: Python) -> String {
        py.detach(|| serde_json::to_string(&Boundaries::of(&self.0)).unwrap_or_default())
    }
}
