//! The example to ask about next: the one on which the hypotheses are most evenly divided.

use std::collections::BTreeSet;

use gumption_core::Result;
use serde::{Deserialize, Serialize};

use super::{
    Point, Verdict, VersionSpace,
    count::{STEPS, spend},
    taxonomy::Node,
    with,
};

/// With more examples than this that differ in effect, a local search replaces trying them all.
const MOST_TRIED: usize = 4096;

/// An example whose label would teach something.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// Its cells. One is missing only if its attribute has no values.
    pub example: Vec<Option<String>>,
    /// The share of the hypotheses that cover it, if they can be counted.
    pub share: Option<f64>,
}

/// Compares examples, and keeps the best so far under a label.
struct Contest<'a, T> {
    space: &'a VersionSpace,
    total: Option<u128>,
    budget: usize,
    best: Option<Entry<T>>,
}

struct Entry<T> {
    label: T,
    share: Option<f64>,
    /// Lower is better. A share that was counted always beats one that was guessed.
    rank: (bool, f64),
}

impl<'a, T> Contest<'a, T> {
    fn new(space: &'a VersionSpace) -> Self {
        Self { space, total: space.count(), budget: STEPS, best: None }
    }

    /// Enters an example that is undecided.
    fn enter(&mut self, point: &Point, label: T) {
        let space = self.space;
        let floor = space.widened(space.specific.as_ref(), point);
        let share = self.total.and_then(|total| {
            Some(space.count_above(Some(&floor), &mut self.budget)? as f64 / total as f64)
        });
        // The guess ignores the negative examples.
        let choices = |point: &Point, at: usize| space.attributes[at].upwards(point[at]).count();
        let guess = |specific: &Point| -> f64 {
            (0..floor.len())
                .map(|at| choices(&floor, at) as f64 / choices(specific, at) as f64)
                .product()
        };
        let estimate = share.or_else(|| space.specific.as_ref().map(guess)).unwrap_or(0.0);
        let rank = (share.is_none(), (estimate - 0.5).abs());
        if self.best.as_ref().is_none_or(|best| rank < best.rank) {
            self.best = Some(Entry { label, share, rank });
        }
    }
}

impl Contest<'_, Point> {
    /// Enters any example, unless there is an answer and the budget is spent.
    fn try_point(&mut self, point: Point) {
        if self.budget == 0 && self.best.is_some() {
            return;
        }
        spend(&mut self.budget, 1 + point.len() * (1 + self.space.negatives.len() / 16) / 4);
        if self.space.verdict(&point) == Verdict::Undecided {
            self.enter(&point, point.clone());
        }
    }
}

impl VersionSpace {
    /// The example of known values that divides the hypotheses most evenly; `None` if they agree on
    /// all that were tried. A large space is searched one attribute at a time, for a limited time.
    pub fn suggest(&self) -> Option<Suggestion> {
        if self.is_collapsed() {
            return None;
        }
        let choices: Vec<Vec<Node>> = (0..self.attributes.len()).map(|j| self.telling(j)).collect();
        let mut contest = Contest::new(self);
        let start: Point = choices.iter().map(|nodes| nodes[0]).collect();
        contest.try_point(start.clone());
        let mut centre = contest.best.as_ref().map_or(start, |best| best.label.clone());
        loop {
            for (at, nodes) in choices.iter().enumerate() {
                for &node in nodes {
                    contest.try_point(with(&centre, at, node));
                }
            }
            match &contest.best {
                Some(best) if best.label != centre => centre = best.label.clone(),
                _ => break,
            }
        }
        let examples = choices.iter().fold(1usize, |all, nodes| all.saturating_mul(nodes.len()));
        let tried = if examples <= MOST_TRIED || contest.best.is_none() { MOST_TRIED } else { 0 };
        for mut number in 0..examples.min(tried) {
            let point = choices.iter().map(|nodes| {
                let digit = number % nodes.len();
                number /= nodes.len();
                nodes[digit]
            });
            contest.try_point(point.collect());
        }
        contest.best.map(|best| Suggestion { example: self.named(&best.label), share: best.share })
    }

    /// The place of the candidate that divides the hypotheses most evenly, and that candidate;
    /// `None` if they agree on every one.
    pub fn choose<S: AsRef<str>>(
        &self,
        candidates: &[impl AsRef<[Option<S>]>],
    ) -> Result<Option<(usize, Suggestion)>> {
        let (mut contest, mut floors) = (Contest::new(self), BTreeSet::new());
        let is_open = !self.is_collapsed();
        for (at, candidate) in candidates.iter().enumerate() {
            let (point, _) = self.locate(candidate.as_ref())?;
            if is_open
                && self.classify(candidate.as_ref())? == Verdict::Undecided
                && floors.insert(self.widened(self.specific.as_ref(), &point))
            {
                contest.enter(&point, at);
            }
        }
        Ok(contest.best.map(|Entry { label, share, .. }| {
            let cells = candidates[label].as_ref().iter();
            let example = cells.map(|cell| cell.as_ref().map(|v| v.as_ref().into())).collect();
            (label, Suggestion { example, share })
        }))
    }

    /// One value of an attribute for each way in which a value can widen the specific boundary,
    /// starting with one that does not.
    fn telling(&self, at: usize) -> Vec<Node> {
        let (tree, mut leaves) = (&self.attributes[at], self.attributes[at].leaves());
        if let Some(specific) = &self.specific {
            let reach = |leaf: &Node| tree.upwards(tree.join(specific[at], *leaf)).count();
            leaves.sort_by_key(|leaf| std::cmp::Reverse(reach(leaf)));
            leaves.dedup_by_key(|leaf| reach(leaf));
        }
        leaves
    }
}
