//! How one raw column becomes design columns.

use gumption_core::{Result, Run};
use gumption_model::{
    Feature, Fold, Matrix, Task,
    bins::key_index,
    form::{Axis, Cells, Scaling, Term},
    packed,
    target_statistics::TargetStatistics,
};
use gumption_numeric::vector::add_scaled;
use serde::{Deserialize, Serialize};

use super::{LARGEST_CELL, Preprocess};

/// Where distances are measured, a category with more levels becomes target statistics.
pub const FEW_LEVELS: usize = 24;
/// The rows at the overall mean that are added to each level's target statistics.
const SMOOTHING: f64 = 10.0;
/// A column has long tails if its kurtosis is above this; a normal one has 3.
const LONG_TAILS: f64 = 8.0;
/// Piecewise-linear terms come at several resolutions, as (pieces, rows needed, height). Finer
/// ones are lower, so one penalty on all coefficients favours smooth curves.
const RESOLUTIONS: [(usize, usize, f64); 3] = [(4, 0, 1.0), (16, 200, 0.5), (64, 5000, 0.3)];

/// The training cells of a column.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    /// Those that are neither zero nor missing.
    values: Vec<f64>,
    zeros: usize,
    missing: usize,
}

impl Sample {
    /// Every column, in every `stride`th of the rows.
    pub fn all(x: &Matrix, rows: &[u32], stride: usize, run: &Run) -> Result<Vec<Self>> {
        let mut samples = vec![Self::default(); x.columns()];
        for (at, &row) in rows.iter().step_by(stride).enumerate() {
            if at % 256 == 0 {
                run.check()?;
            }
            x.row(row as usize).for_each(|j, cell| {
                if cell.is_nan() {
                    samples[j].missing += 1;
                } else if cell != 0.0 {
                    samples[j].values.push(cell.clamp(-LARGEST_CELL, LARGEST_CELL));
                }
            });
        }
        for sample in &mut samples {
            sample.zeros = rows.len().div_ceil(stride) - sample.values.len() - sample.missing;
        }
        Ok(samples)
    }

    fn known(&self) -> usize {
        self.values.len() + self.zeros
    }

    fn is_mostly_zero(&self) -> bool {
        self.zeros > self.values.len()
    }

    fn mean_of(&self, term: impl Fn(f64) -> f64) -> f64 {
        let zeros = if self.zeros > 0 { self.zeros as f64 * term(0.0) } else { 0.0 };
        (self.values.iter().map(|&value| term(value)).sum::<f64>() + zeros)
            / self.known().max(1) as f64
    }

    fn moments_of(&self, term: impl Fn(f64) -> f64) -> (f64, f64) {
        let mean = self.mean_of(&term);
        (mean, self.mean_of(|value| (term(value) - mean).powi(2)).sqrt())
    }

    /// The values in order, with all the zeros as one if they are most.
    fn sorted(&self) -> Vec<f64> {
        let mut sorted = self.values.clone();
        sorted.resize(sorted.len() + if self.is_mostly_zero() { 1 } else { self.zeros }, 0.0);
        sorted.sort_unstable_by(f64::total_cmp);
        sorted
    }
}

/// A number as one design column; `None` if it is constant.
fn scaling(sample: &Sample, draws_in: bool, clips: bool) -> Option<Scaling> {
    let (mean, deviation) = sample.moments_of(|value| value);
    if deviation <= 1e-13 * mean.abs() {
        return None;
    }
    let kurtosis = || sample.mean_of(|value| ((value - mean) / deviation).powi(4));
    let tails = (draws_in && kurtosis() > LONG_TAILS).then(|| {
        let median =
            |values: &mut [f64]| *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
        let (mut values, sparse) = (sample.values.clone(), sample.is_mostly_zero());
        values.resize(if sparse { values.len() } else { sample.known() }, 0.0);
        let middle = if sparse { 0.0 } else { median(&mut values) };
        values.retain(|&value| value != middle);
        values.iter_mut().for_each(|value| *value = (*value - middle).abs());
        (middle, median(&mut values) * if sparse { 0.5 } else { 2.0 })
    });
    let (mean, deviation) = sample.moments_of(|value| Scaling::draw_in(value, tails));
    let (centre, factor) = if sample.is_mostly_zero() {
        // A rare value weighs as much as a change of category, however rare it is.
        let rarity = sample.known() as f64 / sample.values.len() as f64;
        (0.0, std::f64::consts::SQRT_2 / (mean.hypot(deviation) * rarity.sqrt()))
    } else {
        (mean, deviation.recip())
    };
    let mut scaling = Scaling { tails, centre, factor, limits: [-1e12, 1e12] };
    if clips {
        // A wild cell in a new row counts as one whole range beyond anything seen.
        let values = sample.values.iter().copied().chain((sample.zeros > 0).then_some(0.0));
        let ends = values.fold([f64::MAX, f64::MIN], |[low, high], v| [low.min(v), high.max(v)]);
        let [low, high] = ends.map(|end| scaling.apply(end));
        scaling.limits = [2.0 * low - high, 2.0 * high - low];
    }
    Some(scaling)
}

