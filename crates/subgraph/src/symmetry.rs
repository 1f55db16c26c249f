//! The symmetries of a pattern, so that each occurrence is searched for only once.
//!
//! Grochow and Kellis (2007), "Network motif discovery using subgraph enumeration and
//! symmetry-breaking". Each vertex in turn must get a lower number than all those to which a
//! symmetry can take it while the vertices before it stay put. Of the maps of one occurrence,
//! exactly one obeys. Symmetries are found by colour refinement, and each is verified.

use gumption_core::{Result, Run, random::mix};
use num_bigint::BigUint;

use crate::shape::Shape;

/// The vertices that a symmetry moves, each with its image.
type Moves = Vec<(u16, u16)>;

#[derive(Debug, Default)]
pub(crate) struct Symmetry {
    /// For each vertex in order that can still move: one symmetry for each place it can move to.
    levels: Vec<Vec<Moves>>,
    /// For each vertex, the rising depths whose vertices must get lower numbers. Empty if none do.
    floors: Vec<Vec<usize>>,
}

impl Symmetry {
    pub fn new(shape: &Shape, order: &[usize], run: &Run) -> Result<Self> {
        let mut symmetry = Self { levels: vec![], floors: vec![vec![]; shape.size] };
        let start = |own| mix(shape.labels[own] as u64, shape.kind(own, own).into());
        let mut colours = refine(shape, (0..shape.size).map(start).collect());
        for (depth, &vertex) in order.iter().enumerate() {
            run.check()?;
            let is_alike = |&other: &usize| other != vertex && colours[other] == colours[vertex];
            let alike = Vec::from_iter((0..shape.size).filter(is_alike));
            if alike.is_empty() {
                continue;
            }
            let (pinned, mut level) = (pin(shape, &colours, vertex), vec![]);
            for other in alike {
                let moves = match shape.twins[other] == shape.twins[vertex] {
                    true => {
                        Some(vec![(vertex as u16, other as u16), (other as u16, vertex as u16)])
                    }
                    false => between(shape, &pinned, &pin(shape, &colours, other), run)?,
                };
                if let Some(moves) = moves {
                    level.push(moves);
                    symmetry.floors[other].push(depth);
                }
            }
            symmetry.levels.extend((!level.is_empty()).then_some(level));
            colours = pinned;
        }
        Ok(symmetry)
    }

    /// The number of symmetries, which is the number of maps that each occurrence has.
    pub fn size(&self) -> BigUint {
        self.levels.iter().map(|level| level.len() + 1).product()
    }

    /// Of the first `known` depths, the one whose vertex sets the highest floor for this one.
    pub fn floor(&self, vertex: usize, known: usize) -> Option<usize> {
        let depths = self.floors.get(vertex)?;
        depths[..depths.partition_point(|&depth| depth < known)].last().copied()
    }

    /// The choices that stand for the symmetry that moves nothing.
    pub fn identity(&self) -> Vec<usize> {
        vec![0; self.levels.len()]
    }

    /// Goes on to the next symmetry. After the last it returns to the identity, and says false.
    pub fn step(&self, choices: &mut [usize]) -> bool {
        choices.iter_mut().zip(&self.levels).rev().any(|(choice, level)| {
            *choice = (*choice + 1) % (level.len() + 1);
            *choice > 0
        })
    }

    /// Turns a map of the pattern's vertices into the one that these choices stand for.
    pub fn apply(&self, choices: &[usize], map: &mut [u32], scratch: &mut Vec<u32>) {
        for (&choice, level) in choices.iter().zip(&self.levels).filter(|own| *own.0 > 0) {
            scratch.clear();
            scratch.extend_from_slice(map);
            for &(vertex, image) in &level[choice - 1] {
                map[vertex as usize] = scratch[image as usize];
            }
        }
    }
}

fn count_distinct(colours: &[u64]) -> usize {
    let mut sorted = colours.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    sorted.len()
}

/// Mixes into each colour those of the neighbours, until that tells no more vertices apart.
fn refine(shape: &Shape, mut colours: Vec<u64>) -> Vec<u64> {
    let mut distinct = count_distinct(&colours);
    while distinct < shape.size {
        let recolour = |own: usize| {
            let seen = |&other: &usize| mix(colours[other], shape.kind(own, other).into());
            mix(colours[own], shape.neighbours[own].iter().map(seen).fold(0, u64::wrapping_add))
        };
        colours = (0..shape.size).map(recolour).collect();
        if std::mem::replace(&mut distinct, count_distinct(&colours)) >= distinct {
            break;
        }
    }
    colours
}

/// The colours once this vertex has one of its own.
fn pin(shape: &Shape, colours: &[u64], vertex: usize) -> Vec<u64> {
    let mut colours = colours.to_vec();
    colours[vertex] = mix(colours[vertex], 1 << 40);
    refine(shape, colours)
}

/// A symmetry that takes each vertex to one that has on the `right` its colour on the `left`.
fn between(shape: &Shape, left: &[u64], right: &[u64], run: &Run) -> Result<Option<Moves>> {
    run.check()?;
    // The first guess leaves in place all that may stay, and pairs off the rest by colour.
    let sorted = |colours: &[u64]| {
        let mut moved = Vec::from_iter((0..shape.size).filter(|&own| left[own] != right[own]));
        moved.sort_by_key(|&own| colours[own]);
        moved
    };
    let (moved, images) = (sorted(left), sorted(right));
    let mut map = Vec::from_iter(0..shape.size);
    for (&vertex, image) in moved.iter().zip(images) {
        if left[vertex] != right[image] {
            return Ok(None);
        }
        map[vertex] = image;
    }
    if moved.iter().all(|&vertex| shape.keeps(vertex, |own| map[own])) {
        return Ok(Some(moved.iter().map(|&own| (own as u16, map[own] as u16)).collect()));
    }
    let images = |own: usize| (0..shape.size).filter(move |&image| right[image] == left[own]);
    let mut open = moved.iter().copied().chain(0..shape.size);
    let Some(vertex) = open.find(|&own| images(own).count() > 1) else { return Ok(None) };
    let pinned = pin(shape, left, vertex);
    for image in images(vertex) {
        if let Some(moves) = between(shape, &pinned, &pin(shape, right, image), run)? {
            return Ok(Some(moves));
        }
    }
    Ok(None)
}
