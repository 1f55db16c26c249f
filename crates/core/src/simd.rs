//! Vector code chosen at run time, and the elementary functions that such loops need.
//!
//! Nothing here fuses or reorders arithmetic, so every instruction set gives the same bits.

/// Compiles functions once per instruction set and picks the best at run time.
///
/// Write plain loops over slices; mark what they call `#[inline(always)]`. The calling crate
/// must depend on `multiversion`.
#[macro_export]
macro_rules! vectorized {
    ($($function:item)+) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi1+bmi2+popcnt+lzcnt",
            "x86_64+avx2+fma+bmi1+bmi2+popcnt+lzcnt",
        ))]
        $function
    )+};
}

/// Starts to bring an element into the cache. A position past the end does no harm.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(values: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(values.as_ptr().wrapping_add(at).cast());
    }
}

/// `e^x` to a relative 3e-7, in operations that vectorise. Arguments are clamped to ±87.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5·2²³ leaves the nearest integer in the low bits of the mantissa.
    const ROUNDER: f32 = 12_582_912.0;
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.clamp(-87.0, 87.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// The natural logarithm of a positive, normal number, to a relative 3e-7.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // Split x into 2^twos · m, with m between √½ and √2.
    let offset = x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits());
    let twos = offset as i32 >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub(offset & 0xFF80_0000));
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let series = 2.0 + z * (2.0 / 3.0 + z * (0.4 + z * (2.0 / 7.0 + z * (2.0 / 9.0))));
    twos as f32 * std::f32::consts::LN_2 + s * series
}

/// The sum of `term` over the values, added in sixteen fixed lanes so that it vectorises.
#[inline(always)]
pub fn sum_by<T: Copy>(values: &[T], term: impl Fn(T) -> f32) -> f64 {
    let mut total = 0.0;
    // Short runs keep single precision from drifting.
    for run in values.chunks(1024) {
        let (whole, rest) = run.as_chunks::<16>();
        let mut lanes = [0.0f32; 16];
        for chunk in whole {
            for lane in 0..16 {
                lanes[lane] += term(chunk[lane]);
            }
        }
        total += lanes.iter().map(|&lane| f64::from(lane)).sum::<f64>();
        total += rest.iter().map(|&value| f64::from(term(value))).sum::<f64>();
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for step in -86_000..86_000 {
            let x = step as f32 / 1000.0;
            let exact = f64::from(x).exp();
            assert!((f64::from(exp(x)) / exact - 1.0).abs() < 3e-7, "exp({x})");
            let (y, exact) = (exact as f32, f64::from(exact as f32).ln());
            assert!((f64::from(ln(y)) - exact).abs() <= 3e-7 * exact.abs(), "ln({y})");
        }
    }

    #[test]
    fn sums_cover_every_length() {
        for length in [0, 1, 15, 16, 17, 1024, 2051] {
            let values: Vec<u32> = (1..=length).collect();
            assert_eq!(sum_by(&values, |v| v as f32), f64::from(length * (length + 1) / 2));
        }
    }
}
