//! The kernels against plain loops, brute force and known minima.

use gumption_core::{
    Result, Run,
    random::{self, Rng},
};
use gumption_numeric::{
    Cholesky, View, add_product,
    lbfgs::{Lbfgs, Objective},
    neighbours::{Index, Metric},
    vector,
};

fn noise(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = random::generator(seed);
    (0..count).map(|_| rng.random_range(-1.0..1.0)).collect()
}

fn plain_dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn vector_functions_match_the_standard_library() {
    for step in -69_000..69_000 {
        let (x, y) = (f64::from(step) / 100.0, (f64::from(step) / 100.0).exp());
        assert!((vector::exp(x) / y - 1.0).abs() < 1e-15, "exp({x})");
        assert!((vector::ln(y) - y.ln()).abs() <= 1e-15 * x.abs(), "ln({y})");
    }
    for length in 0..70 {
        let (a, b) = (noise(length, 1), noise(length, 2));
        assert!((vector::dot(&a, &b) - plain_dot(&a, &b)).abs() < 1e-13);
    }
}

#[test]
fn products_respect_strides_and_transposes() {
    let (left, right, start) = (noise(7 * 9, 1), noise(11 * 5, 2), noise(7 * 13, 3));
    let mut out = start.clone();
    add_product(
        &mut out,
        13,
        -2.0,
        View::strided(&left, 7, 5, 9),
        View::new(&right, 11, 5).transposed(),
    );
    for (at, (out, start)) in out.iter().zip(start).enumerate() {
        let (i, j) = (at / 13, at % 13);
        let product = if j < 11 { plain_dot(&left[i * 9..][..5], &right[j * 5..]) } else { 0.0 };
        assert!((out - (start - 2.0 * product)).abs() < 1e-13);
    }
}

#[test]
#[should_panic = "too few cells"]
fn a_view_cannot_reach_past_its_cells() {
    View::strided(&[0.0f32; 10], 3, 3, 4);
}

#[test]
fn cholesky_solves_regular_and_singular_systems() -> Result<()> {
    for (size, copied) in [(1, None), (20, None), (100, None), (70, Some(40))] {
        let mut columns: Vec<_> = (0..size).map(|j| noise(2 * size, j as u64)).collect();
        copied.into_iter().for_each(|j: usize| columns[j] = columns[3].clone());
        let matrix: Vec<f64> =
            columns.iter().flat_map(|a| columns.iter().map(|b| plain_dot(a, b))).collect();
        let times = |x: &[f64]| Vec::from_iter(matrix.chunks(size).map(|row| plain_dot(row, x)));
        let (b, factor) =
            (times(&noise(size, 999)), Cholesky::new(matrix.clone(), size, &Run::default())?);
        let mut x = b.clone();
        factor.solve(&mut x);
        assert!(times(&x).iter().zip(&b).all(|(found, b)| (found - b).abs() < 1e-10));
        assert!(factor.dependent().eq(copied));
    }
    Ok(())
}

struct Function(fn(&[f64], &mut [f64]) -> f64);

impl Objective for Function {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        Ok(self.0(x, gradient))
    }
}

const SEARCH: Lbfgs = Lbfgs { tolerance: 1e-9, least_gain: 0.0, max_iterations: 1000, l1: &[] };

#[test]
fn lbfgs_finds_the_floor_of_rosenbrocks_valley() -> Result<()> {
    let mut valley = Function(|x, gradient| {
        let side = x[1] - x[0] * x[0];
        gradient.copy_from_slice(&[-400.0 * x[0] * side - 2.0 * (1.0 - x[0]), 200.0 * side]);
        100.0 * side * side + (1.0 - x[0]).powi(2)
    });
    let mut x = [-1.2, 1.0];
    assert!(!Lbfgs { max_iterations: 3, ..SEARCH }.minimise(&mut valley, &mut x)?.converged);
    assert!(SEARCH.minimise(&mut valley, &mut x)?.converged);
    assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-6), "{x:?}");
    Ok(())
}

#[test]
fn lbfgs_with_an_l1_penalty_thresholds() -> Result<()> {
    let mut bowl = Function(|x, gradient| {
        gradient.copy_from_slice(&[x[0] - 3.0, x[1] - 0.5, x[2] + 2.0]);
        plain_dot(gradient, gradient) / 2.0
    });
    let mut x = [-1.0, 1.0, 1.0];
    Lbfgs { l1: &[1.0, 1.0, 0.0], ..SEARCH }.minimise(&mut bowl, &mut x)?;
    assert!((x[0] - 2.0).abs() < 1e-7 && x[1] == 0.0 && (x[2] + 2.0).abs() < 1e-7, "{x:?}");
    Ok(())
}

#[test]
fn neighbours_are_those_of_brute_force() -> Result<()> {
    assert!(Index::uses_tree(1100, 3) && !Index::uses_tree(300, 37));
    // Plain; full of ties; far from the origin; tight clusters that single precision cannot part.
    let shapes: [fn(f64) -> f64; 4] =
        [|v| v, |v| (2.0 * v).round(), |v| 1e9 + v, |v| 1e4 * v.signum() + 1e-4 * v];
    for (count, dimensions) in [(1, 1), (3, 2), (400, 1), (1100, 3), (100, 3), (300, 37)] {
        for (shape, metric) in
            shapes.iter().flat_map(|s| [(s, Metric::Euclidean), (s, Metric::Manhattan)])
        {
            let points: Vec<f64> = noise(count * dimensions, 1).into_iter().map(shape).collect();
            let mut queries: Vec<f64> = noise(15 * dimensions, 2).into_iter().map(shape).collect();
            queries[0] = 1e60;
            let found = Index::new(&points, dimensions, metric, &Run::default())?
                .search(&points, &queries, 7);
            assert_eq!(found.len(), 15 * count.min(7));
            for (query, found) in queries.chunks(dimensions).zip(found.chunks(count.min(7))) {
                let distances = points.chunks(dimensions).map(|point| {
                    let gaps: Vec<f64> =
                        point.iter().zip(query).map(|(a, b)| (a - b).abs()).collect();
                    if metric == Metric::Manhattan {
                        gaps.iter().sum()
                    } else {
                        plain_dot(&gaps, &gaps).sqrt()
                    }
                });
                let mut ranked: Vec<(u32, f64)> = (0..).zip(distances).collect();
                ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
                for (found, (index, distance)) in found.iter().zip(ranked) {
                    assert_eq!(found.index, index, "{count} by {dimensions}, {metric:?}");
                    assert!((found.distance - distance).abs() <= 1e-12 * distance);
                }
            }
        }
    }
    Ok(())
}
