//! Go on bitboards.

use gumption_core::{
    Result, ensure,
    random::{Generator, Rng, mix},
};

use super::members;
use crate::{Game, Learnable, Move, Perfect, Turn, game::sign};

/// Each row has a spare point, so that shifts do not wrap round.
const STRIDE: u32 = 10;
/// The first of those.
const PASS: Move = 9;
const KOMI: f64 = 7.5;
const LETTERS: &[u8; 9] = b"abcdefghj";
/// Repetitions longer than a ko are allowed, so a game is scored after this many moves a point.
const MOVES_A_POINT: u32 = 4;

/// Go with area scoring, a komi of 7.5, the ko rule and no suicide. Black is player 0.
///
/// Two passes end the game, and every stone on the board then counts as alive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Go {
    /// The mover's stones.
    own: u128,
    theirs: u128,
    board: u128,
    /// The point that the ko rule forbids, if any.
    ko: u128,
    size: u32,
    played: u32,
    passes: u32,
}

fn around(points: u128) -> u128 {
    points << 1 | points >> 1 | points << STRIDE | points >> STRIDE
}

/// The `stones` that are joined to `seed`.
fn chain(mut seed: u128, stones: u128) -> u128 {
    loop {
        match seed | around(seed) & stones {
            grown if grown == seed => return seed,
            grown => seed = grown,
        }
    }
}

/// The chain at `seed` if it has no liberty, and otherwise as little of it as shows that it has.
fn smothered(mut seed: u128, stones: u128, empty: u128) -> Result<u128, u128> {
    loop {
        let near = around(seed);
        match seed | near & stones {
            _ if near & empty != 0 => return Err(seed),
            grown if grown == seed => return Ok(seed),
            grown => seed = grown,
        }
    }
}

fn lowest(points: u128) -> u128 {
    points & points.wrapping_neg()
}

impl Go {
    /// An empty board with so many points on a side.
    pub fn new(size: u32) -> Result<Self> {
        ensure!((2..=9).contains(&size), Usage, "a Go board has 2 to 9 points a side, not {size}");
        let board = (0..size).map(|row| ((1 << size) - 1) << (STRIDE * row)).sum();
        Ok(Self { own: 0, theirs: 0, board, ko: 0, size, played: 0, passes: 0 })
    }

    /// Black's points less White's, komi included.
    pub fn lead(&self) -> f64 {
        let empty = self.empty();
        let reach = |stones: u128| f64::from(chain(stones, empty).count_ones());
        sign(self.mover()) * (reach(self.own) - reach(self.theirs)) - KOMI
    }

    fn empty(&self) -> u128 {
        self.board ^ self.own ^ self.theirs
    }

    fn mover(&self) -> usize {
        self.played as usize % 2
    }

    fn is_over(&self) -> bool {
        self.passes >= 2 || self.played >= MOVES_A_POINT * self.size * self.size
    }

    /// The stones that a move at an empty point would capture, unless it is suicide.
    #[inline]
    fn captures(&self, point: u128) -> Option<u128> {
        let empty = self.empty() ^ point;
        let (mut suspects, mut captured) = (around(point) & self.theirs & !around(empty), 0);
        while suspects != 0 {
            let found = smothered(lowest(suspects), self.theirs, empty);
            captured |= found.unwrap_or(0);
            suspects &= !found.unwrap_or_else(|part| part);
        }
        (captured != 0 || smothered(point, self.own, empty).is_err()).then_some(captured)
    }

    /// With no `point`, a pass.
    #[inline]
    fn place(&mut self, point: u128, captured: u128) {
        let is_enclosed = around(point) & self.board & !self.theirs == 0;
        self.ko = if is_enclosed && captured == lowest(captured) { captured } else { 0 };
        (self.own, self.theirs) = (self.theirs ^ captured, self.own | point);
        self.passes = if point == 0 { self.passes + 1 } else { 0 };
        self.played += 1;
    }

    /// The points that the mover surrounds, less those that the diagonals make false.
    fn eyes(&self) -> u128 {
        let diagonals = |set: u128| {
            [set << (STRIDE - 1), set << (STRIDE + 1), set >> (STRIDE - 1), set >> (STRIDE + 1)]
        };
        let [a, b, c, d] = diagonals(self.theirs);
        let inner = diagonals(self.board).into_iter().fold(self.board, |all, own| all & own);
        let spoilt = (a | b | c | d) & !inner | a & b | c & d | (a | b) & (c | d);
        !around(self.board ^ self.own) & !spoilt
    }

    /// The `stones` in chains with one liberty.
    fn in_atari(&self, stones: u128) -> u128 {
        let (mut left, mut found) = (stones, 0);
        while left != 0 {
            let chain = chain(lowest(left), stones);
            found |= if (around(chain) & self.empty()).is_power_of_two() { chain } else { 0 };
            left ^= chain;
        }
        found
    }
}

