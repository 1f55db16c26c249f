//! The covariance of CMA-ES, full or diagonal, and the normal numbers that it shapes.
//!
//! A Cholesky factor stands in for the eigendecomposition (Krause, Arbonès and Igel 2016), and is
//! renewed only when the covariance has moved. A sample costs O(n²), or O(n) if it is diagonal.

use gumption_core::{
    Run,
    random::{Generator, Rng},
    vectorized,
};
use gumption_numeric::{
    Cholesky,
    vector::{add_scaled, dot, ln},
};
use serde::{Deserialize, Serialize};

/// The factor is renewed once this share of the covariance, times its width, is new.
const STALE: f64 = 0.3;
/// At most so many samples are made orthogonal to each other.
const MOST_ORTHOGONAL: usize = 32;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shape {
    width: usize,
    is_full: bool,
    /// The upper triangle of a square matrix, or only its diagonal.
    covariance: Vec<f64>,
    /// The inverse of its lower Cholesky factor, or the roots of the diagonal.
    factor: Vec<f64>,
    staleness: f64,
}

impl Shape {
    pub fn round(width: usize, is_full: bool) -> Self {
        let mut cells = vec![0.0; if is_full { width * width } else { width }];
        cells.iter_mut().step_by(if is_full { width + 1 } else { 1 }).for_each(|own| *own = 1.0);
        Self { width, is_full, covariance: cells.clone(), factor: cells, staleness: 0.0 }
    }

    pub fn is_full(&self) -> bool {
        self.is_full
    }

    pub fn variance(&self, at: usize) -> f64 {
        self.covariance[if self.is_full { at * (self.width + 1) } else { at }]
    }

    /// Turns rows of standard normal numbers into samples.
    pub fn colour(&self, rows: &mut [f64]) {
        if self.is_full {
            return substitute(&self.factor, self.width, rows);
        }
        for row in rows.chunks_exact_mut(self.width) {
            row.iter_mut().zip(&self.factor).for_each(|(x, root)| *x *= root);
        }
    }

    /// Scales the covariance by `kept`, and adds each step's weighted outer product, of which the
    /// positive weights sum to `rate`. Returns false if it is no longer positive definite.
    pub fn update(&mut self, kept: f64, steps: &[(f64, &[f64])], rate: f64) -> bool {
        if !self.is_full {
            add_squares(&mut self.covariance, &mut self.factor, kept, steps);
            return self.factor.iter().all(|root| root.is_normal());
        }
        add_outer_products(&mut self.covariance, self.width, kept, steps);
        self.staleness += rate * self.width as f64;
        if self.staleness < STALE {
            return true;
        }
        let factor = Cholesky::new(self.covariance.clone(), self.width, &Run::default());
        let Ok(factor) = factor else { return false };
        (self.factor, self.staleness) = (factor.whitener(), 0.0);
        self.factor.iter().step_by(self.width + 1).all(|own| own.is_normal())
    }

    pub fn is_sound(&self, width: usize) -> bool {
        let cells = if self.is_full { width * width } else { width };
        [self.width, self.covariance.len(), self.factor.len()] == [width, cells, cells]
    }
}

/// Rows that are each standard normal, and orthogonal in groups (Wang, Emmerich and Bäck 2014).
///
/// No direction is then tried twice in a generation, which makes the selected mean less noisy.
pub fn orthogonal_normals(rows: usize, width: usize, rng: &mut Generator) -> Vec<f64> {
    // Marsaglia's polar method: points of the unit disc first, and then all their logarithms at once.
    let mut pairs = vec![[0.0; 2]; (rows * width).div_ceil(2)];
    let mut found = 0;
    while let Some(pair) = pairs.get_mut(found) {
        let bits: u64 = rng.random();
        *pair =
            [bits as i32, (bits >> 32) as i32].map(|own| (f64::from(own) + 0.5) / 2f64.powi(31));
        found += usize::from(pair[0] * pair[0] + pair[1] * pair[1] < 1.0);
    }
    stretch(&mut pairs);
    let mut normals = pairs.into_flattened();
    normals.truncate(rows * width);
    // Beyond this width, random rows are all but orthogonal anyway.
    if width <= 10 * MOST_ORTHOGONAL {
        let group = width * width.min(MOST_ORTHOGONAL);
        normals.chunks_mut(group).for_each(|group| orthogonalise(group, width));
    }
    normals
}

vectorized! {
    fn stretch(pairs: &mut [[f64; 2]]) {
        for [x, y] in pairs {
            let square = *x * *x + *y * *y;
            let factor = (-2.0 * ln(square) / square).abs().sqrt();
            (*x, *y) = (*x * factor, *y * factor);
        }
    }

    /// Gram-Schmidt, after which each row has its own length again.
    fn orthogonalise(rows: &mut [f64], width: usize) {
        let mut squares = [0.0; MOST_ORTHOGONAL];
        for at in 0..rows.len() / width {
            let (done, rest) = rows.split_at_mut(at * width);
            let row = &mut rest[..width];
            squares[at] = dot(row, row);
            for (earlier, square) in done.chunks_exact(width).zip(squares) {
                add_scaled(row, -dot(row, earlier) / square, earlier);
            }
            let factor = (squares[at] / dot(row, row).max(f64::MIN_POSITIVE)).sqrt();
            row.iter_mut().for_each(|x| *x *= factor);
        }
    }

    fn substitute(lower: &[f64], width: usize, rows: &mut [f64]) {
        for (at, line) in lower.chunks_exact(width).enumerate() {
            let scale = line[at].recip();
            for row in rows.chunks_exact_mut(width) {
                row[at] = (row[at] - dot(&line[..at], row)) * scale;
            }
        }
    }

    fn add_outer_products(upper: &mut [f64], width: usize, kept: f64, steps: &[(f64, &[f64])]) {
        for (at, line) in upper.chunks_exact_mut(width).enumerate() {
            let line = &mut line[at..];
            line.iter_mut().for_each(|cell| *cell *= kept);
            for &(weight, step) in steps {
                add_scaled(line, weight * step[at], &step[at..]);
            }
        }
    }

    /// The update is made on the logarithms, so that negative weights cannot make a variance negative.
    fn add_squares(variances: &mut [f64], roots: &mut [f64], kept: f64, steps: &[(f64, &[f64])]) {
        roots.fill(0.0);
        for &(weight, step) in steps {
            roots.iter_mut().zip(step).for_each(|(sum, x)| *sum += weight * x * x);
        }
        for (variance, root) in variances.iter_mut().zip(roots) {
            *variance *= gumption_numeric::vector::exp((kept - 1.0 + *root / *variance).min(1.0));
            *root = variance.sqrt();
        }
    }
}
