//! Flocks, and herds that dogs drive to a pen, at a cost linear in the crowd however it bunches.
//!
//! ```
//! use gumption_swarm::{Settings, Swarm};
//!
//! let mut flock = Swarm::new(&Settings::default(), 0)?;
//! (0..200).for_each(|_| flock.step());
//! assert!(flock.order().alignment > 0.9);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod dogs;
mod index;
mod lanes;
mod settings;
mod steering;
mod swarm;
#[cfg(test)]
mod tests;
mod ways;

pub use settings::{Circle, Settings};
pub use swarm::{Agent, Order, Swarm};
