//! Plays, solves and learns two-player games.
//!
//! ```
//! use gumption::{Run, games};
//!
//! let position = games::Position::named("tictactoe")?.after("5 2")?;
//! let solution = position.solve(&games::Options::default(), &Run::default())?;
//! assert_eq!(solution.value, 1.0);
//! # Ok::<(), gumption::Error>(())
//! ```

use std::path::Path;

use gumption_core::{Error, Result, Run, ensure, words::excerpt};
pub use gumption_games::*;
use gumption_read::ReadOptions;

use crate::{files, read_table};

/// Reads a policy's file.
pub fn load(path: impl AsRef<Path>) -> Result<Policy> {
    files::load(path.as_ref(), Policy::from_bytes)
}

/// Writes a policy's file. Whatever was there stays until the new one is whole.
pub fn save(policy: &Policy, path: impl AsRef<Path>) -> Result<()> {
    files::save(path.as_ref(), &policy.to_bytes())
}

/// As [`Player::named`], where any other name is the path of a policy.
pub fn player(name: &str, start: &Position, run: &Run) -> Result<Player> {
    let is_path = |name: &str| name.contains(['.', '/']) || Path::new(name).is_file();
    Player::named(name, start, &|name| is_path(name).then(|| load(name)), run)
}

/// Reads positions of Connect Four, each with its moves as written.
///
/// A line has the columns played, as digits. A score after them is ignored, as is all after a `#`.
pub fn read_connect4(path: &Path, run: &Run) -> Result<Vec<(String, ConnectFour)>> {
    let position = |line: &str| {
        let mut words = line.split([' ', '\t', ',', ';']).filter(|own| !own.is_empty());
        let (moves, score) = (words.next().unwrap_or_default(), words.next());
        let is_plain = score.is_none_or(|own| own.parse::<i32>().is_ok()) && words.next().is_none();
        ensure!(is_plain, Input, "write the columns with nothing between them, as in 4453");
        Ok((moves.to_owned(), ConnectFour::after(moves)?))
    };
    let text = files::read_text(path, run)?.replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(|own| own.split('#').next().unwrap_or(own).trim());
    let placed =
        |number, cause: Error| files::placed(path, Error::Input(format!("line {number}: {cause}")));
    let filled = (1..).zip(lines).filter(|own| !own.1.is_empty());
    filled.map(|(number, line)| position(line).map_err(|cause| placed(number, cause))).collect()
}

/// What the column player pays the row player, with the names of their choices.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    /// The row player's choices.
    pub rows: Vec<String>,
    /// The column player's.
    pub columns: Vec<String>,
    /// By row.
    pub payoffs: Vec<Vec<f64>>,
}

impl Matrix {
    /// Reads a table of numbers, which may have names in its first row, its first column or both.
    ///
    /// Names that are numbers need an empty corner.
    pub fn read(path: &Path, run: &Run) -> Result<Self> {
        let options = ReadOptions { header: Some(false), as_labels: true, ..Default::default() };
        let table = read_table(path, &files::markers_as_names(&options), run)?.table;
        let levels = Vec::from_iter(table.columns().iter().map(|own| own.values.to_levels()));
        let cell = |row, column: usize| levels.get(column).and_then(|own| own.get(row));
        let (height, width) = (table.rows(), levels.len());
        let wrong = |cause: String| files::placed(path, Error::Input(cause));
        ensure!(height > 0, Input, "{}: it has no payoffs", files::name_of(path));

        let is_word = |text: &str| payoff(text).is_none() && text.contains(char::is_alphabetic);
        let is_name = |row, column| cell(row, column).is_some_and(is_word);
        let names_columns = width > 1 && (1..width).all(|at| is_name(0, at));
        let names_rows = height > 1 && (1..height).all(|at| is_name(at, 0));
        let has_corner = cell(0, 0).is_none() || (is_name(0, 0) && !names_columns && !names_rows);
        let [top, left] = [names_columns, names_rows].map(|own| usize::from(own || has_corner));
        let number = |row: usize, column: usize| {
            let text = cell(row, column).unwrap_or_default();
            payoff(text).ok_or_else(|| {
                let cause = match text {
                    "" => "the payoff is missing".into(),
                    _ => format!("`{}` is not a plain number", excerpt(text)),
                };
                wrong(format!("row {}, column {}: {cause}", row + 1, column + 1))
            })
        };
        let name =
            |given: Option<&str>, number: usize| given.map_or(number.to_string(), Into::into);
        let row = |row| (left..width).map(|column| number(row, column)).collect();
        Ok(Self {
            rows: (top..height)
                .map(|at| name(cell(at, 0).filter(|_| left > 0), at + 1 - top))
                .collect(),
            columns: (left..width)
                .map(|at| name(cell(0, at).filter(|_| top > 0), at + 1 - left))
                .collect(),
            payoffs: (top..height).map(row).collect::<Result<_>>()?,
        })
    }
}

/// A number or a fraction. A comma is a decimal mark unless it could separate thousands.
fn payoff(text: &str) -> Option<f64> {
    let is_decimal = text.split_once(',').is_none_or(|own| own.1.len() != 3);
    let text = text.replace('−', "-").replace(',', ".");
    let (top, bottom) = text.split_once('/').unwrap_or((&text, "1"));
    let value = top.trim().parse::<f64>().ok()? / bottom.trim().parse::<f64>().ok()?;
    (is_decimal && value.is_finite()).then_some(value)
}
