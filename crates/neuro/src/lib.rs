//! Neural networks that evolve: NEAT or a fixed shape, with or without learning during life.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_neuro::{Goal, Method, Network, Population, Settings};
//!
//! let fitness = |network: &Network, _seed: u64| {
//!     let mut state = network.state();
//!     let cases = [([0.0, 0.0], 0.0), ([0.0, 1.0], 1.0), ([1.0, 0.0], 1.0), ([1.0, 1.0], 0.0)];
//!     let errors = cases.map(|(bits, xor)| network.activate(&mut state, &bits)[0] - xor);
//!     -errors.iter().map(|error| f64::from(error * error)).sum::<f64>()
//! };
//! let mut population = Population::new(&Settings::new(Method::Neat, 2, 1), 0)?;
//! let goal = Goal { generations: Some(300), fitness: Some(-0.1) };
//! let best = population.evolve(goal, &Run::default(), &fitness, &mut |_| ())?;
//! assert!(best.activate(&mut best.state(), &[1.0, 0.0])[0] > 0.5);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod fixed;
mod genome;
mod neat;
mod network;
mod plasticity;
mod population;
mod settings;
#[cfg(test)]
mod tests;

pub use network::{Activation, Link, Network, State};
pub use population::{Generation, Goal, Population};
pub use settings::{Method, Settings};
