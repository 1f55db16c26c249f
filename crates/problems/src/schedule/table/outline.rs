//! Summary rows, which are no work themselves but pass their links and dates on to their tasks.

use std::collections::{HashMap, HashSet};

use gumption_core::{Result, ensure, words::listed};

use super::{
    Role, TableOptions, cells,
    columns::{Field, Sheet},
    links::Written,
    mentions::Lag,
};
use crate::schedule::plan::{End, Link, MOST_TICKS, Plan};

/// A link between two summaries joins each task of one to each task of the other.
const MOST_LINKS: usize = 5_000_000;
const DEEPEST: usize = 100;
const TURN_OFF: &str = "--column outline= takes every row as a task";

pub struct Outline {
    /// The tasks beneath each row, at any depth and in order. Only a summary has any.
    beneath: Vec<Vec<usize>>,
}

fn parents_by_level(field: &Field, sheet: &Sheet) -> Result<Vec<Option<usize>>> {
    let mut open = Vec::<(u32, usize)>::new();
    let parent = |(row, cell): (usize, &String)| {
        let level = cells::plain(cell).parse().map_err(|_| {
            sheet.error(
                row,
                format!("`{cell}` in column `{}` is not a level\nhelp: {TURN_OFF}", field.name),
            )
        })?;
        open.truncate(open.partition_point(|own| own.0 < level));
        let parent = open.last().map(|own| own.1);
        open.push((level, row));
        Ok(parent)
    };
    field.cells.iter().enumerate().map(parent).collect()
}

fn parents_by_code(field: &Field) -> Vec<Option<usize>> {
    let rows =
        HashMap::<_, _>::from_iter(field.filled().map(|(row, own)| (cells::plain(own), row)));
    let parent =
        |code: String| code.rmatch_indices('.').find_map(|(at, _)| rows.get(&code[..at]).copied());
    field.cells.iter().map(|own| parent(cells::plain(own))).collect()
}

impl Outline {
    pub fn read(sheet: &Sheet, options: &TableOptions) -> Result<Self> {
        let is_told = options.columns.iter().any(|told| told.0 == Role::Outline);
        let are_levels = |field: &Field| {
            let codes = Vec::from_iter(field.filled().map(|own| cells::plain(own.1)));
            let repeats = HashSet::<_>::from_iter(&codes).len() < codes.len();
            !codes.is_empty()
                && codes.iter().all(|own| !own.contains('.'))
                && (field.stem.contains("level") || is_told && repeats)
        };
        let parents = match (sheet.field(Role::Outline), sheet.field(Role::Id).filter(|_| !is_told))
        {
            (Some(field), _) if are_levels(field) => parents_by_level(field, sheet)?,
            (Some(field), _) | (None, Some(field)) => parents_by_code(field),
            (None, None) => Vec::new(),
        };
        let summaries = HashSet::<&usize>::from_iter(parents.iter().flatten());
        let mut beneath = vec![Vec::new(); sheet.rows()];
        for row in (0..parents.len()).filter(|row| !summaries.contains(row)) {
            for (depth, above) in
                std::iter::successors(parents[row], |&own| parents[own]).enumerate()
            {
                if depth == DEEPEST {
                    return Err(
                        sheet.error(row, format!("it is under more than {DEEPEST} summaries"))
                    );
                }
                beneath[above].push(row);
            }
        }
        Ok(Self { beneath })
    }

    pub fn is_summary(&self, row: usize) -> bool {
        !self.beneath[row].is_empty()
    }

    fn tasks<'a>(&'a self, row: &'a usize) -> &'a [usize] {
        if self.is_summary(*row) { &self.beneath[*row] } else { std::slice::from_ref(row) }
    }

    /// Refuses what cannot be said of each of a summary's tasks in turn.
    fn check(&self, sheet: &Sheet, links: &[Written], plan: &Plan) -> Result<()> {
        let mut count = 0;
        for Written { link: Link { before, after, ends, .. }, lag, row } in links {
            let [first, second] = [*before, *after].map(|own| self.is_summary(own));
            let [earlier, later] = [before, after].map(|own| self.tasks(own));
            count += earlier.len() * later.len();
            let cause = if first && ends[0] == End::Start || second && ends[1] == End::Finish {
                "a link can only lead from a summary's finish or to its start"
            } else if first && matches!(lag, Some(Lag::Share(_))) {
                "a lag cannot be a percentage of a summary"
            } else if (first || second) && count > MOST_LINKS {
                "the summaries' links come to millions of links between tasks"
            } else if (first || second)
                && earlier.iter().any(|own| later.binary_search(own).is_ok())
            {
                "a summary cannot be linked to one of its own tasks"
            } else {
                continue;
            };
            return Err(sheet.error(*row, format!("{cause}\nhelp: link tasks instead; {TURN_OFF}")));
        }
        match (0..sheet.rows())
            .find(|&row| self.is_summary(row) && !plan.tasks[row].needs.is_empty())
        {
            Some(row) => Err(sheet.error(
                row,
                format!(
                    "a summary cannot hold resources\nhelp: give them to its tasks; {TURN_OFF}"
                ),
            )),
            None => Ok(()),
        }
    }

    /// Takes the summaries out of a plan that has a task for each row, and says which they were.
    pub fn dissolve(
        &self,
        sheet: &Sheet,
        links: &[Written],
        plan: &mut Plan,
    ) -> Result<Option<String>> {
        let (summaries, kept): (Vec<_>, Vec<_>) =
            (0..sheet.rows()).partition(|&row| self.is_summary(row));
        if summaries.is_empty() {
            return Ok(None);
        }
        self.check(sheet, links, plan)?;
        for &row in &summaries {
            let summary = plan.tasks[row].clone();
            for &own in &self.beneath[row] {
                let task = &mut plan.tasks[own];
                task.earliest = task.earliest.max(summary.earliest);
                if summary.deadline.is_some_and(|due| task.deadline.is_none_or(|own| due < own)) {
                    task.deadline = summary.deadline;
                    task.typed_deadline.clone_from(&summary.typed_deadline);
                }
            }
        }
        let place = |row: &usize| kept.partition_point(|own| own < row);
        for link in std::mem::take(&mut plan.links) {
            for before in self.tasks(&link.before).iter().map(place) {
                let afters = self.tasks(&link.after).iter().map(place);
                plan.links.extend(afters.map(|after| Link { before, after, ..link }));
            }
        }
        let names = listed(summaries.iter().map(|&row| plan.tasks[row].title()));
        plan.tasks = kept.iter().map(|&row| std::mem::take(&mut plan.tasks[row])).collect();
        ensure!(
            plan.horizon() <= MOST_TICKS,
            Unsupported,
            "{}: the plan is too long to be counted",
            sheet.file
        );
        Ok(Some(format!(
            "taken as summaries, whose links and dates bind the tasks beneath them: {names}; {TURN_OFF}"
        )))
    }
}
