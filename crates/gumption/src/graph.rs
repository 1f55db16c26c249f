//! Finds, counts or lists a pattern in a labelled graph.
//!
//! ```
//! use gumption::{Run, graph};
//!
//! # let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
//! let (settings, run) = (graph::Settings::default(), Run::default());
//! let ring = graph::read(format!("{examples}/ring.csv"), &settings, &run)?.graph;
//! let payments = graph::read(format!("{examples}/payments.csv"), &settings, &run)?.graph;
//! let options = graph::Options { distinct: true, ..graph::Options::default() };
//! assert_eq!(graph::count(&ring, &payments, &options, &run)?.to_string(), "3");
//! # Ok::<(), gumption::Error>(())
//! ```

use std::path::{Path, PathBuf};

use gumption_core::{Result, Run, ensure, words::listed};
use gumption_read::{ReadOptions, Source};
pub use gumption_subgraph::*;
use gumption_table::Table;

use crate::files;

/// The endings of tables that only the reader of tables can make sense of.
const TABLES: [&str; 6] = ["xlsx", "parquet", "pq", "json", "jsonl", "arff"];
/// Formats for graphs that could be mistaken for a table of edges.
const FOREIGN: [&str; 13] =
    ["gml", "dot", "gv", "gexf", "net", "mtx", "col", "clq", "adjlist", "g6", "sif", "sdf", "mol"];

/// How to read a graph.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// What its parts mean.
    pub reading: Reading,
    /// A table with a row for each vertex.
    pub vertices: Option<PathBuf>,
    /// How tables are written.
    pub tables: ReadOptions,
}

/// A graph from a file.
#[derive(Debug, Clone)]
pub struct Opened {
    /// The graph.
    pub graph: Graph,
    /// What the user should know of how it was read.
    pub notes: Vec<String>,
}

/// Reads a table of edges, GraphML, or `t`, `v` and `e` lines. The path `-` is standard input.
pub fn read(path: impl AsRef<Path>, settings: &Settings, run: &Run) -> Result<Opened> {
    let (path, file) = (path.as_ref(), files::name_of(path.as_ref()));
    let lower = file.to_lowercase();
    let ending = lower.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.');
    let ending = ending.map_or("", |parts| parts.1);
    ensure!(
        !FOREIGN.contains(&ending),
        Input,
        "{file}: .{ending} files are not read\nhelp: save the graph as GraphML or as a table of edges"
    );
    let reading = Reading { header: settings.tables.header, ..settings.reading.clone() };
    let (options, mut notes) = (as_written(&settings.tables), vec![]);
    let table_from = |source: Source, options: &ReadOptions, notes: &mut Vec<String>| {
        let name = source.name.clone();
        let loaded = gumption_read::read(source, options, run)?;
        notes.extend(loaded.notes.iter().map(|note| format!("{name}: {note}")));
        Result::Ok((loaded.table, name))
    };
    let vertices = settings
        .vertices
        .as_ref()
        .map(|own| table_from(files::open(own)?, &options, &mut notes))
        .transpose()?;
    let vertices = vertices.as_ref().map(|(table, name)| Sheet { table, name });
    let from_edges = |table: &Table| reading.table(Sheet { table, name: &file }, vertices, run);
    let ReadOptions { format, delimiter, skip_rows, encoding, missing, .. } = &settings.tables;
    let is_told =
        format.is_some() || delimiter.is_some() || skip_rows.is_some() || encoding.is_some();
    let loaded = if is_told || !missing.is_empty() || TABLES.contains(&ending) {
        from_edges(&table_from(files::open(path)?, &options, &mut notes)?.0)?
    } else {
        let (text, is_delimited) = (files::read_text(path, run)?, matches!(ending, "csv" | "tsv"));
        let format = match ending {
            "graphml" | "xml" => Some(Format::GraphMl),
            "graph" => Some(Format::Lines),
            _ => Format::of(&text).filter(|_| !is_delimited),
        };
        let (text, lost) = if format.is_some() || is_delimited {
            (text, None)
        } else {
            tidy_edge_list(text, &file)?
        };
        notes.extend(lost);
        if let Some(format) = format {
            reading.text((&text, format), &file, vertices, run)?
        } else if let Some(loaded) = reading.pairs(&text, &file, vertices, run)? {
            loaded
        } else {
            let earlier = notes.len();
            let mut table =
                table_from(Source::stream(&file, text.as_bytes()), &options, &mut notes)?.0;
            // Words between spaces are prose to the reader of tables, unless it is told otherwise.
            if table.columns().len() == 1 && !is_delimited {
                let spaced = ReadOptions {
                    format: Some(crate::Format::Csv),
                    delimiter: Some(b' '),
                    ..options
                };
                notes.truncate(earlier);
                table = table_from(Source::stream(&file, text.as_bytes()), &spaced, &mut notes)?.0;
            }
            from_edges(&table)?
        }
    };
    notes.extend(loaded.note);
    if reading.is_pattern && !loaded.unused.is_empty() {
        let unused = listed(loaded.unused.iter().map(|name| format!("`{name}`")));
        notes.push(format!("{file}: not taken as labels, and so not matched: {unused}"));
    }
    Ok(Opened { graph: loaded.graph, notes })
}

/// Every cell as it is spelled, for `NA` and `007` are names. [`Reading`] looks for the header.
fn as_written(given: &ReadOptions) -> ReadOptions {
    ReadOptions { header: Some(false), as_labels: true, ..files::markers_as_names(given) }
}
