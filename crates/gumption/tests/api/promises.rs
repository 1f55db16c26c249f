//! Coverage, caps on false positives and costs, checked on rows that took no part.

use gumption::{Choice, Costs, Error, LearnOptions, Model, ReadOptions, Run, Table, learn};
use gumption_core::random::{Rng, normal};

use crate::{only, penguins, table, trials};

fn noisy(rows: u32, seed: u64, classes: u32) -> Table {
    table(["a", "b", "y"], rows, seed, |_, rng| {
        let [a, b] = [rng.random_range(0.0..3.0), normal(rng)];
        let y = a + b + 0.5 * a * normal(rng);
        [a, b, if classes == 0 { y } else { (y / 1.5).clamp(0.0, f64::from(classes - 1)).floor() }]
    })
}

/// The share of a table's rows whose interval or set holds the truth.
fn coverage(model: &Model, rows: &Table, coverage: f64) -> f64 {
    let (reach, found) = (model.reach(coverage).unwrap(), model.predict(rows).unwrap());
    let y = model.target().encode(rows.column(&model.target().column).unwrap()).unwrap();
    let is_covered = |&row: &usize| match found.decisions.get(row) {
        Some(&decided) => reach.classes(found.row(row), decided).contains(&(y[row] as u32)),
        None => {
            matches!(reach.interval(found.row(row)[0]), [low, high] if (low..=high).contains(&y[row]))
        }
    };
    (0..y.len()).filter(is_covered).count() as f64 / y.len() as f64
}

#[test]
fn intervals_and_sets_cover_what_they_promise_and_little_more() {
    for classes in [0, 3] {
        let model = learn(noisy(3000, 1, classes), &trials("y", 3)).unwrap().model;
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        for wanted in [0.8, 0.95] {
            let found = coverage(&model, &noisy(10_000, 2, classes), wanted);
            assert!((found - wanted).abs() < 0.025, "{classes} classes: {found} for {wanted}");
        }
    }
}

#[test]
fn a_cap_on_false_positives_holds_for_either_class_and_for_one_tree() {
    for (positive, choice, learner) in [
        ("1", Choice::Ensemble, "boosting"),
        ("0", Choice::Ensemble, "logistic"),
        ("1", Choice::Readable, "small_tree"),
    ] {
        let options = LearnOptions {
            positive: Some(positive.into()),
            choice,
            max_false_positive_rate: Some(0.05),
            ..only(&[learner], trials("y", 2))
        };
        let model = learn(noisy(4000, 3, 2), &options).unwrap().model;
        let found = model.evaluate(&noisy(30_000, 4, 2), None).unwrap().outcomes;
        assert!((0.01..0.05).contains(&found.false_positive_rate.unwrap()), "{learner}: {found:?}");
        assert!(found.true_positive_rate.unwrap() > 0.25, "{learner}: {found:?}");
    }
}

#[test]
fn too_few_rows_make_no_promise() {
    let options = LearnOptions { max_false_positive_rate: Some(0.01), ..trials("sex", 1) };
    let Err(Error::Input(message)) = learn(penguins(), &options) else { panic!("it promised") };
    assert!(message.contains("takes 299 rows") && message.contains("there are 168"), "{message}");
}

#[test]
fn costs_move_the_threshold_to_where_both_answers_cost_the_same() {
    let entries = vec![("1".into(), "0".into(), 9.0), ("0".into(), "1".into(), 1.0)];
    let options = LearnOptions { costs: Some(Costs { entries }), ..trials("y", 1) };
    let (model, rows) = (learn(noisy(1000, 5, 2), &options).unwrap().model, noisy(2000, 6, 2));
    let found = model.predict(&rows).unwrap();
    assert!((0..2000).all(|row| (found.row(row)[1] > 0.1) == (found.decisions[row] == 1)));
    let scores = model.evaluate(&rows, None).unwrap();
    assert_eq!(
        scores.outcomes.mean_cost,
        Some((9.0 * scores.confusion[1][0] + scores.confusion[0][1]) / 2000.0)
    );
}

#[test]
fn conformance_of_coverage_and_caps_on_real_test_rows() {
    let Some(folder) = std::env::var_os("GUMPTION_DATA") else { return };
    let tables = [
        ("diamonds", "price"),
        ("california_housing", "median_house_value"),
        ("bird_strikes", "effect"),
        ("adult", "income"),
        ("bank_marketing", "y"),
    ];
    for (name, target) in tables {
        let path = std::path::Path::new(&folder).join(format!("tables/{name}.csv.gz"));
        let all =
            gumption::read_table(path, &ReadOptions::default(), &Run::default()).unwrap().table;
        let (test, train): (Vec<u32>, Vec<u32>) = (0..all.rows() as u32)
            .partition(|&row| gumption_core::random::hash(1, row).is_multiple_of(2));
        let cap = matches!(name, "adult" | "bank_marketing").then_some(0.02);
        let options = LearnOptions { max_false_positive_rate: cap, ..trials(target, 1) };
        let (model, test) = (learn(all.select(&train), &options).unwrap().model, all.select(&test));
        let found = coverage(&model, &test, 0.95);
        let rate = model.evaluate(&test, None).unwrap().outcomes.false_positive_rate;
        println!("{name}: coverage {found:.4}, false positive rate {rate:?}");
        assert!((0.94..0.97).contains(&found), "{name}: {found}");
        assert!(rate <= cap, "{name}: {rate:?}");
    }
}
