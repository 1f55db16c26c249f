//! The planner.

use std::{
    mem,
    sync::{Mutex, PoisonError},
};

use gumption::{
    Cancel, Error, Result, Run, Threads,
    plan::{Aim, Outcome, Task},
    read_text,
};
use gumption_cli::printable;
use pyo3::prelude::*;
use serde_json::json;

use crate::{
    logic::Source,
    work::{Raise, duration, interruptible, watched},
};

/// The task in the first two sources, and the text of any third.
fn read(sources: Vec<Source>, run: &Run) -> Result<(Task, String)> {
    let named = |source| match source {
        Source::Text(name, text) => Ok((name, text)),
        Source::Path(path) => Ok((path.display().to_string(), read_text(&path, run)?)),
    };
    match &sources.into_iter().map(named).collect::<Result<Vec<(String, String)>>>()?[..] {
        [domain, problem, rest @ ..] => {
            let task = Task::parse((&domain.0, &domain.1), (&problem.0, &problem.1))?;
            Ok((task, rest.iter().map(|own| &*own.1).collect()))
        }
        _ => Err(Error::Usage("a task is a domain and a problem".into())),
    }
}

/// The outcome as JSON and as text, the notes, and any exception that ended the search.
///
/// `tick` is called many times a second with the better plans since its last call, as JSON.
#[pyfunction]
pub fn find_plan(
    py: Python,
    sources: Vec<Source>,
    aim: (bool, bool),
    budget: (Option<f64>, Option<usize>, u64),
    tick: Py<PyAny>,
) -> PyResult<(String, String, Vec<String>, Option<PyErr>)> {
    let ((seconds, threads, seed), gains) = (budget, Mutex::new(Vec::new()));
    let gains = || gains.lock().unwrap_or_else(PoisonError::into_inner);
    let tell = |py: Python| {
        let news = json!(mem::take(&mut *gains())).to_string();
        tick.call1(py, (news,)).map(drop)
    };
    let aim = match aim {
        (true, _) => Aim::Optimal,
        (_, true) => Aim::First,
        _ => Aim::Anytime,
    };
    let (pool, cancel) = (Threads::new(threads).raise()?, Cancel::default());
    let run = Run::seeded(seed)
        .cancelled_by(cancel.clone())
        .within(duration(seconds.unwrap_or(f64::INFINITY)));
    let work = || {
        let task = read(sources, &run)?.0;
        Ok((
            task.solve(aim, &run, &|own: &Outcome| {
                gains().push((json!(own), printable(&own.to_string())))
            })?,
            task.notes,
        ))
    };
    match watched(py, &cancel, tell, || pool.install(work)) {
        (Err(_), Some(raised)) => Err(raised),
        (result, raised) => {
            let (outcome, notes) = result.raise()?;
            Ok((
                json!(outcome).to_string(),
                printable(&outcome.to_string()),
                notes,
                raised.or_else(|| tell(py).err()),
            ))
        }
    }
}

/// The verdict as JSON and as text.
#[pyfunction]
pub fn validate_plan(py: Python, sources: Vec<Source>) -> PyResult<(String, String)> {
    let verdict = interruptible(py, Some(1), None, |run| {
        read(sources, run).and_then(|(task, plan)| task.validate(&plan, run))
    })?;
    Ok((json!(verdict).to_string(), printable(&verdict.to_string())))
}
