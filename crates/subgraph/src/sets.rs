//! The sets of a plan, as they stand at one point of a search.
//!
//! A set is a sorted list. One that others are intersected with also gets a bit for each vertex, so
//! that an intersection costs one look-up per neighbour. Against a far longer list it bisects.
//! In a dense graph the neighbours have their bits already.

use std::ops::Range;

use crate::{
    graph::{Layout, below},
    plan::{Choice, Operation, Plan},
};

/// A bisection costs about as much as this many look-ups of a bit.
const BISECTION: usize = 12;

#[derive(Default, Clone)]
pub(crate) struct Set {
    /// The members are this stretch of the graph's own lists or, if it is not `is_view`, of `own`.
    stretch: Range<usize>,
    is_view: bool,
    /// The vertex whose neighbours a view shows.
    centre: u32,
    own: Vec<u32>,
    marks: Vec<u64>,
    is_marked: bool,
}

#[inline]
fn is_set(marks: &[u64], vertex: u32) -> bool {
    marks[vertex as usize / 64] >> (vertex % 64) & 1 == 1
}

impl Set {
    #[inline]
    pub fn members<'a>(&'a self, graph: &'a Layout) -> &'a [u32] {
        &(if self.is_view { &graph.neighbours } else { &self.own })[self.stretch.clone()]
    }

    #[inline]
    fn members_from<'a>(&'a self, lowest: u32, graph: &'a Layout) -> &'a [u32] {
        let members = self.members(graph);
        &members[below(members, lowest)..]
    }

    #[inline]
    pub fn has(&self, vertex: u32, graph: &Layout) -> bool {
        match self.is_marked {
            true => is_set(&self.marks, vertex),
            false => self.members(graph).binary_search(&vertex).is_ok(),
        }
    }

    /// Sets the bits, unless that would cost more than so many bisections.
    #[inline]
    fn prepare_for(&mut self, look_ups: usize, graph: &Layout) {
        if !self.is_marked && self.stretch.len() <= 4 * BISECTION * look_ups {
            self.flip_marks(graph);
        }
    }

    fn flip_marks(&mut self, graph: &Layout) {
        let mut marks = std::mem::take(&mut self.marks);
        marks.resize(graph.len() as usize / 64 + 1, 0);
        // Members are sorted, so each word is built in a register and never read back.
        let (mut place, mut word, bit) = (0, 0, u64::from(!self.is_marked));
        for &member in self.members(graph) {
            let is_same = std::mem::replace(&mut place, member as usize / 64) == place;
            word = (word * u64::from(is_same)) | bit << (member % 64);
            marks[place] = word;
        }
        (self.marks, self.is_marked) = (marks, !self.is_marked);
    }

    /// Keeps the vertices that come with `true`, of which there are at most `most`.
    #[inline]
    fn fill(&mut self, most: usize, vertices: impl Iterator<Item = (u32, bool)>) {
        if self.own.len() < most {
            self.own.resize(most, 0);
        }
        let (own, mut kept) = (&mut self.own[..], 0);
        // Without a branch, which the processor could not predict.
        for (vertex, is_kept) in vertices {
            own[kept] = vertex;
            kept += usize::from(is_kept);
        }
        self.stretch = 0..kept;
    }
}

#[derive(Clone)]
pub(crate) struct Sets {
    pub all: Vec<Set>,
    /// The vertex of the graph at each depth.
    pub matched: Vec<u32>,
    /// About the number of vertices that have been looked at.
    pub steps: u64,
}

impl Sets {
    pub fn new(plan: &Plan) -> Self {
        let (all, matched) = (vec![Set::default(); plan.sets.len()], vec![0; plan.choices.len()]);
        let mut sets = Self { all, matched, steps: 0 };
        (0..plan.stages[0]).for_each(|set| _ = sets.make(plan, set, 0));
        sets
    }

    /// The lowest number that is allowed above the vertex matched at a depth.
    #[inline]
    pub fn above(&self, floor: Option<usize>) -> u32 {
        floor.map_or(0, |depth| self.matched[depth] + 1)
    }

    /// The members of a choice's set that are above its floor.
    #[inline]
    pub fn offered<'a>(&'a self, plan: &'a Plan, choice: &Choice) -> &'a [u32] {
        let is_done = plan.sets[choice.set].floor == choice.floor;
        let lowest = if is_done { 0 } else { self.above(choice.floor) };
        self.all[choice.set].members_from(lowest, &plan.graph.0)
    }

