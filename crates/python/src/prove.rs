//! The theorem prover.

use gumption::logic::{self, Input, prover::Options};
use pyo3::prelude::*;

use crate::{
    logic::Source,
    work::{duration, interruptible},
};

/// The outcome as JSON and as text. `budget` has the seconds, the threads and the seed.
#[pyfunction]
pub fn prove(
    py: Python,
    problem: Source,
    answer: bool,
    memory: Option<usize>,
    budget: (Option<f64>, Option<usize>, u64),
) -> PyResult<(String, String)> {
    let problem = match problem {
        Source::Text(name, text) => Input::Text { name, text },
        Source::Path(path) => Input::Path(path),
    };
    let (seconds, threads, seed) = budget;
    let options = Options { answer, memory: memory.unwrap_or(Options::default().memory) };
    let outcome = interruptible(py, threads, None, |run| {
        let run = run.with_seed(seed).within(duration(seconds.unwrap_or(f64::INFINITY)));
        logic::prove(&problem, &options, &run)
    })?;
    let json = serde_json::to_string(&outcome).unwrap_or_default();
    Ok((json, gumption_cli::printable(&outcome.to_string())))
}
