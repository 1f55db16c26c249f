//! Environments from names, maps and tables of transitions.

use std::path::Path;

use foldhash::HashMap;
use gumption_agents::{Outcome, Transitions, World};
use gumption_core::{
    Error, Result, Run, ensure,
    words::{choices, excerpt, listed},
};
use gumption_read::{ReadOptions, type_column};
use gumption_table::{Column, Table, truth};

use crate::{read_table, read_text};

/// What each column may be called, in lower case and with only its letters, digits and primes.
const STATE: &[&str] = &["state", "from", "s", "source", "fromstate", "currentstate"];
const ACTION: &[&str] = &["action", "a", "decision"];
const NEXT: &[&str] = &["next", "nextstate", "to", "tostate", "s'", "s2", "newstate", "target"];
const CHANCE: &[&str] = &["probability", "prob", "p", "chance"];
const REWARD: &[&str] = &["reward", "r"];
const COST: &[&str] = &["cost"];
const ENDS: &[&str] = &["terminated", "done", "terminal"];

/// How to read an environment from a file.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// On a map, the chance that a move goes sideways.
    pub slip: Option<f64>,
    /// In a table, the states in which an episode may begin; by default that of the first row.
    pub starts: Vec<String>,
    /// How tables are written.
    pub tables: ReadOptions,
}

/// A built-in environment by name, or else a file with a map or a table of transitions; and any notes.
pub fn read(name: &Path, settings: &Settings, run: &Run) -> Result<(World, Vec<String>)> {
    let shown = name.to_string_lossy();
    let placed = |cause| match cause {
        Error::Input(cause) => Error::Input(format!("{shown}: {cause}")),
        other => other,
    };
    let (world, notes) = if let Some(world) = World::named(&shown) {
        (world, Vec::new())
    } else if !name.exists() && name.extension().is_none() {
        let help = choices(&shown, &World::NAMED.map(|own| own.0));
        return Err(Error::Input(format!("there is no environment or file `{shown}`\n{help}")));
    } else if let Some(map) = map_in(name, run)? {
        (World::Grid { map, slip: settings.slip.unwrap_or(0.0) }, Vec::new())
    } else {
        let not_missing = ["none", "None", "NONE"].map(String::from).into();
        let options = ReadOptions { as_labels: true, not_missing, ..settings.tables.clone() };
        let loaded = read_table(name, &options, run)?;
        let all = transitions(&loaded.table, settings).map_err(placed)?;
        (World::Table(all), loaded.notes.iter().map(ToString::to_string).collect())
    };
    let (is_map, is_table) =
        (matches!(world, World::Grid { .. }), matches!(world, World::Table(_)));
    ensure!(is_map || settings.slip.is_none(), Usage, "only a map can have a slip");
    ensure!(is_table || settings.starts.is_empty(), Usage, "only a table's start can be chosen");
    world.open().map_err(placed)?;
    Ok((world, notes))
}

/// The text of a file that is not a table, by its name and its lack of a column of actions.
fn map_in(path: &Path, run: &Run) -> Result<Option<String>> {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_text = ["", "txt", "map", "grid", "maze"].iter().any(|own| ending == *own);
    let text = is_text.then(|| read_text(path, run)).transpose()?;
    Ok(text.filter(|own| !own.to_lowercase().contains("action")))
}

/// Names, numbered as they first appear.
#[derive(Default)]
struct Names {
    all: Vec<String>,
    numbers: HashMap<String, u32>,
}

impl Names {
    fn number(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.all.len() as u32);
            self.all.push(name.into());
            self.all.len() as u32 - 1
        })
    }

    /// A state that differs from another only in case would silently end every episode that reaches it.
    fn check_spelling(&self, kind: &str) -> Result<()> {
        let mut seen = HashMap::default();
        for name in self.all.iter().filter(|own| own.chars().nth(2).is_some()) {
            if let Some(other) = seen.insert(name.to_lowercase(), name) {
                ensure!(false, Input, "the {kind}s `{other}` and `{name}` differ only in case");
            }
        }
        Ok(())
    }
}

