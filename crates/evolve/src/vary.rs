//! Crossover and mutation for every kind of variable.
//!
//! Numbers get simulated binary crossover and polynomial mutation (Deb and Agrawal 1995), choices
//! uniform crossover, and permutations order crossover (Davis 1985). Each is linear in the point.

use gumption_core::random::{Generator, Rng, normal};

use crate::space::{Gene, Kind, Space};

/// Both operators on numbers have the distribution index 15, whose root is cheap.
fn sixteenth_root(x: f64) -> f64 {
    x.sqrt().sqrt().sqrt().sqrt()
}

/// Turns two parents into two children.
pub fn cross(space: &Space, [a, b]: [&mut [f64]; 2], rng: &mut Generator) {
    for ((gene, a), b) in space.genes.iter().zip(&mut *a).zip(&mut *b) {
        let bits: u64 = rng.random();
        if bits & 1 == 0 || a == b || gene.kind == Kind::Place {
            continue;
        }
        if gene.kind == Kind::Category {
            std::mem::swap(a, b);
            continue;
        }
        let root = sixteenth_root(((bits >> 11) + 1) as f64 / (1u64 << 53) as f64);
        let spread = if bits & 2 == 0 { root } else { 1.0 / root };
        let (x, y) = (gene.unit(*a), gene.unit(*b));
        let half = 0.5 * spread * if bits & 4 == 0 { x - y } else { y - x };
        (*a, *b) = (gene.value(0.5 * (x + y) + half), gene.value(0.5 * (x + y) - half));
    }
    for order in &space.orders {
        let (a, b) = (&mut a[order.clone()], &mut b[order.clone()]);
        let (kept, mother) = (two_places(a.len(), rng), a.to_vec());
        reorder(a, kept, b);
        reorder(b, kept, &mother);
    }
}

/// Keeps a stretch of `items`, and puts the others in the order that `guide` has them after it.
fn reorder(items: &mut [f64], [first, last]: [usize; 2], guide: &[f64]) {
    let mut is_kept = vec![false; items.len()];
    items[first..=last].iter().for_each(|&item| is_kept[item as usize] = true);
    let joint = guide.iter().position(|&item| item == items[last]).unwrap_or(0);
    let others = guide[joint..].iter().chain(&guide[..joint]).filter(|&&x| !is_kept[x as usize]);
    (last + 1..items.len()).chain(0..first).zip(others).for_each(|(at, &item)| items[at] = item);
}

/// Two places in order, which differ if they can.
fn two_places(length: usize, rng: &mut Generator) -> [usize; 2] {
    let a = rng.random_range(0..length);
    let b = (a + rng.random_range(1..length.max(2))) % length;
    [a.min(b), a.max(b)]
}

/// Changes each number with probability `rate`.
pub fn mutate(space: &Space, point: &mut [f64], rate: f64, rng: &mut Generator) {
    // The gaps between changes are geometric, so the numbers that stay cost nothing.
    let (log_stay, mut at) = ((-rate.clamp(1e-12, 0.5)).ln_1p(), 0usize);
    loop {
        at = at.saturating_add(((1.0 - rng.random::<f64>()).ln() / log_stay) as usize);
        if at >= point.len() {
            return;
        }
        mutate_at(space, point, at, rng);
        at += 1;
    }
}

pub fn mutate_at(space: &Space, point: &mut [f64], at: usize, rng: &mut Generator) {
    let size = 1.0 - sixteenth_root(rng.random());
    shift(space, point, at, if rng.random() { size } else { -size }, rng);
}

/// Changes one number by a normal step with this spread, as a share of its range.
pub fn step(space: &Space, point: &mut [f64], at: usize, spread: f64, rng: &mut Generator) {
    shift(space, point, at, spread * normal(rng), rng);
}

/// Moves a number `by` a share of its range. Any other kind of gene gets a random change.
fn shift(space: &Space, point: &mut [f64], at: usize, by: f64, rng: &mut Generator) {
    let (gene, old): (&Gene, f64) = (&space.genes[at], point[at]);
    match gene.kind {
        Kind::Real | Kind::Unbounded => {
            let moved = |by: f64| gene.value(gene.unit(old) + by);
            point[at] = Some(moved(by)).filter(|&new| new != old).unwrap_or_else(|| moved(-by));
        }
        Kind::Integer => {
            let tries = [gene.value(gene.unit(old) + by), old + by.signum(), old - by.signum()];
            let is_new = |new: &f64| *new != old && (gene.low..=gene.high).contains(new);
            point[at] = tries.into_iter().find(is_new).unwrap_or(old);
        }
        Kind::Category => {
            let offset = rng.random_range(1..gene.count().max(2));
            point[at] = ((old as usize + offset) % gene.count()) as f64;
        }
        Kind::Place => {
            let order = &space.orders[space.orders.partition_point(|own| own.end <= at)];
            let [first, last] = two_places(order.len(), rng).map(|own| order.start + own);
            let stretch = &mut point[first..=last];
            match rng.random_range(0..5) {
                0 => stretch.swap(0, last - first),
                1 => stretch.rotate_left(1),
                2 => stretch.rotate_right(1),
                _ => stretch.reverse(),
            }
        }
    }
}

/// The better of two random places in a list that is sorted with the best first.
pub fn tournament(count: usize, rng: &mut Generator) -> usize {
    rng.random_range(0..count).min(rng.random_range(0..count))
}

/// Mutates `child` until it is not a copy, within reason.
pub fn make_new(space: &Space, child: &mut [f64], parents: [&[f64]; 2], rng: &mut Generator) {
    for _ in 0..8 {
        if !parents.contains(&&*child) {
            return;
        }
        mutate_at(space, child, rng.random_range(0..child.len()), rng);
    }
}
