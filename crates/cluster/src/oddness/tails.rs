//! How rare each cell of a row is among the examples, whatever the other cells are.

use std::ops::Range;

use crate::{Part, Space};

/// Most rows of a table with many labels have some rare one, so a label counts for less than a number.
const LABEL_WEIGHT: f64 = 0.25;

#[derive(Debug, Clone)]
enum Spread {
    /// The distinct values, ascending; and the surprise below the first, at it, after it, and so on.
    Numbers(Vec<f64>, Vec<f64>),
    /// The surprise of each label, and then of any other.
    Labels(Vec<f64>),
}

#[derive(Debug, Clone)]
pub struct Tails(Vec<(Range<usize>, Spread)>);

fn label(coordinates: &[f64]) -> usize {
    coordinates.iter().position(|&own| own > 0.0).unwrap_or(coordinates.len())
}

impl Tails {
    pub fn new(space: &Space, examples: &[f64]) -> Self {
        let points = examples.chunks_exact(space.dimensions());
        let count = points.len();
        let surprise = |as_extreme: usize| ((count + 1) as f64 / (as_extreme + 1) as f64).ln();
        let spread = |part: &Part, at: Range<usize>| match part {
            Part::Number { .. } | Part::Bag(_) => {
                let mut cells: Vec<f64> = points.clone().map(|point| point[at.start]).collect();
                cells.sort_unstable_by(f64::total_cmp);
                let (mut surprises, mut below) = (vec![surprise(0)], 0);
                for run in cells.chunk_by(|a, b| a == b) {
                    let (from, to) = (count - below, below + run.len());
                    surprises.extend([to.min(from), to.min(count - to)].map(surprise));
                    below = to;
                }
                cells.dedup();
                let weight = if cells.len() > 2 { 1.0 } else { LABEL_WEIGHT };
                Spread::Numbers(cells, surprises.iter().map(|own| weight * own).collect())
            }
            Part::Labels { .. } => {
                let mut counts = vec![0; at.len() + 1];
                points.clone().for_each(|point| counts[label(&point[at.clone()])] += 1);
                Spread::Labels(counts.into_iter().map(|own| LABEL_WEIGHT * surprise(own)).collect())
            }
        };
        Self(space.parts().map(|(part, at)| (at.clone(), spread(part, at))).collect())
    }

    /// For each part, minus the logarithm of the share of the examples that are as extreme.
    pub fn surprises(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(at, spread)| match spread {
            Spread::Numbers(values, surprises) => {
                let below = values.partition_point(|&own| own < point[at.start]);
                surprises[2 * below + usize::from(values.get(below) == Some(&point[at.start]))]
            }
            Spread::Labels(surprises) => surprises[label(&point[at.clone()])],
        })
    }
}
