//! What is known of positions, shared between threads without locks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gumption_core::simd::prefetch;

const KEY_BITS: u32 = 56;
/// An entry keeps the low bits of a scrambled key, and its place gives the rest, so it is exact.
const CHECK_BITS: u32 = 43;
const FACT_BITS: u32 = 64 - CHECK_BITS;
/// Blocks of 2 MB, to which allocators give huge pages.
const BLOCK_BITS: u32 = 16;
const BIAS: i32 = 32;

/// Bounds on a position's score.
#[derive(Clone, Copy)]
pub struct Facts {
    pub floor: i32,
    pub ceiling: i32,
    /// The column that reached the floor, or 7.
    pub best: u32,
}

impl Facts {
    pub const NONE: Self = Self { floor: -BIAS, ceiling: BIAS - 1, best: 7 };
}

#[derive(Default)]
#[repr(align(32))]
struct Bucket([AtomicU64; 4]);

pub struct Table {
    blocks: Vec<Box<[Bucket]>>,
    bits: u32,
}

impl Table {
    /// A table of `2^bits` buckets of 32 bytes, unless it `is_late` before that is made.
    pub fn new(bits: u32, is_late: &dyn Fn() -> bool) -> Option<Self> {
        assert!(bits + CHECK_BITS >= KEY_BITS);
        let length = 1 << bits.min(BLOCK_BITS);
        let block = |_| (!is_late()).then(|| (0..length).map(|_| Bucket::default()).collect());
        Some(Self { blocks: (0..(1 << bits) / length).map(block).collect::<Option<_>>()?, bits })
    }

    #[inline(always)]
    fn place(&self, key: u64) -> (&[Bucket], usize, u64) {
        let scrambled = key.wrapping_mul(0x9E37_79B9_7F4A_7C15 << (64 - KEY_BITS));
        let at = (scrambled >> (64 - self.bits)) as usize;
        let check = (scrambled >> (64 - KEY_BITS)) & ((1 << CHECK_BITS) - 1);
        (&self.blocks[at >> BLOCK_BITS], at % (1 << BLOCK_BITS), check)
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        let (block, at, _) = self.place(key);
        prefetch(block, at);
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Facts {
        let (block, at, check) = self.place(key);
        let mut found = 0;
        for slot in &block[at].0 {
            let entry = slot.load(Relaxed);
            found = found.max(if entry >> FACT_BITS == check { entry } else { 0 });
        }
        // An empty entry reads as no knowledge.
        Facts {
            floor: (found & 63) as i32 - BIAS,
            ceiling: BIAS - 1 - (found >> 6 & 63) as i32,
            best: 7 - (found >> 12 & 7) as u32,
        }
    }

    /// Takes the place of the same position, or else of the one that cost the fewest `nodes`.
    #[inline(always)]
    pub fn put(&self, key: u64, facts: Facts, nodes: u64) {
        let (block, at, check) = self.place(key);
        let (mut victim, mut effort) = (u64::MAX, u64::from((nodes + 1).ilog2()));
        for (index, slot) in (0..).zip(&block[at].0) {
            let entry = slot.load(Relaxed);
            let (is_same, own) = (entry >> FACT_BITS == check, entry >> 15 & 63);
            effort = effort.max(if is_same { own } else { 0 });
            victim = victim.min(if is_same { 0 } else { own + 1 } << 2 | index);
        }
        let bounds = (facts.floor + BIAS) as u64 | ((BIAS - 1 - facts.ceiling) as u64) << 6;
        let entry = check << FACT_BITS | effort << 15 | u64::from(7 - facts.best) << 12 | bounds;
        block[at].0[victim as usize % 4].store(entry, Relaxed);
    }
}
