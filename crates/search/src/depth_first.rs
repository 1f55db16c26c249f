//! Searches that keep only one path: iterative deepening, IDA* (Korf, 1985), and branch and bound.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::{Budget, Ending, Problem, problem::Watched};

/// What is limited in a pass.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Limit {
    Moves,
    Cost,
}

struct Pass<'a, 'b, P: Problem> {
    problem: &'a Watched<'a, P>,
    budget: &'a mut Budget<'b>,
    measure: Limit,
    /// States of a greater cost plus estimate are left out.
    limit: f64,
    /// The least of those.
    beyond: f64,
    /// Whether to go on after a goal, with a lower limit.
    improves: bool,
}

impl<P: Problem> Pass<'_, '_, P> {
    fn descend(&mut self) -> Ending<P::State> {
        // Each state with its depth, its cost, and that plus its estimate.
        let mut waiting = vec![(self.problem.own.start(), 0, 0.0, 0.0)];
        let mut path = IndexSet::<P::State, RandomState>::default();
        let (mut best, mut moves) = (None, Vec::new());
        while let Some((state, depth, cost, rank)) = waiting.pop() {
            while path.len() > depth {
                path.pop();
            }
            if rank > self.limit || !path.insert(state) {
                continue;
            } else if self.problem.own.is_goal(&path[depth]) {
                best = Some(path.iter().cloned().collect());
                if !self.improves {
                    break;
                }
                self.limit = f64::next_down(cost);
                continue;
            } else if !self.budget.allows(path.len() + waiting.len()) {
                return Ending { path: best, is_complete: false };
            }
            self.problem.moves(&path[depth], &mut moves);
            self.budget.generate(moves.len());
            let siblings = waiting.len();
            for (_, next, step) in moves.drain(..).rev() {
                if depth > 0 && next == path[depth - 1] {
                    continue;
                }
                let (cost, estimate) = match self.measure {
                    Limit::Moves => (cost + 1.0, 0.0),
                    Limit::Cost => (cost + step, self.problem.estimate(&next)),
                };
                if cost + estimate <= self.limit {
                    waiting.push((next, depth + 1, cost, cost + estimate));
                } else {
                    self.beyond = self.beyond.min(cost + estimate);
                }
            }
            waiting[siblings..].sort_by(|a, b| b.3.total_cmp(&a.3));
        }
        Ending { path: best, is_complete: true }
    }
}

pub(crate) fn deepen<P: Problem>(
    problem: &Watched<P>,
    measure: Limit,
    budget: &mut Budget,
) -> Ending<P::State> {
    let mut pass = Pass { problem, budget, measure, limit: 0.0, beyond: 0.0, improves: false };
    loop {
        (pass.limit, pass.beyond) = (pass.beyond, f64::INFINITY);
        let ending = pass.descend();
        if ending.path.is_some() || !ending.is_complete || pass.beyond == f64::INFINITY {
            return ending;
        }
    }
}

pub(crate) fn branch_and_bound<P: Problem>(
    problem: &Watched<P>,
    budget: &mut Budget,
) -> Ending<P::State> {
    let (measure, limit) = (Limit::Cost, f64::MAX);
    Pass { problem, budget, measure, limit, beyond: limit, improves: true }.descend()
}
