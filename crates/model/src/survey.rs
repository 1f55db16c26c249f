//! All that must be known of the cells before a fit, from one pass: it can cost as much as the fit.

use rayon::prelude::*;

use crate::Matrix;

/// What sorts of cell a matrix has.
#[derive(Debug, Clone, Copy, Default)]
pub struct Survey {
    /// How many are not zero.
    pub nonzero: usize,
    /// Whether any is below zero.
    pub any_negative: bool,
    /// The largest absolute value, or NaN if any is missing.
    pub largest: f64,
}

gumption_core::vectorized! {
    fn survey(cells: &[f64]) -> Survey {
        // The bits of numbers that are not negative sort as the numbers do, with NaN on top.
        let (mut nonzero, mut negative, mut largest) = (0, 0, 0);
        for &cell in cells {
            nonzero += usize::from(cell != 0.0);
            negative += usize::from(cell < 0.0);
            largest = cell.abs().to_bits().max(largest);
        }
        Survey { nonzero, any_negative: negative > 0, largest: f64::from_bits(largest) }
    }
}

impl Matrix<'_> {
    /// Looks at every cell, on the current thread pool.
    pub fn survey(&self) -> Survey {
        self.values().par_chunks(1 << 16).map(survey).reduce(Survey::default, |a, b| Survey {
            nonzero: a.nonzero + b.nonzero,
            any_negative: a.any_negative | b.any_negative,
            largest: f64::from_bits(a.largest.to_bits().max(b.largest.to_bits())),
        })
    }
}
