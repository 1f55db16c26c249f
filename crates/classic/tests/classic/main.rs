//! Tests of the classic learners.

mod contract;
mod optimality;
mod raw_tables;
mod scikit_learn;

use gumption_core::{
    Run,
    random::{self, Rng},
};
use gumption_model::{Dataset, Feature, Fold, Learner, Matrix, Signature, Task};

fn numbers(cells: Vec<f64>, y: Vec<f64>, task: Task) -> Dataset<'static> {
    let columns = cells.len() / y.len();
    let x = Matrix::dense(y.len(), columns, cells).unwrap();
    Dataset::new(x, y, Signature { features: vec![Feature::Number; columns], task }).unwrap()
}

/// A noisy linear signal in columns of which the share `density` is not zero, with uneven weights.
fn generated(rows: usize, columns: usize, density: f64, task: Task) -> Dataset<'static> {
    let mut rng = random::generator(3);
    let cells = (0..rows * columns)
        .map(|_| f64::from(rng.random_bool(density)) * rng.random_range(-1.0..3.0));
    let cells: Vec<f64> = cells.collect();
    let y = cells.chunks(columns).map(|row| {
        let signal = row[0] - row[1] + row[2] / 2.0 + random::normal(&mut rng);
        let last = (task.outputs() - 1) as f64;
        if task == Task::Regression {
            signal
        } else {
            (signal + last / 2.0).round().clamp(0.0, last)
        }
    });
    let y = y.collect();
    let mut data = numbers(cells, y, task);
    if density < 1.0 {
        data.x = data.x.to_sparse();
    }
    data.weighted((0..rows).map(|row| 0.5 + (row % 3) as f64).collect()).unwrap()
}

/// Fits on every row.
fn fit<L: Learner>(learner: L, data: &Dataset) -> L::Model {
    learner.check(&data.shape(data.rows(), 1.0)).unwrap();
    learner.fit(&Fold::new(data, &data.weighty_rows(), &[]), &Run::seeded(0)).unwrap().model
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "value {at} is {found}, not {expected}");
    }
}
