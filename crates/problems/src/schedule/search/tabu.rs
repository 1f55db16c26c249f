//! Tabu search for the job shop.
//!
//! The moves are N7 of Zhang, Li, Guan and Rao (2007): within a block of a critical path, an
//! operation goes to either end, or one at an end goes inside. Each is estimated from the old
//! longest paths, as in Balas and Vazacopoulos (1998). Two operations that have changed places may
//! not change back for a while. A step takes O(n + b²), for n operations and blocks of b.

use gumption_core::{
    Run,
    random::{Generator, Rng},
};

use super::{record::Record, serial::Draft, shop::Shop};
use crate::schedule::plan::Time;

/// No operation passes more others in one move.
const FURTHEST: usize = 100;
const MEMORY_BITS: u32 = 16;
/// For how many steps a move may not be undone.
const TENURE: std::ops::Range<u64> = 4..12;
/// A search ends after this many steps for each operation without a gain.
const PATIENCE: u64 = 20;

/// An operation on the critical path.
#[derive(Debug, Clone, Copy)]
struct Critical {
    operation: u32,
    duration: i32,
    /// The reaches of its neighbours in its job.
    job: [i32; 2],
}

/// Of the path from `first` to `last`, one end goes beyond the other, towards `side`.
#[derive(Debug, Clone, Copy)]
struct Move {
    first: usize,
    last: usize,
    side: usize,
}

/// The best of the moves that have been looked at, and how many were as good.
struct Choice {
    best: Option<Move>,
    estimate: i32,
    ties: u32,
}

pub struct Tabu {
    shop: Shop,
    path: Vec<Critical>,
    moves: Vec<Move>,
    /// By the hash of two operations, the step until which they may not be put in that order.
    forbidden: Vec<u64>,
    step: u64,
}

fn slot(earlier: u32, later: u32) -> usize {
    let pair = u64::from(earlier) << 32 | u64::from(later);
    (pair.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - MEMORY_BITS)) as usize
}

impl Tabu {
    pub fn new(shop: Shop) -> Self {
        let forbidden = vec![0; 1 << MEMORY_BITS];
        Self { shop, path: Vec::new(), moves: Vec::new(), forbidden, step: 0 }
    }

    /// Searches from the order of `keys` until many steps in a row find nothing better.
    pub fn improve(
        &mut self,
        keys: &[Time],
        record: &Record,
        rng: &mut Generator,
        run: &Run,
    ) -> Draft {
        self.shop.arrange(keys);
        let patience = PATIENCE * keys.len() as u64;

        let steps_between_looks = (100_000 / keys.len() as u64).max(1);
        let mut best = Draft { starts: vec![0; keys.len()], cost: (0, Time::MAX) };
        let mut last_gain = self.step;
        while self.step - last_gain <= patience {
            let makespan = self.shop.makespan();
            if Time::from(makespan) < best.cost.1 {
                self.shop.write_starts(&mut best.starts);
                (best.cost.1, last_gain) = (makespan.into(), self.step);
            }
            self.step += 1;
            if self.step.is_multiple_of(steps_between_looks) {
                record.offer(&best);
                if run.is_over() {
                    break;
                }
            }
            self.find_path(makespan, rng);
            self.list_moves();
            let Some(chosen) = self.choose(best.cost.1 as i32, rng) else { break };
            self.make(chosen, self.step + rng.random_range(TENURE));
        }
        best
    }

    /// One of the longest paths, at random.
    fn find_path(&mut self, makespan: i32, rng: &mut Generator) {
        let shop = &self.shop;
        let ends = shop.lasts.iter().filter(|&&last| shop[last].reach[0] == makespan);
        let mut at = ends.max_by_key(|_| rng.random::<u32>()).map_or(shop.none(), |&last| last);
        self.path.clear();
        while at != shop.none() {
            let own = &shop[at];
            let job = [shop[own.job[0]].reach[0], shop[own.job[1]].reach[1]];
            self.path.push(Critical { operation: at, duration: own.duration, job });
            let machine = shop[own.machine[0]].reach[0];
            let stays = machine > job[0] || (machine == job[0] && rng.random());
            at = if stays { own.machine[0] } else { own.job[0] };
        }
        self.path.reverse();
    }

