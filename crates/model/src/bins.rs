//! Features reduced to one byte a cell, once for all folds and settings. The target plays no part.

use std::sync::Arc;

use gumption_core::{Result, Run, check_memory, random};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Dataset, Feature, Matrix, Row, packed};

/// The code of a missing cell.
pub const MISSING: u8 = 0;
/// The most bins that a feature can have, besides the missing one.
pub const MOST_BINS: usize = 255;
/// The rows from which bin edges are chosen: some 200 a bin.
const SAMPLE_ROWS: usize = 50_000;
const BLOCK_ROWS: usize = 1024;

/// How one feature's values become codes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binning {
    /// The code is one more than the number of these ascending edges that are below the value.
    Edges(#[serde(with = "packed")] Vec<f64>),
    /// The code is looked up.
    Lookup {
        /// The known values, ascending.
        #[serde(with = "packed")]
        keys: Vec<f64>,
        /// The code of each key, then of a missing cell, then of any other value.
        #[serde(with = "packed")]
        codes: Vec<u8>,
    },
}

/// The place of a value among ascending keys; then come a missing cell and any other value.
#[inline(always)]
pub fn key_index(keys: &[f64], value: f64) -> usize {
    // The keys of a category are its level indices, so the value is usually its own place.
    if keys.get(value as usize) == Some(&value) {
        return value as usize;
    }
    let at = keys.partition_point(|&key| key < value);
    if keys.get(at) == Some(&value) { at } else { keys.len() + usize::from(!value.is_nan()) }
}

impl Binning {
    /// At most `bins` bins of about equal counts, for `values` and a number of further zeros.
    pub fn quantiles(values: Vec<f64>, zeros: usize, bins: usize) -> Self {
        Self::Edges(Self::quantile_edges(values, zeros, bins))
    }

    /// The edges of [`Binning::quantiles`], for any number of bins.
    ///
    /// A value common enough to fill a bin gets one to itself, and edges lie midway between values.
    pub fn quantile_edges(mut values: Vec<f64>, zeros: usize, bins: usize) -> Vec<f64> {
        values.retain(|value| !value.is_nan());
        values.extend((zeros > 0).then_some(0.0));
        // Integers sort faster than floats; this mapping keeps the order and is its own inverse.
        let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
        let mut keys: Vec<i64> =
            values.into_iter().map(|v| flip((v + 0.0).to_bits() as i64)).collect();
        keys.sort_unstable();
        let runs = keys.chunk_by(|a, b| a == b).map(|run| {
            let extra = if run[0] == 0 { zeros.saturating_sub(1) } else { 0 };
            (f64::from_bits(flip(run[0]) as u64), run.len() + extra)
        });
        let runs: Vec<(f64, usize)> = runs.collect();
        let total: usize = runs.iter().map(|run| run.1).sum();
        let is_common = |count: usize| count * bins >= total;
        let mut common_left = runs.iter().filter(|run| is_common(run.1)).count();
        let mut rare_left: usize = runs.iter().map(|run| run.1).filter(|&n| !is_common(n)).sum();
        let (mut edges, mut filled) = (Vec::new(), 0);
        for (at, pair) in runs.windows(2).enumerate() {
            let [(low, count), (high, next_count)] = [pair[0], pair[1]];
            let bins_left = bins - edges.len();
            if bins_left <= 1 {
                break;
            }
            if is_common(count) {
                common_left -= 1
            } else {
                filled += count
            }
            let is_full = filled * bins_left.saturating_sub(common_left).max(1) >= rare_left;
            if runs.len() - at <= bins_left || is_full || is_common(count) || is_common(next_count)
            {
                let middle = low / 2.0 + high / 2.0;
                edges.push(if middle < high { middle } else { low });
                rare_left -= std::mem::take(&mut filled);
            }
        }
        edges
    }

