//! Models that go on learning.

use gumption::{
    Answers, Column, Decision, LearnOptions, Metric, Model, Recipe, Run, Single, Table, Target,
    Update, Updated, learn,
};
use gumption_core::random::{Rng, generator};
use serde_json::json;

use crate::{
    only, penguins, table,
    text::{HAM, SPAM, accuracy, labelled, messages, sentence},
    trials,
};

fn updatable(target: &str, count: usize) -> LearnOptions {
    LearnOptions { updatable: true, ..trials(target, count) }
}

fn taught(model: &Model, rows: &Table) -> Updated {
    let mut updated = Update::default().table(model, rows, &Run::default()).unwrap();
    updated.model = Model::from_bytes(&updated.model.to_bytes()).unwrap();
    updated
}

/// A noisy sum of two columns, of which the first is centred on `centre`.
fn sums(rows: u32, seed: u64, centre: f64, slope: f64) -> Table {
    table(["a", "b", "y"], rows, seed, |_, rng| {
        let [a, b, noise] = [(); 3].map(|()| rng.random::<f64>() - 0.5);
        [a + centre, b, f64::from(slope * a + b + 0.5 * noise > 0.0)]
    })
}

#[test]
fn counts_and_cases_come_out_as_if_they_had_been_learned_together() {
    let all = table(["a", "b", "y"], 200, 1, |row, rng| {
        [
            f64::from(rng.random_range(0..4 + row % 3)),
            f64::from(rng.random_range(0..9)) + 0.01 * f64::from(row),
            f64::from(row % 3),
        ]
    });
    let fit = |recipe: &Recipe, rows: &Table| {
        let target = Target::of(&all.columns()[2], None, None).unwrap();
        let answers =
            Answers { y: target.encode(&rows.columns()[2]).unwrap(), target, weights: None };
        let features = Table::new(rows.columns()[..2].into()).unwrap();
        Single::new(recipe.clone()).fit(&features, answers, &Run::default()).unwrap().0
    };
    let [first, later] = [0..70, 70..200].map(|rows| all.select(&Vec::from_iter(rows)));
    for learner in ["gaussian_nb", "multinomial_nb", "complement_nb", "neighbours"] {
        let recipe = Recipe::from_settings(
            learner,
            if learner == "neighbours" { json!({ "preprocess": "off" }) } else { json!({}) },
        )
        .unwrap();
        let (together, apart) = (fit(&recipe, &all), taught(&fit(&recipe, &first), &later).model);
        let [together, apart] =
            [&together, &apart].map(|model| model.predict(&all).unwrap().outputs);
        assert!(together.iter().zip(apart).all(|(a, b)| (a - b).abs() < 1e-6), "{learner}");
    }
}

#[test]
fn every_updatable_learner_takes_new_labels_and_still_opens() {
    let rows = |island: &str| {
        penguins().select(&Vec::from_iter(
            (0..344)
                .filter(|&row| (penguins_island(row) == "Torgersen") == (island == "Torgersen")),
        ))
    };
    let (first, later) = (rows("others"), rows("Torgersen"));
    for recipe in Recipe::all().iter().filter(|own| own.is_updatable()) {
        let learn = |target| {
            Some((
                learn(first.clone(), &only(&[recipe.name()], updatable(target, 1))).ok()?.model,
                target,
            ))
        };
        for (model, target) in ["sex", "body_mass_g"].into_iter().filter_map(learn) {
            let updated = taught(&model, &later);
            assert!(!model.predict(&later).unwrap().unseen.is_empty());
            assert!(updated.model.predict(&later).unwrap().unseen.is_empty());
            let loss = |model: &Model| model.evaluate(&penguins(), None).unwrap().metrics[0].score;
            assert!(loss(&updated.model) < 1.2 * loss(&model), "{} on {target}", recipe.name());
        }
    }
}

fn penguins_island(row: u32) -> &'static str {
    let line =
        include_str!("../../../../examples/penguins.csv").lines().nth(row as usize + 1).unwrap();
    line.split(',').nth(1).unwrap()
}

#[test]
fn new_words_are_learned_and_old_ones_kept() {
    let new: [&[&str]; 2] = [&["quorum", "sync"], &["viagra", "crypto"]];
    for learner in ["text_svm", "multinomial_nb"] {
        let model =
            learn(messages(200, 1, [&HAM, &SPAM]), &only(&[learner], updatable("label", 1)))
                .unwrap()
                .model;
        let updated = taught(&model, &messages(60, 2, new));
        assert!(updated.before.score(Metric::Accuracy).unwrap() < 0.8);
        assert_eq!((updated.new_words[0].new, updated.new_words[0].words), (60, 480));
        assert!(accuracy(&updated.model, &messages(100, 3, new)) > 0.95, "{learner}");
        assert!(accuracy(&updated.model, &messages(100, 4, [&HAM, &SPAM])) > 0.95, "{learner}");
    }
}

