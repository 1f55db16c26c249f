//! Columns as small integers in the order of their values, so that no threshold is lost.
//!
//! Time O(n log n) a column, once for all folds and settings. The target plays no part.

use std::sync::Arc;

use gumption_core::{Result, Run, check_memory, random};
use gumption_model::Dataset;
use rayon::prelude::*;

/// The key of a missing cell. All others are above it.
pub const MISSING: i32 = 0;
/// A column with fewer than one cell in this many that is not zero keeps only those cells.
const SPARSE_BELOW: usize = 16;
/// The columns of a dense row that share a cache line.
const STRIPE: usize = 8;

/// How far apart the keys of neighbouring values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    /// Close together, which keeps histograms short.
    Ranks,
    /// In proportion to the values, so that a random key is a random threshold.
    Linear,
}

/// One column's keys, by row of the dataset.
#[derive(Debug)]
pub enum Keys {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Words(Vec<u32>),
    Sparse(SparseKeys),
}

/// The keys of some ascending rows, and of the zero in all others.
#[derive(Debug)]
pub struct SparseKeys {
    pub rows: Vec<u32>,
    pub keys: Vec<u32>,
    pub zero: u32,
}

impl Keys {
    /// From every cell of a column.
    pub fn new(values: &[f64], spacing: Spacing) -> Self {
        if values.iter().filter(|&&value| value != 0.0).count() * SPARSE_BELOW >= values.len() {
            return Self::narrowed(keys_of(values, spacing));
        }
        let cells = (0..).zip(values.iter().copied()).filter(|cell| cell.1 != 0.0);
        Self::from_cells(cells.unzip(), values.len(), spacing)
    }

    fn from_cells(cells: (Vec<u32>, Vec<f64>), length: usize, spacing: Spacing) -> Self {
        let (rows, mut values) = cells;
        values.extend((rows.len() < length).then_some(0.0));
        let keys = keys_of(&values, spacing);
        let zero = keys[keys.len() - 1];
        if rows.len() * SPARSE_BELOW < length {
            return Self::Sparse(SparseKeys { rows, keys, zero });
        }
        let mut all = vec![zero; length];
        rows.iter().zip(keys).for_each(|(&row, key)| all[row as usize] = key);
        Self::narrowed(all)
    }

    fn narrowed(keys: Vec<u32>) -> Self {
        match keys.iter().copied().max().unwrap_or(0) {
            0..=0xFF => Self::Bytes(keys.iter().map(|&key| key as u8).collect()),
            0x100..=0xFFFF => Self::Shorts(keys.iter().map(|&key| key as u16).collect()),
            _ => Self::Words(keys),
        }
    }

    /// The keys of every column of a dataset, made on first use. Rows of no weight have no say.
    pub fn shared(data: &Dataset, spacing: Spacing, run: &Run) -> Result<Arc<Vec<Self>>> {
        let weightless = (0..).zip(data.weights.iter().flatten()).filter(|row| *row.1 == 0.0);
        let key = weightless.fold(spacing as u64, |key, (row, _)| random::mix(key, row));
        data.try_cached(key, || {
            let bytes_a_cell = if data.x.is_sparse() { 20.0 } else { 4.0 };
            check_memory("ranking the table", bytes_a_cell * data.x.values().len() as f64)?;
            if data.x.is_sparse() { sparse(data, spacing, run) } else { dense(data, spacing, run) }
        })
    }
}

fn dense(data: &Dataset, spacing: Spacing, run: &Run) -> Result<Vec<Keys>> {
    let width = data.x.columns();
    let stripes = (0..width).into_par_iter().step_by(STRIPE).map(|first| {
        run.check()?;
        let mut columns = vec![vec![f64::NAN; data.rows()]; STRIPE.min(width - first)];
        for (row, cells) in data.x.values().chunks_exact(width).enumerate() {
            if data.weight(row as u32) > 0.0 {
                columns.iter_mut().zip(&cells[first..]).for_each(|(to, &cell)| to[row] = cell);
            }
        }
        let keys =
            columns.par_iter().map(|values| run.check().map(|()| Keys::new(values, spacing)));
        keys.collect::<Result<Vec<_>>>()
    });
    Ok(stripes.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn sparse(data: &Dataset, spacing: Spacing, run: &Run) -> Result<Vec<Keys>> {
    let mut columns = vec![(Vec::new(), Vec::new()); data.x.columns()];
    for rows in data.weighty_rows().chunks(256) {
        run.check()?;
        for &row in rows {
            data.x.row(row as usize).for_each(|j, value| columns[j].extend([(row, value)]));
        }
    }
    let keys = |cells| run.check().map(|()| Keys::from_cells(cells, data.rows(), spacing));
    columns.into_par_iter().map(keys).collect()
}

/// Keys that are equal where the values are, and otherwise in their order.
fn keys_of(values: &[f64], spacing: Spacing) -> Vec<u32> {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for &value in values {
        low = if value < low { value } else { low };
        high = if value > high { value } else { high };
    }
    // Small whole numbers are their own keys, which saves the sort. NaN casts to zero.
    let is_whole = |&value: &f64| f64::from(value as i32) == value || value.is_nan();
    if high - low < 256.0 && values.iter().all(is_whole) {
        return values.iter().map(|value| (value - low + 1.0) as u32).collect();
    }
    let mut keys = ranks(values);
    if spacing == Spacing::Linear && high / 2.0 > low / 2.0 {
        let distinct = keys.iter().copied().max().unwrap_or(0);
        let span = f64::from(if distinct <= 1024 { 0xFFFF - distinct } else { 1 << 29 });
        for (key, value) in keys.iter_mut().zip(values) {
            *key += ((value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) * span) as u32;
        }
    }
    keys
}

/// One more than the number of distinct values below each value.
fn ranks(values: &[f64]) -> Vec<u32> {
    let ordered = |value: f64| {
        let bits = (value + 0.0).to_bits();
        bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
    };
    // Single words sort fastest, so the row takes the place of the value's lowest bits.
    let row_mask = values.len().next_power_of_two() as u64 - 1;
    let known = (0..).zip(values).filter(|(_, value)| !value.is_nan());
    let mut words = Vec::with_capacity(values.len());
    words.extend(known.map(|(row, &value)| ordered(value) & !row_mask | row));
    words.sort_unstable_by_key(|word| word & !row_mask);
    let (mut ranks, mut rank) = (vec![MISSING as u32; values.len()], 0);
    let full = |word: &u64| ordered(values[(word & row_mask) as usize]);
    for alike in words.chunk_by_mut(|a, b| a ^ b <= row_mask) {
        alike.sort_unstable_by_key(full);
        for equal in alike.chunk_by(|a, b| full(a) == full(b)) {
            rank += 1;
            equal.iter().for_each(|word| ranks[(word & row_mask) as usize] = rank);
        }
    }
    ranks
}
