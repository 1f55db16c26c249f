//! Greedy k-means++: each centre is the best of a few points, drawn in proportion to their squared
//! distance from the centres so far.
//!
//! Arthur and Vassilvitskii (2007), "k-means++: the advantages of careful seeding".
//! Time O(n·d·k log k).

use gumption_core::{Result, Run, random::Rng, vectorized};
use gumption_numeric::panels::{Lanes, Measure};
use rayon::prelude::*;

use super::{
    KMeans, Start, Weighted,
    nearest::{CHUNK, Layout},
};
use crate::points::{fill_tile, measure};

pub(super) fn start(
    settings: &KMeans,
    data: Weighted,
    layout: &Layout,
    run: &Run,
) -> Result<Vec<f64>> {
    let (clusters, rng) = (settings.clusters, &mut run.rng(0));
    let rows = match &settings.start {
        Start::Given(centres) => return Ok(centres.clone()),
        Start::Spread => spread(clusters, data, layout, run)?,
        Start::Random => {
            // The earliest of exponential waits is a weighted draw without replacement.
            let wait =
                |row: usize| (-(1.0 - rng.random::<f64>()).ln() / data.weight(row), row as u32);
            let mut waits: Vec<_> = (0..data.points.count()).map(wait).collect();
            waits.select_nth_unstable_by(clusters - 1, |a, b| a.0.total_cmp(&b.0));
            waits[..clusters].iter().map(|wait| wait.1).collect()
        }
    };
    Ok(data.points.select(&rows))
}

/// What each point of a chunk costs: its weight times its squared distance from the nearest centre.
#[derive(Clone)]
struct Costs {
    each: [f32; CHUNK],
    total: f64,
}

fn spread(clusters: usize, data: Weighted, layout: &Layout, run: &Run) -> Result<Vec<u32>> {
    let (points, rng) = (data.points, &mut run.rng(0));
    let heaviest = data.weights.map_or(1.0, |weights| weights.iter().copied().fold(0.0, f64::max));
    let weights_of = |chunk: usize| {
        let weight = |row| if row < points.count() { data.weight(row) / heaviest } else { 0.0 };
        let each = std::array::from_fn(|at| weight(chunk * CHUNK + at) as f32);
        Costs { each, total: each.iter().map(|&own| f64::from(own)).sum() }
    };
    let weights: Vec<Costs> = (0..layout.chunks.len()).map(weights_of).collect();
    let most = 2 + (clusters as f64).ln() as usize;
    let mut costs = vec![Costs { each: [f32::MAX; CHUNK], total: 0.0 }; weights.len()];
    let mut outcomes = vec![costs[0].clone(); most * costs.len()];
    let mut chosen = Vec::new();
    while chosen.len() < clusters {
        run.check()?;
        let is_spent = costs.iter().all(|own| own.total == 0.0);
        let (chances, count) = if is_spent { (&weights, 1) } else { (&costs, most) };
        let candidates: Vec<usize> = (0..count).map(|_| pick(chances, rng.random())).collect();
        let mut rows = layout.narrowing.rows(candidates.iter().map(|&row| points.row(row)));
        fill_tile(&mut rows, points.dimensions());
        let chunks =
            (&layout.chunks, &weights, &costs, outcomes.par_chunks_mut(most)).into_par_iter();
        chunks.with_min_len(2048 / (points.dimensions() + 4) + 1).for_each_init(
            Vec::new,
            |room, own| {
                let (chunk, weights, costs, outcomes) = own;
                let sums =
                    measure(&chunk.panels, Measure::Squared, &rows, points.dimensions(), room);
                lower(sums, chunk.panels.count(), weights, costs, &mut outcomes[..count]);
            },
        );
        let total = |at: usize| outcomes.chunks(most).map(|own| own[at].total).sum::<f64>();
        let best = (0..count).map(|at| (total(at), at)).min_by(|a, b| a.0.total_cmp(&b.0));
        let best = best.map_or(0, |best| best.1);
        costs
            .iter_mut()
            .zip(outcomes.chunks(most))
            .for_each(|(own, new)| own.clone_from(&new[best]));
        chosen.push(candidates[best] as u32);
    }
    Ok(chosen)
}

vectorized! {
    fn lower(sums: &[Lanes], panels: usize, weights: &Costs, costs: &Costs, outcomes: &mut [Costs]) {
        for (sums, outcome) in sums.chunks_exact(panels).zip(outcomes) {
            let sums: &[f32] = bytemuck::cast_slice(sums);
            let olds = weights.each.iter().zip(&costs.each);
            for ((new, sum), (weight, &old)) in outcome.each.iter_mut().zip(sums).zip(olds) {
                *new = if sum * weight < old { sum * weight } else { old };
            }
            outcome.total = gumption_core::simd::sum_by(&outcome.each[..sums.len()], |own| own);
        }
    }
}

/// The row at a share of the way through the total.
fn pick(chances: &[Costs], share: f64) -> usize {
    let mut left = share * chances.iter().map(|own| own.total).sum::<f64>();
    let chunk = pass(chances.iter().map(|own| own.total), &mut left);
    // Places beyond the last panel are never lowered.
    let each = chances[chunk].each.iter().take_while(|&&own| own < f32::MAX);
    chunk * CHUNK + pass(each.map(|&own| own.into()), &mut left)
}

/// Takes amounts from what is left until one is too large. Rounding never selects an empty one.
fn pass(amounts: impl Iterator<Item = f64>, left: &mut f64) -> usize {
    let mut last = 0;
    for (at, amount) in amounts.enumerate().filter(|own| own.1 > 0.0) {
        if *left < amount {
            return at;
        }
        (*left, last) = (*left - amount, at);
    }
    last
}
