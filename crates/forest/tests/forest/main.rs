//! The learners against the contract and against independent answers.

mod behaviour;
mod oracles;
mod scikit_learn;

use gumption_core::Run;
use gumption_forest::{DecisionTree, ExtraTrees, RandomForest, TreeModel};
use gumption_model::{
    Dataset, Feature, Fold, Learner, Matrix, Signature, Task, contract, predict_all,
};

fn numeric(cells: Vec<f64>, y: Vec<f64>, task: Task) -> Dataset<'static> {
    let columns = cells.len() / y.len();
    let signature = Signature { features: vec![Feature::Number; columns], task };
    Dataset::new(Matrix::dense(y.len(), columns, cells).unwrap(), y, signature).unwrap()
}

fn fit(learner: &impl Learner<Model = TreeModel>, data: &Dataset) -> TreeModel {
    let rows = data.weighty_rows();
    learner.check(&data.shape(rows.len(), 1.0)).unwrap();
    learner.fit(&Fold::new(data, &rows, &[]), &Run::seeded(3)).unwrap().model
}

fn predict(model: &TreeModel, data: &Dataset) -> Vec<f64> {
    predict_all(model, &data.x, data.task().outputs())
}

/// A tree with no limit and no smoothing.
fn plain_tree() -> DecisionTree {
    DecisionTree { calibrate: false, max_levels: usize::MAX, ..DecisionTree::default() }
}

#[track_caller]
fn assert_close(ours: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), expected.len());
    for (at, (a, b)) in ours.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance, "at {at}: {a} instead of {b}");
    }
}

#[test]
fn the_tree_keeps_the_contract() {
    contract::check::<DecisionTree>();
    contract::check::<gumption_forest::SmallTree>();
}

#[test]
fn the_random_forest_keeps_the_contract() {
    contract::check::<RandomForest>();
}

#[test]
fn extra_trees_keep_the_contract() {
    contract::check::<ExtraTrees>();
}
