//! Counts that formulas give, budgets, and threads.

use std::time::Duration;

use gumption_core::{
    Error, Run, Threads,
    random::{Rng, generator},
};
use gumption_subgraph::{Graph, Matches, Options, Status};
use num_bigint::BigUint;

use crate::{ALL, DISTINCT, count, list, unlabelled};

fn graph_where(size: usize, is_edge: impl Fn(usize, usize) -> bool) -> Graph {
    let pairs = (0..size).flat_map(|one| (0..one).map(move |other| [one, other]));
    unlabelled(size, pairs.filter(|&[one, other]| is_edge(one, other)))
}

fn ring(size: usize) -> Graph {
    unlabelled(size, (0..size).map(|own| [own, (own + 1) % size]))
}

fn star(leaves: usize) -> Graph {
    unlabelled(leaves + 1, (1..=leaves).map(|leaf| [0, leaf]))
}

#[test]
fn symmetric_graphs_have_their_known_numbers_of_automorphisms() {
    let pairs = Vec::from_iter((0..32_u32).filter(|bits| bits.count_ones() == 2));
    let petersen = graph_where(10, |one, other| pairs[one] & pairs[other] == 0);
    let cube = graph_where(32, |one, other| (one ^ other).count_ones() == 1);
    let rooks = graph_where(16, |one, other| one / 4 == other / 4 || one % 4 == other % 4);
    let step = |one: usize, other: usize| [(one / 4 + 4 - other / 4) % 4, (one + 16 - other) % 4];
    let shrikhande = graph_where(16, |one, other| {
        matches!(step(one, other), [0, 1 | 3] | [1 | 3, 0] | [1, 1] | [3, 3])
    });
    // Colour refinement cannot tell a ring of six from two triangles.
    let next = [1, 2, 3, 4, 5, 0, 7, 8, 6, 10, 11, 9];
    let rings = unlabelled(12, (0..12).map(|own| [own, next[own]]));
    for (graph, symmetries) in [
        (&petersen, 120),
        (&cube, 3840),
        (&rooks, 1152),
        (&shrikhande, 192),
        (&rings, 864),
        (&ring(200), 400),
    ] {
        assert_eq!(
            [ALL, DISTINCT].map(|own| count(graph, graph, own)),
            [symmetries, 1].map(|own| own.to_string())
        );
        let mut maps = list(graph, graph, ALL);
        maps.sort();
        maps.dedup();
        assert_eq!(maps.len(), symmetries);
    }
    assert_eq!(count(&rooks, &shrikhande, ALL), "0");
    assert_eq!(count(&ring(5), &petersen, DISTINCT), "12");
}

#[test]
fn counts_beyond_any_machine_word_are_exact() {
    let falling = |from: u32, terms: u32| (from + 1 - terms..=from).product::<BigUint>();
    assert_eq!(count(&star(40), &star(3000), ALL), falling(3000, 40).to_string());
    let complete = |size| graph_where(size, |_, _| true);
    assert_eq!(count(&complete(20), &complete(24), ALL), falling(24, 20).to_string());
    let double_star = unlabelled(32, (1..32).map(|own| [own, usize::from(own > 16)]));
    assert_eq!(count(&double_star, &complete(60), ALL), falling(60, 32).to_string());
}

#[test]
fn a_list_has_one_order_on_any_number_of_threads_and_a_limit_takes_its_start() {
    let mut rng = generator(1);
    let graph = unlabelled(2000, (0..24_000).map(|_| [0, 1].map(|_| rng.random_range(0..2000))));
    let on = |threads, options| {
        Threads::new(Some(threads)).unwrap().install(|| list(&ring(4), &graph, options))
    };
    let all = on(1, ALL);
    assert!(all.len() > 200_000 && all == on(3, ALL));
    assert_eq!(count(&ring(4), &graph, ALL), all.len().to_string());
    let limited = Options { limit: Some(70_001), ..ALL };
    assert!(on(2, limited) == all[..70_001]);
    assert_eq!(count(&ring(4), &graph, limited), "at least 70001 (the limit)");
}

#[test]
fn a_stopped_count_is_a_lower_bound_and_a_stopped_list_can_go_on() {
    let (graph, briefly) = (graph_where(60, |_, _| true), Duration::from_millis(100));
    let found =
        gumption_subgraph::count(&ring(12), &graph, &ALL, &Run::default().within(briefly)).unwrap();
    assert!(found.status == Status::Stopped && !found.exact);
    assert!(found.to_string().starts_with("at least "));

    let mut matches = Matches::new(&ring(12), &graph, &ALL, &Run::default()).unwrap();
    assert_eq!(matches.next_batch(&Run::default().within(Duration::ZERO)), Err(Error::Stopped));
    assert!(!matches.next_batch(&Run::default()).unwrap().is_empty());
    assert_eq!(matches.count().status, Status::Stopped);
}

#[test]
fn patterns_of_no_vertices_or_too_many_are_refused() {
    for (size, cause) in [(0, "no vertices"), (1001, "at most 1000")] {
        let refusal =
            gumption_subgraph::count(&unlabelled(size, []), &ring(3), &ALL, &Run::default());
        assert!(refusal.unwrap_err().to_string().contains(cause));
    }
}
