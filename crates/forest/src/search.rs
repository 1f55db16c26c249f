//! The best cut of one feature in one node, scored sixteen candidates at a time.
//!
//! A small node compares every key with every other: O(n²/16), with no sorting, no histogram and
//! no branch that depends on the data. A large one fills a histogram over its own range of keys;
//! for exact cuts, a bitmap and its running bit count first renumber the keys without gaps.

use std::hint::black_box;

use gumption_core::simd;

use crate::{
    cells::{Cells, FULL_SCALE},
    settings::Thresholds,
};

/// The cuts that are scored together.
pub const LANES: usize = 16;
/// Up to this many cells, comparing all pairs beats a histogram.
const SMALL_NODE: usize = 64;
const MOST_COARSE_BUCKETS: usize = 256;

pub type Lanes<T> = [T; LANES];

/// Fills an array lane by lane. Unlike a closure, it is always compiled for the caller's target.
macro_rules! lanes {
    ($lane:ident => $value:expr) => {{
        let mut lanes = [Default::default(); LANES];
        for $lane in 0..LANES {
            lanes[$lane] = $value;
        }
        lanes
    }};
}
pub(crate) use lanes;

/// What splits reduce.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Impurity {
    Gini,
    Entropy,
    Variance,
}

/// What makes a split of one node good, and what makes it allowed.
#[derive(Debug, Clone, Copy)]
pub struct Goal {
    pub impurity: Impurity,
    pub thresholds: Thresholds,
    /// The least scaled weight on each side; at least one.
    pub min_weight: i32,
    /// The fewest rows on each side. Above one, the last channel counts them.
    pub min_rows: i32,
}

/// Keys up to `key` go left. A higher score means purer children.
#[derive(Debug, Clone, Copy)]
pub struct Cut {
    pub score: f32,
    pub key: i32,
}

/// One feature's keys in one node, with the lowest and the highest, which differ.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub cells: &'a Cells,
    pub keys: &'a [i32],
    pub low: i32,
    pub high: i32,
}

/// A way to sum a channel on the left of sixteen cuts.
pub trait LeftSums {
    fn left(&self, channel: usize) -> Lanes<i32>;
}

/// Compares each key with sixteen cuts at once.
struct Compared<'a>(Column<'a>, Lanes<i32>);

impl LeftSums for Compared<'_> {
    #[inline(always)]
    fn left(&self, channel: usize) -> Lanes<i32> {
        let Self(Column { cells, keys, .. }, cuts) = *self;
        let (keys, amounts) = cells.of(&cells.channels[channel], keys);
        let mut sums = [0i32; LANES];
        for (&key, &amount) in keys.iter().zip(amounts) {
            sums = lanes!(i => sums[i].wrapping_add(if key <= cuts[i] { amount } else { 0 }));
            // Keeps the compiler from vectorising across rows instead of across cuts.
            black_box(());
        }
        sums
    }
}

/// Compares sixteen keys at once with one cut.
struct Single<'a>(Column<'a>, i32);

impl LeftSums for Single<'_> {
    #[inline(always)]
    fn left(&self, channel: usize) -> Lanes<i32> {
        let Self(Column { cells, keys, .. }, cut) = *self;
        let (keys, amounts) = cells.of(&cells.channels[channel], keys);
        let mut sum = 0i32;
        for (&key, &amount) in keys.iter().zip(amounts) {
            sum = sum.wrapping_add(amount & -i32::from(key <= cut));
        }
        [sum; LANES]
    }
}

/// Reads running sums, of which each channel has the given number of groups.
pub struct Tabled<'a>(pub &'a [Lanes<i32>], pub usize);

impl LeftSums for Tabled<'_> {
    #[inline(always)]
    fn left(&self, channel: usize) -> Lanes<i32> {
        self.0[channel * self.1]
    }
}

#[inline(always)]
fn x_ln_x(amount: i32) -> f32 {
    let share = amount as f32 * (1.0 / FULL_SCALE as f32);
    share * simd::ln(share + 1e-30)
}

