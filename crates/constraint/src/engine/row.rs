//! One linear inequality in the form that propagates fastest: all weights positive.

use pumpkin_core::{predicates::PredicateType, propagation::ReadDomains};

use crate::{
    program::Row,
    view::{Id, Lit, Store},
};

/// A variable or its negation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Side(u32);

impl Side {
    fn new(id: Id, is_negated: bool) -> Self {
        Self(2 * id.id() + u32::from(is_negated))
    }

    pub fn numbered(index: usize) -> Self {
        Self(index as u32)
    }

    /// The side, and its least value, that a literal about a bound asserts.
    pub fn of(bound: Lit) -> (Self, i64) {
        let (is_upper, value) =
            (bound.is_upper_bound_predicate(), i64::from(bound.get_right_hand_side()));
        (Self::new(bound.get_domain(), is_upper), if is_upper { -value } else { value })
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn id(self) -> Id {
        Id::new(self.0 / 2)
    }

    pub fn is_negated(self) -> bool {
        self.0 % 2 == 1
    }

    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn low(self, domains: &impl ReadDomains) -> i64 {
        let id = self.id();
        i64::from(if self.is_negated() {
            -domains.upper_bound(&id)
        } else {
            domains.lower_bound(&id)
        })
    }

    pub fn high(self, domains: &impl ReadDomains) -> i64 {
        -self.opposite().low(domains)
    }

    pub fn low_at(self, domains: &impl ReadDomains, position: usize) -> i64 {
        i64::from(if self.is_negated() {
            -domains.upper_bound_at_trail_position(&self.id(), position)
        } else {
            domains.lower_bound_at_trail_position(&self.id(), position)
        })
    }

    /// The literal for a value within the variable's first bounds.
    pub fn at_least(self, value: i64) -> Lit {
        if self.is_negated() {
            Lit::new(self.id(), PredicateType::UpperBound, -value as i32)
        } else {
            Lit::new(self.id(), PredicateType::LowerBound, value as i32)
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Addend {
    pub side: Side,
    pub weight: i64,
    /// The side's least value at the start.
    floor: i64,
    /// The most by which the term can ever rise.
    pub reach: i64,
}

#[derive(Debug, Clone)]
pub(super) struct Inequality {
    pub guard: Option<(Side, i64)>,
    /// Those that reach furthest come first.
    pub terms: Vec<Addend>,
    pub limit: i64,
}

/// What is left of a row once the first bounds are known.
pub(super) enum Reduced {
    Satisfied,
    Broken,
    Open(Inequality),
}

impl Inequality {
    pub fn reduce(row: &Row, ranges: &[(i32, i32)]) -> Reduced {
        let guard = match ranges.decides(row.guard) {
            Some(false) => return Reduced::Satisfied,
            settled => settled.is_none().then(|| Side::of(row.guard)),
        };
        let (mut terms, mut limit) = (Vec::with_capacity(row.terms.len()), row.limit);
        for &(id, weight) in &row.terms {
            let (low, high) = ranges.bounds(id.into());
            if low == high {
                limit -= weight * low;
            } else {
                let (side, floor) =
                    (Side::new(id, weight < 0), if weight < 0 { -high } else { low });
                terms.push(Addend {
                    side,
                    weight: weight.abs(),
                    floor,
                    reach: weight.abs() * (high - low),
                });
            }
        }
        let slack = limit - terms.iter().map(|term| term.weight * term.floor).sum::<i64>();
        if slack < 0 {
            return Reduced::Broken;
        }
        if terms.iter().map(|term| term.reach).sum::<i64>() <= slack {
            return Reduced::Satisfied;
        }
        terms.sort_by_key(|term| -term.reach);
        Reduced::Open(Self { guard, terms, limit })
    }

    pub fn guard_literal(&self) -> Option<Lit> {
        self.guard.map(|(side, least)| side.at_least(least))
    }

    pub fn slack(&self, domains: &impl ReadDomains) -> i64 {
        self.limit - self.terms.iter().map(|term| term.weight * term.side.low(domains)).sum::<i64>()
    }

    /// Adds the weakest lower bounds under which the sum is too large, supposing, if `supposed`
    /// is given, that one side has at least a certain value.
    pub fn explain(
        &self,
        supposed: Option<(Side, i64)>,
        low: impl Fn(Side) -> i64,
        reason: &mut Vec<Lit>,
    ) {
        let supposed = |side| supposed.filter(|own| own.0 == side).map(|own| own.1);
        let least =
            |term: &Addend| term.weight * supposed(term.side).unwrap_or_else(|| low(term.side));
        let mut excess = self.terms.iter().map(least).sum::<i64>() - self.limit - 1;
        for term in self.terms.iter().rev().filter(|term| supposed(term.side).is_none()) {
            let mut value = low(term.side);
            if excess >= term.weight {
                let given_up = (excess / term.weight).min(value - term.floor);
                excess -= given_up * term.weight;
                value -= given_up;
            }
            if value > term.floor {
                reason.push(term.side.at_least(value));
            }
        }
    }
}
