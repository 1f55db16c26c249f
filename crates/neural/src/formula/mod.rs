//! Formulas for single cells, each written once for both devices.
//!
//! A formula is generic over [`Real`]. With vectors it is the CPU's loop; with [`Symbol`]s it
//! writes itself out as CUDA C.

mod real;
mod symbol;

use std::fmt;

use crate::engine::{Map, Memory, sweep};
pub(crate) use real::Real;

/// From `N` cells and `U` numbers that are the same along a row, to `M` results.
pub(crate) trait Body<const N: usize, const U: usize, const M: usize> {
    fn apply<R: Real>(cells: [R; N], scalars: [R; U]) -> [R; M];
}

/// A formula, ready for either device.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub name: &'static str,
    /// Its cells, scalars and results.
    pub counts: [usize; 3],
    pub on_cpu: unsafe fn(&Map, Memory),
    /// Statements that set `r0`, `r1`… from `c0`, `c1`… and `s0`, `s1`….
    pub in_c: fn() -> String,
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A [`Kernel`] whose counts the compiler checks.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Formula<const N: usize, const U: usize, const M: usize>(pub Kernel);

impl<const N: usize, const U: usize, const M: usize> Formula<N, U, M> {
    pub const fn of<B: Body<N, U, M>>(name: &'static str) -> Self {
        Self(Kernel {
            name,
            counts: [N, U, M],
            on_cpu: sweep::<B, N, U, M>,
            in_c: symbol::trace::<B, N, U, M>,
        })
    }
}

/// Defines formulas as `NAME(cells; scalars) -> (results) { body }`. Names must be unique in the crate.
macro_rules! formulas {
    ($($(#[$doc:meta])* $name:ident($($cell:ident),+ $(; $($scalar:ident),+)?) -> ($($result:ident),+) $body:block)+) => {$(
        $(#[$doc])*
        pub(crate) const $name: $crate::formula::Formula<
            { [$(stringify!($cell)),+].len() },
            { <[&str]>::len(&[$($(stringify!($scalar)),+)?]) },
            { [$(stringify!($result)),+].len() },
        > = {
            const N: usize = [$(stringify!($cell)),+].len();
            const U: usize = <[&str]>::len(&[$($(stringify!($scalar)),+)?]);
            const M: usize = [$(stringify!($result)),+].len();
            struct Own;
            impl $crate::formula::Body<N, U, M> for Own {
                #[inline(always)]
                fn apply<R: $crate::formula::Real>([$($cell),+]: [R; N], [$($($scalar),+)?]: [R; U]) -> [R; M] $body
            }
            $crate::formula::Formula::of::<Own>(stringify!($name))
        };
    )+};
}
pub(crate) use formulas;

formulas! {
    COPY(x) -> (same) { [x] }
    SUM(a, b) -> (sum) { [a + b] }
    PRODUCT(a, b) -> (product) { [a * b] }
    SCALED(x; factor) -> (scaled) { [x * factor] }
    /// Moves `average` a share of the way to `x`.
    BLEND_IN(average, x; share) -> (average) { [average + (x - average) * share] }
    /// Adds normal noise, made from two uniform numbers by the Box-Muller transform.
    ADD_NOISE(x, first, second; spread, strength) -> (noisy) {
        [x + (first.ln() * -2.0).sqrt() * second.turned().0 * spread * strength]
    }
}
