//! The prover against brute force, the checker against corrupted proofs, and the reader.

mod checker;
mod models;
mod random;
mod reading;
mod statuses;

use std::{sync::Arc, time::Duration};

use gumption_core::{Race, Run, Threads};

use crate::{
    Options, Outcome, Problem, clausify::Clauses, derivation::Derivation, schedule::Progress,
    search::Search, strategy::Strategy,
};

/// So many rounds of a random test, or that times `GUMPTION_ROUNDS` for a thorough run.
fn rounds(usual: usize) -> usize {
    usual * std::env::var("GUMPTION_ROUNDS").map_or(1, |own| own.parse().unwrap())
}

fn parse(text: &str) -> Problem {
    Problem::parse("test.p", text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The outcome on one thread. The deadline only keeps a failure from hanging.
fn prove_with(problem: &Problem, options: &Options) -> Outcome {
    let run = Run::default().within(Duration::from_secs(60));
    Threads::unshared(1).unwrap().install(|| problem.prove(options, &run)).unwrap()
}

fn prove(text: &str) -> Outcome {
    prove_with(&parse(text), &Options::default())
}

/// How far one strategy gets with so much work, and any proof.
fn saturate(problem: &Problem, strategy: Strategy, work: u64) -> (Progress, Option<Derivation>) {
    let race = Race::new(&Run::default());
    let clauses = Clauses::new(problem, false, strategy.splits, &race).unwrap();
    let mut search = Search::new(Arc::new(clauses), strategy, 1 << 30, &race).unwrap();
    let progress = search.advance(work, &race);
    (progress, (progress == Progress::Refuted).then(|| search.explain()))
}
