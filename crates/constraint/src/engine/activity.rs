//! Which literals have lately been in conflicts: VSIDS.
//!
//! Moskewicz et al. (2001), "Chaff: engineering an efficient SAT solver".

use foldhash::HashMap;
use pumpkin_core::containers::KeyValueHeap;

use crate::view::{Lit, Store};

const DECAY: f64 = 0.95;
const CEILING: f64 = 1e100;

#[derive(Debug)]
pub(super) struct Activity {
    numbers: HashMap<Lit, usize>,
    literals: Vec<Lit>,
    heap: KeyValueHeap<usize, f64>,
    /// Those taken from the heap because they were settled, in order.
    settled: Vec<usize>,
    increment: f64,
}

impl Activity {
    pub fn new() -> Self {
        Self {
            numbers: HashMap::default(),
            literals: Vec::new(),
            heap: KeyValueHeap::default(),
            settled: Vec::new(),
            increment: 1.0,
        }
    }

    pub fn bump(&mut self, lit: Lit) {
        let lit =
            if lit.is_upper_bound_predicate() || lit.is_not_equal_predicate() { !lit } else { lit };
        let number = *self.numbers.entry(lit).or_insert_with(|| {
            self.heap.grow(self.literals.len(), 0.0);
            self.literals.push(lit);
            self.literals.len() - 1
        });
        self.heap.increment(number, self.increment);
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > CEILING {
            self.heap.divide_values(CEILING);
            self.increment /= CEILING;
        }
    }

    /// The most active literal that is open.
    pub fn best(&mut self, store: &impl Store) -> Option<Lit> {
        loop {
            let lit = self.literals[*self.heap.peek_max()?.0];
            if store.decides(lit).is_none() {
                return Some(lit);
            }
            self.settled.extend(self.heap.pop_max());
        }
    }

    /// A point to which [`Self::reopen`] can return.
    pub fn mark(&self) -> usize {
        self.settled.len()
    }

    pub fn reopen(&mut self, mark: usize) {
        self.settled.drain(mark..).for_each(|number| self.heap.restore_key(number));
    }
}
