//! What the default settings promise on tables as they come.

use gumption_classic::*;
use gumption_core::{Error, Run, Threads, random};
use gumption_model::{
    Dataset, Feature, Fold, Learner, Matrix, Predictor, Task, best_step, contract::samples, file,
    predict_all, step_loss,
};

use crate::{assert_close, fit, generated, numbers};

fn halves(data: &Dataset) -> (Vec<u32>, Vec<u32>) {
    data.weighty_rows().into_iter().partition(|&row| row as usize * 2 < data.rows())
}

/// The mean validation loss at the best step.
fn tuned_loss(learner: impl Learner, data: &Dataset) -> f64 {
    let (train, validation) = halves(data);
    let curve = learner.fit(&Fold::new(data, &train, &validation), &Run::seeded(0)).unwrap().curve;
    curve[best_step(&[&curve])] / validation.len() as f64
}

fn uniform(seed: u32, row: u32) -> f64 {
    f64::from(random::hash(seed, row)) / f64::from(u32::MAX)
}

#[test]
fn each_point_of_a_curve_is_the_loss_of_the_model_settled_there() {
    fn check(learner: impl Learner, task: Task) {
        let data = samples::mixed(task, 300, 1);
        let (train, validation) = halves(&data);
        let fold = Fold::new(&data, &train, &validation);
        let fit = learner.fit(&fold, &Run::seeded(0)).unwrap();
        assert!(fit.curve.len() > 3);
        for (step, &loss) in fit.curve.iter().enumerate().step_by(3) {
            let mut model = fit.model.clone();
            model.settle(step);
            let predictions = predict_all(&model, &data.x.select(&validation), task.outputs());
            assert_close(&[step_loss(&fold, &predictions)], &[loss], 1e-9 * loss);
        }
    }
    for task in [Task::Classes(2), Task::Classes(3), Task::Regression] {
        check(LinearSvm::default(), task);
        check(RbfSvm::default(), task);
        check(Neighbours::default(), task);
    }
    check(ElasticNet::default(), Task::Regression);
    check(Logistic::default(), Task::Classes(3));
    check(MultinomialNb::default(), Task::Classes(3));
}

#[test]
fn a_step_limit_repeats_the_start_of_a_path() {
    let data = samples::mixed(Task::Classes(2), 300, 1);
    let (train, validation) = halves(&data);
    let [whole, cut] = [None, Some(2)].map(|step_limit| {
        let fold = Fold { step_limit, ..Fold::new(&data, &train, &validation) };
        Logistic::default().fit(&fold, &Run::seeded(0)).unwrap()
    });
    assert_eq!((cut.cut_short, &cut.curve[..]), (Some(2), &whole.curve[..2]));
}

#[test]
fn units_of_columns_and_target_do_not_matter() {
    fn check(learner: impl Learner) {
        let data = generated(200, 4, 1.0, Task::Regression);
        let cells = data.x.values().iter().zip([1e-9, 1.0, 1e4, 1e12].iter().cycle());
        let y = data.y.iter().map(|y| 1e6 * y + 3e7).collect();
        let scaled =
            numbers(cells.map(|(cell, unit)| (cell + 5.0) * unit).collect(), y, Task::Regression);
        let scaled =
            scaled.weighted(data.weights.iter().flatten().map(|w| w * 1e3).collect()).unwrap();
        let ratio = tuned_loss(learner.clone(), &scaled) / tuned_loss(learner, &data) / 1e15;
        assert_close(&[ratio], &[1.0], 0.01);
    }
    check(Ridge::default());
    check(ElasticNet::default());
    check(LinearSvm::default());
    check(RbfSvm { relevance: 0.5, ..RbfSvm::default() });
    check(Neighbours::default());
}

#[test]
fn additive_terms_learn_curves_and_levels_learn_codes() {
    let ridge = |preprocess| Ridge { preprocess, ..Ridge::default() };
    let cells: Vec<f64> = (0..2000).map(|row| (uniform(1, row) * 100.0).floor()).collect();
    let wave =
        numbers(cells.clone(), cells.iter().map(|x| (x / 8.0).sin()).collect(), Task::Regression);
    assert!(
        tuned_loss(ridge(Preprocess::Additive), &wave)
            < 0.02 * tuned_loss(ridge(Preprocess::Robust), &wave)
    );
    let codes = numbers(
        cells.clone(),
        cells.iter().map(|&x| uniform(2, x as u32)).collect(),
        Task::Regression,
    );
    assert!(
        tuned_loss(ridge(Preprocess::Levels), &codes)
            < 0.02 * tuned_loss(ridge(Preprocess::Additive), &codes)
    );
}

