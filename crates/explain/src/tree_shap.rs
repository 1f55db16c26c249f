//! Exact Shapley values of trees, where an unknown column sends rows down both branches in the
//! proportions that training did.
//!
//! The values are those of Lundberg, Erion and Lee (2018), "Consistent individualized feature
//! attribution for tree ensembles". For a leaf whose path keeps the share zⱼ of the rows by column
//! j, and where oⱼ says whether the row passes those tests, column i gets the leaf's value times
//! (oᵢ − zᵢ)·∫₀¹ ∏ⱼ≠ᵢ (zⱼ + (oⱼ − zⱼ)·t) dt. Gauss's rule integrates that polynomial exactly, and its
//! values at the rule's points pass down and up the tree, for many rows at once and with no
//! branch. Time O(nodes · depth) a row.

use std::{collections::HashMap, f64::consts::PI};

use gumption_core::{Result, Run, vectorized};
use gumption_model::{
    Matrix,
    form::{Node, Split, Tree, Trees},
};

/// The rows that go through a tree together.
const LANES: usize = 32;

/// The points and weights on (0, 1) that integrate polynomials of degree below `2 · count`.
pub(crate) fn gauss_rule(count: usize) -> Vec<[f64; 2]> {
    let n = count as f64;
    let point = |at: usize| {
        let (mut x, mut slope) = ((PI * (at as f64 + 0.75) / (n + 0.5)).cos(), 1.0);
        for _ in 0..6 {
            let (value, before) =
                (1..count).map(|k| k as f64).fold((x, 1.0), |(value, before), k| {
                    (((2.0 * k + 1.0) * x * value - k * before) / (k + 1.0), value)
                });
            slope = n * (x * value - before) / (x * x - 1.0);
            x -= value / slope;
        }
        [(1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope)]
    };
    (0..count).map(point).collect()
}

/// The share of a split's rows that went to one of its children.
fn share(tree: &Tree, parent: usize, child: usize) -> f64 {
    if tree.covers[parent] > 0.0 { tree.covers[child] / tree.covers[parent] } else { 0.5 }
}

/// Adds what the trees give when no column is known.
pub(crate) fn add_expectation(trees: &Trees, scores: &mut [f64]) {
    for tree in &trees.trees {
        let mut chances = vec![1.0; tree.nodes.len()];
        for (at, node) in tree.nodes.iter().enumerate() {
            if let Node::Split(Split { left, .. }) = *node {
                for child in [left as usize, left as usize + 1] {
                    chances[child] = chances[at] * share(tree, at, child);
                }
            }
            tree.amounts_of(at)
                .iter()
                .for_each(|&(score, own)| scores[score as usize] += chances[at] * own);
        }
    }
}

/// The way from a split to one of its children.
#[derive(Debug, Clone, Copy)]
struct Edge {
    split: Split,
    child: usize,
    /// The edges from the root to the child.
    depth: usize,
    column: usize,
    /// The depth of the last edge above that tests the same column, or 0.
    previous: usize,
    share: f64,
    /// The product of the shares of those edges.
    earlier_share: f64,
}

/// One tree's edges, depth first.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    edges: Vec<Edge>,
    /// For each edge and point: what the product is multiplied by for a row that passes, and for
    /// one that first fails its column here; then what each of those gains from the leaves below.
    factors: Vec<[f64; 4]>,
    points: usize,
    depth: usize,
    rules: HashMap<usize, Vec<[f64; 2]>>,
}

fn column_of_inputs(trees: &Trees, column_of_features: &[usize]) -> Vec<usize> {
    trees.inputs.iter().map(|input| column_of_features[input.feature]).collect()
}

impl Plan {
    /// One for each tree. For a single row, laying them out is half the work.
    pub fn of(trees: &Trees, column_of_features: &[usize]) -> Vec<Self> {
        let columns = column_of_inputs(trees, column_of_features);
        let plan = |tree| {
            let mut plan = Self::default();
            plan.lay_out(tree, &columns);
            plan
        };
        trees.trees.iter().map(plan).collect()
    }

