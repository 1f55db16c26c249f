//! Products of a design matrix, dense or sparse, with coefficients.
//!
//! Coefficients are stored column by column of the design, one number for each of `k` scores, and
//! end with the `k` intercepts.

use std::ops::Range;

use gumption_core::{Result, Run, check_memory, simd::prefetch, vectorized};
use gumption_model::{Matrix, Row};
use gumption_numeric::{
    View, add_product,
    vector::{add_scaled, dot},
};
use rayon::prelude::*;

/// Below this many rows a matrix product costs more to set up than it saves.
const FEW_ROWS: usize = 4;
/// The operations that are worth a thread.
const PART_WORK: usize = 500_000;
/// A table too large for the cache is asked for this far ahead of its use. That is a whole block,
/// so that the check of the next block's cells does not wait for memory either.
const CELLS_AHEAD: usize = 1 << 15;
const MOST_PARTS: usize = 16;

#[inline(always)]
pub fn row_dot(row: Row, vector: &[f64]) -> f64 {
    match row {
        Row::Dense(cells) => dot(cells, vector),
        Row::Sparse(columns, cells) => {
            columns.iter().zip(cells).map(|(&j, cell)| cell * vector[j as usize]).sum()
        }
    }
}

#[inline(always)]
pub fn add_row(vector: &mut [f64], factor: f64, row: Row) {
    match row {
        Row::Dense(cells) => add_scaled(vector, factor, cells),
        sparse => sparse.for_each(|j, cell| vector[j] += factor * cell),
    }
}

/// Calls a kernel on up to twelve of the `k` scores at a time, so that they stay in registers.
macro_rules! by_dozens {
    ($kernel:ident($($argument:expr),+), $k:expr) => {
        for first in (0..$k).step_by(12) {
            match $k - first {
                1 => $kernel::<1>($($argument),+, $k, first),
                2 => $kernel::<2>($($argument),+, $k, first),
                3 => $kernel::<3>($($argument),+, $k, first),
                4 => $kernel::<4>($($argument),+, $k, first),
                5 => $kernel::<5>($($argument),+, $k, first),
                6 => $kernel::<6>($($argument),+, $k, first),
                7 => $kernel::<7>($($argument),+, $k, first),
                8 => $kernel::<8>($($argument),+, $k, first),
                9 => $kernel::<9>($($argument),+, $k, first),
                10 => $kernel::<10>($($argument),+, $k, first),
                11 => $kernel::<11>($($argument),+, $k, first),
                _ => $kernel::<12>($($argument),+, $k, first),
            }
        }
    };
}

#[inline(always)]
fn gather<const N: usize>(x: &Matrix, slopes: &[f64], out: &mut [f64], k: usize, first: usize) {
    for (row, out) in x.iter().zip(out.chunks_exact_mut(k)) {
        let mut sums = [0.0; N];
        match row {
            Row::Dense(cells) => {
                for (&cell, slopes) in cells.iter().zip(slopes.chunks_exact(k)) {
                    add_scaled(&mut sums, cell, &slopes[first..][..N]);
                }
            }
            Row::Sparse(columns, cells) => {
                for (&j, &cell) in columns.iter().zip(cells) {
                    add_scaled(&mut sums, cell, &slopes[j as usize * k + first..][..N]);
                }
            }
        }
        add_scaled(&mut out[first..][..N], 1.0, &sums);
    }
}

#[inline(always)]
fn scatter<const N: usize>(x: &Matrix, factors: &[f64], sums: &mut [f64], k: usize, first: usize) {
    for (row, factors) in x.iter().zip(factors.chunks_exact(k)) {
        let (Row::Sparse(columns, cells), mut own) = (row, [0.0; N]) else { continue };
        own.copy_from_slice(&factors[first..][..N]);
        for (&j, &cell) in columns.iter().zip(cells) {
            add_scaled(&mut sums[j as usize * k + first..][..N], cell, &own);
        }
    }
}

