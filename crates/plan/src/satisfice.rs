//! Best-first search for any plan under a bound, with states estimated only as they are expanded.
//!
//! Queues take turns as in LAMA: by the relaxed plan and by landmarks, each for all operators and
//! for the preferred ones. A fifth is by novelty, as in Corrêa and Seipp (2025), "Alternation-based
//! novelty search".

use std::{
    collections::{BTreeMap, VecDeque},
    sync::atomic::{AtomicU64, Ordering},
};

use gumption_core::{Run, random::SliceRandom};
use gumption_search::Budget;

use crate::{
    heuristics::{Landmarks, Novelty, Relaxed, RelaxedPlan},
    model::Model,
    solve::Attempt,
    states::States,
};

/// The first queues hold only preferred operators.
const PREFERRED: usize = 2;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Strategy {
    /// The weight of estimates against the cost so far. With none, the search is greedy and counts
    /// steps. With one, it reopens states, and so can prove that no plan is under the bound.
    pub weight: Option<u64>,
    /// The extra turns of the preferred queues after each new best estimate.
    pub boost: i64,
    /// If not 0, the stream by which successors are shuffled.
    pub stream: u64,
}

#[derive(Default)]
struct Queue {
    /// By rank, each waiting state as its parent and an operator.
    entries: BTreeMap<u64, VecDeque<[u32; 2]>>,
    turns: i64,
}

impl Queue {
    fn pop(&mut self) -> Option<[u32; 2]> {
        let mut first = self.entries.first_entry()?;
        let entry = first.get_mut().pop_front();
        if first.get().is_empty() {
            first.remove();
        }
        self.turns += 1;
        entry
    }
}

#[derive(Clone, Copy)]
struct Node {
    cost: u64,
    edge: [u32; 2],
}

pub(crate) struct Satisficer<'a> {
    pub model: &'a Model,
    pub relaxed: &'a Relaxed,
    pub landmarks: Landmarks,
    /// The cost of the best plan that anyone has.
    pub bound: &'a AtomicU64,
    pub expanded: &'a AtomicU64,
}

