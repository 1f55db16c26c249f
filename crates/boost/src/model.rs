//! The fitted sum of trees.

use gumption_core::{Result, Run, ensure};
use gumption_model::{
    Fold, Matrix, Predictor, Signature,
    bins::{Binning, code_rows},
    file::intact,
    form::{Body, Form, Trees},
    packed,
};
use serde::{Deserialize, Serialize};

use crate::{
    Loss, Settings,
    inputs::MOST_INPUTS,
    loss::Link,
    settings::{MOST_LEAVES, MOST_OBLIVIOUS_DEPTH},
    train::{Start, train},
    tree::{BLOCK, Codes, Split, Tree, add_tree, leaf_count, leaves_of_row, on_grid},
};

/// Fewer rows than this walk the trees one at a time instead of filling a block.
const FEW_ROWS: usize = 8;
const TREES_IN_STEP: usize = 8;
/// Enough rows to repay reading a tree, few enough to stay in the cache.
const BATCH_ROWS: usize = 4 * BLOCK;

/// Later rows add a round for every so many of them, up to a limit.
const ROWS_A_LATER_ROUND: usize = 10;
const MOST_LATER_ROUNDS: usize = 60;

/// A column of the features and how it becomes a code.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Input {
    pub column: usize,
    pub binning: Binning,
}

/// Writes the codes of the rows of `x`, from row `start` of `codes` on.
pub fn code_inputs(inputs: &[Input], x: &Matrix, codes: &mut Codes, start: usize) {
    let columns = inputs.iter().zip(codes.columns_mut());
    code_rows(x, columns.map(|(input, codes)| (input.column, &input.binning, &mut codes[start..])));
}

/// A fitted booster. Its dial is the number of rounds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BoostedTrees {
    oblivious: bool,
    link: Link,
    inputs: Vec<Input>,
    /// The scores before the first round. Trees add to them in turn.
    base: Vec<f32>,
    /// The number of splits in each tree.
    #[serde(with = "packed")]
    sizes: Vec<u8>,
    #[serde(with = "packed")]
    splits: Vec<Split>,
    #[serde(with = "packed")]
    values: Vec<f32>,
    /// For each value, how many of a sample of the training rows reached its leaf.
    #[serde(with = "packed")]
    covers: Vec<u16>,
    /// What later trees must keep to: the loss, and each feature's direction if any has one.
    #[serde(default)]
    pub(crate) loss: Loss,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) monotone: Vec<i8>,
}

impl BoostedTrees {
    pub(crate) fn new(oblivious: bool, link: Link, inputs: Vec<Input>, base: Vec<f32>) -> Self {
        let (sizes, splits, values, covers, loss, monotone) = Default::default();
        Self { oblivious, link, inputs, base, sizes, splits, values, covers, loss, monotone }
    }

    /// Adds another model's trees, with their leaves multiplied by `share`.
    fn append(&mut self, more: Self, share: f32) -> Result<()> {
        let known = self.inputs.len();
        let has_room = known + more.inputs.len() <= MOST_INPUTS;
        ensure!(has_room, Unsupported, "boosting has no room for more inputs; learn it afresh");
        let moved = |split: &Split| Split { input: split.input + known as u16, ..*split };
        self.splits.extend(more.splits.iter().map(moved));
        self.values.extend(more.values.iter().map(|value| on_grid(value * share)));
        self.inputs.extend(more.inputs);
        self.sizes.extend(more.sizes);
        self.covers.extend(more.covers);
        Ok(())
    }

    pub(crate) fn push(&mut self, tree: Tree, covers: &[u16]) {
        self.covers.extend_from_slice(covers);
        self.sizes.push(tree.splits.len() as u8);
        self.splits.extend_from_slice(tree.splits);
        self.values.extend_from_slice(tree.values);
    }

    /// The number of rounds of boosting.
    pub fn rounds(&self) -> usize {
        self.sizes.len() / self.base.len()
    }

    /// Each tree, with the index of the score to which it adds.
    #[inline(always)]
    fn trees(&self) -> impl Iterator<Item = (Tree<'_>, usize)> {
        let (mut splits, mut values) = (&self.splits[..], &self.values[..]);
        let (oblivious, scores, mut next_score) = (self.oblivious, self.base.len(), 0);
        self.sizes.iter().map_while(move |&size| {
            let splits = splits.split_off(..usize::from(size))?;
            let values = values.split_off(..leaf_count(oblivious, splits.len()))?;
            let score = next_score;
            next_score = if score + 1 < scores { score + 1 } else { 0 };
            Some((Tree { oblivious, splits, values }, score))
        })
    }

    fn predict_rows(&self, x: &Matrix, out: &mut [f64]) {
        for (row, out) in x.iter().zip(out.chunks_mut(self.link.outputs(self.base.len()))) {
            let code = |input: &Input| input.binning.code(row.get(input.column));
            let codes: Vec<u8> = self.inputs.iter().map(code).collect();
            let mut scores = self.base.clone();
            let mut trees = self.trees();
            for _ in 0..self.sizes.len().div_ceil(TREES_IN_STEP) {
                let some = [(); TREES_IN_STEP].map(|()| trees.next().unwrap_or((Tree::EMPTY, 0)));
                let leaves = leaves_of_row(&some.map(|own| own.0), &codes);
                for ((tree, score), leaf) in some.iter().zip(leaves) {
                    scores[*score] += tree.values[leaf];
                }
            }
            self.link.apply(scores.into_iter(), out);
        }
    }

