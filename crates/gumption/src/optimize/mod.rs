//! Tune any function's or program's parameters, or find a short tour.
//!
//! A [`Search`] is the bare optimiser. A [`Study`] adds names, directions, checkpoints and a report.

mod command;
mod merit;
mod page;
mod parameter;
mod study;
pub mod tours;

pub use command::{Attempt, Limits, Program};
pub use gumption_evolve::{
    Ask, Axis, Breeder, Breeding, Elitist, Method, Optimiser, Score, Scored, Search, Settings,
    Space, Trial, Variable, hypervolume,
};
pub use merit::merit;
pub use page::page;
pub use parameter::Parameter;
pub use study::{Found, Objective, Plan, Study, Summary};
