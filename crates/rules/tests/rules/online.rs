//! What the learners that take one case at a time promise.

use gumption_core::random::{self, Rng};
use gumption_model::{
    Dataset,
    Feature::{Category, Number},
    Learner, Predictor, Task,
    contract::samples,
    file,
    form::{Body, Rule},
};
use gumption_rules::{ExceptionRules, HoeffdingTree, IncrementalTree};

use crate::tables::{errors, errors_in_first, feed, fit, fit_first, outputs, streamed, table};

/// Few values, many missing, and a class that is a hash of the cells: consistent but lawless.
fn lawless(seed: u64) -> Dataset<'static> {
    let values = [f64::NAN, 0.0, 0.0, 0.0, 1.0, 2.0, -1.5, 1e-320, f64::MAX, f64::MIN];
    let features = [Number, Category(3), Number, Number, Category(3), Number];
    let features = &features[..2 + seed as usize % 5];
    let data = table((features, Task::Classes(3)), 90, seed, |_, rng| {
        let zeros = if seed.is_multiple_of(3) { 0.7 } else { 0.0 };
        let cells = Vec::from_iter(features.iter().map(|feature| {
            let choices = if *feature == Number { values.len() } else { 6 };
            if rng.random_bool(zeros) { 0.0 } else { values[rng.random_range(0..choices)] }
        }));
        let hash = cells.iter().fold(seed, |hash, cell| random::mix(hash, cell.to_bits()));
        (cells, (hash % 3) as f64)
    });
    let x = if seed.is_multiple_of(2) { data.x.to_sparse() } else { data.x };
    let weights = [1.0, if seed % 4 == 1 { 1e-25 } else { 1.0 }, 3.0].repeat(30);
    Dataset::new(x, data.y, data.signature).unwrap().weighted(weights).unwrap()
}

fn parity(bits: usize) -> Dataset<'static> {
    table((&vec![Category(2); bits], Task::Classes(2)), 1 << bits, 1, |row, _| {
        ((0..bits).map(|bit| (row >> bit & 1) as f64).collect(), f64::from(row.count_ones() % 2))
    })
}

fn is_always_exact<L: Learner>(learner: L) {
    for (seed, data) in (0..30).map(lawless).chain([parity(2), parity(6)]).enumerate() {
        assert_eq!(errors(&fit(&learner, &data), &data), 0, "{learner:?}, table {seed}");
        let mut model = fit_first(&learner, &data, 1);
        for row in 1..data.rows() {
            feed(&mut model, &data, row..row + 1);
            assert_eq!(errors_in_first(&model, &data, row + 1), 0, "{learner:?}, {seed}, {row}");
            model.validate(&data.signature).unwrap();
        }
    }
}

#[test]
fn every_case_so_far_is_classified_exactly() {
    is_always_exact(IncrementalTree::default());
    is_always_exact(ExceptionRules::default());
    is_always_exact(ExceptionRules { max_depth: 1, review_growth: Some(2.0) });
    is_always_exact(ExceptionRules { max_depth: 2, review_growth: None });
}

fn follows_the_majority<L: Learner>(learner: L) {
    let data = table((&[Category(4), Number], Task::Classes(3)), 300, 1, |_, rng| {
        (
            [4, 2].map(|n| f64::from(rng.random_range(0..n))).to_vec(),
            f64::from(rng.random_range(0..3)),
        )
    });
    let mut votes = [[0; 3]; 8];
    for (row, y) in data.x.iter().zip(&data.y) {
        votes[(2.0 * row.get(0) + row.get(1)) as usize][*y as usize] += 1;
    }
    let outvoted = 300 - votes.iter().map(|votes| votes.iter().max().unwrap()).sum::<usize>();
    assert_eq!(errors(&fit(&learner, &data), &data), outvoted);
    assert_eq!(errors(&streamed(&learner, &data), &data), outvoted);
}

#[test]
fn cases_with_the_same_cells_are_put_to_a_vote() {
    follows_the_majority(IncrementalTree::default());
    follows_the_majority(ExceptionRules::default());
    follows_the_majority(ExceptionRules { max_depth: 1, review_growth: None });
}

#[test]
fn a_tree_that_reviews_every_time_is_the_batch_tree() {
    let eager = IncrementalTree { review_growth: 0.0, tolerance: 0.0 };
    for seed in 0..4 {
        let [data, unseen] = [seed, 9].map(|seed| samples::mixed(Task::Classes(3), 150, seed));
        assert_eq!(
            outputs(&streamed(&eager, &data), &unseen),
            outputs(&fit(&eager, &data), &unseen)
        );
    }
}