    /// Makes a set anew for the vertex that has just been matched, and returns its size.
    #[inline]
    pub fn make(&mut self, plan: &Plan, index: usize, vertex: u32) -> usize {
        let (graph, recipe) = (&*plan.graph.0, &plan.sets[index]);
        let lowest = self.above(recipe.floor);
        let around = || graph.around(vertex, lowest.max(recipe.range.start)..recipe.range.end);
        let (earlier, rest) = self.all.split_at_mut(index);
        let set = &mut rest[0];
        if set.is_marked {
            set.flip_marks(graph);
        }
        let mut steps = 0;
        match recipe.operation {
            Operation::All(own) => {
                set.own = plan.candidates[own].to_vec();
                set.stretch = 0..set.own.len();
            }
            Operation::Around(None, None) => {
                (set.stretch, set.is_view, set.centre) = (around(), true, vertex)
            }
            Operation::Around(kind, filter) => {
                let (fits, filter) =
                    (kind.map(|it| plan.fits.of(it)), filter.map(|it| &plan.candidates[it]));
                let is_kept = |other, kind| {
                    fits.is_none_or(|it| it[kind as usize]) & filter.is_none_or(|it| it.has(other))
                };
                let stretch = around();
                steps = stretch.len();
                set.fill(steps, graph.links(stretch).map(|(it, kind)| (it, is_kept(it, kind))));
            }
            Operation::Meet(kind, other) => {
                let fits = kind.map(|kind| plan.fits.of(kind));
                let (other, is_short) =
                    (&mut earlier[other], |own: &Set| own.stretch.len() <= graph.degree(vertex));
                if let Some(row) = graph.row(vertex).filter(|_| fits.is_none() && is_short(other)) {
                    let members = other.members_from(lowest, graph);
                    steps = members.len();
                    set.fill(steps, members.iter().map(|&own| (own, is_set(row, own))));
                } else {
                    steps = meet(set, other, around(), fits, graph);
                }
            }
            Operation::Minus(kept, barred) => {
                steps = earlier[kept].members_from(lowest, graph).len();
                let row = graph.row(earlier[barred].centre);
                if row.is_none() {
                    earlier[barred].prepare_for(steps, graph);
                }
                let members = earlier[kept].members(graph);
                let members = members[members.len() - steps..].iter();
                match row {
                    Some(row) => set.fill(steps, members.map(|&own| (own, !is_set(row, own)))),
                    None => {
                        set.fill(steps, members.map(|&own| (own, !earlier[barred].has(own, graph))))
                    }
                }
            }
        }
        self.steps += 8 + steps as u64;
        set.stretch.len()
    }

    /// The number of vertices from `lowest` on that are in both sets.
    pub fn overlap(&mut self, pair: [usize; 2], lowest: u32, graph: &Layout) -> usize {
        // The earlier set changes less often, so its bits are worth more.
        let (mut old, mut new) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
        let [old_size, new_size] = [old, new].map(|set| self.all[set].stretch.len());
        match BISECTION * old_size < new_size {
            true => (old, new) = (new, old),
            false => self.all[old].prepare_for(new_size, graph),
        }
        let members = self.all[new].members_from(lowest, graph);
        self.steps += members.len() as u64;
        members.iter().filter(|&&own| self.all[old].has(own, graph)).count()
    }
}

/// Fills `set` with the neighbours in a stretch that fit and are in `other`. Returns the steps.
#[inline]
fn meet(
    set: &mut Set,
    other: &mut Set,
    stretch: Range<usize>,
    fits: Option<&[bool]>,
    graph: &Layout,
) -> usize {
    let (neighbours, size) = (&graph.neighbours[stretch.clone()], other.stretch.len());
    let fit = |kind: u32| fits.is_none_or(|fits| fits[kind as usize]);
    if BISECTION * size < neighbours.len() {
        let kinds = &graph.neighbour_kinds[stretch];
        let is_joined = |own| neighbours.binary_search(own).is_ok_and(|at| fit(kinds[at]));
        set.fill(size, other.members(graph).iter().map(|own| (*own, is_joined(own))));
        return BISECTION * size;
    }
    other.prepare_for(neighbours.len(), graph);
    if other.is_marked && fits.is_none() {
        let marks = &other.marks[..];
        set.fill(neighbours.len(), neighbours.iter().map(|&own| (own, is_set(marks, own))));
    } else {
        let links = graph.links(stretch);
        set.fill(
            neighbours.len(),
            links.map(|(own, kind)| (own, fit(kind) & other.has(own, graph))),
        );
    }
    neighbours.len()
}
