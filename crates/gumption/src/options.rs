//! What a user can ask of `learn` and `export`.

use std::time::Duration;

use gumption_automl::{Choice, Record, Setting};
use gumption_core::{Cancel, Run};
use gumption_model::{TaskKind, metrics::Metric, terms::Criterion};

use crate::{Costs, Device, ExportFormat, Rules};

/// The way in which predictions must follow a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// They never fall as it rises.
    Up,
    /// They never rise as it rises.
    Down,
}

/// The options of [`crate::learn`]. Each is the command's flag of the same name.
#[derive(Debug, Clone, Default)]
pub struct LearnOptions {
    /// The column to predict.
    pub target: String,
    /// The task, if it is not to be guessed.
    pub task: Option<TaskKind>,
    /// What to be good at; by default log loss or RMSE.
    pub metric: Option<Metric>,
    /// Of two classes, the one whose precision and recall matter.
    pub positive: Option<String>,
    /// Names of learners or families; empty for all.
    pub learners: Vec<String>,
    /// Whether to return an ensemble, or one model; `--single` and `--readable`.
    pub choice: Choice,
    /// Keep to learners that this format can carry.
    pub exportable: Option<ExportFormat>,
    /// Keep to learners that [`crate::Update`] can teach, and leave room for new words.
    pub updatable: bool,
    /// The most bytes in the saved model.
    pub max_size: Option<usize>,
    /// The most time for the model to answer one row, on this machine.
    pub max_latency: Option<Duration>,
    /// Give every learner only this many terms of text.
    pub terms: Option<usize>,
    /// What those terms are ranked by.
    pub select_by: Option<Criterion>,
    /// List up to this many rows whose targets look wrong.
    pub mislabelled: usize,
    /// Flag the positive class only so often that, with 95% confidence, under this share of the
    /// other class is flagged.
    pub max_false_positive_rate: Option<f64>,
    /// Give the answer whose expected cost is least.
    pub costs: Option<Costs>,
    /// Written rules that every answer must keep.
    pub rules: Option<Rules>,
    /// Keep up to this many training rows in the model, for explanations to show.
    pub keep_cases: usize,
    /// Leave some of the time for [`crate::Learned::page`].
    pub report: bool,
    /// Settings that the search may not change.
    pub settings: Vec<Setting>,
    /// Columns not to learn from.
    pub ignore: Vec<String>,
    /// A column that says how much each row counts.
    pub weight: Option<String>,
    /// A column whose equal rows are never split between training and validation.
    pub group: Option<String>,
    /// A column of numbers or dates by which training always precedes validation.
    pub order_by: Option<String>,
    /// Number columns that the prediction, or the positive class's probability, must follow.
    pub monotone: Vec<(String, Direction)>,
    /// The share of rows to keep out of the whole search, and test on.
    pub holdout: Option<f64>,
    /// The number of folds, if it is not to be chosen.
    pub folds: Option<usize>,
    /// The time for everything. By default a minute, or no limit with `trials` or `replay`.
    pub time: Option<Duration>,
    /// Try exactly this many candidates, so that the result does not depend on the clock.
    pub trials: Option<usize>,
    /// Repeat an earlier search, with its seed and metric; see [`crate::Model::record`].
    pub replay: Option<Record>,
    /// Where networks are trained.
    pub device: Device,
    /// The number of threads; by default one for each core.
    pub threads: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
    /// A switch that ends the search and keeps the best so far.
    pub cancel: Cancel,
}

impl LearnOptions {
    /// The defaults, for predicting this column.
    pub fn new(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    /// Starts the clock.
    pub fn start(&self) -> Run {
        let is_counted = self.trials.is_some() || self.replay.is_some();
        let time = self.time.or((!is_counted).then_some(Duration::from_secs(60)));
        let seed = self.replay.as_ref().map_or(self.seed, |record| record.seed);
        Run::seeded(seed).cancelled_by(self.cancel.clone()).within(time.unwrap_or(Duration::MAX))
    }
}

/// What an exported query reads, and what it passes on.
#[derive(Debug, Clone)]
pub struct ExportOptions {
    /// The table or view that has the model's columns; by default `data`.
    pub table: String,
    /// Columns to copy to the result, such as a key.
    pub keep: Vec<String>,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self { table: "data".into(), keep: Vec::new() }
    }
}
