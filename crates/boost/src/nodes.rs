//! The one operation from which both kinds of tree grow: splitting a node across all shards.

use gumption_core::random::{Generator, Rng, SliceRandom};
use gumption_model::Fold;
use rayon::prelude::*;

use crate::{
    Settings,
    column::Column,
    histogram::{Layout, Sum, subtract},
    inputs::Prepared,
    loss::Objective,
    model::Input,
    shard::{Coded, RUN, Shard},
    tree::{BLOCK, Tree, add_tree, count_leaves},
};

/// With fewer rows than this for each thread, joining their sums costs more than it saves.
const FEWEST_SHARD_ROWS: usize = 4 * RUN;
/// A step of fewer additions than this is not worth waking another thread for.
const LEAST_SHARED_WORK: usize = 20_000;
/// What all rounded magnitudes add up to, leaving room in 31 bits for rounding each row upwards.
const ROUNDED_TOTAL: f64 = (1u32 << 30) as f64 - 1e4;

/// About so many rows at most are counted in a tree's leaves, for explanations.
const COUNTED_ROWS: usize = 64 * BLOCK;

/// The rows in one leaf of a growing tree.
#[derive(Debug, Default)]
pub struct Node {
    pub total: Sum,
    pub rows: usize,
    /// The left-hand sum of each candidate split; empty if the node will not be split.
    pub slots: Vec<Sum>,
}

/// What one unit of a rounded gradient and hessian is worth.
#[derive(Debug, Clone, Copy)]
pub struct Units {
    pub gradient: f64,
    pub hessian: f64,
}

/// The training rows, shared among threads.
#[derive(Debug)]
pub struct Nodes {
    pub shards: Vec<Shard>,
    pub layout: Layout,
    /// The inputs that shards spread out when they need them.
    listed: Vec<Option<Column>>,
    spare_slots: Vec<Vec<Sum>>,
}

/// Applies `step` to every shard, on several threads if there is that much `work`.
fn on_shards<T: Send>(
    shards: &mut [Shard],
    work: usize,
    step: impl Fn(&mut Shard) -> T + Sync,
) -> Vec<T> {
    if shards.len() > 1 && work >= LEAST_SHARED_WORK {
        shards.par_iter_mut().map(&step).collect()
    } else {
        shards.iter_mut().map(step).collect()
    }
}

impl Nodes {
    /// Also gives back what a model keeps of the inputs.
    pub fn new(fold: &Fold, inputs: Vec<Prepared>, objective: &Objective) -> (Self, Vec<Input>) {
        let (layout, rows) = (Layout::new(&inputs), fold.train.len());
        let (inputs, columns): (_, Vec<_>) =
            inputs.into_iter().map(|own| (own.input, own.codes)).unzip();
        let threads = rayon::current_num_threads().min(rows / FEWEST_SHARD_ROWS).max(1);
        let size = rows.div_ceil(threads).next_multiple_of(RUN);
        let ranges = Vec::from_iter((0..rows).step_by(size).map(|at| at..rows.min(at + size)));
        let coded: Vec<_> =
            ranges.par_iter().map(|range| Coded::new(range.clone(), &columns, &layout)).collect();
        // The other columns are freed before the shards take the rest of their memory.
        let kept = |(input, column)| layout.keeps_listed(input, &column).then_some(column);
        let listed = columns.into_iter().enumerate().map(kept).collect();
        let shards = ranges.into_par_iter().zip(coded).map(|(range, coded)| {
            Shard::new(range.clone(), objective.rows(fold.data, &fold.train[range]), coded, &layout)
        });
        (Self { shards: shards.collect(), layout, listed, spare_slots: Vec::new() }, inputs)
    }

    /// Draws the rows and inputs of a round.
    pub fn start_round(&mut self, settings: &Settings, rng: &mut Generator) {
        let inputs = self.layout.inputs();
        let wanted = (inputs as f64 * settings.column_share).ceil() as usize;
        if wanted < inputs {
            let mut all: Vec<usize> = (0..inputs).collect();
            let mut active = all.partial_shuffle(rng, wanted).0.to_vec();
            active.sort_unstable();
            self.layout.activate(active);
        }
        let (seed, layout) = (rng.random(), &self.layout);
        on_shards(&mut self.shards, usize::MAX, |shard| {
            shard.rows.start_round();
            if wanted < inputs {
                shard.arrange_words(layout);
            }
            if settings.row_share < 1.0 {
                shard.draw_rows(settings.row_share, seed);
            }
        });
    }

