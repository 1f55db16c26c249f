//! A contraction hierarchy, from the `fast_paths` crate.

use std::{sync::mpsc, thread, time::Duration};

use fast_paths::{FastGraph, InputGraph, PathCalculator};
use gumption_core::{Error, Result, Run};

use crate::{Network, Query};

pub(crate) struct Hierarchy(FastGraph);

/// The library takes only whole lengths above zero. So each is scaled up until one more for every
/// arc of a path is worth less than the last decimal, and is given that one more.
fn whole_lengths(network: &Network) -> Option<InputGraph> {
    let is_whole = |own: f64| (own - own.round()).abs() <= own * 1e-14;
    let scale = (0..=9)
        .map(|places| 10_f64.powi(places))
        .find(|scale| network.arcs().all(|arc| is_whole(arc.2 * scale)))?;
    let (nodes, total) =
        (network.nodes(), network.arcs().map(|arc| arc.2 * scale + 1.0).sum::<f64>());
    (total * (nodes as f64) < (usize::MAX / 4) as f64).then_some(())?;
    let mut graph = InputGraph::new();
    for (from, to, length) in network.arcs().filter(|arc| arc.0 != arc.1) {
        graph.add_edge(from as usize, to as usize, (length * scale).round() as usize * nodes + 1);
    }
    graph.freeze();
    Some(graph)
}

impl Hierarchy {
    pub fn new(network: &Network, run: &Run) -> Result<Self> {
        let graph = whole_lengths(network).ok_or_else(|| {
            Error::Unsupported("a hierarchy needs lengths with fewer digits\nhelp: round them, or use the method astar".into())
        })?;
        // The library cannot be interrupted, so a run that ends leaves this thread to finish alone.
        let (sender, built) = mpsc::channel();
        thread::spawn(move || sender.send(fast_paths::prepare(&graph)).is_ok());
        loop {
            match built.recv_timeout(Duration::from_millis(10)) {
                Ok(own) => return Ok(Self(own)),
                Err(mpsc::RecvTimeoutError::Timeout) => run.check()?,
                Err(_) => {
                    return Err(Error::Unsupported(
                        "no hierarchy could be built for this graph".into(),
                    ));
                }
            }
        }
    }

    /// `calculator` is room to work in.
    pub fn path(
        &self,
        Query { from, to }: Query,
        calculator: &mut Option<PathCalculator>,
    ) -> Option<Vec<u32>> {
        // The library knows nothing of any last nodes that have no arcs.
        if from.max(to) as usize >= self.0.get_num_nodes() {
            return (from == to).then(|| vec![from]);
        }
        let calculator = calculator.get_or_insert_with(|| fast_paths::create_calculator(&self.0));
        let path = calculator.calc_path(&self.0, from as usize, to as usize)?;
        Some(path.get_nodes().iter().map(|&own| own as u32).collect())
    }
}
