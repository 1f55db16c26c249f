//! Counting hypotheses without listing them.
//!
//! The attributes are settled one at a time, and partial hypotheses that still cover the same
//! negative examples are counted together.

use std::collections::BTreeMap;

use super::{Point, VersionSpace, taxonomy::Node};
use crate::rows::Rows;

/// The steps that one request may take, each of some tens of nanoseconds.
pub const STEPS: usize = 4_000_000;

/// Takes steps from a budget, unless it has too few.
pub fn spend(budget: &mut usize, steps: usize) -> Option<()> {
    let rest = budget.checked_sub(steps);
    *budget = rest.unwrap_or(0);
    rest.map(drop)
}

impl VersionSpace {
    /// The number of hypotheses left, unless it is 2¹²⁸ or more or would take too long to find.
    pub fn count(&self) -> Option<u128> {
        let conjunctions = self.count_above(self.specific.as_ref(), &mut { STEPS })?;
        conjunctions.checked_add(u128::from(self.specific.is_none()))
    }

    /// The conjunctions that cover `floor`, if it is given, and no negative example.
    pub(super) fn count_above(&self, floor: Option<&Point>, budget: &mut usize) -> Option<u128> {
        let negatives: Vec<&Point> = self.negatives.keys().collect();
        // Each attribute's choices, as the examples that each covers and how many are alike in that.
        let mut choices: Vec<BTreeMap<Rows, u128>> = Vec::new();
        for (at, tree) in self.attributes.iter().enumerate() {
            let nodes: Vec<Node> = match floor {
                Some(floor) => tree.upwards(floor[at]).collect(),
                None => tree.all().collect(),
            };
            spend(budget, nodes.len() * (4 + negatives.len() / 8))?;
            let mut alike = BTreeMap::new();
            for node in nodes {
                let covered =
                    Rows::such_that(negatives.len(), |n| tree.covers(node, negatives[n][at]));
                *alike.entry(covered).or_default() += 1;
            }
            choices.push(alike);
        }
        // The examples that no choice from each attribute on can leave out.
        let all = Rows::such_that(negatives.len(), |_| true);
        let mut stuck = vec![all.clone()];
        for alike in choices.iter().rev() {
            stuck.push(alike.keys().fold(stuck[stuck.len() - 1].clone(), Rows::and));
        }
        let is_hopeful = |covered: &Rows, stuck: &Rows| covered.clone().and(stuck).count() == 0;
        let start = stuck.pop().filter(|stuck| is_hopeful(&all, stuck)).map(|_| (all, 1u128));
        let mut partial = BTreeMap::from_iter(start);
        for (alike, stuck) in choices.iter().zip(stuck.iter().rev()) {
            spend(budget, partial.len() * alike.len() * (4 + negatives.len() / 256))?;
            for (before, ways) in std::mem::take(&mut partial) {
                for (choice, times) in alike {
                    let covered = before.clone().and(choice);
                    if is_hopeful(&covered, stuck) {
                        let sum = partial.entry(covered).or_default();
                        *sum = sum.checked_add(ways.checked_mul(*times)?)?;
                    }
                }
            }
        }
        Some(partial.into_values().sum())
    }
}
