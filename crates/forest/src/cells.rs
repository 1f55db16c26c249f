//! The rows of one node as the split search sees them: a key and some integers each.
//!
//! Weights and targets are scaled afresh in every node and rounded to 32 bits. Their sums are then
//! exact in any order, so equal splits tie exactly and a whole weight acts as repeated rows do.

use crate::{
    grown::{ClassWeight, Summary},
    keys::{Keys, SparseKeys},
    problem::{Problem, Sample, power_of_two},
    search::Impurity,
};

/// What the amounts of a node add up to, at most, before rounding.
pub const FULL_SCALE: f64 = (1 << 29) as f64;

/// One sum that a split divides: a class's weight, all weight, weighted targets or the row count.
#[derive(Debug, Clone, Copy)]
pub struct Channel {
    first_key: usize,
    first_amount: usize,
    length: usize,
    pub total: i32,
}

/// Amounts to be summed on each side of a threshold.
///
/// The channels are one for each class present, or else weight and target; then, if leaves have
/// a least size, the count.
#[derive(Debug, Default)]
pub struct Cells {
    amounts: Vec<i32>,
    pub channels: Vec<Channel>,
}

/// Rounds to nearest in a way that vectorises: adding 1.5·2⁵² leaves the integer in the low bits.
#[inline(always)]
fn round(value: f64) -> i32 {
    (value + 6_755_399_441_055_744.0).to_bits() as i32
}

impl Cells {
    /// The members of `per_key`, and the amounts, that belong to a channel.
    #[inline(always)]
    pub fn of<'a, T>(&'a self, channel: &Channel, per_key: &'a [T]) -> (&'a [T], &'a [i32]) {
        let Channel { first_key, first_amount, length, .. } = *channel;
        (&per_key[first_key..][..length], &self.amounts[first_amount..][..length])
    }

    #[inline(always)]
    fn push(&mut self, first_key: usize, amounts: impl Iterator<Item = i32>) {
        let first_amount = self.amounts.len();
        self.amounts.extend(amounts);
        let added = &self.amounts[first_amount..];
        let total = added.iter().fold(0i32, |sum, &amount| sum.wrapping_add(amount));
        self.channels.push(Channel { first_key, first_amount, length: added.len(), total });
    }

    #[inline(always)]
    fn push_weights(
        &mut self,
        problem: &Problem,
        first_key: usize,
        samples: &[Sample],
        scale: f64,
    ) {
        if problem.has_unit_weights {
            let (first_amount, length) = (self.amounts.len(), samples.len());
            let weight = round(scale).max(1);
            self.amounts.resize(first_amount + length, weight);
            self.channels.push(Channel {
                first_key,
                first_amount,
                length,
                total: weight * length as i32,
            });
        } else {
            self.push(first_key, samples.iter().map(|sample| round(sample.weight * scale).max(1)));
        }
    }

    fn clear(&mut self) {
        self.amounts.clear();
        self.channels.clear();
    }

    /// Takes in a node's samples, and returns the factor by which their weights were scaled.
    #[inline(always)]
    pub fn load(
        &mut self,
        problem: &Problem,
        samples: &[Sample],
        (summary, classes): (&Summary, &[ClassWeight]),
        is_counted: bool,
    ) -> f64 {
        self.clear();
        let scale = power_of_two(FULL_SCALE / summary.weight);

        if problem.impurity == Impurity::Variance {
            self.push_weights(problem, 0, samples, scale);
            let stretch = power_of_two(FULL_SCALE / summary.deviation);
            let offset = |sample: &Sample| (problem.target(sample) - summary.mean) * stretch;
            if problem.has_whole_weights && summary.weight < 65_536.0 {
                self.push(
                    0,
                    samples.iter().map(|s| round(offset(s)).wrapping_mul(round(s.weight))),
                );
            } else {
                self.push(0, samples.iter().map(|s| round(offset(s) * s.weight)));
            }
        } else {
            let mut first = 0;
            for class in classes {
                self.push_weights(problem, first, &samples[first..][..class.rows as usize], scale);
                first += class.rows as usize;
            }
        }
        if is_counted {
            self.push(0, samples.iter().map(|_| 1));
        }
        scale
    }

    /// What bounds the scores of this node, from the channels that are scored.
    pub fn reach(&self, impurity: Impurity, channels: usize) -> Option<Reach> {
        let channels = &self.channels[..channels];
        let amounts = |channel: &Channel| &self.amounts[channel.first_amount..][..channel.length];
        let weighed = if impurity == Impurity::Variance { &channels[..1] } else { channels };
        let totals = weighed.iter().map(|channel| f64::from(channel.total));
        let weight: f64 = totals.clone().sum();
        let heaviest = weighed.iter().map(|c| amounts(c).iter().fold(0, |a, &b| a.max(b))).max()?;
        let (unsplit, farthest) = match impurity {
            Impurity::Entropy => return None,
            Impurity::Gini => {
                let unsplit = totals.clone().map(|total| total * total).sum::<f64>() / weight;
                (unsplit, 1.0 + (unsplit - 2.0 * totals.fold(weight, f64::min)) / weight)
            }
            Impurity::Variance => {
                let mean = f64::from(channels[1].total) / weight;
                let rows = amounts(&channels[1]).iter().zip(amounts(&channels[0]));
                let distances =
                    rows.map(|(&sum, &weight)| f64::from(sum) / f64::from(weight) - mean);
                (
                    mean * mean * weight,
                    distances.map(|distance| distance * distance).fold(0.0, f64::max),
                )
            }
        };
        Some(Reach { unsplit, weight, heaviest: heaviest.into(), farthest })
    }

    /// Becomes `whole` with all the rows outside `stored` merged into one cell for each channel.
    pub fn merge_zeros(&mut self, whole: &Self, stored: &[Stored], zero: i32, keys: &mut Vec<i32>) {
        self.clear();
        keys.clear();
        for channel in &whole.channels {
            let before = |place: usize| stored.partition_point(|cell| (cell.0 as usize) < place);
            let own =
                &stored[before(channel.first_key)..before(channel.first_key + channel.length)];
            let amounts = own.iter().map(|cell| {
                whole.amounts[channel.first_amount + cell.0 as usize - channel.first_key]
            });
            let rest = channel.total - amounts.clone().sum::<i32>();
            self.push(keys.len(), amounts.chain([rest]));
            keys.extend(own.iter().map(|cell| cell.1).chain([zero]));
        }
    }
}

