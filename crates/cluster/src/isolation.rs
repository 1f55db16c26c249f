//! The isolation forest: random cuts part an odd point from the rest sooner than a usual one.
//!
//! Liu, Ting and Zhou (2008), "Isolation forest". Trees are stored whole to their full depth, so
//! that several rows walk down together without a branch. Scoring takes O(trees · log sample) a row.

use gumption_core::{
    Result, Run, check_memory, ensure,
    random::{Generator, Rng},
};
use gumption_model::{file::intact, packed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Points, points::draw};

/// The rows that walk down a tree together.
const ABREAST: usize = 8;

/// The settings of an isolation forest.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Isolation {
    /// The number of trees.
    pub trees: usize,
    /// The rows that each is grown on, at most.
    pub rows: usize,
    /// The columns that each may cut, if not all.
    pub columns: Option<usize>,
    /// Whether a row may be drawn twice.
    pub with_replacement: bool,
}

impl Default for Isolation {
    fn default() -> Self {
        Self { trees: 100, rows: 256, columns: None, with_replacement: false }
    }
}

/// A grown isolation forest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forest {
    dimensions: usize,
    depth: u32,
    trees: Vec<Tree>,
}

/// The root is node 1, and a point goes from node `i` to `2i + 1` if it is above the threshold, else to `2i`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Tree {
    #[serde(with = "packed")]
    columns: Vec<u32>,
    #[serde(with = "packed")]
    thresholds: Vec<f64>,
    /// For each node, the cuts that lead to it and those that its rows would still need.
    #[serde(with = "packed")]
    lengths: Vec<f32>,
}

/// The mean number of cuts that isolate one of so many rows.
fn usual_length(rows: usize) -> f64 {
    const EULER: f64 = 0.577_215_664_901_532_9;
    let others = rows as f64 - 1.0;
    if rows <= 2 { others.max(0.0) } else { 2.0 * (others.ln() + EULER - others / rows as f64) }
}

impl Isolation {
    /// Grows the trees.
    pub fn fit(&self, points: Points, run: &Run) -> Result<Forest> {
        self.fit_cutting(points, &Vec::from_iter(0..points.dimensions() as u32), run)
    }

    /// A column is cut as often as it is listed, unless each tree has only some.
    pub(crate) fn fit_cutting(&self, points: Points, listed: &[u32], run: &Run) -> Result<Forest> {
        let (count, dimensions) = (points.count(), points.dimensions());
        let (rows, columns) = (self.rows.min(count), self.columns.unwrap_or(dimensions));
        ensure!(self.trees > 0 && rows > 0, Usage, "the trees and their rows must be 1 or more");
        ensure!(
            (1..=dimensions).contains(&columns),
            Usage,
            "a tree may cut 1 to {dimensions} columns, not {columns}"
        );
        let depth = rows.next_power_of_two().ilog2();
        check_memory("the isolation forest", (20usize << depth) as f64 * self.trees as f64)?;
        let trees = (0..self.trees).into_par_iter().map(|at| {
            run.check()?;
            let mut rng = run.rng(at as u64);
            let mut sample = match self.with_replacement {
                true => (0..rows).map(|_| rng.random_range(0..count as u32)).collect(),
                false => draw(count, rows, &mut rng),
            };
            let columns =
                self.columns.map_or_else(|| listed.into(), |own| draw(dimensions, own, &mut rng));
            let tree = Tree {
                columns: vec![0; 1 << depth],
                thresholds: vec![f64::MAX; 1 << depth],
                lengths: vec![0.0; 2 << depth],
            };
            let mut grower = Grower { points, columns, tree, rng };
            grower.grow(1, &mut sample, grower.columns.len());
            Ok(grower.tree)
        });
        Ok(Forest { dimensions, depth, trees: trees.collect::<Result<_>>()? })
    }
}

struct Grower<'a> {
    points: Points<'a>,
    /// Those that may vary in the current node come first.
    columns: Vec<u32>,
    tree: Tree,
    rng: Generator,
}

