//! The task over variables of finite domains, whose states are packed into words.
//!
//! A *fact* is a variable with one of its values. Value 0 says that none of its atoms is true.

use std::{cmp::Reverse, collections::BinaryHeap};

use gumption_core::{Error, Result};

use crate::{
    ground::{Change, Ground, Literal, atom_of, is_positive},
    lists::Lists,
    successors::Successors,
};

pub(crate) type Fact = u32;

/// Sums of costs must fit in 32 bits along any chain of a relaxed plan.
const MOST_COST: f64 = 1e7;

#[derive(Debug, Clone)]
pub(crate) struct Variable {
    pub facts: std::ops::Range<Fact>,
    /// A derived variable's stratum, or 0. Those are not packed, and come last.
    pub layer: u32,
    word: usize,
    shift: u32,
    mask: u64,
}

pub(crate) struct Model {
    pub variables: Vec<Variable>,
    pub variable_of: Vec<u32>,
    pub start: Vec<u64>,
    pub goal: Vec<Fact>,
    /// For each operator: its sorted preconditions, its sure effects, and its cost in whole steps.
    pub needs: Lists,
    pub effects: Lists,
    pub costs: Vec<u32>,
    /// Its other effects.
    pub conditional: Vec<Vec<Change>>,
    pub rules: Vec<Change>,
    rules_using: Lists,
    pub successors: Successors,
}

/// The largest groups, without atoms that a condition denies or that may be deleted while false.
fn cover(ground: &Ground) -> Vec<Vec<usize>> {
    let (mut is_used, mut is_taken) =
        (vec![false; ground.layers.len()], vec![false; ground.layers.len()]);
    let changes = || ground.operators.iter().flat_map(|own| &own.effects).chain(&ground.rules);
    let conditions = ground
        .operators
        .iter()
        .flat_map(|own| &own.needs)
        .chain(changes().flat_map(|own| &own.conditions));
    for &literal in conditions.chain(ground.goal.iter().map(|own| &own.0)) {
        is_used[atom_of(literal)] = true;
        is_taken[atom_of(literal)] |= !is_positive(literal);
    }
    for operator in &ground.operators {
        for Change { conditions, result } in
            operator.effects.iter().filter(|own| !is_positive(own.result))
        {
            is_taken[atom_of(*result)] |=
                !operator.needs.iter().chain(conditions).any(|own| own ^ result == 1);
        }
    }
    let mut sizes = BinaryHeap::from_iter(
        ground.groups.iter().enumerate().map(|(at, own)| (own.len(), Reverse(at))),
    );
    let (mut chosen, mut is_grouped) = (Vec::new(), vec![false; is_used.len()]);
    while let Some((size, Reverse(at))) = sizes.pop().filter(|own| own.0 > 1) {
        let left = Vec::from_iter(
            ground.groups[at].iter().copied().filter(|&own| is_used[own] && !is_taken[own]),
        );
        if left.len() < size {
            sizes.push((left.len(), Reverse(at)));
        } else {
            left.iter().for_each(|&own| (is_taken[own], is_grouped[own]) = (true, true));
            chosen.push(left);
        }
    }
    chosen.extend(
        (0..is_used.len()).filter(|&own| is_used[own] && !is_grouped[own]).map(|own| vec![own]),
    );
    chosen.sort_by_key(|atoms| ground.layers[atoms[0]]);
    chosen
}

/// Each cost as a whole number of the largest power of ten that allows that.
fn whole_costs(ground: &Ground) -> Result<Vec<u32>> {
    let scaled = |scale: f64| {
        let whole = |cost: f64| {
            (cost <= MOST_COST && (cost - cost.round()).abs() < 1e-7).then_some(cost.round() as u32)
        };
        ground.operators.iter().map(|own| whole(own.cost * scale)).collect::<Option<_>>()
    };
    (0..=6).find_map(|places| scaled(10_f64.powi(places))).ok_or_else(|| {
        Error::Unsupported("costs may have at most 6 decimals, and 7 digits in all\nhelp: round them, or change their unit".into())
    })
}

