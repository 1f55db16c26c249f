//! The Knuth-Bendix and lexicographic path orderings, on terms and on literals.
//!
//! The path ordering follows Löchner (2006), "Things to know when implementing LPO".

use std::cell::RefCell;

use super::{
    bank::{Bank, Id, Measure},
    clause::Literal,
};

/// Literals of a higher level are greater, whatever their terms.
pub(super) mod level {
    pub const ANSWER: u32 = 0;
    /// A proposition that names a part of a clause.
    pub const NAME: u32 = 1;
    pub const EQUATION: u32 = 2;
    pub const PREDICATE: u32 = 3;
}

pub(super) struct Order {
    is_path: bool,
    /// Each symbol's place in the precedence.
    ranks: Vec<u32>,
    /// Each predicate's level.
    levels: Vec<u32>,
    /// For each variable, its occurrences on one side less those on the other.
    balance: RefCell<Vec<i32>>,
}

impl Order {
    pub fn new(is_path: bool, ranks: Vec<u32>, levels: Vec<u32>) -> Self {
        Self { is_path, ranks, levels, balance: RefCell::default() }
    }

    /// Whether `s` is greater than `t` in every instance.
    pub fn greater(&self, bank: &Bank, s: Id, t: Id) -> bool {
        bank.tick(2);
        if s == t || s.is_variable() || bank.variables(t) & !bank.variables(s) != 0 {
            false
        } else if t.is_variable() {
            bank.contains(s, t)
        } else if self.is_path {
            self.path_greater(bank, s, t)
        } else {
            self.weight_greater(bank, s, t)
        }
    }

    fn outranks(&self, bank: &Bank, s: Id, t: Id) -> bool {
        self.ranks[bank.head(s) as usize] > self.ranks[bank.head(t) as usize]
    }

    fn weight_greater(&self, bank: &Bank, s: Id, t: Id) -> bool {
        let [heavy, light] = [s, t].map(|own| bank.measure(own, Measure::Order));
        let wins = if heavy != light {
            heavy > light
        } else if bank.head(s) != bank.head(t) {
            self.outranks(bank, s, t)
        } else {
            let mut pairs = bank.arguments(s).iter().zip(bank.arguments(t));
            pairs.find(|(a, b)| a != b).is_some_and(|(&a, &b)| self.greater(bank, a, b))
        };
        wins && (bank.is_ground(t) || self.has_variables_of(bank, s, t))
    }

    /// Whether each variable occurs in `s` at least as often as in `t`.
    fn has_variables_of(&self, bank: &Bank, s: Id, t: Id) -> bool {
        fn count(bank: &Bank, term: Id, change: i32, balance: &mut Vec<i32>) {
            if let Some(variable) = term.as_variable() {
                balance.resize(balance.len().max(variable + 1), 0);
                balance[variable] += change;
            } else if !bank.is_ground(term) {
                bank.tick(1);
                bank.arguments(term).iter().for_each(|&own| count(bank, own, change, balance));
            }
        }
        let balance = &mut *self.balance.borrow_mut();
        balance.clear();
        count(bank, s, 1, balance);
        count(bank, t, -1, balance);
        balance.iter().all(|&own| own >= 0)
    }

    fn path_greater(&self, bank: &Bank, s: Id, t: Id) -> bool {
        let (left, right) = (bank.arguments(s), bank.arguments(t));
        let dominates = |rest: &[Id]| rest.iter().all(|&own| self.greater(bank, s, own));
        let covers = |rest: &[Id]| rest.iter().any(|&own| own == t || self.greater(bank, own, t));
        if bank.head(s) != bank.head(t) {
            return if self.outranks(bank, s, t) { dominates(right) } else { covers(left) };
        }
        left.iter().zip(right).position(|(a, b)| a != b).is_some_and(|at| {
            match self.greater(bank, left[at], right[at]) {
                true => dominates(&right[at + 1..]),
                false => covers(&left[at + 1..]),
            }
        })
    }

    pub fn level(&self, bank: &Bank, literal: &Literal) -> u32 {
        match literal.is_equation() {
            true => level::EQUATION,
            false => self.levels[bank.head(literal.left) as usize],
        }
    }

    /// Whether `a` is greater than `b` in every instance.
    pub fn literal_greater(&self, bank: &Bank, a: &Literal, b: &Literal) -> bool {
        let levels = [a, b].map(|own| self.level(bank, own));
        let breaks_tie = !a.positive && b.positive;
        if levels[0] != levels[1] {
            return levels[0] > levels[1];
        } else if !a.is_equation() {
            return (a.left == b.left && breaks_tie) || self.greater(bank, a.left, b.left);
        }
        // An equation is the multiset of its sides, and its negation has each side twice.
        let exceeds = |term| [a.left, a.right].iter().any(|&own| self.greater(bank, own, term));
        let pairs = [(0, 0), (0, 1), (1, 0), (1, 1)];
        match pairs.into_iter().find(|&(x, y)| a.side(x) == b.side(y)) {
            None => exceeds(b.left) && exceeds(b.right),
            Some((x, y)) => {
                let (shared, mine, theirs) = (a.side(x), a.side(1 - x), b.side(1 - y));
                if a.positive == b.positive {
                    self.greater(bank, mine, theirs)
                } else if breaks_tie {
                    mine == theirs || exceeds(theirs)
                } else {
                    self.greater(bank, mine, shared) && self.greater(bank, mine, theirs)
                }
            }
        }
    }
}
