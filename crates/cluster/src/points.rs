//! Rows of finite numbers, which every method takes, and their single-precision copies.

use gumption_core::{Result, Run, ensure, random::Rng, vectorized};
use gumption_model::Matrix;
use gumption_numeric::{
    neighbours::{Index, Metric, Neighbour},
    panels::{Lanes, Measure, Panels, TILE},
    vector::{add_scaled, largest, sum_pairs},
};
use rayon::prelude::*;

/// The label of a row that belongs to no cluster.
pub const NOISE: u32 = u32::MAX;
/// The squares of larger numbers could overflow when they are added up.
const LARGEST: f64 = 1e140;
/// The cells that are worth a thread's while.
const STRETCH: usize = 1 << 16;

/// Borrowed points, one after another.
#[derive(Debug, Clone, Copy)]
pub struct Points<'a> {
    cells: &'a [f64],
    dimensions: usize,
    /// No cell is further from zero.
    extent: f64,
}

vectorized! {
    fn extent_of(cells: &[f64]) -> u64 {
        largest(cells).to_bits()
    }
}

impl<'a> Points<'a> {
    /// Checks that there is a point, and that every cell is a number of a workable size.
    pub fn new(cells: &'a [f64], dimensions: usize) -> Result<Self> {
        let is_whole = dimensions > 0 && cells.len().is_multiple_of(dimensions);
        ensure!(is_whole && !cells.is_empty(), Input, "there are no rows, or no columns");
        ensure!(cells.len() / dimensions < 1 << 30, Unsupported, "the limit is 2^30 rows");
        let extent = f64::from_bits(cells.par_chunks(STRETCH).map(extent_of).max().unwrap_or(0));
        let is_bad = |cell: &f64| cell.is_nan() || cell.abs() > LARGEST;
        let at = if is_bad(&extent) { cells.iter().position(is_bad) } else { None };
        let (row, column) = at.map_or((0, 0), |at| (at / dimensions + 1, at % dimensions + 1));
        ensure!(
            at.is_none(),
            Input,
            "row {row}, column {column} is {:e}; this method needs finite numbers below {LARGEST:e}",
            cells[at.unwrap_or(0)]
        );
        Ok(Self { cells, dimensions, extent })
    }

    /// The number of points.
    pub fn count(self) -> usize {
        self.cells.len() / self.dimensions
    }

    /// The coordinates of each.
    pub fn dimensions(self) -> usize {
        self.dimensions
    }

