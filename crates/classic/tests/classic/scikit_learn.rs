//! Values computed by scikit-learn 1.9 on a table of forty weighted rows.

use gumption_classic::{Preprocess::Off, *};
use gumption_model::{Dataset, Feature, Learner, Matrix, Predictor, Task, predict_all};

use crate::{assert_close, fit, numbers};

const NUMBER: Task = Task::Regression;
const TWO: Task = Task::Classes(2);
const THREE: Task = Task::Classes(3);

fn table(task: Task) -> Dataset<'static> {
    let cell = |i: u32, j: u32| f64::from((i * (j + 3) * 7 + j * j * 5 + i * i) % 43) / 8.0;
    let target = |i| {
        let y = cell(i, 0) - 2.0 * cell(i, 1) + 0.3 * cell(i, 2) + f64::from(i * i % 7) / 2.0;
        match task {
            NUMBER => y,
            TWO => f64::from(y > 0.0),
            _ => f64::from(y > -2.0) + f64::from(y > 2.0),
        }
    };
    let cells = (0..40).flat_map(|i| [0, 1, 2].map(|j| cell(i, j))).collect();
    let weights = (0..40).map(|i| f64::from(1 + i % 3)).collect();
    numbers(cells, (0..40).map(target).collect(), task).weighted(weights).unwrap()
}

fn query() -> Matrix<'static> {
    Matrix::dense(1, 3, vec![1.0, 2.0, 3.0]).unwrap()
}

#[track_caller]
fn has_coefficients(learner: impl Learner<Model = LinearModel>, task: Task, expected: &[f64]) {
    let mut data = table(task);
    for x in [data.x.clone(), data.x.to_sparse()] {
        data.x = x;
        let model = fit(learner.clone(), &data);
        assert!(model.converged());
        assert_close(&[model.coefficients(), model.intercepts()].concat(), expected, 2e-5);
    }
}

#[track_caller]
fn predicts(model: impl Predictor, expected: &[f64]) {
    assert_close(&predict_all(&model, &query(), expected.len()), expected, 1e-5);
}

#[test]
fn least_squares() {
    has_coefficients(
        Linear { preprocess: Off, ..Linear::default() },
        NUMBER,
        &[0.974231, -1.968639, 0.254288, 1.054051],
    );
    let ridge = Ridge { alpha: Some(30.0), preprocess: Off, ..Ridge::default() };
    has_coefficients(ridge, NUMBER, &[0.831720, -1.694112, 0.236008, 0.550396]);
    let net = |alpha, l1_ratio, fit_intercept| ElasticNet {
        alpha: Some(alpha),
        l1_ratio,
        fit_intercept,
        preprocess: Off,
        tolerance: 1e-10,
        ..ElasticNet::default()
    };
    has_coefficients(net(0.8, 0.7, true), NUMBER, &[0.659616, -1.577658, 0.036216, 1.005425]);
    has_coefficients(net(0.3, 1.0, false), NUMBER, &[0.977454, -1.667246, 0.249771, 0.0]);
}

#[test]
fn logistic_regression() {
    let logistic = |c, l1_ratio| Logistic {
        c: Some(c),
        l1_ratio,
        preprocess: Off,
        tolerance: 1e-9,
        ..Logistic::default()
    };
    has_coefficients(logistic(0.5, 0.0), TWO, &[0.607427, -1.683745, -0.096718, 1.921399]);
    has_coefficients(logistic(0.1, 0.8), TWO, &[0.044687, -0.980450, 0.0, 1.412807]);
    has_coefficients(
        logistic(0.5, 0.0),
        THREE,
        &[
            -0.857071, 0.053615, 0.803457, 1.781509, -0.335640, -1.445869, -0.861006, 0.151832,
            0.709174, 0.119166, 1.973336, -2.092502,
        ],
    );
}

