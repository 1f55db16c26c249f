//! Principal components of dense or sparse rows, by subspace iteration from a random start.
//!
//! Halko, Martinsson and Tropp (2011), "Finding structure with randomness". A pass takes
//! O(cells · k + columns · k²) for k components. Rows are centred without being made dense.

use gumption_core::{Result, Run, check_memory, random::Rng, vectorized};
use gumption_model::{Matrix, Row, packed};
use gumption_numeric::{Cholesky, View, add_product, vector::add_scaled};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const PASSES: usize = 5;
/// Directions beyond those that are wanted, which make those converge sooner.
const SPARE: usize = 8;
/// Sums are taken over so many fixed stripes of the rows, whatever the threads.
const STRIPES: usize = 4;

/// The directions in which some rows vary most.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axes {
    /// The mean row's place along each.
    centre: Vec<f64>,
    /// For each column, its part in each direction.
    #[serde(with = "packed")]
    parts: Vec<f32>,
}

impl Axes {
    /// At most `count` directions, and the share of the variance that lies along each.
    pub fn fit(x: &Matrix, count: usize, run: &Run) -> Result<(Self, Vec<f64>)> {
        let (columns, rows) = (x.columns(), x.rows() as f64);
        let (count, width) = (count.min(columns), (count + SPARE).min(columns));
        check_memory(
            "the principal components",
            8.0 * (STRIPES + 3) as f64 * (columns * width) as f64,
        )?;
        let mut mean = vec![0.0; columns];
        x.iter().for_each(|row| row.for_each(|j, cell| mean[j] += cell / rows));
        let rng = &mut run.rng(7);
        let mut image: Vec<f64> = (0..columns * width).map(|_| rng.random::<f64>() - 0.5).collect();
        let (mut basis, start) = (Vec::new(), run.remaining());
        for pass in 0..PASSES {
            // Rough directions are better than no time to use them.
            if pass > 1 && run.remaining() < start.map(|start| start.mul_f64(0.8)) {
                break;
            }
            basis = orthonormal(&image, width, run)?;
            image = times_covariance(x, &mean, &basis, run)?;
        }
        let (variances, turn) = eigen(cross(&basis, &image, width), width);
        let mut parts = vec![0.0; columns * count];
        add_product(
            &mut parts,
            count,
            1.0,
            View::new(&basis, columns, width),
            View::new(&turn, count, width).transposed(),
        );
        let mut axes =
            Self { centre: vec![0.0; count], parts: parts.iter().map(|&own| own as f32).collect() };
        let mut centre = vec![0.0; count];
        axes.project(Row::Dense(&mean), &mut centre);
        axes.centre = centre;
        let squares = |cells: &[f64]| cells.iter().map(|cell| cell * cell).sum::<f64>();
        let total = (squares(x.values()) / rows - squares(&mean)).max(1e-300);
        Ok((axes, variances[..count].iter().map(|own| (own / total).clamp(0.0, 1.0)).collect()))
    }

    /// The number of directions.
    pub fn count(&self) -> usize {
        self.centre.len()
    }

    /// Writes a row's place along each.
    pub fn project(&self, row: Row, out: &mut [f64]) {
        out.iter_mut().zip(&self.centre).for_each(|(out, centre)| *out = -centre);
        add_parts(&self.parts, row, out);
    }

    /// Whether one that came from a file suits rows of so many columns.
    pub fn suits(&self, columns: usize) -> bool {
        self.count() > 0
            && self.parts.len() == columns * self.count()
            && self.parts.iter().all(|part| part.abs() <= 2.0)
            && self.centre.iter().all(|own| own.abs() < 1e100)
    }
}

vectorized! {
    fn add_parts(parts: &[f32], row: Row, out: &mut [f64]) {
        row.for_each(|j, cell| {
            let parts = &parts[j * out.len()..];
            out.iter_mut().zip(parts).for_each(|(out, &part)| *out += cell * f64::from(part));
        });
    }

    /// Adds a row times its own place in the basis, measured from `centre`.
    fn add_row(row: Row, basis: &[f64], centre: &[f64], place: &mut [f64], sums: &mut [f64]) {
        let width = centre.len();
        place.iter_mut().zip(centre).for_each(|(place, centre)| *place = -centre);
        row.for_each(|j, cell| add_scaled(place, cell, &basis[j * width..]));
        row.for_each(|j, cell| add_scaled(&mut sums[j * width..], cell, place));
    }
}

