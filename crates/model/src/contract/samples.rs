//! Generated tables with a known signal, and tables made to be awkward.

use gumption_core::random::{self, Rng};

use crate::{Dataset, Feature, Matrix, Signature, Task};

fn dataset(features: Vec<Feature>, task: Task, cells: Vec<f64>, y: Vec<f64>) -> Dataset<'static> {
    let x = Matrix::dense(y.len(), features.len(), cells).expect("the cells fill the rows");
    Dataset::new(x, y, Signature { features, task }).expect("the sample is valid")
}

/// Four numbers and two categories, none negative, that any method can learn something from.
///
/// The target rises with column 0 and falls with column 1; column 2 has missing cells, column 3
/// is mostly zero, column 4 has three levels that matter and column 5 has forty that do not.
pub fn mixed(task: Task, rows: usize, seed: u64) -> Dataset<'static> {
    let mut rng = random::generator(seed);
    let (mut cells, mut y) = (Vec::new(), Vec::new());
    for _ in 0..rows {
        let [up, down, noise] = [(); 3].map(|()| rng.random_range(0.0..10.0));
        let patchy = if rng.random_bool(0.2) { f64::NAN } else { noise / 10.0 };
        let rare = if rng.random_bool(0.1) { f64::from(rng.random_range(1..4)) } else { 0.0 };
        let [few, many] = [3, 40].map(|levels| f64::from(rng.random_range(0..levels)));
        cells.extend([up, down, patchy, rare, few, many]);
        let signal = up - down + [0.0, 4.0, -4.0][few as usize] + random::normal(&mut rng);
        y.push(match task {
            Task::Regression => signal + 20.0,
            Task::Classes(classes) => {
                ((signal / 14.0 + 0.5) * classes as f64).floor().clamp(0.0, classes as f64 - 1.0)
            }
        });
    }
    let mut features = vec![Feature::Number; 4];
    features.extend([Feature::Category(3), Feature::Category(40)]);
    dataset(features, task, cells, y)
}

/// Tables on which nothing can be learned but nothing may go wrong.
pub fn awkward(task: Task) -> Vec<Dataset<'static>> {
    let mut rng = random::generator(11);
    let numbers = |columns| vec![Feature::Number; columns];
    let alternating = |rows: u32| (0..rows).map(|row| f64::from(row % 2)).collect::<Vec<_>>();
    let mut noise = |cells| (0..cells).map(|_| rng.random::<f64>()).collect::<Vec<_>>();

    // Constant, empty, huge, tiny and repeated columns, and a level for every row.
    let odd_cells =
        (0..30).map(f64::from).flat_map(|i| [7.0, f64::NAN, i * 1e30, i * 1e-30, i, i, i]);
    let odd_features = [numbers(6), vec![Feature::Category(30)]].concat();
    let mut only_validation_differs = vec![0.0; 12];
    only_validation_differs[11] = 1.0;
    vec![
        dataset(odd_features, task, odd_cells.collect(), alternating(30)),
        dataset(numbers(50), task, noise(50 * 9), alternating(9)),
        dataset(numbers(2), task, noise(2 * 12), only_validation_differs),
        dataset(numbers(2), task, vec![1.0; 2 * 12], alternating(12)),
        dataset(numbers(1), task, noise(3), alternating(3)),
        dataset(numbers(3), task, noise(3), vec![1.0]),
    ]
}

/// Rows far outside any training data, and one that is wholly missing.
pub fn extremes(columns: usize) -> Matrix<'static> {
    let values = [f64::NAN, 0.0, -1.0, 1e6, f64::MAX, f64::MIN];
    let cells: Vec<f64> = values.iter().flat_map(|&value| vec![value; columns]).collect();
    Matrix::dense(values.len(), columns, cells).expect("the cells fill the rows")
}
