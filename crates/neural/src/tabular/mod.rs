//! Networks that learn from tables, on the leaderboard.

mod features;
mod model;
mod plain;
mod tuned;

pub use model::TableModel;
pub use plain::{Mlp, Preprocess};
pub use tuned::TableNetwork;

use gumption_model::{Cost, Shape};

use crate::Device;

/// The batch that takes as many steps as `most` would, and leaves the last as full as the others.
fn even_batch(rows: usize, most: usize) -> usize {
    rows.div_ceil(rows.div_ceil(most.max(1)).max(1)).max(1).min(most)
}

/// What training costs, given the multiplications and the other cells of one row's forward pass.
fn cost(
    shape: &Shape,
    [terms, cells]: [f64; 2],
    batch: usize,
    epochs: u32,
    device: Device,
) -> Cost {
    const CPU_TERM: f64 = 8.5e-11;
    const CPU_CELL: f64 = 3.2e-9;
    const CPU_WEIGHT: f64 = 1.2e-9;
    const GPU_STEP: f64 = 3e-4;
    const GPU_START: f64 = 0.1;
    let (rows, steps) = (shape.rows as f64, shape.rows.div_ceil(batch) as f64);
    let epoch = match device {
        Device::Cpu => rows * (terms * CPU_TERM + cells * CPU_CELL) + steps * terms * CPU_WEIGHT,
        Device::Cuda => steps * GPU_STEP + rows * terms * CPU_TERM / 100.0,
    };
    let start = 2e-7 * rows * shape.features as f64
        + 1e-7 * terms
        + if device == Device::Cuda { GPU_START } else { 0.0 };
    Cost {
        seconds: start + f64::from(epochs) * epoch,
        bytes: 6.0 * rows * (shape.features + shape.levels.min(8 * shape.categories)) as f64
            + 100.0 * terms,
    }
}
