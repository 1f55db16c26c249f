//! Cells as the formats deliver them, before anyone knows what their column holds.
//!
//! A cell is eight bytes: a plain number, or a NaN whose spare bits point at the cell's text.
//! A number column is thus finished as soon as it is read, every other spelling is looked at once
//! per distinct text, and the input never has to be kept or read again.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use gumption_table::{Kind, SparseNumbers, Strings, Values};
use hashbrown::HashTable;
use rayon::prelude::*;

use crate::cell::{self, Point};

const MISSING: u64 = 0x7FF8 << 48;

/// The index of a cell's text, unless it is a plain number or empty.
#[inline]
pub(crate) fn label_of(cell: f64) -> Option<usize> {
    u32::try_from(cell.to_bits().wrapping_sub(MISSING + 1)).ok().map(|label| label as usize)
}

fn pointing_at(label: usize) -> f64 {
    f64::from_bits(MISSING + 1 + label as u64)
}

/// What to do with a column's cells.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Mode {
    Skip,
    #[default]
    Parse,
    /// Keep the text of numbers too.
    Verbatim,
}

/// A text that has been seen.
#[derive(Debug, Clone)]
struct Known {
    key: [u64; 2],
    length: u32,
    label: u32,
}

/// Two words that hold all of a text of up to 16 bytes, or else its hash.
#[inline]
fn key(text: &[u8], hasher: &RandomState) -> [u64; 2] {
    if text.len() > 16 {
        [hasher.hash_one(text), 0]
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        [*first, *last].map(u64::from_le_bytes)
    } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
        [*first, *last].map(|half| u32::from_le_bytes(half).into())
    } else {
        [text.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0]
    }
}

/// One column's cells.
#[derive(Debug, Clone, Default)]
pub(crate) struct Raw {
    pub mode: Mode,
    pub cells: Vec<f64>,
    /// The texts that cells point at. A text may recur, once for each chunk.
    pub labels: Strings,
    /// The rows of cells like `1.234`, which a decimal comma would make a thousand times larger.
    pub doubtful: Vec<u32>,
    /// How many plain numbers have a point that can only be a decimal point.
    pub points: usize,
    /// The rows of `cells`, if the other rows hold zero.
    pub sparse: Option<Vec<u32>>,
    /// The kind that the format declares. The numbers of a date column are seconds since 1970.
    pub declared: Option<Kind>,
    text_bytes: usize,
    known: HashTable<Known>,
    hasher: RandomState,
}

impl Raw {
    pub fn new(mode: Mode) -> Self {
        Self { mode, ..Self::default() }
    }

    pub fn of(values: Values, mode: Mode) -> Self {
        let mut raw = Self::new(mode);
        match values {
            Values::Numbers(numbers) => raw.set_numbers(numbers),
            Values::Sparse(SparseNumbers { rows, values, .. }) => {
                raw.set_numbers(values);
                raw.sparse = Some(rows);
            }
            Values::Strings(strings) => strings.iter().for_each(|cell| raw.push_text(cell)),
            Values::Levels(levels) => (0..levels.codes.len())
                .for_each(|row| raw.push_text(levels.get(row).unwrap_or_default())),
        }
        raw
    }

    fn set_numbers(&mut self, mut numbers: Vec<f64>) {
        numbers.iter_mut().filter(|number| number.is_nan()).for_each(|number| *number = f64::NAN);
        self.cells = numbers;
    }

    /// Adds a cell that the format stores as a number.
    #[inline]
    pub fn push_number(&mut self, number: f64) {
        self.cells.push(if number.is_nan() { f64::from_bits(MISSING) } else { number });
    }

    /// Adds a cell that the format stores as an integer, which a float may not hold exactly.
    #[inline]
    pub fn push_integer(&mut self, integer: i128) {
        match integer.unsigned_abs() <= cell::LARGEST_EXACT.into() {
            true => self.cells.push(integer as i64 as f64),
            false => self.push_text(&integer.to_string()),
        }
    }

