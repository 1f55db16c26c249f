//! Boosting as a learner: its cost, its portfolio and its tuning.

use gumption_core::{
    Result, Run,
    random::{Generator, Rng, nudge},
};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape, Task, metrics::Metric};
use serde::{Deserialize, Serialize};

use crate::{BoostedTrees, Loss, Settings, settings::MOST_OBLIVIOUS_DEPTH, train::train};

/// Boosting with one kind of tree.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Booster<const OBLIVIOUS: bool>(pub Settings);

/// Trees that always split the leaf that gains most, as LightGBM's do.
pub type LeafWise = Booster<false>;
/// Trees that ask one question on each level, as CatBoost's do.
pub type Oblivious = Booster<true>;

/// Seconds to add a cell to a histogram, to scan a slot, and for a row's other work in a tree.
const CELL_SECONDS: f64 = 0.9e-9;
const SLOT_SECONDS: f64 = 0.7e-9;
const ROW_SECONDS: f64 = 8e-9;
/// The rate times the rounds that a fit typically needs.
const TYPICAL_PATH: f64 = 25.0;

impl<const OBLIVIOUS: bool> Booster<OBLIVIOUS> {
    fn leaves(&self, shape: &Shape) -> f64 {
        let leaves = if OBLIVIOUS { 1 << self.0.oblivious_depth() } else { self.0.leaves };
        leaves.min(shape.rows / if OBLIVIOUS { 1 } else { self.0.leaf_rows } + 1) as f64
    }

    fn inputs(shape: &Shape) -> f64 {
        (shape.common_features + shape.categories * shape.task.scores().min(3)) as f64
    }

    fn slots(&self, shape: &Shape) -> f64 {
        let values =
            (shape.rows as f64 * shape.density / 4.0).clamp(2.0, 0.6 * self.0.bins as f64 + 2.0);
        Self::inputs(shape) * self.0.column_share * values
    }

    fn round_seconds(&self, shape: &Shape) -> f64 {
        let stored = 3.0 * shape.density * shape.features as f64;
        let cells = (Self::inputs(shape) * self.0.column_share).min(stored);
        let rows = shape.rows as f64 * (self.0.row_share * cells * CELL_SECONDS + ROW_SECONDS);
        let scans = self.leaves(shape) * (self.slots(shape) * SLOT_SECONDS + 1e-6);
        (rows + if OBLIVIOUS { scans / 2.0 } else { scans }) * shape.task.scores() as f64
    }

    /// With a rate at which it could converge in that many seconds, if its own is too low for that.
    pub fn hurried(&self, shape: &Shape, seconds: f64) -> Self {
        let Self(paced) = Self::paced(self.0.clone(), shape, seconds);
        Self(Settings { rounds: paced.rounds.min(self.0.rounds), ..paced })
    }

    /// These settings with the lowest rate, down to their own, that could converge in `seconds`.
    fn paced(settings: Settings, shape: &Shape, seconds: f64) -> Self {
        let mut paced = Self(settings);
        let affordable_rounds = seconds / paced.round_seconds(shape);
        let rate = (TYPICAL_PATH / affordable_rounds).min(0.4).max(paced.0.rate);
        paced.0.rate = (rate * 1000.0).round() / 1000.0;
        paced.0.patience = (4.0 / rate).clamp(20.0, 200.0) as u32;
        paced.0.rounds = (300.0 / rate) as u32;
        paced
    }
}

impl<const OBLIVIOUS: bool> Learner for Booster<OBLIVIOUS> {
    type Model = BoostedTrees;

    const NAME: &'static str = if OBLIVIOUS { "oblivious_boosting" } else { "boosting" };
    const FAMILY: &'static str = "boosting";
    const READABILITY: Readability = Readability::Low;
    const MONOTONE: bool = true;
    const INCREMENTAL: bool = true;
    const UPDATABLE: bool = true;

    fn aimed_at(self, metric: Metric) -> Option<Self> {
        let loss = match metric {
            Metric::Mae => Loss::Absolute,
            Metric::Quantile(level) => Loss::Quantile(level),
            Metric::Poisson => Loss::Poisson,
            // It too predicts the mean, and suits a target whose effects multiply.
            Metric::Rmse | Metric::R2 if self.0.loss == Loss::Poisson => Loss::Poisson,
            _ => Loss::Standard,
        };
        Some(Self(Settings { loss, ..self.0 }))
    }

    fn shrunk_to(self, parts: usize, shape: &Shape) -> Self {
        let (leaves, depth) =
            (self.0.leaves.min(24), OBLIVIOUS.then(|| self.0.oblivious_depth().min(4)));
        // An edge between bins takes half as much room as a leaf.
        let bins = self.0.bins.min((parts / shape.common_features.max(1)).max(16));
        let small = Self(Settings { leaves, bins, depth: depth.or(self.0.depth), ..self.0 });
        let rounds = (parts as f64 / small.leaves(shape) / shape.task.scores() as f64).max(1.0);
        let rate = small.0.rate.max((TYPICAL_PATH / rounds).min(0.4));
        Self(Settings { rounds: small.0.rounds.min(rounds as u32), rate, ..small.0 })
    }