impl Game for Go {
    fn turn(&self) -> Turn {
        if self.is_over() { Turn::Over(self.lead().signum()) } else { Turn::Player(self.mover()) }
    }

    fn moves(&self, list: &mut Vec<Move>) {
        let points = members(self.empty() & !self.ko);
        list.extend(points.filter(|at| self.captures(1 << at).is_some()).chain([PASS]));
    }

    fn play(&mut self, choice: Move) {
        match choice {
            PASS => self.place(0, 0),
            _ => self.place(1 << choice, self.captures(1 << choice).unwrap_or(0)),
        }
    }

    fn name_of(&self, choice: Move) -> String {
        match LETTERS.get((choice % STRIDE) as usize) {
            Some(&letter) => format!("{}{}", char::from(letter), choice / STRIDE + 1),
            None => "pass".into(),
        }
    }

    fn picture(&self) -> String {
        let black = if self.mover() == 0 { self.own } else { self.theirs };
        let mark = |at: u32| match (self.empty() >> at & 1, black >> at & 1) {
            (1, _) => " .",
            (_, 1) => " X",
            _ => " O",
        };
        let row = |row: u32| {
            let marks = String::from_iter((0..self.size).map(|at| mark(STRIDE * row + at)));
            format!("{}{marks}\n", row + 1)
        };
        let letters = LETTERS[..self.size as usize].iter().flat_map(|&own| [' ', own.into()]);
        let result = match self.lead() {
            _ if !self.is_over() => String::new(),
            lead => format!("\n{} by {}", if lead > 0.0 { "X" } else { "O" }, lead.abs()),
        };
        let rows = String::from_iter((0..self.size).rev().map(row));
        format!("{rows} {}{result}", String::from_iter(letters))
    }
}

impl Perfect for Go {
    fn stakes(&self) -> f64 {
        1.0
    }

    fn key(&self) -> u64 {
        let words = [self.own, self.theirs, self.ko].map(|own| [own as u64, (own >> 64) as u64]);
        let start = mix(self.played.into(), self.passes.into());
        words.as_flattened().iter().fold(start, |key, &word| mix(key, word))
    }

    fn guess(&self) -> f64 {
        let worth = |stones: u128| {
            let safe = stones ^ self.in_atari(stones);
            f64::from((safe | around(safe) & self.empty()).count_ones() + stones.count_ones())
        };
        let lead = sign(self.mover()) * (worth(self.own) - worth(self.theirs)) - KOMI;
        lead / (lead.abs() + 20.0)
    }

    /// Fills no eye of its own, or nothing would ever live.
    fn playout(mut self, rng: &mut Generator, points: &mut Vec<Move>) -> f64 {
        points.clear();
        points.extend(members(self.empty()));
        while !self.is_over() {
            let allowed = !(self.eyes() | self.ko);
            let (mut untried, mut found) = (points.len(), (0, 0));
            while untried > 0 {
                let at = ((u64::from(rng.random::<u32>()) * untried as u64) >> 32) as usize;
                let point = 1 << points[at] & allowed;
                if let Some(captured) = (point != 0).then(|| self.captures(point)).flatten() {
                    found = (point, captured);
                    points.swap_remove(at);
                    points.extend(members(captured));
                    break;
                }
                untried -= 1;
                points.swap(at, untried);
            }
            self.place(found.0, found.1);
        }
        self.lead().signum()
    }
}

impl Learnable for Go {
    fn move_codes(&self) -> usize {
        (STRIDE * self.size) as usize
    }

    fn features(&self, list: &mut Vec<f32>) {
        let in_atari = self.in_atari(self.own) | self.in_atari(self.theirs);
        for plane in [self.own, self.theirs, around(in_atari) & self.empty()] {
            list.extend(members(self.board).map(|at| f32::from(plane >> at & 1 == 1)));
        }
        let lead = sign(self.mover()) * self.lead() / f64::from(self.size * self.size);
        list.extend([self.mover() as f32, self.passes as f32, lead as f32]);
    }

    fn image(&self, moves: &mut [Move], rng: &mut Generator) -> Option<Self> {
        let way: u32 = rng.random_range(1..8);
        let flip = |at: u32, bit: u32| if way & bit == 0 { at } else { self.size - 1 - at };
        let turned = |at: u32| match (flip(at / STRIDE, 1), flip(at % STRIDE, 2)) {
            (row, column) if way < 4 => STRIDE * row + column,
            (row, column) => STRIDE * column + row,
        };
        moves.iter_mut().filter(|own| **own != PASS).for_each(|own| *own = turned(*own));
        let [own, theirs, ko] = [self.own, self.theirs, self.ko]
            .map(|set| members(set).map(|at| 1 << turned(at)).sum());
        Some(Self { own, theirs, ko, ..*self })
    }
}
