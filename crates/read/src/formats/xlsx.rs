//! One sheet of an Excel workbook, which is held whole.

use std::{borrow::Cow, io::Cursor};

use calamine::{DataRef, Dimensions, ExcelDateTime, Reader as _, SheetType, SheetVisible, Xlsx};
use gumption_core::{Error, Result, check_memory};

use super::{Header, Job, Reader};
use crate::{
    Note, Topic,
    block::Block,
    cell,
    layout::{self, Layout, Record, SAMPLE_ROWS, TAIL_ROWS},
    names::listed,
};

type Workbook<'b> = Xlsx<Cursor<&'b [u8]>>;

/// More empty rows than this are closed up, even in a sheet that is read as it looks.
const LONGEST_GAP: usize = 20;

enum Value {
    Number(f64),
    Text(String),
}

impl Value {
    fn of(data: &DataRef, as_shown: bool) -> Option<Self> {
        let text: Cow<str> = match data {
            DataRef::Error(error) if as_shown => error.to_string().into(),
            DataRef::DateTime(moment)
                if as_shown && moment.is_duration() && moment.as_f64() >= 0.0 =>
            {
                let seconds = (moment.as_f64() * 86_400.0).round() as u64;
                format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60).into()
            }
            DataRef::Int(integer) => return Some(Self::Number(*integer as f64)),
            DataRef::Float(number) => return Some(Self::Number(*number)),
            DataRef::DateTime(moment) if moment.is_duration() => {
                return Some(Self::Number((moment.as_f64() * 86_400.0).round()));
            }
            DataRef::DateTime(moment) => date_text(moment).into(),
            DataRef::SharedString(text) => (*text).into(),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                text.into()
            }
            DataRef::Bool(truth) => if *truth { "TRUE" } else { "FALSE" }.into(),
            DataRef::Error(_) => "#N/A".into(),
            DataRef::Empty => return None,
        };
        let text = cell::trim(&text);
        (!text.is_empty()).then(|| Self::Text(text.to_owned()))
    }
}

/// Dates go as ISO text, since a sheet's column may mix them with typed dates and with numbers.
fn date_text(moment: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
    let day = format!("{year:04}-{month:02}-{day:02}");
    let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
    match time.trim_end_matches(".000") {
        time if (0.0..1.0).contains(&moment.as_f64()) => time.to_owned(),
        "00:00:00" => day,
        time => format!("{day} {time}"),
    }
}

/// A filled cell, with its row and column counted from 0.
struct Cell {
    row: usize,
    column: usize,
    value: Value,
}

pub(super) struct Sheet<'a> {
    job: Job<'a>,
    header: Header,
    /// The table's cells in reading order.
    cells: Vec<Cell>,
    notes: Vec<Note>,
}

fn rows(cells: &[Cell]) -> impl DoubleEndedIterator<Item = &[Cell]> {
    cells.chunk_by(|a, b| a.row == b.row)
}

fn record(row: &[Cell], width: usize) -> Record {
    let mut cells = vec![String::new(); width];
    for Cell { column, value, .. } in row {
        cells[*column] = match value {
            Value::Number(number) => number.to_string(),
            Value::Text(text) => text.clone(),
        };
    }
    Record { line: row[0].row + 1, cells }
}

/// A sheet's filled cells. Its declared range is not trusted, being often far too large.
fn cells_of(workbook: &mut Workbook, name: &str, job: Job) -> Result<Vec<Cell>> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(|e| job.unreadable(e))?;
    let (mut cells, mut bytes, mut checked) = (Vec::new(), 0, 0);
    while let Some(cell) = reader.next_cell().map_err(|e| job.unreadable(e))? {
        job.run.check()?;
        let (row, column) = cell.get_position();
        let Some(value) = Value::of(cell.get_value(), job.options.as_shown) else { continue };
        bytes += size_of::<Cell>() + if let Value::Text(text) = &value { text.len() } else { 0 };
        if bytes > 2 * checked {
            check_memory(&format!("reading more of {}", job.file), 2.0 * bytes as f64)?;
            checked = bytes;
        }
        cells.push(Cell { row: row as usize, column: column as usize, value });
    }
    drop(reader);
    put_in_order(&mut cells);
    if job.options.as_shown {
        let merged = workbook.merge_cells_by_sheet_name(name).map_err(|e| job.unreadable(e))?;
        mark_merged(&mut cells, &merged, job)?;
    }
    Ok(cells)
}

/// Of two cells in one place, the first stays.
fn put_in_order(cells: &mut Vec<Cell>) {
    cells.sort_by_key(|cell| (cell.row, cell.column));
    cells.dedup_by_key(|cell| (cell.row, cell.column));
}

/// Puts a ditto mark below the value of each merged range, in the rows that are not empty.
fn mark_merged(cells: &mut Vec<Cell>, merged: &[Dimensions], job: Job) -> Result<()> {
    let (filled, count) = (Vec::from_iter(rows(cells).map(|row| row[0].row)), cells.len());
    for Dimensions { start, end } in merged {
        job.run.check()?;
        let (top, column) = (start.0 as usize, start.1 as usize);
        if cells[..count]
            .binary_search_by_key(&(top, column), |cell| (cell.row, cell.column))
            .is_ok()
        {
            let below = filled[filled.partition_point(|&row| row <= top)..].iter();
            let marked = below.take_while(|&&row| row <= end.0 as usize);
            cells.extend(marked.map(|&row| Cell { row, column, value: Value::Text("〃".into()) }));
            job.check_cells(size_of::<Cell>(), cells.len())?;
        }
    }
    put_in_order(cells);
    Ok(())
}

