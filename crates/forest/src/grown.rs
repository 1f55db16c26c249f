//! A tree as it was grown, with what every node held, and its pruning.
//!
//! For one price of a leaf, the smallest subtree of least cost (Breiman et al., 1984) is found in
//! a single pass from the leaves up. Time O(nodes).

use std::{num::NonZero, ops::Range};

use gumption_core::simd::prefetch;
use gumption_model::Task;

use crate::{
    problem::{Problem, Sample},
    search::Impurity,
    tree::{Tree, Writer},
};

/// The average rows with which a parent draws the shares of its child towards its own.
const PRIOR_ROWS: f64 = 6.0;

/// Rows whose slot is above the threshold go right.
#[derive(Debug, Clone, Copy)]
pub struct Split {
    pub slot: u32,
    pub threshold: f64,
    pub missing_goes_right: bool,
}

/// One class in one node.
#[derive(Debug, Clone, Copy)]
pub struct ClassWeight {
    pub class: u32,
    pub rows: u32,
    pub weight: f64,
}

/// What a node holds.
#[derive(Debug, Clone, Copy, Default)]
pub struct Summary {
    samples: [u32; 2],
    classes: [usize; 2],
    pub depth: u32,
    pub is_pure: bool,
    pub weight: f64,
    /// The impurity times the weight.
    pub impurity: f64,
    /// The mean of a numeric target, and the weighted sum of the distances from it.
    pub mean: f64,
    pub deviation: f64,
}

impl Summary {
    /// Where its samples are in the grower's list.
    pub fn samples(&self) -> Range<usize> {
        self.samples[0] as usize..self.samples[1] as usize
    }

    /// The impurity that a split into these children removes.
    pub fn gain(&self, [left, right]: &[Self; 2]) -> f64 {
        (self.impurity - left.impurity - right.impurity).max(0.0)
    }
}

#[derive(Debug)]
pub struct Node {
    pub summary: Summary,
    /// The left child, which the right one follows.
    left: Option<NonZero<usize>>,
}

/// Nodes, each after its parent. The k-th split leads to nodes 2k + 1 and 2k + 2.
#[derive(Debug, Default)]
pub struct Grown {
    pub nodes: Vec<Node>,
    pub splits: Vec<Split>,
    classes: Vec<ClassWeight>,
}

/// A finished tree, and the impurity that its splits on each slot removed, per unit of weight.
pub struct Harvest {
    pub tree: Tree,
    pub gains: Vec<(u32, f64)>,
}

impl Grown {
    /// Starts again from a root that holds these samples.
    pub fn plant(&mut self, problem: &Problem, samples: &[Sample]) {
        self.nodes.clear();
        self.splits.clear();
        self.classes.clear();
        let summary = self.summarise(problem, samples, 0, 0);
        self.nodes.push(Node { summary, left: None });
    }

    /// Splits a leaf, and returns where its children are.
    pub fn branch(&mut self, node: usize, split: Split, children: [Summary; 2]) -> Range<usize> {
        let left = self.nodes.len();
        self.nodes[node].left = NonZero::new(left);
        self.splits.push(split);
        self.nodes.extend(children.map(|summary| Node { summary, left: None }));
        left..left + 2
    }

    /// The weight of the root.
    pub fn weight(&self) -> f64 {
        self.nodes[0].summary.weight
    }

    /// The classes present in a node.
    pub fn classes(&self, summary: &Summary) -> &[ClassWeight] {
        &self.classes[summary.classes[0]..summary.classes[1]]
    }

