//! Features with their target, and the part of them that one fit may see.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    Matrix, Survey,
    terms::{FEW_TERMS, Terms},
};

/// What is predicted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A number.
    Regression,
    /// One of this many classes, at least two.
    Classes(usize),
}

impl Task {
    /// The numbers that a model gives for a row: the value, or a probability for every class.
    pub fn outputs(self) -> usize {
        match self {
            Self::Regression => 1,
            Self::Classes(classes) => classes,
        }
    }

    /// The scores that determine those outputs: two classes need only one.
    pub fn scores(self) -> usize {
        if self == Self::Classes(2) { 1 } else { self.outputs() }
    }

    /// The word that users see and type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Regression => "regression",
            Self::Classes(2) => "binary",
            Self::Classes(_) => "multiclass",
        }
    }
}

/// What one column of a [`Matrix`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// A quantity.
    Number,
    /// The index of one of this many levels.
    Category(u32),
}

/// A model's inputs and outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The columns.
    pub features: Vec<Feature>,
    /// What is predicted.
    pub task: Task,
}

/// The size of a fit, from which learners choose settings and estimate costs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// Training rows.
    pub rows: usize,
    /// Columns, with only as many terms of text as most learners get.
    pub features: usize,
    /// All the terms of text.
    pub terms: usize,
    /// How many of them a row has.
    pub terms_a_row: f64,
    /// How many columns are not zero in nearly every row of a sparse table; all of a dense one's.
    pub common_features: usize,
    /// How many columns are categories.
    pub categories: usize,
    /// The levels of all categories together.
    pub levels: usize,
    /// The share of cells that are not zero.
    pub density: f64,
    /// Whether any cell is below zero.
    pub has_negatives: bool,
    /// What is predicted.
    pub task: Task,
    /// The seconds of one core that one good fit can be given.
    pub seconds: f64,
}

impl Shape {
    /// The columns that do not come from text.
    pub fn ordinary(&self) -> usize {
        self.features - self.terms.min(FEW_TERMS)
    }
}

type Cache = HashMap<(TypeId, u64), Arc<dyn Any + Send + Sync>>;

/// The values at some rows.
pub fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

/// Everything there is to learn from.
#[derive(Debug)]
pub struct Dataset<'a> {
    /// The features.
    pub x: Matrix<'a>,
    /// The target: a finite number, or the index of a class.
    pub y: Vec<f64>,
    /// What the columns and the target are.
    pub signature: Signature,
    /// How much each row counts, if not equally.
    pub weights: Option<Vec<f64>>,
    /// Rows with the same number here must never be split between training and validation.
    pub groups: Option<Vec<u32>>,
    /// When each row happened. Training must precede validation.
    pub times: Option<Vec<f64>>,
    /// For each feature, 1 if predictions must not fall as it rises, -1 if they must not rise,
    /// else 0. Empty if there is no constraint.
    pub monotone: Vec<i8>,
    /// The features that come from text.
    pub terms: Vec<Terms>,
    /// The features of rows whose target is not known.
    pub unlabelled: Option<Matrix<'a>>,
    cache: Mutex<Cache>,
}

impl<'a> Dataset<'a> {
    /// Checks that features, target and signature agree.
    pub fn new(x: Matrix<'a>, y: Vec<f64>, signature: Signature) -> Result<Self> {
        let (rows, columns) = (x.rows(), x.columns());
        ensure!(rows > 0, Input, "there are no rows to learn from");
        ensure!(rows < 1 << 30, Unsupported, "{rows} rows are more than the limit of 2^30");
        ensure!(y.len() == rows, Input, "there are {rows} rows but {} targets", y.len());
        let described = signature.features.len();
        ensure!(columns == described, Input, "there are {columns} columns, not {described}");
        let is_valid = |&y: &f64| match signature.task {
            Task::Regression => y.is_finite(),
            Task::Classes(classes) => {
                classes >= 2 && (y as u32 as usize) < classes && f64::from(y as u32) == y
            }
        };
        let bad = y.iter().position(|y| !is_valid(y));
        ensure!(bad.is_none(), Input, "the target in row {} is not valid", bad.unwrap_or(0) + 1);
        let (weights, groups, times, monotone, terms, unlabelled, cache) = Default::default();
        Ok(Self { x, y, signature, weights, groups, times, monotone, terms, unlabelled, cache })
    }

