//! What solving a model gives.

use std::{fmt, ops::Index, sync::Arc};

use gumption_core::{Status, words::counted};
use serde::{Serialize, Serializer};

use crate::{Expr, Model, Var, check::Evaluator};

/// A value for every variable, which has passed [`Model::check`]. Index it by a [`Var`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Solution {
    pub(crate) values: Vec<i64>,
    pub(crate) names: Arc<[String]>,
}

impl Model {
    pub(crate) fn names(&self) -> Arc<[String]> {
        self.variables.iter().map(|variable| variable.name.clone()).collect()
    }
}

impl Solution {
    /// The values, in the order of [`Var::index`].
    pub fn values(&self) -> &[i64] {
        &self.values
    }

    /// The value of an expression, unless it has none.
    pub fn value(&self, expression: impl Into<Expr>) -> Option<i64> {
        i64::try_from(Evaluator::new(&self.values).value(&expression.into())?).ok()
    }

    /// The name and value of each variable that has a name.
    pub fn named(&self) -> impl Iterator<Item = (&str, i64)> {
        let all = self.names.iter().map(String::as_str).zip(self.values.iter().copied());
        all.filter(|(name, _)| !name.is_empty())
    }
}

impl Index<Var> for Solution {
    type Output = i64;

    fn index(&self, variable: Var) -> &i64 {
        &self.values[variable.index()]
    }
}

impl Serialize for Solution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.named())
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.named().try_for_each(|(name, value)| writeln!(f, "{name} = {value}"))
    }
}

/// Named constraints that cannot all hold, given the domains and the constraints with no name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Conflict {
    /// Their names, in the model's order. There are none if the rest is impossible by itself.
    pub constraints: Vec<String>,
    /// Whether dropping any one of them lets the others hold. False if time ran out first.
    pub minimal: bool,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.constraints.len(), self.minimal) {
            (0, _) => writeln!(f, "There is no solution even without the named constraints.")?,
            (1, true) => writeln!(f, "This constraint cannot hold:")?,
            (_, true) => writeln!(f, "These conflict, and without any one the others can hold:")?,
            (_, false) => writeln!(f, "These conflict; time ran out before the list was minimal:")?,
        }
        self.constraints.iter().try_for_each(|name| writeln!(f, "  {name}"))
    }
}

/// How much work was done, over all threads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Statistics {
    /// Solutions found, each better than the last.
    pub solutions: u64,
    /// Branching decisions.
    pub decisions: u64,
    /// Dead ends, from each of which a clause was learned.
    pub conflicts: u64,
    /// Neighbourhoods of a solution that were searched.
    pub neighbourhoods: u64,
    /// Seconds on the clock.
    pub seconds: f64,
}

/// The result of [`Model::solve`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outcome {
    /// How the search ended.
    pub status: Status,
    /// The best objective reached.
    pub objective: Option<i64>,
    /// No solution has a better objective than this.
    pub bound: Option<i64>,
    /// The best solution. It is absent, whatever the status, if the best objective is one that
    /// was only announced through [`Outside::reached`](crate::Outside::reached).
    pub solution: Option<Solution>,
    /// Why the model is impossible, if it is and has named constraints.
    pub conflict: Option<Conflict>,
    /// How much work was done.
    pub statistics: Statistics,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status)?;
        if let Some(objective) = self.objective {
            write!(f, ": objective {objective}")?;
        }
        if let Some(bound) = self.bound.filter(|_| self.status != Status::Optimal) {
            write!(f, ", bound {bound}")?;
        }
        let Statistics { conflicts, seconds, .. } = self.statistics;
        writeln!(f, " ({}, {seconds:.2} s)", counted(conflicts as usize, "dead end"))?;
        self.solution.iter().try_for_each(|solution| write!(f, "{solution}"))?;
        self.conflict.iter().try_for_each(|conflict| write!(f, "{conflict}"))
    }
}

/// A solution better than any before it, as it is found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Improvement {
    /// The solution.
    pub solution: Solution,
    /// Its objective, if the model has one.
    pub objective: Option<i64>,
    /// No solution has a better objective than this.
    pub bound: Option<i64>,
    /// Seconds since solving began.
    pub seconds: f64,
}
