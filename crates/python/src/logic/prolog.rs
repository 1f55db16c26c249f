//! The backward engine, which runs on the calling thread so that it can call back into Python.

use std::{
    collections::HashMap,
    io::{self, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use gumption::{
    Result, Run,
    logic::{self, Host, Loader, Query, Question, Term, disk, pages},
};
use pyo3::{
    exceptions::{PyRuntimeError, PyTimeoutError},
    prelude::*,
    types::{PyDict, PyTuple},
};

use super::{
    Source, inputs,
    terms::{to_python, to_term, to_terms},
    within,
};
use crate::{
    explain::{Finding, finding},
    work::{Raise, can_work_here},
};

/// An answer's values, its conditions, and any proof.
type Found<'py> = (Bound<'py, PyDict>, Vec<Bound<'py, PyAny>>, Option<Finding>);

const BETWEEN_SIGNALS: Duration = Duration::from_millis(50);

/// An exception from Python, which stops the query and is raised again after it.
#[derive(Clone, Default)]
struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    fn held(&self) -> MutexGuard<'_, Option<PyErr>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn attempt<T>(&self, work: impl FnOnce(Python) -> PyResult<T>) -> Result<T, String> {
        Python::attach(work).map_err(|error| self.held().insert(error).to_string())
    }
}

/// `gumption.logic._prolog._Host` does the talking.
struct Callbacks {
    own: Py<PyAny>,
    has_files: bool,
    raised: Raised,
    last_look: Instant,
}

impl Callbacks {
    fn files(&self) -> io::Result<()> {
        if self.has_files { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    }
}

impl Host for Callbacks {
    fn write(&mut self, text: &str, is_error: bool) -> io::Result<()> {
        self.raised
            .attempt(|py| self.own.call_method1(py, "write", (text, is_error)).map(drop))
            .map_err(io::Error::other)
    }

    fn is_interrupted(&mut self) -> bool {
        if self.last_look.elapsed() > BETWEEN_SIGNALS {
            _ = self.raised.attempt(|py| py.check_signals());
            self.last_look = Instant::now();
        }
        self.raised.held().is_some()
    }

    fn warn(&mut self, message: &str) {
        _ = self.raised.attempt(|py| self.own.call_method1(py, "warn", (message,)).map(drop));
    }

    fn read_program(&mut self, path: &str, from: Option<&str>) -> io::Result<(String, String)> {
        self.files().and_then(|()| disk::read_program(path, from))
    }

    fn read_file(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self.files().and_then(|()| disk::read_file(path))
    }

    fn write_file(&mut self, path: &str, appends: bool) -> io::Result<Box<dyn Write + Send>> {
        self.files().and_then(|()| disk::write_file(path, appends))
    }

    fn ask(&mut self, question: Question) -> Result<Vec<Term>, String> {
        self.raised.attempt(|py| {
            let because = question
                .because
                .iter()
                .map(|own| to_python(py, own))
                .collect::<PyResult<Vec<_>>>()?;
            to_terms(
                self.own
                    .call_method1(py, "ask", (to_python(py, question.goal)?, because))?
                    .bind(py),
            )
        })
    }
}

struct State {
    machine: logic::Prolog,
    loader: Loader,
    /// Each open query by its number, with its goal.
    queries: HashMap<u64, (Query, String)>,
    begun: u64,
}

#[pyclass(frozen, module = "gumption._native")]
pub struct Prolog {
    state: Mutex<State>,
    raised: Raised,
}

impl Prolog {
    fn with<T: Send>(
        &self,
        py: Python,
        seconds: Option<f64>,
        work: impl FnOnce(&mut State, &Run) -> Result<T> + Send,
    ) -> PyResult<T> {
        let busy = || {
            PyRuntimeError::new_err(
                "this Prolog is busy: on another thread, or in a call of a Python predicate",
            )
        };
        let result = py
            .detach(|| {
                self.state
                    .try_lock()
                    .ok()
                    .map(|mut state| work(&mut state, &within(&Run::default(), seconds)))
            })
            .ok_or_else(busy)?;
        match (self.raised.held().take(), result) {
            (Some(raised), _) => Err(raised),
            (_, Err(gumption::Error::Stopped)) => {
                Err(PyTimeoutError::new_err("the goal ran out of its time or its steps"))
            }
            (_, result) => result.raise(),
        }
    }
}

#[pymethods]
impl Prolog {
    /// `switches` are `files`, `iso`, `keep_going` and whether to ask about unknown goals.
    #[new]
    fn new(host: Py<PyAny>, switches: [bool; 4], stack_bytes: usize, seed: u64) -> Self {
        let raised = Raised::default();
        let mut machine = logic::Prolog::new(Box::new(Callbacks {
            own: host,
            has_files: switches[0],
            raised: raised.clone(),
            last_look: Instant::now(),
        }));
        let settings = [
            logic::Prolog::keep_to_iso,
            logic::Prolog::keep_going,
            logic::Prolog::ask_about_unknowns,
        ];
        settings
            .into_iter()
            .zip(&switches[1..])
            .filter(|own| *own.1)
            .for_each(|(set, _)| set(&mut machine));
        machine.limits.stack_bytes = stack_bytes;
        machine.seed(seed);
        Self {
            state: Mutex::new(State {
                machine,
                loader: Loader::default(),
                queries: HashMap::new(),
                begun: 0,
            }),
            raised,
        }
    }

