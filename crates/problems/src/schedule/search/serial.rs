//! The serial scheme: tasks are placed one by one, each as early as it fits.
//!
//! Justification (Valls, Ballestín and Quintanilla, 2005) then pushes all of them late and early
//! again, which closes gaps. A pass takes O(n log n), plus the gaps that prove too small.

use std::{cmp::Reverse, collections::BinaryHeap};

use gumption_core::{Result, Run};

use super::network::{Arcs, Network};
use crate::schedule::plan::Time;

/// A schedule that keeps every rule but, perhaps, the deadlines.
#[derive(Debug, Clone)]
pub struct Draft {
    pub starts: Vec<Time>,
    /// By how much the deadlines are missed in all, then the makespan.
    pub cost: (Time, Time),
}

impl Draft {
    pub fn new(network: &Network, starts: Vec<Time>) -> Self {
        let tasks = network.plan.tasks.iter().zip(&starts);
        let late = tasks.filter_map(|(task, start)| Some(start + task.duration - task.deadline?));
        let cost = (late.filter(|&late| late > 0).sum(), network.plan.makespan(&starts));
        Self { starts, cost }
    }
}

/// What is free of a resource from each moment on. Neighbouring steps differ.
#[derive(Debug, Clone, Default)]
struct Profile(Vec<(Time, i64)>);

impl Profile {
    fn step_at(&self, time: Time) -> usize {
        self.0.partition_point(|step| step.0 <= time) - 1
    }

    /// The first moment from `start` on at which `amount` is free for `duration`.
    fn fit(&self, mut start: Time, duration: Time, amount: i64) -> Time {
        for pair in self.0[self.step_at(start)..].windows(2) {
            if pair[0].1 < amount {
                start = pair[1].0;
            } else if pair[1].0 >= start + duration {
                break;
            }
        }
        start
    }

    fn take(&mut self, start: Time, finish: Time, amount: i64) {
        let [first, last] = [start, finish].map(|time| {
            let at = self.step_at(time);
            let is_new = self.0[at].0 < time;
            if is_new {
                self.0.insert(at + 1, (time, self.0[at].1));
            }
            at + usize::from(is_new)
        });
        self.0[first..last].iter_mut().for_each(|step| step.1 -= amount);
        for at in [last, first] {
            if at > 0 && self.0[at - 1].1 == self.0[at].1 {
                self.0.remove(at);
            }
        }
    }
}

/// Builds schedules for an acyclic network in which each task alone fits its resources.
pub struct Serial<'a> {
    network: &'a Network<'a>,
    profiles: Vec<Profile>,
}

impl<'a> Serial<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self { network, profiles: vec![Profile::default(); network.users.len()] }
    }

    /// Of the tasks whose predecessors are placed, the one with the lowest key goes next.
    pub fn forward(&mut self, keys: &[Time], run: &Run) -> Result<Draft> {
        let Network { before, after, heads, .. } = self.network;
        Ok(Draft::new(self.network, self.place([before, after], keys, heads.clone(), run)?))
    }

    /// Justifies a draft for as long as that helps and there is time.
    pub fn justified(&mut self, mut draft: Draft, run: &Run) -> Draft {
        while let Ok(next) = self.late_then_early(&draft, run) {
            if next.cost >= draft.cost {
                return if next.cost == draft.cost { next } else { draft };
            }
            draft = next;
        }
        draft
    }

    fn late_then_early(&mut self, draft: &Draft, run: &Run) -> Result<Draft> {
        let Network { before, after, durations, dues, .. } = self.network;
        let mirrored = |starts: &[Time]| {
            Vec::from_iter(starts.iter().zip(durations).map(|(start, length)| -start - length))
        };
        let floors = dues.iter().map(|due| (draft.cost.1 - due).max(0)).collect();
        let late = self.place([after, before], &mirrored(&draft.starts), floors, run)?;
        self.forward(&mirrored(&late), run)
    }

    /// Raises each of `starts` to where the task fits. Swapping the arcs runs time backwards.
    fn place(
        &mut self,
        [before, after]: [&Arcs; 2],
        keys: &[Time],
        mut starts: Vec<Time>,
        run: &Run,
    ) -> Result<Vec<Time>> {
        let Network { plan, durations, .. } = self.network;
        for (profile, resource) in self.profiles.iter_mut().zip(&plan.resources) {
            profile.0.clear();
            profile.0.push((0, resource.capacity));
        }
        let mut awaited = Vec::from_iter(before.iter().map(Vec::len));
        let entry = |task: usize| Reverse((keys[task], task));
        let free = (0..keys.len()).filter(|&task| awaited[task] == 0);
        let mut ready = BinaryHeap::from_iter(free.map(entry));
        for placed in 1usize.. {
            let Some(Reverse((_, task))) = ready.pop() else { break };
            if placed.is_multiple_of(256) {
                run.check()?;
            }
            starts[task] = self.book(&plan.tasks[task].needs, starts[task], durations[task]);
            for &(next, gap) in &after[task] {
                starts[next] = starts[next].max(starts[task] + durations[task] + gap);
                awaited[next] -= 1;
                if awaited[next] == 0 {
                    ready.push(entry(next));
                }
            }
        }
        Ok(starts)
    }

    /// Takes all of `needs` at the first moment from `start` on that suits them, and returns it.
    fn book(&mut self, needs: &[(usize, i64)], mut start: Time, duration: Time) -> Time {
        if duration == 0 {
            return start;
        }
        let (mut agreed, mut turns) = (0, needs.iter().cycle());
        while let Some(&(resource, amount)) = turns.next().filter(|_| agreed < needs.len()) {
            let fit = self.profiles[resource].fit(start, duration, amount);
            agreed = if fit == start { agreed + 1 } else { 1 };
            start = fit;
        }
        for &(resource, amount) in needs {
            self.profiles[resource].take(start, start + duration, amount);
        }
        start
    }
}
