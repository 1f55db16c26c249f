//! Which features to derive: those that tell most beyond their two parts, on a fold's training rows.
//!
//! Only the most telling columns are paired, on a sample, so the time is that of scoring each column.

use std::collections::HashMap;

use gumption_core::{Result, Run};
use gumption_model::{Dataset, Feature, Fold, Task};

use super::{Joining, Widening, key_of};

/// For numbers and for categories: the sampled rows, the columns that are paired, and the pairs kept.
const NUMBERS: Quota = Quota { rows: 2500, columns: 20, pairs: 24 };
const CATEGORIES: Quota = Quota { rows: 30_000, columns: 10, pairs: 12 };
const BINS: usize = 12;
/// The rows at the overall mean that are added to each level.
const SMOOTHING: f64 = 5.0;
const WIDEST: usize = 500;
const FEWEST_ROWS: usize = 300;

struct Quota {
    rows: usize,
    columns: usize,
    pairs: usize,
}

/// Whether a table's models might gain from derived features, and still keep their promises.
pub fn is_possible(data: &Dataset) -> bool {
    (2..=WIDEST).contains(&data.x.columns())
        && data.rows() >= FEWEST_ROWS
        && !data.x.is_sparse()
        && data.terms.is_empty()
        && data.monotone.is_empty()
}

/// Some training rows, and their targets.
struct Sample<'a> {
    data: &'a Dataset<'a>,
    rows: Vec<u32>,
    /// For each row, its class and 1; or 0 and its number's rank.
    targets: Vec<(usize, f64)>,
}

impl<'a> Sample<'a> {
    fn of(fold: &Fold<'a>, most: usize) -> Self {
        let data = fold.data;
        let rows =
            Vec::from_iter(fold.train.iter().copied().step_by(fold.train.len().div_ceil(most)));
        let y = Vec::from_iter(rows.iter().map(|&row| data.y[row as usize]));
        let mut sorted = y.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let target = |&y: &f64| match data.task() {
            Task::Regression => (0, sorted.partition_point(|&own| own < y) as f64),
            Task::Classes(_) => (y as usize, 1.0),
        };
        Self { data, targets: y.iter().map(target).collect(), rows }
    }

    fn column(&self, at: usize) -> Vec<f64> {
        self.rows.iter().map(|&row| self.data.x.row(row as usize).get(at)).collect()
    }

    /// The target's sum of squares that bins of these cells account for, plus a constant.
    fn binned_gain(&self, cells: impl Iterator<Item = f64> + Clone) -> f64 {
        let mut some = Vec::from_iter(cells.clone().step_by(self.rows.len().div_ceil(20 * BINS)));
        some.retain(|own| !own.is_nan());
        some.sort_unstable_by(f64::total_cmp);
        let edges: [f64; BINS - 1] = std::array::from_fn(|at| {
            some.get((at + 1) * some.len() / BINS).copied().unwrap_or(0.0)
        });
        let width = self.data.task().outputs();
        let (mut sums, mut counts) = (vec![0.0; (BINS + 1) * width], [1e-9; BINS + 1]);
        for (cell, &(at, amount)) in cells.zip(&self.targets) {
            let bin =
                if cell.is_nan() { BINS } else { edges.iter().filter(|&&own| own < cell).count() };
            sums[bin * width + at] += amount;
            counts[bin] += 1.0;
        }
        let gain = |(sums, count): (&[f64], f64)| sums.iter().map(|x| x * x).sum::<f64>() / count;
        sums.chunks(width).zip(counts).map(gain).sum()
    }
}

fn best<T>(mut scored: Vec<(f64, T)>, most: usize) -> Vec<(f64, T)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.truncate(most);
    scored
}

fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().enumerate().flat_map(|(at, a)| items[at + 1..].iter().map(move |b| (a, b)))
}

/// The width of the middle four fifths of the cells, unless they have only two values.
fn spread(cells: &[f64]) -> Option<f64> {
    let mut sorted = Vec::from_iter(cells.iter().copied().filter(|own| !own.is_nan()));
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.chunk_by(|a, b| a == b).nth(2)?;
    let width = |tail: usize| sorted[sorted.len() - 1 - tail] - sorted[tail];
    [width(sorted.len() / 10), width(0)].into_iter().find(|own| own.is_normal())
}

