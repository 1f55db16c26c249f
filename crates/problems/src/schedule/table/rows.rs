//! Rows as a sheet lays them out for the eye: gaps, merged cells, jobs named once, and totals.

use std::collections::HashSet;

use gumption_core::{Result, words::listed};

use super::{
    Role, TableOptions, cells,
    columns::{Field, Sheet},
};
use crate::schedule::Unit;

/// What stands for the cell above. The lower cells of a workbook's merged range hold the first.
const DITTOS: [&str; 3] = ["〃", "\"", "ditto"];
/// Words after `Total` that do not make it the name of a task.
const TOTALLED: &str =
    "for of in all duration time work working effort estimate estimated project phase stage job";

impl Field {
    /// Whether each value is written once, above rows that leave it out.
    pub fn heads_groups(&self) -> bool {
        let mut seen = HashSet::new();
        self.filled().next().is_some_and(|first| first.0 == 0)
            && self.cells.iter().any(String::is_empty)
            && self.filled().all(|cell| seen.insert(cell.1))
    }
}

fn says_total(name: &str) -> bool {
    let name = name.split('(').next().unwrap_or_default().to_lowercase();
    let words =
        Vec::from_iter(name.split(|c: char| !c.is_alphabetic()).filter(|own| !own.is_empty()));
    let is_total = |word: &str| ["total", "totals", "subtotal"].contains(&word);
    let is_totalled =
        |word: &str| word.parse::<Unit>().is_ok() || TOTALLED.split(' ').any(|own| own == word);
    words == ["sum"]
        || words.last().is_some_and(|last| is_total(last))
        || words.windows(2).any(|pair| is_total(pair[0]) && is_totalled(pair[1]))
}

impl Sheet<'_> {
    fn drop_rows(&mut self, is_dropped: &[bool]) {
        fn keep<T>(all: &mut Vec<T>, is_dropped: &[bool]) {
            let mut marks = is_dropped.iter();
            all.retain(|_| marks.next() == Some(&false));
        }
        keep(&mut self.numbers, is_dropped);
        self.fields.iter_mut().for_each(|own| keep(&mut own.cells, is_dropped));
    }

    pub fn drop_empty_rows(&mut self) {
        let is_empty = |row: usize| self.fields.iter().all(|own| own.cells[row].is_empty());
        self.drop_rows(&Vec::from_iter((0..self.rows()).map(is_empty)));
    }

    /// Gives the column and row of each cell that now repeats the one above.
    pub fn resolve_dittos(&mut self) -> Vec<(usize, usize)> {
        let mut repeated = Vec::new();
        for (at, Field { cells, .. }) in self.fields.iter_mut().enumerate() {
            for row in 1..cells.len() {
                if DITTOS.contains(&&*cells[row]) {
                    cells[row] = cells[row - 1].clone();
                    repeated.push((at, row));
                }
            }
        }
        repeated
    }

    /// Refuses a task that is spread over several rows, and the errors of a spreadsheet.
    pub fn check_cells(&self, repeated: &[(usize, usize)]) -> Result<()> {
        let names_tasks = |at: usize| matches!(self.fields[at].role, Some(Role::Task | Role::Id));
        if let Some(&(_, row)) = repeated.iter().find(|own| names_tasks(own.0)) {
            return Err(self.error(
                row,
                "it shares its name with the row above\nhelp: give each task one row",
            ));
        }
        for field in self.fields.iter().filter(|own| own.role.is_some()) {
            if let Some((row, cell)) = field.filled().find(|own| cells::is_spreadsheet_error(own.1))
            {
                let (name, help) = (&field.name, "help: mend the formula, or empty the cell");
                return Err(self.error(
                    row,
                    format!("column `{name}` holds the spreadsheet error `{cell}`\n{help}"),
                ));
            }
        }
        Ok(())
    }

    pub fn fill_jobs_down(&mut self) {
        let is_named_once = |own: &&mut Field| own.role == Some(Role::Job) && own.heads_groups();
        for Field { cells, .. } in self.fields.iter_mut().filter(is_named_once) {
            for row in 1..cells.len() {
                if cells[row].is_empty() {
                    cells[row] = cells[row - 1].clone();
                }
            }
        }
    }

    /// Drops the rows that are called totals and add up the tasks, or those next above or below.
    pub fn drop_totals(&mut self, options: &TableOptions) -> Vec<String> {
        let usual = self.field(Role::Duration).and_then(|own| own.unit).or(options.unit);
        let length = |row: usize| {
            let span =
                cells::span(self.cell(Role::Duration, row)?, options.decimal_comma, options.week)?;
            Some(span.amount * options.week.seconds(span.unit.or(usual)))
        };
        let is_called = |row: &usize| {
            [Role::Task, Role::Id, Role::Job]
                .iter()
                .any(|&role| self.cell(role, *row).is_some_and(says_total))
        };
        let called = Vec::from_iter((0..self.rows()).filter(is_called));
        let starts = [0].into_iter().chain(called.iter().map(|row| row + 1));
        let ends = called.iter().copied().chain([self.rows()]);
        let sums: Vec<f64> =
            starts.zip(ends).map(|(start, end)| (start..end).filter_map(length).sum()).collect();
        let (whole, mut is_total) = (sums.iter().sum(), vec![false; self.rows()]);
        for (at, &row) in called.iter().enumerate() {
            let is_sum = |own: f64| {
                [whole, sums[at], sums[at + 1]].iter().any(|sum| (sum - own).abs() < 1e-6 * own)
            };
            is_total[row] =
                length(row).is_some_and(is_sum) && self.cell(Role::Predecessors, row).is_none();
        }
        let note = |(is_dropped, verdict): (bool, &str)| {
            let rows = called.iter().filter(|&&row| is_total[row] == is_dropped);
            let names =
                Vec::from_iter(rows.filter_map(|&row| Some(format!("`{}`", self.name(row)?))));
            (!names.is_empty()).then(|| format!("{verdict}: {}", listed(names.into_iter())))
        };
        let verdicts = [
            (true, "skipped as totals of other rows"),
            (false, "taken as tasks, since they are no sums of other rows"),
        ];
        let notes = verdicts.into_iter().filter_map(note).collect();
        self.drop_rows(&is_total);
        notes
    }
}
