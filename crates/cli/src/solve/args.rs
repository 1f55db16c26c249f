//! The flags of `gumption solve`.

use std::path::PathBuf;

use clap::Args;
use gumption::solve::{Format, InputOptions, Options, Role, TableOptions, Unit, Week};

use crate::args::{Common, Reading, named_number};

#[derive(Debug, Args)]
#[command(mut_arg("format", |own| own.long("table-format")))]
#[command(mut_arg("threads", |own| own.short('p')), mut_arg("seed", |own| own.short('r')))]
#[command(mut_arg("time", |own| own.help("Stop after this long, as in 30s or 5m [default: 60s for schedules and colourings]")))]
#[command(mut_arg("out", |own| own.help("Write the result to this file; as CSV or JSON if its name ends so")))]
pub struct Solve {
    /// A table of tasks, a job shop, a FlatZinc model, a CNF formula or a graph; or - for standard input
    #[arg(required_unless_present = "register")]
    pub file: Option<PathBuf>,
    /// cnf, flatzinc, jobshop, colouring or tasks [default: by the name or the content]
    #[arg(long = "format", value_name = "FORMAT")]
    kind: Option<Format>,
    /// In a file of several job shops, the name of one or its position
    #[arg(long, value_name = "NAME")]
    instance: Option<String>,
    /// Print a schedule or a colouring as CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// In CSV, do not put an apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    pub verbatim: bool,
    /// Write a page with a Gantt chart and the course of the search to this HTML file
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// If a formula cannot be satisfied, check a refutation, and list the clauses that it needs in the JSON
    #[arg(long)]
    proof: bool,
    /// Do not show better solutions as they are found
    #[arg(long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Make gumption a solver of MiniZinc [default folder: ~/.minizinc/solvers]
    #[arg(long, value_name = "FOLDER", conflicts_with = "file")]
    pub register: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    tasks: Tasks,
    #[command(flatten)]
    pub zinc: Zinc,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "A table of tasks")]
struct Tasks {
    /// How much there is of a resource, unless it is 1; may be repeated
    #[arg(long, value_name = "NAME=N", value_delimiter = ',', value_parser = named_number::<f64>)]
    capacity: Vec<(String, f64)>,
    /// The column for id, task, job, duration, unit, milestone, predecessors, successors, lag, resources, amount, capacity, earliest or deadline; may be repeated
    #[arg(long, value_name = "ROLE=COL", value_parser = role_and_column)]
    column: Vec<(Role, String)>,
    /// The unit of plain numbers and of the answer: seconds, minutes, hours, days or weeks
    #[arg(long)]
    unit: Option<Unit>,
    /// When work begins [default: the first earliest start, if those are dates]
    #[arg(long, value_name = "DATE")]
    start: Option<String>,
    /// The hours of a working day
    #[arg(long, value_name = "N", default_value_t = Week::default().hours_per_day)]
    hours_per_day: f64,
    /// The days of a working week, from Monday
    #[arg(long, value_name = "N", default_value_t = Week::default().days_per_week)]
    days_per_week: u8,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "FlatZinc")]
pub struct Zinc {
    /// Print every solution or, with an objective, every improving one
    #[arg(short, long = "all-solutions")]
    pub all: bool,
    /// Print up to this many solutions
    #[arg(short = 'n', long = "solutions", value_name = "N")]
    pub most: Option<usize>,
    /// Print every improving solution
    #[arg(short, long)]
    pub intermediate: bool,
    /// Ignore the model's search annotations
    #[arg(short, long = "free-search")]
    free: bool,
    /// Print statistics
    #[arg(short, long)]
    statistics: bool,
    /// Give each better solution a line on standard error, even on a terminal
    #[arg(short, long)]
    pub verbose: bool,
    /// Stop after this many milliseconds
    #[arg(short = 't', value_name = "MS", conflicts_with = "time")]
    pub milliseconds: Option<u64>,
    /// Given by the configuration that --register writes
    #[arg(long, hide = true)]
    pub for_minizinc: bool,
}

fn role_and_column(text: &str) -> Result<(Role, String), String> {
    let (role, column) = text.split_once('=').ok_or("write ROLE=COL, as in duration=Days")?;
    Ok((role.trim().parse()?, column.into()))
}

impl Solve {
    pub fn input(&self) -> InputOptions {
        let Tasks { capacity, column, unit, start, hours_per_day, days_per_week } = &self.tasks;
        InputOptions {
            format: self.kind,
            instance: self.instance.clone(),
            tasks: TableOptions {
                columns: column.clone(),
                capacities: capacity.clone(),
                unit: *unit,
                start: start.clone(),
                week: Week { hours_per_day: *hours_per_day, days_per_week: *days_per_week },
                decimal_comma: None,
            },
            reading: self.reading.options(&[]),
        }
    }

    pub fn options(&self) -> Options<'static> {
        let Zinc { all, most, intermediate, free, statistics, .. } = self.zinc;
        Options { all, intermediate, most, free, statistics, proof: self.proof, printer: None }
    }
}
