//! A k-d tree that all the points of one leaf search together, each within a limit of its own.
//!
//! A point's distances from a box, and from a leaf's points, are screened in single precision with
//! one point in each lane. What passes may be a little too far, but nothing near enough is missed.

use std::ops::Range;

use gumption_core::{Result, Run, check_memory, vectorized};
use gumption_numeric::panels::{LANES, Lanes, Measure, Panels};
use rayon::prelude::*;

use crate::{
    Points,
    points::{Narrowing, fill_tile, measure, squared},
};

/// The limit of a point that has finished its search.
const CLOSED: f32 = -1.0;

/// A point's *place* is its position in the order of the leaves.
pub struct Boxes<'a> {
    points: Points<'a>,
    /// The row at each place.
    pub rows: Vec<u32>,
    scale: f64,
    leaves: Vec<Leaf>,
    /// For each node, the lowest and highest value of each coordinate.
    bounds: Vec<[f32; 2]>,
}

struct Leaf {
    cells: Vec<f32>,
    panel: Panels,
    error: (f32, f32),
}

/// Some leaves. Nodes are numbered with each before its two halves.
#[derive(Debug, Clone)]
pub struct Node {
    pub id: usize,
    pub leaves: Range<usize>,
}

impl Node {
    fn halves(&self) -> Option<[Self; 2]> {
        let (Range { start, end }, half) = (self.leaves.clone(), self.leaves.len() / 2);
        let low = Self { id: self.id + 1, leaves: start..start + half };
        (half > 0).then(|| [low, Self { id: self.id + 2 * half, leaves: start + half..end }])
    }
}

/// How far each point of a leaf still looks.
pub struct Limits {
    squares: [f32; LANES],
    scale: f64,
    error: (f32, f32),
}

impl Limits {
    pub fn set(&mut self, lane: usize, squared: f64) {
        let reach = (squared.sqrt() * self.scale) as f32 * (1.0 + self.error.0) + self.error.1;
        self.squares[lane] = reach * reach;
    }

    pub fn close(&mut self, lane: usize) {
        self.squares[lane] = CLOSED;
    }
}

/// What the points of one leaf look for. Sets of lanes are bits.
pub trait Search {
    /// Those of the `lanes` to which a node could matter, however near it is.
    fn wants(&mut self, node: &Node, lanes: u32) -> u32;

    /// Shows one lane's point those of another leaf that may be within its limit.
    fn meet(&mut self, lane: usize, leaf: usize, near: u32, limits: &mut Limits);
}

