//! Scores of predictions, each with a 95% interval.
//!
//! Intervals come from a delete-a-block jackknife: the rows, or whole groups, are dealt into twenty
//! blocks and the score is taken without each in turn. They cover the luck of which rows were
//! scored, not of which rows trained the model.

mod auc;
mod tally;

use std::{fmt, str::FromStr};

use gumption_core::{Result, ensure, random};
use serde::{Deserialize, Serialize};

use crate::Task;
use tally::Tally;

const BLOCKS: usize = 20;
/// The 97.5th percentile of Student's t for 1 to 19 degrees of freedom.
const STUDENT: [f64; BLOCKS - 1] = [
    12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160,
    2.145, 2.131, 2.120, 2.110, 2.101, 2.093,
];

/// A measure of how good predictions are.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Metric {
    /// The mean of minus the natural logarithm of the true class's probability.
    LogLoss,
    /// The area under the ROC curve; for several classes, the mean of each against the rest.
    Auc,
    /// The share of right answers.
    Accuracy,
    /// The mean of each class's recall.
    BalancedAccuracy,
    /// Of the positive class; for several classes, the mean over them.
    Precision,
    /// Of the positive class; for several classes, the mean over them.
    Recall,
    /// Of the positive class; for several classes, the mean over them.
    F1,
    /// The root of the mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The share of the target's variance that is explained.
    R2,
    /// The mean Poisson deviance.
    Poisson,
    /// The mean pinball loss for this quantile.
    Quantile(f64),
}

impl Metric {
    const NAMES: [(&str, Self); 11] = [
        ("log_loss", Self::LogLoss),
        ("auc", Self::Auc),
        ("accuracy", Self::Accuracy),
        ("balanced_accuracy", Self::BalancedAccuracy),
        ("precision", Self::Precision),
        ("recall", Self::Recall),
        ("f1", Self::F1),
        ("rmse", Self::Rmse),
        ("mae", Self::Mae),
        ("r2", Self::R2),
        ("poisson", Self::Poisson),
    ];

    /// The metrics that apply to every such task, the default first.
    pub fn usual(task: Task) -> Vec<Self> {
        let all = Self::NAMES.into_iter().map(|(_, metric)| metric);
        all.filter(|&metric| metric != Self::Poisson && metric.check(task).is_ok()).collect()
    }

    /// Fails if the metric is for another task.
    pub fn check(self, task: Task) -> Result<()> {
        let is_for_numbers =
            matches!(self, Self::Rmse | Self::Mae | Self::R2 | Self::Poisson | Self::Quantile(_));
        ensure!(
            is_for_numbers == (task == Task::Regression),
            Usage,
            "the metric {self} does not suit a {} task\nhelp: change --metric, or set --task",
            task.name()
        );
        Ok(())
    }

    /// Whether a higher score is a better one.
    pub fn higher_is_better(self) -> bool {
        self == Self::R2 || self.is_share()
    }

    /// A score as something to minimise.
    pub fn to_loss(self, score: f64) -> f64 {
        if self.higher_is_better() { -score } else { score }
    }

    fn is_share(self) -> bool {
        matches!(
            self,
            Self::Auc
                | Self::Accuracy
                | Self::BalancedAccuracy
                | Self::Precision
                | Self::Recall
                | Self::F1
        )
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Quantile(level) => f.pad(&format!("quantile:{level}")),
            _ => {
                f.pad(Self::NAMES.iter().find(|named| named.1 == *self).map_or("", |named| named.0))
            }
        }
    }
}

impl FromStr for Metric {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        if let Some(level) = word.strip_prefix("quantile:") {
            let level = level.parse().ok().filter(|&level| level > 0.0 && level < 1.0);
            return level.map(Self::Quantile).ok_or("a quantile must be between 0 and 1".into());
        }
        let letters = |word: &str| word.replace(['_', '-', ' '], "").to_lowercase();
        let found = Self::NAMES.into_iter().find(|(name, _)| letters(name) == letters(word));
        found.map(|(_, metric)| metric).ok_or_else(|| {
            let names = Self::NAMES.map(|(name, _)| name).join(", ");
            format!("`{word}` is not a metric; choose from {names}, quantile:LEVEL")
        })
    }
}

impl From<Metric> for String {
    fn from(metric: Metric) -> Self {
        metric.to_string()
    }
}

impl TryFrom<String> for Metric {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        word.parse()
    }
}

