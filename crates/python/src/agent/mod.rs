//! Agents, their environments and their policies. Specs, options and reports cross as JSON.

mod environment;
mod policy;

use std::sync::Mutex;

use gumption::{
    Cancel, Result, Run,
    agent::{
        self, Check, Method, Options, Process, Transitions, devaluation,
        prediction::{Problem, Rule},
    },
};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::{
    explain::Page,
    work::{Raise, duration, interruptible, json, parse, tell},
};
pub use environment::AgentEnvironment;
use environment::Source;
pub use policy::AgentPolicy;

/// The time limit, the threads and the seed.
type Budget = (Option<f64>, Option<usize>, u64);

fn start((limit, _, seed): Budget, cancel: &Cancel) -> Run {
    Run::seeded(seed).cancelled_by(cancel.clone()).within(duration(limit.unwrap_or(f64::INFINITY)))
}

/// The policy, its report as JSON and as text, and any interruption.
#[pyfunction]
pub fn agent_train(
    py: Python,
    source: Source,
    options: &str,
    budget: Budget,
    show: Py<PyAny>,
) -> PyResult<(AgentPolicy, String, String, Option<PyErr>)> {
    let (options, state): (Options, _) = (parse(options)?, Mutex::default());
    let progress =
        |own: Check| tell(&state, format!("reward {:.4} after {} steps", own.reward, own.steps));
    let (trained, raised) = source.work(py, budget, (&show, &state), &|open, run| {
        agent::train(&mut *open()?, source.world(), &options, run, &progress)
    })?;
    let (report, text) = (json(&trained.report)?, agent::words::report(&trained.report).join("\n"));
    Ok((AgentPolicy::new(trained.policy, Some(trained.report)), report, text, raised))
}

/// The comparison as JSON and as a page, and any interruption.
#[pyfunction]
pub fn agent_compare(
    py: Python,
    source: Source,
    field: (Vec<String>, u32),
    options: &str,
    budget: Budget,
    show: Py<PyAny>,
) -> PyResult<(String, Page, Option<PyErr>)> {
    let (methods, seeds) = field;
    let methods = methods.iter().map(|own| own.parse()).collect::<Result<Vec<Method>>>().raise()?;
    let (options, state): (Options, _) = (parse(options)?, Mutex::default());
    let progress = |done, all| tell(&state, format!("{done} of {all} trained"));
    let (comparison, raised) = source.work(py, budget, (&show, &state), &|open, run| {
        agent::compare(open, (&methods, seeds), &options, run, &progress)
    })?;
    Ok((json(&comparison)?, Page(agent::comparison_page(&comparison)), raised))
}

#[pyfunction]
pub fn agent_check(py: Python, source: Source, episodes: u64, show: Py<PyAny>) -> PyResult<()> {
    let check = |open: environment::Open, _: &Run| agent::check(&mut *open()?, episodes);
    source.work(py, (None, Some(1), 0), (&show, &Mutex::default()), &check)?.1.map_or(Ok(()), Err)
}

/// What a user may change of a problem of prediction.
#[derive(Deserialize)]
struct Changes {
    features: Option<Vec<Vec<f64>>>,
    weights: Option<Vec<f64>>,
    target: Option<Vec<f64>>,
    behaviour: Option<Vec<f64>>,
    discount: Option<f64>,
    lambda: f64,
    rates: [f64; 2],
}

/// With no environment, the problem is Baird's.
#[pyfunction]
pub fn agent_predict(
    py: Python,
    source: Option<Source>,
    work: (String, u64),
    changes: &str,
    budget: Budget,
) -> PyResult<String> {
    let ((rule, steps), (limit, _, seed)) = (work, budget);
    let (rule, changes): (Rule, Changes) = (rule.parse().raise()?, parse(changes)?);
    let mut problem = match source {
        Some(source) => Problem::tabular(source.process()?, 0.99),
        None => Problem::baird().raise()?,
    };
    if let Some(rows) = changes.features {
        problem.weights = vec![0.0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        let sparse =
            |row: Vec<f64>| row.into_iter().enumerate().filter(|own| own.1 != 0.0).collect();
        problem.features = rows.into_iter().map(sparse).collect();
    }
    let problem = Problem {
        weights: changes.weights.unwrap_or(problem.weights),
        target: changes.target.unwrap_or(problem.target),
        behaviour: changes.behaviour.unwrap_or(problem.behaviour),
        discount: changes.discount.unwrap_or(problem.discount),
        lambda: changes.lambda,
        rates: changes.rates,
        ..problem
    };
    let limit = duration(limit.unwrap_or(f64::INFINITY));
    json(&interruptible(py, Some(1), None, |run| {
        problem.learn(rule, steps, &run.with_seed(seed).within(limit))
    })?)
}

#[pyfunction]
pub fn agent_devalue(py: Python, trials: u32, rats: u32, seed: u64) -> PyResult<String> {
    json(&interruptible(py, Some(1), None, |run| {
        devaluation::experiment(trials, rats, &run.with_seed(seed))
    })?)
}

fn process_of(transitions: &str) -> PyResult<Process> {
    Process::new(parse::<Transitions>(transitions)?).raise()
}
