//! Sequential minimal optimisation with second-order choice of pairs, and shrinking.
//!
//! Fan, Chen and Lin (2005), "Working set selection using second order information for training
//! support vector machines". Classes and regression are one problem over signed multipliers β:
//! minimise `βᵀKβ/2 − targetsᵀβ + ε|β|₁` within bounds, with `Σβ = 0`. A step is two vector
//! passes. Shrinking copies the undecided variables into a smaller problem, so passes stay dense.

use gumption_core::{Result, Run, vectorized};

use super::rows::Rows;

/// The variables that a pass takes at once. Kernel rows are padded to a multiple of it.
const LANES: usize = 16;
/// The steps between attempts to shrink.
const ROUND: usize = 100;
/// The least curvature, as when two points coincide.
const FLAT: f32 = 1e-12;

/// What remains of the work allowed.
pub struct Budget<'a> {
    pub steps: usize,
    pub run: &'a Run,
}

/// One machine's dual problem. The vectors that passes read are padded to whole panels.
pub struct Smo<'a> {
    rows: Rows<'a>,
    epsilon: f64,
    pub multipliers: Vec<f64>,
    bounds: Vec<[f64; 2]>,
    /// `targets − Kβ`.
    pulls: Vec<f64>,
    /// What is added to a pull to give the gain of raising β, or the price of lowering it.
    /// Infinite at a bound.
    raise: Vec<f64>,
    lower: Vec<f64>,
    diagonal: Vec<f32>,
}

impl<'a> Smo<'a> {
    /// Starts from zero.
    pub fn new(rows: Rows<'a>, targets: Vec<f64>, bounds: Vec<[f64; 2]>, epsilon: f64) -> Self {
        Self::resumed(rows, vec![0.0; targets.len()], targets, bounds, epsilon)
    }

    fn resumed(
        rows: Rows<'a>,
        multipliers: Vec<f64>,
        mut pulls: Vec<f64>,
        bounds: Vec<[f64; 2]>,
        epsilon: f64,
    ) -> Self {
        let padded = bounds.len().next_multiple_of(LANES);
        let mut diagonal: Vec<f32> = (0..bounds.len()).map(|i| rows.diagonal(i)).collect();
        diagonal.resize(padded, 1.0);
        pulls.resize(padded, 0.0);
        let (raise, lower) = (vec![f64::NEG_INFINITY; padded], vec![f64::INFINITY; padded]);
        let mut smo = Self { rows, epsilon, multipliers, bounds, pulls, raise, lower, diagonal };
        (0..smo.bounds.len()).for_each(|i| smo.set(i, smo.multipliers[i]));
        smo
    }

    fn set(&mut self, i: usize, value: f64) {
        let ([low, high], epsilon) = (self.bounds[i], self.epsilon);
        self.multipliers[i] = value;
        let raise = if value >= 0.0 { -epsilon } else { epsilon };
        let lower = if value <= 0.0 { epsilon } else { -epsilon };
        self.raise[i] = if value < high { raise } else { f64::NEG_INFINITY };
        self.lower[i] = if value > low { lower } else { f64::INFINITY };
    }

    /// The share of the support vectors that are at a bound.
    pub fn bounded_share(&self) -> f64 {
        let support = self.multipliers.iter().zip(&self.bounds).filter(|(value, _)| **value != 0.0);
        let bounded = support.clone().filter(|(value, bounds)| bounds.contains(value));
        bounded.count() as f64 / support.count().max(1) as f64
    }

    /// Multiplies the bounds by a power of two. Where most multipliers are at their bounds, they
    /// are likely to stay there, and so grow too.
    pub fn widen(&mut self, factor: f64, targets: &[f64]) {
        let growth = if self.bounded_share() > 0.5 { factor } else { 1.0 };
        for (i, target) in targets.iter().enumerate() {
            self.bounds[i] = self.bounds[i].map(|bound| bound * factor);
            self.pulls[i] = target - growth * (target - self.pulls[i]);
            self.set(i, growth * self.multipliers[i]);
        }
    }

    /// The best gain of raising any multiplier, and the least price of lowering one.
    fn extremes(&self) -> (f64, f64) {
        let sums =
            |offsets: &'_ [f64]| Vec::from_iter(self.pulls.iter().zip(offsets).map(|(a, b)| a + b));
        let top = sums(&self.raise).into_iter().fold(f64::NEG_INFINITY, f64::max);
        (top, sums(&self.lower).into_iter().fold(f64::INFINITY, f64::min))
    }

