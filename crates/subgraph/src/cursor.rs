//! Backtracking that can pause, over one part of the search at a time.
//!
//! A failure comes with the depths that caused it. If the latest choice is not among them, its
//! alternatives would fail too and are skipped: the failing sets of Han, Kim, Gu, Park and Han
//! (2019), "Efficient subgraph matching".

use std::ops::Range;

use crate::{
    plan::{Depths, Operation, Plan, bit},
    sets::Sets,
};

const MOST_PARTS: usize = 512;
/// With fewer first choices than this, the second choices are shared out too.
const FEW_ROOTS: usize = 64;
const SLICES_OF_ROOT: usize = 8;
const FITS_IN_CACHE: usize = 1 << 17;
const FETCHED_TOGETHER: usize = 32;

#[derive(Clone, Default)]
struct Frame {
    /// The places in the set that are still to be tried.
    left: Range<usize>,
    /// The place up to which the vertices' lists have been fetched.
    warm: usize,
    /// The depths to blame for the failures so far; all of them, once there has been a match.
    causes: Depths,
}

/// What a visitor makes of a match of all the depths that are searched.
pub(crate) enum Verdict {
    Found,
    FoundEnough,
    Failed(Depths),
}

pub(crate) struct Cursor {
    pub sets: Sets,
    frames: Vec<Frame>,
    depth: usize,
    /// Which slice of the second choices is ours, and of how many.
    slice: (usize, usize),
}

impl Plan {
    fn roots(&self) -> usize {
        match self.sets[self.choices[0].set].operation {
            Operation::All(vertex) => self.candidates[vertex].len,
            _ => unreachable!("the first vertex has no earlier neighbour"),
        }
    }

    /// Into how many blocks of first choices, and slices of each, the search is divided.
    fn division(&self) -> (usize, usize) {
        match self.roots() {
            _ if self.is_light => (1, 1),
            roots if roots < FEW_ROOTS && self.choices.len() > 1 => (roots, SLICES_OF_ROOT),
            roots => (roots.min(MOST_PARTS), 1),
        }
    }

    /// The number of parts. Taken in order, they give the matches in the order of an undivided search.
    pub fn parts(&self) -> usize {
        let (blocks, slices) = self.division();
        blocks * slices
    }
}

impl Cursor {
    pub fn new(plan: &Plan) -> Self {
        let frames = vec![Frame::default(); plan.choices.len()];
        Self { sets: Sets::new(plan), frames, depth: 0, slice: (0, 1) }
    }

    pub fn start(&mut self, plan: &Plan, part: usize) {
        let (blocks, slices) = plan.division();
        // The first vertices have the highest degrees, so the first blocks are the shortest.
        let start = |block: usize| block + (plan.roots() - blocks) * block.pow(3) / blocks.pow(3);
        self.frames[0] =
            Frame { left: start(part / slices)..start(part / slices + 1), ..Frame::default() };
        (self.depth, self.slice) = (0, (part % slices, slices));
    }

    /// Searches for about this many steps, or until `visit` has enough. Says if the part is done.
    #[inline]
    pub fn advance(
        &mut self,
        plan: &Plan,
        steps: u64,
        mut visit: impl FnMut(&mut Sets) -> Verdict,
    ) -> bool {
        let pause = self.sets.steps + steps;
        while self.sets.steps < pause {
            let depth = self.depth;
            let Some(place) = self.frames[depth].left.next() else {
                if depth == 0 {
                    return true;
                }
                self.depth -= 1;
                self.blame(self.frames[depth].causes);
                continue;
            };
            self.sets.steps += 8;
            if let Some(causes) = self.try_match(plan, place) {
                self.blame(causes);
            } else if depth + 1 < self.frames.len() {
                self.descend(plan);
            } else {
                match visit(&mut self.sets) {
                    Verdict::Failed(causes) => self.blame(causes),
                    Verdict::Found => self.blame(Depths::MAX),
                    Verdict::FoundEnough => {
                        self.blame(Depths::MAX);
                        break;
                    }
                }
            }
        }
        false
    }

    /// Matches the vertex at a place in the current set. If that fails, returns the causes.
    #[inline]
    fn try_match(&mut self, plan: &Plan, place: usize) -> Option<Depths> {
        let (depth, sets) = (self.depth, &mut self.sets);
        let choice = &plan.choices[depth];
        let (graph, frame) = (&*plan.graph.0, &mut self.frames[depth]);
        let members = sets.all[choice.set].members(graph);
        if graph.neighbours.len() > FITS_IN_CACHE && place >= frame.warm {
            frame.warm = frame.left.end.min(place + FETCHED_TOGETHER);
            graph.warm(&members[place..frame.warm]);
        }
        let vertex = members[place];
        let mut rivals = plan.rivals[choice.rivals.clone()].iter();
        if let Some(&rival) = rivals.find(|&&rival| sets.matched[rival] == vertex) {
            return Some(bit(depth) | bit(rival));
        }
        sets.matched[depth] = vertex;
        let mut stage = plan.stages[depth]..plan.stages[depth + 1];
        let too_small = stage.find(|&set| sets.make(plan, set, vertex) < plan.sets[set].least);
        too_small.map(|set| plan.sets[set].causes)
    }

    #[inline]
    fn descend(&mut self, plan: &Plan) {
        self.depth += 1;
        let choice = &plan.choices[self.depth];
        let end = self.sets.all[choice.set].members(&plan.graph.0).len();
        let offered = self.sets.offered(plan, choice).len();
        let mut frame = Frame { left: end - offered..end, warm: 0, causes: choice.causes };
        if let (1, (slice, slices @ 2..)) = (self.depth, self.slice) {
            let start = |slice: usize| end - offered + offered * slice / slices;
            frame.left = start(slice)..start(slice + 1);
        }
        self.frames[self.depth] = frame;
    }

    /// Takes note of why the latest choice at the current depth led to nothing more.
    #[inline]
    fn blame(&mut self, causes: Depths) {
        let frame = &mut self.frames[self.depth];
        match causes & bit(self.depth) {
            0 => *frame = Frame { left: 0..0, warm: 0, causes },
            _ => frame.causes |= causes,
        }
    }
}
