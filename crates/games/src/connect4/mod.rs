//! Connect Four, and a solver that needs no opening book.

mod bits;
mod prospects;
mod solver;
mod table;

use gumption_core::{
    Error, Result, ensure,
    random::{Generator, Rng},
};

use crate::{Game, Learnable, Move, Perfect, Turn, game::sign};
use bits::{CELLS, ODD_ROWS, column, has_four, mirrored, playable, safe_moves, threats};
pub use solver::Solver;

/// The columns, likeliest first.
const CENTRE_FIRST: [Move; 7] = [3, 2, 4, 1, 5, 0, 6];

/// A board of seven columns and six rows. A move is a column, from 0; its name counts from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ConnectFour {
    /// The mover's stones.
    own: u64,
    all: u64,
    stones: i32,
}

impl ConnectFour {
    /// The position after some columns, written as digits from 1 to 7.
    pub fn after(columns: &str) -> Result<Self> {
        let mut game = Self::default();
        for (number, digit) in (1..).zip(columns.chars()) {
            let choice = digit.to_digit(8).and_then(|own| own.checked_sub(1)).ok_or_else(|| {
                Error::Input(format!("move {number} is `{digit}`, and columns go from 1 to 7"))
            })?;
            ensure!(!has_four(game.theirs()), Input, "move {number} comes after the game is won");
            let is_free = playable(game.all) & column(choice) != 0;
            ensure!(is_free, Input, "move {number} is in column {digit}, which is full");
            game.play(choice);
        }
        Ok(game)
    }

    #[inline(always)]
    fn theirs(&self) -> u64 {
        self.own ^ self.all
    }

    #[inline(always)]
    fn with(&self, cell: u64) -> Self {
        Self { own: self.theirs(), all: self.all | cell, stones: self.stones + 1 }
    }

    fn mover(&self) -> usize {
        self.stones as usize % 2
    }
}

impl Game for ConnectFour {
    fn turn(&self) -> Turn {
        match has_four(self.theirs()) {
            true => Turn::Over(-sign(self.mover())),
            false if self.stones == CELLS => Turn::Over(0.0),
            false => Turn::Player(self.mover()),
        }
    }

    fn moves(&self, list: &mut Vec<Move>) {
        list.extend(CENTRE_FIRST.iter().filter(|&&own| playable(self.all) & column(own) != 0));
    }

    fn play(&mut self, choice: Move) {
        *self = self.with(playable(self.all) & column(choice));
    }

    fn name_of(&self, choice: Move) -> String {
        (choice + 1).to_string()
    }

    fn picture(&self) -> String {
        let first = if self.mover() == 0 { self.own } else { self.theirs() };
        let mark = |cell: u64| match (self.all & cell, first & cell) {
            (0, _) => ".",
            (_, 0) => "O",
            _ => "X",
        };
        let row = |row: u32| {
            Vec::from_iter((0..7).map(|at: u32| mark(1 << (8 * at + row)))).join(" ") + "\n"
        };
        String::from_iter((0..6).rev().map(row)) + "1 2 3 4 5 6 7"
    }
}

impl Perfect for ConnectFour {
    fn stakes(&self) -> f64 {
        1.0
    }

    fn key(&self) -> u64 {
        self.own + self.all
    }

    /// Threats count, most of all in the rows that zugzwang will hand to their owner.
    fn guess(&self) -> f64 {
        let worth = |stones: u64, player: usize| {
            let (threats, rows) = (threats(stones) & !self.all, ODD_ROWS << player);
            let middle = column(2) | column(3) | column(4);
            let count = |cells: u64| f64::from(cells.count_ones());
            3.0 * count(threats)
                + 5.0 * count(threats & rows)
                + count(stones & column(3))
                + count(stones & middle)
        };
        let lead = worth(self.own, self.mover()) - worth(self.theirs(), 1 - self.mover());
        sign(self.mover()) * lead / (lead.abs() + 20.0)
    }

    /// Takes a win, and gives none away, which makes playouts both shorter and truer.
    fn playout(mut self, rng: &mut Generator, _: &mut Vec<Move>) -> f64 {
        if let Turn::Over(payoff) = self.turn() {
            return payoff;
        } else if threats(self.own) & playable(self.all) != 0 {
            return sign(self.mover());
        }
        while self.stones < CELLS {
            let safe = safe_moves(self.all, threats(self.theirs()));
            if safe == 0 {
                return -sign(self.mover());
            }
            let cell = loop {
                let cell = safe & column(((u64::from(rng.random::<u32>()) * 7) >> 32) as Move);
                match (cell, safe & (safe - 1)) {
                    (_, 0) => break safe,
                    (0, _) => {}
                    _ => break cell,
                }
            };
            self = self.with(cell);
        }
        0.0
    }
}

impl Learnable for ConnectFour {
    fn move_codes(&self) -> usize {
        7
    }

    fn features(&self, list: &mut Vec<f32>) {
        let [own, theirs] = [self.own, self.theirs()].map(|stones| threats(stones) & !self.all);
        // A column's six cells, for each set of them.
        const COLUMN: [[f32; 6]; 64] = {
            let (mut cells, mut at) = ([[0.0; 6]; 64], 0);
            while at < 64 * 6 {
                cells[at / 6][at % 6] = ((at / 6) >> (at % 6) & 1) as f32;
                at += 1;
            }
            cells
        };
        for plane in [self.own, self.theirs(), own, theirs, playable(self.all)] {
            let columns: [_; 7] =
                std::array::from_fn(|at| COLUMN[(plane >> (8 * at) & 63) as usize]);
            list.extend_from_slice(columns.as_flattened());
        }
        list.push(self.mover() as f32);
    }

    fn image(&self, moves: &mut [Move], _: &mut Generator) -> Option<Self> {
        moves.iter_mut().for_each(|own| *own = 6 - *own);
        Some(Self { own: mirrored(self.own), all: mirrored(self.all), ..*self })
    }
}
