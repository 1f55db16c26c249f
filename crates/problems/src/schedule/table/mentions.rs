//! How a cell mentions other tasks: `Dig`, `3`, or with a kind and a lag, `3SS+2d`.

use std::collections::HashMap;

use gumption_core::{Result, words::choices};

use super::{
    Role, TableOptions,
    cells::{self, Span},
    columns::Sheet,
};
use crate::schedule::plan::End;

/// A name with commas is looked for across at most this many items.
const MOST_PARTS: usize = 6;
pub const KINDS: [(&str, [End; 2]); 4] = [
    ("fs", [End::Finish, End::Start]),
    ("ss", [End::Start, End::Start]),
    ("ff", [End::Finish, End::Finish]),
    ("sf", [End::Start, End::Finish]),
];

/// The ends that `SS` or `Start to start` joins.
pub fn kind(text: &str) -> Option<[End; 2]> {
    let short = text.to_lowercase().replace("finish", "f").replace("start", "s").replace("to", "");
    let short = short.replace([' ', '-', '_'], "");
    KINDS.iter().find(|own| own.0 == short).map(|own| own.1)
}

/// A wait, as it was written.
#[derive(Debug, Clone, Copy)]
pub enum Lag {
    Time(Span),
    /// Of the earlier task's duration.
    Share(f64),
}

/// The rows that a mention could mean, and any kind and lag that it gives.
pub type Mention<'a> = (&'a [usize], Option<[End; 2]>, Option<Lag>);

pub struct Index<'a> {
    /// IDs as written, names as written, then both without case.
    maps: [HashMap<String, Vec<usize>>; 4],
    pub options: &'a TableOptions,
}

impl<'a> Index<'a> {
    pub fn new(sheet: &Sheet, options: &'a TableOptions) -> Self {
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

    /// Lets rows go by their numbers, unless there are IDs or names that are numbers.
    pub fn number_rows(&mut self, sheet: &Sheet) -> bool {
        let is_number = |name: &String| name.parse::<f64>().is_ok();
        let is_free = sheet.field(Role::Id).is_none() && !self.maps[1].keys().any(is_number);
        if is_free {
            self.maps[2] = (sheet.numbers.iter().zip(0..))
                .map(|(own, row)| (own.to_string(), vec![row]))
                .collect();
        }
        is_free
    }

    pub fn rows(&self, name: &str) -> Option<&[usize]> {
        let (exact, loose) = self.maps.split_at(2);
        let found = exact.iter().find_map(|map| map.get(name.trim()));
        found
            .or_else(|| loose.iter().find_map(|map| map.get(&cells::plain(name))))
            .map(Vec::as_slice)
    }

    fn mention(&self, text: &str) -> Option<Mention<'_>> {
        let with_kind = |text: &str| {
            let (name, letters) = text.split_at_checked(text.len().checked_sub(2)?)?;
            Some((self.rows(name.trim_end_matches([':', ' ']))?, Some(kind(letters)?)))
        };
        let task = |text: &str| Some((self.rows(text)?, None));
        if let Some((rows, ends)) = task(text).or_else(|| with_kind(text)) {
            return Some((rows, ends, None));
        }
        // Primavera writes no plus: `A1000: SS 2`.
        let unsigned = text
            .rmatch_indices(' ')
            .map(|own| own.0)
            .find(|&at| text[..at].contains(':') && with_kind(&text[..at]).is_some());
        let (name, lag) = text.split_at(unsigned.or(text.rfind(['+', '-']))?);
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
    pub fn mentions<'c>(&self, cell: &'c str) -> Result<Vec<(&'c str, Mention<'_>)>, &'c str> {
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

    /// Why an item of a list is not understood.
    pub fn fault(&self, item: &str, place: &str, sheet: &Sheet) -> String {
        let (name, lag) = item.split_at(item.rfind(['+', '-']).unwrap_or(0));
        let is_lag = lag.trim_start_matches(['+', '-', ' ']).starts_with(char::is_numeric)
            && lag.contains(char::is_alphabetic);
        if is_lag && self.mention(name.trim()).is_some() {
            let help = "help: count working time, as in +2d; elapsed time is not supported";
            return format!("`{lag}` {place} is not a lag\n{help}");
        }
        format!("`{item}` {place} is no task of the table\n{}", help(sheet, item))
    }

    /// `A and B`, `A & B`, or `A B`.
    fn loosely_listed<'c>(&self, item: &'c str) -> Option<Vec<(&'c str, Mention<'_>)>> {
        let each =
            |gap| item.split(gap).map(|name| Some((name, self.mention(name.trim())?))).collect();
        [" and ", "&", "+", " "].into_iter().find_map(each)
    }
}

fn help(sheet: &Sheet, name: &str) -> String {
    if sheet.field(Role::Id).is_none() && name.starts_with(|own: char| own.is_ascii_digit()) {
        return "help: to refer to tasks by number, add an ID column or name it with --column id=NAME".into();
    }
    let fields = sheet.all(Role::Id).chain(sheet.all(Role::Task));
    choices(name, &Vec::from_iter(fields.flat_map(|own| own.filled().map(|cell| cell.1))))
}
