//! The networks that are tried, for any size of example and at any width.

use gumption_core::{Error, Result};
use gumption_neural::{Activation::Relu, Cell, Layer};
use serde::{Deserialize, Serialize};

use crate::unbiased;

/// Pooling stops when a picture's shorter side, or a sequence, is down to this.
const SMALLEST: [usize; 2] = [4, 8];
/// A longer picture or sequence is first thinned by a stride.
const LONGEST: [usize; 2] = [40, 128];
/// The most steps that a recurrent layer is given.
const RECURRENT_STEPS: usize = 32;
const SHORTEST_FOR_SPECTRUM: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Design {
    Cnn,
    MirroredCnn,
    SpectrumCnn,
    Gru,
    Lstm,
}

impl Design {
    pub fn name(self) -> &'static str {
        ["cnn", "mirrored_cnn", "spectrum_cnn", "gru", "lstm"][self as usize]
    }

    pub fn family(self) -> &'static str {
        if matches!(self, Self::Gru | Self::Lstm) { "recurrent" } else { "convolutional" }
    }

    /// Those for examples of a shape, or if there are `names`, those learners and families.
    pub fn choose(shape: &[usize], names: &[String]) -> Result<Vec<Self>> {
        let mut all = match *shape {
            [steps, _] if steps >= SHORTEST_FOR_SPECTRUM => {
                vec![Self::SpectrumCnn, Self::Cnn, Self::Gru, Self::Lstm]
            }
            [_, _] => vec![Self::Cnn, Self::Gru, Self::Lstm],
            _ => vec![Self::Cnn, Self::MirroredCnn],
        };
        let is_called = |own: &Self, name: &String| {
            [own.name(), own.family(), "neural"].contains(&&*name.trim().replace('-', "_"))
        };
        if let Some(name) = names.iter().find(|name| !all.iter().any(|own| is_called(own, name))) {
            let known: Vec<_> = all.iter().map(|own| own.name()).collect();
            return Err(Error::Usage(format!(
                "`{name}` is not a learner for such data; choose from {}",
                known.join(", ")
            )));
        }
        all.retain(|own| names.is_empty() || names.iter().any(|name| is_called(own, name)));
        Ok(all)
    }

    /// `width` is the filters of its first convolution.
    pub fn layers(self, shape: &[usize], width: usize, outputs: usize) -> Vec<Layer> {
        let mut layers = match (self, shape) {
            (Self::SpectrumCnn, _) => spectral(shape[0], width),
            (Self::Gru, _) => recurrent(shape[0], width, Cell::Gru),
            (Self::Lstm, _) => recurrent(shape[0], width, Cell::Lstm),
            (_, &[steps, _]) => temporal(steps, width),
            _ => pictorial([shape[0], shape[1]], width, self == Self::MirroredCnn),
        };
        layers.push(Layer::dense(outputs));
        layers
    }
}

/// Pooling comes straight after the convolution, so that the rest has less to do.
fn block(filters: usize, kernel: usize, stride: usize, pool: usize) -> Vec<Layer> {
    let pool = (pool > 1).then(|| Layer::max_pool(pool));
    [unbiased(filters, kernel, stride)]
        .into_iter()
        .chain(pool)
        .chain([Layer::BatchNorm, Relu.into()])
        .collect()
}

fn pictorial([height, width]: [usize; 2], filters: usize, mirror: bool) -> Vec<Layer> {
    let (mut side, mut stage) = (height.min(width), 0);
    let mut layers =
        vec![Layer::Jitter { shift: (side + 6) / if mirror { 12 } else { 18 }, mirror }];
    while side > LONGEST[0] {
        layers.extend(block(filters, 3, 2, 1));
        side = side.div_ceil(2);
    }
    while stage == 0 || side > SMALLEST[0] {
        let (own, pool) = (filters << stage.min(2), if side > SMALLEST[0] { 2 } else { 1 });
        layers.extend(block(own, 3, 1, pool));
        if stage == 1 {
            layers.push(Layer::residual(block(own, 3, 1, 1)));
        }
        (side, stage) = (side / pool, stage + 1);
    }
    layers.extend([Layer::Flatten, Layer::Dropout(0.2)]);
    layers
}

/// Thins a long sequence to at most `most` steps, and says how many are left.
fn thinned(mut steps: usize, most: usize, filters: usize) -> (Vec<Layer>, usize) {
    let mut layers = Vec::new();
    if steps > LONGEST[1] {
        let stride = (steps / LONGEST[1]).clamp(1, 16);
        layers.extend(block(filters, 4 * stride + 1, stride, 2));
        steps = steps.div_ceil(stride) / 2;
    }
    while steps > most {
        let pool = if steps > 8 * most { 4 } else { 2 };
        layers.extend(block(2 * filters, 5, 1, pool));
        steps /= pool;
    }
    (layers, steps)
}

fn temporal(steps: usize, filters: usize) -> Vec<Layer> {
    let thin = thinned(steps, 2 * SMALLEST[1], filters).0;
    [thin, block(2 * filters, 5, 1, 1), block(4 * filters, 3, 1, 1), vec![Layer::GlobalAverage]]
        .concat()
}

fn spectral(steps: usize, filters: usize) -> Vec<Layer> {
    let size = (steps / 32).next_power_of_two().clamp(128, 512);
    let hop = (size / 2).max(steps / LONGEST[1]);
    let spectrum = vec![Layer::Spectrum { size, hop, bands: (size / 4).min(64) }, Layer::BatchNorm];
    [spectrum, temporal((steps - size) / hop + 1, filters)].concat()
}

fn recurrent(steps: usize, filters: usize, cell: Cell) -> Vec<Layer> {
    let thin =
        thinned(steps, if steps > 2 * RECURRENT_STEPS { RECURRENT_STEPS } else { steps }, filters)
            .0;
    // The last state alone learns slowly of anything that happened long before.
    let states = Layer::Recurrent { cell, units: 2 * filters, sequences: true };
    [thin, vec![states, Layer::GlobalAverage, Layer::Dropout(0.1)]].concat()
}
