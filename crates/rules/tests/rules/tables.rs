//! Small tables, and the steps that most tests share.

use gumption_core::{
    Run,
    random::{self, Generator},
};
use gumption_model::{
    Dataset, Feature, Fold, Learner, Matrix, Predictor, Signature, Task, predict_all,
};

/// A table whose rows, each a list of cells and a target, are made from their number and chance.
pub fn table(
    (features, task): (&[Feature], Task),
    rows: usize,
    seed: u64,
    mut row: impl FnMut(usize, &mut Generator) -> (Vec<f64>, f64),
) -> Dataset<'static> {
    let mut rng = random::generator(seed);
    let (cells, y): (Vec<_>, Vec<_>) = (0..rows).map(|at| row(at, &mut rng)).unzip();
    let x = Matrix::dense(rows, features.len(), cells.concat()).unwrap();
    Dataset::new(x, y, Signature { features: features.to_vec(), task }).unwrap()
}

pub fn fit_first<L: Learner>(learner: &L, data: &Dataset, rows: usize) -> L::Model {
    let train = Vec::from_iter(0..rows as u32);
    learner.check(&data.shape(rows, 1.0)).unwrap();
    let model = learner.fit(&Fold::new(data, &train, &[]), &Run::seeded(3)).unwrap().model;
    model.validate(&data.signature).unwrap();
    model
}

pub fn fit<L: Learner>(learner: &L, data: &Dataset) -> L::Model {
    fit_first(learner, data, data.rows())
}

pub fn feed(model: &mut impl Predictor, data: &Dataset, rows: std::ops::Range<usize>) {
    rows.for_each(|row| model.update(data.x.row(row), data.y[row], data.weight(row as u32)));
}

/// A model that was fitted on the first row and then given the rest one by one.
pub fn streamed<L: Learner>(learner: &L, data: &Dataset) -> L::Model {
    let mut model = fit_first(learner, data, 1);
    feed(&mut model, data, 1..data.rows());
    model.validate(&data.signature).unwrap();
    model
}

pub fn outputs(model: &impl Predictor, data: &Dataset) -> Vec<f64> {
    predict_all(model, &data.x, data.task().outputs())
}

/// How many of the first rows do not have their own class as the likeliest.
pub fn errors_in_first(model: &impl Predictor, data: &Dataset, rows: usize) -> usize {
    let classes = data.task().outputs();
    let all = predict_all(model, &data.x.slice(0..rows), classes);
    let rivals = |(p, y): (&[f64], &f64)| p.iter().filter(|&&q| q >= p[*y as usize]).count();
    all.chunks(classes).zip(&data.y).map(rivals).filter(|&rivals| rivals != 1).count()
}

pub fn errors(model: &impl Predictor, data: &Dataset) -> usize {
    errors_in_first(model, data, data.rows())
}
