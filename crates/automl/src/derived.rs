//! Features made of two others, which trees could only approach by many splits.

mod invent;

use gumption_core::{Result, Run, random::mix};
use gumption_model::{Dataset, Feature, Fold, Matrix, Predictor, Signature, file::intact, packed};
use serde::{Deserialize, Serialize};

use crate::Fitted;
pub(crate) use invent::{invent, is_possible};

/// How two cells become one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Joining {
    Ratio,
    Product,
    /// The first, plus this multiple of the second.
    Sum(f64),
    /// The place of the pair's key among these, which ascend. Any other pair is missing.
    Cross(#[serde(with = "packed")] Vec<u32>),
}

fn key_of(a: f64, b: f64) -> u32 {
    let bits = |x: f64| if x.is_nan() { 1 } else { (x + 0.0).to_bits() };
    mix(mix(0, bits(a)), bits(b)) as u32
}

impl Joining {
    fn of(&self, a: f64, b: f64) -> f64 {
        let value = match self {
            Self::Ratio => a / b,
            Self::Product => a * b,
            Self::Sum(factor) => a + factor * b,
            Self::Cross(keys) => keys.binary_search(&key_of(a, b)).map_or(f64::NAN, |at| at as f64),
        };
        if value.is_finite() { value } else { f64::NAN }
    }
}

/// Features that follow a table's own: each one's two columns, and how they are joined.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Widening(Vec<([usize; 2], Joining)>);

impl Widening {
    fn rows(&self, x: &Matrix, rows: impl ExactSizeIterator<Item = usize>) -> Matrix<'static> {
        let (count, width) = (rows.len(), x.columns() + self.0.len());
        let mut cells = vec![0.0; count * width];
        for (row, cells) in rows.zip(cells.chunks_mut(width)) {
            let (own, more) = cells.split_at_mut(x.columns());
            x.row(row).for_each(|column, cell| own[column] = cell);
            for (cell, ([a, b], joining)) in more.iter_mut().zip(&self.0) {
                *cell = joining.of(own[*a], own[*b]);
            }
        }
        Matrix::dense(count, width, cells).expect("the cells fill the shape")
    }

    fn signature(&self, narrow: &Signature) -> Signature {
        let more = self.0.iter().map(|(_, joining)| match joining {
            Joining::Cross(keys) => Feature::Category(keys.len() as u32),
            _ => Feature::Number,
        });
        Signature {
            features: narrow.features.iter().copied().chain(more).collect(),
            task: narrow.task,
        }
    }

    /// Does `work` on a fold that has these features too, and only its own rows.
    pub fn within<T>(&self, fold: &Fold, work: impl FnOnce(&Fold) -> Result<T>) -> Result<T> {
        let (whole, rows) = (fold.data, [fold.train, fold.validation].concat());
        let x = self.rows(&whole.x, rows.iter().map(|&row| row as usize));
        let data: Dataset = whole.reshaped(x, self.signature(&whole.signature), &rows)?;
        let places = Vec::from_iter(0..rows.len() as u32);
        let (train, validation) = places.split_at(fold.train.len());
        work(&Fold { data: &data, train, validation, step_limit: fold.step_limit })
    }
}

/// A model that reads derived features too.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Widened {
    pub(crate) widening: Widening,
    pub(crate) model: Fitted,
}

impl Predictor for Widened {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        self.model.predict(&self.widening.rows(x, 0..x.rows()), out);
    }

    fn settle(&mut self, step: usize) {
        self.model.settle(step);
    }

    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        self.widening.within(fold, |fold| self.model.learn_more(fold, earlier, run))
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let mut columns = self.widening.0.iter().flat_map(|own| own.0);
        intact(columns.all(|at| at < signature.features.len()), "a derived feature has no column")?;
        self.model.validate(&self.widening.signature(signature))
    }
}
