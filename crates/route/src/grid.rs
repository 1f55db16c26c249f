//! Cells with eight neighbours. A diagonal step costs √2, and may not cut a corner.

use std::f64::consts::SQRT_2;

use gumption_core::{Result, check_memory, ensure};
use gumption_search::Space;

/// Jumps are counted in 16 bits.
const MOST_SIDE: usize = 30_000;
const BYTES_A_CELL: f64 = 80.0;
/// √2 to 27 binary places, so that sums are exact and equal routes tie.
const DIAGONAL: f64 = (SQRT_2 * (1 << 27) as f64).round() / (1 << 27) as f64;

/// Clockwise from east, so that the odd ones are diagonal.
pub(crate) const DIRECTIONS: [[i32; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

pub(crate) fn step_cost(direction: usize) -> f64 {
    if direction.is_multiple_of(2) { 1.0 } else { DIAGONAL }
}

/// A rectangle of open and blocked cells. `x` counts from 0 on the left, and `y` from the top.
#[derive(Debug, Clone)]
pub struct Grid {
    width: usize,
    height: usize,
    /// For each cell, with a blocked border, a bit for each direction in which a step is allowed.
    pub(crate) exits: Vec<u8>,
    /// A number that cells share if they are joined. It is 0 if they are blocked.
    regions: Vec<u32>,
}

impl Grid {
    /// From whether each cell is open, row by row.
    pub fn new(width: usize, is_open: &[bool]) -> Result<Self> {
        ensure!(
            !is_open.is_empty() && is_open.len().is_multiple_of(width),
            Input,
            "a grid needs whole rows of cells"
        );
        let height = is_open.len() / width;
        ensure!(
            width.max(height) <= MOST_SIDE,
            Unsupported,
            "a grid may have at most {MOST_SIDE} cells a side"
        );
        check_memory("this grid", is_open.len() as f64 * BYTES_A_CELL)?;
        let cells = (width + 2) * (height + 2);
        let mut grid = Self { width, height, exits: vec![0; cells], regions: vec![0; cells] };
        for (y, row) in is_open.chunks(width).enumerate() {
            let cells = &mut grid.regions[(y + 1) * (width + 2) + 1..];
            cells.iter_mut().zip(row).for_each(|(own, &is_open)| *own = u32::from(is_open));
        }
        for cell in (0..cells as u32).filter(|&own| grid.regions[own as usize] > 0) {
            let open = (0..8).fold(0, |bits, own| {
                bits | u8::from(grid.is_open(grid.beside(cell, own, 1))) << own
            });
            grid.exits[cell as usize] = open & (0x55 | open.rotate_left(1) & open.rotate_right(1));
        }
        let mut waiting = Vec::new();
        for first in 0..cells as u32 {
            waiting.push(first);
            while let Some(cell) = waiting.pop() {
                if grid.regions[cell as usize] == 1 {
                    grid.regions[cell as usize] = first;
                    waiting.extend([0, 2, 4, 6].map(|own| grid.beside(cell, own, 1)));
                }
            }
        }
        Ok(grid)
    }

    /// The width and the height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    /// The place of a cell, if it is on the grid.
    pub fn cell(&self, [x, y]: [usize; 2]) -> Option<u32> {
        (x < self.width && y < self.height).then(|| ((y + 1) * (self.width + 2) + x + 1) as u32)
    }

    /// The `x` and `y` of a place.
    #[inline]
    pub fn position(&self, cell: u32) -> [i32; 2] {
        let stride = self.width as u32 + 2;
        [(cell % stride) as i32 - 1, (cell / stride) as i32 - 1]
    }

    /// Whether a route may pass a place.
    #[inline]
    pub fn is_open(&self, cell: u32) -> bool {
        self.regions[cell as usize] > 0
    }

    pub(crate) fn are_joined(&self, from: u32, to: u32) -> bool {
        self.is_open(from) && self.regions[from as usize] == self.regions[to as usize]
    }

    #[inline]
    pub(crate) fn beside(&self, cell: u32, direction: usize, steps: i32) -> u32 {
        let [x, y] = DIRECTIONS[direction % 8];
        cell.wrapping_add_signed(steps * (x + y * (self.width as i32 + 2)))
    }

    /// The way from one cell to another, across and down.
    #[inline]
    pub(crate) fn offset(&self, from: u32, to: u32) -> [i32; 2] {
        let (from, to) = (self.position(from), self.position(to));
        [to[0] - from[0], to[1] - from[1]]
    }

    /// The cost if nothing were in the way.
    #[inline]
    pub(crate) fn octile(&self, from: u32, to: u32) -> f64 {
        let [x, y] = self.offset(from, to).map(i32::abs);
        f64::from(x.max(y)) + f64::from(x.min(y)) * (DIAGONAL - 1.0)
    }

    /// Every cell along straight pieces, and their true length.
    pub(crate) fn filled(&self, corners: &[u32]) -> (Vec<u32>, f64) {
        let (mut cells, mut steps) = (corners[..1].to_vec(), [0; 2]);
        for pair in corners.windows(2) {
            let offset @ [x, y] = self.offset(pair[0], pair[1]);
            let (direction, length) = (direction_of(offset).unwrap_or(0), x.abs().max(y.abs()));
            cells.extend((1..=length).map(|own| self.beside(pair[0], direction, own)));
            steps[direction % 2] += length;
        }
        (cells, f64::from(steps[0]) + f64::from(steps[1]) * SQRT_2)
    }
}

/// The direction that has the same signs.
#[inline]
pub(crate) fn direction_of([x, y]: [i32; 2]) -> Option<usize> {
    [[Some(5), Some(6), Some(7)], [Some(4), None, Some(0)], [Some(3), Some(2), Some(1)]]
        [(y.signum() + 1) as usize][(x.signum() + 1) as usize]
}

/// The grid, searched cell by cell.
pub(crate) struct Steps<'a> {
    pub grid: &'a Grid,
    pub goal: u32,
}

impl Space for Steps<'_> {
    fn expand(&mut self, cell: u32, _parent: u32, found: &mut Vec<(u32, f64)>) {
        let exits = (0..8).filter(|own| self.grid.exits[cell as usize] >> own & 1 == 1);
        found.extend(exits.map(|own| (self.grid.beside(cell, own, 1), step_cost(own))));
    }

    fn is_goal(&mut self, cell: u32) -> bool {
        cell == self.goal
    }

    fn estimate(&mut self, cell: u32) -> f64 {
        self.grid.octile(cell, self.goal)
    }
}
