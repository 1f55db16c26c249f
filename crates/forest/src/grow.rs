//! Grows one tree by greedy binary splits.
//!
//! Breiman, Friedman, Olshen and Stone (1984), "Classification and Regression Trees"; random
//! thresholds are from Geurts, Ernst and Wehenkel (2006), "Extremely randomized trees".
//! Time O(n·f·d) for n rows, f features a split and depth d. A node's samples stay contiguous and
//! in order of class, so each class's sums run over one slice.

use std::collections::BinaryHeap;

use gumption_core::{
    Result, Run,
    random::{Generator, Rng},
    vectorized,
};

use crate::{
    choose::{Choice, Chooser, WORK_BETWEEN_CHECKS, below},
    grown::{Grown, Split, Summary},
    problem::{Problem, Sample},
    search::Goal,
    settings::Thresholds,
};

/// The least weight of a calibrated leaf, in average rows. Every leaf has a whole vote, so rows of
/// next to no weight must not get one to themselves.
const LIGHTEST_LEAF: f64 = 0.05;

/// The rows nearest to a cut on each side, and how far from the first to the second it lies.
#[derive(Clone, Copy)]
struct Gap {
    rows: [u32; 2],
    place: f64,
}

/// A split whose samples are already in place, waiting for its turn and for its threshold.
struct Division {
    node: usize,
    split: Split,
    gap: Gap,
    children: [Summary; 2],
}

/// Grows one tree after another in the same working memory.
pub struct Grower<'a> {
    problem: &'a Problem<'a>,
    run: &'a Run,
    rng: Generator,
    grown: Grown,
    chooser: Chooser,
    samples: Vec<Sample>,
    spare_samples: Vec<Sample>,
    min_split_rows: usize,
    min_leaf_rows: usize,
}

vectorized! {
    fn branch_out(grower: &mut Grower) -> Result<()> {
        grower.branch_out()
    }
}

impl<'a> Grower<'a> {
    pub fn new(problem: &'a Problem<'a>, run: &'a Run) -> Self {
        let (plan, rows) = (problem.plan, problem.samples.len());
        let min_leaf_rows = plan.min_samples_leaf.of(rows);
        Self {
            problem,
            run,
            rng: run.rng(0),
            grown: Grown::default(),
            chooser: Chooser::default(),
            samples: Vec::new(),
            spare_samples: vec![Sample::default(); rows],
            min_split_rows: plan.min_samples_split.of(rows).max(2 * min_leaf_rows),
            min_leaf_rows,
        }
    }

    /// The tree with this number, which depends on no other.
    pub fn grow(&mut self, number: usize) -> Result<&Grown> {
        self.run.check()?;
        self.rng = self.run.rng(number as u64);
        self.chooser.reset(self.problem);
        self.samples.clone_from(&self.problem.samples);
        if self.problem.plan.method.bootstrap {
            self.resample()?;
        }
        self.grown.plant(self.problem, &self.samples);
        branch_out(self)?;
        Ok(&self.grown)
    }

    /// Draws rows with replacement, with chances in proportion to their weights.
    fn resample(&mut self) -> Result<()> {
        let Problem { samples, running_weights, draws, .. } = self.problem;
        let mut counts = vec![0u32; samples.len()];
        for draw in 0..*draws {
            let at = match running_weights.split_last() {
                None => below(self.rng.random(), samples.len()),
                Some((total, others)) => {
                    let point = total * self.rng.random::<f64>();
                    others.partition_point(|&weight| weight <= point)
                }
            };
            counts[at] += 1;
            if draw % (WORK_BETWEEN_CHECKS / 8) == 0 {
                self.run.check()?;
            }
        }
        let mut kept = 0;
        for (sample, count) in samples.iter().zip(counts) {
            self.samples[kept] = Sample { weight: count.into(), ..*sample };
            kept += usize::from(count > 0);
        }
        self.samples.truncate(kept);
        Ok(())
    }

    /// Splits depth first, which keeps a subtree in the cache, or best first if leaves are limited.
    #[inline(always)]
    fn branch_out(&mut self) -> Result<()> {
        let most_leaves = self.problem.plan.max_leaf_nodes;
        let (mut waiting, mut by_gain, mut gaps) = (Vec::new(), BinaryHeap::new(), Vec::new());
        let mut fresh = 0..1;
        for _ in 1..most_leaves.unwrap_or(usize::MAX) {
            for node in fresh {
                let Some(division) = self.divide(node)? else { continue };
                if most_leaves.is_some() {
                    // The bits of numbers that are not negative are in their order.
                    let gain = self.grown.nodes[node].summary.gain(&division.children);
                    by_gain.push((gain.to_bits(), waiting.len()));
                }
                waiting.push(Some(division));
            }
            let next = match most_leaves {
                Some(_) => by_gain.pop().and_then(|(_, at)| waiting[at].take()),
                None => waiting.pop().flatten(),
            };
            let Some(Division { node, split, gap, children }) = next else { break };
            gaps.push((split.slot, gap));
            fresh = self.grown.branch(node, split, children);
        }
        // Values are read from the table only now, when the waits for memory can overlap.
        let value = |slot, row| self.problem.value(slot, row);
        let ends = gaps.iter().map(|(slot, gap)| gap.rows.map(|row| value(*slot, row)));
        let ends: Vec<[f64; 2]> = ends.collect();
        for ((split, (_, gap)), [low, high]) in self.grown.splits.iter_mut().zip(gaps).zip(ends) {
            split.threshold = threshold_between(low, high, gap.place);
        }
        Ok(())
    }

