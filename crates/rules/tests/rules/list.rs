//! Rule lists on tables whose rules are known.

use gumption_core::{
    Error,
    random::{Rng, normal},
};
use gumption_model::{
    Dataset,
    Feature::{Category, Number},
    Learner, Task,
    contract::samples,
    form::{Condition, Test, fired},
};
use gumption_rules::RuleList;

use crate::tables::{errors, fit, outputs, table};

const BINARY: Task = Task::Classes(2);

#[test]
fn planted_rules_come_back_with_round_thresholds() {
    let data = table((&[Number, Number, Category(5), Number], BINARY), 4000, 1, |_, rng| {
        let [a, b] = [(); 2].map(|()| f64::from(rng.random_range(0..100)) / 10.0 + 0.037);
        let level = f64::from(rng.random_range(0..5));
        let patchy = if rng.random_bool(0.1) { f64::NAN } else { rng.random() };
        let is_in = a > 2.0 && a <= 4.0 && level == 3.0 || b > 7.5 && patchy.is_nan();
        (vec![a, b, level, patchy], f64::from(is_in))
    });
    let mut found = Vec::from_iter(fit(&RuleList::default(), &data).rules().iter().map(|rule| {
        let mut conditions = rule.conditions.clone();
        conditions.sort_by_key(|test| (test.feature, matches!(test.test, Test::AtMost(_))));
        conditions
    }));
    found.sort_by_key(Vec::len);
    let ask = |feature, test, missing| Condition { feature, test, missing };
    let first = vec![ask(1, Test::Above(7.5), false), ask(3, Test::OneOf(vec![]), true)];
    let second = vec![
        ask(0, Test::Above(2.0), false),
        ask(0, Test::AtMost(4.0), false),
        ask(2, Test::OneOf(vec![3.0]), false),
    ];
    assert_eq!(found, [vec![], first, second]);
}

#[test]
fn the_first_monks_problem_is_solved() {
    let levels = [3, 3, 2, 3, 4, 2];
    let data = table((&levels.map(Category), BINARY), 432, 1, |mut row, _| {
        let cells = levels.map(|levels| {
            let cell = row % levels as usize;
            row /= levels as usize;
            cell as f64
        });
        (cells.to_vec(), f64::from(cells[0] == cells[1] || cells[4] == 0.0))
    });
    let model = fit(&RuleList::default(), &data);
    assert_eq!((errors(&model, &data), model.rules().len()), (0, 5));
}

#[test]
fn noise_gives_no_rule_and_does_not_hide_one() {
    for (rules, signal) in [(0, false), (1, true)] {
        let data = table((&[Number; 8], BINARY), 2000, 2, |_, rng| {
            let cells = Vec::from_iter((0..8).map(|_| rng.random::<f64>()));
            let is_in = signal && cells[2] > 0.5 && cells[5] > 0.5;
            (cells, f64::from(is_in != rng.random_bool(0.1)))
        });
        assert_eq!(fit(&RuleList::default(), &data).rules().len(), rules + 1);
    }
}

#[test]
fn coverage_and_outputs_are_those_of_the_first_match() {
    for task in [BINARY, Task::Classes(4), Task::Regression] {
        let data = samples::mixed(task, 1500, 5).weighted([1.0, 2.0, 0.5].repeat(500)).unwrap();
        let model = fit(&RuleList::default(), &data);
        let (rules, overall) = (model.rules(), data.average(&data.weighty_rows()));
        let mut taken = vec![Vec::new(); rules.len()];
        for (row, cells) in (0..).zip(data.x.iter()) {
            taken[fired(rules, cells).next().unwrap().0].push(row);
        }
        for (rule, rows) in rules.iter().zip(taken) {
            assert_eq!(rule.coverage, rows.iter().map(|&row| data.weight(row)).sum::<f64>());
            let trust = rule.coverage / (rule.coverage + 3.5);
            for ((output, own), all) in rule.outputs.iter().zip(data.average(&rows)).zip(&overall) {
                assert!((output - (trust * own + (1.0 - trust) * all)).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn limits_hold_and_go_to_the_classes_that_need_them() {
    // Class 1 needs five rules, classes 2 and 3 one each.
    let data = table((&[Category(20), Number], Task::Classes(4)), 2400, 1, |row, rng| {
        let class = *[1, 1, 1, 1, 1, 2, 3].get(row % 20).unwrap_or(&0);
        (vec![(row % 20) as f64, rng.random()], f64::from(class))
    });
    let limited = |rules, conditions| RuleList {
        max_rules: Some(rules),
        max_conditions: Some(conditions),
        ..RuleList::default()
    };
    assert_eq!(errors(&fit(&limited(7, 1), &data), &data), 0);
    for task in [Task::Classes(6), Task::Regression] {
        for (rules, conditions) in [(1, 1), (3, 2), (8, 3)] {
            let model = fit(&limited(rules, conditions), &samples::mixed(task, 2000, 1));
            assert!((2..=rules + 1).contains(&model.rules().len()));
            assert!(model.rules().iter().all(|rule| rule.conditions.len() <= conditions));
        }
    }
}

#[test]
fn balance_finds_a_rare_class_that_is_nowhere_likely() {
    let data = table((&[Number; 3], BINARY), 6000, 1, |_, rng| {
        let cells = Vec::from_iter((0..3).map(|_| normal(rng)));
        let chance = if cells[1] > 1.3 { 0.25 } else { 0.005 };
        (cells, f64::from(rng.random_bool(chance)))
    });
    assert!(fit(&RuleList::default(), &data).rules().last().unwrap().coverage > 5950.0);
    let (_, balanced) = RuleList::portfolio(&data.shape(6000, 1.0)).pop().unwrap();
    let model = fit(&balanced, &data);
    assert_eq!(model.rules()[0].conditions[0].feature, 1);
    assert!((model.rules()[0].outputs[1] - 0.25).abs() < 0.06);
}

#[test]
fn sparse_rows_and_the_scale_of_weights_change_nothing() {
    let data = samples::mixed(Task::Classes(3), 600, 2);
    let like = |x| Dataset::new(x, data.y.clone(), data.signature.clone()).unwrap();
    let expected = outputs(&fit(&RuleList::default(), &data), &data);
    let scaled =
        [1e-200, 1e200].map(|unit| like(data.x.clone()).weighted(vec![unit; 600]).unwrap());
    for other in scaled.iter().chain([&like(data.x.to_sparse())]) {
        let found = outputs(&fit(&RuleList::default(), other), &data);
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}

#[test]
fn bad_settings_are_named() {
    let shape = samples::mixed(BINARY, 20, 1).shape(20, 1.0);
    for (name, value) in [("max_rules", 0), ("max_conditions", 0), ("penalty", -1), ("balance", 2)]
    {
        let list: RuleList = serde_json::from_str(&format!(r#"{{"{name}": {value}}}"#)).unwrap();
        assert!(matches!(list.check(&shape), Err(Error::Usage(cause)) if cause.starts_with(name)));
    }
    assert!(serde_json::from_str::<RuleList>(r#"{"rules": 3}"#).is_err());
}
