//! A tree as a list of splits, applied to hundreds of rows at once.
//!
//! In a leaf-wise tree, split k sends some rows of one leaf to the new leaf k + 1. In an oblivious
//! tree, split k sets bit k of every row's leaf. Either way a row's leaf is a byte that each split
//! updates with a comparison and no branch.

use bytemuck::{Pod, Zeroable};
use gumption_core::simd::prefetch;

use crate::settings::MOST_LEAVES;

/// The rows that go through a tree together.
pub const BLOCK: usize = 256;

/// With fewer blocks than this, the codes are in the cache already.
const FEWEST_UNCACHED_BLOCKS: usize = 200;

/// The nearest multiple of 2⁻¹⁹. Single precision adds such scores exactly while they are below 32,
/// so a program that adds the same leaves in another order or precision gets the same sum.
pub fn on_grid(score: f32) -> f32 {
    const STEPS: f32 = (1 << 19) as f32;
    (score * STEPS).round_ties_even() / STEPS
}

/// One question about one input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Split {
    pub input: u16,
    /// Codes from `low` to `low + width` go left. One such range can hold the values up to a
    /// threshold, with or without the missing code 0, or a single level.
    pub low: u8,
    pub width: u8,
    /// Leaf-wise only: the leaf that is split, which the left rows keep.
    pub leaf: u8,
    /// Leaf-wise only: the next split for the left and the right rows, or 0 if there is none.
    pub next: [u8; 2],
    pub padding: u8,
}

impl Split {
    #[inline(always)]
    pub fn goes_right(self, code: u8) -> bool {
        code.wrapping_sub(self.low) > self.width
    }
}

/// The codes of some rows, input after input, each padded to whole blocks.
#[derive(Debug)]
pub struct Codes {
    blocks_each: usize,
    /// The first block of each input; past the end, if its codes are not there yet.
    starts: Vec<usize>,
    blocks: Vec<[u8; BLOCK]>,
}

impl Codes {
    pub fn new(inputs: usize, rows: usize) -> Self {
        let blocks_each = rows.div_ceil(BLOCK);
        let starts = (0..inputs).map(|input| input * blocks_each).collect();
        Self { blocks_each, starts, blocks: vec![[0; BLOCK]; inputs * blocks_each] }
    }

    /// With no input's codes yet, and room for those of `soon` inputs.
    pub fn empty(inputs: usize, soon: usize, rows: usize) -> Self {
        let blocks_each = rows.div_ceil(BLOCK);
        let blocks = Vec::with_capacity(soon * blocks_each);
        Self { blocks_each, starts: vec![usize::MAX; inputs], blocks }
    }

    /// The place for an input's codes, unless they are there already.
    pub fn add(&mut self, input: usize) -> Option<&mut [u8]> {
        let start = self.blocks.len();
        (self.starts[input] == usize::MAX).then(|| {
            self.starts[input] = start;
            self.blocks.resize(start + self.blocks_each, [0; BLOCK]);
            self.blocks[start..].as_flattened_mut()
        })
    }

    #[inline(always)]
    pub fn column(&self, input: usize) -> &[u8] {
        self.blocks[self.starts[input]..][..self.blocks_each].as_flattened()
    }

    pub fn columns_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.blocks.chunks_mut(self.blocks_each.max(1)).map(|column| column.as_flattened_mut())
    }
}

/// A view of one tree.
#[derive(Debug, Clone, Copy)]
pub struct Tree<'a> {
    pub oblivious: bool,
    pub splits: &'a [Split],
    pub values: &'a [f32],
}

/// The leaves of a tree with this many splits.
pub fn leaf_count(oblivious: bool, splits: usize) -> usize {
    if oblivious { 1 << splits } else { splits + 1 }
}

