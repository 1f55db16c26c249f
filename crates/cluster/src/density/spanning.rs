//! The minimum spanning tree under mutual reachability: the distance between two points, or the
//! larger of their core distances if that is more.
//!
//! Borůvka's rounds, in each of which every component takes its shortest way out, as in March, Ram
//! and Gray (2010), "Fast Euclidean minimum spanning tree". Most ways out are among a point's
//! nearest neighbours; only a point that could do better searches the boxes. Memory O(n·(d + k)).
//! All lengths in here are squared.

use gumption_core::{Result, Run, check_memory};
use gumption_numeric::panels::LANES;
use rayon::prelude::*;

use super::boxes::{Boxes, Limits, Node, Search, lanes};
use crate::{Dendrogram, Points, sets::Sets};

/// The neighbours that are listed for each point, at least.
const LISTED: usize = 8;
/// The component of a node that has several.
const MIXED: u32 = u32::MAX;

/// A way out of a component.
#[derive(Debug, Clone, Copy)]
struct Edge {
    length: f64,
    from: u32,
    to: u32,
}

const NO_EDGE: Edge = Edge { length: f64::INFINITY, from: 0, to: 0 };

/// The tree as a dendrogram, and each point's distance from its `neighbours`-th nearest, itself included.
pub fn spanning_tree(
    points: Points,
    neighbours: usize,
    run: &Run,
) -> Result<(Dendrogram, Vec<f64>)> {
    let (boxes, count) = (Boxes::new(points, run)?, points.count());
    let listed = neighbours.max(LISTED).min(count);
    check_memory("the lists of neighbours", 32.0 * count as f64 * listed as f64)?;
    let arranged = points.select(&boxes.rows);
    let arranged = points.among(&arranged);
    let mut lists = arranged.neighbours(arranged, listed, run)?;
    // A length must have the same bits wherever it is measured.
    lists.par_chunks_mut(listed).with_min_len(256).enumerate().for_each(|(place, list)| {
        list.iter_mut().for_each(|own| own.distance = boxes.squared(place, own.index as usize));
    });
    let cores: Vec<f64> =
        lists.chunks(listed).map(|list| list[neighbours.min(listed) - 1].distance).collect();
    // No way out that is neither listed nor remembered is shorter.
    let mut floors: Vec<f64> = lists.chunks(listed).map(|list| list[listed - 1].distance).collect();
    let mut remembered = vec![NO_EDGE; count];
    let least_core =
        |leaf: usize| cores[boxes.places(leaf)].iter().copied().fold(f64::MAX, f64::min);
    let least_cores = boxes.summarise(least_core, |a, b| a.min(*b));

    let (sets, mut edges) = (Sets::new(count), Vec::with_capacity(count));
    while edges.len() + 1 < count {
        let components: Vec<u32> = (0..count as u32).map(|place| sets.find(place)).collect();
        let mut best = vec![NO_EDGE; count];
        let offer = |best: &mut [Edge], edge: Edge| {
            let own = components[edge.from as usize];
            if own != components[edge.to as usize] && edge.length < best[own as usize].length {
                best[own as usize] = edge;
            }
        };
        for (from, list) in lists.chunks(listed).enumerate() {
            for own in list {
                let length = own.distance.max(cores[from]).max(cores[own.index as usize]);
                offer(&mut best, Edge { length, from: from as u32, to: own.index });
            }
            offer(&mut best, remembered[from]);
        }
        let alike = |a: u32, b: u32| if a == b { a } else { MIXED };
        let of_leaf = |leaf: usize| {
            components[boxes.places(leaf)].iter().copied().reduce(alike).unwrap_or(MIXED)
        };
        let shared = boxes.summarise(of_leaf, |a, b| alike(*a, *b));
        let round = Round {
            boxes: &boxes,
            cores: &cores,
            least_cores: &least_cores,
            components: &components,
            shared: &shared,
        };
        // Bounds change only between waves, so that ties fall alike on any number of threads.
        for wave in boxes.waves() {
            let searches = wave
                .par_iter()
                .map(|&leaf| run.check().map(|()| round.leave(leaf, &best, &floors)));
            for (place, floor, edge) in searches.collect::<Result<Vec<_>>>()?.into_iter().flatten()
            {
                (floors[place], remembered[place]) = (floor, edge);
                offer(&mut best, edge);
            }
        }
        for Edge { length, from, to } in best {
            if sets.join(from, to) {
                edges.push((boxes.rows[from as usize], boxes.rows[to as usize], length.sqrt()));
            }
        }
    }
    let mut by_row = vec![0.0; count];
    boxes.rows.iter().zip(cores).for_each(|(&row, core)| by_row[row as usize] = core.sqrt());
    Ok((Dendrogram::of_edges(edges), by_row))
}

