//! Who holds which task, and the cheapest task for each agent to hand to each other.
//!
//! Costs are whole numbers here, to 44 bits of their range, so that sums are exact and no swap
//! can go round for ever. After the agents comes a *pool* of the tasks that nobody does, which is
//! dearer than any chain of handovers: so as many tasks as possible are done.

use crate::Market;

/// The cost of what cannot be done. Two of them still add up.
pub(crate) const NEVER: i64 = i64::MAX / 4;
const BITS: i32 = 44;

#[derive(Debug, Clone)]
pub(crate) struct Holdings<'a> {
    costs: &'a [i64],
    /// The agents and the pool.
    pub width: usize,
    capacities: Vec<usize>,
    held: Vec<Vec<u32>>,
    /// For each pair, the least change of cost when the first hands a task to the second, and that task.
    changes: Vec<i64>,
    tasks: Vec<u32>,
}

/// For each task, its cost to each agent and to the pool.
pub(crate) fn whole_costs(market: &Market) -> Vec<i64> {
    let sign = if market.maximise { -1.0 } else { 1.0 };
    let known = || market.costs.iter().filter(|own| !own.is_nan()).map(|own| sign * own);
    let (least, most) = (known().fold(f64::MAX, f64::min), known().fold(f64::MIN, f64::max));
    let scale = 2f64.powi(BITS - (most - least).max(1e-200).log2().ceil() as i32);
    let whole = |cost: &f64| {
        if cost.is_nan() { NEVER } else { ((sign * cost - least) * scale).round() as i64 }
    };
    let pool = (market.agents.len() as i64 + 2) << BITS;
    market
        .costs
        .chunks(market.agents.len())
        .flat_map(|row| row.iter().map(whole).chain([pool]))
        .collect()
}

impl<'a> Holdings<'a> {
    pub fn new(costs: &'a [i64], capacities: &[usize]) -> Self {
        let (capacities, width) = ([capacities, &[usize::MAX]].concat(), capacities.len() + 1);
        let (changes, tasks) = (vec![NEVER; width * width], vec![0; width * width]);
        Self { costs, width, capacities, held: vec![Vec::new(); width], changes, tasks }
    }

    pub fn tasks(&self) -> u32 {
        (self.costs.len() / self.width) as u32
    }

    pub fn costs(&self, task: u32) -> &'a [i64] {
        &self.costs[task as usize * self.width..][..self.width]
    }

    pub fn has_room(&self, agent: usize) -> bool {
        self.held[agent].len() < self.capacities[agent]
    }

    pub fn changes(&self, from: usize) -> &[i64] {
        &self.changes[from * self.width..][..self.width]
    }

    pub fn give(&mut self, task: u32, agent: usize) {
        self.held[agent].push(task);
        (0..self.width).for_each(|to| self.consider(task, agent, to));
    }

    fn consider(&mut self, task: u32, from: usize, to: usize) {
        let (costs, pair) = (self.costs(task), from * self.width + to);
        if from != to && costs[to] < NEVER && costs[to] - costs[from] < self.changes[pair] {
            (self.changes[pair], self.tasks[pair]) = (costs[to] - costs[from], task);
        }
    }

    /// Each agent of the chain hands its cheapest task to the next.
    pub fn pass_along(&mut self, chain: &[usize]) {
        let moves = Vec::from_iter(
            chain.windows(2).map(|own| (self.tasks[own[0] * self.width + own[1]], own[0], own[1])),
        );
        for (task, from, to) in moves {
            self.held[from].retain(|&own| own != task);
            for other in 0..self.width {
                let pair = from * self.width + other;
                if self.tasks[pair] == task {
                    self.changes[pair] = NEVER;
                    (0..self.held[from].len())
                        .for_each(|at| self.consider(self.held[from][at], from, other));
                }
            }
            self.give(task, to);
        }
    }

    /// The agent of each task, if it has one.
    pub fn owners(&self) -> Vec<Option<usize>> {
        let mut owners = vec![None; self.tasks() as usize];
        for (agent, held) in self.held[..self.width - 1].iter().enumerate() {
            held.iter().for_each(|&task| owners[task as usize] = Some(agent));
        }
        owners
    }

    pub fn total(&self) -> i128 {
        let costs = self
            .held
            .iter()
            .enumerate()
            .flat_map(|(agent, held)| held.iter().map(move |&task| self.costs(task)[agent]));
        costs.map(i128::from).sum()
    }
}
