//! A prover for first-order logic with equality.
//!
//! It reads TPTP's FOF and CNF, and searches by ordered resolution and superposition under a
//! schedule of strategies. Ground problems go to the SAT engine. A separate checker replays every
//! proof, from the problem's own formulas on, before it is returned.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_prove::{Options, Problem, Szs};
//!
//! let text = "fof(men, axiom, ! [X] : (man(X) => mortal(X))).
//!             fof(fact, axiom, man(socrates)).
//!             fof(who, question, ? [X] : mortal(X)).";
//! let outcome = Problem::parse("mortal.p", text)?.prove(&Options::default(), &Run::default())?;
//! assert_eq!(outcome.szs, Szs::Theorem);
//! assert_eq!(outcome.answers, [["socrates"]]);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod check;
mod clausify;
mod derivation;
mod ground;
mod outcome;
mod relevance;
mod schedule;
mod search;
mod strategy;
mod syntax;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use gumption_core::Status;
use gumption_core::{Error, Result, Run};
pub use outcome::{Line, Outcome, Szs};
pub use syntax::{Included, MOST_NESTING, Problem};

use crate::{
    clausify::{Clauses, MOST_OBJECTS},
    derivation::Derivation,
    schedule::Finding,
    syntax::{Mode, Printer, Role, Statement},
};

/// How to go about a proof.
#[derive(Debug, Clone)]
pub struct Options {
    /// Treat the conjecture as a question: find values for its leading existential variables.
    pub answer: bool,
    /// About the most bytes that the searches may take together.
    pub memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { answer: false, memory: 2_000_000_000 }
    }
}

/// Does `work` with room to recurse over the largest formulas and clauses that are allowed.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    const BYTES: usize = 128 << 20;
    stacker::maybe_grow(BYTES / 2, BYTES, work)
}

impl Problem {
    /// Searches for a proof on the current pool's threads. Without a deadline it may never end.
    pub fn prove(&self, options: &Options, run: &Run) -> Result<Outcome> {
        let mut outcome = match with_stack(|| self.attempt(options, run)) {
            Err(Error::Stopped) => Outcome::stopped(&self.name, run),
            other => other?,
        };
        outcome.notes.splice(..0, self.notes.iter().cloned().chain(self.note_on_claims(options)));
        Ok(outcome)
    }

    /// Says so if the claims may not mean what their writer hoped.
    fn note_on_claims(&self, options: &Options) -> Option<String> {
        match Vec::from_iter(self.statements.iter().filter(|own| own.is_claim()))[..] {
            [] => None,
            [claim] => {
                let asks = options.answer || claim.role == Role::Question;
                (asks && claim.formula.prefix(Mode::Any).0.is_empty()).then(|| {
                    format!("`{}` does not begin with `?[X]:`, so it has no answers", claim.name)
                })
            }
            ref all => Some(format!(
                "the {} conjectures are taken as one, so all of them must follow",
                all.len()
            )),
        }
    }

    fn attempt(&self, options: &Options, run: &Run) -> Result<Outcome> {
        let clauses = Arc::new(Clauses::new(self, options.answer, false, run)?);
        let (mut finding, mut method) = schedule::solve(self, options, clauses.clone(), run)?;
        if matches!(finding, Finding::Proof(_))
            && self.has_claim()
            && let Some(proof) = schedule::doubt_axioms(clauses.clone(), run)
        {
            (finding, method) = (Finding::Proof(proof), schedule::SUPERPOSITION);
        }
        let gave_up =
            |note: String| Outcome { notes: vec![note], ..Outcome::new(&self.name, Szs::GaveUp) };
        let outcome = match finding {
            Finding::Proof(proof) => self.certify(proof, run)?,
            Finding::Model if clauses.is_exact => Outcome::new(
                &self.name,
                if self.has_claim() { Szs::CounterSatisfiable } else { Szs::Satisfiable },
            ),
            Finding::Model => {
                return Ok(gave_up(format!(
                    "no proof was found, but the search does not use all that is known of \
                     rational and real numbers, or of more than {MOST_OBJECTS} distinct objects"
                )));
            }
            Finding::Nothing => {
                return Ok(gave_up(
                    "every search ran out of memory, or had left clauses out".into(),
                ));
            }
        };
        Ok(Outcome { method: Some(method), ..outcome })
    }

    fn has_claim(&self) -> bool {
        self.statements.iter().any(Statement::is_claim)
    }

    /// Checks a proof, and writes it out with the status that the checker gives it.
    fn certify(&self, mut proof: Derivation, run: &Run) -> Result<Outcome> {
        let verdict = check::check(self, &proof, run).or_else(|step| {
            run.check()?;
            let (name, step) = (&self.name, step + 1);
            Err(Error::Unsupported(format!(
                "{name}: step {step} of a proof failed its check, which is a fault in gumption"
            )))
        })?;
        let szs = match self.has_claim() {
            false => Szs::Unsatisfiable,
            true if verdict.denies_claim => Szs::Theorem,
            true => Szs::ContradictoryAxioms,
        };
        proof.name_symbols(self.symbols.len());
        let mut outcome = Outcome::new(&self.name, szs);
        for tuple in &verdict.answers {
            outcome
                .answers
                .push(tuple.iter().map(|own| Printer::term(&proof.symbols, own)).collect());
        }
        outcome.write_proof(self, &proof, run)?;
        Ok(outcome)
    }
}
