//! A plan as the searches see it: arcs in both directions, and the longest paths along them.

use gumption_core::{Result, Run};

use crate::schedule::plan::{Link, Plan, Time};

/// The latest finish of a task that no deadline affects is beyond half of this.
const NEVER: Time = 1 << 60;

/// For each task, its neighbours on one side, and the least time between the two.
pub type Arcs = Vec<Vec<(usize, Time)>>;

#[derive(Debug)]
pub struct Network<'a> {
    pub plan: &'a Plan,
    pub durations: Vec<Time>,
    pub before: Arcs,
    pub after: Arcs,
    /// For each resource, the tasks that hold it for some time, with their amounts.
    pub users: Vec<Vec<(usize, i64)>>,
    pub is_acyclic: bool,
    /// Each task's earliest start.
    pub heads: Vec<Time>,
    /// The least time from each task's finish to the end.
    pub tails: Vec<Time>,
    /// Each task's latest finish, by the deadlines alone.
    pub dues: Vec<Time>,
}

impl<'a> Network<'a> {
    /// There is none if some tasks must each wait for the other.
    pub fn new(plan: &'a Plan, run: &Run) -> Result<Option<Self>> {
        let tasks = &plan.tasks;
        let (mut before, mut after) =
            (vec![Vec::new(); tasks.len()], vec![Vec::new(); tasks.len()]);
        for &Link { before: first, after: second, ends, lag } in &plan.links {
            let gap = tasks[first].offset(ends[0]) + lag
                - tasks[second].offset(ends[1])
                - tasks[first].duration;
            before[second].push((first, gap));
            after[first].push((second, gap));
        }
        let mut users = vec![Vec::new(); plan.resources.len()];
        for (at, task) in tasks.iter().enumerate().filter(|(_, task)| task.duration > 0) {
            task.needs.iter().for_each(|&(resource, amount)| users[resource].push((at, amount)));
        }
        let durations = Vec::from_iter(tasks.iter().map(|task| task.duration));
        let (mut order, is_acyclic) = predecessors_first(&before);
        let releases = tasks.iter().map(|task| task.earliest.max(0)).collect();
        let Some(heads) = longest(&order, &before, &durations, releases, run)? else {
            return Ok(None);
        };
        order.reverse();
        let back = |floors| longest(&order, &after, &durations, floors, run);
        let deadlines = tasks.iter().map(|task| -task.deadline.unwrap_or(NEVER)).collect();
        let Some((tails, negated)) = back(vec![0; tasks.len()])?.zip(back(deadlines)?) else {
            return Ok(None);
        };
        let dues = negated.into_iter().map(|due| -due).collect();
        Ok(Some(Self { plan, durations, before, after, users, is_acyclic, heads, tails, dues }))
    }

    pub fn len(&self) -> usize {
        self.durations.len()
    }

    /// Whether a deadline, its own or a successor's, limits a task.
    pub fn is_due(&self, task: usize) -> bool {
        self.dues[task] < NEVER / 2
    }
}

/// The tasks in depth-first postorder, and whether that puts every predecessor first.
fn predecessors_first(before: &Arcs) -> (Vec<usize>, bool) {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let (mut order, mut is_acyclic) = (Vec::with_capacity(before.len()), true);
    let (mut states, mut stack) = (vec![State::New; before.len()], Vec::new());
    for root in 0..before.len() {
        stack.extend((states[root] == State::New).then_some((root, 0)));
        while let Some((task, next)) = stack.pop() {
            let Some(&(other, _)) = before[task].get(next) else {
                states[task] = State::Done;
                order.push(task);
                continue;
            };
            states[task] = State::Open;
            stack.push((task, next + 1));
            is_acyclic &= states[other] != State::Open;
            stack.extend((states[other] == State::New).then_some((other, 0)));
        }
    }
    (order, is_acyclic)
}

/// Raises `times` until every arc holds (Bellman and Ford), unless a cycle would raise them forever.
fn longest(
    order: &[usize],
    arcs: &Arcs,
    durations: &[Time],
    mut times: Vec<Time>,
    run: &Run,
) -> Result<Option<Vec<Time>>> {
    let mut causes = vec![None; times.len()];
    loop {
        let mut is_settled = true;
        for &task in order {
            for &(other, gap) in &arcs[task] {
                let time = times[other] + durations[other] + gap;
                if time > times[task] {
                    (times[task], causes[task], is_settled) = (time, Some(other), false);
                }
            }
        }
        if is_settled || has_cycle(&causes) {
            return Ok(is_settled.then_some(times));
        }
        run.check()?;
    }
}

fn has_cycle(causes: &[Option<usize>]) -> bool {
    let mut walks = vec![None; causes.len()];
    (0..causes.len()).any(|walk| {
        let mut at = Some(walk);
        while let Some(task) = at.filter(|&task| walks[task].is_none()) {
            (walks[task], at) = (Some(walk), causes[task]);
        }
        at.is_some_and(|task| walks[task] == Some(walk))
    })
}
