//! Prolog's terms, syntax, arithmetic and proofs, for every engine of logic.
//!
//! ```
//! use gumption_term::{Syntax, Term};
//!
//! let syntax = Syntax::default();
//! let read = syntax.read_goal("likes(Who, [tea|More]), 1 + 2 > 2")?;
//! let Some((",", [first, _])) = read.term.parts() else { panic!() };
//! assert_eq!(first.args()[0], Term::Var(0));
//! assert_eq!(syntax.show(first, &read.names), "likes(Who, [tea|More])");
//! # Ok::<(), gumption_core::Error>(())
//! ```

pub mod arithmetic;
mod lexer;
mod number;
mod operators;
mod parser;
mod proof;
mod reader;
mod syntax;
mod term;
mod writer;

pub use lexer::{SyntaxError, parse_number};
pub use num_bigint::BigInt;
pub use number::Number;
pub use operators::{Fixity, Operator, Operators};
pub use proof::{Proof, Reason, Step};
pub use reader::{Reader, Sentence};
pub use syntax::{Quotes, Source, Syntax};
pub use term::{Compound, Name, Term, deeper};
pub use writer::Style;
