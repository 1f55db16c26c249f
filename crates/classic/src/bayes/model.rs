//! The fitted form of every naive Bayes learner.

use gumption_core::{Error, Result, Run, ensure, vectorized};
use gumption_model::{
    Fold, Matrix, Predictor, Row, Signature, bins::Binning, file::intact, packed,
};
use gumption_numeric::vector::{add_scaled, dot};
use serde::{Deserialize, Serialize};

use super::estimate::Tallies;
use crate::{algebra, design::tamed, output::softmax};

/// The steps of the dial.
pub(super) const TEMPERATURES: usize = 36;

/// What the log likelihood is divided by at a step of the dial: from 1/8 to about 1,200.
pub(super) fn temperature(step: usize) -> f64 {
    1.3f64.powi(step.min(TEMPERATURES - 1) as i32 - 8)
}

/// A normal distribution for each class and, within it, each column.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Normals {
    #[serde(with = "packed")]
    pub means: Vec<f64>,
    #[serde(with = "packed")]
    pub variances: Vec<f64>,
    /// The log density is `−sharpness · gap² − log_width`. Both are zero for an unused column.
    #[serde(with = "packed")]
    pub sharpness: Vec<f64>,
    #[serde(with = "packed")]
    pub log_widths: Vec<f64>,
    /// The most that `sharpness · gap²` can count.
    pub cap: f64,
}

/// The log probability of each level of a column and, within it, of each class.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Table {
    pub column: usize,
    pub edges: Option<Binning>,
    pub levels: usize,
    #[serde(with = "packed")]
    pub logs: Vec<f64>,
}

impl Table {
    /// The row's level, unless it is missing or unknown.
    #[inline(always)]
    pub fn level(&self, row: Row) -> Option<usize> {
        let cell = row.get(self.column);
        let level = match &self.edges {
            Some(edges) => usize::from(edges.code(cell)).checked_sub(1),
            None => (cell >= 0.0).then_some(cell as u32 as usize),
        };
        level.filter(|&level| level < self.levels)
    }
}

/// The prior of each class and the likelihood of each cell within it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BayesModel {
    #[serde(with = "packed")]
    pub(super) log_priors: Vec<f64>,
    pub(super) uses_prior: bool,
    #[serde(with = "packed")]
    pub(super) class_weights: Vec<f64>,
    pub(super) normals: Option<Normals>,
    /// Laid out as in [`algebra`], with intercepts of zero; empty unless numbers are counts.
    #[serde(with = "packed")]
    pub(super) count_weights: Vec<f64>,
    pub(super) tables: Vec<Table>,
    pub(super) temperature: f64,
    #[serde(default)]
    pub(super) tallies: Option<Tallies>,
}

impl BayesModel {
    /// The log prior of each class.
    pub fn class_log_priors(&self) -> &[f64] {
        &self.log_priors
    }

    /// The training weight of each class.
    pub fn class_counts(&self) -> &[f64] {
        &self.class_weights
    }

    /// For a Gaussian model, the means and the smoothed variances, class by class.
    pub fn means_and_variances(&self) -> Option<(&[f64], &[f64])> {
        self.normals.as_ref().map(|normals| (&normals.means[..], &normals.variances[..]))
    }

    /// For a model of counts, what one count adds to each class's score, column by column.
    pub fn count_log_probabilities(&self) -> &[f64] {
        &self.count_weights[..self.count_weights.len().saturating_sub(self.log_priors.len())]
    }

    /// For a column with a table, the log probability in each class, level by level.
    pub fn level_log_probabilities(&self, column: usize) -> Option<&[f64]> {
        self.tables.iter().find(|table| table.column == column).map(|table| &table.logs[..])
    }

    /// Writes each row's log prior plus log likelihood for each class.
    pub fn joint_log_likelihoods(&self, x: &Matrix, out: &mut [f64]) {
        self.log_likelihoods(x, out);
        self.add_prior(self.temperature, out);
    }

