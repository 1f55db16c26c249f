//! Orders of vertices, and colourings that give each in turn the lowest colour that is free.

use std::collections::BinaryHeap;

use gumption_core::{Result, Run};

use super::Graph;

/// The colour of a vertex that has none yet.
pub const BLANK: u32 = u32::MAX;

/// A graph renumbered by taking a vertex of least degree away, again and again, to come last.
///
/// Matula and Beck (1983). A vertex with fewer than k neighbours before it can always be given one
/// of k colours, so only the k-core, which is a first stretch of the vertices, needs any search.
pub struct Peeled {
    pub graph: Graph,
    /// The new number of each vertex.
    pub places: Vec<u32>,
}

impl Peeled {
    pub fn new(graph: &Graph, run: &Run) -> Result<Self> {
        let count = graph.vertices();
        let mut degrees = Vec::from_iter((0..count as u32).map(|own| graph.neighbours(own).len()));
        // A vertex is listed again when its degree falls, and the old entry is skipped.
        let mut by_degree = vec![vec![]; degrees.iter().max().map_or(0, |most| most + 1)];
        (0..).zip(&degrees).for_each(|(vertex, &degree)| by_degree[degree].push(vertex));
        let (mut places, mut left, mut least) = (vec![BLANK; count], count as u32, 0);
        while left > 0 {
            let Some(vertex) = by_degree[least].pop() else {
                least += 1;
                continue;
            };
            if places[vertex as usize] != BLANK {
                continue;
            }
            if left % 4096 == 0 {
                run.check()?;
            }
            left -= 1;
            places[vertex as usize] = left;
            for &other in graph.neighbours(vertex) {
                if places[other as usize] == BLANK {
                    degrees[other as usize] -= 1;
                    by_degree[degrees[other as usize]].push(other);
                }
            }
            least = least.saturating_sub(1);
        }
        let edges = graph.edges().map(|ends| ends.map(|end| places[end as usize]));
        Ok(Self { graph: Graph::new(count, edges)?, places })
    }

    /// The number of vertices in the core for this many colours.
    pub fn core(&self, colours: usize) -> usize {
        let is_hard = |&own: &usize| self.graph.neighbours_below(own as u32, own).len() >= colours;
        (0..self.graph.vertices()).rfind(is_hard).map_or(0, |last| last + 1)
    }

    /// Extends a colouring of the first vertices to all.
    pub fn complete(&self, mut colours: Vec<u32>) -> Vec<u32> {
        let rest = colours.len() as u32..self.graph.vertices() as u32;
        colours.resize(self.graph.vertices(), BLANK);
        first_fit(&self.graph, rest, &mut colours);
        colours
    }
}

/// Colours the vertices in this order. Those beyond the end of `colours` are left out of account.
pub fn first_fit(graph: &Graph, order: impl IntoIterator<Item = u32>, colours: &mut [u32]) {
    let mut taken_by = vec![BLANK];
    for vertex in order {
        let neighbours = graph.neighbours_below(vertex, colours.len());
        taken_by.resize(taken_by.len().max(neighbours.len() + 1), BLANK);
        for &other in neighbours {
            if let Some(mark) = taken_by.get_mut(colours[other as usize] as usize) {
                *mark = vertex;
            }
        }
        colours[vertex as usize] =
            taken_by.iter().take_while(|&&mark| mark == vertex).count() as u32;
    }
}

/// Brélaz's DSATUR (1979): next comes the vertex that sees the most colours.
pub fn by_saturation(graph: &Graph, is_over: impl Fn() -> bool) -> Option<Vec<u32>> {
    let mut colours = vec![BLANK; graph.vertices()];
    let mut seen: Vec<Vec<u32>> = vec![vec![]; graph.vertices()];
    let entry = |vertex, seen: usize| (seen as u32, graph.neighbours(vertex).len() as u32, vertex);
    let mut queue = BinaryHeap::from_iter((0..graph.vertices() as u32).map(|own| entry(own, 0)));
    while let Some((.., vertex)) = queue.pop() {
        if colours[vertex as usize] != BLANK {
            continue;
        }
        if is_over() {
            return None;
        }
        let taken = std::mem::take(&mut seen[vertex as usize]);
        let colour = (0..).zip(taken).take_while(|(place, taken)| place == taken).count() as u32;
        colours[vertex as usize] = colour;
        for &other in graph.neighbours(vertex).iter().filter(|&&own| colours[own as usize] == BLANK)
        {
            let seen = &mut seen[other as usize];
            if let Err(place) = seen.binary_search(&colour) {
                seen.insert(place, colour);
                queue.push(entry(other, seen.len()));
            }
        }
    }
    Some(colours)
}
