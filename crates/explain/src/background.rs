//! What each column usually holds, with no trace of any one row.

use gumption_core::{
    Result,
    random::{self, SliceRandom},
};
use gumption_model::{Encoder, Encoding, Matrix, Row, file::intact, packed};
use serde::{Deserialize, Serialize};

const ROWS: usize = 100;
/// Percentiles are taken from a sample of about so many cells, but at most so many rows.
const SAMPLE_CELLS: usize = 1 << 19;
const SAMPLE_ROWS: usize = 4000;

/// Each column's percentiles, shuffled apart from the other columns' into made-up rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Background {
    pub(crate) rows: Matrix<'static>,
    /// The features that were ever missing, ascending.
    #[serde(with = "packed")]
    gaps: Vec<u32>,
}

/// Up to `most` of so many rows, one at random from each stretch.
pub(crate) fn spread_sample(rows: usize, most: usize) -> Vec<u32> {
    let count = rows.min(most);
    let pick = |at: usize| {
        let [start, end] = [at, at + 1].map(|at| at * rows / count);
        (start + random::hash(7, at as u32) as usize % (end - start)) as u32
    };
    (0..count).map(pick).collect()
}

impl Background {
    /// With its rows halved until it takes at most so many bytes in a file, or is down to three.
    pub fn within(mut self, bytes: usize) -> Self {
        while self.rows.rows() > 3 && gumption_model::file::size(&self) > bytes {
            self.rows = self.rows.select(&Vec::from_iter(0..self.rows.rows() as u32 / 2));
        }
        self
    }

    /// From some rows of features, of which there must be at least one.
    pub fn of(x: &Matrix, encoder: &Encoder) -> Self {
        // Any text would be some row's own, so the made-up rows have none.
        let (width, ordinary) =
            (x.columns(), encoder.terms().first().map_or(x.columns(), |own| own.features.start));
        let sample = x.select(&spread_sample(
            x.rows(),
            (SAMPLE_CELLS / ordinary.max(1)).clamp(ROWS, SAMPLE_ROWS),
        ));
        let mut columns = vec![Vec::new(); ordinary];
        for (row, cells) in sample.iter().enumerate() {
            cells.for_each(|feature, cell| {
                columns
                    .get_mut(feature)
                    .filter(|_| cell != 0.0)
                    .into_iter()
                    .for_each(|own| own.push((cell, row)))
            });
        }
        let (mut cells, mut rng) = (vec![Vec::new(); ROWS], random::generator(0));
        for group in encoder.groups().into_iter().filter(|group| group.start < ordinary) {
            let mut order = std::mem::take(&mut columns[group.start]);
            if order.is_empty() && group.len() == 1 {
                continue;
            }
            order.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (zeros, negatives) = (
                sample.rows() - order.len(),
                order.partition_point(|cell| cell.0.is_sign_negative()),
            );
            let zero_row = || sample.iter().position(|row| row.get(group.start) == 0.0);
            let zero_row = if group.len() > 1 { zero_row() } else { None };
            let mut ranks: Vec<usize> =
                (0..ROWS).map(|at| (2 * at + 1) * sample.rows() / (2 * ROWS)).collect();
            ranks.shuffle(&mut rng);
            for (cells, rank) in cells.iter_mut().zip(ranks) {
                let donor = match rank.checked_sub(negatives) {
                    None => Some(order[rank].1),
                    Some(above) if above < zeros => zero_row,
                    Some(_) => Some(order[rank - zeros].1),
                };
                let donated =
                    donor.iter().flat_map(|&row| group.clone().map(move |feature| (row, feature)));
                cells.extend(
                    donated.map(|(row, feature)| (feature as u32, sample.row(row).get(feature))),
                );
            }
        }
        let is_sparse = 3 * cells.iter().map(Vec::len).sum::<usize>() < ROWS * width;
        let mut rows = Matrix::empty(width, is_sparse || encoder.has_text());
        for cells in cells {
            let (features, values): (Vec<u32>, Vec<f64>) = cells.into_iter().unzip();
            rows.push(Row::Sparse(&features, &values));
        }
        let mut is_gap = vec![false; width];
        x.iter().for_each(|row| row.for_each(|feature, cell| is_gap[feature] |= cell.is_nan()));
        Self { rows, gaps: (0..width as u32).filter(|&feature| is_gap[feature as usize]).collect() }
    }

    /// A stand-in where nothing is known: every cell is zero, and any may be missing.
    pub fn unknown(encoder: &Encoder) -> Self {
        let mut rows = Matrix::empty(encoder.width(), true);
        (0..ROWS).for_each(|_| rows.push(Row::Sparse(&[], &[])));
        let can_miss =
            |&feature: &u32| encoder.inputs()[feature as usize].encoding != Encoding::Required;
        Self { rows, gaps: (0..encoder.width() as u32).filter(can_miss).collect() }
    }

    /// How far some rows are from the usual in one feature: the largest gap between the shares
    /// that are missing, at a level, or at most some number.
    pub fn distance(&self, x: &Matrix, feature: usize, is_nominal: bool) -> f64 {
        let sorted = |x: &Matrix| {
            let cells = x.iter().map(|row| row.get(feature) + 0.0).filter(|cell| !cell.is_nan());
            let mut cells: Vec<f64> = cells.collect();
            cells.sort_by(f64::total_cmp);
            (cells, x.rows() as f64)
        };
        let sides = [sorted(&self.rows), sorted(x)];
        let gap = |&value: &f64| {
            let [usual, own] = sides.each_ref().map(|(cells, rows)| {
                let below = if is_nominal { cells.partition_point(|&own| own < value) } else { 0 };
                (cells.partition_point(|&own| own <= value) - below) as f64 / rows
            });
            (usual - own).abs()
        };
        let [usual, own] = sides.each_ref().map(|(cells, rows)| cells.len() as f64 / rows);
        sides.iter().flat_map(|side| &side.0).map(gap).fold((usual - own).abs(), f64::max)
    }

    /// Its made-up rows.
    pub fn rows(&self) -> &Matrix<'static> {
        &self.rows
    }

    pub(crate) fn has_gaps(&self, feature: usize) -> bool {
        self.gaps.binary_search(&(feature as u32)).is_ok()
    }

    /// Checks one that came from a file.
    pub fn validate(&self, features: usize) -> Result<()> {
        intact(
            (1..=ROWS).contains(&self.rows.rows()) && self.rows.columns() == features,
            "its background does not fit",
        )
    }
}
