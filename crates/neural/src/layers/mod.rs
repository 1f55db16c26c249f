//! The layers. Each is one function that lists its forward and backward operations on a [`Pass`].

mod activation;
mod combine;
mod linear;
mod normalise;
mod pass;
mod periodic;
mod random;
mod recurrent;
mod spectrum;
mod window;

use serde::{Deserialize, Serialize};

pub use activation::Activation;
pub(crate) use activation::softmax_totals;
pub(crate) use pass::{Learning, Pass, Value, cells_in};
pub use recurrent::Cell;

/// One step of a network.
///
/// An example is `[features]`, `[steps, channels]` or `[height, width, channels]`. Windows slide
/// over every axis but the last, and the other layers work along the last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum Layer {
    /// Weighted sums. With `weight_norm`, each unit's length is learned apart from its direction.
    Dense {
        units: usize,
        bias: bool,
        weight_norm: bool,
    },
    /// Weighted sums over a sliding window, in one dimension or two, with zeros as padding.
    Convolution {
        filters: usize,
        kernel: usize,
        stride: usize,
        padding: usize,
        bias: bool,
        weight_norm: bool,
    },
    /// Adds an axis: a learned vector for each whole number below `levels`, and zeros for any other.
    Embedding {
        levels: usize,
        width: usize,
    },
    MaxPool {
        size: usize,
        stride: usize,
    },
    AveragePool {
        size: usize,
        stride: usize,
    },
    /// Each channel's mean over all places.
    GlobalAverage,
    /// Repeats each place this many times along each axis.
    Upsample(usize),
    /// Spreads each pixel's channels over a square of this side, row by row, as ONNX's operator does.
    DepthToSpace(usize),
    BatchNorm,
    LayerNorm,
    /// A learned factor for each feature.
    Scale,
    Activation(Activation),
    /// A learned blend of each feature and its activation.
    Blended(Activation),
    /// Probabilities. With a `gumbel` temperature, training draws a soft sample from them instead.
    Softmax {
        gumbel: Option<f32>,
    },
    /// While training, zeroes this share of the cells.
    Dropout(f32),
    /// While training, adds normal noise of this spread.
    Noise(f32),
    /// While training, moves each picture by up to `shift` pixels, and may mirror it left to right.
    Jitter {
        shift: usize,
        mirror: bool,
    },
    /// Gives its state at every step if `sequences`, and else at the last.
    Recurrent {
        cell: Cell,
        units: usize,
        sequences: bool,
    },
    /// Each feature, and three learned sums of `waves` cosines of it.
    Periodic {
        waves: usize,
    },
    /// The logarithm of each channel's power in `bands` mel bands, over frames of `size` steps.
    Spectrum {
        size: usize,
        hop: usize,
        bands: usize,
    },
    /// The sum of two stacks over the same input. An empty shortcut is the input itself.
    Residual {
        layers: Vec<Layer>,
        shortcut: Vec<Layer>,
    },
    /// Deals features among stacks, each taking the next so many, and joins their flattened outputs.
    Columns(Vec<(usize, Vec<Layer>)>),
    Reshape(Vec<usize>),
    Flatten,
    /// Moves the last axis to the front, as PyTorch has it before flattening.
    ChannelsFirst,
}

impl Layer {
    /// A dense layer with a bias.
    pub fn dense(units: usize) -> Self {
        Self::Dense { units, bias: true, weight_norm: false }
    }

    /// A convolution with a bias, whose odd kernel leaves the size as it was.
    pub fn convolution(filters: usize, kernel: usize) -> Self {
        Self::Convolution {
            filters,
            kernel,
            stride: 1,
            padding: kernel / 2,
            bias: true,
            weight_norm: false,
        }
    }

    /// The largest value of each window, with no overlap.
    pub fn max_pool(size: usize) -> Self {
        Self::MaxPool { size, stride: size }
    }

    /// A recurrent layer that gives its last state.
    pub fn recurrent(cell: Cell, units: usize) -> Self {
        Self::Recurrent { cell, units, sequences: false }
    }

    /// Some layers, with their input added to their output.
    pub fn residual(layers: Vec<Self>) -> Self {
        Self::Residual { layers, shortcut: Vec::new() }
    }

    /// Its kind, as the model file spells it.
    pub fn kind(&self) -> String {
        match serde_json::to_value(self).unwrap_or_default() {
            serde_json::Value::Object(both) => both.keys().cloned().collect(),
            word => word.as_str().unwrap_or_default().into(),
        }
    }
}

impl From<Activation> for Layer {
    fn from(activation: Activation) -> Self {
        Self::Activation(activation)
    }
}
