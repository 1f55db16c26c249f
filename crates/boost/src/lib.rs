//! Gradient-boosted trees, leaf-wise and oblivious, on one histogram core.
//!
//! Friedman (2001), "Greedy function approximation: a gradient boosting machine", with the
//! Newton steps and histograms of Ke et al. (2017), "LightGBM". A tree costs O(n·f·d) additions
//! for n rows, f features and depth d, plus O(l·f·b) to scan b bins in l leaves.
//!
//! Gradients are rounded to integers, so every sum is exact and no result depends on threads.

mod column;
mod form;
mod gain;
mod grow;
mod histogram;
mod inputs;
mod learner;
mod loss;
mod model;
mod nodes;
mod settings;
mod shard;
mod train;
mod tree;

pub use learner::{Booster, LeafWise, Oblivious};
pub use model::BoostedTrees;
pub use settings::{Loss, Settings};
