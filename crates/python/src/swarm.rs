//! Flocks and herds.

use gumption::swarm::{self, Agent, Settings};
use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::{
    explain::Page,
    work::{duration, here_if, interruptible, json, parse, pooled},
};

/// A centre and a radius.
type Circle = (f32, f32, f32);

/// The agent-steps that are quicker than waking other threads.
const BRIEF: usize = 2000;

#[pyclass(module = "gumption._native")]
pub struct Swarm(swarm::Swarm, Option<usize>);

#[pyclass(frozen, module = "gumption._native")]
pub struct SwarmOuting(swarm::Outing);

fn pairs<'a>(array: &'a PyReadonlyArray2<f32>) -> PyResult<&'a [[f32; 2]]> {
    Ok(array.as_slice()?.as_chunks().0)
}

#[pymethods]
impl Swarm {
    #[new]
    fn new(
        py: Python,
        settings: &str,
        positions: Option<PyReadonlyArray2<f32>>,
        velocities: Option<PyReadonlyArray2<f32>>,
        seed: u64,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let settings: Settings = parse(settings)?;
        let (positions, velocities) = (
            positions.as_ref().map(pairs).transpose()?,
            velocities.as_ref().map(pairs).transpose()?,
        );
        let swarm = pooled(py, threads, || match positions {
            Some(positions) => swarm::Swarm::placed(&settings, positions, velocities, seed),
            None => swarm::Swarm::new(&settings, seed),
        });
        Ok(Self(swarm?, threads))
    }

    fn step(&mut self, py: Python, steps: usize) -> PyResult<()> {
        let Self(swarm, threads) = self;
        here_if(steps.saturating_mul(swarm.settings().agents) <= BRIEF, py, *threads, |run| {
            (0..steps).try_for_each(|_| run.check().map(|()| swarm.step()))
        })
    }

    fn run(
        &mut self,
        py: Python,
        steps: Option<usize>,
        seconds: Option<f64>,
    ) -> PyResult<SwarmOuting> {
        let (Self(swarm, threads), limit) = (self, duration(seconds.unwrap_or(f64::INFINITY)));
        interruptible(py, *threads, None, |run| {
            swarm::simulate(swarm, steps, &run.within(limit), &mut |_| Ok(()))
        })
        .map(SwarmOuting)
    }

    /// A row for each agent or dog: its position, its velocity, and 1 if it is penned.
    fn rows<'py>(&self, py: Python<'py>, of_dogs: bool) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let agents = if of_dogs { self.0.dogs().into() } else { self.0.agents(usize::MAX) };
        let row = |&Agent { position: [x, y], velocity: [vx, vy], is_penned, .. }| {
            [x, y, vx, vy, is_penned.into()]
        };
        PyArray1::from_vec(py, Vec::from_iter(agents.iter().map(row)).into_flattened())
            .reshape([agents.len(), 5])
    }

    fn order(&self, py: Python) -> PyResult<String> {
        json(&pooled(py, self.1, || Ok(self.0.order()))?)
    }

    /// The field, and the pen.
    fn layout(&self) -> ((f32, f32), Option<Circle>) {
        let settings = self.0.settings();
        (
            settings.field().into(),
            settings.pen().map(|pen| (pen.centre[0], pen.centre[1], pen.radius)),
        )
    }
}

#[pymethods]
impl SwarmOuting {
    fn document(&self) -> PyResult<String> {
        json(&self.0)
    }

    fn page(&self) -> Page {
        Page(self.0.page())
    }
}
