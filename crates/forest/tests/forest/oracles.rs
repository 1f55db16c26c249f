//! Splits, pruning and prediction against slow, plain versions of each.

use gumption_core::random::{self, Rng};
use gumption_forest::{
    Amount, Criterion, DecisionTree, ExtraTrees, NodeView, RandomForest, TreeModel,
};
use gumption_model::{Dataset, Task, contract::samples, predict_all};

use crate::{assert_close, fit, numeric, plain_tree, predict};

const TASKS: [Task; 3] = [Task::Classes(2), Task::Classes(5), Task::Regression];

/// Continuous, few-valued, many-valued, patchy and sparse columns, with weights and a noisy target.
fn random_table(task: Task, rows: usize, seed: u64) -> Dataset<'static> {
    let mut rng = random::generator(seed);
    let (mut cells, mut y, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rows {
        let [a, b, c, d, e] = [(); 5].map(|()| random::normal(&mut rng));
        let patchy = if rng.random_bool(0.3) { f64::NAN } else { d };
        let sparse = if rng.random_bool(0.05) { e } else { 0.0 };
        cells.extend([a, b.round(), (c * 20.0).round(), patchy, sparse]);
        let signal = [a, b, c, d, sparse * 9.0][seed as usize % 5] + random::normal(&mut rng);
        y.push(match task {
            Task::Regression => signal,
            Task::Classes(classes) => (signal + 1.0).floor().clamp(0.0, classes as f64 - 1.0),
        });
        weights.push(rng.random_range(0.1..3.0));
    }
    numeric(cells, y, task).weighted(weights).unwrap()
}

/// The impurity of some rows, times their weight.
fn impurity(data: &Dataset, rows: &[u32], criterion: Criterion) -> f64 {
    let average = data.average(rows);
    let loss = |y: f64| match (data.task(), criterion) {
        (Task::Regression, _) => (y - average[0]).powi(2),
        (_, Criterion::Gini) => 1.0 - average[y as usize],
        (_, Criterion::Entropy) => -average[y as usize].log2(),
    };
    rows.iter().map(|&row| data.weight(row) * loss(data.y[row as usize])).sum()
}

fn goes_right(value: f64, threshold: f64, missing_goes_right: bool) -> bool {
    if value.is_nan() { missing_goes_right } else { value > threshold }
}

fn sides(
    data: &Dataset,
    rows: &[u32],
    column: usize,
    threshold: f64,
    missing: bool,
) -> [Vec<u32>; 2] {
    let value = |row: u32| data.x.row(row as usize).get(column);
    let (right, left) = rows.iter().partition(|&&row| goes_right(value(row), threshold, missing));
    [left, right]
}

fn nodes_of(model: &TreeModel) -> Vec<NodeView> {
    model.trees()[0].nodes().collect()
}

/// The rows that reach each node.
fn contents(nodes: &[NodeView], data: &Dataset) -> Vec<Vec<u32>> {
    let mut contents = vec![data.weighty_rows()];
    for (at, node) in nodes.iter().enumerate() {
        if let NodeView::Split { slot, threshold, missing_goes_right, left } = *node {
            assert_eq!(left, contents.len());
            contents.extend(sides(data, &contents[at], slot, threshold, missing_goes_right));
        }
    }
    contents
}

fn assert_best_split(data: &Dataset, rows: &[u32], children: &[Vec<u32>], tree: &DecisionTree) {
    let Amount::Count(least) = tree.min_samples_leaf else { unreachable!() };
    let cost = |sides: &[Vec<u32>]| -> f64 {
        let is_allowed = sides.iter().all(|side| side.len() >= least);
        let costs = sides.iter().map(|side| impurity(data, side, tree.criterion));
        if is_allowed { costs.sum() } else { f64::INFINITY }
    };
    let (ours, slack) = (cost(children), 1e-5 * impurity(data, rows, tree.criterion));
    assert!(ours.is_finite(), "a leaf is too small");
    for column in 0..data.x.columns() {
        for &row in rows {
            for missing in [false, true] {
                let threshold = data.x.row(row as usize).get(column);
                let other = cost(&sides(data, rows, column, threshold, missing));
                assert!(ours <= other + slack, "{tree:?}, {} rows: {ours} > {other}", rows.len());
            }
        }
    }
}

#[test]
fn every_split_is_the_best_there_is() {
    for seed in 0..30 {
        let data = random_table(TASKS[seed as usize % 3], 250, seed);
        let criterion = if seed % 2 == 0 { Criterion::Gini } else { Criterion::Entropy };
        let min_samples_leaf = Amount::Count(if seed < 20 { 1 } else { 4 });
        let tree = DecisionTree { criterion, min_samples_leaf, ..plain_tree() };
        let nodes = nodes_of(&fit(&tree, &data));
        let contents = contents(&nodes, &data);
        for (node, rows) in nodes.iter().zip(&contents) {
            match node {
                NodeView::Split { left, .. } => {
                    assert_best_split(&data, rows, &contents[*left..][..2], &tree)
                }
                NodeView::Leaf { outputs, rows: count } => {
                    assert_close(outputs, &data.average(rows), 1e-12);
                    assert_eq!(*count as usize, rows.len());
                }
            }
        }
    }
}

