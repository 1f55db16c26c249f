//! Methods that stand for each cluster by its centre: k-means, in full or by mini-batches, and
//! repeated bisection.

mod batches;
mod bisect;
mod lloyd;
mod nearest;
mod seeding;

use gumption_core::{Result, Run, ensure, random::mix};
use rayon::prelude::*;
use serde::Deserialize;

use crate::{Points, points::squared};
pub use batches::Batches;
pub use bisect::{Bisecting, Bisection, Splits};
use nearest::Layout;
pub use nearest::{distances, nearest};

/// Where the centres start.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    /// At points that are far from each other, by greedy k-means++.
    #[default]
    Spread,
    /// At any points.
    Random,
    /// At these places.
    Given(Vec<f64>),
}

/// The settings of k-means.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KMeans {
    /// The number of centres.
    pub clusters: usize,
    /// Where they start.
    pub start: Start,
    /// The starts, of which the best is kept.
    pub tries: usize,
    /// The most passes over the points.
    pub passes: usize,
    /// It ends once the squared moves add up to this share of a column's mean variance.
    pub tolerance: f64,
    /// With these, centres learn from a few points at a time.
    pub batches: Option<Batches>,
}

/// Centres, and the points that are nearest to each.
#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    /// One after another.
    pub centres: Vec<f64>,
    /// Each point's centre.
    pub labels: Vec<u32>,
    /// The weighted sum of the squared distances from the points to their centres.
    pub inertia: f64,
    /// The passes or batches that it took.
    pub steps: usize,
}

impl Partition {
    fn new(data: Weighted, centres: Vec<f64>, labels: Vec<u32>, steps: usize) -> Self {
        let inertia = data.costs(&centres, &labels).iter().sum();
        Self { centres, labels, inertia, steps }
    }

    /// Gives each point to the nearest of some centres.
    pub fn around(
        centres: Points,
        points: Points,
        weights: Option<&[f64]>,
        run: &Run,
    ) -> Result<Self> {
        points.check_weights(weights)?;
        let labels = nearest(centres, points, run)?;
        Ok(Self::new(Weighted { points, weights }, centres.cells().into(), labels, 0))
    }
}

#[derive(Debug, Clone, Copy)]
struct Weighted<'a> {
    points: Points<'a>,
    weights: Option<&'a [f64]>,
}

impl Weighted<'_> {
    #[inline(always)]
    fn weight(self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Each point's part of the inertia.
    fn costs(self, centres: &[f64], labels: &[u32]) -> Vec<f64> {
        let (points, centres) = (self.points, self.points.among(centres));
        let cost = |(row, &label): (usize, &u32)| {
            self.weight(row) * squared(points.row(row), centres.row(label as usize))
        };
        labels.par_iter().with_min_len(4096).enumerate().map(cost).collect()
    }

    /// The mean variance of the columns, judged on some thousands of rows.
    fn variance(self) -> f64 {
        let points = self.points;
        let rows =
            Vec::from_iter((0..points.count() as u32).step_by(points.count().div_ceil(4096)));
        let sample = points.select(&rows);
        let mean = points.among(&sample).mean();
        points.among(&sample).rows().map(|row| squared(row, &mean)).sum::<f64>()
            / sample.len() as f64
    }

    /// Does `work` on a copy of some rows.
    fn with_rows<T>(self, rows: &[u32], work: impl FnOnce(Weighted) -> T) -> T {
        let cells = self.points.select(rows);
        let weights =
            self.weights.map(|all| Vec::from_iter(rows.iter().map(|&row| all[row as usize])));
        work(Weighted { points: self.points.among(&cells), weights: weights.as_deref() })
    }
}

impl KMeans {
    /// The usual settings for so many clusters.
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            start: Start::Spread,
            tries: 1,
            passes: 300,
            tolerance: 1e-4,
            batches: None,
        }
    }

    /// Finds centres. If the run ends after they have started, they stay where they have got to.
    pub fn fit(&self, points: Points, weights: Option<&[f64]>, run: &Run) -> Result<Partition> {
        let Self { clusters, tries, passes, tolerance, .. } = *self;
        points.require_room_for(clusters)?;
        points.check_weights(weights)?;
        ensure!(tries > 0 && passes > 0, Usage, "the starts and the passes must be 1 or more");
        ensure!(tolerance >= 0.0, Usage, "the tolerance must be zero or more, not {tolerance}");
        let mut reach = points;
        if let Start::Given(centres) = &self.start {
            let (columns, cells) = (points.dimensions(), clusters * points.dimensions());
            ensure!(
                centres.len() == cells,
                Usage,
                "the start must be {clusters} rows of {columns}"
            );
            reach = Points::new(centres, columns)?;
        }
        let data = Weighted { points, weights };
        let least_move = if tolerance > 0.0 { tolerance * data.variance() } else { 0.0 };
        if let Some(batches) = &self.batches {
            return batches.fit(self, data, least_move, run);
        }
        let layout = Layout::new(points, reach)?;
        best_of(
            tries,
            run,
            |own: &Partition| own.inertia,
            |run| {
                let centres = seeding::start(self, data, &layout, run)?;
                Ok(lloyd::settle(data, &layout, centres, passes, least_move, run))
            },
        )
    }
}

/// The result with the least loss among several attempts, each with a seed of its own. Those that
/// fail count only if all do.
pub(crate) fn best_of<T: Send>(
    tries: usize,
    run: &Run,
    loss: impl Fn(&T) -> f64 + Sync,
    attempt: impl Fn(&Run) -> Result<T> + Sync,
) -> Result<T> {
    let results =
        (0..tries).into_par_iter().map(|at| attempt(&run.with_seed(mix(run.seed(), at as u64))));
    let best = results.reduce_with(|first, second| match (&first, &second) {
        (Ok(a), Ok(b)) if loss(b) < loss(a) => second,
        (Err(_), Ok(_)) => second,
        _ => first,
    });
    best.unwrap_or(Err(gumption_core::Error::Stopped))
}
