//! Facts that every plan must pass through, and the count of those that are still to come.
//!
//! They are found by propagating labels (Zhu and Givan, 2003), and counted as in LAMA (Richter and
//! Westphal, 2010): one that has been reached counts again if it is false and still needed.

use std::collections::VecDeque;

use gumption_core::{Result, Run};

use super::Relaxed;
use crate::model::{Fact, Model};

struct Landmark {
    fact: Fact,
    is_goal: bool,
    /// The landmarks that can first come true only just after a state in which this holds.
    enables: Vec<usize>,
}

pub(crate) struct Landmarks(Vec<Landmark>);

/// For each fact that can be reached, the facts that every way to it passes, itself included.
fn labels(relaxed: &Relaxed, start: &[Fact], run: &Run) -> Result<Vec<Vec<Fact>>> {
    let (mut labels, mut is_waiting) =
        (vec![Vec::new(); relaxed.facts()], vec![false; relaxed.facts()]);
    let mut waiting = VecDeque::from_iter(start.iter().copied().chain([relaxed.always]));
    waiting.iter().for_each(|&own| labels[own as usize].push(own));
    let (mut stamps, mut turn, mut union) = (vec![0; relaxed.facts()], 0, Vec::new());
    while let Some(fact) = waiting.pop_front() {
        is_waiting[fact as usize] = false;
        run.check()?;
        for &step in &relaxed.needed_by[fact] {
            if relaxed.needs[step].iter().any(|&own| labels[own as usize].is_empty()) {
                continue;
            }
            turn += 1_u64;
            union.clear();
            let passed = relaxed.needs[step].iter().flat_map(|&own| &labels[own as usize]);
            union.extend(
                passed.filter(|&&own| std::mem::replace(&mut stamps[own as usize], turn) != turn),
            );
            for &added in &relaxed.adds[step] {
                let label = &mut labels[added as usize];
                let before = label.len();
                match before {
                    0 => label.extend(union.iter().chain([&added])),
                    _ => label.retain(|&own| own == added || stamps[own as usize] == turn),
                }
                if label.len() != before
                    && !std::mem::replace(&mut is_waiting[added as usize], true)
                {
                    waiting.push_back(added);
                }
            }
        }
    }
    Ok(labels)
}

impl Landmarks {
    pub fn new(model: &Model, relaxed: &Relaxed, start: &[Fact], run: &Run) -> Result<Self> {
        let labels = labels(relaxed, start, run)?;
        let mut facts = Vec::from_iter(
            labels[relaxed.goal as usize].iter().copied().filter(|&own| own < relaxed.always),
        );
        facts.sort_unstable();
        let landmark = |&fact: &Fact| Landmark {
            fact,
            is_goal: model.goal.binary_search(&fact).is_ok(),
            enables: Vec::new(),
        };
        let mut landmarks = Vec::from_iter(facts.iter().map(landmark));
        for (index, &fact) in facts.iter().enumerate().filter(|own| !model.holds(start, *own.1)) {
            let comes_before = |&need: &Fact| {
                !labels[need as usize].is_empty() && !labels[need as usize].contains(&fact)
            };
            let mut first = relaxed.added_by[fact]
                .iter()
                .map(|&own| &relaxed.needs[own])
                .filter(|own| own.iter().all(comes_before));
            let mut shared = first.next().unwrap_or_default().to_vec();
            first.for_each(|needs| shared.retain(|own| needs.contains(own)));
            for earlier in shared.iter().filter_map(|own| facts.binary_search(own).ok()) {
                landmarks[earlier].enables.push(index);
            }
        }
        Ok(Self(landmarks))
    }

    /// The words that hold a bit for each.
    pub fn words(&self) -> usize {
        self.0.len().div_ceil(64)
    }

    /// Adds a state's landmarks to those that the path to it has `reached`, and counts the rest.
    pub fn left(&self, model: &Model, state: &[Fact], reached: &mut [u64]) -> u64 {
        for (at, own) in self.0.iter().enumerate() {
            reached[at / 64] |= u64::from(model.holds(state, own.fact)) << (at % 64);
        }
        let is_ahead = |&at: &usize| reached[at / 64] >> (at % 64) & 1 == 0;
        let is_left = |(at, own): &(usize, &Landmark)| {
            is_ahead(at)
                || !model.holds(state, own.fact)
                    && (own.is_goal || own.enables.iter().any(is_ahead))
        };
        self.0.iter().enumerate().filter(is_left).count() as u64
    }
}
