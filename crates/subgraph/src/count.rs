//! Counting matches, on all threads.

use std::{
    fmt,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use gumption_core::{Error, Result, Run, Status};
use num_bigint::BigUint;
use num_traits::{ToPrimitive, Zero};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::{
    Graph, Options,
    cursor::{Cursor, Verdict},
    plan::Plan,
    tail::Tally,
};

/// The steps between looks at the clock: a tenth of a millisecond or so.
pub(crate) const TURN: u64 = 50_000;

/// A number of matches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Count {
    /// How the search ended.
    pub status: Status,
    /// In JSON, a number or, from 2¹²⁸ on, a string of digits.
    #[serde(serialize_with = "as_number")]
    pub count: BigUint,
    /// If not, the time or the limit ended the search, and the count is a lower bound.
    pub exact: bool,
}

fn as_number<S: Serializer>(count: &BigUint, serializer: S) -> Result<S::Ok, S::Error> {
    match count.to_u128() {
        Some(count) => serializer.serialize_u128(count),
        None => serializer.collect_str(count),
    }
}

impl Count {
    /// What a search that has found so many amounts to.
    pub(crate) fn new(count: BigUint, limit: Option<u64>, is_complete: bool) -> Self {
        match limit.map(BigUint::from).filter(|limit| count >= *limit) {
            Some(count) => Self { status: Status::Solved, count, exact: false },
            None if !is_complete => Self { status: Status::Stopped, count, exact: false },
            None if count.is_zero() => Self { status: Status::Impossible, count, exact: true },
            None => Self { status: Status::Solved, count, exact: true },
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.status {
            _ if self.exact => write!(out, "{}", self.count),
            Status::Stopped => write!(out, "at least {} (stopped before the end)", self.count),
            _ => write!(out, "at least {} (the limit)", self.count),
        }
    }
}

/// Counts the matches of a pattern in a graph, on the current thread pool.
pub fn count(pattern: &Graph, graph: &Graph, options: &Options, run: &Run) -> Result<Count> {
    let plan = match Plan::new(pattern, graph, options, true, run) {
        Ok(Some(plan)) => plan,
        Ok(None) => return Ok(Count::new(BigUint::ZERO, options.limit, true)),
        Err(Error::Stopped) => return Ok(Count::new(BigUint::ZERO, options.limit, false)),
        Err(error) => return Err(error),
    };
    let job = Job {
        maps: (!options.distinct).then(|| plan.symmetry.size()),
        plan,
        limit: options.limit.map(BigUint::from),
        next_part: AtomicUsize::new(0),
        total: Mutex::default(),
        run,
    };
    // Most searches end within one turn, and should not wait for other threads to wake.
    let mut first = Cursor::new(&job.plan);
    let is_complete = job.turn(&mut first).unwrap_or_else(|| {
        let others = (1..rayon::current_num_threads()).map(|_| None);
        let cursors = Vec::from_iter([Some(first)].into_iter().chain(others));
        let finish = |cursor: Option<Cursor>| {
            let mut cursor = cursor.unwrap_or_else(|| Cursor::new(&job.plan));
            std::iter::repeat_with(|| job.turn(&mut cursor)).flatten().next() == Some(true)
        };
        cursors.into_par_iter().map(finish).reduce(|| true, |one, other| one && other)
    });
    let total = job.total.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(Count::new(total, options.limit, is_complete))
}

/// Counts the matches of one pattern in each of many graphs, such as a library of molecules.
pub fn count_each(
    pattern: &Graph,
    graphs: &[Graph],
    options: &Options,
    run: &Run,
) -> Result<Vec<Count>> {
    let count = |graph| match run.is_over() {
        true => Ok(Count::new(BigUint::ZERO, options.limit, false)),
        false => count(pattern, graph, options, run),
    };
    graphs.par_iter().map(count).collect()
}

struct Job<'a> {
    plan: Plan,
    /// What each match that the search finds counts for, if not one.
    maps: Option<BigUint>,
    limit: Option<BigUint>,
    next_part: AtomicUsize,
    total: Mutex<BigUint>,
    run: &'a Run,
}

impl Job<'_> {
    /// Works for a turn. If this cursor should then do no more, says whether it ran out of work.
    fn turn(&self, cursor: &mut Cursor) -> Option<bool> {
        let (plan, mut tally) = (&self.plan, Tally::default());
        let (pause, mut is_done) = (cursor.sets.steps + TURN, false);
        while !is_done && cursor.sets.steps < pause {
            let visit =
                |sets: &mut _| tally.add_tail(plan, sets).map_or(Verdict::Found, Verdict::Failed);
            if cursor.advance(plan, pause - cursor.sets.steps, visit) {
                match self.next_part.fetch_add(1, Ordering::Relaxed) {
                    part if part < plan.parts() => cursor.start(plan, part),
                    _ => is_done = true,
                }
            }
        }
        let mut total = self.total.lock().unwrap_or_else(PoisonError::into_inner);
        *total += self.maps.iter().fold(tally.take(), |found, maps| found * maps);
        let has_enough = self.limit.as_ref().is_some_and(|limit| *total >= *limit);
        (is_done || has_enough || self.run.is_over()).then_some(is_done)
    }
}
