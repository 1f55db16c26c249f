//! Facts by cost: a bucket for each small cost, and a heap for the rest.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::NONE;
use crate::model::Fact;

const BUCKETS: usize = 64 * 64;

pub(super) struct Queue {
    /// Each bucket's newest entry. An entry is a fact, and the one before it.
    heads: Box<[u32; BUCKETS]>,
    entries: Vec<[u32; 2]>,
    /// A bit for each bucket that holds any, and one for each word of those.
    filled: [u64; 64],
    words: u64,
    rest: BinaryHeap<Reverse<(u32, Fact)>>,
}

impl Queue {
    pub fn new() -> Self {
        let (entries, rest) = Default::default();
        Self { heads: Box::new([NONE; BUCKETS]), entries, filled: [0; 64], words: 0, rest }
    }

    pub fn clear(&mut self) {
        self.rest.clear();
        while self.pop().is_some() {}
        self.entries.clear();
    }

    #[inline]
    pub fn push(&mut self, cost: u32, fact: Fact) {
        let bucket = cost as usize;
        let Some(head) = self.heads.get_mut(bucket) else {
            return self.rest.push(Reverse((cost, fact)));
        };
        let before = std::mem::replace(head, self.entries.len() as u32);
        self.entries.push([fact, before]);
        self.filled[bucket / 64] |= 1 << (bucket % 64);
        self.words |= 1 << (bucket / 64);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(u32, Fact)> {
        let word = self.words.trailing_zeros() as usize;
        let Some(bits) = self.filled.get_mut(word) else { return self.rest.pop().map(|own| own.0) };
        let bucket = (64 * word + bits.trailing_zeros() as usize) % BUCKETS;
        let [fact, before] = self.entries[self.heads[bucket] as usize];
        self.heads[bucket] = before;
        *bits &= *bits - u64::from(before == NONE);
        self.words &= self.words - u64::from(*bits == 0);
        Some((bucket as u32, fact))
    }
}
