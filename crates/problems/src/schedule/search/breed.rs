//! One thread's share of the heuristic search: it makes a schedule from two others, and improves it.

use std::sync::{Mutex, PoisonError};

use gumption_core::{
    Result, Run,
    random::{Generator, Rng},
};

use super::{
    network::Network,
    pool::Pool,
    record::Record,
    serial::{Draft, Serial},
    shop::Shop,
    tabu::Tabu,
};
use crate::schedule::plan::Time;

/// A child of a project has up to this many tasks moved at random.
const MOST_MOVED: usize = 2;

pub struct Breeder<'a> {
    network: &'a Network<'a>,
    record: &'a Record<'a>,
    serial: Serial<'a>,
    tabu: Option<Tabu>,
    rng: Generator,
}

impl<'a> Breeder<'a> {
    pub fn new(
        network: &'a Network,
        record: &'a Record,
        shop: Option<Shop>,
        rng: Generator,
    ) -> Self {
        Self { network, record, serial: Serial::new(network), tabu: shop.map(Tabu::new), rng }
    }

    /// A schedule in which the most urgent tasks go first, give or take a share of the whole time.
    pub fn newcomer(&mut self, noise: f64, run: &Run) -> Result<Draft> {
        let Network { tails, dues, durations, .. } = self.network;
        let end = self.record.best().unwrap_or(self.record.bound());
        let keys = Vec::from_iter((0..tails.len()).map(|task| {
            let latest = dues[task].min(end - tails[task]) - durations[task] / 2;
            latest + (noise * end as f64 * self.rng.random::<f64>()) as Time
        }));
        self.placed(&keys, run)
    }

    /// Breeds until the last gain is long ago. It counts children, not seconds, so as to repeat.
    pub fn breed_until_stale(
        &mut self,
        pool: &Mutex<Pool>,
        patience: usize,
        run: &Run,
    ) -> Result<()> {
        let (mut best, mut born, mut last_gain) = (self.breed(pool, run)?, 1, 0);
        while born < patience + 4 * last_gain {
            let cost = self.breed(pool, run)?;
            if cost < best {
                (best, last_gain) = (cost, born);
            }
            born += 1;
        }
        Ok(())
    }

    /// Offers the pool one more schedule, and returns its cost.
    pub fn breed(&mut self, pool: &Mutex<Pool>, run: &Run) -> Result<(Time, Time)> {
        run.check()?;
        let pool = || pool.lock().unwrap_or_else(PoisonError::into_inner);
        let parents = pool().parents(&mut self.rng);
        let mut draft = match parents {
            None => {
                let noise = self.rng.random::<f64>().powi(2);
                self.newcomer(noise, run)?
            }
            Some([first, second]) if self.tabu.is_some() => self.between(&first, &second),
            Some([first, second]) => {
                let keys = self.spliced(&first, &second);
                self.placed(&keys, run)?
            }
        };
        if let Some(tabu) = &mut self.tabu {
            draft = tabu.improve(&draft.starts, self.record, &mut self.rng, run);
            self.record.offer(&draft);
        }
        let cost = draft.cost;
        pool().admit(draft);
        Ok(cost)
    }

    fn placed(&mut self, keys: &[Time], run: &Run) -> Result<Draft> {
        let draft = self.serial.forward(keys, run)?;
        let draft = self.serial.justified(draft, run);
        self.record.offer(&draft);
        Ok(draft)
    }

    /// Path relinking: a blend of two schedules' starts keeps every order on which they agree.
    fn between(&mut self, first: &Draft, second: &Draft) -> Draft {
        let share = self.rng.random_range(35..=65);
        let pairs = first.starts.iter().zip(&second.starts);
        let starts = pairs.map(|(a, b)| share * a + (100 - share) * b).collect();
        Draft { starts, cost: (0, Time::MAX) }
    }

    /// A stretch of one schedule, with the other's order before and after it, and a few tasks moved.
    fn spliced(&mut self, first: &Draft, second: &Draft) -> Vec<Time> {
        let (rng, end) = (&mut self.rng, first.cost.1.max(second.cost.1));
        let length = rng.random_range(end / 4..=3 * end / 4);
        let from = rng.random_range(-length / 2..=end - length / 2);
        let mut sources = [first.starts.clone(), second.starts.clone()];
        for _ in 0..rng.random_range(0..=MOST_MOVED) {
            let task = rng.random_range(0..first.starts.len());
            let reach = end >> rng.random_range(1..5);
            let shift = rng.random_range(-reach..=reach);
            sources.iter_mut().for_each(|starts| starts[task] += shift);
        }
        let key = |(&own, &other): (&Time, &Time)| match own - from {
            ..0 => other - 2 * end,
            within if within <= length => own,
            _ => other + 2 * end,
        };
        sources[0].iter().zip(&sources[1]).map(key).collect()
    }
}