    /// Finds a node's split, if it should have one, and moves its samples to their sides.
    #[inline(always)]
    fn divide(&mut self, node: usize) -> Result<Option<Division>> {
        let (problem, plan) = (self.problem, self.problem.plan);
        let (summary, tree_weight) = (self.grown.nodes[node].summary, self.grown.weight());
        let samples = &self.samples[summary.samples()];
        let is_deepest = plan.max_depth == Some(summary.depth as usize);
        if summary.is_pure || is_deepest || samples.len() < self.min_split_rows {
            return Ok(None);
        }
        let rows = samples.iter().map(|sample| sample.row);
        self.chooser
            .members
            .load_rows(rows, problem.has_sparse_keys.then(|| problem.fold.data.rows()));
        let contents = (&summary, self.grown.classes(&summary));
        let scale = self.chooser.cells.load(problem, samples, contents, self.min_leaf_rows > 1);
        let mut least_share = plan.min_weight_fraction_leaf;
        if plan.calibrate {
            least_share = least_share.max(LIGHTEST_LEAF / self.samples.len() as f64);
        }
        let goal = Goal {
            impurity: problem.impurity,
            thresholds: plan.method.thresholds,
            min_weight: ((least_share * tree_weight * scale) as i32).max(1),
            min_rows: self.min_leaf_rows as i32,
        };
        let Some(choice) = self.chooser.choose(problem, &goal, &mut self.rng, self.run)? else {
            return Ok(None);
        };
        self.chooser.gather(problem, choice.feature, choice.missing_key);
        let left_rows = self.partition(&summary, choice.cut.key);

        let (left, right) = self.samples[summary.samples()].split_at(left_rows);
        let (first, depth) = (summary.samples().start, summary.depth + 1);
        let children = [
            self.grown.summarise(problem, left, first, depth),
            self.grown.summarise(problem, right, first + left_rows, depth),
        ];
        let least_gain = problem.price(plan.min_impurity_decrease, tree_weight);
        if summary.gain(&children) * (1.0 + 1e-12) < least_gain {
            return Ok(None);
        }
        let missing_goes_right = match choice.missing_key {
            Some(key) => key > choice.cut.key,
            None => children[1].weight >= children[0].weight,
        };
        let split =
            Split { slot: problem.slots[choice.feature], threshold: 0.0, missing_goes_right };
        Ok(Some(Division { node, split, gap: self.gap(choice), children }))
    }

    /// Moves the left samples first, keeping their order, and returns their number.
    #[inline(always)]
    fn partition(&mut self, summary: &Summary, cut: i32) -> usize {
        let samples = &mut self.samples[summary.samples()];
        let (spare, mut left) = (&mut self.spare_samples[..samples.len()], 0);
        for (at, &key) in self.chooser.keys[..samples.len()].iter().enumerate() {
            let sample = samples[at];
            (samples[left], spare[at - left]) = (sample, sample);
            left += usize::from(key <= cut);
        }
        let right = &mut samples[left..];
        right.copy_from_slice(&spare[..right.len()]);
        left
    }

    #[inline(always)]
    fn gap(&self, choice: Choice) -> Gap {
        let (keys, cut) = (&self.chooser.keys, choice.cut.key);
        // As unsigned numbers, distances to the wrong side of the cut are huge.
        let (mut under, mut over) = (u32::MAX, u32::MAX);
        for &key in keys {
            under = under.min(cut.wrapping_sub(key) as u32);
            over = over.min(key.wrapping_sub(cut + 1) as u32);
        }
        let (low, high, mut rows) = (cut - under as i32, cut + 1 + over as i32, [0; 2]);
        for (&key, &row) in keys.iter().zip(&self.chooser.members.rows) {
            rows[0] = rows[0].max(if key == low { row } else { 0 });
            rows[1] = rows[1].max(if key == high { row } else { 0 });
        }
        let is_random = self.problem.plan.method.thresholds == Thresholds::Random;
        let place = if is_random { (f64::from(under) + 0.5) / f64::from(high - low) } else { 0.5 };
        Gap { rows, place }
    }
}

/// A threshold from `low` up to but not `high`, in single precision where that is as good.
#[inline(always)]
fn threshold_between(low: f64, high: f64, place: f64) -> f64 {
    if low.is_nan() || high.is_nan() {
        return if low.is_nan() { f64::NEG_INFINITY } else { f64::INFINITY };
    }
    let exact = low * (1.0 - place) + high * place;
    let single = f64::from(exact as f32);
    let is_close = (single - exact).abs() <= high / 1024.0 - low / 1024.0;
    let threshold = if is_close { single } else { exact };
    if (low..high).contains(&threshold) { threshold } else { low }
}