/// The negated impurity of the children, up to terms that all cuts of the node share.
#[inline(always)]
pub fn scores(goal: &Goal, cells: &Cells, sums: &impl LeftSums) -> Lanes<f32> {
    let scored = &cells.channels[..cells.channels.len() - usize::from(goal.min_rows > 1)];
    let (mut weight, mut total) = ([0i32; LANES], 0i32);
    let (mut of_left, mut of_right) = ([0f32; LANES], [0f32; LANES]);
    for (at, channel) in scored.iter().enumerate() {
        let left = sums.left(at);
        let right: Lanes<i32> = lanes!(i => channel.total.wrapping_sub(left[i]));
        if goal.impurity != Impurity::Variance || at == 0 {
            weight = lanes!(i => weight[i].wrapping_add(left[i]));
            total += channel.total;
        }
        if goal.impurity == Impurity::Entropy {
            of_left = lanes!(i => of_left[i] + x_ln_x(left[i]));
            of_right = lanes!(i => of_right[i] + x_ln_x(right[i]));
        } else if goal.impurity == Impurity::Gini || at == 1 {
            of_left = lanes!(i => of_left[i] + left[i] as f32 * left[i] as f32);
            of_right = lanes!(i => of_right[i] + right[i] as f32 * right[i] as f32);
        }
    }
    let rest: Lanes<i32> = lanes!(i => total.wrapping_sub(weight[i]));
    let mut scores: Lanes<f32> = if goal.impurity == Impurity::Entropy {
        lanes!(i => (of_left[i] - x_ln_x(weight[i])) + (of_right[i] - x_ln_x(rest[i])))
    } else {
        lanes!(i => of_left[i] / weight[i] as f32 + of_right[i] / rest[i] as f32)
    };
    scores =
        lanes!(i => if weight[i].min(rest[i]) >= goal.min_weight { scores[i] } else { f32::MIN });
    if let Some(counted) = cells.channels.get(scored.len()) {
        let left = sums.left(scored.len());
        let fewer: Lanes<i32> = lanes!(i => left[i].min(counted.total.wrapping_sub(left[i])));
        scores = lanes!(i => if fewer[i] >= goal.min_rows { scores[i] } else { f32::MIN });
    }
    scores
}

/// The best cut so far in each lane. Ties go to the lowest key.
struct Leaders {
    scores: Lanes<f32>,
    keys: Lanes<i32>,
}

impl Leaders {
    #[inline(always)]
    fn offer(&mut self, scores: Lanes<f32>, keys: Lanes<i32>) {
        let Self { scores: old, keys: old_keys } = *self;
        let tied: Lanes<i32> =
            lanes!(i => if scores[i] == old[i] { keys[i].min(old_keys[i]) } else { old_keys[i] });
        self.keys = lanes!(i => if scores[i] > old[i] { keys[i] } else { tied[i] });
        self.scores = lanes!(i => if scores[i] > old[i] { scores[i] } else { old[i] });
    }

    #[inline(always)]
    fn above(&self, to_beat: f32) -> Option<Cut> {
        // Integers, unlike floats, may be reduced in any order. The mapping is its own inverse.
        let flip = |bits: i32| bits ^ ((bits >> 31) & i32::MAX);
        let mut best = i32::MIN;
        for score in self.scores {
            best = best.max(flip(score.to_bits() as i32));
        }
        let score = f32::from_bits(flip(best) as u32);
        if score <= to_beat {
            return None;
        }
        let keys: Lanes<i32> =
            lanes!(i => if self.scores[i] == score { self.keys[i] } else { i32::MAX });
        Some(Cut { score, key: keys.into_iter().fold(i32::MAX, i32::min) })
    }
}

/// The working memory of the search.
#[derive(Debug, Default)]
pub struct Search {
    buckets: Vec<u32>,
    sums: Vec<Lanes<i32>>,
    bitmap: Vec<u64>,
    bits_before: Vec<u32>,
}

