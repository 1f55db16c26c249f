//! A plain task with all but a *pattern* of its variables left out, as an explicit graph.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{MOST, NONE, UNREACHED, queue::Queue};
use crate::{
    lists::Lists,
    model::{Fact, Model},
};

pub(super) struct Projection {
    /// Each variable, its first fact, and what a step of its value adds to a state's number.
    digits: Vec<[u32; 3]>,
    /// The operators of each label. They are alike as far as the pattern shows.
    pub labels: Lists,
    /// For each state, the state and the label of every transition into it, by turns.
    arrivals: Lists,
    goals: Vec<u32>,
    pub size: usize,
    pub transitions: usize,
}

/// For each state, the cost to a goal, and the state and label with which that path begins.
pub(super) struct Distances {
    pub costs: Vec<u32>,
    pub next: Vec<[u32; 2]>,
}

impl Projection {
    /// Nothing if it would have over `most` transitions. `setters` has each fact's operators.
    pub fn new(model: &Model, setters: &Lists, pattern: &[u32], most: usize) -> Option<Self> {
        let domains =
            Vec::from_iter(pattern.iter().map(|&own| model.variables[own as usize].facts.clone()));
        let (mut digits, mut size) = (Vec::new(), 1);
        for (&variable, facts) in pattern.iter().zip(&domains) {
            digits.push([variable, facts.start, size as u32]);
            size *= facts.len();
        }
        let values = |facts: &[Fact]| {
            let value = |own: &std::ops::Range<Fact>| {
                facts.iter().find(|fact| own.contains(fact)).map_or(NONE, |fact| fact - own.start)
            };
            Vec::from_iter(domains.iter().map(value))
        };
        let matching = |values: &[u32]| {
            let mut states = vec![0];
            for ((&value, facts), &[.., step]) in values.iter().zip(&domains).zip(&digits) {
                let range = if value == NONE { 0..facts.len() as u32 } else { value..value + 1 };
                states = range
                    .flat_map(|own| states.iter().map(move |state| state + own * step))
                    .collect();
            }
            states
        };
        let mut operators = Vec::from_iter(
            domains.iter().cloned().flatten().flat_map(|own| &setters[own]).copied(),
        );
        operators.sort_unstable();
        operators.dedup();
        let mut labels = IndexMap::<_, Vec<u32>, RandomState>::default();
        for own in operators {
            labels
                .entry([values(&model.needs[own]), values(&model.effects[own])])
                .or_default()
                .push(own);
        }
        let mut transitions = Vec::new();
        for (label, [needs, effects]) in (0..).zip(labels.keys()) {
            let (mut shift, mut overwritten) = (0_u32, Vec::new());
            for at in (0..pattern.len()).filter(|&at| effects[at] != NONE) {
                let before = if needs[at] == NONE { 0 } else { needs[at] };
                shift = shift
                    .wrapping_add(effects[at].wrapping_sub(before).wrapping_mul(digits[at][2]));
                overwritten.extend(
                    (needs[at] == NONE).then_some([digits[at][2], domains[at].len() as u32]),
                );
            }
            for from in matching(needs) {
                let lost: u32 =
                    overwritten.iter().map(|[step, count]| from / step % count * step).sum();
                let to = (from - lost).wrapping_add(shift);
                transitions.extend((to != from).then_some((to, [from, label])));
            }
            (transitions.len() <= most).then_some(())?;
        }
        Some(Self {
            arrivals: Lists::grouped(size, || {
                transitions.iter().flat_map(|&(to, rest)| rest.map(|own| (to, own)))
            }),
            goals: matching(&values(&model.goal)),
            labels: labels.into_values().collect(),
            transitions: transitions.len(),
            digits,
            size,
        })
    }

    #[inline]
    pub fn number(&self, state: &[Fact]) -> usize {
        self.digits
            .iter()
            .map(|&[variable, first, step]| (state[variable as usize] - first) * step)
            .sum::<u32>() as usize
    }

    fn arrivals(&self, state: u32) -> &[[u32; 2]] {
        self.arrivals[state].as_chunks().0
    }

    pub fn distances(&self, costs: &[u32], queue: &mut Queue) -> Distances {
        let least =
            |operators: &[u32]| operators.iter().map(|&own| costs[own as usize]).min().unwrap_or(0);
        let prices = Vec::from_iter(self.labels.iter().map(least));
        let (mut costs, mut next) = (vec![UNREACHED; self.size], vec![[NONE; 2]; self.size]);
        queue.clear();
        for &goal in &self.goals {
            costs[goal as usize] = 0;
            queue.push(0, goal);
        }
        while let Some((cost, state)) = queue.pop() {
            for &[from, label] in
                if cost == costs[state as usize] { self.arrivals(state) } else { &[] }
            {
                let total = MOST.min(cost + prices[label as usize]);
                if total < costs[from as usize] {
                    (costs[from as usize], next[from as usize]) = (total, [state, label]);
                    queue.push(total, from);
                }
            }
        }
        Distances { costs, next }
    }

    /// For each label, the least cost that keeps these distances.
    pub fn saturated(&self, distances: &[u32]) -> Vec<u32> {
        let mut needed = vec![0; self.labels.iter().count()];
        for (state, &after) in (0..).zip(distances).filter(|own| *own.1 != UNREACHED) {
            for &[from, label] in self.arrivals(state) {
                let own = &mut needed[label as usize];
                *own = distances[from as usize].saturating_sub(after).max(*own);
            }
        }
        needed
    }
}
