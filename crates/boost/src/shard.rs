//! The training rows of one thread: their codes, scores, gradients and order by leaf.

use std::ops::Range;

use gumption_core::{
    random,
    simd::{prefetch, sum_by},
};

use crate::{
    column::Column,
    histogram::{GROUP, Layout, Sum, Tally, add_group, pack},
    loss::{Objective, Scored, gradients},
    settings::MOST_LEAVES,
    tree::{Codes, Split},
};

/// Shards begin at multiples of this, so that sums over such runs do not depend on threads.
pub const RUN: usize = 1024;
/// The rows gathered at a time; the sums of one group stay in the cache for all of them.
const GATHER: usize = 1024;
/// With fewer rows than this, a shard stays in the cache and fetching ahead only costs time.
const FEWEST_UNCACHED_ROWS: usize = 30_000;

#[derive(Debug)]
pub struct Shard {
    pub first_row: u32,
    pub rows: Scored,
    /// By input, for partitioning and applying trees. A listed input joins when it is first split.
    pub codes: Codes,
    /// By row, a word for each group of dense inputs in use, for histograms.
    words: Vec<u64>,
    /// For each row, the places in the tally of its uncommon codes in sparse inputs.
    sparse_starts: Vec<usize>,
    sparse_places: Vec<u32>,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
    sums: Vec<Sum>,
    /// The rows drawn for this round, ascending, if not all are.
    drawn: Option<Vec<u32>>,
    /// Those rows, with each leaf's together.
    order: Vec<u32>,
    leaves: Vec<Range<usize>>,
    spare: Vec<u32>,
    gathered_words: Vec<[u64; GATHER]>,
    gathered_sums: Vec<Sum>,
    pub tally: Tally,
}

/// A shard's copy of the codes.
pub struct Coded {
    codes: Codes,
    sparse_starts: Vec<usize>,
    sparse_places: Vec<u32>,
}

impl Coded {
    pub fn new(rows: Range<usize>, columns: &[Column], layout: &Layout) -> Self {
        let whole = columns.iter().enumerate().filter(|own| !layout.keeps_listed(own.0, own.1));
        let mut codes = Codes::empty(columns.len(), whole.clone().count(), rows.len());
        for (input, column) in whole {
            spread(&mut codes, input, column, rows.clone());
        }
        let (sparse_starts, sparse_places) = list_uncommon_codes(columns, rows, layout);
        Self { codes, sparse_starts, sparse_places }
    }
}

fn spread(codes: &mut Codes, input: usize, column: &Column, rows: Range<usize>) {
    if let Some(place) = codes.add(input) {
        column.spread(rows.start, &mut place[..rows.len()]);
    }
}

impl Shard {
    pub fn new(range: Range<usize>, rows: Scored, coded: Coded, layout: &Layout) -> Self {
        let (count, Coded { codes, sparse_starts, sparse_places }) = (range.len(), coded);
        let mut shard = Self {
            first_row: range.start as u32,
            rows,
            codes,
            words: Vec::new(),
            sparse_starts,
            sparse_places,
            gradients: vec![0.0; count],
            hessians: vec![0.0; count],
            sums: vec![0; count],
            drawn: None,
            order: Vec::new(),
            leaves: vec![0..0; MOST_LEAVES],
            spare: vec![0; count],
            gathered_words: Vec::new(),
            gathered_sums: vec![0; GATHER],
            tally: Tally::new(layout),
        };
        shard.arrange_words(layout);
        shard
    }

    pub fn len(&self) -> usize {
        self.sums.len()
    }

    /// Makes sure that an input can be split on.
    pub fn spread(&mut self, input: usize, column: &Column) {
        let rows = self.first_row as usize..self.first_row as usize + self.len();
        spread(&mut self.codes, input, column, rows);
    }