    fn load(&self, py: Python, sources: Vec<Source>, seconds: Option<f64>) -> PyResult<()> {
        // A table is read on the current pool, which must not be rayon's global one.
        let (inputs, pool) = (
            inputs(sources),
            (!can_work_here()).then(|| gumption::Threads::new(None)).transpose().raise()?,
        );
        self.with(py, seconds, |State { machine, loader, .. }, run| {
            machine.limits.steps = None;
            let mut load = || loader.load(machine, &inputs, run);
            match pool {
                Some(pool) => pool.install(load),
                None => load(),
            }
        })
    }

    fn add(&self, py: Python, name: &str, rows: &Bound<PyAny>) -> PyResult<()> {
        let rows = rows.try_iter()?.map(|row| to_terms(&row?)).collect::<PyResult<Vec<_>>>()?;
        let Some(arity) = rows.first().map(Vec::len) else { return Ok(()) };
        self.with(py, None, |state, run| state.machine.add_facts(name, arity, rows, run))
    }

    fn register(&self, py: Python, name: &str, arity: usize, solve: Py<PyAny>) -> PyResult<()> {
        let raised = self.raised.clone();
        let solve = move |args: &[Term]| {
            raised.attempt(|py| {
                let args = PyTuple::new(
                    py,
                    args.iter().map(|own| to_python(py, own)).collect::<PyResult<Vec<_>>>()?,
                )?;
                solve.call1(py, args)?.bind(py).try_iter()?.map(|row| to_terms(&row?)).collect()
            })
        };
        self.with(py, None, |state, _| state.machine.register(name, arity, solve))
    }

    /// Opens a query in which some variables have values, and gives its number.
    fn begin(
        &self,
        py: Python,
        goal: String,
        values: Vec<(String, Bound<PyAny>)>,
        why: bool,
        steps: Option<u64>,
    ) -> PyResult<u64> {
        let values = values
            .iter()
            .map(|(name, value)| Ok((name, to_term(value)?)))
            .collect::<PyResult<Vec<_>>>()?;
        self.with(py, None, |state, _| {
            let mut read = state.machine.syntax().read_goal(&goal)?;
            for (name, value) in values {
                let unknown = || gumption::Error::Usage(format!("the goal has no variable {name}"));
                let at = read.names.iter().position(|own| **own == **name).ok_or_else(unknown)?;
                // The value's own variables are new ones.
                let value = value.substituted(|own| Some(Term::Var(usize::MAX / 2 + own)));
                read.term = read.term.substituted(|own| (own == at).then(|| value.clone()));
                read.names[at] = "_".into();
            }
            (state.begun, state.machine.limits.steps) = (state.begun + 1, steps);
            state.queries.insert(state.begun, (state.machine.begin(&read, why), goal));
            Ok(state.begun)
        })
    }

    fn next<'py>(
        &self,
        py: Python<'py>,
        query: u64,
        seconds: Option<f64>,
    ) -> PyResult<Option<Found<'py>>> {
        let found = self.with(py, seconds, |state, run| {
            let Some((query, goal)) = state.queries.get(&query) else { return Ok(None) };
            let answer = state.machine.next_answer(*query, run)?;
            Ok(answer.map(|own| {
                (
                    own.bindings,
                    own.conditions,
                    own.proof.map(|proof| {
                        finding(&proof, proof.to_string(), pages::proof(goal, &proof))
                    }),
                )
            }))
        })?;
        let Some((bindings, conditions, proof)) = found else { return Ok(None) };
        let values = PyDict::new(py);
        bindings
            .iter()
            .try_for_each(|(name, term)| values.set_item(&**name, to_python(py, term)?))?;
        let conditions =
            conditions.iter().map(|own| to_python(py, own)).collect::<PyResult<_>>()?;
        Ok(Some((values, conditions, proof)))
    }

    /// Python's collector may call this in the middle of another query, which then closes this one itself.
    fn close(&self, py: Python, query: u64) {
        _ = self.with(py, None, |state, _| {
            Ok(state.queries.remove(&query).map(|own| state.machine.close(own.0)))
        });
    }

    fn why_not(
        &self,
        py: Python,
        goal: &str,
        steps: Option<u64>,
        seconds: Option<f64>,
    ) -> PyResult<Finding> {
        let proof = self.with(py, seconds, |state, run| {
            state.machine.limits.steps = steps;
            state.machine.why_not(goal, run)
        })?;
        Ok(finding(&proof, proof.to_string(), pages::proof(goal, &proof)))
    }
}
