//! A scheduling problem as it was read, and the checker that every schedule must pass.

use super::calendar::Calendar;

/// A moment or a length of time, in ticks of the plan's calendar.
pub(crate) type Time = i64;

/// No schedule may need more ticks, so that sums of two times fit the solvers' 32 bits.
pub(crate) const MOST_TICKS: Time = 1_000_000_000;

/// Tasks that follow one another and share resources, to be finished as soon as possible.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub(crate) tasks: Vec<Task>,
    pub(crate) links: Vec<Link>,
    pub(crate) resources: Vec<Resource>,
    pub(crate) calendar: Calendar,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Task {
    pub name: String,
    pub id: Option<String>,
    /// In a job shop, its job, counted from 1.
    pub job: Option<usize>,
    pub duration: Time,
    pub earliest: Time,
    pub deadline: Option<Time>,
    /// The deadline as it was typed, if that is outside working time.
    pub typed_deadline: Option<String>,
    /// Each resource that it holds from start to finish, once, with the amount.
    pub needs: Vec<(usize, i64)>,
}

/// One end of the task `after` comes at least `lag` later than one end of the task `before`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub before: usize,
    pub after: usize,
    pub ends: [End; 2],
    pub lag: Time,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum End {
    Start,
    Finish,
}

#[derive(Debug, Clone)]
pub(crate) struct Resource {
    pub name: String,
    pub capacity: i64,
    /// What an amount of 1 is in the planner's numbers.
    pub portion: f64,
}

impl Resource {
    /// An amount in the planner's numbers.
    pub fn amount(&self, portions: i64) -> f64 {
        portions as f64 * self.portion
    }
}

impl Task {
    /// What to call it in a sentence.
    pub fn title(&self) -> String {
        match &self.id {
            Some(id) if *id != self.name => format!("`{}` [{id}]", self.name),
            _ => format!("`{}`", self.name),
        }
    }

    pub fn offset(&self, end: End) -> Time {
        if end == End::Finish { self.duration } else { 0 }
    }
}

impl Plan {
    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.tasks.len()
    }

    /// If there is any schedule, there is one that ends by this time.
    pub(crate) fn horizon(&self) -> Time {
        let mut lags = vec![0; self.tasks.len()];
        self.links.iter().for_each(|link| lags[link.before] = link.lag.max(lags[link.before]));
        let latest = self.tasks.iter().map(|task| task.earliest).max().unwrap_or(0);
        self.tasks.iter().map(|task| task.duration).chain(lags).fold(latest, Time::saturating_add)
    }

    pub(crate) fn makespan(&self, starts: &[Time]) -> Time {
        self.tasks.iter().zip(starts).map(|(task, start)| start + task.duration).max().unwrap_or(0)
    }

    /// Says what a schedule breaks, if anything. It shares nothing with the searches.
    pub(crate) fn check(&self, starts: &[Time]) -> Result<(), String> {
        if starts.len() != self.tasks.len() {
            return Err("it has the wrong number of tasks".into());
        }
        let mut changes = Vec::new();
        for (task, &start) in self.tasks.iter().zip(starts) {
            let finish = start + task.duration;
            if start < task.earliest.max(0) || task.deadline.is_some_and(|due| finish > due) {
                return Err(format!("`{}` is outside its window", task.name));
            }
            for &(resource, amount) in &task.needs {
                changes.extend([(resource, start, amount), (resource, finish, -amount)]);
            }
        }
        for &Link { before, after, ends, lag } in &self.links {
            let moment = |task: usize, end| starts[task] + self.tasks[task].offset(end);
            if moment(before, ends[0]) + lag > moment(after, ends[1]) {
                return Err(format!("`{}` is too early", self.tasks[after].name));
            }
        }
        // At any moment, what is given back sorts before what is taken.
        changes.sort_unstable();
        let mut held = 0;
        for (resource, _, change) in changes {
            held += change;
            if held > self.resources[resource].capacity {
                return Err(format!("`{}` is overloaded", self.resources[resource].name));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checker_finds_each_kind_of_fault() {
        let task =
            |name: &str, needs| Task { name: name.into(), duration: 2, needs, ..Task::default() };
        let plan = Plan {
            tasks: vec![
                Task { earliest: 1, ..task("a", vec![(0, 2)]) },
                task("b", vec![(0, 2)]),
                Task { deadline: Some(9), ..task("c", vec![(0, 1)]) },
            ],
            links: vec![Link { before: 0, after: 2, ends: [End::Finish, End::Start], lag: 1 }],
            resources: vec![Resource { name: "crew".into(), capacity: 3, portion: 1.0 }],
            ..Plan::default()
        };
        assert_eq!(plan.check(&[1, 3, 4]), Ok(()));
        assert_eq!(plan.check(&[0, 3, 4]).unwrap_err(), "`a` is outside its window");
        assert_eq!(plan.check(&[1, 3, 8]).unwrap_err(), "`c` is outside its window");
        assert_eq!(plan.check(&[1, 3, 3]).unwrap_err(), "`c` is too early");
        assert_eq!(plan.check(&[1, 2, 4]).unwrap_err(), "`crew` is overloaded");
        assert!(plan.check(&[1, 3]).is_err());
    }
}