#[test]
fn teaching_only_spam_does_not_condemn_good_mail() {
    let options = only(&["text_svm"], updatable("label", 1));
    let mut model = learn(messages(100, 1, [&HAM, &SPAM]), &options).unwrap().model;
    let (rng, test) = (&mut generator(2), messages(200, 3, [&HAM, &SPAM]));
    for _ in 0..300 {
        let word = String::from_iter((0..7).map(|_| rng.random_range('a'..='z')));
        let spam = labelled(vec![sentence(&[&word], rng)], ["spam"]);
        model.update(&spam, None, &Run::default()).unwrap();
    }
    assert!(accuracy(&model, &test) > 0.98);
}

#[test]
fn a_refusal_names_every_member_that_cannot_follow() {
    let model =
        learn(penguins(), &only(&["random_forest", "rbf_svm", "logistic"], trials("sex", 6)))
            .unwrap();
    let refusal = Update::default()
        .table(&model.model, &penguins(), &Run::default())
        .unwrap_err()
        .to_string();
    for entry in
        model.report.leaderboard.iter().filter(|own| own.weight > 0.0 && own.family != "ensemble")
    {
        assert_eq!(
            refusal.contains(&format!("`{}`", entry.name)),
            !matches!(entry.learner, "logistic" | "baseline"),
            "{refusal}"
        );
    }
    let model = learn(penguins(), &updatable("sex", 12)).unwrap().model;
    assert_eq!(model.check_updatable(), Ok(()));
}

#[test]
fn drift_is_reported_when_there_is_some_and_only_then() {
    let model =
        learn(sums(1000, 1, 0.0, 1.0), &only(&["logistic"], updatable("y", 1))).unwrap().model;
    let drift = |rows: Table| {
        Vec::from_iter(
            taught(&model, &rows).drift.into_iter().map(|own| format!("{} {}", own.of, own.name)),
        )
    };
    assert!((2..40).all(|seed| drift(sums(30 * seed as u32, seed, 0.0, 1.0)).is_empty()));
    assert_eq!(drift(sums(300, 2, 0.0, -1.0)), ["loss log loss"]);
    assert_eq!(drift(sums(300, 2, 0.4, 1.0)), ["loss log loss", "column a"]);
    let rows = sums(600, 2, 0.0, 1.0);
    let y = rows.columns()[2].values.to_numbers().unwrap().into_owned();
    let mostly_ones =
        Vec::from_iter((0..600).filter(|&row| y[row as usize] == 1.0 || row % 3 == 0));
    assert!(drift(rows.select(&mostly_ones)).contains(&"class 1".into()));
}

#[test]
fn a_cap_is_checked_and_restored() {
    let options = LearnOptions {
        max_false_positive_rate: Some(0.05),
        ..only(&["logistic"], updatable("y", 1))
    };
    let model = learn(sums(4000, 1, 0.0, 1.0), &options).unwrap().model;
    let rate = |model: &Model| {
        model
            .evaluate(&sums(8000, 9, 0.15, 1.0), None)
            .unwrap()
            .outcomes
            .false_positive_rate
            .unwrap()
    };
    let updated = taught(&model, &sums(1500, 2, 0.15, 1.0));
    assert!(updated.cap.unwrap().raised && rate(&model) > 0.1 && rate(&updated.model) < 0.05);

    // The cap outlives the first update, and a few rows cannot move it.
    let again = taught(&updated.model, &sums(10, 3, 0.6, 1.0));
    assert!(
        !again.cap.unwrap().is_conclusive() && again.model.decision() == updated.model.decision()
    );
    assert!(matches!(again.model.decision(), Decision::Threshold { .. }));
}

#[test]
fn a_long_stream_is_learned_whole_in_chunks() {
    let model =
        learn(sums(50, 1, 0.0, -1.0), &only(&["logistic"], updatable("y", 1))).unwrap().model;
    let mut columns = sums(100_000, 2, 0.0, 1.0).into_columns();
    let rng = &mut generator(1);
    let weights = Vec::from_iter((0..100_000).map(|_| f64::from(rng.random_range(0..3))));
    let weighty = weights.iter().filter(|&&own| own > 0.0).count();
    columns.push(Column::numbers("w", weights));
    let update = Update { weight: Some("w".into()), label: None };
    let updated = update.table(&model, &Table::new(columns).unwrap(), &Run::default()).unwrap();
    assert_eq!(updated.rows, weighty);
    assert!(accuracy(&updated.model, &sums(1000, 3, 0.0, 1.0)) > 0.85);
}
