//! Tells what kind of problem a file holds, and reads it.

use std::{io::Read, path::Path, str::FromStr};

use gumption_constraint::flatzinc::FlatZinc;
use gumption_core::{Error, Result, Run, check_memory, ensure};
use gumption_problems::schedule::is_job_shop;
use gumption_read::{MARKERS, ReadOptions, Source, Topic, type_column};
use gumption_table::{Kind, Spelling, Table, Values};

use super::{Cnf, Graph, Plan, Problem, TableOptions};
use crate::files::{cannot, name_of, open};

/// A kind of problem, and the way in which it is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// DIMACS CNF.
    Cnf,
    /// FlatZinc.
    FlatZinc,
    /// A job shop of the OR-Library or of Taillard.
    JobShop,
    /// A DIMACS graph.
    Colouring,
    /// A table with a row for each task.
    Tasks,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Ok(match &*word.to_lowercase() {
            "cnf" => Self::Cnf,
            "flatzinc" | "fzn" => Self::FlatZinc,
            "jobshop" | "jsp" | "jss" => Self::JobShop,
            "colouring" | "coloring" | "col" => Self::Colouring,
            "tasks" => Self::Tasks,
            _ => return Err(format!("`{word}` is not cnf, flatzinc, jobshop, colouring or tasks")),
        })
    }
}

/// How to read a problem.
#[derive(Debug, Clone, Default)]
pub struct InputOptions {
    /// What it is, if that is not to be told from its name or its content.
    pub format: Option<Format>,
    /// In a file of several job shops, the name of one or its position from 1.
    pub instance: Option<String>,
    /// What a table of tasks means.
    pub tasks: TableOptions,
    /// How a table is cut into cells.
    pub reading: ReadOptions,
}

/// Reads a problem, which may be compressed, with notes on what was assumed or left out. The path
/// `-` is standard input.
pub fn read(
    path: impl AsRef<Path>,
    options: &InputOptions,
    run: &Run,
) -> Result<(Problem, Vec<String>)> {
    let (path, file) = (path.as_ref(), &name_of(path.as_ref()));
    let ending = ending(file);
    ensure!(
        ending != "mzn" || options.format.is_some(),
        Input,
        "{file} is MiniZinc, which must be flattened first\nhelp: run `gumption solve --register`, then `minizinc --solver gumption {file}`"
    );
    let bytes = bytes(path, run)?;
    let is_table = ["xlsx", "parquet", "jsonl", "arff"].contains(&&*ending)
        || [&b"PK"[..], b"PAR1"].iter().any(|magic| bytes.starts_with(magic));
    let known = options.format.or(ending.parse().ok()).or(is_table.then_some(Format::Tasks));
    let source = || Source::stream(file, &bytes[..]);
    let text = match known {
        Some(Format::Tasks) => String::new(),
        _ => gumption_read::read_text(source(), run)?,
    };
    let format = known.unwrap_or_else(|| by_content(&text));
    ensure!(
        options.instance.is_none() || format == Format::JobShop,
        Usage,
        "{file} is not a job shop, so it has no instances"
    );
    ensure!(
        options.tasks == TableOptions::default() || format == Format::Tasks,
        Usage,
        "{file} is not a table of tasks, so it has no columns, capacities, units or dates"
    );
    let problem = match format {
        Format::Cnf => Problem::Cnf(Cnf::parse(&text, file, run)?),
        Format::FlatZinc => Problem::FlatZinc(FlatZinc::parse(&text, file, run)?.into()),
        Format::Colouring => Problem::Colouring(Graph::parse(&text, file, run)?),
        Format::JobShop => {
            Problem::Plan(Plan::from_job_shop(&text, file, options.instance.as_deref())?)
        }
        Format::Tasks => {
            // A plan's first row is often all words, like its second.
            let header = options.reading.header.or(Some(true));
            let mut reading = ReadOptions {
                as_labels: true,
                as_shown: true,
                keeps_empty_rows: true,
                header,
                ..options.reading.clone()
            };
            // A spreadsheet's error must not pass for an empty cell.
            let errors = MARKERS.into_iter().filter(|own| own.starts_with('#')).map(String::from);
            reading.not_missing.extend(errors.filter(|own| !options.reading.missing.contains(own)));
            let loaded = gumption_read::read(source(), &reading, run)?;
            let (problem, notes) = from_table(&loaded.table, file, options, run)?;
            // A plan matches names in any case, and has its own rules for numbers and dates.
            let of_table = loaded.notes.into_iter().filter(|note| note.topic != Topic::Spelling);
            return Ok((problem, of_table.map(|note| note.message).chain(notes).collect()));
        }
    };
    Ok((problem, Vec::new()))
}

