//! A move, with the reason for it.

use std::fmt;

use serde::Serialize;

use crate::{Game, Move};

/// What a search makes of a position.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Choice {
    /// The move to make. There is none if chance moves next.
    #[serde(skip)]
    pub best: Option<Move>,
    /// The payoff that the mover expects, or player 0 if chance moves next.
    pub value: Option<f64>,
    /// Whether that is proved.
    pub exact: bool,
    /// The play that is expected, from the best move on.
    pub line: Vec<String>,
    /// How it was found.
    pub method: &'static str,
    /// The positions searched, or the simulations made.
    pub work: u64,
    /// How many moves ahead it looked.
    pub depth: usize,
    /// In Connect Four, the exact score.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<i32>,
}

impl Choice {
    /// The choice of the first of some moves.
    pub(crate) fn along(game: &impl Game, line: &[Move], method: &'static str) -> Self {
        let mut game = game.clone();
        let names = line.iter().map(|&own| (game.name_of(own), game.play(own)).0).collect();
        Self { best: line.first().copied(), line: names, method, ..Self::default() }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        let Some(value) = self.value else { return f.write_str(self.method) };
        match self.exact {
            true if value == 0.0 => write!(f, "value 0, proved")?,
            true => write!(f, "value {:+}, proved", (value * 1e6).round() / 1e6)?,
            false => write!(f, "value {value:+.2}, estimated")?,
        }
        write!(f, " by {} at depth {}", self.method, self.depth)?;
        if let Some(score) = self.score {
            write!(f, "; score {score}")?;
        }
        if !self.line.is_empty() {
            let more = if self.line.len() > SHOWN { ", …" } else { "" };
            write!(f, "; line {}{more}", self.line[..self.line.len().min(SHOWN)].join(", "))?;
        }
        Ok(())
    }
}
