//! Decides what a column holds, from all of its cells and its name.

use std::hash::{BuildHasher, Hash};

use foldhash::{HashSet, quality::FixedState};
use gumption_table::Kind;

use super::{Naming, Setting, Typist, survey::Survey};
use crate::{
    block::{Raw, label_of},
    cell::{self, Class, Trait, truth},
    names,
    note::{Note, Topic, shown},
};

/// No more distinct values than this may be a scale, such as `1`, `2`, `3+`.
const FEW_LEVELS: usize = 12;
/// No more distinct words than this, among many numbers, are remarks such as `<0.5` or `refused`.
const FEW_REMARKS: usize = 5;
/// Among fewer cells than this, being all different proves nothing.
const ENOUGH_CELLS: usize = 20;

pub(super) fn kind(typist: &mut Typist, raw: &Raw, survey: &Survey, setting: &Setting) -> Kind {
    match raw.declared {
        Some(Kind::Category) if is_boolean(raw, survey) => return Kind::Boolean,
        Some(kind) => return kind,
        None if raw.sparse.is_some() => return Kind::Number,
        None => {}
    }
    let numbers = survey.plain + survey.of_class(Class::Number);
    let (dates, words) = (survey.of_class(Class::Date), survey.of_class(Class::Word));
    let all = numbers + dates + words;
    let (class, kind, fitting) = match dates > numbers {
        true => (Class::Date, Kind::Date, dates),
        false => (Class::Number, Kind::Number, numbers),
    };
    let is_stray = |label: &usize| {
        let found = survey.readings[*label].class;
        found != class && !matches!(found, Class::Missing | Class::Placeholder)
    };
    let stray_labels = || (0..survey.readings.len()).filter(is_stray).map(|l| raw.labels.get(l));
    if all == 0 {
        return if survey.of_class(Class::Placeholder) > 0 { Kind::Category } else { Kind::Number };
    }
    if 2 * fitting <= all || are_codes(raw, survey, numbers) {
        return kind_of_labels(typist, raw, survey);
    }
    let strays = all - fitting;
    let is_scale = || {
        let levels = distinct(raw, survey, FEW_LEVELS + 1);
        levels <= FEW_LEVELS && all >= 2 * levels
    };
    if survey.has_unit && is_scale() {
        return Kind::Category;
    }
    let remarks = count_distinct(stray_labels(), FEW_REMARKS + 1);
    let holds = strays <= 1
        || match is_scale() {
            true => 100 * strays < all || (strays == remarks && 5 * strays <= all),
            false => 10 * strays <= all || remarks <= FEW_REMARKS,
        };
    if holds {
        return if kind == Kind::Date { kind } else { kind_of_numbers(typist, raw, survey) };
    }
    let (name, instead) = (&typist.name, kind_of_labels(typist, raw, survey));
    let row = raw.cells.iter().position(|&cell| match label_of(cell) {
        Some(label) => is_stray(&label),
        None => class == Class::Date && !cell.is_nan(),
    });
    let row = row.unwrap_or_default();
    let (line, value) = (setting.lines.line(row), raw.text(raw.cells[row]));
    let message = format!(
        "`{name}` is read as {instead}, because {strays} of its {all} cells are not {kind}s \
         (first on {} {line}: {}); --kind \"{name}={kind}\" reads them as missing",
        setting.unit,
        shown(&value),
    );
    let note = Note::new(Topic::Mixed, message).about(name);
    let value = Some(value.into_owned());
    typist.remarks.push(Note { count: Some(strays), line: Some(line), value, ..note });
    instead
}

fn count_distinct<T: Hash>(items: impl Iterator<Item = T>, most: usize) -> usize {
    // Among 64-bit hashes, a clash is too rare to move a count that is only compared with a share.
    let room = if most == usize::MAX { items.size_hint().1.unwrap_or(0) } else { 0 };
    let mut seen = HashSet::with_capacity_and_hasher(room, Default::default());
    for item in items {
        if seen.insert(FixedState::default().hash_one(item)) && seen.len() == most {
            break;
        }
    }
    seen.len()
}

fn plain_numbers(raw: &Raw) -> impl Iterator<Item = f64> {
    raw.cells.iter().copied().filter(|cell| !cell.is_nan())
}

/// The labels that are not missing, with their numbers of cells.
fn labels<'a>(raw: &'a Raw, survey: &'a Survey) -> impl Iterator<Item = (&'a str, usize)> {
    let all = raw.labels.iter().zip(&survey.counts).zip(&survey.readings);
    all.filter(|(_, r)| r.class != Class::Missing).map(|((text, &count), _)| (text, count as usize))
}

