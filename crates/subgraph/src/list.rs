//! Listing matches, in one order on any number of threads, with bounded memory.

use std::collections::VecDeque;

use gumption_core::{Result, Run};
use rayon::prelude::*;

use crate::{
    Count, Graph, Options,
    count::TURN,
    cursor::{Cursor, Verdict},
    plan::Plan,
};

/// The most vertices in a batch, and in what one part has found but not yet handed on.
const ROOM: usize = 1 << 17;
const LANES_IN_THREAD: usize = 4;
const LONGEST_TURN: u64 = 40 * TURN;

/// One part of the search that is under way.
struct Lane {
    cursor: Cursor,
    /// Matches, each with the vertices in the order of the depths.
    found: VecDeque<u32>,
    is_done: bool,
}

/// The matches of a pattern in a graph, which are searched for as they are asked for.
pub struct Matches {
    pattern: Graph,
    /// Nothing, if there is no match.
    plan: Option<Plan>,
    options: Options,
    lanes: VecDeque<Lane>,
    spare: Vec<Cursor>,
    next_part: usize,
    turn: u64,
    /// The symmetry to apply to the first waiting match next.
    choices: Vec<usize>,
    listed: u64,
    is_complete: bool,
}

impl Matches {
    /// Prepares the search.
    pub fn new(pattern: &Graph, graph: &Graph, options: &Options, run: &Run) -> Result<Self> {
        let plan = Plan::new(pattern, graph, options, false, run)?;
        Ok(Self {
            pattern: pattern.clone(),
            choices: plan.as_ref().map_or(vec![], |plan| plan.symmetry.identity()),
            is_complete: plan.is_none(),
            plan,
            options: *options,
            lanes: VecDeque::new(),
            spare: vec![],
            next_part: 0,
            turn: TURN,
            listed: 0,
        })
    }

    /// Some more matches, one after another, or none at the end. Each has a vertex of the graph for
    /// each vertex of the pattern. If the run ends first, a later call goes on from there.
    pub fn next_batch(&mut self, run: &Run) -> Result<Vec<u32>> {
        while !self.is_complete && self.wanted() > 0 {
            run.check()?;
            if self.lanes.front().is_none_or(|first| first.found.is_empty()) {
                self.search();
            }
            let batch = self.hand_on();
            if !batch.is_empty() {
                return Ok(batch);
            }
        }
        Ok(vec![])
    }

    /// The matches that have been listed so far, and whether those are all.
    pub fn count(&self) -> Count {
        Count::new(self.listed.into(), self.options.limit, self.is_complete)
    }

    /// The most matches that the next batch may have.
    fn wanted(&self) -> usize {
        let room = (ROOM / self.pattern.names().len()) as u64;
        self.options.limit.map_or(room, |limit| room.min(limit - self.listed)) as usize
    }

    /// Gives each lane a turn. Turns grow, so that the first match comes quickly.
    fn search(&mut self) {
        let Some(plan) = &self.plan else { return };
        let is_alone = self.turn <= 2 * TURN || rayon::current_num_threads() == 1;
        let lanes = if is_alone { 1 } else { LANES_IN_THREAD * rayon::current_num_threads() };
        while self.lanes.len() < lanes && self.next_part < plan.parts() {
            let mut cursor = self.spare.pop().unwrap_or_else(|| Cursor::new(plan));
            cursor.start(plan, self.next_part);
            self.lanes.push_back(Lane { cursor, found: VecDeque::new(), is_done: false });
            self.next_part += 1;
        }
        let (room, turn) = (self.wanted() * plan.order.len(), self.turn);
        let work = |Lane { cursor, found, is_done }: &mut Lane| {
            let before = cursor.sets.steps;
            if !*is_done && found.len() < room {
                *is_done = cursor.advance(plan, turn, |sets| {
                    found.extend(&sets.matched);
                    if found.len() < room { Verdict::Found } else { Verdict::FoundEnough }
                });
            }
            cursor.sets.steps - before
        };
        let steps: u64 = match is_alone {
            true => self.lanes.iter_mut().map(work).sum(),
            false => self.lanes.par_iter_mut().map(work).sum(),
        };
        self.turn = LONGEST_TURN.min(turn + steps);
    }

    /// Takes what is ready in the first lanes, with the symmetric maps of each match.
    fn hand_on(&mut self) -> Vec<u32> {
        let Some(plan) = &self.plan else { return vec![] };
        let (size, wanted) = (plan.order.len(), self.wanted());
        let (mut batch, mut map, mut scratch) = (vec![], vec![0; size], vec![]);
        while let Some(lane) = self.lanes.front_mut().filter(|_| batch.len() < wanted * size) {
            if lane.found.is_empty() {
                let Some(done) = self.lanes.pop_front_if(|lane| lane.is_done) else { break };
                self.spare.push(done.cursor);
                continue;
            }
            for (&vertex, &image) in plan.order.iter().zip(&lane.found) {
                map[vertex] = plan.graph.0.given[image as usize];
            }
            plan.symmetry.apply(&self.choices, &mut map, &mut scratch);
            let start = batch.len();
            batch.resize(start + size, 0);
            for (&place, &image) in self.pattern.0.given.iter().zip(&map) {
                batch[start + place as usize] = image;
            }
            if self.options.distinct || !plan.symmetry.step(&mut self.choices) {
                lane.found.drain(..size);
            }
        }
        self.listed += (batch.len() / size) as u64;
        self.is_complete = self.lanes.is_empty() && self.next_part == plan.parts();
        batch
    }
}
