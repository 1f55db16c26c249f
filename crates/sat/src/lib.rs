//! Propositional satisfiability, with checked answers.
//!
//! The conflict-driven search is BatSat's. Around it stand variable elimination, a local search,
//! a check of every model, and refutations by resolution that a small checker has replayed.
//! Literals are numbered as in DIMACS: `3` is the third variable and `-3` its negation.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_sat::{Cnf, Status};
//!
//! let run = Run::seeded(0);
//! let mut formula = Cnf::parse("p cnf 2 2\n1 2 0\n-1 0\n", "small.cnf", &run)?;
//! assert_eq!(formula.solve(&run)?.to_string(), "s SATISFIABLE\nv -1 2 0\n");
//!
//! formula.add_clause([-2]);
//! let outcome = formula.solve_with_proof(&run)?;
//! assert_eq!(outcome.status(), Status::Impossible);
//! assert_eq!(outcome.refutation().unwrap().core, [0, 1, 2]);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod cnf;
mod dimacs;
mod outcome;
mod portfolio;
mod proof;
mod simplify;
mod solver;
mod walk;

pub use cnf::{Cnf, Literal};
pub use gumption_core::Status;
pub use outcome::{Model, Outcome};
pub use proof::{Premise, Refutation, Step};
pub use solver::Solver;