#[test]
fn distances_use_a_category_of_many_levels_without_reading_the_answer_from_it() {
    let table = |levels: u32, y: &dyn Fn(u32) -> f64| {
        let cells = (0..2000).map(|row| f64::from(row % levels)).collect();
        let mut data = numbers(cells, (0..2000).map(y).collect(), Task::Classes(2));
        data.signature.features = vec![Feature::Category(levels)];
        data
    };
    let telling = table(100, &|row| uniform(1, row % 100).round());
    assert!(tuned_loss(RbfSvm::default(), &telling) < 0.1);
    assert!(tuned_loss(Neighbours::default(), &telling) < 0.1);
    // A model that had read its own targets would be sure of every training row.
    let idle = table(2000, &|row| uniform(1, row).round());
    let predictions =
        predict_all(&fit(RbfSvm { c: Some(100.0), ..RbfSvm::default() }, &idle), &idle.x, 2);
    assert!(predictions.iter().all(|&p| p < 0.95));
}

#[test]
fn a_wild_cell_moves_a_prediction_only_so_far() {
    let cells: Vec<f64> = (0..100).map(f64::from).collect();
    let model = fit(Ridge::default(), &numbers(cells.clone(), cells, Task::Regression));
    let wild = Matrix::dense(3, 1, vec![150.0, 1e9, f64::NAN]).unwrap();
    assert_close(&predict_all(&model, &wild, 1), &[150.0, 198.0, 49.5], 2.0);
}

#[test]
fn naive_bayes_treats_a_missing_cell_as_an_absent_column() {
    fn check(learner: impl Learner) {
        let both = samples::mixed(Task::Classes(3), 200, 1);
        let first: Vec<f64> = both.x.iter().map(|row| row.get(0)).collect();
        let alone = numbers(first.clone(), both.y.clone(), both.task());
        let cells = first.iter().flat_map(|&cell| [vec![cell], vec![f64::NAN; 5]].concat());
        let patchy = Matrix::dense(200, 6, cells.collect::<Vec<_>>()).unwrap();
        let expected = predict_all(&fit(learner.clone(), &alone), &alone.x, 3);
        assert_close(&predict_all(&fit(learner, &both), &patchy, 3), &expected, 1e-12);
    }
    check(GaussianNb::default());
    check(CategoricalNb::default());
}

#[test]
fn large_fits_do_not_depend_on_the_number_of_threads() {
    let data = generated(20_000, 40, 1.0, Task::Classes(3));
    let [one, three] = [1, 3].map(|threads| {
        Threads::new(Some(threads)).unwrap().install(|| {
            let svm = RbfSvm { max_rows: Some(300), ..RbfSvm::default() };
            file::encode(&(
                fit(Logistic::default(), &data),
                fit(GaussianNb::default(), &data),
                fit(svm, &data),
            ))
        })
    });
    assert!(one == three);
}

#[test]
fn bad_settings_and_cells_are_named() {
    let data = samples::mixed(Task::Regression, 50, 1);
    let shape = data.shape(50, 1.0);
    let negative = Ridge { alpha: Some(-1.0), ..Ridge::default() }.check(&shape);
    assert_eq!(negative, Err(Error::Usage("alpha must be 0 or more, not -1".into())));
    assert!(matches!(Logistic::default().check(&shape), Err(Error::Unsupported(_))));
    let patchy = numbers(vec![1.0, 2.0, 3.0, f64::NAN], vec![0.0, 1.0], Task::Regression);
    let raw = Linear { preprocess: Preprocess::Off, fit_intercept: true };
    let error = raw.fit(&Fold::new(&patchy, &[0, 1], &[]), &Run::seeded(0)).unwrap_err();
    assert!(error.to_string().starts_with("row 2, column 2 is NaN"), "{error}");
}
