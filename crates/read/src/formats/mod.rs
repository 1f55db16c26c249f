//! The formats. Each cuts its input into rows of raw cells, and leaves their meaning alone.

mod arff;
mod csv;
mod jsonl;
mod libsvm;
mod parquet;
mod xlsx;

use std::{
    fmt::Display,
    io::Cursor,
    panic::{AssertUnwindSafe, catch_unwind},
};

use gumption_core::{Error, Result, Run, check_memory, ensure};
use gumption_table::Schema;

use crate::{
    Format, Note, ReadOptions, Source, block::Block, chunks::Chunks, names, source::refuse_foreign,
    typing::Custom,
};

pub(crate) const MOST_COLUMNS: usize = 1 << 24;
/// What a column costs on its way to a table, before it has any cells.
const COLUMN_BYTES: f64 = 800.0;

/// What every stage of one reading needs to know.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub file: &'a str,
    pub options: &'a ReadOptions,
    pub run: &'a Run,
    /// The schema of the model that the data is for.
    pub expected: Option<&'a Schema>,
}

impl Job<'_> {
    pub fn bad_line(&self, line: usize, cause: impl Display) -> Error {
        Error::Input(format!("{}, line {line}: {cause}", self.file))
    }

    pub fn unreadable(&self, cause: impl Display) -> Error {
        Error::Input(format!("{} cannot be read: {cause}", self.file))
    }

    pub fn empty(&self) -> Error {
        let place = if self.options.skip_rows.is_some() { " below the skipped rows" } else { "" };
        Error::Input(format!("{} is empty{place}", self.file))
    }

    /// Stops if the run is over, or if so many more cells would not fit in memory.
    pub fn check_cells(&self, columns: usize, rows: usize) -> Result<()> {
        self.run.check()?;
        let what = format!("{}, with {rows} rows of {columns} cells,", self.file);
        check_memory(&what, 8.0 * columns as f64 * rows as f64)
    }

    pub fn check_width(&self, columns: usize) -> Result<()> {
        let file = self.file;
        ensure!(columns <= MOST_COLUMNS, Unsupported, "{file} has over {MOST_COLUMNS} columns");
        check_memory(&format!("{file}, with {columns} columns,"), COLUMN_BYTES * columns as f64)
    }
}

/// A file's columns, as far as they are known.
#[derive(Debug, Clone)]
pub(crate) struct Header {
    /// As written, so perhaps empty or repeated.
    pub names: Vec<String>,
    /// Whether the file names its columns.
    pub named: bool,
    /// Whether more columns may turn up in later rows.
    pub open: bool,
    /// How many of the last columns are blank in the first rows.
    pub margin: usize,
    /// What a place in the file is called: `line` or `row`.
    pub unit: &'static str,
    pub custom: Custom,
}

impl Header {
    pub fn new(unit: &'static str) -> Self {
        Self {
            names: Vec::new(),
            named: true,
            open: false,
            margin: 0,
            unit,
            custom: Custom::Unknown,
        }
    }

    pub fn distinct_names(&self) -> Vec<String> {
        names::distinct(&self.names)
    }
}

/// An open file of some format.
pub(crate) trait Reader {
    fn header(&self) -> &Header;

    /// Adds the next few megabytes of rows to `block`, and says whether there may be more.
    fn fill(&mut self, block: &mut Block) -> Result<bool>;

    /// Makes room for a column that the rows so far do not mention, where the format allows it.
    fn expect(&mut self, _name: &str) -> Option<usize> {
        None
    }

    /// What there is to say once every row is read.
    fn notes(&self) -> Vec<Note>;
}

/// Opens a source as the format that the user named, or else that its first bytes show.
pub(crate) fn open<'a>(mut source: Source<'a>, job: Job<'a>) -> Result<Box<dyn Reader + 'a>> {
    let head = source.unpack().map_err(|e| job.unreadable(e))?;
    let format = match (job.options.format, &head[..]) {
        (Some(format), _) => Some(format),
        (_, [b'P', b'A', b'R', b'1', 0x15, ..]) => Some(Format::Parquet),
        (_, [b'P', b'K', 3, 4, ..]) => Some(Format::Xlsx),
        _ => refuse_foreign(&head, job.file).map(|()| None)?,
    };
    if format == Some(Format::Xlsx) {
        let bytes = source.into_bytes(job)?;
        return Ok(Box::new(guarded(job, || xlsx::Sheet::open(&bytes, job))?));
    }
    if format == Some(Format::Parquet) {
        let storage = match source.file.take() {
            Some(file) => parquet::Storage::new(file),
            None => parquet::Storage::new(Cursor::new(source.into_bytes(job)?)),
        };
        let storage = storage.map_err(|e| job.unreadable(e))?;
        return Ok(Box::new(guarded(job, || parquet::Parquet::open(storage, job))?));
    }
    let chunks = Chunks::new(source.reader, job)?;
    Ok(match format.unwrap_or_else(|| text_format(&chunks.head(), job)) {
        Format::Arff => Box::new(arff::Arff::open(chunks, job)?),
        Format::Libsvm => Box::new(libsvm::Libsvm::open(chunks, job)?),
        Format::Jsonl => Box::new(jsonl::Jsonl::open(chunks, job)),
        _ => Box::new(csv::Csv::open(chunks, job)?),
    })
}

fn text_format(head: &str, job: Job) -> Format {
    let name = job.file.trim_end_matches(".gz").trim_end_matches(".zst");
    let extension = name.rsplit_once('.').and_then(|(_, extension)| extension.parse().ok());
    match extension {
        _ if job.options.delimiter.is_some() => Format::Csv,
        _ if arff::resembles(head) => Format::Arff,
        _ if jsonl::resembles(head) => Format::Jsonl,
        None | Some(Format::Csv) if libsvm::resembles(head) => Format::Libsvm,
        _ => extension.unwrap_or(Format::Csv),
    }
}

/// Runs another crate's decoder, which may panic on a damaged file.
fn guarded<T>(job: Job, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(job.unreadable("it is damaged")))
}
