//! Linear weights with eligibility traces, at a cost that does not grow with the trace.
//!
//! After Wiering and Schmidhuber (1998), "Fast online Q(λ)". Every trace fades by the same factor
//! and every weight moves by the same error times its trace, so both are kept once for all: a
//! weight is `base + trace · sum`, and its real trace is `trace · scale`. A step then touches only
//! the active cells. The sums are folded in whenever `scale` has fallen enough to cost precision.

use gumption_core::{Result, check_memory};

const LEAST_SCALE: f32 = 1.0 / 128.0;
/// A fainter trace is dropped.
const LEAST_TRACE: f32 = 1e-3;

pub(crate) struct Weights {
    /// For each cell and output, the base and the trace.
    pairs: Vec<[f32; 2]>,
    width: usize,
    /// The pairs with a trace. One may be listed twice, if its trace passed through zero.
    marked: Vec<u32>,
    spare: Vec<(u32, f32)>,
    sum: f32,
    scale: f32,
}

impl Weights {
    /// Zeros, for so many cells with `width` outputs each.
    pub fn new(cells: usize, width: usize) -> Result<Self> {
        // Copies are made for the policy that is kept and for the one that is tested.
        check_memory("the table of values", 24.0 * cells as f64 * width as f64)?;
        gumption_core::ensure!(cells * width < 1 << 32, Unsupported, "the table is too large");
        let pairs = vec![[0.0; 2]; cells * width];
        Ok(Self { pairs, width, marked: Vec::new(), spare: Vec::new(), sum: 0.0, scale: 1.0 })
    }

    /// Each output's sum over the cells.
    #[inline]
    pub fn outputs(&self, cells: &[u32], outputs: &mut [f32]) {
        match self.width {
            _ if cells.len() == 1 => {
                let row = &self.pairs[cells[0] as usize * self.width..];
                outputs
                    .iter_mut()
                    .zip(row)
                    .for_each(|(own, pair)| *own = pair[0] + pair[1] * self.sum);
            }
            2 => self.few_outputs::<2>(cells, outputs),
            3 => self.few_outputs::<3>(cells, outputs),
            4 => self.few_outputs::<4>(cells, outputs),
            _ => (0..).zip(outputs).for_each(|(at, own)| *own = self.output(cells, at)),
        }
    }

    /// With the width known, the sums stay in vector registers.
    #[inline]
    fn few_outputs<const WIDTH: usize>(&self, cells: &[u32], outputs: &mut [f32]) {
        let (rows, mut sums) = (self.pairs.as_chunks::<WIDTH>().0, [[0.0; 2]; WIDTH]);
        for &cell in cells {
            for (sum, pair) in sums.iter_mut().zip(&rows[cell as usize]) {
                *sum = [sum[0] + pair[0], sum[1] + pair[1]];
            }
        }
        outputs.iter_mut().zip(sums).for_each(|(own, sum)| *own = sum[0] + sum[1] * self.sum);
    }

    #[inline]
    pub fn output(&self, cells: &[u32], at: usize) -> f32 {
        let pairs = cells.iter().map(|&cell| self.pairs[cell as usize * self.width + at]);
        let [base, trace] = pairs.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
        base + trace * self.sum
    }

    /// Moves one output's weights, whatever their traces.
    #[inline]
    pub fn nudge(&mut self, cells: &[u32], at: usize, change: f32) {
        cells.iter().for_each(|&cell| self.pairs[cell as usize * self.width + at][0] += change);
    }

    /// Sets one output's traces to `keep` times what they were, plus `fresh`.
    #[inline]
    pub fn mark(&mut self, cells: &[u32], at: usize, keep: f32, fresh: f32) {
        let (fresh, sum, mut count) = (fresh / self.scale, self.sum, self.marked.len());
        // Whether a pair is new cannot be predicted, so it is listed without a branch.
        self.marked.resize(count + cells.len(), 0);
        for &cell in cells {
            let place = cell as usize * self.width + at;
            let [base, old] = self.pairs[place];
            let new = keep * old + fresh;
            self.pairs[place] = [base + (old - new) * sum, new];
            self.marked[count] = place as u32;
            count += usize::from(old == 0.0);
        }
        self.marked.truncate(count);
    }

    /// Moves every weight by `change` times its trace, and then fades the traces.
    #[inline]
    pub fn learn(&mut self, change: f32, fade: f32) {
        self.sum += change * self.scale;
        self.scale *= fade;
        if self.scale < LEAST_SCALE {
            self.fold();
        }
    }

    /// Clears the traces.
    pub fn forget(&mut self) {
        self.learn(0.0, 0.0);
    }

    fn fold(&mut self) {
        for place in self.marked.drain(..) {
            let [base, trace] = self.pairs[place as usize];
            self.pairs[place as usize] = [base + trace * self.sum, 0.0];
            if (trace * self.scale).abs() >= LEAST_TRACE {
                self.spare.push((place, trace * self.scale));
            }
        }
        for (place, trace) in self.spare.drain(..) {
            self.pairs[place as usize][1] = trace;
            self.marked.push(place);
        }
        (self.sum, self.scale) = (0.0, 1.0);
    }

    pub fn to_vec(&self) -> Vec<f32> {
        self.pairs.iter().map(|own| own[0] + own[1] * self.sum).collect()
    }
}

#[cfg(test)]
mod tests {
    use gumption_core::random::{self, Rng};

    use super::*;

    #[test]
    fn lazy_traces_match_the_textbook_ones() {
        for (keep, fade) in [(0.0, 0.9), (1.0, 0.8), (0.0, 0.0), (1.0, 0.99)] {
            let (mut lazy, mut rng) = (Weights::new(20, 3).unwrap(), random::generator(1));
            let (mut weights, mut traces) = ([0f32; 60], [0f32; 60]);
            for _ in 0..2000 {
                let cells = [rng.random_range(0..10), rng.random_range(10..20)];
                let (action, change) = (rng.random_range(0..3), rng.random_range(-0.1..0.1));
                lazy.mark(&cells, action, keep, 1.0);
                lazy.learn(change, fade);
                for place in cells.map(|own| own as usize * 3 + action) {
                    traces[place] = keep * traces[place] + 1.0;
                }
                for (weight, trace) in weights.iter_mut().zip(&mut traces) {
                    (*weight, *trace) = (*weight + change * *trace, *trace * fade);
                }
            }
            for (found, wanted) in lazy.to_vec().into_iter().zip(weights) {
                assert!((found - wanted).abs() < 2e-3, "{keep} {fade}: {found} {wanted}");
            }
        }
    }
}