    fn lay_out(&mut self, tree: &Tree, column_of_inputs: &[usize]) {
        self.edges.clear();
        // Each edge from the root to the latest one, with the distinct columns so far.
        let (mut path, mut waiting, mut most_columns) =
            (Vec::<(Edge, usize)>::new(), Vec::new(), 1);
        let branch = |waiting: &mut Vec<_>, parent: usize, depth: usize| {
            if let Node::Split(split) = tree.nodes[parent] {
                waiting
                    .extend([1, 0].map(|side| (parent, split, split.left as usize + side, depth)));
            }
        };
        branch(&mut waiting, 0, 1);
        while let Some((parent, split, child, depth)) = waiting.pop() {
            path.truncate(depth - 1);
            let column = column_of_inputs[split.input as usize];
            let same = path.iter().rev().map(|above| above.0).find(|above| above.column == column);
            let (previous, earlier_share) =
                same.map_or((0, 1.0), |e| (e.depth, e.earlier_share * e.share));
            let edge = Edge {
                split,
                child,
                depth,
                column,
                previous,
                share: share(tree, parent, child),
                earlier_share,
            };
            let columns = path.last().map_or(0, |above| above.1) + usize::from(same.is_none());
            (most_columns, self.depth) = (most_columns.max(columns), self.depth.max(depth));
            path.push((edge, columns));
            self.edges.push(edge);
            branch(&mut waiting, child, depth + 1);
        }
        self.points = most_columns.div_ceil(2);
        let rule = self.rules.entry(self.points).or_insert_with(|| gauss_rule(self.points));
        self.factors.clear();
        for edge in &self.edges {
            let (old, new) = (edge.earlier_share, edge.earlier_share * edge.share);
            self.factors.extend(rule.iter().map(|&[t, weight]| {
                let (before, after) = ((old + (1.0 - old) * t).recip(), new + (1.0 - new) * t);
                let gains =
                    [(1.0 - new) / after, -(1.0 - t).recip()].map(|own| own - (1.0 - old) * before);
                [after * before, new * (1.0 - t) * before, weight * gains[0], weight * gains[1]]
            }));
        }
    }
}

/// Some rows side by side.
struct Block<const N: usize> {
    inputs: Vec<[f64; N]>,
    /// How much each score counts.
    directions: Vec<[f64; N]>,
    contributions: Vec<[f64; N]>,
}

/// For each depth of the path: whether rows pass all tests of its column so far; then, at each
/// point, the product so far and the sum of the leaves below.
#[derive(Default)]
struct Stack<const N: usize> {
    passes: Vec<[f64; N]>,
    products: Vec<[f64; N]>,
    sums: Vec<[f64; N]>,
    edges: Vec<usize>,
}

impl<const N: usize> Stack<N> {
    #[inline(always)]
    fn walk(&mut self, plan: &Plan, tree: &Tree, block: &mut Block<N>) {
        self.passes.resize(plan.depth + 1, [1.0; N]);
        self.products.resize((plan.depth + 1) * plan.points, [0.0; N]);
        self.sums.resize(self.products.len(), [0.0; N]);
        self.products[..plan.points].fill([1.0; N]);
        self.sums[..plan.points].fill([0.0; N]);
        for (at, edge) in plan.edges.iter().enumerate() {
            while self.edges.len() >= edge.depth {
                self.leave(plan, block);
            }
            self.enter(plan, at, tree, block);
        }
        while !self.edges.is_empty() {
            self.leave(plan, block);
        }
    }

    #[inline(always)]
    fn enter(&mut self, plan: &Plan, at: usize, tree: &Tree, block: &Block<N>) {
        let (Edge { split, child, depth, previous, share, .. }, points) =
            (plan.edges[at], plan.points);
        let (values, passed) = (&block.inputs[split.input as usize], self.passes[previous]);
        let (mut passes, mut leaf, is_left) = ([0.0; N], [0.0; N], child == split.left as usize);
        for lane in 0..N {
            passes[lane] =
                if split.goes_left(values[lane]) == is_left { passed[lane] } else { 0.0 };
        }
        for &(score, amount) in tree.amounts_of(child) {
            let direction = &block.directions[score as usize];
            (0..N).for_each(|lane| leaf[lane] += amount * direction[lane]);
        }
        let (above, own) = self.products[(depth - 1) * points..].split_at_mut(points);
        let levels = above.iter().zip(own).zip(&mut self.sums[depth * points..]);
        for (((above, own), sum), factors) in levels.zip(&plan.factors[at * points..]) {
            let (mut product, [kept, dropped, ..]) = (*above, *factors);
            for lane in 0..N {
                let failed = if passed[lane] > 0.0 { dropped } else { share };
                product[lane] *= if passes[lane] > 0.0 { kept } else { failed };
            }
            (0..N).for_each(|lane| sum[lane] = leaf[lane] * product[lane]);
            *own = product;
        }
        self.passes[depth] = passes;
        self.edges.push(at);
    }

