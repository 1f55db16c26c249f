//! Models under a limit on their size or their time to answer.

use std::time::Duration;

use gumption::{Choice, Column, Error, LearnOptions, Metric, Model, Run, Table, learn};
use gumption_core::random::{Rng, generator};

use crate::{only, penguins, trials};

#[test]
fn no_file_is_larger_than_its_limit_and_a_small_one_still_predicts() {
    for (target, choice, metric, worst) in [
        ("species", Choice::Ensemble, Metric::LogLoss, 0.15),
        ("sex", Choice::Single, Metric::LogLoss, 0.35),
        ("body_mass_g", Choice::Ensemble, Metric::Rmse, 330.0),
    ] {
        let options = LearnOptions { choice, keep_cases: 5, ..trials(target, 10) };
        for most in [10_000, 15_000, 60_000] {
            let options = LearnOptions { max_size: Some(most), ..options.clone() };
            let bytes = learn(penguins(), &options).unwrap().model.to_bytes();
            let model = Model::from_bytes(&bytes).unwrap();
            let loss = model.evaluate(&penguins(), None).unwrap().score(metric).unwrap();
            assert!(bytes.len() <= most && loss < worst, "{target}, {most}: {loss}");
            let sample = model.sample(&penguins(), &[]).unwrap();
            model.explain_row(&sample, 0, &Default::default(), None, &Run::default()).unwrap();
        }
    }
    assert!(learn(penguins(), &trials("species", 10)).unwrap().model.to_bytes().len() > 60_000);
}

#[test]
fn a_limit_that_nothing_meets_is_an_error_that_names_it() {
    let options = || only(&["neighbours"], trials("species", 1));
    for (options, flag) in [
        (LearnOptions { max_size: Some(1000), ..options() }, "--max-size"),
        (LearnOptions { max_size: Some(7000), ..options() }, "--max-size"),
        (LearnOptions { max_latency: Some(Duration::from_nanos(1)), ..options() }, "--max-latency"),
    ] {
        let error = learn(penguins(), &options).unwrap_err().to_string();
        assert!(error.contains(flag), "{error}");
    }
}

#[test]
fn under_a_limit_each_member_is_one_model_and_there_is_no_replay() {
    let options = || only(&["extra_trees"], trials("species", 1));
    let whole = learn(penguins(), &options()).unwrap().model;
    let limited = LearnOptions { max_latency: Some(Duration::from_secs(1)), ..options() };
    let model = learn(penguins(), &limited).unwrap().model;
    assert!(2 * model.to_bytes().len() < whole.to_bytes().len());
    let replay = LearnOptions { replay: model.record().ok(), ..LearnOptions::new("species") };
    let error = learn(penguins(), &replay).unwrap_err();
    assert!(matches!(error, Error::Input(cause) if cause.contains("cannot be replayed")));
}

#[test]
fn a_vocabulary_shrinks_to_fit() {
    let reviews = |seed| {
        let mut rng = generator(seed);
        let mut filler = || format!("thing{}", rng.random_range(0..3000));
        let mut text = |at: usize| {
            format!("{} was {} and {} {}", filler(), ["good", "bad"][at % 2], filler(), filler())
        };
        let texts = Vec::from_iter((0..3000).map(&mut text));
        let labels = Column::categories("y", (0..3000).map(|at| ["yes", "no"][at % 2]));
        Table::new(vec![Column::texts("text", texts.iter().map(String::as_str)), labels]).unwrap()
    };
    let whole = learn(reviews(1), &trials("y", 1)).unwrap().model;
    assert!(gumption_model::file::size(whole.encoder()) > 50_000);
    let options = LearnOptions { max_size: Some(50_000), ..trials("y", 1) };
    let model = learn(reviews(1), &options).unwrap().model;
    let accuracy = model.evaluate(&reviews(2), None).unwrap().score(Metric::Accuracy).unwrap();
    assert!(model.to_bytes().len() <= 50_000 && accuracy == 1.0, "{accuracy}");
}
