//! From mixed features to points, between which a straight line is a fair distance.
//!
//! A number is standardised, a label has a coordinate of its own, and a text is summed up by
//! its words. Sparse columns of counts are taken as a text is.

mod bag;

use std::ops::Range;

use gumption_core::{Result, Run, check_memory, ensure};
use gumption_model::{DatePart, Encoder, Encoding, Matrix, Row, file::intact};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Points, points::draw};
use bag::Bag;

/// The rows from which scales and common labels are judged.
const SAMPLE: usize = 20_000;
/// A column's rarer labels have no coordinate.
const MOST_LABELS: usize = 40;
/// Two labels then differ by about half as much as two random cells of a number.
const LABEL_WEIGHT: f64 = 0.45;
/// So many columns of numbers, if they are mostly zero, are taken as counts of words.
const MANY_COUNTS: usize = 200;
/// The rows that are placed at a time, so that a large table needs no second copy.
const BLOCK_ROWS: usize = 16_384;

/// What the points are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Clusters,
    Anomalies,
}

/// What some coordinates are made from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// One coordinate, which is zero at the median and for a missing cell.
    Number {
        /// The feature.
        feature: usize,
        /// Its median.
        centre: f64,
        /// The difference that counts as one.
        scale: f64,
    },
    /// A coordinate for each of the commonest labels.
    Labels {
        /// The feature.
        feature: usize,
        /// Their indices, ascending. A missing cell's is `u32::MAX`.
        levels: Vec<u32>,
    },
    /// A summary of many sparse features.
    Bag(Bag),
}

/// How a row of features becomes a point.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Space {
    parts: Vec<Part>,
    /// Beyond about so many deviations a number grows only as its logarithm.
    reach: f64,
}

impl Part {
    fn width(&self) -> usize {
        match self {
            Self::Number { .. } => 1,
            Self::Labels { levels, .. } => levels.len(),
            Self::Bag(bag) => bag.width(),
        }
    }

    /// The features that it reads.
    pub fn features(&self) -> Range<usize> {
        match self {
            Self::Number { feature, .. } | Self::Labels { feature, .. } => {
                *feature..feature.saturating_add(1)
            }
            Self::Bag(bag) => bag.features.clone(),
        }
    }

    /// A column that is one of so many `parts` of a date counts for less.
    fn number(feature: usize, mut cells: Vec<f64>, parts: usize) -> Self {
        cells.retain(|cell| !cell.is_nan());
        cells.sort_unstable_by(f64::total_cmp);
        let Some(&centre) = cells.get(cells.len() / 2) else {
            return Self::Number { feature, centre: 0.0, scale: 1.0 };
        };
        // The few most extreme cells must not shrink all the others' differences.
        let deviation = |trimmed: usize| {
            let (low, high) = (cells[trimmed] / 2.0, cells[cells.len() - 1 - trimmed] / 2.0);
            let shares =
                cells.iter().map(|cell| ((cell / 2.0).clamp(low, high) - low) / (high - low));
            let mean = shares.clone().sum::<f64>() / cells.len() as f64;
            let variance = shares.map(|own| (own - mean).powi(2)).sum::<f64>() / cells.len() as f64;
            Some(2.0 * variance.sqrt() * (high - low)).filter(|&own| own > 0.0)
        };
        let scale =
            deviation(cells.len() / 200 + usize::from(cells.len() >= 20)).or_else(|| deviation(0));
        // One step of a flag, a year or a small count must open no wider a gap than another label does.
        let mut steps: Vec<f64> =
            cells.windows(2).map(|own| own[1] - own[0]).filter(|&own| own > 0.0).collect();
        steps.sort_unstable_by(f64::total_cmp);
        let scale =
            scale.map(|own| own.max(steps[(steps.len() - 1) / 2] / (LABEL_WEIGHT * 2f64.sqrt())));
        let scale = scale.unwrap_or(centre.abs().max(1.0)) * (parts as f64).sqrt();
        Self::Number { feature, centre, scale: scale.clamp(1e-300, f64::MAX) }
    }

    fn labels(feature: usize, cells: Vec<f64>) -> Self {
        let mut levels: Vec<u32> = cells.into_iter().map(level).collect();
        levels.sort_unstable();
        let mut runs: Vec<&[u32]> = levels.chunk_by(|a, b| a == b).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        let mut levels: Vec<u32> = runs.iter().take(MOST_LABELS).map(|run| run[0]).collect();
        levels.sort_unstable();
        Self::Labels { feature, levels }
    }
}

fn level(cell: f64) -> u32 {
    if cell.is_nan() { u32::MAX } else { cell as u32 }
}

