//! A decision tree that keeps its cases, and repairs itself as each new one comes.
//!
//! Utgoff, Berkman and Clouse (1997), "Decision tree induction based on efficient tree
//! restructuring" (ITI). Unlike ITI, a fork reviews its question only when its cases have grown by
//! a share, and a fork whose question has been overtaken is regrown from its cases. Updates then
//! cost O(features × depth² × log n) on average. A leaf is split as soon as it is impure, even for
//! no gain, so every consistent set of cases is classified exactly at all times.

use gumption_core::{Result, Run, ensure, random::Generator};
use gumption_model::{
    Cost, Fit, Fold, Learner, Matrix, Predictor, Readability, Row, Shape, Signature, Task,
    form::Form, packed,
};
use serde::{Deserialize, Serialize};

use crate::{
    cases::{Cases, Member, check_classes, stored_cells, tally_of},
    histogram::{Cut, Question},
    tally::{self, CASES},
    tree::{Fork, State, Tree},
};

/// From this depth on even splits come first, or some tables would lose one case a level.
const DEEP: usize = 32;

/// A tree that fits its cases exactly, and learns one at a time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IncrementalTree {
    /// The share by which a fork's cases grow between reviews of its question.
    pub review_growth: f64,
    /// The share of the best gain that a question may fall short by, and stay.
    pub tolerance: f64,
}

impl Default for IncrementalTree {
    fn default() -> Self {
        Self { review_growth: 0.5, tolerance: 0.05 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Holding {
    /// The cases of a leaf.
    #[serde(with = "packed")]
    cases: Vec<u32>,
    /// How many cases a fork had at its last review.
    reviewed: u32,
}

impl State for Holding {
    const IS_EXACT: bool = true;
}

/// A fitted [`IncrementalTree`], with its cases.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IncrementalModel {
    settings: IncrementalTree,
    cases: Cases,
    tree: Tree<Holding>,
}

impl IncrementalModel {
    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.tree.leaves()
    }

    /// The question with the highest merit, if the members differ in class and in any cell.
    fn best_question(
        &self,
        members: &[Member],
        whole: &[f64],
        depth: usize,
        run: &Run,
    ) -> Result<Option<(Question, f64)>> {
        let mut best: Option<(Cut, (f64, f64))> = None;
        if tally::classes_present(whole) > 1 {
            self.cases.each_cut(members, whole, run, |cut, left| {
                let score = (merit(left, whole, depth), smaller_share(left, whole));
                if best.is_none_or(|best| score > best.1) {
                    best = Some((cut, score));
                }
            })?;
        }
        Ok(best.map(|(cut, score)| (cut.question(), score.0)))
    }

    /// Grows a leaf from these cases until each leaf is pure, or its cases have the same cells.
    fn grow(&mut self, top: usize, members: Vec<Member>, depth: usize, run: &Run) -> Result<()> {
        let mut pending = vec![(top, members, depth)];
        while let Some((at, members, depth)) = pending.pop() {
            let tally = tally_of(&members, self.tree.outputs());
            let mut state = Holding { cases: Vec::new(), reviewed: members.len() as u32 };
            if let Some((question, _)) = self.best_question(&members, &tally, depth, run)? {
                let passes = |member: &Member| question.passes(self.cases.row(member.case));
                let (passing, failing) = members.into_iter().partition(passes);
                let left = self.tree.split(at, question);
                pending.extend([(left, passing, depth + 1), (left + 1, failing, depth + 1)]);
            } else {
                state.cases = members.iter().map(|member| member.case).collect();
            }
            let node = &mut self.tree.nodes[at];
            (node.tally, node.state) = (tally, state);
        }
        Ok(())
    }

    /// The cases below a node, and one that is on its way down.
    fn gather(&self, top: usize, newcomer: u32) -> Vec<Member> {
        let held = self.tree.below(top).flat_map(|at| &self.tree.nodes[at].state.cases);
        held.chain([&newcomer]).map(|&case| self.cases.member(case)).collect()
    }

    /// Whether a fork's question is still good enough for these cases. It may be rephrased.
    fn survives_review(&mut self, at: usize, members: &[Member], depth: usize) -> Result<bool> {
        let whole = &self.tree.nodes[at].tally;
        let best = self.best_question(members, whole, depth, &Run::default())?;
        let (Some(fork), Some((question, highest))) = (self.tree.nodes[at].fork, best) else {
            return Ok(false);
        };
        let passing = |question: Question| {
            let rows = &self.cases;
            members.iter().copied().filter(move |member| question.passes(rows.row(member.case)))
        };
        let left: Vec<Member> = passing(fork.question).collect();
        let is_same = passing(question).map(|m| m.case).eq(left.iter().map(|m| m.case));
        let own = merit(&tally_of(&left, self.tree.outputs()), whole, depth);
        let node = &mut self.tree.nodes[at];
        node.state.reviewed = members.len() as u32;
        if is_same {
            node.fork = Some(Fork { question, ..fork });
        }
        Ok(is_same || highest - own < self.settings.tolerance * (highest % EVEN_BONUS))
    }

    fn absorb(&mut self, row: Row, y: f64, weight: f64) -> Result<()> {
        let (case, mut at) = (self.cases.push(row, y, weight), 0);
        for depth in 0.. {
            let node = &mut self.tree.nodes[at];
            let was_pure = tally::classes_present(&node.tally) == 1;
            tally::add_case(&mut node.tally, y, weight);
            if node.fork.is_none() {
                // The cases of a leaf that was already impure have the same cells.
                let is_twin = |&other: &u32| self.cases.compare(case, other).is_eq();
                if tally::classes_present(&node.tally) == 1
                    || !was_pure && node.state.cases.first().is_some_and(is_twin)
                {
                    node.state.cases.push(case);
                    break;
                }
            }
            let due = f64::from(node.state.reviewed) * (1.0 + self.settings.review_growth);
            let is_leaf = node.fork.is_none();
            if is_leaf || node.tally[CASES] >= due {
                let members = self.gather(at, case);
                // A damaged tally must not promise cases that are not there.
                self.tree.nodes[at].tally = tally_of(&members, self.tree.outputs());
                if is_leaf || !self.survives_review(at, &members, depth)? {
                    self.tree.cut(at);
                    return self.grow(at, members, depth, &Run::default());
                }
            }
            at = self.tree.child(at, row).unwrap_or(at);
        }
        Ok(())
    }
}

/// More than any gain in Gini impurity.
const EVEN_BONUS: f64 = 1.0;

fn smaller_share(left: &[f64], whole: &[f64]) -> f64 {
    left[CASES].min(whole[CASES] - left[CASES]) / whole[CASES]
}

fn merit(left: &[f64], whole: &[f64], depth: usize) -> f64 {
    let is_wanted = depth >= DEEP && smaller_share(left, whole) >= 0.25;
    tally::gain(left, whole) + if is_wanted { EVEN_BONUS } else { 0.0 }
}

impl IncrementalTree {
    fn check_settings(self) -> Result<()> {
        let Self { review_growth: growth, tolerance } = self;
        let is_valid = growth.is_finite() && growth >= 0.0;
        ensure!(is_valid, Usage, "review_growth must be zero or more, not {growth}");
        let is_share = (0.0..=1.0).contains(&tolerance);
        ensure!(is_share, Usage, "tolerance must be 0 to 1, not {tolerance}");
        Ok(())
    }
}

impl Learner for IncrementalTree {
    type Model = IncrementalModel;