    /// The constant of the decision function.
    pub fn intercept(&self) -> f64 {
        let free = (0..self.bounds.len()).filter(|&i| self.raise[i] == self.lower[i]);
        let (sum, count) =
            free.fold((0.0, 0.0), |(s, n), i| (s + self.pulls[i] + self.raise[i], n + 1.0));
        match self.extremes() {
            _ if count > 0.0 => sum / count,
            (top, bottom) if top.is_finite() && bottom.is_finite() => (top + bottom) / 2.0,
            // Only one of the classes has rows, or neither.
            (top, bottom) => [top, bottom].into_iter().find(|end| end.is_finite()).unwrap_or(0.0),
        }
    }

    /// Steps until no pair's gain exceeds `tolerance`. False if the budget's steps ran out.
    pub fn solve(&mut self, tolerance: f64, budget: &mut Budget) -> Result<bool> {
        self.solve_within(tolerance, budget, None)
    }

    fn solve_within(
        &mut self,
        tolerance: f64,
        budget: &mut Budget,
        wider: Option<(&Rows, &[u32])>,
    ) -> Result<bool> {
        let count = self.bounds.len();
        loop {
            if count == 0 || take_steps(self, tolerance, budget, wider)? {
                return Ok(true);
            }
            if budget.steps == 0 {
                return Ok(false);
            }
            let (top, bottom) = self.extremes();
            let could_move = |&i: &usize| {
                self.pulls[i] + self.raise[i] >= bottom || self.pulls[i] + self.lower[i] <= top
            };
            let kept: Vec<u32> = (0..count).filter(could_move).map(|i| i as u32).collect();
            if count > 8 * LANES && kept.len() * 2 <= count {
                // The variables left out are looked at again before much precision is spent.
                let enough =
                    if wider.is_some() { tolerance } else { tolerance.max((top - bottom) / 30.0) };
                self.solve_part(&kept, enough, budget)?;
            }
        }
    }

    fn solve_part(&mut self, kept: &[u32], tolerance: f64, budget: &mut Budget) -> Result<()> {
        fn pick<T: Copy>(values: &[T], kept: &[u32]) -> Vec<T> {
            kept.iter().map(|&i| values[i as usize]).collect()
        }
        let (multipliers, pulls) = (pick(&self.multipliers, kept), pick(&self.pulls, kept));
        let (rows, bounds) = (self.rows.narrowed(kept), pick(&self.bounds, kept));
        let mut part = Self::resumed(rows, multipliers, pulls, bounds, self.epsilon);
        part.solve_within(tolerance, budget, Some((&self.rows, kept)))?;
        for (&i, new) in kept.iter().zip(part.multipliers) {
            let i = i as usize;
            if new != self.multipliers[i] {
                budget.run.check()?;
                self.rows.load(i, i, None);
                subtract_row(&mut self.pulls, new - self.multipliers[i], self.rows.row(i));
                self.set(i, new);
            }
        }
        Ok(())
    }

    /// Raises multiplier `i` and lowers `j` alike, as far as pays, and returns the amount.
    #[inline(always)]
    fn exchange(&mut self, i: usize, j: usize, gain: f64) -> f64 {
        let bend = (self.diagonal[i] + self.diagonal[j] - 2.0 * self.rows.row(i)[j]).max(FLAT);
        let (old_i, old_j) = (self.multipliers[i], self.multipliers[j]);
        // The objective has a kink at zero, so a step ends there.
        let has_kink = self.epsilon > 0.0;
        let ceiling = if has_kink && old_i < 0.0 { 0.0 } else { self.bounds[i][1] };
        let floor = if has_kink && old_j > 0.0 { 0.0 } else { self.bounds[j][0] };
        let amount = (gain / f64::from(bend)).min(ceiling - old_i).min(old_j - floor);
        self.set(i, if amount == ceiling - old_i { ceiling } else { old_i + amount });
        self.set(j, if amount == old_j - floor { floor } else { old_j - amount });
        amount
    }
}

/// The highest score and its place, in lanes. Scores are rounded to single precision and compared
/// by their bits, which vectorises well and is exact enough for choosing.
struct Best {
    scores: [i32; LANES],
    panels: [u32; LANES],
}

impl Best {
    const NONE: Self = Self { scores: [0; LANES], panels: [0; LANES] };