    /// Lays out by row the codes of the dense inputs in use.
    pub fn arrange_words(&mut self, layout: &Layout) {
        let (count, groups) = (self.len(), layout.dense.len().div_ceil(GROUP));
        self.words.resize(count * groups, 0);
        self.gathered_words.resize(groups, [0; GATHER]);
        interleave(&self.codes, &layout.dense, count, &mut self.words);
    }

    /// Draws each row with the given chance.
    pub fn draw_rows(&mut self, share: f64, seed: u32) {
        let (limit, count) = ((share * f64::from(u32::MAX)) as u32, self.len());
        hash_rows(seed, self.first_row, &mut self.spare);
        let drawn = self.drawn.get_or_insert_default();
        drawn.resize(count, 0);
        let mut kept = 0;
        for (row, &hash) in (0..).zip(&self.spare) {
            drawn[kept] = row;
            kept += usize::from(hash <= limit);
        }
        drawn.truncate(kept);
    }

    /// Computes one score's gradients; returns the absolute sum of them and of hessians in each run.
    pub fn differentiate(&mut self, objective: &Objective, score: usize) -> Vec<(f64, f64)> {
        gradients(objective, &self.rows, score, &mut self.gradients, &mut self.hessians);
        let runs = self.gradients.chunks(RUN).zip(self.hessians.chunks(RUN));
        runs.map(|(gradients, hessians)| (magnitude(gradients), magnitude(hessians))).collect()
    }

    /// Rounds the gradients and tallies the drawn rows as leaf 0; returns their sum and number.
    pub fn plant(&mut self, gradient_scale: f32, hessian_scale: f32) -> (Sum, usize) {
        round(&self.gradients, gradient_scale, &self.hessians, hessian_scale, &mut self.sums);
        self.order.clear();
        match &self.drawn {
            Some(drawn) => self.order.extend(drawn),
            None => self.order.extend(0..self.sums.len() as u32),
        }
        self.leaves[0] = 0..self.order.len();
        (self.add_to_tally(0), self.order.len())
    }

    /// Moves the rows of `leaf` that go right to `new_leaf`, keeping their order; returns how many.
    pub fn partition(&mut self, leaf: usize, new_leaf: usize, split: Split) -> usize {
        let range = self.leaves[leaf].clone();
        let (rows, codes) = (&mut self.order[range.clone()], self.codes.column(split.input.into()));
        let right = &mut self.spare[..rows.len()];
        let mut rights = 0;
        // Writing every row to both sides leaves no branch to mispredict.
        for at in 0..rows.len() {
            let row = rows[at];
            rows[at - rights] = row;
            right[rights] = row;
            rights += usize::from(split.goes_right(codes[row as usize]));
        }
        let lefts = rows.len() - rights;
        rows[lefts..].copy_from_slice(&right[..rights]);
        self.leaves[leaf] = range.start..range.start + lefts;
        self.leaves[new_leaf] = range.start + lefts..range.end;
        rights
    }

