//! A Prolog engine with budgets, tabling and proofs.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_prolog::Machine;
//! use gumption_term::Source;
//!
//! let (mut prolog, run) = (Machine::default(), Run::default());
//! let text = "parent(ann, bob). parent(bob, cy). above(X, Z) :- parent(X, Y), parent(Y, Z).";
//! prolog.consult(Source { name: "family", text }, &run)?;
//! let answers = prolog.ask("above(ann, Who)", &run)?.collect::<Result<Vec<_>, _>>()?;
//! assert_eq!(answers[0].get("Who"), Some(&"cy".into()));
//! # Ok::<(), gumption_core::Error>(())
//! ```
//!
//! The machine is Warren's, with one change after Tarau's BinProlog: there are no environments.
//! A call saves its live registers in a *frame*, which is an ordinary term on the heap. So there
//! is one kind of variable, the collector knows only terms, and tabling can copy a continuation.

mod atoms;
mod cell;
mod clauses;
mod code;
mod collector;
mod compile;
mod control;
mod coroutines;
mod database;
mod errors;
mod evaluate;
mod finite;
mod foresight;
mod heap;
mod host;
mod link;
mod load;
mod machine;
mod natives;
mod proofs;
mod query;
mod run;
mod select;
mod streams;
mod switches;
mod tabling;

pub use host::{Host, Question, Sandbox};
pub use machine::{Limits, Machine};
pub use query::{Answer, Answers, Query};
