//! The search core, over states and moves that Python describes.

use std::{
    cell::RefCell,
    hash::{Hash, Hasher},
    time::Duration,
};

use gumption::{
    Cancel, Result, Run,
    search::{self, Comparison, Method, Options, Problem, Puzzle},
};
use pyo3::{
    IntoPyObjectExt,
    exceptions::{PyTypeError, PyValueError},
    intern,
    prelude::*,
    types::{PyFloat, PyInt, PyTuple},
};

use crate::work::{Raise, duration, interruptible};

/// The method, or none for all; the weight, the width, the expansions and the seconds.
type Request = (Option<String>, f64, usize, Option<u64>, Option<f64>);
/// Each outcome as JSON and as text, with its moves and its states; and the table of all.
type Paths = (Vec<(String, String, Vec<Py<PyAny>>, Vec<Py<PyAny>>)>, String);

/// An object with its hash, which is asked for only once.
#[derive(Clone)]
struct State<'py>(Bound<'py, PyAny>, isize);

impl PartialEq for State<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1 && (self.0.is(&other.0) || self.0.eq(&other.0).unwrap_or(false))
    }
}

impl Eq for State<'_> {}

impl Hash for State<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1.hash(hasher);
    }
}

fn state(value: Bound<PyAny>) -> PyResult<State> {
    let hash = value.hash().inspect_err(|error| {
        let _ = error
            .add_note(value.py(), "help: a state must be hashable, such as a tuple or a frozenset");
    })?;
    Ok(State(value, hash))
}

fn is_number(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>()
}

/// A `gumption.search.Problem`. After an exception it has no more moves, and the run is cancelled.
struct Described<'py> {
    start: State<'py>,
    goals: Vec<State<'py>>,
    is_admissible: bool,
    moves: Bound<'py, PyAny>,
    is_goal: Bound<'py, PyAny>,
    estimate: Option<Bound<'py, PyAny>>,
    moves_into: Bound<'py, PyAny>,
    cancel: Cancel,
    raised: RefCell<Option<PyErr>>,
}

impl<'py> Described<'py> {
    fn guarded<T: Default>(&self, call: impl FnOnce() -> PyResult<T>) -> T {
        if self.cancel.is_cancelled() {
            return T::default();
        }
        self.moves.py().check_signals().and_then(|()| call()).unwrap_or_else(|error| {
            self.raised.replace(Some(error));
            self.cancel.cancel();
            T::default()
        })
    }

    fn listed(
        &self,
        lister: &Bound<'py, PyAny>,
        of: &State<'py>,
        mut take: impl FnMut(Py<PyAny>, State<'py>, f64),
    ) {
        let misshapen = |item: &Bound<PyAny>| {
            PyTypeError::new_err(format!(
                "a move must be (move, state) or (move, state, cost), not {item:?}"
            ))
        };
        self.guarded(|| {
            for item in lister.call1((&of.0,))?.try_iter()? {
                let item = item?;
                let parts = item
                    .cast::<PyTuple>()
                    .ok()
                    .filter(|own| matches!(own.len(), 2 | 3))
                    .ok_or_else(|| misshapen(&item))?;
                let cost =
                    if parts.len() == 3 { parts.get_borrowed_item(2)?.extract()? } else { 1.0 };
                let next = parts.get_item(1)?;
                // Such as a bare pair of numbers, or a state and then its cost.
                if of.0.is_instance_of::<PyTuple>() && is_number(&next) {
                    return Err(misshapen(&item));
                }
                take(parts.get_item(0)?.unbind(), state(next)?, cost);
            }
            Ok(())
        });
    }
}

impl<'py> Problem for Described<'py> {
    type State = State<'py>;
    type Move = Py<PyAny>;

    fn start(&self) -> State<'py> {
        self.start.clone()
    }

    fn is_goal(&self, state: &State<'py>) -> bool {
        self.guarded(|| self.is_goal.call1((&state.0,))?.is_truthy())
    }

