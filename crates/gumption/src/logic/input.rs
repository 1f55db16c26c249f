//! Programs, tables and RDF into either engine.

use std::path::{Path, PathBuf};

use gumption_core::{Error, Result, Run, ensure, words::counted};
use gumption_datalog::rdf;
use gumption_read::{Format, ReadOptions};
use gumption_table::{Column, Table};
use gumption_term::{Source, Syntax, Term};

use super::{Datalog, Prolog, cells};
use crate::{
    files::{markers_as_names, name_of},
    read_table, read_text,
};

const TABLES: [&str; 14] = [
    "csv", "tsv", "tab", "facts", "arff", "xlsx", "xls", "ods", "parquet", "jsonl", "ndjson",
    "libsvm", "svm", "mbox",
];
const PACKINGS: [&str; 2] = ["gz", "zst"];

/// Where facts or rules come from.
#[derive(Debug, Clone)]
pub enum Input {
    /// A file: a table or RDF if its extension says so, and otherwise Prolog. `-` is standard input.
    Path(PathBuf),
    /// A table in a file, as the facts of this name.
    Named(String, PathBuf),
    /// Prolog, and what to call it in messages.
    Text {
        /// Its name.
        name: String,
        /// The text.
        text: String,
    },
    /// A table, as the facts of this name.
    Table(String, Table),
}

impl Input {
    /// Prolog text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { name: "text".into(), text: text.into() }
    }

    /// A path, or `name=path` unless a file is called just that.
    pub fn of_argument(argument: &Path) -> Self {
        match argument.to_str().and_then(|own| own.split_once('=')).filter(|_| !argument.exists()) {
            Some((name, path)) => Self::Named(name.into(), path.into()),
            None => Self::Path(argument.into()),
        }
    }

    /// Its file, if it is in one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::Path(path) | Self::Named(_, path) = self { Some(path) } else { None }
    }

    /// Does `work` on its text.
    pub fn with_source<T>(&self, run: &Run, work: impl FnOnce(Source) -> Result<T>) -> Result<T> {
        match self {
            Self::Text { name, text } => work(Source { name, text }),
            Self::Path(path) => work(Source { name: &name_of(path), text: &read_text(path, run)? }),
            Self::Named(name, _) | Self::Table(name, _) => {
                Err(Error::Usage(format!("`{name}` is a table, and text is needed here")))
            }
        }
    }

    /// A file's stem and its extension in lower case, without that of any compression.
    fn stem_and_extension(&self) -> (String, String) {
        let extension =
            |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let path = self.path().unwrap_or(Path::new(""));
        let path =
            if PACKINGS.contains(&&*extension(path)) { &path.with_extension("") } else { path };
        (path.file_stem().unwrap_or_default().to_string_lossy().into(), extension(path))
    }

    /// The name of its facts, if it is a table.
    fn predicate(&self) -> Option<String> {
        match (self, self.stem_and_extension()) {
            (Self::Named(name, _) | Self::Table(name, _), _) => Some(name.clone()),
            (_, (stem, extension)) => TABLES.contains(&&*extension).then_some(stem),
        }
    }

    fn is_rdf(&self) -> bool {
        matches!(self, Self::Path(_)) && rdf::Format::of(&self.stem_and_extension().1, "").is_some()
    }
}

/// Whether half of a table's names are also cells, as in a list of edges that has no header.
fn is_header_data(table: &Table) -> bool {
    let labels = table.columns().iter().filter(|own| own.values.to_numbers().is_none());
    let labels = Vec::from_iter(labels.map(|own| own.values.to_levels()));
    let recurs = |column: &&Column| labels.iter().any(|own| own.names.contains(&column.name));
    let count = table.columns().iter().take(8).filter(recurs).count();
    count > 0 && 2 * count >= labels.len().min(8)
}

/// What both engines can be told.
pub trait Engine {
    /// Adds a program.
    fn load_text(&mut self, source: Source, run: &Run) -> Result<()>;
    /// Adds a fact for each row.
    fn load_rows(
        &mut self,
        name: &str,
        arity: usize,
        rows: &mut dyn Iterator<Item = Vec<Term>>,
        run: &Run,
    ) -> Result<()>;
    /// How it reads and writes.
    fn notation(&mut self) -> &mut Syntax;
}

impl Engine for Prolog {
    fn load_text(&mut self, source: Source, run: &Run) -> Result<()> {
        if self.halted().is_some() { Ok(()) } else { self.consult(source, run) }
    }

    fn load_rows(
        &mut self,
        name: &str,
        arity: usize,
        rows: &mut dyn Iterator<Item = Vec<Term>>,
        run: &Run,
    ) -> Result<()> {
        self.add_facts(name, arity, rows, run)
    }

