//! Lower bounds by the triangle inequality, from the distances to and from a few far-flung nodes:
//! Goldberg and Harrelson (2005). Unlike coordinates, they hold for any kind of length.

use gumption_core::{Result, Run, check_memory};

use crate::network::{Arcs, Network};

pub(crate) const COUNT: usize = 8;

/// For each node, the distance to each landmark, and the negated distance from it.
#[derive(Debug)]
pub(crate) struct Landmarks(Vec<[f64; 2 * COUNT]>);

impl Landmarks {
    pub fn new(network: &Network, run: &Run) -> Result<Self> {
        let nodes = network.nodes();
        check_memory("A* on this graph", (nodes * size_of::<[f64; 2 * COUNT]>()) as f64)?;
        let reversed =
            Arcs::new(nodes, network.arcs().map(|(from, to, length)| (to, from, length)));
        let hub = (0..nodes as u32).max_by_key(|&own| network.arcs.of(own).len()).unwrap_or(0);
        let (mut table, mut nearest) =
            (vec![[0.0; 2 * COUNT]; nodes], network.arcs.distances(hub, run)?);
        for index in 0..COUNT {
            let reached = (0..nodes).filter(|&own| nearest[own].is_finite());
            let landmark =
                reached.max_by(|&a, &b| nearest[a].total_cmp(&nearest[b])).unwrap_or(0) as u32;
            let (to, from) = rayon::join(
                || reversed.distances(landmark, run),
                || network.arcs.distances(landmark, run),
            );
            for (node, (to, from)) in to?.into_iter().zip(from?).enumerate() {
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
