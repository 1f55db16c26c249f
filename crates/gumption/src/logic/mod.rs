//! Rules that run backward and forward, say why, and can be learned.
//!
//! ```
//! use gumption::{Run, logic::{Input, Loader, Prolog}};
//!
//! let (mut prolog, run) = (Prolog::default(), Run::default());
//! let rules = Input::text("mortal(X) :- human(X).  human(socrates).");
//! Loader::default().load(&mut prolog, &[rules], &run)?;
//! let answer = prolog.why("mortal(Who)", &run)?.next().unwrap()?;
//! assert_eq!(answer.get("Who"), Some(&"socrates".into()));
//! assert_eq!(answer.proof.unwrap().steps[1].goal, "human(socrates)");
//! # Ok::<(), gumption::Error>(())
//! ```

pub(crate) mod cells;
pub mod disk;
mod input;
mod prove;
mod tasks;

pub use gumption_analogy as analogy;
pub use gumption_datalog::{self as datalog, Database as Datalog};
pub use gumption_decide as decide;
pub use gumption_induce::{
    AbduceOptions, Clause, Coverage, Examples, Explanations, InduceOptions, Theory,
};
pub use gumption_nars as nars;
pub use gumption_prolog::{
    Answer, Answers, Host, Limits, Machine as Prolog, Query, Question, Sandbox,
};
pub use gumption_prove as prover;
pub use gumption_term::{BigInt, Number, Proof, Reason, Source, Step, Syntax, Term};
pub use input::{Engine, Input, Loader};
pub use prove::prove;
pub use tasks::{Problem, abduce, compile_rules, induce, map_cases, reason};

pub use crate::page::logic as pages;
