//! A* over a model, for a plan of the least cost.

use std::sync::atomic::{AtomicU64, Ordering};

use gumption_core::Run;
use gumption_search::{BestFirst, Budget, Ending, Priority, Space};

use crate::{
    heuristics::{Cuts, Patterns, Relaxed},
    model::Model,
    solve::Attempt,
    states::States,
    stubborn::Stubborn,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Heuristic {
    LandmarkCut,
    Max,
    /// With room for so many transitions.
    Patterns(usize),
    Blind,
}

struct Search<'a> {
    model: &'a Model,
    run: &'a Run,
    heuristic: Heuristic,
    states: States<'a>,
    cuts: Cuts<'a>,
    patterns: Option<Patterns<'a>>,
    stubborn: Option<Stubborn<'a>>,
    /// The state that was last expanded, its operators, and where they led.
    parent: u32,
    operators: Vec<u32>,
    children: Vec<u32>,
    has_kept_cuts: bool,
}

impl Space for Search<'_> {
    fn expand(&mut self, state: u32, _parent: u32, found: &mut Vec<(u32, f64)>) {
        self.states.applicable(state, &mut self.operators);
        if let Some(stubborn) = &mut self.stubborn {
            stubborn.prune(&self.states.facts, &mut self.operators);
        }
        (self.parent, self.has_kept_cuts) = (state, false);
        self.children.clear();
        for &operator in &self.operators {
            let child = self.states.after(state, operator);
            self.children.push(child);
            found.push((child, self.model.costs[operator as usize].into()));
        }
    }

    fn is_goal(&mut self, state: u32) -> bool {
        self.states.is_goal(state)
    }

    fn estimate(&mut self, state: u32) -> f64 {
        let estimate = match self.heuristic {
            _ if let Some(patterns) = &mut self.patterns => {
                patterns.estimate(self.states.load(state), self.run)
            }
            _ if self.heuristic == Heuristic::Blind || self.run.is_over() => Some(0),
            Heuristic::LandmarkCut
                if let Some(at) = self.children.iter().position(|&own| own == state) =>
            {
                if !std::mem::replace(&mut self.has_kept_cuts, true) {
                    self.cuts.keep(self.states.load(self.parent));
                }
                self.cuts.estimate(self.states.load(state), self.operators[at])
            }
            _ => self.cuts.dearest(self.states.load(state)),
        };
        estimate.map_or(f64::INFINITY, |own| own as f64)
    }
}

pub(crate) fn search(
    model: &Model,
    relaxed: &Relaxed,
    (heuristic, most): (Heuristic, Option<u64>),
    expanded: &AtomicU64,
    run: &Run,
) -> Attempt {
    let (states, cuts) = (States::new(model), Cuts::new(relaxed, &model.costs));
    let (stubborn, (operators, children)) =
        (model.is_plain().then(|| Stubborn::new(model)), Default::default());
    let patterns = if let Heuristic::Patterns(room) = heuristic {
        Some(Patterns::new(model, &states.facts, room, run))
    } else {
        None
    };
    let mut space = Search {
        model,
        run,
        heuristic,
        states,
        cuts,
        patterns,
        stubborn,
        parent: 0,
        operators,
        children,
        has_kept_cuts: false,
    };
    let mut budget = Budget::new(run, most);
    let Ending { path, is_complete } =
        BestFirst::default().search(&mut space, 0, Priority::A_STAR, &mut budget);
    expanded.fetch_add(budget.statistics().expanded, Ordering::Relaxed);
    let mut step = |pair: &[u32]| {
        space.states.applicable(pair[0], &mut space.operators);
        let fitting = space
            .operators
            .iter()
            .copied()
            .filter(|&own| space.states.after(pair[0], own) == pair[1]);
        fitting.min_by_key(|&own| model.costs[own as usize])
    };
    Attempt {
        plan: path.map(|path| path.windows(2).filter_map(&mut step).collect()),
        is_proof: is_complete,
    }
}
