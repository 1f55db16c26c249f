//! From counts to weights.

use rayon::prelude::*;
use serde::Deserialize;

use crate::Counts;

/// The length that is made 1 for each document.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Norm {
    /// The sum of the weights.
    L1,
    /// The root of the sum of their squares.
    L2,
}

/// How counts become weights. The defaults are scikit-learn's.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weighting {
    /// Whether every count is taken as 1.
    pub binary: bool,
    /// Whether a count is replaced by one more than its logarithm.
    pub sublinear: bool,
    /// The length that is made 1, if any.
    pub norm: Option<Norm>,
}

impl Default for Weighting {
    fn default() -> Self {
        Self { binary: false, sublinear: false, norm: Some(Norm::L2) }
    }
}

/// The factor for a term that is in `frequency` of so many documents.
///
/// If it is `smooth`, there is one more document, which has every term.
pub fn inverse_frequency(frequency: u32, documents: usize, smooth: bool) -> f64 {
    let more = f64::from(smooth);
    ((documents as f64 + more) / (f64::from(frequency) + more)).ln() + 1.0
}

impl Weighting {
    /// What a count comes to, before its term's factor and its document's length.
    #[inline]
    pub fn of_count(&self, count: u32) -> f64 {
        match count {
            _ if count == 1 || self.binary => 1.0,
            _ if self.sublinear => 1.0 + f64::from(count).ln(),
            _ => count.into(),
        }
    }

    /// The weight for each of the counts. `factors` has one for each term, or is empty.
    pub fn apply(&self, counts: &Counts, factors: &[f64]) -> Vec<f64> {
        let mut weights = vec![0.0; counts.terms.len()];
        let small: [f64; 32] = std::array::from_fn(|count| self.of_count(count as u32));
        let mut rest = &mut weights[..];
        let documents = counts
            .starts
            .windows(2)
            .map(|ends| (ends[0], rest.split_off_mut(..ends[1] - ends[0]).unwrap_or_default()));
        documents.collect::<Vec<_>>().into_par_iter().with_min_len(64).for_each(
            |(start, weights)| {
                let cells = counts.terms[start..].iter().zip(&counts.counts[start..]);
                for (weight, (&term, &count)) in weights.iter_mut().zip(cells) {
                    let own =
                        small.get(count as usize).copied().unwrap_or_else(|| self.of_count(count));
                    *weight = own * factors.get(term as usize).unwrap_or(&1.0);
                }
                let length: f64 = match self.norm {
                    Some(Norm::L1) => weights.iter().map(|weight| weight.abs()).sum(),
                    Some(Norm::L2) => {
                        weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt()
                    }
                    None => 0.0,
                };
                if length > 0.0 {
                    weights.iter_mut().for_each(|weight| *weight /= length);
                }
            },
        );
        weights
    }
}
