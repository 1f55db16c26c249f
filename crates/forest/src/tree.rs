//! One finished tree: a few bytes a node in a file, and flat nodes for walking without branches.
//!
//! Nodes are in breadth-first order, so the children of the k-th split are nodes 2k + 1 and 2k + 2
//! and need not be saved. Every tree, grown or loaded, is built by the one reader that checks it.

use gumption_model::Task;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::grown::Split;

/// The walks in flight at once, which hide each other's waits for memory.
pub const LANES: usize = 8;
/// The walks whose rows stay in the first-level cache from one step to the next.
const WALKS_IN_CACHE: usize = 48;
/// A leaf's payload has room to count this many classes.
pub const MOST_CLASSES: usize = 1 << 18;

const MISSING_GOES_RIGHT: u32 = 1 << 31;
const QUIET_NAN: u64 = 0x7FF8 << 48;
/// A share of one, in the payload of a leaf with two classes.
const WHOLE_SHARE: f64 = (1u64 << 50) as f64;

/// The low two bits of the integer that opens a saved node. A leaf ends with its count of rows.
const ONE_OUTCOME: u64 = 0;
const MIXED_LEAF: u64 = 1;
const SPLIT: u64 = 2;

/// A leaf is its own child, and its threshold is a NaN, which nothing is above.
///
/// The NaN's payload is a place in `values` for a number; the second class's share for two
/// classes; or else a count of classes above a place in `values`, or a count of zero and the class.
#[derive(Debug, Clone, Copy)]
struct Node {
    threshold: f64,
    slot: u32,
    child: u32,
}

/// One row on its way down a tree.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Walk {
    /// Where its slots start in the block.
    start: usize,
    row: u32,
    node: u32,
}

/// One tree of a model.
#[derive(Debug, Clone)]
pub struct Tree {
    code: Vec<u8>,
    /// Never empty. Every child, and the node after a split's child, is one of them.
    nodes: Vec<Node>,
    values: Vec<f64>,
    classes: Vec<u32>,
    /// The training rows of each leaf in turn.
    rows: Vec<u32>,
    outputs: usize,
    /// Above every node's slot.
    width: usize,
    depth: usize,
}

/// One node of a [`Tree`], for reading or export.
#[derive(Debug, Clone, PartialEq)]
pub enum NodeView {
    /// A test of one input.
    Split {
        /// A column or, past the columns, a stand-in for a category: see `TreeModel::inputs`.
        slot: usize,
        /// Values up to this go left.
        threshold: f64,
        /// Where a missing value goes.
        missing_goes_right: bool,
        /// The left child. The right one is next.
        left: usize,
    },
    /// An end.
    Leaf {
        /// The value, or the share of each class.
        outputs: Vec<f64>,
        /// The distinct training rows that reached it.
        rows: u32,
    },
}

/// Saves nodes, which must come in breadth-first order.
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn new(task: Task) -> Self {
        let mut writer = Self(Vec::new());
        writer.integer(task.outputs() as u64);
        writer
    }

    fn integer(&mut self, value: u64) {
        leb128::write::unsigned(&mut self.0, value).expect("memory can be written");
    }

    /// Halves of small integers, the usual counts and thresholds, take one byte.
    fn number(&mut self, value: f64) {
        let halves = (value * 2.0) as u32;
        if f64::from(halves) == value * 2.0 {
            self.integer(u64::from(halves) + 2);
        } else if f64::from(value as f32) == value {
            self.0.push(0);
            self.0.extend((value as f32).to_le_bytes());
        } else {
            self.0.push(1);
            self.0.extend(value.to_le_bytes());
        }
    }

    pub fn split(&mut self, split: Split) {
        self.integer(u64::from(split.slot) << 2 | SPLIT | u64::from(split.missing_goes_right));
        self.number(split.threshold);
    }

    pub fn value(&mut self, value: f64) {
        self.integer(ONE_OUTCOME);
        self.number(value);
    }

    pub fn classes(&mut self, weights: impl ExactSizeIterator<Item = (u32, f64)>) {
        if weights.len() == 1 {
            return weights
                .for_each(|(class, _)| self.integer(u64::from(class) << 2 | ONE_OUTCOME));
        }
        self.integer((weights.len() as u64) << 2 | MIXED_LEAF);
        for (class, weight) in weights {
            self.integer(class.into());
            self.number(weight);
        }
    }

    /// Ends a leaf.
    pub fn rows(&mut self, rows: usize) {
        self.integer(rows as u64);
    }

    pub fn finish(self) -> Tree {
        Tree::read(self.0).expect("a grown tree is well formed")
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn integer(&mut self) -> Option<u64> {
        leb128::read::unsigned(&mut self.0).ok()
    }

    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    fn number(&mut self) -> Option<f64> {
        Some(match self.integer()? {
            0 => f32::from_le_bytes(self.bytes()?).into(),
            1 => f64::from_le_bytes(self.bytes()?),
            halves => (halves - 2) as f64 / 2.0,
        })
    }
}