    fn moves(&self, state: &State<'py>, found: &mut Vec<(Py<PyAny>, State<'py>, f64)>) {
        self.listed(&self.moves, state, |own, state, cost| found.push((own, state, cost)));
    }

    fn estimate(&self, state: &State<'py>) -> f64 {
        self.estimate.as_ref().map_or(0.0, |own| self.guarded(|| own.call1((&state.0,))?.extract()))
    }

    fn is_admissible(&self) -> bool {
        self.is_admissible
    }

    fn goals(&self) -> Vec<State<'py>> {
        self.goals.clone()
    }

    fn moves_into(&self, state: &State<'py>, found: &mut Vec<(State<'py>, f64)>) {
        self.listed(&self.moves_into, state, |_, state, cost| found.push((state, cost)));
    }
}

/// The options, whether every method is wanted, and the time.
fn settings(
    (method, weight, width, most_expansions, seconds): Request,
) -> PyResult<(Options, bool, Duration)> {
    let chosen =
        method.map(|own| own.parse::<Method>()).transpose().map_err(PyValueError::new_err)?;
    let options = Options { method: chosen.unwrap_or_default(), weight, width, most_expansions };
    Ok((options, chosen.is_none(), duration(seconds.unwrap_or(f64::INFINITY))))
}

fn paths<State, Move>(
    found: Comparison<State, Move>,
    state: impl Fn(State) -> PyResult<Py<PyAny>>,
    step: impl Fn(Move) -> PyResult<Py<PyAny>>,
) -> PyResult<Paths> {
    let (table, mut all) = (found.to_string(), Vec::new());
    for outcome in found.outcomes {
        let (text, search::Outcome { method, status, cost, moves, states, statistics }) =
            (outcome.to_string(), outcome);
        let json = serde_json::json!(search::Outcome::<(), ()> {
            method,
            status,
            cost,
            moves: Vec::new(),
            states: Vec::new(),
            statistics
        });
        let (moves, states) = (moves.into_iter().map(&step), states.into_iter().map(&state));
        all.push((
            json.to_string(),
            text,
            moves.collect::<PyResult<_>>()?,
            states.collect::<PyResult<_>>()?,
        ));
    }
    Ok((all, table))
}

fn alone<State, Move>(
    outcome: Result<search::Outcome<State, Move>>,
) -> Result<Comparison<State, Move>> {
    outcome.map(|own| Comparison { outcomes: vec![own] })
}

#[pyfunction]
pub fn find_path(problem: &Bound<PyAny>, request: Request) -> PyResult<Paths> {
    let ((options, is_all, time), py) = (settings(request)?, problem.py());
    let problem = Described {
        start: state(problem.getattr(intern!(py, "start"))?)?,
        goals: problem
            .getattr("goals")?
            .try_iter()?
            .map(|own| state(own?))
            .collect::<PyResult<_>>()?,
        is_admissible: problem.getattr("admissible")?.is_truthy()?,
        moves: problem.getattr("moves")?,
        is_goal: problem.getattr("is_goal")?,
        estimate: Some(problem.getattr("estimate")?).filter(|own| !own.is_none()),
        moves_into: problem.getattr("moves_into")?,
        cancel: Cancel::default(),
        raised: RefCell::default(),
    };
    let run = Run::default().cancelled_by(problem.cancel.clone()).within(time);
    let found = if is_all {
        search::compare(&problem, &options, &run)
    } else {
        alone(search::search(&problem, &options, &run))
    };
    problem.raised.take().map_or(Ok(()), Err)?;
    paths(found.raise()?, |own| Ok(own.0.unbind()), Ok)
}

#[pyfunction]
pub fn slide(py: Python, tiles: Vec<u8>, request: Request) -> PyResult<Paths> {
    let ((options, is_all, time), puzzle) = (settings(request)?, Puzzle::new(&tiles).raise()?);
    let found = interruptible(py, Some(1), None, |run| match is_all {
        true => puzzle.compare(&options, &run.within(time)),
        false => alone(puzzle.search(&options, &run.within(time))),
    })?;
    paths(
        found,
        |own| PyTuple::new(py, &own.0[..tiles.len()])?.into_py_any(py),
        |own| own.into_py_any(py),
    )
}
