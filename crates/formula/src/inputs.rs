//! From a matrix to the numbers that a formula reads: levels as flags, gaps filled, columns screened.

use gumption_core::{Result, Run, random::SliceRandom};
use gumption_model::{Dataset, Feature, Row};
use serde::{Deserialize, Serialize};

use crate::{fit::Points, search::range};

/// The most inputs among which the search chooses.
const MOST_INPUTS: usize = 24;
/// The most levels of one category that get a flag.
const MOST_LEVELS: usize = 12;
/// The rows, and the cells, on which inputs are described and screened.
const SCREEN_ROWS: usize = 4096;
const SCREEN_CELLS: usize = 1 << 22;
/// More rows than this change no constant in a digit that is printed.
const MOST_ROWS: usize = 1 << 18;

/// One number that a formula may read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// The column of the matrix.
    pub feature: usize,
    /// If it is a category, the level for which it is 1. For any other, or none, it is 0.
    pub level: Option<u32>,
    /// What stands in for a missing number: the median.
    pub fill: f64,
    /// Its least and greatest value in training.
    pub range: [f64; 2],
}

impl Variable {
    /// Its value in a row.
    pub fn of(&self, row: Row) -> f64 {
        match (row.get(self.feature), self.level) {
            (cell, Some(level)) => f64::from(cell == f64::from(level)),
            (cell, None) if cell.is_finite() => cell,
            _ => self.fill,
        }
    }
}

/// The variables that one column offers.
fn offered(data: &Dataset, feature: usize, rows: &[u32]) -> Vec<Variable> {
    let cells = rows.iter().map(|&row| data.x.row(row as usize).get(feature));
    let mut cells = Vec::from_iter(cells.filter(|cell| cell.is_finite()));
    cells.sort_unstable_by(f64::total_cmp);
    if cells.first() == cells.last() {
        return Vec::new();
    }
    let number = Variable { feature, level: None, fill: cells[cells.len() / 2], range: [0.0, 1.0] };
    if data.signature.features[feature] == Feature::Number {
        return vec![number];
    }
    let mut levels = Vec::from_iter(cells.chunk_by(|a, b| a == b));
    levels.sort_by_key(|own| std::cmp::Reverse(own.len()));
    // Of two levels, one flag tells both.
    levels.truncate(if levels.len() == 2 { 1 } else { MOST_LEVELS });
    let common = levels.into_iter().filter(|own| own.len() >= 2 + rows.len() / 200);
    common.map(|own| Variable { level: Some(own[0] as u32), fill: 0.0, ..number.clone() }).collect()
}

/// Forward selection by steps: each input in turn is the one whose bins best explain what is left.
fn screened(all: Vec<Variable>, data: &Dataset, rows: &[u32], run: &Run) -> Result<Vec<Variable>> {
    const BINS: usize = 6;
    let bins_of = |values: Vec<f64>, count: usize| {
        let mut sorted = values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let place = |value: &f64| {
            sorted.partition_point(|own| own < value) + sorted.partition_point(|own| own <= value)
        };
        Vec::from_iter(values.iter().map(|own| place(own) * count / (2 * values.len())))
    };
    let ranks = bins_of(rows.iter().map(|&row| data.y[row as usize]).collect(), rows.len());
    let mut left = Vec::from_iter(ranks.iter().map(|&own| own as f64 - rows.len() as f64 / 2.0));
    let mut waiting = Vec::new();
    for variable in all {
        run.check()?;
        let values = rows.iter().map(|&row| variable.of(data.x.row(row as usize)));
        waiting.push((bins_of(values.collect(), BINS), variable));
    }
    let mut chosen = Vec::new();
    while chosen.len() < MOST_INPUTS {
        run.check()?;
        let totals = |bins: &[usize]| {
            let mut totals = [(0.0, 1e-9); BINS];
            bins.iter()
                .zip(&left)
                .for_each(|(&bin, y)| totals[bin] = (totals[bin].0 + y, totals[bin].1 + 1.0));
            totals
        };
        let gains = waiting
            .iter()
            .map(|own| totals(&own.0).iter().map(|(sum, count)| sum * sum / count).sum());
        let best = gains
            .enumerate()
            .max_by(|a: &(usize, f64), b| a.1.total_cmp(&b.1))
            .map_or(0, |own| own.0);
        let (bins, variable) = waiting.swap_remove(best);
        let totals = totals(&bins);
        left.iter_mut().zip(bins).for_each(|(y, bin)| *y -= totals[bin].0 / totals[bin].1);
        chosen.push(variable);
    }
    chosen.sort_by_key(|own| (own.feature, own.level));
    Ok(chosen)
}

fn shuffled(rows: &[u32], most: usize, run: &Run) -> Vec<u32> {
    rows.to_vec().partial_shuffle(&mut run.rng(1), most).0.to_vec()
}

/// The variables among which the search is to choose.
pub(crate) fn variables_of(data: &Dataset, rows: &[u32], run: &Run) -> Result<Vec<Variable>> {
    let rows = shuffled(rows, (SCREEN_CELLS / data.ordinary().max(1)).clamp(256, SCREEN_ROWS), run);
    let mut variables = Vec::new();
    for feature in 0..data.ordinary() {
        run.check()?;
        variables.extend(offered(data, feature, &rows));
    }
    if variables.len() > MOST_INPUTS {
        screened(variables, data, &rows, run)
    } else {
        Ok(variables)
    }
}

/// The rows that are to be fitted, in random order. Notes the variables' ranges on them.
pub(crate) fn fitted_points(
    variables: &mut [Variable],
    data: &Dataset,
    rows: &[u32],
    run: &Run,
) -> Points {
    // Laying rows out, and a pass over them, must stay a small part of the time.
    let affordable = run
        .remaining()
        .map_or(f64::MAX, |left| 2e6 * left.as_secs_f64() / (4 + variables.len()) as f64);
    let mut rows = shuffled(rows, (affordable as usize).clamp(SCREEN_ROWS, MOST_ROWS), run);
    // A filled cell would hide an exact law, so rows with gaps are left out while enough remain.
    let enough = (rows.len() * 2 / 3).min(2000);
    for variable in &*variables {
        let is_whole = |&row: &u32| data.x.row(row as usize).get(variable.feature).is_finite();
        if (enough..rows.len()).contains(&rows.iter().filter(|own| is_whole(own)).count()) {
            rows.retain(is_whole);
        }
    }
    let points = points_of(variables, data, &rows);
    for (at, variable) in variables.iter_mut().enumerate() {
        variable.range = range((0..points.len()).map(|row| points.row(row)[at]));
    }
    points
}

pub(crate) fn points_of(variables: &[Variable], data: &Dataset, rows: &[u32]) -> Points {
    let cells = |&row: &u32| variables.iter().map(move |own| own.of(data.x.row(row as usize)));
    Points {
        width: variables.len(),
        cells: rows.iter().flat_map(cells).collect(),
        y: rows.iter().map(|&row| data.y[row as usize]).collect(),
        weights: rows.iter().map(|&row| data.weight(row)).collect(),
    }
}

/// The weighted standard deviation of the target over some rows; NaN if there are none.
pub fn spread(data: &Dataset, rows: &[u32]) -> f64 {
    points_of(&[], data, rows).moments()[1]
}
