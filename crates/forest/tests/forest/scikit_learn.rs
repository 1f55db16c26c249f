//! Trees that scikit-learn 1.9.1 grows, whatever its seed, on a weighted table of sixty rows.

use gumption_forest::{Amount, Criterion, DecisionTree};
use gumption_model::Task;

use crate::{assert_close, fit, numeric, plain_tree};

#[test]
fn settings_mean_what_they_do_in_scikit_learn() {
    let row = |i: u32| [i * 7 % 31, i * 11 % 23, i * i % 37].map(f64::from);
    let table = |task| {
        let values = (0..60).map(row).map(|[a, b, c]| a * b / 50.0 + c.sin());
        let class = |y: f64| (y / 2.0).floor().clamp(0.0, 2.0);
        let y = values.map(|y| if task == Task::Regression { y } else { class(y) }).collect();
        let weights = (0..60).map(|i| 1.0 + f64::from(i % 7) / 4.0).collect();
        numeric((0..60).flat_map(row).collect(), y, task).weighted(weights).unwrap()
    };
    let (numbers, classes) = (table(Task::Regression), table(Task::Classes(3)));
    let entropy = || DecisionTree { criterion: Criterion::Entropy, ..plain_tree() };
    let base = plain_tree;
    // The settings, then the leaves, the depth and the importance of the first column.
    #[rustfmt::skip]
    let cases = [
        (&numbers, DecisionTree { max_depth: Some(3), ..base() }, 8, 3, 0.49605168),
        (&numbers, DecisionTree { min_samples_leaf: Amount::Count(5), ..base() }, 9, 4, 0.49855597),
        (&numbers, DecisionTree { max_leaf_nodes: Some(7), ..base() }, 7, 3, 0.49983078),
        (&numbers, DecisionTree { ccp_alpha: 0.15, ..base() }, 7, 3, 0.49983078),
        (&numbers, DecisionTree { min_impurity_decrease: 0.15, ..base() }, 7, 3, 0.49983078),
        (&numbers, DecisionTree { min_samples_split: Amount::Share(0.25), ..base() }, 7, 3, 0.51368017),
        (&numbers, DecisionTree { min_weight_fraction_leaf: 0.1, ..base() }, 7, 3, 0.51531678),
        (&classes, DecisionTree { max_depth: Some(2), ..base() }, 4, 2, 0.43819762),
        (&classes, DecisionTree { ccp_alpha: 0.1, ..entropy() }, 4, 2, 0.44489514),
        (&classes, DecisionTree { min_impurity_decrease: 0.1, ..entropy() }, 4, 2, 0.44489514),
    ];
    for (data, tree, leaves, depth, importance) in cases {
        let model = fit(&tree, data);
        assert_eq!((model.leaf_count(), model.depth()), (leaves, depth), "{tree:?}");
        assert_close(&model.feature_importances(), &[importance, 1.0 - importance, 0.0], 1e-7);
    }
}
