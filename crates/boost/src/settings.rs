//! What a user or the tuner can set.

use gumption_core::{Result, ensure};
use gumption_model::{Task, bins::MOST_BINS};
use serde::{Deserialize, Serialize};

/// A leaf's number fits a byte, so that a vector register holds the leaves of 64 rows.
pub(crate) const MOST_LEAVES: usize = 256;
pub(crate) const MOST_OBLIVIOUS_DEPTH: usize = 8;

/// What boosting minimises.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// Log loss for classes, squared error for numbers.
    #[default]
    Standard,
    /// Absolute error, which predicts the median.
    Absolute,
    /// Pinball loss, which predicts this quantile.
    Quantile(f64),
    /// Poisson deviance with a log link, for counts and other targets that are never negative.
    Poisson,
}

/// The settings of both kinds of boosting. The defaults are LightGBM's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What to minimise.
    pub loss: Loss,
    /// The most rounds. A round adds one tree, or one for each of three or more classes.
    pub rounds: u32,
    /// With validation rows, stop after this many rounds without a new best loss.
    pub patience: u32,
    /// The share of each Newton step that is taken.
    pub rate: f64,
    /// The most leaves in a leaf-wise tree, 2 to 256.
    pub leaves: usize,
    /// The greatest depth. Leaf-wise trees have no limit by default; oblivious trees have 6,
    /// and at most 8.
    pub depth: Option<usize>,
    /// The fewest rows in a leaf of a leaf-wise tree, estimated from its share of the hessian.
    pub leaf_rows: usize,
    /// The penalty on the squares of leaf values.
    pub l2: f64,
    /// The most bins for a number, 2 to 255.
    pub bins: usize,
    /// The share of rows drawn for each round.
    pub row_share: f64,
    /// The share of inputs drawn for each round.
    pub column_share: f64,
    /// Whether each input offers one random threshold instead of its best.
    pub random_thresholds: bool,
    /// Each gain is multiplied by a random factor within this distance of 1.
    pub gain_noise: f64,
    /// How many of a category's commonest levels may be split off one at a time.
    pub one_hot_levels: usize,
    /// Categories with more levels than this also get ordered target statistics.
    pub statistics_above: usize,
    /// The rows at the overall mean that a target statistic adds to every level.
    pub smoothing: f64,
    /// Whether whole numbers that repeat, as codes do, get target statistics too.
    pub integer_categories: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            loss: Loss::Standard,
            rounds: 100,
            patience: 50,
            rate: 0.1,
            leaves: 31,
            depth: None,
            leaf_rows: 20,
            l2: 0.0,
            bins: MOST_BINS,
            row_share: 1.0,
            column_share: 1.0,
            random_thresholds: false,
            gain_noise: 0.0,
            one_hot_levels: 128,
            statistics_above: 4,
            smoothing: 10.0,
            integer_categories: false,
        }
    }
}

impl Settings {
    pub(crate) fn oblivious_depth(&self) -> usize {
        self.depth.unwrap_or(6)
    }

    pub(crate) fn check(&self, task: Task, oblivious: bool) -> Result<()> {
        let is_share = |share: f64| share > 0.0 && share <= 1.0;
        let deepest = if oblivious { MOST_OBLIVIOUS_DEPTH } else { usize::MAX };
        let rules = [
            (self.rounds >= 1, "rounds must be at least 1"),
            (self.rate > 0.0 && self.rate <= 10.0, "rate must be above 0 and at most 10"),
            ((2..=MOST_LEAVES).contains(&self.leaves), "leaves must be 2 to 256"),
            (self.depth != Some(0), "depth must be at least 1"),
            (self.depth.is_none_or(|d| d <= deepest), "an oblivious tree's depth is at most 8"),
            (self.leaf_rows >= 1, "leaf_rows must be at least 1"),
            (self.l2 >= 0.0 && self.l2.is_finite(), "l2 must be zero or more"),
            ((2..=MOST_BINS).contains(&self.bins), "bins must be 2 to 255"),
            (is_share(self.row_share), "row_share must be above 0 and at most 1"),
            (is_share(self.column_share), "column_share must be above 0 and at most 1"),
            ((0.0..=1.0).contains(&self.gain_noise), "gain_noise must be 0 to 1"),
            (self.one_hot_levels < MOST_BINS, "one_hot_levels must be below 255"),
            (self.smoothing > 0.0 && self.smoothing.is_finite(), "smoothing must be above 0"),
            (
                !matches!(self.loss, Loss::Quantile(level) if !(level > 0.0 && level < 1.0)),
                "a quantile must be between 0 and 1",
            ),
        ];
        for (holds, rule) in rules {
            ensure!(holds, Usage, "{rule}");
        }
        let suits_task = task == Task::Regression || self.loss == Loss::Standard;
        ensure!(
            suits_task,
            Unsupported,
            "absolute, quantile and Poisson losses are for regression"
        );
        Ok(())
    }
}
