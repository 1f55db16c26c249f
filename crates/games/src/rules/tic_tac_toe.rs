//! Noughts and crosses.

use super::members;
use crate::{Game, Learnable, Move, Perfect, Turn, game::sign};

const LINES: [u16; 8] = [0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124];

/// A move is a cell, from 0 in reading order; its name counts from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct TicTacToe([u16; 2]);

impl TicTacToe {
    fn empty(&self) -> u16 {
        0o777 ^ self.0[0] ^ self.0[1]
    }

    fn mover(&self) -> usize {
        (self.0[0] | self.0[1]).count_ones() as usize % 2
    }
}

impl Game for TicTacToe {
    fn turn(&self) -> Turn {
        let last = 1 - self.mover();
        match LINES.iter().any(|line| line & !self.0[last] == 0) {
            true => Turn::Over(sign(last)),
            false if self.empty() == 0 => Turn::Over(0.0),
            false => Turn::Player(self.mover()),
        }
    }

    fn moves(&self, list: &mut Vec<Move>) {
        list.extend(members(self.empty().into()));
    }

    fn play(&mut self, choice: Move) {
        self.0[self.mover()] |= 1 << choice;
    }

    fn name_of(&self, choice: Move) -> String {
        (choice + 1).to_string()
    }

    fn picture(&self) -> String {
        let mark = |cell: u32| match self.0.map(|own| own >> cell & 1) {
            [1, _] => "X".into(),
            [_, 1] => "O".into(),
            _ => self.name_of(cell),
        };
        [0, 3, 6].map(|row| [row, row + 1, row + 2].map(mark).join(" | ")).join("\n--+---+--\n")
    }
}

impl Perfect for TicTacToe {
    fn stakes(&self) -> f64 {
        1.0
    }

    fn key(&self) -> u64 {
        u64::from(self.0[0]) << 9 | u64::from(self.0[1])
    }
}

impl Learnable for TicTacToe {
    fn move_codes(&self) -> usize {
        9
    }

    fn features(&self, list: &mut Vec<f32>) {
        for plane in [self.0[self.mover()], self.0[1 - self.mover()], self.empty()] {
            list.extend((0..9).map(|cell| f32::from(plane >> cell & 1)));
        }
    }
}
