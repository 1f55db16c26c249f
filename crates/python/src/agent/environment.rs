//! Our environments for Python, and Python's for us.

use std::{
    path::PathBuf,
    sync::{Mutex, OnceLock},
    time::{Duration, Instant},
};

use gumption::{
    Cancel, Error, ReadOptions, Result, Run,
    agent::{self, End, Environment, Process, Settings, Simulation, Spec, Step, World},
};
use pyo3::{
    exceptions::{PyKeyboardInterrupt, PyValueError},
    intern,
    prelude::*,
};

use super::{Budget, json, process_of, start};
use crate::{
    frame::Frame,
    work::{Raise, can_work_here, interruptible, kept_on_interrupt, parse},
};

/// The observation, the reward, and whether the episode is terminated or truncated.
type Stepped = (Vec<f32>, f64, bool, bool);
pub type Open<'a> = &'a (dyn Fn() -> Result<Box<dyn Environment + 'a>> + Sync);

#[pyclass(module = "gumption._native")]
pub struct AgentEnvironment {
    world: World,
    simulation: Simulation,
}

impl AgentEnvironment {
    pub fn new(world: World, horizon: Option<u32>) -> PyResult<Self> {
        let simulation = world.open().raise()?.with_horizon(horizon);
        simulation.spec().check().raise()?;
        Ok(Self { world, simulation })
    }

    fn observed<T>(
        &mut self,
        work: impl FnOnce(&mut Simulation, &mut [f32]) -> Result<T>,
    ) -> PyResult<(Vec<f32>, T)> {
        let mut seen = vec![0.0; self.simulation.spec().axes.len()];
        work(&mut self.simulation, &mut seen).raise().map(|own| (seen, own))
    }
}

fn stepped((seen, Step { reward, end }): (Vec<f32>, Step)) -> Stepped {
    (seen, reward, end == Some(End::Terminated), end == Some(End::Truncated))
}

#[pymethods]
impl AgentEnvironment {
    /// The environment of a name or a file, and any notes.
    #[staticmethod]
    fn read(
        py: Python,
        name: PathBuf,
        slip: Option<f64>,
        starts: Vec<String>,
        horizon: Option<u32>,
    ) -> PyResult<(Self, Vec<String>)> {
        let settings = Settings { slip, starts, tables: ReadOptions::default() };
        let (world, notes) = match name.to_str().and_then(World::named) {
            Some(_) => agent::read(&name, &settings, &Run::default()).raise()?,
            None => interruptible(py, None, None, |run| agent::read(&name, &settings, run))?,
        };
        Ok((Self::new(world, horizon)?, notes))
    }

    #[staticmethod]
    fn grid(map: String, slip: f64, horizon: Option<u32>) -> PyResult<Self> {
        Self::new(World::Grid { map, slip }, horizon)
    }

    #[staticmethod]
    fn table(
        py: Python,
        frame: &mut Frame,
        starts: Vec<String>,
        horizon: Option<u32>,
    ) -> PyResult<Self> {
        let (columns, settings) =
            (std::mem::take(&mut frame.0), Settings { starts, ..Settings::default() });
        let read = |_: &Run| {
            let columns = columns
                .into_iter()
                .map(|own| gumption::Column::new(own.name, gumption::Kind::Category, own.values));
            agent::transitions(
                &gumption::Table::new(columns.collect()).map_err(Error::Input)?,
                &settings,
            )
        };
        Self::new(World::Table(interruptible(py, None, None, read)?), horizon)
    }

    #[getter]
    fn spec(&self) -> PyResult<String> {
        json(self.simulation.spec())
    }

    #[getter]
    fn states(&self) -> Vec<String> {
        self.simulation.process().map_or(Vec::new(), |own| own.states().into())
    }

    /// Each one's chance, next state, reward, and whether it ends the episode.
    fn outcomes(&self, state: usize, action: usize) -> PyResult<Vec<(f64, u32, f64, bool)>> {
        let has_pair = |own: &&Process| {
            state < own.states().len() && action < self.simulation.spec().actions.len()
        };
        let process = self.simulation.process().filter(has_pair);
        let process =
            process.ok_or_else(|| PyValueError::new_err("there is no such state and action"))?;
        Ok(process
            .outcomes(state, action)
            .iter()
            .map(|own| (own.chance, own.next, own.reward, own.ends))
            .collect())
    }

    fn reset(&mut self, seed: u64) -> PyResult<Vec<f32>> {
        self.observed(|own, seen| own.reset(seed, seen)).map(|own| own.0)
    }

    fn place(&mut self, state: Vec<f64>) -> PyResult<Vec<f32>> {
        self.observed(|own, seen| own.place(&state, seen)).map(|own| own.0)
    }

    fn step(&mut self, action: usize) -> PyResult<Stepped> {
        self.observed(|own, seen| own.step(action, seen)).map(stepped)
    }

    fn steer(&mut self, controls: Vec<f32>) -> PyResult<Stepped> {
        self.observed(|own, seen| own.steer(&controls, seen)).map(stepped)
    }
}

/// An environment to work in.
pub enum Source {
    Ours(World, Box<Simulation>),
    Theirs(Box<Foreign>),
}

/// A `gumption.agents._adapter.Adapter`.
pub struct Foreign {
    adapter: Py<PyAny>,
    spec: Spec,
    layout: String,
    process: Option<Process>,
}

impl<'py> FromPyObject<'_, 'py> for Source {
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(ours) = given.extract::<PyRef<AgentEnvironment>>() {
            return Ok(Self::Ours(ours.world.clone(), ours.simulation.clone().into()));
        }
        let text = |name: &str| given.getattr(name)?.extract::<String>();
        let transitions: Option<String> = given.getattr("transitions")?.extract()?;
        let (spec, process): (Spec, _) =
            (parse(&text("spec")?)?, transitions.as_deref().map(process_of).transpose()?);
        let fits = |own: &Process| {
            Some(own.states().len()) == spec.states() && own.actions().len() == spec.actions.len()
        };
        if !process.as_ref().is_none_or(fits) {
            return Err(PyValueError::new_err("the environment's P does not fit its spaces"));
        }
        Ok(Self::Theirs(
            Foreign { adapter: given.to_owned().unbind(), spec, layout: text("layout")?, process }
                .into(),
        ))
    }
}

