//! What a model remembers of its rows, and the ways in which new rows differ from them.

use gumption_automl::{Policy, Validation};
use gumption_core::{
    Result,
    words::{figure, percent},
};
use gumption_model::{Dataset, Encoding, Matrix, Task, file::intact};
use serde::{Deserialize, Serialize};

use crate::Model;

/// Fewer new rows than this show no drift.
const FEWEST_ROWS: usize = 30;
/// The standard errors by which a figure must move. Many are tested, and a false alarm costs trust.
const SURE: f64 = 4.0;
/// A smaller change is of no consequence, however sure.
const LEAST_LOSS_RATIO: f64 = 1.25;
const LEAST_SHARE_GAP: f64 = 0.05;
const LEAST_COLUMN_GAP: f64 = 0.15;
/// The columns' summary comes from no more rows than this.
const SUMMARY_ROWS: f64 = 4000.0;
/// A row's log loss counts as no more, so that one wrong label is no alarm.
const WORST_LOG_LOSS: f64 = 5.0;

/// A mean, and the variance and number of its terms.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Mean {
    value: f64,
    variance: f64,
    count: f64,
}

impl Mean {
    fn of(terms: impl Iterator<Item = f64> + Clone) -> Self {
        let count = terms.clone().count().max(1) as f64;
        let value = terms.clone().sum::<f64>() / count;
        Self { value, variance: terms.map(|own| (own - value).powi(2)).sum::<f64>() / count, count }
    }

    fn of_losses(Validation { truth, outputs, .. }: &Validation) -> Self {
        let rows = outputs.chunks(truth.task.outputs()).zip(&truth.y);
        Self::of(rows.map(|(outputs, &y)| match truth.task {
            Task::Regression => (outputs[0] - y).abs(),
            Task::Classes(_) => (-outputs[y as usize].ln()).min(WORST_LOG_LOSS),
        }))
    }

    fn differs_from(self, usual: Self) -> bool {
        let variance =
            self.variance.max(usual.variance) / self.count + usual.variance / usual.count;
        (self.value - usual.value).abs() > SURE * variance.sqrt()
    }
}

/// The field names are part of the model file's format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct History {
    /// The weight of every row that it has learned from.
    pub weight: f64,
    /// The rows of each class that it first learned from; empty for a number.
    counts: Vec<f64>,
    rows: f64,
    /// Each row's loss in validation.
    loss: Option<Mean>,
    /// The cap on its false positive rate.
    pub cap: Option<f64>,
}

/// One way in which new rows differ from those that a model first learned from.
#[derive(Debug, Clone, Serialize)]
pub struct Drift {
    /// `loss`, `class` or `column`.
    pub of: &'static str,
    /// The name of that loss, class or column.
    pub name: String,
    /// The change in words.
    pub message: String,
}

impl History {
    pub fn of(data: &Dataset) -> Self {
        let mut counts = Vec::new();
        if let Task::Classes(classes) = data.task() {
            counts.resize(classes, 0.0);
            data.y.iter().for_each(|&class| counts[class as usize] += 1.0);
        }
        let rows = data.rows() as f64;
        Self {
            weight: data.weights.as_ref().map_or(rows, |all| all.iter().sum()),
            counts,
            rows,
            loss: None,
            cap: None,
        }
    }

    pub fn validated(self, answers: &Validation, policy: &Policy) -> Self {
        let cap = if let Policy::MaxFalsePositiveRate(rate) = *policy { Some(rate) } else { None };
        Self { loss: Some(Mean::of_losses(answers)), cap, ..self }
    }

    /// That of a mean of two models, whose loss nothing has measured.
    pub fn joined(mut self, other: &Self) -> Self {
        self.counts.iter_mut().zip(&other.counts).for_each(|(own, more)| *own += more);
        Self {
            weight: self.weight + other.weight,
            rows: self.rows + other.rows,
            loss: None,
            ..self
        }
    }

    pub fn validate(&self, task: Task) -> Result<()> {
        let classes = if task == Task::Regression { 0 } else { task.outputs() };
        let is_capped_well = self.cap.is_none_or(|rate| rate > 0.0 && rate < 1.0 && classes == 2);
        intact(
            self.weight > 0.0 && self.counts.len() == classes && is_capped_well,
            "its history makes no sense",
        )
    }
}

impl Model {
    /// From its answers for some new rows, and the features of some of them.
    pub(super) fn drift(&self, answers: &Validation, x: &Matrix) -> Vec<Drift> {
        let (y, mut all) = (&answers.truth.y, Vec::new());
        let Some(history) = self.0.history.as_ref().filter(|_| y.len() >= FEWEST_ROWS) else {
            return all;
        };
        let mut add = |of, name: &str, message| all.push(Drift { of, name: name.into(), message });

        let now = Mean::of_losses(answers);
        if let Some(was) = history
            .loss
            .filter(|&was| now.value > LEAST_LOSS_RATIO * was.value && now.differs_from(was))
        {
            let name = if history.counts.is_empty() { "error" } else { "log loss" };
            add(
                "loss",
                name,
                format!(
                    "a row's {name} is about {}, and was {} in validation",
                    figure(now.value),
                    figure(was.value)
                ),
            );
        }
        for (at, (class, count)) in self.target().classes.iter().zip(&history.counts).enumerate() {
            let (now, value) =
                (Mean::of(y.iter().map(|&y| f64::from(y as usize == at))), count / history.rows);
            let was = Mean { value, variance: value * (1.0 - value), count: history.rows };
            if (now.value - value).abs() > LEAST_SHARE_GAP && now.differs_from(was) {
                add(
                    "class",
                    class,
                    format!(
                        "{class:?} is {} of the rows, and was {}",
                        percent(now.value),
                        percent(value)
                    ),
                );
            }
        }
        // The Kolmogorov-Smirnov bound, which about one column in ten thousand passes by chance.
        let chance = 0.02
            + 2.2 * ((x.rows() as f64).recip() + history.rows.min(SUMMARY_ROWS).recip()).sqrt();
        // Later rows have later dates, which is no news.
        let inputs = self
            .encoder()
            .ordinary()
            .iter()
            .enumerate()
            .filter(|own| !matches!(own.1.encoding, Encoding::Date(_)));
        for (feature, input) in inputs {
            let gap = self
                .0
                .background
                .as_ref()
                .map_or(0.0, |usual| usual.distance(x, feature, input.is_nominal()));
            if gap > chance.max(LEAST_COLUMN_GAP) {
                add(
                    "column",
                    &input.column,
                    format!(
                        "`{}` has shifted: {} of the rows lie elsewhere than they did",
                        input.column,
                        percent(gap)
                    ),
                );
            }
        }
        all
    }
}