/// Most sparse columns are ruled out by a bound, without being scored.
#[test]
fn sparse_columns_get_the_best_split() {
    for (seed, task) in (0..6).zip(TASKS.into_iter().cycle()) {
        let mut rng = random::generator(seed);
        let mut cell = |at: usize| {
            if rng.random_bool((at % 12) as f64 / 200.0) { random::normal(&mut rng) } else { 0.0 }
        };
        let cells: Vec<f64> = (0..200 * 12).map(&mut cell).collect();
        let y = cells.chunks(12).map(|row| f64::from(row.iter().sum::<f64>() > 0.2)).collect();
        let weights = (0..200).map(|row| f64::from(1 + row % (1 + seed as u32 / 3))).collect();
        let (data, tree) = (numeric(cells, y, task).weighted(weights).unwrap(), plain_tree());
        let nodes = nodes_of(&fit(&tree, &data));
        let contents = contents(&nodes, &data);
        assert!(nodes.len() > 10);
        for (node, rows) in nodes.iter().zip(&contents).take(20) {
            if let NodeView::Split { left, .. } = node {
                assert_best_split(&data, rows, &contents[*left..][..2], &tree);
            }
        }
    }
}

/// Keys of a small node that are spread too thinly for a bitmap are sorted instead.
#[test]
fn a_few_rows_of_a_long_column_get_the_best_split() {
    let (rows, mut rng) = (90_000, random::generator(1));
    let cells = (0..rows).flat_map(|row| [rng.random(), f64::from(row < 70)]).collect();
    let y = (0..rows).map(|row| if row < 70 { 9.0 + rng.random::<f64>() } else { 0.0 }).collect();
    let (data, tree) = (numeric(cells, y, Task::Regression), plain_tree());
    let contents = contents(&nodes_of(&fit(&tree, &data)), &data);
    assert_eq!(contents[2].len(), 70);
    assert_best_split(&data, &contents[2], &contents[3..5], &tree);
}

/// The impurity and the leaves of every way to prune below a node.
fn prunings(nodes: &[NodeView], impurities: &[f64], at: usize) -> Vec<(f64, usize)> {
    let mut all = vec![(impurities[at], 1)];
    if let NodeView::Split { left, .. } = nodes[at] {
        let rights = prunings(nodes, impurities, left + 1);
        for a in prunings(nodes, impurities, left) {
            all.extend(rights.iter().map(|b| (a.0 + b.0, a.1 + b.1)));
        }
    }
    all
}

#[test]
fn pruning_finds_the_cheapest_subtree() {
    let mut sizes = Vec::new();
    for seed in 0..9 {
        let data = random_table(TASKS[seed as usize % 3], 80, seed);
        let weight: f64 = data.weights.iter().flatten().sum();
        let whole = DecisionTree { max_depth: Some(4), ..plain_tree() };
        let nodes = nodes_of(&fit(&whole, &data));
        let share = |rows: &Vec<u32>| impurity(&data, rows, Criterion::Gini) / weight;
        let impurities: Vec<f64> = contents(&nodes, &data).iter().map(share).collect();
        let all = prunings(&nodes, &impurities, 0);
        for ccp_alpha in [0.003, 0.01, 0.02, 0.05, 0.2, 5.0] {
            let cost = |pruning: &(f64, usize)| pruning.0 + ccp_alpha * pruning.1 as f64;
            let best = all.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap();
            let pruned = nodes_of(&fit(&DecisionTree { ccp_alpha, ..whole.clone() }, &data));
            let leaves = pruned.iter().zip(contents(&pruned, &data));
            let leaves = leaves.filter(|(node, _)| matches!(node, NodeView::Leaf { .. }));
            let ours: Vec<f64> = leaves.map(|(_, rows)| share(&rows)).collect();
            assert_close(&[ours.iter().sum(), ours.len() as f64], &[best.0, best.1 as f64], 1e-9);
            sizes.push(best.1);
        }
    }
    assert!(sizes.contains(&1) && sizes.iter().any(|&leaves| leaves > 8));
}

fn walk<'a>(nodes: &'a [NodeView], at: usize, slots: &[f64]) -> &'a [f64] {
    match &nodes[at] {
        NodeView::Leaf { outputs, .. } => outputs,
        &NodeView::Split { slot, threshold, missing_goes_right, left } => {
            let is_right = goes_right(slots[slot], threshold, missing_goes_right);
            walk(nodes, left + usize::from(is_right), slots)
        }
    }
}

