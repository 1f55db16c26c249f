//! The passes over the training rows that fill a naive Bayes model.

use gumption_core::{Result, Run, check_memory, vectorized};
use gumption_model::{Feature, Fit, Fold, Matrix, Row, bins::Binning};
use gumption_numeric::vector::{add_scaled, ln, sum_pairs};

use super::model::{BayesModel, Normals, TEMPERATURES, Table, temperature, with_dense_row};
use crate::{
    algebra::sum_blocks,
    design::{LARGEST_CELL, rows_of},
    output,
};

/// The rows from which bins are chosen.
const SAMPLE_ROWS: usize = 10_000;
/// Stands in for no smoothing, so that logarithms stay finite.
const LEAST_ALPHA: f64 = 1e-10;
/// The rows that a Gaussian model adds to each level of a category.
const LEVEL_PRIOR_ROWS: f64 = 20.0;
/// By default no cell counts as more standard deviations from a mean than this.
const FARTHEST: f64 = 3.0;

/// How numbers are modelled.
#[derive(Debug, Clone, Copy)]
pub enum Treatment {
    Normal(Option<f64>),
    Bins(usize),
    Counts,
    Complement { norm: bool },
}

#[derive(Debug)]
pub struct Estimator<'a> {
    pub treatment: Treatment,
    pub alpha: f64,
    pub fit_prior: bool,
    pub prior: Option<&'a [f64]>,
}

struct Training<'a> {
    x: Matrix<'a>,
    /// The class and weight of each row.
    labels: Vec<(usize, f64)>,
    class_weights: Vec<f64>,
    is_number: Vec<bool>,
    run: &'a Run,
}

impl Estimator<'_> {
    pub fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<BayesModel>> {
        run.check()?;
        let (data, classes) = (fold.data, fold.data.task().outputs());
        let features = &data.signature.features;
        let labels =
            fold.train.iter().map(|&row| (data.y[row as usize] as usize, data.weight(row)));
        let (labels, mut class_weights): (Vec<_>, _) = (labels.collect(), vec![0.0; classes]);
        labels.iter().for_each(|&(class, weight)| class_weights[class] += weight);
        let is_number = features.iter().map(|&feature| feature == Feature::Number).collect();
        let rows =
            Training { x: rows_of(&data.x, fold.train), labels, class_weights, is_number, run };

        let shares = if self.fit_prior {
            data.average(fold.train)
        } else {
            vec![1.0 / classes as f64; classes]
        };
        let log_priors = self.prior.unwrap_or(&shares).iter().map(|share| share.max(1e-300).ln());
        let alpha = self.alpha.max(LEAST_ALPHA);
        let bins = if let Treatment::Bins(bins) = self.treatment { Some(bins) } else { None };
        let mut alphas = vec![alpha; classes];
        if let Treatment::Normal(_) = self.treatment {
            // Each level gains some rows of the usual classes, so a rare one says little.
            let share = LEVEL_PRIOR_ROWS / fold.train.len() as f64;
            alphas = rows.class_weights.iter().map(|weight| share * weight + LEAST_ALPHA).collect();
        }
        let mut model = BayesModel {
            log_priors: log_priors.collect(),
            uses_prior: !matches!(self.treatment, Treatment::Complement { .. }),
            class_weights: rows.class_weights.clone(),
            normals: None,
            count_weights: Vec::new(),
            tables: rows.tables(features, bins, &alphas)?,
            temperature: 1.0,
        };
        match self.treatment {
            Treatment::Normal(smoothing) => model.normals = Some(rows.normals(smoothing)?),
            Treatment::Bins(_) => {}
            counts => model.count_weights = rows.count_weights(counts, alpha)?,
        }

        let mut evidence = vec![0.0; fold.validation.len() * classes];
        for (block, out) in fold.validation.chunks(256).zip(evidence.chunks_mut(256 * classes)) {
            run.check()?;
            model.log_likelihoods(&data.x.select(block), out);
        }
        let curve = output::curve(fold, TEMPERATURES, run, |step, out| {
            out.copy_from_slice(&evidence);
            model.add_prior(temperature(step), out);
            output::softmax(out, classes);
        })?;
        Ok(Fit { model, curve, cut_short: None })
    }
}

