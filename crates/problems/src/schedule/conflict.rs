//! Why a plan cannot be met: requirements that conflict, none of which can be left out.
//!
//! Requirements are deleted in ever shorter runs for as long as the rest still conflict, which
//! takes O(k log n) tests to keep k of n. Paths and workloads are tried before any search, because
//! they settle at once what a constraint solver finds hardest: too much work for the time.

use std::{collections::BTreeMap, fmt};

use gumption_constraint::Status;
use gumption_core::{
    Error, Result, Run,
    words::{listed, number},
};
use serde::Serialize;

use super::{
    plan::{End, Link, Plan, Task},
    search::{Goal, is_plainly_impossible, search},
};

/// Requirements of a plan that cannot all be met.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Conflict {
    /// Each one as a sentence.
    pub requirements: Vec<String>,
    /// Whether dropping any one lets the others be met. False if time ran out first.
    pub minimal: bool,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match (self.requirements.len(), self.minimal) {
            (1, _) => "This requirement cannot be met:",
            (_, true) => {
                "These requirements conflict; without any one of them, the others can be met:"
            }
            (_, false) => "These requirements conflict; time ran out before the list was minimal:",
        })?;
        self.requirements.iter().try_for_each(|sentence| write!(f, "\n  {sentence}"))
    }
}

#[derive(Debug, Clone, Copy)]
enum Requirement {
    Earliest(usize),
    Link(Link),
    Deadline(usize),
    Capacity(usize),
}

/// The conflict in a plan that is known to be impossible.
pub fn explain(plan: &Plan, run: &Run) -> Result<Conflict> {
    if let Some(sentence) = oversized(plan) {
        return Ok(Conflict { requirements: vec![sentence], minimal: true });
    }
    let tasks = || plan.tasks.iter().enumerate();
    let mut kept = Vec::from_iter(
        (tasks().filter(|own| own.1.earliest > 0).map(|own| Requirement::Earliest(own.0)))
            .chain(plan.links.iter().copied().map(Requirement::Link))
            .chain(tasks().filter_map(|own| own.1.deadline.map(|_| Requirement::Deadline(own.0))))
            .chain((0..plan.resources.len()).map(Requirement::Capacity)),
    );
    let mut minimal = true;
    let mut shrink = || {
        if is_plainly_impossible(plan, run)? {
            delete(&mut kept, usize::MAX, run, |rest| {
                is_plainly_impossible(&part(plan, rest), run)
            })?;
        }
        let longest_run = if kept.len() > 32 { usize::MAX } else { 1 };
        delete(&mut kept, longest_run, run, |rest| {
            let found = search(&part(plan, rest), Goal::Any, 1, &run.share(0.3), &|_| {})?;
            minimal &= found.status != Status::Stopped;
            Ok(found.status == Status::Impossible)
        })
    };
    match shrink() {
        Err(Error::Stopped) => minimal = false,
        other => other?,
    }
    let involved = involved(&kept);
    let requirements = kept.iter().map(|&own| sentence(plan, own, &involved)).collect();
    Ok(Conflict { requirements, minimal })
}

fn delete(
    kept: &mut Vec<Requirement>,
    longest_run: usize,
    run: &Run,
    mut is_impossible: impl FnMut(&[Requirement]) -> Result<bool>,
) -> Result<()> {
    let mut length = longest_run;
    loop {
        length = length.min(kept.len()).div_ceil(2);
        let mut at = 0;
        while at < kept.len() {
            run.check()?;
            let rest = [&kept[..at], &kept[kept.len().min(at + length)..]].concat();
            if is_impossible(&rest)? { *kept = rest } else { at += length }
        }
        if length <= 1 {
            return Ok(());
        }
    }
}

/// The tasks that some requirements tie in time, each with a new number. Others can always wait.
fn involved(requirements: &[Requirement]) -> BTreeMap<usize, usize> {
    let tasks = requirements.iter().flat_map(|own| match *own {
        Requirement::Earliest(task) | Requirement::Deadline(task) => [Some(task), None],
        Requirement::Link(link) => [Some(link.before), Some(link.after)],
        Requirement::Capacity(_) => [None; 2],
    });
    let mut places = BTreeMap::from_iter(tasks.flatten().map(|task| (task, 0)));
    places.values_mut().zip(0..).for_each(|(place, number)| *place = number);
    places
}