impl Model {
    pub fn new(ground: &Ground) -> Result<Self> {
        let (mut variables, mut variable_of, mut start) = (Vec::new(), Vec::new(), vec![0]);
        let (mut fact_of, mut used) = (vec![None; 2 * ground.layers.len()], 0);
        for atoms in cover(ground) {
            let (first, layer, bits) =
                (variable_of.len() as Fact, ground.layers[atoms[0]], atoms.len().ilog2() + 1);
            if layer == 0 && used + bits > u64::BITS {
                start.push(0);
                used = 0;
            }
            let (word, shift) = (start.len() - 1, used);
            used += if layer == 0 { bits } else { 0 };
            for (value, &atom) in (1..).zip(&atoms) {
                (fact_of[2 * atom], fact_of[2 * atom + 1]) = (Some(first + value), Some(first));
                start[word] |= if atom < ground.start { u64::from(value) << shift } else { 0 };
            }
            variable_of.resize(variable_of.len() + atoms.len() + 1, variables.len() as u32);
            let facts = first..variable_of.len() as Fact;
            variables.push(Variable { facts, layer, word, shift, mask: (1 << bits) - 1 });
        }
        let facts = |literals: &[Literal]| {
            let mut facts =
                Vec::from_iter(literals.iter().filter_map(|&own| fact_of[own as usize]));
            facts.sort_unstable();
            facts.dedup();
            facts
        };
        let change = |own: &Change| {
            Some(Change {
                result: fact_of[own.result as usize]?,
                conditions: facts(&own.conditions),
            })
        };
        let (mut effects, mut conditional) = (Lists::default(), Vec::new());
        for operator in &ground.operators {
            let (mut sure, unsure): (Vec<_>, Vec<_>) = operator
                .effects
                .iter()
                .filter_map(change)
                .partition(|own| own.conditions.is_empty());
            // Of two sure values for a variable, one is "none", and gives way.
            sure.sort_unstable_by_key(|own| Reverse(own.result));
            sure.dedup_by_key(|own| variable_of[own.result as usize]);
            effects.push(sure.iter().map(|own| own.result));
            conditional.push(unsure);
        }
        let needs = Lists::from_iter(ground.operators.iter().map(|own| facts(&own.needs)));
        let rules = Vec::from_iter(ground.rules.iter().filter_map(change));
        Ok(Self {
            goal: facts(&Vec::from_iter(ground.goal.iter().map(|own| own.0))),
            rules_using: Lists::from_iter(rules.iter().map(|own| own.conditions.iter().copied()))
                .inverse(variable_of.len()),
            successors: Successors::new(&needs, &variable_of),
            costs: whole_costs(ground)?,
            variables,
            variable_of,
            start,
            needs,
            effects,
            conditional,
            rules,
        })
    }

    pub fn variable(&self, fact: Fact) -> &Variable {
        &self.variables[self.variable_of[fact as usize] as usize]
    }

    pub fn is_none(&self, fact: Fact) -> bool {
        self.variable(fact).facts.start == fact
    }

    /// Whether there are no conditional effects and no derived predicates.
    pub fn is_plain(&self) -> bool {
        self.variables.iter().all(|own| own.layer == 0)
            && self.conditional.iter().all(Vec::is_empty)
    }

    /// Whether a fact holds in an unpacked state.
    #[inline]
    pub fn holds(&self, state: &[Fact], fact: Fact) -> bool {
        state[self.variable_of[fact as usize] as usize] == fact
    }

    pub fn all_hold(&self, state: &[Fact], facts: &[Fact]) -> bool {
        facts.iter().all(|&own| self.holds(state, own))
    }

    /// Gives each variable's fact, the derived ones included.
    pub fn unpack(&self, packed: &[u64], state: &mut Vec<Fact>) {
        let value = |own: &Variable| {
            if own.layer == 0 { packed[own.word] >> own.shift & own.mask } else { 0 }
        };
        state.clear();
        state.extend(self.variables.iter().map(|own| own.facts.start + value(own) as Fact));
        if !self.rules.is_empty() {
            self.derive(state);
        }
    }

    fn derive(&self, state: &mut [Fact]) {
        let mut missing = Vec::from_iter(self.rules.iter().map(|own| own.conditions.len()));
        let mut news = Vec::from_iter(
            self.rules.iter().filter(|own| own.conditions.is_empty()).map(|own| own.result),
        );
        let (mut is_known, mut done) = (vec![false; self.variables.len()], 0);
        // What a stratum has not derived is false, which the next may use.
        for stratum in self.variables.chunk_by(|a, b| a.layer == b.layer).map(<[_]>::len).chain([0])
        {
            while let Some(fact) = news.pop() {
                let variable = self.variable_of[fact as usize] as usize;
                if !std::mem::replace(&mut is_known[variable], true) {
                    state[variable] = fact;
                    for &rule in &self.rules_using[fact] {
                        missing[rule as usize] -= 1;
                        news.extend(
                            (missing[rule as usize] == 0)
                                .then_some(self.rules[rule as usize].result),
                        );
                    }
                }
            }
            news.extend(&state[done..done + stratum]);
            done += stratum;
        }
    }

    /// Changes a packed state, which `state` has unpacked.
    #[inline]
    pub fn apply(&self, operator: u32, state: &[Fact], packed: &mut [u64]) {
        let mut set = |fact: Fact| {
            let Variable { facts, word, shift, mask, .. } = self.variable(fact);
            packed[*word] =
                packed[*word] & !(mask << shift) | u64::from(fact - facts.start) << shift;
        };
        let fired = |is_none: bool| {
            let conditional = self.conditional[operator as usize].iter();
            conditional.filter(move |own| {
                self.is_none(own.result) == is_none && self.all_hold(state, &own.conditions)
            })
        };
        fired(true).for_each(|own| set(own.result));
        self.effects[operator].iter().for_each(|&own| set(own));
        fired(false).for_each(|own| set(own.result));
    }
}
