//! Formulas over vectors of cells.

use std::{marker::PhantomData, ops, slice};

use gumption_core::simd;
use pulp::{Arch, Simd, WithSimd};

use super::Memory;
use crate::{
    engine::{Map, Sink},
    formula::{Body, Real},
};

#[derive(Clone, Copy)]
struct Vector<S: Simd>(S, S::f32s);

macro_rules! arithmetic {
    ($($operator:ident $method:ident $instruction:ident,)+) => {$(
        impl<S: Simd> ops::$operator for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }

        impl<S: Simd> ops::$operator<f32> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(self.constant(other))
            }
        }
    )+};
}

arithmetic! { Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s, }

impl<S: Simd> ops::Neg for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(self.0, self.0.neg_f32s(self.1))
    }
}

impl<S: Simd> Vector<S> {
    #[inline(always)]
    fn lanes(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(slice::from_mut(&mut self.1))
    }
}

impl<S: Simd> Real for Vector<S> {
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self(self.0, self.0.splat_f32s(value))
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, term.1))
    }

    #[inline(always)]
    fn exp(mut self) -> Self {
        for lane in self.lanes() {
            *lane = simd::exp(*lane);
        }
        self
    }

    #[inline(always)]
    fn ln(mut self) -> Self {
        for lane in self.lanes() {
            *lane = simd::ln(*lane);
        }
        self
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0, self.0.sqrt_f32s(self.1))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0, self.0.abs_f32s(self.1))
    }

    #[inline(always)]
    fn round(self) -> Self {
        // The sum has no bits left for a fraction.
        const ROUNDER: f32 = 12_582_912.0;
        (self + ROUNDER) - ROUNDER
    }

    #[inline(always)]
    fn if_above(self, limit: Self, above: Self, otherwise: Self) -> Self {
        Self(
            self.0,
            self.0.select_f32s(self.0.greater_than_f32s(self.1, limit.1), above.1, otherwise.1),
        )
    }
}

/// A vector's worth of a row, or if `IS_TAIL` the fewer cells at its end.
#[derive(Clone, Copy)]
pub(super) struct Stretch<S, const IS_TAIL: bool> {
    pub simd: S,
    pub at: usize,
    pub count: usize,
}

impl<S: Simd, const IS_TAIL: bool> Stretch<S, IS_TAIL> {
    /// # Safety
    /// The row must have these cells.
    #[inline(always)]
    pub unsafe fn load(self, row: *const f32) -> S::f32s {
        // SAFETY: as the caller promises.
        unsafe {
            match IS_TAIL {
                true => {
                    self.simd.partial_load_f32s(slice::from_raw_parts(row.add(self.at), self.count))
                }
                false => row.add(self.at).cast::<S::f32s>().read_unaligned(),
            }
        }
    }

    /// # Safety
    /// The row must have these cells, and nothing else may be using them.
    #[inline(always)]
    pub unsafe fn store(self, row: *mut f32, values: S::f32s) {
        // SAFETY: as the caller promises.
        unsafe {
            match IS_TAIL {
                true => self.simd.partial_store_f32s(
                    slice::from_raw_parts_mut(row.add(self.at), self.count),
                    values,
                ),
                false => row.add(self.at).cast::<S::f32s>().write_unaligned(values),
            }
        }
    }

    /// `inside` in the lanes that hold cells, and `outside` in the rest.
    #[inline(always)]
    fn within(self, inside: S::f32s, outside: S::f32s) -> S::f32s {
        let mask = self.simd.mask_between_m32s(0, self.count as u32).mask();
        if IS_TAIL { self.simd.select_f32s(mask, inside, outside) } else { inside }
    }
}

/// Runs a block for each [`Stretch`] of a row. A closure would be compiled without the vector
/// instructions of its caller.
macro_rules! along {
    ($simd:ident, $columns:expr, |$stretch:ident| $work:block) => {
        let mut at = 0;
        while at + S::F32_LANES <= $columns {
            let $stretch = Stretch::<S, false> { simd: $simd, at, count: S::F32_LANES };
            $work
            at += S::F32_LANES;
        }
        if at < $columns {
            let $stretch = Stretch::<S, true> { simd: $simd, at, count: $columns - at };
            $work
        }
    };
}
pub(super) use along;

