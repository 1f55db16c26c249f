//! Tasks that share a resource.
//!
//! The time-table and its reasons follow Schutt, Feydy, Stuckey and Wallace (2011), "Explaining the
//! cumulative propagator". Edge finding is the O(n²) algorithm in Baptiste, Le Pape and Nuijten
//! (2001), "Constraint-based scheduling". Both only delay tasks, and run again with time reversed.

use super::{Cost, Rule, Wake};
use crate::{
    engine::{Inference, Propagation},
    view::{Int, Lit, Store, ceiling},
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Task {
    pub start: Int,
    pub duration: Int,
    pub demand: Int,
    pub present: Lit,
}

/// The least that a task will take of the resource, as far as is known.
struct Span<'a> {
    task: &'a Task,
    start: Int,
    earliest: i64,
    latest: i64,
    length: i64,
    height: i64,
    is_present: bool,
}

impl Span<'_> {
    /// Why the task is as large as this.
    fn size(&self) -> [Lit; 2] {
        [self.task.duration.at_least(self.length), self.task.demand.at_least(self.height)]
    }

    /// Why the task takes place, with a start in the given range.
    fn starting(&self, from: i64, to: i64) -> impl Iterator<Item = Lit> + use<> {
        [self.task.present, self.start.at_least(from), self.start.at_most(to)]
            .into_iter()
            .chain(self.size())
    }

    fn surely_covers(&self, from: i64, to: i64) -> bool {
        self.is_present && self.latest <= from && to <= self.earliest + self.length
    }
}

fn spans<'a>(tasks: &'a [Task], store: &impl Store, is_reversed: bool) -> Vec<Span<'a>> {
    let span = |task: &'a Task| {
        let (length, height) = (store.low(task.duration), store.low(task.demand));
        let start = if is_reversed { -task.start.plus(length) } else { task.start };
        let ((earliest, latest), present) = (store.bounds(start), store.decides(task.present));
        let is_present = present == Some(true);
        let span = Span { task, start, earliest, latest, length, height, is_present };
        (length > 0 && height > 0 && present != Some(false)).then_some(span)
    };
    tasks.iter().filter_map(span).collect()
}

fn watch_tasks(tasks: &[Task], capacity: Int, on: &mut dyn FnMut(Int, Wake)) {
    on(capacity, Wake::Bounds);
    for task in tasks {
        let present = Int::from(task.present.get_domain());
        for x in [task.start, task.duration, task.demand, present] {
            on(x, Wake::Bounds);
        }
    }
}

/// The times that tasks cover wherever they start leave too little room for others.
/// Presence must be a literal about a bound.
pub(crate) struct TimeTable {
    pub tasks: Vec<Task>,
    pub capacity: Int,
}

/// A stretch of time, `from..to`, over which the sure load is `height`.
struct Plateau {
    from: i64,
    to: i64,
    height: i64,
}

fn profile(spans: &[Span]) -> Vec<Plateau> {
    let mut changes = Vec::new();
    for span in spans.iter().filter(|span| span.surely_covers(span.latest, span.latest + 1)) {
        changes.extend([(span.latest, span.height), (span.earliest + span.length, -span.height)]);
    }
    changes.sort_unstable_by_key(|change| change.0);
    let mut height = 0;
    let plateau = |pair: &[(i64, i64)]| {
        height += pair[0].1;
        (height > 0 && pair[0].0 < pair[1].0).then_some(Plateau {
            from: pair[0].0,
            to: pair[1].0,
            height,
        })
    };
    changes.windows(2).filter_map(plateau).collect()
}

/// Why the load over `from..to` is more than `room`.
fn crowding(spans: &[Span], from: i64, to: i64, mut room: i64) -> Vec<Lit> {
    let mut covering: Vec<_> = spans.iter().filter(|span| span.surely_covers(from, to)).collect();
    covering.sort_by_key(|span| -span.height);
    let mut reason = Vec::new();
    for span in covering {
        if room >= 0 {
            reason.extend(span.starting(to - span.length, from));
        }
        room -= span.height;
    }
    reason
}