vectorized! {
    /// Writes the `k` scores of each row.
    pub fn scores(x: &Matrix, coefficients: &[f64], k: usize, out: &mut [f64]) {
        let (slopes, intercepts) = coefficients.split_at(x.columns() * k);
        if k == 1 {
            for (row, out) in x.iter().zip(out) {
                if let Row::Dense(cells) = row {
                    (0..cells.len()).step_by(8).for_each(|at| prefetch(cells, at + CELLS_AHEAD));
                }
                *out = intercepts[0] + row_dot(row, slopes);
            }
            return;
        }
        out.chunks_exact_mut(k).for_each(|out| out.copy_from_slice(intercepts));
        if x.is_sparse() || x.rows() < FEW_ROWS {
            by_dozens!(gather(x, slopes, out), k);
        } else {
            let rows = View::new(x.values(), x.rows(), x.columns());
            add_product(out, k, 1.0, rows, View::new(slopes, x.columns(), k));
        }
    }

    /// Adds each row, times its `k` factors, to `sums`: the transpose of [`scores`].
    pub fn add_rows(x: &Matrix, factors: &[f64], k: usize, sums: &mut [f64]) {
        let (slopes, intercepts) = sums.split_at_mut(x.columns() * k);
        if k == 1 {
            for (row, &factor) in x.iter().zip(factors).filter(|pair| *pair.1 != 0.0) {
                add_row(slopes, factor, row);
            }
            intercepts[0] += factors.iter().sum::<f64>();
            return;
        }
        factors.chunks_exact(k).for_each(|factors| add_scaled(intercepts, 1.0, factors));
        if x.is_sparse() {
            by_dozens!(scatter(x, factors, slopes), k);
        } else {
            let columns = View::new(x.values(), x.rows(), x.columns()).transposed();
            add_product(slopes, k, 1.0, columns, View::new(factors, x.rows(), k));
        }
    }
}

/// Sums `length` numbers over blocks of rows, at `effort` operations a cell.
///
/// The blocks stay in cache, and how they are shared among threads depends only on the data.
pub fn sum_blocks(
    x: &Matrix,
    length: usize,
    effort: usize,
    run: &Run,
    add: impl Fn(&Matrix, Range<usize>, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let cells = x.values().len() + x.rows();
    let block = (16_384 * x.rows() / cells.max(1)).clamp(64, 512);
    let parts = (cells * effort / PART_WORK).min(cells / (4 * length).max(1)).clamp(1, MOST_PARTS);
    let sum_part = |part: usize| {
        let (mut sums, end) = (vec![0.0; length], (part + 1) * x.rows() / parts);
        for start in (part * x.rows() / parts..end).step_by(block) {
            run.check()?;
            let rows = start..end.min(start + block);
            add(&x.slice(rows.clone()), rows, &mut sums);
        }
        Ok(sums)
    };
    if parts == 1 {
        return sum_part(0);
    }
    let mut sums: Vec<Vec<f64>> =
        (0..parts).into_par_iter().map(sum_part).collect::<Result<_>>()?;
    let mut total = sums.swap_remove(0);
    sums.iter().for_each(|part| add_scaled(&mut total, 1.0, part));
    Ok(total)
}

/// For each set of factors, in one pass: the sum of the rows times them, then their own sum.
pub fn weighted_sums(x: &Matrix, sets: &[&[f64]], run: &Run) -> Result<Vec<f64>> {
    sum_blocks(x, sets.len() * (x.columns() + 1), sets.len(), run, |x, rows, sums| {
        for (factors, sums) in sets.iter().zip(sums.chunks_mut(x.columns() + 1)) {
            add_rows(x, &factors[rows.clone()], 1, sums);
        }
    })
}

/// Rows with weights, seen from their mean or from the origin.
#[derive(Debug)]
pub struct Centred<'a> {
    pub x: &'a Matrix<'a>,
    pub weights: &'a [f64],
    pub total: f64,
    pub centre: Vec<f64>,
}

impl<'a> Centred<'a> {
    pub fn new(x: &'a Matrix, weights: &'a [f64], on_mean: bool, run: &Run) -> Result<Self> {
        let (total, mut centre) = (weights.iter().sum::<f64>(), vec![0.0; x.columns()]);
        if on_mean && total > 0.0 {
            add_scaled(&mut centre, total.recip(), &weighted_sums(x, &[weights], run)?);
        }
        Ok(Self { x, weights, total, centre })
    }

    /// The weighted sum of squares of each column.
    pub fn squares(&self, run: &Run) -> Result<Vec<f64>> {
        let mut squares = sum_blocks(self.x, self.x.columns(), 1, run, |x, rows, sums| {
            for (row, weight) in x.iter().zip(&self.weights[rows]) {
                if let Row::Dense(cells) = row {
                    let terms = sums.iter_mut().zip(cells).zip(&self.centre);
                    terms
                        .for_each(|((sum, cell), centre)| *sum += weight * (cell - centre).powi(2));
                } else {
                    row.for_each(|j, cell| sums[j] += weight * cell * cell);
                }
            }
        })?;
        for (square, centre) in squares.iter_mut().zip(&self.centre) {
            let offset = if self.x.is_sparse() { self.total * centre * centre } else { 0.0 };
            *square = self.beyond_rounding(*square - offset, *centre);
        }
        Ok(squares)
    }