impl Tree<'_> {
    /// A tree that adds nothing.
    pub const EMPTY: Self = Self { oblivious: false, splits: &[], values: &[0.0] };

    /// The leaves of one block of rows.
    #[inline(always)]
    pub fn leaves(self, codes: &Codes, block: usize) -> [u8; BLOCK] {
        let column = |split: &Split| &codes.blocks[codes.starts[usize::from(split.input)] + block];
        let mut leaves = [0u8; BLOCK];
        if self.oblivious {
            for &split in self.splits.iter().rev() {
                for (leaf, &code) in leaves.iter_mut().zip(column(&split)) {
                    *leaf = leaf.wrapping_add(*leaf) | u8::from(split.goes_right(code));
                }
            }
        } else {
            for (&split, new_leaf) in self.splits.iter().zip(1..=u8::MAX) {
                for (leaf, &code) in leaves.iter_mut().zip(column(&split)) {
                    // Leaf numbers only grow, so a maximum keeps or replaces one without a branch.
                    let moves = (*leaf == split.leaf) & split.goes_right(code);
                    *leaf = (*leaf).max(if moves { new_leaf } else { 0 });
                }
            }
        }
        leaves
    }
}

/// The leaf of one row in each of some trees of one kind, given its code for every input.
///
/// Leaf-wise trees are walked in step and without branches, so that their waits for memory overlap.
#[inline(always)]
pub fn leaves_of_row<const N: usize>(trees: &[Tree; N], codes: &[u8]) -> [usize; N] {
    let side = |split: &Split| usize::from(split.goes_right(codes[usize::from(split.input)]));
    if trees[0].oblivious {
        let leaf =
            |tree: &Tree| tree.splits.iter().rev().fold(0, |leaf, own| leaf << 1 | side(own));
        return trees.each_ref().map(leaf);
    }
    let (mut places, mut moves) = ([0; N], 1);
    while moves != 0 {
        moves = 0;
        for (at, tree) in places.iter_mut().zip(trees) {
            // A later split has a higher place, and 0 means that there is none.
            let next = tree.splits.get(*at).map_or(0, |split| split.next[side(split)]);
            (*at, moves) = ((*at).max(next.into()), moves | next);
        }
    }
    std::array::from_fn(|lane| {
        let (at, splits) = (places[lane], trees[lane].splits);
        splits.get(at).map_or(0, |split| [split.leaf.into(), at + 1][side(split)])
    })
}

gumption_core::vectorized! {
    /// Adds the tree's value for each row to its score.
    pub fn add_tree(tree: Tree, codes: &Codes, scores: &mut [f32]) {
        let mut values = [0.0; MOST_LEAVES];
        values[..tree.values.len()].copy_from_slice(tree.values);
        let is_long = codes.blocks_each >= FEWEST_UNCACHED_BLOCKS;
        for (block, scores) in scores.chunks_mut(BLOCK).enumerate() {
            // The processor cannot follow so many columns at once by itself.
            for split in tree.splits.iter().filter(|_| is_long) {
                let column = codes.column(split.input.into());
                (0..BLOCK).step_by(64).for_each(|line| prefetch(column, (block + 2) * BLOCK + line));
            }
            for (score, leaf) in scores.iter_mut().zip(tree.leaves(codes, block)) {
                *score += values[usize::from(leaf)];
            }
        }
    }
}

gumption_core::vectorized! {
    /// How many of the rows of every `stride`th block, from the `first`, reach each leaf.
    pub fn count_leaves(tree: Tree, codes: &Codes, rows: usize, first: usize, stride: usize) -> Vec<u16> {
        // Neighbouring rows often share a leaf, and would wait for each other's counts.
        let mut counts = [[0u16; MOST_LEAVES]; 4];
        for block in (first..codes.blocks_each).step_by(stride) {
            let leaves = tree.leaves(codes, block);
            for (at, &leaf) in leaves[..BLOCK.min(rows - block * BLOCK)].iter().enumerate() {
                counts[at % 4][usize::from(leaf)] += 1;
            }
        }
        (0..tree.values.len()).map(|leaf| counts.iter().map(|counts| counts[leaf]).sum()).collect()
    }
}