vectorized! {
    /// For each class and column, adds the weight, the sum and the sum of squares of the known cells
    /// as seen from `origin`, or with one moment only their sum.
    fn add_moments(x: &Matrix, labels: &[(usize, f64)], origin: &[f64], moments: usize, sums: &mut [f64]) {
        let (p, mut scratch) = (x.columns(), Vec::new());
        let tame = |cell: f64| cell.clamp(-LARGEST_CELL, LARGEST_CELL);
        for (row, &(class, weight)) in x.iter().zip(labels) {
            let sums = &mut sums[class * moments * p..][..moments * p];
            let known = |cell: f64, term: f64| if cell.is_nan() { 0.0 } else { weight * term };
            match row {
                Row::Dense(cells) if moments == 1 => {
                    sums.iter_mut().zip(cells).for_each(|(sum, &cell)| *sum += known(cell, tame(cell)));
                }
                _ if moments == 1 => row.for_each(|j, cell| sums[j] += known(cell, tame(cell))),
                _ => {
                    let (cells, origin) = (&with_dense_row(row, p, &mut scratch)[..p], &origin[class * p..][..p]);
                    let (weights, sums) = sums.split_at_mut(p);
                    let (firsts, seconds) = sums.split_at_mut(p);
                    for (j, second) in seconds[..p].iter_mut().enumerate() {
                        let (cell, gap) = (cells[j], tame(cells[j]) - origin[j]);
                        weights[j] += known(cell, 1.0);
                        firsts[j] += known(cell, gap);
                        *second += known(cell, gap * gap);
                    }
                }
            }
        }
    }
}

vectorized! {
    /// Replaces a class's counts of numbers, or what `all` has beyond them, by the logarithms of
    /// their smoothed shares, and returns the sum of those.
    fn take_logarithms(counts: &mut [f64], all: Option<&[f64]>, is_number: &[bool], alpha: f64) -> f64 {
        counts.iter_mut().zip(all.unwrap_or_default()).for_each(|(own, all)| *own = all - *own);
        for (count, &is_number) in counts.iter_mut().zip(is_number) {
            *count = if is_number { count.max(0.0) + alpha } else { 0.0 };
        }
        let scale = sum_pairs(counts, counts, |count, _| count).recip();
        for count in &mut *counts {
            *count = if *count > 0.0 { ln(*count * scale) } else { 0.0 };
        }
        sum_pairs(counts, counts, |log, _| log)
    }
}

