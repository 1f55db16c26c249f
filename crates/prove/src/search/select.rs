//! Which literals of a clause its inferences use.
//!
//! Any one negative literal, or else all the maximal ones, keeps the calculus complete.

use super::{
    Search,
    active::targets,
    bank::Measure,
    clause::Literal,
    fingerprints::{Fingerprints, Relation},
    order::level,
};
use crate::strategy::Selection;

impl Search {
    /// Orients the literals, and marks those that are eligible.
    pub(super) fn select(&self, literals: &mut [Literal]) {
        let (bank, order) = (&self.bank, &self.order);
        for own in literals.iter_mut() {
            if own.is_equation() && order.greater(bank, own.right, own.left) {
                (own.left, own.right) = (own.right, own.left);
            }
            own.is_oriented = !own.is_equation() || order.greater(bank, own.left, own.right);
        }
        for index in 0..literals.len() {
            let exceeds = |other| order.literal_greater(bank, other, &literals[index]);
            literals[index].is_eligible = !literals.iter().any(exceeds);
        }
        if let Some(chosen) = self.choose(literals).filter(|_| literals.len() > 1) {
            literals.iter_mut().enumerate().for_each(|(at, own)| own.is_eligible = at == chosen);
        }
    }

    /// The negative literal to select, given that the maximal ones are marked.
    fn choose(&self, literals: &[Literal]) -> Option<usize> {
        let bank = &self.bank;
        let maximal = || literals.iter().filter(|own| own.is_eligible);
        let weight = |term| i64::from(bank.measure(term, Measure::Plain));
        let imbalance = |own: &Literal| (weight(own.left) - weight(own.right)).abs();
        // A literal whose predicate the clause also asserts is apt to feed on its own conclusions.
        let recurs = |own: &Literal| {
            let is_alike = |other: &Literal| bank.symbol(other.left) == bank.symbol(own.left);
            i64::from(
                !own.is_equation()
                    && literals.iter().any(|other| other.positive && is_alike(other)),
            )
        };
        let is_open = |own: &Literal| i64::from(!own.is_ground(bank));
        let best = |key: &dyn Fn(&Literal) -> [i64; 3]| {
            let may_be_chosen =
                |own: &Literal| !own.positive && self.order.level(bank, own) > level::NAME;
            (0..literals.len())
                .filter(|&at| may_be_chosen(&literals[at]))
                .min_by_key(|&at| key(&literals[at]))
        };
        match self.strategy.selection {
            Selection::Never => None,
            Selection::WhenUnordered if maximal().count() == 1 => None,
            Selection::Maximal | Selection::WhenUnordered => best(&|own| {
                [i64::from(!own.is_eligible), 2 * is_open(own) + recurs(own), -imbalance(own)]
            }),
            Selection::Ground => best(&|own| match own.is_ground(bank) {
                true => [0, weight(own.left), 0],
                false => [1, -imbalance(own), recurs(own)],
            }),
            Selection::Largest => best(&|own| [-imbalance(own), is_open(own), recurs(own)]),
            Selection::Fewest => {
                let chosen = best(&|own| [self.partners(own), -imbalance(own), recurs(own)])?;
                let unselected: i64 = maximal().map(|own| self.partners(own)).sum();
                (maximal().count() > 1 || self.partners(&literals[chosen]) <= unselected)
                    .then_some(chosen)
            }
        }
    }

    /// About how many inferences a literal would have now.
    fn partners(&self, literal: &Literal) -> i64 {
        let mut count = 0;
        let mut look_up = |index: &Fingerprints<_>, term| {
            index.visit(&self.bank, term, Relation::Unifiable, |group| count += group.len() as i64);
        };
        for side in literal.greater_sides() {
            if !literal.is_equation() {
                look_up(&self.active.atoms[usize::from(!literal.positive)], literal.left);
            } else if literal.positive {
                look_up(&self.active.targets, literal.side(side));
            }
            targets(&self.bank, literal, side)
                .into_iter()
                .for_each(|own| look_up(&self.active.sources, own));
        }
        count + i64::from(literal.is_equation())
    }
}
