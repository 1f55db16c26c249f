//! A named block of weights, and its passage to and from PyTorch's layout and safetensors.

use std::{collections::BTreeMap, ops::Range};

use gumption_core::{
    Error, Result, ensure,
    random::{self, Generator, Rng},
};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

/// The shape and the cells of each tensor, by name, as PyTorch's `state_dict` has them.
pub type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

/// A tensor's first values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Constant(f32),
    /// Within this distance of zero.
    Uniform(f32),
    /// With this spread about zero.
    Normal(f32),
    /// The lengths of the columns of the tensor before.
    Lengths,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tensor {
    pub name: String,
    /// PyTorch's.
    pub shape: Vec<usize>,
    /// Its place among the network's weights.
    pub at: usize,
    /// Its taps, inputs and outputs, as stored here. PyTorch has these axes in reverse.
    pub stored: [usize; 3],
    pub start: Start,
}

impl Tensor {
    pub fn cells(&self) -> Range<usize> {
        self.at..self.at + self.stored.iter().product::<usize>()
    }

    /// Whether weight decay shrinks it, which it does not to biases, scales and statistics.
    pub fn decays(&self) -> bool {
        self.shape.len() > 1 && self.start != Start::Lengths
    }

    /// The place here of each of its cells, in PyTorch's order.
    fn places(&self) -> impl Iterator<Item = usize> {
        let (first, [taps, inputs, outputs]) = (self.at, self.stored);
        (0..self.cells().len()).map(move |at| {
            first + (at % taps * inputs + at / taps % inputs) * outputs + at / taps / inputs
        })
    }
}

pub(crate) fn initialise(tensors: &[Tensor], weights: &mut [f32], rng: &mut Generator) {
    for (at, tensor) in tensors.iter().enumerate() {
        let (earlier, own) = weights[..tensor.cells().end].split_at_mut(tensor.at);
        let columns = own.len();
        for (column, weight) in own.iter_mut().enumerate() {
            *weight = match tensor.start {
                Start::Constant(value) => value,
                Start::Uniform(reach) => reach * (2.0 * rng.random::<f32>() - 1.0),
                Start::Normal(spread) => spread * random::normal(rng) as f32,
                Start::Lengths => {
                    let down =
                        earlier[tensors[at - 1].cells()].iter().skip(column).step_by(columns);
                    down.map(|own| own * own).sum::<f32>().sqrt()
                }
            };
        }
    }
}

pub(crate) fn export(tensors: &[Tensor], weights: &[f32]) -> Weights {
    let named = |own: &Tensor| {
        (own.name.clone(), (own.shape.clone(), own.places().map(|at| weights[at]).collect()))
    };
    tensors.iter().map(named).collect()
}

/// Changes nothing unless every tensor is there, and no other.
pub(crate) fn import(tensors: &[Tensor], weights: &mut [f32], given: &Weights) -> Result<()> {
    for Tensor { name, shape, .. } in tensors {
        let (found, cells) =
            given.get(name).ok_or_else(|| Error::Input(format!("there is no tensor `{name}`")))?;
        ensure!(
            found == shape,
            Input,
            "tensor `{name}` has the shape {found:?}, and its layer needs {shape:?}"
        );
        ensure!(
            cells.len() == shape.iter().product::<usize>(),
            Input,
            "tensor `{name}` does not fill its shape"
        );
        ensure!(
            cells.iter().all(|cell| cell.is_finite()),
            Input,
            "tensor `{name}` holds a number that is not finite"
        );
    }
    for name in given.keys().filter(|name| !name.ends_with("num_batches_tracked")) {
        ensure!(
            tensors.iter().any(|own| own.name == *name),
            Input,
            "no layer has a place for tensor `{name}`"
        );
    }
    for tensor in tensors {
        tensor.places().zip(&given[&tensor.name].1).for_each(|(at, &cell)| weights[at] = cell);
    }
    Ok(())
}

pub(crate) fn to_safetensors(weights: &Weights, notes: [(&str, String); 2]) -> Vec<u8> {
    let views = weights.iter().map(|(name, (shape, cells))| {
        (
            name,
            TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(cells))
                .expect("a tensor fills its shape"),
        )
    });
    let notes = notes.into_iter().map(|(key, note)| (key.into(), note)).collect();
    safetensors::serialize(views, Some(notes)).expect("tensors can be written to memory")
}

/// The tensors of a file, and the note of this name if it has one.
pub(crate) fn from_safetensors(bytes: &[u8], note: &str) -> Result<(Weights, Option<String>)> {
    let unreadable = |cause| Error::Input(format!("this is not a whole safetensors file: {cause}"));
    let (file, (_, header)) = (
        SafeTensors::deserialize(bytes).map_err(unreadable)?,
        SafeTensors::read_metadata(bytes).map_err(unreadable)?,
    );
    fn widened<T: bytemuck::Pod>(bytes: &[u8], widen: fn(T) -> f32) -> Vec<f32> {
        bytemuck::pod_collect_to_vec(bytes).into_iter().map(widen).collect()
    }
    let read = |(name, view): (&str, TensorView)| {
        let cells = match view.dtype() {
            Dtype::F32 => bytemuck::pod_collect_to_vec(view.data()),
            Dtype::F64 => widened(view.data(), |cell: f64| cell as f32),
            Dtype::I64 => widened(view.data(), |cell: i64| cell as f32),
            Dtype::F16 => widened(view.data(), half::f16::to_f32),
            Dtype::BF16 => widened(view.data(), half::bf16::to_f32),
            other => {
                return Err(Error::Input(format!(
                    "tensor `{name}` holds {other:?}, which cannot be read"
                )));
            }
        };
        Ok((name.to_owned(), (view.shape().to_vec(), cells)))
    };
    Ok((
        file.iter().map(read).collect::<Result<_>>()?,
        header.metadata().as_ref().and_then(|notes| notes.get(note).cloned()),
    ))
}
