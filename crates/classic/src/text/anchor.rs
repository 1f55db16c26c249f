//! The mean of some rows that have been learned, which stands in for them when others come.
//!
//! Common terms come together. Rows of one class alone would otherwise raise them all a little, and
//! with them the score of every text.

use gumption_model::packed;
use serde::{Deserialize, Serialize};

/// A rarer cell adds too little to the mean score to be kept.
const MOST_CELLS: usize = 2048;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Anchor {
    /// The weight of its rows together.
    pub weight: f64,
    #[serde(with = "packed")]
    cells: Vec<u32>,
    #[serde(with = "packed")]
    means: Vec<f32>,
}

impl Anchor {
    pub fn row(&self) -> impl Iterator<Item = (usize, f32)> {
        self.cells.iter().zip(&self.means).map(|(&at, &mean)| (at as usize, mean))
    }

    /// Takes in more rows of so many cells, each with its weight.
    pub fn add<'a>(&mut self, width: usize, rows: impl Iterator<Item = (&'a [(u32, f32)], f64)>) {
        let mut sums = vec![0.0; width];
        self.row().for_each(|(at, mean)| sums[at] = self.weight * f64::from(mean));
        for (row, weight) in rows {
            row.iter().for_each(|&(at, cell)| sums[at as usize] += weight * f64::from(cell));
            self.weight += weight;
        }
        self.cells = (0..width as u32).filter(|&at| sums[at as usize] != 0.0).collect();
        if self.cells.len() > MOST_CELLS {
            let size = |at: u32| sums[at as usize].abs();
            self.cells.select_nth_unstable_by(MOST_CELLS, |&a, &b| {
                size(b).total_cmp(&size(a)).then(a.cmp(&b))
            });
            self.cells.truncate(MOST_CELLS);
        }
        self.cells.shrink_to_fit();
        self.means =
            self.cells.iter().map(|&at| (sums[at as usize] / self.weight) as f32).collect();
    }

    pub fn fits(&self, width: usize) -> bool {
        self.weight >= 0.0 && self.cells.iter().all(|&at| (at as usize) < width)
    }
}
