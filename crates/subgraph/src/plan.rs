//! A pattern compiled, for one graph, into operations on sets of vertices.
//!
//! After Mawhirter and Wu (2019), "AutoMine". As soon as a vertex is matched, the sets from which
//! later vertices will choose are narrowed. So a dead end shows at once, no intersection is
//! repeated in an inner loop, and vertices with the same needs share one set.

use std::ops::Range;

use gumption_core::{Result, Run, ensure};

use crate::{
    Graph, MOST_PATTERN_VERTICES, Options,
    filter::{Candidates, Fits, first_candidates, refine},
    graph::Kind,
    order::order,
    shape::Shape,
    symmetry::Symmetry,
    tail::{Cluster, choose_tail},
};

/// A search with fewer partial matches than about this is not worth preparing with care.
const LIGHT_SEARCH: f64 = 20_000.0;

/// A bit for each depth of the search. The last stands for all from there on.
pub(crate) type Depths = u64;

pub(crate) fn bit(depth: usize) -> Depths {
    1 << depth.min(63)
}

/// How a set is made. Sets are named by their places in [`Plan::sets`]. "The vertex" is the one
/// matched at the set's depth, and a kind, if given, is what its edges must fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    /// The candidates of a pattern vertex.
    All(usize),
    /// The vertex's neighbours, and only among the candidates of a pattern vertex if one is given.
    Around(Option<Kind>, Option<usize>),
    /// The vertex's neighbours in an earlier set.
    Meet(Option<Kind>, usize),
    /// The members of one set that are not in another.
    Minus(usize, usize),
}

#[derive(Debug, Clone)]
pub(crate) struct Recipe {
    pub operation: Operation,
    /// No member lies outside this range, nor at or below the vertex matched at depth `floor`.
    pub range: Range<u32>,
    pub floor: Option<usize>,
    /// With fewer members there can be no match.
    pub least: usize,
    /// The depths whose vertices decide the members.
    pub causes: Depths,
}

/// Where one pattern vertex is chosen from.
#[derive(Debug, Clone)]
pub(crate) struct Choice {
    pub set: usize,
    pub floor: Option<usize>,
    pub causes: Depths,
    /// The earlier depths that could have taken a member of the set, in [`Plan::rivals`].
    pub rivals: Range<usize>,
}

pub(crate) struct Plan {
    pub graph: Graph,
    pub fits: Fits,
    pub candidates: Vec<Candidates>,
    pub symmetry: Symmetry,
    pub is_light: bool,
    /// The pattern vertex at each depth.
    pub order: Vec<usize>,
    pub sets: Vec<Recipe>,
    /// The sets from `stages[d]` up to `stages[d + 1]` are made at depth `d`; those before, first.
    pub stages: Vec<usize>,
    /// One for each depth that is searched.
    pub choices: Vec<Choice>,
    /// The vertices after those, which are counted without being matched one by one.
    pub tail: Vec<Cluster>,
    pub rivals: Vec<usize>,
}

impl Plan {
    /// Returns nothing if it is already clear that there is no match.
    pub fn new(
        pattern: &Graph,
        graph: &Graph,
        options: &Options,
        is_counting: bool,
        run: &Run,
    ) -> Result<Option<Self>> {
        check(pattern, graph)?;
        let (pattern, layout) = (&*pattern.0, &*graph.0);
        let shape = pattern.shape.get_or_init(|| Shape::new(pattern));
        let fits = Fits::new(pattern, layout, options.induced);
        let candidates = first_candidates((pattern, shape), layout, &fits);
        let Some(mut candidates) = candidates.filter(|_| pattern.len() <= layout.len()) else {
            return Ok(None);
        };
        let effort = f64::from(layout.len()).powi(shape.components as i32)
            * layout.branching.max(1.0).powi((shape.size - shape.components) as i32);
        let is_light = effort < LIGHT_SEARCH;
        if !is_light && !refine(&mut candidates, shape, (layout, &fits), run)? {
            return Ok(None);
        }
        let order = order(shape, &candidates);
        let uses_symmetry = options.distinct || !is_light;
        let mut plan = Self {
            graph: graph.clone(),
            symmetry: if uses_symmetry {
                Symmetry::new(shape, &order, run)?
            } else {
                Symmetry::default()
            },
            fits,
            candidates,
            is_light,
            order,
            sets: Vec::with_capacity(2 * shape.size),
            stages: Vec::with_capacity(shape.size + 1),
            choices: Vec::with_capacity(shape.size),
            tail: vec![],
            rivals: Vec::with_capacity(4 * shape.size),
        };
        let groups = match is_counting {
            true => choose_tail(&plan, shape, options.induced, uses_symmetry),
            false => vec![],
        };
        let searched = shape.size - groups.iter().flatten().map(Range::len).sum::<usize>();
        let sets = plan.compile(shape, options.induced, searched, run)?;
        for (depth, &set) in sets[..searched].iter().enumerate() {
            let choice = plan.choice(shape, depth, set, depth);
            plan.choices.push(choice);
        }
        plan.tail = groups.iter().map(|own| Cluster::new(&mut plan, shape, own, &sets)).collect();
        Ok(Some(plan))
    }

    /// Twins have the same candidates, and can share sets only if they use the same list of them.
    pub fn range_at(&self, shape: &Shape, depth: usize) -> Range<u32> {
        self.candidates[shape.twins[self.order[depth]]].range.clone()
    }

