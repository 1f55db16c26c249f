//! The passes over the training rows that fill a naive Bayes model.

use gumption_core::{Result, Run, check_memory, vectorized};
use gumption_model::{Feature, Fit, Fold, Matrix, Row, bins::Binning, packed};
use gumption_numeric::vector::{add_scaled, ln, sum_pairs};
use serde::{Deserialize, Serialize};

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
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Treatment {
    Normal(Option<f64>),
    Bins(usize),
    Counts,
    Complement { norm: bool },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Estimator {
    pub treatment: Treatment,
    pub alpha: f64,
    pub fit_prior: bool,
    pub prior: Option<Vec<f64>>,
}

/// Sums over every row so far, from which the model follows. More rows only add to them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tallies {
    estimator: Estimator,
    rows: usize,
    /// For each class and column, the point from which its moments are taken.
    #[serde(with = "packed")]
    origins: Vec<f64>,
    /// For a Gaussian model, laid out as [`add_moments`] has them.
    #[serde(with = "packed")]
    moments: Vec<f64>,
    /// For a model of counts, each class's smoothed total and the factor on its logarithms. With
    /// these its weights give its counts back, which would otherwise double its size.
    scales: Vec<[f64; 2]>,
    /// For each table, laid out as its logarithms.
    counts: Vec<Counts>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Counts(#[serde(with = "packed")] Vec<f64>);

struct Training<'a> {
    x: Matrix<'a>,
    /// The class and weight of each row.
    labels: Vec<(usize, f64)>,
    classes: usize,
    run: &'a Run,
}

impl Treatment {
    /// The sums that it keeps for each class and column.
    fn moments(self) -> usize {
        match self {
            Self::Normal(_) => 3,
            Self::Bins(_) => 0,
            Self::Counts | Self::Complement { .. } => 1,
        }
    }
}

impl Tallies {
    pub fn fit(&self, model: &BayesModel, features: usize) -> bool {
        let (classes, moments) = (model.log_priors.len(), self.estimator.treatment.moments());
        let tables = model.tables.iter().map(|table| table.logs.len());
        model.class_weights.len() == classes
            && self.estimator.prior.as_ref().is_none_or(|prior| prior.len() == classes)
            && self.moments.len() == if moments == 3 { classes * moments * features } else { 0 }
            && self.scales.len() == if moments == 1 { classes } else { 0 }
            && model.count_weights.is_empty() == (moments != 1)
            && self.origins.len() == if moments == 3 { classes * features } else { 0 }
            && self.counts.iter().map(|own| own.0.len()).eq(tables)
    }

    /// Adds a fold's training rows, and works the model out afresh.
    pub fn add(&mut self, model: &mut BayesModel, fold: &Fold, run: &Run) -> Result<()> {
        let (rows, features) = (Training::of(fold, run), &fold.data.signature.features);
        let Estimator { treatment, alpha, fit_prior, .. } = self.estimator;
        self.rows = self.rows.saturating_add(rows.labels.len());
        rows.labels.iter().for_each(|&(class, weight)| model.class_weights[class] += weight);
        let mut moments = Vec::new();
        if treatment.moments() > 0 {
            moments = rows.moments(&self.origins, treatment.moments())?;
        }
        rows.count_levels(features, &mut model.tables, &mut self.counts)?;

        let (weights, alpha) = (&model.class_weights, alpha.max(LEAST_ALPHA));
        let total: f64 = weights.iter().sum();
        let share =
            |weight: &f64| if fit_prior { weight / total } else { 1.0 / rows.classes as f64 };
        let shares =
            self.estimator.prior.clone().unwrap_or_else(|| weights.iter().map(share).collect());
        model.log_priors = shares.iter().map(|share| share.max(1e-300).ln()).collect();
        let alphas = Vec::from_iter(weights.iter().map(|weight| match treatment {
            // Each level gains some rows of the usual classes, so a rare one says little.
            Treatment::Normal(_) => LEVEL_PRIOR_ROWS / self.rows as f64 * weight + LEAST_ALPHA,
            _ => alpha,
        }));
        for (table, Counts(counts)) in model.tables.iter_mut().zip(&self.counts) {
            let counts =
                counts.iter().zip(alphas.iter().cycle()).map(|(count, alpha)| count + alpha);
            let mut totals = vec![0.0; rows.classes];
            counts.clone().enumerate().for_each(|(at, count)| totals[at % rows.classes] += count);
            table.logs =
                counts.zip(totals.iter().cycle()).map(|(count, all)| (count / all).ln()).collect();
        }
        let is_number: Vec<bool> = features.iter().map(|&own| own == Feature::Number).collect();
        match treatment {
            Treatment::Normal(smoothing) => {
                self.moments.resize(moments.len(), 0.0);
                add_scaled(&mut self.moments, 1.0, &moments);
                model.normals = Some(self.normals(&is_number, rows.classes, smoothing))
            }
            Treatment::Bins(_) => {}
            _ => self.add_counts(moments, &mut model.count_weights, &is_number, alpha, run)?,
        }
        Ok(())
    }
}

impl Estimator {
    pub fn fit(self, fold: &Fold, run: &Run) -> Result<Fit<BayesModel>> {
        run.check()?;
        let (data, classes) = (fold.data, fold.data.task().outputs());
        let bins = if let Treatment::Bins(bins) = self.treatment { Some(bins) } else { None };
        let mut model = BayesModel {
            log_priors: Vec::new(),
            uses_prior: !matches!(self.treatment, Treatment::Complement { .. }),
            class_weights: vec![0.0; classes],
            normals: None,
            count_weights: Vec::new(),
            tables: empty_tables(fold, bins, run)?,
            temperature: 1.0,
            tallies: None,
        };
        let origins = if self.treatment.moments() == 3 { origins(fold) } else { Vec::new() };
        let counts = vec![Counts::default(); model.tables.len()];
        let mut tallies = Tallies {
            estimator: self,
            rows: 0,
            origins,
            moments: Vec::new(),
            scales: Vec::new(),
            counts,
        };
        tallies.add(&mut model, fold, run)?;
        model.tallies = Some(tallies);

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
    /// Replaces a class's counts of numbers by the logarithms of their smoothed shares.
    /// Returns their smoothed total, and the sum of those logarithms.
    fn take_logarithms(counts: &mut [f64], is_number: &[bool], alpha: f64) -> [f64; 2] {
        for (count, &is_number) in counts.iter_mut().zip(is_number) {
            *count = if is_number { count.max(0.0) + alpha } else { 0.0 };
        }
        let total = sum_pairs(counts, counts, |count, _| count);
        let scale = total.recip();
        for count in &mut *counts {
            *count = if *count > 0.0 { ln(*count * scale) } else { 0.0 };
        }
        [total, sum_pairs(counts, counts, |log, _| log)]
    }
}

/// For each class and column, one of its own cells. Seen from there, a sum of squares loses
/// nothing to cancellation.
fn origins(Fold { data, train, .. }: &Fold) -> Vec<f64> {
    let (p, classes) = (data.x.columns(), data.task().outputs());
    let (mut origins, mut missing) = (vec![f64::NAN; classes * p], classes * p);
    for &row in train.iter().take(SAMPLE_ROWS / 10) {
        let (class, row) = (data.y[row as usize] as usize, data.x.row(row as usize));
        for (j, own) in origins[class * p..][..p].iter_mut().enumerate().filter(|(_, m)| m.is_nan())
        {
            *own = row.get(j).clamp(-LARGEST_CELL, LARGEST_CELL);
            missing -= usize::from(!own.is_nan());
        }
        if missing == 0 {
            break;
        }
    }
    for at in 0..origins.len() {
        let mut own_then_others =
            std::iter::once(&origins[at]).chain(origins[at % p..].iter().step_by(p));
        origins[at] = own_then_others.find(|own| !own.is_nan()).copied().unwrap_or(0.0);
    }
    origins
}

/// A table for each category, and for each number if it is to be cut into `bins`.
fn empty_tables(
    Fold { data, train, .. }: &Fold,
    bins: Option<usize>,
    run: &Run,
) -> Result<Vec<Table>> {
    let mut tables = Vec::new();
    for (column, feature) in data.signature.features.iter().enumerate() {
        let (levels, edges) = match (feature, bins) {
            (Feature::Category(levels), _) => (*levels as usize, None),
            (Feature::Number, Some(bins)) => {
                run.check()?;
                let sample = train.iter().step_by(train.len().div_ceil(SAMPLE_ROWS));
                let values = sample.map(|&row| data.x.row(row as usize).get(column)).collect();
                let edges = Binning::quantiles(values, 0, bins);
                (edges.code_count() - 1, Some(edges))
            }
            (Feature::Number, None) => continue,
        };
        tables.push(Table { column, edges, levels, logs: Vec::new() });
    }
    Ok(tables)
}

impl<'a> Training<'a> {
    fn of(Fold { data, train, .. }: &Fold<'a>, run: &'a Run) -> Self {
        let labels = train.iter().map(|&row| (data.y[row as usize] as usize, data.weight(row)));
        Self {
            x: rows_of(&data.x, train),
            labels: labels.collect(),
            classes: data.task().outputs(),
            run,
        }
    }

    fn moments(&self, origin: &[f64], moments: usize) -> Result<Vec<f64>> {
        let length = self.classes * moments * self.x.columns();
        check_memory("the counts of each class", 40.0 * length as f64)?;
        sum_blocks(&self.x, length, moments, self.run, |x, rows, sums| {
            add_moments(x, &self.labels[rows], origin, moments, sums);
        })
    }

    /// Adds the rows to the counts of each table, which first gains any new levels.
    fn count_levels(
        &self,
        features: &[Feature],
        tables: &mut [Table],
        all: &mut [Counts],
    ) -> Result<()> {
        let (classes, mut starts) = (self.classes, vec![0]);
        for (at, table) in tables.iter_mut().enumerate() {
            if let Feature::Category(levels) = features[table.column] {
                table.levels = table.levels.max(levels as usize);
            }
            starts.push(starts[at] + table.levels * classes);
        }
        check_memory("the counts of each class", 40.0 * starts[tables.len()] as f64)?;
        if tables.is_empty() {
            return Ok(());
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
        for (Counts(own), range) in all.iter_mut().zip(starts.windows(2)) {
            own.resize(range[1] - range[0], 0.0);
            add_scaled(own, 1.0, &counts[range[0]..range[1]]);
        }
        Ok(())
    }
}

impl Tallies {
    fn normals(&self, is_number: &[bool], classes: usize, smoothing: Option<f64>) -> Normals {
        let (p, sums, mut means) = (is_number.len(), &self.moments, self.origins.clone());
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
                if is_number[j] && variance > 1e-28 * mean * mean { variance } else { 0.0 };
        }
        let widest = overall.iter().copied().fold(0.0, f64::max);
        for (at, variance) in variances.iter_mut().enumerate() {
            let own = overall[at % p];
            let added = smoothing.map_or(0.01 * own, |share| share * widest).max(1e-30 * own);
            *variance = if is_number[at % p] { *variance + added } else { 0.0 };
        }
        // A constant column says nothing about the class, so it is left out.
        let is_used = |at: usize| overall[at % p] > 0.0 && variances[at] > 1e-300;
        let terms = (0..classes * p).map(|at| match is_used(at) {
            true => (0.5 / variances[at], 0.5 * (std::f64::consts::TAU * variances[at]).ln()),
            false => (0.0, 0.0),
        });
        let (sharpness, log_widths) = terms.unzip();
        let cap = if smoothing.is_some() { 1e300 } else { FARTHEST * FARTHEST / 2.0 };
        Normals { means, variances, sharpness, log_widths, cap }
    }

    /// Takes some counts into the weights: what one count of each column adds to the score of each
    /// class, laid out for `algebra`.
    fn add_counts(
        &mut self,
        mut counts: Vec<f64>,
        weights: &mut Vec<f64>,
        is_number: &[bool],
        alpha: f64,
        run: &Run,
    ) -> Result<()> {
        let (p, treatment) = (is_number.len(), self.estimator.treatment);
        let (classes, mut all, earlier) =
            (counts.len() / p, vec![0.0; p], std::mem::take(&mut self.scales));
        counts.chunks(p).for_each(|counts| add_scaled(&mut all, 1.0, counts));
        for (class, counts) in counts.chunks_mut(p).enumerate() {
            run.check()?;
            if let Treatment::Complement { .. } = treatment {
                counts.iter_mut().zip(&all).for_each(|(own, all)| *own = all - *own);
            }
            if let Some([total, factor]) = earlier.get(class) {
                let old = weights[class..]
                    .iter()
                    .step_by(classes)
                    .map(|own| total * (own / factor).exp() - alpha);
                counts.iter_mut().zip(old).for_each(|(own, old)| *own += old);
            }
            let [total, sum] = take_logarithms(counts, is_number, alpha);
            let factor = match treatment {
                Treatment::Complement { norm: true } => sum.min(-1e-300).recip(),
                Treatment::Complement { norm: false } => -1.0,
                _ => 1.0,
            };
            self.scales.push([total, factor]);
        }
        weights.resize((p + 1) * classes, 0.0);
        for (j, weights) in weights.chunks_mut(classes).take(p).enumerate() {
            for (class, (own, [_, factor])) in weights.iter_mut().zip(&self.scales).enumerate() {
                *own = factor * counts[class * p + j];
            }
        }
        Ok(())
    }
}