    pub(super) fn log_likelihoods(&self, x: &Matrix, out: &mut [f64]) {
        let classes = self.log_priors.len();
        if self.count_weights.is_empty() {
            out.fill(0.0);
        } else {
            for (start, out) in (0..).step_by(256).zip(out.chunks_mut(256 * classes)) {
                let block = x.slice(start..start + out.len() / classes);
                algebra::scores(&tamed(&block), &self.count_weights, classes, out);
            }
        }
        add_densities(self, x, out);
    }

    pub(super) fn add_prior(&self, temperature: f64, rows: &mut [f64]) {
        let (scale, share) = (temperature.recip(), f64::from(self.uses_prior));
        for row in rows.chunks_exact_mut(self.log_priors.len()) {
            for (score, prior) in row.iter_mut().zip(&self.log_priors) {
                *score = score.max(-1e300) * scale + share * prior;
            }
        }
    }
}

/// The cells of a row, spread into `scratch` if it is sparse.
#[inline(always)]
pub(super) fn with_dense_row<'a>(
    row: Row<'a>,
    columns: usize,
    scratch: &'a mut Vec<f64>,
) -> &'a [f64] {
    if let Row::Dense(cells) = row {
        return cells;
    }
    scratch.clear();
    scratch.resize(columns, 0.0);
    row.for_each(|j, cell| scratch[j] = cell);
    scratch
}

vectorized! {
    fn add_densities(model: &BayesModel, x: &Matrix, out: &mut [f64]) {
        let (classes, p, mut scratch) = (model.log_priors.len(), x.columns(), Vec::new());
        let mut terms = vec![0.0; if model.normals.is_some() { p } else { 0 }];
        let ones = vec![1.0; terms.len()];
        for (row, out) in x.iter().zip(out.chunks_exact_mut(classes)) {
            for table in &model.tables {
                if let Some(level) = table.level(row) {
                    add_scaled(out, 1.0, &table.logs[level * classes..]);
                }
            }
            let Some(normals) = &model.normals else { continue };
            let cells = &with_dense_row(row, p, &mut scratch)[..p];
            for (class, out) in out.iter_mut().enumerate() {
                let (means, sharpness) = (&normals.means[class * p..][..p], &normals.sharpness[class * p..][..p]);
                let log_widths = &normals.log_widths[class * p..][..p];
                for (j, term) in terms[..p].iter_mut().enumerate() {
                    let gap = cells[j] - means[j];
                    let known = (sharpness[j] * gap * gap).min(normals.cap) + log_widths[j];
                    *term = if gap.is_nan() || sharpness[j] == 0.0 { 0.0 } else { known };
                }
                *out -= dot(&terms, &ones);
            }
        }
    }
}

impl Predictor for BayesModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.joint_log_likelihoods(x, out);
        softmax(out, self.log_priors.len());
    }

    fn settle(&mut self, step: usize) {
        self.temperature = temperature(step);
    }

    fn learn_more(&mut self, fold: &Fold, _: f64, run: &Run) -> Result<()> {
        let is_count = self.count_weights.is_empty() || !fold.data.survey().any_negative;
        ensure!(is_count, Input, "naive Bayes for counts cannot learn from negative cells");
        let lacking = || Error::Unsupported("this naive Bayes model keeps no counts".into());
        let mut tallies = self.tallies.take().ok_or_else(lacking)?;
        tallies.add(self, fold, run).map(|()| self.tallies = Some(tallies))
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let (classes, p) = (signature.task.outputs(), signature.features.len());
        intact(classes >= 2 && self.log_priors.len() == classes, "it is for another task")?;
        let normals_fit = self.normals.iter().all(
            |Normals { means, variances, sharpness, log_widths, .. }| {
                [means, variances, sharpness, log_widths]
                    .iter()
                    .all(|part| part.len() == classes * p)
            },
        );
        let tables_fit = self.tables.iter().all(|table| {
            table.column < p
                && table.levels.checked_mul(classes) == Some(table.logs.len())
                && table.edges.as_ref().is_none_or(Binning::is_valid)
        });
        let counts_fit = [0, (p + 1) * classes].contains(&self.count_weights.len());
        let tallies_fit = self.tallies.iter().all(|tallies| tallies.fit(self, p));
        intact(
            normals_fit && tables_fit && counts_fit && tallies_fit,
            "its tables do not fit its columns",
        )
    }
}
