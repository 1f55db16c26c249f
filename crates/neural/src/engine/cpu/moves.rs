//! The operations that move cells about. `../cuda/moves.cu` has their twins.

use std::slice;

use gumption_core::random;
use pulp::{Arch, Simd, WithSimd};

use super::{
    Memory,
    vector::{Stretch, along},
};
use crate::engine::{Gather, Grid, Op, Reduction, Swap, Taps};

struct Moving<'a>(&'a Op, Memory);

/// # Safety
/// The operation must have passed [`Op::check`] for this memory, and not write what it reads.
pub(super) unsafe fn run(op: &Op, memory: Memory) {
    Arch::new().dispatch(Moving(op, memory));
}

impl WithSimd for Moving<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(op, memory) = self;
        // SAFETY: only `run` makes one of these, and its caller promises what each function needs.
        unsafe {
            match *op {
                Op::Gather(own) => gather(simd, own, memory),
                Op::Scatter { from, codes, to } => scatter(simd, [from, codes, to], memory),
                Op::Taps(own) => match own.reduction {
                    Reduction::None => lay_out(simd, own, memory),
                    // Each arm is compiled for its own reduction.
                    Reduction::Sum(factor) => reduce(simd, own, Reduction::Sum(factor), memory),
                    Reduction::Largest(winners) => {
                        reduce(simd, own, Reduction::Largest(winners), memory)
                    }
                    Reduction::Won(winners) => reduce(simd, own, Reduction::Won(winners), memory),
                },
                Op::Swap(own) => swap(simd, own, memory),
                Op::Noise { seed, salt, to } => {
                    let seed = (*memory.at(seed)).to_bits() ^ salt;
                    for (at, cell) in
                        (0..).zip(slice::from_raw_parts_mut(memory.at(to), to.cells()))
                    {
                        *cell =
                            ((random::hash(seed, at) >> 9) as i32 as f32 + 0.5) / (1 << 23) as f32;
                    }
                }
                Op::Product(_) | Op::Map(_) | Op::Fork(_) => unreachable!("these are not moves"),
            }
        }
    }
}

/// The row that a code names, or a place past every row.
#[inline(always)]
fn row_named(code: f32, is_bits: bool) -> usize {
    match is_bits {
        true => code.to_bits() as usize,
        false if code >= 0.0 => code as u32 as usize,
        false => usize::MAX,
    }
}

#[inline(always)]
unsafe fn copy<S: Simd>(simd: S, from: Option<*mut f32>, to: *mut f32, count: usize) {
    // SAFETY: the callers pass rows of `count` cells.
    unsafe {
        // A masked vector costs more than a few cells one by one.
        if count < 4 {
            for at in 0..count.min(3) {
                *to.add(at) = from.map_or(0.0, |from| *from.add(at));
            }
        } else if let Some(from) = from {
            along!(simd, count, |stretch| { stretch.store(to, stretch.load(from)) });
        } else {
            to.write_bytes(0, count);
        }
    }
}

#[inline(always)]
unsafe fn gather<S: Simd>(simd: S, op: Gather, memory: Memory) {
    let Gather { from, from_bytes, codes, codes_are_bits, to } = op;
    // SAFETY: there is a code for each row, and only rows of `from` are read.
    unsafe {
        for row in 0..to.rows {
            let named = row_named(*memory.at(codes).add(row), codes_are_bits);
            let (out, start) =
                (memory.at(to).add(row * to.columns), named.wrapping_mul(from.stride));
            if from_bytes && named < from.rows {
                let bytes = slice::from_raw_parts(
                    memory.0[from.block as usize].add(from.start + start),
                    to.columns,
                );
                for (out, &byte) in slice::from_raw_parts_mut(out, to.columns).iter_mut().zip(bytes)
                {
                    *out = f32::from(byte) / 255.0;
                }
            } else {
                copy(
                    simd,
                    (named < from.rows).then_some(memory.at(from).wrapping_add(start)),
                    out,
                    to.columns,
                );
            }
        }
    }
}

#[inline(always)]
unsafe fn scatter<S: Simd>(simd: S, [from, codes, to]: [Grid; 3], memory: Memory) {
    // SAFETY: there is a code for each row, and only rows of `to` are written.
    unsafe {
        for row in 0..from.rows {
            let named = row_named(*memory.at(codes).add(row), false);
            if named < to.rows {
                let (own, total) =
                    (memory.at(from).add(row * to.columns), memory.at(to).add(named * to.columns));
                along!(simd, to.columns, |stretch| {
                    stretch.store(total, simd.add_f32s(stretch.load(total), stretch.load(own)));
                });
            }
        }
    }
}

