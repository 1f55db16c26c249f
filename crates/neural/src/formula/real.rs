//! The arithmetic that formulas may use.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A number on some device. Each device supplies the first few functions.
pub(crate) trait Real:
    Copy
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
    + Div<f32, Output = Self>
{
    /// A constant on the same device.
    fn constant(self, value: f32) -> Self;
    /// `self · factor + term`.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn exp(self) -> Self;
    /// Of a positive, normal number.
    fn ln(self) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// The nearest whole number, of one below four million.
    fn round(self) -> Self;
    fn if_above(self, limit: Self, above: Self, otherwise: Self) -> Self;

    #[inline(always)]
    fn if_positive(self, positive: Self, otherwise: Self) -> Self {
        self.if_above(self.constant(0.0), positive, otherwise)
    }

    /// `value` where this is above zero, and elsewhere zero.
    #[inline(always)]
    fn gate(self, value: Self) -> Self {
        self.if_positive(value, self.constant(0.0))
    }

    #[inline(always)]
    fn at_most(self, limit: Self) -> Self {
        self.if_above(limit, limit, self)
    }

    #[inline(always)]
    fn at_least(self, limit: Self) -> Self {
        limit.if_above(self, limit, self)
    }

    /// Zero in place of a number so small that the CPU would compute slowly with it.
    #[inline(always)]
    fn flushed(self) -> Self {
        (-self.abs() + 1e-25).if_positive(self.constant(0.0), self)
    }

    #[inline(always)]
    fn inverse(self) -> Self {
        self.constant(1.0) / self
    }

    /// One minus this.
    #[inline(always)]
    fn rest(self) -> Self {
        self.constant(1.0) - self
    }

    #[inline(always)]
    fn logistic(self) -> Self {
        ((-self).at_most(self.constant(40.0)).exp() + 1.0).inverse()
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        // Near zero the exponential's form would lose its digits.
        let square = self * self;
        let series =
            self * (square * (square * (square * (-17.0 / 315.0) + 2.0 / 15.0) - 1.0 / 3.0) + 1.0);
        square.if_above(self.constant(0.03), (self * 2.0).logistic() * 2.0 - 1.0, series)
    }

    /// `ln(1 + e^x)`.
    #[inline(always)]
    fn softplus(self) -> Self {
        self.gate(self) + ((-self.abs()).exp() + 1.0).ln()
    }

    /// The cosine and sine of this many whole turns, to within 1e-6.
    #[inline(always)]
    fn turned(self) -> (Self, Self) {
        // Taylor's series for half the angle, which is at most a quarter of a turn.
        let half = (self - self.round()) * std::f32::consts::PI;
        let (square, mut cosine, mut sine) =
            (half * half, self.constant(SERIES[12]), self.constant(SERIES[11]));
        for power in [10, 8, 6, 4, 2] {
            cosine = cosine.mul_add(square, self.constant(SERIES[power]));
            sine = sine.mul_add(square, self.constant(SERIES[power - 1]));
        }
        let (cosine, sine) = (cosine.mul_add(square, self.constant(1.0)), sine * half);
        ((sine * -2.0).mul_add(sine, self.constant(1.0)), sine * cosine * 2.0)
    }
}

/// The factor on each power in the series of the cosine, if it is even, or of the sine.
const SERIES: [f32; 13] = {
    let (mut factors, mut power) = ([1.0; 13], 2);
    while power < factors.len() {
        factors[power] = -factors[power - 2] / (power * (power - 1)) as f32;
        power += 1;
    }
    factors
};