struct Sweep<'a, B, const N: usize, const U: usize, const M: usize>(
    &'a Map,
    Memory,
    PhantomData<B>,
);

/// Works out a formula over a map.
///
/// # Safety
/// The map must have passed [`crate::engine::Op::check`] for this memory.
pub(crate) unsafe fn sweep<B: Body<N, U, M>, const N: usize, const U: usize, const M: usize>(
    map: &Map,
    memory: Memory,
) {
    Arch::new().dispatch(Sweep::<B, N, U, M>(map, memory, PhantomData));
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Nowhere,
    Cells,
    ColumnSums,
    RowSums,
    RowMaxima,
}

impl<B: Body<N, U, M>, const N: usize, const U: usize, const M: usize> WithSimd
    for Sweep<'_, B, N, U, M>
{
    type Output = ();

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "these loops unroll, which keeps their arrays in registers"
    )]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(map, memory, _) = self;
        let columns = map.columns;
        let cells: [_; N] =
            std::array::from_fn(|at| (memory.at(map.cells[at]), map.cells[at].step()));
        let scalars: [_; U] =
            std::array::from_fn(|at| (memory.at(map.scalars[at]), map.scalars[at].step()));
        let sinks: [_; M] = std::array::from_fn(|at| match map.sinks[at] {
            Sink::Nowhere => (Kind::Nowhere, std::ptr::null_mut(), 0),
            Sink::Cells(to) => (Kind::Cells, memory.at(to), to.stride),
            Sink::ColumnSums(to) => (Kind::ColumnSums, memory.at(to), 0),
            Sink::RowSums(to) => (Kind::RowSums, memory.at(to), to.stride),
            Sink::RowMaxima(to) => (Kind::RowMaxima, memory.at(to), to.stride),
        });
        let zero = Vector(simd, simd.splat_f32s(0.0));
        // SAFETY: each grid has a row for every row of the map, or a step of zero, and as many
        // columns as are used here.
        unsafe {
            for (kind, to, _) in sinks {
                if kind == Kind::ColumnSums {
                    to.write_bytes(0, columns);
                }
            }
            for row in 0..map.rows {
                let (mut same, mut totals) = ([zero; U], [zero.1; M]);
                for at in 0..U {
                    same[at] = zero.constant(*scalars[at].0.add(row * scalars[at].1));
                }
                for at in 0..M {
                    if sinks[at].0 == Kind::RowMaxima {
                        totals[at] = simd.splat_f32s(f32::MIN);
                    }
                }
                along!(simd, columns, |stretch| {
                    let mut own = [zero; N];
                    for at in 0..N {
                        own[at].1 = stretch.load(cells[at].0.add(row * cells[at].1));
                    }
                    let results = B::apply(own, same);
                    for at in 0..M {
                        let ((kind, to, stride), value, total) =
                            (sinks[at], results[at].1, totals[at]);
                        if kind == Kind::Cells {
                            stretch.store(to.add(row * stride), value);
                        } else if kind == Kind::ColumnSums {
                            stretch.store(to, simd.add_f32s(stretch.load(to), value));
                        } else if kind == Kind::RowSums {
                            totals[at] = stretch.within(simd.add_f32s(total, value), total);
                        } else if kind == Kind::RowMaxima {
                            totals[at] = stretch.within(simd.max_f32s(total, value), total);
                        }
                    }
                });
                for at in 0..M {
                    match sinks[at] {
                        (Kind::RowSums, to, stride) => {
                            *to.add(row * stride) = simd.reduce_sum_f32s(totals[at])
                        }
                        (Kind::RowMaxima, to, stride) => {
                            *to.add(row * stride) = simd.reduce_max_f32s(totals[at])
                        }
                        _ => {}
                    }
                }
            }
        }
    }
}