    const NAME: &'static str = "incremental_tree";
    const FAMILY: &'static str = "tree";
    const READABILITY: Readability = Readability::Medium;
    const ONLINE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        self.check_settings()?;
        check_classes(Self::NAME, shape)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let (rows, classes) = (shape.rows as f64, shape.task.outputs() as f64);
        let depth = 1.3 * (rows + 1.0).log2() / (4.0 * shape.density).clamp(0.01, 1.0).sqrt();
        let seconds = 1e-9 * stored_cells(shape) * depth * (35.0 + classes);
        Cost { seconds, bytes: 24.0 * stored_cells(shape) + rows * (150.0 + 12.0 * classes) }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<IncrementalModel>> {
        let (cases, tree) = (Cases::of(fold, run)?, Tree::new(fold.data.task().outputs()));
        let members = (0..cases.len()).map(|case| cases.member(case)).collect();
        let mut model = IncrementalModel { settings: *self, cases, tree };
        model.grow(0, members, 0, run)?;
        Ok(Fit::plain(model))
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        Vec::from_iter((shape.task != Task::Regression).then(|| (80, Self::default())))
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}

impl Predictor for IncrementalModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.tree.predict(x, out);
    }

    fn update(&mut self, row: Row, y: f64, weight: f64) {
        self.absorb(row, y, weight).expect("a run with no deadline is never stopped");
    }

    fn form(&self) -> Option<Form> {
        Some(self.tree.form())
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        self.tree.validate(signature)?;
        let held = self.tree.below(0).flat_map(|at| &self.tree.nodes[at].state.cases);
        self.cases.validate(signature, held.copied().collect())
    }
}
