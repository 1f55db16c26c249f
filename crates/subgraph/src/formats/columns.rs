//! The columns of a table of edges or vertices, and whether its first row names them.
//!
//! Names of vertices look just like names of columns, so a first row is taken for a header only on
//! evidence. Where there is none either way, the user is asked: a guess could lose an edge.

use std::borrow::Cow;

use gumption_core::{Error, Result, ensure, words::excerpt};
use gumption_table::{Levels, default_name};

use super::{Reading, Sheet};
use crate::Builder;

/// A name without case, spaces or punctuation.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether this is how pandas, R and the like head the numbers of the rows.
fn is_row_numbers(name: &str) -> bool {
    name.is_empty() || ["unnamed0", "edgeid", "rowid"].contains(&&*plain(name))
}

pub(super) struct Columns<'a> {
    pub file: &'a str,
    pub cells: Vec<Cow<'a, Levels>>,
    pub names: Vec<String>,
    /// The names, or the first row if that could be them.
    pub heads: Vec<String>,
    pub rows: std::ops::Range<usize>,
    is_used: Vec<bool>,
}

impl<'a> Columns<'a> {
    pub fn new(sheet: Sheet<'a>) -> Self {
        let columns = sheet.table.columns();
        let cells = Vec::from_iter(columns.iter().map(|own| own.values.to_levels()));
        let names = Vec::from_iter(columns.iter().map(|own| own.name.clone()));
        let is_unnamed = names.iter().enumerate().all(|(at, name)| *name == default_name(at));
        let heads = match is_unnamed && sheet.table.rows() > 0 {
            true => cells.iter().map(|own| own.get(0).unwrap_or_default().into()).collect(),
            false => names.clone(),
        };
        let is_used = vec![false; names.len()];
        Self { file: sheet.name, cells, names, heads, rows: 0..sheet.table.rows(), is_used }
    }

    /// The columns of a table whose cells are kept elsewhere.
    pub fn named(file: &'a str, names: &[String]) -> Self {
        let (names, is_used) = (names.to_vec(), vec![false; names.len()]);
        Self { file, cells: Vec::new(), heads: names.clone(), names, rows: 0..0, is_used }
    }

    pub fn has_header(&self) -> bool {
        self.heads == self.names
    }

    pub fn has_head(&self, name: &str) -> bool {
        self.heads.iter().any(|head| plain(head) == plain(name))
    }

    /// Takes the first row for a header if the user or the `evidence` says so.
    pub fn settle_header(
        &mut self,
        reading: &Reading,
        evidence: impl Fn(&Self) -> Option<bool>,
    ) -> Result<()> {
        if self.has_header() {
            return Ok(());
        }
        let is_header = reading.header.or_else(|| evidence(self)).ok_or_else(|| {
            Error::Input(format!(
                "{}: the first row, {:?}, could be data or the names of the columns\n\
                 help: begin with a row `source,target` for edges or `id,label` for vertices{}",
                self.file,
                excerpt(&self.heads.join(", ")),
                if reading.is_pattern { "" } else { ", or use --header or --no-header" }
            ))
        })?;
        if is_header {
            (self.names, self.rows.start) = (self.heads.clone(), 1);
        }
        Ok(())
    }

    /// Whether the first row heads these columns, as far as numbers in them show it.
    pub fn numbers_show_header(&self, columns: std::ops::Range<usize>) -> Option<bool> {
        let is_number = |cell: &str| cell.parse::<f64>().is_ok();
        let numbers_in = |row| columns.clone().filter(|&at| is_number(self.cell(at, row))).count();
        if numbers_in(0) > 0 {
            return Some(false);
        }
        let mut below = self.rows.clone().skip(1).take(100);
        (below.len() > 0 && below.all(|row| numbers_in(row) == columns.len())).then_some(true)
    }

    /// Whether the first row is a header or an edge, as far as the cells show it.
    pub fn edges_show_header(&self) -> Option<bool> {
        let below =
            || self.rows.clone().skip(1).flat_map(|row| [self.cell(0, row), self.cell(1, row)]);
        let heads = [self.cell(0, 0), self.cell(1, 0)];
        let is_edge = || self.rows.len() == 1 || below().any(|cell| heads.contains(&cell));
        let heads_numbers = |at: usize| self.numbers_show_header(at..at + 1) == Some(true);
        // As in `protein1, protein2`, if no vertex is named like that.
        let stems =
            heads.map(|head| &head[..head.floor_char_boundary(head.len().saturating_sub(1))]);
        let are_numbered = || {
            stems[0] == stems[1]
                && stems[0].len() > 3
                && !below().any(|cell| cell.starts_with(stems[0]))
        };
        (self.numbers_show_header(0..2)).or_else(|| is_edge().then_some(false)).or_else(|| {
            ((2..self.names.len()).any(heads_numbers) || are_numbered()).then_some(true)
        })
    }

