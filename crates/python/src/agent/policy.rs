//! A policy, and what it remembers of its episode.

use std::{mem, path::PathBuf, sync::Mutex};

use gumption::agent::{self, Act, Actor, Memory, Policy, Report, World};
use pyo3::{IntoPyObjectExt, prelude::*};

use super::{AgentEnvironment, Budget, Source, json};
use crate::{
    explain::Page,
    work::{Raise, os_error},
};

#[pyclass(module = "gumption._native")]
pub struct AgentPolicy {
    policy: Policy,
    report: Option<Report>,
    memory: Memory,
}

impl AgentPolicy {
    pub fn new(policy: Policy, report: Option<Report>) -> Self {
        Self { policy, report, memory: Memory::default() }
    }
}

#[pymethods]
impl AgentPolicy {
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Ok(Self::new(agent::load(path).raise()?, None))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        Ok(Self::new(Policy::from_bytes(bytes).raise()?, None))
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.policy.to_bytes()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        agent::save(&self.policy, path).map_err(os_error)
    }

    #[getter]
    fn spec(&self) -> PyResult<String> {
        json(self.policy.spec())
    }

    #[getter]
    fn method(&self) -> String {
        self.policy.method().to_string()
    }

    /// How a foreign environment's spaces are laid out.
    #[getter]
    fn layout(&self) -> Option<&str> {
        if let World::Foreign(layout) = self.policy.world() { Some(layout) } else { None }
    }

    fn environment(&self) -> PyResult<AgentEnvironment> {
        self.policy.open().raise()?;
        AgentEnvironment::new(self.policy.world().clone(), Some(self.policy.spec().horizon))
    }

    fn forget(&mut self) {
        self.memory = Memory::default();
    }

    /// A number, or a list of controls.
    fn act(
        &mut self,
        py: Python,
        observation: Vec<f32>,
        reward: Option<f64>,
    ) -> PyResult<Py<PyAny>> {
        let mut actor = Actor::new(&self.policy, mem::take(&mut self.memory)).raise()?;
        reward.inspect(|&own| actor.reward(own));
        let action = actor.act(&observation).raise().and_then(|own| match own {
            Act::Choice(action) => action.into_py_any(py),
            Act::Controls(controls) => controls.into_py_any(py),
        });
        self.memory = actor.into_memory();
        action
    }

    fn scores(&self, observation: Vec<f32>) -> PyResult<Vec<f64>> {
        let mut actor = Actor::new(&self.policy, self.memory.clone()).raise()?;
        actor.act(&observation).raise()?;
        Ok(actor.scores().into())
    }

    /// The replay as JSON, and as a page.
    fn replay(
        &self,
        py: Python,
        source: Source,
        episodes: u32,
        budget: Budget,
        show: Py<PyAny>,
    ) -> PyResult<(String, Page)> {
        let policy = &self.policy;
        let (replay, raised) =
            source.work(py, budget, (&show, &Mutex::default()), &|open, run| {
                policy.replay(&mut *open()?, episodes, run)
            })?;
        raised.map_or(Ok(()), Err)?;
        Ok((json(&replay)?, Page(agent::replay_page(policy, &replay).raise()?)))
    }

    /// That of its training, unless it was loaded.
    fn page(&self) -> PyResult<Option<Page>> {
        let page = self.report.as_ref().map(|own| agent::training_page(&self.policy, own, None));
        Ok(page.transpose().raise()?.map(Page))
    }
}
