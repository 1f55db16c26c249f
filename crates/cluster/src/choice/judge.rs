//! One score for clusters of any shape and number, on a sample whose every pair is measured.
//!
//! The silhouette (Rousseeuw, 1987) alone prefers two round clusters. So it is added to the same
//! measure along the densest paths, which follows any shape, and to the modularity (Newman and
//! Girvan, 2004) of the links between nearest neighbours, which rewards finer clusters.
//! Time and memory O(m²) for m points.

use gumption_core::{Result, Run, vectorized};
use serde::Serialize;

use crate::{Distance, NOISE, Points, density::spanning_tree, hierarchy::all_pairs};

/// The neighbours to which each point is linked.
const LINKS: usize = 10;
/// What a link costs if it crosses to another cluster, or if it starts from noise. One that stays gains 1.
const CROSSING_COST: f64 = 1.0;
const NOISE_COST: f64 = 0.3;
/// With less, many short arcs of a ring would beat the ring.
const SEPARATION_WEIGHT: f64 = 1.5;
/// The neighbours by which density is judged.
const CORE: usize = 5;
/// A score shrinks if less than this share of the points lies outside the largest cluster.
const FAIR_REST: f64 = 0.15;

/// How good some clusters are. Noise has a silhouette and a separation of zero.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Quality {
    /// What clusterings are ranked by: a weighted sum of the three measures.
    pub score: f64,
    /// How much nearer rows are to their own cluster than to the next, from -1 to 1.
    pub silhouette: f64,
    /// The same by the widest gap on the best path between two rows. Near 0, clusters touch.
    pub separation: f64,
    /// The share of links to nearest neighbours that stay in a cluster, beyond chance, less a
    /// charge for those that cross to another and for noise.
    pub cohesion: f64,
}

pub struct Judge {
    count: usize,
    straight: Vec<f32>,
    by_path: Vec<f32>,
    links: Vec<(u32, u32)>,
}

impl Judge {
    pub fn new(points: Points, run: &Run) -> Result<Self> {
        let count = points.count();
        let (mut straight, mut by_path) = (vec![0.0; count * count], vec![0.0; count * count]);
        let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b)));
        for ((a, b), distance) in pairs.zip(all_pairs(points, Distance::Euclidean, run)?) {
            (straight[a * count + b], straight[b * count + a]) = (distance as f32, distance as f32);
        }
        let tree = spanning_tree(points, CORE.min(count / 4).max(1), run)?.0;
        let (starts, mut order) = (tree.starts(), vec![0; count]);
        (0..count).for_each(|point| order[starts[point]] = point);
        for merge in &tree.merges {
            let [first, second] =
                merge.parts.map(|own| &order[starts[own as usize]..][..tree.size(own)]);
            for (a, b) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
                (by_path[a * count + b], by_path[b * count + a]) =
                    (merge.height as f32, merge.height as f32);
            }
        }
        let listed = LINKS.min(count / 8).max(1) + 1;
        let lists = points.neighbours(points, listed, run)?;
        let links = (0..).zip(lists.chunks(listed)).flat_map(|(from, list)| {
            list.iter()
                .filter(move |own| own.index != from)
                .take(listed - 1)
                .map(move |own| (from, own.index))
        });
        Ok(Self { count, straight, by_path, links: links.collect() })
    }

    /// Only the first labels count: those of its own points.
    pub fn quality(&self, labels: &[u32]) -> Quality {
        let (labels, count) = (&labels[..self.count], self.count as f64);
        let sizes = super::sizes(labels);
        if sizes.iter().filter(|&&size| size > 0).count() < 2 {
            return Quality::default();
        }
        let (silhouette, separation) = rayon::join(
            || silhouette(&self.straight, labels, &sizes),
            || silhouette(&self.by_path, labels, &sizes),
        );
        let value = |&(from, to): &(u32, u32)| match [from, to].map(|own| labels[own as usize]) {
            [NOISE, _] => -NOISE_COST,
            [_, NOISE] => 0.0,
            [from, to] => {
                if from == to {
                    1.0
                } else {
                    -CROSSING_COST
                }
            }
        };
        let shares = sizes.iter().map(|&size| size as f64 / count);
        let kept = self.links.iter().map(value).sum::<f64>() / self.links.len() as f64;
        let cohesion = kept - shares.clone().map(|share| share * share).sum::<f64>();
        let rest = shares.clone().sum::<f64>() - shares.fold(0.0, f64::max);
        let score = (silhouette + SEPARATION_WEIGHT * separation + cohesion)
            * (rest / FAIR_REST).min(1.0).sqrt();
        Quality { score, silhouette, separation, cohesion }
    }
}

vectorized! {
    fn silhouette(distances: &[f32], labels: &[u32], sizes: &[usize]) -> f64 {
        let count = labels.len();
        let mut sums = vec![0.0f32; sizes.len() * count];
        for (row, &label) in distances.chunks(count).zip(labels).filter(|own| *own.1 != NOISE) {
            sums[label as usize * count..].iter_mut().zip(row).for_each(|(sum, own)| *sum += own);
        }
        let mut total = 0.0;
        for (point, own) in labels.iter().map(|&own| own as usize).enumerate() {
            let Some(&size @ 2..) = sizes.get(own) else { continue };
            let within = sums[own * count + point] / (size - 1) as f32;
            let others = (0..sizes.len()).filter(|&other| other != own && sizes[other] > 0);
            let next = others.map(|other| sums[other * count + point] / sizes[other] as f32).fold(f32::MAX, f32::min);
            total += f64::from((next - within) / next.max(within).max(f32::MIN_POSITIVE));
        }
        total / count as f64
    }
}
