//! A linear model under a smooth convex loss, fitted by L-BFGS.
//!
//! One pass over each block of rows gives its scores, loss and gradient. The preconditioner is the
//! Hessian averaged over the scores: whole where that costs a few passes, which makes the method
//! nearly Newton's and blind to the units of the columns, else its diagonal.

use std::sync::{Mutex, PoisonError};

use gumption_core::{Result, Run, vectorized};
use gumption_model::Matrix;
use gumption_numeric::{
    Cholesky,
    lbfgs::{Lbfgs, Objective},
    vector::{add_scaled, dot, exp, ln, shrink},
};

use super::Solution;
use crate::{
    algebra::{Centred, Effort, add_rows, scores, sum_blocks},
    design::Design,
};

/// The size of the sample from which a long table's first preconditioners are made.
const ROWS_A_COLUMN: usize = 300;
const FEWEST_SAMPLED: usize = 8192;

/// The loss of one row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    /// The log loss of the logistic function, or of softmax for several scores.
    Log,
    /// The squared shortfall from a margin of one, for each class against the rest.
    SquaredHinge,
    /// The squared excess of the error over this width.
    SquaredExcess(f64),
}

/// The weighted mean loss plus penalties.
pub struct Smooth<'a> {
    design: &'a Design<'a>,
    run: &'a Run,
    loss: Loss,
    k: usize,
    /// The penalty on the intercept relative to a slope's; `None` if there is no intercept.
    intercept: Option<f64>,
    total_weight: f64,
    l2: f64,
    has_l1: bool,
    /// Each row's weighted second derivative at the point last evaluated.
    curvatures: Mutex<Vec<f64>>,
    inverse: Inverse,
    /// The Hessian without the penalty, if it was formed.
    hessian: Vec<f64>,
    /// Whether the next refresh is the first for a new penalty, when the old Hessian will do.
    is_resuming: bool,
    /// How many more refreshes may look at only a sample of the rows.
    rough_refreshes: usize,
}

/// The preconditioner, with the intercept eliminated by centring.
#[derive(Default)]
struct Inverse {
    whole: Option<Cholesky>,
    diagonal: Vec<f64>,
    centre: Vec<f64>,
    intercept: f64,
}

/// Whether the whole Hessian is cheap enough to precondition with.
pub fn affords_hessian(effort: Effort, k: usize) -> bool {
    let solves = 1e-9 * effort.columns.powi(2) * k as f64;
    effort.gram() + effort.cholesky() + 8.0 * solves < 20.0 * effort.pass(k)
}

impl<'a> Smooth<'a> {
    pub fn new(
        design: &'a Design,
        loss: Loss,
        k: usize,
        intercept: Option<f64>,
        run: &'a Run,
    ) -> Self {
        let (total_weight, curvatures) =
            (design.weights.iter().sum(), design.weights.clone().into());
        let (l2, has_l1, inverse, hessian, is_resuming) = Default::default();
        Self {
            design,
            run,
            loss,
            k,
            intercept,
            total_weight,
            l2,
            has_l1,
            curvatures,
            inverse,
            hessian,
            is_resuming,
            rough_refreshes: 0,
        }
    }

    /// Improves `coefficients` under `l1·|w|₁ + l2·|w|²/2`, given on the scale of the summed loss.
    pub fn solve(
        &mut self,
        coefficients: &mut [f64],
        [l1, l2]: [f64; 2],
        stop: Lbfgs,
    ) -> Result<Solution> {
        (self.l2, self.has_l1) = (l2, l1 > 0.0);
        self.is_resuming = !self.hessian.is_empty();
        // A path shares each Hessian among its penalties, so there it pays to be exact.
        self.rough_refreshes = if stop.least_gain == 0.0 { 2 } else { 0 };
        let mut prices = Vec::new();
        if self.has_l1 {
            prices.resize(coefficients.len() - self.k, l1 / self.total_weight);
            let intercept = self.intercept.unwrap_or(0.0).sqrt();
            prices.resize(coefficients.len(), intercept * l1 / self.total_weight);
        }
        let outcome = Lbfgs { l1: &prices, ..stop }.minimise(self, coefficients)?;
        let (iterations, converged) = (outcome.iterations, outcome.converged);
        Ok(Solution { coefficients: coefficients.to_vec(), iterations, converged })
    }