impl Tree {
    fn read(code: Vec<u8>) -> Option<Self> {
        let mut reader = Reader(&code);
        let outputs = reader.integer().filter(|&n| n > 0 && n <= MOST_CLASSES as u64)? as usize;
        let (code_later, nodes, values, classes, rows) = Default::default();
        let mut tree =
            Self { code: code_later, nodes, values, classes, rows, outputs, width: 1, depth: 0 };
        let (mut expected, mut level_end) = (1, 1);
        while tree.nodes.len() < expected as usize {
            let at = tree.nodes.len() as u32;
            if at == level_end {
                (tree.depth, level_end) = (tree.depth + 1, expected);
            }
            let tag = reader.integer()?;
            let number = u32::try_from(tag >> 2).ok()?;
            let node = if tag & SPLIT == 0 {
                let payload = tree.read_leaf(&mut reader, tag & MIXED_LEAF != 0, number)?;
                tree.rows.push(reader.integer()?.try_into().ok()?);
                Node { threshold: f64::from_bits(QUIET_NAN | payload), slot: 0, child: at }
            } else {
                let child = expected | if tag & 1 == 1 { MISSING_GOES_RIGHT } else { 0 };
                expected = Some(expected + 2).filter(|&count| count < MISSING_GOES_RIGHT)?;
                tree.width = tree.width.max(number as usize + 1);
                Node { threshold: reader.number().filter(|t| !t.is_nan())?, slot: number, child }
            };
            tree.nodes.push(node);
        }
        tree.nodes.shrink_to_fit();
        reader.0.is_empty().then_some(Self { code, ..tree })
    }

    /// Returns the leaf's payload.
    fn read_leaf(&mut self, reader: &mut Reader, is_mixed: bool, number: u32) -> Option<u64> {
        let (start, outputs) = (u32::try_from(self.values.len()).ok()? as usize, self.outputs);
        if outputs == 1 {
            self.values.push(reader.number().filter(|value| value.is_finite())?);
            return Some(start as u64);
        }
        if !is_mixed {
            let shift = if outputs == 2 { 50 } else { 0 };
            return ((number as usize) < outputs).then(|| u64::from(number) << shift);
        }
        for _ in 0..number {
            self.classes.push(reader.integer().filter(|&class| class < outputs as u64)? as u32);
            self.values.push(reader.number().filter(|&weight| weight >= 0.0)?);
        }
        let total: f64 = self.values[start..].iter().sum();
        (total > 0.0 && total.is_finite() && number as usize <= outputs).then_some(())?;
        self.values[start..].iter_mut().for_each(|weight| *weight /= total);
        if outputs > 2 {
            return Some(u64::from(number) << 32 | start as u64);
        }
        let shares = self.classes.drain(..).zip(self.values.drain(..));
        let second: f64 = shares.map(|(class, share)| f64::from(class) * share).sum();
        Some((second.min(1.0) * WHOLE_SHARE).round() as u64)
    }

    /// The most splits between the root and a leaf.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The number of leaves.
    pub fn leaf_count(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// The nodes in breadth-first order, from the root.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeView> {
        let mut rows = self.rows.iter().copied();
        self.nodes.iter().enumerate().map(move |(at, node)| {
            if node.threshold.is_nan() {
                let mut outputs = vec![0.0; self.outputs];
                self.add_leaves(&[at as u32], &mut outputs);
                if let [first, second] = &mut outputs[..] {
                    *first = 1.0 - *second;
                }
                return NodeView::Leaf { outputs, rows: rows.next().unwrap_or(0) };
            }
            NodeView::Split {
                slot: node.slot as usize,
                threshold: node.threshold,
                missing_goes_right: node.child & MISSING_GOES_RIGHT != 0,
                left: (node.child & !MISSING_GOES_RIGHT) as usize,
            }
        })
    }

    pub(crate) fn outputs(&self) -> usize {
        self.outputs
    }

    /// The slot of every split.
    pub(crate) fn tested_slots(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().filter(|node| !node.threshold.is_nan()).map(|node| node.slot as usize)
    }

    /// Whether it reads no more slots than `width` and gives this many outputs.
    pub(crate) fn fits(&self, width: usize, outputs: usize) -> bool {
        self.width <= width && self.outputs == outputs
    }

