//! A solved plan, in the planner's own names and units.

use std::{collections::HashMap, fmt};

use gumption_constraint::Status;
use gumption_core::{
    Error, Result, Run,
    words::{counted, number, percent},
};
use gumption_table::Column;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{
    calendar::{Calendar, Unit},
    conflict::{self, Conflict},
    plan::{Plan, Time},
    search::{Found, Goal, search},
};
use crate::{Number, Step};

/// The result of [`Plan::solve`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Schedule {
    /// `Solved` means that the run ended before the schedule was proved the shortest.
    pub status: Status,
    /// The makespan: when the last task finishes.
    pub objective: Option<Number>,
    /// No schedule finishes sooner.
    pub bound: Option<Number>,
    /// The unit of all times, if the plan has one.
    pub unit: Option<&'static str>,
    /// How it was searched.
    pub method: &'static str,
    /// The tasks, in the order of the file; none if there is no schedule.
    pub tasks: Vec<Placed>,
    /// Why the plan cannot be met.
    pub conflict: Option<Conflict>,
    /// Each better schedule and bound.
    pub course: Vec<Step>,
    /// What the times mean.
    #[serde(skip)]
    pub calendar: Calendar,
    /// Each resource's name and capacity.
    #[serde(skip)]
    pub resources: Vec<(String, f64)>,
}

/// A task in a schedule.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Placed {
    /// Its ID, if the table has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// Its name.
    pub task: String,
    /// In a job shop, its job, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<usize>,
    /// When it starts, counted from 0.
    pub start: Number,
    /// When it finishes.
    pub finish: Number,
    /// Its first day, if the plan has dates, with the time unless all tasks take whole days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_date: Option<String>,
    /// Its last day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_date: Option<String>,
    /// What it holds, as a table would list it.
    pub resources: String,
    /// Whether a chain of tasks without a gap leads from it to the end, by links or shared resources.
    pub critical: bool,
    /// Its earliest start and its deadline.
    #[serde(skip)]
    pub window: [Option<Number>; 2],
    /// Each resource's place in [`Schedule::resources`], and the amount.
    #[serde(skip)]
    pub needs: Vec<(usize, f64)>,
}

impl Plan {
    /// Finds the shortest schedule, or the requirements that rule out any, on as many threads as
    /// the current rayon pool has. `improved` hears of each better schedule and bound.
    pub fn solve(&self, run: &Run, improved: impl Fn(&Step) + Sync) -> Result<Schedule> {
        let found = match search(self, Goal::Shortest, rayon::current_num_threads(), run, &improved)
        {
            Err(Error::Stopped) => Found::without_search(Status::Stopped),
            other => other?,
        };
        let (calendar, is_impossible) = (self.calendar, found.status == Status::Impossible);
        let resources =
            self.resources.iter().map(|own| (own.name.clone(), own.amount(own.capacity)));
        Ok(Schedule {
            status: found.status,
            objective: found.starts.as_ref().map(|starts| calendar.number(self.makespan(starts))),
            bound: (!is_impossible).then(|| calendar.number(found.bound)),
            unit: calendar.unit.map(Unit::name),
            method: found.method,
            tasks: found.starts.map(|starts| self.placed(&starts)).unwrap_or_default(),
            conflict: is_impossible.then(|| conflict::explain(self, run)).transpose()?,
            course: found.course,
            calendar,
            resources: resources.collect(),
        })
    }

    fn placed(&self, starts: &[Time]) -> Vec<Placed> {
        let (calendar, all) = (&self.calendar, self.tasks.iter().zip(starts));
        let placed = all.zip(self.critical(starts)).map(|((task, &start), critical)| {
            let needs = task.needs.iter().map(|&(at, own)| (at, self.resources[at].amount(own)));
            let listed = needs.clone().map(|(at, amount)| match amount == 1.0 {
                true => self.resources[at].name.clone(),
                false => format!("{}: {}", self.resources[at].name, number(amount)),
            });
            // A milestone is dated by what leads to it: earlier work, or its own earliest start.
            let is_closing = start > task.earliest;
            Placed {
                id: task.id.clone(),
                task: task.name.clone(),
                job: task.job,
                start: calendar.number(start),
                finish: calendar.number(start + task.duration),
                start_date: calendar.date(start, task.duration == 0 && is_closing),
                finish_date: calendar.date(start + task.duration, task.duration > 0 || is_closing),
                resources: Vec::from_iter(listed).join(", "),
                critical,
                window: [Some(task.earliest).filter(|&own| own > 0), task.deadline]
                    .map(|own| own.map(|own| calendar.number(own))),
                needs: needs.collect(),
            }
        });
        placed.collect()
    }

