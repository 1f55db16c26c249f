//! Columns as rows of CSV or JSON.

use std::{
    fmt::Write as _,
    io::Write,
    ops::Range,
    path::Path,
    time::{Duration, Instant},
};

use gumption::{Column, Error, Kind, Output, Result, Strings, Table, Values};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::{
    args::Common,
    predict::{Csv, note_guarded},
    sink::Sink,
};

/// The cells that one thread turns into text at a time.
const STRETCH: usize = 1 << 15;

/// Tables, one after another, as one CSV file or JSON document.
pub struct Rows {
    sink: Sink,
    /// What the rows are called in JSON.
    key: &'static str,
    json: bool,
    verbatim: bool,
    /// The rows so far, once the opening is written.
    written: Option<usize>,
    guarded: usize,
}

impl Rows {
    pub fn open(
        key: &'static str,
        common: &Common,
        verbatim: bool,
        inputs: &[&Path],
    ) -> Result<Self> {
        Ok(Self {
            sink: Sink::open(common.out.as_deref(), inputs)?,
            key,
            json: common.json,
            verbatim,
            written: None,
            guarded: 0,
        })
    }

    pub fn write(
        &mut self,
        names: &[String],
        kept: Vec<Strings>,
        columns: Vec<Column>,
    ) -> Result<()> {
        let kept = names
            .iter()
            .zip(kept)
            .map(|(name, own)| Column::new(name, Kind::Text, Values::Strings(own)));
        let table = Table::new(kept.chain(columns).collect())
            .map_err(|cause| Error::Usage(format!("with --keep, {cause}")))?;
        let (columns, earlier) = (Vec::from_iter(table.columns()), self.written);
        self.written = Some(earlier.unwrap_or(0) + table.rows());
        if !self.json {
            let sink = &mut self.sink;
            self.guarded +=
                write_csv(&columns, earlier.is_none(), self.verbatim, |bytes| sink.write(bytes))?;
            return Ok(());
        }
        let cells: Vec<Vec<String>> =
            columns.iter().map(|own| own.written(|number| number.to_string())).collect();
        let mut text =
            if earlier.is_none() { format!("{{\"{}\": [", self.key) } else { String::new() };
        for row in 0..table.rows() {
            let cell = |(column, cells): (&Column, &Vec<String>)| match &cells[row] {
                cell if cell.is_empty() => (column.name.clone(), Value::Null),
                cell if column.kind == Kind::Number => {
                    (column.name.clone(), json!(cell.parse::<f64>().ok()))
                }
                cell => (column.name.clone(), json!(cell)),
            };
            let object: Map<_, _> = table.columns().iter().zip(&cells).map(cell).collect();
            let comma = if earlier.unwrap_or(0) + row == 0 { "" } else { "," };
            text += &format!("{comma}\n{}", Value::from(object));
        }
        self.sink.write(text.as_bytes())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.json {
            self.sink.write(b"\n]}\n")?;
        }
        note_guarded(self.guarded);
        self.sink.finish()
    }
}

/// Some rows as CSV, and the number of their cells that were given an apostrophe.
fn render(columns: &[&Column], rows: Range<usize>, verbatim: bool) -> (Vec<u8>, usize) {
    let (mut csv, mut digits, mut whole) = (Csv::new(verbatim), zmij::Buffer::new(), String::new());
    for row in rows {
        for column in columns {
            let number = match &column.values {
                Values::Numbers(numbers) => numbers[row],
                Values::Sparse(own) => {
                    own.rows.binary_search(&(row as u32)).map_or(0.0, |at| own.values[at])
                }
                Values::Levels(levels) => {
                    csv.text(levels.get(row).unwrap_or_default());
                    continue;
                }
                Values::Strings(strings) => {
                    csv.text(strings.get(row));
                    continue;
                }
            };
            match number {
                _ if number.is_nan() => csv.text(""),
                _ if column.kind == Kind::Date => csv.text(&gumption::written_date(number)),
                _ if number.abs() < 1e18 && number as i64 as f64 == number => {
                    whole.clear();
                    _ = write!(whole, "{}", number as i64);
                    csv.text(&whole);
                }
                _ => csv.text(digits.format(number)),
            }
        }
        csv.end_row();
    }
    csv.finish()
}

/// Passes on the columns as CSV, a piece at a time, and returns how many cells were given an apostrophe.
fn write_csv(
    columns: &[&Column],
    with_header: bool,
    verbatim: bool,
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<usize> {
    let mut header = Csv::new(verbatim);
    if with_header {
        columns.iter().for_each(|column| header.text(&column.name));
        header.end_row();
    }
    let (header, mut guarded) = header.finish();
    write(&header)?;
    let (rows, height) =
        (columns.first().map_or(0, |own| own.values.len()), STRETCH.div_ceil(columns.len().max(1)));
    for starts in Vec::from_iter((0..rows).step_by(height)).chunks(64) {
        let pieces = starts
            .par_iter()
            .map(|&start| render(columns, start..rows.min(start + height), verbatim));
        for (bytes, count) in pieces.collect::<Vec<_>>() {
            guarded += count;
            write(&bytes)?;
        }
    }
    Ok(guarded)
}

/// Writes columns as the whole of a CSV file.
pub fn write_whole(output: &mut Output, columns: &[&Column], verbatim: bool) -> Result<()> {
    write_csv(columns, true, verbatim, |bytes| {
        output.write_all(bytes).map_err(|cause| output.error(&cause))
    })
    .map(note_guarded)
}

/// About how long [`write_whole`] would take over a table, from a trial on its first rows.
pub fn time_to_write(table: &Table) -> Duration {
    /// What a slow disk takes.
    const SECONDS_A_BYTE: f64 = 4e-9;
    let (start, columns) = (Instant::now(), Vec::from_iter(table.columns()));
    let rows = STRETCH.div_ceil(columns.len().max(1)).min(table.rows());
    let storing = SECONDS_A_BYTE * render(&columns, 0..rows, true).0.len() as f64;
    let rendering = start.elapsed().as_secs_f64() / rayon::current_num_threads().min(4) as f64;
    Duration::from_secs_f64((storing + rendering) * table.rows() as f64 / rows.max(1) as f64)
}
