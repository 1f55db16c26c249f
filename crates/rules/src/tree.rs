//! A binary tree that can change, with a tally at every node. Nothing here recurses.

use std::collections::{BTreeMap, VecDeque};

use gumption_core::Result;
use gumption_model::{
    Matrix, Row, Signature,
    file::intact,
    form::{self, Body, Form, Input, Trees},
    packed,
};
use serde::{Deserialize, Serialize};

use crate::{
    histogram::Question,
    tally::{self, CASES, Smoother, WEIGHT},
};

/// The cases that a node's outputs count for in those of its children.
const PRIOR_CASES: f64 = 10.0;

/// What a learner keeps at a node.
pub trait State: Default {
    /// Whether a leaf always answers with its heaviest class, however few its cases.
    const IS_EXACT: bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    pub question: Question,
    /// The child for rows that pass. The other is next.
    pub left: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Node<S> {
    #[serde(with = "packed")]
    pub tally: Vec<f64>,
    pub fork: Option<Fork>,
    pub state: S,
}

/// The root is the first node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tree<S> {
    pub nodes: Vec<Node<S>>,
    /// The first of each pair of nodes that is not in use.
    spare: Vec<usize>,
}

impl<S: State> Tree<S> {
    pub fn new(outputs: usize) -> Self {
        let root = Node { tally: tally::empty(outputs), ..Node::default() };
        Self { nodes: vec![root], spare: Vec::new() }
    }

    pub fn outputs(&self) -> usize {
        self.nodes[0].tally.len() - tally::SUMS
    }

    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2) - self.spare.len()
    }

    /// The child to which a row goes, unless the node is a leaf.
    #[inline]
    pub fn child(&self, at: usize, row: Row) -> Option<usize> {
        self.nodes[at].fork.map(|fork| fork.left + usize::from(!fork.question.passes(row)))
    }

    /// A node and all that lie below it.
    pub fn below(&self, top: usize) -> impl Iterator<Item = usize> {
        let mut pending = vec![top];
        std::iter::from_fn(move || {
            let at = pending.pop()?;
            let fork = self.nodes.get(at).and_then(|node| node.fork);
            pending.extend(fork.iter().flat_map(|fork| [fork.left, fork.left.saturating_add(1)]));
            Some(at)
        })
    }

    /// Gives a leaf two empty children, and returns the first.
    pub fn split(&mut self, at: usize, question: Question) -> usize {
        let left = self.spare.pop().unwrap_or(self.nodes.len());
        self.nodes.resize_with(self.nodes.len().max(left + 2), Node::default);
        for child in [left, left + 1] {
            self.nodes[child] = Node { tally: tally::empty(self.outputs()), ..Node::default() };
        }
        self.nodes[at].fork = Some(Fork { question, left });
        left
    }

    /// Makes a node a leaf.
    pub fn cut(&mut self, top: usize) {
        for at in self.below(top).collect::<Vec<_>>() {
            self.spare.extend(self.nodes[at].fork.take().map(|fork| fork.left));
            if at != top {
                self.nodes[at] = Node::default();
            }
        }
    }

    /// Turns a fork's outputs into a child's. The evidence is the fork's lighter side, or a chain
    /// of forks that each shed one case would count the others again and again.
    #[inline]
    fn descend(&self, smoother: &Smoother, outputs: &mut [f64], at: usize, child: usize) {
        let left = self.nodes[at].fork.map_or(child, |fork| fork.left);
        let [passing, failing] = [left, left + 1].map(|side| self.nodes[side].tally[WEIGHT]);
        smoother.refine(outputs, &self.nodes[child].tally, passing.min(failing));
    }

    fn finish(&self, smoother: &Smoother, outputs: &mut [f64], leaf: usize) {
        if S::IS_EXACT {
            smoother.commit(outputs, tally::largest(&self.nodes[leaf].tally[tally::SUMS..]));
        }
    }

    pub fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let smoother = Smoother::new(&self.nodes[0].tally, PRIOR_CASES);
        for (row, out) in x.iter().zip(out.chunks_mut(self.outputs())) {
            out.copy_from_slice(&smoother.average);
            let mut at = 0;
            while let Some(child) = self.child(at, row) {
                self.descend(&smoother, out, at, child);
                at = child;
            }
            self.finish(&smoother, out, at);
        }
    }

    pub fn form(&self) -> Form {
        let smoother = Smoother::new(&self.nodes[0].tally, PRIOR_CASES);
        let (mut plain, mut inputs) = (form::Tree::default(), Vec::new());
        let mut input_of = BTreeMap::new();
        let mut queue = VecDeque::from([(0, smoother.average.clone())]);
        while let Some((at, mut outputs)) = queue.pop_front() {
            let Node { tally, fork, .. } = &self.nodes[at];
            let Some(Fork { question, left }) = *fork else {
                self.finish(&smoother, &mut outputs, at);
                plain.push_leaf(tally[CASES], (0..).zip(outputs));
                continue;
            };
            let input = *input_of.entry(question.feature).or_insert_with(|| {
                inputs.push(Input { feature: question.feature, lookup: None });
                inputs.len() as u32 - 1
            });
            plain.push_split(question.split(input, (plain.nodes.len() + queue.len() + 1) as u32));
            for child in [left, left + 1] {
                let mut refined = outputs.clone();
                self.descend(&smoother, &mut refined, at, child);
                queue.push_back((child, refined));
            }
        }
        let body = Body::Trees(Trees { inputs, trees: vec![plain.finished()] });
        Form { base: vec![0.0; self.outputs()], body, link: Vec::new() }
    }

    /// Checks that each node of a tree from a file is either reached once or spare.
    pub fn validate(&self, signature: &Signature) -> Result<()> {
        let mut unclaimed = vec![true; self.nodes.len()];
        let mut claim = |at: usize| unclaimed.get_mut(at).is_some_and(std::mem::take);
        let is_sound = |Node { tally, fork, .. }: &Node<S>| {
            tally::is_valid(tally, signature.task)
                && fork.is_none_or(|Fork { question, .. }| {
                    question.feature < signature.features.len() && question.threshold.is_finite()
                })
        };
        let is_tree = self.below(0).all(|at| claim(at) && is_sound(&self.nodes[at]))
            && self.spare.iter().all(|&left| claim(left) && claim(left + 1))
            && !unclaimed.contains(&true)
            && [CASES, WEIGHT].iter().all(|&at| self.nodes[0].tally[at] > 0.0);
        intact(is_tree, "the tree makes no sense")
    }
}
