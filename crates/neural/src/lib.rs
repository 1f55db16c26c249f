//! Neural networks on the CPU and on an NVIDIA GPU.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_neural::{Activation, Device, Examples, Inputs, Layer, Network, Trainer, Training};
//!
//! let (inputs, classes) = ([0., 0., 0., 1., 1., 0., 1., 1.], [0., 1., 1., 0.]);
//! let layers = vec![Layer::dense(16), Activation::Tanh.into(), Layer::dense(2)];
//! let untrained = Network::new(&[2], layers, 0)?;
//! let training = Training { rate: 0.05, epochs: 200, ..Training::default() };
//! let mut trainer = Trainer::new(&untrained, Examples::new(Inputs::Numbers(&inputs), &classes), &training, 0)?;
//! trainer.finish(&Run::default())?;
//! let scores = trainer.network()?.predict(&[1., 0.], Device::Cpu, &Run::default())?;
//! assert!(scores[1] > scores[0]);
//! # Ok::<(), gumption_core::Error>(())
//! ```

pub mod devices;
mod engine;
mod formula;
mod layers;
mod network;
mod predict;
mod tabular;
mod tensor;
mod train;

pub use engine::Device;
pub use layers::{Activation, Cell, Layer};
pub use network::{Architecture, Network};
pub use predict::Runner;
pub use tabular::{Mlp, Preprocess, TableModel, TableNetwork};
pub use tensor::Weights;
pub use train::{
    Ending, Epoch, Examples, Gradients, History, Inputs, Loss, Optimiser, Pace, Save, Schedule,
    Trainer, Training, Watcher, Window,
};