/// Triangular functions, each peaking at one knot and vanishing at the next.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Hats {
    #[serde(with = "packed")]
    knots: Vec<f64>,
    height: f64,
}

impl Hats {
    fn fit(sorted: &[f64]) -> Vec<Self> {
        let mut all = Vec::<Self>::new();
        for (pieces, _, height) in RESOLUTIONS.into_iter().filter(|level| sorted.len() > level.1) {
            let mut knots: Vec<_> =
                (0..=pieces).map(|at| sorted[at * (sorted.len() - 1) / pieces]).collect();
            knots.dedup();
            if knots.len() > all.last().map_or(2, |coarser| coarser.knots.len()) {
                all.push(Self { knots, height });
            }
        }
        all
    }

    #[inline(always)]
    fn encode(&self, value: f64, mut put: impl FnMut(usize, f64)) {
        let (above, share) = Term::piece(&self.knots, value);
        put(above - 1, self.height * (1.0 - share));
        put(above, self.height * share);
    }
}

/// The design columns of a raw column, in the order of these fields.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    #[serde(skip_serializing_if = "Option::is_none")]
    scaling: Option<Scaling>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hats: Vec<Hats>,
    /// Ascending values. Each has a column of its own, unless there are statistics.
    #[serde(with = "packed", skip_serializing_if = "Vec::is_empty")]
    keys: Vec<f64>,
    /// Columns of values to look up, one after another, each laid out for [`key_index`].
    #[serde(with = "packed", skip_serializing_if = "Vec::is_empty")]
    statistics: Vec<f32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    marks_missing: bool,
    /// Whether a zero has no hats and no level, so that a sparse column stays sparse.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    skips_zero: bool,
}

impl Column {
    /// The rule for column `j`, and the training rows' own values of any target statistics.
    pub fn fit(
        fold: &Fold,
        j: usize,
        sample: &Sample,
        preprocess: Preprocess,
        statistics: &Option<TargetStatistics>,
    ) -> (Self, Vec<Vec<f64>>) {
        let marks_missing = sample.missing > 0 && sample.known() > 0;
        let mut column = Self { marks_missing, ..Self::default() };
        if fold.data.signature.features[j] != Feature::Number {
            column.keys = sample.sorted();
            column.keys.dedup();
            if let Some(statistics) = statistics.as_ref().filter(|_| column.keys.len() > FEW_LEVELS)
            {
                return Self::from_statistics(fold, j, statistics);
            }
            return (column, Vec::new());
        }
        let curved = matches!(preprocess, Preprocess::Additive | Preprocess::Levels);
        // A curve can bend a straight term, but could not straighten a logarithm beyond its knots.
        let straight = curved && fold.data.task() == Task::Regression;
        let clips = preprocess != Preprocess::Standard;
        column.scaling = scaling(sample, clips && !straight, clips);
        if curved && column.scaling.is_some() {
            let sorted = sample.sorted();
            (column.hats, column.skips_zero) = (Hats::fit(&sorted), sample.is_mostly_zero());
            if preprocess == Preprocess::Levels && sorted.iter().all(|value| value.fract() == 0.0) {
                let runs = sorted.chunk_by(|a, b| a == b);
                if (3..=sorted.len() / 2).contains(&runs.clone().count()) {
                    column.keys = runs.map(|run| run[0]).collect();
                }
            }
        }
        (column, Vec::new())
    }

    fn from_statistics(
        fold: &Fold,
        j: usize,
        statistics: &TargetStatistics,
    ) -> (Self, Vec<Vec<f64>>) {
        let mut encoded = statistics.encode(j, SMOOTHING);
        // The last statistic is the frequency, which says less about the target.
        encoded.statistics.pop();
        let mut column = Self { keys: encoded.keys, ..Self::default() };
        let share = (encoded.statistics.len() as f64).sqrt().recip();
        let train = encoded.statistics.into_iter().map(|statistic| {
            let sample = Sample { values: statistic.train, ..Sample::default() };
            let (mean, deviation) = sample.moments_of(|value| value);
            let varies = deviation > 1e-9 * mean.abs() && fold.train.len() > 1;
            let scale = |value: f64| if varies { (value - mean) / deviation * share } else { 0.0 };
            column.statistics.extend(statistic.by_key.iter().map(|&value| scale(value) as f32));
            sample.values.into_iter().map(scale).collect()
        });
        let train = train.collect();
        (column, train)
    }

