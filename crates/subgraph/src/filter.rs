//! The candidates of each pattern vertex: by label, degree and loops, then by neighbourhood.
//!
//! A candidate stays only if it has enough neighbours of each label, and a neighbour among the
//! candidates of each adjacent pattern vertex. Small sets are followed up first, so a rare label
//! spares the reading of most of a large graph.

use std::ops::Range;

use gumption_core::{Result, Run};

use crate::{
    graph::{Edge, Kind, Layout},
    shape::Shape,
};

/// Which kinds of edges in the graph can stand for each kind in the pattern.
pub(crate) struct Fits {
    table: Vec<bool>,
    width: usize,
}

impl Fits {
    pub fn new(pattern: &Layout, graph: &Layout, is_induced: bool) -> Self {
        let serves = |wanted: &Edge, found: &Edge| {
            let label = &pattern.edge_labels[wanted.label as usize];
            wanted.is_incoming == found.is_incoming
                && (label.is_empty() || *label == graph.edge_labels[found.label as usize])
        };
        let fits = |wanted: &[Edge], found: &[Edge]| {
            let is_expected =
                |own: &Edge| wanted.iter().any(|it| it.is_incoming == own.is_incoming);
            wanted.iter().all(|edge| found.iter().any(|own| serves(edge, own)))
                && (!is_induced || found.iter().all(is_expected))
        };
        let mut table = Vec::with_capacity(pattern.kinds.len() * graph.kinds.len());
        for wanted in &pattern.kinds {
            table.extend(graph.kinds.iter().map(|found| fits(wanted, found)));
        }
        Self { table, width: graph.kinds.len() }
    }

    #[inline]
    pub fn of(&self, wanted: Kind) -> &[bool] {
        &self.table[wanted as usize * self.width..][..self.width]
    }

    /// The kind, unless every edge of the graph fits it and so none need be looked at.
    pub fn if_selective(&self, wanted: Kind) -> Option<Kind> {
        self.of(wanted)[1..].contains(&false).then_some(wanted)
    }
}

/// The vertices of the graph that one pattern vertex may take.
#[derive(Debug, Clone)]
pub(crate) struct Candidates {
    pub range: Range<u32>,
    /// A bit for each vertex of the range, unless all are candidates.
    bits: Option<Vec<u64>>,
    pub len: usize,
    /// Whether the bits stand for a condition that the search does not test itself.
    pub is_binding: bool,
}

impl Candidates {
    /// Whether a vertex of the range is one.
    #[inline]
    pub fn has(&self, vertex: u32) -> bool {
        let place = (vertex - self.range.start) as usize;
        self.bits.as_ref().is_none_or(|bits| bits[place / 64] >> (place % 64) & 1 == 1)
    }

    pub fn to_vec(&self) -> Vec<u32> {
        let Some(bits) = &self.bits else { return self.range.clone().collect() };
        let mut members = Vec::with_capacity(self.len);
        for (start, &word) in self.range.clone().step_by(64).zip(bits) {
            let mut rest = word;
            while rest != 0 {
                members.push(start + rest.trailing_zeros());
                rest &= rest - 1;
            }
        }
        members
    }

    /// Only these, which must be in the range.
    fn narrowed(&self, members: impl Iterator<Item = u32>) -> Self {
        let mut bits = vec![0_u64; self.range.len().div_ceil(64)];
        for place in members.map(|vertex| (vertex - self.range.start) as usize) {
            bits[place / 64] |= 1 << (place % 64);
        }
        let len = bits.iter().map(|word| word.count_ones() as usize).sum();
        Self { range: self.range.clone(), bits: Some(bits), len, is_binding: self.is_binding }
    }
}

/// The candidates by label, degree and loops, unless some vertex has none.
pub(crate) fn first_candidates(
    (pattern, shape): (&Layout, &Shape),
    graph: &Layout,
    fits: &Fits,
) -> Option<Vec<Candidates>> {
    let mut all = Vec::with_capacity(shape.size);
    for (label, vertices) in pattern.labels.iter().filter(|own| !own.1.is_empty()) {
        let whole = if label.is_empty() { 0..graph.len() } else { graph.labelled(label)? };
        let is_by_degree = !label.is_empty() || graph.labels.iter().any(|own| own.1 == whole);
        if whole.len() < vertices.len() {
            return None;
        }
        for vertex in vertices.clone() {
            let is_enough = |own: u32| graph.degree(own) >= pattern.degree(vertex);
            let end =
                if is_by_degree { first_without(whole.clone(), is_enough) } else { whole.end };
            let range = whole.start..end;
            let mut own = Candidates { len: range.len(), range, bits: None, is_binding: false };
            let loops = fits.of(pattern.loop_of(vertex));
            if !loops[0] || (!graph.loops.is_empty() && loops.contains(&false)) {
                own =
                    own.narrowed(own.range.clone().filter(|&it| loops[graph.loop_of(it) as usize]));
                own.is_binding = true;
            }
            all.push((own.len > 0).then_some(own)?);
        }
    }
    Some(all)
}

/// Bisects a range in which all that pass a test come first.
fn first_without(mut range: Range<u32>, test: impl Fn(u32) -> bool) -> u32 {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if test(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

/// Narrows the candidates by their neighbourhoods, and says whether each vertex still has some.
pub(crate) fn refine(
    all: &mut [Candidates],
    shape: &Shape,
    (graph, fits): (&Layout, &Fits),
    run: &Run,
) -> Result<bool> {
    let mut is_due = vec![true; shape.size];
    while let Some(source) =
        (0..shape.size).filter(|&own| is_due[own]).min_by_key(|&own| all[own].len)
    {
        is_due[source] = false;
        for &vertex in &shape.neighbours[source] {
            let (own, supports) = (&all[vertex], &all[source]);
            let kind = shape.kind(vertex, source);
            if 2 * supports.len > graph.len() as usize && fits.if_selective(kind).is_none() {
                continue;
            }
            let reached = if 4 * supports.len < own.len {
                let reached = supports.to_vec().into_iter().flat_map(|support| {
                    &graph.neighbours[graph.around(support, own.range.clone())]
                });
                own.narrowed(reached.copied().filter(|&other| own.has(other))).to_vec()
            } else {
                own.to_vec()
            };
            let lies_within = |&&other: &&usize| {
                let (inner, outer) = (&all[other].range, &supports.range);
                outer.start <= inner.start && inner.end <= outer.end
            };
            let (needed, fits) =
                (shape.neighbours[vertex].iter().filter(lies_within).count(), fits.of(kind));
            let is_supported = |&member: &u32| {
                let stretch = graph.around(member, supports.range.clone());
                stretch.len() >= needed
                    && graph
                        .links(stretch)
                        .any(|(it, kind)| fits[kind as usize] && supports.has(it))
            };
            let mut members = Vec::with_capacity(reached.len());
            for some in reached.chunks(4096) {
                run.check()?;
                members.extend(some.iter().copied().filter(is_supported));
            }
            if members.is_empty() {
                return Ok(false);
            }
            // Small losses are not followed up, which bounds the number of rounds.
            is_due[vertex] |= 8 * members.len() <= 7 * own.len;
            if members.len() < own.len {
                all[vertex] = own.narrowed(members.into_iter());
            }
        }
    }
    Ok(true)
}