    /// A centred sum of squares, or zero if it is only the rounding left by a constant column.
    fn beyond_rounding(&self, square: f64, centre: f64) -> f64 {
        let noise = if self.x.is_sparse() { 1e-13 } else { 1e-26 };
        if square > noise * self.total * centre * centre { square } else { 0.0 }
    }

    /// The weighted sums of products of all pairs of columns, as a symmetric matrix.
    pub fn gram(&self, run: &Run) -> Result<Vec<f64>> {
        const STRIP: usize = 32;
        let p = self.x.columns();
        check_memory("the products of all pairs of columns", 24.0 * (p * p) as f64)?;
        let mut gram = sum_blocks(self.x, p * p, 1 + p / 16, run, |x, rows, gram| {
            let weights = &self.weights[rows];
            if x.is_sparse() {
                return add_sparse_products(x, weights, gram);
            }
            let cells = centred_cells(x.values(), weights, &self.centre);
            for start in (0..p).step_by(STRIP).filter(|_| !cells.is_empty()) {
                let strip = |width| View::strided(&cells[start..], cells.len() / p, width, p);
                let left = strip(STRIP.min(p - start)).transposed();
                add_product(&mut gram[start * p + start..], p, 1.0, left, strip(p - start));
            }
        })?;
        let mut varies = vec![true; p];
        for j in 0..p {
            if self.x.is_sparse() {
                let row = &mut gram[j * p..][j..p];
                add_scaled(row, -self.total * self.centre[j], &self.centre[j..]);
            }
            varies[j] = self.beyond_rounding(gram[j * p + j], self.centre[j]) > 0.0;
            for i in 0..=j {
                let cell = if varies[i] && varies[j] { gram[i * p + j] } else { 0.0 };
                (gram[i * p + j], gram[j * p + i]) = (cell, cell);
            }
        }
        Ok(gram)
    }
}

vectorized! {
    /// The rows that have weight, centred and scaled by its root.
    fn centred_cells(cells: &[f64], weights: &[f64], centre: &[f64]) -> Vec<f64> {
        let mut out = Vec::with_capacity(cells.len());
        for (row, weight) in cells.chunks(centre.len().max(1)).zip(weights) {
            if *weight > 0.0 {
                let root = weight.sqrt();
                out.extend(row.iter().zip(centre).map(|(cell, centre)| root * (cell - centre)));
            }
        }
        out
    }
}

fn add_sparse_products(x: &Matrix, weights: &[f64], gram: &mut [f64]) {
    for (row, weight) in x.iter().zip(weights) {
        let Row::Sparse(columns, cells) = row else { continue };
        for (at, (&j, cell)) in columns.iter().zip(cells).enumerate() {
            let later = Row::Sparse(&columns[at..], &cells[at..]);
            add_row(&mut gram[j as usize * x.columns()..], weight * cell, later);
        }
    }
}

/// Rough seconds for work on a design of `columns` columns with `cells` stored in each row.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    pub rows: f64,
    pub columns: f64,
    pub cells: f64,
}

impl Effort {
    pub fn of(x: &Matrix) -> Self {
        let (rows, columns) = (x.rows() as f64, x.columns() as f64);
        Self { rows, columns, cells: x.values().len() as f64 / rows }
    }

    /// One product with `k` scores and one with its transpose.
    pub fn pass(self, k: usize) -> f64 {
        let (dense, k) = (self.cells >= self.columns, k as f64);
        let per_cell = if dense { 0.4 + 0.08 * k } else { 0.6 + 0.6 * k.min(3.0) + 0.2 * k };
        1e-9 * self.rows * (self.cells * per_cell + 8.0 + 4.0 * k)
    }

    pub fn gram(self) -> f64 {
        let per_pair = if self.cells >= self.columns { 0.025 } else { 0.5 };
        self.pass(1)
            + 1e-9 * (self.rows * self.cells.powi(2) * per_pair + 3.0 * self.columns.powi(2))
    }

    pub fn cholesky(self) -> f64 {
        1e-9 * self.columns.powi(2) * (5.0 + self.columns / 120.0)
    }

    /// The bytes of the design and of a copy.
    pub fn bytes(self) -> f64 {
        24.0 * self.rows * (self.cells + 2.0)
    }
}
