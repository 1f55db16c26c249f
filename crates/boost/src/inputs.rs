//! One fold's features as inputs to trees: shared bins, plus target statistics of its own.

use gumption_core::{Result, Run, ensure};
use gumption_model::{
    Feature, Fold,
    bins::{Binner, Binning, MISSING},
    target_statistics::{Encoded, TargetStatistics},
};
use rayon::prelude::*;

use crate::{Settings, column::Column, model::Input, tree::Split};

/// Finer bins would let a tree follow the noise of early rows in the order.
const STATISTIC_BINS: usize = 32;
const STATISTIC_SAMPLE: usize = 8192;
const FEWEST_SPARSE_CELLS: usize = 3;
pub const MOST_INPUTS: usize = 1 << 16;

/// An input with its training codes and the splits that it offers.
#[derive(Debug)]
pub struct Prepared {
    pub input: Input,
    pub codes: Column,
    pub candidates: Candidates,
    /// The commonest code, and the share of rows that have another.
    pub mode: (u8, f64),
}

/// The splits that an input offers.
#[derive(Debug, Clone, Copy)]
pub struct Candidates {
    /// One more than the highest code in training.
    pub codes: usize,
    pub form: Form,
    /// 1 if the right side must not be lower than the left, -1 for the reverse, else 0.
    pub direction: i8,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// Each of the first so many codes against the rest.
    OneHot(usize),
    /// Every threshold. Missing cells, which training lacks, will follow the `median` code.
    Thresholds { median: u8 },
    /// Every threshold with missing cells on the right, then present against missing, then every
    /// threshold with missing cells on the left.
    ThresholdsAndMissing,
}

impl Candidates {
    pub fn len(self) -> usize {
        match self.form {
            Form::OneHot(levels) => levels,
            Form::Thresholds { .. } => self.codes - 2,
            Form::ThresholdsAndMissing => 2 * self.codes - 3,
        }
    }

    /// One of the splits, and the direction that it must obey.
    pub fn get(self, input: usize, at: usize) -> (Split, i8) {
        let (low, high) = match self.form {
            Form::OneHot(_) => (at, at),
            Form::Thresholds { median } => (usize::from(at + 1 < median.into()), at + 1),
            Form::ThresholdsAndMissing if at + 1 < self.codes => (1, at + 1),
            Form::ThresholdsAndMissing => (0, at + 2 - self.codes),
        };
        // A new value above all in training is present, and so belongs with the present ones.
        let parts_missing = self.form == Form::ThresholdsAndMissing && high + 1 == self.codes;
        let (high, direction) = if parts_missing { (255, 0) } else { (high, self.direction) };
        let (input, low, width) = (input as u16, low as u8, (high - low) as u8);
        (Split { input, low, width, ..Split::default() }, direction)
    }
}

impl Prepared {
    /// `None` if no split of these codes could leave `leaf_rows` rows on both sides.
    fn new(
        input: Input,
        codes: Column,
        rows: usize,
        one_hot: Option<usize>,
        leaf_rows: usize,
    ) -> Option<Self> {
        let counts = codes.counts(rows);
        let mode = (0..=u8::MAX).max_by_key(|&code| counts[usize::from(code)])?;
        let others = rows - counts[usize::from(mode)];
        if others < leaf_rows {
            return None;
        }
        let code_count = counts.iter().rposition(|&count| count > 0)? + 1;
        let form = match one_hot {
            Some(levels) => Form::OneHot(code_count.min(levels + 1)),
            None if counts[usize::from(MISSING)] > 0 => Form::ThresholdsAndMissing,
            None => {
                let mut below = 0;
                let median = counts.iter().position(|count| {
                    below += count;
                    2 * below >= rows
                })?;
                Form::Thresholds { median: median as u8 }
            }
        };
        let candidates = Candidates { codes: code_count, form, direction: 0 };
        Some(Self { input, mode: (mode, others as f64 / rows as f64), codes, candidates })
    }

    fn of_statistics(
        column: usize,
        encoded: Encoded,
        leaf_rows: usize,
    ) -> impl Iterator<Item = Self> {
        encoded.statistics.into_iter().filter_map(move |statistic| {
            let stride = statistic.train.len().div_ceil(STATISTIC_SAMPLE);
            let sample = statistic.train.iter().copied().step_by(stride).collect();
            let edges = Binning::quantiles(sample, 0, STATISTIC_BINS);
            let code = |values: &[f64]| values.iter().map(|&value| edges.code(value)).collect();
            let binning =
                Binning::Lookup { keys: encoded.keys.clone(), codes: code(&statistic.by_key) };
            let (codes, rows) = (Column::Whole(code(&statistic.train)), statistic.train.len());
            Self::new(Input { column, binning }, codes, rows, None, leaf_rows)
        })
    }
}

/// Every input that can split the fold's training rows.
pub fn prepare(
    fold: &Fold,
    settings: &Settings,
    leaf_rows: usize,
    run: &Run,
) -> Result<Vec<Prepared>> {
    let data = fold.data;
    let binner = Binner::shared(data, settings.bins, run)?;
    // Most columns of a wide, sparse table are too rare to fill a leaf.
    let fewest_cells = if data.x.is_sparse() { leaf_rows.max(FEWEST_SPARSE_CELLS) } else { 0 };
    let stored = data.stored_cells();
    let columns: Vec<usize> =
        (0..data.x.columns()).filter(|&j| stored[j] >= fewest_cells).collect();
    let codes = Column::all(fold, &binner, &columns, run)?;
    let direction = |column: usize| data.monotone.get(column).copied().unwrap_or(0);
    let integer_codes = settings.integer_categories.then(|| data.integer_codes());
    let wants_statistics = |column: usize| match data.signature.features[column] {
        Feature::Category(levels) => levels as usize > settings.statistics_above,
        Feature::Number => {
            direction(column) == 0 && integer_codes.as_ref().is_some_and(|c| c[column])
        }
    };
    let statistics = columns.iter().any(|&column| wants_statistics(column));
    let statistics = statistics.then(|| TargetStatistics::new(fold, &mut run.rng(0)));

    let prepare_column = |(column, codes): (usize, Column)| -> Result<Vec<Prepared>> {
        run.check()?;
        let is_number = data.signature.features[column] == Feature::Number;
        let input = Input { column, binning: binner.binnings[column].clone() };
        let one_hot = (!is_number).then_some(settings.one_hot_levels);
        let mut inputs =
            Vec::from_iter(Prepared::new(input, codes, fold.train.len(), one_hot, leaf_rows));
        if let (true, Some(number)) = (is_number, inputs.first_mut()) {
            number.candidates.direction = direction(column);
        }
        if let (true, Some(statistics)) = (wants_statistics(column), &statistics) {
            let encoded = statistics.encode(column, settings.smoothing);
            inputs.extend(Prepared::of_statistics(column, encoded, leaf_rows));
        }
        Ok(inputs)
    };
    let inputs: Vec<_> =
        columns.into_par_iter().zip(codes).map(prepare_column).collect::<Result<_>>()?;
    let inputs: Vec<Prepared> = inputs.into_iter().flatten().collect();
    let count = inputs.len();
    ensure!(
        count <= MOST_INPUTS,
        Unsupported,
        "boosting takes at most {MOST_INPUTS} inputs, not {count}"
    );
    Ok(inputs)
}
