//! Eight numbers at once, one for each agent of a leaf, in operations that vectorise.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub(crate) const LANES: usize = 8;

#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Lanes(pub [f32; LANES]);

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> f32) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANES {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    #[inline(always)]
    fn zip(self, other: impl Into<Self>, both: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        Self::each(|lane| both(self.0[lane], other.0[lane]))
    }

    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// 1 where it is so, and 0 elsewhere.
    #[inline(always)]
    pub fn at_most(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a <= b { 1.0 } else { 0.0 })
    }

    #[inline(always)]
    pub fn any_below(self, other: Self) -> bool {
        (0..LANES).fold(false, |any, lane| any | (self.0[lane] < other.0[lane]))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self::each(|lane| self.0[lane].sqrt())
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),+) => {$(
        impl<T: Into<Self>> $name<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )+};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

/// A vector of the plane for each agent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Vectors(pub Lanes, pub Lanes);

impl From<[f32; 2]> for Vectors {
    #[inline(always)]
    fn from([x, y]: [f32; 2]) -> Self {
        Self(x.into(), y.into())
    }
}

impl Vectors {
    pub const ZERO: Self = Self(Lanes::ZERO, Lanes::ZERO);

    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> [f32; 2]) -> Self {
        Self(Lanes::each(|lane| value(lane)[0]), Lanes::each(|lane| value(lane)[1]))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> [f32; 2] {
        [self.0.0[lane], self.1.0[lane]]
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        self.0 * other.0 + self.1 * other.1
    }

    /// Never quite zero, so that it may divide.
    #[inline(always)]
    pub fn length(self) -> Lanes {
        self.dot(self).sqrt().max(1e-6)
    }

    /// Turned by a right angle.
    #[inline(always)]
    pub fn across(self) -> Self {
        Self(self.1 * -1.0, self.0)
    }
}

impl<T: Into<Self>> Sub<T> for Vectors {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl AddAssign for Vectors {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1);
    }
}

impl<T: Into<Lanes>> Mul<T> for Vectors {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        let factor = factor.into();
        Self(self.0 * factor, self.1 * factor)
    }
}