/// The process in a table with the columns state, action, next, probability, and reward or cost.
///
/// Without probabilities, the rows of a state and action are equally likely, as in a log.
pub fn transitions(table: &Table, settings: &Settings) -> Result<Transitions> {
    let plain = |own: &Column| {
        own.name.to_lowercase().replace(|own: char| !own.is_alphanumeric() && own != '\'', "")
    };
    let find = |names: &[&str]| {
        names.iter().find_map(|name| table.columns().iter().find(|own| plain(own) == *name))
    };
    let missing = |name: &str| {
        Error::Input(format!(
            "there is no column `{name}`, only {}\n\
             help: transitions have the columns state, action, next, probability, and reward or cost",
            listed(table.columns().iter().map(|own| format!("`{}`", own.name)))
        ))
    };
    let [from, by, to] =
        [STATE, ACTION, NEXT].map(|own| cells(find(own).ok_or_else(|| missing(own[0]))?));
    let (from, by, to) = (from?, by?, to?);
    let [chances, rewards, costs] = [CHANCE, REWARD, COST]
        .map(|own| find(own).map(|own| numbers(own, &settings.tables)).transpose());
    let (chances, rewards, costs) = (chances?, rewards?, costs?);
    if rewards.is_none() && costs.is_none() {
        return Err(missing(REWARD[0]));
    }
    let known = [REWARD, COST, ENDS].into_iter().filter_map(find).count() + 3;
    if chances.is_none() && table.columns().len() > known {
        // One of the others may hold them under another name.
        return Err(missing(CHANCE[0]));
    }
    let ends = find(ENDS).map(truths).transpose()?;
    let (mut states, mut actions, mut rows) = (Names::default(), Names::default(), Vec::new());
    let mut counts = HashMap::<_, f64>::default();
    for row in 0..table.rows() {
        let (state, action) = (states.number(&from[row]), actions.number(&by[row]));
        let figure = |all: &Option<Vec<f64>>| all.as_ref().map_or(0.0, |all| all[row]);
        let outcome = Outcome {
            chance: figure(&chances),
            next: states.number(&to[row]),
            reward: figure(&rewards) - figure(&costs),
            ends: ends.as_ref().is_some_and(|all| all[row]),
        };
        *counts.entry((state, action)).or_default() += 1.0;
        rows.push((state, action, outcome));
    }
    for (state, action, outcome) in rows.iter_mut().filter(|_| chances.is_none()) {
        outcome.chance = 1.0 / counts[&(*state, *action)];
    }
    states.check_spelling("state").and(actions.check_spelling("action"))?;
    let start = |name: &String| {
        states.numbers.get(name.trim()).copied().ok_or_else(|| {
            let help = choices(name, &Vec::from_iter(states.all.iter().map(String::as_str)));
            Error::Input(format!("there is no state `{name}`\n{help}"))
        })
    };
    let starts = match settings.starts.is_empty() {
        true => vec![0],
        false => settings.starts.iter().map(start).collect::<Result<_>>()?,
    };
    Ok(Transitions { states: states.all, actions: actions.all, rows, starts })
}

/// The cells of a column, none of which may be empty.
fn cells(column: &Column) -> Result<Vec<String>> {
    let levels = column.values.to_levels();
    let cell = |row: usize| match levels.get(row).unwrap_or_default().trim() {
        "" => Err(Error::Input(format!("row {} has nothing under `{}`", row + 1, column.name))),
        cell => Ok(cell.to_owned()),
    };
    (0..column.values.len()).map(cell).collect()
}

fn wrong(column: &Column, row: usize, cell: &str, wanted: &str) -> Error {
    let (name, cell) = (&column.name, excerpt(cell));
    Error::Input(format!("row {} has `{cell}` under `{name}`, where {wanted} is needed", row + 1))
}

/// A column as numbers, in whatever way the file writes them. Fractions such as 1/3 will do too.
fn numbers(column: &Column, options: &ReadOptions) -> Result<Vec<f64>> {
    let cells = cells(column)?;
    let typed = type_column(&column.name, Column::texts("", &cells).values, None, options).ok();
    let has_fractions = cells.iter().any(|own| own.contains('/'));
    let typed = typed.as_ref().and_then(|own| own.0.values.to_numbers()).filter(|_| !has_fractions);
    let number = |(row, cell): (usize, &String)| {
        let parse = |own: &str| own.trim().parse().unwrap_or(f64::NAN);
        let value = match (&typed, cell.split_once('/')) {
            (Some(typed), _) if cell.contains('%') => typed[row] / 100.0,
            (Some(typed), _) => typed[row],
            (None, Some((above, below))) => parse(above) / parse(below),
            (None, None) => parse(cell),
        };
        if value.is_finite() { Ok(value) } else { Err(wrong(column, row, cell, "a number")) }
    };
    cells.iter().enumerate().map(number).collect()
}

fn truths(column: &Column) -> Result<Vec<bool>> {
    let meaning = |(row, cell): (usize, &String)| match &**cell {
        "0" | "1" => Ok(cell == "1"),
        _ => truth(cell).ok_or_else(|| wrong(column, row, cell, "true or false")),
    };
    cells(column)?.iter().enumerate().map(meaning).collect()
}
