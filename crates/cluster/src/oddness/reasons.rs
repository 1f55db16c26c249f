//! Shares out a row's score among its columns.

use std::ops::Range;

use gumption_core::{Result, Run};
use gumption_model::Matrix;
use gumption_numeric::neighbours::Neighbour;
use rayon::prelude::*;

use super::{Detector, Sign};
use crate::{Part, Points, points::squared};

const MOST_REASONS: usize = 3;
/// After the first, a reason must have this share of the first's.
const WORTH_NAMING: f64 = 0.35;

/// One thing that makes a row odd.
#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    /// A feature, or all those of a text.
    pub features: Range<usize>,
    /// Its part in the row's oddness, from 0 to 1.
    pub share: f64,
    /// The median or commonest cell of other rows there. NaN if that is missing.
    pub usual: f64,
    /// Whether those are the nearest rows, because the cell is odd only beside theirs.
    pub is_local: bool,
}

impl Detector {
    /// For each row, the few things that most make it odd, the chief first.
    pub fn reasons(&self, x: &Matrix, run: &Run) -> Result<Vec<Vec<Reason>>> {
        let examples = self.examples()?;
        let of_part = |(part, at)| self.usual(part, &at, examples.first(1001).rows());
        let typical: Vec<f64> = self.space.parts().map(of_part).collect();
        self.space.each(x, run, |points| {
            let ((lists, listed), signs) =
                (self.neighbours(points, run)?, self.signs_of(points, run)?);
            let rows = lists.par_chunks(listed).zip(signs).enumerate();
            rows.map(|(row, (list, signs))| {
                run.check()
                    .map(|()| self.explain(points.row(row), &signs, examples, &list[1..], &typical))
            })
            .collect()
        })
    }

    /// The median number or the commonest label that some points have.
    fn usual<'a>(
        &self,
        part: &Part,
        at: &Range<usize>,
        points: impl Iterator<Item = &'a [f64]>,
    ) -> f64 {
        let mut cells: Vec<f64> =
            points.map(|own| self.space.cell(part, &own[at.clone()])).collect();
        cells.sort_by(f64::total_cmp);
        let commonest =
            cells.chunk_by(|a, b| a.to_bits() == b.to_bits()).max_by_key(|run| run.len());
        commonest.filter(|_| at.len() > 1).map_or(cells[cells.len() / 2], |run| run[0])
    }

    fn explain(
        &self,
        point: &[f64],
        signs: &[f64],
        examples: Points,
        near: &[Neighbour],
        typical: &[f64],
    ) -> Vec<Reason> {
        let near = || near.iter().map(|own| examples.row(own.index as usize));
        let parts: Vec<_> = self.space.parts().collect();
        let by_part = |of: &dyn Fn(Range<usize>) -> f64| {
            Vec::from_iter(parts.iter().map(|own| of(own.1.clone())))
        };
        let mut shares = vec![0.0; parts.len()];
        for (sign, score) in self.methods().zip(signs) {
            let amounts = match sign {
                Sign::Neighbours => by_part(&|at| {
                    near().map(|own| squared(&own[at.clone()], &point[at.clone()])).sum()
                }),
                Sign::Isolation => {
                    let savings = self.forest.savings(point);
                    by_part(&|at| savings[at].iter().sum::<f64>().max(0.0))
                }
                // A typical cell has a surprise of under two.
                Sign::Tails => self.tails().surprises(point).map(|own| own.powi(3)).collect(),
            };
            // A method speaks as loudly as it finds the row odd.
            let voice = sign.weight() * score.max(0.01) / amounts.iter().sum::<f64>().max(1e-300);
            shares.iter_mut().zip(amounts).for_each(|(share, amount)| *share += voice * amount);
        }
        let mut order = Vec::from_iter((0..parts.len()).filter(|&at| shares[at] > 0.0));
        order.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let reason = |&at: &usize| {
            let (part, coordinates) = &parts[at];
            let own = &point[coordinates.clone()];
            let differing =
                near().filter(|other| squared(own, &other[coordinates.clone()]) > 0.1).count();
            let is_local = own[0].abs() < 2.5 && 3 * differing > 2 * near().len();
            let usual = if is_local { self.usual(part, coordinates, near()) } else { typical[at] };
            Reason {
                features: part.features(),
                share: shares[at] / shares.iter().sum::<f64>(),
                usual,
                is_local,
            }
        };
        let named = order
            .iter()
            .take(MOST_REASONS)
            .filter(|&&at| shares[at] >= WORTH_NAMING * shares[order[0]]);
        named.map(reason).collect()
    }
}