fn arithmetic(fold: &Fold, run: &Run) -> Result<Vec<([usize; 2], Joining)>> {
    let (sample, features) = (Sample::of(fold, NUMBERS.rows), &fold.data.signature.features);
    let columns =
        (0..features.len()).filter(|&at| features[at] == Feature::Number).filter_map(|at| {
            let cells = sample.column(at);
            Some((sample.binned_gain(cells.iter().copied()), (at, spread(&cells)?, cells)))
        });
    let (columns, mut found) = (best(columns.collect(), NUMBERS.columns), Vec::new());
    for ((gain_a, (a, spread_a, cells_a)), (gain_b, (b, spread_b, cells_b))) in pairs(&columns) {
        run.check()?;
        let scale = spread_a / spread_b;
        let mut joinings =
            vec![Joining::Ratio, Joining::Product, Joining::Sum(scale), Joining::Sum(-scale)];
        // Columns of like spread may be in one unit.
        joinings.extend((0.2..5.0).contains(&scale).then_some(Joining::Sum(-1.0)));
        let scored = joinings.into_iter().map(|joining| {
            let gain =
                sample.binned_gain(cells_a.iter().zip(cells_b).map(|(&a, &b)| joining.of(a, b)));
            (gain - gain_a.max(*gain_b), ([*a, *b], joining))
        });
        found.extend(best(scored.collect(), 1).into_iter().filter(|own| own.0 > 0.0));
    }
    Ok(best(found, NUMBERS.pairs.min(2 * columns.len())).into_iter().map(|own| own.1).collect())
}

/// For each row, the shrunk mean of the other rows with its key; and the sum of squares that this saves.
fn by_peers(keys: &[u32], values: &[f64]) -> (f64, Vec<f64>) {
    let mut sums = HashMap::<u32, (f64, f64)>::with_capacity(keys.len() / 4);
    for (&key, value) in keys.iter().zip(values) {
        let (sum, count) = sums.entry(key).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    let mean = |(key, value): (&u32, &f64)| {
        let (sum, count) = sums[key];
        (sum - value) / (count - 1.0 + SMOOTHING)
    };
    let means = Vec::from_iter(keys.iter().zip(values).map(mean));
    (values.iter().zip(&means).map(|(y, mean)| y * y - (y - mean).powi(2)).sum(), means)
}

fn crosses(fold: &Fold, run: &Run) -> Result<Vec<([usize; 2], Joining)>> {
    let (data, sample) = (fold.data, Sample::of(fold, CATEGORIES.rows));
    let (shares, is_codes) = (data.average(fold.train), data.integer_codes());
    let commonest = (0..shares.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
    let number = |&(at, amount): &(usize, f64)| if Some(at) == commonest { amount } else { 0.0 };
    let mean = sample.targets.iter().map(number).sum::<f64>() / sample.rows.len() as f64;
    let y = Vec::from_iter(sample.targets.iter().map(|own| number(own) - mean));
    let is_level = |&at: &usize| is_codes[at] || data.signature.features[at] != Feature::Number;
    let columns = (0..data.x.columns()).filter(is_level).map(|at| {
        let cells = sample.column(at);
        let (gain, means) = by_peers(&Vec::from_iter(cells.iter().map(|&x| key_of(x, 0.0))), &y);
        (gain, (at, cells, means))
    });
    let (columns, mut found) = (best(columns.collect(), CATEGORIES.columns), Vec::new());
    for ((_, (a, cells_a, means_a)), (_, (b, cells_b, means_b))) in pairs(&columns) {
        run.check()?;
        let keys = Vec::from_iter(cells_a.iter().zip(cells_b).map(|(&a, &b)| key_of(a, b)));
        // What is left after the best sum of what each column says alone.
        let dot = |p: &[f64], q: &[f64]| p.iter().zip(q).map(|(p, q)| p * q).sum::<f64>();
        let [aa, ab, bb] = [dot(means_a, means_a), dot(means_a, means_b), dot(means_b, means_b)];
        let ([ay, by], ridge) = ([dot(means_a, &y), dot(means_b, &y)], 1e-3 * (aa + bb) + 1e-300);
        let [aa, bb] = [aa + ridge, bb + ridge];
        let [p, q] = [ay * bb - by * ab, by * aa - ay * ab].map(|own| own / (aa * bb - ab * ab));
        let left = Vec::from_iter((0..y.len()).map(|at| y[at] - p * means_a[at] - q * means_b[at]));
        found.push((by_peers(&keys, &left).0, [*a, *b]));
    }
    found.retain(|own| own.0 > 0.0);
    let cross = |(_, [a, b]): (f64, [usize; 2])| {
        let rows = fold.train.iter().map(|&row| data.x.row(row as usize));
        let mut keys = Vec::from_iter(rows.map(|row| key_of(row.get(a), row.get(b))));
        keys.sort_unstable();
        let repeated = keys.chunk_by(|a, b| a == b).filter(|own| own.len() > 1);
        let keys = Vec::from_iter(repeated.map(|own| own[0]));
        (keys.len() > 1).then_some(([a, b], Joining::Cross(keys)))
    };
    Ok(best(found, CATEGORIES.pairs).into_iter().filter_map(cross).collect())
}

/// The derived features for one fit. Only the targets of its training rows have a say.
pub fn invent(fold: &Fold, run: &Run) -> Result<Widening> {
    Ok(Widening([arithmetic(fold, run)?, crosses(fold, run)?].concat()))
}
