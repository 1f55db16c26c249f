//! Solutions as Python objects, and the lazy list of them all.

use std::{
    sync::{Mutex, PoisonError, mpsc},
    thread,
    time::Duration,
};

use gumption::{
    Cancel, Error, Result, Run,
    constraint::{Model, Order, Solution, Var},
};
use pyo3::prelude::*;

use super::expression::Operands;
use crate::work::Raise;

#[pyclass(frozen)]
pub struct Values {
    pub solution: Solution,
    pub owner: u64,
}

#[pymethods]
impl Values {
    fn of(&self, expression: &Bound<PyAny>) -> PyResult<Option<i64>> {
        Ok(self.solution.value(Operands(self.owner).one(expression)?))
    }

    fn named(&self) -> Vec<(&str, i64)> {
        self.solution.named().collect()
    }
}

/// The solver cannot move between threads, so it has one of its own, which works only when asked.
#[pyclass(frozen)]
pub struct Solutions {
    asks: mpsc::Sender<()>,
    answers: Mutex<mpsc::Receiver<Result<Option<Solution>>>>,
    cancel: Cancel,
    owner: u64,
}

impl Solutions {
    pub fn new(model: Model, distinct: Vec<Var>, order: Order, run: &Run, owner: u64) -> Self {
        let ((asks, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let cancel = Cancel::default();
        let run = run.cancelled_by(cancel.clone());
        thread::spawn(move || {
            let mut solutions = None;
            let mut next = || match &mut solutions {
                Some(solutions) => gumption::constraint::Solutions::next(solutions, &run),
                None => solutions.insert(model.solutions(&distinct, order, &run)?).next(&run),
            };
            asked.iter().try_for_each(|()| answer.send(next()))
        });
        Self { asks, answers: answers.into(), cancel, owner }
    }
}

#[pymethods]
impl Solutions {
    /// After an interruption there are no more.
    fn next(&self, py: Python) -> PyResult<Option<Values>> {
        let mut answer = self.asks.send(()).err().map(|_| Err(Error::Stopped));
        while answer.is_none() {
            let waited = py.detach(|| {
                self.answers
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .recv_timeout(Duration::from_millis(50))
            });
            answer = match waited {
                Err(mpsc::RecvTimeoutError::Timeout) => None,
                ended => Some(ended.unwrap_or(Err(Error::Stopped))),
            };
            py.check_signals().inspect_err(|_| self.cancel.cancel())?;
        }
        let solution = answer.transpose().raise()?.flatten();
        Ok(solution.map(|solution| Values { solution, owner: self.owner }))
    }
}
