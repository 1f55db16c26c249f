//! Divisive clustering: split one cluster in two by k-means, until there are enough.
//!
//! Steinbach, Karypis and Kumar (2000), "A comparison of document clustering techniques".
//! Time O(n·d·log k) a pass if the splits are even.

use gumption_core::{Result, Run, ensure, random::mix};
use gumption_model::packed;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{KMeans, Partition, Start, Weighted};
use crate::{Points, points::squared};

/// The settings of divisive clustering.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bisecting {
    /// The number of clusters in the end, and how each split is made.
    pub means: KMeans,
    /// Whether the cluster with the most rows is split next, and not that with the most inertia.
    pub by_size: bool,
}

/// Splits in order. Split `s` keeps some of its parent's points, and makes the rest cluster `s + 1`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Splits {
    /// The cluster that each divides.
    pub parents: Vec<u32>,
    /// The two centres of each.
    #[serde(with = "packed")]
    pub halves: Vec<f64>,
}

/// Clusters, and the splits that made them.
#[derive(Debug, Clone)]
pub struct Bisection {
    /// The clusters.
    pub partition: Partition,
    /// The splits.
    pub splits: Splits,
}

impl Bisecting {
    /// Splits the points. There are fewer clusters than asked for if there are fewer distinct points.
    pub fn fit(&self, points: Points, weights: Option<&[f64]>, run: &Run) -> Result<Bisection> {
        points.require_room_for(self.means.clusters)?;
        ensure!(!matches!(self.means.start, Start::Given(_)), Usage, "splits take no given start");
        let (data, dimensions) = (Weighted { points, weights }, points.dimensions());
        let whole = KMeans { clusters: 1, ..self.means.clone() }.fit(points, weights, run)?;
        let (mut centres, mut labels, mut splits) =
            (whole.centres, whole.labels, Splits::default());
        let mut members = vec![Vec::from_iter(0..points.count() as u32)];
        let mut inertias = vec![whole.inertia];
        while members.len() < self.means.clusters {
            run.check()?;
            let need =
                |at: usize| if self.by_size { members[at].len() as f64 } else { inertias[at] };
            let open = (0..members.len()).filter(|&at| members[at].len() > 1 && inertias[at] > 0.0);
            let Some(parent) = open.max_by(|&a, &b| need(a).total_cmp(&need(b))) else { break };
            let (halves, costs) = data.with_rows(&members[parent], |own| -> Result<_> {
                let run = run.with_seed(mix(run.seed(), members.len() as u64));
                let halves = KMeans { clusters: 2, ..self.means.clone() }.fit(
                    own.points,
                    own.weights,
                    &run,
                )?;
                let costs = own.costs(&halves.centres, &halves.labels);
                Ok((halves, costs))
            })?;
            let mut sides = [(Vec::new(), 0.0), (Vec::new(), 0.0)];
            for ((&row, &side), cost) in members[parent].iter().zip(&halves.labels).zip(costs) {
                sides[side as usize].0.push(row);
                sides[side as usize].1 += cost;
            }
            if sides.iter().any(|side| side.0.is_empty()) {
                inertias[parent] = 0.0;
                continue;
            }
            let [kept, parted] = sides;
            parted.0.iter().for_each(|&row| labels[row as usize] = members.len() as u32);
            (members[parent], inertias[parent]) = kept;
            members.push(parted.0);
            inertias.push(parted.1);
            centres[parent * dimensions..][..dimensions]
                .copy_from_slice(&halves.centres[..dimensions]);
            centres.extend_from_slice(&halves.centres[dimensions..]);
            splits.parents.push(parent as u32);
            splits.halves.extend(halves.centres);
        }
        let partition = Partition::new(data, centres, labels, splits.parents.len());
        Ok(Bisection { partition, splits })
    }
}

impl Splits {
    /// Follows each point through the splits.
    pub fn assign(&self, points: Points) -> Result<Vec<u32>> {
        let dimensions = points.dimensions();
        let is_whole = self.halves.len() == 2 * dimensions * self.parents.len();
        ensure!(is_whole, Input, "the splits do not suit rows of {dimensions} columns");
        let follow = |point: &[f64]| {
            let splits = self.parents.iter().zip(self.halves.chunks_exact(2 * dimensions)).zip(1..);
            splits.fold(0, |label, ((&parent, halves), new)| {
                let (kept, parted) = halves.split_at(dimensions);
                if parent == label && squared(parted, point) < squared(kept, point) {
                    new
                } else {
                    label
                }
            })
        };
        Ok(points.cells().par_chunks(dimensions).with_min_len(1024).map(follow).collect())
    }

    /// The splits that make at most so many clusters.
    pub(crate) fn first(&self, clusters: usize, dimensions: usize) -> Self {
        let count = self.parents.len().min(clusters - 1);
        Self {
            parents: self.parents[..count].into(),
            halves: self.halves[..2 * count * dimensions].into(),
        }
    }
}
