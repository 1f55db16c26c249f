//! The numbers that trees compare, called slots: a row's cells, then stand-ins for its categories.
//!
//! A category with few levels becomes its levels' places in order of mean target. One with many
//! becomes ordered target statistics, so that no training row sees its own target.

use gumption_core::{Result, Run};
use gumption_model::{
    Feature, Fold, Matrix, Row,
    form::{Input, Lookup},
    packed,
    target_statistics::{Statistic, TargetStatistics},
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{settings::Plan, tree::Tree};

/// With many classes, the levels are ordered by each of this many of the commonest.
const MOST_ORDERS: usize = 3;
/// The rows at the overall mean that join each level.
const SMOOTHING: f64 = 3.0;

/// A slot that stands for a category.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StandIn {
    pub column: usize,
    /// Its value for each level, then for a missing cell, then for any other. Empty if unused.
    #[serde(with = "packed")]
    values: Vec<f32>,
}

/// A stand-in, with its value in each training row.
type Learned = (StandIn, Vec<f32>);

impl StandIn {
    #[inline(always)]
    fn value(&self, cell: f64) -> f32 {
        let Some((levels, &[missing, other])) = self.values.split_last_chunk() else { return 0.0 };
        match levels.get(cell as usize) {
            Some(&value) if cell as usize as f64 == cell => value,
            _ if cell.is_nan() => missing,
            _ => other,
        }
    }

    /// Brings a statistic near zero and one, where single precision is enough.
    fn from_statistic(column: usize, Statistic { train, by_key }: &Statistic) -> Learned {
        let origin = by_key[by_key.len() - 1];
        let distances = by_key.iter().chain(train).map(|value| (value - origin).abs());
        let spread = distances.fold(f64::MIN_POSITIVE, f64::max);
        let shrink = |all: &[f64]| all.iter().map(|v| ((v - origin) / spread) as f32).collect();
        (Self { column, values: shrink(by_key) }, shrink(train))
    }

    fn learn(fold: &Fold, column: usize, statistics: &[Statistic], plan: &Plan) -> Vec<Learned> {
        let (counts, means) = statistics.split_last().expect("the last is the frequency");
        let mut seen: Vec<usize> = (0..counts.by_key.len()).collect();
        seen.retain(|&level| counts.by_key[level] > 0.0);
        let (other, mut lumped) = (counts.by_key.len() - 1, Vec::new());
        if plan.method.lumps_levels && seen.len() > plan.max_levels {
            let total: f64 = counts.by_key.iter().sum();
            seen.sort_by(|&a, &b| counts.by_key[b].total_cmp(&counts.by_key[a]));
            let common = seen.partition_point(|&level| counts.by_key[level] >= total / 100.0);
            lumped = seen.split_off(common.min(plan.max_levels - 1));
            seen.push(other);
        }
        if seen.len() > plan.max_levels {
            return statistics.iter().map(|s| Self::from_statistic(column, s)).collect();
        }
        let orders = means.iter().take(MOST_ORDERS.min(seen.len() - 1)).map(|mean| {
            seen.sort_by(|&a, &b| mean.by_key[a].total_cmp(&mean.by_key[b]));
            // A level that training never saw counts as missing.
            let mut values = vec![f32::NAN; mean.by_key.len()];
            seen.iter().enumerate().for_each(|(place, &level)| values[level] = (place + 1) as f32);
            lumped.iter().for_each(|&level| values[level] = values[other]);
            let stand_in = Self { column, values };
            let cells = fold.train.iter().map(|&row| fold.data.x.row(row as usize).get(column));
            let train = cells.map(|cell| stand_in.value(cell)).collect();
            (stand_in, train)
        });
        orders.collect()
    }
}

/// How a row becomes slots.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Inputs {
    pub columns: usize,
    pub stand_ins: Vec<StandIn>,
}

