//! Explanations against brute force, and against functions that are known.

use gumption::{
    Answers, Cell, Choice, Column, Kind, LearnOptions, Matrix, Method, Model, Question, Recipe,
    Run, Sample, Scale, Single, Table, Target, Values, learn,
};
use gumption_core::random::{Rng, generator, normal};
use gumption_model::{
    Predictor, Row,
    form::{Body, Node, Tree, Trees},
};
use serde_json::json;

use crate::{only, penguins, table, trials};

const COLUMNS: usize = 5;

/// Five columns with missing cells, of which the last is a category and the fourth says nothing.
fn fitted(learner: &str, settings: serde_json::Value, classes: usize) -> (Model, Table) {
    let mut rng = generator(4);
    let mut cell = || if rng.random_bool(0.1) { f64::NAN } else { rng.random_range(0.0..4.0f64) };
    let rows: Vec<[f64; COLUMNS]> = (0..400).map(|_| [(); COLUMNS].map(|()| cell())).collect();
    let known = |cell: f64| if cell.is_nan() { 1.0 } else { cell };
    let signal = rows
        .iter()
        .map(|x| x.map(known))
        .map(|x| x[0] * x[1] + 3.0 * x[2].sin() + x[4].floor() % 2.0);
    let y = signal.map(|own| {
        if classes == 0 { own } else { (own / 3.0).clamp(0.0, classes as f64 - 1.0).floor() }
    });
    let mut columns = Vec::from_iter(
        (0..4).map(|j| Column::numbers(format!("x{j}"), rows.iter().map(|x| x[j]).collect())),
    );
    columns
        .push(Column::categories("x4", rows.iter().map(|x| ["a", "b", "c", "d"][x[4] as usize])));
    let target = Target {
        column: "y".into(),
        classes: (0..classes).map(|at| at.to_string()).collect(),
        positive: usize::from(classes == 2),
    };
    let (table, single) = (
        Table::new(columns).unwrap(),
        Single::new(Recipe::from_settings(learner, settings).unwrap()),
    );
    let answers = Answers { target, y: y.collect(), weights: None };
    (single.fit(&table, answers, &Run::default()).unwrap().0, table)
}

/// From the definition: each column's mean gain over all orders.
fn shapley(worth: impl Fn(usize) -> f64) -> Vec<f64> {
    let factorial = |n: u32| (1..=n).product::<u32>() as f64;
    let value = |column: usize| {
        let without = (0..1usize << COLUMNS).filter(move |known| known >> column & 1 == 0);
        let orders = |known: usize| {
            factorial(known.count_ones()) * factorial(COLUMNS as u32 - 1 - known.count_ones())
        };
        without
            .map(|known| orders(known) * (worth(known | 1 << column) - worth(known)))
            .sum::<f64>()
    };
    (0..COLUMNS).map(|column| value(column) / factorial(COLUMNS as u32)).collect()
}

fn expected(trees: &Trees, tree: &Tree, node: usize, row: Row, known: usize, score: u32) -> f64 {
    let Node::Split(split) = tree.nodes[node] else {
        return tree.amounts_of(node).iter().filter(|own| own.0 == score).map(|own| own.1).sum();
    };
    let (input, left) = (&trees.inputs[split.input as usize], split.left as usize);
    let share = match known >> input.feature & 1 {
        1 => f64::from(split.goes_left(input.value(row.get(input.feature)))),
        _ if tree.covers[node] == 0.0 => 0.5,
        _ => tree.covers[left] / tree.covers[node],
    };
    let [a, b] = [left, left + 1].map(|child| expected(trees, tree, child, row, known, score));
    share * a + (1.0 - share) * b
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(found.len() == expected.len() && is_near, "{found:?} against {expected:?}");
}

#[test]
fn contributions_of_trees_are_shapley_values() {
    let learners = [
        ("tree", json!({})),
        ("extra_trees", json!({ "n_estimators": 3 })),
        ("boosting", json!({ "rounds": 5 })),
        ("oblivious_boosting", json!({ "rounds": 5, "statistics_above": 2 })),
    ];
    for ((learner, settings), classes) in learners.iter().flat_map(|own| [(own, 0), (own, 3)]) {
        let (model, table) = fitted(learner, settings.clone(), classes);
        let Body::Trees(trees) = model.fitted().unwrap().form().unwrap().body else { panic!() };
        // One row goes through a tree alone, and more go side by side.
        for count in [1, 35] {
            let (rows, score) = (table.select(&Vec::from_iter(0..count)), classes / 2);
            let (sample, x) =
                (model.sample(&rows, &[]).unwrap(), model.encoder().encode(&rows).unwrap().0);
            let found = model
                .contributions(&sample, Some(score), Scale::Scores, None, &Run::default())
                .unwrap()
                .1;
            assert_eq!(found.method, Method::Exact);
            for (row, found) in x.iter().zip(found.values.chunks(COLUMNS)).step_by(4) {
                let worth = |known| {
                    trees
                        .trees
                        .iter()
                        .map(|tree| expected(&trees, tree, 0, row, known, score as u32))
                        .sum()
                };
                assert_near(found, &shapley(worth), 1e-9);
            }
        }
    }
}

