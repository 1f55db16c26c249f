//! A file that may be a table of edges, for matching and for routes.

use std::path::Path;

use gumption_core::{Result, Run, ensure};
use gumption_read::{ReadOptions, Source};
use gumption_subgraph::{Format, tidy_edge_list};
use gumption_table::Table;

use crate::files;

/// The endings of tables that only the reader of tables can make sense of.
const TABLES: [&str; 6] = ["xlsx", "parquet", "pq", "json", "jsonl", "arff"];
/// Formats for graphs that could be mistaken for a table of edges.
const FOREIGN: [&str; 13] =
    ["gml", "dot", "gv", "gexf", "net", "mtx", "col", "clq", "adjlist", "g6", "sif", "sdf", "mol"];

pub(crate) struct EdgeFile<'a> {
    path: &'a Path,
    pub name: String,
    ending: String,
    /// Every cell as it is spelled, for `NA` and `007` are names. The header is looked for later.
    options: ReadOptions,
    run: &'a Run,
    pub notes: Vec<String>,
}

impl<'a> EdgeFile<'a> {
    pub fn new(path: &'a Path, given: &ReadOptions, run: &'a Run) -> Result<Self> {
        let name = files::name_of(path);
        let lower = name.to_lowercase();
        let ending = lower.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.');
        let ending = ending.map_or("", |parts| parts.1);
        ensure!(
            !FOREIGN.contains(&ending),
            Input,
            "{name}: .{ending} files are not read\nhelp: save the graph as a table of edges"
        );
        let options =
            ReadOptions { header: Some(false), as_labels: true, ..files::markers_as_names(given) };
        Ok(Self { path, name, ending: ending.into(), options, run, notes: Vec::new() })
    }

    fn is_delimited(&self) -> bool {
        matches!(&*self.ending, "csv" | "tsv")
    }

    /// Its text, unless its name or the user has said that it is a table.
    pub fn text(&self) -> Result<Option<String>> {
        let ReadOptions { format, delimiter, skip_rows, encoding, missing, .. } = &self.options;
        let is_told =
            format.is_some() || delimiter.is_some() || skip_rows.is_some() || encoding.is_some();
        let is_table = is_told || !missing.is_empty() || TABLES.contains(&&*self.ending);
        (!is_table).then(|| files::read_text(self.path, self.run)).transpose()
    }

    /// The format of a text that is a whole graph.
    pub fn format(&self, text: &str) -> Option<Format> {
        match &*self.ending {
            "graphml" | "xml" => Some(Format::GraphMl),
            "graph" => Some(Format::Lines),
            _ => Format::of(text).filter(|_| !self.is_delimited()),
        }
    }

    /// A list of edges as a table, and a note of what that loses.
    pub fn tidied(&self, text: String) -> Result<(String, Option<String>)> {
        if self.is_delimited() { Ok((text, None)) } else { tidy_edge_list(text, &self.name) }
    }

    fn read(&mut self, source: Source, options: &ReadOptions) -> Result<Table> {
        let name = source.name.clone();
        let loaded = gumption_read::read(source, options, self.run)?;
        self.notes.extend(loaded.notes.iter().map(|note| format!("{name}: {note}")));
        Ok(loaded.table)
    }

    /// Another file, read in the same way.
    pub fn companion(&mut self, path: &Path) -> Result<Table> {
        self.read(files::open(path)?, &self.options.clone())
    }

    /// Its cells, from its text if that has been read.
    pub fn table(&mut self, text: Option<&str>) -> Result<Table> {
        let Some(text) = text else { return self.companion(self.path) };
        let (name, options, earlier) = (self.name.clone(), self.options.clone(), self.notes.len());
        let table = self.read(Source::stream(&name, text.as_bytes()), &options)?;
        if table.columns().len() != 1 || self.is_delimited() {
            return Ok(table);
        }
        // Words between spaces are prose to the reader of tables, unless it is told otherwise.
        self.notes.truncate(earlier);
        let spaced =
            ReadOptions { format: Some(crate::Format::Csv), delimiter: Some(b' '), ..options };
        self.read(Source::stream(&name, text.as_bytes()), &spaced)
    }
}
