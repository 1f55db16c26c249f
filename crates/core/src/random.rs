//! Random numbers that are the same on every machine and in every release.

pub use rand::{Rng, seq::IndexedRandom, seq::SliceRandom};

/// The one generator that gumption uses.
pub type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// A generator that starts from `seed`.
pub fn generator(seed: u64) -> Generator {
    rand::SeedableRng::seed_from_u64(seed)
}

/// Derives a seed from two numbers, with the finaliser of SplitMix64.
pub fn mix(seed: u64, stream: u64) -> u64 {
    let mut z = seed.wrapping_add(stream.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// A 32-bit hash of a position, for vector loops that need one random number per element.
#[inline(always)]
pub fn hash(seed: u32, position: u32) -> u32 {
    let mut x = position.wrapping_mul(0x9E37_79B1) ^ seed;
    x = (x ^ (x >> 16)).wrapping_mul(0x85EB_CA6B);
    x = (x ^ (x >> 13)).wrapping_mul(0xC2B2_AE35);
    x ^ (x >> 16)
}

/// A standard normal number, by the Box-Muller transform.
pub fn normal(rng: &mut Generator) -> f64 {
    let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
    radius * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}

/// A neighbour of a positive setting: `value` times a log-normal factor, kept within bounds.
pub fn nudge(rng: &mut Generator, value: f64, spread: f64, low: f64, high: f64) -> f64 {
    (value.max(low) * (spread * normal(rng)).exp()).clamp(low, high)
}
