//! A formula's constants by least squares: Levenberg (1944) and Marquardt (1963).
//!
//! The first step solves exactly for the outermost weights. A step takes time
//! O(rows · (size + constants²)).

mod sample;
mod tape;

use gumption_core::{Run, vectorized};
use gumption_numeric::{Cholesky, vector::dot};
use sample::LANES;
pub(crate) use sample::{Batch, Points, Sample};
use tape::Tape;

use crate::algebra::{Sum, each_row};

/// A loss below this is the noise of arithmetic.
const NOTHING: f64 = 1e-29;

/// How long a fit goes on.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effort {
    /// The most steps that gain little. Those that gain a fifth are not counted.
    pub steps: usize,
    /// It ends once a step promises less than this share of the loss.
    pub gain: f64,
}

impl Effort {
    pub const QUICK: Self = Self { steps: 5, gain: 3e-3 };
    pub const PATIENT: Self = Self { steps: 12, gain: 1e-3 };
    pub const THOROUGH: Self = Self { steps: 25, gain: 1e-7 };
}

/// The loss about a point, as a quadratic in the free numbers.
#[derive(Debug, Clone, Default)]
pub(crate) struct Bowl {
    pub loss: f64,
    /// The upper triangle of JᵀJ.
    gram: Vec<f64>,
    /// Jᵀ times the errors.
    descent: Vec<f64>,
}

impl Bowl {
    fn factorised(&self, damping: f64, is_held: &dyn Fn(usize) -> bool, run: &Run) -> Cholesky {
        let (size, mut matrix) = (self.descent.len(), self.gram.clone());
        for at in 0..size {
            matrix[at * size + at] *= 1.0 + damping;
            if is_held(at) || !self.gram[at * size + at].is_finite() {
                (0..size).for_each(|other| {
                    [matrix[at * size + other], matrix[other * size + at]] = [0.0; 2]
                });
            }
        }
        Cholesky::new(matrix, size, run).expect("the run has no end")
    }

    /// The rise in loss for a squared unit of change in each free number, once the rest have adapted.
    pub fn stiffness(&self) -> Vec<f64> {
        let size = self.descent.len();
        let lower = self.factorised(1e-11, &|_| false, &Run::default()).whitener();
        let variance =
            |at: usize| (at..size).map(|row| lower[row * size + at].powi(2)).sum::<f64>();
        (0..size).map(variance).map(|own| if own > 0.0 { own.recip() } else { 0.0 }).collect()
    }
}

/// Room for evaluating and fitting one formula after another.
#[derive(Debug, Default)]
pub(crate) struct Fitter {
    tape: Tape,
    values: Vec<f64>,
    pulls: Vec<f64>,
    slopes: Vec<f64>,
    errors: Vec<f64>,
    endless: Run,
    /// Ends fits on many rows early.
    pub run: Run,
}

impl Fitter {
    fn load(&mut self, formula: &Sum, sample: &Sample) {
        self.tape.load(formula, &sample.domains);
        let rows = sample.batches[0].y.len();
        let (columns, free) = (self.tape.len(), self.tape.free.len());
        for (room, columns) in
            [(&mut self.values, columns), (&mut self.pulls, columns), (&mut self.slopes, free)]
        {
            room.resize(room.len().max(columns * rows), 0.0);
        }
    }

    /// The batch's share of the loss. Leaves its scaled errors.
    fn evaluate(&mut self, batch: &Batch, again: bool) -> f64 {
        tape::forward(&self.tape, batch, &mut self.values, again);
        self.errors.resize(batch.y.len(), 0.0);
        errors_of(batch, &self.values[(self.tape.len() - 1) * batch.y.len()..], &mut self.errors)
    }

    /// Nothing unless the loss is below `bound`.
    fn measure(&mut self, sample: &Sample, bound: f64, again: bool) -> Option<Bowl> {
        let (size, mut bowl) = (self.tape.free.len(), Bowl::default());
        for (at, batch) in sample.batches.iter().enumerate() {
            bowl.loss += self.evaluate(batch, again && sample.batches.len() == 1);
            let is_late = at % 16 == 15 && self.run.is_over();
            (bowl.loss < bound && !is_late).then_some(())?;
            bowl.gram.resize(size * size, 0.0);
            bowl.descent.resize(size, 0.0);
            tape::backward(&self.tape, batch, &self.values, &mut self.pulls, &mut self.slopes);
            accumulate(&self.slopes, &self.errors, &mut bowl);
        }
        Some(bowl)
    }

