//! The cost of a relaxed plan that is drawn from additive costs (Hoffmann and Nebel, 2001; Keyder
//! and Geffner, 2008). The operators in it are *preferred*.

use super::{MOST, NONE, Relaxed, UNREACHED, queue::Queue};
use crate::model::Fact;

pub(crate) struct RelaxedPlan<'a> {
    relaxed: &'a Relaxed,
    /// For each step, the needs that it lacks and its cost with those that it has.
    fresh: Vec<[u32; 2]>,
    counters: Vec<[u32; 2]>,
    /// For each fact, its cost and the step that gives it.
    facts: Vec<[u32; 2]>,
    queue: Queue,
    plan: Vec<u32>,
    is_in_plan: Vec<bool>,
    waiting: Vec<Fact>,
}

impl<'a> RelaxedPlan<'a> {
    pub fn new(relaxed: &'a Relaxed, cost: impl Fn(u32) -> u32) -> Self {
        let fresh = relaxed.counters(cost);
        Self {
            relaxed,
            counters: fresh.clone(),
            facts: vec![[UNREACHED, NONE]; relaxed.facts()],
            queue: Queue::new(),
            plan: Vec::new(),
            is_in_plan: vec![false; fresh.len()],
            waiting: Vec::new(),
            fresh,
        }
    }

    fn explore(&mut self, state: &[Fact]) -> Option<()> {
        let Self { relaxed, counters, facts, queue, .. } = self;
        counters.copy_from_slice(&self.fresh);
        facts.fill([UNREACHED, NONE]);
        queue.clear();
        for &fact in state.iter().chain([&relaxed.always]) {
            facts[fact as usize][0] = 0;
            queue.push(0, fact);
        }
        while facts[relaxed.goal as usize][0] == UNREACHED {
            let (cost, fact) = queue.pop()?;
            if cost > facts[fact as usize][0] {
                continue;
            }
            for &step in &relaxed.needed_by[fact] {
                let [missing, total] = &mut counters[step as usize];
                (*missing, *total) = (*missing - 1, MOST.min(*total + cost));
                if *missing == 0 {
                    for &added in &relaxed.adds[step] {
                        if *total < facts[added as usize][0] {
                            facts[added as usize] = [*total, step];
                            queue.push(*total, added);
                        }
                    }
                }
            }
        }
        Some(())
    }

    /// Nothing if the state is a dead end.
    pub fn estimate(&mut self, state: &[Fact]) -> Option<u64> {
        self.plan.drain(..).for_each(|own| self.is_in_plan[own as usize] = false);
        self.explore(state)?;
        self.waiting.push(self.relaxed.goal);
        while let Some(fact) = self.waiting.pop() {
            let step = std::mem::replace(&mut self.facts[fact as usize][1], NONE);
            if step != NONE {
                self.waiting.extend(&self.relaxed.needs[step]);
                let operator = self.relaxed.operators[step as usize];
                if operator != NONE
                    && !std::mem::replace(&mut self.is_in_plan[operator as usize], true)
                {
                    self.plan.push(operator);
                }
            }
        }
        Some(self.plan.iter().map(|&own| u64::from(self.fresh[own as usize][1])).sum())
    }

    /// Whether an operator is in the last relaxed plan.
    pub fn prefers(&self, operator: u32) -> bool {
        self.is_in_plan[operator as usize]
    }
}
