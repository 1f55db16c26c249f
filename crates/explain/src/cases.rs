//! Real rows with their answers, and which of them are most like a given row.

use std::ops::Range;

use gumption_core::Result;
use gumption_model::{Matrix, Row, Signature, Task, file::intact, packed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Cell, Explainer, background::spread_sample};

/// Rows to compare others with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cases {
    /// Their features.
    pub x: Matrix<'static>,
    /// Each one's value or class; not finite if it is unknown.
    #[serde(with = "packed")]
    pub y: Vec<f64>,
    /// Each one's place in its table, from 0.
    #[serde(with = "packed")]
    pub rows: Vec<u32>,
}

/// A row that is like the one in question.
#[derive(Debug, Clone, Serialize)]
pub struct Case {
    /// Its number in its table, from 1.
    pub row: usize,
    /// From 0 for the same to 1 for opposite, in the columns that matter for the row in question.
    pub distance: f64,
    /// Its right answer.
    pub target: Cell,
    /// Its cell in each of the model's columns.
    #[serde(serialize_with = "as_object")]
    pub cells: Vec<(String, Cell)>,
}

fn as_object<S: Serializer>(cells: &[(String, Cell)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(cells.iter().map(|(column, cell)| (column, cell)))
}

impl Cases {
    /// Up to `most` rows, spread evenly. `rows` has each one's place in its table.
    pub fn sample(x: &Matrix, y: &[f64], rows: &[u32], most: usize) -> Self {
        let sample = spread_sample(x.rows(), most);
        let (y, rows) = sample.iter().map(|&at| (y[at as usize], rows[at as usize])).unzip();
        Self { x: x.select(&sample), y, rows }
    }

    /// Checks ones that came from a file.
    pub fn validate(&self, signature: &Signature) -> Result<()> {
        let fits = self.x.columns() == signature.features.len()
            && [self.y.len(), self.rows.len()] == [self.x.rows(); 2];
        intact(fits, "its cases do not fit its columns")
    }
}

/// Gower's distance, with numbers as ranks among the usual values.
pub(crate) struct Ruler {
    features: Vec<Feature>,
    /// Each column of text, with its features and its weight. Texts are apart by their cosine.
    texts: Vec<(usize, Range<usize>, f64)>,
}

fn cosine_distance((a, a_cells): (&[u32], &[f64]), (b, b_cells): (&[u32], &[f64])) -> f64 {
    let length = |cells: &[f64]| cells.iter().map(|cell| cell * cell).sum::<f64>().sqrt();
    let (shorter, longer) = if a.len() < b.len() {
        ((a, a_cells), Row::Sparse(b, b_cells))
    } else {
        ((b, b_cells), Row::Sparse(a, a_cells))
    };
    let product: f64 =
        shorter.0.iter().zip(shorter.1).map(|(&at, cell)| cell * longer.get(at as usize)).sum();
    match length(a_cells) * length(b_cells) {
        0.0 => f64::from(a.len() != b.len()),
        lengths => (1.0 - product / lengths).max(0.0),
    }
}

/// A column that counts, or one part of a date that does.
struct Feature {
    column: usize,
    at: usize,
    weight: f64,
    /// For a number, its usual values in order.
    usual: Option<Vec<f64>>,
}

impl Ruler {
    pub fn new(explainer: &Explainer, weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let (texts, others): (Vec<_>, Vec<_>) = weights
            .iter()
            .enumerate()
            .filter(|own| *own.1 > 0.0)
            .partition(|own| explainer.is_text(own.0));
        let texts = texts
            .into_iter()
            .map(|(at, weight)| (at, explainer.columns[at].clone(), weight / total));
        let features = others.into_iter().flat_map(|(column, weight)| {
            let parts = explainer.columns[column].clone();
            let weight = weight / total / parts.len() as f64;
            parts.map(move |at| {
                let values = explainer.background.rows.iter().map(|row| row.get(at));
                let mut usual: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
                usual.sort_by(f64::total_cmp);
                Feature {
                    column,
                    at,
                    weight,
                    usual: (!explainer.input(column).is_nominal()).then_some(usual),
                }
            })
        });
        Self { features: features.collect(), texts: texts.collect() }
    }

    /// The share of the usual values below a value, rising smoothly between them.
    fn rank(usual: &[f64], value: f64) -> f64 {
        let (below, up_to) =
            (usual.partition_point(|&v| v < value), usual.partition_point(|&v| v <= value));
        let place = match (below.checked_sub(1), usual.get(below)) {
            (Some(before), Some(next)) if below == up_to => {
                below as f64 - 0.5
                    + (value / 2.0 - usual[before] / 2.0) / (next / 2.0 - usual[before] / 2.0)
            }
            _ => (below + up_to) as f64 / 2.0,
        };
        place / usual.len().max(1) as f64
    }

    /// How far apart two values of a column are, from 0 to 1.
    pub fn step(&self, column: usize, a: f64, b: f64) -> f64 {
        let at = self.features.partition_point(|own| own.column < column);
        Self::between(self.features.get(at).and_then(|own| own.usual.as_deref()), a, b)
    }

    fn between(usual: Option<&[f64]>, a: f64, b: f64) -> f64 {
        match usual {
            Some(usual) if !a.is_nan() && !b.is_nan() => {
                (Self::rank(usual, a) - Self::rank(usual, b)).abs()
            }
            _ => f64::from(a != b && !(a.is_nan() && b.is_nan())),
        }
    }

    /// The distance of each of some rows from the one whose columns come from these sources.
    pub fn distances<'a>(&self, source: impl Fn(usize) -> Row<'a>, x: &Matrix) -> Vec<f64> {
        let own: Vec<f64> =
            self.features.iter().map(|own| source(own.column).get(own.at)).collect();
        let texts = Vec::from_iter(self.texts.iter().map(|own| source(own.0).within(&own.1)));
        let distance = |row: Row| {
            let apart = self.texts.iter().zip(&texts);
            let apart = apart
                .map(|((_, terms, weight), own)| weight * cosine_distance(*own, row.within(terms)));
            let gap = |(Feature { at, weight, usual, .. }, &own): (&Feature, &f64)| {
                weight * Self::between(usual.as_deref(), own, row.get(*at))
            };
            self.features.iter().zip(&own).map(gap).chain(apart).sum()
        };
        (0..x.rows()).into_par_iter().with_min_len(1024).map(|row| distance(x.row(row))).collect()
    }
}

impl Explainer<'_> {
    /// The `count` cases nearest to a row, other than the one at the place `itself`.
    pub(crate) fn nearest(
        &self,
        row: Row,
        ruler: &Ruler,
        cases: &Cases,
        itself: Option<usize>,
        count: usize,
    ) -> Vec<Case> {
        let distances = ruler.distances(|_| row, &cases.x);
        let mut order: Vec<usize> = (0..distances.len()).filter(|&at| Some(at) != itself).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let case = |at: usize| {
            let (y, classes) = (cases.y[at], &self.pipeline.target.classes);
            let cell =
                |column| (self.input(column).column.clone(), self.cell(cases.x.row(at), column));
            Case {
                row: cases.rows[at] as usize + 1,
                distance: distances[at],
                target: match self.task() {
                    _ if !y.is_finite() => Cell::Missing,
                    Task::Regression => Cell::Number(y),
                    Task::Classes(_) => {
                        classes.get(y as usize).cloned().map_or(Cell::Missing, Cell::Label)
                    }
                },
                cells: (0..self.columns.len()).map(cell).collect(),
            }
        };
        order.into_iter().take(count).map(case).collect()
    }
}
