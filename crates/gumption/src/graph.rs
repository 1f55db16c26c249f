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

use gumption_core::{Result, Run, words::listed};
use gumption_read::ReadOptions;
pub use gumption_subgraph::*;
use gumption_table::Table;

use crate::{edges::EdgeFile, files};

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
    let mut edges = EdgeFile::new(path.as_ref(), &settings.tables, run)?;
    let (file, reading) = (
        edges.name.clone(),
        Reading { header: settings.tables.header, ..settings.reading.clone() },
    );
    let vertices = settings
        .vertices
        .as_ref()
        .map(|own| Ok((edges.companion(own)?, files::name_of(own))))
        .transpose()?;
    let vertices = vertices.as_ref().map(|(table, name)| Sheet { table, name });
    let from_edges =
        |table: Table| reading.table(Sheet { table: &table, name: &file }, vertices, run);
    let loaded = match edges.text()? {
        None => from_edges(edges.table(None)?)?,
        Some(text) if let Some(format) = edges.format(&text) => {
            reading.text((&text, format), &file, vertices, run)?
        }
        Some(text) => {
            let (text, lost) = edges.tidied(text)?;
            edges.notes.extend(lost);
            match reading.pairs(&text, &file, vertices, run)? {
                Some(loaded) => loaded,
                None => from_edges(edges.table(Some(&text))?)?,
            }
        }
    };
    let mut notes = edges.notes;
    notes.extend(loaded.note);
    if reading.is_pattern && !loaded.unused.is_empty() {
        let unused = listed(loaded.unused.iter().map(|name| format!("`{name}`")));
        notes.push(format!("{file}: not taken as labels, and so not matched: {unused}"));
    }
    Ok(Opened { graph: loaded.graph, notes })
}