impl Space {
    /// Fits to the features that an encoder made.
    pub(crate) fn fit(encoder: &Encoder, x: &Matrix, purpose: Purpose, run: &Run) -> Result<Self> {
        let inputs = encoder.ordinary();
        let sample = SAMPLE.min(4_000_000 * x.rows() / x.values().len().max(1)).max(1000);
        let x = &x.select(&draw(x.rows(), sample, &mut run.rng(3)));
        let (mut bags, mut ordinary) =
            (Vec::from_iter(encoder.texts().map(|own| own.2)), Vec::new());
        let are_numbers = |at: usize| {
            inputs[at].levels().is_none() && !matches!(inputs[at].encoding, Encoding::Date(_))
        };
        for run in
            Vec::from_iter(0..inputs.len()).chunk_by(|&a, &b| are_numbers(a) && are_numbers(b))
        {
            let features = run[0]..run[0] + run.len();
            match run.len() >= MANY_COUNTS && bag::density(x, &features) < 0.1 {
                true => bags.push(features),
                false => ordinary.extend(features),
            }
        }
        // The year and the day of the year repeat what the other parts of a date say.
        let is_used = |&at: &usize| {
            use DatePart::{Day, DayOfYear, Year};
            !matches!(inputs[at].encoding, Encoding::Date(Year | DayOfYear | Day))
        };
        ordinary.retain(is_used);
        let columns = ordinary.par_chunk_by(|&a, &b| inputs[a].column == inputs[b].column);
        let part = |at: usize, parts: usize| {
            let cells = x.iter().map(|row| row.get(at)).collect();
            run.check().map(|()| {
                if inputs[at].is_nominal() {
                    Part::labels(at, cells)
                } else {
                    Part::number(at, cells, parts)
                }
            })
        };
        let parts = columns.flat_map_iter(|own| own.iter().map(|&at| part(at, own.len())));
        let mut parts: Vec<Part> = parts.collect::<Result<_>>()?;
        // Marks and pairs of words would group texts by their turns of phrase, not by their subjects.
        let is_word = |at: usize| match &encoder.inputs()[at].encoding {
            Encoding::Has(term) => !term.contains(' ') && term.contains(char::is_alphanumeric),
            _ => true,
        };
        for features in bags {
            parts.extend(Bag::fit(x, features, is_word, purpose, run)?.map(Part::Bag));
        }
        // An extreme cell must not make a cluster of its own, nor drown every other anomaly.
        let reach = if purpose == Purpose::Clusters { 2.5 } else { 8.0 };
        ensure!(!parts.is_empty(), Input, "the rows have nothing by which to be compared");
        Ok(Self { parts, reach })
    }

    /// The coordinates of a point.
    pub fn dimensions(&self) -> usize {
        self.parts.iter().map(Part::width).sum()
    }

    /// Each part, and its coordinates.
    pub fn parts(&self) -> impl Iterator<Item = (&Part, Range<usize>)> {
        self.parts.iter().scan(0, |end, part| {
            *end += part.width();
            Some((part, *end - part.width()..*end))
        })
    }

    fn write(&self, row: Row, point: &mut [f64]) {
        for (part, coordinates) in self.parts() {
            let out = &mut point[coordinates];
            match part {
                Part::Number { feature, centre, scale } => {
                    let gap = (row.get(*feature) - centre) / scale / self.reach;
                    out[0] = if gap.is_nan() { 0.0 } else { self.reach * soften(gap) };
                }
                Part::Labels { feature, levels } => {
                    levels
                        .binary_search(&level(row.get(*feature)))
                        .iter()
                        .for_each(|&at| out[at] = LABEL_WEIGHT);
                }
                Part::Bag(bag) => bag.write(row, out),
            }
        }
    }

    /// The cell of a part's feature that has these coordinates. A bag has none.
    pub(crate) fn cell(&self, part: &Part, coordinates: &[f64]) -> f64 {
        match part {
            Part::Number { centre, scale, .. } => {
                let cell = centre + scale * self.reach * harden(coordinates[0] / self.reach);
                // Rounding must not turn a zero into a tiny number.
                if cell.abs() < 1e-12 * centre.abs() { 0.0 } else { cell }
            }
            Part::Labels { levels, .. } => {
                let found =
                    levels.iter().zip(coordinates).find(|own| *own.1 > 0.0 && *own.0 < u32::MAX);
                found.map_or(f64::NAN, |own| f64::from(*own.0))
            }
            Part::Bag(_) => f64::NAN,
        }
    }

    /// The coordinates of some rows, one after another.
    pub fn place(&self, x: &Matrix, run: &Run) -> Result<Vec<f64>> {
        let dimensions = self.dimensions();
        check_memory("the table of coordinates", 8.0 * x.rows() as f64 * dimensions as f64)?;
        let mut cells = vec![0.0; x.rows() * dimensions];
        cells.par_chunks_mut(256 * dimensions).enumerate().try_for_each(|(block, points)| {
            let points = (256 * block..).zip(points.chunks_mut(dimensions));
            run.check().map(|()| points.for_each(|(row, point)| self.write(x.row(row), point)))
        })?;
        Ok(cells)
    }

    /// What `work` makes of the points of all the rows, a block at a time.
    pub(crate) fn each<T>(
        &self,
        x: &Matrix,
        run: &Run,
        work: impl Fn(Points) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(x.rows());
        for start in (0..x.rows()).step_by(BLOCK_ROWS) {
            let cells = self.place(&x.slice(start..x.rows().min(start + BLOCK_ROWS)), run)?;
            all.extend(work(Points::new(&cells, self.dimensions())?)?);
        }
        Ok(all)
    }

    /// Checks one that came from a file, for rows of so many features.
    pub fn validate(&self, features: usize) -> Result<()> {
        let is_valid = |part: &Part| {
            part.features().end <= features
                && match part {
                    Part::Number { centre, scale, .. } => centre.is_finite() && *scale > 0.0,
                    Part::Labels { levels, .. } => !levels.is_empty(),
                    Part::Bag(bag) => bag.is_valid(),
                }
        };
        let is_whole = !self.parts.is_empty() && (1.0..100.0).contains(&self.reach);
        intact(is_whole && self.parts.iter().all(is_valid), "its coordinates make no sense")
    }
}

/// Itself up to one, and then growing as its logarithm.
fn soften(value: f64) -> f64 {
    if value.abs() <= 1.0 { value } else { (1.0 + value.abs().min(f64::MAX).ln()).copysign(value) }
}

fn harden(value: f64) -> f64 {
    if value.abs() <= 1.0 { value } else { (value.abs() - 1.0).exp().copysign(value) }
}
