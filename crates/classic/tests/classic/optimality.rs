//! Solutions against the conditions that define them, on tables large enough for every solver.

use gumption_classic::{Preprocess::Off, *};
use gumption_model::{Dataset, Learner, Predictor, Task, predict_all};

use crate::{assert_close, fit, generated, numbers};

/// Narrow and wide, dense and sparse.
const SHAPES: [(usize, usize, f64); 5] =
    [(3000, 70, 1.0), (40, 600, 1.0), (500, 20, 0.3), (150, 900, 0.05), (700, 500, 0.02)];

/// Checks that the summed loss, whose derivative in each score is `slope(scores, y)`, balances the
/// penalty `l1·|w|₁ + l2·|w|²/2`. The intercept bears `intercept_l2`.
#[track_caller]
fn assert_stationary(
    data: &Dataset,
    model: &LinearModel,
    [l1, l2, intercept_l2]: [f64; 3],
    slope: impl Fn(&[f64], f64) -> Vec<f64>,
) {
    let (k, slopes) = (data.task().scores(), model.coefficients());
    let mut gradient: Vec<f64> = slopes.iter().map(|w| l2 * w).collect();
    gradient.extend(model.intercepts().iter().map(|b| intercept_l2 * b));
    for (row, i) in data.x.iter().zip(0..) {
        let mut scores = model.intercepts().to_vec();
        row.for_each(|j, cell| (0..k).for_each(|c| scores[c] += cell * slopes[j * k + c]));
        for (c, slope) in slope(&scores, data.y[i as usize]).into_iter().enumerate() {
            row.for_each(|j, cell| gradient[j * k + c] += data.weight(i) * slope * cell);
            gradient[slopes.len() + c] += data.weight(i) * slope;
        }
    }
    for (at, gradient) in gradient.into_iter().enumerate() {
        let excess = match slopes.get(at) {
            Some(0.0) => gradient.abs() - l1,
            Some(&w) => (gradient + l1.copysign(w)).abs(),
            None => gradient.abs(),
        };
        assert!(excess < 1e-6 * data.rows() as f64, "coefficient {at} is off by {excess}");
    }
    assert!(model.converged());
}

#[test]
fn squared_error_solvers_reach_the_minimum() {
    let error = |scores: &[f64], y| vec![scores[0] - y];
    for (rows, columns, density) in SHAPES {
        let data = generated(rows, columns, density, Task::Regression);
        assert_stationary(
            &data,
            &fit(Linear { preprocess: Off, fit_intercept: true }, &data),
            [0.0; 3],
            error,
        );
        let ridge =
            Ridge { alpha: Some(3.0), preprocess: Off, tolerance: 1e-9, ..Ridge::default() };
        assert_stationary(&data, &fit(ridge, &data), [0.0, 3.0, 0.0], error);
        let total: f64 = data.weights.iter().flatten().sum();
        for l1_ratio in [0.0, 0.5, 1.0] {
            let alpha = Some(4.0 / total);
            let net = ElasticNet {
                alpha,
                l1_ratio,
                preprocess: Off,
                tolerance: 1e-9,
                ..ElasticNet::default()
            };
            assert_stationary(
                &data,
                &fit(net, &data),
                [4.0 * l1_ratio, 4.0 - 4.0 * l1_ratio, 0.0],
                error,
            );
        }
    }
}

#[test]
fn least_squares_takes_the_shortest_of_equal_solutions() {
    // The second column is twice the first and the third is constant.
    let cells = (0..20).flat_map(|i| [f64::from(i), f64::from(2 * i), 0.1]).collect();
    let data = numbers(cells, (0..20).map(|i| f64::from(5 * i + 1)).collect(), Task::Regression);
    let model = fit(Linear { preprocess: Off, fit_intercept: true }, &data);
    assert_close(
        &[model.coefficients(), model.intercepts()].concat(),
        &[1.0, 2.0, 0.0, 1.0],
        1e-10,
    );
    let wide = numbers(vec![1.0, 2.0, 2.0], vec![18.0], Task::Regression);
    let model = fit(Linear { preprocess: Off, fit_intercept: false }, &wide);
    assert_close(model.coefficients(), &[2.0, 4.0, 4.0], 1e-10);
}

#[test]
fn logistic_regression_reaches_the_minimum() {
    let slope = |scores: &[f64], y: f64| match scores {
        [score] => vec![1.0 / (1.0 + (-score).exp()) - y],
        _ => {
            let total: f64 = scores.iter().map(|score| score.exp()).sum();
            (0..).zip(scores).map(|(c, s)| s.exp() / total - f64::from(f64::from(c) == y)).collect()
        }
    };
    for ((rows, columns, density), classes) in SHAPES.into_iter().zip([3, 2, 10, 3, 2]) {
        let data = generated(rows, columns, density, Task::Classes(classes));
        for l1_ratio in [0.0, 0.75] {
            let (tolerance, max_iterations) = (1e-7, 2000);
            let logistic = Logistic {
                c: Some(1.0),
                l1_ratio,
                preprocess: Off,
                fit_intercept: true,
                tolerance,
                max_iterations,
            };
            assert_stationary(&data, &fit(logistic, &data), [l1_ratio, 1.0 - l1_ratio, 0.0], slope);
        }
    }
}

