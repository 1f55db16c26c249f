//! Double-precision pieces of vector loops. Call them inside [`gumption_core::vectorized`].

const LANES: usize = 16;
/// Adding this leaves the nearest integer in the low bits of the mantissa.
const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;

/// The sum of `term` over pairs of values, added in fixed lanes so that it vectorises.
#[inline(always)]
pub fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a_rest.as_chunks::<4>(), b_rest.as_chunks::<4>());
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    let mut four = add_lanes([0.0; 4], a_fours, b_fours, &term);
    if !a.is_empty() {
        // Hiding the lanes keeps the shape of the last sum from narrowing their loop.
        let lanes = std::hint::black_box(add_lanes([0.0; LANES], a, b, &term));
        for (at, sum) in four.iter_mut().enumerate() {
            *sum += (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
        }
    }
    rest + ((four[0] + four[2]) + (four[1] + four[3]))
}

#[inline(always)]
fn add_lanes<const N: usize>(
    mut lanes: [f64; N],
    a: &[[f64; N]],
    b: &[[f64; N]],
    term: &impl Fn(f64, f64) -> f64,
) -> [f64; N] {
    for (a, b) in a.iter().zip(b) {
        for lane in 0..N {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    lanes
}

/// The dot product of `a` with the start of `b`.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

/// Adds `factor` times `source` to `target`.
#[inline(always)]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target += factor * source);
}

/// The largest absolute value, or zero.
#[inline(always)]
pub fn largest(values: &[f64]) -> f64 {
    // The bits of numbers that are not negative sort as the numbers do, with NaN on top.
    f64::from_bits(values.iter().map(|value| value.abs().to_bits()).fold(0, u64::max))
}

/// Moves a value towards zero by `amount`, stopping there.
#[inline(always)]
pub fn shrink(value: f64, amount: f64) -> f64 {
    value - value.max(-amount).min(amount)
}

/// `e^x` to a relative 1e-15. Arguments are clamped to ±700.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut at) = ([1.0; 13], 1);
        while at < terms.len() {
            terms[at] = terms[at - 1] / at as f64;
            at += 1;
        }
        terms
    };
    let x = x.clamp(-700.0, 700.0);
    let shifted = x * std::f64::consts::LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let mut series = 0.0;
    for at in (0..TAYLOR.len()).rev() {
        series = series * r + TAYLOR[at];
    }
    series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

/// The natural logarithm of a positive, normal number, to a relative 1e-15.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // Split x into 2^twos · m, with m between √½ and √2.
    let offset = x.to_bits().wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits());
    let twos = f64::from((offset >> 32) as i32 >> 20);
    let m = f64::from_bits(x.to_bits().wrapping_sub(offset & 0xFFF << 52));
    let s = (m - 1.0) / (m + 1.0);
    let mut series = 0.0;
    for term in (0..10).rev() {
        series = series * (s * s) + 2.0 / f64::from(2 * term + 1);
    }
    twos * std::f64::consts::LN_2 + s * series
}
