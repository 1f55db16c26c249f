//! Good schedules that differ from one another, and the paths between them.
//!
//! The search runs in rounds, each longer and with a larger pool than the last, so that it suits
//! any budget without reading the clock. Within a round, members must keep a distance that shrinks
//! to nothing, which turns exploring into refining (Constantino and Segura, 2022).

use std::sync::Arc;

use gumption_core::random::{Generator, Rng};

use super::serial::Draft;

const LARGEST: usize = 128;
/// The children of the first round. A pool has the square root of that many members.
const FIRST_ROUND: usize = 16;
/// As a share of the distance between newcomers.
const FIRST_SPACING: f64 = 0.2;

#[derive(Debug)]
pub struct Pool {
    members: Vec<Arc<Draft>>,
    /// The children of this round so far, and in all.
    born: usize,
    children: usize,
    /// The distance to keep at the start of the round.
    spacing: f64,
}

fn distance(a: &Draft, b: &Draft) -> f64 {
    a.starts.iter().zip(&b.starts).map(|(a, b)| (a - b).abs()).sum::<i64>() as f64
}

impl Pool {
    pub fn new() -> Self {
        Self { members: Vec::new(), born: 0, children: FIRST_ROUND, spacing: 0.0 }
    }

    fn is_full(&self) -> bool {
        self.members.len() >= self.children.isqrt().min(LARGEST)
    }

    /// Two members, unless the pool needs a newcomer first.
    pub fn parents(&self, rng: &mut Generator) -> Option<[Arc<Draft>; 2]> {
        let count = self.members.len();
        self.is_full().then(|| {
            let first = rng.random_range(0..count);
            [first, (first + rng.random_range(1..count)) % count].map(|at| self.members[at].clone())
        })
    }

    pub fn admit(&mut self, draft: Draft) {
        let distances = Vec::from_iter(self.members.iter().map(|own| distance(own, &draft)));
        if !self.is_full() {
            let mean = distances.iter().sum::<f64>() / distances.len().max(1) as f64;
            self.spacing = mean * FIRST_SPACING;
            self.members.push(Arc::new(draft));
            return;
        }
        self.born += 1;
        let spacing = self.spacing * (1.0 - self.born as f64 / self.children as f64);
        let (places, cost) = (0..self.members.len(), |at: &usize| self.members[*at].cost);
        // It must match the best of its close neighbours or, if it has none, the worst of all.
        let neighbour = places.clone().filter(|&at| distances[at] <= spacing).min_by_key(cost);
        let rival = neighbour.or_else(|| places.max_by_key(cost));
        if let Some(rival) = rival.filter(|at| draft.cost <= cost(at)) {
            self.members[rival] = Arc::new(draft);
        }
        if self.born == self.children {
            self.members.sort_by_key(|own| own.cost);
            self.members.truncate(1);
            (self.born, self.children) = (0, self.children.saturating_mul(3));
        }
    }
}
