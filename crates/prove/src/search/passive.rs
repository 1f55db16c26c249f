//! The clauses that wait their turn, as recipes in several queues.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::clause::{Recipe, State};

/// The queues that go by weight. One more goes by age.
pub(super) const QUEUES: usize = 3;
/// A clause's weight in each queue. The lightest goes first.
pub(super) type Weights = [u16; QUEUES];
/// The weight of a clause in a queue that is not for it.
pub(super) const NEVER: u16 = u16::MAX;

struct Waiting {
    recipe: Recipe,
    weights: Weights,
    is_taken: bool,
}

pub(super) struct Passive {
    /// In order of age.
    waiting: Vec<Waiting>,
    oldest: usize,
    heaps: [BinaryHeap<Reverse<u64>>; QUEUES],
    /// How many turns each queue has in a round, with age last.
    shares: [u32; QUEUES + 1],
    credits: [i64; QUEUES + 1],
    capacity: usize,
    /// Whether a clause has been let go for want of room.
    pub has_dropped: bool,
}

impl Passive {
    /// The queue by age must have a share, since that makes the search fair.
    pub fn new(shares: [u32; QUEUES + 1], capacity: usize) -> Self {
        let (waiting, heaps, credits) = Default::default();
        Self { waiting, oldest: 0, heaps, shares, credits, capacity, has_dropped: false }
    }

    pub fn push(&mut self, recipe: Recipe, weights: Weights) {
        for queue in (0..QUEUES).filter(|&own| self.shares[own] > 0 && weights[own] != NEVER) {
            let key = u64::from(weights[queue]) << 32 | self.waiting.len() as u64;
            self.heaps[queue].push(Reverse(key));
        }
        self.waiting.push(Waiting { recipe, weights, is_taken: false });
    }

    /// Passes the turn to the next queue.
    pub fn turn(&mut self) -> usize {
        (0..=QUEUES).for_each(|own| self.credits[own] += i64::from(self.shares[own]));
        let queue = (0..=QUEUES).min_by_key(|&own| -self.credits[own]).unwrap_or(QUEUES);
        self.credits[queue] -= i64::from(self.shares.iter().sum::<u32>());
        queue
    }

    /// The first of a queue, or the oldest of all if that queue is empty.
    pub fn pop(&mut self, queue: usize, states: &[State]) -> Option<Recipe> {
        loop {
            let index = match self.heaps.get_mut(queue).and_then(BinaryHeap::pop) {
                Some(Reverse(key)) => key as u32 as usize,
                None if self.oldest == self.waiting.len() => return None,
                None => {
                    self.oldest += 1;
                    self.oldest - 1
                }
            };
            let Waiting { recipe, is_taken, .. } = &mut self.waiting[index];
            if !std::mem::replace(is_taken, true) && !recipe.is_orphan(states) {
                return Some(*recipe);
            }
        }
    }

    /// When it is full, lets go of orphans, and then of what no queue would reach for long.
    pub fn make_room(&mut self, states: &[State]) {
        if self.waiting.len() < self.capacity {
            return;
        }
        let mut old = std::mem::take(&mut self.waiting);
        old.retain(|own| !own.is_taken && !own.recipe.is_orphan(states));
        let mut is_kept = vec![old.len() <= self.capacity / 2; old.len()];
        if old.len() > self.capacity / 2 {
            self.has_dropped = true;
            let quota = self.capacity / 2 / (QUEUES + 1);
            is_kept[..quota].fill(true);
            for queue in 0..QUEUES {
                let mut keys: Vec<_> =
                    old.iter().map(|own| own.weights[queue]).zip(0u32..).collect();
                keys.select_nth_unstable(quota)
                    .0
                    .iter()
                    .for_each(|own| is_kept[own.1 as usize] = true);
            }
        }
        self.oldest = 0;
        self.heaps.iter_mut().for_each(BinaryHeap::clear);
        for (own, _) in old.into_iter().zip(is_kept).filter(|own| own.1) {
            self.push(own.recipe, own.weights);
        }
    }
}
