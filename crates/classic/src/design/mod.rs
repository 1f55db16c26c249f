//! The design matrix: a raw table turned into tame numbers, by rules fitted on the training rows.

mod column;
mod relevance;

use gumption_core::{Result, Run, check_memory, ensure, vectorized};
use gumption_model::{
    Feature, Fold, Matrix, Row, Shape, Signature,
    file::intact,
    form::{Scaling, Term},
    target_statistics::TargetStatistics,
};
use gumption_numeric::vector::largest;
use serde::{Deserialize, Serialize};

use crate::algebra::{Effort, add_row};
use column::{Column, FEW_LEVELS, Sample};
pub(crate) use relevance::relevance;

pub(crate) const LARGEST_CELL: f64 = Scaling::LARGEST;
/// The rows of a dense table from which the rules are chosen.
const SAMPLE_ROWS: usize = 50_000;
/// A design with at least this share of cells that are not zero is stored dense.
const DENSE_SHARE: f64 = 0.25;

/// How raw columns become the inputs of a model.
///
/// All but `Off` fill missing numbers and mark where they were, and give each level of a category
/// a column. Numbers that are mostly zero stay so, and are not magnified for being rare.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preprocess {
    /// Every cell is used as it is. Missing cells are refused in training, and count as zero later.
    Off,
    /// Numbers are centred and scaled.
    Standard,
    /// As `Standard`, but long tails are first drawn in logarithmically, and wild values are clipped.
    #[default]
    Robust,
    /// As `Robust`, plus piecewise-linear terms, so that each number can have its own curve.
    Additive,
    /// As `Additive`, and whole numbers that repeat also count as categories.
    Levels,
}

impl Preprocess {
    /// About how long it takes to fit the rules and build the design.
    pub(crate) fn seconds(self, shape: &Shape) -> f64 {
        let per_cell = match self {
            Self::Off => 2e-9,
            Self::Standard | Self::Robust => 3e-8,
            Self::Additive | Self::Levels => 1e-7,
        };
        2e-4 + per_cell * (shape.rows * shape.features) as f64 * (shape.density + 0.1).min(1.0)
    }

    /// The expected size of the design for a linear model.
    pub(crate) fn effort(self, shape: &Shape) -> Effort {
        let numbers = (shape.features - shape.categories) as f64;
        let (rows, categories) = (shape.rows as f64, shape.categories as f64);
        let (width, cells) = match self {
            Self::Off | Self::Standard | Self::Robust => (1.0, 1.0),
            Self::Additive => (1.0 + 25.0 * shape.density, 5.0),
            Self::Levels => (1.0 + (25.0 + rows / 100.0) * shape.density, 6.0),
        };
        let columns = numbers * width + (shape.levels as f64).min(rows * categories);
        let cells = numbers * cells * shape.density + categories;
        Effort {
            rows,
            columns,
            cells: if cells >= DENSE_SHARE * columns { columns } else { cells },
        }
    }
}

/// The expected number of coordinates of a row, for a model that measures distances.
pub(crate) fn dimensions(shape: &Shape) -> f64 {
    (shape.features - shape.categories + shape.levels.min(FEW_LEVELS / 2 * shape.categories)) as f64
}

/// Turns raw rows into rows of the design.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Encoder {
    width: usize,
    /// The rule for each raw column, after the first design column that it fills. Empty if cells
    /// are used as they are.
    columns: Vec<(usize, Column)>,
    /// The raw columns in which a zero has an effect, which a sparse row must also visit.
    zero_matters: Vec<u32>,
    dense: bool,
}

/// The training rows as a model sees them.
#[derive(Debug)]
pub(crate) struct Design<'a> {
    pub encoder: Encoder,
    pub x: Matrix<'a>,
    pub y: Vec<f64>,
    pub weights: Vec<f64>,
}

/// Some rows of a matrix, borrowed if they are all of it.
pub(crate) fn rows_of<'a>(x: &'a Matrix, rows: &[u32]) -> Matrix<'a> {
    if rows.iter().copied().eq(0..x.rows() as u32) { x.slice(0..x.rows()) } else { x.select(rows) }
}

vectorized! {
    /// Whether no cell is missing or huge.
    pub(crate) fn is_tame(cells: &[f64]) -> bool {
        largest(cells) <= LARGEST_CELL
    }
}

/// The same rows with missing cells as zeros and huge ones cut down.
pub(crate) fn tamed<'a>(x: &'a Matrix) -> Matrix<'a> {
    tame(x).unwrap_or_else(|| x.slice(0..x.rows()))
}

/// A tamed copy, if one is needed.
fn tame(x: &Matrix) -> Option<Matrix<'static>> {
    if is_tame(x.values()) {
        return None;
    }
    let tame =
        |cell: f64| if cell.is_nan() { 0.0 } else { cell.clamp(-LARGEST_CELL, LARGEST_CELL) };
    let mut rows = Rows::new(x.columns(), !x.is_sparse());
    for row in x.iter() {
        row.for_each(|j, cell| rows.put(j, tame(cell)));
        rows.end_row();
    }
    Some(rows.finish())
}

