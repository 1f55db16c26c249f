//! Problems in files and tables.

use std::{
    mem,
    path::PathBuf,
    str::FromStr,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use gumption::{
    Cancel, Column, Error, ReadOptions, Result, Run, Spelling, Table, Threads,
    solve::{self as problems, Format, InputOptions, Options, Problem, Step, TableOptions, Week},
};

use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::{
    explain::{Finding, finding},
    work::{Raise, duration, parse, watched},
};

#[derive(FromPyObject)]
pub enum Source {
    Path(PathBuf),
    /// Each column's name and cells.
    Cells(Vec<(String, Vec<String>)>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    format: Option<String>,
    seconds: Option<f64>,
    threads: Option<usize>,
    seed: u64,
    instance: Option<String>,
    columns: Vec<(String, String)>,
    capacities: Vec<(String, f64)>,
    unit: Option<String>,
    start: Option<String>,
    hours_per_day: f64,
    days_per_week: u8,
    sheet: Option<String>,
    day_first: Option<bool>,
    decimal_comma: Option<bool>,
    all: bool,
    most: Option<usize>,
    free: bool,
    proof: bool,
}

fn word<T: FromStr<Err = String>>(text: &str) -> Result<T> {
    text.parse().map_err(Error::Usage)
}

impl Request {
    fn read(&self, source: &Source, run: &Run) -> Result<(Problem, Vec<String>)> {
        let Self { hours_per_day, days_per_week, day_first, decimal_comma, .. } = *self;
        let columns = self.columns.iter().map(|(role, name)| Ok((word(role)?, name.clone())));
        let options = InputOptions {
            format: self.format.as_deref().map(word).transpose()?,
            instance: self.instance.clone(),
            tasks: TableOptions {
                columns: columns.collect::<Result<_>>()?,
                capacities: self.capacities.clone(),
                unit: self.unit.as_deref().map(word).transpose()?,
                start: self.start.clone(),
                week: Week { hours_per_day, days_per_week },
                decimal_comma: None,
            },
            reading: ReadOptions {
                sheet: self.sheet.clone(),
                spelling: Spelling { day_first, decimal_comma, ..Spelling::default() },
                ..ReadOptions::default()
            },
        };
        match source {
            Source::Path(path) => problems::read(path, &options, run),
            Source::Cells(columns) => {
                let is_plan = options.format.is_none_or(|own| own == Format::Tasks)
                    && options.instance.is_none();
                if !is_plan {
                    return Err(Error::Usage("a table in memory can only hold tasks".into()));
                }
                let columns = columns.iter().map(|(name, cells)| Column::texts(name, cells));
                let table = Table::new(columns.collect()).map_err(Error::Input)?;
                problems::from_table(&table, "the table", &options, run)
            }
        }
    }
}

/// The answer, the notes, and the exception that cut the search short, if one did.
///
/// `tick` is called many times a second with the gains since its last call, as JSON.
#[pyfunction]
pub fn solve(
    py: Python,
    source: Source,
    request: &str,
    tick: Py<PyAny>,
) -> PyResult<(Finding, Vec<String>, Option<PyErr>)> {
    let (request, gains): (Request, _) = (parse(request)?, Mutex::new(Vec::<Step>::new()));
    let gains = || gains.lock().unwrap_or_else(PoisonError::into_inner);
    let (pool, cancel) = (Threads::new(request.threads).raise()?, Cancel::default());
    let tell = |py: Python| {
        let news = json!(mem::take(&mut *gains())).to_string();
        tick.call1(py, (news,)).map(drop)
    };
    let work = || {
        let limit = request.seconds.map(duration);
        let run = Run::seeded(request.seed)
            .cancelled_by(cancel.clone())
            .within(limit.unwrap_or(Duration::MAX));
        let (problem, notes) = request.read(&source, &run)?;
        let run = run.within(limit.or(problem.usual_time()).unwrap_or(Duration::MAX));
        let Request { all, most, free, proof, .. } = request;
        let options = Options { all, most, free, proof, ..Options::default() };
        let answer = problem.solve(&options, &run, &|step| gains().push(*step))?;
        let title = match &source {
            Source::Path(path) => path.file_name().unwrap_or_default().to_string_lossy(),
            Source::Cells(_) => "Schedule".into(),
        };
        Ok((finding(&answer, answer.to_string().trim_end().into(), answer.page(&title)), notes))
    };
    match watched(py, &cancel, tell, || pool.install(work)) {
        (Err(_), Some(raised)) => Err(raised),
        (result, raised) => {
            let (found, notes) = result.raise()?;
            Ok((found, notes, raised.or_else(|| tell(py).err())))
        }
    }
}