impl Inputs {
    /// Also gives the values of each stand-in slot in the training rows.
    pub fn learn(fold: &Fold, plan: &Plan, run: &Run) -> Result<(Self, Vec<Vec<f32>>)> {
        let features = &fold.data.signature.features;
        let mut inputs = Self { columns: features.len(), stand_ins: Vec::new() };
        let mut train = Vec::new();
        if features.iter().any(|&feature| feature != Feature::Number) {
            let statistics = TargetStatistics::new(fold, &mut run.rng(u64::MAX));
            let categories = (0..features.len()).into_par_iter();
            let learned = categories.filter(|&j| features[j] != Feature::Number).map(|column| {
                run.check()?;
                let encoded = statistics.encode(column, SMOOTHING);
                Ok(StandIn::learn(fold, column, &encoded.statistics, plan))
            });
            (inputs.stand_ins, train) =
                learned.collect::<Result<Vec<_>>>()?.into_iter().flatten().unzip();
        }
        Ok((inputs, train))
    }

    /// The column from which each slot comes.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        (0..self.columns).chain(self.stand_ins.iter().map(|stand_in| stand_in.column))
    }

    /// The slots, for a form.
    pub fn form(&self) -> Vec<Input> {
        let stand_ins = self.stand_ins.iter().map(|StandIn { column, values }| {
            let mut values: Vec<f64> = values.iter().map(|&value| value.into()).collect();
            values.resize(values.len().max(2), 0.0);
            let keys = (0..values.len() - 2).map(|level| level as f64).collect();
            Input { feature: *column, lookup: Some(Lookup { keys, values }) }
        });
        (0..self.columns).map(|feature| Input { feature, lookup: None }).chain(stand_ins).collect()
    }

    /// The number of slots.
    pub fn width(&self) -> usize {
        self.columns + self.stand_ins.len()
    }

    /// Empties the stand-ins that none of these trees tests.
    pub fn keep_only_used(&mut self, trees: &[Tree]) {
        let mut is_used = vec![false; self.width()];
        let mut slots = trees.iter().flat_map(Tree::tested_slots);
        let mut unused = self.stand_ins.len();
        while unused > 0
            && let Some(slot) = slots.next()
        {
            unused -= usize::from(slot >= self.columns && !is_used[slot]);
            is_used[slot] = true;
        }
        for (stand_in, &is_used) in self.stand_ins.iter_mut().zip(&is_used[self.columns..]) {
            if !is_used {
                stand_in.values = Vec::new();
            }
        }
    }

    /// Calls `visit` with the slots of each block of rows in turn.
    pub fn for_each_block(&self, x: &Matrix, most_rows: usize, mut visit: impl FnMut(&[f64])) {
        /// Slots of a block that fit the second-level cache.
        const BLOCK_SLOTS: usize = 1 << 17;
        let width = self.width();
        let block_rows = (BLOCK_SLOTS / width).clamp(32, most_rows);
        if width == self.columns && !x.is_sparse() {
            return x.values().chunks(block_rows * width).for_each(visit);
        }
        let mut block = vec![0.0; block_rows.min(x.rows()) * width];
        for first in (0..x.rows()).step_by(block_rows) {
            let rows = x.slice(first..x.rows().min(first + block_rows));
            for (row, slots) in rows.iter().zip(block.chunks_exact_mut(width)) {
                self.fill(row, slots);
            }
            visit(&block[..rows.rows() * width]);
            if x.is_sparse() {
                for (row, slots) in rows.iter().zip(block.chunks_exact_mut(width)) {
                    row.for_each(|column, _| slots[column] = 0.0);
                }
            }
        }
    }

    fn fill(&self, row: Row, slots: &mut [f64]) {
        let (cells, stand_ins) = slots.split_at_mut(self.columns);
        row.for_each(|column, value| cells[column] = value);
        for (slot, stand_in) in stand_ins.iter_mut().zip(&self.stand_ins) {
            *slot = stand_in.value(cells[stand_in.column]).into();
        }
    }
}