    #[inline(always)]
    fn leave(&mut self, plan: &Plan, block: &mut Block<N>) {
        let Some(at) = self.edges.pop() else { return };
        let (Edge { depth, previous, column, .. }, points) = (plan.edges[at], plan.points);
        let (above, own) = self.sums[(depth - 1) * points..].split_at_mut(points);
        let (mut if_kept, mut if_dropped) = ([0.0; N], [0.0; N]);
        for ((above, own), &[.., kept, dropped]) in
            above.iter_mut().zip(&*own).zip(&plan.factors[at * points..])
        {
            for lane in 0..N {
                above[lane] += own[lane];
                if_kept[lane] += kept * own[lane];
                if_dropped[lane] += dropped * own[lane];
            }
        }
        let (passes, passed) = (self.passes[depth], self.passes[previous]);
        for (lane, total) in block.contributions[column].iter_mut().enumerate() {
            *total +=
                passes[lane] * if_kept[lane] + (passed[lane] - passes[lane]) * if_dropped[lane];
        }
    }
}

/// What is asked of some trees.
pub(crate) struct Job<'a> {
    pub trees: &'a Trees,
    /// Each tree's, or none.
    pub plans: &'a [Plan],
    pub column_of_features: &'a [usize],
    pub x: &'a Matrix<'a>,
    /// For each row, how much each score counts.
    pub directions: &'a [f64],
    pub run: &'a Run,
}

impl Job<'_> {
    #[inline(always)]
    fn add<const N: usize>(&self, out: &mut [f64]) -> Result<()> {
        let Self { trees, x, directions, .. } = *self;
        let (scores, columns) = (directions.len() / x.rows(), out.len() / x.rows());
        let block = |first: usize| {
            let lanes = |of: &dyn Fn(usize) -> f64| {
                std::array::from_fn(|lane| of((first + lane).min(x.rows() - 1)))
            };
            let inputs = trees
                .inputs
                .iter()
                .map(|input| lanes(&|row| input.value(x.row(row).get(input.feature))));
            let directions =
                (0..scores).map(|score| lanes(&|row| directions[row * scores + score]));
            Block {
                inputs: inputs.collect(),
                directions: directions.collect(),
                contributions: vec![[0.0; N]; columns],
            }
        };
        let mut blocks: Vec<Block<N>> = (0..x.rows()).step_by(N).map(block).collect();
        let counts = Vec::from_iter(
            (0..scores).map(|s| directions[s..].iter().step_by(scores).any(|&d| d != 0.0)),
        );
        let column_of_inputs = column_of_inputs(trees, self.column_of_features);
        let (mut scratch, mut stack) = (Plan::default(), Stack::default());
        for (at, tree) in trees.trees.iter().enumerate() {
            if tree.amounts.iter().any(|amount| counts[amount.0 as usize]) {
                self.run.check()?;
                let plan = self.plans.get(at).unwrap_or_else(|| {
                    scratch.lay_out(tree, &column_of_inputs);
                    &scratch
                });
                for block in &mut blocks {
                    stack.walk(plan, tree, block);
                }
            }
        }
        for (row, out) in out.chunks_mut(columns).enumerate() {
            out.iter_mut()
                .zip(&blocks[row / N].contributions)
                .for_each(|(out, own)| *out += own[row % N]);
        }
        Ok(())
    }
}

vectorized! {
    /// Adds each column's contribution to each of one or more rows.
    pub(crate) fn add_contributions(job: &Job, out: &mut [f64]) -> Result<()> {
        if job.x.rows() < LANES / 8 { job.add::<1>(out) } else { job.add::<LANES>(out) }
    }
}
