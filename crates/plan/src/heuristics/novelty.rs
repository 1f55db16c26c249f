//! Whether a state has a fact, or a pair of facts, that no earlier one of its class had
//! (Lipovetzky and Geffner, 2017).

use foldhash::HashMap;

use crate::model::Fact;

/// The most words for the pairs of one class, and of all. Beyond those, only single facts count.
const MOST_WORDS: [usize; 2] = [1 << 19, 1 << 25];

pub(crate) struct Novelty {
    /// For each class, a row of bits for the facts, and then one for the partners of each.
    seen: HashMap<u64, Vec<u64>>,
    words: usize,
    row: Vec<u64>,
}

impl Novelty {
    pub fn new(facts: usize) -> Self {
        Self { seen: HashMap::default(), words: 0, row: vec![0; facts.div_ceil(64)] }
    }

    /// 0 for a new fact, 1 for a new pair, and otherwise 2.
    pub fn of(&mut self, class: u64, state: &[Fact]) -> u64 {
        let width = self.row.len();
        self.row.fill(0);
        state.iter().for_each(|&own| self.row[own as usize / 64] |= 1 << (own % 64));
        let seen = self.seen.entry(class).or_insert_with(|| {
            let pairs = 64 * width * width;
            let pairs = if pairs <= MOST_WORDS[0] && self.words + pairs <= MOST_WORDS[1] {
                pairs
            } else {
                0
            };
            self.words += pairs;
            vec![0; width + pairs]
        });
        let (singles, pairs) = seen.split_at_mut(width);
        let add = |known: &mut [u64]| {
            known
                .iter_mut()
                .zip(&self.row)
                .fold(0, |new, (own, bits)| new | bits & !std::mem::replace(own, *own | bits))
                != 0
        };
        let mut has_new_pair = false;
        for &fact in if pairs.is_empty() { &[] } else { state } {
            has_new_pair |= add(&mut pairs[fact as usize * width..][..width]);
        }
        if add(singles) { 0 } else { 2 - u64::from(has_new_pair) }
    }
}
