//! One trip of a batch through some layers: where its values, weights and gradients are.

use gumption_core::{Error, Result, ensure};

use super::Layer;
use crate::{
    engine::{ALIGNMENT, Grid, Op, Plan, Sink},
    formula::SUM,
    tensor::{Start, Tensor},
};

/// The most cells in one example at any layer, and in one table of taps.
const MOST_CELLS: usize = 1 << 24;
/// The most weights, and the most cells for one example's whole trip.
const MOST_IN_ALL: usize = 1 << 28;
const MOST_AXES: usize = 4;

/// The number of cells in a shape, unless it has none or too many.
pub(crate) fn cells_in(shape: &[usize]) -> Result<usize> {
    let cells = shape.iter().try_fold(1usize, |cells, &length| cells.checked_mul(length));
    ensure!(cells != Some(0), Usage, "a size is zero");
    cells.filter(|&cells| cells <= MOST_CELLS).ok_or_else(|| {
        Error::Usage(format!("{shape:?} is more than the limit of {MOST_CELLS} cells"))
    })
}

/// A tensor of weights on a machine.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Parameter {
    pub cells: Grid,
    /// The same as `cells` when nothing is being learned, and then unused.
    pub gradient: Grid,
}

/// What passes from one layer to the next.
#[derive(Debug, Clone)]
pub(crate) struct Value {
    /// Of one example.
    pub shape: Vec<usize>,
    /// Contiguous, with a column for each place on the last axis.
    pub cells: Grid,
    /// The next layer fills this, if anything before it learns. This layer may then overwrite it.
    pub gradient: Option<Grid>,
    /// Whether the next layer may overwrite the cells.
    pub is_spare: bool,
    /// A bias that is still to be added, in the hope that an activation will do so on its way.
    pub bias: Option<Parameter>,
}

impl Value {
    /// Examples that must be left as they are.
    pub fn input(shape: &[usize], cells: Grid, gradient: Option<Grid>) -> Self {
        Self { shape: Vec::new(), cells, gradient, is_spare: false, bias: None }
            .reshaped(shape.into())
    }

    pub fn reshaped(self, shape: Vec<usize>) -> Self {
        let widen = |grid: Grid| grid.with_width(shape[shape.len() - 1]);
        Self { cells: widen(self.cells), gradient: self.gradient.map(widen), shape, ..self }
    }

    pub fn channels(&self) -> usize {
        self.cells.columns
    }

    /// Every axis but the last.
    pub fn places(&self) -> &[usize] {
        &self.shape[..self.shape.len() - 1]
    }
}

/// What only a training pass has.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Learning {
    /// Laid out as the weights are.
    pub gradients: Grid,
    /// The cell whose bits choose this step's random numbers.
    pub seed: Grid,
    /// The cell by which dropout and noise are multiplied.
    pub strength: Grid,
}

#[derive(Debug)]
pub(crate) struct Pass<'a> {
    pub plan: &'a mut Plan,
    pub batch: usize,
    pub learning: Option<Learning>,
    /// The tensors met so far.
    pub tensors: Vec<Tensor>,
    weights: Grid,
    /// Each layer's backward operations, the first layer's first.
    backward: Vec<Vec<Op>>,
    /// The current layer's place, as PyTorch's `Sequential` would name it.
    name: String,
}

impl<'a> Pass<'a> {
    pub fn new(
        plan: &'a mut Plan,
        batch: usize,
        weights: Grid,
        learning: Option<Learning>,
    ) -> Self {
        Self {
            plan,
            batch,
            learning,
            tensors: Vec::new(),
            weights,
            backward: Vec::new(),
            name: String::new(),
        }
    }

    /// Lists the forward operations of some layers.
    pub fn through(&mut self, layers: &[Layer], mut x: Value) -> Result<Value> {
        ensure!(
            (1..=MOST_AXES).contains(&x.shape.len()),
            Usage,
            "an example must have 1 to {MOST_AXES} axes"
        );
        let mut order: Vec<usize> = (0..layers.len()).collect();
        for at in 1..layers.len() {
            // The largest value is the largest after a rising function too, which then has less to do.
            if matches!(layers[at - 1..=at], [Layer::Activation(own), Layer::MaxPool { .. }] if own.is_rising())
            {
                order.swap(at - 1, at);
            }
        }
        let outer = self.name.clone();
        for at in order {
            self.name = format!("{outer}{at}.");
            let shape = x.shape.clone();
            x = self.layer(&layers[at], x).map_err(|cause| match cause {
                Error::Usage(cause) if !cause.starts_with("layer ") => Error::Usage(format!(
                    "layer {outer}{at} ({}), given {shape:?}: {cause}",
                    layers[at].kind()
                )),
                other => other,
            })?;
        }
        self.name = outer;
        Ok(self.with_bias_added(x))
    }

    /// The same for one of several stacks within a layer.
    pub fn through_part(&mut self, part: &str, layers: &[Layer], x: Value) -> Result<Value> {
        let outer = self.name.clone();
        self.name = format!("{outer}{part}.");
        let y = self.through(layers, x);
        self.name = outer;
        y
    }