#[test]
fn contributions_of_other_models_are_shapley_values_over_the_background() {
    let learners =
        [("additive", json!({ "pairs": 2, "bags": 1 }), 1e-9), ("neighbours", json!({}), 0.25)];
    for (learner, settings, tolerance) in learners {
        let (model, table) = fitted(learner, settings, 0);
        let (x, all) =
            (model.encoder().encode(&table).unwrap().0, model.sample(&table, &[]).unwrap());
        let background = gumption_explain::Background::of(&x, model.encoder());
        let worth = |known: usize| {
            let cell = |usual: Row, j: usize| {
                if known >> j & 1 == 1 { x.row(7).get(j) } else { usual.get(j) }
            };
            let cells = Vec::from_iter(
                background
                    .rows()
                    .iter()
                    .flat_map(|usual| (0..COLUMNS).map(move |j| cell(usual, j))),
            );
            let rows = Matrix::dense(100, COLUMNS, cells).unwrap();
            model.predict_features(&rows).unwrap().outputs.iter().sum::<f64>() / 100.0
        };
        let one = model.sample(&table.select(&[7]), &[]).unwrap();
        let found =
            model.contributions(&one, None, Scale::Outputs, Some(&all), &Run::default()).unwrap().1;
        assert_eq!(found.method, if tolerance < 0.1 { Method::Exact } else { Method::Sampled });
        assert_near(&found.values, &shapley(worth), tolerance);
    }
}

#[test]
fn an_ensembles_contributions_add_up_to_its_prediction() {
    let learners = ["boosting", "extra_trees", "logistic", "ridge", "rbf_svm", "rule_list"];
    for target in ["species", "sex", "body_mass_g"] {
        let model = learn(penguins(), &only(&learners, trials(target, 8))).unwrap().model;
        let rows = penguins().select(&[0, 3, 200, 300]);
        let (sample, predictions) =
            (model.sample(&rows, &[]).unwrap(), model.predict(&rows).unwrap());
        let (outputs, found) =
            model.contributions(&sample, None, Scale::Outputs, None, &Run::default()).unwrap();
        for (row, values) in found.values.chunks(model.columns().len()).enumerate() {
            let (sum, output) =
                (found.bases[row] + values.iter().sum::<f64>(), predictions.row(row)[outputs[row]]);
            assert!((sum - output).abs() <= 1e-5 * (1.0 + output), "{target}: {sum} and {output}");
        }
    }
}

#[test]
fn importance_and_dependence_follow_a_known_function() {
    let rows = table(["a", "b", "noise", "y"], 2000, 1, |_, rng| {
        let [a, b, noise] = [(); 3].map(|()| rng.random::<f64>());
        [a, b, noise, 6.0 * a - 3.0 * b + 0.01 * normal(rng)]
    });
    let model = learn(rows.clone(), &only(&["linear"], trials("y", 1))).unwrap().model;
    let found = model
        .explain(Some(&model.sample(&rows, &[]).unwrap()), &["b".into()], &Run::default())
        .unwrap();
    // Two uniform numbers are a third apart on average.
    assert_near(
        &Vec::from_iter(found.importances.iter().map(|own| own.importance)),
        &[2.0, 1.0, 0.0],
        0.08,
    );
    assert_near(&[found.importances[0].loss_increase.unwrap()], &[6f64.sqrt()], 0.1);
    let curve = &found.dependence[0];
    let level = Vec::from_iter(
        curve.positions.iter().flatten().zip(&curve.predictions).map(|(b, y)| y[0] + 3.0 * b),
    );
    assert_near(&level, &[level[0]; 21], 0.01);
}

#[test]
fn dependence_on_a_date_is_on_the_part_that_matters() {
    let hours = (0..3000).map(|at| f64::from(at * 7));
    let is_day = |hour: f64| f64::from(hour % 24.0 >= 12.0);
    let seconds =
        Values::Numbers(hours.clone().map(|hour| 1.7e9 - 80_000.0 + hour * 3600.0).collect());
    let y = Column::numbers(
        "y",
        hours.enumerate().map(|(at, hour)| 10.0 * is_day(hour) + at as f64 * 1e-6).collect(),
    );
    let rows = Table::new(vec![Column::new("when", Kind::Date, seconds), y]).unwrap();
    let model = learn(rows.clone(), &only(&["small_tree"], trials("y", 1))).unwrap().model;
    let found = model.explain(None, &[], &Run::default()).unwrap();
    let curve = &found.dependence[0];
    assert_eq!(curve.column, "hour of when");
    let expected =
        Vec::from_iter(curve.positions.iter().flatten().map(|&hour| 10.0 * is_day(hour)));
    assert_near(&curve.predictions.concat(), &expected, 0.1);
}