/// A plan from a table of tasks that is in memory, which errors call `name`.
pub fn from_table(
    table: &Table,
    name: &str,
    options: &InputOptions,
    run: &Run,
) -> Result<(Problem, Vec<String>)> {
    let spelling = options.reading.spelling;
    let dates = |column: &str, cells: &[&str]| {
        let typed = |spelling| {
            let reading = ReadOptions {
                kinds: vec![(column.into(), Kind::Date)],
                spelling,
                ..ReadOptions::default()
            };
            let (dates, _) =
                type_column(column, Values::Strings(cells.iter().collect()), None, &reading)?;
            Ok(dates.values.to_numbers().map(Into::into))
        };
        let dates = typed(spelling).or_else(|error: Error| {
            // If the order of day and month is not the trouble, the plan's reader names the cell.
            let is_ambiguous = typed(Spelling { day_first: Some(true), ..spelling }).is_ok();
            ensure!(!is_ambiguous, Input, "{}", error.to_string().replacen("the data", name, 1));
            Result::<_>::Ok(None)
        })?;
        Ok(dates.unwrap_or_else(|| vec![f64::NAN; cells.len()]))
    };
    let tasks = TableOptions { decimal_comma: spelling.decimal_comma, ..options.tasks.clone() };
    Plan::from_table(table, name, &tasks, &dates, run)
        .map(|(plan, notes)| (Problem::Plan(plan), notes))
}

/// The whole file, since a pipe cannot be read once to tell its kind and again to parse it.
fn bytes(path: &Path, run: &Run) -> Result<Vec<u8>> {
    const STEP: u64 = 1 << 24;
    let (mut reader, mut bytes) = (open(path)?.reader, Vec::new());
    while reader
        .by_ref()
        .take(STEP)
        .read_to_end(&mut bytes)
        .map_err(|cause| cannot("read", path, &cause))?
        > 0
    {
        run.check()?;
        check_memory(&format!("reading more of {}", name_of(path)), bytes.len() as f64)?;
    }
    Ok(bytes)
}

/// The extension, beneath any for compression.
fn ending(file: &str) -> String {
    let lower = file.to_lowercase();
    let mut endings = lower.rsplit('.').take(lower.matches('.').count());
    endings.find(|own| !["gz", "zst"].contains(own)).unwrap_or_default().into()
}

fn by_content(text: &str) -> Format {
    let is_remark = |line: &&str| {
        line.starts_with('%') || line.split_whitespace().next().is_none_or(|word| word == "c")
    };
    let first =
        text.split(['\n', '\r']).map(str::trim).find(|line| !is_remark(line)).unwrap_or_default();
    match Vec::from_iter(first.split_whitespace().take(2))[..] {
        ["p", "cnf" | "wcnf"] => Format::Cnf,
        ["p", "edge" | "edges" | "col"] => Format::Colouring,
        [
            "predicate" | "array" | "var" | "int:" | "bool:" | "float:" | "constraint" | "solve",
            _,
        ]
        | ["set", "of"] => Format::FlatZinc,
        _ if is_job_shop(text) => Format::JobShop,
        _ => Format::Tasks,
    }
}
