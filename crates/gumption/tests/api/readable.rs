//! Models that are read, and models that go on learning.

use gumption::{Choice, Column, LearnOptions, Model, Readability, Run, Table, learn};
use gumption_core::random::{Rng, normal};

use crate::{only, penguins, table, trials};

fn readable(learners: &[&str], target: &str, count: usize) -> LearnOptions {
    LearnOptions { choice: Choice::Readable, ..only(learners, trials(target, count)) }
}

#[test]
fn the_best_readable_candidate_is_returned_alone_and_can_be_replayed() {
    let learned = learn(penguins(), &readable(&[], "body_mass_g", 8)).unwrap();
    let board = &learned.report.leaderboard;
    let best = board.iter().find(|entry| entry.readability == Readability::High).unwrap();
    assert_eq!(
        Vec::from_iter(board.iter().filter(|entry| entry.weight > 0.0).map(|entry| &entry.name)),
        [&best.name]
    );
    assert!(board.iter().any(|entry| entry.learner == "boosting"), "nothing to compare with");
    assert_eq!(learned.report.model.as_ref().unwrap().learner, best.learner);
    assert!(learned.report.sacrifice().unwrap().contains("gives up"));

    let replay = LearnOptions {
        replay: Some(learned.model.record().unwrap()),
        ..LearnOptions::new("body_mass_g")
    };
    assert!(learn(penguins(), &replay).unwrap().model.to_bytes() == learned.model.to_bytes());
}

#[test]
fn a_printed_sum_has_the_true_slopes_in_the_tables_own_units() {
    let rows = table(["metres", "noise", "y"], 500, 1, |_, rng| {
        let metres = rng.random_range(100.0..200.0);
        [metres, normal(rng), 7.0 + 2.5 * metres]
    });
    let settings = ["sparse_linear.alpha=1e-9", "sparse_linear.max_terms=1"]
        .map(|own| own.parse().unwrap())
        .into();
    let options = LearnOptions { settings, ..readable(&["sparse_linear"], "y", 1) };
    let lines = learn(rows, &options).unwrap().report.model.unwrap().lines;
    let lines = Vec::from_iter(lines.iter().map(|line| format!("{} {}", line.cells[0], line.text)));
    assert_eq!(lines, ["+7.000 to start with", "+2.500 × metres"]);
}

#[test]
fn a_printed_sum_measures_a_far_column_from_its_centre() {
    let rows = table(["t", "y"], 501, 1, |at, _| [1.7e9 + f64::from(at), 0.123456 * f64::from(at)]);
    let settings = vec!["sparse_linear.alpha=1e-9".parse().unwrap()];
    let options = LearnOptions { settings, ..readable(&["sparse_linear"], "y", 1) };
    let lines = learn(rows, &options).unwrap().report.model.unwrap().lines;
    let lines = Vec::from_iter(lines.iter().map(|line| format!("{} {}", line.cells[0], line.text)));
    assert_eq!(lines, ["+30.86 to start with", "+0.1235 × (t − 1700000250)"]);
}

#[test]
fn on_noise_the_readable_model_is_the_commonest_class_and_a_single_one_can_go_on() {
    let rows = table(["x", "y"], 400, 3, |at, rng| [normal(rng), f64::from(at % 4 == 0)]);
    let options = readable(&["small_tree"], "y", 1);
    let readout = learn(rows.clone(), &options).unwrap().report.model.unwrap();
    assert_eq!((readout.learner, &*readout.lines[0].cells.join(" ")), ("baseline", "0 75.0%"));
    let options =
        LearnOptions { choice: Choice::Single, ..only(&["incremental_tree"], trials("y", 1)) };
    let mut model = learn(rows.clone(), &options).unwrap().model;
    assert_eq!(model.update(&rows, None, &Run::default()), Ok(400));
}

#[test]
fn printed_rules_name_labels_and_count_their_rows() {
    let colours =
        Column::categories("colour", (0..300).map(|row| ["red", "green", "blue"][row % 3]));
    let sizes = Column::numbers("size", (0..300).map(|row| f64::from(row % 10)).collect());
    let ripe = Column::categories(
        "ripe",
        (0..300).map(|row| if row % 3 == 0 && row % 10 > 4 { "ripe" } else { "raw" }),
    );
    let rows = Table::new(vec![colours, sizes, ripe]).unwrap();
    let lines =
        learn(rows, &readable(&["rule_list"], "ripe", 1)).unwrap().report.model.unwrap().lines;
    let [rule, default] = &lines[..] else { panic!("{lines:?}") };
    assert!(rule.text.contains("colour is red") && rule.text.contains("size > 4"), "{rule:?}");
    assert_eq!([&rule.cells[0], &rule.cells[2], &default.cells[2]], ["ripe", "50", "250"]);
}

#[test]
fn no_readable_model_lists_hundreds_of_labels() {
    let rows = table(["x", "y"], 3000, 2, |at, rng| [normal(rng), f64::from(at % 300 % 2)]);
    let shops = Column::categories("shop", (0..3000).map(|row| format!("shop {}", row % 300)));
    let rows = Table::new([rows.into_columns(), vec![shops]].concat()).unwrap();
    for learner in ["small_tree", "scorecard", "sparse_linear"] {
        let text = learn(rows.clone(), &readable(&[learner], "y", 1))
            .unwrap()
            .report
            .model
            .unwrap()
            .to_string();
        assert!(text.matches("shop").count() < 60, "{text}");
    }
}

#[test]
fn an_updated_model_learns_new_labels_and_keeps_the_old() {
    let rows = |towns: [&str; 2]| {
        let towns = Column::categories("town", (0..40).map(|row| towns[row % 2]));
        Table::new(vec![
            towns,
            Column::numbers("y", (0..40).map(|row| f64::from(row % 2)).collect()),
        ])
        .unwrap()
    };
    let (old, new) = (rows(["Mons", "Spa"]), rows(["Aalst", "Gent"]));
    for learner in ["incremental_tree", "exception_rules"] {
        let options = LearnOptions { choice: Choice::Single, ..only(&[learner], trials("y", 1)) };
        let mut model = learn(old.clone(), &options).unwrap().model;
        assert_eq!(model.update(&new, None, &Run::default()), Ok(40));
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        for rows in [&old, &new] {
            assert_eq!(model.predict(rows).unwrap().decisions, [0, 1].repeat(20), "{learner}");
        }
    }
    let mut model = learn(old, &only(&["random_forest"], trials("y", 1))).unwrap().model;
    assert!(
        model
            .update(&new, None, &Run::default())
            .unwrap_err()
            .to_string()
            .contains("`random_forest` cannot")
    );
}