#[test]
fn the_squared_hinge_is_minimised_in_the_primal_and_the_dual() {
    for (rows, columns, density) in SHAPES {
        let data = generated(rows, columns, density, Task::Classes(2));
        let svm =
            LinearSvm { c: Some(0.1), preprocess: Off, tolerance: 1e-7, ..LinearSvm::default() };
        assert_stationary(&data, &fit(svm, &data), [0.0, 10.0, 10.0], |scores, y| {
            let sign = 2.0 * y - 1.0;
            vec![-2.0 * sign * (1.0 - sign * scores[0]).max(0.0)]
        });
    }
}

#[test]
fn kernel_machines_meet_the_karush_kuhn_tucker_conditions() {
    // The small cache forces rows out, and thirty columns make shrinking reuse cached ones.
    for (task, columns, cache_size) in
        [(Task::Classes(2), 4, 0.02), (Task::Classes(2), 30, 200.0), (Task::Regression, 4, 200.0)]
    {
        let (data, c, gamma) =
            (generated(900, columns, 1.0, task), 20.0, 0.4 / (columns * columns) as f64);
        let svm = RbfSvm {
            c: Some(c),
            gamma: Gamma::Value(gamma),
            preprocess: Off,
            cache_size,
            ..RbfSvm::default()
        };
        let model = fit(svm, &data);
        let (machine, mut multipliers) = (&model.machines()[0], vec![0.0; data.rows()]);
        for (&at, &multiplier) in machine.vectors.iter().zip(&machine.multipliers) {
            multipliers[model.support_rows()[at as usize] as usize] = multiplier;
        }
        assert!(machine.converged && multipliers.iter().sum::<f64>().abs() < 1e-8);
        let rows: Vec<&[f64]> = data.x.values().chunks(columns).collect();
        assert_close(
            &model.support_vectors()[..columns],
            rows[model.support_rows()[0] as usize],
            1e-6,
        );
        for (i, (row, &own)) in rows.iter().zip(&multipliers).enumerate() {
            let kernel = |other: &[f64]| {
                (-gamma * row.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f64>()).exp()
            };
            let value: f64 =
                rows.iter().zip(&multipliers).map(|(other, m)| m * kernel(other)).sum();
            let bound = c * data.weight(i as u32);
            let (target, epsilon, low, high) = match task {
                Task::Regression => (data.y[i], 0.1, -bound, bound),
                _ => (2.0 * data.y[i] - 1.0, 0.0, (data.y[i] - 1.0) * bound, data.y[i] * bound),
            };
            let error = target - value - model.intercepts()[0];
            assert!((low..=high).contains(&own));
            assert!(
                own == high || error <= 3e-3 + if own >= 0.0 { epsilon } else { -epsilon },
                "row {i}"
            );
            assert!(
                own == low || -error <= 3e-3 + if own <= 0.0 { epsilon } else { -epsilon },
                "row {i}"
            );
        }
    }
}

#[test]
fn a_row_is_predicted_alike_alone_and_in_a_batch() {
    fn check(learner: impl Learner) {
        let data = generated(600, 21, 1.0, Task::Classes(4));
        let (model, mut alone) = (fit(learner, &data), vec![0.0; 4 * data.rows()]);
        for (row, out) in alone.chunks_mut(4).enumerate() {
            model.predict(&data.x.slice(row..row + 1), out);
        }
        assert_close(&alone, &predict_all(&model, &data.x, 4), 1e-12);
    }
    check(Logistic::default());
    check(RbfSvm::default());
    check(GaussianNb::default());
    check(Neighbours::default());
}

#[test]
fn a_sparse_model_finds_the_true_columns_and_does_not_shrink_them() {
    for density in [1.0, 0.2] {
        let data = generated(3000, 60, density, Task::Regression);
        let model = fit(SparseLinear { max_terms: 3, ..SparseLinear::default() }, &data);
        let form = gumption_model::Predictor::form(&model).unwrap();
        let at = |cells: &[f64]| form.outputs(gumption_model::Row::Dense(cells))[0];
        let slope = |j| at(&Vec::from_iter((0..60).map(|i| f64::from(i == j)))) - at(&[0.0; 60]);
        let slopes: Vec<f64> = (0..60).map(slope).collect();
        assert_close(&slopes[..3], &[1.0, -1.0, 0.5], 0.08);
        assert_close(&slopes[3..], &[0.0; 57], 0.0);
    }
}
