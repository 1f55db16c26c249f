//! The distance of every pair of points, each summed in the order of its coordinates.

use gumption_core::{Error, Result, Run, check_memory, ensure, vectorized};
use gumption_numeric::vector::dot;
use rayon::prelude::*;
use serde::Deserialize;

use crate::Points;

const LANES: usize = 32;
/// The rows that share one trip through the points.
const BAND: usize = 16;

/// How far apart two points are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    /// The length of the straight line.
    #[serde(alias = "l2")]
    Euclidean,
    /// The sum of the absolute differences.
    #[serde(alias = "cityblock", alias = "l1")]
    Manhattan,
    /// One less the cosine of their angle.
    Cosine,
}

pub fn check_room(count: usize) -> Result<()> {
    check_memory(
        &format!("the distance of every pair of {count} rows"),
        4.0 * (count as f64).powi(2),
    )
    .map_err(|cause| {
        Error::Unsupported(format!(
            "{cause}\nhelp: take a sample, or use single linkage, k-means or HDBSCAN"
        ))
    })
}

/// The first point's distance from each later one, then the second's, and so on.
pub fn all_pairs(points: Points, distance: Distance, run: &Run) -> Result<Vec<f64>> {
    let (count, dimensions) = (points.count(), points.dimensions());
    check_room(count)?;
    let mut panels = vec![[0.0; LANES]; count.div_ceil(LANES) * dimensions];
    for (row, point) in points.rows().enumerate() {
        let length = if distance == Distance::Cosine { dot(point, point).sqrt() } else { 1.0 };
        ensure!(
            length > 0.0,
            Input,
            "row {} is all zeros, and has no cosine with any other",
            row + 1
        );
        let panel = panels[row / LANES * dimensions..].iter_mut();
        panel.zip(point).for_each(|(lanes, cell)| lanes[row % LANES] = cell / length);
    }
    let mut distances = vec![0.0; count * (count - 1) / 2];
    let mut rest = &mut distances[..];
    let mut rows: Vec<&mut [f64]> =
        (1..count).rev().filter_map(|later| rest.split_off_mut(..later)).collect();
    rows.par_chunks_mut(BAND).with_max_len(1).enumerate().try_for_each(|(band, rows)| {
        run.check().map(|()| fill(distance, &panels, dimensions, band * BAND, rows))
    })?;
    Ok(distances)
}

#[inline(always)]
fn sums(panel: &[[f64; LANES]], point: &[f64], term: impl Fn(f64) -> f64) -> [f64; LANES] {
    let mut sums = [0.0; LANES];
    for (cells, own) in panel.iter().zip(point) {
        for lane in 0..LANES {
            sums[lane] += term(cells[lane] - own);
        }
    }
    sums
}

vectorized! {
    fn fill(distance: Distance, panels: &[[f64; LANES]], dimensions: usize, first: usize, rows: &mut [&mut [f64]]) {
        let point = |row: usize| panels[row / LANES * dimensions..][..dimensions].iter().map(move |own| own[row % LANES]);
        let band: Vec<f64> = (first..first + rows.len()).flat_map(point).collect();
        for (at, panel) in panels.chunks_exact(dimensions).enumerate().skip(first / LANES) {
            for ((row, out), point) in (first..).zip(rows.iter_mut()).zip(band.chunks_exact(dimensions)) {
                let found = match distance {
                    Distance::Manhattan => sums(panel, point, f64::abs),
                    _ => sums(panel, point, |gap| gap * gap),
                };
                let skipped = (row + 1).saturating_sub(at * LANES);
                let cells = out[(at * LANES).saturating_sub(row + 1)..].iter_mut().zip(&found[skipped..]);
                match distance {
                    Distance::Euclidean => cells.for_each(|(out, sum)| *out = sum.sqrt()),
                    Distance::Manhattan => cells.for_each(|(out, sum)| *out = *sum),
                    Distance::Cosine => cells.for_each(|(out, sum)| *out = sum / 2.0),
                }
            }
        }
    }
}
