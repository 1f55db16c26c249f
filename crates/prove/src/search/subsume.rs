//! Subsumption and subsumption resolution between two clauses.

use gumption_core::random::hash;

use super::{
    bank::{Bank, Id},
    clause::{Clause, Literal},
    unify::Matching,
};

/// The test is NP-complete, and failing to simplify is harmless, so it gives up after this.
const MOST_ATTEMPTS: usize = 5000;

/// Bits that a clause must have if another is to simplify it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Summary {
    /// The symbols near the top of each literal, by position.
    shapes: u64,
    /// The predicates, with their signs.
    signs: u32,
    length: u32,
}

impl Summary {
    pub fn of(bank: &Bank, literals: &[Literal]) -> Self {
        fn shapes(bank: &Bank, term: Id, position: u32, depth: u32) -> u64 {
            let Some(symbol) = bank.symbol(term) else { return 0 };
            let path = hash(position, symbol);
            let below = bank.arguments(term).iter().zip(1..).filter(|_| depth > 0);
            below.fold(1 << (path % 64), |bits, (&own, at)| {
                bits | shapes(bank, own, path ^ at, depth - 1)
            })
        }
        let mut summary = Self { length: literals.len() as u32, ..Self::default() };
        for literal in literals {
            bank.tick(8);
            let predicate = if literal.is_equation() { 0 } else { bank.head(literal.left) + 1 };
            summary.signs |= 1 << ((2 * predicate + u32::from(literal.positive)) % 32);
            summary.shapes |=
                literal.readings().fold(0, |bits, own| bits | shapes(bank, own[0], 0, 2));
        }
        summary
    }

    pub fn may_simplify(&self, other: &Self) -> bool {
        self.shapes & !other.shapes == 0
            && self.length <= other.length
            && (self.signs & !other.signs).count_ones() <= 1
    }
}

/// What one clause does to another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Subsumes,
    /// It resolves this literal away, and adds nothing.
    Cuts(usize),
}

#[derive(Default)]
pub(super) struct Subsumer {
    /// After a success, the instance that has the effect.
    pub matching: Matching,
    /// For each literal of the pattern, the literals and sides that it matches on its own.
    options: Vec<(usize, [Id; 2])>,
    /// Each literal of the pattern with its range of options, fewest first.
    rows: Vec<(usize, std::ops::Range<usize>)>,
    is_used: Vec<bool>,
    attempts: usize,
}

impl Subsumer {
    /// Maps the literals of `pattern` to different literals, with at most one change of sign.
    pub fn effect(
        &mut self,
        bank: &Bank,
        pattern: &Clause,
        literals: &[Literal],
    ) -> Option<Effect> {
        self.matching.reset(pattern.variables);
        self.options.clear();
        self.rows.clear();
        let mut must_cut = false;
        for (row, own) in pattern.literals.iter().enumerate() {
            let start = self.options.len();
            bank.tick(literals.len());
            for (index, other) in literals.iter().enumerate() {
                for sides in other.readings().filter(|_| own.is_equation() == other.is_equation()) {
                    if self.matching.extend_sides(bank, own, sides) {
                        self.options.push((index, sides));
                        self.matching.undo(0);
                    }
                }
            }
            let options = &self.options[start..];
            let cuts = options.iter().all(|option| literals[option.0].positive != own.positive);
            if options.is_empty() || (cuts && must_cut) {
                return None;
            }
            must_cut |= cuts;
            self.rows.push((row, start..self.options.len()));
        }
        self.rows.sort_by_key(|own| own.1.len());
        self.is_used.clear();
        self.is_used.resize(literals.len(), false);
        self.attempts = 0;
        self.assign(bank, &pattern.literals, literals, 0, Effect::Subsumes)
    }

    fn assign(
        &mut self,
        bank: &Bank,
        pattern: &[Literal],
        literals: &[Literal],
        depth: usize,
        effect: Effect,
    ) -> Option<Effect> {
        let Some((row, options)) = self.rows.get(depth).cloned() else { return Some(effect) };
        for option in options {
            let ((index, sides), mark) = (self.options[option], self.matching.mark());
            let agrees = pattern[row].positive == literals[index].positive;
            self.attempts += 1;
            if self.attempts > MOST_ATTEMPTS {
                return None;
            } else if !self.is_used[index]
                && (agrees || effect == Effect::Subsumes)
                && self.matching.extend_sides(bank, &pattern[row], sides)
            {
                self.is_used[index] = true;
                let effect = if agrees { effect } else { Effect::Cuts(index) };
                if let found @ Some(_) = self.assign(bank, pattern, literals, depth + 1, effect) {
                    return found;
                }
                self.is_used[index] = false;
                self.matching.undo(mark);
            }
        }
        None
    }
}
