//! Constraint models, their search, and FlatZinc.
//!
//! A [`Model`] is plain data. Solving translates it for Pumpkin, a lazy clause generation solver,
//! and every solution is then checked against the model itself.

mod check;
mod domain;
mod engine;
mod expr;
pub mod flatzinc;
mod globals;
mod model;
mod options;
mod outcome;
mod program;
mod rules;
mod search;
mod translate;
mod view;

pub use domain::{Domain, LIMIT};
pub use expr::{Expr, Term, Var};
pub use globals::{
    Interval, all, all_different, any, circuit, cumulative, element, max, min, no_overlap, sum,
    table, weighted_sum,
};
pub use gumption_core::Status;
pub use model::{Branch, Constraint, Model, Objective, Phase, Pick, Variable};
pub use options::{Options, Outside, Search};
pub use outcome::{Conflict, Improvement, Outcome, Solution, Statistics};
pub use search::{Order, Solutions};
