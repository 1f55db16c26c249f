//! Pumpkin's 32-bit variables as seen through 64-bit scales and offsets.

use pumpkin_core::predicates::PredicateType::{self, Equal, LowerBound, NotEqual, UpperBound};
pub(crate) use pumpkin_core::{predicates::Predicate as Lit, variables::DomainId as Id};

use crate::Domain;

/// The largest magnitude of a variable inside the solver, which needs a little room beyond it.
pub(crate) const WIDEST: i64 = 2_147_483_000;

/// The literal that always, or never, holds.
pub(crate) fn truth(holds: bool) -> Lit {
    if holds { Lit::trivially_true() } else { Lit::trivially_false() }
}

pub(crate) fn slot(id: Id) -> usize {
    id.id() as usize
}

/// Whether a literal holds when its variable has this value.
pub(crate) fn holds_at(lit: Lit, value: i32) -> bool {
    let limit = lit.get_right_hand_side();
    match lit.get_predicate_type() {
        LowerBound => value >= limit,
        UpperBound => value <= limit,
        Equal => value == limit,
        NotEqual => value != limit,
    }
}

/// The quotient by a positive number, rounded up.
pub(crate) fn ceiling(dividend: i64, divisor: i64) -> i64 {
    if divisor == 1 { dividend } else { -(-dividend).div_euclid(divisor) }
}

/// `scale · id + offset`. A constant has a scale of zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Int {
    pub id: Id,
    pub scale: i64,
    pub offset: i64,
}

impl From<Id> for Int {
    fn from(id: Id) -> Self {
        Self { id, scale: 1, offset: 0 }
    }
}

impl std::ops::Neg for Int {
    type Output = Self;

    fn neg(self) -> Self {
        Self { id: self.id, scale: -self.scale, offset: -self.offset }
    }
}

impl Int {
    pub fn constant(offset: i64) -> Self {
        Self { id: truth(true).get_domain(), scale: 0, offset }
    }

    pub fn plus(self, amount: i64) -> Self {
        Self { offset: self.offset + amount, ..self }
    }

    /// The value when the underlying variable is `raw`.
    pub fn at(self, raw: i64) -> i64 {
        self.scale * raw + self.offset
    }

    fn raw(self, kind: PredicateType, value: i64) -> Lit {
        Lit::new(self.id, kind, value.clamp(-WIDEST - 1, WIDEST + 1) as i32)
    }

    /// How far `value` is from the offset; one far outside any domain is brought nearer.
    fn above_offset(self, value: i64) -> i64 {
        value.clamp(-1 << 62, 1 << 62) - self.offset
    }

    pub fn at_least(self, value: i64) -> Lit {
        let rest = self.above_offset(value);
        match self.scale {
            0 => truth(rest <= 0),
            1.. => self.raw(LowerBound, ceiling(rest, self.scale)),
            _ => self.raw(UpperBound, -ceiling(rest, -self.scale)),
        }
    }

    pub fn at_most(self, value: i64) -> Lit {
        (-self).at_least(value.saturating_neg())
    }

    pub fn equals(self, value: i64) -> Lit {
        match (self.scale, self.above_offset(value)) {
            (0, rest) => truth(rest == 0),
            (1, rest) => self.raw(Equal, rest),
            (scale, rest) if rest % scale == 0 => self.raw(Equal, rest / scale),
            _ => truth(false),
        }
    }

    /// The values of the underlying variable at which this lies in `values`.
    pub fn preimage(self, values: &Domain) -> Domain {
        if self.scale == 0 {
            return values.contains(self.offset).then_some(1).into_iter().collect();
        }
        Domain::of_ranges(values.ranges().iter().map(|&(low, high)| {
            let [from, to] = [self.at_least(low), self.at_most(high)]
                .map(|lit| i64::from(lit.get_right_hand_side()));
            if self.scale > 0 { (from, to) } else { (to, from) }
        }))
    }
}

/// Anything that knows which values the variables have left.
pub(crate) trait Store {
    fn range(&self, id: Id) -> (i32, i32);

    /// Whether a value between the bounds is known to be gone.
    fn lacks(&self, id: Id, value: i32) -> bool;

    fn bounds(&self, x: Int) -> (i64, i64) {
        let (low, high) = self.range(x.id);
        let (low, high) = (x.at(low.into()), x.at(high.into()));
        (low.min(high), low.max(high))
    }

    fn low(&self, x: Int) -> i64 {
        self.bounds(x).0
    }

    fn high(&self, x: Int) -> i64 {
        self.bounds(x).1
    }

    fn fixed(&self, x: Int) -> Option<i64> {
        let (low, high) = self.bounds(x);
        (low == high).then_some(low)
    }

    fn allows(&self, x: Int, value: i64) -> bool {
        self.decides(x.equals(value)) != Some(false)
    }

    /// Whether a literal holds, if that is settled.
    fn decides(&self, lit: Lit) -> Option<bool> {
        let (id, value) = (lit.get_domain(), lit.get_right_hand_side());
        let (low, high) = self.range(id);
        let settled = |holds: bool, fails: bool| (holds || fails).then_some(holds);
        match lit.get_predicate_type() {
            LowerBound => settled(low >= value, high < value),
            UpperBound => settled(high <= value, low > value),
            _ if value < low || value > high => Some(lit.is_not_equal_predicate()),
            _ if low == high => Some(lit.is_equality_predicate()),
            _ => self.lacks(id, value).then(|| lit.is_not_equal_predicate()),
        }
    }

    fn holds(&self, lit: Lit) -> bool {
        self.decides(lit) == Some(true)
    }
}

/// Bounds alone.
impl Store for [(i32, i32)] {
    fn range(&self, id: Id) -> (i32, i32) {
        self[slot(id)]
    }

    fn lacks(&self, _: Id, _: i32) -> bool {
        false
    }
}

/// A value for every variable.
impl Store for [i32] {
    fn range(&self, id: Id) -> (i32, i32) {
        (self[slot(id)], self[slot(id)])
    }

    fn lacks(&self, _: Id, _: i32) -> bool {
        false
    }
}
