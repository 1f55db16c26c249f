//! Grid worlds from a text map.

use gumption_core::{Error, Result, ensure};

use super::{Dynamics, finite};
use crate::{Outcome, Spec, Transitions};

pub const CLIFF: &str = "............\n............\n............\nSCCCCCCCCCCG";
const MOST_CELLS: usize = 1 << 20;
const MOVES: [&str; 4] = ["up", "right", "down", "left"];
const FALL: f64 = -100.0;

/// What is in a square.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    /// `.`, `F` or a space. Every move costs 1.
    Floor,
    /// `#`.
    Wall,
    /// `S`.
    Start,
    /// `G`, which ends the episode.
    Goal,
    /// `H`, which ends it at the cost of a whole horizon of moves.
    Hole,
    /// `C`, which costs 100 and leads back to the first start.
    Cliff,
}

/// A map. The state is the number of the agent's cell.
#[derive(Debug, Clone, PartialEq)]
pub struct Grid {
    /// The cells in a row.
    pub width: usize,
    /// Row after row.
    pub cells: Vec<Cell>,
}

impl Grid {
    /// Reads a row from each line that is not blank. Short rows are filled up with walls.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\u{a0}', " ");
        let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim_end));
        let lines = Vec::from_iter(lines.filter(|own| !own.1.is_empty()));
        let margin = |line: &str| line.chars().take_while(|own| own.is_whitespace()).count();
        let margin = lines.iter().map(|own| margin(own.1)).min().unwrap_or(0);
        // `S . G` is three cells if every line is written so.
        let is_spaced =
            |line: &str| line.chars().skip(margin + 1).step_by(2).all(char::is_whitespace);
        let stride = if lines.iter().all(|own| is_spaced(own.1)) { 2 } else { 1 };
        let mut rows = Vec::new();
        for (line, text) in lines {
            let cell = |(at, letter): (usize, char)| match letter.to_ascii_uppercase() {
                '.' | ' ' | 'F' => Ok(Cell::Floor),
                '#' => Ok(Cell::Wall),
                'S' => Ok(Cell::Start),
                'G' => Ok(Cell::Goal),
                'H' => Ok(Cell::Hole),
                'C' => Ok(Cell::Cliff),
                _ => Err(Error::Input(format!(
                    "line {line}, column {}: {letter:?} is not a cell\n\
                     help: a map has S start, G goal, . floor, # wall, H hole and C cliff",
                    at + 1
                ))),
            };
            let cells = text.chars().enumerate().skip(margin).step_by(stride).map(cell);
            rows.push(cells.collect::<Result<Vec<_>>>()?);
        }
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        ensure!(width * rows.len() <= MOST_CELLS, Unsupported, "a map may have {MOST_CELLS} cells");
        rows.iter_mut().for_each(|own| own.resize(width, Cell::Wall));
        let cells = rows.concat();
        ensure!(cells.contains(&Cell::Start), Input, "the map has no start, S");
        ensure!(cells.contains(&Cell::Goal), Input, "the map has no goal, G");
        Ok(Self { width, cells })
    }

    /// Where a move leads, which is nowhere at a wall or an edge.
    fn beside(&self, at: usize, direction: usize) -> usize {
        let column = at % self.width;
        let next = match direction % 4 {
            0 => at.checked_sub(self.width),
            1 => (column + 1 < self.width).then_some(at + 1),
            2 => Some(at + self.width),
            _ => (column > 0).then(|| at - 1),
        };
        next.filter(|&own| self.cells.get(own).is_some_and(|&own| own != Cell::Wall)).unwrap_or(at)
    }

    /// Which cells can be stood on and have a way to a goal.
    fn connected(&self) -> Vec<bool> {
        let mut open = Vec::from_iter(self.all(Cell::Goal));
        let mut is_connected = vec![false; self.cells.len()];
        while let Some(at) = open.pop() {
            for next in (0..4).map(|own| self.beside(at, own)) {
                if matches!(self.cells[next], Cell::Floor | Cell::Start) && !is_connected[next] {
                    is_connected[next] = true;
                    open.push(next);
                }
            }
        }
        is_connected
    }

    fn all(&self, kind: Cell) -> impl Iterator<Item = usize> {
        (0..self.cells.len()).filter(move |&at| self.cells[at] == kind)
    }

    pub(super) fn open(&self, name: &str, slip: f64) -> Result<(Spec, Dynamics)> {
        ensure!((0.0..=1.0).contains(&slip), Usage, "the slip must be from 0 to 1");
        let (count, width, is_connected) = (self.cells.len(), self.width, self.connected());
        let horizon = (4 * count).max(500);
        let mut all = Transitions {
            states: (0..count).map(|at| format!("{},{}", at % width, at / width)).collect(),
            actions: MOVES.map(Into::into).into(),
            rows: Vec::new(),
            starts: self.all(Cell::Start).map(|own| own as u32).collect(),
        };
        for start in self.all(Cell::Start) {
            let name = &all.states[start];
            ensure!(is_connected[start], Input, "no way leads from the start at {name} to a goal");
        }
        let home = all.starts[0] as usize;
        for (at, action) in (0..4 * count).map(|own| (own / 4, own % 4)) {
            let turns = [(0, 1.0 - slip), (1, slip / 2.0), (3, slip / 2.0)];
            for (turn, chance) in turns.into_iter().filter(|own| own.1 > 0.0 && is_connected[at]) {
                let next = self.beside(at, action + turn);
                let outcome = match self.cells[next] {
                    Cell::Cliff => Outcome::new(chance, home, FALL),
                    Cell::Hole => Outcome::new(chance, next, -(horizon as f64)),
                    _ => Outcome::new(chance, next, -1.0),
                };
                all.push(at, action, outcome);
            }
        }
        let digits = [count / width, width].map(|own| own as u32);
        let (spec, dynamics) = finite(name, all, horizon as u32, &digits)?;
        // The goal must still matter at the far end of a maze.
        Ok((Spec { discount: 1.0 - 1.0 / count.max(100) as f64, ..spec }, dynamics))
    }
}
