//! Sets of rows, a bit each.

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rows(Vec<u64>);

impl Rows {
    /// Those of the first `rows` rows that pass a test.
    pub fn such_that(rows: usize, mut passes: impl FnMut(usize) -> bool) -> Self {
        let words = (0..rows).step_by(64).map(|first| {
            (first..rows.min(first + 64))
                .fold(0, |word, row| word | u64::from(passes(row)) << (row % 64))
        });
        Self(words.collect())
    }

    /// No rows, out of as many as this set could hold.
    pub fn emptied(&self) -> Self {
        Self(vec![0; self.0.len()])
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    #[inline]
    pub fn flip_if(&mut self, row: usize, flips: bool) {
        self.0[row / 64] ^= u64::from(flips) << (row % 64);
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
        self
    }

    pub fn without(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= !other);
        self
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The rows, ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let (mut next, mut word) = (0, 0u64);
        std::iter::from_fn(move || {
            while word == 0 {
                word = *self.0.get(next)?;
                next += 1;
            }
            let row = (next - 1) * 64 + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(row)
        })
    }
}
