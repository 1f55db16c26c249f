//! A fitted tree or forest, and prediction from it. Time O(trees · depth) a row.

use gumption_core::{Result, vectorized};
use gumption_model::{Matrix, Predictor, Signature, file::intact, form::Form, packed};
use serde::{Deserialize, Serialize};

use crate::{
    calibration::Calibration,
    inputs::Inputs,
    tree::{LANES, Tree},
};

/// The rows that pass through one tree while it is in the cache.
pub(crate) const BLOCK_ROWS: usize = 1024;

/// Trees whose leaves are averaged.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Grove {
    pub trees: Vec<Tree>,
    /// For each column, the sum over the trees of its share of the impurity that each removed.
    #[serde(with = "packed")]
    pub importances: Vec<f64>,
}

/// What [`Predictor::settle`] has yet to choose.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Dial {
    Settled,
    Calibration,
    /// The tree at every step but the last, which is the model's own.
    Pruning(Vec<Grove>),
}

/// A fitted decision tree, random forest or set of extra trees.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TreeModel {
    pub(crate) inputs: Inputs,
    pub(crate) grove: Grove,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) dial: Dial,
}

impl TreeModel {
    /// The trees.
    pub fn trees(&self) -> &[Tree] {
        &self.grove.trees
    }

    /// The depth of the deepest tree.
    pub fn depth(&self) -> usize {
        self.trees().iter().map(Tree::depth).max().unwrap_or(0)
    }

    /// The leaves of all the trees together.
    pub fn leaf_count(&self) -> usize {
        self.trees().iter().map(Tree::leaf_count).sum()
    }

    /// Each column's share of the impurity that splits removed; all zero if they removed none.
    pub fn feature_importances(&self) -> Vec<f64> {
        let total = self.grove.importances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        self.grove.importances.iter().map(|importance| importance / total).collect()
    }

    /// The column behind each slot that a split can test.
    pub fn slot_columns(&self) -> Vec<usize> {
        self.inputs.sources().collect()
    }

    /// The slots of each row in turn: its cells, then the numbers that stand for its categories.
    pub fn inputs(&self, x: &Matrix) -> Vec<f64> {
        let mut slots = Vec::new();
        self.inputs.for_each_block(x, BLOCK_ROWS, |block| slots.extend_from_slice(block));
        slots
    }
}

vectorized! {
    fn any_missing(block: &[f64]) -> bool {
        block.iter().fold(false, |any, value| any | value.is_nan())
    }
}

/// Adds the leaves of every tree, in order, to each row's sums.
pub(crate) fn add_votes(trees: &[Tree], inputs: &Inputs, x: &Matrix, mut sums: &mut [f64]) {
    let (width, outputs) = (inputs.width(), sums.len() / x.rows().max(1));
    let sparse_may_miss = x.is_sparse().then(|| width > inputs.columns || any_missing(x.values()));
    let (mut walks, mut leaves) = (Vec::new(), Vec::new());
    // A lone tree gains nothing from long blocks, and short ones stay in the first-level cache.
    let most_rows = if trees.len() == 1 { BLOCK_ROWS / 8 } else { 4 * BLOCK_ROWS };
    inputs.for_each_block(x, most_rows, |block| {
        let rows = block.len() / width;
        let sums = sums.split_off_mut(..rows * outputs).expect("every row has its sums");
        if rows < LANES {
            for (slots, sums) in block.chunks(width).zip(sums.chunks_mut(outputs)) {
                for trees in trees.chunks(LANES) {
                    let leaves = Tree::find_leaves_of_row(trees, slots);
                    trees
                        .iter()
                        .zip(leaves)
                        .for_each(|(tree, leaf)| tree.add_leaves(&[leaf], sums));
                }
            }
            return;
        }
        leaves.resize(rows, 0);
        // Reading the block in order also brings it into the cache faster than the walks would.
        let find = if sparse_may_miss.unwrap_or_else(|| any_missing(block)) {
            Tree::find_leaves::<true>
        } else {
            Tree::find_leaves::<false>
        };
        for tree in trees {
            find(tree, block, &mut walks, &mut leaves);
            tree.add_leaves(&leaves, sums);
        }
    });
}

/// Turns the sums of [`add_votes`] into means.
pub(crate) fn average(sums: &mut [f64], trees: usize, outputs: usize) {
    if trees > 1 {
        sums.iter_mut().for_each(|sum| *sum = (*sum / trees as f64).clamp(f64::MIN, f64::MAX));
    }
    if outputs == 2 {
        sums.as_chunks_mut().0.iter_mut().for_each(|[first, second]| *first = 1.0 - *second);
    }
}

impl Predictor for TreeModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let Some(outputs) = out.len().checked_div(x.rows()) else { return };
        out.fill(0.0);
        add_votes(self.trees(), &self.inputs, x, out);
        average(out, self.trees().len(), outputs);
        if let Some(calibration) = self.calibration {
            calibration.apply(out, outputs);
        }
    }

    fn settle(&mut self, step: usize) {
        match std::mem::replace(&mut self.dial, Dial::Settled) {
            Dial::Calibration => self.calibration = Some(Calibration::at(step)),
            Dial::Pruning(mut groves) if step < groves.len() => {
                self.grove = groves.swap_remove(step)
            }
            Dial::Pruning(_) | Dial::Settled => {}
        }
        self.inputs.keep_only_used(&self.grove.trees);
    }

    fn form(&self) -> Option<Form> {
        Some(crate::form::form(self))
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let (columns, outputs) = (signature.features.len(), signature.task.outputs());
        let reads_the_table = self.inputs.columns == columns
            && self.inputs.stand_ins.iter().all(|stand_in| stand_in.column < columns);
        intact(reads_the_table, "its trees read other columns than it has")?;
        let is_calibrated = self.calibration.is_some() || matches!(self.dial, Dial::Calibration);
        let is_sound = self.calibration.is_none_or(Calibration::is_valid);
        intact(is_sound && (outputs > 1 || !is_calibrated), "its calibration is out of range")?;
        let width = self.inputs.width();
        let fits = |grove: &Grove| {
            !grove.trees.is_empty()
                && grove.importances.len() == columns
                && grove.trees.iter().all(|tree| tree.fits(width, outputs))
        };
        let others = if let Dial::Pruning(groves) = &self.dial { &groves[..] } else { &[] };
        intact(fits(&self.grove) && others.iter().all(fits), "a tree does not fit its columns")
    }
}
