//! A Gaussian process: a Matérn 5/2 kernel with a length for each variable, and noise.
//!
//! Rasmussen and Williams (2006), algorithm 2.1 and equation 5.9. The prior on the lengths grows with
//! the width (Hvarfner, Hellsten and Nardi 2024). A step of fitting costs O(n³ + n²·d) for n points.

use gumption_core::{Run, vectorized};
use gumption_numeric::{
    Cholesky,
    vector::{add_scaled, dot, exp},
};
use serde::{Deserialize, Serialize};

use crate::{Space, space::Kind};

/// The centre and the spread of the prior on the logarithm of the noise.
const NOISE_PRIOR: [f64; 2] = [-8.0, 3.0];
const LENGTH_SPREAD: f64 = 1.2;

/// The logarithms of each gene's length, and last of the noise as a share of the signal's variance.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Kernel(Vec<f64>);

fn usual_length(width: usize) -> f64 {
    (0.35 * (width as f64).sqrt()).ln()
}

impl Kernel {
    pub fn new(space: &Space) -> Self {
        Self([vec![usual_length(space.width()); space.width()], vec![NOISE_PRIOR[0]]].concat())
    }

    pub fn is_sound(&self, space: &Space) -> bool {
        self.0.len() == space.width() + 1
    }

    /// Climbs the posterior by resilient steps, which need only the signs of its gradient.
    pub fn fit(&mut self, space: &Space, units: &[Vec<f64>], values: &[f64], steps: usize) {
        let (width, mut moves) = (space.width(), vec![(0.3f64, 0.0); self.0.len()]);
        for _ in 0..steps {
            let mut slopes = Process::new(space, self, units, values).slopes();
            for (at, slope) in slopes.iter_mut().enumerate() {
                let (own, (size, before)) = (&mut self.0[at], &mut moves[at]);
                let [centre, spread] =
                    if at < width { [usual_length(width), LENGTH_SPREAD] } else { NOISE_PRIOR };
                *slope -= (*own - centre) / (spread * spread);
                *size *= if *slope * *before < 0.0 { 0.5 } else { 1.2 };
                *own = (*own + size.copysign(*slope))
                    .clamp(if at < width { -4.0 } else { -18.0 }, 4.0);
                *before = *slope;
            }
        }
    }
}

/// What is believed about a function, given its values at some places in the unit cube.
pub struct Process {
    /// For each gene: its inverse length, whether its values are unordered, and the known places on it.
    columns: Vec<(f64, bool, Vec<f64>)>,
    noise: f64,
    /// The rows of the inverse of the correlations' Cholesky factor.
    whitener: Vec<Vec<f64>>,
    /// The values less their level, whitened.
    residuals: Vec<f64>,
    level: f64,
    variance: f64,
}

impl Process {
    pub fn new(space: &Space, Kernel(logs): &Kernel, units: &[Vec<f64>], values: &[f64]) -> Self {
        let (n, noise) = (units.len(), logs[space.width()].exp());
        let columns = space.genes.iter().enumerate().map(|(at, gene)| {
            (
                (-logs[at]).exp(),
                gene.kind == Kind::Category,
                units.iter().map(|own| own[at]).collect(),
            )
        });
        let (whitener, residuals) = (Vec::new(), Vec::new());
        let mut process = Self {
            columns: columns.collect(),
            noise,
            whitener,
            residuals,
            level: 0.0,
            variance: 1.0,
        };
        let mut matrix = Vec::from_iter(units.iter().flat_map(|own| process.correlations(own)));
        matrix.iter_mut().step_by(n + 1).for_each(|own| *own += noise);
        let lower = Cholesky::new(matrix, n, &Run::default())
            .map_or(vec![0.0; n * n], |own| own.whitener());
        process.whitener = (0..n).map(|row| lower[row * n..=row * n + row].to_vec()).collect();
        let (ones, mut residuals) =
            (whiten(&process.whitener, &vec![1.0; n]), whiten(&process.whitener, values));
        process.level = dot(&ones, &residuals) / dot(&ones, &ones);
        add_scaled(&mut residuals, -process.level, &ones);
        process.variance = (dot(&residuals, &residuals) / n as f64).max(1e-12);
        Self { residuals, ..process }
    }

