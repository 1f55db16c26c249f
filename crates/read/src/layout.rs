//! Finds the table among the rows of a sheet or a delimited file: titles, header, units, totals.

use foldhash::{HashMap, HashSet};

use crate::{
    Note, Topic,
    batches::has_no_names,
    cell::{Class, Reading},
    formats::{Header, Job},
    names::loose,
    note::{Tally, counted},
};

/// The rows that are looked at to find the header.
pub(crate) const SAMPLE_ROWS: usize = 200;
/// The rows that are looked at to find a footer.
pub(crate) const TAIL_ROWS: usize = 40;
const MOST_TITLES: usize = 100;

/// A row that is not blank, with its cells trimmed.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    pub line: usize,
    pub cells: Vec<String>,
}

impl Record {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// The number of cells up to the last that is filled.
    fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn first(&self) -> &str {
        self.filled().next().unwrap_or_default()
    }

    /// Whether it has one filled cell, and that a word.
    fn is_lone_word(&self) -> bool {
        self.filled().count() == 1 && Reading::of(self.first()).class == Class::Word
    }

    fn is_comment(&self, width: usize) -> bool {
        let lone = self.is_lone_word() && (width > 1 || self.first().starts_with("# "));
        self.cell(0).starts_with("```")
            || (self.cell(0).starts_with('#') && (lone || self.cells.len() != width))
    }
}

pub(crate) struct Layout {
    pub header: Header,
    /// The data is whatever starts below this line.
    pub last_line_above: usize,
    pub notes: Vec<Note>,
}

/// The commonest number, and of those the first.
pub(crate) fn commonest(numbers: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut counts = HashMap::<usize, (usize, isize)>::default();
    for (at, number) in numbers.enumerate() {
        counts.entry(number).or_insert((0, -(at as isize))).0 += 1;
    }
    counts.into_iter().max_by_key(|entry| entry.1).map(|(number, (count, _))| (number, count))
}

/// Finds the header among the first rows, of which there must be one.
pub(crate) fn find(rows: &[Record], unit: &'static str, job: Job) -> Layout {
    let lengths = rows.iter().filter(|row| !row.cell(0).starts_with("# ")).map(|r| r.cells.len());
    let width = commonest(lengths.filter(|&length| length > 1)).map_or(1, |found| found.0);
    let searched = if job.options.skip_rows.is_some() { 1 } else { rows.len().min(MOST_TITLES) };
    let recognised = recognise(&rows[..searched], job);
    let top = recognised.unwrap_or_else(|| below_titles(rows, searched, width));
    let (first, below) = (&rows[top], &rows[top + 1..]);
    let named = job.options.header.or(recognised.map(|_| true)).or_else(|| is_header(first, below));
    let named = named.unwrap_or_else(|| !job.expected.is_some_and(has_no_names));

    let mut titles = Tally::default();
    rows[..top].iter().for_each(|row| titles.add(row.line, row.first()));
    let skipped = |count| format!("skipped {} above the table", counted(count, unit));
    let mut notes: Vec<_> = titles.note(Topic::Skipped, unit, skipped).into_iter().collect();
    let mut names =
        if named { first.cells.clone() } else { vec![String::new(); first.cells.len()] };
    let mut data = top + usize::from(named);
    if named {
        if let Some(name) = names[0].strip_prefix("# ").filter(|_| !names[0].contains("# of")) {
            names[0] = name.to_owned();
        }
        if names.len() + 1 == width && has_row_names(below, width) {
            names.insert(0, String::new());
        }
        if is_units(below, job) {
            let mut units = Tally::default();
            units.add(below[0].line, below[0].first());
            let skipped = |_| "skipped a row of units below the header".to_owned();
            notes.extend(units.note(Topic::Skipped, unit, skipped));
            data += 1;
        }
    } else if job.options.header.is_none() && job.expected.is_none() {
        let message = format!(
            "{unit} {} looks like data, so the columns are named `column 1`, `column 2` and so on; \
             --header reads it as their names",
            first.line
        );
        notes.push(Note::new(Topic::Names, message));
    }
    let reach = rows[top..].iter().map(Record::reach).max().unwrap_or(0);
    let margin = names.len().saturating_sub(reach);
    let last_line_above = match named {
        true => rows[data - 1].line,
        false => first.line - 1,
    };
    Layout { header: Header { names, named, margin, ..Header::new(unit) }, last_line_above, notes }
}