    fn notation(&mut self) -> &mut Syntax {
        self.syntax_mut()
    }
}

impl Engine for Datalog {
    fn load_text(&mut self, source: Source, run: &Run) -> Result<()> {
        self.load(source, run)
    }

    fn load_rows(
        &mut self,
        name: &str,
        arity: usize,
        rows: &mut dyn Iterator<Item = Vec<Term>>,
        run: &Run,
    ) -> Result<()> {
        run.check().and_then(|()| self.add_facts(name, arity, rows))
    }

    fn notation(&mut self) -> &mut Syntax {
        &mut self.syntax
    }
}

/// Reads inputs into one engine.
#[derive(Debug, Default)]
pub struct Loader {
    /// How tables are read.
    pub reading: ReadOptions,
    /// What the user should hear about them.
    pub notes: Vec<String>,
    rdf: Option<rdf::Reader>,
    iris: foldhash::HashSet<Term>,
}

impl Loader {
    /// A loader that reads tables this way.
    pub fn new(reading: ReadOptions) -> Self {
        Self { reading, ..Self::default() }
    }

    /// Adds the inputs. Tables and RDF go first, so that programs can use their facts and prefixes.
    pub fn load(&mut self, engine: &mut dyn Engine, inputs: &[Input], run: &Run) -> Result<()> {
        let (data, programs): (Vec<_>, Vec<_>) =
            inputs.iter().partition(|own| own.is_rdf() || own.predicate().is_some());
        for input in data {
            match input.predicate() {
                Some(name) => self.load_table(engine, input, &name, run)?,
                None => {
                    input.with_source(run, |source| self.load_rdf(engine, input, source, run))?
                }
            }
        }
        programs
            .into_iter()
            .try_for_each(|own| own.with_source(run, |source| engine.load_text(source, run)))
    }

    fn load_table(
        &mut self,
        engine: &mut dyn Engine,
        input: &Input,
        name: &str,
        run: &Run,
    ) -> Result<()> {
        let table = match (input, input.path()) {
            (Input::Table(_, table), _) => table,
            (_, path) => {
                // Soufflé's files have tabs, no header and no missing cells.
                let plain = ReadOptions {
                    format: Some(Format::Csv),
                    delimiter: Some(b'\t'),
                    header: Some(false),
                    ..markers_as_names(&self.reading)
                };
                let reading =
                    if input.stem_and_extension().1 == "facts" { &plain } else { &self.reading };
                let read =
                    |reading: &ReadOptions| read_table(path.unwrap_or(Path::new("")), reading, run);
                let mut loaded = read(reading)?;
                if reading.header.is_none() && is_header_data(&loaded.table) {
                    loaded = read(&ReadOptions { header: Some(false), ..reading.clone() })?;
                    self.notes.push(format!("the first row of {name} recurs among its cells, so it is taken as a fact; --header overrides that"));
                }
                self.notes.extend(loaded.notes.iter().map(ToString::to_string));
                let columns = loaded.table.columns().iter().map(|own| Term::atom(&*own.name));
                let (shape, facts) = (
                    Term::new(name, Vec::from_iter(columns)),
                    counted(loaded.table.rows(), "fact"),
                );
                self.notes.push(format!(
                    "read {facts} as {}",
                    Syntax::standard().show_briefly(&shape, &[])
                ));
                &{ loaded.table }
            }
        };
        ensure!(!name.is_empty(), Usage, "a table needs a name, as in edge=links.csv");
        let (columns, missing) = (
            Vec::from_iter(table.columns().iter().map(|own| cells::terms(own, true))),
            Term::atom("missing"),
        );
        let row = |row: usize| {
            columns.iter().map(|own| own[row].as_ref().unwrap_or(&missing).clone()).collect()
        };
        engine.load_rows(name, columns.len(), &mut (0..table.rows()).map(row), run)
    }

    fn load_rdf(
        &mut self,
        engine: &mut dyn Engine,
        input: &Input,
        source: Source,
        run: &Run,
    ) -> Result<()> {
        let ((stem, extension), is_first) = (input.stem_and_extension(), self.rdf.is_none());
        let format = rdf::Format::of(&extension, source.text).unwrap_or(rdf::Format::Turtle);
        let graph = self.rdf.get_or_insert_default().read(source, format, &stem, run)?;
        graph.declare_prefixes(engine.notation());
        engine.load_rows("rdf", 3, &mut graph.triples.into_iter().map(Vec::from), run)?;
        let mut iris =
            graph.iris.into_iter().filter(|own| self.iris.insert(own.clone())).map(|own| vec![own]);
        engine.load_rows("iri", 1, &mut iris, run)?;
        if is_first { engine.load_text(rdf::RDFS, run) } else { Ok(()) }
    }
}
