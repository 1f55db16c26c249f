//! Estimates of the cost to the goal. Most rest on the relaxed task, in which no fact is ever lost.

mod cuts;
mod landmarks;
mod novelty;
mod patterns;
mod projection;
mod queue;
mod relaxed_plan;

pub(crate) use cuts::Cuts;
pub(crate) use landmarks::Landmarks;
pub(crate) use novelty::Novelty;
pub(crate) use patterns::Patterns;
pub(crate) use relaxed_plan::RelaxedPlan;

use crate::{
    lists::Lists,
    model::{Fact, Model},
};

const NONE: u32 = u32::MAX;
/// The cost of what has not been reached. Sums stop short of it.
const UNREACHED: u32 = u32::MAX;
const MOST: u32 = u32::MAX / 4;

/// *Steps*, each of which adds facts once it has all that it needs. The first are the operators'
/// sure effects, in their order; then come conditional effects, rules, and a step to the goal.
pub(crate) struct Relaxed {
    needs: Lists,
    adds: Lists,
    needed_by: Lists,
    added_by: Lists,
    /// Each step's operator, or `NONE`.
    operators: Vec<u32>,
    /// Two more facts: one that steps with no other need have, and one for the whole goal.
    always: Fact,
    goal: Fact,
}

impl Relaxed {
    pub fn new(model: &Model) -> Self {
        let always = model.variable_of.len() as Fact;
        let (goal, facts) = (always + 1, always as usize + 2);
        let (mut needs, mut adds, mut operators) = (Lists::default(), Vec::new(), Vec::new());
        let mut step = |needed: [&[Fact]; 2], added: &[Fact], operator| {
            let mut needed = needed.concat();
            // That an atom is not derived is taken to cost nothing.
            needed.retain(|&own| model.variable(own).layer == 0 || !model.is_none(own));
            needed.extend(needed.is_empty().then_some(always));
            needed.sort_unstable();
            needed.dedup();
            needs.push(needed);
            adds.push(added.to_vec());
            operators.push(operator);
        };
        let all = 0..model.costs.len() as u32;
        all.clone().for_each(|own| step([&model.needs[own], &[]], &model.effects[own], own));
        for (own, changes) in all.zip(&model.conditional) {
            changes.iter().for_each(|change| {
                step([&model.needs[own], &change.conditions], &[change.result], own)
            });
        }
        model.rules.iter().for_each(|rule| step([&rule.conditions, &[]], &[rule.result], NONE));
        step([&model.goal, &[]], &[goal], NONE);
        let needed_by = needs.inverse(facts);
        let is_wanted = |&own: &Fact| own == goal || !needed_by[own].is_empty();
        let adds = Lists::from_iter(adds.into_iter().map(|own| own.into_iter().filter(is_wanted)));
        Self { added_by: adds.inverse(facts), needs, adds, needed_by, operators, always, goal }
    }

    fn facts(&self) -> usize {
        self.goal as usize + 1
    }

    /// For each step, the number of its needs and its cost.
    fn counters(&self, cost: impl Fn(u32) -> u32) -> Vec<[u32; 2]> {
        let counter = |(needs, &own): (&[Fact], &u32)| {
            [needs.len() as u32, if own == NONE { 0 } else { cost(own) }]
        };
        self.needs.iter().zip(&self.operators).map(counter).collect()
    }
}
