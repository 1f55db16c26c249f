//! Mini-batch k-means: each centre is the running mean of the points that it has been given.
//!
//! Sculley (2010), "Web-scale k-means clustering". Time O(b·d·k) a batch of b points.

use gumption_core::{Result, Run, ensure, random::Rng};
use serde::Deserialize;

use super::{KMeans, Partition, Start, Weighted, best_of, nearest, nearest::Layout, seeding};
use crate::{
    Points,
    points::{draw, squared},
};

/// How k-means takes its mini-batches.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Batches {
    /// The points in each.
    pub size: usize,
    /// It ends after so many in which the smoothed inertia did not fall.
    pub patience: Option<usize>,
}

impl Default for Batches {
    fn default() -> Self {
        Self { size: 1024, patience: Some(10) }
    }
}

impl Batches {
    /// Moves centres towards one batch, and returns its inertia before they moved. `seen` is the
    /// weight that each has been given so far.
    pub fn learn(
        points: Points,
        weights: Option<&[f64]>,
        centres: &mut [f64],
        seen: &mut [f64],
    ) -> Result<f64> {
        let (batch, dimensions) = (Weighted { points, weights }, points.dimensions());
        ensure!(
            centres.len() == seen.len() * dimensions,
            Input,
            "the centres do not suit rows of {dimensions} columns"
        );
        let labels = nearest(Points::new(centres, dimensions)?, points, &Run::default())?;
        let inertia = batch.costs(centres, &labels).iter().sum();
        for (row, (point, label)) in points.rows().zip(labels).enumerate() {
            let (label, weight) = (label as usize, batch.weight(row));
            seen[label] += weight;
            let rate = if weight > 0.0 { weight / seen[label] } else { 0.0 };
            let centre = centres[label * dimensions..].iter_mut();
            centre.zip(point).for_each(|(own, cell)| *own += rate * (cell - *own));
        }
        Ok(inertia)
    }

    pub(super) fn fit(
        &self,
        settings: &KMeans,
        data: Weighted,
        least_move: f64,
        run: &Run,
    ) -> Result<Partition> {
        ensure!(self.size > 0, Usage, "a batch needs at least one row");
        let (points, rng) = (data.points, &mut run.rng(1));
        let (rows, size) = (points.count(), self.size.min(points.count()));
        let mut centres = start(settings, data, 3 * size.max(settings.clusters), run)?;
        let mut seen = vec![0.0; settings.clusters];
        let smoothing = (2.0 * size as f64 / (rows + 1) as f64).min(1.0);
        let (mut smoothed, mut lowest, mut waited, mut steps) = (None, f64::INFINITY, 0, 0);
        while steps < settings.passes.saturating_mul(rows) / size && !run.is_over() {
            steps += 1;
            let batch: Vec<u32> = (0..size).map(|_| rng.random_range(0..rows as u32)).collect();
            let before = centres.clone();
            let loss = data.with_rows(&batch, |own| {
                Self::learn(own.points, own.weights, &mut centres, &mut seen)
            })?;
            let now = smoothed.map_or(loss, |old: f64| old + smoothing * (loss - old));
            (smoothed, waited) = (Some(now), if now < lowest { 0 } else { waited + 1 });
            lowest = lowest.min(now);
            let is_still = least_move > 0.0 && squared(&before, &centres) <= least_move;
            if is_still || self.patience.is_some_and(|patience| waited >= patience) {
                break;
            }
        }
        let found = Points::new(&centres, points.dimensions())?;
        Ok(Partition { steps, ..Partition::around(found, points, data.weights, &Run::default())? })
    }
}

/// The best start on a sample.
fn start(settings: &KMeans, data: Weighted, sample: usize, run: &Run) -> Result<Vec<f64>> {
    if let Start::Given(centres) = &settings.start {
        return Ok(centres.clone());
    }
    data.with_rows(&draw(data.points.count(), sample, &mut run.rng(2)), |sample| {
        let has_weight = (0..sample.points.count()).any(|row| sample.weight(row) > 0.0);
        let sample = if has_weight { sample } else { data };
        let layout = Layout::new(sample.points, sample.points)?;
        let attempt = |run: &Run| {
            let centres = seeding::start(settings, sample, &layout, run)?;
            // A few passes over the sample do the work of many batches.
            Ok(super::lloyd::settle(sample, &layout, centres, 5, 0.0, run))
        };
        Ok(best_of(settings.tries, run, |own: &Partition| own.inertia, attempt)?.centres)
    })
}