impl TimeTable {
    fn delay(&self, turn: &mut Inference, spans: &[Span]) -> Propagation {
        let (profile, capacity) = (profile(spans), turn.high(self.capacity));
        let Some(peak) = profile.iter().max_by_key(|plateau| plateau.height) else { return Ok(()) };
        if peak.height > turn.low(self.capacity) {
            let (load, time) = (peak.height.min(capacity + 1), peak.from.midpoint(peak.to - 1));
            turn.infer(self.capacity.at_least(load), crowding(spans, time, time + 1, load - 1))?;
        }
        for span in spans.iter().filter(|span| peak.height + span.height > capacity) {
            let room = capacity - span.height;
            // A task that may be absent is never moved, so only what it surely covers counts.
            let mut earliest = span.earliest;
            let begin = if span.is_present { earliest } else { span.latest };
            for plateau in &profile[profile.partition_point(|plateau| plateau.to <= begin)..] {
                if plateau.from.max(begin) >= earliest + span.length {
                    break;
                }
                if plateau.height <= room || span.surely_covers(plateau.from, plateau.to) {
                    continue;
                }
                let time = plateau.to.min(earliest + span.length) - 1;
                let until = plateau.to.min(span.latest.max(time) + 1);
                let mut reason = crowding(spans, time, until, room);
                reason.extend(span.size());
                reason.extend([
                    self.capacity.at_most(capacity),
                    span.start.at_least(time + 1 - span.length),
                ]);
                if !span.is_present {
                    turn.infer(
                        !span.task.present,
                        reason.into_iter().chain([span.start.at_most(until - 1)]),
                    )?;
                    break;
                }
                turn.infer(
                    span.start.at_least(until),
                    reason.into_iter().chain([span.task.present]),
                )?;
                earliest = until;
            }
        }
        Ok(())
    }
}

impl Rule for TimeTable {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        watch_tasks(&self.tasks, self.capacity, on);
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        self.delay(turn, &spans(&self.tasks, turn, false))?;
        self.delay(turn, &spans(&self.tasks, turn, true))
    }

    fn cost(&self) -> Cost {
        Cost::High
    }

    fn steps(&self) -> u64 {
        20 + 10 * self.tasks.len() as u64
    }
}

/// The work that must be done within a window fits in it; and with a capacity of one, a task
/// that does not fit in with a set of others comes after them all.
pub(crate) struct EdgeFinding {
    pub tasks: Vec<Task>,
    pub capacity: Int,
}

impl EdgeFinding {
    fn delay(&self, turn: &mut Inference, mut spans: Vec<Span>, capacity: i64) -> Propagation {
        spans.retain(|span| span.is_present);
        spans.sort_by_key(|span| span.earliest);
        let mut deadlines: Vec<_> = spans.iter().map(|span| span.latest + span.length).collect();
        deadlines.sort_unstable();
        deadlines.dedup();
        let limit = self.capacity.at_most(capacity);
        // For the tasks from each on that are due: when they can end, and the one that sets that.
        let mut finishes = vec![(i64::MIN, 0); spans.len()];
        for deadline in deadlines {
            let is_due = |span: &Span| span.latest + span.length <= deadline;
            let due =
                |first: usize| (first..).zip(&spans[first..]).filter(|(_, span)| is_due(span));
            let (mut work, mut finish) = (0, (i64::MIN, 0));
            for (index, span) in spans.iter().enumerate().rev() {
                if is_due(span) {
                    work += span.length * span.height;
                    finish = finish.max((span.earliest * capacity + work, index));
                    if finish.0 > deadline * capacity {
                        let end = ceiling(finish.0, capacity) - 1;
                        let inside = due(index)
                            .flat_map(|(_, own)| own.starting(span.earliest, end - own.length));
                        return turn.fail(inside.chain([limit]));
                    }
                }
                finishes[index] = finish;
            }
            if capacity > 1 {
                continue;
            }
            let mut worst = (i64::MIN, 0);
            for (index, span) in spans.iter().enumerate() {
                let (end, first) = worst.max((span.earliest + work, index));
                let (earliest, critical) = finishes[first];
                if is_due(span) {
                    worst = (end, first);
                    work -= span.length * span.height;
                } else if end + span.length > deadline && earliest > turn.low(span.start) {
                    let from = |own| spans[if own >= critical { critical } else { first }].earliest;
                    let last = end + span.length - 1;
                    let before = due(first)
                        .flat_map(|(place, own)| own.starting(from(place), last - own.length));
                    let own =
                        [span.task.present, span.start.at_least(spans[first].earliest), limit];
                    turn.infer(
                        span.start.at_least(earliest),
                        before.chain(own).chain(span.size()),
                    )?;
                }
            }
        }
        Ok(())
    }
}

impl Rule for EdgeFinding {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake)) {
        watch_tasks(&self.tasks, self.capacity, on);
    }

    fn propagate(&self, turn: &mut Inference) -> Propagation {
        let capacity = turn.high(self.capacity).max(1);
        self.delay(turn, spans(&self.tasks, turn, false), capacity)?;
        if capacity == 1 {
            self.delay(turn, spans(&self.tasks, turn, true), capacity)?;
        }
        Ok(())
    }

    fn cost(&self) -> Cost {
        Cost::Redundant
    }

    fn steps(&self) -> u64 {
        20 + self.tasks.len().pow(2) as u64
    }
}
