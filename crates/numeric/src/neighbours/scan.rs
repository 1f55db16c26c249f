//! A scan of all points in single precision that bounds each distance from below.
//!
//! Only the few points whose bound beats the current neighbours are measured exactly. Euclidean
//! bounds use |p − q|² = |p|² − 2p·q + |q|², one fused operation a coordinate. Time O(d·n) a query.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::{Metric, Nearest};
use crate::{
    panels::{LANES, Lanes, Measure, Panels, TILE, strips, tile},
    vector::{add_scaled, largest},
};

/// The queries that share one trip through memory.
pub const BATCH: usize = 40 * TILE;
/// The bytes of points that stay in the first-level cache while a batch passes over them.
const BLOCK_BYTES: usize = 20_000;
/// Covers what single precision loses to underflow.
const TINY: f64 = 1e-30;
/// Above the sum of any point, and below that of the padding in the last panel.
const NO_LIMIT: f32 = 1e37;

#[derive(Debug, Clone)]
pub struct Scan {
    /// Points are moved and scaled to lie about the origin, where rounding is least.
    centre: Vec<f64>,
    scale: f64,
    panels: Panels,
    /// Each point's own part of the bound.
    starts: Vec<Lanes>,
}

/// A point's own part of a bound: less than the true part by all the rounding that it can cause.
fn own_part(metric: Metric, moved: impl ExactSizeIterator<Item = f64>) -> f64 {
    let rounding = (moved.len() + 8) as f64 * 2.0 * f64::from(f32::EPSILON);
    let size: f64 = moved.map(|value| metric.term(value)).sum();
    size * (f64::from(metric == Metric::Euclidean) - rounding) - TINY
}

fn moved<'a>(
    point: &'a [f64],
    centre: &'a [f64],
    scale: f64,
) -> impl ExactSizeIterator<Item = f64> {
    point.iter().zip(centre).map(move |(value, centre)| (value - centre) * scale)
}

impl Scan {
    pub fn new(points: &[f64], dimensions: usize, metric: Metric) -> Self {
        let (rows, mut centre) = (points.chunks_exact(dimensions), vec![0.0; dimensions]);
        let sample = rows.clone().step_by(rows.len() / 1024 + 1);
        let share = 1.0 / sample.len() as f64;
        sample.for_each(|point| add_scaled(&mut centre, share, point));
        let scale = 1.0 / largest(points).max(TINY);
        let mut starts = vec![Lanes([f32::MAX; LANES]); rows.len().div_ceil(LANES)];
        let narrowed = rows.zip(bytemuck::cast_slice_mut::<_, f32>(&mut starts));
        let narrowed = narrowed.map(|(point, start)| {
            *start = own_part(metric, moved(point, &centre, scale)) as f32;
            moved(point, &centre, scale).map(|value| value as f32)
        });
        let panels = Panels::new(dimensions, narrowed);
        Self { centre, scale, panels, starts }
    }

    pub fn search(&self, metric: Metric, points: &[f64], queries: &[f64], found: &mut [Nearest]) {
        let factor = if metric == Metric::Euclidean { -2.0 } else { 1.0 };
        let (mut narrowed, mut own_parts) = (Vec::with_capacity(queries.len()), Vec::new());
        for query in queries.chunks(self.centre.len()) {
            let own = own_part(metric, moved(query, &self.centre, self.scale));
            // A query too far for single precision is measured exactly against every point.
            let (own, factor) = if own.abs() < 1e30 { (own, factor) } else { (f64::MIN, 0.0) };
            narrowed.extend(moved(query, &self.centre, self.scale).map(|v| (v * factor) as f32));
            own_parts.push(own);
        }
        let limits = vec![NO_LIMIT; found.len()];
        let batch =
            Batch { scan: self, metric, points, queries, narrowed, own_parts, limits, found };
        Arch::new().dispatch(batch);
    }
}

struct Batch<'a> {
    scan: &'a Scan,
    metric: Metric,
    points: &'a [f64],
    queries: &'a [f64],
    narrowed: Vec<f32>,
    own_parts: Vec<f64>,
    /// For each query, the highest sum that a better neighbour could have.
    limits: Vec<f32>,
    found: &'a mut [Nearest],
}

impl Batch<'_> {
    #[inline(always)]
    fn screen<S: Simd, const ROWS: usize>(&mut self, simd: S, first: usize, panels: Range<usize>) {
        let scan = self.scan;
        let measure =
            if self.metric == Metric::Euclidean { Measure::Dot } else { Measure::Absolute };
        for panel in panels {
            for strip in 0..strips::<S>() {
                let (rows, start) = (
                    &self.narrowed[first * scan.centre.len()..],
                    scan.starts[panel].strip::<S>(strip),
                );
                let sums =
                    tile::<S, ROWS>(simd, measure, scan.panels.panel(panel), strip, rows, start);
                let mut least = simd.splat_f32s(0.0);
                for (sums, &limit) in sums.iter().zip(&self.limits[first..first + ROWS]) {
                    let excess =
                        simd.sub_f32s(simd.min_f32s(sums[0], sums[1]), simd.splat_f32s(limit));
                    least = simd.min_f32s(least, excess);
                }
                if simd.reduce_min_f32s(least) < 0.0 {
                    for (query, sums) in (first..).zip(sums) {
                        if simd.reduce_min_f32s(simd.min_f32s(sums[0], sums[1]))
                            >= self.limits[query]
                        {
                            continue;
                        }
                        let offset = strip * LANES / strips::<S>();
                        self.refine(query, panel * LANES + offset, bytemuck::cast_slice(&sums));
                    }
                }
            }
        }
    }

    /// Measures exactly the points, from `first` on, whose sums are below the query's limit.
    #[inline(always)]
    fn refine(&mut self, query: usize, first: usize, sums: &[f32]) {
        let (dimensions, metric, limit) = (self.scan.centre.len(), self.metric, self.limits[query]);
        let mut hopeful = 0u32;
        for (lane, &sum) in sums.iter().enumerate() {
            hopeful |= u32::from(sum < limit) << lane;
        }
        while hopeful != 0 {
            let lane = hopeful.trailing_zeros() as usize;
            hopeful &= hopeful - 1;
            if sums[lane] < self.limits[query] {
                let point = &self.points[(first + lane) * dimensions..][..dimensions];
                let rank = metric.rank(point, &self.queries[query * dimensions..]);
                self.found[query].offer(rank, (first + lane) as u32);
                let scaled = self.found[query].limit * metric.term(self.scan.scale);
                self.limits[query] =
                    ((scaled - self.own_parts[query]) as f32).next_up().min(NO_LIMIT);
            }
        }
    }
}

impl WithSimd for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (count, queries) = (self.scan.starts.len(), self.found.len());
        let block = (BLOCK_BYTES / (self.scan.centre.len() * size_of::<Lanes>())).max(1);
        for start in (0..count).step_by(block) {
            let panels = start..count.min(start + block);
            for tile in 0..queries / TILE {
                self.screen::<S, TILE>(simd, tile * TILE, panels.clone());
            }
            for query in queries / TILE * TILE..queries {
                self.screen::<S, 1>(simd, query, panels.clone());
            }
        }
    }
}
