//! Tallies of one feature over ascending ranges of its values, and the questions that part them.
//!
//! Zeros are left out, so that sparse rows are cheap. No range spans zero and none overlap, so the
//! tallies on both sides of every question are exact.

use gumption_model::{
    Row,
    form::{Condition, Split, Test},
    packed,
};
use serde::{Deserialize, Serialize};

use crate::{
    conditions::round_between,
    tally::{self, CASES},
};

/// The stand-in for the levels that a category's histogram has no room for.
const OTHER_LEVELS: f64 = f64::MAX;

/// What a fork asks.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub feature: usize,
    /// Cells up to this pass.
    pub threshold: f64,
    /// Whether only the threshold itself passes.
    pub is_equality: bool,
    /// Whether a missing cell passes.
    pub missing: bool,
}

impl Question {
    /// The same as a split of a plain tree.
    #[inline]
    pub fn split(self, input: u32, left: u32) -> Split {
        let Self { threshold, is_equality, missing, .. } = self;
        Split { input, threshold, is_equality, missing_goes_left: missing, left }
    }

    #[inline]
    pub fn passes(self, row: Row) -> bool {
        self.split(0, 0).goes_left(row.get(self.feature))
    }

    pub fn condition(self) -> Condition {
        let condition = self.split(0, 0).condition(self.feature);
        match self.threshold {
            f64::MAX if !self.is_equality => {
                Condition { test: Test::NoneOf(Vec::new()), ..condition }
            }
            _ => condition,
        }
    }
}

/// A question whose threshold is not yet rounded, which takes longer than scoring it.
#[derive(Debug, Clone, Copy)]
pub struct Cut {
    question: Question,
    /// The lowest value above the threshold.
    next: Option<f64>,
}

impl Cut {
    pub fn question(self) -> Question {
        let low = self.question.threshold;
        Question {
            threshold: self.next.map_or(low, |high| round_between(low, high)),
            ..self.question
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// The lowest and highest value in each range.
    #[serde(with = "packed")]
    ranges: Vec<[f64; 2]>,
    /// The tally of the missing cells, then that of each range.
    #[serde(with = "packed")]
    tallies: Vec<f64>,
}

impl Histogram {
    pub fn new(outputs: usize) -> Self {
        Self { ranges: Vec::new(), tallies: tally::empty(outputs) }
    }

    fn stride(&self) -> usize {
        self.tallies.len() / (self.ranges.len() + 1)
    }

    /// Whether one from a file has a tally of this length for each range, and finite ranges.
    pub fn is_valid(&self, stride: usize) -> bool {
        self.tallies.len() == stride * (self.ranges.len() + 1)
            && self.ranges.as_flattened().iter().all(|value| value.is_finite())
    }

    /// Starts afresh from cells that are not zero, each with its target and weight. Those that are
    /// not missing must ascend.
    pub fn refill(&mut self, cells: impl Iterator<Item = (f64, f64, f64)>) {
        let stride = self.stride();
        self.ranges.clear();
        self.tallies.truncate(stride);
        self.tallies.fill(0.0);
        for (cell, y, weight) in cells {
            if !cell.is_nan() && self.ranges.last().is_none_or(|range| range[0] != cell) {
                self.ranges.push([cell; 2]);
                self.tallies.resize(self.tallies.len() + stride, 0.0);
            }
            let place = if cell.is_nan() { 0 } else { self.ranges.len() };
            tally::add_case(&mut self.tallies[place * stride..][..stride], y, weight);
        }
    }

    /// Adds a cell that is not zero, keeping to about `most` ranges.
    pub fn add(&mut self, mut cell: f64, y: f64, weight: f64, is_category: bool, most: usize) {
        let (stride, mut place) = (self.stride(), 0);
        if !cell.is_nan() {
            let find = |cell: f64| {
                let at = self.ranges.partition_point(|range| range[1] < cell);
                (at, self.ranges.get(at).is_some_and(|range| range[0] <= cell))
            };
            let (mut at, mut is_known) = find(cell);
            if !is_known && is_category && self.ranges.len() >= most {
                cell = OTHER_LEVELS;
                (at, is_known) = find(cell);
            }
            place = (at + 1) * stride;
            if !is_known {
                self.ranges.insert(at, [cell; 2]);
                self.tallies.splice(place..place, std::iter::repeat_n(0.0, stride));
            }
        }
        tally::add_case(&mut self.tallies[place..][..stride], y, weight);
        if !is_category && self.ranges.len() > most {
            self.join_lightest(stride);
        }
    }

    /// Joins the two neighbours with the fewest cases, which keeps the ranges near quantiles.
    fn join_lightest(&mut self, stride: usize) {
        let cases = |at: usize| self.tallies[(at + 1) * stride + CASES];
        let is_negative = |at: usize| self.ranges[at][0] < 0.0;
        let pairs = (1..self.ranges.len()).filter(|&at| is_negative(at - 1) == is_negative(at));
        let pairs = pairs.map(|at| (cases(at - 1) + cases(at), at));
        let Some((_, at)) = pairs.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        self.ranges[at - 1][1] = self.ranges.remove(at)[1];
        let (kept, gone) = self.tallies[at * stride..].split_at_mut(stride);
        tally::add(kept, gone);
        self.tallies.drain((at + 1) * stride..(at + 2) * stride);
    }

    /// Visits each question that parts the cases of `whole`, with the tally of those that pass.
    pub fn each_cut(
        &self,
        feature: usize,
        is_category: bool,
        whole: &[f64],
        mut visit: impl FnMut(Cut, &[f64]),
    ) {
        let stride = whole.len();
        let (absent, tallies) = self.tallies.split_at(stride);
        let mut scratch = vec![0.0; 3 * stride];
        let (zeros, rest) = scratch.split_at_mut(stride);
        let (passing, with_absent) = rest.split_at_mut(stride);
        self.tallies.chunks(stride).for_each(|tally| tally::add(with_absent, tally));
        tally::write_rest(zeros, whole, with_absent);

        let filled = self.ranges.iter().copied().zip(tallies.chunks(stride));
        let negatives = self.ranges.partition_point(|range| range[0] < 0.0);
        let zero = (zeros[CASES] > 0.0).then_some(([0.0; 2], &*zeros));
        let groups = filled.clone().take(negatives).chain(zero).chain(filled.skip(negatives));
        let mut groups = groups.peekable();
        while let Some(([_, high], tally)) = groups.next() {
            let next = groups.peek().map(|group| group.0[0]).filter(|_| !is_category);
            if is_category && high == OTHER_LEVELS {
                break;
            } else if is_category {
                passing.fill(0.0);
            }
            tally::add(passing, tally);
            let threshold = if is_category || next.is_some() { high } else { f64::MAX };
            let mut offer = |missing, passing: &[f64]| {
                if passing[CASES] < whole[CASES] {
                    let question =
                        Question { feature, threshold, is_equality: is_category, missing };
                    visit(Cut { question, next }, passing);
                }
            };
            if absent[CASES] > 0.0 {
                offer(false, passing);
                with_absent.copy_from_slice(passing);
                tally::add(with_absent, absent);
                offer(true, with_absent);
            } else {
                // A missing cell that comes later follows most cases, but equals no level.
                offer(!is_category && 2.0 * passing[CASES] > whole[CASES], passing);
            }
        }
    }
}
