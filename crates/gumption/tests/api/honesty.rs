use gumption::{Column, LearnOptions, Metric, Report, Table, learn};
use gumption_core::random::{Rng, SliceRandom, generator, normal};

use crate::{only, penguins, table, trials};

fn baseline(report: &Report) -> f64 {
    report.leaderboard.iter().find(|entry| entry.name == "baseline").unwrap().score.unwrap()
}

#[test]
fn shuffled_labels_score_no_better_than_chance() {
    let (mut gains, mut areas) = (Vec::new(), Vec::new());
    let small = ["network.width=16", "network.epochs=20"].map(|own| own.parse().unwrap());
    for seed in 0..30 {
        let mut columns =
            penguins().select(&(0..344).step_by(3).collect::<Vec<_>>()).into_columns();
        let mut labels: Vec<f64> = (0..115).map(|row| f64::from(row % 2)).collect();
        labels.shuffle(&mut generator(seed));
        columns.push(Column::numbers("coin", labels));
        let (table, options) = (
            Table::new(columns).unwrap(),
            LearnOptions { seed, settings: small.to_vec(), ..trials("coin", 30) },
        );
        let report = learn(table.clone(), &options).unwrap().report;
        assert!(
            report.interval.unwrap()[1] > baseline(&report) - 0.02,
            "seed {seed}: {:?}",
            report.interval
        );
        gains.push(baseline(&report) - report.score);
        areas.push(
            learn(table, &LearnOptions { metric: Some(Metric::Auc), ..options })
                .unwrap()
                .report
                .score,
        );
    }
    assert!(gains.iter().sum::<f64>() / 30.0 < 0.002, "{gains:?}");
    // The folds that choose for one were predicted by models that saw it, which on so few rows adds 0.04.
    assert!(areas.iter().sum::<f64>() / 30.0 < 0.57, "{areas:?}");
}

#[test]
fn the_expected_score_holds_on_new_rows() {
    let sample = |rows, seed| {
        table(["a", "b", "y"], rows, seed, |_, rng| {
            let [a, b, noise] = [(); 3].map(|()| normal(rng));
            [a, b, a * b + a + noise]
        })
    };
    let learned = learn(sample(1500, 1), &trials("y", 8)).unwrap();
    let found =
        learned.model.evaluate(&sample(20_000, 2), None).unwrap().score(Metric::Rmse).unwrap();
    let [low, high] = learned.report.interval.unwrap();
    // The noise alone gives 1, and guessing gives √3.
    assert!(low < found && found < high && found < 1.06, "{found} against {low} to {high}");
}

#[test]
fn groups_stop_a_model_from_recognising_its_rows() {
    // Each patient has ten near-identical rows, and a diagnosis that has nothing to do with them.
    let mut rng = generator(1);
    let patients: Vec<[f64; 2]> = (0..60).map(|at| [normal(&mut rng), f64::from(at % 2)]).collect();
    let data = table(["patient", "reading", "ill"], 600, 2, |row, rng| {
        let [reading, ill] = patients[row as usize % 60];
        [f64::from(row % 60), reading + 1e-4 * normal(rng), ill]
    });
    let options = LearnOptions {
        metric: Some(Metric::Accuracy),
        ..only(&["neighbours", "boosting"], trials("ill", 4))
    };
    let careless =
        learn(data.clone(), &LearnOptions { ignore: vec!["patient".into()], ..options.clone() });
    let careful =
        learn(data, &LearnOptions { group: Some("patient".into()), ..options }).unwrap().report;
    assert!(careless.unwrap().report.score > 0.9 && careful.score < 0.65, "{}", careful.score);
    assert_eq!(careful.columns, ["reading"]);
}

#[test]
fn a_time_order_validates_on_the_future_and_still_learns_from_the_latest_rows() {
    let mut level = 0.0;
    let walk = table(["day", "level"], 600, 1, |day, rng| {
        level += normal(rng) + if day == 560 { 100.0 } else { 0.0 };
        [f64::from(day), level]
    });
    let options = only(&["boosting"], trials("level", 2));
    let careless = learn(walk.clone(), &options).unwrap().report;
    let careful =
        learn(walk.clone(), &LearnOptions { order_by: Some("day".into()), ..options }).unwrap();
    assert!(careless.warnings.iter().any(|warning| warning.contains("--order-by")));
    assert!(careful.report.score > 2.0 * careless.score);
    let outputs = careful.model.predict(&walk).unwrap().outputs;
    assert!(outputs[590] - outputs[540] > 50.0, "it never saw the last jump");
}