    /// Each score, for every row.
    fn scores(&self, x: &Matrix) -> Vec<Vec<f32>> {
        let mut codes = Codes::new(self.inputs.len(), x.rows());
        code_inputs(&self.inputs, x, &mut codes, 0);
        let mut scores: Vec<Vec<f32>> =
            self.base.iter().map(|&base| vec![base; x.rows()]).collect();
        self.trees().for_each(|(tree, score)| add_tree(tree, &codes, &mut scores[score]));
        scores
    }

    fn predict_batch(&self, x: &Matrix, out: &mut [f64]) {
        let scores = self.scores(x);
        for (row, out) in out.chunks_mut(self.link.outputs(self.base.len())).enumerate() {
            self.link.apply(scores.iter().map(|scores| scores[row]), out);
        }
    }

    fn drop_unused_inputs(&mut self) {
        let mut places = vec![None; self.inputs.len()];
        let mut used = Vec::new();
        for split in &mut self.splits {
            let input = usize::from(split.input);
            split.input = *places[input].get_or_insert_with(|| {
                used.push(self.inputs[input].clone());
                (used.len() - 1) as u16
            });
        }
        self.inputs = used;
    }
}

impl Predictor for BoostedTrees {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let outputs = self.link.outputs(self.base.len());
        for (batch, out) in out.chunks_mut(BATCH_ROWS * outputs).enumerate() {
            let x = x.slice(batch * BATCH_ROWS..batch * BATCH_ROWS + out.len() / outputs);
            if x.rows() < FEW_ROWS {
                self.predict_rows(&x, out)
            } else {
                self.predict_batch(&x, out)
            }
        }
    }

    fn settle(&mut self, rounds: usize) {
        self.sizes.truncate(rounds.saturating_mul(self.base.len()));
        let kept = self.trees().map(|(tree, _)| (tree.splits.len(), tree.values.len()));
        let (splits, values) = kept.fold((0, 0), |sum, tree| (sum.0 + tree.0, sum.1 + tree.1));
        self.splits = self.splits[..splits].to_vec();
        self.values = self.values[..values].to_vec();
        self.covers = self.covers[..values].to_vec();
        self.drop_unused_inputs();
    }

    /// Boosts on from its own scores, and keeps as much of the new trees as the new rows weigh.
    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        let (whole, count) = (fold.data, fold.train.len());
        let mut data =
            whole.reshaped(whole.x.select(fold.train), whole.signature.clone(), fold.train)?;
        data.monotone.clone_from(&self.monotone);
        let splits = usize::from(self.sizes.iter().copied().max().unwrap_or(4).max(1));
        let settings = Settings {
            loss: self.loss,
            rounds: (count / ROWS_A_LATER_ROUND).clamp(1, MOST_LATER_ROUNDS) as u32,
            rate: (count as f64).powf(-0.3).max(0.1),
            leaves: splits + 1,
            depth: self.oblivious.then_some(splits),
            leaf_rows: (count / 4).clamp(1, 10),
            l2: 1.0,
            ..Settings::default()
        };
        let rows = Vec::from_iter(0..count as u32);
        let start = Start { link: self.link, scores: self.scores(&data.x) };
        let more =
            train(&settings, self.oblivious, &Fold::new(&data, &rows, &[]), Some(start), run)?;
        run.check()?;
        self.append(more.model, (fold.weight() / (fold.weight() + earlier)) as f32)
    }

    fn form(&self) -> Option<Form> {
        let ((shift, scale, link), mut covers) = (self.link.form(), &self.covers[..]);
        let trees = self.trees().map(|(tree, score)| {
            let covers = covers.split_off(..tree.values.len())?;
            Some(tree.form(&self.inputs, covers, score, scale))
        });
        let (trees, inputs) = (trees.collect::<Option<_>>()?, self.inputs.iter().map(Input::form));
        let base = self.base.iter().map(|&base| shift + scale * f64::from(base)).collect();
        Some(Form { base, body: Body::Trees(Trees { inputs: inputs.collect(), trees }), link })
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let task = signature.task;
        intact(
            self.base.len() == task.scores() && self.link.suits(task),
            "trees for another task",
        )?;
        Settings { loss: self.loss, ..Settings::default() }.check(task, false)?;
        let is_input =
            |input: &Input| input.column < signature.features.len() && input.binning.is_valid();
        intact(self.inputs.iter().all(is_input), "a tree reads a column that is not there")?;
        let too_deep = |&size: &u8| self.oblivious && usize::from(size) > MOST_OBLIVIOUS_DEPTH;
        intact(!self.sizes.iter().any(too_deep), "a tree is too deep")?;
        intact(self.trees().count() == self.sizes.len(), "trees are missing")?;
        intact(self.covers.len() == self.values.len(), "a leaf has no count")?;
        let has_input = |split: &Split| usize::from(split.input) < self.inputs.len();
        intact(self.splits.iter().all(has_input), "a split has no input")?;
        for (tree, _) in self.trees() {
            let leads_onward = |(at, split): (usize, &Split)| {
                let is_later =
                    |next: u8| next == 0 || (at + 1..tree.splits.len()).contains(&next.into());
                usize::from(split.leaf) <= at && split.next.into_iter().all(is_later)
            };
            intact(tree.splits.iter().enumerate().all(leads_onward), "a tree has a loop")?;
            let mut is_reached = [false; MOST_LEAVES];
            let mut children = tree.splits.iter().flat_map(|split| split.next).filter(|&at| at > 0);
            let is_tree = children.all(|at| !std::mem::replace(&mut is_reached[at as usize], true));
            intact(is_tree, "two branches of a tree meet")?;
        }
        let is_moderate = |value: &f32| value.abs() < 1e25;
        intact(self.values.iter().chain(&self.base).all(is_moderate), "a leaf is not a number")
    }
}