/// The cells of a design, row after row, with at least one column.
pub(crate) fn dense_cells<'a>(x: &'a Matrix) -> std::borrow::Cow<'a, [f64]> {
    if !x.is_sparse() && x.columns() > 0 {
        return x.values().into();
    }
    let mut cells = vec![0.0; x.rows() * x.columns().max(1)];
    cells
        .chunks_mut(x.columns().max(1))
        .zip(x.iter())
        .for_each(|(out, row)| add_row(out, 1.0, row));
    cells.into()
}

impl<'a> Design<'a> {
    /// The design for a linear model.
    pub fn new(fold: &Fold<'a>, preprocess: Preprocess, run: &Run) -> Result<Self> {
        Self::build(fold, preprocess, None, run)
    }

    /// The design for a model that measures distances: many levels become a few target statistics.
    pub fn compact(fold: &Fold<'a>, preprocess: Preprocess, run: &Run) -> Result<Self> {
        let is_wide = |&feature: &Feature| matches!(feature, Feature::Category(levels) if levels as usize > FEW_LEVELS);
        let needed =
            preprocess != Preprocess::Off && fold.data.signature.features.iter().any(is_wide);
        let statistics = needed.then(|| TargetStatistics::new(fold, &mut run.rng(0)));
        let design = Self::build(fold, preprocess, statistics, run)?;
        check_memory(
            "a dense copy of the table",
            16.0 * (design.x.rows() * design.x.columns()) as f64,
        )?;
        Ok(design)
    }

    fn build(
        fold: &Fold<'a>,
        preprocess: Preprocess,
        statistics: Option<TargetStatistics>,
        run: &Run,
    ) -> Result<Self> {
        run.check()?;
        let Fold { data, train, .. } = *fold;
        let y: Vec<f64> = train.iter().map(|&row| data.y[row as usize]).collect();
        ensure!(is_tame(&y), Unsupported, "targets beyond ±{LARGEST_CELL:e} are too large");
        let weights = train.iter().map(|&row| data.weight(row)).collect();
        let mut encoder =
            Encoder { width: 0, columns: Vec::new(), zero_matters: Vec::new(), dense: true };
        if preprocess == Preprocess::Off {
            let x = rows_of(&data.x, train);
            if !is_tame(&[data.survey().largest]) {
                refuse_wild_cells(&x, train)?;
            }
            encoder.width = x.columns();
            return Ok(Self { encoder, x, y, weights });
        }

        let stride = if data.x.is_sparse() { 1 } else { train.len().div_ceil(SAMPLE_ROWS) };
        let (mut cells_a_row, mut ordered) = (0.0, Vec::new());
        for (j, sample) in Sample::all(&data.x, train, stride, run)?.into_iter().enumerate() {
            run.check()?;
            let (column, train_values) = Column::fit(fold, j, &sample, preprocess, &statistics);
            cells_a_row += column.cells_a_row(&sample);
            ordered.extend((encoder.width..).zip(train_values));
            let mut matters = false;
            column.encode(0.0, |_, cell| matters |= cell != 0.0);
            encoder.zero_matters.extend(matters.then_some(j as u32));
            let start = encoder.width;
            encoder.width += column.width();
            encoder.columns.push((start, column));
        }
        encoder.dense = !ordered.is_empty() || cells_a_row >= DENSE_SHARE * encoder.width as f64;
        let stored = if encoder.dense { encoder.width as f64 } else { 1.5 * cells_a_row };
        check_memory("the design matrix", 16.0 * stored * train.len() as f64)?;

        let mut rows = encoder.encode_rows(&data.x, train, stored, run)?;
        // A training row must not see its own target in the statistics of its level.
        for (j, values) in ordered {
            rows.cells[j..].iter_mut().step_by(encoder.width).zip(values).for_each(|(c, v)| *c = v);
        }
        Ok(Self { encoder, x: rows.finish(), y, weights })
    }

    pub fn mean_weight(&self) -> f64 {
        self.weights.iter().sum::<f64>() / self.weights.len() as f64
    }

    /// The weighted mean of the target and its standard deviation, or 1 if it is constant.
    pub fn target_moments(&self) -> (f64, f64) {
        let total: f64 = self.weights.iter().sum();
        let pairs = self.y.iter().zip(&self.weights);
        let mean = pairs.clone().map(|(y, weight)| y * weight).sum::<f64>() / total;
        let variance = pairs.map(|(y, weight)| weight * (y - mean).powi(2)).sum::<f64>() / total;
        (mean, if variance > 0.0 { variance.sqrt() } else { 1.0 })
    }
}

fn refuse_wild_cells(x: &Matrix, rows: &[u32]) -> Result<()> {
    for (cells, row) in x.iter().zip(rows) {
        let mut wild = None;
        cells.for_each(|j, cell| wild = wild.or((!is_tame(&[cell])).then_some((j + 1, cell))));
        let (column, cell) = wild.unwrap_or_default();
        ensure!(
            wild.is_none(),
            Input,
            "row {}, column {column} is {cell:e}, which cannot be used without preprocessing",
            row + 1
        );
    }
    Ok(())
}

