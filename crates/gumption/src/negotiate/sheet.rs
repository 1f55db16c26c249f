//! A table with some columns that name things, and a column for each agent.

use std::path::Path;

use foldhash::HashMap;
use gumption_core::{
    Error, Result, Run, ensure,
    words::{excerpt, listed},
};
use gumption_read::{ReadOptions, type_column};
use gumption_table::{Column, Kind};

use crate::files;

pub(super) const AGENTS: [&str; 12] = [
    "agent",
    "party",
    "partie",
    "side",
    "player",
    "bidder",
    "contractor",
    "worker",
    "person",
    "machine",
    "robot",
    "employee",
];
const REMARKS: [&str; 4] = ["note", "comment", "description", "remark"];

/// A name without its case, spacing or plural.
pub(super) fn plain(name: &str) -> String {
    let letters: String = name.to_lowercase().chars().filter(|own| own.is_alphanumeric()).collect();
    letters.strip_suffix('s').unwrap_or(&letters).into()
}

/// What makes two spellings one name.
pub(super) fn key(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

pub(super) struct Sheet {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    reading: ReadOptions,
}

impl Sheet {
    pub fn read(
        path: &Path,
        given: &ReadOptions,
        notes: &mut Vec<String>,
        run: &Run,
    ) -> Result<Self> {
        let header = given.header.or(Some(true));
        let reading = ReadOptions { header, as_labels: true, ..files::markers_as_names(given) };
        let loaded = files::read_table(path, &reading, run)?;
        notes.extend(loaded.notes.iter().map(ToString::to_string));
        let (mut header, mut rows) = (Vec::new(), vec![Vec::new(); loaded.table.rows()]);
        for (at, column) in loaded.table.columns().iter().enumerate() {
            let cells = column.written(|number| number.to_string());
            let is_void = column.name == gumption_table::default_name(at)
                && cells.iter().all(String::is_empty);
            if at > 0 && REMARKS.contains(&&*plain(&column.name)) {
                notes.push(format!("the column `{}` is left out", column.name));
            } else if !is_void {
                header.push(column.name.clone());
                rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell.trim().to_owned()));
            }
        }
        Ok(Self { header, rows, reading: given.clone() })
    }

    pub fn find(&self, names: &[&str]) -> Option<usize> {
        self.header.iter().position(|own| names.contains(&&*plain(own)))
    }

    /// With these columns first. If another names agents, each of those becomes a column.
    pub fn keyed(mut self, keys: &[usize]) -> Result<Self> {
        let others = Vec::from_iter((0..self.header.len()).filter(|at| !keys.contains(at)));
        let pick = |row: &mut Vec<String>| {
            keys.iter().chain(&others).map(|&at| std::mem::take(&mut row[at])).collect()
        };
        let agent = self.find(&AGENTS).and_then(|at| others.iter().position(|&own| own == at));
        self.header = pick(&mut self.header);
        self.rows.iter_mut().for_each(|row| *row = pick(row));
        agent.map_or(Ok(()), |agent| self.widen(keys.len(), keys.len() + agent)).map(|()| self)
    }

    fn widen(&mut self, keys: usize, agent: usize) -> Result<()> {
        let names = listed(self.header.iter().map(|own| format!("`{own}`")));
        ensure!(
            self.header.len() == keys + 2,
            Input,
            "a table with a row for each {} needs one column of numbers, and this has {names}",
            self.header[agent]
        );
        let value = if agent == keys { keys + 1 } else { keys };
        let (mut columns, mut places, mut cells) =
            (HashMap::default(), HashMap::default(), HashMap::default());
        self.header.truncate(keys);
        for (at, row) in std::mem::take(&mut self.rows).into_iter().enumerate() {
            ensure!(
                !row[agent].is_empty() && !row[0].is_empty(),
                Input,
                "row {} lacks a name",
                at + 1
            );
            let column = *columns.entry(key(&row[agent])).or_insert_with(|| {
                self.header.push(row[agent].clone());
                self.header.len() - 1
            });
            let place = *places
                .entry(Vec::from_iter(row[..keys].iter().map(|own| key(own))))
                .or_insert_with(|| {
                    self.rows.push(row[..keys].to_vec());
                    self.rows.len() - 1
                });
            let is_new = cells.insert((place, column), row[value].clone()).is_none();
            ensure!(
                is_new,
                Input,
                "row {} gives `{}` a second number for `{}`",
                at + 1,
                row[agent],
                row[..keys].join(" ").trim()
            );
        }
        gumption_core::check_memory(
            "the table",
            50.0 * self.rows.len() as f64 * self.header.len() as f64,
        )?;
        self.rows.iter_mut().for_each(|row| row.resize(self.header.len(), String::new()));
        cells.into_iter().for_each(|((place, column), cell)| self.rows[place][column] = cell);
        Ok(())
    }

    /// With rows for columns.
    pub fn turned(self) -> Self {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let mut rows =
            (0..self.header.len()).map(|at| lines().map(|own| own[at].clone()).collect());
        Self {
            header: rows.next().unwrap_or_default(),
            rows: rows.collect(),
            reading: self.reading.clone(),
        }
    }

    /// The cells after the first `keys` of each row, in whatever way the file writes numbers.
    /// An empty cell is NaN, as is one that `is_exempt`, given its row.
    pub fn numbers(
        &self,
        keys: usize,
        is_exempt: fn(&[String], &str) -> bool,
        notes: &mut Vec<String>,
    ) -> Result<Vec<f64>> {
        const NAME: &str = "numbers";
        let cells = self.rows.iter().flat_map(|row| {
            row[keys..].iter().map(move |own| if is_exempt(row, own) { "" } else { own })
        });
        let (cells, name) = (Vec::from_iter(cells), String::from(NAME));
        let reading = ReadOptions {
            kinds: vec![(name.clone(), Kind::Number)],
            unused: vec![name],
            ..self.reading.clone()
        };
        let (column, remarks) =
            type_column(NAME, Column::texts(NAME, &cells).values, None, &reading)?;
        notes.extend(remarks.iter().map(ToString::to_string));
        let numbers =
            column.values.to_numbers().map_or_else(|| vec![f64::NAN; cells.len()], Into::into);
        let Some(at) = cells
            .iter()
            .zip(&numbers)
            .position(|(cell, number)| !cell.is_empty() && !number.is_finite())
        else {
            return Ok(numbers);
        };
        let width = self.header.len() - keys;
        let (thing, agent) =
            (self.rows[at / width][..keys].join(" "), &self.header[keys + at % width]);
        Err(Error::Input(format!(
            "`{agent}` has `{}` for `{}`, where a number is needed",
            excerpt(cells[at]),
            thing.trim()
        )))
    }
}

/// A number as a count.
pub(super) fn whole(number: f64, what: &str, agent: &str) -> Result<usize> {
    ensure!(
        number >= 0.0 && number.fract() == 0.0,
        Input,
        "the {what} of `{agent}` is {number}, where a whole number is needed"
    );
    Ok(number as usize)
}
