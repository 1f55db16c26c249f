//! Predecessors and successors: `Dig`, `3`, or with a kind and a lag, `3SS+2d`.

use std::collections::HashMap;

use gumption_core::{Result, words::choices};

use super::{
    Role, TableOptions,
    cells::{self, Span},
    columns::Sheet,
};
use crate::schedule::plan::{End, Link};

/// A name with commas is looked for across at most this many items.
const MOST_PARTS: usize = 6;
const KINDS: [(&str, [End; 2]); 4] = [
    ("fs", [End::Finish, End::Start]),
    ("ss", [End::Start, End::Start]),
    ("ff", [End::Finish, End::Finish]),
    ("sf", [End::Start, End::Finish]),
];

/// A wait, as it was written.
#[derive(Debug, Clone, Copy)]
pub enum Lag {
    Time(Span),
    /// Of the earlier task's duration.
    Share(f64),
}

/// A link whose lag is still as it was written, in the row given.
#[derive(Debug, Clone, Copy)]
pub struct Written {
    pub link: Link,
    pub lag: Option<Lag>,
    pub row: usize,
}

/// The rows that a mention could mean, the ends that it joins, and its lag.
type Mention<'a> = (&'a [usize], [End; 2], Option<Lag>);

struct Index<'a> {
    /// IDs as written, names as written, then both without case.
    maps: [HashMap<String, Vec<usize>>; 4],
    options: &'a TableOptions,
}

impl<'a> Index<'a> {
    fn new(sheet: &Sheet, options: &'a TableOptions) -> Self {
        let map = |role, key: fn(&str) -> String| {
            let mut map: HashMap<_, Vec<_>> = HashMap::new();
            let cells = sheet.field(role).into_iter().flat_map(|own| own.cells.iter().enumerate());
            cells
                .filter(|own| !own.1.is_empty())
                .for_each(|(row, cell)| map.entry(key(cell)).or_default().push(row));
            map
        };
        let (ids, names) = (|key| map(Role::Id, key), |key| map(Role::Task, key));
        Self {
            maps: [
                ids(str::to_owned),
                names(str::to_owned),
                ids(cells::plain),
                names(cells::plain),
            ],
            options,
        }
    }

    fn rows(&self, name: &str) -> Option<&[usize]> {
        let (exact, loose) = self.maps.split_at(2);
        let found = exact.iter().find_map(|map| map.get(name.trim()));
        found
            .or_else(|| loose.iter().find_map(|map| map.get(&cells::plain(name))))
            .map(Vec::as_slice)
    }

    fn mention(&self, text: &str) -> Option<Mention<'_>> {
        let with_kind = |text: &str| {
            let (name, kind) = text.split_at_checked(text.len().checked_sub(2)?)?;
            let ends = KINDS.iter().find(|own| own.0.eq_ignore_ascii_case(kind))?.1;
            Some((self.rows(name)?, ends))
        };
        let task = |text: &str| Some((self.rows(text)?, KINDS[0].1));
        if let Some((rows, ends)) = task(text).or_else(|| with_kind(text)) {
            return Some((rows, ends, None));
        }
        let (name, lag) = text.split_at(text.rfind(['+', '-'])?);
        let span =
            cells::span(lag.trim_end_matches('%'), self.options.decimal_comma, self.options.week)?;
        let is_share = lag.ends_with('%') && span.unit.is_none();
        // Without a kind or a unit, `1-3` and `1+2` are more likely a range and a list.
        let (rows, ends) = with_kind(name.trim())
            .or_else(|| task(name).filter(|_| is_share || span.unit.is_some()))?;
        Some((
            rows,
            ends,
            Some(if is_share { Lag::Share(span.amount / 100.0) } else { Lag::Time(span) }),
        ))
    }

    /// The tasks of a cell, or the item that names none.
    fn mentions<'c>(&self, cell: &'c str) -> Result<Vec<(&'c str, Mention<'_>)>, &'c str> {
        let (items, mut at, mut found) = (cells::items(cell), 0, Vec::new());
        while at < items.len() {
            let joined = |last: usize| &cell[items[at].start..items[last].end];
            let lasts = (at..items.len().min(at + MOST_PARTS)).rev();
            let (last, own) =
                match lasts.filter_map(|last| Some((last, self.mention(joined(last))?))).next() {
                    Some((last, mention)) => (last, vec![(joined(last), mention)]),
                    None => (at, self.loosely_listed(joined(at)).ok_or(joined(at))?),
                };
            found.extend(own);
            at = last + 1;
        }
        Ok(found)
    }

    /// `A and B`, `A & B`, or `A B`.
    fn loosely_listed<'c>(&self, item: &'c str) -> Option<Vec<(&'c str, Mention<'_>)>> {
        let each =
            |gap| item.split(gap).map(|name| Some((name, self.mention(name.trim())?))).collect();
        [" and ", "&", "+", " "].into_iter().find_map(each)
    }
}