    /// Describes samples that begin at `first` in the grower's list.
    #[inline(always)]
    pub fn summarise(
        &mut self,
        problem: &Problem,
        samples: &[Sample],
        first: usize,
        depth: u32,
    ) -> Summary {
        let bounds = [first as u32, (first + samples.len()) as u32];
        let mut summary = Summary { samples: bounds, depth, ..Summary::default() };
        if problem.impurity == Impurity::Variance {
            // Measuring from one of the targets makes the mean of equal targets exact.
            let (origin, mut sum) = (problem.target(&samples[0]), 0.0);
            for sample in samples {
                summary.weight += sample.weight;
                sum += sample.weight * (problem.target(sample) - origin);
            }
            summary.mean = origin + sum / summary.weight;
            for sample in samples {
                let distance = problem.target(sample) - summary.mean;
                summary.deviation += sample.weight * distance.abs();
                summary.impurity += sample.weight * distance * distance;
            }
            summary.is_pure = summary.deviation == 0.0;
            return summary;
        }
        let (first_class, mut rest) = (self.classes.len(), samples);
        while let Some(&Sample { class, .. }) = rest.first() {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|sample| sample.class == class));
            let rows = own.len() as u32;
            let weights = own.iter().map(|sample| sample.weight);
            let weight = if problem.has_unit_weights { rows.into() } else { weights.sum() };
            self.classes.push(ClassWeight { class, rows, weight });
            summary.weight += weight;
        }
        summary.classes = [first_class, self.classes.len()];
        summary.is_pure = self.classes.len() == first_class + 1;
        if !summary.is_pure {
            for class in &self.classes[first_class..] {
                let share = class.weight / summary.weight;
                let is_gini = problem.impurity == Impurity::Gini;
                summary.impurity +=
                    class.weight * if is_gini { 1.0 - share } else { -share.log2() };
            }
        }
        summary
    }

    /// Whether each node's split is worth keeping when every leaf costs `price`.
    fn worth_splitting(&self, price: f64) -> Vec<bool> {
        let mut is_kept = vec![true; self.nodes.len()];
        if price > 0.0 {
            let mut costs = vec![0.0; self.nodes.len()];
            for (at, node) in self.nodes.iter().enumerate().rev() {
                let as_leaf = node.summary.impurity + price;
                let split = node.left.map_or(as_leaf, |at| costs[at.get()] + costs[at.get() + 1]);
                (is_kept[at], costs[at]) = (split < as_leaf, split.min(as_leaf));
            }
        }
        is_kept
    }

    /// The class shares of every node, as if it also held a few rows spread like its parent.
    pub fn smoothed_shares(&self, classes: usize) -> Vec<f64> {
        let row_weight = self.weight() / self.nodes[0].summary.samples().len() as f64;
        let mut shares = vec![1.0 / classes as f64; self.nodes.len() * classes];
        for (at, Node { summary, left }) in self.nodes.iter().enumerate() {
            // Never more than the node's own weight, so that a pure leaf keeps its class.
            let prior = (PRIOR_ROWS * row_weight).min(summary.weight);
            let own = &mut shares[at * classes..][..classes];
            own.iter_mut().for_each(|share| *share *= prior / (summary.weight + prior));
            for class in self.classes(summary) {
                own[class.class as usize] += class.weight / (summary.weight + prior);
            }
            for child in left.iter().flat_map(|left| [left.get(), left.get() + 1]) {
                shares.copy_within(at * classes..(at + 1) * classes, child * classes);
            }
        }
        shares
    }

    /// Prunes the tree at a price for each leaf. Leaves take any `smoothed` shares.
    pub fn harvest(&self, problem: &Problem, price: f64, smoothed: Option<&[f64]>) -> Harvest {
        let (task, is_kept) = (problem.fold.data.task(), self.worth_splitting(price));
        let tolerance = 1e-5 * (self.nodes[0].summary.impurity / self.weight()).sqrt();
        let shorten = |value: f64, tolerance: f64| {
            let single = f64::from(value as f32);
            if problem.plan.calibrate && (single - value).abs() <= tolerance {
                single
            } else {
                value
            }
        };
        let (mut writer, mut gains) = (Writer::new(task), Vec::with_capacity(self.splits.len()));
        let (mut queue, mut done) = (vec![0], 0);
        while let Some(&at) = queue.get(done) {
            done += 1;
            // Nodes were grown depth first, so this order jumps about in memory.
            queue.get(done + 8).inspect(|&&later| prefetch(&self.nodes, later));
            if let Some(left) = queue.get(done + 4).and_then(|&soon| self.nodes[soon].left) {
                (left.get()..left.get() + 2).for_each(|child| prefetch(&self.nodes, child));
                prefetch(&self.splits, left.get() / 2);
            }
            let Node { summary, left } = &self.nodes[at];
            match (left.map(NonZero::get), task, smoothed) {
                (Some(left), ..) if is_kept[at] => {
                    let split = self.splits[left / 2];
                    writer.split(split);
                    queue.extend([left, left + 1]);
                    let children = [left, left + 1].map(|child| self.nodes[child].summary);
                    gains.push((split.slot, summary.gain(&children) / self.weight()));
                    continue;
                }
                (_, Task::Regression, _) => {
                    let scale = problem.target_scale;
                    writer.value(shorten(summary.mean / scale, tolerance / scale));
                }
                (_, Task::Classes(classes), Some(shares)) => {
                    let shares = shares[at * classes..][..classes].iter();
                    let weights = shares.enumerate().map(|(c, &p)| (c as u32, shorten(p, 1.0)));
                    writer.classes(weights);
                }
                (_, Task::Classes(_), None) => {
                    let classes = self.classes(summary).iter();
                    writer.classes(classes.map(|c| (c.class, shorten(c.weight, 1e-6 * c.weight))));
                }
            }
            writer.rows(summary.samples().len());
        }
        Harvest { tree: writer.finish(), gains }
    }
}