    /// Refuses other ways of saving a graph that would pass for a table of edges.
    pub fn refuse_lookalikes(&self) -> Result<()> {
        let (width, size) = (self.names.len(), self.rows.len());
        let is_zero = |(at, row)| self.cell(width - size + at, row).parse() == Ok(0.0);
        let is_square = width > 2 && (width - 1..=width).contains(&size);
        let is_matrix = is_square && size > 2 && self.rows.clone().enumerate().all(is_zero);
        let is_nested =
            self.has_head("nodes") && (self.has_head("links") || self.has_head("edges"));
        ensure!(
            !is_matrix && !is_nested,
            Input,
            "{}: this looks like {}\nhelp: save a row for each edge, under the header `source,target`",
            self.file,
            if is_matrix { "an adjacency matrix" } else { "a whole graph in one record" }
        );
        Ok(())
    }

    /// The column of this name, unless it already serves another purpose.
    pub fn take(&mut self, name: &str) -> Option<usize> {
        let wanted = plain(name);
        let alike = (0..self.names.len())
            .filter(|&at| !self.is_used[at] && plain(&self.names[at]) == wanted);
        let at = alike.min_by_key(|&at| self.names[at] != name)?;
        self.is_used[at] = true;
        Some(at)
    }

    /// The first free column, but for row numbers.
    pub fn take_next(&mut self) -> Option<usize> {
        let at = (0..self.names.len())
            .find(|&at| !self.is_used[at] && !is_row_numbers(&self.names[at]))?;
        self.is_used[at] = true;
        Some(at)
    }

    pub fn unused(&self) -> Vec<String> {
        let free =
            self.names.iter().zip(&self.is_used).filter(|own| !own.1 && !is_row_numbers(own.0));
        free.map(|own| own.0.clone()).collect()
    }

    /// The rows, but for copies of the header, as files have that were joined end to end. A row
    /// counts if the names in its `keys` are also those of vertices elsewhere.
    pub fn data_rows(&self, keys: &[usize], reading: &Reading) -> impl Iterator<Item = usize> {
        let is_head = move |at: usize, row| {
            self.cell(at, row).trim_start_matches('\u{feff}') == self.names[at]
        };
        let is_copy = move |row: usize| (0..self.names.len()).all(|at| is_head(at, row));
        let names_head = |row: usize| {
            keys.iter().any(|&at| keys.iter().any(|&key| self.cell(at, row) == self.names[key]))
        };
        let has_copies = !reading.is_pattern
            && self.rows.clone().any(is_copy)
            && self.rows.clone().all(|row| is_copy(row) || !names_head(row));
        self.rows.clone().filter(move |&row| !(has_copies && is_copy(row)))
    }

    pub fn cell(&self, column: usize, row: usize) -> &str {
        self.cells[column].get(row).unwrap_or_default().trim()
    }

    /// The vertex that a cell names.
    pub fn vertex(&self, column: usize, row: usize, builder: &mut Builder) -> Result<u32> {
        let (name, file, head) = (self.cell(column, row), self.file, &self.names[column]);
        ensure!(!name.is_empty(), Input, "{file}: row {} names no vertex under `{head}`", row + 1);
        Ok(builder.vertex(name))
    }

    /// Gives a vertex the label in a cell, if there is one.
    pub fn label(
        &self,
        vertex: u32,
        column: usize,
        row: usize,
        builder: &mut Builder,
    ) -> Result<()> {
        let label = self.cell(column, row);
        match Some(label).filter(|own| !own.is_empty()).and_then(|own| builder.label(vertex, own)) {
            None => Ok(()),
            Some(old) => Err(Error::Input(format!(
                "{}: row {} gives the label `{}` to a vertex that has the label `{}`",
                self.file,
                row + 1,
                excerpt(label),
                excerpt(old)
            ))),
        }
    }
}
