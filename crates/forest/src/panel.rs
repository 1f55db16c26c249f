//! Random thresholds for sixteen features at once, from keys stored row by row.
//!
//! One pass over a node's rows finds every feature's range, and another sums the left of every
//! threshold. Where a split draws a fair share of the features, this beats reading columns: a row
//! is one cache line, and a tiny node costs a few vector operations for all its features.

use std::hint::black_box;

use gumption_core::{Result, Run, random};
use rayon::prelude::*;

use crate::{
    cells::{Cells, Members},
    keys::Keys,
    search::{Goal, Impurity, LANES, Lanes, LeftSums, Tabled, lanes, scores},
};

#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Line(Lanes<i32>);

/// For each group of sixteen features, their keys in every row of the dataset.
#[derive(Debug)]
pub struct Panels(Vec<Vec<Line>>);

/// The range of each feature of a group in one node, and a random cut with its score.
#[derive(Debug, Clone, Copy)]
pub struct Survey {
    pub lows: Lanes<i32>,
    pub highs: Lanes<i32>,
    pub cuts: Lanes<i32>,
    pub scores: Lanes<f32>,
}

struct Across<'a> {
    lines: &'a [Line],
    rows: &'a [u32],
    cells: &'a Cells,
    cuts: Lanes<i32>,
}

impl LeftSums for Across<'_> {
    #[inline(always)]
    fn left(&self, channel: usize) -> Lanes<i32> {
        let Self { lines, rows, cells, cuts } = *self;
        let (rows, amounts) = cells.of(&cells.channels[channel], rows);
        let mut sums = [0i32; LANES];
        for (&row, &amount) in rows.iter().zip(amounts) {
            let keys = lines[row as usize].0;
            sums = lanes!(i => sums[i].wrapping_add(if keys[i] <= cuts[i] { amount } else { 0 }));
            black_box(());
        }
        sums
    }
}

impl Across<'_> {
    /// The sums of the first two channels, which must cover the same rows, in one pass.
    #[inline(always)]
    fn both(&self) -> [Lanes<i32>; 2] {
        let Self { lines, rows, cells, cuts } = *self;
        let [weights, targets] = [0, 1].map(|channel| cells.of(&cells.channels[channel], rows).1);
        let (mut first, mut second) = ([0i32; LANES], [0i32; LANES]);
        for ((&row, &weight), &target) in rows.iter().zip(weights).zip(targets) {
            let keys = lines[row as usize].0;
            first = lanes!(i => first[i].wrapping_add(if keys[i] <= cuts[i] { weight } else { 0 }));
            second =
                lanes!(i => second[i].wrapping_add(if keys[i] <= cuts[i] { target } else { 0 }));
            black_box(());
        }
        black_box([first, second])
    }
}

impl Panels {
    pub fn new(features: &[&Keys], rows: usize, run: &Run) -> Result<Self> {
        let panels = features.par_chunks(LANES).map(|group| {
            let mut lines = vec![Line([0; LANES]); rows];
            let (mut members, mut stored, mut keys) = (Members::default(), Vec::new(), Vec::new());
            for (first, lines) in (0..).step_by(512).zip(lines.chunks_mut(512)) {
                run.check()?;
                members.load_rows(first..first + lines.len() as u32, None);
                for (lane, column) in group.iter().enumerate() {
                    members.gather(column, &mut stored, &mut keys);
                    lines.iter_mut().zip(&keys).for_each(|(line, &key)| line.0[lane] = key);
                }
            }
            Ok(lines)
        });
        panels.collect::<Result<_>>().map(Self)
    }

    /// Writes one feature's key in each row.
    #[inline(always)]
    pub fn gather(&self, feature: usize, rows: &[u32], keys: &mut Vec<i32>) {
        let lines = &self.0[feature / LANES][..];
        keys.clear();
        keys.extend(rows.iter().map(|&row| lines[row as usize].0[feature % LANES]));
    }

    /// Surveys one group of features. Missing cells count as the lowest keys.
    #[inline(always)]
    pub fn survey(
        &self,
        group: usize,
        goal: &Goal,
        rows: &[u32],
        cells: &Cells,
        seed: u32,
    ) -> Survey {
        let lines = &self.0[group][..];
        let (mut lows, mut highs) = ([i32::MAX; LANES], [0; LANES]);
        for &row in rows {
            let keys = lines[row as usize].0;
            lows = lanes!(i => lows[i].min(keys[i]));
            highs = lanes!(i => highs[i].max(keys[i]));
            // Keeps the compiler from vectorising across rows instead of across features.
            black_box(());
        }
        // Passing through memory keeps the loop above in whole vectors.
        let [lows, highs] = black_box([lows, highs]);
        let chances: Lanes<u32> = lanes!(i => random::hash(seed, (group * LANES + i) as u32));
        let ranges: Lanes<u32> = lanes!(i => highs[i].wrapping_sub(lows[i]) as u32);
        let steps: Lanes<u64> = lanes!(i => (u64::from(chances[i]) * u64::from(ranges[i])) >> 32);
        let cuts = lanes!(i => lows[i].wrapping_add(steps[i] as i32));
        let across = Across { lines, rows, cells, cuts };
        let scores = match goal.impurity == Impurity::Variance && goal.min_rows == 1 {
            true => scores(goal, cells, &Tabled(&across.both(), 1)),
            false => scores(goal, cells, &across),
        };
        Survey { lows, highs, cuts, scores }
    }
}
