//! Odds for the discrete parts of a point, which ants and the cross-entropy method both learn.
//!
//! A choice has odds for each value. A permutation of n has odds for its first item, and for each item
//! to follow each other; drawing one costs O(n²).

use gumption_core::random::{Generator, Rng};
use serde::{Deserialize, Serialize};

use crate::{Space, space::Kind};

/// How strongly nearness counts, where distances are known.
const NEARNESS_POWER: i32 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trails {
    /// The choices' values in turn, and then for each permutation of n, n + 1 rows of n.
    odds: Vec<f32>,
}

fn choices(space: &Space) -> impl Iterator<Item = (usize, usize)> {
    let genes = space.genes.iter().enumerate().filter(|own| own.1.kind == Kind::Category);
    genes.map(|(at, gene)| (at, gene.count()))
}

/// A place among `odds`, each as likely as its value.
fn spin(odds: &[f32], rng: &mut Generator) -> usize {
    let mut left = rng.random::<f32>() * odds.iter().sum::<f32>();
    let is_reached = |own: &f32| {
        left -= own;
        left < 0.0
    };
    odds.iter().position(is_reached).unwrap_or(odds.len() - 1)
}

impl Trails {
    pub fn size(space: &Space) -> usize {
        let orders = space.orders.iter().map(|order| order.len() * (order.len() + 1));
        choices(space).map(|own| own.1).chain(orders).sum()
    }

    pub fn even(space: &Space) -> Self {
        let of_choices = choices(space).map(|(_, count)| (count, count));
        let of_orders = space.orders.iter().map(|own| (own.len(), own.len() * (own.len() + 1)));
        let rows = of_choices.chain(of_orders);
        Self { odds: rows.flat_map(|(count, cells)| vec![1.0 / count as f32; cells]).collect() }
    }

    /// Fills in the discrete parts of `point`. No odds fall so low that fewer than about `strays`
    /// of its parts could differ from the favourite.
    pub fn draw(
        &self,
        space: &Space,
        point: &mut [f64],
        strays: f32,
        distances: &[f32],
        rng: &mut Generator,
    ) {
        let floor = |count: usize| strays / (space.width() * count) as f32;
        let (mut rest, mut odds) = (&self.odds[..], Vec::new());
        for (at, count) in choices(space) {
            odds.clear();
            odds.extend(rest[..count].iter().map(|own| own.max(floor(count))));
            (point[at], rest) = (spin(&odds, rng) as f64, &rest[count..]);
        }
        for order in &space.orders {
            let n = order.len();
            let (mut left, mut last) = (Vec::from_iter(0..n), n);
            // Nearness already makes a stray rare.
            let least = if distances.is_empty() { floor(n) } else { strays / n as f32 };
            for place in &mut point[order.clone()] {
                odds.clear();
                odds.extend(left.iter().map(|&item| rest[last * n + item].max(least)));
                if let Some(row) = distances.get(last * n..(last + 1) * n) {
                    let gap = |item: usize| row[item].max(1e-20);
                    let nearest = left.iter().map(|&item| gap(item)).fold(f32::MAX, f32::min);
                    for (odds, &item) in odds.iter_mut().zip(&left) {
                        *odds *= (nearest / gap(item)).powi(NEARNESS_POWER);
                    }
                }
                last = left.swap_remove(spin(&odds, rng));
                *place = last as f64;
            }
            rest = &rest[n * (n + 1)..];
        }
    }

    /// Moves the odds by `rate` towards the values of `points`. A closed tour counts both ways round.
    pub fn reinforce(&mut self, space: &Space, points: &[&[f64]], rate: f32, is_tour: bool) {
        self.odds.iter_mut().for_each(|own| *own = (*own * (1.0 - rate)).max(1e-20));
        let gain = rate / points.len() as f32;
        for point in points {
            let mut start = 0;
            for (at, count) in choices(space) {
                self.odds[start + point[at] as usize] += gain;
                start += count;
            }
            for order in &space.orders {
                let n = order.len();
                let mut last = if is_tour { point[order.end - 1] as usize } else { n };
                for item in point[order.clone()].iter().map(|&item| item as usize) {
                    self.odds[start + last * n + item] += gain;
                    self.odds[start + item * n + last.min(n - 1)] +=
                        if is_tour { gain } else { 0.0 };
                    last = item;
                }
                start += n * (n + 1);
            }
        }
    }

    pub fn is_sound(&self, space: &Space) -> bool {
        self.odds.len() == Self::size(space)
    }
}
