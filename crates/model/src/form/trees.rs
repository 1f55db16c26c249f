//! Binary trees over features, or over numbers looked up from them.

use std::ops::Range;

use super::{Condition, Test};
use crate::{Row, bins::key_index};

/// A number for each known value of a feature.
#[derive(Debug, Clone, PartialEq)]
pub struct Lookup {
    /// The known values, ascending.
    pub keys: Vec<f64>,
    /// The number for each key, then for a missing cell, then for any other. NaN is missing.
    pub values: Vec<f64>,
}

/// A number that splits can test.
#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// The feature from which it comes.
    pub feature: usize,
    /// How, unless it is the cell itself.
    pub lookup: Option<Lookup>,
}

impl Input {
    /// Its value for a cell of its feature.
    #[inline]
    pub fn value(&self, cell: f64) -> f64 {
        self.lookup.as_ref().map_or(cell, |Lookup { keys, values }| values[key_index(keys, cell)])
    }
}

/// A question about one input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Split {
    /// A place in [`Trees::inputs`].
    pub input: u32,
    /// Values up to this go left. It may be infinite.
    pub threshold: f64,
    /// Whether only the threshold itself goes left.
    pub is_equality: bool,
    /// Whether a missing value does.
    pub missing_goes_left: bool,
    /// The left child, which comes after this node. The right one is next.
    pub left: u32,
}

impl Split {
    /// What sends a row left, if its input were this feature as it is.
    pub fn condition(self, feature: usize) -> Condition {
        let test = match self.is_equality {
            true => Test::OneOf(vec![self.threshold]),
            false => Test::AtMost(self.threshold),
        };
        Condition { feature, test, missing: self.missing_goes_left }
    }

    /// Whether a value of its input goes left.
    #[inline]
    pub fn goes_left(self, value: f64) -> bool {
        let passes =
            if self.is_equality { value == self.threshold } else { value <= self.threshold };
        passes | (value.is_nan() & self.missing_goes_left)
    }
}

/// One node of a [`Tree`].
#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    /// A fork.
    Split(Split),
    /// An end, with its part of [`Tree::amounts`].
    Leaf(Range<u32>),
}

/// A tree whose root is its first node.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tree {
    /// The nodes.
    pub nodes: Vec<Node>,
    /// How many training rows, of all or of a sample, reached each node.
    pub covers: Vec<f64>,
    /// What leaves add, each with the index of its score.
    pub amounts: Vec<(u32, f64)>,
}

impl Tree {
    /// Appends a split, whose children must be appended later.
    pub fn push_split(&mut self, split: Split) {
        self.nodes.push(Node::Split(split));
        self.covers.push(0.0);
    }

    /// Appends a leaf that adds these amounts to these scores.
    pub fn push_leaf(&mut self, cover: f64, amounts: impl IntoIterator<Item = (u32, f64)>) {
        let start = self.amounts.len() as u32;
        self.amounts.extend(amounts.into_iter().filter(|amount| amount.1 != 0.0));
        self.nodes.push(Node::Leaf(start..self.amounts.len() as u32));
        self.covers.push(cover);
    }

    /// Gives each split the cover of its leaves, once all the nodes are there.
    pub fn finished(mut self) -> Self {
        for (at, node) in self.nodes.iter().enumerate().rev() {
            if let Node::Split(Split { left, .. }) = node {
                self.covers[at] = self.covers[*left as usize] + self.covers[*left as usize + 1];
            }
        }
        self
    }

    /// What a node adds: nothing, unless it is a leaf.
    pub fn amounts_of(&self, node: usize) -> &[(u32, f64)] {
        match &self.nodes[node] {
            Node::Leaf(range) => &self.amounts[range.start as usize..range.end as usize],
            Node::Split(_) => &[],
        }
    }

    /// The nodes from the root to a row's leaf.
    pub fn path<'a>(&'a self, inputs: &'a [Input], row: Row<'a>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&at| {
            let Node::Split(split) = self.nodes[at] else { return None };
            let input = &inputs[split.input as usize];
            let goes_left = split.goes_left(input.value(row.get(input.feature)));
            Some(split.left as usize + usize::from(!goes_left))
        })
    }
}

/// Trees whose leaves are added up.
#[derive(Debug, Clone, Default)]
pub struct Trees {
    /// What their splits test.
    pub inputs: Vec<Input>,
    /// The trees.
    pub trees: Vec<Tree>,
}

impl Trees {
    pub(super) fn add(&self, row: Row, scores: &mut [f64]) {
        for tree in &self.trees {
            let leaf = tree.path(&self.inputs, row).last().unwrap_or(0);
            tree.amounts_of(leaf).iter().for_each(|&(at, amount)| scores[at as usize] += amount);
        }
    }

    /// What sends a row left at a split, in terms of the feature itself.
    pub fn condition(&self, split: Split) -> Condition {
        let Input { feature, lookup } = &self.inputs[split.input as usize];
        let Some(Lookup { keys, values }) = lookup else { return split.condition(*feature) };
        let [missing, other] = [0, 1].map(|at| split.goes_left(values[keys.len() + at]));
        let unlike = keys.iter().zip(values).filter(|key| split.goes_left(*key.1) != other);
        let unlike = unlike.map(|key| *key.0).collect();
        let test = if other { Test::NoneOf(unlike) } else { Test::OneOf(unlike) };
        Condition { feature: *feature, test, missing }
    }
}