#[test]
fn linear_machines() {
    let squared = LinearSvm {
        c: Some(0.3),
        epsilon: 0.4,
        preprocess: Off,
        tolerance: 1e-9,
        max_iterations: 100_000,
        ..LinearSvm::default()
    };
    let hinge = LinearSvm { loss: SvmLoss::Hinge, ..squared.clone() };
    has_coefficients(
        squared.clone(),
        THREE,
        &[
            -0.381749, 0.139148, 0.257484, 0.721295, -0.423047, -0.752438, -0.380445, 0.215109,
            0.274418, -0.408629, 0.278277, -0.930465,
        ],
    );
    has_coefficients(squared.clone(), NUMBER, &[0.993479, -1.893053, 0.295346, 0.734683]);
    has_coefficients(
        LinearSvm { c: Some(0.05), l1: true, ..squared },
        TWO,
        &[0.176124, -0.326876, 0.0, 0.0],
    );
    has_coefficients(hinge.clone(), NUMBER, &[0.967084, -1.841860, 0.267084, 0.594991]);
    has_coefficients(
        LinearSvm { intercept_scaling: 2.0, ..hinge },
        TWO,
        &[0.193295, -1.009967, -0.014497, 1.329810],
    );
}

#[test]
fn kernel_machines() {
    let svm = |c, kernel, gamma| RbfSvm {
        c: Some(c),
        kernel,
        gamma,
        epsilon: 0.3,
        preprocess: Off,
        tolerance: 1e-7,
        ..RbfSvm::default()
    };
    let mut values = [0.0; 3];
    let gaussian = fit(svm(2.0, Kernel::Rbf, Gamma::Scale), &table(THREE));
    gaussian.class_votes(&query(), &mut values);
    assert_close(&values, &[0.959190, 2.215276, -0.209140], 1e-5);
    gaussian.decision_values(&query(), &mut values);
    assert_close(&values, &[0.566411, -0.426902, -1.257083], 1e-5);
    let linear = fit(svm(0.2, Kernel::Linear, Gamma::Scale), &table(TWO));
    linear.decision_values(&query(), &mut values[..1]);
    assert_close(&[values[0], linear.intercepts()[0]], &[-0.540320, 1.329810], 1e-4);
    predicts(fit(svm(3.0, Kernel::Rbf, Gamma::Auto), &table(NUMBER)), &[-0.688679]);
}

#[test]
fn naive_bayes() {
    let mut data = table(THREE);
    let gaussian = GaussianNb { var_smoothing: Some(0.01), class_prior: None };
    predicts(fit(gaussian, &data), &[0.050397, 0.949603, 0.0]);
    let multinomial = MultinomialNb { alpha: 0.5, ..MultinomialNb::default() };
    predicts(fit(multinomial, &data), &[0.425787, 0.566944, 0.007270]);
    predicts(fit(ComplementNb::default(), &data), &[0.293610, 0.403537, 0.302853]);
    predicts(fit(ComplementNb { alpha: 1.0, norm: true }, &data), &[0.330175, 0.338444, 0.331381]);

    data.x =
        Matrix::dense(40, 3, Vec::from_iter(data.x.values().iter().map(|v| v.floor()))).unwrap();
    data.signature.features = vec![Feature::Category(6); 3];
    let categorical = CategoricalNb { alpha: 0.5, fit_prior: false, ..CategoricalNb::default() };
    predicts(fit(categorical, &data), &[0.066535, 0.914602, 0.018862]);
}

#[test]
fn neighbours() {
    let [mut classes, mut values] = [table(THREE), table(NUMBER)];
    (classes.weights, values.weights) = (None, None);
    let plain = |k, votes, p| Neighbours {
        k: Some(k),
        votes,
        p,
        smoothing: Some(0.0),
        relevance: 0.0,
        preprocess: Off,
    };
    predicts(fit(plain(9, Votes::Distance, 2), &classes), &[0.225764, 0.774236, 0.0]);
    predicts(fit(plain(3, Votes::Uniform, 1), &values), &[0.758333]);
}
