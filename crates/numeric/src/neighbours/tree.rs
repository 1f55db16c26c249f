//! A k-d tree, split at the median of the widest coordinate.
//!
//! Friedman, Bentley and Finkel (1977), "An algorithm for finding best matches in logarithmic
//! expected time". Building takes O(d·n log n).

use gumption_core::{Result, Run, vectorized};

use super::{Metric, Nearest};

/// The points of a leaf are measured together, one in each lane.
const LEAF: usize = 32;
/// The queries that are put in order together.
pub const BATCH: usize = 1 << 14;
/// The widest coordinate is judged on about this many points.
const SAMPLE: usize = 32;

/// Node `i` has children `2i + 1` and `2i + 2`, which each take half of its points.
#[derive(Debug, Clone)]
pub struct Tree {
    dimensions: usize,
    /// A coordinate and its threshold; for a leaf, where it starts in `leaves`.
    splits: Vec<(usize, f64)>,
    /// For each leaf, each coordinate of its points.
    leaves: Vec<[f64; LEAF]>,
    /// The first places of the points, leaf by leaf.
    order: Vec<u32>,
}

impl Tree {
    pub fn new(points: &[f64], dimensions: usize, run: &Run) -> Result<Self> {
        let count = points.len() / dimensions;
        let cell = |point: u32, j: usize| points[point as usize * dimensions + j];
        let mut splits = vec![(0, 0.0); 2 * count.div_ceil(LEAF).next_power_of_two()];
        let mut leaves = Vec::new();
        let mut keyed: Vec<(f64, u32)> = (0..count as u32).map(|point| (0.0, point)).collect();
        let mut waiting = vec![(0, &mut keyed[..])];
        while let Some((node, members)) = waiting.pop() {
            if members.len() <= LEAF {
                splits[node].0 = leaves.len();
                leaves.extend((0..dimensions).map(|j| {
                    std::array::from_fn(|at| members.get(at).map_or(0.0, |own| cell(own.1, j)))
                }));
                continue;
            }
            run.check()?;
            let widths = (0..dimensions).map(|j| {
                let sample = members.iter().step_by(members.len().div_ceil(SAMPLE));
                let (low, high) = sample.fold((f64::MAX, f64::MIN), |(low, high), member| {
                    (low.min(cell(member.1, j)), high.max(cell(member.1, j)))
                });
                (j, high - low)
            });
            let widest = widths.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(j, _)| j);
            members.iter_mut().for_each(|member| member.0 = cell(member.1, widest));
            let half = members.len() / 2;
            members.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
            splits[node] = (widest, members[half].0);
            let (low, high) = members.split_at_mut(half);
            waiting.extend([(2 * node + 1, low), (2 * node + 2, high)]);
        }
        let order: Vec<u32> = keyed.into_iter().map(|member| member.1).collect();
        Ok(Self { dimensions, splits, leaves, order })
    }

    pub fn search(&self, metric: Metric, queries: &[f64], found: &mut [Nearest]) {
        let (gaps, point) = (&mut vec![0.0; self.dimensions], &mut vec![0.0; self.dimensions]);
        let query = |at: usize| &queries[at * self.dimensions..][..self.dimensions];
        // Queries that are near each other find their leaves still in the cache.
        let mut turns = Vec::from_iter((0..found.len()).map(|at| (self.home(query(at)), at)));
        turns.sort_unstable();
        for (_, at) in turns {
            let mut walk =
                Walk { tree: self, metric, query: query(at), gaps, point, nearest: &mut found[at] };
            walk.visit(0, 0, self.order.len());
        }
    }

    /// The node, at or just above the leaves, in which a query lies.
    fn home(&self, query: &[f64]) -> usize {
        let (mut node, mut fewest) = (0, self.order.len());
        while fewest > LEAF {
            let (j, threshold) = self.splits[node];
            (node, fewest) = (2 * node + 1 + usize::from(query[j] >= threshold), fewest / 2);
        }
        node
    }
}

vectorized! {
    /// Writes a lower bound on the rank of each point of a leaf. Returns a bit for each within the limit.
    fn measure(metric: Metric, leaf: &[[f64; LEAF]], query: &[f64], limit: f64, bounds: &mut [f64; LEAF]) -> u32 {
        *bounds = match metric {
            Metric::Euclidean => lower_bounds(leaf, query, |gap| gap * gap),
            Metric::Manhattan => lower_bounds(leaf, query, f64::abs),
        };
        // Passing through memory keeps the loops above in whole vectors.
        let bounds = std::hint::black_box(bounds);
        (0..LEAF).fold(0, |near, at| near | u32::from(bounds[at] <= limit) << at)
    }
}

/// [`Metric::rank`] adds in another order, so it can round to a little less than these sums.
#[inline(always)]
fn lower_bounds(leaf: &[[f64; LEAF]], query: &[f64], term: impl Fn(f64) -> f64) -> [f64; LEAF] {
    let mut sums = [0.0; LEAF];
    for (cells, own) in leaf.iter().zip(query) {
        for at in 0..LEAF {
            sums[at] += term(cells[at] - own);
        }
    }
    for sum in &mut sums {
        *sum *= 1.0 - 1e-13;
    }
    sums
}

struct Walk<'a> {
    tree: &'a Tree,
    metric: Metric,
    query: &'a [f64],
    /// What each coordinate adds to the rank of the nearest corner of the current cell.
    gaps: &'a mut [f64],
    /// Room for one point of a leaf.
    point: &'a mut [f64],
    nearest: &'a mut Nearest,
}

impl Walk<'_> {
    fn visit(&mut self, node: usize, start: usize, count: usize) {
        let Tree { dimensions, splits, leaves, order } = self.tree;
        if count <= LEAF {
            let (leaf, mut bounds) = (&leaves[splits[node].0..][..*dimensions], [0.0; LEAF]);
            let mut near = measure(self.metric, leaf, self.query, self.nearest.limit, &mut bounds);
            near &= u32::MAX >> (LEAF - count);
            while near != 0 {
                let at = near.trailing_zeros() as usize;
                if bounds[at] <= self.nearest.limit {
                    self.point.iter_mut().zip(leaf).for_each(|(cell, cells)| *cell = cells[at]);
                    self.nearest.offer(self.metric.rank(self.point, self.query), order[start + at]);
                }
                near &= near - 1;
            }
            return;
        }
        let ((j, threshold), half) = (splits[node], count / 2);
        let (low, high) = ((2 * node + 1, start, half), (2 * node + 2, start + half, count - half));
        let (near, far) = if self.query[j] < threshold { (low, high) } else { (high, low) };
        self.visit(near.0, near.1, near.2);
        let outer =
            std::mem::replace(&mut self.gaps[j], self.metric.term(self.query[j] - threshold));
        if self.gaps.iter().sum::<f64>() <= self.nearest.limit {
            self.visit(far.0, far.1, far.2);
        }
        self.gaps[j] = outer;
    }
}