    /// A bin for each of the commonest levels, in order of frequency, and one for all the rest.
    fn levels(values: &[f64], zeros: usize, levels: u32) -> Self {
        let keys: Vec<f64> = (0..levels).map(f64::from).collect();
        let mut counts = vec![0; keys.len() + 2];
        counts[0] = zeros;
        values.iter().for_each(|&value| counts[key_index(&keys, value)] += 1);
        let mut ranked: Vec<usize> = (0..keys.len()).collect();
        ranked.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
        let mut codes = vec![MISSING; keys.len() + 2];
        for (rank, level) in ranked.into_iter().enumerate() {
            codes[level] = (rank + 1).min(MOST_BINS) as u8;
        }
        Self::Lookup { keys, codes }
    }

    /// The code of a value.
    #[inline(always)]
    pub fn code(&self, value: f64) -> u8 {
        match self {
            Self::Edges(_) if value.is_nan() => MISSING,
            Self::Edges(edges) => 1 + edges.partition_point(|&edge| edge < value) as u8,
            Self::Lookup { keys, codes } => codes[key_index(keys, value)],
        }
    }

    /// One more than the highest code.
    pub fn code_count(&self) -> usize {
        match self {
            Self::Edges(edges) => edges.len() + 2,
            Self::Lookup { codes, .. } => codes.iter().max().map_or(0, |&c| usize::from(c) + 1),
        }
    }

    /// Whether [`Binning::code`] is safe to call on one that came from a file.
    pub fn is_valid(&self) -> bool {
        match self {
            Self::Edges(edges) => edges.len() < MOST_BINS,
            Self::Lookup { keys, codes } => codes.len() == keys.len() + 2,
        }
    }
}

gumption_core::vectorized! {
    /// Codes every `stride`th cell. A run of cells meets up to 15 edges in turn, which needs no
    /// lookups, and then takes the last steps of a binary search together.
    fn count_edges_below(edges: &[f64], cells: &[f64], stride: usize, codes: &mut [u8]) {
        const RUN: usize = 64;
        let mut padded = [f64::INFINITY; 256];
        padded[..edges.len()].copy_from_slice(edges);
        let span = (edges.len() + 1).next_power_of_two().div_ceil(16);
        let mut cells = cells.iter().copied().step_by(stride);
        for codes in codes.chunks_mut(RUN) {
            let (mut run, mut counts) = ([0.0; RUN], [0; RUN]);
            run.iter_mut().zip(&mut cells).for_each(|(own, cell)| *own = cell);
            for &edge in edges.iter().skip(span - 1).step_by(span) {
                for (count, &cell) in counts.iter_mut().zip(&run) {
                    *count += span * usize::from(edge < cell);
                }
            }
            for level in (0..span.ilog2()).rev() {
                for (count, &cell) in counts.iter_mut().zip(&run) {
                    *count += usize::from(padded[(*count + (1 << level) - 1) % 256] < cell) << level;
                }
            }
            for ((code, count), cell) in codes.iter_mut().zip(counts).zip(run) {
                *code = if cell.is_nan() { MISSING } else { count as u8 + 1 };
            }
        }
    }
}

/// Writes the codes of every row of `x` for each input: a column, its binning and their place.
pub fn code_rows<'a>(x: &Matrix, inputs: impl Iterator<Item = (usize, &'a Binning, &'a mut [u8])>) {
    let inputs = inputs.map(|(column, binning, codes)| (column, binning, &mut codes[..x.rows()]));
    if !x.is_sparse() {
        for (column, binning, codes) in inputs {
            let cells = x.values().get(column..).unwrap_or_default();
            match binning {
                Binning::Edges(edges) => count_edges_below(edges, cells, x.columns(), codes),
                _ => codes
                    .iter_mut()
                    .zip(cells.iter().step_by(x.columns()))
                    .for_each(|(code, &cell)| *code = binning.code(cell)),
            }
        }
        return;
    }
    let mut inputs: Vec<_> = inputs.collect();
    inputs.sort_by_key(|input| input.0);
    inputs.iter_mut().for_each(|(_, binning, codes)| codes.fill(binning.code(0.0)));
    for (row, cells) in x.iter().enumerate() {
        cells.for_each(|column, value| {
            let first = inputs.partition_point(|input| input.0 < column);
            for (_, binning, codes) in
                inputs[first..].iter_mut().take_while(|input| input.0 == column)
            {
                codes[row] = binning.code(value);
            }
        });
    }
}