    /// The root of a tree for one score.
    pub fn plant(&mut self, objective: &Objective, score: usize) -> (Node, Units) {
        let runs =
            on_shards(&mut self.shards, usize::MAX, |shard| shard.differentiate(objective, score));
        let totals =
            runs.iter().flatten().fold((0.0, 0.0), |sum, run| (sum.0 + run.0, sum.1 + run.1));
        let scales =
            [totals.0, totals.1].map(|total: f64| (ROUNDED_TOTAL / total.max(1e-20)) as f32);
        let parts =
            on_shards(&mut self.shards, usize::MAX, |shard| shard.plant(scales[0], scales[1]));
        let (total, rows) = parts.iter().fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
        let [gradient, hessian] = scales.map(|scale| 1.0 / f64::from(scale));
        (Node { total, rows, slots: self.collect_tallies(total) }, Units { gradient, hessian })
    }

    /// Splits `node`, which is leaf `leaves[0]`, by a slot; the right child becomes `leaves[1]`.
    ///
    /// Children get slots only if `may_split` holds for the rows of the larger.
    pub fn split(
        &mut self,
        node: Node,
        slot: usize,
        leaves: [usize; 2],
        may_split: Option<usize>,
    ) -> [Node; 2] {
        let Node { total, rows, mut slots } = node;
        let left = slots.get(slot).copied().unwrap_or(0);
        let mut children = [left, total - left].map(|total| Node { total, ..Node::default() });
        let (split, _) = self.layout.split(slot);
        if let Some(column) = &self.listed[usize::from(split.input)] {
            self.shards.iter_mut().for_each(|shard| shard.spread(split.input.into(), column));
        }
        if let (Some(fewest_rows), true) = (may_split, rows > 0) {
            let part = |shard: &mut Shard| shard.partition(leaves[0], leaves[1], split);
            children[1].rows = on_shards(&mut self.shards, 4 * rows, part).iter().sum();
            children[0].rows = rows - children[1].rows;
            let small = usize::from(children[1].rows < children[0].rows);
            if children[1 - small].rows >= fewest_rows {
                if children[small].rows > 0 {
                    children[small].slots = self.tally(leaves[small], &children[small]);
                    subtract(&mut slots, &children[small].slots);
                }
                children[1 - small].slots = std::mem::take(&mut slots);
            }
        }
        self.recycle(slots);
        children
    }

    pub fn recycle(&mut self, slots: Vec<Sum>) {
        if slots.capacity() > 0 {
            self.spare_slots.push(slots);
        }
    }

    /// Adds a finished tree to a score of every training row, and counts a sample in each leaf.
    pub fn add(&mut self, tree: Tree, score: usize) -> Vec<u16> {
        let rows: usize = self.shards.iter().map(|shard| shard.rows.targets.len()).sum();
        let stride = rows.div_ceil(COUNTED_ROWS);
        let counts = on_shards(&mut self.shards, usize::MAX, |shard| {
            add_tree(tree, &shard.codes, &mut shard.rows.scores[score]);
            let before = shard.first_row as usize / BLOCK;
            let first = before.next_multiple_of(stride) - before;
            count_leaves(tree, &shard.codes, shard.rows.targets.len(), first, stride)
        });
        (0..tree.values.len()).map(|leaf| counts.iter().map(|counts| counts[leaf]).sum()).collect()
    }

    fn tally(&mut self, leaf: usize, node: &Node) -> Vec<Sum> {
        let work = node.rows * (self.layout.dense.len() + 4);
        on_shards(&mut self.shards, work, |shard| shard.add_to_tally(leaf));
        self.collect_tallies(node.total)
    }

    fn collect_tallies(&mut self, total: Sum) -> Vec<Sum> {
        let (first, others) = self.shards.split_first_mut().expect("a fold has rows");
        others.iter_mut().for_each(|other| first.tally.absorb(&mut other.tally, &self.layout));
        let mut slots = self.spare_slots.pop().unwrap_or_default();
        first.tally.drain(&self.layout, total, &mut slots);
        slots
    }
}