/// The plan with only these requirements.
fn part(plan: &Plan, requirements: &[Requirement]) -> Plan {
    let places = involved(requirements);
    let bare = |&task: &usize| Task { duration: plan.tasks[task].duration, ..Task::default() };
    let mut part = Plan { tasks: places.keys().map(bare).collect(), ..Plan::default() };
    let mut resources = BTreeMap::new();
    for &requirement in requirements {
        match requirement {
            Requirement::Earliest(task) => {
                part.tasks[places[&task]].earliest = plan.tasks[task].earliest
            }
            Requirement::Deadline(task) => {
                part.tasks[places[&task]].deadline = plan.tasks[task].deadline
            }
            Requirement::Link(link) => {
                part.links.push(Link {
                    before: places[&link.before],
                    after: places[&link.after],
                    ..link
                });
            }
            Requirement::Capacity(resource) => {
                resources.insert(resource, part.resources.len());
                part.resources.push(plan.resources[resource].clone());
            }
        }
    }
    for (own, &task) in part.tasks.iter_mut().zip(places.keys()) {
        let needs = plan.tasks[task].needs.iter();
        own.needs = needs.filter_map(|need| Some((*resources.get(&need.0)?, need.1))).collect();
    }
    part
}

fn oversized(plan: &Plan) -> Option<String> {
    plan.tasks.iter().filter(|task| task.duration > 0).find_map(|task| {
        let need = task.needs.iter().find(|need| need.1 > plan.resources[need.0].capacity)?;
        let resource = &plan.resources[need.0];
        let [wanted, most] = [need.1, resource.capacity].map(|own| number(resource.amount(own)));
        Some(format!(
            "{} needs {wanted} of `{}`, whose capacity is {most}.",
            task.title(),
            resource.name
        ))
    })
}

fn sentence(plan: &Plan, requirement: Requirement, involved: &BTreeMap<usize, usize>) -> String {
    let calendar = &plan.calendar;
    let length = |ticks| calendar.length(calendar.number(ticks));
    let timed = |task: usize| {
        format!("{} (takes {})", plan.tasks[task].title(), length(plan.tasks[task].duration))
    };
    match requirement {
        Requirement::Earliest(task) => {
            let task = &plan.tasks[task];
            let time = || format!("time {}", calendar.number(task.earliest));
            format!(
                "{} cannot start before {}.",
                task.title(),
                calendar.date(task.earliest, false).unwrap_or_else(time)
            )
        }
        Requirement::Deadline(task) => {
            let deadline = plan.tasks[task].deadline.unwrap_or_default();
            let typed = plan.tasks[task].typed_deadline.as_ref();
            let typed = typed
                .map_or(String::new(), |own| format!(", the last working time before `{own}`"));
            let when = match calendar.date(deadline, true).zip(calendar.date(0, false)) {
                Some((date, start)) => format!("by {date}{typed}; work begins on {start}"),
                None => format!("by time {}", calendar.number(deadline)),
            };
            format!("{} must finish {when}.", timed(task))
        }
        Requirement::Link(Link { before, after, ends, lag }) => {
            let (other, own) = match ends {
                [End::Finish, End::Start] => ("finishes", "start"),
                [End::Finish, End::Finish] => ("finishes", "finish"),
                [End::Start, End::Start] => ("starts", "start"),
                [End::Start, End::Finish] => ("starts", "finish"),
            };
            let lag = match lag {
                0 => String::new(),
                ..0 => format!("{} before ", length(-lag)),
                _ => format!("{} after ", length(lag)),
            };
            format!(
                "{} cannot {own} until {lag}{} {other}.",
                plan.tasks[after].title(),
                timed(before)
            )
        }
        Requirement::Capacity(at) => {
            let resource = &plan.resources[at];
            let users = involved.keys().filter_map(|&task| {
                let task = &plan.tasks[task];
                let amount = task.needs.iter().find(|need| need.0 == at)?.1;
                Some(match amount == resource.capacity {
                    true => task.title(),
                    false => format!("{} ({})", task.title(), number(resource.amount(amount))),
                })
            });
            let (users, most) =
                (listed(Vec::from_iter(users).into_iter()), resource.amount(resource.capacity));
            format!(
                "`{}` has a capacity of {}, and is needed by {users}.",
                resource.name,
                number(most)
            )
        }
    }
}
