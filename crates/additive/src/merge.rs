//! Joins a column's cells into fewer, for the sides of a pair or for a shape short enough to print.

use crate::grid::Grid;

/// The cells in the order along which they may be joined. A number's missing cell stays apart.
fn in_order(grid: &Grid, table: &[f32]) -> Vec<usize> {
    let (cells, scores) = (grid.weights.len(), table.len() / grid.weights.len());
    let mut order: Vec<usize> = (usize::from(!grid.is_nominal())..cells).collect();
    if grid.is_nominal() {
        let size = |s: usize| {
            (0..cells).map(move |c| grid.weights[c] * f64::from(table[c * scores + s]).powi(2))
        };
        let widest = (0..scores).max_by(|&a, &b| size(a).sum::<f64>().total_cmp(&size(b).sum()));
        let value = |cell: usize| table[cell * scores + widest.unwrap_or(0)];
        order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
    }
    order
}

/// The new place of each cell, given runs of cells that become one.
fn places<'a>(grid: &Grid, runs: impl Iterator<Item = &'a [usize]>) -> Vec<u32> {
    let mut places = vec![0; grid.weights.len()];
    for (place, run) in (u32::from(!grid.is_nominal())..).zip(runs) {
        run.iter().for_each(|&cell| places[cell] = place);
    }
    places
}

/// At most `most` cells of about equal weight.
pub fn by_weight(grid: &Grid, table: &[f32], most: usize) -> Vec<u32> {
    let order = in_order(grid, table);
    let total: f64 = order.iter().map(|&cell| grid.weights[cell]).sum();
    let (mut parts, mut before) = (vec![0; grid.weights.len()], 0.0);
    for (at, &cell) in order.iter().enumerate() {
        let middle = (before + grid.weights[cell] / 2.0) / total;
        parts[cell] =
            if order.len() <= most { at } else { ((middle * most as f64) as usize).min(most - 1) };
        before += grid.weights[cell];
    }
    places(grid, order.chunk_by(|&a, &b| parts[a] == parts[b]))
}

/// At most `most` cells that keep the shape, by Ward's method. Steps whose joining would add less
/// than `negligible` to the weighted squared error are joined too.
pub fn by_shape(grid: &Grid, table: &[f32], most: usize, negligible: f64) -> Vec<u32> {
    struct Run {
        cells: Vec<usize>,
        weight: f64,
        means: Vec<f64>,
    }
    let scores = table.len() / grid.weights.len();
    let runs = in_order(grid, table).into_iter().map(|cell| Run {
        cells: vec![cell],
        weight: grid.weights[cell] + 1e-9,
        means: table[cell * scores..][..scores].iter().map(|&value| value.into()).collect(),
    });
    let mut runs: Vec<Run> = runs.collect();
    let cost = |pair: &[Run]| {
        let squares = pair[0].means.iter().zip(&pair[1].means).map(|(a, b)| (a - b).powi(2));
        squares.sum::<f64>() / (pair[0].weight.recip() + pair[1].weight.recip())
    };
    while let Some((at, cost)) =
        runs.windows(2).map(cost).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
        && (runs.len() > most || cost < negligible)
    {
        let (next, run) = (runs.remove(at + 1), &mut runs[at]);
        run.weight += next.weight;
        let share = next.weight / run.weight;
        run.means.iter_mut().zip(next.means).for_each(|(own, next)| *own += share * (next - *own));
        run.cells.extend(next.cells);
    }
    places(grid, runs.iter().map(|run| &run.cells[..]))
}