    /// Adds the rows of a leaf to the tally; returns their sum.
    pub fn add_to_tally(&mut self, leaf: usize) -> Sum {
        let groups = self.gathered_words.len();
        let mut total: Sum = 0;
        let mut later = &self.order[self.leaves[leaf].clone()];
        let is_large = self.len() >= FEWEST_UNCACHED_ROWS;
        while !later.is_empty() {
            let rows;
            (rows, later) = later.split_at(GATHER.min(later.len()));
            // Gathering first lets many cache misses overlap.
            let sums = &mut self.gathered_sums[..rows.len()];
            for (at, (sum, &row)) in sums.iter_mut().zip(rows).enumerate() {
                *sum = self.sums[row as usize];
                total = total.wrapping_add(*sum);
                let words = &self.words[row as usize * groups..][..groups];
                for (gathered, &word) in self.gathered_words.iter_mut().zip(words) {
                    gathered[at % GATHER] = word;
                }
            }
            let tallies = self.tally.dense.as_chunks_mut().0.iter_mut();
            for (at, (tally, words)) in tallies.zip(&self.gathered_words).enumerate() {
                if !is_large || later.is_empty() {
                    add_group(tally, words, sums, |_| {});
                    continue;
                }
                // Each group fetches its share of the next rows.
                let share = GATHER.div_ceil(groups);
                let coming = later.get(at * share..).unwrap_or_default();
                let coming = &coming[..share.min(coming.len())];
                let shift = groups.ilog2();
                let (all_words, all_sums) = (&self.words[..], &self.sums[..]);
                add_group(tally, words, sums, |at| {
                    if at & ((1 << shift) - 1) == 0
                        && let Some(&row) = coming.get(at >> shift)
                    {
                        prefetch(all_words, row as usize * groups);
                        prefetch(all_words, row as usize * groups + groups - 1);
                        prefetch(all_sums, row as usize);
                    }
                });
            }
            if !self.sparse_places.is_empty() {
                for (&row, &sum) in rows.iter().zip(&*sums) {
                    let listed =
                        self.sparse_starts[row as usize]..self.sparse_starts[row as usize + 1];
                    for &place in &self.sparse_places[listed] {
                        self.tally.sparse[place as usize] += sum;
                    }
                }
            }
        }
        total
    }
}

fn list_uncommon_codes(
    columns: &[Column],
    rows: Range<usize>,
    layout: &Layout,
) -> (Vec<usize>, Vec<u32>) {
    let mut cells = Vec::new();
    for (column, place) in columns.iter().zip(&layout.sparse) {
        let Some(place) = place else { continue };
        column.for_each_other(rows.clone(), place.mode, |row, code| {
            cells.push((row, (place.start + usize::from(code)) as u32));
        });
    }
    let rows = rows.len();
    if cells.is_empty() {
        return Default::default();
    }
    let mut starts = vec![0; rows + 1];
    cells.iter().for_each(|&(row, _)| starts[row as usize] += 1);
    (0..rows).for_each(|row| starts[row + 1] += starts[row]);
    // Filling each row from its end leaves its start behind.
    let mut places = vec![0; cells.len()];
    for &(row, place) in cells.iter().rev() {
        starts[row as usize] -= 1;
        places[starts[row as usize]] = place;
    }
    (starts, places)
}

gumption_core::vectorized! {
    fn interleave(codes: &Codes, inputs: &[usize], rows: usize, words: &mut [u64]) {
        const STRETCH: usize = 256;
        let groups = inputs.len().div_ceil(GROUP);
        for start in (0..rows).step_by(STRETCH) {
            for (group, inputs) in inputs.chunks(GROUP).enumerate() {
                let mut packed = [0u64; STRETCH];
                for (byte, &input) in inputs.iter().enumerate() {
                    for (word, &code) in packed.iter_mut().zip(&codes.column(input)[start..][..STRETCH]) {
                        *word |= u64::from(code) << (8 * byte);
                    }
                }
                for (row, &word) in words[start * groups..].chunks_exact_mut(groups).zip(&packed) {
                    row[group] = word;
                }
            }
        }
    }

    fn hash_rows(seed: u32, first_row: u32, hashes: &mut [u32]) {
        for (row, hash) in hashes.iter_mut().enumerate() {
            *hash = random::hash(seed, first_row.wrapping_add(row as u32));
        }
    }

    fn magnitude(values: &[f32]) -> f64 {
        sum_by(values, f32::abs)
    }

    fn round(gradients: &[f32], gradient_scale: f32, hessians: &[f32], hessian_scale: f32, sums: &mut [Sum]) {
        // Adding 1.5·2⁵² leaves the nearest integer in the low bits; a cast would not vectorise.
        let nearest = |value: f32| (f64::from(value) + 6_755_399_441_055_744.0).to_bits() as i32;
        for ((sum, &gradient), &hessian) in sums.iter_mut().zip(gradients).zip(hessians) {
            *sum = pack(nearest(gradient * gradient_scale), nearest(hessian * hessian_scale).max(1));
        }
    }
}
