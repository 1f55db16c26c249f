//! A worked example: the sliding puzzle.

use gumption_core::{Error, Result, Run, ensure};

use crate::{Comparison, Options, Outcome, Problem};

const MOST_SIDE: usize = 5;

/// The tile in each place, row by row, where 0 is the gap. Places beyond the board hold 0 too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tiles(pub [u8; MOST_SIDE * MOST_SIDE]);

/// A square of numbered tiles, to be slid into order with the gap last. A move is a tile's number.
#[derive(Debug, Clone)]
pub struct Puzzle {
    side: usize,
    start: Tiles,
    goal: Tiles,
    /// The row and column of each place.
    places: Vec<[usize; 2]>,
}

impl Puzzle {
    /// From the tiles row by row, with 0 for the gap.
    pub fn new(tiles: &[u8]) -> Result<Self> {
        let (count, side) = (tiles.len(), tiles.len().isqrt());
        ensure!(
            side * side == count && (2..=MOST_SIDE).contains(&side),
            Input,
            "a puzzle has 4, 9, 16 or 25 places, and this has {count}"
        );
        if let Some(absent) = (0..count as u8).find(|tile| !tiles.contains(tile)) {
            return Err(Error::Input(format!("there is no tile {absent}; the gap is 0")));
        }
        let lay = |tile: &dyn Fn(usize) -> u8| {
            Tiles(std::array::from_fn(|place| if place < count { tile(place) } else { 0 }))
        };
        let (start, goal) = (lay(&|place| tiles[place]), lay(&|place| ((place + 1) % count) as u8));
        let places = (0..count).map(|place| [place / side, place % side]).collect();
        Ok(Self { side, start, goal, places })
    }

    /// As [`search`](crate::search).
    pub fn search(&self, options: &Options, run: &Run) -> Result<Outcome<Tiles, u8>> {
        crate::search(self, options, run)
    }

    /// As [`compare`](crate::compare).
    pub fn compare(&self, options: &Options, run: &Run) -> Result<Comparison<Tiles, u8>> {
        crate::compare(self, options, run)
    }

    fn gap(tiles: &Tiles) -> usize {
        tiles.0.iter().position(|&tile| tile == 0).unwrap_or(0)
    }

    /// Half of all arrangements cannot be solved, for no move changes this parity.
    pub fn is_solvable(&self) -> bool {
        let tiles = Vec::from_iter(self.start.0.into_iter().filter(|&tile| tile > 0));
        let later_and_less = |at: usize| tiles[at..].iter().filter(|&&own| own < tiles[at]).count();
        let rows_below = self.side - 1 - Self::gap(&self.start) / self.side;
        ((0..tiles.len()).map(later_and_less).sum::<usize>() + rows_below * (self.side - 1))
            .is_multiple_of(2)
    }
}

impl Problem for Puzzle {
    type State = Tiles;
    type Move = u8;

    fn start(&self) -> Tiles {
        self.start
    }

    fn is_goal(&self, tiles: &Tiles) -> bool {
        *tiles == self.goal
    }

    fn moves(&self, tiles: &Tiles, found: &mut Vec<(u8, Tiles, f64)>) {
        if *tiles == self.start && !self.is_solvable() {
            return;
        }
        let (gap, side) = (Self::gap(tiles), self.side);
        let [row, column] = self.places[gap];
        let beside = [
            (row > 0).then(|| gap - side),
            (column > 0).then(|| gap - 1),
            (column + 1 < side).then_some(gap + 1),
            (row + 1 < side).then_some(gap + side),
        ];
        for place in beside.into_iter().flatten() {
            let mut next = *tiles;
            next.0.swap(gap, place);
            found.push((tiles.0[place], next, 1.0));
        }
    }

    /// Each tile's distance from home, and two moves for each that must leave its own row or column
    /// to let another pass (Hansson, Mayer and Yung, 1992).
    fn estimate(&self, tiles: &Tiles) -> f64 {
        // For each line, the homes that end its longest rising runs of each length, as bits.
        let (mut moves, mut rising) = (0, [[0_u32; MOST_SIDE]; 2]);
        for (place, &tile) in self.places.iter().zip(&tiles.0).filter(|own| *own.1 > 0) {
            let home = self.places[usize::from(tile) - 1];
            for axis in 0..2 {
                moves += place[axis].abs_diff(home[axis]);
                if place[axis] == home[axis] {
                    let (ends, own) = (&mut rising[axis][place[axis]], 1 << home[1 - axis]);
                    let above = *ends & !(own - 1);
                    moves += 2 * usize::from(above != 0);
                    *ends ^= own | above & above.wrapping_neg();
                }
            }
        }
        moves as f64
    }

    fn is_admissible(&self) -> bool {
        true
    }

    fn goals(&self) -> Vec<Tiles> {
        vec![self.goal]
    }
}
