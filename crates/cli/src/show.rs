//! Numbers, lists and tables as people read them.

use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
pub use gumption_core::words::{counted, figure, interval, listed, signed, size};

use crate::saving::Saved;

/// The line that says where a model and any page went.
pub fn saved<R>(saved: &Saved<R>, page: Option<&Path>) -> String {
    let page = page.map_or(String::new(), |path| format!(" and {}", path.display()));
    format!("Saved {} ({}){page}.", saved.model, size(saved.model_bytes))
}

/// Text in which no character of a user's file can command the terminal.
pub fn printable(text: &str) -> String {
    let shown = |c: char| {
        if c.is_control() && c != '\n' { c.escape_default().collect() } else { String::from(c) }
    };
    text.chars().map(shown).collect()
}

/// Aligned columns. Those at the positions `right` are aligned to the right.
pub fn table<S: AsRef<str>>(
    header: &[S],
    right: impl IntoIterator<Item = usize>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let one_line = |cell: &str| printable(&cell.replace('\n', "\\n"));
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_header(header.iter().map(|cell| one_line(cell.as_ref())));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| one_line(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    for at in right {
        table
            .column_mut(at)
            .into_iter()
            .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    }
    table.trim_fmt()
}