/// The first row that has most of a model's names, or is mostly made of them.
fn recognise(rows: &[Record], job: Job) -> Option<usize> {
    let schema = job.expected.filter(|_| job.options.header != Some(false))?;
    let known: HashSet<_> = schema.columns.iter().map(|column| loose(&column.name)).collect();
    let widest = rows.iter().map(|row| row.filled().count()).max()?;
    rows.iter().position(|row| {
        let found: HashSet<_> = row.filled().map(loose).filter(|n| known.contains(n)).collect();
        2 * found.len() > known.len().min(widest)
    })
}

/// The index of the table's first row, be it the header or data.
fn below_titles(rows: &[Record], searched: usize, width: usize) -> usize {
    let later = &rows[rows.len() / 2..];
    let used: Vec<_> =
        (0..width).filter(|&c| later.iter().any(|r| !r.cell(c).is_empty())).collect();
    let mut fullest = 0;
    for (at, row) in rows[..searched].iter().enumerate() {
        let (filled, below) = (row.filled().count(), &rows[at + 1..]);
        let heads_header =
            || below.first().is_some_and(|r| is_header(r, &below[1..]) == Some(true));
        if row.is_comment(width) || (row.cell(0).starts_with("# ") && heads_header()) {
            continue;
        }
        // The column of row labels often has no name.
        if filled > fullest && used.iter().skip(1).all(|&column| !row.cell(column).is_empty()) {
            match is_header(row, below) {
                Some(true) if width > 1 => return at,
                None if width > 1 && 2 * fullest <= filled => return at,
                _ => break,
            }
        }
        fullest = fullest.max(filled);
    }
    let is_title = |at: usize| {
        let (row, next) = (&rows[at], &rows[at + 1]);
        let spaced = next.line > row.line + 1;
        let apart = match width {
            1 => spaced && is_header(next, &rows[at + 2..]) == Some(true),
            _ => spaced || row.cells.len() == 1,
        };
        row.is_comment(width) || (apart && row.is_lone_word())
    };
    (0..searched).find(|&at| at + 1 == rows.len() || !is_title(at)).unwrap_or(0)
}

/// Whether a column of these rows holds numbers or dates.
fn holds_values(rows: &[Record], column: usize) -> bool {
    let mut lead = 0_i32;
    for row in rows.iter().take(30) {
        let reading = Reading::of(row.cell(column));
        lead += i32::from(reading.is_value()) - i32::from(reading.class == Class::Word);
        if lead.abs() == 4 {
            break;
        }
    }
    lead > 0
}

/// Whether a row names the columns of the rows below, if their cells show it.
fn is_header(row: &Record, below: &[Record]) -> Option<bool> {
    let (mut names, mut values, mut repeats) = (0, 0, 0);
    let others = || below.iter().filter(|other| other.cells != row.cells);
    for (column, cell) in row.cells.iter().enumerate() {
        let reading = Reading::of(cell);
        if below.is_empty() || holds_values(below, column) {
            values += usize::from(reading.is_value() && reading.unit == 0);
            names += usize::from(reading.class == Class::Word && !below.is_empty());
        } else if !cell.is_empty() {
            repeats += usize::from(others().any(|other| other.cell(column) == cell));
        }
    }
    if (names > 0 && 4 * names >= values) || is_series(row, below) {
        Some(true)
    } else if values > 0 || 2 * repeats > row.filled().count() {
        Some(false)
    } else {
        None
    }
}

/// Whether a row's numbers are years, dates, wavelengths or positions that head other numbers.
fn is_series(row: &Record, below: &[Record]) -> bool {
    let series = |row: &Record| {
        let readings = row.cells.iter().map(|cell| Reading::of(cell)).filter(Reading::is_value);
        let (classes, numbers): (Vec<_>, Vec<_>) = readings.map(|r| (r.class, r.values[0])).unzip();
        let step = numbers.get(1).map_or(0.0, |second| second - numbers[0]);
        let even = step > 0.0 && numbers.windows(2).all(|pair| pair[1] - pair[0] == step);
        let years = !numbers.is_empty()
            && numbers.iter().all(|n| n.fract() == 0.0 && (1800.0..2200.0).contains(n));
        let dates = !classes.is_empty() && !classes.contains(&Class::Number);
        let positions =
            even && step == 1.0 && numbers[0] == 0.0 && numbers.len() == row.cells.len();
        let alike = numbers.len() >= 2 && (dates || (years && numbers.is_sorted_by(|a, b| a < b)));
        let fractional = numbers.iter().any(|number| number.fract() != 0.0);
        let counts = (positions && numbers.len() >= 3) || (even && numbers.len() >= 5);
        (counts || alike, positions, fractional, years || dates)
    };
    let (sure, positions, ..) = series(row);
    let below: Vec<_> = below.iter().take(5).map(series).collect();
    let unlike = !below.is_empty() && below.iter().all(|&(sure, .., alike)| !sure && !alike);
    unlike && (sure || (positions && below.iter().all(|&(_, _, fractional, _)| fractional)))
}

