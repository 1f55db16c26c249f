//! Sampling, the dial, the deadline, categories and settings.

use gumption_core::{
    Error, Run,
    random::{self, Rng},
};
use gumption_forest::{
    Amount, DecisionTree, ExtraTrees, MaxFeatures, NodeView, RandomForest, TreeModel,
};
use gumption_model::{
    Feature, Fold, Learner, Matrix, Predictor, Task, contract::samples, file, predict_all,
    step_loss,
};

use crate::{assert_close, fit, numeric, predict};

#[test]
fn random_thresholds_are_uniform_in_value() {
    // One feature is read as a column, and two as a panel.
    for width in [1, 2] {
        let cells = [0.0, 10.0, 100.0].iter().flat_map(|&x| vec![x * 1.01; width]).collect();
        let data = numeric(cells, vec![0.0, 1.0, 2.0], Task::Regression);
        let (max_depth, max_features) = (Some(1), MaxFeatures::All);
        let extra =
            ExtraTrees { n_estimators: 2000, max_depth, max_features, ..Default::default() };
        let model = fit(&extra, &data);
        let roots = model.trees().iter().filter_map(|tree| tree.nodes().next());
        let is_low =
            |root: &_| matches!(root, NodeView::Split { threshold, .. } if *threshold < 50.5);
        assert_close(&[roots.filter(is_low).count() as f64 / 2000.0], &[0.5], 0.04);
    }
}

#[test]
fn a_bootstrap_draws_rows_in_proportion_to_weight() {
    let data = numeric(vec![0.0; 3], vec![2.0, 0.0, 1.0], Task::Classes(3));
    let data = data.weighted(vec![0.7, 0.1, 0.2]).unwrap();
    let max_samples = Some(Amount::Count(1));
    let forest = RandomForest { n_estimators: 3000, max_samples, ..Default::default() };
    assert_close(&predict(&fit(&forest, &data), &data)[..3], &[0.1, 0.2, 0.7], 0.03);
}

fn assert_curve_is_true(learner: &impl Learner<Model = TreeModel>, task: Task) {
    let data = samples::mixed(task, 600, 1);
    let rows = data.weighty_rows();
    let fold = Fold::new(&data, &rows[..400], &rows[400..]);
    let open = learner.fit(&fold, &Run::seeded(1)).unwrap();
    assert!(open.curve.len() > 20);
    for (step, &loss) in open.curve.iter().enumerate() {
        let mut model = open.model.clone();
        model.settle(step);
        let predictions = predict_all(&model, &data.x.select(fold.validation), task.outputs());
        assert_close(&[step_loss(&fold, &predictions)], &[loss], 1e-9);
        assert!(predictions.iter().all(|&p| p > 0.0));
    }
}

#[test]
fn each_step_of_a_curve_is_the_loss_of_the_settled_model() {
    assert_curve_is_true(&DecisionTree::default(), Task::Regression);
    assert_curve_is_true(&DecisionTree::default(), Task::Classes(4));
    assert_curve_is_true(&RandomForest::default(), Task::Classes(2));
    assert_curve_is_true(&ExtraTrees::default(), Task::Classes(4));
}

#[test]
fn a_step_limit_repeats_a_forest_that_was_cut_short() {
    let data = samples::mixed(Task::Classes(3), 900, 1);
    let rows = data.weighty_rows();
    let (fold, run) = (Fold::new(&data, &rows[..700], &rows[700..]), Run::seeded(1));
    let forest = RandomForest { n_estimators: 1_000_000, max_depth: Some(2), ..Default::default() };
    // A busy machine may need several tries to finish one tree.
    let limits = (3..14).map(|doublings| std::time::Duration::from_millis(1 << doublings));
    let cut =
        limits.map(|limit| forest.fit(&fold, &run.within(limit))).find_map(Result::ok).unwrap();
    assert_eq!(cut.cut_short, Some(cut.model.trees().len() as u32));
    let again = forest.fit(&Fold { step_limit: cut.cut_short, ..fold }, &run).unwrap();
    assert_eq!((cut.curve, cut.cut_short), (again.curve, again.cut_short));
    assert!(file::encode(&cut.model) == file::encode(&again.model));
}

#[test]
fn thousands_of_levels_are_learned_and_identifiers_are_not() {
    let mut rng = random::generator(1);
    let cells: Vec<f64> = (0..20_000).flat_map(|row| [row % 2000, row]).map(f64::from).collect();
    let truth = |level: u32| random::hash(1, level).is_multiple_of(2);
    let y = (0..20_000).map(|row| f64::from(truth(row % 2000) ^ rng.random_bool(0.05))).collect();
    let mut data = numeric(cells, y, Task::Classes(2));
    data.signature.features = vec![Feature::Category(2000), Feature::Category(20_000)];
    let min_samples_leaf = Amount::Count(20);
    let model =
        fit(&RandomForest { n_estimators: 10, min_samples_leaf, ..Default::default() }, &data);
    assert!(model.feature_importances()[0] > 0.99);
    let cells: Vec<f64> = (0..2000).flat_map(|level| [f64::from(level), f64::NAN]).collect();
    let out = predict_all(&model, &Matrix::dense(2000, 2, cells).unwrap(), 2);
    let right = (0..).zip(out.chunks(2)).filter(|&(level, p)| (p[1] > 0.5) == truth(level));
    assert!(right.count() > 1980);
}

#[test]
fn settings_parse_as_in_python_and_bad_ones_are_named() {
    let parse = serde_json::from_str::<RandomForest>;
    for (text, expected) in [
        ("1", MaxFeatures::Count(1)),
        ("1.0", MaxFeatures::Share(1.0)),
        ("\"log2\"", MaxFeatures::Log2),
    ] {
        let forest =
            serde_json::from_str::<RandomForest>(&format!("{{\"max_features\": {text}}}")).unwrap();
        assert_eq!(forest.max_features, expected);
        assert_eq!(file::decode(&file::encode(&forest)), Ok(forest));
    }
    assert!(parse(r#"{"trees": 3}"#).is_err());
    let shape = samples::mixed(Task::Regression, 10, 1).shape(10, 1.0);
    for text in [
        r#"{"n_estimators": 0}"#,
        r#"{"max_depth": 0}"#,
        r#"{"max_features": 1.5}"#,
        r#"{"max_leaf_nodes": 1}"#,
        r#"{"min_samples_split": 1}"#,
        r#"{"min_samples_leaf": 0}"#,
        r#"{"min_weight_fraction_leaf": 0.6}"#,
        r#"{"ccp_alpha": -1}"#,
        r#"{"max_samples": 5, "bootstrap": false}"#,
    ] {
        let name = text.split('"').nth(1).unwrap();
        let outcome = parse(text).unwrap().check(&shape);
        assert!(matches!(outcome, Err(Error::Usage(message)) if message.contains(name)), "{text}");
    }
}