    fn layer(&mut self, layer: &Layer, x: Value) -> Result<Value> {
        ensure!(self.plan.cells / self.batch <= MOST_IN_ALL, Usage, "the network is too large");
        let takes_bias = matches!(layer, Layer::Activation(_) | Layer::MaxPool { .. });
        let x = if takes_bias { x } else { self.with_bias_added(x) };
        match *layer {
            Layer::Dense { units, bias, weight_norm } => self.dense(x, units, bias, weight_norm),
            Layer::Convolution { filters, kernel, stride, padding, bias, weight_norm } => {
                self.convolution(x, filters, [kernel, stride, padding], bias, weight_norm)
            }
            Layer::Embedding { levels, width } => self.embedding(x, levels, width),
            Layer::MaxPool { size, stride } => self.pool(x, size, stride, true),
            Layer::AveragePool { size, stride } => self.pool(x, size, stride, false),
            Layer::GlobalAverage => self.global_average(x),
            Layer::Upsample(factor) => self.upsample(x, factor),
            Layer::DepthToSpace(side) => self.depth_to_space(x, side),
            Layer::BatchNorm => self.batch_norm(x),
            Layer::LayerNorm => self.layer_norm(x),
            Layer::Scale => self.scale(x),
            Layer::Activation(activation) => Ok(self.activation(x, activation)),
            Layer::Blended(activation) => self.blended(x, activation),
            Layer::Softmax { gumbel } => self.softmax(x, gumbel),
            Layer::Dropout(rate) => self.dropout(x, rate),
            Layer::Noise(spread) => self.noise(x, spread),
            Layer::Jitter { shift, mirror } => self.jitter(x, shift, mirror),
            Layer::Recurrent { cell, units, sequences } => {
                self.recurrent(x, cell, units, sequences)
            }
            Layer::Periodic { waves } => self.periodic(x, waves),
            Layer::Spectrum { size, hop, bands } => self.spectrum(x, size, hop, bands),
            Layer::Residual { ref layers, ref shortcut } => self.residual(x, layers, shortcut),
            Layer::Columns(ref branches) => self.columns(x, branches),
            Layer::Reshape(ref shape) => self.reshape(x, shape.clone()),
            Layer::Flatten => {
                let cells = x.shape.iter().product();
                self.reshape(x, vec![cells])
            }
            Layer::ChannelsFirst => self.channels_first(x),
        }
    }

    fn with_bias_added(&mut self, x: Value) -> Value {
        if let Some(bias) = x.bias {
            self.plan.map(SUM, [x.cells, bias.cells], [], [x.cells.into()]);
            self.backward(x.gradient, |plan, dy| plan.copy(dy, Sink::ColumnSums(bias.gradient)));
        }
        Value { bias: None, ..x }
    }

    /// The next tensor of weights, with PyTorch's name and shape. See [`Tensor::stored`].
    pub fn parameter(
        &mut self,
        name: &str,
        shape: &[usize],
        stored: [usize; 3],
        start: Start,
    ) -> Result<Parameter> {
        let cells = shape
            .iter()
            .try_fold(1usize, |cells, &length| cells.checked_mul(length))
            .unwrap_or(usize::MAX);
        let at = self.tensors.last().map_or(0, |last| last.cells().end.next_multiple_of(ALIGNMENT));
        ensure!(cells > 0, Usage, "a size is zero");
        ensure!(
            cells.saturating_add(at) <= MOST_IN_ALL,
            Usage,
            "it passes the limit of {MOST_IN_ALL} weights"
        );
        self.tensors.push(Tensor {
            name: format!("{}{name}", self.name),
            shape: shape.into(),
            at,
            stored,
            start,
        });
        let within = |all: Grid| Grid::new(all.block, all.start + at, cells / stored[2], stored[2]);
        Ok(Parameter {
            cells: within(self.weights),
            gradient: within(self.learning.map_or(self.weights, |own| own.gradients)),
        })
    }

    /// The same for one weight to a column.
    pub fn vector(&mut self, name: &str, length: usize, start: Start) -> Result<Parameter> {
        self.parameter(name, &[length], [1, 1, length], start)
    }

    /// Room for a layer's output. It has a gradient if that layer or an earlier one `learns`.
    pub fn output(&mut self, shape: Vec<usize>, learns: bool) -> Result<Value> {
        ensure!(shape.len() <= MOST_AXES, Usage, "an example may have up to {MOST_AXES} axes");
        let cells = self.plan.grid(self.batch, cells_in(&shape)?);
        let gradient = (learns && self.learning.is_some()).then(|| self.plan.like(cells));
        Ok(Value { is_spare: true, ..Value::input(&shape, cells, gradient) })
    }

    /// The output of a layer that works cell by cell, in the room of its input where that is free.
    pub fn in_place(&mut self, x: &Value) -> Value {
        let cells = if x.is_spare { x.cells } else { self.plan.like(x.cells) };
        Value { cells, is_spare: true, bias: None, ..x.clone() }
    }

    /// Lists a layer's backward operations, if its output has a gradient.
    pub fn backward(&mut self, gradient: Option<Grid>, work: impl FnOnce(&mut Plan, Grid)) {
        self.backward.extend(gradient.map(|gradient| self.plan.aside(|plan| work(plan, gradient))));
    }

    /// The backward operations of all layers so far, in the order in which they run.
    pub fn into_backward(self) -> Vec<Op> {
        self.backward.into_iter().rev().flatten().collect()
    }
}
