//! A table of edges, and one of vertices.
//!
//! Names of vertices look just like names of columns, so a first row is taken for a header only on
//! evidence. Where there is none either way, the user is asked: a guess could lose an edge.

use std::borrow::Cow;

use gumption_core::{Error, Result, Run, ensure, words::excerpt};
use gumption_table::{Levels, default_name};

use super::{Draft, Reading, Sheet, absent};
use crate::{Builder, builder::check_now_and_then};

const ENDS: [[&str; 2]; 11] = [
    ["source", "target"],
    ["source", "destination"],
    ["from", "to"],
    ["src", "dst"],
    ["src", "dest"],
    ["start", "end"],
    ["subject", "object"],
    ["parent", "child"],
    ["node1", "node2"],
    ["fromnodeid", "tonodeid"],
    ["sourceid", "targetid"],
];
const IDS: [&str; 5] = ["id", "vertex", "node", "nodeid", "name"];

/// A name without case, spaces or punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(|own| own.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

struct Columns<'a> {
    file: &'a str,
    cells: Vec<Cow<'a, Levels>>,
    names: Vec<String>,
    /// The names, or the first row if that could be them.
    heads: Vec<String>,
    rows: std::ops::Range<usize>,
    is_used: Vec<bool>,
}

impl<'a> Columns<'a> {
    fn new(sheet: Sheet<'a>) -> Self {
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

    fn has_head(&self, name: &str) -> bool {
        self.heads.iter().any(|head| plain(head) == plain(name))
    }

    /// Takes the first row for a header if the user or the `evidence` says so.
    fn settle_header(
        &mut self,
        reading: &Reading,
        evidence: impl Fn(&Self) -> Option<bool>,
    ) -> Result<()> {
        if self.heads == self.names {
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
    fn numbers_show_header(&self, columns: std::ops::Range<usize>) -> Option<bool> {
        let is_number = |cell: &str| cell.parse::<f64>().is_ok();
        let numbers_in = |row| columns.clone().filter(|&at| is_number(self.cell(at, row))).count();
        if numbers_in(0) > 0 {
            return Some(false);
        }
        let mut below = self.rows.clone().skip(1).take(100);
        (below.len() > 0 && below.all(|row| numbers_in(row) == columns.len())).then_some(true)
    }

    /// The column of this name, unless it already serves another purpose.
    fn take(&mut self, name: &str) -> Option<usize> {
        let wanted = plain(name);
        let at = (0..self.names.len())
            .find(|&at| !self.is_used[at] && plain(&self.names[at]) == wanted)?;
        self.is_used[at] = true;
        Some(at)
    }

    /// The first free column, but for the unnamed row numbers that pandas and R write.
    fn take_next(&mut self) -> Option<usize> {
        let at =
            (0..self.names.len()).find(|&at| !self.is_used[at] && !self.names[at].is_empty())?;
        self.is_used[at] = true;
        Some(at)
    }

    fn unused(&self) -> Vec<String> {
        let free = self.names.iter().zip(&self.is_used).filter(|own| !own.1 && !own.0.is_empty());
        free.map(|own| own.0.clone()).collect()
    }

    fn cell(&self, column: usize, row: usize) -> &str {
        self.cells[column].get(row).unwrap_or_default().trim()
    }

    /// The vertex that a cell names.
    fn vertex(&self, column: usize, row: usize, builder: &mut Builder) -> Result<u32> {
        let (name, file, head) = (self.cell(column, row), self.file, &self.names[column]);
        ensure!(!name.is_empty(), Input, "{file}: row {} names no vertex under `{head}`", row + 1);
        Ok(builder.vertex(name))
    }

    /// Gives a vertex the label in a cell, if there is one.
    fn label(&self, vertex: u32, column: usize, row: usize, builder: &mut Builder) -> Result<()> {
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

pub(super) fn read_edges(sheet: Sheet, reading: &Reading, run: &Run) -> Result<Draft> {
    let (mut columns, file) = (Columns::new(sheet), sheet.name);
    let too_few = || Error::Input(format!("{file}: a table of edges needs a column for each end"));
    if columns.names.len() < 2 {
        return Err(too_few());
    }
    let told = reading.ends.as_ref().map(|[source, target]| [source.as_str(), target.as_str()]);
    let known =
        told.into_iter().chain(ENDS).find(|pair| pair.iter().all(|own| columns.has_head(own)));
    columns.settle_header(reading, |own| {
        let recurs = |row| (0..4).any(|pair| own.cell(pair / 2, 0) == own.cell(pair % 2, row));
        let is_edge = || own.rows.len() == 1 || own.rows.clone().skip(1).any(recurs);
        (known.is_some() || own.heads[0].is_empty())
            .then_some(true)
            .or_else(|| own.numbers_show_header(0..2))
            .or_else(|| is_edge().then_some(false))
    })?;
    if let Some(name) = told.iter().flatten().find(|name| !columns.has_head(name)) {
        ensure!(reading.is_pattern, Input, "{}", absent(file, name, "edges", &columns.names));
    }
    let mut end = |side: usize| {
        let named = known.and_then(|pair| columns.take(pair[side]));
        named.or_else(|| columns.take_next()).ok_or_else(too_few)
    };
    let ends = [end(0)?, end(1)?];
    let label = columns.take(reading.edge_label());
    if label.is_none() {
        reading.allow_unlabelled_edges(file, &columns.unused())?;
    }
    let end_labels =
        ends.map(|end| columns.take(&format!("{} {}", columns.names[end], reading.vertex_label())));

    let mut builder = Builder::default();
    // Each distinct cell is looked up only once.
    let mut seen = ends.map(|end| vec![None; columns.cells[end].names.len()]);
    for row in columns.rows.clone() {
        check_now_and_then(row, run)?;
        let mut vertices = [0; 2];
        for (side, &end) in ends.iter().enumerate() {
            vertices[side] = match seen[side].get_mut(columns.cells[end].codes[row] as usize) {
                Some(Some(vertex)) => *vertex,
                Some(slot) => *slot.insert(columns.vertex(end, row, &mut builder)?),
                None => columns.vertex(end, row, &mut builder)?,
            };
            if let Some(column) = end_labels[side] {
                columns.label(vertices[side], column, row, &mut builder)?;
            }
        }
        builder.edge(vertices[0], vertices[1], label.map_or("", |at| columns.cell(at, row)));
    }
    let has_vertex_labels = end_labels != [None; 2];
    Ok(Draft { builder, is_directed: false, has_vertex_labels, unused: columns.unused() })
}

pub(super) fn read_vertices(
    sheet: Sheet,
    reading: &Reading,
    draft: &mut Draft,
    run: &Run,
) -> Result<()> {
    let (mut columns, builder) = (Columns::new(sheet), &mut draft.builder);
    ensure!(!columns.names.is_empty(), Input, "{}: there are no columns", sheet.name);
    columns.settle_header(reading, |own| {
        let is_vertex = builder.find(own.cell(0, 0)).is_some();
        let has_names =
            own.has_head(reading.vertex_label()) || IDS.iter().any(|id| own.has_head(id));
        (is_vertex || has_names).then_some(!is_vertex).or_else(|| own.numbers_show_header(0..1))
    })?;
    let mut label = columns.take(reading.vertex_label());
    let id = IDS.iter().find_map(|id| columns.take(id)).or_else(|| columns.take_next()).or(label);
    if label.is_none() && reading.vertex_label.is_none() && columns.unused().len() == 1 {
        label = columns.take_next();
    }
    for row in columns.rows.clone() {
        check_now_and_then(row, run)?;
        let vertex = columns.vertex(id.unwrap_or(0), row, builder)?;
        label.map_or(Ok(()), |column| columns.label(vertex, column, row, builder))?;
    }
    draft.has_vertex_labels |= label.is_some();
    draft.unused.extend(columns.unused());
    Ok(())
}
