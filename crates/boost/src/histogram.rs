//! Sums of gradients by code, and from them the left-hand sum of every candidate split.
//!
//! A gradient and a hessian share one 64-bit integer, so a cell costs one addition. A node keeps
//! one flat array with a *slot* for each candidate of each input in use; a sibling's array is the
//! parent's minus this one, and the search for a split is one pass over it.

use crate::{
    column::{Column, SPARSE_SHARE},
    inputs::{Candidates, Form, Prepared},
    tree::Split,
};

/// The inputs whose codes share a 64-bit word and whose sums fit the first-level cache together.
pub const GROUP: usize = 8;
/// Fewer sparse inputs than this do not repay the unpredictable loop over a row's list.
const FEWEST_SPARSE: usize = 16;

/// A sum of rounded gradients in the high half and of rounded hessians in the low half.
pub type Sum = i64;

#[inline(always)]
pub fn pack(gradient: i32, hessian: i32) -> Sum {
    (i64::from(gradient) << 32) + i64::from(hessian)
}

#[inline(always)]
pub fn unpack(sum: Sum) -> (f32, f32) {
    ((sum >> 32) as i32 as f32, sum as i32 as f32)
}

/// One input's sums. The spare cache line keeps equal codes of two inputs from sharing a set.
pub type CodeSums = [Sum; 256 + 8];

/// Sums by code, being added up. All zero between nodes.
#[derive(Debug)]
pub struct Tally {
    /// For the dense inputs in use, in their order, padded to whole groups.
    pub dense: Vec<CodeSums>,
    /// For every sparse input, at its place. The sum of its commonest code is left out.
    pub sparse: Vec<Sum>,
}

impl Tally {
    pub fn new(layout: &Layout) -> Self {
        let dense = layout.sparse.iter().filter(|place| place.is_none()).count();
        let dense = vec![[0; _]; dense.next_multiple_of(GROUP)];
        Self { dense, sparse: vec![0; layout.sparse_codes] }
    }

    /// Moves another thread's sums into these.
    pub fn absorb(&mut self, other: &mut Self, layout: &Layout) {
        for ((mine, theirs), &input) in
            self.dense.iter_mut().zip(&mut other.dense).zip(&layout.dense)
        {
            move_sums(&mut mine[..layout.candidates[input].codes], theirs);
        }
        move_sums(&mut self.sparse, &mut other.sparse);
    }

    /// Writes the left-hand sum of every slot for a node with this `total`, and clears the tally.
    pub fn drain(&mut self, layout: &Layout, total: Sum, slots: &mut Vec<Sum>) {
        slots.resize(layout.slots(), 0);
        let mut dense = self.dense.iter_mut();
        for (&input, range) in layout.active.iter().zip(layout.starts.windows(2)) {
            let candidates = layout.candidates[input];
            let sums = match layout.sparse[input] {
                None => &mut dense.next().expect("each dense input has sums")[..candidates.codes],
                Some(SparsePlace { start, mode }) => {
                    let sums = &mut self.sparse[start..][..candidates.codes];
                    sums[usize::from(mode)] = total - sums.iter().sum::<Sum>();
                    sums
                }
            };
            left_sums(candidates.form, sums, &mut slots[range[0]..range[1]]);
            sums.fill(0);
        }
        // The last group is padded with a code of zero.
        dense.take(GROUP).for_each(|padding| padding[0] = 0);
        self.sparse.fill(0);
    }
}

#[inline]
fn left_sums(form: Form, sums: &[Sum], slots: &mut [Sum]) {
    if let Form::OneHot(levels) = form {
        return slots.copy_from_slice(&sums[..levels]);
    }
    let mut running = 0;
    for (slot, &sum) in slots.iter_mut().zip(&sums[1..]) {
        running += sum;
        *slot = running;
    }
    if form == Form::ThresholdsAndMissing {
        let (missing_right, missing_left) = slots.split_at_mut(sums.len() - 1);
        missing_left
            .iter_mut()
            .zip(missing_right)
            .for_each(|(with, without)| *with = *without + sums[0]);
    }
}

