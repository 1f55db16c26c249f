//! Unification between two clauses' variables, and matching.

use super::{
    bank::{Bank, Id},
    clause::Literal,
};

/// Which of two clauses a term's variables belong to: 0 or 1.
pub(super) type Side = usize;

/// Terms that take more steps than this to unify are exponentially large.
const MOST_STEPS: usize = 1 << 18;

#[derive(Clone, Copy)]
struct Slot {
    term: Id,
    side: Side,
    /// What the variable becomes in the conclusion.
    image: Id,
}

const FREE: Slot = Slot { term: Id::NONE, side: 0, image: Id::NONE };

/// A most general unifier. Applying it numbers the variables that remain as they are met.
#[derive(Default)]
pub(super) struct Unifier {
    slots: Vec<Slot>,
    touched: Vec<usize>,
    /// The number of variables in what it has been applied to.
    pub variables: usize,
    steps: usize,
    /// Whether any unification has been abandoned.
    pub has_given_up: bool,
}

impl Unifier {
    /// Starts afresh, for clauses with at most so many variables.
    pub fn reset(&mut self, variables: usize) {
        self.touched.drain(..).for_each(|slot| self.slots[slot] = FREE);
        self.slots.resize(self.slots.len().max(2 * variables), FREE);
        (self.variables, self.steps) = (0, 0);
    }

    fn resolve(&self, mut term: Id, mut side: Side) -> (Id, Side) {
        while let Some(slot) = term.as_variable().map(|own| &self.slots[2 * own + side])
            && slot.term != Id::NONE
        {
            (term, side) = (slot.term, slot.side);
        }
        (term, side)
    }

    fn is_exhausted(&mut self, bank: &Bank) -> bool {
        bank.tick(1);
        self.steps += 1;
        self.has_given_up |= self.steps > MOST_STEPS;
        self.steps > MOST_STEPS
    }

    fn occurs(&mut self, bank: &Bank, variable: (Id, Side), term: Id, side: Side) -> bool {
        let (term, side) = self.resolve(term, side);
        if term.is_variable() {
            return (term, side) == variable;
        }
        !bank.is_ground(term)
            && (self.is_exhausted(bank)
                || bank.arguments(term).iter().any(|&own| self.occurs(bank, variable, own, side)))
    }

    pub fn unify(&mut self, bank: &Bank, a: (Id, Side), b: (Id, Side)) -> bool {
        let (a, b) = (self.resolve(a.0, a.1), self.resolve(b.0, b.1));
        let (a, b) = if b.0.is_variable() { (b, a) } else { (a, b) };
        if a == b {
            true
        } else if let Some(variable) = a.0.as_variable() {
            !self.occurs(bank, a, b.0, b.1) && {
                self.slots[2 * variable + a.1] = Slot { term: b.0, side: b.1, image: Id::NONE };
                self.touched.push(2 * variable + a.1);
                true
            }
        } else if bank.is_ground(a.0) && bank.is_ground(b.0) {
            a.0 == b.0
        } else {
            let mut pairs = bank.arguments(a.0).iter().zip(bank.arguments(b.0));
            bank.head(a.0) == bank.head(b.0)
                && !self.is_exhausted(bank)
                && pairs.all(|(&x, &y)| self.unify(bank, (x, a.1), (y, b.1)))
        }
    }

    pub fn apply(&mut self, bank: &mut Bank, term: Id, side: Side) -> Id {
        let Some(variable) = term.as_variable() else {
            let is_ground = bank.is_ground(term);
            return if is_ground {
                term
            } else {
                bank.map(term, |bank, own| self.apply(bank, own, side))
            };
        };
        let index = 2 * variable + side;
        let slot = self.slots[index];
        if slot.image == Id::NONE {
            self.slots[index].image = if slot.term == Id::NONE {
                self.touched.push(index);
                self.variables += 1;
                Id::variable(self.variables - 1)
            } else {
                self.apply(bank, slot.term, slot.side)
            };
        }
        self.slots[index].image
    }

    pub fn apply_to_literal(&mut self, bank: &mut Bank, literal: &Literal, side: Side) -> Literal {
        let [left, right] = [literal.left, literal.right].map(|own| self.apply(bank, own, side));
        Literal::new(literal.positive, left, right)
    }

    /// As [`Unifier::apply`], with each occurrence of `old` giving way to `new` as it stands.
    pub fn apply_replacing(
        &mut self,
        bank: &mut Bank,
        term: Id,
        side: Side,
        [old, new]: [Id; 2],
    ) -> Id {
        if term == old {
            new
        } else if bank.size(term) <= bank.size(old) {
            self.apply(bank, term, side)
        } else {
            bank.map(term, |bank, own| self.apply_replacing(bank, own, side, [old, new]))
        }
    }
}

/// A substitution that makes patterns equal to terms, whose own variables stay as they are.
#[derive(Default)]
pub(super) struct Matching {
    images: Vec<Id>,
    bound: Vec<usize>,
}

impl Matching {
    /// Starts afresh, for patterns with at most so many variables.
    pub fn reset(&mut self, variables: usize) {
        self.undo(0);
        self.images.resize(self.images.len().max(variables), Id::NONE);
    }

    /// A point to come back to with [`Matching::undo`].
    pub fn mark(&self) -> usize {
        self.bound.len()
    }

    pub fn undo(&mut self, mark: usize) {
        self.bound.drain(mark..).for_each(|own| self.images[own] = Id::NONE);
    }

    pub fn images(&self, variables: usize) -> Box<[Id]> {
        self.images[..variables].into()
    }

    pub fn extend(&mut self, bank: &Bank, pattern: Id, term: Id) -> bool {
        if let Some(variable) = pattern.as_variable() {
            if self.images[variable] == Id::NONE {
                self.images[variable] = term;
                self.bound.push(variable);
            }
            return self.images[variable] == term;
        }
        bank.tick(1);
        if bank.is_ground(pattern) || term.is_variable() {
            return pattern == term;
        }
        bank.head(pattern) == bank.head(term)
            && bank.size(pattern) <= bank.size(term)
            && (bank.arguments(pattern).iter().zip(bank.arguments(term)))
                .all(|(&pattern, &term)| self.extend(bank, pattern, term))
    }

    /// Matches a literal's sides to two terms, and leaves nothing bound if that fails.
    pub fn extend_sides(&mut self, bank: &Bank, pattern: &Literal, [left, right]: [Id; 2]) -> bool {
        let mark = self.mark();
        let fits = self.extend(bank, pattern.left, left) && self.extend(bank, pattern.right, right);
        if !fits {
            self.undo(mark);
        }
        fits
    }

    pub fn apply(&self, bank: &mut Bank, term: Id) -> Id {
        substitute(bank, term, &self.images)
    }
}

/// The term with each variable replaced by the image of its number, if it has one.
pub(super) fn substitute(bank: &mut Bank, term: Id, images: &[Id]) -> Id {
    match term.as_variable() {
        Some(variable) => images.get(variable).copied().unwrap_or(term),
        None if bank.is_ground(term) => term,
        None => bank.map(term, |bank, own| substitute(bank, own, images)),
    }
}