fn times_covariance(x: &Matrix, mean: &[f64], basis: &[f64], run: &Run) -> Result<Vec<f64>> {
    let width = basis.len() / mean.len();
    let mut centre = vec![0.0; width];
    mean.iter()
        .zip(basis.chunks(width))
        .for_each(|(&mean, own)| add_scaled(&mut centre, mean, own));
    let stripes = (0..STRIPES).into_par_iter().map(|stripe| {
        let (mut sums, mut place) = (vec![0.0; basis.len()], vec![0.0; width]);
        for row in (stripe..x.rows()).step_by(STRIPES) {
            run.check()?;
            add_row(x.row(row), basis, &centre, &mut place, &mut sums);
        }
        Ok(sums)
    });
    let mut image = vec![0.0; basis.len()];
    for sums in stripes.collect::<Result<Vec<_>>>()? {
        add_scaled(&mut image, 1.0 / x.rows() as f64, &sums);
    }
    Ok(image)
}

/// The products of the columns of two matrices.
fn cross(left: &[f64], right: &[f64], width: usize) -> Vec<f64> {
    let (mut out, rows) = (vec![0.0; width * width], left.len() / width);
    add_product(
        &mut out,
        width,
        1.0,
        View::new(left, rows, width).transposed(),
        View::new(right, rows, width),
    );
    out
}

/// Orthonormal columns with the same span. Any that add nothing to it become zero.
fn orthonormal(columns: &[f64], width: usize, run: &Run) -> Result<Vec<f64>> {
    let once = |columns: &[f64]| {
        let whitener = Cholesky::new(cross(columns, columns, width), width, run)?.whitener();
        let (mut out, rows) = (vec![0.0; columns.len()], columns.len() / width);
        add_product(
            &mut out,
            width,
            1.0,
            View::new(columns, rows, width),
            View::new(&whitener, width, width).transposed(),
        );
        Ok(out)
    };
    // The second time removes what rounding left of the first.
    once(&once(columns)?)
}

/// The eigenvalues of a symmetric matrix from the largest down, and a row for each one's vector,
/// by Jacobi's rotations.
fn eigen(mut matrix: Vec<f64>, size: usize) -> (Vec<f64>, Vec<f64>) {
    let mut vectors: Vec<f64> =
        (0..size * size).map(|at| f64::from(at % (size + 1) == 0)).collect();
    let negligible = 1e-10 * matrix.iter().step_by(size + 1).sum::<f64>().abs();
    for _ in 0..30 {
        let mut is_diagonal = true;
        for (p, q) in (0..size).flat_map(|p| (p + 1..size).map(move |q| (p, q))) {
            if matrix[p * size + q].abs() <= negligible {
                continue;
            }
            is_diagonal = false;
            let slope = 2.0 * matrix[p * size + q] / (matrix[p * size + p] - matrix[q * size + q]);
            let (sin, cos) = (slope.atan() / 2.0).sin_cos();
            let rotate = |cells: &mut [f64], a: usize, b: usize| {
                (cells[a], cells[b]) =
                    (cos * cells[a] + sin * cells[b], cos * cells[b] - sin * cells[a]);
            };
            (0..size).for_each(|at| rotate(&mut matrix, p * size + at, q * size + at));
            (0..size).for_each(|at| rotate(&mut matrix, at * size + p, at * size + q));
            (0..size).for_each(|at| rotate(&mut vectors, p * size + at, q * size + at));
        }
        if is_diagonal {
            break;
        }
    }
    let mut pairs: Vec<_> = matrix.iter().step_by(size + 1).zip(vectors.chunks(size)).collect();
    pairs.sort_by(|a, b| b.0.total_cmp(a.0));
    (
        pairs.iter().map(|own| *own.0).collect(),
        pairs.iter().flat_map(|own| own.1).copied().collect(),
    )
}

/// Points seen along their first two principal components.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Map {
    /// The row of each point.
    pub rows: Vec<u32>,
    /// Its place across and up.
    pub places: Vec<[f64; 2]>,
    /// The share of the variance along each axis.
    pub shares: Vec<f64>,
}

impl Map {
    pub(crate) fn of(points: crate::Points, rows: Vec<u32>, run: &Run) -> Result<Self> {
        let x = points.matrix()?;
        let (axes, shares) = Axes::fit(&x, 2, run)?;
        let mut places = vec![[0.0; 2]; x.rows()];
        x.iter()
            .zip(&mut places)
            .for_each(|(row, place)| axes.project(row, &mut place[..axes.count()]));
        Ok(Self { rows, places, shares })
    }
}