/// How all of a dataset's features become codes: edges for numbers, a lookup for categories.
#[derive(Debug)]
pub struct Binner {
    /// One for each feature.
    pub binnings: Vec<Binning>,
    bins: usize,
}

impl Binner {
    /// The dataset's binner with at most `bins` bins (2 to 255) for a number, made on first use.
    pub fn shared(data: &Dataset, bins: usize, run: &Run) -> Result<Arc<Self>> {
        data.try_cached(bins as u64, || {
            let (samples, sampled) = sample_columns(&data.x);
            let columns = samples.into_par_iter().zip(&data.signature.features);
            let binnings = columns.map(|(values, feature)| {
                run.check()?;
                let zeros = sampled - values.len();
                Ok(match *feature {
                    Feature::Number => Binning::quantiles(values, zeros, bins),
                    Feature::Category(levels) => Binning::levels(&values, zeros, levels),
                })
            });
            Ok(Self { binnings: binnings.collect::<Result<_>>()?, bins })
        })
    }

    /// The codes of some rows, for each of some columns.
    ///
    /// Most of a dense table is cut from codes that are made once for all of it. A small sample,
    /// or a sparse table, is quicker to code afresh.
    pub fn codes(
        &self,
        data: &Dataset,
        rows: &[u32],
        columns: &[usize],
        run: &Run,
    ) -> Result<Vec<Vec<u8>>> {
        if data.x.is_sparse() || 2 * rows.len() < data.rows() || rows.len() == data.rows() {
            return self.code(&data.x, rows, columns, run);
        }
        let all = data.try_cached(self.bins as u64, || {
            let (rows, columns) = (0..data.rows() as u32, 0..data.x.columns());
            self.code(&data.x, &Vec::from_iter(rows), &Vec::from_iter(columns), run).map(AllCodes)
        })?;
        let cut = |&column: &usize| {
            let codes = &all.0[column];
            run.check().map(|()| rows.iter().map(|&row| codes[row as usize]).collect())
        };
        columns.par_iter().map(cut).collect()
    }

    fn code(&self, x: &Matrix, rows: &[u32], columns: &[usize], run: &Run) -> Result<Vec<Vec<u8>>> {
        check_memory("binning the table", rows.len() as f64 * columns.len() as f64)?;
        let mut codes: Vec<Vec<u8>> = columns.iter().map(|_| vec![0; rows.len()]).collect();
        let mut blocks: Vec<Vec<&mut [u8]>> = Vec::new();
        blocks.resize_with(rows.len().div_ceil(BLOCK_ROWS), Vec::new);
        for column in &mut codes {
            blocks.iter_mut().zip(column.chunks_mut(BLOCK_ROWS)).for_each(|(b, part)| b.push(part));
        }
        blocks.into_par_iter().zip(rows.par_chunks(BLOCK_ROWS)).try_for_each(|(parts, rows)| {
            let inputs = columns.iter().zip(parts).map(|(&j, part)| (j, &self.binnings[j], part));
            code_rows(&x.select(rows), inputs);
            run.check()
        })?;
        Ok(codes)
    }
}

/// Every row's codes, column by column.
struct AllCodes(Vec<Vec<u8>>);

/// The cells of each column that are not zero, in one random row of each stretch of the table.
fn sample_columns(x: &Matrix) -> (Vec<Vec<f64>>, usize) {
    // Every stored cell of a sparse table is cheap to keep, and rare columns need them all.
    let sampled = if x.is_sparse() { x.rows() } else { x.rows().min(SAMPLE_ROWS) };
    let mut columns = vec![Vec::new(); x.columns()];
    for stretch in 0..sampled {
        let [start, end] = [stretch, stretch + 1].map(|at| at * x.rows() / sampled);
        let row: Row = x.row(start + random::hash(0, stretch as u32) as usize % (end - start));
        row.for_each(|column, value| {
            if value != 0.0 {
                columns[column].push(value);
            }
        });
    }
    (columns, sampled)
}
