//! The promises that every learner keeps, as one suite for its tests to call.

pub mod samples;

use gumption_core::{
    Cancel, Error, Run, Threads,
    random::{self, Rng},
};

use crate::{
    Dataset, Fit, Fold, Learner, Matrix, Predictor, Task, best_step, file, predict_all, step_loss,
};

/// Tests the default settings, the portfolio and a variation on every task that they accept.
///
/// # Panics
/// When a promise is broken.
pub fn check<L: Learner>() {
    let mut tasks_accepted = 0;
    for task in [Task::Classes(2), Task::Classes(3), Task::Regression] {
        let data = samples::mixed(task, 300, 1);
        let shape = data.shape(200, 0.02);
        let mut learners = vec![L::default()];
        learners.extend(L::portfolio(&shape).into_iter().map(|(_, learner)| learner));
        learners.retain(|learner| learner.check(&shape).is_ok());
        let Some(last) = learners.last() else { continue };
        if let Some(variation) = last.vary(&shape, &mut random::generator(1)) {
            variation.check(&shape).expect("a variation has valid settings");
            learners.push(variation);
        }
        tasks_accepted += 1;
        learners.iter().for_each(|learner| learns_something(learner, &data));
        // The default and the first of the portfolio go through everything else.
        learners.iter().take(2).for_each(|learner| check_settings(learner, task));
    }
    assert!(tasks_accepted > 0, "{} accepts no task", L::NAME);
}

/// Tests one learner's settings on one task.
///
/// # Panics
/// When a promise is broken.
pub fn check_settings<L: Learner>(learner: &L, task: Task) {
    let data = samples::mixed(task, 300, 1);
    learns_something(learner, &data);
    is_repeatable(learner, task);
    ignores_validation_targets(learner, task);
    follows_weights(learner, task);
    predicts_alike_in_any_form(learner, &data);
    survives_awkward_data(learner, task);
    survives_damage(learner, &data);
    stops_when_asked(learner, &data);
    if L::UPDATABLE {
        goes_on_learning(learner, task);
    }
}

/// A model of few rows gains from many more, and one of many is not undone by a few wrong ones.
fn goes_on_learning<L: Learner>(learner: &L, task: Task) {
    let [few, many, test] =
        [(45, 5), (600, 6), (900, 7)].map(|own| samples::mixed(task, own.0, own.1));
    let taught = |first: &Dataset, later: &Dataset, rows: &[u32]| {
        let mut model = settled(learner, first);
        let before = relative_loss(&model, &test);
        let earlier = split(first).0.len() as f64;
        model
            .learn_more(&Fold::new(later, rows, &[]), earlier, &Run::seeded(7))
            .expect("it learns");
        model.validate(&test.signature).expect("an updated model is valid");
        form_agrees(&model, &test.x, task);
        [before, relative_loss(&model, &test)]
    };
    let [before, after] = taught(&few, &many, &many.weighty_rows());
    assert!(after < before, "{learner:?} went from {before:.3} to {after:.3} on {task:?}");
    let mut wrong = samples::mixed(task, 3, 8);
    wrong.y.fill(if task == Task::Regression { 30.0 } else { 0.0 });
    let [before, after] = taught(&many, &wrong, &[0, 1, 2]);
    assert!(after < before + 0.1, "{learner:?} forgot: from {before:.3} to {after:.3} on {task:?}");
}

/// The first two thirds of the rows train and the rest validate.
fn split(data: &Dataset) -> (Vec<u32>, Vec<u32>) {
    data.weighty_rows().into_iter().partition(|&row| row as usize * 3 < data.rows() * 2)
}

fn fit<L: Learner>(learner: &L, data: &Dataset) -> Fit<L::Model> {
    let (train, validation) = split(data);
    let fit = learner.fit(&Fold::new(data, &train, &validation), &Run::seeded(7));
    fit.unwrap_or_else(|error| panic!("{learner:?} failed on {} rows: {error}", data.rows()))
}