/// A bound on the score of a split that sets only a few rows apart, as a sparse column's must.
///
/// Setting apart a weight w out of W gains w·W/(W − w) times the squared distance between the
/// part's mean and the node's, and no part is farther than the farthest row.
#[derive(Debug, Clone, Copy)]
pub struct Reach {
    unsplit: f64,
    weight: f64,
    heaviest: f64,
    farthest: f64,
}

impl Reach {
    /// A split must set at least this many rows apart to beat `score`.
    pub fn fewest_rows(&self, score: f32) -> usize {
        // The margin covers the rounding of scores.
        let needed = (f64::from(score) * (1.0 - 1e-5) - self.unsplit).max(0.0) / self.farthest;
        (needed * self.weight / (needed + self.weight) / self.heaviest) as usize
    }
}

/// A row's place in its node, and its key.
pub type Stored = (u32, i32);

/// The rows of a node.
#[derive(Debug, Default)]
pub struct Members {
    pub rows: Vec<u32>,
    /// Each member's place in `rows`; what it holds for other rows is stale.
    places: Vec<u32>,
}

impl Members {
    /// Takes in some rows. Given the number in the dataset, it also indexes them for `find`.
    #[inline(always)]
    pub fn load_rows(&mut self, rows: impl Iterator<Item = u32>, out_of: Option<usize>) {
        self.rows.clear();
        self.rows.extend(rows);
        if let Some(all_rows) = out_of {
            self.places.resize(all_rows, 0);
            (0..).zip(&self.rows).for_each(|(place, &row)| self.places[row as usize] = place);
        }
    }

    /// Lists the members that a sparse column stores, by place.
    pub fn find(&self, column: &SparseKeys, stored: &mut Vec<Stored>) {
        stored.clear();
        if self.rows.len() * 8 < column.rows.len() || self.places.is_empty() {
            for (place, row) in (0..).zip(&self.rows) {
                let found = column.rows.binary_search(row).ok();
                stored.extend(found.map(|at| (place, column.keys[at] as i32)));
            }
        } else {
            for (row, &key) in column.rows.iter().zip(&column.keys) {
                let place = self.places[*row as usize];
                if self.rows.get(place as usize) == Some(row) {
                    stored.push((place, key as i32));
                }
            }
            stored.sort_unstable_by_key(|cell| cell.0);
        }
    }

    /// Writes the key of every member.
    #[inline(always)]
    pub fn gather(&self, column: &Keys, stored: &mut Vec<Stored>, keys: &mut Vec<i32>) {
        #[inline(always)]
        fn copy<T: Copy + Into<u32>>(column: &[T], rows: &[u32], keys: &mut [i32]) {
            for (key, &row) in keys.iter_mut().zip(rows) {
                *key = column[row as usize].into() as i32;
            }
        }
        keys.resize(self.rows.len(), 0);
        match column {
            Keys::Bytes(column) => copy(column, &self.rows, keys),
            Keys::Shorts(column) => copy(column, &self.rows, keys),
            Keys::Words(column) => copy(column, &self.rows, keys),
            Keys::Sparse(column) => {
                self.find(column, stored);
                keys.fill(column.zero as i32);
                stored.iter().for_each(|&(place, key)| keys[place as usize] = key);
            }
        }
    }
}
