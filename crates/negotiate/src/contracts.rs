//! The contract net (Smith 1980), with re-contracting (Sandholm 1998).
//!
//! Each task in turn is announced, and goes to the lowest bidder that has room. Then holders
//! announce tasks again. A bidder that is full may make room by passing on a task of its own, while
//! the saving so far pays for that; a chain that ends where there is room is signed as one contract.

use gumption_core::{Result, Run, Status, check_memory, ensure};

use crate::{
    holdings::{Holdings, whole_costs},
    optimum,
};

const MOST_AGENTS: usize = 10_000;

/// Tasks, and agents that could do them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Market {
    /// In the order in which they are announced.
    pub tasks: Vec<String>,
    /// Their names.
    pub agents: Vec<String>,
    /// For each task, its cost to each agent; NaN where the agent cannot do it.
    pub costs: Vec<f64>,
    /// The most tasks that each agent takes.
    pub capacities: Vec<usize>,
    /// Whether the costs are gains, of which more is better.
    pub maximise: bool,
}

/// Who does what.
#[derive(Debug, Clone, PartialEq)]
pub struct Allocation {
    /// The agent of each task, if it has one.
    pub owners: Vec<Option<usize>>,
    /// The sum over the tasks that have.
    pub cost: f64,
    /// How many have not.
    pub undone: usize,
}

/// What bidding came to.
#[derive(Debug, Clone, PartialEq)]
pub struct Awards {
    /// `Optimal` if the last allocation is known to be as good as any, and otherwise `Solved`.
    pub status: Status,
    /// After each task was announced once.
    pub first: Allocation,
    /// After re-contracting.
    pub last: Allocation,
    /// The contracts that re-contracting signed.
    pub contracts: usize,
    /// The most tasks done at the least cost, unless the time ran out.
    pub optimum: Option<Allocation>,
}

impl Market {
    /// Fails unless every task has a cost for every agent, and the size is within bounds.
    pub fn check(&self) -> Result<()> {
        let (tasks, agents) = (self.tasks.len(), self.agents.len());
        ensure!(tasks > 0, Input, "there are no tasks");
        ensure!(
            (1..=MOST_AGENTS).contains(&agents),
            Input,
            "there must be 1 to {MOST_AGENTS} agents, and there are {agents}"
        );
        ensure!(self.costs.len() == tasks * agents, Input, "each task needs a cost for each agent");
        ensure!(self.capacities.len() == agents, Input, "each agent needs a capacity");
        if let Some(at) = self.costs.iter().position(|own| own.abs() > 1e100) {
            let (task, agent) = (&self.tasks[at / agents], &self.agents[at % agents]);
            return Err(gumption_core::Error::Input(format!(
                "the cost of `{task}` to `{agent}` is too large"
            )));
        }
        check_memory("the market", agents as f64 * (8.0 * tasks as f64 + 24.0 * agents as f64))
    }

    /// The cost of a task to an agent.
    pub fn cost(&self, task: usize, agent: usize) -> f64 {
        self.costs[task * self.agents.len() + agent]
    }

    /// Runs the contract net, with at most `chain` tasks changing hands in one contract, and then
    /// finds the optimum to compare it with.
    pub fn allocate(&self, chain: usize, run: &Run) -> Result<Awards> {
        self.check()?;
        let costs = whole_costs(self);
        let (mut holdings, mut best) =
            (Holdings::new(&costs, &self.capacities), Holdings::new(&costs, &self.capacities));
        for task in 0..holdings.tasks() {
            let bids =
                holdings.costs(task).iter().enumerate().filter(|bid| holdings.has_room(bid.0));
            holdings
                .give(task, bids.min_by_key(|bid| bid.1).map_or(self.agents.len(), |bid| bid.0));
        }
        let first = self.allocation(&holdings);
        let contracts = recontract(&mut holdings, chain, &run.share(0.7));
        let optimum = optimum::assign(&mut best, run).map(|()| self.allocation(&best));
        // Rounding may part allocations whose costs are equal.
        let is_best =
            optimum.is_some() && holdings.total() - best.total() <= self.tasks.len() as i128;
        let status = if is_best { Status::Optimal } else { Status::Solved };
        Ok(Awards { status, first, last: self.allocation(&holdings), contracts, optimum })
    }

    fn allocation(&self, holdings: &Holdings) -> Allocation {
        let owners = holdings.owners();
        let costs =
            owners.iter().enumerate().filter_map(|(task, &owner)| Some(self.cost(task, owner?)));
        let (cost, undone) = (
            costs.fold(0.0, |sum, own| sum + own),
            owners.iter().filter(|own| own.is_none()).count(),
        );
        Allocation { owners, cost, undone }
    }
}

/// Signs contracts until no holder can find one, and counts them.
fn recontract(holdings: &mut Holdings, longest: usize, run: &Run) -> usize {
    let (mut contracts, mut idle, mut holder) = (0, 0, holdings.width - 1);
    while idle < holdings.width && !run.is_over() {
        match tender(holdings, holder, longest) {
            Some(chain) => {
                holdings.pass_along(&chain);
                (contracts, idle) = (contracts + 1, 0);
            }
            None => idle += 1,
        }
        holder = (holder + 1) % holdings.width;
    }
    contracts
}

/// The best of the shortest chains from a holder that save anything.
fn tender(holdings: &Holdings, holder: usize, longest: usize) -> Option<Vec<usize>> {
    // The least change of cost with which a task has been offered to each agent, and through whom.
    let (mut quotes, mut bidders) = (vec![0; holdings.width], vec![(0, vec![holder])]);
    for _ in 0..longest {
        let mut offers = vec![None; holdings.width];
        for (at, (so_far, chain)) in bidders.iter().enumerate() {
            for (to, change) in holdings.changes(chain[chain.len() - 1]).iter().enumerate() {
                if so_far + change < quotes[to] && !chain[1..].contains(&to) {
                    (quotes[to], offers[to]) = (so_far + change, Some(at));
                }
            }
        }
        let extended = |(to, at): (usize, Option<usize>)| {
            Some((quotes[to], [&bidders[at?].1[..], &[to]].concat()))
        };
        bidders = offers.into_iter().enumerate().filter_map(extended).collect();
        let is_closed = |chain: &[usize]| {
            chain.last().is_some_and(|&last| last == holder || holdings.has_room(last))
        };
        let best = bidders.iter().filter(|own| is_closed(&own.1)).min_by_key(|own| own.0);
        if best.is_some() || bidders.is_empty() {
            return best.map(|own| own.1.clone());
        }
    }
    None
}
