//! Agglomerative clustering: join the two nearest clusters until there is one.

mod chain;
mod pairs;

use gumption_core::{Result, Run, ensure};
use serde::{Deserialize, Serialize};

use crate::{Points, density::spanning_tree, points::renumber, sets::Sets};
pub use pairs::Distance;
pub(crate) use pairs::all_pairs;

/// How far apart two clusters are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Linkage {
    /// As their nearest points.
    Single,
    /// As their furthest points.
    Complete,
    /// As their points on average.
    Average,
    /// As their two parts on average, whatever their sizes.
    Weighted,
    /// By the inertia that joining them would add.
    Ward,
}

/// Two clusters that become one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Merge {
    /// Of `n` points, each is the cluster of its own number, and merge `m` makes cluster `n + m`.
    pub parts: [u32; 2],
    /// How far apart they are.
    pub height: f64,
    /// Their points.
    pub size: u32,
}

/// All the merges of some points, from the lowest up, as in SciPy's linkage matrix.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Dendrogram {
    /// One fewer than the points.
    pub merges: Vec<Merge>,
}

impl Linkage {
    /// Joins points. All but Euclidean single linkage keep the distance of every pair, and refuse if
    /// that would not fit in memory.
    pub fn of_points(self, points: Points, distance: Distance, run: &Run) -> Result<Dendrogram> {
        let is_euclidean = distance == Distance::Euclidean;
        ensure!(
            is_euclidean || self != Self::Ward,
            Usage,
            "Ward's linkage needs Euclidean distance"
        );
        if is_euclidean && self == Self::Single {
            return Ok(spanning_tree(points, 1, run)?.0);
        }
        chain::join(self, all_pairs(points, distance, run)?, points.count(), run)
    }

    /// Joins things whose distances are given: the first's from each later one, then the second's, and so on.
    pub fn of_distances(self, distances: &[f64], run: &Run) -> Result<Dendrogram> {
        let count = (2 * distances.len()).isqrt() + 1;
        let is_whole = count * (count - 1) / 2 == distances.len();
        ensure!(is_whole, Input, "{} distances are not one for each pair", distances.len());
        Points::new(distances, 1)?;
        ensure!(distances.iter().all(|&own| own >= 0.0), Input, "a distance is below zero");
        pairs::check_room(count)?;
        chain::join(self, distances.into(), count, run)
    }
}

impl Dendrogram {
    /// From a tree of edges: two points, and the height at which their clusters merge.
    pub(crate) fn of_edges(mut edges: Vec<(u32, u32, f64)>) -> Self {
        edges.sort_by(|a, b| a.2.total_cmp(&b.2));
        let count = edges.len() as u32 + 1;
        let (sets, mut merges) = (Sets::new(count as usize), Vec::with_capacity(edges.len()));
        let mut clusters: Vec<(u32, u32)> = (0..count).map(|point| (point, 1)).collect();
        for (name, (a, b, height)) in (count..).zip(edges) {
            let roots = [a, b].map(|point| sets.find(point));
            let [first, second] = roots.map(|root| clusters[root as usize]);
            let size = first.1 + second.1;
            sets.join(a, b);
            clusters[sets.find(a) as usize] = (name, size);
            merges.push(Merge {
                parts: [first.0.min(second.0), first.0.max(second.0)],
                height,
                size,
            });
        }
        Self { merges }
    }

    /// The points in a cluster.
    pub fn size(&self, cluster: u32) -> usize {
        (cluster as usize)
            .checked_sub(self.merges.len() + 1)
            .map_or(1, |at| self.merges[at].size as usize)
    }

    /// Each point's cluster when so many are left, numbered by their first points.
    pub fn cut(&self, clusters: usize) -> Vec<u32> {
        let count = self.merges.len() + 1;
        let mut labels = Vec::from_iter(0..2 * count as u32 - 1);
        for (at, merge) in
            self.merges[..count.saturating_sub(clusters.max(1))].iter().enumerate().rev()
        {
            merge.parts.iter().for_each(|&part| labels[part as usize] = labels[count + at]);
        }
        labels.truncate(count);
        renumber(&mut labels);
        labels
    }

    /// Where each cluster starts when the points are lined up so that no branches cross.
    pub fn starts(&self) -> Vec<usize> {
        let count = self.merges.len() + 1;
        let mut starts = vec![0; 2 * count - 1];
        for (at, Merge { parts: [first, second], .. }) in self.merges.iter().enumerate().rev() {
            starts[*first as usize] = starts[count + at];
            starts[*second as usize] = starts[count + at] + self.size(*first);
        }
        starts
    }
}
