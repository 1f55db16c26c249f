//! What is worked out once about a graph that serves as a pattern.

use crate::graph::{Kind, Layout};

#[derive(Debug)]
pub(crate) struct Shape {
    pub size: usize,
    /// The edges from each vertex to each, with loops on the diagonal.
    kinds: Vec<Kind>,
    pub neighbours: Vec<Vec<usize>>,
    /// For each vertex, an index into the pattern's labels.
    pub labels: Vec<usize>,
    /// For each vertex, the first that can change places with it while all others stay.
    pub twins: Vec<usize>,
    pub components: usize,
}

impl Shape {
    pub fn new(pattern: &Layout) -> Self {
        let size = pattern.len() as usize;
        let (mut kinds, mut neighbours) = (vec![0; size * size], vec![vec![]; size]);
        for (vertex, row) in (0..).zip(kinds.chunks_mut(size)) {
            row[vertex as usize] = pattern.loop_of(vertex);
            for (other, kind) in pattern.links(pattern.all_around(vertex)) {
                row[other as usize] = kind;
                neighbours[vertex as usize].push(other as usize);
            }
        }
        let labels = pattern.labels.iter().enumerate();
        let labels = labels.flat_map(|(label, own)| own.1.clone().map(move |_| label)).collect();
        let mut shape = Self { size, kinds, neighbours, labels, twins: vec![], components: 0 };
        for vertex in 0..size {
            let is_first_twin =
                |&own: &usize| shape.twins[own] == own && shape.can_swap(own, vertex);
            shape.twins.push((0..vertex).find(is_first_twin).unwrap_or(vertex));
        }
        shape.components = shape.count_components();
        shape
    }

    pub fn kind(&self, from: usize, to: usize) -> Kind {
        self.kinds[from * self.size + to]
    }

    pub fn joins(&self, one: usize, other: usize) -> bool {
        self.kind(one, other) != 0
    }

    /// Whether `map`, which must be one to one, keeps the label and the edges of a vertex.
    pub fn keeps(&self, vertex: usize, map: impl Fn(usize) -> usize) -> bool {
        let image = map(vertex);
        let keeps_edges = |&other: &usize| self.kind(vertex, other) == self.kind(image, map(other));
        self.labels[vertex] == self.labels[image]
            && self.neighbours[vertex].iter().chain([&vertex]).all(keeps_edges)
    }

    fn can_swap(&self, one: usize, other: usize) -> bool {
        let swap = |own: usize| if own == one || own == other { own ^ one ^ other } else { own };
        self.keeps(one, swap) && self.keeps(other, swap)
    }

    fn count_components(&self) -> usize {
        let (mut is_seen, mut components) = (vec![false; self.size], 0);
        for first in 0..self.size {
            components += usize::from(!is_seen[first]);
            let mut open = vec![first];
            while let Some(vertex) = open.pop() {
                if !std::mem::replace(&mut is_seen[vertex], true) {
                    open.extend(&self.neighbours[vertex]);
                }
            }
        }
        components
    }
}