impl Grower<'_> {
    fn grow(&mut self, mut node: usize, rows: &mut [u32], mut varying: usize) {
        let (points, inner) = (self.points, self.tree.columns.len());
        let length = (f64::from(node.ilog2()) + usual_length(rows.len())) as f32;
        self.tree.lengths[node] = length;
        while node < inner && rows.len() > 1 && varying > 0 {
            let at = self.rng.random_range(0..varying);
            let column = self.columns[at];
            let cell = |row: u32| points.row(row as usize)[column as usize];
            let range =
                |[low, high]: [f64; 2], &row: &u32| [low.min(cell(row)), high.max(cell(row))];
            let [low, high] = rows.iter().fold([f64::MAX, f64::MIN], range);
            if low == high {
                varying -= 1;
                self.columns.swap(at, varying);
                continue;
            }
            let threshold = (low + self.rng.random::<f64>() * (high - low)).min(high.next_down());
            (self.tree.columns[node], self.tree.thresholds[node]) = (column, threshold);
            let mut below = 0;
            for at in 0..rows.len() {
                let is_below = cell(rows[at]) <= threshold;
                rows.swap(at, below);
                below += usize::from(is_below);
            }
            let (below, above) = rows.split_at_mut(below);
            self.grow(2 * node, below, varying);
            return self.grow(2 * node + 1, above, varying);
        }
        while node < inner {
            node *= 2;
            self.tree.lengths[node] = length;
        }
    }
}

impl Tree {
    #[inline(always)]
    fn next(&self, node: usize, point: &[f64]) -> usize {
        2 * node + usize::from(point[self.columns[node] as usize] > self.thresholds[node])
    }
}

impl Forest {
    /// The columns of its points.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub(crate) fn trees(&self) -> usize {
        self.trees.len()
    }

    pub(crate) fn keep(&mut self, trees: usize) {
        self.trees.truncate(trees);
    }

    /// Each point's score, from near 0.5 or less for a usual one up to 1.
    pub fn scores(&self, points: Points, run: &Run) -> Result<Vec<f64>> {
        points.require_dimensions(self.dimensions)?;
        let usual: f64 = self.trees.iter().map(|tree| f64::from(tree.lengths[1])).sum();
        let (mut scores, height) = (vec![0.0; points.count()], 32 * ABREAST);
        let blocks = points.cells().par_chunks(height * self.dimensions);
        blocks.zip(scores.par_chunks_mut(height)).try_for_each(|(cells, scores)| {
            let own = points.among(cells);
            for tree in &self.trees {
                for (group, sums) in scores.chunks_mut(ABREAST).enumerate() {
                    let rows: [_; ABREAST] =
                        std::array::from_fn(|at| own.row(group * ABREAST + at.min(sums.len() - 1)));
                    let mut nodes = [1; ABREAST];
                    for _ in 0..self.depth {
                        for at in 0..ABREAST {
                            nodes[at] = tree.next(nodes[at], rows[at]);
                        }
                    }
                    sums.iter_mut()
                        .zip(nodes)
                        .for_each(|(sum, node)| *sum += f64::from(tree.lengths[node]));
                }
            }
            scores
                .iter_mut()
                .for_each(|own| *own = if usual > 0.0 { (-*own / usual).exp2() } else { 0.5 });
            run.check()
        })?;
        Ok(scores)
    }

    /// For each coordinate, the cuts that its splits spare a point, over all the trees.
    pub(crate) fn savings(&self, point: &[f64]) -> Vec<f64> {
        let mut savings = vec![0.0; self.dimensions];
        for tree in &self.trees {
            (0..self.depth).fold(1, |node, _| {
                let next = tree.next(node, point);
                savings[tree.columns[node] as usize] +=
                    f64::from(tree.lengths[node] - tree.lengths[next]);
                next
            });
        }
        savings
    }

    /// Checks one that came from a file.
    pub fn validate(&self) -> Result<()> {
        let inner = 1usize << self.depth.min(31);
        let is_valid = |Tree { columns, thresholds, lengths }: &Tree| {
            [columns.len(), thresholds.len(), lengths.len()] == [inner, inner, 2 * inner]
                && columns.iter().all(|&column| (column as usize) < self.dimensions)
                && lengths.iter().all(|length| (0.0..1e3).contains(length))
        };
        let is_whole = self.depth < 31 && !self.trees.is_empty();
        intact(is_whole && self.trees.iter().all(is_valid), "an isolation tree makes no sense")
    }
}
