//! The admissible estimates: h-max, and LM-cut (Helmert and Domshlak, 2009).
//!
//! A cut is all the steps into the goal zone, with no forward pass (Lauer and Fickert, 2020). A
//! state begins with those of its parent's cuts that the last operator is not in (Pommerening and
//! Helmert, 2013), so that few are left to find.

use super::{MOST, NONE, Relaxed, UNREACHED, queue::Queue};
use crate::{lists::Lists, model::Fact};

pub(crate) struct Cuts<'a> {
    relaxed: &'a Relaxed,
    fresh: Vec<[u32; 2]>,
    /// For each step, the needs that it lacks and the cost that no cut has taken.
    counters: Vec<[u32; 2]>,
    /// Each step's dearest need, once it has them all.
    supporters: Vec<Fact>,
    costs: Vec<u32>,
    queue: Queue,
    /// The facts from which the goal costs nothing more.
    zone: Vec<Fact>,
    is_in_zone: Vec<bool>,
    cut: Vec<u32>,
    /// The parent's cuts, their costs, and the counters that they leave.
    kept: Lists,
    kept_costs: Vec<u32>,
    kept_counters: Vec<[u32; 2]>,
}

impl<'a> Cuts<'a> {
    pub fn new(relaxed: &'a Relaxed, costs: &[u32]) -> Self {
        let fresh = relaxed.counters(|own| costs[own as usize]);
        Self {
            relaxed,
            counters: fresh.clone(),
            supporters: vec![NONE; fresh.len()],
            costs: vec![UNREACHED; relaxed.facts()],
            queue: Queue::new(),
            zone: Vec::new(),
            is_in_zone: vec![false; relaxed.facts()],
            cut: Vec::new(),
            kept: Lists::default(),
            kept_costs: Vec::new(),
            kept_counters: fresh.clone(),
            fresh,
        }
    }

    /// The cost of the dearest goal, or nothing in a dead end.
    pub fn dearest(&mut self, state: &[Fact]) -> Option<u64> {
        self.counters.copy_from_slice(&self.fresh);
        self.explore(state).map(u64::from)
    }

    /// Finds a state's cuts, for its successors to begin with.
    pub fn keep(&mut self, state: &[Fact]) {
        self.kept.clear();
        self.kept_costs.clear();
        self.kept_counters.copy_from_slice(&self.fresh);
        if self.dearest(state).is_some() {
            while let Some(cost) = self.next_cut() {
                self.cut.iter().for_each(|&own| self.kept_counters[own as usize][1] -= cost);
                self.kept.push(self.cut.iter().copied());
                self.kept_costs.push(cost);
            }
        }
    }

    /// LM-cut for the state that an operator leads to from the kept one.
    pub fn estimate(&mut self, state: &[Fact], operator: u32) -> Option<u64> {
        self.counters.copy_from_slice(&self.kept_counters);
        let (mut total, at) = (0, operator as usize);
        let is_in_some = self.counters[at] != self.fresh[at];
        for (cut, &cost) in self.kept.iter().zip(&self.kept_costs) {
            if is_in_some && cut.binary_search(&operator).is_ok() {
                cut.iter().for_each(|&own| self.counters[own as usize][1] += cost);
            } else {
                total += u64::from(cost);
            }
        }
        self.explore(state)?;
        Some(total + std::iter::from_fn(|| self.next_cut()).map(u64::from).sum::<u64>())
    }

    /// Offers a step's facts, given the cost of its dearest need.
    #[inline]
    fn offer(&mut self, step: u32, needs: u32) {
        let total = MOST.min(needs + self.counters[step as usize][1]);
        for &added in &self.relaxed.adds[step] {
            if total < self.costs[added as usize] {
                self.costs[added as usize] = total;
                self.queue.push(total, added);
            }
        }
    }

    fn explore(&mut self, state: &[Fact]) -> Option<u32> {
        let relaxed = self.relaxed;
        self.costs.fill(UNREACHED);
        self.supporters.fill(NONE);
        self.queue.clear();
        for &fact in state.iter().chain([&relaxed.always]) {
            self.costs[fact as usize] = 0;
            self.queue.push(0, fact);
        }
        while let Some((cost, fact)) = self.queue.pop() {
            if cost > self.costs[fact as usize] {
                continue;
            }
            for &step in &relaxed.needed_by[fact] {
                self.counters[step as usize][0] -= 1;
                if self.counters[step as usize][0] == 0 {
                    self.supporters[step as usize] = fact;
                    self.offer(step, cost);
                }
            }
        }
        Some(self.costs[relaxed.goal as usize]).filter(|&own| own != UNREACHED)
    }

    /// Finds a cut, takes its cost from its steps, and lowers the costs of facts to match.
    fn next_cut(&mut self) -> Option<u32> {
        let relaxed = self.relaxed;
        if self.costs[relaxed.goal as usize] == 0 {
            return None;
        }
        self.cut.clear();
        self.zone.push(relaxed.goal);
        let mut next = 0;
        while let Some(&fact) = self.zone.get(next) {
            next += 1;
            for &step in &relaxed.added_by[fact] {
                match (self.supporters[step as usize], self.counters[step as usize][1]) {
                    (NONE, _) => {}
                    (supporter, 0) => {
                        let is_new =
                            !std::mem::replace(&mut self.is_in_zone[supporter as usize], true);
                        self.zone.extend(is_new.then_some(supporter));
                    }
                    _ => self.cut.push(step),
                }
            }
        }
        self.cut.retain(|&own| !self.is_in_zone[self.supporters[own as usize] as usize]);
        self.zone.drain(..).for_each(|own| self.is_in_zone[own as usize] = false);
        self.cut.sort_unstable();
        self.cut.dedup();
        let least = self.cut.iter().map(|&own| self.counters[own as usize][1]).min()?;
        for at in 0..self.cut.len() {
            self.counters[self.cut[at] as usize][1] -= least;
            self.revise(self.cut[at]);
        }
        while let Some((cost, fact)) = self.queue.pop() {
            if cost == self.costs[fact as usize] {
                for &step in &relaxed.needed_by[fact] {
                    if self.supporters[step as usize] == fact {
                        self.revise(step);
                    }
                }
            }
        }
        Some(least)
    }

    /// Finds a step's dearest need anew, and offers its facts.
    #[inline]
    fn revise(&mut self, step: u32) {
        let mut dearest = self.supporters[step as usize];
        let mut most = self.costs[dearest as usize];
        for &need in &self.relaxed.needs[step] {
            if self.costs[need as usize] > most {
                (dearest, most) = (need, self.costs[need as usize]);
            }
        }
        self.supporters[step as usize] = dearest;
        self.offer(step, most);
    }
}
