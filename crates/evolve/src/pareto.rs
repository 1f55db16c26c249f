//! Fronts of points that trade one objective against another.
//!
//! Sorting is Zhang et al.'s (2015) efficient non-dominated sort with binary search: O(n log n) for
//! two objectives, and at worst O(m·n²) for m. A front is thinned one point at a time, with the
//! crowding of the neighbours brought up to date each time (Kukkonen and Deb 2006).

use std::{
    cmp::{Ordering, Reverse},
    collections::BinaryHeap,
};

use crate::Scored;

fn in_order(a: &[f64], b: &[f64]) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

/// The places of the points in each front, the best front first. A copy falls to the next front.
fn fronts(losses: &[&[f64]]) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(0..losses.len());
    order.sort_by(|&a, &b| in_order(losses[a], losses[b]));
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for at in order {
        let own = losses[at];
        let beats =
            |&other: &usize| losses[other].iter().zip(own).fold(true, |so, (a, b)| so & (a <= b));
        // With two objectives, a front's latest point is its best in the second.
        let looked_at = if own.len() <= 2 { 1 } else { usize::MAX };
        let rank = fronts.partition_point(|front| front.iter().rev().take(looked_at).any(beats));
        match fronts.get_mut(rank) {
            Some(front) => front.push(at),
            None => fronts.push(vec![at]),
        }
    }
    fronts
}

/// At most `room` points of a front, the least crowded first.
fn thinned(losses: &[&[f64]], front: &[usize], room: usize) -> Vec<usize> {
    const NONE: usize = usize::MAX;
    let (count, objectives) = (front.len(), losses[front[0]].len());
    let value = |at: usize, objective: usize| losses[front[at]][objective];
    // For each objective, its range and each point's neighbours below and above.
    let mut lists = Vec::from_iter((0..objectives).map(|objective| {
        let (mut order, mut links) = (Vec::from_iter(0..count), vec![[NONE; 2]; count]);
        order.sort_by(|&a, &b| value(a, objective).total_cmp(&value(b, objective)));
        for pair in order.windows(2) {
            (links[pair[0]][1], links[pair[1]][0]) = (pair[1], pair[0]);
        }
        let range = value(order[count - 1], objective) - value(order[0], objective);
        (range.clamp(f64::MIN_POSITIVE, f64::MAX), links)
    }));
    // The bits of numbers that are not negative sort as the numbers do.
    let space_around = |lists: &[(f64, Vec<[usize; 2]>)], at: usize| {
        let gaps = lists.iter().enumerate().map(|(objective, (range, links))| match links[at] {
            [NONE, _] | [_, NONE] => f64::INFINITY,
            [below, above] => (value(above, objective) - value(below, objective)) / range,
        });
        gaps.sum::<f64>().abs().to_bits()
    };
    let mut kept =
        BinaryHeap::from_iter((0..count).map(|at| Reverse((space_around(&lists, at), at))));
    while kept.len() > room {
        let Some(Reverse((known, at))) = kept.pop() else { break };
        // Space only grows, so a point whose figure is out of date can simply go back.
        let now = space_around(&lists, at);
        if now != known {
            kept.push(Reverse((now, at)));
            continue;
        }
        for (_, links) in &mut lists {
            let [below, above] = links[at];
            links.get_mut(below).into_iter().for_each(|own| own[1] = above);
            links.get_mut(above).into_iter().for_each(|own| own[0] = below);
        }
    }
    kept.into_sorted_vec().into_iter().map(|Reverse((_, at))| front[at]).collect()
}

fn picked(points: Vec<Scored>, places: Vec<usize>) -> Vec<Scored> {
    let mut points = Vec::from_iter(points.into_iter().map(Some));
    places.into_iter().filter_map(|at| points[at].take()).collect()
}

/// The best `room` points in order: by front and crowding, and then the infeasible by violation.
pub(crate) fn survivors(points: Vec<Scored>, room: usize) -> Vec<Scored> {
    let (feasible, mut others): (Vec<_>, Vec<_>) =
        points.into_iter().partition(|own| own.score.is_feasible());
    let losses = Vec::from_iter(feasible.iter().map(|own| &own.score.losses[..]));
    let mut places = Vec::new();
    for front in fronts(&losses) {
        if places.len() < room {
            places.extend(thinned(&losses, &front, room - places.len()));
        }
    }
    others.sort_by(|a, b| a.score.rank(&b.score));
    picked(feasible, places).into_iter().chain(others).take(room).collect()
}

/// At most `room` well spread points that no other beats, in order of their losses.
pub(crate) fn front(points: Vec<Scored>, room: usize) -> Vec<Scored> {
    let losses = Vec::from_iter(points.iter().map(|own| &own.score.losses[..]));
    let Some(best) = fronts(&losses).into_iter().next() else { return points };
    let mut places = thinned(&losses, &best, room);
    places.sort_by(|&a, &b| in_order(losses[a], losses[b]));
    picked(points, places)
}

/// The volume that some points beat and that beats `reference`, by slicing: O(n^(m-1) log n).
pub fn hypervolume(losses: &[&[f64]], reference: &[f64]) -> f64 {
    let Some((&end, rest)) = reference.split_last() else { return 0.0 };
    let last = rest.len();
    let is_inside =
        |own: &&[f64]| own.len() > last && own.iter().zip(reference).all(|(a, b)| a < b);
    let mut inside = Vec::from_iter(losses.iter().copied().filter(is_inside));
    inside.sort_by(|a, b| a[last].total_cmp(&b[last]));
    let (mut volume, mut least) = (0.0, f64::INFINITY);
    for (at, own) in inside.iter().enumerate() {
        least = least.min(own[0]);
        let area = match rest {
            [] => 1.0,
            [first] => first - least,
            _ => hypervolume(&inside[..=at], rest),
        };
        volume += area * (inside.get(at + 1).map_or(end, |next| next[last]) - own[last]);
    }
    volume
}

#[cfg(test)]
mod tests {
    use gumption_core::random::{Rng, generator};

    use super::*;

    #[test]
    fn fronts_and_volumes_match_brute_force() {
        let mut rng = generator(1);
        for objectives in (1..=4).cycle().take(40) {
            let mut cell = |_| f64::from(rng.random_range(0..5));
            let mut points =
                Vec::from_iter((0..30).map(|_| Vec::from_iter((0..objectives).map(&mut cell))));
            points.sort_by(|a, b| in_order(b, a));
            points.dedup();
            let losses = Vec::from_iter(points.iter().map(Vec::as_slice));
            let covers = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| a <= b);
            let mut left = Vec::from_iter(0..points.len());
            for mut front in fronts(&losses) {
                let is_beaten =
                    |&a: &usize| left.iter().any(|&b| a != b && covers(losses[b], losses[a]));
                let (beaten, best): (Vec<_>, Vec<_>) = left.iter().copied().partition(is_beaten);
                front.sort_unstable();
                assert_eq!(front, best);
                left = beaten;
            }
            let corner =
                |at: u32| Vec::from_iter((0..objectives).map(|k| f64::from(at / 5u32.pow(k) % 5)));
            let cubes = (0..5u32.pow(objectives))
                .filter(|&at| losses.iter().any(|own| covers(own, &corner(at))));
            assert_eq!(hypervolume(&losses, &vec![5.0; objectives as usize]), cubes.count() as f64);
        }
    }
}