    /// Adds a cell as it was typed.
    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let text = cell::trim(text);
        if text.is_empty() {
            return self.push_number(f64::NAN);
        }
        if self.parses()
            && let Some((number, point)) = cell::plain(text.as_bytes())
        {
            return self.push_plain(number, point);
        }
        self.push_label(text);
    }

    #[inline]
    pub fn push_plain(&mut self, number: f64, point: Point) {
        self.points += usize::from(point == Point::Decimal);
        if point == Point::Doubtful {
            self.doubtful.push(self.cells.len() as u32);
        }
        self.cells.push(number);
    }

    /// Adds a cell of a format whose numbers always have a decimal point.
    pub fn push_literal(&mut self, text: &str) {
        match cell::plain(text.as_bytes()).filter(|_| self.parses()) {
            Some((number, _)) => self.cells.push(number),
            None => self.push_text(text),
        }
    }

    #[inline]
    pub fn parses(&self) -> bool {
        self.mode == Mode::Parse
    }

    /// Adds a cell as text, whatever it looks like.
    #[inline]
    pub fn push_label(&mut self, text: &str) {
        let Self { known, hasher, labels, .. } = self;
        let (key, length) = (key(text.as_bytes(), hasher), text.len() as u32);
        let hash = |key: [u64; 2]| hasher.hash_one((key[0], key[1]));
        let found = known.find(hash(key), |entry| {
            (entry.key, entry.length) == (key, length)
                && (text.len() <= 16 || labels.get(entry.label as usize) == text)
        });
        let label = found.map(|entry| entry.label).unwrap_or_else(|| {
            let label = labels.iter().len() as u32;
            labels.push(text);
            self.text_bytes += text.len();
            known.insert_unique(hash(key), Known { key, length, label }, |entry| hash(entry.key));
            label
        });
        self.cells.push(pointing_at(label as usize));
    }

    /// Frees the means of recognising a text, when no more cells will be pushed.
    pub fn close(&mut self) {
        self.known = HashTable::new();
    }

    /// Adds a cell of a sparse column, unless its row already has one. Rows must ascend.
    pub fn push_sparse(&mut self, row: usize, number: f64) -> bool {
        let rows = self.sparse.get_or_insert_default();
        let is_first = rows.last() != Some(&(row as u32));
        if is_first && number != 0.0 {
            rows.push(row as u32);
            self.push_number(number);
        }
        is_first
    }

    /// Adds missing cells until there are `rows`.
    pub fn pad(&mut self, rows: usize) {
        if self.mode != Mode::Skip && self.sparse.is_none() {
            self.cells.resize(rows, f64::from_bits(MISSING));
        }
    }

    pub fn make_dense(&mut self, rows: usize) {
        if let Some(stored) = self.sparse.take() {
            let mut dense = vec![0.0; rows];
            stored.iter().zip(&self.cells).for_each(|(&row, &cell)| dense[row as usize] = cell);
            self.cells = dense;
        }
    }

    /// Adds the dense cells of a later chunk.
    pub fn append(&mut self, later: &Self) {
        let (rows, labels) = (self.cells.len() as u32, self.labels.iter().len());
        self.doubtful.extend(later.doubtful.iter().map(|row| rows + row));
        self.points += later.points;
        self.text_bytes += later.text_bytes;
        if later.labels.iter().len() == 0 {
            return self.cells.extend_from_slice(&later.cells);
        }
        later.labels.iter().for_each(|text| self.labels.push(text));
        let moved = |&cell: &f64| label_of(cell).map_or(cell, |label| pointing_at(labels + label));
        self.cells.extend(later.cells.iter().map(moved));
    }

    /// The text of a cell. A plain number takes its shortest spelling.
    pub fn text(&self, cell: f64) -> std::borrow::Cow<'_, str> {
        match label_of(cell) {
            Some(label) => self.labels.get(label).into(),
            None if cell.is_nan() => "".into(),
            None if self.declared == Some(Kind::Date) => cell::date_text(cell).into(),
            // Adding zero turns -0 into 0.
            None => (cell + 0.0).to_string().into(),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.sparse.is_none() && self.cells.iter().all(|cell| cell.to_bits() == MISSING)
    }
}

/// The line on which each row starts, stored only where it does not follow on from the last.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    jumps: Vec<(usize, usize)>,
    rows: usize,
}

impl Lines {
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Adds `rows` rows on consecutive lines.
    #[inline]
    pub fn push(&mut self, line: usize, rows: usize) {
        if self.jumps.last().is_none_or(|&(row, at)| at + self.rows - row != line) {
            self.jumps.push((self.rows, line));
        }
        self.rows += rows;
    }

    pub fn line(&self, row: usize) -> usize {
        let before = self.jumps.partition_point(|jump| jump.0 <= row).checked_sub(1);
        before.map_or(row + 1, |jump| self.jumps[jump].1 + row - self.jumps[jump].0)
    }

    fn append(&mut self, later: &Self) {
        self.jumps.extend(later.jumps.iter().map(|&(row, line)| (self.rows + row, line)));
        self.rows += later.rows;
    }
}

/// Some rows of a file, with a [`Raw`] for each of its columns.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub columns: Vec<Raw>,
    pub lines: Lines,
    /// The mode of columns that first turn up part of the way through the file.
    pub newcomers: Mode,
}

impl Block {
    pub fn new(modes: impl IntoIterator<Item = Mode>, newcomers: Mode) -> Self {
        let columns = modes.into_iter().map(Raw::new).collect();
        Self { columns, lines: Lines::default(), newcomers }
    }

    /// An empty block that treats its columns as this one does.
    pub fn empty_like(&self) -> Self {
        Self::new(self.columns.iter().map(|raw| raw.mode), self.newcomers)
    }

    pub fn rows(&self) -> usize {
        self.lines.rows
    }

    /// The columns that are not skipped, with their positions.
    pub fn wanted(&mut self) -> impl Iterator<Item = (usize, &mut Raw)> {
        self.columns.iter_mut().enumerate().filter(|(_, raw)| raw.mode != Mode::Skip)
    }

    pub fn wanted_column(&mut self, column: usize) -> Option<&mut Raw> {
        self.columns.get_mut(column).filter(|raw| raw.mode != Mode::Skip)
    }

    /// Adds the rows of dense blocks that have the same columns.
    pub fn append(&mut self, later: &[Self]) {
        self.columns.par_iter_mut().enumerate().for_each(|(column, raw)| {
            later.iter().for_each(|block| raw.append(&block.columns[column]));
        });
        later.iter().for_each(|block| self.lines.append(&block.lines));
    }

    pub fn bytes(&self) -> usize {
        let size = |raw: &Raw| 8 * raw.cells.len() + 64 * raw.labels.iter().len() + raw.text_bytes;
        self.columns.iter().map(size).sum()
    }
}
