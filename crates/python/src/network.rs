//! A network of the user's own layers.

use std::{path::PathBuf, sync::Mutex, time::Duration};

use gumption::{
    Device, Run,
    nn::{self, Architecture, Examples, Inputs, Loss, Trainer, Training, Weights},
};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::{
    explain::write,
    work::{Raise, duration, here_if, interruptible, kept_on_interrupt, parse, tell},
};

/// A prediction with so few multiplications is not worth waking the pool for.
const FEW_TERMS: usize = 1 << 22;

type Floats<'py> = Bound<'py, PyArray1<f32>>;
type Tensors<'py> = Vec<(String, Vec<usize>, Floats<'py>)>;

#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f32>),
    Bytes(PyReadonlyArray1<'py, u8>),
}

impl Cells<'_> {
    fn inputs(&self) -> PyResult<Inputs<'_>> {
        Ok(match self {
            Self::Numbers(cells) => Inputs::Numbers(cells.as_slice()?),
            Self::Bytes(cells) => Inputs::Bytes(cells.as_slice()?),
        })
    }
}

/// `gumption.nn._network.Lesson`.
#[derive(FromPyObject)]
pub struct Lesson<'py> {
    inputs: Cells<'py>,
    targets: PyReadonlyArray1<'py, f32>,
    weights: Option<PyReadonlyArray1<'py, f32>>,
    train: PyReadonlyArray1<'py, u32>,
    validation: PyReadonlyArray1<'py, u32>,
    training: String,
    seed: u64,
    seconds: Option<f64>,
    checkpoint: Option<PathBuf>,
}

#[pyclass(frozen, module = "gumption._native")]
pub struct Network(pub nn::Network);

fn tensors(py: Python<'_>, weights: Weights) -> Tensors<'_> {
    weights
        .into_iter()
        .map(|(name, (shape, cells))| (name, shape, PyArray1::from_vec(py, cells)))
        .collect()
}

pub fn device(name: &str) -> PyResult<Device> {
    name.parse().map_err(gumption::Error::Usage).raise()
}

#[pymethods]
impl Network {
    #[new]
    fn new(architecture: &str, seed: u64) -> PyResult<Self> {
        let Architecture { input, layers } = parse(architecture)?;
        nn::Network::new(&input, layers, seed).map(Self).raise()
    }

    #[staticmethod]
    fn from_safetensors(bytes: &[u8]) -> PyResult<Self> {
        nn::Network::from_safetensors(bytes).map(Self).raise()
    }

    fn to_safetensors(&self) -> Vec<u8> {
        self.0.to_safetensors()
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        write(&path, &self.0.to_safetensors())
    }

    fn with_safetensors(&self, bytes: &[u8]) -> PyResult<Self> {
        let mut network = self.0.clone();
        network.load_safetensors(bytes).map(|()| Self(network)).raise()
    }

    /// As JSON.
    #[getter]
    fn architecture(&self) -> String {
        serde_json::to_string(self.0.architecture()).unwrap_or_default()
    }

    #[getter]
    fn shapes(&self) -> (&[usize], &[usize]) {
        (&self.0.architecture().input, self.0.output())
    }

    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    fn head(&self, layers: usize) -> PyResult<Self> {
        self.0.head(layers).map(Self).raise()
    }

    fn weights<'py>(&self, py: Python<'py>) -> Tensors<'py> {
        tensors(py, self.0.weights())
    }

    fn with_weights(
        &self,
        given: Vec<(String, Vec<usize>, PyReadonlyArray1<f32>)>,
    ) -> PyResult<Self> {
        let (weights, mut network) = (
            given
                .into_iter()
                .map(|(name, shape, cells)| (name, (shape, cells.as_array().to_vec()))),
            self.0.clone(),
        );
        network.set_weights(&weights.collect()).map(|()| Self(network)).raise()
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        cells: Cells,
        device_name: &str,
        threads: Option<usize>,
    ) -> PyResult<Floats<'py>> {
        let (inputs, device, width) = (cells.inputs()?, device(device_name)?, self.0.inputs());
        let (count, fill) =
            (inputs.cells() / width, |at: usize, out: &mut [f32]| inputs.copy(at * width, out));
        let is_brief = count * (self.0.multiplications() + width) <= FEW_TERMS;
        Ok(PyArray1::from_vec(
            py,
            here_if(is_brief, py, threads, |run| self.0.predict_each(count, device, run, &fill))?,
        ))
    }

    /// The outputs, the loss, and its gradients for the inputs and the weights.
    fn gradients<'py>(
        &self,
        py: Python<'py>,
        inputs: PyReadonlyArray1<f32>,
        targets: PyReadonlyArray1<f32>,
        loss: &str,
        device_name: &str,
    ) -> PyResult<(Floats<'py>, f64, Floats<'py>, Tensors<'py>)> {
        let (inputs, targets, loss, device): (_, _, Loss, _) =
            (inputs.as_slice()?, targets.as_slice()?, parse(loss)?, device(device_name)?);
        let found =
            interruptible(py, None, None, |_| self.0.gradients(inputs, targets, loss, device))?;
        Ok((
            PyArray1::from_vec(py, found.outputs),
            found.loss,
            PyArray1::from_vec(py, found.inputs),
            tensors(py, found.weights),
        ))
    }

    /// The trained network, its history as JSON, any warning, and any exception that ended it early.
    fn fit(
        &self,
        py: Python,
        lesson: Lesson,
        threads: Option<usize>,
        tick: Py<PyAny>,
    ) -> PyResult<(Self, String, Option<String>, Option<PyErr>)> {
        let (training, Lesson { seed, seconds, checkpoint, .. }): (Training, _) =
            (parse(&lesson.training)?, &lesson);
        let examples = Examples {
            weights: lesson.weights.as_ref().map(|own| own.as_slice()).transpose()?,
            train: Some(lesson.train.as_slice()?),
            validation: lesson.validation.as_slice()?,
            ..Examples::new(lesson.inputs.inputs()?, lesson.targets.as_slice()?)
        };
        let state = Mutex::default();
        let ((network, history), raised) =
            kept_on_interrupt(py, threads, (&tick, &state), |cancel| {
                let run = Run::default()
                    .cancelled_by(cancel.clone())
                    .within(seconds.map_or(Duration::MAX, duration));
                let mut trainer = Trainer::new(&self.0, examples, &training, *seed)?;
                let progress = |history: &nn::History| tell(&state, gumption_cli::losses(history));
                gumption::with_checkpoint(checkpoint.as_deref(), &progress, |watcher| {
                    trainer.finish_watched(watcher, &run)
                })?;
                Ok((trainer.network()?, trainer.history().clone()))
            })?;
        Ok((
            Self(network),
            serde_json::to_string(&history).unwrap_or_default(),
            history.warning(),
            raised,
        ))
    }
}