impl Training<'_> {
    fn moments(&self, origin: &[f64], moments: usize) -> Result<Vec<f64>> {
        let length = self.class_weights.len() * moments * self.x.columns();
        check_memory("the counts of each class", 32.0 * length as f64)?;
        sum_blocks(&self.x, length, moments, self.run, |x, rows, sums| {
            add_moments(x, &self.labels[rows], origin, moments, sums);
        })
    }

    fn normals(&self, smoothing: Option<f64>) -> Result<Normals> {
        let (p, classes) = (self.x.columns(), self.class_weights.len());
        // Seen from one of a class's own cells, its sum of squares loses nothing to cancellation.
        let (mut means, mut missing) = (vec![f64::NAN; classes * p], classes * p);
        for (row, &(class, _)) in self.x.iter().zip(&self.labels).take(SAMPLE_ROWS / 10) {
            for (j, mean) in
                means[class * p..][..p].iter_mut().enumerate().filter(|(_, m)| m.is_nan())
            {
                *mean = row.get(j).clamp(-LARGEST_CELL, LARGEST_CELL);
                missing -= usize::from(!mean.is_nan());
            }
            if missing == 0 {
                break;
            }
        }
        for at in 0..means.len() {
            let mut own_then_others =
                std::iter::once(&means[at]).chain(means[at % p..].iter().step_by(p));
            means[at] = own_then_others.find(|mean| !mean.is_nan()).copied().unwrap_or(0.0);
        }
        let sums = self.moments(&means, 3)?;
        let moment = |class: usize, power: usize, j: usize| sums[(class * 3 + power) * p + j];
        let (mut variances, mut overall) = (vec![0.0; classes * p], vec![0.0; p]);
        for j in 0..p {
            let seen = (0..classes).filter(|&class| moment(class, 0, j) > 0.0);
            let total: f64 = seen.clone().map(|class| moment(class, 0, j)).sum();
            for class in seen.clone() {
                let [shift, square] =
                    [1, 2].map(|power| moment(class, power, j) / moment(class, 0, j));
                means[class * p + j] += shift;
                variances[class * p + j] = (square - shift * shift).max(0.0);
            }
            let pool = |term: &dyn Fn(usize) -> f64| -> f64 {
                seen.clone().map(|class| moment(class, 0, j) / total * term(class * p + j)).sum()
            };
            let mean = pool(&|at| means[at]);
            let within = pool(&|at| variances[at]);
            let variance = within + pool(&|at| (means[at] - mean).powi(2));
            for class in seen.filter(|_| smoothing.is_none()) {
                variances[class * p + j] = (variances[class * p + j] + within) / 2.0;
            }
            for class in (0..classes).filter(|&class| moment(class, 0, j) == 0.0) {
                (means[class * p + j], variances[class * p + j]) = (mean, variance);
            }
            overall[j] =
                if self.is_number[j] && variance > 1e-28 * mean * mean { variance } else { 0.0 };
        }
        let widest = overall.iter().copied().fold(0.0, f64::max);
        for (at, variance) in variances.iter_mut().enumerate() {
            let own = overall[at % p];
            let added = smoothing.map_or(0.01 * own, |share| share * widest).max(1e-30 * own);
            *variance = if self.is_number[at % p] { *variance + added } else { 0.0 };
        }
        // A constant column says nothing about the class, so it is left out.
        let is_used = |at: usize| overall[at % p] > 0.0 && variances[at] > 1e-300;
        let terms = (0..classes * p).map(|at| match is_used(at) {
            true => (0.5 / variances[at], 0.5 * (std::f64::consts::TAU * variances[at]).ln()),
            false => (0.0, 0.0),
        });
        let (sharpness, log_widths) = terms.unzip();
        let cap = if smoothing.is_some() { 1e300 } else { FARTHEST * FARTHEST / 2.0 };
        Ok(Normals { means, variances, sharpness, log_widths, cap })
    }

    /// What one count of each column adds to the score of each class, laid out for `algebra`.
    fn count_weights(&self, treatment: Treatment, alpha: f64) -> Result<Vec<f64>> {
        let (p, classes, mut counts) =
            (self.x.columns(), self.class_weights.len(), self.moments(&[], 1)?);
        let mut all = vec![0.0; p];
        counts.chunks(p).for_each(|counts| add_scaled(&mut all, 1.0, counts));
        let others = matches!(treatment, Treatment::Complement { .. }).then_some(&all[..]);
        for counts in counts.chunks_mut(p) {
            self.run.check()?;
            let sum = take_logarithms(counts, others, &self.is_number, alpha);
            let factor = match treatment {
                Treatment::Complement { norm: true } => sum.min(-1e-300).recip(),
                Treatment::Complement { norm: false } => -1.0,
                _ => continue,
            };
            counts.iter_mut().for_each(|log| *log *= factor);
        }
        let mut weights = vec![0.0; (p + 1) * classes];
        for (j, weights) in weights.chunks_mut(classes).take(p).enumerate() {
            weights.iter_mut().enumerate().for_each(|(class, own)| *own = counts[class * p + j]);
        }
        Ok(weights)
    }

    /// A table for each category, and for each number if it is to be cut into `bins`.
    fn tables(
        &self,
        features: &[Feature],
        bins: Option<usize>,
        alphas: &[f64],
    ) -> Result<Vec<Table>> {
        let (classes, mut tables, mut starts) = (self.class_weights.len(), Vec::new(), vec![0]);
        for (column, feature) in features.iter().enumerate() {
            let (levels, edges) = match (feature, bins) {
                (Feature::Category(levels), _) => (*levels as usize, None),
                (Feature::Number, Some(bins)) => {
                    self.run.check()?;
                    let sample = (0..self.x.rows()).step_by(self.x.rows().div_ceil(SAMPLE_ROWS));
                    let values = sample.map(|row| self.x.row(row).get(column)).collect();
                    let edges = Binning::quantiles(values, 0, bins);
                    (edges.code_count() - 1, Some(edges))
                }
                (Feature::Number, None) => continue,
            };
            starts.push(starts[tables.len()] + levels * classes);
            tables.push(Table { column, edges, levels, logs: Vec::new() });
        }
        check_memory("the counts of each class", 32.0 * starts[tables.len()] as f64)?;
        if tables.is_empty() {
            return Ok(tables);
        }
        let counts = sum_blocks(&self.x, starts[tables.len()], 4, self.run, |x, rows, counts| {
            for (row, &(class, weight)) in x.iter().zip(&self.labels[rows]) {
                for (table, start) in tables.iter().zip(&starts) {
                    if let Some(level) = table.level(row) {
                        counts[start + level * classes + class] += weight;
                    }
                }
            }
        })?;
        for (table, range) in tables.iter_mut().zip(starts.windows(2)) {
            let counts = counts[range[0]..range[1]].iter().zip(alphas.iter().cycle());
            let (counts, mut totals) =
                (counts.map(|(count, alpha)| count + alpha), vec![0.0; classes]);
            counts.clone().enumerate().for_each(|(at, count)| totals[at % classes] += count);
            table.logs =
                counts.zip(totals.iter().cycle()).map(|(count, all)| (count / all).ln()).collect();
        }
        Ok(tables)
    }
}
