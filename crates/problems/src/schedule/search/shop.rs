//! The disjunctive graph of a job shop, with an order chosen on every machine.
//!
//! A topological order is mended after each move, and longest paths are worked out again only from
//! the place of the change (Nowicki and Smutnicki, 2005). Time runs both ways: side 0 is what comes
//! before an operation, and side 1 what comes after it.

use super::network::Network;
use crate::schedule::plan::Time;

#[derive(Debug, Clone, Copy, Default)]
pub struct Operation {
    pub duration: i32,
    /// The longest path from each end of the schedule, this operation included.
    pub reach: [i32; 2],
    /// Its neighbours in its job.
    pub job: [u32; 2],
    /// Its neighbours on its machine.
    pub machine: [u32; 2],
    place: u32,
}

#[derive(Debug, Clone)]
pub struct Shop {
    /// The last one takes no time, and is the neighbour of those that have none.
    operations: Vec<Operation>,
    machines: Vec<Option<usize>>,
    /// The last operation of each job.
    pub lasts: Vec<u32>,
    order: Vec<u32>,
    is_carried: Vec<bool>,
    carried: Vec<u32>,
}

impl std::ops::Index<u32> for Shop {
    type Output = Operation;

    fn index(&self, operation: u32) -> &Operation {
        &self.operations[operation as usize]
    }
}

impl Shop {
    /// There is one if tasks form plain chains, and each has at most one machine to itself.
    pub fn of(network: &Network) -> Option<Self> {
        let (plan, none) = (network.plan, network.len() as u32);
        let neighbour = |arcs: &[(usize, Time)]| match arcs {
            [] => Some(none),
            &[(other, 0)] => Some(other as u32),
            _ => None,
        };
        let (mut operations, mut machines) = (Vec::new(), Vec::new());
        for (at, task) in plan.tasks.iter().enumerate() {
            machines.push(match task.needs[..] {
                _ if task.earliest > 0 || task.deadline.is_some() => return None,
                [] => None,
                [(machine, amount)] if 2 * amount > plan.resources[machine].capacity => {
                    Some(machine).filter(|_| task.duration > 0)
                }
                _ => return None,
            });
            let job = [neighbour(&network.before[at])?, neighbour(&network.after[at])?];
            operations.push(Operation {
                duration: task.duration as i32,
                job,
                ..Default::default()
            });
        }
        let lasts = (0..none).filter(|&at| operations[at as usize].job[1] == none).collect();
        operations.push(Operation::default());
        let (order, is_carried) = ((0..none).collect(), vec![false; operations.len()]);
        Some(Self { operations, machines, lasts, order, is_carried, carried: Vec::new() })
    }

    pub fn none(&self) -> u32 {
        self.order.len() as u32
    }

    /// Orders each machine by `keys`, as far as the jobs allow.
    pub fn arrange(&mut self, keys: &[Time]) {
        let none = self.none();
        let mut ranks = vec![(0, 0); keys.len()];
        for &last in &self.lasts {
            let (mut at, mut rank) = (last, (Time::MAX, 0));
            while at != none {
                rank = (rank.0.min(keys[at as usize]), rank.1 - 1);
                (ranks[at as usize], at) = (rank, self[at].job[0]);
            }
        }
        self.order.sort_unstable_by_key(|&at| (ranks[at as usize], at));
        let mut latest =
            vec![none; self.machines.iter().flatten().max().map_or(0, |most| most + 1)];
        for place in 0..self.order.len() {
            let at = self.order[place];
            self.put(at, place);
            self.operations[at as usize].machine = [none; 2];
            if let Some(machine) = self.machines[at as usize] {
                self.join::<1>(std::mem::replace(&mut latest[machine], at), at);
            }
        }
        self.measure(0, self.order.len() - 1);
    }

    pub fn makespan(&self) -> i32 {
        self.lasts.iter().map(|&last| self[last].reach[0]).max().unwrap_or(0)
    }

    pub fn write_starts(&self, starts: &mut [Time]) {
        for (start, operation) in starts.iter_mut().zip(&self.operations) {
            *start = Time::from(operation.reach[0] - operation.duration);
        }
    }

    /// Whether `moved` can surely pass `target`, which is towards `SIDE`, without closing a cycle.
    ///
    /// A cycle needs a path from the job neighbour to the target, and their reaches would show it.
    pub fn can_pass<const SIDE: usize>(&self, moved: u32, target: u32) -> bool {
        let neighbour = self[moved].job[SIDE];
        let (from, to) = (&self[neighbour], &self[target]);
        neighbour != target
            && (from.reach[SIDE] - from.duration < to.reach[SIDE]
                || from.reach[1 - SIDE] > to.reach[1 - SIDE] - to.duration)
    }

    /// Puts `moved` just beyond `target`, which is towards `SIDE` on the same machine.
    pub fn pass<const SIDE: usize>(&mut self, moved: u32, target: u32) {
        self.join::<1>(self[moved].machine[0], self[moved].machine[1]);
        self.join::<SIDE>(moved, self[target].machine[SIDE]);
        self.join::<SIDE>(target, moved);

        // Whatever lies between the two and depends on `moved` is carried along with it.
        let (from, to) = (self[moved].place as usize, self[target].place as usize);
        let place = |steps: usize| if SIDE == 1 { from + steps } else { from - steps };
        let (mut carried, mut filled) = (std::mem::take(&mut self.carried), 0);
        for steps in 0..=from.abs_diff(to) {
            let at = self.order[place(steps)];
            let sources = [self[at].job[1 - SIDE], self[at].machine[1 - SIDE]];
            if at == moved || sources.iter().any(|&source| self.is_carried[source as usize]) {
                self.is_carried[at as usize] = true;
                carried.push(at);
            } else {
                self.put(at, place(filled));
                filled += 1;
            }
        }
        for (steps, at) in (filled..).zip(carried.drain(..)) {
            self.is_carried[at as usize] = false;
            self.put(at, place(steps));
        }
        self.carried = carried;
        self.measure(from.min(to), from.max(to));
    }

    fn put(&mut self, operation: u32, place: usize) {
        self.order[place] = operation;
        self.operations[operation as usize].place = place as u32;
    }

    /// Makes `second` the machine neighbour of `first` towards `SIDE`.
    fn join<const SIDE: usize>(&mut self, first: u32, second: u32) {
        self.operations[first as usize].machine[SIDE] = second;
        self.operations[second as usize].machine[1 - SIDE] = first;
    }

    /// Updates the reaches after a change between two places of the order.
    fn measure(&mut self, first: usize, last: usize) {
        let operations = &mut self.operations[..];
        let mut update = |at: u32, side: usize| {
            let Operation { duration, job, machine, .. } = operations[at as usize];
            let reach = |other: u32| operations[other as usize].reach[side];
            operations[at as usize].reach[side] =
                duration + reach(job[side]).max(reach(machine[side]));
        };
        self.order[first..].iter().for_each(|&at| update(at, 0));
        self.order[..=last].iter().rev().for_each(|&at| update(at, 1));
    }
}