    /// Some evenly spaced rows with their scaled-up curvatures, if the table is long enough.
    fn sample(x: &Matrix, curvatures: &[f64]) -> Option<(Matrix<'static>, Vec<f64>)> {
        // An odd stride does not fall in step with classes that take turns.
        let stride = (x.rows() / (ROWS_A_COLUMN * x.columns()).max(FEWEST_SAMPLED)) | 1;
        (stride >= 3 && !x.is_sparse()).then(|| {
            let rows: Vec<u32> = (0..x.rows() as u32).step_by(stride).collect();
            let scaled = curvatures.iter().step_by(stride).map(|bend| bend * stride as f64);
            (x.select(&rows), scaled.collect())
        })
    }

    fn factorise(&mut self) -> Result<()> {
        if !self.hessian.is_empty() {
            let (p, mut hessian) = (self.design.x.columns(), self.hessian.clone());
            hessian.iter_mut().step_by(p + 1).for_each(|cell| *cell += 1e-9 * *cell + self.l2);
            self.inverse.whole = Some(Cholesky::new(hessian, p, self.run)?);
        }
        Ok(())
    }
}

impl Objective for Smooth<'_> {
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let (Design { x, y, weights, .. }, k) = (self.design, self.k);
        let mut sums = sum_blocks(x, point.len() + 1, 2 + k / 2, self.run, |x, rows, sums| {
            let (mut pulls, mut bends) = (vec![0.0; rows.len() * k], vec![0.0; rows.len()]);
            scores(x, point, k, &mut pulls);
            let (y, weights) = (&y[rows.clone()], &weights[rows.clone()]);
            sums[point.len()] += match (self.loss, k) {
                (Loss::Log, 1) => logistic(&mut pulls, y, weights, &mut bends),
                (Loss::Log, _) => softmax(&mut pulls, y, weights, &mut bends),
                (loss, _) => squared(loss, &mut pulls, y, weights, &mut bends),
            };
            add_rows(x, &pulls, k, &mut sums[..point.len()]);
            self.curvatures.lock().unwrap_or_else(PoisonError::into_inner)[rows]
                .copy_from_slice(&bends);
        })?;
        let (slopes, intercepts) = point.split_at(point.len() - k);
        let intercept_l2 = self.l2 * self.intercept.unwrap_or(0.0);
        let penalty = self.l2 * dot(slopes, slopes) + intercept_l2 * dot(intercepts, intercepts);
        add_scaled(&mut sums, self.l2, slopes);
        add_scaled(&mut sums[slopes.len()..], intercept_l2, intercepts);
        let scale = self.total_weight.recip();
        gradient.iter_mut().zip(&sums).for_each(|(gradient, sum)| *gradient = sum * scale);
        if self.intercept.is_none() {
            gradient[slopes.len()..].fill(0.0);
        }
        Ok((sums[point.len()] + penalty / 2.0) * scale)
    }

    fn refresh(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_resuming) {
            return self.factorise();
        }
        let x = &self.design.x;
        let curvatures = self.curvatures.get_mut().unwrap_or_else(PoisonError::into_inner);
        // A little of every row keeps steps bounded where the loss is flat.
        add_scaled(curvatures, 1e-5, &self.design.weights);
        let sample = (self.rough_refreshes > 0).then(|| Self::sample(x, curvatures)).flatten();
        self.rough_refreshes = self.rough_refreshes.saturating_sub(1);
        let on_mean = self.intercept.is_some() && !self.has_l1;
        let rough = sample.as_ref().map(|(x, bends)| Centred::new(x, bends, on_mean, self.run));
        let rows = match rough.transpose()? {
            // A column that is constant in the sample may vary in the table.
            Some(rows) if rows.squares(self.run)?.iter().all(|&square| square > 0.0) => rows,
            _ => Centred::new(x, curvatures, on_mean, self.run)?,
        };
        let mut diagonal = Vec::new();
        if !self.has_l1 && affords_hessian(Effort::of(x), self.k) {
            self.hessian = rows.gram(self.run)?;
        } else {
            let invert = |bend: f64| if bend > 0.0 { bend.recip() } else { 0.0 };
            diagonal.extend(rows.squares(self.run)?.iter().map(|square| invert(square + self.l2)));
        }
        let intercept = self.intercept.map_or(0.0, |share| (rows.total + share * self.l2).recip());
        self.inverse = Inverse { whole: None, diagonal, centre: rows.centre, intercept };
        self.factorise()
    }

    fn precondition(&self, vector: &mut [f64]) {
        let (Inverse { whole, diagonal, centre, intercept }, k) = (&self.inverse, self.k);
        let (slopes, intercepts) = vector.split_at_mut(centre.len() * k);
        for (score, constant) in intercepts.iter_mut().enumerate() {
            let own = slopes.iter().skip(score).step_by(k).zip(centre);
            let mut own: Vec<f64> = own
                .map(|(slope, centre)| self.total_weight * (slope - centre * *constant))
                .collect();
            match whole {
                Some(factor) => factor.solve(&mut own),
                None => own.iter_mut().zip(diagonal).for_each(|(value, scale)| *value *= scale),
            }
            *constant = self.total_weight * *constant * intercept - dot(&own, centre);
            slopes.iter_mut().skip(score).step_by(k).zip(own).for_each(|(slope, own)| *slope = own);
        }
    }
}

