//! Jump point search with its jumps worked out beforehand: Harabor and Grastien (2014), "Improving
//! jump point search". Of routes that differ only in the order of their steps, it takes the one
//! that goes diagonally first, which can turn only beside a corner.

use gumption_search::Space;

use crate::{
    grid::{DIRECTIONS, Grid, direction_of, step_cost},
    landmarks::Landmarks,
};

/// For each cell and direction, the steps to the next cell worth stopping at; or, negated, to a wall.
#[derive(Debug)]
pub(crate) struct Jumps(Vec<[i16; 8]>);

/// The directions, as bits, that open up on arriving straight at a cell.
#[inline]
fn forced(grid: &Grid, cell: u32, direction: usize) -> u8 {
    // A side that is open, where the step back towards it is not, has a corner behind it.
    let exits = grid.exits[cell as usize].rotate_right(direction as u32);
    let (right, left) = (exits & 0b0000_1100 == 0b0000_0100, exits & 0b0110_0000 == 0b0100_0000);
    (u8::from(right) * 0b0000_0110 + u8::from(left) * 0b1100_0000).rotate_left(direction as u32)
}

impl Jumps {
    pub fn new(grid: &Grid) -> Self {
        let mut table = vec![[0_i16; 8]; grid.exits.len()];
        let (cells, mut fill) = (0..table.len() as u32, |cell: u32, directions: &[usize]| {
            for &direction in
                directions.iter().filter(|&own| grid.exits[cell as usize] >> own & 1 == 1)
            {
                let next = grid.beside(cell, direction, 1);
                let onward = table[next as usize];
                let is_stop = match direction % 2 {
                    0 => forced(grid, next, direction) != 0,
                    _ => onward[direction - 1] > 0 || onward[(direction + 1) % 8] > 0,
                };
                table[cell as usize][direction] = match onward[direction] {
                    _ if is_stop => 1,
                    steps @ 1.. => steps + 1,
                    steps => steps - 1,
                };
            }
        });
        // Each sweep meets the next cell of a direction before the cell itself.
        cells.clone().for_each(|own| fill(own, &[4, 6]));
        cells.clone().rev().for_each(|own| fill(own, &[0, 2, 1, 3]));
        cells.for_each(|own| fill(own, &[5, 7]));
        Self(table)
    }
}

pub(crate) struct Jumping<'a> {
    pub grid: &'a Grid,
    pub jumps: &'a Jumps,
    pub landmarks: Option<&'a Landmarks>,
    pub goal: u32,
}

impl Space for Jumping<'_> {
    fn expand(&mut self, cell: u32, parent: u32, found: &mut Vec<(u32, f64)>) {
        let (grid, jumps) = (self.grid, &self.jumps.0[cell as usize]);
        let mut onward = match direction_of(grid.offset(parent, cell)) {
            None => u8::MAX,
            Some(own) if own.is_multiple_of(2) => 1 << own | forced(grid, cell, own),
            Some(own) => 0b1000_0011_u8.rotate_left(own as u32),
        };
        let offset @ [x, y] = grid.offset(cell, self.goal);
        let to_goal = direction_of(offset);
        while onward != 0 {
            let direction = onward.trailing_zeros() as usize % DIRECTIONS.len();
            onward &= onward - 1;
            // Towards the goal, stop on it or where its row or column is crossed.
            let level =
                if direction.is_multiple_of(2) { (x + y).abs() } else { x.abs().min(y.abs()) };
            let jump = i32::from(jumps[direction]);
            let steps =
                if to_goal == Some(direction) && level <= jump.abs() { level } else { jump };
            if steps > 0 {
                found.push((
                    grid.beside(cell, direction, steps),
                    f64::from(steps) * step_cost(direction),
                ));
            }
        }
    }

    fn is_goal(&mut self, cell: u32) -> bool {
        cell == self.goal
    }

    fn estimate(&mut self, cell: u32) -> f64 {
        let direct = self.grid.octile(cell, self.goal);
        self.landmarks.map_or(direct, |own| own.least_cost(cell, self.goal).max(direct))
    }
}