    /// Adds each leaf to its row of `sums`. Of two classes, only the second is added.
    #[inline]
    pub(crate) fn add_leaves(&self, leaves: &[u32], sums: &mut [f64]) {
        let payload = |leaf: u32| self.nodes[leaf as usize].threshold.to_bits() & !QUIET_NAN;
        let payloads = leaves.iter().map(|&leaf| payload(leaf));
        match self.outputs {
            1 => payloads.zip(sums).for_each(|(at, sum)| *sum += self.values[at as usize]),
            2 => {
                for (share, [_, sum]) in payloads.zip(sums.as_chunks_mut().0) {
                    *sum += share as i64 as f64 * (1.0 / WHOLE_SHARE);
                }
            }
            outputs => {
                for (row, payload) in payloads.enumerate() {
                    let sums = &mut sums[row * outputs..];
                    let (count, at) = ((payload >> 32) as usize, payload as u32 as usize);
                    if count == 0 {
                        sums[at] += 1.0;
                        continue;
                    }
                    for (&class, share) in
                        self.classes[at..at + count].iter().zip(&self.values[at..])
                    {
                        sums[class as usize] += share;
                    }
                }
            }
        }
    }

    /// Finds the leaf of each row of `block`. `walks` is working memory.
    ///
    /// All unfinished rows take a few steps, then those at a leaf drop out, so that one deep
    /// branch does not hold up the rest. `MAY_MISS` must be set if any slot is NaN.
    #[allow(unsafe_code)]
    pub(crate) fn find_leaves<const MAY_MISS: bool>(
        &self,
        block: &[f64],
        walks: &mut Vec<Walk>,
        leaves: &mut [u32],
    ) {
        let (width, unfinished) = (block.len() / leaves.len(), leaves.len());
        assert!(self.width <= width, "the rows have fewer columns than the model");
        walks.clear();
        walks.extend((0..unfinished).map(|row| Walk {
            start: row * width,
            row: row as u32,
            node: 0,
        }));
        // A tree that many rows will cover comes from memory faster in order than by walking it.
        let nodes_a_line = 64 / size_of::<Node>();
        let warmed = self.nodes.iter().take(if unfinished >= 256 { 24 * unfinished } else { 0 });
        std::hint::black_box(warmed.step_by(nodes_a_line).fold(0, |any, node| any | node.child));
        // Few rows finish above the depth of a balanced tree, so it is too early to look for them.
        let mut steps = self.depth.min(self.nodes.len().ilog2().max(8) as usize);
        while !walks.is_empty() {
            // Walks take turns, so no step waits for the one before it.
            for walks in walks.chunks_mut(WALKS_IN_CACHE) {
                for _ in 0..steps {
                    for Walk { start, node, .. } in walks.iter_mut() {
                        // SAFETY: a walk starts at node 0 and follows children, which `read` keeps
                        // among the nodes. `block` has `width` slots from the start of each row, and
                        // every node's slot is below `self.width <= width`.
                        let (here, value) = unsafe {
                            let here = self.nodes.get_unchecked(*node as usize);
                            (here, *block.get_unchecked(*start + here.slot as usize))
                        };
                        *node = here.next::<MAY_MISS>(value);
                    }
                }
            }
            let mut kept = 0;
            for at in 0..walks.len() {
                let walk = walks[at];
                (leaves[walk.row as usize], walks[kept]) = (walk.node, walk);
                kept += usize::from(self.nodes[walk.node as usize].child != walk.node);
            }
            walks.truncate(kept);
            steps = 4;
        }
    }

    /// Finds the leaf of one row in each of up to [`LANES`] trees.
    pub(crate) fn find_leaves_of_row(trees: &[Self], slots: &[f64]) -> [u32; LANES] {
        let mut leaves = [0; LANES];
        loop {
            let mut has_moved = false;
            for (tree, leaf) in trees.iter().zip(&mut leaves) {
                let node = &tree.nodes[*leaf as usize];
                let next = node.next::<true>(slots[node.slot as usize]);
                has_moved |= next != std::mem::replace(leaf, next);
            }
            if !has_moved {
                return leaves;
            }
        }
    }
}

impl Node {
    #[inline(always)]
    fn next<const MAY_MISS: bool>(&self, value: f64) -> u32 {
        let missing = u32::from(MAY_MISS && value.is_nan()) & self.child >> 31;
        ((self.child & !MISSING_GOES_RIGHT) + missing) + u32::from(value > self.threshold)
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.code)
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let code = serde_bytes::ByteBuf::deserialize(source)?.into_vec();
        Self::read(code).ok_or_else(|| D::Error::custom("a tree is malformed"))
    }
}
