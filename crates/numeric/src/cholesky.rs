//! Cholesky factorisation of a positive semi-definite matrix, by blocks of columns.
//!
//! Time n³/3, nearly all in matrix products. A column that depends on earlier ones is left out, so
//! a singular system that has solutions still gets one.

use gumption_core::{Result, Run, vectorized};

use crate::{
    View, add_product,
    vector::{add_scaled, dot},
};

const BLOCK: usize = 32;
/// A column depends on the earlier ones if they explain all but this share of its diagonal cell.
const DEPENDENT: f64 = 1e-12;

/// The upper triangle `U` of `A = UᵀU`.
#[derive(Debug, Clone)]
pub struct Cholesky {
    size: usize,
    upper: Vec<f64>,
}

impl Cholesky {
    /// Factorises a square matrix, of which only the upper triangle counts.
    pub fn new(mut matrix: Vec<f64>, size: usize, run: &Run) -> Result<Self> {
        assert_eq!(matrix.len(), size * size, "the matrix is not square");
        let floors: Vec<f64> = (0..size).map(|j| DEPENDENT * matrix[j * size + j]).collect();
        for start in (0..size).step_by(BLOCK) {
            run.check()?;
            let height = BLOCK.min(size - start);
            let (done, rest) = matrix.split_at_mut(start * size);
            if start > 0 {
                let above = View::strided(&done[start..], start, height, size).transposed();
                let beyond = View::strided(&done[start..], start, size - start, size);
                add_product(&mut rest[start..], size, -1.0, above, beyond);
            }
            eliminate(&mut rest[..height * size], size, start, &floors);
        }
        Ok(Self { size, upper: matrix })
    }

    /// The columns that depend on earlier ones. Solutions are zero there.
    pub fn dependent(&self) -> impl Iterator<Item = usize> {
        (0..self.size).filter(|j| self.upper[j * self.size + j] == 0.0)
    }

    /// The lower triangle `W`, row after row, for which `WAWᵀ = I`. Dependent rows are zero.
    pub fn whitener(&self) -> Vec<f64> {
        let Self { size, ref upper } = *self;
        let mut lower = vec![0.0; size * size];
        for j in (0..size).filter(|j| upper[j * size + j] != 0.0) {
            let (done, rest) = lower.split_at_mut(j * size);
            let (row, scale) = (&mut rest[..=j], upper[j * size + j].recip());
            row[j] = scale;
            for (i, earlier) in done.chunks_exact(size).enumerate() {
                add_scaled(row, -scale * upper[i * size + j], &earlier[..=i]);
            }
        }
        lower
    }

    /// Replaces `b` by an `x` for which `Ax = b`.
    pub fn solve(&self, b: &mut [f64]) {
        substitute(&self.upper, &mut b[..self.size]);
    }
}

vectorized! {
    fn eliminate(rows: &mut [f64], size: usize, start: usize, floors: &[f64]) {
        for at in 0..rows.len() / size {
            let j = start + at;
            let (done, rest) = rows.split_at_mut(at * size);
            let row = &mut rest[j..size];
            for earlier in done.chunks_exact(size) {
                add_scaled(row, -earlier[j], &earlier[j..]);
            }
            let scale = if row[0] > floors[j].max(0.0) { row[0].sqrt().recip() } else { 0.0 };
            row.iter_mut().for_each(|cell| *cell *= scale);
        }
    }

    fn substitute(upper: &[f64], b: &mut [f64]) {
        let size = b.len();
        let divide = |value: f64, pivot: f64| if pivot == 0.0 { 0.0 } else { value / pivot };
        for j in 0..size {
            let row = &upper[j * size..][j..size];
            let solved = divide(b[j], row[0]);
            b[j] = solved;
            add_scaled(&mut b[j + 1..], -solved, &row[1..]);
        }
        for j in (0..size).rev() {
            let row = &upper[j * size..][j..size];
            b[j] = divide(b[j] - dot(&row[1..], &b[j + 1..]), row[0]);
        }
    }
}
