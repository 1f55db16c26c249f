//! What the threads of one search share: the best solution, and the bound.
//!
//! Objectives are kept as costs, which are negated if the model maximises.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use gumption_core::{Cancel, Result};

use super::internal;
use crate::{
    Improvement, Model, Options, Outcome, Outside, Solution, Statistics, Status, Var,
    program::Program,
};

/// What is known at one moment.
#[derive(Clone, Default)]
pub(super) struct Standing {
    /// The least cost of a solution, here or outside. With no objective every cost is zero.
    pub cost: Option<i64>,
    /// No cost is less.
    pub bound: Option<i64>,
    /// The best assignment of the solver's own variables, and its cost.
    pub guide: Option<(Arc<[i32]>, i64)>,
}

struct State<'a> {
    standing: Standing,
    best: Option<(Solution, i64)>,
    is_exhausted: bool,
    statistics: Statistics,
    improved: &'a mut (dyn FnMut(&Improvement) + Send),
}

pub(super) struct Board<'a> {
    pub model: &'a Model,
    pub done: Cancel,
    outside: &'a Outside,
    names: Arc<[String]>,
    began: Instant,
    state: Mutex<State<'a>>,
}

impl<'a> Board<'a> {
    pub fn new(
        model: &'a Model,
        options: &'a Options,
        improved: &'a mut (dyn FnMut(&Improvement) + Send),
    ) -> Self {
        let state = State {
            standing: Standing::default(),
            best: None,
            is_exhausted: false,
            statistics: Statistics::default(),
            improved,
        };
        Self {
            model,
            done: Cancel::default(),
            outside: &options.outside,
            names: model.names(),
            began: Instant::now(),
            state: state.into(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Turns an objective into a cost, or back.
    fn flipped(&self, value: i64) -> Option<i64> {
        self.model
            .objective
            .as_ref()
            .map(|objective| if objective.maximise { value.saturating_neg() } else { value })
    }

    pub fn standing(&self) -> Standing {
        let (reached, bounds) = {
            let mut news = self.outside.news();
            (std::mem::take(&mut news.reached), std::mem::take(&mut news.bounds))
        };
        let mut state = self.state();
        let standing = &mut state.standing;
        standing.cost =
            reached.into_iter().filter_map(|own| self.flipped(own)).chain(standing.cost).min();
        standing.bound =
            bounds.into_iter().filter_map(|own| self.flipped(own)).chain(standing.bound).max();
        standing.clone()
    }

    /// The values last suggested from outside, if they have not been taken yet.
    pub fn take_suggestion(&self) -> Option<Vec<(Var, i64)>> {
        self.outside.news().suggestion.take().inspect(|values| self.suggest(values))
    }

    /// Keeps values that turn out to be a whole solution.
    pub fn suggest(&self, hints: &[(Var, i64)]) {
        let mut values = vec![None; self.names.len()];
        for &(variable, value) in hints {
            values.get_mut(variable.index()).into_iter().for_each(|place| *place = Some(value));
        }
        let values: Option<Vec<i64>> = values.into_iter().collect();
        if let Some(values) = values.filter(|_| !hints.is_empty())
            && let Ok(objective) = self.model.check(&values)
        {
            self.keep(values, objective, None);
        }
    }

    /// Checks an assignment that the solver found, and keeps it if it is the best.
    pub fn offer(&self, program: &Program, assignment: Arc<[i32]>) -> Result<()> {
        let values = program.read(&assignment);
        let objective = self
            .model
            .check(&values)
            .map_err(|broken| internal(format!("in its answer, {broken}")))?;
        self.keep(values, objective, Some(assignment));
        Ok(())
    }

    fn keep(&self, values: Vec<i64>, objective: Option<i64>, assignment: Option<Arc<[i32]>>) {
        let cost = objective.and_then(|own| self.flipped(own)).unwrap_or(0);
        let state = &mut *self.state();
        if let Some(assignment) = assignment
            && state.standing.guide.as_ref().is_none_or(|guide| cost < guide.1)
        {
            state.standing.guide = Some((assignment, cost));
        }
        let is_beaten = state.standing.cost.is_some_and(|least| least < cost);
        if is_beaten || state.best.as_ref().is_some_and(|best| best.1 <= cost) {
            return;
        }
        state.standing.cost = Some(cost);
        state.statistics.solutions += 1;
        let improvement = Improvement {
            solution: Solution { values, names: self.names.clone() },
            objective,
            bound: state.standing.bound.and_then(|bound| self.flipped(bound.min(cost))),
            seconds: self.began.elapsed().as_secs_f64(),
        };
        (state.improved)(&improvement);
        state.best = Some((improvement.solution, cost));
    }

    /// Records that no solution costs less than this, except any already known.
    pub fn raise_bound(&self, bound: i64) {
        let standing = &mut self.state().standing;
        standing.bound = standing.bound.max(Some(bound));
    }

    /// Records that there is no solution better than those known.
    pub fn exhaust(&self) {
        self.state().is_exhausted = true;
    }

    pub fn count(&self, work: Statistics) {
        let total = &mut self.state().statistics;
        total.decisions += work.decisions;
        total.conflicts += work.conflicts;
        total.neighbourhoods += work.neighbourhoods;
    }

    pub fn outcome(&self) -> Outcome {
        self.take_suggestion();
        let Standing { cost, bound, .. } = self.standing();
        let mut state = self.state();
        let is_proved = state.is_exhausted || cost.is_some() && bound >= cost;
        let (status, bound) = match (cost, is_proved) {
            (Some(_), true) if self.model.objective.is_some() => (Status::Optimal, cost),
            (Some(_), _) => (Status::Solved, bound),
            (None, true) => (Status::Impossible, None),
            (None, false) => (Status::Stopped, bound),
        };
        Outcome {
            status,
            objective: cost.and_then(|cost| self.flipped(cost)),
            bound: bound.and_then(|bound| self.flipped(bound)),
            solution: state.best.take().filter(|best| Some(best.1) == cost).map(|best| best.0),
            conflict: None,
            statistics: state.statistics,
        }
    }
}
