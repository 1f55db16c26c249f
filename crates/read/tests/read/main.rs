//! The readers, tested through their public interface.

mod cells;
mod conformance;
mod formats;
mod layouts;
mod new_data;
mod properties;
mod workbooks;

use gumption_core::{Result, Run};
use gumption_read::{Loaded, ReadOptions, Source, read};
use gumption_table::{Column, Table};

fn try_with(file: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Loaded> {
    read(Source::stream("data", file.as_ref()), options, &Run::default())
}

fn load(file: impl AsRef<[u8]>) -> Loaded {
    try_with(file, &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// A column's cells, joined by `|`.
fn cells(column: &Column) -> String {
    let labels = column.values.to_levels();
    let cells: Vec<_> = (0..labels.codes.len()).map(|row| labels.get(row).unwrap_or("")).collect();
    cells.join("|")
}

/// A table as `name:kind=cell|cell name:kind=cell|cell`.
fn dump(table: &Table) -> String {
    let columns = table.columns().iter().map(|c| format!("{}:{}={}", c.name, c.kind, cells(c)));
    columns.collect::<Vec<_>>().join(" ")
}

fn dump_with(file: impl AsRef<[u8]>, options: &ReadOptions) -> String {
    try_with(file, options).map_or_else(|error| error.to_string(), |loaded| dump(&loaded.table))
}

/// The table that a file reads as, or the error.
fn dumped(file: impl AsRef<[u8]>) -> String {
    dump_with(file, &ReadOptions::default())
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, parts: &[&str]) {
    let outcome = try_with(file, &ReadOptions::default()).map(|loaded| dump(&loaded.table));
    assert_mentions(&outcome.unwrap_err().to_string(), parts);
}
