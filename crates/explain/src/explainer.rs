//! A model beside its background, and the rows that explanations make up to question it.

use std::{fmt, ops::Range};

use gumption_automl::Pipeline;
use gumption_core::{Error, Result, Run, words::number};
use gumption_model::{Encoding, Input, Matrix, Row, Task};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Background, Memo};

/// Answers questions about one model, on the current thread pool.
#[derive(Debug, Clone)]
pub struct Explainer<'a> {
    pub(crate) pipeline: Pipeline<'a>,
    pub(crate) background: &'a Background,
    /// The features of each column.
    pub(crate) columns: Vec<Range<usize>>,
    pub(crate) memo: Option<&'a Memo>,
}

/// A cell as its table would have it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Cell {
    /// Nothing, or a label that training never saw.
    Missing,
    /// A quantity.
    Number(f64),
    /// A label, a truth or a date.
    Label(String),
}

impl Cell {
    /// What a feature's value stands for.
    pub fn of(input: &Input, value: f64) -> Self {
        let number = || if value.is_nan() { Self::Missing } else { Self::Number(value) };
        input.label(value).map_or_else(number, Self::Label)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Missing => f.pad("(missing)"),
            Self::Number(value) => f.pad(&number(*value)),
            Self::Label(label) => f.pad(label),
        }
    }
}

/// A row with some columns taken from other rows.
#[derive(Debug, Clone)]
pub(crate) struct Edit<'a> {
    pub row: Row<'a>,
    pub donors: Vec<(usize, Row<'a>)>,
}

impl<'a> Explainer<'a> {
    /// The background must have the model's features.
    pub fn new(pipeline: Pipeline<'a>, background: &'a Background) -> Self {
        Self { pipeline, background, columns: pipeline.encoder.groups(), memo: None }
    }

    /// The same, with a memo that has served no other model.
    pub fn remembering(self, memo: &'a Memo) -> Self {
        Self { memo: Some(memo), ..self }
    }

    pub(crate) fn task(&self) -> Task {
        self.pipeline.ensemble.task
    }

    /// The first feature of a column, which for a date is the date itself.
    pub(crate) fn input(&self, column: usize) -> &'a Input {
        &self.pipeline.encoder.inputs()[self.columns[column].start]
    }

    pub(crate) fn value(&self, row: Row, column: usize) -> f64 {
        row.get(self.columns[column].start)
    }

    pub(crate) fn is_text(&self, column: usize) -> bool {
        self.pipeline.encoder.has_text() && self.input(column).is_term()
    }

    /// Features keep too little of a text to rebuild it, so that is shown by its heaviest words.
    pub(crate) fn cell(&self, row: Row, column: usize) -> Cell {
        const SHOWN_WORDS: usize = 6;
        if !self.is_text(column) {
            return Cell::of(self.input(column), self.value(row, column));
        }
        let (features, weights) = row.within(&self.columns[column]);
        let words = features.iter().zip(weights).filter_map(|(&at, &weight)| {
            match &self.pipeline.encoder.inputs()[at as usize].encoding {
                Encoding::Word(word) | Encoding::Has(word) => Some((&**word, weight)),
                _ => None,
            }
        });
        let mut words: Vec<(&str, f64)> = words.filter(|own| !own.0.contains(' ')).collect();
        words.sort_by(|a, b| b.1.total_cmp(&a.1));
        let words = Vec::from_iter(words.iter().take(SHOWN_WORDS).map(|own| own.0));
        if words.is_empty() { Cell::Missing } else { Cell::Label(words.join(" … ")) }
    }

    /// The place among the model's columns of the one with this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let found = (0..self.columns.len()).find(|&column| self.input(column).column == name);
        found.ok_or_else(|| Error::Usage(format!("the model does not use a column named `{name}`")))
    }

    pub(crate) fn differ(&self, a: Row, b: Row, column: usize) -> bool {
        if self.is_text(column) {
            return a.within(&self.columns[column]) != b.within(&self.columns[column]);
        }
        let differ = |a: f64, b: f64| a != b && !(a.is_nan() && b.is_nan());
        self.columns[column].clone().any(|feature| differ(a.get(feature), b.get(feature)))
    }

    /// The column of each feature.
    pub(crate) fn column_of_features(&self) -> Vec<usize> {
        self.columns.iter().enumerate().flat_map(|(at, own)| own.clone().map(move |_| at)).collect()
    }

    /// The background's rows for each of a column's known values, in order of value.
    pub(crate) fn usual_values(&self, column: usize) -> Vec<Vec<Row<'a>>> {
        let value = |row: &Row| self.value(*row, column);
        let mut rows =
            Vec::from_iter(self.background.rows.iter().filter(|row| !value(row).is_nan()));
        rows.sort_by(|a, b| value(a).total_cmp(&value(b)));
        rows.chunk_by(|a, b| value(a) == value(b)).map(<[Row]>::to_vec).collect()
    }

    /// The model's outputs for edited rows.
    pub(crate) fn answers(&self, edits: &[Edit], run: &Run) -> Result<Vec<f64>> {
        self.ask(&|x, out| self.pipeline.predictor().predict(x, out), edits, run)
    }

    /// What `predict` writes over zeros for edited rows.
    pub(crate) fn ask(
        &self,
        predict: &(dyn Fn(&Matrix, &mut [f64]) + Sync),
        edits: &[Edit],
        run: &Run,
    ) -> Result<Vec<f64>> {
        const BLOCK_CELLS: usize = 1 << 17;
        let (outputs, texts) =
            (self.task().outputs(), (0..self.columns.len()).filter(|&at| self.is_text(at)));
        let (whole, texts): (usize, Vec<usize>) = (self.background.rows.columns(), texts.collect());
        let width = texts.first().map_or(whole, |&first| self.columns[first].start);
        let block = (BLOCK_CELLS / width.max(1)).clamp(8, 256).min(edits.len().div_ceil(2).max(1));
        let mut out = vec![0.0; edits.len() * outputs];
        out.par_chunks_mut(block * outputs).zip(edits.par_chunks(block)).try_for_each(
            |(out, edits)| {
                run.check()?;
                let mut x =
                    Matrix::empty(whole, self.background.rows.is_sparse() || !texts.is_empty());
                for Edit { row, donors } in edits {
                    let mut cells = vec![0.0; width];
                    row.for_each(|at, cell| {
                        cells.get_mut(at).into_iter().for_each(|own| *own = cell)
                    });
                    for (column, donor) in donors.iter().filter(|own| !texts.contains(&own.0)) {
                        self.columns[*column].clone().for_each(|at| cells[at] = donor.get(at));
                    }
                    if texts.is_empty() {
                        x.push(Row::Dense(&cells));
                        continue;
                    }
                    let mut features = Vec::from_iter(0..width as u32);
                    for column in &texts {
                        let source =
                            donors.iter().rfind(|own| own.0 == *column).map_or(*row, |own| own.1);
                        let (terms, weights) = source.within(&self.columns[*column]);
                        features.extend(terms);
                        cells.extend(weights);
                    }
                    x.push(Row::Sparse(&features, &cells));
                }
                predict(&x, out);
                Ok::<_, Error>(())
            },
        )?;
        Ok(out)
    }

    /// How far apart two answers are: in the target's units, or in the probability that moves.
    pub(crate) fn gap(&self, a: &[f64], b: &[f64]) -> f64 {
        let sum: f64 = a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum();
        if self.task() == Task::Regression { sum } else { sum / 2.0 }
    }
}
