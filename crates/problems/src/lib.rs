//! Problems of well-known kinds, each with a search that suits it and a checker for its answers.

pub mod colouring;
mod course;
pub mod schedule;

pub use course::{Number, Step};
pub use gumption_constraint::Status;