#[test]
fn fast_prediction_equals_a_recursive_walk() {
    let (n_estimators, calibrate, min_samples_leaf) = (11, false, Amount::Count(2));
    let forest = RandomForest { n_estimators, calibrate, min_samples_leaf, ..Default::default() };
    let extra = ExtraTrees { n_estimators, calibrate, ..Default::default() };
    for task in TASKS {
        let (data, fresh) = (samples::mixed(task, 500, 1), samples::mixed(task, 1100, 2));
        let is_whole = |&row: &u32| !fresh.x.row(row as usize).get(2).is_nan();
        let whole_rows: Vec<u32> = fresh.weighty_rows().into_iter().filter(is_whole).collect();
        let mut inputs =
            vec![fresh.x.select(&whole_rows), fresh.x.to_sparse(), samples::extremes(6)];
        inputs.extend([1, 7, 8, 9, 1100].map(|rows| fresh.x.slice(0..rows)));
        for model in [fit(&forest, &data), fit(&extra, &data), fit(&plain_tree(), &data)] {
            let trees: Vec<Vec<_>> = model.trees().iter().map(|t| t.nodes().collect()).collect();
            for x in &inputs {
                let mut expected = Vec::new();
                for slots in model.inputs(x).chunks(model.slot_columns().len()) {
                    let sum = |k| trees.iter().map(|nodes| walk(nodes, 0, slots)[k]).sum::<f64>();
                    expected.extend((0..task.outputs()).map(|k| sum(k) / trees.len() as f64));
                }
                assert_close(&predict_all(&model, x, task.outputs()), &expected, 1e-12);
            }
        }
    }
}

#[test]
fn unlimited_trees_fit_any_consistent_table_exactly() {
    let mut rng = random::generator(4);
    let mut noise = |rows: usize| (0..rows).map(|_| f64::from(rng.random_range(0..3))).collect();
    let neighbours = (0..600).map(|i| f64::from_bits(1.7e9f64.to_bits() + i * 7 % 600)).collect();
    let far_apart = vec![f64::MIN, -1e-320, 0.0, 5e-324, 1e-300, 1e300, f64::MAX, f64::NAN];
    let parity = (0..64).flat_map(|i| (0..6).map(move |bit| f64::from(i >> bit & 1))).collect();
    let mut mixed = samples::mixed(Task::Regression, 3000, 1);
    mixed.y.iter_mut().for_each(|y| *y *= 1e250);
    let tables = [
        numeric(neighbours, noise(600), Task::Regression),
        numeric(far_apart, (0..8).map(f64::from).collect(), Task::Regression),
        numeric(
            parity,
            (0..64u32).map(|i| f64::from(i.count_ones() % 2)).collect(),
            Task::Regression,
        ),
        mixed,
    ];
    let (calibrate, max_levels) = (false, usize::MAX);
    let extra = ExtraTrees { n_estimators: 1, calibrate, max_levels, ..Default::default() };
    for data in &tables {
        assert_eq!(predict(&fit(&plain_tree(), data), data), data.y);
        assert_eq!(predict(&fit(&extra, data), data), data.y);
    }
}

#[test]
fn whole_weights_act_as_repeated_rows() {
    let (n_estimators, calibrate) = (5, false);
    let forest = RandomForest { n_estimators, calibrate, bootstrap: false, ..Default::default() };
    let extra = ExtraTrees { n_estimators, calibrate, ..Default::default() };
    for (seed, rows) in (0..18).zip([15, 200].into_iter().cycle()) {
        let mut rng = random::generator(seed);
        let data = random_table(TASKS[seed as usize % 3], rows, seed);
        let counts: Vec<usize> = (0..rows).map(|_| rng.random_range(0..5)).collect();
        let copies: Vec<u32> = (0..).zip(&counts).flat_map(|(row, &n)| vec![row; n]).collect();
        let y = copies.iter().map(|&row| data.y[row as usize]).collect();
        let repeated = numeric(data.x.select(&copies).values().to_vec(), y, data.task());
        let data = data.weighted(counts.iter().map(|&n| n as f64).collect()).unwrap();
        let all = |on| [fit(&plain_tree(), on), fit(&forest, on), fit(&extra, on)];
        for (a, b) in all(&data).iter().zip(&all(&repeated)) {
            assert_close(&predict(a, &data), &predict(b, &data), 1e-9);
        }
    }
}

#[test]
fn a_sparse_matrix_gives_the_trees_of_its_dense_twin() {
    let mut rng = random::generator(2);
    let mut cell = || if rng.random_bool(0.03) { rng.random_range(-2.0..5.0) } else { 0.0 };
    let cells: Vec<f64> = (0..400 * 90).map(|_| cell()).collect();
    let y = cells.chunks(90).map(|row| f64::from(row[..20].iter().sum::<f64>() > 0.5)).collect();
    let dense = numeric(cells, y, Task::Classes(2));
    let sparse =
        Dataset::new(dense.x.to_sparse(), dense.y.clone(), dense.signature.clone()).unwrap();
    let forest = RandomForest { n_estimators: 5, ..Default::default() };
    let extra = ExtraTrees { n_estimators: 5, ..Default::default() };
    assert_eq!(predict(&fit(&forest, &sparse), &sparse), predict(&fit(&forest, &dense), &dense));
    assert_eq!(predict(&fit(&extra, &sparse), &sparse), predict(&fit(&extra, &dense), &dense));
}
