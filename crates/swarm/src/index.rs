//! Exact nearest neighbours for a crowd that moves: a k-d tree, searched by a leaf at a time.
//!
//! Splits are at medians, so the cost does not depend on how the crowd bunches. The eight agents
//! of a leaf search together, one in each vector lane, and meet a few other leaves. After a step the
//! boxes are only fitted again, in linear time; the tree is built anew once they have grown loose.

use crate::{
    Agent,
    lanes::{LANES, Lanes, Vectors},
    settings::MOST_NEIGHBOURS,
};

/// Fewer agents than this are not worth another thread.
const ONE_THREAD: usize = 2048;
/// How much the leaves may grow before building again is cheaper than searching them.
const SLACK: f32 = 1.2;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Bounds {
    low: [f32; 2],
    high: [f32; 2],
}

impl Bounds {
    fn of(agents: &[Agent]) -> Self {
        let points = agents.iter().map(|own| Self { low: own.position, high: own.position });
        points.reduce(Self::joined).unwrap_or_default()
    }

    fn joined(self, other: Self) -> Self {
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        Self {
            low: [0, 1].map(|axis| lesser(self.low[axis], other.low[axis])),
            high: [0, 1].map(|axis| greater(self.high[axis], other.high[axis])),
        }
    }

    fn sides(self) -> [f32; 2] {
        [0, 1].map(|axis| self.high[axis] - self.low[axis])
    }

    #[inline(always)]
    fn squared_distances(&self, points: &Vectors) -> Lanes {
        let nearest = Vectors(
            points.0.max(self.low[0]).min(self.high[0]),
            points.1.max(self.low[1]).min(self.high[1]),
        );
        (nearest - *points).dot(nearest - *points)
    }
}

/// The agents under a node's first child.
fn first_half(agents: usize) -> usize {
    agents.div_ceil(LANES) / 2 * LANES
}

fn both<A: Send, B: Send>(
    agents: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if agents > ONE_THREAD { rayon::join(first, second) } else { (first(), second()) }
}

fn partition(agents: &mut [Agent]) {
    let (count, half) = (agents.len(), first_half(agents.len()));
    if half > 0 {
        let [width, height] = Bounds::of(agents).sides();
        let axis = usize::from(height > width);
        agents.select_nth_unstable_by(half, |a, b| a.position[axis].total_cmp(&b.position[axis]));
        let (first, second) = agents.split_at_mut(half);
        both(count, || partition(first), || partition(second));
    }
}

/// Fits the boxes of a subtree, and says how loose its leaves are beside their `built` sizes.
fn fit(agents: &[Agent], nodes: &mut [Bounds], built: &[f32]) -> f32 {
    let half = first_half(agents.len());
    if half == 0 {
        nodes[0] = Bounds::of(agents);
        return size(nodes[0]) / built[0];
    }
    let (first, second) = nodes[1..].split_at_mut(2 * half / LANES - 1);
    let (a, b) = both(
        agents.len(),
        || fit(&agents[..half], first, &built[..half / LANES]),
        || fit(&agents[half..], second, &built[half / LANES..]),
    );
    nodes[0] = first[0].joined(second[0]);
    a + b
}

/// Squared, as the agents that a box covers are, so that one clump that bursts is noticed.
fn size(bounds: Bounds) -> f32 {
    (bounds.sides().iter().sum::<f32>() + 1e-6).powi(2)
}

/// Boxes in preorder, over agents that are stored in the order of the leaves.
#[derive(Debug, Clone, Default)]
pub(crate) struct Index {
    nodes: Vec<Bounds>,
    built: Vec<f32>,
}

/// What a search needs, kept from one to the next.
#[derive(Debug, Default)]
pub(crate) struct Search {
    /// A node, its first agent, and their number.
    pending: Vec<[usize; 3]>,
    /// Every leaf that may hold a neighbour, the searching one included.
    pub leaves: Vec<usize>,
}

pub(crate) fn leaf(agents: &[Agent], leaf: usize) -> &[Agent] {
    &agents[leaf * LANES..agents.len().min((leaf + 1) * LANES)]
}

impl Index {
    /// Follows agents that have moved, and may reorder them.
    pub fn update(&mut self, agents: &mut [Agent]) {
        let leaves = agents.len().div_ceil(LANES);
        if self.nodes.is_empty()
            || fit(agents, &mut self.nodes, &self.built) > SLACK * SLACK * leaves as f32
        {
            partition(agents);
            self.built = agents.chunks(LANES).map(|own| size(Bounds::of(own))).collect();
            self.nodes.resize(2 * leaves - 1, Bounds::default());
            fit(agents, &mut self.nodes, &self.built);
        }
    }

    /// For the agents of a leaf, at `points`, the squared distances to the nearest other agent and
    /// to the last of `count` neighbours. Neither is beyond `sight`.
    #[inline(always)]
    pub fn reach(
        &self,
        agents: &[Agent],
        (own, points): (usize, &Vectors),
        (count, sight): (usize, f32),
        search: &mut Search,
    ) -> [Lanes; 2] {
        // In rising order. Each agent finds itself first.
        let mut nearest = [Lanes::from(sight * sight); MOST_NEIGHBOURS + 1];
        let nearest = &mut nearest[..=count];
        search.leaves.clear();
        search.pending.push([0, 0, agents.len()]);
        while let Some([node, first, size]) = search.pending.pop() {
            let is_home = (first..first + size).contains(&(own * LANES));
            if !is_home && !self.nodes[node].squared_distances(points).any_below(nearest[count]) {
                continue;
            }
            let half = first_half(size);
            if half > 0 {
                let (a, b) =
                    ([node + 1, first, half], [node + 2 * half / LANES, first + half, size - half]);
                search.pending.extend(if own * LANES < first + half { [b, a] } else { [a, b] });
                continue;
            }
            let mut is_useful = is_home;
            for other in &agents[first..first + size] {
                let offset = *points - other.position;
                let mut distance = offset.dot(offset);
                if distance.any_below(nearest[count]) {
                    is_useful = true;
                    // Written as a chain, or the compiler vectorises across places, at twice the cost.
                    let mut before = Lanes::ZERO;
                    for kept in nearest.iter_mut() {
                        before = distance.min(*kept).max(before);
                        distance = distance.max(std::mem::replace(kept, before));
                    }
                }
            }
            if is_useful {
                search.leaves.push(first / LANES);
            }
        }
        [nearest[1], nearest[count]]
    }
}