    fn correlations(&self, unit: &[f64]) -> Vec<f64> {
        let mut squares = squared_distances(&self.columns, unit);
        matern(&mut squares);
        squares
    }

    /// The mean and the standard deviation at a place.
    pub fn predict(&self, unit: &[f64]) -> [f64; 2] {
        let white = whiten(&self.whitener, &self.correlations(unit));
        let unexplained = (1.0 - dot(&white, &white)).max(1e-14);
        [self.level + dot(&white, &self.residuals), (self.variance * unexplained).sqrt()]
    }

    /// Takes a place to have its predicted value, so that the next of a batch looks elsewhere.
    pub fn believe(&mut self, unit: &[f64]) {
        let white = whiten(&self.whitener, &self.correlations(unit));
        let scale = (1.0 + self.noise - dot(&white, &white)).max(self.noise).sqrt().recip();
        let mut row = vec![0.0; white.len()];
        self.whitener
            .iter()
            .zip(white)
            .for_each(|(own, weight)| add_scaled(&mut row, -scale * weight, own));
        row.push(scale);
        self.whitener.push(row);
        self.residuals.push(0.0);
        self.columns.iter_mut().zip(unit).for_each(|(column, &x)| column.2.push(x));
    }

    /// The gradient of the log-likelihood, in the order of a [`Kernel`].
    fn slopes(&self) -> Vec<f64> {
        let (n, width) = (self.residuals.len(), self.columns.len());
        let (mut weights, mut slopes) = (vec![0.0; n], vec![0.0; width + 1]);
        self.whitener
            .iter()
            .zip(&self.residuals)
            .for_each(|(row, &own)| add_scaled(&mut weights, own, row));
        for at in 0..n {
            // The start of one row of `ααᵀ/σ² - K⁻¹`.
            let mut row =
                Vec::from_iter(weights[..=at].iter().map(|own| own * weights[at] / self.variance));
            subtract_inverse(&mut row, &self.whitener);
            slopes[width] += 0.5 * self.noise * row[at];
            let unit = Vec::from_iter(self.columns.iter().map(|own| own.2[at]));
            add_slopes(&mut slopes, &mut row, &self.columns, &unit);
        }
        slopes
    }
}

#[inline(always)]
fn square_gap(scale: f64, is_unordered: bool, a: f64, b: f64) -> f64 {
    let gap = scale * if is_unordered { 0.7 * f64::from(a != b) } else { a - b };
    gap * gap
}

vectorized! {
    fn squared_distances(columns: &[(f64, bool, Vec<f64>)], unit: &[f64]) -> Vec<f64> {
        let mut squares = vec![0.0; columns[0].2.len()];
        for ((scale, is_unordered, places), &x) in columns.iter().zip(unit) {
            for (square, &place) in squares.iter_mut().zip(places) {
                *square += square_gap(*scale, *is_unordered, place, x);
            }
        }
        squares
    }

    fn matern(squares: &mut [f64]) {
        for own in squares {
            let r = (5.0 * *own).sqrt();
            *own = (1.0 + r + r * r / 3.0) * exp(-r);
        }
    }

    fn whiten(whitener: &[Vec<f64>], values: &[f64]) -> Vec<f64> {
        let mut white = Vec::with_capacity(whitener.len());
        for row in whitener {
            white.push(dot(row, values));
        }
        white
    }

    fn subtract_inverse(row: &mut [f64], whitener: &[Vec<f64>]) {
        let at = row.len() - 1;
        for line in &whitener[at..] {
            add_scaled(row, -line[at], line);
        }
    }

    fn add_slopes(slopes: &mut [f64], row: &mut [f64], columns: &[(f64, bool, Vec<f64>)], unit: &[f64]) {
        for (own, square) in row.iter_mut().zip(squared_distances(columns, unit)) {
            let r = (5.0 * square).sqrt();
            *own *= 5.0 / 3.0 * (1.0 + r) * exp(-r);
        }
        for ((slope, (scale, is_unordered, places)), &x) in slopes.iter_mut().zip(columns).zip(unit) {
            let term = |own, place| own * square_gap(*scale, *is_unordered, place, x);
            *slope += gumption_numeric::vector::sum_pairs(row, places, term);
        }
    }
}
