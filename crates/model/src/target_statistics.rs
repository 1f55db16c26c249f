//! Ordered target statistics: a category becomes the mean target of *earlier* rows of its level.
//!
//! Prokhorenkova et al. (2018), "CatBoost: unbiased boosting with categorical features".
//! A training row never sees its own target, so a learner cannot read the answer from a rare
//! level. Rows are taken in time order if there is one, else group by group in a random order.
//! Time O(n log n) for n rows.

use gumption_core::random::{self, Generator, Rng};

use crate::{Feature, Fold, Task, bins::key_index};

/// Each class costs a feature, so only the commonest get one.
const MOST_CLASSES: usize = 6;

/// One number that stands for a category.
#[derive(Debug, Clone)]
pub struct Statistic {
    /// Its value in each training row of the fold, from earlier rows alone.
    pub train: Vec<f64>,
    /// Its value for new rows, at the places that [`key_index`] gives.
    pub by_key: Vec<f64>,
}

/// The numbers that stand for one column.
#[derive(Debug, Clone)]
pub struct Encoded {
    /// A category's levels, or a number's values in training, ascending.
    pub keys: Vec<f64>,
    /// The mean target (or the share of each common class), then the level's frequency.
    pub statistics: Vec<Statistic>,
}

/// An order of a fold's training rows, in which to encode any of its columns.
#[derive(Debug)]
pub struct TargetStatistics<'a> {
    fold: Fold<'a>,
    /// A rank and a position in `fold.train`. Rows of equal rank do not see each other.
    order: Vec<(u64, u32)>,
    /// The class to count, or none for the value itself, and its mean.
    targets: Vec<(Option<f64>, f64)>,
    mean_weight: f64,
}

impl<'a> TargetStatistics<'a> {
    /// Draws the order.
    pub fn new(fold: &Fold<'a>, rng: &mut Generator) -> Self {
        let (data, seed) = (fold.data, rng.random());
        let rank = |row: u32| match (&data.times, &data.groups) {
            (Some(times), _) => {
                let bits = times[row as usize].to_bits();
                if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
            }
            (None, Some(groups)) => random::mix(seed, groups[row as usize].into()),
            (None, None) => random::mix(seed, row.into()),
        };
        let mut order: Vec<_> =
            fold.train.iter().zip(0..).map(|(&row, at)| (rank(row), at)).collect();
        order.sort_unstable();

        let average = data.average(fold.train);
        let targets = match data.task() {
            Task::Regression | Task::Classes(2) => vec![(None, average[average.len() - 1])],
            Task::Classes(_) => {
                let mut shares: Vec<_> = (0..).map(|c| Some(f64::from(c))).zip(average).collect();
                shares.sort_by(|a, b| b.1.total_cmp(&a.1));
                shares.truncate(MOST_CLASSES);
                shares
            }
        };
        let total_weight: f64 = fold.train.iter().map(|&row| data.weight(row)).sum();
        Self { fold: *fold, order, targets, mean_weight: total_weight / fold.train.len() as f64 }
    }

    /// Encodes a column, as if every level also had `smoothing` rows (above 0) at the overall mean.
    pub fn encode(&self, column: usize, smoothing: f64) -> Encoded {
        let Fold { data, train, .. } = self.fold;
        let values: Vec<f64> =
            train.iter().map(|&row| data.x.row(row as usize).get(column)).collect();
        let keys = match data.signature.features[column] {
            Feature::Category(levels) => (0..levels).map(f64::from).collect(),
            Feature::Number => {
                let mut keys: Vec<f64> = values.iter().copied().filter(|v| !v.is_nan()).collect();
                keys.sort_unstable_by(f64::total_cmp);
                keys.dedup();
                keys
            }
        };
        let levels: Vec<u32> = values.iter().map(|&value| key_index(&keys, value) as u32).collect();

        let prior_weight = smoothing * self.mean_weight;
        let means = self.targets.iter().map(|&(class, prior)| {
            let mut sums = vec![(prior * prior_weight, prior_weight); keys.len() + 2];
            let mut earlier = vec![0.0; train.len()];
            for peers in self.order.chunk_by(|a, b| a.0 == b.0) {
                for &(_, at) in peers {
                    let (sum, weight) = sums[levels[at as usize] as usize];
                    earlier[at as usize] = sum / weight;
                }
                for &(_, at) in peers {
                    let (row, level) = (train[at as usize], levels[at as usize] as usize);
                    let y = data.y[row as usize];
                    sums[level].0 += data.weight(row) * class.map_or(y, |c| f64::from(y == c));
                    sums[level].1 += data.weight(row);
                }
            }
            Statistic { train: earlier, by_key: sums.iter().map(|(sum, w)| sum / w).collect() }
        });
        let mut statistics: Vec<Statistic> = means.collect();

        // A training row counts the others of its level, as a new row would.
        let mut counts = vec![0.0; keys.len() + 2];
        levels.iter().for_each(|&level| counts[level as usize] += 1.0);
        let others = levels.iter().map(|&level| counts[level as usize] - 1.0).collect();
        statistics.push(Statistic { train: others, by_key: counts });
        Encoded { keys, statistics }
    }
}
