//! Signs that a score will not hold: a column that gives the target away, rows in time order, copies.
//!
//! The first two ask how alike the targets of neighbouring rows are, in the order of a column or of the
//! file, against two rows taken at random. This is the idea of Chatterjee (2021), "A new
//! coefficient of correlation": it detects any dependence, monotone or not.

use std::collections::HashSet;

use gumption_core::{
    Run,
    random::{SliceRandom, mix},
};
use gumption_model::{Dataset, Task};
use rayon::prelude::*;

const FEWEST_ROWS: usize = 50;
const MOST_ROWS: usize = 4000;
/// Wide tables are judged on fewer rows, and the widest not at all.
const MOST_CELLS: usize = 2_000_000;
/// A column gives the target away if its neighbours differ less than this share of chance.
const LEAKING_CLASSES: f64 = 0.03;
const LEAKING_RANKS: f64 = 0.001;
/// Rows are ordered if neighbours differ less than this share of chance, by a clear margin.
const ORDERED: f64 = 0.8;

/// The features from any one of which the target can be read almost without error.
pub fn giveaways(data: &Dataset, run: &Run) -> Vec<usize> {
    let mut rows: Vec<u32> = (0..data.rows() as u32).collect();
    let wanted = MOST_ROWS.min(MOST_CELLS / data.ordinary().max(1));
    let rows = rows.partial_shuffle(&mut run.rng(1), wanted).0;
    let (x, targets) =
        (data.x.select(rows), Targets::new(data, rows.iter().map(|&row| row as usize)));
    let limit = if data.task() == Task::Regression { LEAKING_RANKS } else { LEAKING_CLASSES };
    let gives_away = |&column: &usize| {
        let mut cells: Vec<(f64, usize)> = x.iter().map(|row| row.get(column)).zip(0..).collect();
        // Ties keep their random order.
        cells.sort_by(|a, b| a.0.total_cmp(&b.0));
        targets.unlikeness(cells.iter().map(|cell| cell.1)) < limit
    };
    let columns = if rows.len() >= FEWEST_ROWS { 0..data.ordinary() } else { 0..0 };
    columns.into_par_iter().filter(gives_away).collect()
}

/// Whether neighbouring rows of the file resemble each other, other than by being sorted by target.
pub fn rows_are_ordered(data: &Dataset) -> bool {
    // Short runs from all through the file.
    const RUN: usize = 200;
    let stride = RUN * data.rows().div_ceil(5 * MOST_ROWS);
    let rows = (0..data.rows()).filter(|row| row % stride < RUN);
    let targets = Targets::new(data, rows);
    let count = targets.values.len();
    let is_sorted = match data.task() {
        Task::Regression => data.y.is_sorted() || data.y.iter().rev().is_sorted(),
        Task::Classes(classes) => data.y.chunk_by(|a, b| a == b).count() <= 3 * classes,
    };
    let noise = 4.0 / (count as f64 * targets.chance.min(1.0)).sqrt();
    count >= FEWEST_ROWS && !is_sorted && targets.unlikeness(0..count) < ORDERED.min(1.0 - noise)
}

/// The share of rows that repeat an earlier one, if many different rows do and chance is not why.
pub fn copied_share(data: &Dataset) -> Option<f64> {
    const MOST_HASHED_CELLS: usize = 20_000_000;
    if data.rows() < FEWEST_ROWS || data.x.values().len() > MOST_HASHED_CELLS {
        return None;
    }
    let digest = |row: usize| {
        let mut digest = data.y[row].to_bits();
        data.x
            .row(row)
            .for_each(|column, cell| digest = mix(digest ^ cell.to_bits(), column as u64));
        (digest, row)
    };
    let mut rows: Vec<(u64, usize)> = (0..data.rows()).into_par_iter().map(digest).collect();
    rows.par_sort_unstable();
    let runs = rows.chunk_by(|a, b| a.0 == b.0);
    let (distinct, repeated) =
        (runs.clone().count(), runs.clone().filter(|run| run.len() > 1).count());
    // Rows of a few small categories repeat by nature; rows with a measurement or a text do not.
    let sample: Vec<usize> = runs.take(200).map(|run| run[0].1).collect();
    let is_measured = |column: usize| {
        let cells = sample.iter().map(|&row| data.x.row(row).get(column).to_bits());
        4 * cells.collect::<HashSet<_>>().len() > 3 * sample.len()
    };
    let is_rich = || !data.terms.is_empty() || (0..data.x.columns()).any(is_measured);
    let is_copied = 10 * repeated > distinct && sample.len() >= 20 && is_rich();
    is_copied.then(|| 1.0 - distinct as f64 / data.rows() as f64)
}

/// Classes, or the ranks of numbers, with how much two rows at random differ.
struct Targets {
    values: Vec<f64>,
    are_classes: bool,
    chance: f64,
}

impl Targets {
    fn new(data: &Dataset, rows: impl Iterator<Item = usize>) -> Self {
        let mut values: Vec<f64> = rows.map(|row| data.y[row]).collect();
        let (mut sorted, count) = (values.clone(), values.len() as f64);
        sorted.sort_unstable_by(f64::total_cmp);
        let are_classes = data.task() != Task::Regression;
        let chance = if are_classes {
            1.0 - sorted
                .chunk_by(|a, b| a == b)
                .map(|run| (run.len() as f64 / count).powi(2))
                .sum::<f64>()
        } else {
            values
                .iter_mut()
                .for_each(|value| *value = sorted.partition_point(|other| other < value) as f64);
            let mean = values.iter().sum::<f64>() / count;
            2.0 * values.iter().map(|rank| (rank - mean).powi(2)).sum::<f64>() / count
        };
        Self { values, are_classes, chance }
    }

    /// How much neighbours in this order differ, as a share of chance; NaN if no two rows do.
    fn unlikeness(&self, order: impl Iterator<Item = usize> + Clone) -> f64 {
        let pairs = order.clone().zip(order.skip(1)).map(|(a, b)| self.values[a] - self.values[b]);
        let total: f64 =
            pairs.map(|gap| if self.are_classes { f64::from(gap != 0.0) } else { gap * gap }).sum();
        // Few rows of a rare class could stand together by luck.
        let is_telling = self.chance * self.values.len() as f64 >= 10.0;
        if is_telling { total / (self.values.len() - 1) as f64 / self.chance } else { f64::NAN }
    }
}
