//! Lin and Kernighan's (1973) chains of exchanges, with Or-opt's moved segments as a first step.
//!
//! A chain opens the tour into a path that ends at its `base`, and each step reverses a prefix of that
//! path. The reversals are only listed, and places are worked out through the list, so a chain that
//! comes to nothing costs the same in a tour of any size.

use std::collections::VecDeque;

use gumption_core::{
    Run,
    random::{Generator, IndexedRandom, Rng},
};

use crate::{Cities, near::Near, ring::Ring};

/// How many choices are tried at each depth. Beyond these, only the best.
const BREADTH: [usize; 3] = [5, 3, 2];
const MOST_REVERSALS: usize = 25;
/// A kick's cuts are within so many places of each other, or so many hops between candidates.
const KICK_PLACES: usize = 50;
const KICK_HOPS: usize = 6;

pub struct Polisher<'a> {
    cities: &'a Cities,
    near: &'a Near,
    pub ring: Ring,
    /// The cities at which a chain might still succeed.
    queue: VecDeque<u32>,
    is_queued: Vec<bool>,
    base: u32,
    is_forward: bool,
    /// The length of each prefix that the chain has reversed, and the edges that it has added.
    reversals: Vec<usize>,
    added: Vec<[u32; 2]>,
    /// The most that closing the chain would have gained, and after how many reversals.
    best: (i64, usize),
}

impl<'a> Polisher<'a> {
    pub fn new(cities: &'a Cities, near: &'a Near, order: Vec<u32>) -> Self {
        let (queue, is_queued) = (order.iter().copied().collect(), vec![true; order.len()]);
        let (ring, reversals, added) = (Ring::new(order), Vec::new(), Vec::new());
        Self {
            cities,
            near,
            ring,
            queue,
            is_queued,
            base: 0,
            is_forward: true,
            reversals,
            added,
            best: (0, 0),
        }
    }

    /// Improves the tour until no chain can, or the run is over. Returns the gain.
    pub fn descend(&mut self, run: &Run) -> i64 {
        let (mut gain, mut turn) = (0, 0);
        while let Some(city) = self.queue.pop_front() {
            self.is_queued[city as usize] = false;
            gain += self.chain(city, true).or_else(|| self.chain(city, false)).unwrap_or(0);
            turn += 1;
            if turn % 64 == 0 && run.is_over() {
                break;
            }
        }
        gain
    }

    /// Makes a double bridge among nearby cities, which no chain can simply undo. Returns its cost.
    pub fn kick(&mut self, rng: &mut Generator) -> i64 {
        let count = self.ring.order.len();
        let (mut cuts, is_along) = (vec![rng.random_range(0..count)], rng.random_bool(0.5));
        for attempt in 0.. {
            let last = cuts[cuts.len() - 1];
            let cut = if is_along || attempt > 12 {
                (last + rng.random_range(1..KICK_PLACES)) % count
            } else {
                let hop =
                    |city: u32, _| self.near[city as usize].choose(rng).map_or(city, |own| own.0);
                self.ring.places[(0..KICK_HOPS).fold(self.ring.order[last], hop) as usize] as usize
            };
            cuts.extend(Some(cut).filter(|own| !cuts.contains(own)));
            if cuts.len() == 4 {
                break;
            }
        }
        cuts.sort_unstable();
        let ends = [0, 1, 2, 3].map(|at| self.ring.order[cuts[at]]);
        let ([a, b, c, d], [after_a, after_b, after_c, after_d]) =
            (ends, ends.map(|own| self.ring.next(own)));
        for [before, first, last] in
            [[a, after_a, d], [a, d, after_c], [d, c, after_b], [c, b, after_a]]
        {
            self.ring.flip(before, first, last);
        }
        [a, b, c, d, after_a, after_b, after_c, after_d].into_iter().for_each(|own| self.wake(own));
        let sum = |afters: [u32; 4]| {
            ends.iter().zip(afters).map(|(&a, b)| self.cities.cost(a, b)).sum::<i64>()
        };
        sum([after_c, after_d, after_a, after_b]) - sum([after_a, after_b, after_c, after_d])
    }

    fn wake(&mut self, city: u32) {
        if !std::mem::replace(&mut self.is_queued[city as usize], true) {
            self.queue.push_back(city);
        }
    }

    /// A city's place along the path.
    #[inline]
    fn place(&self, city: u32) -> usize {
        let [own, base] = [city, self.base].map(|own| self.ring.places[own as usize] as usize);
        let last = self.ring.order.len() - 1;
        let at =
            self.ring.wrap(if self.is_forward { own + last - base } else { base + last - own });
        self.reversals.iter().fold(at, |at, &length| if at < length { length - 1 - at } else { at })
    }