/// Adds each row's sum to the code that it has in each input of a group.
///
/// `meanwhile` is called with the position of each row, to start loads that this work can hide.
#[inline(never)]
pub fn add_group(
    group: &mut [CodeSums; GROUP],
    words: &[u64],
    sums: &[Sum],
    meanwhile: impl Fn(usize),
) {
    for (at, (word, &sum)) in words.iter().zip(sums).enumerate() {
        meanwhile(at);
        for (input, code) in group.iter_mut().zip(word.to_le_bytes()) {
            let cell = &mut input[usize::from(code)];
            *cell = cell.wrapping_add(sum);
        }
    }
}

gumption_core::vectorized! {
    fn move_sums(to: &mut [Sum], from: &mut [Sum]) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = to.wrapping_add(std::mem::take(from));
        }
    }

    /// Turns a parent's slots into those of the other child.
    pub fn subtract(parent: &mut [Sum], child: &[Sum]) {
        for (parent, &child) in parent.iter_mut().zip(child) {
            *parent = parent.wrapping_sub(child);
        }
    }
}

/// Where a sparse input's sums start, and the code that is left out.
#[derive(Debug, Clone, Copy)]
pub struct SparsePlace {
    pub start: usize,
    pub mode: u8,
}

/// Which inputs a round uses, and which split each slot stands for.
#[derive(Debug)]
pub struct Layout {
    candidates: Vec<Candidates>,
    pub sparse: Vec<Option<SparsePlace>>,
    sparse_codes: usize,
    /// The inputs in use, ascending.
    active: Vec<usize>,
    /// Those of them that are not sparse.
    pub dense: Vec<usize>,
    /// The first slot of each input in use, then the number of slots.
    pub starts: Vec<usize>,
    /// The direction that each slot must obey; empty if no input is constrained.
    pub directions: Vec<i8>,
}

impl Layout {
    /// A layout that uses every input.
    pub fn new(inputs: &[Prepared]) -> Self {
        let is_sparse = |input: &Prepared| input.mode.1 <= SPARSE_SHARE;
        let is_worthwhile = inputs.iter().filter(|input| is_sparse(input)).count() >= FEWEST_SPARSE;
        let mut sparse_codes = 0;
        let sparse = inputs.iter().map(|input| {
            (is_worthwhile && is_sparse(input)).then(|| {
                sparse_codes += input.candidates.codes;
                SparsePlace { start: sparse_codes - input.candidates.codes, mode: input.mode.0 }
            })
        });
        let sparse = sparse.collect();
        let candidates = inputs.iter().map(|input| input.candidates).collect();
        let (active, dense, starts, directions) = Default::default();
        let mut layout =
            Self { candidates, sparse, sparse_codes, active, dense, starts, directions };
        layout.activate((0..inputs.len()).collect());
        layout
    }

    /// Whether an input needs a code for every row only once a tree splits on it.
    pub fn keeps_listed(&self, input: usize, column: &Column) -> bool {
        self.sparse[input].is_some() && matches!(column, Column::Listed { .. })
    }

    pub fn inputs(&self) -> usize {
        self.candidates.len()
    }

    pub fn slots(&self) -> usize {
        self.starts[self.active.len()]
    }

    /// Uses these inputs from now on.
    pub fn activate(&mut self, active: Vec<usize>) {
        self.dense = active.iter().copied().filter(|&input| self.sparse[input].is_none()).collect();
        self.starts = vec![0];
        for &input in &active {
            self.starts.push(self.starts[self.starts.len() - 1] + self.candidates[input].len());
        }
        self.directions.clear();
        if self.candidates.iter().any(|candidates| candidates.direction != 0) {
            for &input in &active {
                let candidates = self.candidates[input];
                self.directions.extend((0..candidates.len()).map(|at| candidates.get(input, at).1));
            }
        }
        self.active = active;
    }

    /// The split that a slot stands for, and the direction that it must obey.
    pub fn split(&self, slot: usize) -> (Split, i8) {
        let place = self.starts.partition_point(|&start| start <= slot) - 1;
        let input = self.active[place];
        self.candidates[input].get(input, slot - self.starts[place])
    }
}
