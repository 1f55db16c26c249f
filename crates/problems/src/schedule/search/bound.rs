//! Lower bounds, from one resource at a time.
//!
//! Tasks that cannot overlap are a one-machine problem with heads and tails, which is solved as in
//! Carlier (1982), "The one-machine sequencing problem". Any other resource is relaxed to a machine
//! that is as many times faster as it has units, and may interrupt its work. Each step is O(n log n).

use std::{cmp::Reverse, collections::BinaryHeap};

use gumption_core::Run;

use super::network::Network;
use crate::schedule::plan::Time;

/// Branching on one machine ends after this many tasks have been placed.
const EFFORT: usize = 20_000;

/// Wide enough for a time multiplied by a capacity.
type Wide = i128;

#[derive(Debug, Clone, Copy)]
struct Job {
    head: Wide,
    work: Wide,
    tail: Wide,
}

/// No schedule ends sooner.
pub fn makespan(network: &Network, run: &Run) -> Time {
    bound(network, |task| Some(network.tails[task]), run).unwrap_or(0)
}

/// Whether some task is too large for a resource, or sure to be late.
pub fn is_hopeless(network: &Network, run: &Run) -> bool {
    let mut resources = network.users.iter().zip(&network.plan.resources);
    let lateness = |task| network.is_due(task).then(|| -network.dues[task]);
    resources.any(|(users, resource)| users.iter().any(|user| user.1 > resource.capacity))
        || bound(network, lateness, run).is_some_and(|late| late > 0)
}

/// A lower bound on the greatest sum of finish and tail, among the tasks that have a tail.
fn bound(network: &Network, tail: impl Fn(usize) -> Option<Time>, run: &Run) -> Option<Time> {
    let Network { heads, durations, .. } = network;
    let path = |task| Some(heads[task] + durations[task] + tail(task)?);
    let mut best = Wide::from((0..network.len()).filter_map(path).max()?);
    for (users, resource) in network.users.iter().zip(&network.plan.resources) {
        let job = |task: usize, amount: i64, speed: Wide| {
            Some(Job {
                head: speed * Wide::from(heads[task]),
                work: Wide::from(amount) * Wide::from(durations[task]),
                tail: speed * Wide::from(tail(task)?),
            })
        };
        let speed = Wide::from(resource.capacity.max(1));
        let all = users.iter().filter_map(|&(task, amount)| job(task, amount, speed));
        if let Some(end) = interruptible(all.collect()) {
            best = best.max((end + speed - 1).div_euclid(speed));
        }
        let large = users.iter().filter(|user| 2 * user.1 > resource.capacity);
        best = one_machine(large.filter_map(|user| job(user.0, 1, 1)).collect(), best, run);
    }
    Some(best as Time)
}

/// Jackson's schedule: at every moment, work on the ready job with the longest tail.
fn interruptible(mut waiting: Vec<Job>) -> Option<Wide> {
    waiting.sort_unstable_by_key(|job| Reverse(job.head));
    let (mut ready, mut end) = (BinaryHeap::new(), None);
    while let Some(job) = waiting.pop() {
        ready.push((job.tail, job.work));
        let (mut now, next) = (job.head, waiting.last().map_or(Wide::MAX, |job| job.head));
        while let Some((tail, work)) = ready.pop() {
            if now + work > next {
                ready.push((tail, now + work - next));
                break;
            }
            now += work;
            end = end.max(Some(now + tail));
        }
    }
    end
}

/// The same without interruptions: each job's place in `jobs` and its finish, in order.
fn schrage(jobs: &[Job]) -> Vec<(usize, Wide)> {
    let mut waiting = Vec::from_iter(0..jobs.len());
    waiting.sort_unstable_by_key(|&at| Reverse(jobs[at].head));
    let (mut ready, mut now, mut done) = (BinaryHeap::new(), 0, Vec::new());
    loop {
        while let Some(at) = waiting.pop_if(|at| jobs[*at].head <= now) {
            ready.push((jobs[at].tail, at));
        }
        match (ready.pop(), waiting.last()) {
            (Some((_, at)), _) => {
                now += jobs[at].work;
                done.push((at, now));
            }
            (None, Some(&next)) => now = jobs[next].head,
            (None, None) => return done,
        }
    }
}

/// The optimum of the machine or, if that takes long, a bound on it; and at least `known`.
fn one_machine(jobs: Vec<Job>, known: Wide, run: &Run) -> Wide {
    let steps = EFFORT / jobs.len().max(1);
    let node = |jobs: Vec<Job>, floor: Wide| {
        (interruptible(jobs.clone()).map_or(floor, |own| own.max(floor)), jobs)
    };
    let (mut open, mut best) = (vec![node(jobs, known)], Wide::MAX);
    for _ in (0..steps).take_while(|_| !run.is_over()) {
        open.sort_by_key(|node| Reverse(node.0));
        let Some((floor, jobs)) = open.pop_if(|node| node.0 < best) else { break };
        let order = schrage(&jobs);
        let end = |place: usize| order[place].1 + jobs[order[place].0].tail;
        let Some(last) = (0..order.len()).max_by_key(|&place| end(place)) else { return known };
        best = best.min(end(last).max(floor));
        // The job that delays the critical run belongs before all of that run, or after it.
        let job = |place: usize| jobs[order[place].0];
        let is_joined = |&place: &usize| order[place].1 + job(place + 1).work == order[place + 1].1;
        let mut block = (0..last).rev().take_while(is_joined);
        let Some(culprit) = block.find(|&place| job(place).tail < job(last).tail) else { continue };
        let delayed = (culprit + 1..=last).map(job);
        let work: Wide = delayed.clone().map(|job| job.work).sum();
        let head = delayed.map(|job| job.head).min().unwrap_or(0);
        let (mut first, mut second, at) = (jobs.clone(), jobs.clone(), order[culprit].0);
        first[at].tail = job(last).tail + work;
        second[at].head = jobs[at].head.max(head + work);
        open.extend([node(first, floor), node(second, floor)]);
    }
    open.iter().map(|node| node.0).fold(best, Wide::min)
}

#[cfg(test)]
mod tests {
    use gumption_core::random::{Rng, generator};

    use super::*;

    fn best_order(jobs: &[Job], now: Wide) -> Wide {
        let with_first = |at: usize| {
            let mut rest = jobs.to_vec();
            let job = rest.remove(at);
            let finish = now.max(job.head) + job.work;
            best_order(&rest, finish).max(finish + job.tail)
        };
        (0..jobs.len()).map(with_first).min().unwrap_or(0)
    }

    #[test]
    fn one_machine_is_solved_exactly() {
        let (mut rng, mut gains) = (generator(1), 0);
        for _ in 0..500 {
            let mut draw = |most| rng.random_range(1..most);
            let jobs = [(); 6].map(|()| Job { head: draw(30), work: draw(12), tail: draw(30) });
            let exact = one_machine(jobs.to_vec(), 0, &Run::default());
            assert_eq!(exact, best_order(&jobs, 0), "{jobs:?}");
            gains += usize::from(interruptible(jobs.to_vec()) < Some(exact));
        }
        assert!(gains > 20);
    }
}
