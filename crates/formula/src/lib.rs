//! Genetic programming, and formulas that fit a table.
//!
//! [`genetic`] evolves typed programs from any functions, for any fitness. [`Formula`] is symbolic
//! regression: it evolves formulas in a normal form, and fits their constants by least squares.

mod algebra;
mod finish;
mod fit;
pub mod genetic;
mod inputs;
mod learner;
mod model;
mod names;
mod search;
mod simplify;
#[cfg(test)]
mod tests;

pub use algebra::{Function, Notation, Operator, Sum, Symbol};
pub use inputs::{Variable, spread};
pub use learner::{Discovery, Formula};
pub use model::{Candidate, FormulaModel};
pub use names::Names;
pub use search::Progress;
