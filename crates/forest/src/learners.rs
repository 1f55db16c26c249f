//! The learners as the planner sees them: their costs, first settings and variations.

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng, nudge},
};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape, Task};

use crate::{
    Amount, Criterion, DecisionTree, ExtraTrees, MaxFeatures, RandomForest, SmallTree, TreeModel,
    fit,
    settings::{Plan, Thresholds},
    tree::MOST_CLASSES,
};

/// The leaves of a portfolio forest: about 3 MB in a file.
const LEAF_BUDGET: usize = 250_000;

impl Plan {
    fn check_job(&self, shape: &Shape) -> Result<()> {
        self.check()?;
        ensure!(shape.features > 0, Unsupported, "a tree needs at least one column");
        let fits = shape.task.outputs() <= MOST_CLASSES;
        ensure!(fits, Unsupported, "a tree takes at most {MOST_CLASSES} classes");
        Ok(())
    }

    /// The distinct rows and the leaves of one tree.
    fn tree_size(&self, shape: &Shape) -> (f64, f64) {
        let mut rows = shape.rows.max(1) as f64;
        if self.method.bootstrap {
            rows *= 1.0 - (-(self.method.draws(shape.rows, rows) as f64) / rows).exp();
        }
        let least =
            self.min_samples_leaf.of(shape.rows).max(self.min_samples_split.of(shape.rows) / 3);
        let impure = if shape.task == Task::Regression { 1.0 } else { 3.0 };
        let leaves = (rows / (1.5 * least as f64 - 0.5).max(impure))
            .min(self.max_leaf_nodes.map_or(f64::MAX, |leaves| leaves as f64))
            .min(self.max_depth.map_or(f64::MAX, |depth| (depth as f64).exp2()));
        (rows, leaves.max(1.0))
    }

    /// The memory of the trees and of growing them.
    pub(crate) fn bytes(&self, shape: &Shape) -> f64 {
        let ((_, leaves), outputs) = (self.tree_size(shape), shape.task.outputs() as f64);
        let histogram =
            if self.method.thresholds == Thresholds::Exact { 4.0 * outputs } else { 0.0 };
        let grower = shape.rows as f64 * (64.0 + histogram) + 300.0 * leaves;
        let threads = rayon::current_num_threads().min(self.method.trees) as f64;
        let stand_ins = 20.0 * (shape.rows * shape.categories) as f64 * outputs.min(4.0);
        let smoothed =
            if self.method.trees == 1 && self.calibrate { 40.0 * outputs * leaves } else { 0.0 };
        threads * grower + stand_ins + smoothed + 70.0 * leaves * self.method.trees as f64
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (rows, leaves) = self.tree_size(shape);
        let outputs = shape.task.outputs() as f64;
        let mut tried = self.max_features.of(shape.features) as f64;
        if self.method.thresholds == Thresholds::Random && shape.density > 0.1 {
            // Random thresholds are scored sixteen features at a time.
            tried = tried.min(2.0 + shape.features as f64 / 5.0);
        }
        // Sparse columns cost less to scan, but peel off few rows at a time.
        let stored = (shape.density * 4.0).clamp(0.002, 1.0);
        let depth = (1.4 * leaves.log2().max(1.0) / stored.sqrt())
            .min(self.max_depth.map_or(f64::MAX, |depth| depth as f64));
        let logarithms =
            if self.criterion == Criterion::Entropy && outputs > 1.0 { 2.0 } else { 1.0 };
        let (per_cell, per_scan) = match self.method.thresholds {
            Thresholds::Exact => (2.5 + 0.2 * outputs * logarithms, 60.0),
            Thresholds::Coarse => (1.3, 60.0 + 6.0 * outputs * logarithms),
            Thresholds::Random => (0.8, 25.0 + 2.0 * outputs * logarithms),
        };
        // A forest meets each rare column once, and so never in the cache.
        let per_scan = per_scan + if stored < 0.02 && self.method.trees > 1 { 120.0 } else { 0.0 };
        let out_of_cache = 1.0 + (shape.rows as f64 / 200_000.0).min(2.0);
        let tree = rows * depth * (4.0 + tried * per_cell * stored) * out_of_cache
            + leaves * (200.0 + tried * per_scan);
        let cells = shape.rows as f64 * shape.features as f64 * shape.density;
        let preparation =
            20.0 * cells + shape.rows as f64 * (60.0 * shape.categories as f64 + 200.0);
        let seconds = 1e-9 * (preparation + tree * self.method.trees as f64);
        // An unsettled tree is kept at every strength of pruning.
        let dial = if self.method.trees == 1 { leaves * (600.0 + 150.0 * outputs) } else { 0.0 };
        Cost { seconds, bytes: self.bytes(shape) + dial + 8.0 * cells }
    }
}

fn vary_leaf(least: Amount, shape: &Shape, floor: usize, rng: &mut Generator) -> Amount {
    let most = (shape.rows / 20).max(floor);
    let size = nudge(rng, least.of(shape.rows) as f64, 0.7, floor as f64, most as f64);
    Amount::Count(size.round() as usize)
}

fn any_criterion(rng: &mut Generator) -> Criterion {
    if rng.random() { Criterion::Gini } else { Criterion::Entropy }
}

/// A portfolio forest: its place in the queue, the share of the features that a split tries for
/// classes (twice that for numbers), and the least leaf for two classes (a third for other tasks).
type Entry = (u32, f64, usize);

