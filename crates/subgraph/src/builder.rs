//! Gathers vertices and edges, and lays them out. Time O(E log Δ), for a greatest degree Δ.

use std::{cmp::Reverse, sync::Arc};

use gumption_core::{Result, Run, check_memory};

use crate::graph::{Edge, Graph, Kind, Layout};

type Known<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

fn intern(known: &mut Known<String>, word: &str) -> u32 {
    known.get_index_of(word).unwrap_or_else(|| known.insert_full(word.into()).0) as u32
}

/// A graph that is being put together. An empty label is no label.
#[derive(Debug, Clone)]
pub struct Builder {
    names: Known<String>,
    labels: Known<String>,
    edge_labels: Known<String>,
    label_of: Vec<u32>,
    /// Source, target and label.
    edges: Vec<[u32; 3]>,
}

impl Default for Builder {
    fn default() -> Self {
        let labels = Known::from_iter([String::new()]);
        let (names, label_of, edges) = Default::default();
        Self { names, edge_labels: labels.clone(), labels, label_of, edges }
    }
}

impl Builder {
    /// The number of the vertex with this name, which is added if it is new.
    pub fn vertex(&mut self, name: &str) -> u32 {
        let vertex = intern(&mut self.names, name);
        self.label_of.resize(self.names.len(), 0);
        vertex
    }

    /// The number of the vertex with this name, if there is one.
    pub fn find(&self, name: &str) -> Option<u32> {
        self.names.get_index_of(name).map(|vertex| vertex as u32)
    }

    /// Gives a vertex its label, and returns the different one that it had before, if any.
    pub fn label(&mut self, vertex: u32, label: &str) -> Option<&str> {
        let new = intern(&mut self.labels, label);
        let old = std::mem::replace(&mut self.label_of[vertex as usize], new);
        (old != 0 && old != new).then(|| self.labels[old as usize].as_str())
    }

    /// Adds an edge between vertices that [`Builder::vertex`] has numbered.
    pub fn edge(&mut self, source: u32, target: u32, label: &str) {
        let label = if label.is_empty() { 0 } else { intern(&mut self.edge_labels, label) };
        self.edges.push([source, target, label]);
    }

    /// Finishes the graph.
    pub fn build(self, is_directed: bool, run: &Run) -> Result<Graph> {
        check_memory("the graph", (56 * self.edges.len() + 40 * self.names.len()) as f64)?;
        let mut layout = Layout { is_directed, ..Layout::default() };
        let joined = self.join(&mut layout, run)?;
        let degree = |vertex: u32| joined.of(vertex).len();

        let mut alphabetical = Vec::from_iter(0..self.labels.len());
        alphabetical.sort_unstable_by_key(|&label| &self.labels[label]);
        let mut members = vec![vec![]; self.labels.len()];
        (0..).zip(&self.label_of).for_each(|(vertex, &label)| members[label as usize].push(vertex));
        for label in alphabetical {
            members[label].sort_by_key(|&vertex| Reverse(degree(vertex)));
            let start = layout.len();
            layout.given.append(&mut members[label]);
            layout.labels.push((self.labels[label].clone(), start..layout.len()));
        }

        let mut next = vec![0; self.names.len()];
        layout.starts.push(0);
        for (place, &vertex) in layout.given.iter().enumerate() {
            next[vertex as usize] = layout.starts[place];
            layout.starts.push(layout.starts[place] + degree(vertex));
            layout.branching += (degree(vertex) * degree(vertex).saturating_sub(1)) as f64;
        }
        layout.branching /= joined.links.len().max(1) as f64;
        // Each vertex enters itself in its neighbours' lists, which thus come out sorted.
        layout.neighbours = vec![0; joined.links.len()];
        layout.neighbour_kinds = vec![0; joined.links.len()];
        for (place, &vertex) in (0..).zip(&layout.given) {
            check_now_and_then(place as usize, run)?;
            for &(other, kind) in joined.of(vertex) {
                let slot = &mut next[other as usize];
                (layout.neighbours[*slot], layout.neighbour_kinds[*slot]) = (place, kind);
                *slot += 1;
            }
        }
        layout.rows = rows(&layout);
        if joined.loops.iter().any(|&kind| kind != 0) {
            layout.loops = layout.given.iter().map(|&own| joined.loops[own as usize]).collect();
        }
        layout.names = self.names.into_iter().collect();
        layout.edge_labels = self.edge_labels.into_iter().collect();
        Ok(Graph(Arc::new(layout)))
    }

