//! Train agents by trial and reward, and replay them.
//!
//! ```
//! use gumption::{Run, agent};
//!
//! let run = Run::seeded(0);
//! let (world, _) = agent::read("cart-pole".as_ref(), &agent::Settings::default(), &run)?;
//! let trained = agent::train(&mut world.open()?, world, &agent::Options::default(), &run, &|_| ())?;
//! let replay = trained.policy.replay(&mut trained.policy.open()?, 10, &run)?;
//! assert!(replay.score.mean > 475.0);
//! # Ok::<(), gumption::Error>(())
//! ```

mod input;
mod page;
mod picture;
pub mod words;

use std::path::Path;

pub use gumption_agents::*;
use gumption_core::Result;
pub use input::{Settings, read, transitions};
pub use page::{comparison_page, devaluation_page, prediction_page, replay_page, training_page};

/// Reads a policy's file.
pub fn load(path: impl AsRef<Path>) -> Result<Policy> {
    crate::files::load(path.as_ref(), Policy::from_bytes)
}

/// Writes one. Whatever was there stays until the new file is whole.
pub fn save(policy: &Policy, path: impl AsRef<Path>) -> Result<()> {
    crate::files::save(path.as_ref(), &policy.to_bytes())
}