fn settled<L: Learner>(learner: &L, data: &Dataset) -> L::Model {
    let Fit { mut model, curve, cut_short } = fit(learner, data);
    assert_eq!(cut_short, None, "{learner:?} was cut short with no deadline");
    assert!(curve.iter().all(|loss| loss.is_finite()), "{learner:?} has a curve of {curve:?}");
    if !curve.is_empty() {
        model.settle(best_step(&[&curve]));
    }
    model.validate(&data.signature).expect("a fitted model is valid");
    model
}

/// Predictions, checked to be finite and, for classes, to be probabilities.
fn predict(model: &impl Predictor, x: &Matrix, task: Task) -> Vec<f64> {
    let out = predict_all(model, x, task.outputs());
    for row in out.chunks(task.outputs()) {
        assert!(row.iter().all(|value| value.is_finite()), "predicted {row:?}");
        let is_distribution =
            row.iter().all(|&p| p >= 0.0) && (row.iter().sum::<f64>() - 1.0).abs() < 1e-5;
        assert!(task == Task::Regression || is_distribution, "predicted {row:?}");
    }
    out
}

/// The validation loss as a share of the loss of guessing the average.
fn relative_loss(model: &impl Predictor, data: &Dataset) -> f64 {
    let (train, validation) = split(data);
    let fold = Fold::new(data, &train, &validation);
    let guesses = data.average(&train).repeat(validation.len());
    step_loss(&fold, &predict(model, &data.x.select(&validation), data.task()))
        / step_loss(&fold, &guesses)
}

fn learns_something<L: Learner>(learner: &L, data: &Dataset) {
    let loss = relative_loss(&settled(learner, data), data);
    assert!(loss < 0.9, "{learner:?} has {loss:.2} of the baseline's loss on {:?}", data.task());
}

fn is_repeatable<L: Learner>(learner: &L, task: Task) {
    let on = |threads| {
        let pool = Threads::new(Some(threads)).expect("threads start");
        pool.install(|| file::encode(&settled(learner, &samples::mixed(task, 300, 2))))
    };
    assert!(on(1) == on(3), "{learner:?} depends on the number of threads");
}

fn ignores_validation_targets<L: Learner>(learner: &L, task: Task) {
    let [honest, mut scrambled] = [3, 3].map(|seed| samples::mixed(task, 300, seed));
    scrambled.y[200..].reverse();
    let fits = [fit(learner, &honest), fit(learner, &scrambled)];
    let shared_steps = fits[0].curve.len().min(fits[1].curve.len());
    let [first, second] = fits.map(|Fit { mut model, .. }| {
        if shared_steps > 0 {
            model.settle(shared_steps - 1);
        }
        predict(&model, &honest.x, task)
    });
    assert!(first == second, "{learner:?} learns from the targets of validation rows");
}

/// Every other row has a misleading target and almost no weight.
fn follows_weights<L: Learner>(learner: &L, task: Task) {
    let mut data = samples::mixed(task, 600, 4);
    let highest = data.y.iter().copied().fold(0.0, f64::max);
    data.y.iter_mut().step_by(2).for_each(|y| *y = highest - *y);
    let data = data.weighted([1e-4, 2.0].repeat(300)).expect("the weights are valid");
    let loss = relative_loss(&settled(learner, &data), &data);
    assert!(loss < 0.9, "{learner:?} ignores weights: {loss:.2} of the baseline's loss");
}

