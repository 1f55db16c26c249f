//! Each solver against brute force, published values and awkward files.

mod colouring;
mod job_shop;
mod layouts;
mod plans;
mod tables;

use gumption_core::{Result, Run, Threads};
use gumption_problems::schedule::{Plan, Schedule, TableOptions};
use gumption_table::{Column, Table};

/// Reads lines whose cells are parted by `|`. Its dates are the days of March 2030, as `Mar 4 08:30`.
fn read_table(text: &str, options: &TableOptions) -> Result<(Plan, Vec<String>)> {
    const FIRST_OF_MARCH: f64 = 21_974.0;
    let rows =
        Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split('|').map(str::trim))));
    let column = |at: usize| {
        Column::texts(rows[0][at], rows[1..].iter().map(|row| row.get(at).unwrap_or(&"")))
    };
    let table = Table::new((0..rows[0].len()).map(column).collect()).unwrap();
    let instant = |cell: &&str| {
        let Some(date) = cell.strip_prefix("Mar ") else { return f64::NAN };
        let parts = date.split([' ', ':']).zip([86_400.0, 3600.0, 60.0]);
        let seconds: f64 = parts.map(|(own, size)| own.parse::<f64>().unwrap() * size).sum();
        86_400.0 * (FIRST_OF_MARCH - 1.0) + seconds
    };
    let dates = |_: &str, cells: &[&str]| Ok(cells.iter().map(instant).collect());
    Plan::from_table(&table, "plan.csv", options, &dates, &Run::default())
}

fn solved(plan: &Plan, threads: usize, run: &Run) -> Schedule {
    Threads::new(Some(threads)).unwrap().install(|| plan.solve(run, |_| {})).unwrap()
}

fn starts(schedule: &Schedule) -> Vec<f64> {
    schedule.tasks.iter().map(|task| task.start.0).collect()
}
