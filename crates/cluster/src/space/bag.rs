//! A row's sparse counts as a few coordinates. For clusters they are a direction among a few dozen
//! axes, as in Deerwester and others (1990), "Indexing by latent semantic analysis". Strange texts
//! all point one way there, so for anomalies the coordinate is how rare a row's terms are.

use std::ops::Range;

use gumption_core::{Result, Run};
use gumption_model::{Matrix, Row, packed};
use gumption_numeric::vector::dot;
use serde::{Deserialize, Serialize};

use super::Purpose;
use crate::axes::Axes;

const AXES: usize = 64;
/// The commonest terms are kept.
const MOST_TERMS: usize = 8000;
/// A text counts for about as much as four numbers.
const LENGTH: f64 = 2.0;

/// How many sparse features become a few coordinates.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bag {
    pub(super) features: Range<usize>,
    /// For each feature, its place among the terms that are kept, or `u16::MAX`.
    #[serde(with = "packed")]
    places: Vec<u16>,
    /// Each term's inverse frequency.
    #[serde(with = "packed")]
    factors: Vec<f32>,
    /// That of a term that only one row has.
    unknown: f32,
    summary: Summary,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Summary {
    Direction(Axes),
    Rarity { mean: f64, deviation: f64 },
}

/// Visits the cells of some features that are neither zero nor missing.
fn each_count(row: Row, features: &Range<usize>, mut visit: impl FnMut(usize, f64)) {
    row.for_each(|j, cell| {
        if features.contains(&j) && cell.abs() > 0.0 {
            visit(j - features.start, cell);
        }
    });
}

/// The share of the cells of some features that are not zero.
pub fn density(x: &Matrix, features: &Range<usize>) -> f64 {
    let mut count = 0;
    x.iter().for_each(|row| each_count(row, features, |_, _| count += 1));
    f64::from(count) / (x.rows() * features.len()) as f64
}

fn scale_to(length: f64, cells: &mut [f64]) {
    let factor = length / dot(cells, cells).sqrt().max(1e-9);
    cells.iter_mut().for_each(|cell| *cell *= factor);
}

impl Bag {
    /// `None` if no two rows share a term that some other row lacks.
    pub(super) fn fit(
        x: &Matrix,
        features: Range<usize>,
        is_used: impl Fn(usize) -> bool,
        purpose: Purpose,
        run: &Run,
    ) -> Result<Option<Self>> {
        let mut counts = vec![0usize; features.len()];
        x.iter().for_each(|row| each_count(row, &features, |term, _| counts[term] += 1));
        let mut terms =
            Vec::from_iter((0..counts.len()).filter(|&at| (2..x.rows()).contains(&counts[at])));
        terms.retain(|at| is_used(features.start + at));
        terms.sort_by_key(|&at| std::cmp::Reverse(counts[at]));
        terms.truncate(MOST_TERMS);
        terms.sort_unstable();
        if terms.is_empty() {
            return Ok(None);
        }
        let mut places = vec![u16::MAX; features.len()];
        (0..).zip(&terms).for_each(|(place, &term)| places[term] = place);
        let factors = terms.iter().map(|&at| (x.rows() as f32 / counts[at] as f32).ln()).collect();
        let bag = Self {
            features,
            places,
            factors,
            unknown: (x.rows() as f32).ln(),
            summary: Summary::Rarity { mean: 0.0, deviation: 1.0 },
        };
        if purpose == Purpose::Anomalies {
            let rarities: Vec<f64> = x.iter().map(|row| bag.rarity(row)).collect();
            let mean = rarities.iter().sum::<f64>() / x.rows() as f64;
            let deviation =
                (dot(&rarities, &rarities) / x.rows() as f64 - mean * mean).max(1e-4).sqrt();
            return Ok(Some(Self { summary: Summary::Rarity { mean, deviation }, ..bag }));
        }
        let mut weighted = Matrix::empty(terms.len(), true);
        for row in x.iter() {
            let (terms, weights) = bag.weigh(row);
            weighted.push(Row::Sparse(&terms, &weights));
        }
        // As many axes as rows would leave every two rows equally far apart.
        let axes = Axes::fit(&weighted, AXES.min(2 * x.rows().isqrt()), run)?.0;
        Ok(Some(Self { summary: Summary::Direction(axes), ..bag }))
    }

    pub(super) fn width(&self) -> usize {
        if let Summary::Direction(axes) = &self.summary { axes.count() } else { 1 }
    }

    /// The mean inverse frequency of a row's terms. Half an unknown one makes a row that has few known ones rarer.
    fn rarity(&self, row: Row) -> f64 {
        let (mut sum, mut count) = (0.5 * self.unknown, 0.5);
        each_count(row, &self.features, |at, _| {
            if let Some(&factor) = self.factors.get(usize::from(self.places[at])) {
                (sum, count) = (sum + factor, count + 1.0);
            }
        });
        f64::from(sum / count)
    }

    /// A row's terms and their weights, which make a vector of length one.
    fn weigh(&self, row: Row) -> (Vec<u32>, Vec<f64>) {
        let (mut terms, mut weights) = (Vec::new(), Vec::new());
        each_count(row, &self.features, |at, count| {
            if let Some(&factor) = self.factors.get(usize::from(self.places[at])) {
                terms.push(u32::from(self.places[at]));
                weights.push(f64::from(factor) * count.abs().ln_1p().copysign(count));
            }
        });
        scale_to(1.0, &mut weights);
        (terms, weights)
    }

    pub(super) fn write(&self, row: Row, out: &mut [f64]) {
        match &self.summary {
            Summary::Direction(axes) => {
                let (terms, weights) = self.weigh(row);
                axes.project(Row::Sparse(&terms, &weights), out);
                scale_to(LENGTH, out);
            }
            // Common words make no text odd.
            Summary::Rarity { mean, deviation } => {
                out[0] = ((self.rarity(row) - mean) / deviation).max(0.0)
            }
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.places.len() == self.features.len()
            && self
                .factors
                .iter()
                .chain([&self.unknown])
                .all(|factor| (0.0..100.0).contains(factor))
            && match &self.summary {
                Summary::Direction(axes) => axes.suits(self.factors.len()),
                Summary::Rarity { mean, deviation } => {
                    (0.0..100.0).contains(mean) && *deviation > 1e-3
                }
            }
    }
}
