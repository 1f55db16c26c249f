//! The order in which the vertices of a pattern are matched.

use crate::{filter::Candidates, shape::Shape};

/// Next comes the vertex with the most neighbours placed, and of those the one with few candidates
/// and many edges, above all edges that will soon close a cycle. Leaves, which constrain nothing
/// else, come last, with twins together and the most numerous at the very end.
pub(crate) fn order(shape: &Shape, candidates: &[Candidates]) -> Vec<usize> {
    const PLACED: usize = usize::MAX;
    let (mut order, mut links) = (Vec::with_capacity(shape.size), vec![0; shape.size]);
    let degree = |vertex: usize| shape.neighbours[vertex].len();
    loop {
        let is_leaf = |vertex: usize| match shape.neighbours[vertex][..] {
            [] => true,
            [only] => links[only] == PLACED || degree(only) > 1,
            _ => false,
        };
        let promise = |vertex: usize| {
            let worth = shape.neighbours[vertex].iter().map(|&other| match links[other] {
                PLACED => 0,
                0 => 1 + usize::from(degree(other) > 1),
                _ => 4,
            });
            (
                links[vertex],
                (((1 + worth.sum::<usize>()) as u64) << 32) / candidates[vertex].len as u64,
            )
        };
        let open = (0..shape.size).rev().filter(|&own| links[own] != PLACED && !is_leaf(own));
        let Some(next) = open.max_by_key(|&own| promise(own)) else { break };
        order.push(next);
        links[next] = PLACED;
        shape.neighbours[next].iter().for_each(|&own| links[own] = links[own].saturating_add(1));
    }
    let inner = order.len();
    order.extend((0..shape.size).filter(|&own| links[own] != PLACED));
    order[inner..].sort_by_cached_key(|&leaf| {
        let first = shape.twins[leaf];
        (shape.twins.iter().filter(|&&own| own == first).count(), candidates[first].len, first)
    });
    order
}
