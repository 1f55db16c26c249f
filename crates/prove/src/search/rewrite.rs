//! Rewriting to normal form by the active unit equations, innermost first.

use super::{
    MOST_SIZE,
    active::{Active, Rewrite},
    bank::{Bank, Id},
    clause::{Number, State},
    order::Order,
    patterns::Cursor,
    unify::substitute,
};

/// The most steps for the terms of one clause. Stopping short only leaves it less simple.
const MOST_STEPS: usize = 20_000;

/// A unit clause, and the sides of its instance that was used.
pub(super) type Use = (Number, [Id; 2]);

pub(super) struct Rewriter<'a> {
    pub active: &'a Active,
    pub order: &'a Order,
    pub states: &'a [State],
    pub cursor: &'a mut Cursor,
    /// Where to record the steps. Without it, terms jump to what they were rewritten to before,
    /// perhaps by a rule that has since retired.
    pub uses: Option<&'a mut Vec<Use>>,
    pub steps: usize,
}

impl Rewriter<'_> {
    #[inline]
    pub fn normalize(&mut self, bank: &mut Bank, term: Id) -> Id {
        match term.is_variable() || bank.checked(term) >= self.active.newest_rewrite {
            true => term,
            false => self.reduce(bank, term),
        }
    }

    fn reduce(&mut self, bank: &mut Bank, original: Id) -> Id {
        let (mut term, newest) = (original, self.active.newest_rewrite);
        while !term.is_variable() && bank.checked(term) < newest && self.steps < MOST_STEPS {
            if let Some(reduct) = bank.reduct(term).filter(|_| self.uses.is_none()) {
                term = reduct;
                continue;
            } else if bank.size(term) > MOST_SIZE {
                self.steps = MOST_STEPS;
                break;
            }
            let mut next = bank.map(term, |bank, own| self.normalize(bank, own));
            if next == term && self.steps < MOST_STEPS {
                next = self.step(bank, term).unwrap_or(term);
                bank.set_checked(term, if next == term { newest } else { 0 });
            }
            if next != term {
                bank.set_reduct(term, next);
            }
            term = next;
        }
        if term != original {
            bank.set_reduct(original, term);
        }
        term
    }

    /// One step at the top, by a rule that the term has not been checked against.
    fn step(&mut self, bank: &mut Bank, term: Id) -> Option<Id> {
        let since = bank.checked(term);
        let apply = |bank: &mut Bank, rule: &Rewrite, images: &[Id]| {
            let is_usable =
                rule.clause >= since && self.states[rule.clause as usize] == State::Active;
            let result = is_usable.then(|| substitute(bank, rule.result, images))?;
            (rule.is_oriented || self.order.greater(bank, term, result))
                .then_some((rule.clause, result))
        };
        let (clause, result) =
            self.active.rewrites.find(bank, self.cursor, &[term], since, apply)?;
        self.steps += 1;
        if let Some(uses) = &mut self.uses {
            uses.push((clause, [term, result]));
        }
        Some(result)
    }
}
