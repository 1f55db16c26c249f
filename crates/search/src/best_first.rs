//! Best-first search over numbered states. Dijkstra's algorithm, greedy search and every A* are
//! this one loop with different priorities; the anytime form is Hansen and Zhou's (2007).

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::Budget;

/// A path counts as cheaper only by more than the rounding of its sum.
const CHEAPER: f64 = 1.0 - 1e-13;

/// States that are numbered densely from 0, in advance or as they are met.
pub trait Space {
    /// Adds each state that follows one, and the cost of the step. The start is its own parent.
    fn expand(&mut self, state: u32, parent: u32, found: &mut Vec<(u32, f64)>);

    /// Whether the search may end here.
    fn is_goal(&mut self, state: u32) -> bool;

    /// The cost that is left, or infinity. It is asked once, after the expansion that met the state.
    fn estimate(&mut self, state: u32) -> f64;
}

/// Which state is expanded next: that with the least weighted sum.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Priority {
    /// The weight of the cost so far.
    pub cost: f64,
    /// The weight of the estimate.
    pub estimate: f64,
    /// Whether to go on after a goal, for as long as a cheaper one may be found.
    pub is_anytime: bool,
}

impl Priority {
    /// Cost plus estimate.
    pub const A_STAR: Self = Self { cost: 1.0, estimate: 1.0, is_anytime: false };
    /// The cost alone.
    pub const UNIFORM: Self = Self { estimate: 0.0, ..Self::A_STAR };
}

/// Where a search got to.
#[derive(Debug, Clone, PartialEq)]
pub struct Ending<State = u32> {
    /// From the start to a goal.
    pub path: Option<Vec<State>>,
    /// Whether it came to its own end, and left nothing out for want of room.
    pub is_complete: bool,
}

#[derive(Debug, Clone, Copy)]
struct Node {
    cost: f64,
    estimate: f64,
    parent: u32,
    is_open: bool,
}

const UNMET: Node = Node { cost: f64::INFINITY, estimate: 0.0, parent: 0, is_open: false };

/// The memory of a search, which the next one reuses at no cost for the size of the space.
#[derive(Debug, Default)]
pub struct BestFirst {
    nodes: Vec<Node>,
    met: Vec<u32>,
    /// The priority, the estimate and the state, in one number. Floats above zero sort as their bits.
    open: BinaryHeap<Reverse<u128>>,
}

impl BestFirst {
    /// Searches from `start`.
    pub fn search(
        &mut self,
        space: &mut impl Space,
        start: u32,
        priority: Priority,
        budget: &mut Budget,
    ) -> Ending {
        let (mut path, mut best, mut next) = (None, f64::INFINITY, Vec::new());
        self.clear();
        self.reach(space, [start, start], 0.0, priority);
        while let Some(state) = self.pop() {
            let Node { cost, estimate, parent, .. } = self.nodes[state as usize];
            if cost + estimate >= best {
                continue;
            }
            if space.is_goal(state) {
                (path, best) = (Some(self.path_to(state)), cost);
                if priority.is_anytime {
                    continue;
                }
                break;
            }
            if !budget.allows(self.met.len()) {
                return Ending { path, is_complete: false };
            }
            space.expand(state, parent, &mut next);
            budget.generate(next.len());
            for (other, step) in next.drain(..) {
                self.reach(space, [state, other], cost + step, priority);
            }
        }
        Ending { path, is_complete: true }
    }

    fn clear(&mut self) {
        self.met.drain(..).for_each(|state| self.nodes[state as usize] = UNMET);
        self.open.clear();
    }

    /// Notes a path that ends in this step, if it is the best so far.
    #[inline]
    pub(crate) fn reach(
        &mut self,
        space: &mut impl Space,
        [parent, state]: [u32; 2],
        cost: f64,
        priority: Priority,
    ) {
        if state as usize >= self.nodes.len() {
            self.nodes.resize(state as usize + 1, UNMET);
        }
        let node = &mut self.nodes[state as usize];
        if node.cost == f64::INFINITY {
            node.estimate = if priority.estimate > 0.0 { space.estimate(state) } else { 0.0 };
            self.met.push(state);
        } else if cost >= node.cost * CHEAPER || priority.cost == 0.0 {
            return;
        }
        *node = Node { cost, parent, is_open: node.estimate < f64::INFINITY, ..*node };
        if node.is_open {
            let rank = (priority.cost * cost + priority.estimate * node.estimate).to_bits();
            let tie = u64::from((node.estimate as f32).to_bits()) << 32 | u64::from(state);
            self.open.push(Reverse(u128::from(rank) << 64 | u128::from(tie)));
        }
    }

    /// Closes the best open state.
    #[inline]
    pub(crate) fn pop(&mut self) -> Option<u32> {
        std::iter::from_fn(|| self.open.pop())
            .map(|entry| entry.0 as u32)
            .find(|&state| std::mem::take(&mut self.nodes[state as usize].is_open))
    }

    /// The cost of the cheapest path to a state that the last search found, or infinity.
    pub fn cost(&self, state: u32) -> f64 {
        self.nodes.get(state as usize).map_or(f64::INFINITY, |node| node.cost)
    }

    /// The states that the last search met.
    pub fn met(&self) -> &[u32] {
        &self.met
    }

    pub(crate) fn path_to(&self, state: u32) -> Vec<u32> {
        path_to(state, |own| self.nodes[own as usize].parent)
    }
}

/// The path from the state that is its own parent.
pub(crate) fn path_to(end: u32, parent: impl Fn(u32) -> u32) -> Vec<u32> {
    let earlier = |&state: &u32| Some(parent(state)).filter(|&own| own != state);
    let mut path = Vec::from_iter(std::iter::successors(Some(end), earlier));
    path.reverse();
    path
}
