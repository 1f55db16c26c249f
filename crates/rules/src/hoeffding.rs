//! A decision tree for streams, which keeps histograms and no cases.
//!
//! Domingos and Hulten (2000), "Mining high-speed data streams" (VFDT). The Hoeffding bound is put
//! on the root of the share of Gini impurity, or of variance, that a split removes. Unlike VFDT, a
//! split must also beat chance, so that ties on noise do not use up the leaves. An update takes
//! O(depth + cells × bins), and memory is O(leaves × features × bins × classes).

use std::collections::BTreeMap;

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, SliceRandom},
};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Row, Shape, Signature, file::intact,
    form::Form, packed,
};
use serde::{Deserialize, Serialize};

use crate::{
    cases::{categories, stored_cells},
    histogram::{Cut, Histogram},
    tally::{self, CASES, SUMS, WEIGHT},
    tree::{State, Tree},
};

/// A category may have this many times the bins of a number.
const LEVELS_A_BIN: usize = 4;

/// A tree that learns from a stream in bounded memory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HoeffdingTree {
    /// The most leaves. After that only their outputs change.
    pub max_leaves: usize,
    /// The cases that a leaf sees between attempts to split it.
    pub grace_period: u32,
    /// The chance of a wrong choice that one attempt allows.
    pub delta: f64,
    /// Once the bound is below this, the two best features count as tied, and the better is taken.
    pub tie_threshold: f64,
    /// The ranges that a leaf keeps of each number.
    pub bins: usize,
    /// The most passes that a fit makes over its rows. Each counts afresh and deepens the tree.
    pub passes: u32,
    /// Whether a fit takes its rows in random order, as the bound assumes.
    pub shuffle: bool,
}

impl Default for HoeffdingTree {
    fn default() -> Self {
        Self {
            max_leaves: 512,
            grace_period: 32,
            delta: 1e-3,
            tie_threshold: 0.25,
            bins: 32,
            passes: 4,
            shuffle: true,
        }
    }
}

/// What a leaf has seen since it was made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Watch {
    /// Empty until the first case.
    #[serde(with = "packed")]
    seen: Vec<f64>,
    squared_weights: f64,
    /// The weighted squares of a numeric target's distances from its mean.
    scatter: f64,
    histograms: BTreeMap<usize, Histogram>,
}

impl State for Watch {
    const IS_EXACT: bool = false;
}

impl Watch {
    fn add(&mut self, row: Row, y: f64, weight: f64, is_category: &[bool], bins: usize) {
        if let [_, total, sum] = self.seen[..]
            && total > 0.0
        {
            self.scatter += (y - sum / total).powi(2) * weight * (total / (total + weight));
        }
        tally::add_case(&mut self.seen, y, weight);
        self.squared_weights += weight * weight;
        let outputs = self.seen.len() - SUMS;
        row.for_each(|feature, cell| {
            if cell != 0.0 {
                let most = if is_category[feature] { LEVELS_A_BIN * bins } else { bins };
                let histogram = self.histograms.entry(feature);
                let histogram = histogram.or_insert_with(|| Histogram::new(outputs));
                histogram.add(cell, y, weight, is_category[feature], most);
            }
        });
    }

    /// The Gini impurity or the variance, and its degrees of freedom.
    fn impurity(&self) -> (f64, f64) {
        match self.seen[SUMS..] {
            [sum] => {
                // Rounding alone scatters a constant target this much.
                let noise = (1e-12 * sum / self.seen[WEIGHT]).powi(2);
                (self.scatter / self.seen[WEIGHT] - noise, 1.0)
            }
            ref classes => {
                let squares = classes.iter().map(|class| (class / self.seen[WEIGHT]).powi(2));
                (1.0 - squares.sum::<f64>(), tally::classes_present(&self.seen) as f64 - 1.0)
            }
        }
    }

    /// The split to make and the tally of its left side, if the evidence suffices.
    fn verdict(&self, settings: &HoeffdingTree, is_category: &[bool]) -> Option<(Cut, Vec<f64>)> {
        let (impurity, freedom) = Some(self.impurity()).filter(|found| found.0 > 0.0)?;
        let (mut best, mut best_left, mut gains) = (None, Vec::new(), [0.0f64; 2]);
        for (&feature, histogram) in &self.histograms {
            let (mut own, leader) = (0.0, gains[0]);
            histogram.each_cut(feature, is_category[feature], &self.seen, |cut, left| {
                let gain = tally::gain(left, &self.seen);
                if gain > leader.max(own) {
                    best = Some(cut);
                    left.clone_into(&mut best_left);
                }
                own = gain.max(own);
            });
            gains = [leader.max(own), gains[1].max(leader.min(own))];
        }
        let [first, second] = gains.map(|gain| (gain / impurity).sqrt());
        let cases = self.seen[WEIGHT].powi(2) / self.squared_weights;
        let bound = (-settings.delta.ln() / (2.0 * cases)).sqrt();
        // On noise, the left side is about chi-squared with `freedom` degrees.
        let surprise = (self.histograms.len() as f64 / settings.delta).ln();
        let beats_chance = cases * first * first * freedom > 2.0 * (surprise + freedom - 1.0);
        let is_decided = first - second > bound || bound < settings.tie_threshold;
        Some((best.filter(|_| beats_chance && is_decided)?, best_left))
    }
}

/// A fitted [`HoeffdingTree`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HoeffdingModel {
    settings: HoeffdingTree,
    is_category: Vec<bool>,
    tree: Tree<Watch>,
}

