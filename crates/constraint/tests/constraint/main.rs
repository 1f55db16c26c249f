//! The solver against brute force, known answers, and FlatZinc's definitions.

mod flatzinc;
mod random;
mod search;

use gumption_constraint::{Model, Options, Order, Outcome};
use gumption_core::Run;

/// Every assignment of the variables, in lexicographic order.
fn assignments(model: &Model) -> Vec<Vec<i64>> {
    model.variables.iter().fold(vec![Vec::new()], |shorter, variable| {
        let longer = |start: &Vec<i64>| {
            variable
                .domain
                .values()
                .map(|value| [&start[..], &[value]].concat())
                .collect::<Vec<_>>()
        };
        shorter.iter().flat_map(longer).collect()
    })
}

/// The solver's list of every solution.
fn listed(model: &Model, order: Order) -> Vec<Vec<i64>> {
    let run = Run::default();
    let mut solutions = model.solutions(&model.vars().collect::<Vec<_>>(), order, &run).unwrap();
    std::iter::from_fn(|| solutions.next(&run).unwrap()).map(|own| own.values().to_vec()).collect()
}

fn solved(model: &Model, threads: usize) -> Outcome {
    let options = Options { threads: Some(threads), ..Options::default() };
    model.solve_with(&options, &Run::default(), |_| {}).unwrap()
}

/// The seeds of a property test. `GUMPTION_SEEDS=20` makes twenty times as many.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("GUMPTION_SEEDS").map_or(1, |times| times.parse().unwrap())
}
