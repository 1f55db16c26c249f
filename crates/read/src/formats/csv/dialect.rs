//! Chooses the delimiter and the quoting.
//!
//! `csv-nose` does the sniffing. It always names some delimiter, though, and knows nothing of
//! titles or aligned columns, so it chooses only among those that cut the first rows evenly.

use csv_nose::{Quote, SampleSize, Sniffer};

use super::split::{Dialect, NO_DELIMITER, Splitter};
use crate::{
    cell::{self, Class, Reading},
    chunks::lines,
    formats::Job,
    layout::{Record, SAMPLE_ROWS, commonest},
    names::loose,
};

const SNIFFED_LINES: usize = 30;

/// The first rows of some text, and how they took to a dialect.
pub(super) struct Sample {
    pub rows: Vec<Record>,
    /// The fields whose quotes made no sense.
    faults: usize,
}

impl Sample {
    pub fn of(dialect: Dialect, text: &str, line: usize) -> Self {
        let mut splitter = Splitter::new(dialect, text, line);
        let (mut rows, mut spans, mut faults) = (Vec::new(), Vec::new(), 0);
        while !splitter.is_done() && rows.len() < SAMPLE_ROWS {
            let line = splitter.line;
            spans.clear();
            if splitter.row(&mut spans).is_err() {
                faults += 1;
                break;
            }
            let cells = spans.iter().map(|&span| cell::trim(&dialect.text(text, span)).to_owned());
            let cells: Vec<_> = cells.collect();
            if cells.iter().any(|cell| !cell.is_empty()) {
                rows.push(Record { line, cells });
            }
        }
        Self { rows, faults: faults + splitter.odd_quotes }
    }

    fn data(&self) -> impl Iterator<Item = &Record> {
        self.rows.iter().filter(|row| row.cells.len() > 1 || !row.cells[0].starts_with(['#', '`']))
    }

    /// The usual number of fields, if above one, and the rows that have it.
    pub fn width(&self) -> Option<(usize, usize)> {
        commonest(self.data().map(|row| row.cells.len()).filter(|&length| length > 1))
    }

    /// The share of rows that have the usual number of fields, or 0 if this is no table.
    fn evenness(&self, delimiter: u8) -> f64 {
        let Some((width, even)) = self.width() else { return 0.0 };
        let rows: Vec<_> = self.data().collect();
        // R leaves row names out of the header.
        let even = even + usize::from(width > 2 && rows[0].cells.len() + 1 == width);
        let share = even as f64 / rows.len() as f64;
        let cells = || rows.iter().flat_map(|row| &row.cells);
        let class = |cell: &str| Reading::of(cell).class;
        let is_table = if delimiter == b' ' {
            // Names, dates and sentences have spaces too.
            let is_one_value = |row: &&Record| class(&row.cells.join(" ")) != Class::Word;
            let numbers = cells().filter(|cell| class(cell) == Class::Number).count();
            share >= 0.8
                && 4 * numbers >= cells().count()
                && rows.iter().take(3).filter(|row| row.cells.len() + 1 >= width).count() > 0
                && (rows[0].cells.len() > 1
                    || rows.get(1).is_some_and(|r| r.line > rows[0].line + 1))
                && !rows.last().is_some_and(is_one_value)
        } else if rows[0].cells.len() == 1 {
            // One name above `1,5` or `Smith, Ann` heads one column; a title heads a header.
            let next = rows[1];
            let is_number = |row: &&Record| class(&row.cells.join(",")) != Class::Word;
            let titled = next.line > rows[0].line + 1 || width > 2 || delimiter != b',';
            let has_values = cells().any(|cell| class(cell) == Class::Number);
            let tail = rows.iter().skip_while(|row| row.cells.len() != width).count();
            even as f64 >= 0.7 * tail as f64
                && (share >= 0.6 || even >= 3)
                && (titled || has_values)
                && !(delimiter == b',' && rows[1..].iter().all(is_number))
        } else {
            true
        };
        if is_table { share } else { 0.0 }
    }
}

pub(super) fn choose(text: &str, told: Option<u8>, job: Job) -> Dialect {
    let head = &text[..lines(text).take(SNIFFED_LINES).map(str::len).sum()];
    let delimiter = told.unwrap_or_else(|| delimiter(text, head, job));
    let mut dialect = Dialect::new(delimiter);
    let is_wrapped =
        |cell: &String| cell.len() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
    let sample = Sample::of(dialect, text, 1);
    let escaping = Dialect { backslash: true, ..dialect };
    if sample.faults > 0 && text.contains("\\\"") && Sample::of(escaping, text, 1).faults == 0 {
        dialect = escaping;
    } else if !text.contains('"')
        && sample.rows.iter().flat_map(|row| &row.cells).any(is_wrapped)
        && sniff(head, Some(delimiter)).is_some_and(|found| found.quote == Quote::Some(b'\''))
    {
        let single = Dialect { quote: b'\'', ..dialect };
        dialect = if Sample::of(single, text, 1).faults == 0 { single } else { dialect };
    }
    Dialect { width: sample.width().map_or(1, |width| width.0), ..dialect }
}

fn sniff(head: &str, delimiter: Option<u8>) -> Option<csv_nose::Dialect> {
    let mut sniffer = Sniffer::new();
    sniffer.sample_size(SampleSize::Records(SNIFFED_LINES));
    if let Some(delimiter) = delimiter {
        sniffer.delimiter(delimiter);
    }
    let head = &head.as_bytes()[..head.len().min(1 << 15)];
    sniffer.sniff_bytes(head).ok().map(|found| found.dialect)
}

fn delimiter(text: &str, head: &str, job: Job) -> u8 {
    let first = loose(lines(text).next().unwrap_or_default().trim().trim_matches('"'));
    if job.expected.is_some_and(|schema| schema.columns.iter().any(|c| loose(&c.name) == first)) {
        return NO_DELIMITER;
    }
    let evenness = |delimiter: u8| match memchr::memchr(delimiter, text.as_bytes()) {
        Some(_) => {
            let dialects =
                [false, true].map(|backslash| Dialect { backslash, ..Dialect::new(delimiter) });
            let tried = dialects.into_iter().take(1 + usize::from(text.contains("\\\"")));
            tried.map(|d| Sample::of(d, text, 1).evenness(delimiter)).fold(0.0, f64::max)
        }
        None => 0.0,
    };
    let scores = [b'\t', b';', b',', b'|'].map(|delimiter| (delimiter, evenness(delimiter)));
    let best = scores.iter().map(|score| score.1).fold(0.0, f64::max);
    if best < 0.8 && evenness(b' ') > best {
        return b' ';
    }
    let even: Vec<_> = scores.iter().filter(|score| score.1 == best).map(|score| score.0).collect();
    match even[..] {
        _ if best == 0.0 => NO_DELIMITER,
        // Decimal commas cut evenly too, and are the reason for the semicolons.
        [only] | [only @ (b'\t' | b';'), b','] => only,
        _ => sniff(head, None)
            .map(|found| found.delimiter)
            .filter(|d| even.contains(d))
            .unwrap_or(even[0]),
    }
}