impl Satisficer<'_> {
    pub fn search(&self, strategy: Strategy, run: &Run) -> Attempt {
        let mut budget = Budget::new(run, None);
        let attempt = self.explore(strategy, &mut budget, run);
        self.expanded.fetch_add(budget.statistics().expanded, Ordering::Relaxed);
        attempt
    }

    fn explore(
        &self,
        Strategy { weight, boost, stream }: Strategy,
        budget: &mut Budget,
        run: &Run,
    ) -> Attempt {
        let (model, words) = (self.model, self.landmarks.words());
        // A free operator still counts for something, or it would not guide the search.
        let step = |own: u32| weight.map_or(1, |_| model.costs[own as usize].max(1));
        let typical =
            model.costs.iter().filter(|&&own| own > 0).min().map_or(1, |&own| u64::from(own));
        let mut relaxed_plan = RelaxedPlan::new(self.relaxed, step);
        let (mut states, mut novelty) = (States::new(model), Novelty::new(model.variable_of.len()));
        let (mut nodes, mut reached) = (vec![Node { cost: 0, edge: [0; 2] }], vec![0; words]);
        let (mut queues, mut best) = (<[Queue; 5]>::default(), [u64::MAX; 2]);
        let (mut state, mut operators, mut rng, mut queued) = (0, Vec::new(), run.rng(stream), 0);
        loop {
            if states.is_goal(state) {
                let edges =
                    std::iter::successors(Some(state), |&own| Some(nodes[own as usize].edge[0]));
                let mut plan = Vec::from_iter(
                    edges.take_while(|&own| own != 0).map(|own| nodes[own as usize].edge[1]),
                );
                plan.reverse();
                return Attempt { plan: Some(plan), is_proof: false };
            } else if !budget.allows(nodes.len() + queued / 16) {
                return Attempt::default();
            }
            let (cost, bound) = (nodes[state as usize].cost, self.bound.load(Ordering::Relaxed));
            if let Some(distance) = relaxed_plan.estimate(&states.facts) {
                let left = self.landmarks.left(
                    model,
                    &states.facts,
                    &mut reached[state as usize * words..][..words],
                );
                if distance < best[0] || left < best[1] {
                    best = [best[0].min(distance), best[1].min(left)];
                    queues[..PREFERRED].iter_mut().for_each(|own| own.turns -= boost);
                }
                let novel = weight
                    .is_none()
                    .then(|| novelty.of(left, &states.facts) << 56 | left << 32 | distance);
                states.applicable(state, &mut operators);
                operators.retain(|&own| cost + u64::from(model.costs[own as usize]) < bound);
                if stream == 0 {
                    operators.sort_unstable()
                } else {
                    operators.shuffle(&mut rng)
                }
                operators.sort_by_key(|&own| !relaxed_plan.prefers(own));
                let preferred =
                    &operators[..operators.partition_point(|&own| relaxed_plan.prefers(own))];
                for (index, queue) in queues.iter_mut().enumerate() {
                    let estimate = [distance, left * typical][index % 2];
                    let edges = if index < PREFERRED { preferred } else { &operators[..] };
                    let edges = edges.iter().map(|&own| [state, own]);
                    queued += edges.len();
                    match (weight, novel.filter(|_| index == 4).unwrap_or(estimate)) {
                        (None, rank) if edges.len() > 0 => {
                            queue.entries.entry(rank).or_default().extend(edges)
                        }
                        (Some(weight), _) if index < 4 => edges.for_each(|edge| {
                            let rank =
                                cost + u64::from(model.costs[edge[1] as usize]) + weight * estimate;
                            queue.entries.entry(rank).or_default().push_back(edge);
                        }),
                        _ => {}
                    }
                }
            }
            for turn in 0.. {
                let queue = queues
                    .iter_mut()
                    .filter(|own| !own.entries.is_empty())
                    .min_by_key(|own| own.turns);
                let Some(edge @ [parent, operator]) =
                    queue.and_then(Queue::pop).filter(|_| !run.is_over_at(turn))
                else {
                    let is_exhausted =
                        queues.iter().all(|own| own.entries.is_empty()) && !run.is_over();
                    return Attempt {
                        plan: None,
                        is_proof: is_exhausted && (weight.is_some() || bound == u64::MAX),
                    };
                };
                let node = Node {
                    cost: nodes[parent as usize].cost + u64::from(model.costs[operator as usize]),
                    edge,
                };
                let inherited = parent as usize * words..(parent as usize + 1) * words;
                (state, queued) = (states.after(parent, operator), queued.saturating_sub(1));
                match nodes.get_mut(state as usize) {
                    None => {
                        nodes.push(node);
                        reached.extend_from_within(inherited);
                    }
                    Some(old) if weight.is_some() && node.cost < old.cost => {
                        *old = node;
                        reached.copy_within(inherited, state as usize * words);
                    }
                    _ => continue,
                }
                break;
            }
        }
    }
}

/// Drops each step whose loss, with the steps that then cannot be taken, leaves a plan
/// (Nakhost and Müller, 2010).
pub(crate) fn shorten(model: &Model, mut plan: Vec<u32>, run: &Run) -> Vec<u32> {
    let (mut before, mut facts, mut at) = (model.start.clone(), Vec::new(), 0);
    let mut take = |packed: &mut [u64], operator: Option<u32>| {
        model.unpack(packed, &mut facts);
        let applies = model.all_hold(&facts, operator.map_or(&model.goal, |own| &model.needs[own]));
        operator.filter(|_| applies).inspect(|&own| model.apply(own, &facts, packed));
        applies
    };
    while at < plan.len() && !run.is_over() {
        let mut packed = before.clone();
        let rest = Vec::from_iter(
            plan[at + 1..].iter().copied().filter(|&own| take(&mut packed, Some(own))),
        );
        if take(&mut packed, None) {
            plan.splice(at.., rest);
        } else {
            take(&mut before, Some(plan[at]));
            at += 1;
        }
    }
    plan
}
