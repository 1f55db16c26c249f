//! Strong stubborn sets: of operators that could go in any order, only some need be tried first.
//!
//! Röger and others (2020), "An atom-centric perspective on stubborn sets". Some optimal plan
//! always remains. It is for plain tasks only.

use crate::{
    lists::Lists,
    model::{Fact, Model},
};

/// If so many states lose under a fifth of their operators, it is not worth its time.
const TRIAL: u64 = 500;
const PRODUCERS: usize = 0;
const CONSUMERS: usize = 1;

pub(crate) struct Stubborn<'a> {
    model: &'a Model,
    /// The producers and the consumers of each fact, and whether they have been taken in.
    operators: [Lists; 2],
    is_marked: [Vec<bool>; 2],
    /// For each variable, the facts whose siblings have been marked, up to two.
    spared: [Vec<[Option<Fact>; 2]>; 2],
    waiting: Vec<(usize, Fact)>,
    is_stubborn: Vec<bool>,
    calls: u64,
    /// The operators before and after.
    counts: [usize; 2],
}

impl<'a> Stubborn<'a> {
    pub fn new(model: &'a Model) -> Self {
        let facts = model.variable_of.len();
        Self {
            model,
            operators: [&model.effects, &model.needs].map(|own| own.inverse(facts)),
            is_marked: [vec![false; facts], vec![false; facts]],
            spared: [(); 2].map(|()| vec![[None; 2]; model.variables.len()]),
            waiting: Vec::new(),
            is_stubborn: vec![false; model.costs.len()],
            calls: 0,
            counts: [0; 2],
        }
    }

    fn mark(&mut self, role: usize, fact: Fact) {
        if !std::mem::replace(&mut self.is_marked[role][fact as usize], true) {
            self.waiting.push((role, fact));
        }
    }

    fn mark_siblings(&mut self, role: usize, fact: Fact) {
        match &mut self.spared[role][self.model.variable_of[fact as usize] as usize] {
            [first @ None, _] => {
                *first = Some(fact);
                self.model
                    .variable(fact)
                    .facts
                    .clone()
                    .filter(|&own| own != fact)
                    .for_each(|own| self.mark(role, own));
            }
            [Some(first), second @ None] if *first != fact => {
                *second = Some(fact);
                let first = *first;
                self.mark(role, first);
            }
            _ => {}
        }
    }

    /// Takes in the producers of one of these facts that is false, and says whether there is one.
    fn enable(&mut self, state: &[Fact], facts: &[Fact]) -> bool {
        let lacking = || facts.iter().copied().filter(|&own| !self.model.holds(state, own));
        let chosen = lacking()
            .find(|&own| self.is_marked[PRODUCERS][own as usize])
            .or_else(|| lacking().next());
        chosen.inspect(|&own| self.mark(PRODUCERS, own)).is_some()
    }

    /// Drops some of the operators that apply in a state that is not a goal.
    pub fn prune(&mut self, state: &[Fact], applicable: &mut Vec<u32>) {
        if self.calls >= TRIAL && 5 * self.counts[1] > 4 * self.counts[0] {
            return;
        }
        let model = self.model;
        self.is_marked.iter_mut().for_each(|own| own.fill(false));
        self.spared.iter_mut().for_each(|own| own.fill([None; 2]));
        self.is_stubborn.fill(false);
        self.enable(state, &model.goal);
        while let Some((role, fact)) = self.waiting.pop() {
            for at in 0..self.operators[role][fact].len() {
                let operator = self.operators[role][fact][at];
                let is_new = !std::mem::replace(&mut self.is_stubborn[operator as usize], true);
                if is_new && !self.enable(state, &model.needs[operator]) {
                    model.needs[operator]
                        .iter()
                        .for_each(|&own| self.mark_siblings(PRODUCERS, own));
                    for &effect in &model.effects[operator] {
                        self.mark_siblings(PRODUCERS, effect);
                        self.mark_siblings(CONSUMERS, effect);
                    }
                }
            }
        }
        self.counts[0] += applicable.len();
        applicable.retain(|&own| self.is_stubborn[own as usize]);
        (self.calls, self.counts[1]) = (self.calls + 1, self.counts[1] + applicable.len());
    }
}
