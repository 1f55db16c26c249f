//! The gain of every candidate split of a node, and the choice among them.
//!
//! Everything here is in the units of the rounded sums.

use gumption_core::random::{self, Generator, Rng};

use crate::{
    Settings,
    histogram::{Layout, Sum, unpack},
};

/// What the splits of one node are judged by.
#[derive(Debug, Clone, Copy)]
pub struct Judge {
    pub total: Sum,
    pub l2: f32,
    /// A split that leaves less hessian than this on a side gains nothing.
    pub least_hessian: f32,
    /// The lowest and highest value that the node's leaves may have.
    pub bounds: (f32, f32),
}

impl Judge {
    /// The Newton step for rows with this sum, kept within the bounds.
    #[inline(always)]
    pub fn value(self, sum: Sum) -> f32 {
        let (g, h) = unpack(sum);
        (-g / (h + self.l2)).max(self.bounds.0).min(self.bounds.1)
    }

    #[inline(always)]
    fn allows(self, left: Sum) -> bool {
        let (left, total) = (left as i32, self.total as i32);
        left.min(total.wrapping_sub(left)) as f32 >= self.least_hessian
    }

    /// Twice the fall in loss that a split brings, with one division.
    #[inline(always)]
    fn gain(self, left: Sum) -> f32 {
        let ((g, h), (gl, hl)) = (unpack(self.total), unpack(left));
        let (gr, hr) = unpack(self.total.wrapping_sub(left));
        let (hl, hr) = (hl + self.l2, hr + self.l2);
        let gain = (gl * gl * hr + gr * gr * hl) / (hl * hr) - g * g / (h + self.l2);
        if self.allows(left) { gain } else { 0.0 }
    }

    /// As `gain`, with values kept within bounds and in the given order.
    #[inline(always)]
    fn constrained_gain(self, left: Sum, direction: i8) -> f32 {
        let fall = |sum: Sum| {
            let ((g, h), value) = (unpack(sum), self.value(sum));
            -value * (2.0 * g + (h + self.l2) * value)
        };
        let right = self.total.wrapping_sub(left);
        let is_ordered = f32::from(direction) * (self.value(right) - self.value(left)) >= 0.0;
        if self.allows(left) & is_ordered {
            fall(left) + fall(right) - fall(self.total)
        } else {
            0.0
        }
    }
}

gumption_core::vectorized! {
    /// Adds each slot's gain in one node to `gains`.
    pub fn add_gains(judge: Judge, slots: &[Sum], directions: &[i8], gains: &mut [f32]) {
        if directions.is_empty() {
            for (gain, &left) in gains.iter_mut().zip(slots) {
                *gain += judge.gain(left);
            }
        } else {
            for ((gain, &left), &direction) in gains.iter_mut().zip(slots).zip(directions) {
                *gain += judge.constrained_gain(left, direction);
            }
        }
    }

    fn add_noise(gains: &mut [f32], noise: f32, seed: u32) {
        for (slot, gain) in gains.iter_mut().enumerate() {
            let centred = random::hash(seed, slot as u32) as i32 as f32 / i32::MAX as f32;
            *gain *= 1.0 + noise * centred;
        }
    }

    /// The first slot with the highest gain above zero.
    fn best_slot(gains: &[f32]) -> Option<usize> {
        const RUN: usize = 256;
        // Positive floats order as their bits do, and integer maxima vectorise.
        let bits: &[i32] = bytemuck::cast_slice(gains);
        let (mut best, mut best_run) = (0, None);
        for (run, bits) in bits.chunks(RUN).enumerate() {
            let mut highest = 0;
            for &bits in bits {
                highest = highest.max(bits);
            }
            if highest > best {
                (best, best_run) = (highest, Some(run));
            }
        }
        let start = best_run? * RUN;
        Some(start + bits[start..].iter().position(|&bits| bits == best)?)
    }
}

/// The slot to split on and its gain, if any gains.
pub fn choose(
    gains: &mut [f32],
    layout: &Layout,
    settings: &Settings,
    rng: &mut Generator,
) -> Option<(usize, f32)> {
    if settings.gain_noise > 0.0 {
        add_noise(gains, settings.gain_noise as f32, rng.random());
    }
    let slot = if settings.random_thresholds {
        let inputs = layout.starts.windows(2).filter(|range| range[0] < range[1]);
        let offers = inputs.map(|range| rng.random_range(range[0]..range[1]));
        offers.filter(|&slot| gains[slot] > 0.0).max_by_key(|&slot| gains[slot].to_bits())?
    } else {
        best_slot(gains)?
    };
    Some((slot, gains[slot]))
}
