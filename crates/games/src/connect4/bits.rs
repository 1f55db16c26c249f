//! Sets of cells: a byte for each column, with the bottom row in its lowest bit.

use std::ops::{BitAnd, BitOr, Shl, Shr};

use crate::Move;

pub const CELLS: i32 = 42;
pub const BOTTOM: u64 = 0x0001_0101_0101_0101;
pub const BOARD: u64 = BOTTOM * 0b11_1111;
/// Rows 1, 3 and 5.
pub const ODD_ROWS: u64 = BOTTOM * 0b01_0101;

/// One set of cells, or several side by side.
pub trait Cells:
    Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAnd<u64, Output = Self>
{
}

impl Cells for u64 {}

/// The score of winning with the next stone.
#[inline(always)]
pub fn win_after(stones: i32) -> i32 {
    (CELLS + 1 - stones) / 2
}

#[inline(always)]
pub fn column(at: Move) -> u64 {
    0b11_1111 << (8 * at)
}

#[inline(always)]
pub fn mirrored(cells: u64) -> u64 {
    cells.swap_bytes() >> 8
}

#[inline(always)]
pub fn playable(all: u64) -> u64 {
    (all + BOTTOM) & BOARD
}

#[inline(always)]
pub fn fours<C: Cells>(stones: C) -> C {
    #[inline(always)]
    fn along<C: Cells>(stones: C, step: u32) -> C {
        let pairs = stones & stones >> step;
        pairs & pairs >> (2 * step)
    }
    along(stones, 1) | along(stones, 7) | along(stones, 8) | along(stones, 9)
}

#[inline(always)]
pub fn has_four(stones: u64) -> bool {
    fours(stones) != 0
}

/// The cells, empty or not, that would complete a four.
#[inline(always)]
pub fn threats<C: Cells>(stones: C) -> C {
    #[inline(always)]
    fn along<C: Cells>(stones: C, step: u32) -> C {
        let before = stones << step & stones << (2 * step);
        let after = stones >> step & stones >> (2 * step);
        before & (stones << (3 * step) | stones >> step)
            | after & (stones >> (3 * step) | stones << step)
    }
    let upright = stones << 1 & stones << 2 & stones << 3;
    (upright | along(stones, 7) | along(stones, 8) | along(stones, 9)) & BOARD
}

/// The moves after which the opponent, who has these threats, cannot win at once.
#[inline(always)]
pub fn safe_moves(all: u64, threats: u64) -> u64 {
    let (open, threats) = (playable(all), threats & !all);
    let forced = open & threats;
    let moves = if forced == 0 { open } else { forced * u64::from(forced & (forced - 1) == 0) };
    moves & !(threats >> 1)
}
