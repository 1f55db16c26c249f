//! The links between tasks: predecessors, successors and the steps of a job.

use gumption_core::Result;

use super::{
    Role, TableOptions,
    cells::{self, Span},
    columns::Sheet,
    mentions::{Index, KINDS, Lag, kind},
    outline::Outline,
};
use crate::schedule::plan::{End, Link};

/// A link whose lag is still as it was written, in the row given.
#[derive(Debug, Clone, Copy)]
pub struct Written {
    pub link: Link,
    pub lag: Option<Lag>,
    pub row: usize,
}

pub fn read(
    sheet: &Sheet,
    outline: &Outline,
    options: &TableOptions,
    notes: &mut Vec<String>,
) -> Result<Vec<Written>> {
    let mut index = Index::new(sheet, options);
    let mut links = listed(sheet, &index);
    if links.is_err() && index.number_rows(sheet) {
        links = listed(sheet, &index);
        notes.push("there is no ID column, so numbers refer to rows, of which the first below the header is 1".into());
    }
    Ok([within_jobs(sheet, outline)?, links?].concat())
}

fn listed(sheet: &Sheet, index: &Index) -> Result<Vec<Written>> {
    let mut links = Vec::new();
    for row in 0..sheet.rows() {
        let [before, after] =
            [Role::Predecessors, Role::Successors].map(|role| mentioned(sheet, index, role, row));
        let (mut before, mut after) = (before?, after?);
        let described =
            if sheet.field(Role::Predecessors).is_some() { &mut before } else { &mut after };
        add_kinds(sheet, row, described)?;
        add_lags(sheet, index.options, row, &mut before)?;
        for (others, is_before) in [(before, true), (after, false)] {
            for Other { task, ends, lag } in others {
                let (before, after) = if is_before { (task, row) } else { (row, task) };
                let ends = ends.unwrap_or(KINDS[0].1);
                links.push(Written { link: Link { before, after, ends, lag: 0 }, lag, row });
            }
        }
    }
    Ok(links)
}

/// A task that a row mentions.
struct Other {
    task: usize,
    ends: Option<[End; 2]>,
    lag: Option<Lag>,
}

fn mentioned(sheet: &Sheet, index: &Index, role: Role, row: usize) -> Result<Vec<Other>> {
    let mut others = Vec::new();
    for field in sheet.all(role) {
        let cell = &field.cells[row];
        // Some tables write a zero for no predecessor.
        if cells::is_blank(cell) || cells::plain(cell) == "0" && index.rows(cell).is_none() {
            continue;
        }
        let place = format!("in column `{}`", field.name);
        let mentions = index
            .mentions(cell)
            .map_err(|item| sheet.error(row, index.fault(item, &place, sheet)))?;
        for (name, (rows, ends, lag)) in mentions {
            let &[task] = rows else {
                let (first, second) = (sheet.numbers[rows[0]], sheet.numbers[rows[1]]);
                let help = "help: give each task a name or an ID of its own";
                return Err(sheet.error(
                    row,
                    format!("`{name}` {place} could be row {first} or row {second}\n{help}"),
                ));
            };
            if task == row {
                return Err(sheet.error(row, format!("`{name}` {place} is this task itself")));
            }
            others.push(Other { task, ends, lag });
        }
    }
    Ok(others)
}

/// A cell's item for each of `count` links, if it has one for all or one for each.
fn for_each_link(cell: &str, count: usize) -> Option<Vec<&str>> {
    let items = Vec::from_iter(cells::items(cell).into_iter().map(|own| &cell[own]));
    if items.len() == 1 {
        Some(items.repeat(count))
    } else {
        (items.len() == count).then_some(items)
    }
}

fn add_kinds(sheet: &Sheet, row: usize, others: &mut [Other]) -> Result<()> {
    let Some(cell) = sheet.cell(Role::Link, row).filter(|_| !others.is_empty()) else {
        return Ok(());
    };
    let kinds: Option<Vec<_>> =
        for_each_link(cell, others.len()).and_then(|own| own.into_iter().map(kind).collect());
    let kinds = kinds.ok_or_else(|| {
        sheet.error(row, format!("`{cell}` is not one of FS, SS, FF and SF, or one for each link"))
    })?;
    others.iter_mut().zip(kinds).for_each(|(other, ends)| other.ends = other.ends.or(Some(ends)));
    Ok(())
}

/// Shares out a list of lags. A single one is left to the reader of times.
fn add_lags(sheet: &Sheet, options: &TableOptions, row: usize, others: &mut [Other]) -> Result<()> {
    let Some(cell) = sheet.cell(Role::Lag, row).filter(|_| others.len() > 1) else { return Ok(()) };
    let span = |text: &str| cells::span(text, options.decimal_comma, options.week);
    let lists_by_commas = sheet.all(Role::Predecessors).any(|own| own.cells[row].contains(','));
    let is_decimal = options.decimal_comma.unwrap_or(!lists_by_commas) && span(cell).is_some();
    if is_decimal || cells::items(cell).len() == 1 {
        return Ok(());
    }
    let spans: Option<Vec<_>> =
        for_each_link(cell, others.len()).and_then(|own| own.into_iter().map(span).collect());
    let spans = spans.ok_or_else(|| {
        sheet.error(row, format!("`{cell}` is not one lag, or one for each predecessor"))
    })?;
    let unit = sheet.field(Role::Lag).and_then(|own| own.unit);
    for (other, span) in others.iter_mut().zip(spans) {
        other.lag.get_or_insert(Lag::Time(Span { unit: span.unit.or(unit), ..span }));
    }
    Ok(())
}

/// The steps of a job follow their numbers, or names that are all numbers, or else their rows.
fn within_jobs(sheet: &Sheet, outline: &Outline) -> Result<Vec<Written>> {
    let jobs =
        sheet.all(Role::Job).flat_map(|own| own.filled()).filter(|own| !outline.is_summary(own.0));
    let mut steps = Vec::from_iter(jobs.map(|(row, job)| (row, cells::plain(job))));
    let role = if sheet.field(Role::Step).is_some() { Role::Step } else { Role::Task };
    // As names, `1.9` and `1.10` are in order.
    let number = |row| {
        let cell = sheet.cell(role, row).filter(|own| role == Role::Step || !own.contains('.'))?;
        cell.parse::<f64>().ok()
    };
    match steps.iter().find(|step| number(step.0).is_none()) {
        Some(step) if role == Role::Step => {
            return Err(sheet.error(step.0, "the step has no number"));
        }
        Some(_) => {}
        None => {
            let place = |row| number(row).unwrap_or_default();
            steps.sort_by(|a, b| place(a.0).total_cmp(&place(b.0)));
        }
    }
    steps.sort_by(|a, b| a.1.cmp(&b.1));
    let pairs = steps.windows(2).filter(|pair| pair[0].1 == pair[1].1);
    let link = |before, after| Link { before, after, ends: KINDS[0].1, lag: 0 };
    Ok(pairs
        .map(|pair| Written { link: link(pair[0].0, pair[1].0), lag: None, row: pair[1].0 })
        .collect())
}
