//! Associative and commutative symbols, whose endless permutations need not be kept.
//!
//! Avenhaus, Hillenbrand and Löchner (2003), "On using ground joinable equations in equational
//! theorem proving". The few permutations of three terms are kept, and join all the others.

use gumption_core::random::mix;

use super::{
    Search,
    bank::{Bank, Id},
    clause::Literal,
};

const COMMUTES: u8 = 1;
const ASSOCIATES: u8 = 2;
/// The size of a term with three leaves.
const KEPT_SIZE: u32 = 5;

/// The laws that are known of each symbol.
#[derive(Default)]
pub(super) struct Laws {
    known: Vec<u8>,
    has_both: bool,
}

impl Laws {
    /// Takes note of an equation if it is one of the two laws.
    pub fn observe(&mut self, bank: &Bank, equation: &Literal) {
        let Some(symbol) = bank.symbol(equation.left) else { return };
        let operands = |term: Id| {
            <[Id; 2]>::try_from(bank.arguments(term)).ok().filter(|_| bank.head(term) == symbol)
        };
        let are_variables = |leaves: &[Id]| {
            (0..leaves.len())
                .all(|at| leaves[at].is_variable() && !leaves[..at].contains(&leaves[at]))
        };
        for [left, right] in equation.readings() {
            let (Some([a, b]), Some([c, d])) = (operands(left), operands(right)) else { return };
            let law = match (operands(a), operands(d)) {
                _ if [a, b] == [d, c] && are_variables(&[a, b]) => COMMUTES,
                (Some([x, y]), Some(last))
                    if (c, last) == (x, [y, b]) && are_variables(&[x, y, b]) =>
                {
                    ASSOCIATES
                }
                _ => continue,
            };
            self.known.resize(self.known.len().max(symbol as usize + 1), 0);
            self.known[symbol as usize] |= law;
            self.has_both |= self.known[symbol as usize] == COMMUTES | ASSOCIATES;
        }
    }

    /// A hash that ignores the order and grouping of the operands of such symbols.
    fn hash(&self, bank: &Bank, term: Id, parent: Option<u32>) -> u64 {
        let Some(symbol) = bank.symbol(term) else { return mix(1, term.0.into()) };
        bank.tick(1);
        let operands = bank.arguments(term).iter().map(|&own| self.hash(bank, own, Some(symbol)));
        if self.known.get(symbol as usize) != Some(&(COMMUTES | ASSOCIATES)) {
            return operands.fold(mix(0, symbol.into()), mix);
        }
        let sum = operands.fold(0, u64::wrapping_add);
        if parent == Some(symbol) { sum } else { mix(sum, symbol.into()) }
    }
}

impl Search {
    /// Whether two large terms differ only in order and grouping, or very rarely if they collide.
    pub(super) fn is_permutation(&self, [left, right]: [Id; 2]) -> bool {
        let (bank, laws) = (&self.bank, &self.laws);
        laws.has_both
            && bank.size(left) == bank.size(right)
            && bank.size(left) > KEPT_SIZE
            && laws.hash(bank, left, None) == laws.hash(bank, right, None)
    }
}
