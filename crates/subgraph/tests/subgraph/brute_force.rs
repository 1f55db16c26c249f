//! Random instances, against the definition of a match.

use std::collections::BTreeSet;

use gumption_core::random::{Generator, Rng, generator};
use gumption_subgraph::Options;

use crate::{Plain, count, list};

/// For each ordered pair of vertices, a bit for each label of an edge between them.
fn matrix(graph: &Plain) -> Vec<Vec<u8>> {
    let mut bits = vec![vec![0; graph.labels.len()]; graph.labels.len()];
    for &[source, target, label] in &graph.edges {
        bits[source][target] |= 1 << label;
        bits[target][source] |= u8::from(!graph.is_directed) << label;
    }
    bits
}

/// All one-to-one maps under which labels of vertices, and of the edges of each pair, agree.
fn maps(
    pattern: &Plain,
    graph: &Plain,
    vertices_agree: impl Fn(usize, usize) -> bool,
    edges_agree: impl Fn(u8, u8) -> bool,
) -> Vec<Vec<u32>> {
    let (wanted, found, mut maps) = (matrix(pattern), matrix(graph), vec![vec![]]);
    for (next, &label) in pattern.labels.iter().enumerate() {
        let images =
            (0..graph.labels.len()).filter(|&own| vertices_agree(label, graph.labels[own]));
        let extended = maps.iter().flat_map(|map: &Vec<u32>| {
            let fits = |&image: &usize| {
                let pairs = map.iter().map(|&own| own as usize).chain([image]).enumerate();
                !map.contains(&(image as u32))
                    && pairs.into_iter().all(|(vertex, other)| {
                        edges_agree(wanted[vertex][next], found[other][image])
                            && edges_agree(wanted[next][vertex], found[image][other])
                    })
            };
            Vec::from_iter(
                images.clone().filter(fits).map(|own| [&map[..], &[own as u32]].concat()),
            )
        });
        maps = extended.collect();
    }
    maps
}

fn random(rng: &mut Generator, size: usize, edges: usize, style: &Style) -> Plain {
    let labels = (0..size).map(|_| rng.random_range(style.vertex_labels.clone())).collect();
    let mut edge = |_| {
        // Low numbers are likelier, so there are hubs, leaves and twins.
        let source = rng.random_range(0..size).min(rng.random_range(0..size));
        [source, rng.random_range(0..size), rng.random_range(style.edge_labels.clone())]
    };
    let edges =
        (0..edges).map(&mut edge).filter(|own| style.has_loops || own[0] != own[1]).collect();
    Plain { labels, edges, is_directed: style.is_directed }
}

struct Style {
    vertex_labels: std::ops::Range<usize>,
    edge_labels: std::ops::Range<usize>,
    has_loops: bool,
    is_directed: bool,
}

/// Checks all four kinds of count and list, and says whether there was any match.
fn agree(pattern: &Plain, graph: &Plain) -> bool {
    let symmetries = maps(pattern, pattern, |one, other| one == other, |one, other| one == other);
    let least_twin = |map: &Vec<u32>| {
        let moved = |by: &Vec<u32>| Vec::from_iter(by.iter().map(|&own| map[own as usize]));
        symmetries.iter().map(moved).min()
    };
    let (built_pattern, built_graph) = (pattern.build(), graph.build());
    [false, true].map(|induced| {
        let edges_agree = |wanted: u8, found: u8| match wanted {
            0 => !induced || found == 0,
            _ => found != 0 && wanted & !1 & !found == 0,
        };
        let expected =
            maps(pattern, graph, |wanted, found| wanted == 0 || wanted == found, edges_agree);
        for distinct in [false, true] {
            let options = Options { induced, distinct, limit: None };
            let size = expected.len() / if distinct { symmetries.len() } else { 1 };
            let case = || format!("{pattern:?} in {graph:?} with {options:?}");
            assert_eq!(
                count(&built_pattern, &built_graph, options),
                size.to_string(),
                "{}",
                case()
            );
            let mut found = list(&built_pattern, &built_graph, options);
            found.sort();
            assert!(found.len() == size && (distinct || found == expected), "{}", case());
            if distinct {
                let occurrences = BTreeSet::from_iter(found.iter().map(least_twin));
                let are_real = found.iter().all(|map| expected.binary_search(map).is_ok());
                assert!(are_real && occurrences.len() == size, "{}", case());
            }
        }
        !expected.is_empty()
    })[0]
}

#[test]
fn counts_and_lists_agree_with_the_definition() {
    let cases = std::env::var("GUMPTION_CASES").map_or(1500, |own| own.parse().unwrap());
    let mut with_matches = 0;
    for seed in 0..cases {
        let rng = &mut generator(seed);
        let labels = [0..1, 0..1, 0..3, 1..3];
        let style = Style {
            vertex_labels: labels[rng.random_range(0..4)].clone(),
            edge_labels: labels[rng.random_range(0..4)].clone(),
            has_loops: rng.random_ratio(1, 4),
            is_directed: rng.random_ratio(1, 3),
        };
        let size = rng.random_range(1..=7);
        let room = rng.random_range(1..=[90, 90, 30, 16, 11, 9, 8][size - 1]);
        let edges = [rng.random_range(0..=2 * size), rng.random_range(0..=6 * room)];
        let (pattern, graph) =
            (random(rng, size, edges[0], &style), random(rng, room, edges[1], &style));
        with_matches += u64::from(agree(&pattern, &graph));
    }
    assert!(with_matches > cases / 4);
}

/// Large enough for filtering, the division of the search, and bisection in the lists of hubs.
#[test]
fn patterns_cut_from_larger_graphs_agree_too() {
    for seed in 0..60 {
        let rng = &mut generator(seed);
        let style = Style {
            vertex_labels: 1..4,
            edge_labels: 0..1 + seed as usize % 3,
            has_loops: seed % 5 == 0,
            is_directed: seed % 4 == 0,
        };
        let mut graph = random(rng, 150, 300, &style);
        graph.edges.extend((1..150).filter(|_| rng.random_ratio(1, 3)).map(|own| [0, own, 0]));
        let mut chosen = vec![0];
        while chosen.len() < 6 {
            let [source, target, _] = graph.edges[rng.random_range(0..graph.edges.len())];
            let is_from_hub = source == 0 && chosen.len() > 2;
            if chosen.contains(&source) != chosen.contains(&target) && !is_from_hub {
                chosen.push(if chosen.contains(&source) { target } else { source });
            }
        }
        let place = |vertex| chosen.iter().position(|&own| own == vertex);
        let edges =
            graph.edges.iter().filter_map(|own| Some([place(own[0])?, place(own[1])?, own[2]]));
        let labels = chosen.iter().map(|&own| graph.labels[own]).collect();
        assert!(agree(&Plain { labels, edges: edges.collect(), ..graph }, &graph));
    }
}