impl Encoder {
    /// The number of design columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether cells are used as they are.
    pub fn is_off(&self) -> bool {
        self.columns.is_empty()
    }

    /// The design rows of raw rows.
    pub fn transform<'a>(&self, x: &'a Matrix) -> Matrix<'a> {
        if self.is_off() {
            return tamed(x);
        }
        let mut rows = Rows::new(self.width, self.dense);
        x.iter().for_each(|row| self.encode(row, &mut rows));
        rows.finish()
    }

    /// The design rows of a fold's validation rows.
    pub fn held_out(&self, fold: &Fold, run: &Run) -> Result<Matrix<'static>> {
        if self.is_off() {
            let rows = fold.data.x.select(fold.validation);
            return Ok(tame(&rows).unwrap_or(rows));
        }
        Ok(self.encode_rows(&fold.data.x, fold.validation, 0.0, run)?.finish())
    }

    fn encode_rows(&self, x: &Matrix, rows: &[u32], cells_a_row: f64, run: &Run) -> Result<Rows> {
        let mut out = Rows::new(self.width, self.dense);
        out.cells.reserve((cells_a_row * rows.len() as f64) as usize);
        for block in rows.chunks(256) {
            run.check()?;
            block.iter().for_each(|&row| self.encode(x.row(row as usize), &mut out));
        }
        Ok(out)
    }

    fn encode(&self, row: Row, out: &mut Rows) {
        let mut put = |j: usize, value: f64| {
            let (start, column) = &self.columns[j];
            column.encode(value, |at, cell| out.put(start + at, cell));
        };
        if let Row::Dense(_) = row {
            row.for_each(put);
        } else {
            let mut zeros = self.zero_matters.iter().map(|&j| j as usize).peekable();
            row.for_each(|j, value| {
                while let Some(zero) = zeros.next_if(|&zero| zero <= j) {
                    if zero < j {
                        put(zero, 0.0);
                    }
                }
                put(j, value);
            });
            zeros.for_each(|zero| put(zero, 0.0));
        }
        out.end_row();
    }

    /// The weighted sum of the design's columns, given `scores` coefficients for each.
    pub fn terms(&self, coefficients: &[f64], scores: usize) -> Vec<Term> {
        if self.is_off() {
            let line = |(feature, slopes): (usize, &[f64])| Term::Line {
                feature,
                scaling: Scaling::NONE,
                slopes: slopes.to_vec(),
            };
            let columns = coefficients.chunks(scores).enumerate();
            return columns.filter(|column| largest(column.1) > 0.0).map(line).collect();
        }
        let columns = self.columns.iter().enumerate();
        let terms = |(j, (start, column)): (usize, &(usize, Column))| {
            column.terms(j, &coefficients[start * scores..], scores)
        };
        columns.flat_map(terms).collect()
    }

    pub fn validate(&self, signature: &Signature) -> Result<()> {
        let (features, mut width) = (signature.features.len(), 0);
        if self.is_off() {
            return intact(self.width == features, "its columns differ from the table's");
        }
        for (start, column) in &self.columns {
            intact(*start == width && column.is_valid(), "the encoding of a column is wrong")?;
            width += column.width();
        }
        let zeros_fit = self.zero_matters.is_sorted_by(|a, b| a < b)
            && self.zero_matters.last().is_none_or(|&j| (j as usize) < features);
        let fits = self.columns.len() == features && width == self.width && zeros_fit;
        intact(fits, "its columns differ from the table's")
    }
}

/// A matrix under construction. Cells arrive in ascending columns.
struct Rows {
    width: usize,
    dense: bool,
    cells: Vec<f64>,
    columns: Vec<u32>,
    starts: Vec<usize>,
}

impl Rows {
    fn new(width: usize, dense: bool) -> Self {
        let cells = vec![0.0; if dense { width } else { 0 }];
        Self { width, dense, cells, columns: Vec::new(), starts: vec![0] }
    }

    #[inline(always)]
    fn put(&mut self, column: usize, cell: f64) {
        if self.dense {
            let start = self.cells.len() - self.width;
            self.cells[start + column] = cell;
        } else if cell != 0.0 {
            self.columns.push(column as u32);
            self.cells.push(cell);
        }
    }

    fn end_row(&mut self) {
        self.starts.push(self.cells.len());
        if self.dense {
            self.cells.resize(self.cells.len() + self.width, 0.0);
        }
    }

    fn finish(mut self) -> Matrix<'static> {
        let rows = self.starts.len() - 1;
        let matrix = if self.dense {
            self.cells.truncate(rows * self.width);
            Matrix::dense(rows, self.width, self.cells)
        } else {
            Matrix::sparse(self.width, self.starts, self.columns, self.cells)
        };
        matrix.expect("rows are built whole and in order")
    }
}
