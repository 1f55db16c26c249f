//! Disjoint sets that threads may join at the same time.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Each member points to a lower one of its set, so the lowest names it whatever the order of joins.
pub struct Sets(Vec<AtomicU32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).map(AtomicU32::new).collect())
    }

    #[inline]
    pub fn find(&self, mut member: u32) -> u32 {
        loop {
            let parent = self.0[member as usize].load(Relaxed);
            let above = self.0[parent as usize].load(Relaxed);
            if above == parent {
                return parent;
            }
            self.0[member as usize].store(above, Relaxed);
            member = above;
        }
    }

    /// Returns whether the two were apart.
    pub fn join(&self, a: u32, b: u32) -> bool {
        loop {
            let (a, b) = (self.find(a), self.find(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok()
            {
                return a != b;
            }
        }
    }
}
