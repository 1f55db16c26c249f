//! The search for a shortest schedule: heuristics find it, and a constraint model proves it.

mod bound;
mod breed;
mod exact;
mod network;
mod pool;
mod record;
mod serial;
mod shop;
mod tabu;

use std::{sync::Mutex, thread};

use gumption_constraint::Status;
use gumption_core::{Error, Result, Run};

use self::{breed::Breeder, network::Network, pool::Pool, record::Record, shop::Shop};
use super::plan::{Plan, Time};
use crate::Step;

/// Beyond this many tasks a proof is unlikely, so the heuristics go first on every thread.
const PROVABLE: usize = 600;
/// The children that are bred in search of any schedule that meets the deadlines.
const FIRST_PATIENCE: usize = 20;

type Listener<'a> = &'a (dyn Fn(&Step) + Sync);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    Shortest,
    /// Any schedule that meets the deadlines.
    Any,
}

#[derive(Debug)]
pub struct Found {
    pub status: Status,
    pub starts: Option<Vec<Time>>,
    pub bound: Time,
    pub method: &'static str,
    pub course: Vec<Step>,
}

impl Found {
    pub fn without_search(status: Status) -> Self {
        Self { status, starts: None, bound: 0, method: "bounds", course: Vec::new() }
    }
}

fn hopeful<'a>(plan: &'a Plan, run: &Run) -> Result<Option<Network<'a>>> {
    Ok(Network::new(plan, run)?.filter(|network| !bound::is_hopeless(network, run)))
}

/// Whether paths and workloads alone show that a plan cannot be met.
pub fn is_plainly_impossible(plan: &Plan, run: &Run) -> Result<bool> {
    Ok(hopeful(plan, run)?.is_none())
}

pub fn search(
    plan: &Plan,
    goal: Goal,
    threads: usize,
    run: &Run,
    listener: Listener,
) -> Result<Found> {
    let Some(network) = hopeful(plan, run)? else {
        return Ok(Found::without_search(Status::Impossible));
    };
    let shop = Shop::of(&network).filter(|_| network.is_acyclic && goal == Goal::Shortest);
    let method = match shop {
        Some(_) => "tabu search and constraint solving",
        None if network.is_acyclic => "evolved serial schedules and constraint solving",
        None => "constraint solving",
    };
    let record = Record::new(plan, goal, bound::makespan(&network, run), listener);
    let race =
        Race { network: &network, shop, record: &record, pool: Mutex::new(Pool::new()), goal };
    let ended = race.run(threads, &run.or_cancelled_by(record.settled.clone()));
    match ended {
        Ok(()) | Err(Error::Stopped) => record.finish(method),
        Err(error) => Err(error),
    }
}

struct Race<'a> {
    network: &'a Network<'a>,
    shop: Option<Shop>,
    record: &'a Record<'a>,
    pool: Mutex<Pool>,
    goal: Goal,
}

impl<'a> Race<'a> {
    fn breeder(&self, thread: usize, run: &Run) -> Breeder<'a> {
        Breeder::new(self.network, self.record, self.shop.clone(), run.rng(thread as u64))
    }

    fn run(&self, threads: usize, run: &Run) -> Result<()> {
        let Self { network, record, pool, goal, .. } = self;
        if !network.is_acyclic {
            return exact::search(network, *goal, record, run);
        }
        let mut breeder = self.breeder(0, run);
        breeder.newcomer(0.0, run)?;
        run.check()?;
        thread::scope(|scope| {
            for thread in 1..threads {
                let mut breeder = self.breeder(thread, run);
                scope.spawn(move || while breeder.breed(pool, run).is_ok() {});
            }
            let ended = self.prove(breeder, threads, run);
            record.settled.cancel();
            ended
        })
    }

    /// The first thread's work. Alone, it never reads the clock to decide, and so repeats itself.
    fn prove(&self, mut breeder: Breeder, threads: usize, run: &Run) -> Result<()> {
        let Self { network, record, pool, goal, .. } = self;
        if threads > 1 && network.len() <= PROVABLE {
            breeder.breed(pool, run)?;
        } else {
            breeder.breed_until_stale(pool, FIRST_PATIENCE, run)?;
            // Where the deadlines are still missed, a proof that they must be is the better hope.
            if record.best().is_some() {
                let patience = if self.shop.is_some() { network.len().pow(2) / 200 } else { 2000 };
                breeder.breed_until_stale(pool, patience, run)?;
            }
        }
        if threads > 1 {
            exact::raise_bound(network, record, run)?;
        }
        exact::search(network, *goal, record, run)
    }
}