    /// Only scores above zero count.
    #[inline(always)]
    fn offer(&mut self, panel: usize, scores: [f32; LANES]) {
        for (lane, score) in scores.into_iter().enumerate() {
            let score = score.to_bits() as i32;
            self.panels[lane] =
                if score > self.scores[lane] { panel as u32 } else { self.panels[lane] };
            self.scores[lane] = self.scores[lane].max(score);
        }
    }

    #[inline(always)]
    fn place(self) -> Option<usize> {
        let Self { scores, panels } = std::hint::black_box(self);
        let lane = (0..LANES).max_by_key(|&lane| scores[lane])?;
        (scores[lane] > 0).then(|| panels[lane] as usize * LANES + lane)
    }
}

#[inline(always)]
fn panels<T>(values: &[T], count: usize) -> &[[T; LANES]] {
    &values.as_chunks().0[..count]
}

vectorized! {
    fn subtract_row(pulls: &mut [f64], factor: f64, row: &[f32]) {
        pulls.iter_mut().zip(row).for_each(|(pull, &cell)| *pull -= factor * f64::from(cell));
    }

    /// Updates the pulls after an exchange, and finds the best multiplier to raise above `level`.
    #[inline(never)]
    fn apply(pulls: &mut [f64], raise: &[f64], amount: f64, rows: [&[f32]; 2], level: f64) -> Option<usize> {
        let (mut best, count) = (Best::NONE, pulls.len() / LANES);
        let (raise, raised, lowered) = (panels(raise, count), panels(rows[0], count), panels(rows[1], count));
        for (at, pulls) in pulls.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let (mut scores, mut new) = ([0.0; LANES], *pulls);
            for lane in 0..LANES {
                new[lane] -= amount * (f64::from(raised[at][lane]) - f64::from(lowered[at][lane]));
                scores[lane] = (new[lane] + raise[at][lane] - level) as f32;
            }
            *pulls = new;
            best.offer(at, scores);
        }
        best.place()
    }

    /// The multiplier to lower that gains most together with `i`, if any gains over `tolerance`.
    #[inline(never)]
    fn partner(smo: &Smo, i: usize, top: f64, tolerance: f64) -> Option<usize> {
        let (mut best, count, own) = (Best::NONE, smo.pulls.len() / LANES, smo.diagonal[i]);
        let (pulls, lower) = (panels(&smo.pulls, count), panels(&smo.lower, count));
        let (row, diagonal) = (panels(smo.rows.row(i), count), panels(&smo.diagonal, count));
        let (unit, mut widest) = (tolerance.recip(), [0; LANES]);
        for at in 0..count {
            let mut scores = [0.0; LANES];
            for lane in 0..LANES {
                let gain = ((top - (pulls[at][lane] + lower[at][lane])) * unit) as f32;
                let bend = own + diagonal[at][lane] - 2.0 * row[at][lane];
                scores[lane] = gain * gain.abs() / if bend > FLAT { bend } else { FLAT };
                widest[lane] = widest[lane].max(gain.to_bits() as i32);
            }
            best.offer(at, scores);
        }
        let is_wide = std::hint::black_box(widest).iter().any(|&bits| bits > 1f32.to_bits() as i32);
        best.place().filter(|_| is_wide)
    }
}

/// Takes a round of steps; true once no pair gains more than `tolerance`.
fn take_steps(
    smo: &mut Smo,
    tolerance: f64,
    budget: &mut Budget,
    wider: Option<(&Rows, &[u32])>,
) -> Result<bool> {
    let mut chosen = None;
    for _ in 0..ROUND.min(budget.steps) {
        budget.run.check()?;
        let gain = |i: usize| smo.pulls[i] + smo.raise[i];
        let exact = || (0..smo.bounds.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b)));
        let Some(i) = chosen.or_else(exact).filter(|&i| gain(i).is_finite()) else {
            return Ok(true);
        };
        let top = gain(i);
        smo.rows.load(i, i, wider);
        let Some(j) = partner(smo, i, top, tolerance) else { return Ok(true) };
        smo.rows.load(j, i, wider);
        let bottom = smo.pulls[j] + smo.lower[j];
        let amount = smo.exchange(i, j, top - bottom);
        let rows = [smo.rows.row(i), smo.rows.row(j)];
        chosen = apply(&mut smo.pulls, &smo.raise, amount, rows, 2.0 * bottom - top);
        budget.steps -= 1;
    }
    Ok(false)
}