    fn key_columns(&self) -> usize {
        match self.statistics.len() {
            0 => self.keys.len(),
            cells => cells / (self.keys.len() + 2),
        }
    }

    pub fn width(&self) -> usize {
        let hats: usize = self.hats.iter().map(|hats| hats.knots.len()).sum();
        usize::from(self.scaling.is_some())
            + hats
            + self.key_columns()
            + usize::from(self.marks_missing)
    }

    /// About how many of its design cells are not zero in a row.
    pub fn cells_a_row(&self, sample: &Sample) -> f64 {
        let cells =
            usize::from(self.scaling.is_some()) + 2 * self.hats.len() + self.keys.len().min(1);
        let sparse = self.scaling.is_some() && sample.is_mostly_zero();
        let rows = if sparse { sample.values.len() } else { sample.known() };
        (cells * rows + sample.missing) as f64 / (sample.known() + sample.missing) as f64
    }

    /// Gives `put` the design cells of a value in ascending order, perhaps leaving out zeros.
    #[inline(always)]
    pub fn encode(&self, value: f64, mut put: impl FnMut(usize, f64)) {
        if !self.statistics.is_empty() {
            let key = key_index(&self.keys, value);
            let tables = self.statistics.chunks_exact(self.keys.len() + 2);
            return tables.enumerate().for_each(|(at, table)| put(at, table[key].into()));
        }
        if value.is_nan() {
            if self.marks_missing {
                put(self.width() - 1, 1.0);
            }
            return;
        }
        let mut start = 0;
        if let Some(scaling) = &self.scaling {
            put(0, scaling.apply(value));
            start = 1;
        }
        if self.skips_zero && value == 0.0 {
            return;
        }
        for hats in &self.hats {
            hats.encode(value, |at, cell| put(start + at, cell));
            start += hats.knots.len();
        }
        if !self.keys.is_empty() {
            let key = key_index(&self.keys, value);
            if key < self.keys.len() {
                put(start + key, 1.0);
            }
        }
    }

    /// The weighted sum of its design columns, given `scores` coefficients for each.
    pub fn terms(&self, feature: usize, mut coefficients: &[f64], scores: usize) -> Vec<Term> {
        let all = coefficients;
        let mut take = |columns| coefficients.split_off(..columns * scores).unwrap_or_default();
        let mut terms = Vec::from_iter(self.scaling.clone().map(|scaling| Term::Line {
            feature,
            scaling,
            slopes: take(1).to_vec(),
        }));
        terms.extend(self.hats.iter().map(|Hats { knots, height }| {
            let heights = take(knots.len()).iter().map(|weight| height * weight).collect();
            Term::Curve { feature, knots: knots.clone(), heights }
        }));
        // A table makes up the rest: levels, the mark of a missing cell, and a zero's lack of hats.
        let mut keys = self.keys.clone();
        if self.skips_zero && !keys.contains(&0.0) {
            keys.insert(keys.partition_point(|&key| key < 0.0), 0.0);
        }
        let rest_at = |value: f64| {
            let (mut whole, mut part) = (vec![0.0; scores], vec![0.0; scores]);
            self.encode(value, |at, cell| add_scaled(&mut whole, cell, &all[at * scores..]));
            terms.iter().for_each(|term| term.add(|_| value, &mut part));
            add_scaled(&mut whole, -1.0, &part);
            whole
        };
        let mut values: Vec<f64> =
            keys.iter().copied().chain([f64::NAN]).flat_map(rest_at).collect();
        values.resize(values.len() + scores, 0.0);
        terms.push(Term::Table {
            axes: vec![Axis { feature, cells: Cells::of_keys(keys) }],
            values,
        });
        terms.retain(|term| {
            let (Term::Line { slopes: values, .. }
            | Term::Curve { heights: values, .. }
            | Term::Table { values, .. }) = term;
            values.iter().any(|&value| value != 0.0)
        });
        terms
    }

    pub fn is_valid(&self) -> bool {
        self.hats.iter().all(|hats| hats.knots.len() >= 2)
    }
}
