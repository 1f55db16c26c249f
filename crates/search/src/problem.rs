//! What a user describes, and the two views of it that the searches take.

use std::{cell::Cell, hash::Hash};

use foldhash::fast::RandomState;
use gumption_core::{Error, Result};
use indexmap::IndexSet;

use crate::{Ending, Space};

/// States, and moves between them. The same state must always have the same moves.
pub trait Problem {
    /// Equal states are searched once.
    type State: Clone + Eq + Hash;
    /// What a path is made of.
    type Move;

    /// Where the search begins.
    fn start(&self) -> Self::State;

    /// Whether it may end here.
    fn is_goal(&self, state: &Self::State) -> bool;

    /// Adds each move from a state, with the state that it leads to and a cost of at least zero.
    fn moves(&self, state: &Self::State, found: &mut Vec<(Self::Move, Self::State, f64)>);

    /// A guess at the cost that is left. Infinity promises that no goal can be reached.
    fn estimate(&self, _state: &Self::State) -> f64 {
        0.0
    }

    /// Whether no estimate is ever above the truth. If not, informed searches prove nothing optimal.
    fn is_admissible(&self) -> bool {
        false
    }

    /// Every goal state, if the problem can be searched backwards.
    fn goals(&self) -> Vec<Self::State> {
        Vec::new()
    }

    /// Adds each state that has a move to this one, with its cost. By default every move can be
    /// taken back at the same cost.
    fn moves_into(&self, state: &Self::State, found: &mut Vec<(Self::State, f64)>) {
        let mut moves = Vec::new();
        self.moves(state, &mut moves);
        found.extend(moves.into_iter().map(|(_, state, cost)| (state, cost)));
    }
}

pub(crate) type Moves<P> = Vec<(<P as Problem>::Move, <P as Problem>::State, f64)>;

/// A problem whose numbers are checked, and remembered as far as claims of optimality need.
pub(crate) struct Watched<'a, P> {
    pub own: &'a P,
    costs: Cell<[f64; 2]>,
    has_estimated: Cell<bool>,
    /// After a fault there are no more moves, so the search soon ends.
    fault: Cell<Option<(&'static str, f64)>>,
}

impl<'a, P: Problem> Watched<'a, P> {
    pub fn new(own: &'a P) -> Self {
        let costs = [f64::INFINITY, 0.0].into();
        Self { own, costs, has_estimated: false.into(), fault: None.into() }
    }

    fn accepts(&self, costs: impl Iterator<Item = f64>) -> bool {
        let [mut least, mut most] = self.costs.get();
        for cost in costs {
            if !(0.0..f64::INFINITY).contains(&cost) {
                self.fault.set(Some(("a move's cost must be finite and at least 0", cost)));
            }
            (least, most) = (least.min(cost), most.max(cost));
        }
        self.costs.set([least, most]);
        self.fault.get().is_none()
    }

    /// Replaces `found`.
    pub fn moves(&self, state: &P::State, found: &mut Moves<P>) {
        found.clear();
        self.own.moves(state, found);
        if !self.accepts(found.iter().map(|own| own.2)) {
            found.clear();
        }
    }

    pub fn estimate(&self, state: &P::State) -> f64 {
        let estimate = self.own.estimate(state);
        if estimate.is_nan() {
            self.fault.set(Some(("an estimate must be a number", estimate)));
        }
        self.has_estimated.set(self.has_estimated.get() || estimate > 0.0);
        if estimate > 0.0 { estimate } else { 0.0 }
    }

    pub fn has_estimated(&self) -> bool {
        self.has_estimated.get()
    }

    pub fn has_one_cost(&self) -> bool {
        let [least, most] = self.costs.get();
        least >= most
    }

    pub fn check(&self) -> Result<()> {
        self.fault
            .get()
            .map_or(Ok(()), |(rule, value)| Err(Error::Input(format!("{rule}, not {value}"))))
    }

    /// The cheapest move for each step of a path, and their total cost.
    pub fn moves_along(&self, path: &[P::State]) -> Result<(Vec<P::Move>, f64)> {
        let (mut moves, mut total, mut found) = (Vec::new(), 0.0, Vec::new());
        for pair in path.windows(2) {
            self.moves(&pair[0], &mut found);
            let fitting = found.drain(..).filter(|own| own.1 == pair[1]);
            let (own, _, cost) = fitting.min_by(|a, b| a.2.total_cmp(&b.2)).ok_or_else(|| {
                Error::Input(format!(
                    "step {} of the path is not among the moves of its state\n\
                     help: a state must always have the same moves, and moves into it must match them",
                    moves.len() + 1
                ))
            })?;
            moves.push(own);
            total += cost;
        }
        Ok((moves, total))
    }
}

/// A problem whose states are numbered as they are met. The start is 0.
pub(crate) struct Numbered<'a, P: Problem> {
    problem: &'a Watched<'a, P>,
    states: IndexSet<P::State, RandomState>,
    moves: Moves<P>,
}

impl<'a, P: Problem> Numbered<'a, P> {
    pub fn with(
        problem: &'a Watched<'a, P>,
        search: impl FnOnce(&mut Self) -> Ending,
    ) -> Ending<P::State> {
        let states = IndexSet::from_iter([problem.own.start()]);
        let mut space = Self { problem, states, moves: Vec::new() };
        let Ending { path, is_complete } = search(&mut space);
        let state = |number| space.states[number as usize].clone();
        Ending { path: path.map(|path| path.into_iter().map(state).collect()), is_complete }
    }

    pub fn count(&self) -> usize {
        self.states.len()
    }

    pub fn number(&mut self, state: P::State) -> u32 {
        self.states.insert_full(state).0 as u32
    }

    pub fn expand_backwards(&mut self, state: u32, found: &mut Vec<(u32, f64)>) {
        let mut earlier = Vec::new();
        self.problem.own.moves_into(&self.states[state as usize], &mut earlier);
        if self.problem.accepts(earlier.iter().map(|own| own.1)) {
            found.extend(earlier.into_iter().map(|(state, cost)| (self.number(state), cost)));
        }
    }
}

impl<P: Problem> Space for Numbered<'_, P> {
    fn expand(&mut self, state: u32, _parent: u32, found: &mut Vec<(u32, f64)>) {
        self.problem.moves(&self.states[state as usize], &mut self.moves);
        let number = |(_, state, cost)| (self.states.insert_full(state).0 as u32, cost);
        found.extend(self.moves.drain(..).map(number));
    }

    fn is_goal(&mut self, state: u32) -> bool {
        self.problem.own.is_goal(&self.states[state as usize])
    }

    fn estimate(&mut self, state: u32) -> f64 {
        self.problem.estimate(&self.states[state as usize])
    }
}