/// A score and its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The score.
    pub score: f64,
    /// Its lower and upper limit, unless there are too few rows to say.
    pub interval: Option<[f64; 2]>,
}

/// The right answers for some rows.
#[derive(Debug, Clone)]
pub struct Truth {
    /// What is predicted.
    pub task: Task,
    /// Of two classes, the one whose precision and recall matter.
    pub positive: usize,
    /// Each row's value or class.
    pub y: Vec<f64>,
    /// Each row's weight.
    pub weights: Vec<f64>,
    /// The share of all rows, not among these, whose class no model could know. Accuracy counts them as wrong.
    pub unknown_share: f64,
    /// Where each fold but the first starts, if several models scored these rows. AUC then
    /// compares rows only within a fold, since two models' probabilities need not be alike.
    pub fold_starts: Vec<usize>,
    blocks: Vec<u8>,
}

impl Truth {
    /// Rows of one of the `groups` are taken to rise and fall together.
    pub fn new(
        task: Task,
        positive: usize,
        y: Vec<f64>,
        weights: Vec<f64>,
        groups: Option<&[u32]>,
    ) -> Self {
        let units =
            groups.map_or(y.len(), |groups| groups.iter().max().map_or(0, |&g| g as usize + 1));
        // Each run of twenty units is dealt from a random start, so no period in the file matters.
        let block = |unit: usize| {
            ((unit + random::hash(1, (unit / BLOCKS) as u32) as usize) % BLOCKS) as u8
        };
        let blocks = match groups {
            Some(groups) => groups.iter().map(|&group| block(group as usize)).collect(),
            None => (0..units).map(block).collect(),
        };
        Self { task, positive, y, weights, unknown_share: 0.0, fold_starts: Vec::new(), blocks }
    }

    /// Scores a row of outputs, and for classes a decision, for each row.
    ///
    /// `None` if the metric means nothing here, as AUC with one class.
    pub fn estimate(&self, metric: Metric, outputs: &[f64], decisions: &[u32]) -> Option<Estimate> {
        // The score without each block, then with all of them.
        let scores: Vec<Option<f64>> = if metric == Metric::Auc {
            auc::without_each_block(self, outputs)
        } else {
            let (blocks, all) = Tally::by_block(self, metric, outputs, decisions);
            let without = blocks.iter().map(|block| all.without(block).score(self, metric));
            without.chain([all.score(self, metric)]).collect()
        };
        let score = scores[BLOCKS].filter(|score| score.is_finite())?;
        let mut is_used = [false; BLOCKS];
        self.blocks.iter().for_each(|&block| is_used[usize::from(block)] = true);
        let partial =
            scores.iter().zip(is_used).filter_map(|(&score, is_used)| score.filter(|_| is_used));
        let margin = jackknife_margin(&partial.collect::<Vec<_>>());
        Some(Estimate {
            score,
            interval: margin.map(|margin| self.interval(metric, score, margin)),
        })
    }

    fn interval(&self, metric: Metric, score: f64, margin: f64) -> [f64; 2] {
        if metric.is_share() {
            // With no error in n rows the jackknife sees no spread, yet the rate may be 3/n.
            let rows = match (metric, self.task) {
                (Metric::Accuracy, _) | (_, Task::Classes(3..)) => self.y.len(),
                _ => self.y.iter().filter(|&&y| y as usize == self.positive).count(),
            };
            let margin = margin.max(3.0 / rows.max(1) as f64);
            return [(score - margin).max(0.0), (score + margin).min(1.0)];
        }
        match metric {
            Metric::R2 => [score - margin, (score + margin).min(1.0)],
            _ => [(score - margin).max(0.0), score + margin],
        }
    }

    /// The weight of the rows of each true class, by the class decided.
    pub fn confusion(&self, decisions: &[u32]) -> Vec<Vec<f64>> {
        let mut matrix = vec![vec![0.0; self.task.outputs()]; self.task.outputs()];
        for ((&y, &decision), weight) in self.y.iter().zip(decisions).zip(&self.weights) {
            matrix[y as usize][decision as usize] += weight;
        }
        matrix
    }
}

fn jackknife_margin(partial: &[f64]) -> Option<f64> {
    let (student, count) = (STUDENT.get(partial.len().checked_sub(2)?)?, partial.len() as f64);
    let mean = partial.iter().sum::<f64>() / count;
    let squares: f64 = partial.iter().map(|score| (score - mean).powi(2)).sum();
    Some(student * (squares * (count - 1.0) / count).sqrt()).filter(|margin| margin.is_finite())
}
