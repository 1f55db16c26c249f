//! Constraint models, for `gumption.constraint.Model`.

mod expression;
mod solutions;

use std::sync::atomic::{AtomicU64, Ordering};

use gumption::{
    Cancel, Run, Threads,
    constraint::{Branch, Improvement, Model, Objective, Options, Order, Pick, Search, Var},
};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyType,
};

use self::{
    expression::{Expression, Operands, apply, domain, integer},
    solutions::{Solutions, Values},
};
use crate::work::{Raise, duration, interruptible, watched};

type Ranges = Vec<(i64, i64)>;

#[pyclass]
pub struct ConstraintModel {
    model: Model,
    /// Tells its variables from those of other models.
    number: u64,
}

/// The option of this name.
fn choose<T: Copy>(setting: &str, name: &str, options: &[(&str, T)]) -> PyResult<T> {
    options.iter().find(|option| option.0 == name).map(|option| option.1).ok_or_else(|| {
        let names: Vec<_> = options.iter().map(|option| option.0).collect();
        PyValueError::new_err(format!("{setting} must be one of {names:?}, not {name:?}"))
    })
}

fn budget(seconds: Option<f64>, seed: u64) -> Run {
    Run::seeded(seed).within(duration(seconds.unwrap_or(f64::INFINITY)))
}

impl ConstraintModel {
    fn variables(&self, values: &Bound<PyAny>) -> PyResult<Vec<Var>> {
        let variables: Option<_> =
            Operands(self.number).many(values)?.iter().map(|own| own.as_variable()).collect();
        variables.ok_or_else(|| PyTypeError::new_err("this takes variables, not other expressions"))
    }
}

#[pymethods]
impl ConstraintModel {
    #[new]
    fn new() -> Self {
        static MADE: AtomicU64 = AtomicU64::new(1);
        Self { model: Model::new(), number: MADE.fetch_add(1, Ordering::Relaxed) }
    }

    #[staticmethod]
    fn expression_type(py: Python) -> Bound<PyType> {
        py.get_type::<Expression>()
    }

    #[staticmethod]
    #[pyo3(signature = (function, terms, numbers = None))]
    fn apply(
        function: &str,
        terms: &Bound<PyAny>,
        numbers: Option<&Bound<PyAny>>,
    ) -> PyResult<Expression> {
        apply(function, terms, numbers)
    }

    /// A variable of each name: from `first` to `last`, or with no `last`, over the values in `first`.
    fn add(
        &mut self,
        names: Vec<String>,
        first: &Bound<PyAny>,
        last: Option<&Bound<PyAny>>,
    ) -> PyResult<Vec<Expression>> {
        let values = match last {
            Some(last) => (integer(first)?..=integer(last)?).into(),
            None => domain(first)?,
        };
        if values.bounds().is_none() {
            return Err(PyValueError::new_err("a variable needs at least one value"));
        }
        let variable = |name| Expression {
            own: self.model.int(name, values.clone()).into(),
            owner: self.number,
        };
        Ok(names.into_iter().map(variable).collect())
    }

    fn require(&mut self, conditions: &Bound<PyAny>, name: Option<&str>) -> PyResult<()> {
        for condition in Operands(self.number).many(conditions)? {
            match name {
                Some(name) => self.model.require_named(name, condition),
                None => self.model.require(condition),
            }
        }
        Ok(())
    }

    fn optimise(&mut self, expression: &Bound<PyAny>, maximise: bool) -> PyResult<()> {
        self.model.objective =
            Some(Objective { expression: Operands(self.number).one(expression)?, maximise });
        Ok(())
    }

    fn hint(&mut self, variables: &Bound<PyAny>, values: Vec<Bound<PyAny>>) -> PyResult<()> {
        let values: Vec<_> = values.iter().map(integer).collect::<PyResult<_>>()?;
        self.model.hints = self.variables(variables)?.into_iter().zip(values).collect();
        Ok(())
    }

    fn search(&mut self, variables: &Bound<PyAny>, pick: &str, branch: &str) -> PyResult<()> {
        use {Branch::*, Pick::*};
        let picks = [
            ("in_order", InOrder),
            ("fewest_values", FewestValues),
            ("most_values", MostValues),
            ("smallest", Smallest),
            ("largest", Largest),
        ];
        let branches = [
            ("min", Min),
            ("max", Max),
            ("middle", Middle),
            ("random", Random),
            ("lower_half", LowerHalf),
            ("upper_half", UpperHalf),
        ];
        let variables = self.variables(variables)?;
        self.model.search(
            variables,
            choose("pick", pick, &picks)?,
            choose("branch", branch, &branches)?,
        );
        Ok(())
    }

    /// The outcome as JSON and as text, its solution, and any exception that ended the search.
    fn solve(
        &self,
        py: Python,
        means: (Option<f64>, u64, Option<usize>),
        search: &str,
        bound: Option<i64>,
        improved: Option<Py<PyAny>>,
    ) -> PyResult<(String, String, Option<Values>, Option<PyErr>)> {
        let (seconds, seed, threads) = means;
        let searches =
            [("alternate", Search::Alternate), ("fixed", Search::Fixed), ("free", Search::Free)];
        let threads = Some(Threads::new(threads).raise()?.count());
        let options =
            Options { threads, search: choose("search", search, &searches)?, ..Options::default() };
        bound.into_iter().for_each(|bound| options.outside.bounded(bound));
        let (cancel, owner, mut thrown) = (Cancel::default(), self.number, None);
        let tell = |Improvement { solution, objective, bound, seconds }: &Improvement| {
            let Some(improved) = improved.as_ref().filter(|_| !cancel.is_cancelled()) else {
                return;
            };
            let args = (Values { solution: solution.clone(), owner }, objective, bound, seconds);
            let is_enough = Python::attach(|py| improved.call1(py, args)?.is_truthy(py));
            if is_enough.map_err(|error| thrown = Some(error)) != Ok(false) {
                cancel.cancel();
            }
        };
        let run = budget(seconds, seed).cancelled_by(cancel.clone());
        let (outcome, raised) =
            watched(py, &cancel, |_| Ok(()), || self.model.solve_with(&options, &run, tell));
        let mut outcome = outcome.raise()?;
        let text = outcome.to_string();
        let values = outcome.solution.take().map(|solution| Values { solution, owner });
        Ok((serde_json::json!(outcome).to_string(), text, values, thrown.or(raised)))
    }

    fn solutions(
        &self,
        distinct: Option<&Bound<PyAny>>,
        order: &str,
        seconds: Option<f64>,
    ) -> PyResult<Solutions> {
        let orders = [
            ("any", Order::Any),
            ("ascending", Order::Ascending),
            ("descending", Order::Descending),
        ];
        let distinct =
            distinct.map_or_else(|| Ok(self.model.vars().collect()), |own| self.variables(own))?;
        Ok(Solutions::new(
            self.model.clone(),
            distinct,
            choose("order", order, &orders)?,
            &budget(seconds, 0),
            self.number,
        ))
    }

    /// The ranges of values left to each variable.
    fn propagate(&self, py: Python) -> PyResult<Option<Vec<Ranges>>> {
        let domains = interruptible(py, None, None, |run| self.model.propagate(run))?;
        Ok(domains.map(|all| all.iter().map(|domain| domain.ranges().to_vec()).collect()))
    }

    fn __repr__(&self) -> String {
        format!(
            "<Model: variables {}, constraints {}>",
            self.model.variables.len(),
            self.model.constraints.len()
        )
    }
}