/// The fewest rows in a leaf, and in a node that is split, that keep a forest's file small.
fn least_sizes(shape: &Shape, trees: usize) -> (usize, usize) {
    let rows_a_leaf = |budget: usize| (shape.rows * trees).div_ceil(budget).max(1);
    match shape.task {
        // Outlying targets are best left in small leaves, so the limit falls on splits.
        Task::Regression => (1, 2 * rows_a_leaf(LEAF_BUDGET)),
        // Classes stop early at pure nodes; many classes lose most from large leaves.
        Task::Classes(2) => (rows_a_leaf(2 * LEAF_BUDGET), 2),
        Task::Classes(_) => (rows_a_leaf(8 * LEAF_BUDGET), 2),
    }
}

/// A share of the features, but no fewer than their square root, nor many times more.
fn feature_share(shape: &Shape, share: f64) -> MaxFeatures {
    let share = if shape.task == Task::Regression { 2.0 * share } else { share };
    let features = shape.features.max(1) as f64;
    let most = 8.0 * share.max(0.25) * features.sqrt() + 1.0;
    let count = (share * features).clamp(features.sqrt().ceil(), most);
    // A share, unlike a count, allows for the extra features that stand for categories.
    MaxFeatures::Share(((count + 0.5) / features).min(1.0))
}

macro_rules! learner_basics {
    ($name:literal, $family:literal, $readability:ident, $fit:path) => {
        type Model = TreeModel;

        const NAME: &'static str = $name;
        const FAMILY: &'static str = $family;
        const READABILITY: Readability = Readability::$readability;

        fn check(&self, shape: &Shape) -> Result<()> {
            self.plan().check_job(shape)
        }

        fn cost(&self, shape: &Shape) -> Cost {
            self.plan().cost(shape)
        }

        fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<TreeModel>> {
            $fit(&self.plan(), fold, run)
        }
    };
}

impl Learner for DecisionTree {
    learner_basics!("tree", "tree", Medium, fit::tree);

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let least = if shape.task.outputs() > 2 { 2 } else { (shape.rows / 100).clamp(2, 8) };
        let tree = Self {
            criterion: Criterion::Entropy,
            min_samples_leaf: Amount::Count(least.max(shape.rows / 10_000)),

            ..Self::default()
        };
        vec![(30, tree)]
    }

    fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
        let min_samples_leaf = vary_leaf(self.min_samples_leaf, shape, 1, rng);
        Some(Self { min_samples_leaf, criterion: any_criterion(rng), ..self.clone() })
    }
}

impl Learner for SmallTree {
    learner_basics!("small_tree", "tree", High, fit::tree);

    fn portfolio(_: &Shape) -> Vec<(u32, Self)> {
        vec![(58, Self::default())]
    }

    fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
        let min_samples_leaf = vary_leaf(self.min_samples_leaf, shape, 1, rng);
        Some(Self { min_samples_leaf, criterion: any_criterion(rng), ..self.clone() })
    }
}

macro_rules! forest_learner {
    ($type:ident, $name:literal, $entries:expr) => {
        impl Learner for $type {
            learner_basics!($name, "forest", Low, fit::forest);

            fn shrunk_to(self, parts: usize, shape: &Shape) -> Self {
                let n_estimators = self.n_estimators.min(40);
                let leaves = parts / n_estimators / shape.task.scores().min(4);
                Self { n_estimators, max_leaf_nodes: Some(leaves.max(2)), ..self }
            }

            fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
                let settings = |(place, share, leaf): Entry| {
                    let is_binary = shape.task == Task::Classes(2);
                    let total_rows =
                        if shape.task == Task::Regression { 300_000 } else { 1_000_000 };
                    let trees = (total_rows / shape.rows.max(1)).clamp(64, 300);
                    let leaf = if is_binary { leaf } else { leaf.div_ceil(3) };
                    let (least_leaf, least_split) = least_sizes(shape, trees);
                    let mut forest = Self {
                        n_estimators: trees,
                        criterion: if is_binary { Criterion::Entropy } else { Criterion::Gini },
                        min_samples_leaf: Amount::Count(leaf.max(least_leaf)),
                        min_samples_split: Amount::Count(least_split),
                        max_features: feature_share(shape, share),
                        ..Self::default()
                    };
                    let affordable = trees as f64 * shape.seconds / forest.cost(shape).seconds;
                    forest.n_estimators = (affordable as usize).clamp(32, trees);
                    (place, forest)
                };
                $entries.map(settings).into()
            }

            fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
                let share =
                    self.max_features.of(shape.features) as f64 / shape.features.max(1) as f64;
                let (floor, _) = least_sizes(shape, self.n_estimators);
                Some(Self {
                    min_samples_leaf: vary_leaf(self.min_samples_leaf, shape, floor, rng),
                    max_features: MaxFeatures::Share(nudge(rng, share, 0.5, 1e-4, 1.0)),
                    criterion: any_criterion(rng),
                    ..self.clone()
                })
            }
        }
    };
}

forest_learner!(ExtraTrees, "extra_trees", [(20, 0.5, 2), (56, 0.15, 1), (72, 1.0, 6)]);
forest_learner!(RandomForest, "random_forest", [(28, 0.25, 3), (64, 0.5, 9)]);