#[inline(always)]
unsafe fn lay_out<S: Simd>(simd: S, op: Taps, memory: Memory) {
    let Taps { pictures, from, table, to, .. } = op;
    let (pixels, channels) = (from.rows / pictures, from.columns);
    // SAFETY: only taps below `pixels` are read, and the grids have the sizes that `check` asks for.
    unsafe {
        let entries = slice::from_raw_parts(memory.at(table).cast::<u32>(), table.cells());
        for picture in 0..pictures {
            let source = memory.at(from).add(picture * pixels * channels);
            let out = memory.at(to).add(picture * entries.len() * channels);
            // Masking the value, where a branch would skip it, leaves nothing to mispredict.
            let read = |tap: u32| {
                (
                    (tap as usize).min(pixels - 1) * channels,
                    0u32.wrapping_sub(u32::from((tap as usize) < pixels)),
                )
            };
            if channels == 1 {
                for (out, &tap) in
                    slice::from_raw_parts_mut(out, entries.len()).iter_mut().zip(entries)
                {
                    *out = f32::from_bits((*source.add(read(tap).0)).to_bits() & read(tap).1);
                }
                continue;
            }
            for (at, &tap) in entries.iter().enumerate() {
                let (own, mask) =
                    (source.add(read(tap).0), simd.splat_f32s(f32::from_bits(read(tap).1)));
                if channels == 3 {
                    (0..3).for_each(|channel| {
                        *out.add(3 * at + channel) =
                            f32::from_bits((*own.add(channel)).to_bits() & read(tap).1)
                    });
                } else {
                    along!(simd, channels, |stretch| {
                        stretch
                            .store(out.add(at * channels), simd.and_f32s(stretch.load(own), mask))
                    });
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn reduce<S: Simd>(simd: S, op: Taps, reduction: Reduction, memory: Memory) {
    let Taps { pictures, from, table, to, .. } = op;
    let (pixels, channels) = (from.rows / pictures, from.columns);
    // SAFETY: only taps below `pixels` are read, and the grids have the sizes that `check` asks for.
    unsafe {
        let entries = slice::from_raw_parts(memory.at(table).cast::<u32>(), table.cells());
        for picture in 0..pictures {
            let (read, made) = (picture * pixels * channels, picture * table.rows * to.columns);
            let source = memory.at(from).add(read);
            for (pixel, own) in entries.chunks_exact(table.columns).enumerate() {
                let made = made + pixel * channels;
                along!(simd, channels, |stretch| {
                    let start = if let Reduction::Largest(_) = reduction { f32::MIN } else { 0.0 };
                    let (zero, mut total, mut winner) =
                        (simd.splat_f32s(0.0), simd.splat_f32s(start), simd.splat_f32s(-1.0));
                    for &tap in own.iter().filter(|&&tap| (tap as usize) < pixels) {
                        let value = stretch.load(source.add(tap as usize * channels));
                        total = match reduction {
                            Reduction::Largest(_) => {
                                let wins = simd.greater_than_f32s(value, total);
                                winner =
                                    simd.select_f32s(wins, simd.splat_f32s(tap as f32), winner);
                                simd.select_f32s(wins, value, total)
                            }
                            Reduction::Won(winners) => {
                                let winner = stretch
                                    .load(memory.at(winners).add(read + tap as usize * channels));
                                let won =
                                    simd.equal_f32s(winner, simd.splat_f32s(pixel as u32 as f32));
                                simd.add_f32s(total, simd.select_f32s(won, value, zero))
                            }
                            _ => simd.add_f32s(total, value),
                        };
                    }
                    match reduction {
                        Reduction::Sum(factor) => {
                            total = simd.mul_f32s(total, simd.splat_f32s(factor))
                        }
                        Reduction::Largest(winners) => {
                            stretch.store(memory.at(winners).add(made), winner)
                        }
                        _ => {}
                    }
                    stretch.store(memory.at(to).add(made), total);
                });
            }
        }
    }
}

#[inline(always)]
unsafe fn swap<S: Simd>(simd: S, op: Swap, memory: Memory) {
    /// The rows that are read together, so that each cache line is fetched once.
    const BAND: usize = 16;
    let Swap { from, first, second, cell, to } = op;
    // SAFETY: both grids are whole multiples of `first · second · cell`.
    unsafe {
        for start in (0..to.cells()).step_by(first * second * cell) {
            let (from, to) = (memory.at(from).add(start), memory.at(to).add(start));
            for band in (0..first).step_by(BAND) {
                for across in 0..second {
                    for down in band..first.min(band + BAND) {
                        let (read, made) = (down * second + across, across * first + down);
                        match cell {
                            1 => *to.add(made) = *from.add(read),
                            _ => copy(simd, Some(from.add(read * cell)), to.add(made * cell), cell),
                        }
                    }
                }
            }
        }
    }
}
