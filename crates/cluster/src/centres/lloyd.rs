//! Lloyd's algorithm: give points to their nearest centres, move centres to their points' means.
//!
//! As in Hamerly (2010), "Making k-means even faster", a point is measured again only once the
//! centres have moved enough to use up the lead of its own. Sums change only by the points that
//! change sides. Time O(n·d·k) a pass at worst, and memory O(n·d).

use gumption_core::{Run, vectorized};
use gumption_numeric::panels::Lanes;
use rayon::prelude::*;

use super::{
    Partition, Weighted,
    nearest::{CHUNK, Chunk, Finder, Layout},
};
use crate::{NOISE, Points, points::squared};

/// The points that one thread takes at a time.
const BLOCK: usize = 16 * CHUNK;

/// A row, with the centre that it leaves.
type Move = (u32, u32);

pub(super) fn settle(
    data: Weighted,
    layout: &Layout,
    mut centres: Vec<f64>,
    passes: usize,
    least_move: f64,
    run: &Run,
) -> Partition {
    let points = data.points;
    let clusters = centres.len() / points.dimensions();
    let (mut labels, mut leads) = (vec![NOISE; points.count()], vec![0.0; points.count()]);
    let mut tally = Tally::new(clusters, &layout.narrowing.origin);
    let (mut losses, mut steps, mut is_settled) = (vec![0.0; clusters], 0, false);
    loop {
        let finder = Finder::new(points.among(&centres), &layout.narrowing);
        let blocks = labels.par_chunks_mut(BLOCK).zip(leads.par_chunks_mut(BLOCK)).enumerate();
        let moves = blocks.map_init(Vec::new, |room, (block, (labels, leads))| {
            let pass = Pass { points, layout, finder: &finder, first: block * BLOCK };
            pass.reassign(labels, leads, &losses, room)
        });
        let moves: Vec<Vec<Move>> = moves.collect();
        if is_settled || steps == passes || run.is_over() {
            break;
        }
        steps += 1;
        if moves.iter().all(Vec::is_empty) {
            break;
        }
        moves.iter().for_each(|moves| shift(&mut tally, data, moves, &labels));
        let moved = tally.means(data, &centres, &labels);
        let pairs = points.among(&centres).rows().zip(points.among(&moved).rows());
        let shifts: Vec<f64> = pairs.map(|(old, new)| squared(old, new)).collect();
        is_settled = shifts.iter().sum::<f64>() <= least_move;
        (centres, losses) = (moved, lost_leads(&shifts, layout.narrowing.scale));
    }
    Partition::new(data, centres, labels, steps)
}

/// The most by which each centre's lead can have shrunk: its own move and the largest other.
fn lost_leads(squared_moves: &[f64], scale: f64) -> Vec<f32> {
    let top = |[first, second]: [f64; 2], &own: &f64| [first.max(own), second.max(first.min(own))];
    let [first, second] = squared_moves.iter().fold([0.0; 2], top);
    let loss = |&own: &f64| own.sqrt() + if own == first { second } else { first }.sqrt();
    squared_moves.iter().map(|own| (1.0001 * scale * loss(own)) as f32).collect()
}

struct Pass<'a> {
    points: Points<'a>,
    layout: &'a Layout,
    finder: &'a Finder<'a>,
    /// The first row of the block.
    first: usize,
}

impl Pass<'_> {
    fn reassign(
        &self,
        labels: &mut [u32],
        leads: &mut [f32],
        losses: &[f32],
        room: &mut Vec<Lanes>,
    ) -> Vec<Move> {
        let Self { points, layout, finder, first } = *self;
        let (mut doubtful, mut count) = ([0u16; BLOCK + 1], 0);
        for (at, (&label, lead)) in labels.iter().zip(leads.iter_mut()).enumerate() {
            *lead -= losses.get(label as usize).copied().unwrap_or(0.0);
            doubtful[count] = at as u16;
            count += usize::from(*lead <= 0.0);
        }
        // Laying points out afresh costs as much as measuring them against some fifty centres.
        let takes_all = count * (losses.len() + 50) > labels.len() * losses.len();
        if takes_all {
            count = labels.len();
            (0..).zip(&mut doubtful[..count]).for_each(|(at, own)| *own = at);
        }
        let mut moves = Vec::new();
        for (chunk, places) in doubtful[..count].chunks(CHUNK).enumerate() {
            let point = |at: usize| points.row(first + usize::from(places[at]));
            let fresh =
                (!takes_all).then(|| Chunk::new(&layout.narrowing, (0..places.len()).map(point)));
            let panels = fresh.as_ref().unwrap_or_else(|| &layout.chunks[first / CHUNK + chunk]);
            let found = finder.find((panels, places.len()), point, room);
            for (&at, (&label, &lead)) in places.iter().zip(found.0.iter().zip(&found.1)) {
                let at = usize::from(at);
                if labels[at] != label {
                    moves.push(((first + at) as u32, labels[at]));
                }
                (labels[at], leads[at]) = (label, lead);
            }
        }
        moves
    }
}

/// What each cluster holds. Sums are taken from an origin among the points, where they round least.
struct Tally<'a> {
    origin: &'a [f64],
    sums: Vec<f64>,
    weights: Vec<f64>,
    /// Its points that have any weight.
    counts: Vec<isize>,
}

vectorized! {
    fn shift(tally: &mut Tally, data: Weighted, moves: &[Move], labels: &[u32]) {
        for &(row, old) in moves {
            let (point, weight) = (data.points.row(row as usize), data.weight(row as usize));
            if old != NOISE {
                tally.add(old as usize, point, -weight);
            }
            tally.add(labels[row as usize] as usize, point, weight);
        }
    }
}

impl<'a> Tally<'a> {
    fn new(clusters: usize, origin: &'a [f64]) -> Self {
        let sums = vec![0.0; clusters * origin.len()];
        Self { origin, sums, weights: vec![0.0; clusters], counts: vec![0; clusters] }
    }

    #[inline(always)]
    fn add(&mut self, cluster: usize, point: &[f64], weight: f64) {
        let sums = &mut self.sums[cluster * point.len()..][..point.len()];
        for ((sum, cell), origin) in sums.iter_mut().zip(point).zip(self.origin) {
            *sum += weight * (cell - origin);
        }
        self.weights[cluster] += weight;
        self.counts[cluster] += isize::from(weight > 0.0) - isize::from(weight < 0.0);
    }

    /// The new centres. One that has lost all its points goes to the point that costs most.
    fn means(&self, data: Weighted, old: &[f64], labels: &[u32]) -> Vec<f64> {
        let (mut centres, dimensions) = (old.to_vec(), self.origin.len());
        let mut costs = None;
        for (at, centre) in centres.chunks_exact_mut(dimensions).enumerate() {
            if self.counts[at] > 0 && self.weights[at] > 0.0 {
                let sums = self.sums[at * dimensions..].iter().zip(self.origin);
                for (cell, (sum, origin)) in centre.iter_mut().zip(sums) {
                    *cell = origin + sum / self.weights[at];
                }
                continue;
            }
            let costs = costs.get_or_insert_with(|| data.costs(old, labels));
            let dearest = costs.iter_mut().enumerate().max_by(|a, b| a.1.total_cmp(b.1));
            // Copies of one point are only rounding's width from their mean, and must stay together.
            let rounding =
                |row: usize| 1e-24 * data.weight(row) * squared(data.points.row(row), self.origin);
            if let Some((row, cost)) = dearest.filter(|own| *own.1 > rounding(own.0)) {
                centre.copy_from_slice(data.points.row(row));
                *cost = 0.0;
            }
        }
        centres
    }
}