    /// All their coordinates.
    pub fn cells(self) -> &'a [f64] {
        self.cells
    }

    /// One point.
    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [f64] {
        &self.cells[row * self.dimensions..][..self.dimensions]
    }

    /// The points in order.
    pub fn rows(self) -> std::slice::ChunksExact<'a, f64> {
        self.cells.chunks_exact(self.dimensions)
    }

    pub(crate) fn matrix(self) -> Result<Matrix<'a>> {
        Matrix::dense(self.count(), self.dimensions, self.cells)
    }

    /// At most so many of the first.
    pub(crate) fn first(self, count: usize) -> Self {
        Self { cells: &self.cells[..count.min(self.count()) * self.dimensions], ..self }
    }

    /// Other cells that lie among these, such as a selection or some means.
    pub(crate) fn among(self, cells: &[f64]) -> Points<'_> {
        Points { cells, dimensions: self.dimensions, extent: self.extent }
    }

    /// A copy of some of them.
    pub(crate) fn select(self, rows: &[u32]) -> Vec<f64> {
        let mut cells = Vec::with_capacity(rows.len() * self.dimensions);
        rows.iter().for_each(|&row| cells.extend_from_slice(self.row(row as usize)));
        cells
    }

    pub(crate) fn mean(self) -> Vec<f64> {
        let mut mean = vec![0.0; self.dimensions];
        self.rows().for_each(|row| add_scaled(&mut mean, 1.0, row));
        mean.iter().map(|sum| sum / self.count() as f64).collect()
    }

    pub(crate) fn require_dimensions(self, wanted: usize) -> Result<()> {
        let found = self.dimensions;
        ensure!(found == wanted, Input, "there are {found} columns, and the model has {wanted}");
        Ok(())
    }

    pub(crate) fn require_room_for(self, clusters: usize) -> Result<()> {
        let rows = self.count();
        ensure!(clusters > 0, Usage, "the number of clusters must be 1 or more");
        ensure!(clusters <= rows, Input, "too few rows for {clusters} clusters: n_samples={rows}");
        Ok(())
    }

    /// Checks that any weights are one for each point, and not negative or all zero.
    pub fn check_weights(self, weights: Option<&[f64]>) -> Result<()> {
        let Some(weights) = weights else { return Ok(()) };
        let (rows, count) = (self.count(), weights.len());
        ensure!(count == rows, Input, "there are {rows} rows but {count} weights");
        let bad = weights.iter().position(|weight| !(0.0..LARGEST).contains(weight));
        let row = bad.unwrap_or(0) + 1;
        ensure!(bad.is_none(), Input, "the weight in row {row} is not a number of zero or more");
        ensure!(weights.iter().any(|&weight| weight > 0.0), Input, "every weight is zero");
        Ok(())
    }

    /// The `k` nearest of these points to each query, or all of them if there are fewer.
    pub(crate) fn neighbours(self, queries: Points, k: usize, run: &Run) -> Result<Vec<Neighbour>> {
        let index = Index::new(self.cells, self.dimensions, Metric::Euclidean, run)?;
        let batch = (400_000_000 / self.cells.len()).clamp(6, 480) * self.dimensions;
        let search = |queries| run.check().map(|()| index.search(self.cells, queries, k));
        Ok(queries.cells.par_chunks(batch).map(search).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// The square of the distance between two points.
#[inline(always)]
pub fn squared(a: &[f64], b: &[f64]) -> f64 {
    let term = |a: f64, b: f64| (a - b) * (a - b);
    if a.len() < 16 {
        a.iter().zip(b).map(|(&a, &b)| term(a, b)).sum()
    } else {
        sum_pairs(a, b, term)
    }
}

/// `wanted` different numbers below `count`, or all of them, in random order.
pub fn draw(count: usize, wanted: usize, rng: &mut impl Rng) -> Vec<u32> {
    // A shuffle that stores only the places it has touched.
    let mut moved = std::collections::HashMap::with_capacity(wanted.min(count));
    let next = |at: u32| {
        let from = rng.random_range(at..count as u32);
        let own = moved.get(&at).copied().unwrap_or(at);
        moved.insert(from, own).unwrap_or(from)
    };
    (0..wanted.min(count) as u32).map(next).collect()
}

/// Numbers labels by their first appearance, and returns how many there are.
pub fn renumber(labels: &mut [u32]) -> usize {
    let mut labelled: Vec<&mut u32> = labels.iter_mut().filter(|own| **own != NOISE).collect();
    let bound = labelled.iter().map(|label| **label as usize + 1).max().unwrap_or(0);
    let (mut numbers, mut count) = (vec![NOISE; bound], 0);
    for label in &mut labelled {
        let number = &mut numbers[**label as usize];
        if *number == NOISE {
            (*number, count) = (count, count + 1);
        }
        **label = *number;
    }
    count as usize
}

/// Moves and scales points to where single precision serves them best.
#[derive(Debug, Clone)]
pub struct Narrowing {
    pub origin: Vec<f64>,
    pub scale: f64,
}

impl Narrowing {
    /// One that is centred on some points, and has room for others too.
    pub fn new(about: Points, others: Points) -> Self {
        let sample: Vec<&[f64]> = about.rows().step_by(about.count().div_ceil(31)).collect();
        let median = |j: usize| {
            let mut cells: Vec<f64> = sample.iter().map(|row| row[j]).collect();
            *cells.select_nth_unstable_by(sample.len() / 2, f64::total_cmp).1
        };
        let scale = 1e12 / about.extent.max(others.extent).max(1e-140);
        Self { origin: (0..about.dimensions).map(median).collect(), scale }
    }

    #[inline(always)]
    pub fn apply<'a>(&'a self, row: &'a [f64]) -> impl ExactSizeIterator<Item = f32> + 'a {
        row.iter().zip(&self.origin).map(|(cell, origin)| ((cell - origin) * self.scale) as f32)
    }

    pub fn rows<'a>(&self, rows: impl Iterator<Item = &'a [f64]>) -> Vec<f32> {
        let mut cells = Vec::with_capacity(rows.size_hint().0 * self.origin.len());
        rows.for_each(|row| cells.extend(self.apply(row)));
        cells
    }

    pub fn panels<'a>(&self, rows: impl ExactSizeIterator<Item = &'a [f64]>) -> Panels {
        Panels::new(self.origin.len(), rows.map(|row| self.apply(row)))
    }

    /// Bounds on the error of a narrowed distance from one of these points: as a share of the
    /// distance, and beyond that.
    pub fn error<'a>(&self, rows: impl Iterator<Item = &'a [f64]>) -> (f32, f32) {
        let furthest = rows.map(|row| squared(row, &self.origin)).fold(0.0, f64::max).sqrt();
        let share = (self.origin.len() + 8) as f32 * f32::EPSILON;
        (share, 2.0 * f32::EPSILON * (furthest * self.scale) as f32 + 1e-15)
    }
}

/// Adds rows of zeros where a whole tile is measured faster than its part.
pub fn fill_tile(rows: &mut Vec<f32>, dimensions: usize) {
    let count = rows.len() / dimensions;
    if count % TILE > 1 {
        rows.resize(count.next_multiple_of(TILE) * dimensions, 0.0);
    }
}

/// Measures each of `rows` against the points of some panels.
pub fn measure<'a>(
    panels: &Panels,
    what: Measure,
    rows: &[f32],
    dimensions: usize,
    room: &'a mut Vec<Lanes>,
) -> &'a [Lanes] {
    let count = rows.len() / dimensions * panels.count();
    if room.len() < count {
        room.resize(count, Lanes::default());
    }
    panels.measure(what, rows, room);
    &room[..count]
}
