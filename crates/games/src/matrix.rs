//! Zero-sum games in which both players choose at once.

use gumption_core::{Result, Run, ensure};
use serde::Serialize;

const NEGLIGIBLE: f64 = 1e-11;

/// The best mixtures for both players.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Equilibrium {
    /// What the row player gets, on average.
    pub value: f64,
    /// How often to choose each row.
    pub rows: Vec<f64>,
    /// How often to choose each column.
    pub columns: Vec<f64>,
    /// The mean of what the two would gain by a best response, which only rounding keeps from zero.
    pub exploitability: f64,
}

/// Solves the game in which the column player pays the row player, by the simplex method.
pub fn solve_matrix(payoffs: &[Vec<f64>], run: &Run) -> Result<Equilibrium> {
    let (height, width) = (payoffs.len(), payoffs.first().map_or(0, Vec::len));
    ensure!(width > 0, Input, "the matrix has no payoffs");
    for (number, row) in (1..).zip(payoffs) {
        let length = row.len();
        ensure!(length == width, Input, "row {number} has {length} payoffs, and row 1 has {width}");
        let is_finite = row.iter().all(|own| own.abs() < 1e300);
        ensure!(is_finite, Input, "row {number} has a payoff that is missing or infinite");
    }
    // The value lies between these. A huge penalty that nobody need incur must not set the scale.
    let (row, floor) = safest((0..height).map(|at| -greatest(payoffs[at].iter().map(|own| -own))));
    let (column, loss) = safest((0..width).map(|at| -greatest(payoffs.iter().map(|row| row[at]))));
    let unit = -loss - floor;
    if unit == 0.0 {
        let only = |at, length| (0..length).map(|own| f64::from(own == at)).collect();
        let (rows, columns) = (only(row, height), only(column, width));
        return Ok(Equilibrium { value: floor + 0.0, rows, columns, exploitability: 0.0 });
    }

    // Maximise the sum of y, where no row pays more than 1 against y, and the value is 1 to 2.
    let line =
        |row: &Vec<f64>| row.iter().map(|own| (own - floor) / unit + 1.0).chain([1.0]).collect();
    let mut cells: Vec<Vec<f64>> = payoffs.iter().map(line).collect();
    cells.push((0..=width).map(|at| if at < width { -1.0 } else { 0.0 }).collect());
    // The variables are the columns, and then the rows' slacks.
    let (mut free, mut basic) = (Vec::from_iter(0..width), Vec::from_iter(width..width + height));
    let mut stalled = 0;
    loop {
        run.check()?;
        let gains = (0..width).filter(|&at| cells[height][at] < -NEGLIGIBLE);
        // Bland's rule is slow, but cannot go round in circles.
        let entering = match stalled > width + height {
            true => gains.min_by_key(|&at| free[at]),
            false => gains.min_by(|&a, &b| cells[height][a].total_cmp(&cells[height][b])),
        };
        let Some(column) = entering else { break };
        let Some(row) = leaving(&cells, column, (stalled > width + height).then_some(&basic))
        else {
            break;
        };
        stalled = if cells[row][width] < NEGLIGIBLE { stalled + 1 } else { 0 };
        pivot(&mut cells, row, column);
        std::mem::swap(&mut free[column], &mut basic[row]);
    }

    let mut weights = vec![0.0; width + height];
    basic
        .iter()
        .zip(&cells)
        .filter(|own| *own.0 < width)
        .for_each(|(&at, row)| weights[at] = row[width]);
    free.iter()
        .zip(&cells[height])
        .filter(|own| *own.0 >= width)
        .for_each(|(&at, &price)| weights[at] = price);
    let (columns, rows) = (mixture(&weights[..width]), mixture(&weights[width..]));
    let most = greatest(payoffs.iter().map(|row| mean(&columns, |at| row[at])));
    let least = -greatest((0..width).map(|column| -mean(&rows, |at| payoffs[at][column])));
    let exploitability = ((most - least) / 2.0).max(0.0);
    ensure!(
        exploitability <= 1e-6 * unit + 1e-12 * floor.abs(),
        Unsupported,
        "the payoffs differ too widely in size for the arithmetic to be trusted"
    );
    Ok(Equilibrium { value: (most + least) / 2.0, rows, columns, exploitability })
}

/// The choice whose worst payoff is best, and that payoff.
fn safest(worst: impl Iterator<Item = f64>) -> (usize, f64) {
    worst.enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).unwrap_or_default()
}

fn greatest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::NEG_INFINITY, f64::max)
}

fn mean(mixture: &[f64], payoff: impl Fn(usize) -> f64) -> f64 {
    mixture.iter().enumerate().map(|(at, share)| share * payoff(at)).sum()
}

fn mixture(weights: &[f64]) -> Vec<f64> {
    let kept = weights.iter().map(|&own| if own > 1e-15 { own } else { 0.0 });
    let total: f64 = kept.clone().sum();
    kept.map(|own| own / total).collect()
}

/// The row that first limits a column. Ties go to the largest pivot, or to the lowest `variables`.
fn leaving(cells: &[Vec<f64>], column: usize, variables: Option<&Vec<usize>>) -> Option<usize> {
    let limiting = (0..cells.len() - 1).filter(|&at| cells[at][column] > 100.0 * NEGLIGIBLE);
    let ratio = |at: usize| cells[at][cells[at].len() - 1].max(0.0) / cells[at][column];
    let least = -greatest(limiting.clone().map(|at| -ratio(at)));
    let slack = NEGLIGIBLE / greatest(limiting.clone().map(|at| cells[at][column]));
    let tied = limiting.filter(|&at| ratio(at) <= least + slack);
    match variables {
        Some(variables) => tied.min_by_key(|&at| variables[at]),
        None => tied.max_by(|&a, &b| cells[a][column].total_cmp(&cells[b][column])),
    }
}

fn pivot(cells: &mut [Vec<f64>], row: usize, column: usize) {
    let mut line = std::mem::take(&mut cells[row]);
    let pivot = std::mem::replace(&mut line[column], 1.0);
    line.iter_mut().for_each(|cell| *cell /= pivot);
    for other in cells.iter_mut().filter(|own| !own.is_empty()) {
        let factor = std::mem::take(&mut other[column]);
        other.iter_mut().zip(&line).for_each(|(cell, step)| *cell -= factor * step);
    }
    cells[row] = line;
}
