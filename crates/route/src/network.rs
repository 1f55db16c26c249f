//! Places joined by arcs that have lengths.

use foldhash::fast::RandomState;
use gumption_core::{Result, Run, ensure};
use gumption_search::Space;
use indexmap::IndexSet;

use crate::landmarks::{Landmarks, distances};

/// Each node's arcs, as the other end and the length.
#[derive(Debug, Clone)]
pub(crate) struct Arcs {
    bounds: Vec<u32>,
    arcs: Vec<(u32, f64)>,
}

impl Arcs {
    pub fn new(nodes: usize, all: impl Iterator<Item = (u32, u32, f64)> + Clone) -> Self {
        let mut bounds = vec![0; nodes + 2];
        all.clone().for_each(|arc| bounds[arc.0 as usize + 2] += 1);
        (2..nodes + 2).for_each(|at| bounds[at] += bounds[at - 1]);
        let mut arcs = vec![(0, 0.0); bounds.pop().unwrap_or(0) as usize];
        for (from, to, length) in all {
            arcs[bounds[from as usize + 1] as usize] = (to, length);
            bounds[from as usize + 1] += 1;
        }
        Self { bounds, arcs }
    }

    #[inline]
    pub fn of(&self, node: u32) -> &[(u32, f64)] {
        &self.arcs[self.bounds[node as usize] as usize..self.bounds[node as usize + 1] as usize]
    }

    /// The cost from one node to each.
    pub fn distances(&self, from: u32, run: &Run) -> Result<Vec<f64>> {
        distances(
            Roads { arcs: self, goal: u32::MAX, landmarks: None },
            self.bounds.len() - 1,
            from,
            run,
        )
    }
}

/// A directed graph whose arcs have lengths of at least zero.
#[derive(Debug, Clone)]
pub struct Network {
    /// If there are none, the nodes are called 1, 2, 3 and so on.
    names: IndexSet<String, RandomState>,
    pub(crate) arcs: Arcs,
    /// Where each node is drawn, with `y` upwards, if that is known.
    pub positions: Option<Vec<[f64; 2]>>,
}

impl Network {
    /// From arcs between nodes that are numbered from 0.
    pub fn numbered(nodes: usize, arcs: &[(u32, u32, f64)]) -> Result<Self> {
        ensure!(nodes > 0, Input, "there are no edges");
        for (number, &(from, to, length)) in (1..).zip(arcs) {
            ensure!(
                (from.max(to) as usize) < nodes,
                Input,
                "edge {number} ends at a node that does not exist"
            );
            ensure!(
                (0.0..1e290).contains(&length),
                Input,
                "the length of edge {number} is {length}, and must be a number of at least 0"
            );
        }
        Ok(Self {
            names: IndexSet::default(),
            arcs: Arcs::new(nodes, arcs.iter().copied()),
            positions: None,
        })
    }

    /// From the names of each edge's ends, and its length. Unless `directed`, edges go both ways.
    pub fn named<'a>(
        edges: impl IntoIterator<Item = ([&'a str; 2], f64)>,
        directed: bool,
    ) -> Result<Self> {
        let (mut names, mut arcs) = (IndexSet::<&str, RandomState>::default(), Vec::new());
        for (ends, length) in edges {
            let [from, to] = ends.map(|own| names.insert_full(own).0 as u32);
            arcs.push((from, to, length));
        }
        let back = Vec::from_iter(
            arcs.iter().filter(|_| !directed).map(|&(from, to, length)| (to, from, length)),
        );
        arcs.extend(back);
        Ok(Self {
            names: names.iter().map(|&own| own.into()).collect(),
            ..Self::numbered(names.len(), &arcs)?
        })
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.arcs.bounds.len() - 1
    }

    /// Each arc's ends and length.
    pub fn arcs(&self) -> impl Iterator<Item = (u32, u32, f64)> + Clone {
        (0..self.nodes() as u32)
            .flat_map(|from| self.arcs.of(from).iter().map(move |&(to, length)| (from, to, length)))
    }

    /// The node of this name.
    pub fn node(&self, name: &str) -> Option<u32> {
        match self.names.is_empty() {
            true => name
                .parse::<u32>()
                .ok()?
                .checked_sub(1)
                .filter(|&own| (own as usize) < self.nodes()),
            false => self.names.get_index_of(name).map(|own| own as u32),
        }
    }

    /// The name of a node.
    pub fn name(&self, node: u32) -> String {
        self.names.get_index(node as usize).cloned().unwrap_or_else(|| (node + 1).to_string())
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    /// The sum of the shortest arcs along a path.
    pub(crate) fn length(&self, path: &[u32]) -> f64 {
        let step = |pair: &[u32]| {
            self.arcs
                .of(pair[0])
                .iter()
                .filter(|own| own.0 == pair[1])
                .map(|own| own.1)
                .fold(f64::INFINITY, f64::min)
        };
        path.windows(2).map(step).fold(0.0, |sum, own| sum + own)
    }

    /// Positions for the nodes that are joined to one, whose distances are like those along the
    /// arcs: FastMap (Faloutsos and Lin, 1995). The others are NaN.
    pub fn layout(&self, around: u32, run: &Run) -> Result<Vec<[f64; 2]>> {
        let arcs = Arcs::new(
            self.nodes(),
            self.arcs().flat_map(|(from, to, length)| [(from, to, length), (to, from, length)]),
        );
        let mut positions = vec![[0.0_f64; 2]; self.nodes()];
        for axis in 0..2 {
            // The squares of the distances, less what the first axis has explained.
            let left = |from: usize| {
                let squares = arcs.distances(from as u32, run)?.into_iter().zip(&positions);
                Ok(Vec::from_iter(
                    squares.map(|(own, at)| own.powi(2) - (at[0] - positions[from][0]).powi(2)),
                ))
            };
            let furthest = |squares: &[f64]| {
                (0..squares.len())
                    .filter(|&own| squares[own].is_finite())
                    .max_by(|&a, &b| squares[a].total_cmp(&squares[b]))
                    .unwrap_or(0)
            };
            let near: Vec<f64> = left(furthest(&left(around as usize)?))?;
            let (far, span) =
                (left(furthest(&near))?, near[furthest(&near)].max(f64::MIN_POSITIVE));
            for (at, (near, far)) in positions.iter_mut().zip(near.iter().zip(far)) {
                at[axis] = (near + span - far) / (2.0 * span.sqrt());
            }
        }
        Ok(positions)
    }
}

/// The network, searched arc by arc.
pub(crate) struct Roads<'a> {
    pub arcs: &'a Arcs,
    pub goal: u32,
    pub landmarks: Option<&'a Landmarks>,
}

impl Space for Roads<'_> {
    fn expand(&mut self, node: u32, _parent: u32, found: &mut Vec<(u32, f64)>) {
        found.extend_from_slice(self.arcs.of(node));
    }

    fn is_goal(&mut self, node: u32) -> bool {
        node == self.goal
    }

    fn estimate(&mut self, node: u32) -> f64 {
        self.landmarks.map_or(0.0, |own| own.least_cost(node, self.goal))
    }
}
