//! One fold, prepared once for all the trees of a fit.

use std::sync::Arc;

use gumption_core::{Result, Run, check_memory};
use gumption_model::{Feature, Fold, Task};
use rayon::prelude::*;

use crate::{
    inputs::Inputs,
    keys::{Keys, Spacing},
    panel::Panels,
    search::{Impurity, LANES},
    settings::{Criterion, Plan, Thresholds},
};

/// A training row.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    pub row: u32,
    /// Zero for a numeric target.
    pub class: u32,
    pub weight: f64,
}

/// What trees learn from.
pub struct Problem<'a> {
    pub fold: Fold<'a>,
    pub plan: &'a Plan,
    pub inputs: Inputs,
    pub impurity: Impurity,
    /// The slots on which a tree may split.
    pub slots: Vec<u32>,
    /// The training rows, class by class.
    pub samples: Vec<Sample>,
    /// Whether every weight that a tree sees is a modest whole number, and whether it is one.
    pub has_whole_weights: bool,
    pub has_unit_weights: bool,
    pub has_sparse_keys: bool,
    /// For each of `slots`, the cells that its keys store.
    pub stored_cells: Vec<u32>,
    pub features_a_split: usize,
    /// The rows that a bootstrap sample draws.
    pub draws: usize,
    /// The weight of the samples up to each one, if a bootstrap must draw them unequally.
    pub running_weights: Vec<f64>,
    /// The keys of `slots` by row, where random thresholds are faster that way.
    pub panels: Option<Panels>,
    /// The power of two that brings numeric targets near one, so that squares cannot overflow.
    pub target_scale: f64,
    columns: Arc<Vec<Keys>>,
    /// The keys and the values of each stand-in slot.
    stand_ins: Vec<(Keys, Vec<f64>)>,
}

/// The greatest power of two that is at most `value`, kept far from overflow.
#[inline(always)]
pub fn power_of_two(value: f64) -> f64 {
    f64::from_bits(value.clamp(1e-300, 1e300).to_bits() & 0x7FF << 52)
}

impl<'a> Problem<'a> {
    pub fn new(fold: &Fold<'a>, plan: &'a Plan, run: &Run) -> Result<Self> {
        let Fold { data, train, .. } = *fold;
        let is_random = plan.method.thresholds == Thresholds::Random;
        let spacing = if is_random { Spacing::Linear } else { Spacing::Ranks };
        check_memory("growing trees", plan.bytes(&data.shape(train.len(), 0.0)))?;
        let columns = Keys::shared(data, spacing, run)?;
        let (inputs, stand_ins) = Inputs::learn(fold, plan, run)?;
        let stand_ins = stand_ins.into_par_iter().map(|in_train| {
            run.check()?;
            let mut values = vec![f64::NAN; data.rows()];
            train
                .iter()
                .zip(in_train)
                .for_each(|(&row, value)| values[row as usize] = value.into());
            Ok((Keys::new(&values, spacing), values))
        });
        let stand_ins: Vec<_> = stand_ins.collect::<Result<_>>()?;
        let features = &data.signature.features;
        let is_usable =
            |&slot: &u32| features.get(slot as usize).is_none_or(|&f| f == Feature::Number);
        let all_keys = columns.iter().chain(stand_ins.iter().map(|stand_in| &stand_in.0));
        let has_sparse_keys = { all_keys }.any(|keys| matches!(keys, Keys::Sparse(_)));

        let impurity = match (data.task(), plan.criterion) {
            (Task::Regression, _) => Impurity::Variance,
            (_, Criterion::Gini) => Impurity::Gini,
            (_, Criterion::Entropy) => Impurity::Entropy,
        };
        let is_numeric = impurity == Impurity::Variance;
        let weights = || train.iter().map(|&row| data.weight(row));
        let has_whole_weights = weights().all(|weight| f64::from(weight as u16) == weight);
        let heaviest = if has_whole_weights { 1.0 } else { weights().fold(0.0, f64::max) };
        let samples = train.iter().map(|&row| Sample {
            row,
            class: if is_numeric { 0 } else { data.y[row as usize] as u32 },
            weight: (data.weight(row) / power_of_two(heaviest)).max(1e-30),
        });
        let mut samples: Vec<Sample> = samples.collect();
        samples.sort_by_key(|sample| sample.class);
        let largest = train.iter().map(|&row| data.y[row as usize].abs()).fold(0.0, f64::max);
        let slots: Vec<u32> = (0..inputs.width() as u32).filter(is_usable).collect();
        let (bootstrap, is_unweighted) =
            (plan.method.bootstrap, weights().all(|weight| weight == 1.0));
        let unequal = if bootstrap && !is_unweighted { &samples[..] } else { &[] };
        let running_weights = unequal.iter().scan(0.0, |sum, sample| {
            *sum += sample.weight;
            Some(*sum)
        });
        let mut problem = Self {
            fold: *fold,
            plan,
            features_a_split: plan.max_features.of(slots.len()),
            slots,
            draws: plan.method.draws(train.len(), weights().sum()),
            running_weights: running_weights.collect(),
            panels: None,
            stored_cells: Vec::new(),
            inputs,
            impurity,
            samples,
            has_whole_weights: has_whole_weights || bootstrap,
            has_unit_weights: is_unweighted && !bootstrap,
            has_sparse_keys,
            target_scale: if is_numeric { 1.0 / power_of_two(largest) } else { 1.0 },
            columns,
            stand_ins,
        };
        let keys: Vec<&Keys> = problem.slots.iter().map(|&slot| problem.keys(slot)).collect();
        let stored = |keys: &&Keys| match keys {
            Keys::Sparse(column) => column.rows.len() as u32,
            _ => u32::MAX,
        };
        let stored_cells: Vec<u32> = keys.iter().map(stored).collect();
        let dense = stored_cells.iter().filter(|&&cells| cells == u32::MAX).count();
        let dense_a_split = (problem.features_a_split * dense).div_ceil(keys.len().max(1));
        if is_random && 2 * keys.len().div_ceil(LANES) <= dense_a_split {
            check_memory("growing trees", 4.0 * (data.rows() * keys.len().max(LANES)) as f64)?;
            problem.panels = Some(Panels::new(&keys, data.rows(), run)?);
        }
        Ok(Self { stored_cells, ..problem })
    }

    /// The keys of a slot.
    #[inline(always)]
    pub fn keys(&self, slot: u32) -> &Keys {
        match self.columns.get(slot as usize) {
            Some(keys) => keys,
            None => &self.stand_ins[slot as usize - self.columns.len()].0,
        }
    }

    /// The value of a slot in a training row.
    #[inline(always)]
    pub fn value(&self, slot: u32, row: u32) -> f64 {
        match (slot as usize).checked_sub(self.columns.len()) {
            None => self.fold.data.x.row(row as usize).get(slot as usize),
            Some(stand_in) => self.stand_ins[stand_in].1[row as usize],
        }
    }

    /// The scaled numeric target of a sample.
    #[inline(always)]
    pub fn target(&self, sample: &Sample) -> f64 {
        self.fold.data.y[sample.row as usize] * self.target_scale
    }

    /// A price from the settings, in the units of a node's impurity, for a tree of this weight.
    pub fn price(&self, setting: f64, weight: f64) -> f64 {
        setting * self.target_scale * self.target_scale * weight
    }
}
