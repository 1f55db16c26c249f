//! A graph, laid out for matching.
//!
//! Inside, vertices are numbered by label and then by falling degree, and lists of neighbours are
//! sorted. So the vertices that a label and a degree allow are one range of numbers, and the
//! neighbours among them one stretch of a list.

use std::{
    fmt,
    ops::Range,
    sync::{Arc, OnceLock},
};

use gumption_core::words::counted;

use crate::shape::Shape;

/// One edge as seen from one of its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Edge {
    /// An index into the labels of edges, of which the first is empty.
    pub label: u32,
    /// Never so in an undirected graph.
    pub is_incoming: bool,
}

/// An index into [`Layout::kinds`]. Kind 0 has no edges.
pub(crate) type Kind = u32;

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub is_directed: bool,
    /// In the order in which they were given.
    pub names: Vec<String>,
    /// The place in that order of each vertex.
    pub given: Vec<u32>,
    /// The labels of vertices in alphabetical order, each with its vertices.
    pub labels: Vec<(String, Range<u32>)>,
    pub edge_labels: Vec<String>,
    /// The distinct sets of edges that lie between two vertices.
    pub kinds: Vec<Vec<Edge>>,
    /// Where each vertex's part of the next two begins. A vertex is not its own neighbour.
    pub starts: Vec<usize>,
    pub neighbours: Vec<u32>,
    pub neighbour_kinds: Vec<Kind>,
    /// The neighbours of each vertex again, as bits, if the graph is dense enough for that to pay.
    pub rows: Vec<u64>,
    /// The edges from each vertex to itself. Empty if no vertex has any.
    pub loops: Vec<Kind>,
    pub edges: usize,
    /// The ways, on average, to go on from the end of an edge.
    pub branching: f64,
    pub shape: OnceLock<Shape>,
}

impl Layout {
    pub fn len(&self) -> u32 {
        self.given.len() as u32
    }

    pub fn degree(&self, vertex: u32) -> usize {
        self.all_around(vertex).len()
    }

    pub fn all_around(&self, vertex: u32) -> Range<usize> {
        self.starts[vertex as usize]..self.starts[vertex as usize + 1]
    }

    /// Where the neighbours of a vertex are whose numbers are `within` a range.
    #[inline]
    pub fn around(&self, vertex: u32, within: Range<u32>) -> Range<usize> {
        let all = self.all_around(vertex);
        let list = &self.neighbours[all.clone()];
        let start = below(list, within.start);
        let length = match list.last() {
            Some(&last) if last >= within.end => below(&list[start..], within.end),
            _ => list.len() - start,
        };
        all.start + start..all.start + start + length
    }

    /// Each neighbour in a stretch, with the kind of edges that lead to it.
    #[inline]
    pub fn links(&self, stretch: Range<usize>) -> impl Iterator<Item = (u32, Kind)> {
        let kinds = self.neighbour_kinds[stretch.clone()].iter().copied();
        self.neighbours[stretch].iter().copied().zip(kinds)
    }

    pub fn words_in_row(&self) -> usize {
        self.given.len().div_ceil(64)
    }

    #[inline]
    pub fn row(&self, vertex: u32) -> Option<&[u64]> {
        let start = vertex as usize * self.words_in_row();
        self.rows.get(start..start + self.words_in_row())
    }

    /// Reads the ends of these vertices' lists, so that the waits for memory overlap.
    #[inline]
    pub fn warm(&self, vertices: &[u32]) {
        let read = |place: usize| self.neighbours.get(place).copied().unwrap_or(0);
        let ends = vertices.iter().map(|&own| self.all_around(own));
        let ends = ends.map(|list| read(list.start) ^ read(list.end.wrapping_sub(1)));
        std::hint::black_box(ends.fold(0, |one, other| one ^ other));
    }

    pub fn loop_of(&self, vertex: u32) -> Kind {
        self.loops.get(vertex as usize).copied().unwrap_or(0)
    }

    pub fn labelled(&self, label: &str) -> Option<Range<u32>> {
        let place = self.labels.binary_search_by(|own| own.0.as_str().cmp(label)).ok()?;
        Some(self.labels[place].1.clone())
    }
}

/// The number of items in a sorted list that are less than `limit`.
#[inline]
pub(crate) fn below(list: &[u32], limit: u32) -> usize {
    if limit == 0 { 0 } else { list.partition_point(|&item| item < limit) }
}

/// A graph or a pattern, with optional labels on vertices and edges. It is cheap to clone.
///
/// Vertices are numbered from 0 in the order in which they were first named. Edges that agree in
/// their ends, direction and label count as one.
#[derive(Debug, Clone)]
pub struct Graph(pub(crate) Arc<Layout>);

impl Graph {
    /// The name of each vertex.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// The number of distinct edges.
    pub fn edges(&self) -> usize {
        self.0.edges
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.0.is_directed
    }

    /// A remark on each label of this pattern that `graph` lacks, which rules out any match.
    pub fn absent_labels(&self, graph: &Graph) -> Vec<String> {
        let vertices = (self.0.labels.iter().map(|own| &own.0))
            .filter(|label| !label.is_empty() && graph.0.labelled(label).is_none())
            .map(|label| format!("no vertex of the graph has the label `{label}`"));
        let edges = (self.0.edge_labels.iter())
            .filter(|label| !graph.0.edge_labels.contains(label))
            .map(|label| format!("no edge of the graph has the label `{label}`"));
        vertices.chain(edges).collect()
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (vertices, edges) = (self.0.len(), counted(self.edges(), "edge"));
        let sort = if self.is_directed() { "directed" } else { "undirected" };
        let noun = if vertices == 1 { "vertex" } else { "vertices" };
        write!(out, "{sort} graph of {vertices} {noun} and {edges}")
    }
}
