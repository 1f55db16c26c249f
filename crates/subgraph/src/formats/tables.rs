//! A table of edges, and one of vertices.

use gumption_core::{Error, Result, Run, ensure};

use super::{
    Draft, Reading, Sheet, absent,
    columns::{Columns, plain},
};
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

/// Whether these are usual names for the start and the end of an edge.
pub(super) fn are_ends(names: [&str; 2]) -> bool {
    ENDS.iter().any(|pair| names.map(plain) == *pair)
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
        (known.is_some() || own.heads[0].is_empty())
            .then_some(true)
            .or_else(|| own.edges_show_header())
    })?;
    if known.is_none() {
        columns.refuse_lookalikes()?;
    }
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
