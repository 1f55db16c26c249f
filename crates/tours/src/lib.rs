//! Short closed tours of cities: the symmetric travelling salesman problem.

mod cities;
mod exact;
mod near;
mod polish;
mod ring;
mod solve;
#[cfg(test)]
mod tests;
mod tsplib;

pub use cities::Cities;
pub use solve::{GENERAL, Options, Tour, solve};
pub use tsplib::{is_tsplib, read_tsplib, write_tour};