    /// Some of these rows, in the order given, with other features.
    pub fn reshaped<'b>(
        &self,
        x: Matrix<'b>,
        signature: Signature,
        rows: &[u32],
    ) -> Result<Dataset<'b>> {
        Ok(Dataset {
            weights: self.weights.as_ref().map(|all| pick(all, rows)),
            groups: self.groups.as_ref().map(|all| pick(all, rows)),
            times: self.times.as_ref().map(|all| pick(all, rows)),
            monotone: self.monotone.clone(),
            terms: self.terms.clone(),
            ..Dataset::new(x, pick(&self.y, rows), signature)?
        })
    }

    /// The number of features that do not come from text. They come first.
    pub fn ordinary(&self) -> usize {
        self.terms.first().map_or(self.x.columns(), |terms| terms.features.start)
    }

    /// The same data with a weight for each row.
    pub fn weighted(self, weights: Vec<f64>) -> Result<Self> {
        let (rows, count) = (self.rows(), weights.len());
        ensure!(count == rows, Input, "there are {rows} rows but {count} weights");
        for (row, weight) in (1..).zip(&weights) {
            let is_valid = weight.is_finite() && *weight >= 0.0;
            ensure!(
                is_valid,
                Input,
                "the weight in row {row} is {weight}; it must be zero or more"
            );
        }
        ensure!(weights.iter().any(|&weight| weight > 0.0), Input, "every weight is zero");
        Ok(Self { weights: Some(weights), ..self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.y.len()
    }

    /// What is predicted.
    pub fn task(&self) -> Task {
        self.signature.task
    }

    /// The weight of a row.
    #[inline]
    pub fn weight(&self, row: u32) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row as usize])
    }

    /// Every row that has any weight.
    pub fn weighty_rows(&self) -> Vec<u32> {
        (0..self.rows() as u32).filter(|&row| self.weight(row) > 0.0).collect()
    }

    /// The weighted mean of the target, or the share of each class, over some rows.
    pub fn average(&self, rows: &[u32]) -> Vec<f64> {
        let (mut sums, mut total) = (vec![0.0; self.task().outputs()], 0.0);
        let is_regression = self.task() == Task::Regression;
        for &row in rows {
            let (y, weight) = (self.y[row as usize], self.weight(row));
            let (at, amount) = if is_regression { (0, weight * y) } else { (y as u32, weight) };
            sums[at as usize] += amount;
            total += weight;
        }
        sums.iter().map(|sum| sum / total).collect()
    }

    /// The size of a fit on `rows` of these rows that may take `seconds`.
    pub fn shape(&self, rows: usize, seconds: f64) -> Shape {
        let common = self.rows().min(10);
        let (stored, outline) = (self.stored_cells(), self.outline());
        let common = stored[..self.ordinary()].iter().filter(|&&cells| cells >= common).count();
        let common_features = common + outline.features - self.ordinary();
        Shape { rows, seconds, common_features, ..outline }
    }

    /// What sorts of cell there are.
    pub fn survey(&self) -> Survey {
        *self.cached(0, || self.x.survey())
    }

    /// The size of an unhurried fit on every row, taking every column to be common.
    pub fn outline(&self) -> Shape {
        /// The share of rows that have a term which was worth choosing.
        const CHOSEN_DENSITY: f64 = 0.06;
        let (rows, cells, terms) = (self.rows(), self.survey(), self.x.columns() - self.ordinary());
        let features = self.ordinary() + terms.min(FEW_TERMS);
        let term_cells: usize = match terms {
            0 => 0,
            _ => self.stored_cells()[self.ordinary()..].iter().sum(),
        };
        let chosen_cells = CHOSEN_DENSITY * (rows * terms.min(FEW_TERMS)) as f64;
        let nonzero = cells.nonzero.saturating_sub(term_cells) as f64 + chosen_cells;
        let levels = self.signature.features.iter().filter_map(|feature| match feature {
            Feature::Category(levels) => Some(*levels as usize),
            Feature::Number => None,
        });
        Shape {
            rows,
            features,
            terms,
            terms_a_row: term_cells as f64 / rows as f64,
            common_features: features,
            categories: levels.clone().count(),
            levels: levels.sum(),
            density: nonzero / (rows as f64 * features.max(1) as f64),
            has_negatives: cells.any_negative,
            task: self.task(),
            seconds: f64::INFINITY,
        }
    }

    /// The number of cells that are stored in each column: all of them unless the table is sparse.
    pub fn stored_cells(&self) -> Arc<Vec<usize>> {
        self.cached(0, || {
            let mut counts =
                vec![if self.x.is_sparse() { 0 } else { self.rows() }; self.x.columns()];
            if self.x.is_sparse() {
                self.x.iter().for_each(|row| row.for_each(|column, _| counts[column] += 1));
            }
            counts
        })
    }

    /// For each column, whether it holds many whole numbers that repeat, as codes for categories do.
    pub fn integer_codes(&self) -> Arc<Vec<bool>> {
        const SAMPLE_ROWS: usize = 20_000;
        const FEWEST_CODES: usize = 12;
        self.cached(0, || {
            let mut columns = vec![Vec::new(); self.x.columns()];
            for row in self.x.iter().step_by(self.rows().div_ceil(SAMPLE_ROWS)) {
                row.for_each(|j, value| columns[j].extend((value.abs() > 0.0).then_some(value)));
            }
            let is_codes = |(mut values, feature): (Vec<f64>, &Feature)| {
                let cells = values.len();
                *feature == Feature::Number && values.iter().all(|value| value.fract() == 0.0) && {
                    values.sort_unstable_by(f64::total_cmp);
                    values.dedup();
                    (FEWEST_CODES..=cells / 3).contains(&values.len())
                }
            };
            columns.into_iter().zip(&self.signature.features).map(is_codes).collect()
        })
    }

    /// Work on the features alone, done once for each type and `key` and shared by every fit.
    ///
    /// It must not look at the target. The lock is not held meanwhile, because `make` may use the
    /// thread pool; two fits that start together may each do the work.
    pub fn cached<T: Any + Send + Sync>(&self, key: u64, make: impl FnOnce() -> T) -> Arc<T> {
        let made = self.try_cached(key, || Ok::<T, std::convert::Infallible>(make()));
        made.unwrap_or_else(|never| match never {})
    }

    /// As [`Dataset::cached`], for work that may fail or be stopped.
    pub fn try_cached<T: Any + Send + Sync, E>(
        &self,
        key: u64,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let key = (TypeId::of::<T>(), key);
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = cache().get(&key).and_then(|any| any.clone().downcast().ok()) {
            return Ok(found);
        }
        let made = Arc::new(make()?);
        cache().insert(key, made.clone());
        Ok(made)
    }
}

/// The rows of one fit.
#[derive(Debug, Clone, Copy)]
pub struct Fold<'a> {
    /// All the data. Only the targets of `train` may shape the model.
    pub data: &'a Dataset<'a>,
    /// The rows to learn from: at least one, ascending, each with a weight above zero.
    pub train: &'a [u32],
    /// The rows on which to measure [`crate::Fit::curve`]. May be empty.
    pub validation: &'a [u32],
    /// Stop where an earlier fit reported [`crate::Fit::cut_short`], to repeat it exactly.
    pub step_limit: Option<u32>,
}

impl<'a> Fold<'a> {
    /// A fit on `train`, measured on `validation`.
    pub fn new(data: &'a Dataset<'a>, train: &'a [u32], validation: &'a [u32]) -> Self {
        Self { data, train, validation, step_limit: None }
    }

    /// The weight of its training rows together.
    pub fn weight(&self) -> f64 {
        self.train.iter().map(|&row| self.data.weight(row)).sum()
    }
}
