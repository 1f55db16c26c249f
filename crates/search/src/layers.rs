//! Searches that take each state by the first path to it: breadth first, depth first and beam.

use std::collections::VecDeque;

use crate::{Budget, Ending, Space, best_first::path_to};

/// Breadth or depth first from state 0, in a space that numbers states as they are met.
pub(crate) fn sweep(space: &mut impl Space, is_deep: bool, budget: &mut Budget) -> Ending {
    let (mut parents, mut waiting, mut next) = (vec![0], VecDeque::from([0]), Vec::new());
    while let Some(state) = waiting.pop_front() {
        if space.is_goal(state) {
            return Ending {
                path: Some(path_to(state, |own| parents[own as usize])),
                is_complete: true,
            };
        } else if !budget.allows(parents.len()) {
            return Ending { path: None, is_complete: false };
        }
        space.expand(state, parents[state as usize], &mut next);
        budget.generate(next.len());
        let known = parents.len() as u32;
        let new = known..next.drain(..).map(|own| own.0 + 1).fold(known, u32::max);
        parents.resize(new.end as usize, state);
        if is_deep {
            new.rev().for_each(|own| waiting.push_front(own))
        } else {
            waiting.extend(new)
        }
    }
    Ending { path: None, is_complete: true }
}

/// Keeps, at each depth, the `width` new states of least cost plus estimate.
pub(crate) fn beam(space: &mut impl Space, width: usize, budget: &mut Budget) -> Ending {
    struct Candidate {
        state: u32,
        parent: u32,
        cost: f64,
        rank: f64,
    }
    let mut candidates = vec![Candidate { state: 0, parent: 0, cost: 0.0, rank: 0.0 }];
    let (mut parents, mut next, mut is_complete) = (vec![None], Vec::new(), true);
    while !candidates.is_empty() {
        candidates.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        let mut layer = Vec::new();
        for own in candidates.drain(..) {
            let parent = &mut parents[own.state as usize];
            if parent.is_none() && layer.len() == width {
                is_complete = false;
            } else if parent.is_none() {
                *parent = Some(own.parent);
                layer.push(own);
            }
        }
        for Candidate { state, parent, cost, .. } in layer {
            if space.is_goal(state) {
                let path = path_to(state, |own| parents[own as usize].unwrap_or(own));
                return Ending { path: Some(path), is_complete };
            } else if !budget.allows(parents.len()) {
                return Ending { path: None, is_complete: false };
            }
            space.expand(state, parent, &mut next);
            budget.generate(next.len());
            for (other, step) in next.drain(..) {
                parents.resize(parents.len().max(other as usize + 1), None);
                if parents[other as usize].is_none() {
                    let (cost, estimate) = (cost + step, space.estimate(other));
                    let own =
                        Candidate { state: other, parent: state, cost, rank: cost + estimate };
                    candidates.extend(estimate.is_finite().then_some(own));
                }
            }
        }
    }
    Ending { path: None, is_complete }
}