struct Round<'a> {
    boxes: &'a Boxes<'a>,
    cores: &'a [f64],
    least_cores: &'a [f64],
    components: &'a [u32],
    /// The component of all the points of each node.
    shared: &'a [u32],
}

impl Round<'_> {
    /// For each point of a leaf that searches: its place, its new floor, and any edge that it found.
    fn leave(&self, leaf: usize, best: &[Edge], floors: &[f64]) -> Vec<(usize, f64, Edge)> {
        let places = self.boxes.places(leaf);
        let bound = |place: usize| best[self.components[place] as usize].length;
        let limit = |place: usize| Some(bound(place)).filter(|&bound| floors[place] < bound);
        let searching: Vec<usize> =
            places.clone().filter(|&place| limit(place).is_some()).collect();
        if searching.is_empty() {
            return Vec::new();
        }
        let at = |lane: usize| (places.start + lane).min(places.end - 1);
        let mut own = Leaving {
            round: self,
            first: places.start,
            components: std::array::from_fn(|lane| self.components[at(lane)]),
            floors: std::array::from_fn(|lane| floors[at(lane)]),
            bounds: std::array::from_fn(|lane| bound(at(lane))),
            found: [NO_EDGE; LANES],
        };
        self.boxes.search(leaf, limit, &mut own);
        let outcome = |place: usize| {
            (place, own.bounds[place % LANES].max(floors[place]), own.found[place % LANES])
        };
        searching.into_iter().map(outcome).collect()
    }
}

struct Leaving<'a> {
    round: &'a Round<'a>,
    first: usize,
    components: [u32; LANES],
    floors: [f64; LANES],
    /// The shortest way out of each lane's component so far.
    bounds: [f64; LANES],
    found: [Edge; LANES],
}

impl Search for Leaving<'_> {
    fn wants(&mut self, node: &Node, open: u32) -> u32 {
        let (shared, least) = (self.round.shared[node.id], self.round.least_cores[node.id]);
        let could_gain =
            |lane: usize| (self.components[lane] != shared) & (least < self.bounds[lane]);
        open & (0..LANES).fold(0, |set, lane| set | u32::from(could_gain(lane)) << lane)
    }

    fn meet(&mut self, lane: usize, leaf: usize, near: u32, limits: &mut Limits) {
        let Round { boxes, cores, components, .. } = *self.round;
        let (from, own, mut shortest) =
            (self.first + lane, self.components[lane], self.bounds[lane]);
        for to in lanes(near).map(|lane| leaf * LANES + lane) {
            if components[to] != own && cores[to] < shortest {
                let length = boxes.squared(from, to).max(cores[from]).max(cores[to]);
                if length < shortest {
                    (shortest, self.found[lane]) =
                        (length, Edge { length, from: from as u32, to: to as u32 });
                }
            }
        }
        if shortest < self.bounds[lane] {
            for other in (0..LANES).filter(|&other| self.components[other] == own) {
                self.bounds[other] = shortest;
                if self.floors[other] < shortest {
                    limits.set(other, shortest)
                } else {
                    limits.close(other)
                }
            }
        }
    }
}