/// The sheet that the user named, or else the first that is not a mere cover or page of notes.
fn choose_sheet(workbook: &mut Workbook, job: Job) -> Result<(Vec<Cell>, Option<Note>)> {
    let sheets = workbook.sheets_metadata().to_vec();
    let names: Vec<_> = sheets.iter().map(|sheet| sheet.name.as_str()).collect();
    if let Some(told) = &job.options.sheet {
        let by_name = names.iter().find(|name| name.trim().eq_ignore_ascii_case(told.trim()));
        let by_position = || names.get(told.parse::<usize>().ok()?.checked_sub(1)?);
        let name = by_name.or_else(by_position).ok_or_else(|| {
            let (file, names) = (job.file, listed(&names, 20));
            Error::Input(format!(
                "{file} has no sheet `{told}`\nhelp: --sheet takes one of {names}"
            ))
        })?;
        return Ok((cells_of(workbook, name, job)?, None));
    }
    let mut filled = Vec::new();
    for sheet in &sheets {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            filled.push((&sheet.name, cells_of(workbook, &sheet.name, job)?));
        }
    }
    filled.retain(|(_, cells)| !cells.is_empty());
    let size = |cells: &[Cell]| cells.len() - rows(cells).count();
    let largest = filled.iter().map(|(_, cells)| size(cells)).max().ok_or_else(|| job.empty())?;
    let chosen = filled.iter().position(|(_, cells)| 10 * size(cells) >= largest);
    let (name, cells) = filled.remove(chosen.unwrap_or(0));
    let others: Vec<_> = filled.iter().map(|(name, _)| name).collect();
    let message = format!("read the sheet `{name}`; --sheet can choose {}", listed(&others, 8));
    Ok((cells, (!others.is_empty()).then(|| Note::new(Topic::Sheet, message))))
}

impl<'a> Sheet<'a> {
    pub fn open(bytes: &[u8], job: Job<'a>) -> Result<Self> {
        let mut archive =
            zip::ZipArchive::new(Cursor::new(bytes)).map_err(|e| job.unreadable(e))?;
        if !(0..archive.len()).any(|at| {
            archive.by_index_raw(at).is_ok_and(|part| part.name_raw().ends_with(b"workbook.xml"))
        }) {
            let help = "help: unpack it, or save the table as CSV or xlsx";
            let file = job.file;
            return Err(Error::Input(format!(
                "{file} is a zip archive, not an xlsx workbook\n{help}"
            )));
        }
        let sizes = (0..archive.len()).filter_map(|at| Some(archive.by_index_raw(at).ok()?.size()));
        check_memory(&format!("unpacking {}", job.file), sizes.map(|size| size as f64).sum())?;

        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|e| job.unreadable(e))?;
        let (mut cells, sheet) = choose_sheet(&mut workbook, job)?;
        cells.retain(|cell| cell.row >= job.options.skip_rows.unwrap_or(0));
        // Empty columns are closed up.
        let mut used: Vec<_> = cells.iter().map(|cell| cell.column).collect();
        used.sort_unstable();
        used.dedup();
        let width = used.len();
        job.check_cells(4 * width, rows(&cells).count())?;
        cells.iter_mut().for_each(|cell| cell.column = used.partition_point(|&c| c < cell.column));

        let head: Vec<_> = rows(&cells).take(SAMPLE_ROWS).map(|row| record(row, width)).collect();
        if head.is_empty() {
            return Err(job.empty());
        }
        let Layout { header, last_line_above, mut notes } = layout::find(&head, "row", job);
        cells.retain(|cell| cell.row >= last_line_above);
        let mut tail: Vec<_> =
            rows(&cells).rev().take(TAIL_ROWS).map(|r| record(r, width)).collect();
        tail.reverse();
        let (count, footer) = layout::footer(&tail, width, "row");
        if let Some(first) = tail.get(tail.len() - count) {
            cells.retain(|cell| cell.row + 1 < first.line);
        }
        notes.splice(..0, sheet);
        notes.extend(footer);
        Ok(Self { job, header, cells, notes })
    }
}

impl Reader for Sheet<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn fill(&mut self, block: &mut Block) -> Result<bool> {
        let mut next = usize::MAX;
        for row in rows(&self.cells) {
            self.job.run.check()?;
            let gap = row[0].row.saturating_sub(next);
            if self.job.options.as_shown && (1..=LONGEST_GAP).contains(&gap) {
                block.lines.push(next + 1, gap);
            }
            next = row[0].row + 1;
            let above = block.rows();
            for Cell { column, value, .. } in row {
                if let Some(raw) = block.wanted_column(*column) {
                    raw.pad(above);
                    match value {
                        Value::Number(number) => raw.push_number(*number),
                        Value::Text(text) => raw.push_text(text),
                    }
                }
            }
            block.lines.push(row[0].row + 1, 1);
        }
        self.cells = Vec::new();
        let rows = block.rows();
        block.wanted().for_each(|(_, raw)| raw.pad(rows));
        Ok(false)
    }

    fn notes(&self) -> Vec<Note> {
        self.notes.clone()
    }
}
