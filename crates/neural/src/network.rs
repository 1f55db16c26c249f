//! Layers with their weights.

use gumption_core::{Error, Result, check_memory, ensure, random};
use gumption_model::{file, packed};
use serde::{Deserialize, Serialize};

use crate::{
    Device, Layer, Weights,
    engine::{ALIGNMENT, Block, Grid, Plan, Sharing},
    layers::{Pass, Value, cells_in},
    tensor::{self, Tensor},
};

/// The note in a safetensors file that holds an [`Architecture`].
const NOTE: &str = "gumption";

/// A network without its weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    /// The shape of one example.
    pub input: Vec<usize>,
    /// The layers, first to last.
    pub layers: Vec<Layer>,
}

/// What follows from an architecture.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Outline {
    pub tensors: Vec<Tensor>,
    pub output: Vec<usize>,
    /// The memory that one example needs on its way through.
    pub cells: usize,
    /// The multiplications in its matrix products.
    pub terms: usize,
}

impl Architecture {
    fn outline(&self) -> Result<Outline> {
        ensure!(!self.input.is_empty(), Usage, "the input needs a shape");
        let mut plan = Plan::new(Sharing::OneThread);
        let x = Value::input(&self.input, plan.grid(1, cells_in(&self.input)?), None);
        let mut pass = Pass::new(&mut plan, 1, Grid::new(Block::Given, 0, 1, 1), None);
        let output = pass.through(&self.layers, x)?.shape;
        let tensors = pass.tensors;
        Ok(Outline { tensors, output, cells: plan.cells, terms: plan.terms })
    }
}

impl Outline {
    /// The length of the weights, with the gaps that align each tensor.
    fn length(&self) -> usize {
        self.tensors.last().map_or(1, |last| last.cells().end).next_multiple_of(ALIGNMENT)
    }
}

/// A stack of layers and its weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Network {
    architecture: Architecture,
    #[serde(with = "packed")]
    pub(crate) weights: Vec<f32>,
    #[serde(skip)]
    pub(crate) outline: Outline,
}

#[derive(Deserialize)]
struct Stored {
    architecture: Architecture,
    #[serde(with = "packed")]
    weights: Vec<f32>,
}

impl TryFrom<Stored> for Network {
    type Error = Error;

    fn try_from(Stored { architecture, weights }: Stored) -> Result<Self> {
        let outline = architecture.outline()?;
        file::intact(
            weights.len() == outline.length(),
            "a network's weights do not fit its layers",
        )?;
        Ok(Self { architecture, weights, outline })
    }
}

impl Network {
    /// A network for examples of this shape, with random weights drawn as PyTorch draws them.
    pub fn new(input: &[usize], layers: Vec<Layer>, seed: u64) -> Result<Self> {
        let architecture = Architecture { input: input.into(), layers };
        let outline = architecture.outline()?;
        check_memory("the network", 4.0 * outline.length() as f64)?;
        let mut weights = vec![0.0; outline.length()];
        tensor::initialise(&outline.tensors, &mut weights, &mut random::generator(seed));
        Ok(Self { architecture, weights, outline })
    }

    /// Its input and layers.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The shape of one example's outputs.
    pub fn output(&self) -> &[usize] {
        &self.outline.output
    }

    /// The numbers in one example.
    pub fn inputs(&self) -> usize {
        self.architecture.input.iter().product()
    }

    /// The numbers that it gives for one.
    pub fn outputs(&self) -> usize {
        self.output().iter().product()
    }

    /// The number of its weights.
    pub fn size(&self) -> usize {
        self.outline.tensors.iter().map(|own| own.cells().len()).sum()
    }

    /// The multiplications in the matrix products of one example's forward pass.
    pub fn multiplications(&self) -> usize {
        self.outline.terms
    }

    /// An estimate of one training step, good to a factor of two.
    pub fn step_seconds(&self, batch: usize, device: Device, threads: usize) -> f64 {
        let Outline { terms, cells, .. } = self.outline;
        let one_core = batch as f64 * (terms as f64 * 8e-11 + cells as f64 * 6e-10)
            + self.weights.len() as f64 * 2e-9
            + 2e-5;
        if device == Device::Cuda {
            4e-4 + one_core / 100.0
        } else {
            one_core / (threads.min(8) as f64).powf(0.85)
        }
    }

    /// A network of its first so many layers, with their weights.
    pub fn head(&self, layers: usize) -> Result<Self> {
        let Architecture { input, layers: all } = &self.architecture;
        ensure!(layers <= all.len(), Usage, "the network has only {} layers", all.len());
        let architecture = Architecture { input: input.clone(), layers: all[..layers].into() };
        let outline = architecture.outline()?;
        Ok(Self { weights: self.weights[..outline.length()].into(), architecture, outline })
    }

    /// Its weights, with the names and shapes that they would have in PyTorch's `Sequential`.
    pub fn weights(&self) -> Weights {
        tensor::export(&self.outline.tensors, &self.weights)
    }

    /// Replaces all its weights.
    pub fn set_weights(&mut self, weights: &Weights) -> Result<()> {
        tensor::import(&self.outline.tensors, &mut self.weights, weights)
    }

    /// [`Network::weights`] as a safetensors file, with the architecture in a note.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let architecture =
            serde_json::to_string(&self.architecture).expect("an architecture is plain data");
        tensor::to_safetensors(&self.weights(), [("format", "pt".into()), (NOTE, architecture)])
    }

    /// Reads what [`Network::to_safetensors`] wrote.
    pub fn from_safetensors(bytes: &[u8]) -> Result<Self> {
        let (weights, note) = tensor::from_safetensors(bytes, NOTE)?;
        let unnamed = || {
            Error::Input("the file has weights but no layers\nhelp: build the network, and load the weights into it".into())
        };
        let Architecture { input, layers } = serde_json::from_str(&note.ok_or_else(unnamed)?)
            .map_err(|cause| file::damaged(&cause.to_string()))?;
        let mut network =
            Self::new(&input, layers, 0).map_err(|cause| file::damaged(&cause.to_string()))?;
        network.set_weights(&weights).map(|()| network)
    }

    /// Replaces all its weights with those of a safetensors file, such as PyTorch writes.
    pub fn load_safetensors(&mut self, bytes: &[u8]) -> Result<()> {
        self.set_weights(&tensor::from_safetensors(bytes, NOTE)?.0)
    }

    /// The same layers with other stored weights.
    pub(crate) fn with(&self, weights: Vec<f32>) -> Self {
        Self { architecture: self.architecture.clone(), weights, outline: self.outline.clone() }
    }

    /// Room for a batch of its inputs.
    pub(crate) fn input_in(&self, cells: Grid, gradient: Option<Grid>) -> Value {
        Value::input(&self.architecture.input, cells, gradient)
    }

    /// The number of examples in some inputs.
    pub(crate) fn examples_in(&self, cells: usize) -> Result<usize> {
        let shape = &self.architecture.input;
        ensure!(
            cells.is_multiple_of(self.inputs()),
            Input,
            "{cells} numbers are not a whole number of examples of shape {shape:?}"
        );
        Ok(cells / self.inputs())
    }
}
