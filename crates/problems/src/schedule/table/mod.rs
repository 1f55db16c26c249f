//! A plan from a table of tasks, as a planner keeps it. The rules are listed in `docs/solve.md`.

mod cells;
mod columns;
mod links;
mod mentions;
mod moments;
mod outline;
mod resources;
mod rows;
mod times;

pub use columns::Role;
use gumption_core::{Result, Run, ensure};
use gumption_table::Table;

use self::{columns::Sheet, outline::Outline};
use super::{
    Unit, Week,
    plan::{Plan, Task},
};

/// Given a column's name and cells, returns each as seconds since 1970, or NaN if it is no date.
pub type DateReader<'a> = &'a dyn Fn(&str, &[&str]) -> Result<Vec<f64>>;

/// What a table of tasks does not say itself.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TableOptions {
    /// The columns that have a role, in place of those with the usual names. An empty name is none.
    pub columns: Vec<(Role, String)>,
    /// How much there is of some resources. A column of such a name holds amounts of it.
    pub capacities: Vec<(String, f64)>,
    /// The unit of plain numbers, and of the answer.
    pub unit: Option<Unit>,
    /// The date on which work begins.
    pub start: Option<String>,
    /// When work is done.
    pub week: Week,
    /// Whether `1,500` is one and a half.
    pub decimal_comma: Option<bool>,
}

impl Plan {
    /// Reads a table with a row for each task, which errors call `file`. The notes say what was
    /// assumed or left out.
    pub fn from_table(
        table: &Table,
        file: &str,
        options: &TableOptions,
        dates: DateReader,
        run: &Run,
    ) -> Result<(Self, Vec<String>)> {
        let Week { hours_per_day, days_per_week } = options.week;
        ensure!(
            (0.25..=24.0).contains(&hours_per_day),
            Usage,
            "a working day has 0.25 to 24 hours"
        );
        ensure!((1..=7).contains(&days_per_week), Usage, "a working week has 1 to 7 days");
        let mut sheet = Sheet::new(table, file, options)?;
        let mut notes = sheet.drop_totals(options);
        sheet.fill_jobs_down();
        ensure!(sheet.rows() > 0, Input, "{file} has no tasks");
        let outline = Outline::read(&sheet, options)?;
        let task = |row: usize| {
            let name = sheet.name(row).ok_or_else(|| sheet.error(row, "the task has no name"))?;
            let id = sheet.field(Role::Task).and(sheet.cell(Role::Id, row));
            Ok(Task { name, id: id.map(Into::into), ..Task::default() })
        };
        let mut plan =
            Self { tasks: (0..sheet.rows()).map(task).collect::<Result<_>>()?, ..Self::default() };
        run.check()?;
        let links = links::read(&sheet, &outline, options, &mut notes)?;
        run.check()?;
        let times = times::Reader { sheet: &sheet, options, dates };
        notes.extend(times.read(&links, &outline, &mut plan)?);
        run.check()?;
        resources::read(&sheet, options, &mut plan)?;
        notes.extend(resources::note(&sheet, options, &plan));
        notes.extend(outline.dissolve(&sheet, &links, &mut plan)?);
        let jobs = sheet.field(Role::Job).map(|own| {
            format!(
                "the steps of each `{}` follow one another; --column job= turns that off",
                own.name
            )
        });
        Ok((plan, sheet.note().into_iter().chain(jobs).chain(notes).collect()))
    }
}
