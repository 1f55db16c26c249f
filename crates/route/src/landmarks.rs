//! Lower bounds by the triangle inequality, from the distances to and from a few far-flung nodes:
//! Goldberg and Harrelson (2005). Unlike coordinates, they hold for any kind of length.

use gumption_core::{Error, Result, Run, check_memory};
use gumption_search::{BestFirst, Budget, Priority, Space};

use crate::{Grid, Network, grid::Steps, network::Arcs};

pub(crate) const COUNT: usize = 8;

/// For each node, the distance to each landmark, and the negated distance from it.
#[derive(Debug)]
pub(crate) struct Landmarks(Vec<[f64; 2 * COUNT]>);

/// The cost from one node to each, in a space with no goal.
pub(crate) fn distances(
    mut space: impl Space,
    nodes: usize,
    from: u32,
    run: &Run,
) -> Result<Vec<f64>> {
    let mut search = BestFirst::default();
    let ending = search.search(&mut space, from, Priority::UNIFORM, &mut Budget::new(run, None));
    ending
        .is_complete
        .then(|| (0..nodes as u32).map(|own| search.cost(own)).collect())
        .ok_or(Error::Stopped)
}

impl Landmarks {
    pub fn of_network(network: &Network, run: &Run) -> Result<Self> {
        let nodes = network.nodes();
        let reversed =
            Arcs::new(nodes, network.arcs().map(|(from, to, length)| (to, from, length)));
        let hub = (0..nodes as u32).max_by_key(|&own| network.arcs.of(own).len()).unwrap_or(0);
        Self::spread(network.arcs.distances(hub, run)?, |landmark| {
            let (to, from) = rayon::join(
                || reversed.distances(landmark, run),
                || network.arcs.distances(landmark, run),
            );
            Ok([to?, from?])
        })
    }

    /// For the region of one cell.
    pub fn of_grid(grid: &Grid, cell: u32, run: &Run) -> Result<Self> {
        let around = |own| distances(Steps { grid, goal: u32::MAX }, grid.exits.len(), own, run);
        Self::spread(around(cell)?, |landmark| around(landmark).map(|own| [own.clone(), own]))
    }

    /// Each is the node furthest from those before it. `measure` gives the distances to and from one.
    fn spread(
        mut nearest: Vec<f64>,
        measure: impl Fn(u32) -> Result<[Vec<f64>; 2]>,
    ) -> Result<Self> {
        let nodes = nearest.len();
        check_memory("A* with landmarks", (nodes * size_of::<[f64; 2 * COUNT]>()) as f64)?;
        let mut table = vec![[0.0; 2 * COUNT]; nodes];
        for index in 0..COUNT {
            let reached = (0..nodes).filter(|&own| nearest[own].is_finite());
            let [to, from] = measure(
                reached.max_by(|&a, &b| nearest[a].total_cmp(&nearest[b])).unwrap_or(0) as u32,
            )?;
            for (node, (to, from)) in to.into_iter().zip(from).enumerate() {
                (table[node][2 * index], table[node][2 * index + 1]) = (to, -from);
                nearest[node] = nearest[node].min(from).min(to);
            }
        }
        Ok(Self(table))
    }

    /// Infinite if a landmark shows that there is no way. One that neither end reaches gives NaN,
    /// which the comparison passes over.
    #[inline]
    pub fn least_cost(&self, from: u32, to: u32) -> f64 {
        let bounds =
            self.0[from as usize].iter().zip(&self.0[to as usize]).map(|(from, to)| from - to);
        bounds.fold(0.0, |most, own| if own > most { own } else { most })
    }
}