    fn check(&self, shape: &Shape) -> Result<()> {
        self.0.check(shape.task, OBLIVIOUS)
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let rounds = f64::from(self.0.rounds).min(TYPICAL_PATH / self.0.rate);
        let row_seconds =
            Self::inputs(shape) * (1.5e-9 + 6e-9 * shape.density) + 40e-9 * shape.categories as f64;
        let preparing = shape.rows as f64 * row_seconds;
        let row_bytes = 4.0 * Self::inputs(shape) + 4.0 * shape.task.scores() as f64 + 40.0;
        Cost {
            seconds: preparing + rounds * self.round_seconds(shape),
            bytes: shape.rows as f64 * row_bytes + self.leaves(shape) * self.slots(shape) * 16.0,
        }
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<BoostedTrees>> {
        train(&self.0, OBLIVIOUS, fold, None, run)
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        let rows = shape.rows as f64;
        let is_small = shape.rows < 5000;
        let is_regression = shape.task == Task::Regression;
        let base = Settings {
            bins: if is_small { 64 } else { 255 },
            row_share: 0.8,
            rate: 0.04,
            l2: 1.0,
            ..Settings::default()
        };
        let entries = if OBLIVIOUS {
            let depth =
                (rows.log2() / 2.0 - 0.5).clamp(4.0, 7.0) as usize + usize::from(is_regression);
            let base =
                Settings { depth: Some(depth), l2: 3.0, gain_noise: 0.2, rate: 0.05, ..base };
            let codes = Settings { integer_categories: true, column_share: 0.7, ..base.clone() };
            vec![
                (10, Settings { column_share: 0.8, ..base.clone() }),
                (24, Settings { depth: Some(depth - 2), bins: 255, ..codes }),
                (
                    44,
                    Settings {
                        depth: Some((depth + 1).min(MOST_OBLIVIOUS_DEPTH)),
                        random_thresholds: true,
                        ..base
                    },
                ),
            ]
        } else {
            let leaves =
                (rows.sqrt() / if is_regression { 2.5 } else { 5.0 }).clamp(6.0, 160.0) as usize;
            let leaf_rows =
                (rows.sqrt() / if is_regression { 16.0 } else { 8.0 }).clamp(2.0, 40.0) as usize;
            let base = Settings { leaves, leaf_rows, column_share: 0.5, rate: 0.03, ..base };
            let few =
                Settings { leaves: (leaves / 4).max(3), integer_categories: true, ..base.clone() };
            vec![
                (
                    0,
                    Settings {
                        rate: 0.15,
                        bins: 64,
                        row_share: 1.0,
                        column_share: 0.8,
                        ..base.clone()
                    },
                ),
                (14, Settings { integer_categories: true, column_share: 0.6, ..base.clone() }),
                (22, Settings { random_thresholds: true, column_share: 0.8, rate: 0.04, ..base }),
                (32, Settings { rate: 0.05, ..few }),
            ]
        };
        let pace = |(place, settings): (u32, Settings)| {
            let seconds = if place == 0 { shape.seconds / 3.0 } else { shape.seconds };
            (place, Self::paced(settings, shape, seconds))
        };
        entries.into_iter().map(pace).collect()
    }

    fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
        let old = &self.0;
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
        let depth = old.oblivious_depth().saturating_add_signed(rng.random_range(-1..=1i8).into());
        // Leaves with fewer than eight rows on average add size and no accuracy.
        let deepest = ((shape.rows / 8).max(16).ilog2() as usize).min(MOST_OBLIVIOUS_DEPTH);
        let settings = Settings {
            rate: nudge(rng, 0.035, 0.3, 0.01, 0.1),
            leaves: nudge(rng, old.leaves as f64, 0.5, 2.0, 256.0).round() as usize,
            depth: OBLIVIOUS.then_some(depth.clamp(2, deepest)),
            leaf_rows: nudge(rng, old.leaf_rows as f64, 0.7, 1.0, 300.0).round() as usize,
            l2: rounded(nudge(rng, old.l2, 1.0, 0.01, 100.0)),
            bins: if rng.random_bool(0.25) {
                [32, 64, 255][rng.random_range(0..3)]
            } else {
                old.bins
            },
            row_share: rounded(nudge(rng, old.row_share, 0.2, 0.4, 1.0)),
            column_share: rounded(nudge(rng, old.column_share, 0.4, 0.1, 1.0)),
            random_thresholds: old.random_thresholds ^ rng.random_bool(0.2),
            gain_noise: rounded(nudge(rng, old.gain_noise, 0.8, 0.05, 0.9)),
            statistics_above: if rng.random_bool(0.25) {
                [2, 8, 32][rng.random_range(0..3)]
            } else {
                old.statistics_above
            },
            smoothing: rounded(nudge(rng, old.smoothing, 0.8, 0.5, 100.0)),
            integer_categories: old.integer_categories ^ rng.random_bool(0.2),
            ..old.clone()
        };
        Some(Self::paced(settings, shape, shape.seconds))
    }
}
