//! All-different, and the tours that are built on it.
//!
//! Régin (1994), "A filtering algorithm for constraints of difference in CSPs", with the reasons
//! of Downing, Feydy and Stuckey (2012), "Explaining alldifferent". Hall sets are read from the
//! transitive closure of the matching's graph, which for n variables takes n² operations on bit sets.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Cost, Rule, Wake};
use crate::{
    Domain,
    engine::{Inference, Propagation},
    view::{Int, Lit, Store},
};

/// Hall sets are sought once at most this many variables are open.
pub(crate) const MOST_MATCHED: usize = 256;

/// Once the term at `index` is fixed, no other has its value.
pub(crate) struct Excludes {
    pub terms: Arc<[Int]>,
    pub index: usize,
}

impl Rule for Excludes {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        on(self.terms[self.index], Wake::Fixed);
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let x = self.terms[self.index];
        let Some(value) = turn.fixed(x) else { return Ok(()) };
        let mut others = self.terms.iter().enumerate().filter(|&(index, _)| index != self.index);
        others.try_for_each(|(_, other)| turn.infer(!other.equals(value), [x.equals(value)]))
    }

    fn steps(&self) -> u64 {
        self.terms.len() as u64
    }
}

#[derive(Clone, Copy, Default)]
struct Bits([u64; MOST_MATCHED / 64]);

impl Bits {
    fn insert(&mut self, item: usize) {
        self.0[item / 64] |= 1 << (item % 64);
    }

    fn has(&self, item: usize) -> bool {
        self.0[item / 64] >> (item % 64) & 1 == 1
    }

    fn unite(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    fn meets(&self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }
}

/// If k terms have only k values between them, no other term takes one; if fewer, there is no
/// solution. Each term comes with the first domain of its underlying variable.
pub(crate) struct HallSets(pub Vec<(Int, Domain)>);

/// The open terms, numbered values, and a matching between them.
#[derive(Default)]
struct Graph<'a> {
    open: Vec<&'a (Int, Domain)>,
    /// Each term's values; none for a term with too many to be in a Hall set.
    options: Vec<Vec<usize>>,
    numbers: HashMap<i64, usize>,
    owners: Vec<Option<usize>>,
}

/// The values of a first domain that lie within the current bounds.
fn candidates<'a>(
    store: &impl Store,
    (x, first): &'a (Int, Domain),
) -> impl Iterator<Item = i64> + 'a {
    let (low, high) = store.bounds(x.id.into());
    first.ranges().iter().flat_map(move |&(from, to)| from.max(low)..=to.min(high))
}

impl Graph<'_> {
    fn augment(&mut self, term: usize, visited: &mut Bits) -> bool {
        visited.insert(term);
        let mut taken =
            self.options[term].iter().copied().find(|&value| self.owners[value].is_none());
        for place in 0..self.options[term].len() {
            let value = self.options[term][place];
            if taken.is_none()
                && self.owners[value]
                    .is_some_and(|owner| !visited.has(owner) && self.augment(owner, visited))
            {
                taken = Some(value);
            }
        }
        taken.inspect(|&value| self.owners[value] = Some(term)).is_some()
    }

    /// Why the terms of a set have no values but those matched within it.
    fn confinement(&self, store: &impl Store, set: Bits) -> Vec<Lit> {
        let is_inside = |value| {
            let owner = self.numbers.get(&value).and_then(|&number| self.owners[number]);
            owner.is_some_and(|owner| set.has(owner))
        };
        let mut reason = Vec::new();
        for term in (0..self.open.len()).filter(|&term| set.has(term)).map(|term| self.open[term]) {
            let (x, (low, high)) = (term.0, store.bounds(term.0));
            reason.extend([x.at_least(low), x.at_most(high)]);
            let outside =
                candidates(store, term).map(|raw| x.at(raw)).filter(|&value| !is_inside(value));
            reason.extend(outside.map(|value| !x.equals(value)));
        }
        reason
    }
}