/// The lanes of a set in order.
pub fn lanes(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

impl<'a> Boxes<'a> {
    pub fn new(points: Points<'a>, run: &Run) -> Result<Self> {
        let (count, dimensions) = (points.count(), points.dimensions());
        check_memory("the search for neighbours", count as f64 * (9 * dimensions + 250) as f64)?;
        let mut keyed: Vec<(f64, u32)> = (0..count as u32).map(|row| (0.0, row)).collect();
        arrange(points, &mut keyed, run)?;
        let rows: Vec<u32> = keyed.into_iter().map(|own| own.1).collect();
        let narrowing = Narrowing::new(points, points);
        let leaves = rows.par_chunks(LANES).with_min_len(16).map(|rows| {
            let own = || rows.iter().map(|&row| points.row(row as usize));
            let cells = narrowing.rows(own());
            let panel =
                Panels::new(dimensions, cells.chunks(dimensions).map(|row| row.iter().copied()));
            Leaf { cells, panel, error: narrowing.error(own()) }
        });
        let leaves = leaves.collect();
        let mut boxes = Self { points, rows, scale: narrowing.scale, leaves, bounds: Vec::new() };
        let widen = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let of_leaf = |leaf: usize| {
            let column = |j: usize| {
                boxes.leaves[leaf].cells[j..].iter().step_by(dimensions).map(|&own| [own; 2])
            };
            Vec::from_iter((0..dimensions).map(|j| column(j).fold([f32::MAX, f32::MIN], widen)))
        };
        let join = |a: &Vec<_>, b: &Vec<_>| a.iter().zip(b).map(|(&a, &b)| widen(a, b)).collect();
        boxes.bounds = boxes.summarise(of_leaf, join).concat();
        Ok(boxes)
    }

    pub fn leaves(&self) -> usize {
        self.leaves.len()
    }

    pub fn places(&self, leaf: usize) -> Range<usize> {
        leaf * LANES..self.rows.len().min((leaf + 1) * LANES)
    }

    /// The exact squared distance between the points at two places.
    #[inline(always)]
    pub fn squared(&self, a: usize, b: usize) -> f64 {
        squared(self.points.row(self.rows[a] as usize), self.points.row(self.rows[b] as usize))
    }

    fn root(&self) -> Node {
        Node { id: 0, leaves: 0..self.leaves.len() }
    }

    /// Something about every node, from the same about the leaves.
    pub fn summarise<T: Clone + Default>(
        &self,
        of_leaf: impl Fn(usize) -> T,
        join: impl Fn(&T, &T) -> T,
    ) -> Vec<T> {
        let (mut nodes, mut next) = (vec![self.root()], 0);
        while let Some(node) = nodes.get(next) {
            nodes.extend(node.halves().into_iter().flatten());
            next += 1;
        }
        let mut all = vec![T::default(); nodes.len()];
        for node in nodes.iter().rev() {
            all[node.id] = match node.halves() {
                Some([low, high]) => join(&all[low.id], &all[high.id]),
                None => of_leaf(node.leaves.start),
            };
        }
        all
    }

    /// The leaves in waves of growing size, each spread over the tree, so that what the first few
    /// find can spare the many their work.
    pub fn waves(&self) -> [Vec<usize>; 3] {
        let wave = |leaf: usize| {
            usize::from(!leaf.is_multiple_of(32)) + usize::from(!leaf.is_multiple_of(4))
        };
        [0, 1, 2].map(|own| (0..self.leaves()).filter(|&leaf| wave(leaf) == own).collect())
    }

    /// Searches from a leaf, nearer boxes first. `limit` gives a place's squared limit, if it searches.
    pub fn search(
        &self,
        leaf: usize,
        limit: impl Fn(usize) -> Option<f64>,
        search: &mut impl Search,
    ) {
        let (own, dimensions) = (&self.leaves[leaf], self.points.dimensions());
        let mut limits = Limits { squares: [CLOSED; LANES], scale: self.scale, error: own.error };
        let mut open = 0;
        for (lane, place) in self.places(leaf).enumerate() {
            if let Some(limit) = limit(place) {
                limits.set(lane, limit);
                open |= 1 << lane;
            }
        }
        if open == 0 {
            return;
        }
        let mut columns = vec![Lanes::default(); dimensions];
        for (lane, point) in own.cells.chunks(dimensions).enumerate() {
            columns.iter_mut().zip(point).for_each(|(column, &cell)| column.0[lane] = cell);
        }
        let (mut rows, mut room, mut gaps) = (Vec::new(), Vec::new(), Lanes::default());
        let bounds = |node: &Node| &self.bounds[node.id * dimensions..][..dimensions];
        let mut waiting = vec![(self.root(), open)];
        while let Some((node, mut open)) = waiting.pop() {
            open = search.wants(&node, open);
            if open != 0 {
                open &= within_box(&columns, bounds(&node), &limits.squares, &mut gaps);
            }
            if open == 0 {
                continue;
            }
            if let Some([low, high]) = node.halves() {
                let point = &own.cells[open.trailing_zeros() as usize * dimensions..];
                let is_low_first = match node.leaves.contains(&leaf) {
                    true => low.leaves.contains(&leaf),
                    false => gap(point, bounds(&low)) <= gap(point, bounds(&high)),
                };
                waiting.extend(
                    if is_low_first { [high, low] } else { [low, high] }.map(|half| (half, open)),
                );
                continue;
            }
            let other = node.leaves.start;
            rows.clear();
            lanes(open).for_each(|lane| {
                rows.extend_from_slice(&own.cells[lane * dimensions..][..dimensions])
            });
            fill_tile(&mut rows, dimensions);
            let sums =
                measure(&self.leaves[other].panel, Measure::Squared, &rows, dimensions, &mut room);
            let (present, mut near) = (u32::MAX >> (LANES - self.places(other).len()), [0; LANES]);
            for lane in lanes(within_limits(sums, open, &limits.squares, &mut near)) {
                search.meet(lane, other, near[lane] & present, &mut limits);
            }
        }
    }
}

fn gap(point: &[f32], bounds: &[[f32; 2]]) -> f32 {
    let gaps =
        point.iter().zip(bounds).map(|(cell, [low, high])| (low - cell).max(cell - high).max(0.0));
    gaps.map(|gap| gap * gap).sum()
}

#[inline(always)]
fn bits(holds: impl Fn(usize) -> bool) -> u32 {
    (0..LANES).fold(0, |set, lane| set | u32::from(holds(lane)) << lane)
}

vectorized! {
    fn within_box(columns: &[Lanes], bounds: &[[f32; 2]], limits: &[f32; LANES], gaps: &mut Lanes) -> u32 {
        let mut sums = [0.0; LANES];
        for (column, &[low, high]) in columns.iter().zip(bounds) {
            for (sum, &cell) in sums.iter_mut().zip(&column.0) {
                let inside = if cell < low { low } else { cell };
                let gap = cell - if inside < high { inside } else { high };
                *sum += gap * gap;
            }
        }
        // Passing through memory keeps the loop above in whole vectors.
        gaps.0 = sums;
        let gaps = std::hint::black_box(gaps);
        bits(|lane| gaps.0[lane] <= limits[lane])
    }

    /// Finds the points near each open lane, and returns the lanes that have any.
    fn within_limits(sums: &[Lanes], open: u32, limits: &[f32; LANES], near: &mut [u32; LANES]) -> u32 {
        let mut found = 0;
        for (lane, sums) in lanes(open).zip(sums) {
            near[lane] = bits(|other| sums.0[other] <= limits[lane]);
            found |= u32::from(near[lane] != 0) << lane;
        }
        found
    }
}

/// Puts rows in the order of the leaves, by halving them along their widest coordinate.
fn arrange(points: Points, members: &mut [(f64, u32)], run: &Run) -> Result<()> {
    let half = members.len().div_ceil(LANES) / 2 * LANES;
    if half == 0 {
        return Ok(());
    }
    run.check()?;
    let sample =
        members.iter().step_by(members.len().div_ceil(64)).map(|own| points.row(own.1 as usize));
    let (first, mut sums) =
        (points.row(members[0].1 as usize), vec![[0.0; 2]; points.dimensions()]);
    let count = sample.len() as f64;
    for point in sample {
        for (sum, (cell, first)) in sums.iter_mut().zip(point.iter().zip(first)) {
            *sum = [sum[0] + (cell - first), sum[1] + (cell - first) * (cell - first)];
        }
    }
    let spreads = sums.iter().map(|[sum, squares]| squares - sum * sum / count).enumerate();
    let widest = spreads.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |own| own.0);
    members.iter_mut().for_each(|own| own.0 = points.row(own.1 as usize)[widest]);
    members.select_nth_unstable_by(half, |a, b| a.0.total_cmp(&b.0));
    let (low, high) = members.split_at_mut(half);
    if half < 2048 {
        return arrange(points, low, run).and_then(|()| arrange(points, high, run));
    }
    let (low, high) = rayon::join(|| arrange(points, low, run), || arrange(points, high, run));
    low.and(high)
}
