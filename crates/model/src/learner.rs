//! The two traits that every method of learning implements.

use std::fmt::Debug;

use gumption_core::{Result, Run, random::Generator};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Fold, Matrix, Row, Shape, Signature, Task, form::Form, metrics::Metric, terms::Appetite,
};

/// How much of one model a person can follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Readability {
    /// Too large to read.
    Low,
    /// Each answer can be traced, but the whole is long.
    Medium,
    /// It can be read whole: its settings bound its size, and it has a [`Predictor::form`].
    High,
}

/// An estimate of one fit, good to a factor of two or three.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    /// Seconds on one current core, validation included.
    pub seconds: f64,
    /// Peak memory beyond the dataset.
    pub bytes: f64,
}

/// The result of one fit.
///
/// Many methods have a *dial* that one fit can leave open: the number of trees, the strength of a
/// penalty along its path, the number of neighbours, a temperature. Given validation rows, such a
/// learner measures every step of the dial and leaves the choice to [`Predictor::settle`]. The
/// planner chooses each fold's step from the *other* folds' curves, so no row helps to choose the
/// model that is scored on it.
#[derive(Debug, Clone)]
pub struct Fit<M> {
    /// The model. Without a curve it is ready to use.
    pub model: M,
    /// The validation loss at each step, summed over rows with their weights. A step means the
    /// same in every fold; a curve may end early once it has clearly turned. Empty if there is
    /// no dial or no validation row.
    pub curve: Vec<f64>,
    /// The work done, such as trees, if the deadline ended it early; see [`Fold::step_limit`].
    pub cut_short: Option<u32>,
}

impl<M> Fit<M> {
    /// A finished model with no dial.
    pub fn plain(model: M) -> Self {
        Self { model, curve: Vec::new(), cut_short: None }
    }
}

/// A recipe for a model: the settings of one method. Unknown settings are errors when parsed.
pub trait Learner:
    Clone + Debug + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// What fitting returns.
    type Model: Predictor + Clone + Serialize + DeserializeOwned;

    /// Its name on the leaderboard, in `--learners` and in model files.
    const NAME: &'static str;
    /// The group of similar methods to which it belongs.
    const FAMILY: &'static str;
    /// How much of one model a person can follow.
    const READABILITY: Readability;
    /// Whether it obeys [`crate::Dataset::monotone`].
    const MONOTONE: bool = false;
    /// Whether its dial counts the work of [`Fold::step_limit`], so that any time gives a model.
    const INCREMENTAL: bool = false;
    /// Whether its models have a [`Predictor::form`].
    const HAS_FORM: bool = true;
    /// Whether its models learn one case at a time, by [`Predictor::update`].
    const ONLINE: bool = false;
    /// Whether its models go on learning, by [`Predictor::learn_more`].
    const UPDATABLE: bool = Self::ONLINE;
    /// How many of the terms of text it can use.
    const APPETITE: Appetite = Appetite::Few;

    /// Rejects bad settings (`Error::Usage`) and jobs it cannot do (`Error::Unsupported`).
    fn check(&self, shape: &Shape) -> Result<()>;

    /// These settings, changed to suit a metric; `None` if the method cannot aim at it.
    fn aimed_at(self, metric: Metric) -> Option<Self> {
        (!matches!(metric, Metric::Quantile(_) | Metric::Poisson)).then_some(self)
    }

    /// These settings, changed if they can be so that a model has at most so many [`Form::parts`].
    fn shrunk_to(self, parts: usize, shape: &Shape) -> Self {
        let _ = (parts, shape);
        self
    }

    /// What one fit would cost.
    fn cost(&self, shape: &Shape) -> Cost;

    /// Learns from settings that passed [`Learner::check`].
    ///
    /// The result depends on the seed and never on the number of threads. Once the run is over
    /// it returns within milliseconds, with a model that is cut short or with `Error::Stopped`.
    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<Self::Model>>;

    /// The settings worth trying first on such data, each with its place in the queue: 0 is the
    /// quick first answer, about 10 to 40 are each family's best, and above 50 is for spare time.
    fn portfolio(shape: &Shape) -> Vec<(u32, Self)>;

    /// Random settings near these, for tuning; `None` if there is nothing to tune.
    fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self>;
}

/// A fitted model.
pub trait Predictor: Debug + Send + Sync + 'static {
    /// Writes [`Task::outputs`] finite numbers for each row, on the calling thread.
    ///
    /// Cells may be missing or far outside anything seen in training.
    fn predict(&self, x: &Matrix, out: &mut [f64]);

    /// Fixes the dial at a step of [`Fit::curve`] (the last, if `step` is past it) and drops
    /// what the other steps needed.
    fn settle(&mut self, step: usize) {
        let _ = step;
    }

    /// Learns one more case, whose weight is above zero, and repairs itself. Only a settled model of
    /// a learner that is [`Learner::ONLINE`] does. A category may have gained levels since the fit.
    fn update(&mut self, row: Row, y: f64, weight: f64) {
        let _ = (row, y, weight);
    }

    /// Learns from a fold's training rows, without the earlier ones, which are to count as a
    /// weight of `earlier`. Only a settled model of a learner that is [`Learner::UPDATABLE`] does.
    ///
    /// A model that keeps counts or cases needs no telling, and ignores `earlier`. After an error
    /// the model may have learned from some of the rows.
    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        let (Fold { data, train, .. }, _) = (fold, earlier);
        train.iter().try_for_each(|&row| {
            self.update(data.x.row(row as usize), data.y[row as usize], data.weight(row));
            run.check()
        })
    }

    /// The same function as plain mathematics, if it is made of trees, rules or additive terms.
    fn form(&self) -> Option<Form> {
        None
    }

    /// Checks a model that came from a file, so that its other methods cannot panic or hang.
    fn validate(&self, signature: &Signature) -> Result<()>;
}

/// Predicts every row, in blocks shared among the threads.
pub fn predict_all(model: &(impl Predictor + ?Sized), x: &Matrix, outputs: usize) -> Vec<f64> {
    const BLOCK: usize = 1024;
    let mut out = vec![0.0; x.rows() * outputs];
    if x.rows() <= BLOCK {
        model.predict(x, &mut out);
    } else {
        out.par_chunks_mut(BLOCK * outputs).enumerate().for_each(|(block, out)| {
            model.predict(&x.slice(block * BLOCK..block * BLOCK + out.len() / outputs), out);
        });
    }
    out
}

/// One point of [`Fit::curve`]: the log loss or squared error of predictions for the validation rows.
pub fn step_loss(fold: &Fold, predictions: &[f64]) -> f64 {
    let Fold { data, validation, .. } = fold;
    let rows = validation.iter().zip(predictions.chunks(data.task().outputs()));
    let losses = rows.map(|(&row, predicted)| {
        let y = data.y[row as usize];
        data.weight(row)
            * match data.task() {
                Task::Regression => (predicted[0] - y).powi(2),
                Task::Classes(_) => -predicted[y as usize].max(1e-15).ln(),
            }
    });
    losses.sum()
}

/// The step at which the curves together are lowest. A short curve stays at its last value.
pub fn best_step(curves: &[&[f64]]) -> usize {
    let steps = curves.iter().map(|curve| curve.len()).max().unwrap_or(0);
    let total = |step: usize| -> f64 {
        curves.iter().filter_map(|curve| curve.get(step).or(curve.last())).sum()
    };
    let totals = (0..steps).map(|step| (step, total(step))).filter(|(_, total)| !total.is_nan());
    totals.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(step, _)| step)
}
