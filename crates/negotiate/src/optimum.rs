//! The best assignment, as a planner who saw every cost would find it.
//!
//! Successive shortest paths with prices (Tomizawa 1971) on a graph of the agents alone, so a
//! capacity costs nothing. Time O(tasks · agents²) at worst, and far less when agents have room.

use gumption_core::Run;

use crate::holdings::{Holdings, NEVER};

/// Fills empty holdings, unless the run ends first.
pub(crate) fn assign(holdings: &mut Holdings, run: &Run) -> Option<()> {
    const START: usize = usize::MAX;
    let (mut prices, mut work, mut looked) = (vec![0; holdings.width], 0, 0);
    for task in 0..holdings.tasks() {
        // Each agent that is not yet reached: its distance, the agent before it, and itself.
        let first = holdings.costs(task).iter().zip(&prices).enumerate();
        let mut open =
            Vec::from_iter(first.map(|(agent, (cost, price))| (cost + price, START, agent)));
        let mut reached: Vec<(i64, usize, usize)> = Vec::new();
        let (length, mut before, last) = loop {
            work += open.len() as u64;
            let nearest = (0..open.len()).min_by_key(|&at| open[at].0)?;
            let next @ (distance, _, agent) = open.swap_remove(nearest);
            if holdings.has_room(agent) {
                break next;
            }
            let (changes, base) = (holdings.changes(agent), distance - prices[agent]);
            for (known, before, other) in &mut open {
                if changes[*other] < NEVER && base + changes[*other] + prices[*other] < *known {
                    (*known, *before) = (base + changes[*other] + prices[*other], reached.len());
                }
            }
            reached.push(next);
        };
        reached.iter().for_each(|&(distance, _, agent)| prices[agent] += length - distance);
        let mut chain = vec![last];
        while let Some(&(_, earlier, agent)) = reached.get(before) {
            chain.push(agent);
            before = earlier;
        }
        chain.reverse();
        holdings.pass_along(&chain);
        holdings.give(task, chain[0]);
        if run.is_over_after(work, &mut looked) {
            return None;
        }
    }
    Some(())
}
