//! The promises of `learn`, through the public API.

mod awkward;
mod chat;
mod conformance;
mod derived;
mod explaining;
mod generating;
mod honesty;
mod limits;
mod media;
mod no_labels;
mod options;
mod promises;
mod readable;
mod repeatability;
mod rules;
mod sequences;
mod stored;
mod text;
mod updating;

use gumption::{Column, LearnOptions, ReadOptions, Run, Table};
use gumption_core::random::{self, Generator};

fn penguins() -> Table {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/penguins.csv");
    gumption::read_table(path, &ReadOptions::default(), &Run::default()).unwrap().table
}

/// A short search that does not depend on the clock.
fn trials(target: &str, count: usize) -> LearnOptions {
    LearnOptions { trials: Some(count), folds: Some(4), ..LearnOptions::new(target) }
}

fn only(learners: &[&str], options: LearnOptions) -> LearnOptions {
    LearnOptions { learners: learners.iter().map(|&name| name.into()).collect(), ..options }
}

/// A table of numbers, made row by row.
fn table<const N: usize>(
    names: [&str; N],
    rows: u32,
    seed: u64,
    mut row: impl FnMut(u32, &mut Generator) -> [f64; N],
) -> Table {
    let mut rng = random::generator(seed);
    let rows: Vec<[f64; N]> = (0..rows).map(|at| row(at, &mut rng)).collect();
    let column = |at: usize| Column::numbers(names[at], rows.iter().map(|row| row[at]).collect());
    Table::new((0..N).map(column).collect()).unwrap()
}
