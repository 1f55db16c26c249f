//! Classical planning: reads a PDDL domain and problem, finds a plan, and checks any plan.
//!
//! ```
//! use gumption_core::{Run, Status};
//! use gumption_plan::{Aim, Task};
//!
//! let domain = "(define (domain doors) (:predicates (open) (inside))
//!     (:action unlock :effect (open))
//!     (:action enter :precondition (open) :effect (inside)))";
//! let problem = "(define (problem home) (:domain doors) (:init) (:goal (inside)))";
//! let task = Task::parse(("domain", domain), ("problem", problem))?;
//! let outcome = task.solve(Aim::Optimal, &Run::default(), &|_| {})?;
//! assert_eq!((outcome.status, outcome.plan.unwrap().join(" ")), (Status::Optimal, "(unlock) (enter)".into()));
//! assert!(!task.validate("(enter)", &Run::default())?.valid);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod ground;
mod heuristics;
mod lists;
mod model;
mod optimal;
mod pddl;
mod satisfice;
mod solve;
mod states;
mod steps;
mod stubborn;
mod successors;
mod validate;

pub use pddl::Task;
pub use solve::{Aim, Outcome};
pub use validate::Verdict;