    /// Of some formulas, the one with the least loss as they stand.
    pub fn best(&mut self, options: Vec<Sum>, sample: &Sample) -> Option<Sum> {
        let has_rival = options.len() > 1;
        let scored = options
            .into_iter()
            .map(|own| (if has_rival { self.loss(&own, sample) } else { 0.0 }, own));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|own| own.1)
    }

    /// The loss, which is infinite if the formula is not defined on every row.
    pub fn loss(&mut self, formula: &Sum, sample: &Sample) -> f64 {
        self.load(formula, sample);
        let loss: f64 = sample.batches.iter().map(|batch| self.evaluate(batch, false)).sum();
        if loss.is_nan() { f64::INFINITY } else { loss }
    }

    /// The scaled error on each row.
    pub fn errors(&mut self, formula: &Sum, sample: &Sample) -> Vec<f64> {
        self.load(formula, sample);
        let mut errors = Vec::with_capacity(sample.rows);
        for batch in &sample.batches {
            self.evaluate(batch, false);
            errors.extend(&self.errors);
        }
        errors
    }

    /// The values on the first batch.
    pub fn values(&mut self, formula: &Sum, sample: &Sample) -> &[f64] {
        self.load(formula, sample);
        let batch = &sample.batches[0];
        tape::forward(&self.tape, batch, &mut self.values, false);
        &self.values[(self.tape.len() - 1) * batch.y.len()..][..batch.y.len()]
    }

    /// On the first batch, the scaled errors and a column of slopes for each free number.
    pub fn tangent(&mut self, formula: &Sum, sample: &Sample) -> Option<(&[f64], &[f64])> {
        self.load(formula, sample);
        let batch = &sample.batches[0];
        self.evaluate(batch, false).is_finite().then_some(())?;
        tape::backward(&self.tape, batch, &self.values, &mut self.pulls, &mut self.slopes);
        Some((&self.errors, &self.slopes[..self.tape.free.len() * batch.y.len()]))
    }

    /// Moves the free numbers downhill. Nothing if the formula is not defined on every row.
    pub fn fit(&mut self, formula: &mut Sum, sample: &Sample, effort: Effort) -> Option<Bowl> {
        self.load(formula, sample);
        let mut bowl = self.measure(sample, f64::INFINITY, false)?;
        let (mut damping, mut left, mut start) = (1e-4, effort.steps, Vec::new());
        for step in 0..4 * effort.steps {
            if left == 0 || bowl.loss < NOTHING {
                break;
            }
            let is_held = |at: usize| step == 0 && !self.tape.is_linear[at];
            let mut change = bowl.descent.clone();
            change.iter_mut().filter(|own| !own.is_finite()).for_each(|own| *own = 0.0);
            let descent = change.clone();
            bowl.factorised(if step == 0 { 0.0 } else { damping }, &is_held, &self.endless)
                .solve(&mut change);
            if dot(&change, &descent) <= effort.gain * bowl.loss {
                match step {
                    0 => continue,
                    // Damping may be all that holds it back along a valley.
                    _ if damping > 1e-8 && left == effort.steps => {
                        (damping, left) = (1e-9, left - 1)
                    }
                    _ => break,
                }
                continue;
            }
            start.clone_from(&self.tape.numbers);
            self.tape.free.iter().zip(&change).for_each(|(&at, own)| self.tape.numbers[at] += own);
            match self.measure(sample, bowl.loss, true) {
                Some(lower) => {
                    left -= usize::from(lower.loss > 0.8 * bowl.loss && step > 0);
                    (bowl, damping) = (lower, if step == 0 { damping } else { damping * 0.1 });
                }
                None => {
                    self.tape.numbers.clone_from(&start);
                    (damping, left) = ((damping * 30.0).max(1e-7), left - 1);
                }
            }
        }
        self.tape.store(formula);
        self.tape.numbers.iter().all(|number| number.is_finite()).then_some(bowl)
    }
}

vectorized! {
    fn errors_of(batch: &Batch, values: &[f64], errors: &mut [f64]) -> f64 {
        let Batch { y, scales, .. } = batch;
        each_row!(errors, |y, scales, values| scales * (y - values));
        dot(errors, errors)
    }

    /// Takes four products at a time, which then share their loads and never wait for each other.
    fn accumulate(slopes: &[f64], errors: &[f64], bowl: &mut Bowl) {
        let (size, rows) = (bowl.descent.len(), errors.len());
        let column = |at: usize| if at < size { &slopes[at * rows..][..rows] } else { errors }.as_chunks().0;
        for at in 0..size {
            for first in (at..=size).step_by(4) {
                let [mut p, mut q, mut r, mut s] = [[0.0; LANES]; 4];
                let others = column(first).iter().zip(column(first + 1)).zip(column(first + 2)).zip(column(first + 3));
                for (own, (((a, b), c), d)) in column(at).iter().zip(others) {
                    (p, q, r, s) = (added(p, own, a), added(q, own, b), added(r, own, c), added(s, own, d));
                }
                // Hiding the sums keeps what follows from narrowing their loop.
                for (other, [a, b, c, d]) in (first..=size).zip(std::hint::black_box([p, q, r, s])) {
                    let cell = if other < size { &mut bowl.gram[at * size + other] } else { &mut bowl.descent[at] };
                    *cell += (a + b) + (c + d);
                }
            }
        }
    }
}

#[inline(always)]
fn added(mut sums: [f64; LANES], a: &[f64; LANES], b: &[f64; LANES]) -> [f64; LANES] {
    for lane in 0..LANES {
        sums[lane] += a[lane] * b[lane];
    }
    sums
}