/// The number of different values, which is exact if it is below `most`.
fn distinct(raw: &Raw, survey: &Survey, most: usize) -> usize {
    count_distinct(plain_numbers(raw).take(survey.plain).map(f64::to_bits), most)
        + count_distinct(labels(raw, survey).map(|label| label.0), most)
}

/// Postcodes and long keys are digits, but not quantities.
fn are_codes(raw: &Raw, survey: &Survey, numbers: usize) -> bool {
    50 * survey.cells(|reading| reading.detail == Trait::Code) >= numbers.max(1)
        && plain_numbers(raw).all(|number| number >= 0.0 && number.fract() == 0.0)
}

fn is_boolean(raw: &Raw, survey: &Survey) -> bool {
    // `T` and `N`, or `F` and `Y`, are the initials of something else.
    let all_start = |initials: [char; 4]| {
        let fits = |(text, _): (&str, _)| {
            truth(text).is_some() && (text.len() > 1 || text.starts_with(initials))
        };
        labels(raw, survey).all(fits)
    };
    survey.plain == 0
        && labels(raw, survey).next().is_some()
        && (all_start(['t', 'T', 'f', 'F']) || all_start(['y', 'Y', 'n', 'N']))
}

fn kind_of_labels(typist: &Typist, raw: &Raw, survey: &Survey) -> Kind {
    if is_boolean(raw, survey) {
        return Kind::Boolean;
    }
    let (mut cells, mut gaps, mut letters) = (survey.plain, 0, 0);
    for (text, count) in labels(raw, survey) {
        cells += count;
        gaps += count * memchr::memchr_iter(b' ', text.as_bytes()).count();
        // Chinese and Japanese are written without spaces, at about two letters a word.
        if !text.is_ascii() {
            letters +=
                count * text.chars().filter(|c| ('\u{3040}'..'\u{a000}').contains(c)).count();
        }
    }
    let different = distinct(raw, survey, usize::MAX);
    let varied = 2 * different > cells || (different > 1000 && 10 * different > cells);
    if varied && gaps + letters / 2 >= 4 * cells {
        Kind::Text
    } else if 10 * different >= 9 * cells && (cells >= ENOUGH_CELLS || is_key_name(typist)) {
        Kind::Identifier
    } else {
        Kind::Category
    }
}

fn kind_of_numbers(typist: &Typist, raw: &Raw, survey: &Survey) -> Kind {
    if survey.plain < 2 || survey.plain < survey.of_class(Class::Number) {
        return Kind::Number;
    }
    let counts_rows = |least: usize| {
        let first = raw.cells[0];
        raw.cells.len() >= least
            && (first == 0.0 || first == 1.0)
            && raw.cells.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    };
    let is_whole = || plain_numbers(raw).all(|number| number.fract() == 0.0);
    let is_key = || {
        is_whole() && (counts_rows(2) || 10 * distinct(raw, survey, usize::MAX) >= 9 * survey.plain)
    };
    let identifies = match typist.naming {
        Naming::FirstOfMany => counts_rows(ENOUGH_CELLS),
        // What pandas calls its row labels, which repeat once frames are joined.
        _ if matches!(&*typist.name, "__index_level_0__" | "Unnamed: 0") => is_whole(),
        _ if is_key_name(typist) => is_key(),
        _ => typist.name.to_lowercase().ends_with("id") && counts_rows(ENOUGH_CELLS),
    };
    if identifies {
        Kind::Identifier
    } else if is_date_name(&typist.name) && plain_numbers(raw).all(cell::is_day_number) {
        Kind::Date
    } else {
        Kind::Number
    }
}

fn is_date_name(name: &str) -> bool {
    let words = names::words(name);
    words.iter().any(|word| word == "date") && !words.iter().any(|word| word == "to")
}

/// Whether a name says that its column numbers the rows.
fn is_key_name(typist: &Typist) -> bool {
    let words = names::words(&typist.name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    typist.naming == Naming::Blank
        || matches!(
            words[..],
            ["id", ..]
                | [.., "id" | "uuid" | "guid" | "rowid" | "#"]
                | ["index"
                    | "idx"
                    | "row"
                    | "rownames"
                    | "rownum"
                    | "no"
                    | "nr"
                    | "serial"
                    | "key"]
                | ["unnamed", _]
                | ["index", "level", _]
                | [
                    "row"
                        | "serial"
                        | "s"
                        | "sl"
                        | "sr"
                        | "record"
                        | "case"
                        | "customer"
                        | "account"
                        | "order"
                        | "invoice",
                    "no" | "nr" | "num" | "number" | "index" | "key"
                ]
        )
}
