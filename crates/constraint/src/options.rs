//! How to search, and what other solvers can tell a search while it runs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Var;

/// Settings of [`Model::solve_with`](crate::Model::solve_with).
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// How many threads search; by default, as many as the current rayon pool has.
    pub threads: Option<usize>,
    /// Which search to use.
    pub search: Search,
    /// What is known from elsewhere about the objective.
    pub outside: Outside,
}

/// Whose search is followed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Search {
    /// The model's phases, if it has any, in turns with the solver's own search.
    #[default]
    Alternate,
    /// The model's phases first, always.
    Fixed,
    /// The solver's own search alone.
    Free,
}

/// A line to a search from outside it, such as from a heuristic on another thread. Clones share
/// it, and it may be used before the search or during it. Objectives and bounds are trusted.
#[derive(Debug, Clone, Default)]
pub struct Outside(Arc<Mutex<News>>);

#[derive(Debug, Default)]
pub(crate) struct News {
    pub reached: Vec<i64>,
    pub bounds: Vec<i64>,
    pub suggestion: Option<Vec<(Var, i64)>>,
}

impl Outside {
    /// Says that a solution with this objective exists, so that only better ones are sought.
    pub fn reached(&self, objective: i64) {
        self.news().reached.push(objective);
    }

    /// Says that no solution has a better objective than this.
    pub fn bounded(&self, bound: i64) {
        self.news().bounds.push(bound);
    }

    /// Gives values for the search to try next and stay near. If they cover every variable and
    /// pass the checker, they count as a solution.
    pub fn suggest(&self, values: Vec<(Var, i64)>) {
        self.news().suggestion = Some(values);
    }

    pub(crate) fn news(&self) -> MutexGuard<'_, News> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