#[test]
fn a_column_that_gives_the_target_away_is_named() {
    for is_class in [true, false] {
        let data = table(["useful", "leak", "y"], 500, 1, |_, rng| {
            let useful = normal(rng);
            let y = if is_class {
                f64::from(useful + normal(rng) > 0.0)
            } else {
                useful + 0.3 * normal(rng)
            };
            [useful, y * 1.19 + 1e-3 * rng.random::<f64>(), y]
        });
        let warnings = learn(data, &trials("y", 1)).unwrap().report.warnings;
        assert!(warnings.len() == 1 && warnings[0].starts_with("`leak` alone"), "{warnings:?}");
    }
    assert_eq!(learn(penguins(), &trials("species", 1)).unwrap().report.warnings, [""; 0]);
}

#[test]
fn rows_held_out_take_no_part() {
    let options = LearnOptions { holdout: Some(0.25), ..trials("species", 2) };
    let report = learn(penguins(), &options).unwrap().report;
    let test = report.test.unwrap();
    assert_eq!((report.rows, test.rows), (258, 86));
    assert_eq!(
        test.confusion.iter().map(|row| row.iter().sum()).collect::<Vec<f64>>(),
        [38.0, 17.0, 31.0]
    );
}

#[test]
fn guessing_has_an_auc_of_one_half_however_the_classes_fall_into_folds() {
    let data = table(["x", "y"], 301, 1, |row, rng| [normal(rng), f64::from(row < 10)]);
    let options = LearnOptions { metric: Some(Metric::Auc), ..trials("y", 1) };
    assert_eq!(baseline(&learn(data, &options).unwrap().report), 0.5);
}

#[test]
fn classes_seen_once_cap_the_accuracy_to_expect() {
    // A third of the rows have a class of their own, which no model could name.
    let data = table(["x", "y"], 300, 1, |row, _| {
        [f64::from(row % 3), f64::from(if row % 3 == 2 { row } else { row % 3 })]
    });
    let (task, metric) = (Some("multiclass".parse().unwrap()), Some(Metric::Accuracy));
    let options =
        LearnOptions { task, metric, holdout: Some(0.2), ..only(&["tree"], trials("y", 1)) };
    let report = learn(data, &options).unwrap().report;
    for accuracy in [report.score, report.test.unwrap().score(Metric::Accuracy).unwrap()] {
        assert!((accuracy - 2.0 / 3.0).abs() < 1e-9, "{accuracy}");
    }
}

#[test]
fn a_score_that_could_mean_nothing_is_refused() {
    let one_positive = table(["x", "y"], 50, 1, |row, rng| [normal(rng), f64::from(row == 0)]);
    assert!(learn(one_positive, &trials("y", 1)).unwrap_err().to_string().contains("of one class"));

    let panel = table(["day", "shop", "y"], 300, 1, |row, rng| {
        [f64::from(row / 10), if row == 0 { 99.0 } else { f64::from(row % 10) }, normal(rng)]
    });
    let (group, order_by) = (Some("shop".into()), Some("day".into()));
    let error = learn(panel, &LearnOptions { group, order_by, ..trials("y", 1) }).unwrap_err();
    assert!(error.to_string().contains("--order-by alone"), "{error}");
}

#[test]
fn copied_rows_are_pointed_out_unless_they_repeat_by_nature() {
    let is_warned = |data| {
        let warnings = learn(data, &trials("y", 1)).unwrap().report.warnings;
        warnings.iter().any(|warning| warning.contains("are copies"))
    };
    let copies = table(["x", "y"], 300, 1, |row, _| {
        [normal(&mut generator((row % 100).into())), f64::from(row % 2)]
    });
    let flags = table(["a", "b", "y"], 300, 1, |_, rng| {
        [(); 3].map(|()| f64::from(rng.random_range(0..5)))
    });
    assert!(is_warned(copies) && !is_warned(flags));
}

#[test]
fn a_class_that_appears_only_in_the_rows_held_out_is_unknown() {
    let data = table(["day", "x", "y"], 200, 1, |day, _| {
        [f64::from(day), f64::from(day % 2), if day >= 180 { 2.0 } else { f64::from(day % 2) }]
    });
    let options =
        LearnOptions { order_by: Some("day".into()), holdout: Some(0.2), ..trials("y", 2) };
    let test = learn(data, &options).unwrap().report.test.unwrap();
    assert_eq!((test.rows_of_unknown_classes, test.score(Metric::Accuracy)), (20, Some(0.5)));
}