/// A loan is granted if income is over 60, or over 30 with a guarantor.
fn loans() -> (Model, Sample) {
    let rows = table(["income", "guarantor", "age", "granted"], 2000, 2, |_, rng| {
        let (income, guarantor) =
            (f64::from(rng.random_range(0..100)), f64::from(rng.random_bool(0.5)));
        [
            income,
            guarantor,
            rng.random_range(18.0..80.0),
            f64::from(income > 60.0 - 30.0 * guarantor),
        ]
    });
    let options =
        LearnOptions { choice: Choice::Readable, ..only(&["small_tree"], trials("granted", 1)) };
    let model = learn(rows.clone(), &options).unwrap().model;
    let sample = model.sample(&rows, &[]).unwrap();
    (model, sample)
}

#[test]
fn a_row_gets_its_rule_its_like_and_the_least_change() {
    let (model, cases) = loans();
    let ask = |income: f64, fixed: &[&str]| {
        let row = Sample::of_features(
            &model,
            Matrix::dense(1, 3, vec![income, 0.0, 40.0]).unwrap(),
            Vec::new(),
        )
        .unwrap();
        let question =
            Question { to: None, fixed: fixed.iter().map(|&name| name.into()).collect() };
        model.explain_row(&row, 0, &question, Some(&cases), &Run::default()).unwrap()
    };
    let found = ask(55.0, &[]);
    assert!(found.rule.as_ref().unwrap().contains("30.5 < income ≤ 60.5"), "{found:?}");
    assert!(found.cases.iter().all(
        |case| case.target == Cell::Label("0".into()) && case.cells[0].1 == Cell::Number(55.0)
    ));
    let [change] = &found.counterfactual.unwrap().changes[..] else {
        panic!("one change is enough")
    };
    assert!(matches!(change.to, Cell::Number(61.0..=62.0)), "{change:?}");

    let changes = ask(55.0, &["income"]).counterfactual.unwrap().changes;
    assert_eq!(Vec::from_iter(changes.iter().map(|own| &*own.column)), ["guarantor"]);
    assert!(ask(10.0, &["income"]).counterfactual.is_none());
}

#[test]
fn a_change_may_need_several_columns() {
    let rows = table(["a", "b", "c", "y"], 1000, 3, |_, rng| {
        let [a, b, c] = [(); 3].map(|()| rng.random::<f64>());
        [a, b, c, a + b + 0.01 * c]
    });
    let model = learn(rows, &only(&["linear"], trials("y", 1))).unwrap().model;
    let row = Sample::of_features(&model, Matrix::dense(1, 3, vec![0.1; 3]).unwrap(), Vec::new())
        .unwrap();
    let question = Question { to: Some("1.5".into()), fixed: Vec::new() };
    let found = model
        .explain_row(&row, 0, &question, None, &Run::default())
        .unwrap()
        .counterfactual
        .unwrap();
    assert!(found.changes.len() == 2 && (1.5..1.54).contains(&found.outputs[0]), "{found:?}");
}

#[test]
fn error_rates_show_a_group_that_is_served_worse() {
    let (model, _) = loans();
    // In group 1, one in four of those who should be refused is on record as granted.
    let rows = table(["income", "guarantor", "age", "granted", "group"], 400, 0, |at, _| {
        [
            f64::from(90 * (at % 2)),
            0.0,
            30.0,
            f64::from(at % 2 == 1 || (at >= 200 && at % 8 == 0)),
            f64::from(at / 200),
        ]
    });
    let found = model
        .explain(Some(&model.sample(&rows, &["group".into()]).unwrap()), &[], &Run::default())
        .unwrap();
    let rates = |group: usize| {
        Vec::from_iter(found.by[0].groups[group].rates.iter().map(|rate| rate.value.unwrap()))
    };
    assert_eq!([rates(0), rates(1)], [[0.0, 0.0, 0.0, 0.5, 0.5], [0.125, 0.0, 0.2, 0.5, 0.625]]);
    // From scipy.stats.binomtest(25, 200).proportion_ci(method="wilson").
    assert_near(&found.by[0].groups[1].rates[0].interval.unwrap(), &[0.0861, 0.1780], 1e-4);
}

#[test]
fn a_model_holds_training_rows_only_when_asked() {
    let rows = table(["a", "b", "y"], 60, 5, |at, _| [at, 1000 + at, at % 2].map(f64::from));
    let options = only(&["small_tree"], trials("y", 1));
    let cases = |options: &LearnOptions| {
        let model = learn(rows.clone(), options).unwrap().model;
        let model = Model::from_bytes(&model.to_bytes()).unwrap();
        let row = model.sample(&rows.select(&[9]), &[]).unwrap();
        model.explain_row(&row, 0, &Question::default(), None, &Run::default()).unwrap().cases
    };
    assert!(cases(&options).is_empty());
    assert_eq!(cases(&LearnOptions { keep_cases: 100, ..options })[0].row, 10);
}
