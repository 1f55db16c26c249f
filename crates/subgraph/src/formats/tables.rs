//! A table of edges, and one of vertices.

use gumption_core::{Result, Run};

use super::{
    Draft, Reading, Sheet,
    columns::Columns,
    roles::{self, EdgeColumns, IDS, LETTERS},
};
use crate::{Builder, builder::check_now_and_then};

/// A table of edges, for a reader that wants more of it than labels.
#[derive(Debug, Clone)]
pub struct EdgeRows {
    /// The name of each column.
    pub names: Vec<String>,
    /// The columns of the source and the target.
    pub ends: [usize; 2],
    /// The rows that are edges.
    pub rows: Vec<u32>,
    /// Which columns were taken for the ends, if that was a guess.
    pub note: Option<String>,
}

impl Reading {
    /// Finds the header and the ends as [`Reading::table`] does.
    pub fn edge_rows(&self, sheet: Sheet) -> Result<EdgeRows> {
        let (columns, EdgeColumns { ends, note, .. }) = edge_columns(sheet, self)?;
        let rows = columns.data_rows(&ends, self).map(|own| own as u32).collect();
        Ok(EdgeRows { names: columns.names, ends, rows, note })
    }
}

fn edge_columns<'a>(sheet: Sheet<'a>, reading: &Reading) -> Result<(Columns<'a>, EdgeColumns)> {
    let mut columns = Columns::new(sheet);
    if columns.names.len() < 2 {
        return Err(roles::too_few(sheet.name));
    }
    let known = roles::known_ends(&columns, reading);
    columns.settle_header(reading, |own| match known {
        _ if own.heads[0].is_empty() => Some(true),
        Some(LETTERS) if reading.ends.is_none() => {
            own.edges_show_header().or((!reading.is_pattern).then_some(true))
        }
        Some(_) => Some(true),
        None => own.edges_show_header(),
    })?;
    if known.is_none() {
        columns.refuse_lookalikes()?;
    }
    let roles = roles::of_edges(&mut columns, reading)?;
    Ok((columns, roles))
}

pub(super) fn read_edges(sheet: Sheet, reading: &Reading, run: &Run) -> Result<Draft> {
    let (columns, EdgeColumns { ends, label, end_labels, note }) = edge_columns(sheet, reading)?;
    let mut builder = Builder::default();
    // Each distinct cell is looked up only once.
    let mut seen = ends.map(|end| vec![None; columns.cells[end].names.len()]);
    for row in columns.data_rows(&ends, reading) {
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
    Ok(Draft { builder, is_directed: false, has_vertex_labels, unused: columns.unused(), note })
}

pub(super) fn read_vertices(
    sheet: Sheet,
    reading: &Reading,
    draft: &mut Draft,
    run: &Run,
) -> Result<()> {
    let (mut columns, builder) = (Columns::new(sheet), &mut draft.builder);
    columns.settle_header(reading, |own| {
        let is_vertex = builder.find(own.cell(0, 0)).is_some();
        let has_names =
            own.has_head(reading.vertex_label()) || IDS.iter().any(|id| own.has_head(id));
        (is_vertex || has_names).then_some(!is_vertex).or_else(|| own.numbers_show_header(0..1))
    })?;
    let (id, label) = roles::of_vertices(&mut columns, reading)?;
    for row in columns.data_rows(&[id], reading) {
        check_now_and_then(row, run)?;
        let vertex = columns.vertex(id, row, builder)?;
        label.map_or(Ok(()), |column| columns.label(vertex, column, row, builder))?;
    }
    draft.has_vertex_labels |= label.is_some();
    draft.unused.extend(columns.unused());
    Ok(())
}
