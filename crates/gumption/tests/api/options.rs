use gumption::{Column, Decision, Direction, Error, LearnOptions, Metric, Table, learn};
use gumption_core::random::{Rng, normal};

use crate::{only, penguins, table, trials};

#[test]
fn weights_decide_between_conflicting_rows() {
    let data = table(["x", "w", "y"], 400, 1, |row, rng| {
        let x = normal(rng);
        if row % 4 == 0 { [x, 300.0, x] } else { [x, 1.0, -x] }
    });
    let learned =
        learn(data, &LearnOptions { weight: Some("w".into()), ..trials("y", 6) }).unwrap();
    let new = Table::new(vec![Column::numbers("x", vec![1.0])]).unwrap();
    assert!((learned.model.predict(&new).unwrap().outputs[0] - 1.0).abs() < 0.15);
}

#[test]
fn a_monotone_constraint_holds_for_the_positive_class_and_excludes_other_learners() {
    let data = table(["x", "y"], 500, 1, |_, rng| {
        let x = rng.random_range(0.0..10.0f64);
        [x, f64::from(x + 3.0 * (2.0 * x).sin() + normal(rng) < 5.0)]
    });
    let monotone = vec![("x".into(), Direction::Up)];
    let learned =
        learn(data, &LearnOptions { monotone, positive: Some("0".into()), ..trials("y", 6) })
            .unwrap();
    let line = table(["x"], 200, 1, |step, _| [f64::from(step) / 20.0]);
    let chances: Vec<f64> =
        learned.model.predict(&line).unwrap().outputs.into_iter().step_by(2).collect();
    assert!(chances.is_sorted_by(|a, b| *a <= b + 1e-12) && chances[199] - chances[0] > 0.7);
    assert!(
        learned
            .report
            .skipped
            .iter()
            .any(|skip| skip.name == "random_forest" && skip.reason.contains("monotone"))
    );
}

#[test]
fn f1_and_balanced_accuracy_move_the_decision() {
    let sample = |seed| {
        table(["x", "y"], 4000, seed, |_, rng| {
            let x = normal(rng);
            [x, f64::from(x + normal(rng) > 2.2)]
        })
    };
    let model = |metric| {
        learn(sample(1), &LearnOptions { metric, ..only(&["logistic"], trials("y", 1)) })
            .unwrap()
            .model
    };
    let plain = model(None);
    assert_eq!(*plain.decision(), Decision::Likeliest);
    for metric in [Metric::F1, Metric::BalancedAccuracy] {
        let [before, after] = [&plain, &model(Some(metric))]
            .map(|model| model.evaluate(&sample(2), None).unwrap().score(metric).unwrap());
        assert!(after > before + 0.05, "{metric}: {before} then {after}");
    }
}

#[test]
fn each_metric_for_numbers_aims_at_its_own_summary() {
    // An exponential target: its mean is 1, its median ln 2 and its 90th percentile ln 10.
    let data = table(["x", "y"], 3000, 1, |_, rng| {
        let x = f64::from(rng.random_range(0..2));
        [x, -(1.0 + x) * (1.0 - rng.random::<f64>()).ln()]
    });
    let new = Table::new(vec![Column::numbers("x", vec![0.0])]).unwrap();
    let aims = [
        (Metric::Rmse, 1.0),
        (Metric::Poisson, 1.0),
        (Metric::Mae, 2f64.ln()),
        (Metric::Quantile(0.9), 10f64.ln()),
    ];
    for (metric, expected) in aims {
        let model = learn(data.clone(), &LearnOptions { metric: Some(metric), ..trials("y", 3) })
            .unwrap()
            .model;
        let found = model.predict(&new).unwrap().outputs[0];
        assert!((found / expected - 1.0).abs() < 0.1, "{metric}: {found}, not {expected}");
    }
}

#[test]
fn a_fixed_setting_survives_tuning() {
    let settings = vec!["boosting.leaves=3".parse().unwrap()];
    let report =
        learn(penguins(), &LearnOptions { settings, ..only(&["boosting"], trials("sex", 8)) })
            .unwrap()
            .report;
    let boosters: Vec<_> =
        report.leaderboard.iter().filter(|entry| entry.learner == "boosting").collect();
    assert!(boosters.len() == 8 && boosters.iter().all(|entry| entry.settings["leaves"] == 3));
    assert_eq!(report.rows_without_target, 11);
}

#[test]
fn wrong_options_name_their_cause() {
    let base = || trials("species", 1);
    let cases = [
        (trials("Species", 1), "`species`"),
        (LearnOptions { metric: Some(Metric::Rmse), ..base() }, "does not suit a multiclass task"),
        (LearnOptions { ignore: vec!["species".into()], ..base() }, "is the target"),
        (LearnOptions { weight: Some("island".into()), ..base() }, "must hold numbers"),
        (
            LearnOptions { weight: Some("body_mass_g".into()), ..base() },
            "row 4 of `body_mass_g` is missing",
        ),
        (LearnOptions { task: Some("binary".parse().unwrap()), ..base() }, "3 classes, not two"),
        (LearnOptions { holdout: Some(20.0), ..base() }, "between 0 and 1"),
        (LearnOptions { folds: Some(1), ..base() }, "--folds"),
        (
            LearnOptions { settings: vec!["boosting.leaves=999".parse().unwrap()], ..base() },
            "leaves must be",
        ),
        (only(&["xgboost"], base()), "not a learner"),
        (only(&["logistic"], trials("body_mass_g", 1)), "no learner could run"),
    ];
    for (options, cause) in cases {
        let error = learn(penguins(), &options).unwrap_err();
        assert!(error != Error::Stopped && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_metric_for_numbers_settles_a_target_of_small_counts() {
    let task = |metric| {
        learn(penguins(), &LearnOptions { metric, ..trials("year", 1) }).unwrap().report.task
    };
    assert_eq!([task(None), task(Some(Metric::Poisson))], ["multiclass", "regression"]);
}
