//! One piece of a search, which any thread or machine that holds the data can do.

use std::time::{Duration, Instant};

use gumption_core::{Result, Run, cpu_seconds, random};
use gumption_model::{Dataset, Fold, Predictor, file, folds::Split, predict_all};
use serde::{Deserialize, Serialize};

use crate::{
    Aids, Fitted, Recipe,
    limits::{TIMED_ROWS, latency},
};

/// Validation rows predicted between looks at the clock.
const SCORE_ROWS: usize = 2048;

/// A piece of work on one fold of one candidate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub(crate) candidate: usize,
    pub(crate) fold: usize,
    pub(crate) seed: u64,
    /// The time that it may take.
    pub(crate) seconds: Option<f64>,
    pub(crate) work: Work,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Work {
    /// Learn from the fold's training rows, leaving the dial open.
    Fit(Fitting),
    /// Predict the fold's validation rows at the step that the other folds chose, then settle on
    /// the step that all of them did.
    Score { model: Fitted, fair_step: usize, final_step: usize },
    /// Learn from every row, the latest included, and settle.
    Refit { fitting: Fitting, step: usize, is_timed: bool },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fitting {
    pub recipe: Recipe,
    pub aids: Aids,
    /// The share of the training rows to use.
    pub row_share: f64,
    pub step_limit: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Product {
    Fit { model: Fitted, curve: Vec<f64>, cut_short: Option<u32> },
    Score { model: Fitted, bytes: usize, outputs: Vec<f64>, predict_seconds: f64 },
    Refit { model: Fitted, bytes: usize, latency: f64 },
}

/// What came of a [`Trial`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub(crate) candidate: usize,
    pub(crate) fold: usize,
    pub(crate) seconds: f64,
    pub(crate) cpu_seconds: f64,
    pub(crate) product: Result<Product>,
}

impl Trial {
    /// Does the work on the current thread pool. `splits` are those of [`crate::Planner::splits`].
    pub fn run(self, data: &Dataset, splits: &[Split], run: &Run) -> Outcome {
        let (start, cpu_start) = (Instant::now(), cpu_seconds());
        let limit =
            self.seconds.map_or(Duration::MAX, |seconds| Duration::from_secs_f64(seconds.max(0.0)));
        let product =
            self.work.run(data, &splits[self.fold], &run.with_seed(self.seed).within(limit));
        let (seconds, cpu_seconds) = (start.elapsed().as_secs_f64(), cpu_seconds() - cpu_start);
        Outcome { candidate: self.candidate, fold: self.fold, seconds, cpu_seconds, product }
    }

    /// The outcome to report if this trial cannot be done.
    pub fn failure(&self, cause: gumption_core::Error) -> Outcome {
        Outcome {
            candidate: self.candidate,
            fold: self.fold,
            seconds: 0.0,
            cpu_seconds: 0.0,
            product: Err(cause),
        }
    }
}

impl Work {
    fn run(self, data: &Dataset, split: &Split, run: &Run) -> Result<Product> {
        run.check()?;
        let fit = |fitting: &Fitting, rows: &[u32]| {
            let train = sample(rows, fitting.row_share, run.seed());
            let fold = Fold {
                step_limit: fitting.step_limit,
                ..Fold::new(data, &train, &split.validation)
            };
            fitting.aids.fit(&fitting.recipe, &fold, run)
        };
        match self {
            Self::Fit(fitting) => {
                let fit = fit(&fitting, &split.train)?;
                Ok(Product::Fit { model: fit.model, curve: fit.curve, cut_short: fit.cut_short })
            }
            Self::Score { mut model, fair_step, final_step } => {
                let mut fair = model.clone();
                fair.settle(fair_step);
                model.settle(final_step);
                let (mut outputs, mut predict_seconds) = (Vec::new(), 0.0);
                for rows in split.validation.chunks(SCORE_ROWS) {
                    run.check()?;
                    let (x, start) = (data.x.select(rows), cpu_seconds());
                    outputs.extend(predict_all(&fair, &x, data.task().outputs()));
                    predict_seconds += cpu_seconds() - start;
                }
                Ok(Product::Score { bytes: file::size(&model), model, outputs, predict_seconds })
            }
            // The validation rows are among the training rows here; they only keep the dial open.
            Self::Refit { fitting, step, is_timed } => {
                let mut fit = fit(&fitting, &data.weighty_rows())?;
                if fit.cut_short.is_some() && fit.cut_short != fitting.step_limit {
                    return Err(gumption_core::Error::Stopped);
                }
                fit.model.settle(step);
                let rows = &split.train[..split.train.len().min(TIMED_ROWS)];
                let time = || latency(&fit.model, &data.x.select(rows), data.task().outputs());
                let latency = if is_timed { time() } else { 0.0 };
                Ok(Product::Refit { bytes: file::size(&fit.model), latency, model: fit.model })
            }
        }
    }
}

/// About `share` of the rows, and always the first.
fn sample(rows: &[u32], share: f64, seed: u64) -> Vec<u32> {
    let limit = (share * f64::from(u32::MAX)) as u32;
    let is_kept = |&row: &u32| row == rows[0] || random::hash(seed as u32, row) <= limit;
    rows.iter().copied().filter(is_kept).collect()
}