impl Search {
    /// The best allowed cut, if its score is above `to_beat`. `chance` places a random threshold.
    #[inline(always)]
    pub fn best(&mut self, goal: &Goal, column: Column, chance: u32, to_beat: f32) -> Option<Cut> {
        let Column { cells, keys, low, high } = column;
        let range = (high - low) as usize;
        if goal.thresholds == Thresholds::Random {
            let key = low + ((u64::from(chance) * range as u64) >> 32) as i32;
            let score = scores(goal, cells, &Single(column, key))[0];
            return (score > to_beat).then_some(Cut { score, key });
        }
        let mut leaders = Leaders { scores: [f32::MIN; LANES], keys: [0; LANES] };
        if range <= LANES || keys.len() <= SMALL_NODE {
            for group in 0..if range <= LANES { 1 } else { keys.len().div_ceil(LANES) } {
                let cuts = if range <= LANES {
                    lanes!(i => low + i as i32)
                } else if let Some(&whole) = keys[group * LANES..].first_chunk() {
                    whole
                } else {
                    let rest = &keys[group * LANES..];
                    lanes!(i => rest[i.min(rest.len() - 1)])
                };
                leaders.offer(scores(goal, cells, &Compared(column, cuts)), cuts);
            }
            return leaders.above(to_beat);
        }
        let groups = self.fill_buckets(goal.thresholds, column).div_ceil(LANES);
        self.add_up(cells, groups);
        for group in 0..groups {
            let scores = scores(goal, cells, &Tabled(&self.sums[group..], groups));
            leaders.offer(scores, lanes!(i => (group * LANES + i) as i32));
        }
        let Cut { score, key: last_bucket } = leaders.above(to_beat)?;
        let mut cut = low;
        for (&key, &bucket) in keys.iter().zip(&self.buckets) {
            cut = cut.max(if bucket as i32 <= last_bucket { key } else { low });
        }
        Some(Cut { score, key: cut })
    }

    /// Gives each key a bucket, in order, and returns the number of buckets.
    #[inline(always)]
    fn fill_buckets(&mut self, thresholds: Thresholds, column: Column) -> usize {
        let Column { keys, low, high, .. } = column;
        let range = (high - low) as usize;
        self.buckets.resize(keys.len(), 0);
        let buckets = self.buckets.iter_mut().zip(keys);
        if thresholds == Thresholds::Coarse || range <= keys.len() {
            let most = match thresholds {
                Thresholds::Coarse => (keys.len() / 2).clamp(SMALL_NODE, MOST_COARSE_BUCKETS),
                _ => range + 1,
            };
            let shift = (range / most).checked_ilog2().map_or(0, |log| log + 1);
            for (bucket, &key) in buckets {
                *bucket = (key - low) as u32 >> shift;
            }
            return (range >> shift) + 1;
        }
        if range / 64 > 16 * keys.len() {
            let distinct = &mut self.bits_before;
            distinct.clear();
            distinct.extend(keys.iter().map(|&key| (key - low) as u32));
            distinct.sort_unstable();
            distinct.dedup();
            for (bucket, &key) in buckets {
                *bucket = distinct.partition_point(|&other| other < (key - low) as u32) as u32;
            }
            return distinct.len();
        }
        self.bitmap.clear();
        self.bitmap.resize(range / 64 + 1, 0);
        self.bits_before.resize(self.bitmap.len(), 0);
        let (bitmap, bits_before) = (&mut self.bitmap[..], &mut self.bits_before[..]);
        for &key in keys {
            bitmap[(key - low) as usize / 64] |= 1 << ((key - low) & 63);
        }
        let mut distinct = 0;
        for (before, word) in bits_before.iter_mut().zip(&*bitmap) {
            *before = distinct;
            distinct += word.count_ones();
        }
        for (bucket, &key) in buckets {
            let (word, below) = ((key - low) as usize / 64, (1 << ((key - low) & 63)) - 1);
            *bucket = bits_before[word] + (bitmap[word] & below).count_ones();
        }
        distinct as usize
    }

    /// Sums each channel over the buckets up to each bucket.
    #[inline(always)]
    fn add_up(&mut self, cells: &Cells, groups: usize) {
        self.sums.clear();
        self.sums.resize(groups * cells.channels.len(), [0; LANES]);
        for (channel, sums) in cells.channels.iter().zip(self.sums.chunks_exact_mut(groups)) {
            let (buckets, amounts) = cells.of(channel, &self.buckets);
            let sums = sums.as_flattened_mut();
            for (&bucket, &amount) in buckets.iter().zip(amounts) {
                sums[bucket as usize] = sums[bucket as usize].wrapping_add(amount);
            }
            let mut running = 0i32;
            for sum in sums {
                running = running.wrapping_add(*sum);
                *sum = running;
            }
        }
    }
}
