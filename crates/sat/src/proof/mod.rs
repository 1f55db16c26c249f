//! Refutations by resolution.
//!
//! A search only logs the clauses that it learns and forgets. `justify` finds the premises of
//! those that matter, `tighten` makes exact chains of resolution of them, and
//! [`Refutation::check`], which shares nothing with either, replays the result.

mod justify;
mod tighten;

use std::fmt;

use foldhash::HashSet;
use gumption_core::{Error, Result, Run, ensure};

use crate::{Cnf, Literal};

/// The clauses that a search added and deleted, in order, if they are wanted.
#[derive(Debug, Clone, Default)]
pub(crate) struct Log {
    is_recording: bool,
    clauses: Cnf,
    is_deletion: Vec<bool>,
}

impl Log {
    pub fn recording() -> Self {
        Self { is_recording: true, ..Self::default() }
    }

    pub fn is_recording(&self) -> bool {
        self.is_recording
    }

    pub fn add(&mut self, clause: impl Iterator<Item = Literal>) {
        self.record(clause, false);
    }

    pub fn delete(&mut self, clause: impl Iterator<Item = Literal>) {
        self.record(clause, true);
    }

    fn record(&mut self, clause: impl Iterator<Item = Literal>, is_deletion: bool) {
        if self.is_recording {
            self.clauses.add_clause(clause);
            self.is_deletion.push(is_deletion);
        }
    }
}

/// A clause that a step uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Premise {
    /// A clause of the formula, counted from 0.
    Input(u32),
    /// The clause of an earlier step, counted from 0.
    Step(u32),
}

/// A chain of resolutions. Clauses are sets: order and repeats do not matter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    /// Exactly what is left at the end of the chain.
    pub clause: Vec<Literal>,
    /// The first is resolved with the second, the result with the third, and so on. Each clashes
    /// with the result so far in exactly one literal.
    pub premises: Vec<Premise>,
}

/// A derivation of the empty clause. It prints in the LRAT format, which other checkers read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refutation {
    /// The number of clauses in the formula.
    pub inputs: usize,
    /// Those that the steps use, in order. They alone are unsatisfiable, but need not be minimal.
    pub core: Vec<usize>,
    /// The steps, each of which a later one uses, down to the last, whose clause is empty.
    pub steps: Vec<Step>,
}

/// The checked refutation that the log of an unsuccessful search contains.
pub(crate) fn refutation(formula: &Cnf, log: &Log, run: &Run) -> Result<Refutation> {
    let refutation = tighten::tighten(formula, justify::justify(formula, log, run)?, run)?;
    refutation.check(formula, run)?;
    Ok(refutation)
}

fn faulty() -> Error {
    Error::Unsupported("a refutation failed its check, which is a fault in gumption".into())
}

impl Refutation {
    /// Replays every resolution, using only the core of `formula`.
    pub fn check(&self, formula: &Cnf, run: &Run) -> Result<()> {
        let core: HashSet<_> = self.core.iter().copied().filter(|&at| at < formula.len()).collect();
        let mut resolvent = HashSet::default();
        for (index, step) in self.steps.iter().enumerate() {
            run.check()?;
            let wrong = || Error::Input(format!("step {} of the refutation is wrong", index + 1));
            resolvent.clear();
            for (place, &premise) in step.premises.iter().enumerate() {
                let clause = match premise {
                    Premise::Input(at) if core.contains(&(at as usize)) => {
                        formula.clause(at as usize)
                    }
                    Premise::Step(at) if (at as usize) < index => &self.steps[at as usize].clause,
                    _ => return Err(wrong()),
                };
                let pivot = clause.iter().find(|&literal| resolvent.remove(&-literal));
                if pivot.is_none() && place > 0 {
                    return Err(wrong());
                }
                resolvent.extend(clause.iter().copied().filter(|literal| Some(literal) != pivot));
            }
            let has_all = step.clause.iter().all(|literal| resolvent.remove(literal));
            if step.premises.is_empty() || !has_all || !resolvent.is_empty() {
                return Err(wrong());
            }
        }
        let is_complete = self.steps.last().is_some_and(|last| last.clause.is_empty());
        ensure!(is_complete, Input, "the refutation does not end with the empty clause");
        Ok(())
    }
}

impl fmt::Display for Refutation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, step) in self.steps.iter().enumerate() {
            write!(out, "{}", self.inputs + index + 1)?;
            step.clause.iter().chain(&[0]).try_for_each(|literal| write!(out, " {literal}"))?;
            // LRAT lists premises in the order in which they propagate.
            step.premises.iter().rev().try_for_each(|&premise| match premise {
                Premise::Input(at) => write!(out, " {}", at + 1),
                Premise::Step(at) => write!(out, " {}", self.inputs + at as usize + 1),
            })?;
            writeln!(out, " 0")?;
        }
        Ok(())
    }
}
