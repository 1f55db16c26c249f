//! The best schedule and the best bound, which all threads share.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use gumption_constraint::{Outside, Status, Var};
use gumption_core::{Cancel, Error, Result};

use super::{Found, Goal, Listener, serial::Draft};
use crate::{
    Step,
    schedule::plan::{Plan, Time},
};

pub struct Record<'a> {
    plan: &'a Plan,
    goal: Goal,
    began: Instant,
    /// Thrown once there is nothing left to look for.
    pub settled: Cancel,
    listener: Listener<'a>,
    state: Mutex<State>,
}

struct State {
    best: Option<Draft>,
    bound: Time,
    is_impossible: bool,
    fault: Option<String>,
    course: Vec<Step>,
    /// A line to the constraint solver, and its variables: each start, then the makespan.
    solver: Option<(Outside, Vec<Var>)>,
}

impl State {
    fn makespan(&self) -> Option<Time> {
        self.best.as_ref().map(|best| best.cost.1)
    }

    fn tell_solver(&self) {
        if let Some(((outside, variables), best)) = self.solver.as_ref().zip(self.best.as_ref()) {
            let values = best.starts.iter().copied().chain([best.cost.1]);
            outside.reached(best.cost.1);
            outside.suggest(variables.iter().copied().zip(values).collect());
        }
    }
}

impl<'a> Record<'a> {
    pub fn new(plan: &'a Plan, goal: Goal, bound: Time, listener: Listener<'a>) -> Self {
        let (best, fault, solver, course) = (None, None, None, Vec::new());
        let state = State { best, bound, is_impossible: false, fault, course, solver };
        let (began, settled) = (Instant::now(), Cancel::default());
        Self { plan, goal, began, settled, listener, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn best(&self) -> Option<Time> {
        self.state().makespan()
    }

    pub fn bound(&self) -> Time {
        self.state().bound
    }

    /// Keeps a draft that meets the deadlines, beats the best so far and passes the checker.
    pub fn offer(&self, draft: &Draft) {
        let mut state = self.state();
        if draft.cost.0 > 0 || state.makespan().is_some_and(|best| best <= draft.cost.1) {
            return;
        }
        match self.plan.check(&draft.starts) {
            Ok(()) => state.best = Some(draft.clone()),
            Err(fault) => state.fault = Some(fault),
        }
        state.tell_solver();
        self.note(&mut state);
    }

    pub fn raise_bound(&self, bound: Time) {
        let mut state = self.state();
        if bound > state.bound {
            state.bound = bound;
            self.note(&mut state);
        }
    }

    pub fn rule_out(&self) {
        self.state().is_impossible = true;
        self.settled.cancel();
    }

    /// From now on, the solver with these variables hears of each better schedule.
    pub fn connect(&self, variables: Vec<Var>) -> Outside {
        let (mut state, outside) = (self.state(), Outside::default());
        state.solver = Some((outside.clone(), variables));
        state.tell_solver();
        outside
    }

    fn note(&self, state: &mut State) {
        let (calendar, best) = (&self.plan.calendar, state.makespan());
        let step = Step {
            seconds: self.began.elapsed().as_secs_f64(),
            objective: best.map(|best| calendar.number(best)),
            bound: Some(calendar.number(state.bound)),
        };
        state.course.push(step);
        (self.listener)(&step);
        let is_enough = |best| self.goal == Goal::Any || best <= state.bound;
        if state.fault.is_some() || best.is_some_and(is_enough) {
            self.settled.cancel();
        }
    }

    pub fn finish(self, method: &'static str) -> Result<Found> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let faulty = |cause: &str| {
            Error::Unsupported(format!(
                "a schedule failed its check, which is a fault in gumption: {cause}"
            ))
        };
        let status = match (state.makespan(), &state.fault) {
            (_, Some(fault)) => return Err(faulty(fault)),
            (Some(best), _) if best < state.bound || state.is_impossible => {
                return Err(faulty("it contradicts a proof"));
            }
            (Some(best), _) if best == state.bound => Status::Optimal,
            (Some(_), _) => Status::Solved,
            (None, _) if state.is_impossible => Status::Impossible,
            (None, _) => Status::Stopped,
        };
        let (starts, bound) = (state.best.map(|best| best.starts), state.bound);
        Ok(Found { status, starts, bound, method, course: state.course })
    }
}
