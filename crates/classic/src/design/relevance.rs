//! Stretches the columns that say most about the target, for models that measure distances.
//!
//! A column's relevance is the share of the target's variance (for classes, of Gini impurity) that
//! eight bins of it explain, less what chance would. Time O(cells), on a sample of the rows.

use gumption_core::{Result, Run};
use gumption_model::Task;

use super::Design;

const BINS: usize = 8;
const SAMPLE_ROWS: usize = 5000;
/// A column that is useless alone may still matter with others, so it keeps this share of the mean.
const FLOOR: f64 = 0.1;

/// A factor for each column of the dense `cells`: its relevance to the power `strength / 2`.
pub(crate) fn relevance(
    design: &Design,
    task: Task,
    cells: &[f64],
    strength: f64,
    run: &Run,
) -> Result<Vec<f64>> {
    let dimensions = design.x.columns().max(1);
    if strength == 0.0 {
        return Ok(vec![1.0; dimensions]);
    }
    let rows: Vec<usize> =
        (0..design.y.len()).step_by(design.y.len().div_ceil(SAMPLE_ROWS)).collect();
    let ((mean, unit), outputs) = (design.target_moments(), task.outputs());
    let target = |row: usize| match task {
        Task::Regression => (0, (design.y[row] - mean) / unit),
        Task::Classes(_) => (design.y[row] as usize, 1.0),
    };
    // Each bin has its weight, then its weighted sum of each output.
    let add = |bin: &mut [f64], row: usize| {
        bin[0] += design.weights[row];
        bin[1 + target(row).0] += design.weights[row] * target(row).1;
    };
    let squares = |bin: &[f64]| bin[1..].iter().map(|sum| sum * sum).sum::<f64>() / bin[0];
    let mut whole = vec![0.0; 1 + outputs];
    rows.iter().for_each(|&row| add(&mut whole, row));
    let raw: f64 = rows.iter().map(|&row| design.weights[row] * target(row).1.powi(2)).sum();
    let total = (raw - squares(&whole)).max(1e-9 * whole[0]);

    let mut shares = Vec::with_capacity(dimensions);
    for j in 0..dimensions {
        run.check()?;
        let values: Vec<f64> = rows.iter().map(|row| cells[row * dimensions + j]).collect();
        let moment = |power| values.iter().map(|v| v.powi(power)).sum::<f64>() / rows.len() as f64;
        let (centre, deviation) = (moment(1), (moment(2) - moment(1).powi(2)).max(0.0).sqrt());
        let mut bins = vec![0.0; BINS * (1 + outputs)];
        for (&row, value) in rows.iter().zip(&values) {
            let bin =
                ((2.0 * (value - centre) / deviation + (BINS / 2) as f64) as usize).min(BINS - 1);
            add(&mut bins[bin * (1 + outputs)..], row);
        }
        let filled = bins.chunks(1 + outputs).filter(|bin| bin[0] > 0.0);
        let chance = (filled.clone().count() - 1) as f64 / rows.len() as f64;
        shares
            .push(((filled.map(squares).sum::<f64>() - squares(&whole)) / total - chance).max(0.0));
    }
    let mean = (shares.iter().sum::<f64>() / dimensions as f64).max(1e-9);
    Ok(shares.iter().map(|share| (share / mean + FLOOR).powf(strength / 2.0)).collect())
}