    /// Merges the edges between each pair of vertices into one kind, and counts them.
    fn join(&self, layout: &mut Layout, run: &Run) -> Result<Joined> {
        let (mut ends, starts) = self.ends_by_vertex(layout.is_directed, run)?;
        let mut joined =
            Joined { starts: vec![0], links: vec![], loops: vec![0; self.names.len()] };
        let (mut kinds, mut edges, mut kind) = (Known::from_iter([vec![]]), vec![], 0);
        for (vertex, bounds) in starts.windows(2).enumerate() {
            check_now_and_then(vertex, run)?;
            let ends = &mut ends[bounds[0]..bounds[1]];
            ends.sort_unstable();
            for pair in ends.chunk_by(|one, other| one >> 32 == other >> 32) {
                let edge = |end: &u64| Edge { label: *end as u32 >> 1, is_incoming: end & 1 == 1 };
                edges.clear();
                edges.extend(pair.iter().map(edge));
                edges.dedup();
                if kinds[kind] != edges {
                    kind = (kinds.get_index_of(&edges))
                        .unwrap_or_else(|| kinds.insert_full(edges.clone()).0);
                }
                let other = (pair[0] >> 32) as usize;
                layout.edges += if other <= vertex { edges.len() } else { 0 };
                match other == vertex {
                    true => joined.loops[vertex] = kind as Kind,
                    false => joined.links.push((other as u32, kind as Kind)),
                }
            }
            joined.starts.push(joined.links.len());
        }
        layout.kinds = kinds.into_iter().collect();
        Ok(joined)
    }

    /// For each vertex, the far end of each of its edges and the edge as seen from there, packed
    /// for sorting; and where each vertex's part begins.
    fn ends_by_vertex(&self, is_directed: bool, run: &Run) -> Result<(Vec<u64>, Vec<usize>)> {
        let mut starts = vec![0; self.names.len() + 1];
        for &[source, target, _] in &self.edges {
            starts[source as usize] += 1;
            starts[target as usize] += 1;
        }
        (1..starts.len()).for_each(|vertex| starts[vertex] += starts[vertex - 1]);
        let mut ends = vec![0; 2 * self.edges.len()];
        for (index, &[source, target, label]) in self.edges.iter().enumerate() {
            check_now_and_then(index, run)?;
            let is_incoming = is_directed && source != target;
            for (near, far, is_incoming) in [(source, target, is_incoming), (target, source, false)]
            {
                starts[near as usize] -= 1;
                ends[starts[near as usize]] =
                    u64::from(far) << 32 | u64::from(label) << 1 | u64::from(is_incoming);
            }
        }
        Ok((ends, starts))
    }
}

/// The neighbours as bits, unless they would take more room than the lists do.
fn rows(layout: &Layout) -> Vec<u64> {
    let width = layout.words_in_row();
    if width * layout.given.len() > layout.neighbours.len() {
        return vec![];
    }
    let mut rows = vec![0; width * layout.given.len()];
    for vertex in 0..layout.len() {
        for &other in &layout.neighbours[layout.all_around(vertex)] {
            rows[vertex as usize * width + other as usize / 64] |= 1 << (other % 64);
        }
    }
    rows
}

/// For a loop whose turns are too brief to look at the clock in each.
pub(crate) fn check_now_and_then(turn: usize, run: &Run) -> Result<()> {
    if turn % 1024 == 1023 { run.check() } else { Ok(()) }
}

/// The neighbours of the vertices as they were given, each with the kind as seen from there.
struct Joined {
    starts: Vec<usize>,
    links: Vec<(u32, Kind)>,
    loops: Vec<Kind>,
}

impl Joined {
    fn of(&self, vertex: u32) -> &[(u32, Kind)] {
        &self.links[self.starts[vertex as usize]..self.starts[vertex as usize + 1]]
    }
}
