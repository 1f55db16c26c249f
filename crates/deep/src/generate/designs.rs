//! The layers of autoencoders, generators and critics.

use gumption_media::PictureLayout;
use gumption_neural::{
    Activation::{Gelu, LeakyRelu, Logistic, Relu},
    Layer,
};

use super::codec::Codec;
use crate::unbiased;

/// Pictures are halved twice on the way in, so their sides must be multiples of this.
pub(super) const GRAIN: usize = 4;
const FILTERS: usize = 16;
/// The rows that a critic judges together.
const PACK: usize = 2;
const GUMBEL_TEMPERATURE: f32 = 0.2;

/// An input shape and the layers that follow it.
pub(super) type Stack = (Vec<usize>, Vec<Layer>);

fn hidden_width(codec: &Codec) -> usize {
    codec.width().next_power_of_two().clamp(128, 256)
}

/// The last layers of a network that gives rows.
fn row_outputs(codec: &Codec, gumbel: Option<f32>) -> [Layer; 2] {
    let numbers = (codec.numbers() > 0).then(|| (codec.numbers(), Vec::new()));
    let choices = codec.choices().map(|width| (width, vec![Layer::Softmax { gumbel }]));
    [Layer::dense(codec.width()), Layer::Columns(numbers.into_iter().chain(choices).collect())]
}

/// From a picture to a quarter of its size, flattened.
fn shrinking() -> Vec<Layer> {
    let halve = |filters| Layer::Convolution {
        filters,
        kernel: 4,
        stride: 2,
        padding: 1,
        bias: true,
        weight_norm: false,
    };
    vec![halve(FILTERS), LeakyRelu.into(), halve(2 * FILTERS), LeakyRelu.into(), Layer::Flatten]
}

/// From a code to a picture.
fn growing(PictureLayout { height, width, channels }: PictureLayout) -> Vec<Layer> {
    let small = vec![height / GRAIN, width / GRAIN, 2 * FILTERS];
    let mut layers = vec![
        Layer::dense(small.iter().product()),
        Layer::Reshape(small),
        Layer::BatchNorm,
        Relu.into(),
    ];
    // Each convolution makes four pixels at once, and so works at a quarter of the size.
    layers.extend([
        unbiased(4 * FILTERS, 3, 1),
        Layer::DepthToSpace(2),
        Layer::BatchNorm,
        Relu.into(),
    ]);
    layers.extend([Layer::convolution(4 * channels, 3), Layer::DepthToSpace(2), Logistic.into()]);
    layers
}

fn shape(layout: PictureLayout) -> Vec<usize> {
    vec![layout.height, layout.width, layout.channels]
}

/// An autoencoder of rows, and the number of its layers that make the code.
pub(super) fn row_autoencoder(codec: &Codec, code: usize) -> (Vec<Stack>, usize) {
    let hidden = [
        Layer::dense(hidden_width(codec) / 2),
        Gelu.into(),
        Layer::dense(hidden_width(codec) / 2),
        Gelu.into(),
    ];
    let layers = [&hidden[..], &[Layer::dense(code)], &hidden, &row_outputs(codec, None)].concat();
    (vec![(vec![codec.width()], layers)], hidden.len() + 1)
}

pub(super) fn picture_autoencoder(layout: PictureLayout, code: usize) -> (Vec<Stack>, usize) {
    (
        vec![(shape(layout), [shrinking(), vec![Layer::dense(code)], growing(layout)].concat())],
        shrinking().len() + 1,
    )
}

/// A generator of rows and its critic.
pub(super) fn row_pair(codec: &Codec, code: usize) -> [Stack; 2] {
    let dense = Layer::dense(hidden_width(codec));
    let block = [dense.clone(), Layer::BatchNorm, LeakyRelu.into()];
    let generator = [&block[..], &block, &row_outputs(codec, Some(GUMBEL_TEMPERATURE))].concat();
    let critic = vec![
        Layer::Noise(0.1),
        dense.clone(),
        LeakyRelu.into(),
        dense,
        LeakyRelu.into(),
        Layer::dense(1),
    ];
    [(vec![code], generator), (vec![PACK * codec.width()], critic)]
}

pub(super) fn picture_pair(layout: PictureLayout, code: usize) -> [Stack; 2] {
    let critic = [
        vec![Layer::Noise(0.05)],
        shrinking(),
        vec![Layer::dense(4 * FILTERS), LeakyRelu.into(), Layer::dense(1)],
    ]
    .concat();
    [(vec![code], growing(layout)), (shape(layout), critic)]
}
