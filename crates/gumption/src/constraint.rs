//! Constraint models: a solution that meets every condition, or a proof that there is none.
//!
//! ```
//! use gumption::constraint::{Interval, Model, Status, Term, max, no_overlap};
//!
//! let mut model = Model::new();
//! let starts = model.ints("start", 3, 0..=24);
//! let [wash, paint, polish] = [(0, 2), (1, 4), (2, 3)].map(|(at, hours)| Interval::new(starts[at], hours));
//! model.require_named("one bay", no_overlap([&wash, &paint, &polish]));
//! model.require_named("wash first", wash.end().at_most(&paint.start));
//! model.require_named("paint dries", (paint.end() + 1).at_most(&polish.start));
//! model.minimise(max([wash.end(), paint.end(), polish.end()]));
//!
//! let run = gumption::Run::default();
//! let outcome = model.solve(&run)?;
//! assert_eq!((outcome.status, outcome.objective), (Status::Optimal, Some(10)));
//! assert_eq!(outcome.solution.unwrap()[starts[2]], 7);
//!
//! model.require_named("ready by 7", polish.end().at_most(7));
//! let conflict = model.solve(&run)?.conflict.unwrap();
//! assert!(conflict.minimal && conflict.constraints.contains(&"ready by 7".into()));
//! # Ok::<(), gumption::Error>(())
//! ```

pub use gumption_constraint::*;
