//! Arithmetic on ranges of integers, which may be endless. A result is never too narrow.

use gumption_constraint::Domain;
use gumption_term::Number;

/// Up to this magnitude a float holds every integer, and their sums.
pub const EXACT: f64 = (1u64 << 52) as f64;
/// Stands for infinity in a [`Domain`].
pub const ENDLESS: i64 = 1 << 53;

/// The integers from `low` to `high`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// The integers between two reals, and beyond either that is too large to be exact.
    pub fn new(low: f64, high: f64) -> Self {
        Self {
            low: if low > -EXACT { low.min(EXACT).ceil() } else { f64::NEG_INFINITY },
            high: if high < EXACT { high.max(-EXACT).floor() } else { f64::INFINITY },
        }
    }

    pub fn from(low: f64) -> Self {
        Self::new(low, f64::INFINITY)
    }

    pub fn up_to(high: f64) -> Self {
        Self::new(f64::NEG_INFINITY, high)
    }

    pub fn of_integer(number: &Number) -> Self {
        let value = match number {
            Number::Int(value) => *value as f64,
            Number::Big(value) if value.sign() == num_bigint::Sign::Minus => -EXACT,
            _ => EXACT,
        };
        Self::new(value, value)
    }

    pub fn of_domain(domain: &Domain) -> Self {
        let (low, high) = domain.bounds().unwrap_or((1, 0));
        Self::new(low as f64, high as f64)
    }

    /// 0 if it may be false, and 1 if it may be true.
    pub fn of_truth(may_fail: bool, may_hold: bool) -> Self {
        Self { low: f64::from(!may_fail), high: f64::from(may_hold) }
    }

    pub fn domain(self) -> Domain {
        let [low, high] = [self.low, self.high].map(|end| (end as i64).clamp(-ENDLESS, ENDLESS));
        (low..=high).into()
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn only(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn has(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.negated())
    }

    pub fn magnitude(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }

    /// The values of either sign that are no larger than its own.
    pub fn mirrored(self) -> Self {
        Self::new(-self.magnitude().high, self.magnitude().high)
    }

    /// The least and greatest of a function at the corners. Zero times infinity is zero, and the
    /// other corners bound infinity over infinity.
    fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> (f64, f64) {
        let values = [self.low, self.high].map(|a| [other.low, other.high].map(|b| function(a, b)));
        let values = values.into_iter().flatten().map(|own| if own.is_nan() { 0.0 } else { own });
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), own| {
            (low.min(own), high.max(own))
        })
    }

    pub fn times(self, other: Self) -> Self {
        let (low, high) = self.corners(other, |a, b| a * b);
        Self::new(low, high)
    }

    /// Its quotients by the divisors that are not zero.
    pub fn over(self, divisor: Self, round: impl Fn(f64) -> f64) -> Self {
        if divisor.has(0.0) {
            return self.mirrored();
        }
        // A quotient of a negative by an endless divisor is still below zero.
        let (low, high) = self.corners(divisor, |a, b| round(a / b.clamp(-f64::MAX, f64::MAX)));
        Self::new(low, high)
    }

    /// The remainders that have its sign.
    pub fn remainders(self, divisor: Self) -> Self {
        let most = (divisor.magnitude().high - 1.0).max(0.0);
        Self::new(
            if self.low < 0.0 { -most } else { 0.0 },
            if self.high > 0.0 { most } else { 0.0 },
        )
    }

    pub fn power(self, exponent: Self) -> Self {
        // Any base but 0 and 1 is far from exact by then, and the parity is kept.
        let raise = |base: f64, by: f64| {
            base.powi(if by < 64.0 { by as i32 } else { 64 + i32::from(by % 2.0 == 1.0) })
        };
        let (base, by) = match exponent.only() {
            Some(by) if by >= 0.0 && by % 2.0 == 0.0 => (self.magnitude(), exponent),
            Some(by) if by >= 0.0 => (self, exponent),
            _ if self.low >= 1.0 => {
                (self, Self { low: exponent.low.max(0.0), high: exponent.high.max(0.0) })
            }
            _ => {
                return Self::new(
                    0.0,
                    raise(self.magnitude().high.max(1.0), exponent.high.max(0.0)),
                )
                .mirrored();
            }
        };
        Self::new(raise(base.low, by.low), raise(base.high, by.high))
    }

    /// The magnitudes whose power lies in it, with room for the root's rounding.
    pub fn roots(self, exponent: f64) -> Self {
        let [low, high] =
            [self.magnitude().low, self.magnitude().high].map(|own| own.powf(1.0 / exponent));
        Self::new(low * (1.0 - 1e-12), high * (1.0 + 1e-12))
    }
}

/// The integers that are not in a domain.
pub fn complement(domain: &Domain) -> Domain {
    let lows = [-ENDLESS].into_iter().chain(domain.ranges().iter().map(|range| range.1 + 1));
    Domain::of_ranges(lows.zip(domain.ranges().iter().map(|range| range.0 - 1).chain([ENDLESS])))
}
