//! The coefficients of a text's machines. With many classes, most say nothing and are not kept.

use gumption_model::packed;
use serde::{Deserialize, Serialize};

/// A coefficient that is not zero: its cell, its score and its value.
pub type Entry = (u32, u16, f32);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Weights {
    /// Where each cell's values begin, and the last one's end. Empty if each cell has just one.
    #[serde(with = "packed")]
    starts: Vec<u32>,
    /// The score to which each value adds.
    #[serde(with = "packed")]
    scores: Vec<u16>,
    #[serde(with = "packed")]
    values: Vec<f32>,
}

impl Weights {
    pub fn zeros(cells: usize, scores: usize) -> Self {
        let [values, starts] = if scores == 1 { [cells, 0] } else { [0, cells + 1] };
        Self { starts: vec![0; starts], scores: Vec::new(), values: vec![0.0; values] }
    }

    /// Adds a row's products with the coefficients to its scores.
    #[inline]
    pub fn add_row(&self, row: &[(u32, f32)], out: &mut [f32]) {
        if self.starts.is_empty() {
            out[0] += row.iter().map(|&(at, cell)| cell * self.values[at as usize]).sum::<f32>();
            return;
        }
        for &(at, cell) in row {
            let own = self.starts[at as usize] as usize..self.starts[at as usize + 1] as usize;
            for (&score, value) in self.scores[own.clone()].iter().zip(&self.values[own]) {
                out[usize::from(score)] += cell * value;
            }
        }
    }

    /// Adds to some coefficients.
    pub fn add(&mut self, more: &[Vec<Entry>]) {
        let more = more.iter().flatten();
        if self.starts.is_empty() {
            return more.for_each(|&(at, _, value)| self.values[at as usize] += value);
        }
        let mut ends: Vec<usize> =
            self.starts.windows(2).map(|own| (own[1] - own[0]) as usize).collect();
        more.clone().for_each(|entry| ends[entry.0 as usize] += 1);
        let mut total = 0;
        ends.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let old = (0..)
            .zip(self.starts.windows(2))
            .flat_map(|(at, own)| (own[0] as usize..own[1] as usize).map(move |place| (at, place)));
        let old = old.map(|(at, place)| (at, self.scores[place], self.values[place]));
        let mut all = vec![(0, 0.0); total];
        for (at, score, value) in old.chain(more.copied()) {
            all[ends[at as usize]] = (score, value);
            ends[at as usize] += 1;
        }
        (self.starts, self.scores, self.values) = (vec![0], Vec::new(), Vec::new());
        for (start, end) in [0].into_iter().chain(ends.iter().copied()).zip(ends.iter().copied()) {
            all[start..end].sort_by_key(|own| own.0);
            for same in all[start..end].chunk_by(|a, b| a.0 == b.0) {
                self.scores.push(same[0].0);
                self.values.push(same.iter().map(|own| own.1).sum());
            }
            self.starts.push(self.values.len() as u32);
        }
    }

    pub fn fit(&self, cells: usize, scores: usize) -> bool {
        let is_laid_out = match scores {
            1 => self.starts.is_empty() && self.values.len() == cells,
            _ => {
                self.starts.len() == cells + 1
                    && self.starts.is_sorted()
                    && [self.scores.len(), self.values.len()] == [self.starts[cells] as usize; 2]
                    && self.scores.iter().all(|&score| usize::from(score) < scores)
            }
        };
        is_laid_out && self.values.iter().fold(true, |all, value| all & (value.abs() < 1e15))
    }
}