pub fn read(sheet: &Sheet, options: &TableOptions) -> Result<Vec<Written>> {
    let (index, mut links) = (Index::new(sheet, options), within_jobs(sheet));
    for field in sheet.all(Role::Predecessors).chain(sheet.all(Role::Successors)) {
        let is_before = field.role == Some(Role::Predecessors);
        for (row, cell) in field.filled() {
            // Some tables write a zero for no predecessor.
            if cells::plain(cell) == "0" && index.rows(cell).is_none() {
                continue;
            }
            let place = format!("in column `{}`", field.name);
            let mentions = index.mentions(cell).map_err(|name| {
                sheet.error(
                    row,
                    format!("`{name}` {place} is no task of the table\n{}", help(sheet, name)),
                )
            })?;
            for (name, (rows, ends, lag)) in mentions {
                let &[other] = rows else {
                    let (first, second) = (rows[0] + 1, rows[1] + 1);
                    let help = "help: give each task a name or an ID of its own";
                    return Err(sheet.error(
                        row,
                        format!("`{name}` {place} could be row {first} or row {second}\n{help}"),
                    ));
                };
                if other == row {
                    return Err(sheet.error(row, format!("`{name}` {place} is this task itself")));
                }
                let (before, after) = if is_before { (other, row) } else { (row, other) };
                links.push(Written { link: Link { before, after, ends, lag: 0 }, lag, row });
            }
        }
    }
    Ok(links)
}

/// The steps of a job follow their numbers, if they all have one, or else their rows.
fn within_jobs(sheet: &Sheet) -> Vec<Written> {
    let mut steps = Vec::from_iter(sheet.all(Role::Job).flat_map(|own| own.filled()));
    let number = |row| sheet.cell(Role::Task, row)?.parse::<u64>().ok();
    let are_numbered = steps.iter().all(|step| number(step.0).is_some());
    steps.sort_by_cached_key(|&(row, job)| {
        (cells::plain(job), number(row).filter(|_| are_numbered))
    });
    let pairs = steps.windows(2).filter(|pair| cells::plain(pair[0].1) == cells::plain(pair[1].1));
    let link = |before, after| Link { before, after, ends: KINDS[0].1, lag: 0 };
    pairs
        .map(|pair| Written { link: link(pair[0].0, pair[1].0), lag: None, row: pair[1].0 })
        .collect()
}

fn help(sheet: &Sheet, name: &str) -> String {
    if sheet.field(Role::Id).is_none() && name.starts_with(|own: char| own.is_ascii_digit()) {
        return "help: to refer to tasks by number, add an ID column or name it with --column id=NAME".into();
    }
    let fields = sheet.all(Role::Id).chain(sheet.all(Role::Task));
    choices(name, &Vec::from_iter(fields.flat_map(|own| own.filled().map(|cell| cell.1))))
}