fn predicts_alike_in_any_form<L: Learner>(learner: &L, data: &Dataset) {
    let (model, task) = (settled(learner, data), data.task());
    let batch = predict(&model, &data.x, task);
    let assert_close = |other: &[f64], form: &str| {
        assert_eq!(batch.len(), other.len());
        for (a, b) in batch.iter().zip(other) {
            assert!((a - b).abs() <= 1e-4 * (1.0 + a.abs()), "{learner:?}, {form}: {a} and {b}");
        }
    };
    let rows = (0..data.rows()).flat_map(|row| predict(&model, &data.x.slice(row..row + 1), task));
    assert_close(&rows.collect::<Vec<_>>(), "row by row");
    assert_close(&predict(&model, &data.x.to_sparse(), task), "sparse rows");
    assert!(predict(&model, &data.x.slice(0..0), task).is_empty());
    assert_eq!(model.form().is_some(), L::HAS_FORM, "{learner:?} is wrong about its form");
    form_agrees(&model, &data.x, task);

    let sparse = Dataset::new(data.x.to_sparse(), data.y.clone(), data.signature.clone());
    learns_something(learner, &sparse.expect("the data is valid"));

    let reloaded: L::Model = file::decode(&file::encode(&model)).expect("a saved model loads");
    assert!(batch == predict(&reloaded, &data.x, task), "saving changes {learner:?}");

    // A cluster sends models back before their dial is set.
    let Fit { model: open, curve, .. } = fit(learner, data);
    let mut sent: L::Model = file::decode(&file::encode(&open)).expect("an open model loads");
    sent.validate(&data.signature).expect("an open model is valid");
    if !curve.is_empty() {
        sent.settle(best_step(&[&curve]));
    }
    assert!(batch == predict(&sent, &data.x, task), "sending changes {learner:?}");
}

fn form_agrees(model: &impl Predictor, x: &Matrix, task: Task) {
    let Some(form) = model.form() else { return };
    let outputs = x.iter().flat_map(|row| form.outputs(row));
    for (a, b) in predict(model, x, task).into_iter().zip(outputs) {
        assert!((a - b).abs() <= 5e-6 * a.abs() + 1e-12, "it predicts {a}, and its form {b}");
    }
}

fn survives_awkward_data<L: Learner>(learner: &L, task: Task) {
    for data in samples::awkward(task) {
        let (train, _) = split(&data);
        if learner.check(&data.shape(train.len(), 1.0)).is_err() {
            continue;
        }
        let unvalidated = learner.fit(&Fold::new(&data, &train, &[]), &Run::seeded(7));
        let unvalidated = unvalidated.unwrap_or_else(|error| panic!("{learner:?}: {error}"));
        assert!(unvalidated.curve.is_empty(), "{learner:?} has a curve without validation rows");
        for model in [settled(learner, &data), unvalidated.model] {
            predict(&model, &data.x, task);
            predict(&model, &samples::extremes(data.x.columns()), task);
            form_agrees(&model, &data.x, task);
        }
    }
}

/// Damaged bytes are refused or give a model that runs; what it answers does not matter.
fn survives_damage<L: Learner>(learner: &L, data: &Dataset) {
    let bytes = file::encode(&settled(learner, data));
    let (x, mut rng) = (data.x.slice(0..20), random::generator(5));
    for attempt in 0..300 {
        let mut damaged = bytes.clone();
        // Sizes and indices tend to stand at the ends, and long arrays in between.
        let near_an_end = rng.random_range(0..bytes.len().min(200));
        let at = [near_an_end, bytes.len() - 1 - near_an_end, rng.random_range(0..bytes.len())];
        damaged[at[attempt % 3]] =
            if attempt % 2 == 0 { rng.random() } else { rng.random_range(0..24) };
        if let Ok(mut model) = file::decode::<L::Model>(&damaged)
            && model.validate(&data.signature).is_ok()
        {
            predict_all(&model, &x, data.task().outputs());
            model.form().inspect(|form| drop(form.outputs(x.row(0))));
            model.settle(3);
            predict_all(&model, &x, data.task().outputs());
        }
    }
}

fn stops_when_asked<L: Learner>(learner: &L, data: &Dataset) {
    let ((train, validation), cancel) = (split(data), Cancel::default());
    cancel.cancel();
    let run = Run::seeded(7).cancelled_by(cancel);
    match learner.fit(&Fold::new(data, &train, &validation), &run) {
        Ok(fit) => assert!(fit.cut_short.is_some(), "{learner:?} ignores a cancelled run"),
        Err(error) => assert_eq!(error, Error::Stopped),
    }
}