impl HoeffdingModel {
    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.tree.leaves()
    }

    fn try_to_split(&mut self, at: usize) {
        let watch = &self.tree.nodes[at].state;
        let Some((cut, passing)) = watch.verdict(&self.settings, &self.is_category) else { return };
        let seen = std::mem::take(&mut self.tree.nodes[at].state).seen;
        let left = self.tree.split(at, cut.question());
        let failing = &mut self.tree.nodes[left + 1].tally;
        tally::write_rest(failing, &seen, &passing);
        self.tree.nodes[left].tally = passing;
        if self.tree.outputs() > 1 {
            // A weight that was found by subtraction may be a rounding below zero.
            let weights = self.tree.nodes[left..].iter_mut().take(2).flat_map(|n| &mut n.tally);
            weights.for_each(|weight| *weight = weight.max(0.0));
        }
        if self.leaves() >= self.settings.max_leaves {
            self.tree.nodes.iter_mut().for_each(|node| node.state = Watch::default());
        }
    }

    /// Forgets the cases but keeps the questions, so that another pass counts no row twice.
    fn forget(&mut self) {
        for node in &mut self.tree.nodes {
            node.tally.fill(0.0);
            node.state = Watch::default();
        }
    }
}

impl HoeffdingTree {
    fn check_settings(&self) -> Result<()> {
        let Self { max_leaves, grace_period, delta, tie_threshold: tie, bins, passes, .. } = *self;
        ensure!(max_leaves >= 1, Usage, "max_leaves must be 1 or more");
        ensure!(grace_period >= 1, Usage, "grace_period must be 1 or more");
        ensure!(delta > 0.0 && delta < 1.0, Usage, "delta must be between 0 and 1, not {delta}");
        ensure!((0.0..=1.0).contains(&tie), Usage, "tie_threshold must be 0 to 1, not {tie}");
        ensure!((2..=1024).contains(&bins), Usage, "bins must be 2 to 1024, not {bins}");
        ensure!((1..=100).contains(&passes), Usage, "passes must be 1 to 100, not {passes}");
        Ok(())
    }
}

impl Learner for HoeffdingTree {
    type Model = HoeffdingModel;

    const NAME: &'static str = "hoeffding_tree";
    const FAMILY: &'static str = "tree";
    const READABILITY: Readability = Readability::Medium;
    const ONLINE: bool = true;

    fn check(&self, _: &Shape) -> Result<()> {
        self.check_settings()
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (cells, outputs) = (stored_cells(shape), shape.task.outputs() as f64);
        let leaves = (1.0 + shape.rows as f64 / 100.0).min(self.max_leaves as f64);
        let ranges = cells.min(leaves * (shape.features * self.bins) as f64);
        // Each attempt to split scans every column that its leaf has met.
        let met = (shape.features as f64).min(100.0 * cells / shape.rows.max(1) as f64);
        let scans = met * shape.rows as f64 / f64::from(self.grace_period);
        let seconds =
            1e-9 * f64::from(self.passes) * (cells * (80.0 + 3.0 * outputs) + 150.0 * scans);
        Cost { seconds, bytes: 16.0 * ranges * (4.0 + outputs) + 4.0 * shape.rows as f64 }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<HoeffdingModel>> {
        let (data, mut rows, mut rng) = (fold.data, fold.train.to_vec(), run.rng(0));
        let (is_category, tree) = (categories(&data.signature), Tree::new(data.task().outputs()));
        let mut model = HoeffdingModel { settings: *self, is_category, tree };
        for _ in 0..self.passes {
            let leaves = model.leaves();
            model.forget();
            if self.shuffle {
                rows.shuffle(&mut rng);
            }
            for &row in &rows {
                run.check()?;
                model.update(data.x.row(row as usize), data.y[row as usize], data.weight(row));
            }
            if model.leaves() == leaves {
                break;
            }
        }
        Ok(Fit::plain(model))
    }

    fn portfolio(_: &Shape) -> Vec<(u32, Self)> {
        vec![(78, Self::default())]
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

impl Predictor for HoeffdingModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.tree.predict(x, out);
    }

    fn update(&mut self, row: Row, y: f64, weight: f64) {
        let (mut at, mut next) = (0, Some(0));
        while let Some(node) = next {
            tally::add_case(&mut self.tree.nodes[node].tally, y, weight);
            (at, next) = (node, self.tree.child(node, row));
        }
        if self.leaves() >= self.settings.max_leaves {
            return;
        }
        let stride = self.tree.nodes[at].tally.len();
        let watch = &mut self.tree.nodes[at].state;
        watch.seen.resize(stride, 0.0);
        watch.add(row, y, weight, &self.is_category, self.settings.bins);
        if (watch.seen[CASES] as u64).is_multiple_of(u64::from(self.settings.grace_period)) {
            self.try_to_split(at);
        }
    }

    fn form(&self) -> Option<Form> {
        Some(self.tree.form())
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.tree.validate(signature)?;
        let stride = SUMS + signature.task.outputs();
        let mut histograms = self.tree.nodes.iter().flat_map(|node| &node.state.histograms);
        let is_valid = self.settings.check_settings().is_ok()
            && self.is_category == categories(signature)
            && histograms.all(|(&j, found)| j < self.is_category.len() && found.is_valid(stride));
        intact(is_valid, "the Hoeffding tree makes no sense")
    }
}
