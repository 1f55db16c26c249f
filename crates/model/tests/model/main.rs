//! The foundations that every learner stands on, against independent answers.

mod bins;
mod container;
mod encoding;
mod folds;
mod metrics;
