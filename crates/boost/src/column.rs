//! The codes of one input for the training rows. Those of a sparse table take room only where it does.

use std::ops::Range;

use gumption_core::{Result, Run};
use gumption_model::{Fold, bins::Binner};
use rayon::prelude::*;

/// An input is sparse if no more than this share of its rows differ from its commonest code.
pub const SPARSE_SHARE: f64 = 0.15;

#[derive(Debug)]
pub enum Column {
    Whole(Vec<u8>),
    /// The ascending rows whose code is not the `usual` one, with their codes.
    Listed {
        usual: u8,
        others: Vec<(u32, u8)>,
    },
}

impl Column {
    /// Those of some of a fold's features.
    pub fn all(fold: &Fold, binner: &Binner, features: &[usize], run: &Run) -> Result<Vec<Self>> {
        if !fold.data.x.is_sparse() {
            let codes = binner.codes(fold.data, fold.train, features, run)?;
            return Ok(codes.into_iter().map(Self::Whole).collect());
        }
        let (stored, mut places) = (fold.data.stored_cells(), vec![None; fold.data.x.columns()]);
        features.iter().enumerate().for_each(|(at, &feature)| places[feature] = Some(at));
        let mut cells = Vec::from_iter(features.iter().map(|&own| Vec::with_capacity(stored[own])));
        for (at, &row) in (0..).zip(fold.train) {
            fold.data.x.row(row as usize).for_each(|feature, cell| {
                if let Some(place) = places[feature] {
                    cells[place].push((at, binner.binnings[feature].code(cell)));
                }
            });
        }
        let column = |(mut others, &feature): (Vec<(u32, u8)>, &usize)| {
            let (usual, rows) = (binner.binnings[feature].code(0.0), fold.train.len());
            others.retain(|own| own.1 != usual);
            let is_sparse = others.len() as f64 <= SPARSE_SHARE * rows as f64;
            let listed = Self::Listed { usual, others };
            if is_sparse {
                return listed;
            }
            let mut codes = vec![0; rows];
            listed.spread(0, &mut codes);
            Self::Whole(codes)
        };
        run.check()?;
        Ok(cells.into_par_iter().zip(features).map(column).collect())
    }

    /// How many of so many rows have each code.
    pub fn counts(&self, rows: usize) -> [usize; 256] {
        let mut counts = [0; 256];
        match self {
            Self::Whole(codes) => codes.iter().for_each(|&code| counts[usize::from(code)] += 1),
            Self::Listed { usual, others } => {
                others.iter().for_each(|own| counts[usize::from(own.1)] += 1);
                counts[usize::from(*usual)] = rows - others.len();
            }
        }
        counts
    }

    /// Writes the codes of the rows from `first` on.
    pub fn spread(&self, first: usize, out: &mut [u8]) {
        match self {
            Self::Whole(codes) => out.copy_from_slice(&codes[first..][..out.len()]),
            Self::Listed { usual, .. } => {
                out.fill(*usual);
                let rows = first..first + out.len();
                self.for_each_other(rows, *usual, |row, code| out[row as usize] = code);
            }
        }
    }

    /// Visits the rows whose code is not the commonest one, counting from the first of `rows`.
    pub fn for_each_other(&self, rows: Range<usize>, mode: u8, mut visit: impl FnMut(u32, u8)) {
        match self {
            Self::Whole(codes) => (0..)
                .zip(&codes[rows])
                .filter(|own| *own.1 != mode)
                .for_each(|(row, &code)| visit(row, code)),
            Self::Listed { others, .. } => {
                let before = |end: usize| others.partition_point(|own| (own.0 as usize) < end);
                for &(row, code) in &others[before(rows.start)..before(rows.end)] {
                    visit(row - rows.start as u32, code);
                }
            }
        }
    }
}