#[test]
fn a_tree_drops_a_question_that_is_overtaken() {
    // The first column looks perfect at first, but only the second matters.
    let data = table((&[Number; 2], Task::Classes(2)), 400, 1, |row, rng| {
        let class = (row % 2) as f64;
        (vec![if row < 20 { class } else { rng.random() }, class], class)
    });
    assert_eq!(streamed(&IncrementalTree::default(), &data).leaves(), 2);
}

#[test]
fn a_sorted_stream_of_alternating_classes_gives_no_chain() {
    let data = table((&[Number], Task::Classes(2)), 5000, 1, |row, _| {
        (vec![row as f64], (row % 2) as f64)
    });
    let model = streamed(&IncrementalTree::default(), &data);
    assert_eq!(errors(&model, &data), 0);
    let Body::Trees(trees) = model.form().unwrap().body else { panic!("it is not a tree") };
    assert!(data.x.iter().all(|row| trees.trees[0].path(&trees.inputs, row).count() < 100));
}

/// The number of rules and their deepest nesting.
fn size(rules: &[Rule]) -> (usize, usize) {
    let sizes = rules.iter().map(|rule| size(&rule.exceptions));
    sizes.fold((0, 0), |all, inner| (all.0 + 1 + inner.0, all.1.max(inner.1 + 1)))
}

#[test]
fn exceptions_stay_few_and_within_their_depth() {
    let data = table((&[Number; 4], Task::Classes(2)), 3000, 1, |_, rng| {
        let cells = Vec::from_iter((0..4).map(|_| rng.random::<f64>()));
        let is_in = cells[0] > 0.6 && !(cells[1] < 0.2 && cells[2] < 0.5);
        (cells, f64::from(is_in))
    });
    assert!(size(&streamed(&ExceptionRules::default(), &data).rules()).0 <= 8);
    for max_depth in [1, 3] {
        let model = streamed(&ExceptionRules { max_depth, review_growth: None }, &lawless(4));
        assert_eq!(size(&model.rules()).1, max_depth);
    }
    assert!(
        ExceptionRules { max_depth: 25, review_growth: None }.check(&data.shape(9, 1.0)).is_err()
    );
}

fn resumes_with_new_levels<L: Learner>(task: Task) {
    let data = samples::mixed(task, 600, 1);
    let mut narrow = data.signature.clone();
    narrow.features[4..].fill(Category(1));
    let first = Dataset::new(data.x.select(&[0]), vec![data.y[0]], narrow).unwrap();
    let [mut model, mut saved] = [(); 2].map(|()| fit(&L::default(), &first));
    feed(&mut model, &data, 1..600);
    for start in (1..600).step_by(50) {
        saved = file::decode(&file::encode(&saved)).unwrap();
        saved.validate(&data.signature).unwrap();
        feed(&mut saved, &data, start..600.min(start + 50));
    }
    assert!(file::encode(&saved) == file::encode(&model), "saving changes {}", L::NAME);
    let form = model.form().unwrap();
    let plain = Vec::from_iter(data.x.iter().flat_map(|row| form.outputs(row)));
    assert_eq!(plain, outputs(&model, &data));
    assert!(plain.iter().any(|output| *output != plain[0]));
}

#[test]
fn saving_changes_no_later_update() {
    resumes_with_new_levels::<IncrementalTree>(Task::Classes(3));
    resumes_with_new_levels::<ExceptionRules>(Task::Classes(3));
    resumes_with_new_levels::<HoeffdingTree>(Task::Classes(2));
    resumes_with_new_levels::<HoeffdingTree>(Task::Regression);
}

fn updates_despite_damage<L: Learner>(learner: L, rows: usize) {
    let data = samples::mixed(Task::Classes(2), rows + 40, 1);
    let bytes = file::encode(&fit_first(&learner, &data, rows));
    let (mut rng, mut accepted) = (random::generator(1), 0);
    for _ in 0..3000 {
        let mut damaged = bytes.clone();
        damaged[rng.random_range(0..bytes.len())] =
            [0, 1, 0x7F, 0xFF, rng.random()][rng.random_range(0..5)];
        if let Ok(mut model) = file::decode::<L::Model>(&damaged)
            && model.validate(&data.signature).is_ok()
        {
            feed(&mut model, &data, rows..rows + 40);
            assert_eq!(outputs(&model, &data).len(), 2 * data.rows());
            accepted += usize::from(model.form().is_some());
        }
    }
    assert!((1..3000).contains(&accepted));
}

#[test]
fn a_damaged_model_is_refused_or_goes_on_learning() {
    updates_despite_damage(IncrementalTree::default(), 12);
    updates_despite_damage(ExceptionRules::default(), 12);
    updates_despite_damage(HoeffdingTree { bins: 2, ..HoeffdingTree::default() }, 150);
}
