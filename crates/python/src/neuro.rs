//! Evolved networks and their populations.
//!
//! A fitness function calls a network millions of times, so users hold this class itself, unwrapped.

use std::path::PathBuf;

use gumption::neuro::{Network, Population, Saved, State};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyBytes, PyList, PyTuple},
};

use crate::work::{Raise, os_error, parse};

/// An evolved network, with what it has remembered and learned since `reset`.
#[pyclass(module = "gumption._native")]
pub struct EvolvedNetwork {
    network: Network,
    state: State,
    heard: Vec<f32>,
}

impl From<Network> for EvolvedNetwork {
    fn from(network: Network) -> Self {
        Self { state: network.state(), heard: Vec::new(), network }
    }
}

impl EvolvedNetwork {
    fn hear(&mut self, inputs: &Bound<PyAny>) -> PyResult<()> {
        let heard = &mut self.heard;
        heard.clear();
        let mut push = |item: Bound<PyAny>| item.extract().map(|number| heard.push(number));
        if let Ok(tuple) = inputs.cast::<PyTuple>() {
            tuple.iter().try_for_each(push)?;
        } else if let Ok(list) = inputs.cast::<PyList>() {
            list.iter().try_for_each(push)?;
        } else if let Ok(array) = inputs.cast::<PyArray1<f32>>() {
            heard.extend(array.try_readonly()?.as_array());
        } else if let Ok(array) = inputs.cast::<PyArray1<f64>>() {
            heard.extend(array.try_readonly()?.as_array().iter().map(|&number| number as f32));
        } else {
            inputs.try_iter()?.try_for_each(|item| push(item?))?;
        }
        let (given, wanted) = (self.heard.len(), self.network.inputs());
        if given != wanted {
            return Err(PyValueError::new_err(format!(
                "the network takes {wanted} inputs, and was given {given}"
            )));
        }
        match self.heard.iter().position(|own| own.is_nan() || own.abs() > 1e18) {
            Some(at) => Err(PyValueError::new_err(format!(
                "input {at} is {:e}; inputs must be numbers up to 1e18",
                self.heard[at]
            ))),
            None => Ok(()),
        }
    }
}

#[pymethods]
impl EvolvedNetwork {
    #[new]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Network::from_bytes(data).raise().map(Self::from)
    }

    /// Takes one step, and gives the outputs.
    #[pyo3(signature = (inputs, /))]
    fn activate<'py>(&mut self, inputs: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        self.hear(inputs)?;
        PyList::new(inputs.py(), self.network.activate(&mut self.state, &self.heard))
    }

    /// Takes one step, and gives the place of the largest output. The network knows its choice.
    #[pyo3(signature = (inputs, /))]
    fn choose(&mut self, inputs: &Bound<PyAny>) -> PyResult<usize> {
        self.hear(inputs)?;
        Ok(self.network.choose(&mut self.state, &self.heard))
    }

    /// Tells a plastic network the reward for its last step.
    #[pyo3(signature = (reward, /))]
    fn learn(&mut self, reward: f32) {
        self.network.learn(&mut self.state, reward);
    }

    /// Forgets all that it has remembered and learned.
    fn reset(&mut self) {
        self.network.reset(&mut self.state);
    }

    /// Each link's source, neuron and weight. Place 0 is a constant 1, the inputs follow, and the outputs come last.
    fn links(&self) -> Vec<(usize, usize, f32)> {
        self.network.links().iter().map(|link| (link.from, link.to, link.weight)).collect()
    }

    /// The numbers of inputs, hidden neurons and outputs.
    #[getter]
    fn shape(&self) -> (usize, usize, usize) {
        (self.network.inputs(), self.network.hidden(), self.network.outputs())
    }

    /// Writes the network as it was born.
    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.network.save(path).map_err(os_error)
    }

    /// Reads what `save` wrote.
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        Self::from_bytes(&std::fs::read(path)?)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &self.network.to_bytes()),)
    }

    fn __repr__(&self) -> String {
        let ((inputs, hidden, outputs), links) = (self.shape(), self.network.size());
        format!("Network(inputs={inputs}, hidden={hidden}, outputs={outputs}, links={links})")
    }
}

#[pyclass(module = "gumption._native")]
pub struct NeuroPopulation(Population);

/// The best and mean fitness, the species and the evaluations.
type Generation = (f64, f64, usize, u64);

#[pymethods]
impl NeuroPopulation {
    #[new]
    fn from_bytes(data: &[u8]) -> PyResult<Self> {
        Population::from_bytes(data).raise().map(Self)
    }

    #[staticmethod]
    fn first(py: Python, settings: &str, seed: u64) -> PyResult<Self> {
        let settings = parse(settings)?;
        py.detach(|| Population::new(&settings, seed)).raise().map(Self)
    }

    fn ask(&self) -> Vec<EvolvedNetwork> {
        self.0.ask().iter().cloned().map(Into::into).collect()
    }

    fn tell(&mut self, py: Python, fitness: Vec<f64>) -> PyResult<Generation> {
        let own = py.detach(|| self.0.tell(&fitness)).raise()?;
        Ok((own.best, own.mean, own.species, own.evaluations))
    }

    fn keep_best_of(&mut self, fitness: Vec<Option<f64>>) {
        self.0.keep_best_of(&fitness);
    }

    fn champion(&self, is_latest: bool) -> Option<(EvolvedNetwork, f64)> {
        let champion = if is_latest { self.0.leader() } else { self.0.best() };
        champion.map(|(network, fitness)| (network.clone().into(), fitness))
    }

    fn history(&self) -> Vec<Generation> {
        self.0
            .history()
            .iter()
            .map(|own| (own.best, own.mean, own.species, own.evaluations))
            .collect()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(os_error)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyBytes>,) {
        (PyBytes::new(py, &self.0.to_bytes()),)
    }
}