impl Source {
    pub fn world(&self) -> World {
        match self {
            Self::Ours(world, _) => world.clone(),
            Self::Theirs(own) => World::Foreign(own.layout.clone()),
        }
    }

    pub fn process(&self) -> PyResult<Process> {
        let process = match self {
            Self::Ours(_, simulation) => simulation.process(),
            Self::Theirs(own) => own.process.as_ref(),
        };
        process
            .cloned()
            .ok_or_else(|| PyValueError::new_err("the environment has no table of transitions"))
    }

    /// Does `work`, which may open the environment. What it has at Ctrl-C comes with that exception.
    pub fn work<T: Send>(
        &self,
        py: Python,
        budget: Budget,
        progress: (&Py<PyAny>, &Mutex<String>),
        work: &(dyn Fn(Open, &Run) -> Result<T> + Sync),
    ) -> PyResult<(T, Option<PyErr>)> {
        let foreign = match self {
            Self::Ours(_, simulation) => {
                let open = || Ok(simulation.clone() as Box<dyn Environment>);
                return kept_on_interrupt(py, budget.1, progress, |cancel| {
                    work(&open, &start(budget, cancel))
                });
            }
            Self::Theirs(foreign) => foreign,
        };
        let raised = OnceLock::new();
        let within = |cancel: &Cancel| {
            let link =
                Link { foreign, raised: &raised, cancel, progress, due: Instant::now(), steps: 0 };
            work(&|| Ok(Box::new(link.clone())), &start(budget, cancel))
        };
        // An environment may be tied to its thread, and keeps the interpreter busy in any case.
        let result = match can_work_here() && rayon::current_num_threads() == 1 {
            true => within(&Cancel::default()).raise().map(|own| (own, None)),
            false => kept_on_interrupt(py, Some(1), progress, within),
        };
        match (result, raised.into_inner()) {
            (Ok((own, _)), Some(raised)) if raised.is_instance_of::<PyKeyboardInterrupt>(py) => {
                Ok((own, Some(raised)))
            }
            (_, Some(raised)) => Err(raised),
            (result, None) => result,
        }
    }
}

/// A foreign environment during one piece of work. Its first exception ends the work.
#[derive(Clone)]
struct Link<'a> {
    foreign: &'a Foreign,
    raised: &'a OnceLock<PyErr>,
    cancel: &'a Cancel,
    progress: (&'a Py<PyAny>, &'a Mutex<String>),
    due: Instant,
    steps: u32,
}

impl Link<'_> {
    fn call(
        &mut self,
        observation: &mut [f32],
        call: impl FnOnce(&Bound<PyAny>) -> PyResult<Stepped>,
    ) -> Result<Step> {
        self.steps = self.steps.wrapping_add(1);
        let is_due = self.steps.is_multiple_of(16) && Instant::now() >= self.due;
        let result = Python::attach(|py| {
            if is_due {
                self.due = Instant::now() + Duration::from_millis(100);
                let state = self.progress.1.lock().map(|own| own.clone()).unwrap_or_default();
                self.progress.0.call1(py, (state,))?;
            }
            call(self.foreign.adapter.bind(py))
        });
        let (seen, reward, terminated, truncated) = result.map_err(|raised| {
            let _ = self.raised.set(raised);
            self.cancel.cancel();
            Error::Stopped
        })?;
        self.foreign.spec.check_observation(&seen)?;
        observation.copy_from_slice(&seen);
        Ok(Step {
            reward,
            end: terminated.then_some(End::Terminated).or(truncated.then_some(End::Truncated)),
        })
    }
}

impl Environment for Link<'_> {
    fn spec(&self) -> &Spec {
        &self.foreign.spec
    }

    fn reset(&mut self, seed: u64, observation: &mut [f32]) -> Result<()> {
        // NumPy's older generator takes only 32 bits.
        let reset = |own: &Bound<PyAny>| {
            own.call_method1(intern!(own.py(), "reset"), (seed as u32,))?.extract()
        };
        self.call(observation, |own| Ok((reset(own)?, 0.0, false, false))).map(drop)
    }

    fn step(&mut self, action: usize, observation: &mut [f32]) -> Result<Step> {
        self.call(observation, |own| {
            own.call_method1(intern!(own.py(), "step"), (action,))?.extract()
        })
    }

    fn steer(&mut self, controls: &[f32], observation: &mut [f32]) -> Result<Step> {
        self.call(observation, |own| {
            own.call_method1(intern!(own.py(), "steer"), (controls,))?.extract()
        })
    }

    fn process(&self) -> Option<&Process> {
        self.foreign.process.as_ref()
    }
}
