//! Additive models: a sum of shapes of one column each, and of a few pairs of columns.
//!
//! Lou, Caruana, Gehrke and Hooker (2013), "Accurate intelligible models with pairwise
//! interactions". Each shape is a table over a column's bins, grown by many small boosting steps
//! and averaged over bags. A visit to one table costs one pass over the rows, and takes several
//! steps on the sums from that pass; tables that still have most to gain are visited most.

mod bag;
mod fit;
mod grid;
mod learner;
mod merge;
mod model;
mod steps;

pub use learner::{Additive, Scorecard};
pub use model::AdditiveModel;