    fn critical(&self, starts: &[Time]) -> Vec<bool> {
        let moment = |task: usize, end| starts[task] + self.tasks[task].offset(end);
        let mut causes = vec![Vec::new(); starts.len()];
        for link in &self.links {
            if moment(link.before, link.ends[0]) + link.lag == moment(link.after, link.ends[1]) {
                causes[link.after].push(link.before);
            }
        }
        let held = |task: usize| {
            self.tasks[task].needs.iter().filter(move |_| self.tasks[task].duration > 0)
        };
        let finish = |task: usize| starts[task] + self.tasks[task].duration;
        let mut freed: HashMap<_, Vec<usize>> = HashMap::new();
        for task in 0..starts.len() {
            held(task).for_each(|need| freed.entry((need.0, finish(task))).or_default().push(task));
        }
        let (end, mut is_critical) = (self.makespan(starts), vec![false; starts.len()]);
        let mut open = Vec::from_iter((0..starts.len()).filter(|&task| finish(task) == end));
        while let Some(task) = open.pop() {
            if std::mem::replace(&mut is_critical[task], true) {
                continue;
            }
            // Resources have delayed only a task that nothing else holds where it is.
            if causes[task].is_empty() && starts[task] > self.tasks[task].earliest {
                open.extend(
                    held(task).filter_map(|need| freed.remove(&(need.0, starts[task]))).flatten(),
                );
            }
            open.append(&mut causes[task]);
        }
        is_critical
    }
}

impl Schedule {
    /// The tasks as a table, in the order of the file.
    pub fn columns(&self) -> Vec<Column> {
        let texts = |name: &str, cell: fn(&Placed) -> Option<&str>| {
            let cells: Option<Vec<&str>> = self.tasks.iter().map(cell).collect();
            cells
                .filter(|cells| cells.iter().any(|cell| !cell.is_empty()))
                .map(|cells| Column::texts(name, cells))
        };
        let numbers = |name: &str, cell: fn(&Placed) -> Option<f64>| {
            let cells: Option<_> = self.tasks.iter().map(cell).collect();
            cells.map(|cells| Column::numbers(name, cells))
        };
        let columns = [
            texts("id", |own| Some(own.id.as_deref().unwrap_or_default())),
            texts("task", |own| Some(&own.task)),
            numbers("job", |own| own.job.map(|job| job as f64)),
            numbers("start", |own| Some(own.start.0)),
            numbers("finish", |own| Some(own.finish.0)),
            texts("start_date", |own| own.start_date.as_deref()),
            texts("finish_date", |own| own.finish_date.as_deref()),
            texts("resources", |own| Some(&own.resources)),
            texts("critical", |own| Some(if own.critical { "yes" } else { "no" })),
        ];
        columns.into_iter().flatten().collect()
    }

    /// The outcome in a sentence or two.
    pub fn verdict(&self) -> String {
        let Some((objective, bound)) = self.objective.zip(self.bound) else {
            return match self.status {
                Status::Impossible => "impossible: the plan cannot be met.".into(),
                _ => "stopped: there is neither a schedule nor a proof that none exists.".into(),
            };
        };
        let last = self.tasks.iter().filter_map(|own| own.finish_date.as_ref()).max();
        let proof = match self.status {
            Status::Optimal => "No schedule is shorter.".into(),
            _ => format!(
                "Stopped before a proof: the shortest is at least {}, at most {} less.",
                self.calendar.length(bound),
                percent(1.0 - bound.0 / objective.0)
            ),
        };
        format!(
            "{}: makespan {}{} for {}. {proof}",
            self.status,
            self.calendar.length(objective),
            last.map_or(String::new(), |date| format!(", ending {date},")),
            counted(self.tasks.len(), "task"),
        )
    }

    /// A header, and a row of text for each task, in order of time.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let mut order = Vec::from_iter(0..self.tasks.len());
        let times = |at: usize| [self.tasks[at].start, self.tasks[at].finish];
        order.sort_by(|&a, &b| times(a).partial_cmp(&times(b)).unwrap_or(a.cmp(&b)));
        let mut rows = vec![Vec::new(); order.len() + 1];
        for column in self.columns() {
            let mut cells = column.written(number);
            rows[0].push(column.name.replace('_', " "));
            rows[1..]
                .iter_mut()
                .zip(&order)
                .for_each(|(row, &at)| row.push(std::mem::take(&mut cells[at])));
        }
        rows
    }
}

/// A job shop gets a line of starts for each job, and any other plan a line for each task.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(conflict) = &self.conflict {
            return write!(f, "{}\n{conflict}", self.verdict());
        }
        let rows = match self.tasks.first().map(|own| own.job) {
            None => return f.write_str(&self.verdict()),
            Some(None) => self.rows(),
            Some(Some(_)) => {
                Vec::from_iter(self.tasks.chunk_by(|a, b| a.job == b.job).map(|job| {
                    let name = format!("job {} starts", job[0].job.unwrap_or_default());
                    [name].into_iter().chain(job.iter().map(|own| own.start.to_string())).collect()
                }))
            }
        };
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for (at, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[at] = cell.width().max(widths[at]);
        }
        for row in &rows {
            let padded = |(cell, width): (&String, &usize)| {
                cell.clone() + &" ".repeat(width + 2 - cell.width())
            };
            writeln!(f, "{}", String::from_iter(row.iter().zip(&widths).map(padded)).trim_end())?;
        }
        write!(f, "\n{}\nMethod: {}.", self.verdict(), self.method)
    }
}