    /// A new start for the path's first block, or a new end for its last, cannot shorten it.
    fn list_moves(&mut self) {
        let Self { shop, path, moves, .. } = self;
        moves.clear();
        let mut add = |first: usize, last: usize| {
            let (early, late) = (path[first].operation, path[last].operation);
            if shop.can_pass::<1>(early, late) {
                moves.push(Move { first, last, side: 1 });
            }
            if last > first + 1 && shop.can_pass::<0>(late, early) {
                moves.push(Move { first, last, side: 0 });
            }
        };
        let mut first = 0;
        for block in path.chunk_by(|a, b| shop[a.operation].machine[1] == b.operation) {
            let last = first + block.len() - 1;
            let has_sequel = last + 1 < path.len();
            if has_sequel {
                (first.max(last.saturating_sub(FURTHEST))..last).for_each(|at| add(at, last));
            }
            if first > 0 {
                let furthest = (last - usize::from(has_sequel)).min(first + FURTHEST);
                (first + 1..=furthest).for_each(|at| add(first, at));
            }
            first = last + 1;
        }
    }

    /// The best move that is allowed or promises a record, or else any.
    fn choose(&self, record: i32, rng: &mut Generator) -> Option<Move> {
        let mut choice = Choice { best: None, estimate: i32::MAX, ties: 0 };
        for &own in &self.moves {
            let estimate = self.estimate(own);
            if estimate > choice.estimate || (estimate >= record && self.is_forbidden(own)) {
                continue;
            }
            choice.ties = if estimate < choice.estimate { 1 } else { choice.ties + 1 };
            if choice.ties == 1 || rng.random_range(0..choice.ties) == 0 {
                (choice.best, choice.estimate) = (Some(own), estimate);
            }
        }
        let any = || self.moves.get(rng.random_range(0..self.moves.len().max(1))).copied();
        choice.best.or_else(any)
    }

    /// The operation that moves, and those that it passes.
    fn parts(&self, Move { first, last, side }: Move) -> (&Critical, &[Critical]) {
        match side {
            1 => (&self.path[first], &self.path[first + 1..=last]),
            _ => (&self.path[last], &self.path[first..last]),
        }
    }

    /// The longest path through the reordered operations, if no other reach changed.
    fn estimate(&self, own: Move) -> i32 {
        let beside = |at: usize, side: usize| {
            self.shop[self.shop[self.path[at].operation].machine[side]].reach[side]
        };
        let then = |(finish, longest): (i32, i32), next: &Critical| {
            let finish = finish.max(next.job[0]) + next.duration;
            (finish, longest.max(finish.saturating_add(next.job[1])))
        };
        let ((moved, passed), start) = (self.parts(own), (beside(own.first, 0), 0));
        let (finish, longest) = match own.side {
            1 => then(passed.iter().fold(start, then), moved),
            _ => passed.iter().fold(then(start, moved), then),
        };
        longest.max(finish.saturating_add(beside(own.last, 1)))
    }

    fn is_forbidden(&self, own: Move) -> bool {
        let (moved, passed) = self.parts(own);
        passed.iter().any(|other| {
            let pair = [moved.operation, other.operation];
            self.forbidden[slot(pair[own.side], pair[1 - own.side])] > self.step
        })
    }

    fn make(&mut self, Move { first, last, side }: Move, kept_until: u64) {
        let ends = [self.path[last].operation, self.path[first].operation];
        for other in &self.path[first..=last] {
            let pair = [other.operation, ends[side]];
            self.forbidden[slot(pair[side], pair[1 - side])] = kept_until;
        }
        match side {
            1 => self.shop.pass::<1>(ends[1], ends[0]),
            _ => self.shop.pass::<0>(ends[0], ends[1]),
        }
    }
}
