//! The Hoeffding tree on streams whose best answer is known.

use gumption_core::random::{Rng, normal};
use gumption_model::{
    Dataset,
    Feature::{Category, Number},
    Task, file,
};
use gumption_rules::HoeffdingTree;

use crate::tables::{errors, feed, fit, fit_first, outputs, streamed, table};

/// A concept of a number, a category and a missing cell, with this share of its labels flipped.
fn stream(rows: usize, noise: f64, seed: u64) -> Dataset<'static> {
    table((&[Number, Category(6), Number, Number], Task::Classes(2)), rows, seed, |_, rng| {
        let (number, level) = (normal(rng), f64::from(rng.random_range(0..6)));
        let patchy = if rng.random_bool(0.2) { f64::NAN } else { rng.random() };
        let is_in = if patchy.is_nan() { level == 0.0 } else { number > -0.3 && level != 4.0 };
        (vec![number, level, patchy, rng.random()], f64::from(is_in != rng.random_bool(noise)))
    })
}

#[test]
fn it_finds_the_concept_behind_a_noisy_stream() {
    let model = streamed(&HoeffdingTree::default(), &stream(30_000, 0.1, 1));
    assert!(errors(&model, &stream(5000, 0.0, 2)) < 50);
    assert!(model.leaves() < 40, "{} leaves", model.leaves());
}

#[test]
fn noise_alone_grows_next_to_nothing() {
    assert!(streamed(&HoeffdingTree::default(), &stream(30_000, 0.5, 1)).leaves() <= 3);
}

#[test]
fn its_size_stops_growing_at_the_limit() {
    let data = stream(20_000, 0.1, 1);
    let mut model = fit_first(&HoeffdingTree { max_leaves: 4, ..Default::default() }, &data, 1);
    feed(&mut model, &data, 1..5000);
    let size = file::size(&model);
    feed(&mut model, &data, 5000..20_000);
    assert_eq!((model.leaves(), file::size(&model)), (4, size));
}

#[test]
fn it_finds_the_steps_of_a_number_far_from_zero() {
    let level = |cell: f64| 1e9 + (cell / 3.0).floor();
    let data = table((&[Number; 2], Task::Regression), 6000, 1, |_, rng| {
        let cell = f64::from(rng.random_range(-6..6));
        (vec![rng.random(), cell], level(cell) + 0.3 * normal(rng))
    });
    let found = outputs(&streamed(&HoeffdingTree::default(), &data), &data);
    assert!(data.x.iter().zip(found).all(|(row, found)| (found - level(row.get(1))).abs() < 0.1));
    let constant = Dataset::new(data.x, vec![0.1; 6000], data.signature).unwrap();
    assert_eq!(fit(&HoeffdingTree::default(), &constant).leaves(), 1);
}

#[test]
fn one_pass_in_order_is_the_same_as_updates_on_sparse_rows() {
    let (data, once) =
        (stream(2000, 0.1, 1), HoeffdingTree { passes: 1, shuffle: false, ..Default::default() });
    let sparse = Dataset::new(data.x.to_sparse(), data.y.clone(), data.signature.clone()).unwrap();
    assert_eq!(fit(&once, &data), streamed(&once, &sparse));
}