    pub fn could_clash(&self, shape: &Shape, one: usize, other: usize) -> bool {
        let (first, second) = (self.range_at(shape, one), self.range_at(shape, other));
        let overlap = first.start < second.end && second.start < first.end;
        overlap && !shape.joins(self.order[one], self.order[other])
    }

    /// The choice for the vertex at a depth, once `known` depths are matched.
    pub fn choice(&mut self, shape: &Shape, depth: usize, set: usize, known: usize) -> Choice {
        let (floor, start) = (self.symmetry.floor(self.order[depth], known), self.rivals.len());
        for earlier in (0..known).filter(|&earlier| Some(earlier) != floor) {
            if self.could_clash(shape, earlier, depth) {
                self.rivals.push(earlier);
            }
        }
        let causes = self.sets[set].causes | floor.map_or(0, bit);
        Choice { set, floor, causes, rivals: start..self.rivals.len() }
    }

    /// Writes the recipes, and returns the final set of the vertex at each depth.
    fn compile(
        &mut self,
        shape: &Shape,
        is_induced: bool,
        searched: usize,
        run: &Run,
    ) -> Result<Vec<usize>> {
        const NONE: usize = usize::MAX;
        let (mut latest, mut neighbourhoods) = (vec![NONE; shape.size], vec![]);
        for (depth, set) in latest.iter_mut().enumerate() {
            let vertex = self.order[depth];
            if !self.order[..depth].iter().any(|&earlier| shape.joins(earlier, vertex)) {
                *set = self.add(
                    Operation::All(shape.twins[vertex]),
                    self.range_at(shape, depth),
                    None,
                );
            }
        }
        for depth in 0..searched {
            if !self.is_light {
                run.check()?;
            }
            self.stages.push(self.sets.len());
            if is_induced {
                neighbourhoods.push(self.intern(
                    Operation::Around(None, None),
                    0..self.graph.0.len(),
                    None,
                ));
            }
            for (later, set) in latest.iter_mut().enumerate().skip(depth + 1) {
                let (vertex, range) = (self.order[later], self.range_at(shape, later));
                let kind = shape.kind(self.order[depth], vertex);
                let floor = self.symmetry.floor(vertex, depth + 1);
                let (edges, apart) = match (kind, *set) {
                    (0, NONE) => continue,
                    (0, _) => (None, depth..depth + 1),
                    (_, NONE) => {
                        let filter = self.filter(shape, vertex);
                        (Some(Operation::Around(self.fits.if_selective(kind), filter)), 0..depth)
                    }
                    (_, set) => (Some(Operation::Meet(self.fits.if_selective(kind), set)), 0..0),
                };
                if let Some(operation) = edges {
                    *set = self.add(operation, range.clone(), floor);
                }
                for &near in neighbourhoods.get(apart).unwrap_or_default() {
                    *set = self.add(Operation::Minus(*set, near), range.clone(), floor);
                }
            }
        }
        self.stages.push(self.sets.len());
        Ok(latest)
    }

    /// The candidates to look neighbours up in, where that is needed or likely to pay.
    fn filter(&self, shape: &Shape, vertex: usize) -> Option<usize> {
        let own = &self.candidates[shape.twins[vertex]];
        let pays = 2 * own.len < own.range.len() && shape.neighbours[vertex].len() > 1;
        (own.is_binding || pays).then_some(shape.twins[vertex])
    }

    /// A set from which one more pattern vertex will be chosen.
    fn add(&mut self, operation: Operation, range: Range<u32>, floor: Option<usize>) -> usize {
        let set = self.intern(operation, range, floor);
        self.sets[set].least += 1;
        set
    }

    /// The set of the current stage with this recipe, which is added if it is new.
    fn intern(&mut self, operation: Operation, range: Range<u32>, floor: Option<usize>) -> usize {
        // Sharing is only a saving, so in a huge pattern the search for it is cut short.
        let first =
            self.stages.last().copied().unwrap_or(0).max(self.sets.len().saturating_sub(256));
        let is_same =
            |own: &Recipe| (own.operation, &own.range, own.floor) == (operation, &range, floor);
        if let Some(place) = self.sets[first..].iter().position(is_same) {
            return first + place;
        }
        let here = bit(self.stages.len().saturating_sub(1));
        let causes = floor.map_or(0, bit)
            | match operation {
                Operation::All(_) => 0,
                Operation::Around(..) => here,
                Operation::Meet(_, set) => here | self.sets[set].causes,
                Operation::Minus(set, other) => self.sets[set].causes | self.sets[other].causes,
            };
        self.sets.push(Recipe { operation, range, floor, least: 0, causes });
        self.sets.len() - 1
    }
}

fn check(pattern: &Graph, graph: &Graph) -> Result<()> {
    let size = pattern.names().len();
    ensure!(size > 0, Input, "the pattern has no vertices");
    ensure!(
        size <= MOST_PATTERN_VERTICES,
        Unsupported,
        "the pattern has {size} vertices, and may have at most {MOST_PATTERN_VERTICES}\n\
         help: the pattern comes first, and the graph to search second"
    );
    let (one, other) =
        if graph.is_directed() { ("graph", "pattern") } else { ("pattern", "graph") };
    ensure!(
        pattern.is_directed() == graph.is_directed(),
        Input,
        "the {one} is directed, but the {other} is not\nhelp: read both as directed, or both as undirected"
    );
    Ok(())
}
