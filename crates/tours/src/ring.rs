//! A tour as an array, whose changes can be undone. A reversal turns the shorter side: O(n) at worst.

pub struct Ring {
    pub order: Vec<u32>,
    pub places: Vec<u32>,
    /// The start and the length of each reversal since the last [`Ring::keep`].
    journal: Vec<[usize; 2]>,
}

impl Ring {
    pub fn new(order: Vec<u32>) -> Self {
        let mut places = vec![0; order.len()];
        (0..).zip(&order).for_each(|(at, &city)| places[city as usize] = at);
        Self { order, places, journal: Vec::new() }
    }

    /// A place below twice the length, brought below the length.
    #[inline]
    pub fn wrap(&self, at: usize) -> usize {
        if at >= self.order.len() { at - self.order.len() } else { at }
    }

    pub fn next(&self, city: u32) -> u32 {
        self.order[self.wrap(self.places[city as usize] as usize + 1)]
    }

    /// Reverses the stretch from `first`, which is beside `before`, to `last`.
    pub fn flip(&mut self, before: u32, first: u32, last: u32) {
        let ends = if self.next(before) == first { [first, last] } else { [last, first] };
        let ([from, to], count) =
            (ends.map(|own| self.places[own as usize] as usize), self.order.len());
        let length = self.wrap(to + count - from) + 1;
        let stretch =
            if 2 * length <= count { [from, length] } else { [self.wrap(to + 1), count - length] };
        self.reverse(stretch);
        self.journal.push(stretch);
    }

    fn reverse(&mut self, [start, length]: [usize; 2]) {
        for step in 0..length / 2 {
            let [a, b] = [start + step, start + length - 1 - step].map(|at| self.wrap(at));
            self.order.swap(a, b);
            self.places[self.order[a] as usize] = a as u32;
            self.places[self.order[b] as usize] = b as u32;
        }
    }

    pub fn keep(&mut self) {
        self.journal.clear();
    }

    pub fn undo(&mut self) {
        while let Some(stretch) = self.journal.pop() {
            self.reverse(stretch);
        }
    }
}