    #[inline]
    fn city(&self, at: usize) -> u32 {
        let at = self
            .reversals
            .iter()
            .rfold(at, |at, &length| if at < length { length - 1 - at } else { at });
        let (base, last) =
            (self.ring.places[self.base as usize] as usize, self.ring.order.len() - 1);
        self.ring.order
            [self.ring.wrap(if self.is_forward { base + 1 + at } else { base + last - at })]
    }

    /// Looks for a gainful chain that breaks one of a city's edges, and makes it.
    fn chain(&mut self, base: u32, is_forward: bool) -> Option<i64> {
        (self.base, self.is_forward, self.best) = (base, is_forward, (0, 0));
        self.reversals.clear();
        self.added.clear();
        let end = self.city(0);
        let gain = self.cities.cost(base, end);
        if !self.extend(end, gain, 0) && !self.move_segment(end, gain) {
            return None;
        }
        let mut flips = Vec::new();
        self.reversals.truncate(self.best.1);
        while let Some(length) = self.reversals.pop() {
            flips.push([0, length - 1, length].map(|at| self.city(at)));
        }
        self.wake(base);
        for &[first, last, beyond] in flips.iter().rev() {
            self.ring.flip(base, first, last);
            [first, last, beyond].into_iter().for_each(|own| self.wake(own));
        }
        Some(self.best.0)
    }

    /// Goes on from a path that begins at `end`, and is `gain` shorter than the tour.
    fn extend(&mut self, end: u32, gain: i64, depth: usize) -> bool {
        let closed = gain - self.cities.cost(end, self.base);
        if closed > self.best.0 {
            self.best = (closed, self.reversals.len());
        }
        let breadth = BREADTH
            .get(depth)
            .copied()
            .unwrap_or(usize::from(self.reversals.len() < MOST_REVERSALS));
        // Each has the gain, the city joined to the end, its place, and the city cut from it.
        let mut choices = [(0, 0, 0, 0); BREADTH[0]];
        let choices = &mut choices[..breadth];
        for &(joined, cost) in
            self.near[end as usize].iter().take_while(|own| gain - own.1 > self.best.0)
        {
            let at = self.place(joined);
            if at < 2 || joined == self.base {
                continue;
            }
            let cut = self.city(at - 1);
            let gain = gain - cost + self.cities.cost(joined, cut);
            let rank = choices.iter().position(|own| gain > own.0);
            if let Some(rank) =
                rank.filter(|_| !self.added.contains(&[joined.min(cut), joined.max(cut)]))
            {
                choices[rank..].rotate_right(1);
                choices[rank] = (gain, joined, at, cut);
            }
        }
        for &(gain, joined, at, cut) in choices.iter().take_while(|own| own.0 > 0) {
            self.reversals.push(at);
            self.added.push([end.min(joined), end.max(joined)]);
            if self.extend(cut, gain, depth + 1) {
                return true;
            }
            self.reversals.pop();
            self.added.pop();
        }
        self.best.0 > 0
    }

    /// Begins a chain by moving a segment of any length elsewhere, either way round.
    fn move_segment(&mut self, end: u32, gain: i64) -> bool {
        let near = self.near;
        for &(joined, cost) in
            near[end as usize].iter().take(BREADTH[1]).take_while(|own| own.1 < gain)
        {
            let i = self.place(joined);
            if i < 2 || joined == self.base {
                continue;
            }
            // The path up to `joined` is now a loop, which `loose` must break into.
            let loose = self.city(i + 1);
            let gain = gain - cost + self.cities.cost(joined, loose);
            for &(entry, cost) in
                near[loose as usize].iter().take(BREADTH[0]).take_while(|own| own.1 < gain)
            {
                let j = self.place(entry);
                for is_onward in [true, false].into_iter().filter(|&own| j < i && (own || j > 0)) {
                    let cut = self.city(if is_onward { j + 1 } else { j - 1 });
                    match is_onward {
                        true => self.reversals.extend([j + 1, i + 1, i - j]),
                        false => self.reversals.extend([i + 1, i - j + 1, i + 1, j]),
                    }
                    self.added
                        .extend([[end, joined], [loose, entry]].map(|[a, b]| [a.min(b), a.max(b)]));
                    if self.extend(cut, gain - cost + self.cities.cost(entry, cut), BREADTH.len()) {
                        return true;
                    }
                    self.reversals.clear();
                    self.added.clear();
                }
            }
        }
        false
    }
}