/// R leaves the column of row names out of the header.
fn has_row_names(rows: &[Record], width: usize) -> bool {
    let labels: HashSet<_> = rows.iter().map(|row| row.cell(0)).collect();
    let counts = rows.iter().zip(1..).all(|(row, number)| row.cell(0).parse() == Ok(number));
    let words = labels.iter().all(|label| Reading::of(label).class == Class::Word);
    // Words could as well be a first column, with a comma left unquoted further on.
    let ends_in_digits = |row: &Record| row.cell(width - 1).bytes().all(|b| b.is_ascii_digit());
    let split_decimals = width == 3 && rows.iter().all(ends_in_digits);
    labels.len() == rows.len()
        && rows.len() > 2
        && rows.iter().any(|row| row.reach() == width)
        && (counts || words)
        && !split_decimals
}

/// Whether the first of these rows has only words where the others have numbers.
fn is_units(rows: &[Record], job: Job) -> bool {
    let [row, below @ ..] = rows else { return false };
    let (mut words, mut dashes, mut elsewhere) = (0, 0, 0);
    for (column, cell) in row.cells.iter().enumerate() {
        match (holds_values(below, column), Reading::of(cell).class) {
            (_, Class::Number | Class::Date) => return false,
            (true, Class::Word) => words += 1,
            (true, Class::Placeholder) => dashes += 1,
            (false, Class::Word) => elsewhere += 1,
            _ => {}
        }
    }
    // A row of new data is owed a prediction, however poor its cells.
    let bracketed = row.filled().any(|cell| cell.starts_with(['(', '[']));
    match job.expected {
        Some(_) => words > 0 && bracketed,
        None => row.cells.len() > 1 && (words >= 2 || (elsewhere == 0 && words + dashes > 0)),
    }
}

/// How many of a file's last rows are totals or remarks, and a note of them.
pub(crate) fn footer(rows: &[Record], width: usize, unit: &str) -> (usize, Option<Note>) {
    let is_total = |at: usize| {
        let row = &rows[at];
        let label = row.first().trim_end_matches(':').to_lowercase();
        let gappy = row.filled().count() < width;
        let column = row.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
        let labelled = match label.as_str() {
            "total" | "totals" | "grand total" | "sum" | "summe" | "gesamt" | "totaal"
            | "totale" => true,
            "average" | "mean" | "subtotal" => gappy || holds_values(&rows[..at], column),
            _ => false,
        };
        labelled
            && at >= 2
            && row.filled().count() > 1
            && row.filled().skip(1).all(|cell| Reading::of(cell).class != Class::Word)
            && rows[..at].iter().all(|above| above.cell(column) != row.first())
    };
    let is_remark = |at: usize| {
        let (row, text) = (&rows[at], rows[at].first().to_lowercase());
        let announced = ["source:", "note:", "notes:"].iter().any(|word| text.starts_with(word));
        let apart = at > 0 && row.line > rows[at - 1].line + 1 && text.contains(' ') && width > 2;
        let short = row.cells.len() == 1 && text.contains(' ');
        row.cell(0).starts_with("```")
            || (width > 1 && row.is_lone_word() && (short || announced || apart))
    };
    // Further lines of a remark need no mark of their own.
    let could_be = |&at: &usize| is_total(at) || is_remark(at) || rows[at].is_lone_word();
    let candidates = (0..rows.len()).rev().take(TAIL_ROWS / 2).take_while(could_be);
    let start = candidates.filter(|&at| is_total(at) || is_remark(at)).last().unwrap_or(rows.len());
    let mut footer = Tally::default();
    rows[start..].iter().for_each(|row| footer.add(row.line, row.first()));
    let skipped =
        |count| format!("skipped {} of totals or remarks below the table", counted(count, unit));
    (footer.count, footer.note(Topic::Skipped, unit, skipped))
}
