//! Exact nearest neighbours: a k-d tree in few dimensions, else a vectorised scan.
//!
//! Both rank by the same double-precision distance and give ties to the earlier point, so the
//! answer depends neither on the method nor on which queries are asked together.

mod scan;
mod tree;

use std::collections::BinaryHeap;

use gumption_core::{Result, Run};

use crate::vector::sum_pairs;

/// How far apart two points are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// The length of the straight line.
    Euclidean,
    /// The sum of the absolute differences.
    Manhattan,
}

impl Metric {
    /// What one coordinate adds to [`Metric::rank`].
    #[inline(always)]
    fn term(self, difference: f64) -> f64 {
        if self == Self::Euclidean { difference * difference } else { difference.abs() }
    }

    /// A number that sorts as the distance does.
    #[inline(always)]
    fn rank(self, a: &[f64], b: &[f64]) -> f64 {
        match self {
            Self::Euclidean => sum_pairs(a, b, |a, b| (a - b) * (a - b)),
            Self::Manhattan => sum_pairs(a, b, |a, b| (a - b).abs()),
        }
    }
}

/// A point near a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    /// Its place among the points.
    pub index: u32,
    /// Its distance from the query.
    pub distance: f64,
}

/// The nearest points so far, by the bits of their rank, which sort as the rank does.
struct Nearest {
    heap: BinaryHeap<(u64, u32)>,
    wanted: usize,
    /// No point of a higher rank can join.
    limit: f64,
}

impl Nearest {
    fn new(wanted: usize) -> Self {
        Self { heap: BinaryHeap::with_capacity(wanted), wanted, limit: f64::INFINITY }
    }

    #[inline(always)]
    fn offer(&mut self, rank: f64, index: u32) {
        if rank > self.limit {
            return;
        }
        let entry = (rank.to_bits(), index);
        if self.heap.len() < self.wanted {
            self.heap.push(entry);
        } else if let Some(mut worst) = self.heap.peek_mut().filter(|worst| entry < **worst) {
            *worst = entry;
        }
        if let Some(worst) = self.heap.peek().filter(|_| self.heap.len() == self.wanted) {
            self.limit = f64::from_bits(worst.0);
        }
    }

    fn finish(self, metric: Metric, out: &mut Vec<Neighbour>) {
        let mut entries = self.heap.into_vec();
        entries.sort_unstable();
        out.extend(entries.into_iter().map(|(bits, index)| {
            let rank = f64::from_bits(bits);
            let distance = if metric == Metric::Euclidean { rank.sqrt() } else { rank };
            Neighbour { index, distance }
        }));
    }
}

#[derive(Debug, Clone)]
enum Method {
    Tree(tree::Tree),
    Scan(scan::Scan),
}

/// What speeds up the search of some points, which the caller keeps.
#[derive(Debug, Clone)]
pub struct Index {
    dimensions: usize,
    metric: Metric,
    method: Method,
}

impl Index {
    /// Indexes finite points of at least one dimension, given one after another.
    pub fn new(points: &[f64], dimensions: usize, metric: Metric, run: &Run) -> Result<Self> {
        let method = if Self::uses_tree(points.len() / dimensions, dimensions) {
            Method::Tree(tree::Tree::new(points, dimensions, run)?)
        } else {
            Method::Scan(scan::Scan::new(points, dimensions, metric))
        };
        Ok(Self { dimensions, metric, method })
    }

    /// Whether a tree is the faster: the points it visits about double with each dimension.
    pub fn uses_tree(points: usize, dimensions: usize) -> bool {
        dimensions <= 12 && points >= 128 << dimensions
    }

    /// The `k` nearest of the indexed points (or all, if fewer) to each query, nearest first.
    pub fn search(&self, points: &[f64], queries: &[f64], k: usize) -> Vec<Neighbour> {
        let Self { dimensions, metric, .. } = *self;
        let k = k.min(points.len() / dimensions);
        let mut out = Vec::with_capacity(queries.len() / dimensions * k);
        let batch = if matches!(self.method, Method::Tree(_)) { tree::BATCH } else { scan::BATCH };
        for queries in queries.chunks(batch * dimensions) {
            let mut found: Vec<_> = queries.chunks(dimensions).map(|_| Nearest::new(k)).collect();
            match &self.method {
                Method::Tree(tree) => tree.search(metric, queries, &mut found),
                Method::Scan(scan) => scan.search(metric, points, queries, &mut found),
            }
            found.into_iter().for_each(|nearest| nearest.finish(metric, &mut out));
        }
        out
    }
}
