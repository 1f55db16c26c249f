//! From log odds to probabilities.

use gumption_core::vectorized;

use crate::vector::exp;

/// No probability is lower, so that no log loss is infinite.
pub const LEAST_PROBABILITY: f64 = 1e-15;

vectorized! {
    /// Replaces each row of `classes` log odds by probabilities.
    pub fn softmax(rows: &mut [f64], classes: usize) {
        for row in rows.chunks_exact_mut(classes) {
            let highest = row.iter().fold(f64::MIN, |a, &b| if b > a { b } else { a });
            row.iter_mut().for_each(|score| *score -= highest);
        }
        rows.iter_mut().for_each(|score| *score = exp(*score));
        for row in rows.chunks_exact_mut(classes) {
            let scale = row.iter().sum::<f64>().recip();
            row.iter_mut().for_each(|p| *p = (*p * scale).max(LEAST_PROBABILITY));
        }
    }
}