// Each replaces scores by the weighted derivatives of the loss, writes each row's weighted second
// derivative, and returns the weighted loss.
vectorized! {
    fn logistic(scores: &mut [f64], y: &[f64], weights: &[f64], bends: &mut [f64]) -> f64 {
        let n = scores.len();
        let (y, weights, bends, mut losses) = (&y[..n], &weights[..n], &mut bends[..n], vec![0.0; n]);
        for i in 0..n {
            let (score, tail) = (scores[i], exp(-scores[i].abs()));
            let likelier = (1.0 + tail).recip();
            let second = if score >= 0.0 { likelier } else { tail * likelier };
            losses[i] = (score.max(0.0) - y[i] * score) + ln(1.0 + tail);
            scores[i] = weights[i] * (second - y[i]);
            bends[i] = weights[i] * tail * likelier * likelier;
        }
        dot(&losses, weights)
    }

    fn softmax(scores: &mut [f64], y: &[f64], weights: &[f64], bends: &mut [f64]) -> f64 {
        let (k, mut loss) = (scores.len() / y.len(), 0.0);
        for (i, row) in scores.chunks_exact_mut(k).enumerate() {
            let highest = row.iter().fold(f64::MIN, |a, &b| if b > a { b } else { a });
            row.iter_mut().for_each(|score| *score -= highest);
            loss -= weights[i] * row[y[i] as usize];
        }
        scores.iter_mut().for_each(|score| *score = exp(score.max(-300.0)));
        let mut totals = vec![0.0; y.len()];
        for (i, row) in scores.chunks_exact_mut(k).enumerate() {
            let (total, squares) = row.iter().fold((0.0, 0.0), |(a, b), e| (a + e, b + e * e));
            let scale = total.recip();
            row.iter_mut().for_each(|score| *score *= weights[i] * scale);
            row[y[i] as usize] -= weights[i];
            bends[i] = weights[i] * (1.0 - squares * scale * scale).max(0.0) / (k - 1) as f64;
            totals[i] = total;
        }
        totals.iter_mut().for_each(|total| *total = ln(*total));
        loss + dot(&totals, weights)
    }

    fn squared(kind: Loss, scores: &mut [f64], y: &[f64], weights: &[f64], bends: &mut [f64]) -> f64 {
        let (k, mut loss) = (scores.len() / y.len(), 0.0);
        for (i, row) in scores.chunks_exact_mut(k).enumerate() {
            for (class, score) in (usize::from(k == 1)..).zip(row) {
                let excess = match kind {
                    Loss::SquaredExcess(width) => shrink(*score - y[i], width),
                    _ if class == y[i] as usize => (*score - 1.0).min(0.0),
                    _ => (*score + 1.0).max(0.0),
                };
                loss += weights[i] * excess * excess;
                *score = 2.0 * weights[i] * excess;
                bends[i] += f64::from(excess != 0.0);
            }
            bends[i] *= 2.0 * weights[i] / k as f64;
        }
        loss
    }
}
