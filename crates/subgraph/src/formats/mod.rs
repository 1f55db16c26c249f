//! Graphs from GraphML, from tables, and from the lines that research on matching uses.

mod columns;
mod graphml;
mod lines;
mod pairs;
mod roles;
mod spaced;
mod tables;

use gumption_core::{Error, Result, Run, ensure, words::choices};
use gumption_table::Table;
pub use roles::EdgeColumns;
pub use spaced::tidy_edge_list;
pub use tables::EdgeRows;

use crate::{Builder, Graph};

/// A way of saving a graph as text, other than a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// GraphML.
    GraphMl,
    /// `t VERTICES EDGES`, then lines `v ID LABEL [DEGREE]` and `e ID ID [LABEL]`.
    Lines,
}

impl Format {
    /// The format that a text begins like, if any.
    pub fn of(text: &str) -> Option<Self> {
        let mut lines = lines::content(text);
        let first = lines.next()?;
        let starts = |line: &str, word| line.split_whitespace().next() == Some(word);
        if first.starts_with('<') && text.contains("graphml") {
            return Some(Self::GraphMl);
        }
        (starts(first, "t") && lines.next().is_some_and(|own| starts(own, "v")))
            .then_some(Self::Lines)
    }
}

/// A table, and the name that errors give it.
#[derive(Debug, Clone, Copy)]
pub struct Sheet<'a> {
    /// If its columns have no names, its first row may be a header.
    pub table: &'a Table,
    /// Usually its path.
    pub name: &'a str,
}

/// How to understand a file. Names of columns and attributes match in any case.
#[derive(Debug, Clone, Default)]
pub struct Reading {
    /// By default GraphML says, and anything else is undirected.
    pub directed: Option<bool>,
    /// The columns of an edge's ends. By default `source` and `target` or their like, or else the
    /// first two.
    pub ends: Option<[String; 2]>,
    /// The column or attribute that labels vertices. By default `label`, if there is one.
    pub vertex_label: Option<String>,
    /// The same for edges.
    pub edge_label: Option<String>,
    /// Whether the first row of a table whose columns have no names is a header.
    pub header: Option<bool>,
    /// A pattern need not have the columns that are named here.
    pub is_pattern: bool,
}

/// A graph that has been read.
#[derive(Debug, Clone)]
pub struct Loaded {
    /// The graph.
    pub graph: Graph,
    /// The columns and attributes that played no part.
    pub unused: Vec<String>,
    /// Which columns were taken for the ends, if that was a guess.
    pub note: Option<String>,
}

/// What a file has given so far.
#[derive(Default)]
struct Draft {
    builder: Builder,
    is_directed: bool,
    has_vertex_labels: bool,
    unused: Vec<String>,
    note: Option<String>,
}

impl Reading {
    /// Reads a text, with an optional table that adds vertices and labels. Errors name `file`.
    pub fn text(
        &self,
        (text, format): (&str, Format),
        file: &str,
        vertices: Option<Sheet>,
        run: &Run,
    ) -> Result<Loaded> {
        let draft = match format {
            Format::GraphMl => graphml::read(text, file, self, run)?,
            Format::Lines => lines::read(text, file, run)?,
        };
        self.finish(draft, file, vertices, run)
    }

    /// Reads a table with a row for each edge, and an optional one with a row for each vertex.
    pub fn table(&self, edges: Sheet, vertices: Option<Sheet>, run: &Run) -> Result<Loaded> {
        self.finish(tables::read_edges(edges, self, run)?, edges.name, vertices, run)
    }

    /// As [`Reading::table`] but far quicker, if each line of a text is just two whole numbers.
    pub fn pairs(
        &self,
        text: &str,
        file: &str,
        vertices: Option<Sheet>,
        run: &Run,
    ) -> Result<Option<Loaded>> {
        if self.ends.is_some() || self.edge_label.is_some() || self.header.is_some() {
            return Ok(None);
        }
        pairs::read(text, run)?.map(|draft| self.finish(draft, file, vertices, run)).transpose()
    }

    fn finish(
        &self,
        mut draft: Draft,
        file: &str,
        vertices: Option<Sheet>,
        run: &Run,
    ) -> Result<Loaded> {
        if let Some(vertices) = vertices {
            tables::read_vertices(vertices, self, &mut draft, run)?;
        }
        if let Some(name) = self.vertex_label.as_ref().filter(|_| !draft.has_vertex_labels) {
            ensure!(self.is_pattern, Input, "{}", absent(file, name, "vertices", &draft.unused));
        }
        let graph = draft.builder.build(self.directed.unwrap_or(draft.is_directed), run)?;
        Ok(Loaded { graph, unused: draft.unused, note: draft.note })
    }

    fn vertex_label(&self) -> &str {
        self.vertex_label.as_deref().unwrap_or("label")
    }

    fn edge_label(&self) -> &str {
        self.edge_label.as_deref().unwrap_or("label")
    }

    /// For a file whose edges have nothing called [`Reading::edge_label`].
    fn allow_unlabelled_edges(&self, file: &str, present: &[String]) -> Result<()> {
        match self.edge_label.as_ref().filter(|_| !self.is_pattern) {
            Some(name) => Err(Error::Input(absent(file, name, "edges", present))),
            None => Ok(()),
        }
    }
}

fn absent(file: &str, name: &str, owners: &str, present: &[String]) -> String {
    let present = Vec::from_iter(present.iter().map(String::as_str));
    format!("{file}: the {owners} have nothing called `{name}`\n{}", choices(name, &present))
}