impl Rule for HallSets {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        for &(x, _) in &self.0 {
            on(x, Wake::Bounds);
            on(x, Wake::Holes);
        }
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let open: Vec<_> = self.0.iter().filter(|(x, _)| turn.fixed(*x).is_none()).collect();
        let count = open.len();
        if !(3..=MOST_MATCHED).contains(&count) {
            return Ok(());
        }
        let (mut graph, mut values) = (Graph { open, ..Graph::default() }, Vec::new());
        for term in &graph.open {
            let present = candidates(turn, term).filter(|&raw| !turn.lacks(term.0.id, raw as i32));
            let mut present: Vec<_> = present.take(count).map(|raw| term.0.at(raw)).collect();
            if present.len() == count {
                present.clear();
            }
            let number = |value| {
                *graph.numbers.entry(value).or_insert_with(|| {
                    values.push(value);
                    values.len() - 1
                })
            };
            graph.options.push(present.into_iter().map(number).collect());
        }
        graph.owners = vec![None; values.len()];
        for term in 0..count {
            let mut visited = Bits::default();
            if !graph.options[term].is_empty() && !graph.augment(term, &mut visited) {
                return turn.fail(graph.confinement(turn, visited));
            }
        }
        // A term reaches those whose matched values it could take, and is loose if one is spare.
        let (mut reach, mut loose) = (vec![Bits::default(); count], Bits::default());
        for (term, options) in graph.options.iter().enumerate() {
            for &value in options {
                graph.owners[value]
                    .map_or_else(|| loose.insert(term), |owner| reach[term].insert(owner));
            }
        }
        for via in 0..count {
            let onward = reach[via];
            reach.iter_mut().filter(|own| own.has(via)).for_each(|own| own.unite(onward));
        }
        for (&value, owner) in values.iter().zip(&graph.owners) {
            let Some(set) = owner.map(|owner| reach[owner]).filter(|set| !set.meets(loose)) else {
                continue;
            };
            let mut reason = None;
            for x in (0..count).filter(|&term| !set.has(term)).map(|term| graph.open[term].0) {
                if turn.allows(x, value) {
                    let reason = reason.get_or_insert_with(|| graph.confinement(turn, set));
                    turn.infer(!x.equals(value), reason.iter().copied())?;
                }
            }
        }
        Ok(())
    }

    fn cost(&self) -> Cost {
        Cost::Redundant
    }

    fn steps(&self) -> u64 {
        self.0.len().min(MOST_MATCHED).pow(2) as u64
    }
}

/// No chain of fixed successors, which are all different, closes before it has every place.
pub(crate) struct OneTour(pub Vec<Int>);

impl Rule for OneTour {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        self.0.iter().for_each(|&x| on(x, Wake::Fixed));
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let count = self.0.len();
        let onward = |&x: &Int| usize::try_from(turn.fixed(x)?).ok().filter(|&place| place < count);
        let next: Vec<_> = self.0.iter().map(onward).collect();
        let mut is_entered = vec![false; count];
        next.iter().flatten().for_each(|&place| is_entered[place] = true);
        let mut is_visited = vec![false; count];
        // Chains are followed from their heads; the places left over lie on cycles.
        for head in (0..count).filter(|&place| !is_entered[place]).chain(0..count) {
            let (mut place, mut arcs) = (head, Vec::new());
            while !std::mem::replace(&mut is_visited[place], true)
                && let Some(after) = next[place]
            {
                arcs.push(self.0[place].equals(after as i64));
                place = after;
            }
            if place == head && (1..count).contains(&arcs.len()) {
                return turn.fail(arcs);
            }
            if next[place].is_none() && (1..count - 1).contains(&arcs.len()) {
                turn.infer(!self.0[place].equals(head as i64), arcs)?;
            }
        }
        Ok(())
    }

    fn steps(&self) -> u64 {
        3 * self.0.len() as u64
    }
}
