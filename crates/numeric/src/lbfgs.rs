//! Preconditioned limited-memory BFGS, with an optional L1 penalty.
//!
//! Nocedal and Wright (2006), "Numerical Optimization", algorithm 7.4, with a backtracking line
//! search. The penalty is handled orthant by orthant, as in Andrew and Gao (2007), "Scalable
//! training of L1-regularized log-linear models". Time and memory O(n) a step for n variables.

use std::collections::VecDeque;

use gumption_core::{Result, vectorized};

use crate::vector::{add_scaled, dot, largest, shrink};

const HISTORY: usize = 10;
const SUFFICIENT_DECREASE: f64 = 1e-4;
const MOST_BACKTRACKS: usize = 40;

/// A smooth function to minimise. Its errors, such as a deadline, end the search.
pub trait Objective {
    /// The value at `x`; writes the gradient.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64>;

    /// Invites it to measure its curvature at the point last evaluated. Called ever more rarely.
    fn refresh(&mut self) -> Result<()> {
        Ok(())
    }

    /// Multiplies a vector by an estimate of the inverse Hessian: a diagonal one under a penalty.
    fn precondition(&self, vector: &mut [f64]) {
        let _ = vector;
    }
}

/// When to stop, and what to penalise.
#[derive(Debug, Clone, Copy)]
pub struct Lbfgs<'a> {
    /// Stop once no component of the gradient is larger.
    pub tolerance: f64,
    /// Also stop once a step promises to take off less than this share of the value.
    pub least_gain: f64,
    /// The most steps.
    pub max_iterations: usize,
    /// The price of the absolute value of each variable; empty for none.
    pub l1: &'a [f64],
}

/// How a search ended.
#[derive(Debug, Clone, Copy)]
pub struct Outcome {
    /// The steps taken.
    pub iterations: usize,
    /// False if the steps ran out before the tolerance, or the limit of precision, was reached.
    pub converged: bool,
}

/// One step, the change in the gradient along it, and their product.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    product: f64,
}

impl Lbfgs<'_> {
    /// Moves `x` to a minimum.
    pub fn minimise(&self, objective: &mut dyn Objective, x: &mut [f64]) -> Result<Outcome> {
        let mut history = VecDeque::<Secant>::new();
        let mut gradient = vec![0.0; x.len()];
        let mut value = objective.evaluate(x, &mut gradient)? + self.penalty(x);
        for iterations in 0..self.max_iterations {
            let finished = Ok(Outcome { iterations, converged: true });
            let slope = self.steepest(x, &gradient);
            if largest(&slope) <= self.tolerance {
                return finished;
            }
            if (iterations + 4).is_power_of_two() {
                objective.refresh()?;
            }
            let mut direction = descent(&slope, &history, objective);
            for (j, &price) in self.l1.iter().enumerate() {
                if price > 0.0 && x[j] == 0.0 && direction[j] * slope[j] >= 0.0 {
                    direction[j] = 0.0;
                }
            }
            if iterations > 0 && dot(&slope, &direction).abs() < self.least_gain * value.abs() {
                return finished;
            }
            let mut change = vec![0.0; x.len()];
            let found = self.search(objective, x, value, &slope, &direction, &mut change)?;
            let Some((mut step, lower)) = found else {
                if history.is_empty() {
                    return finished;
                }
                history.clear();
                continue;
            };
            value = lower;
            for j in 0..x.len() {
                (x[j], step[j]) = (step[j], step[j] - x[j]);
                (gradient[j], change[j]) = (change[j], change[j] - gradient[j]);
            }
            // Variables held at zero take no part in the curvature of the rest.
            (0..self.l1.len()).filter(|&j| step[j] == 0.0).for_each(|j| change[j] = 0.0);
            let product = dot(&step, &change);
            if product > 0.0 {
                history.truncate(HISTORY - 1);
                history.push_front(Secant { step, change, product });
            }
        }
        let converged = largest(&self.steepest(x, &gradient)) <= self.tolerance;
        Ok(Outcome { iterations: self.max_iterations, converged })
    }

    fn penalty(&self, x: &[f64]) -> f64 {
        self.l1.iter().zip(x).map(|(price, x)| price * x.abs()).sum()
    }

    /// The shortest subgradient of the penalised function.
    fn steepest(&self, x: &[f64], gradient: &[f64]) -> Vec<f64> {
        let mut slope = gradient.to_vec();
        for ((slope, &price), &x) in slope.iter_mut().zip(self.l1).zip(x) {
            *slope = if x == 0.0 { shrink(*slope, price) } else { *slope + price.copysign(x) };
        }
        slope
    }

    /// A clearly lower point along the direction, and its value; writes the gradient there.
    fn search(
        &self,
        objective: &mut dyn Objective,
        x: &[f64],
        value: f64,
        slope: &[f64],
        direction: &[f64],
        gradient: &mut [f64],
    ) -> Result<Option<(Vec<f64>, f64)>> {
        let (rate, mut length) = (dot(slope, direction), 1.0);
        for _ in 0..MOST_BACKTRACKS {
            if -rate * length <= f64::EPSILON * value.abs() {
                break;
            }
            let mut trial = x.to_vec();
            add_scaled(&mut trial, length, direction);
            for (j, &price) in self.l1.iter().enumerate() {
                if price > 0.0 && trial[j] * x[j] < 0.0 {
                    trial[j] = 0.0;
                }
            }
            let reached = objective.evaluate(&trial, gradient)? + self.penalty(&trial);
            if reached < value + SUFFICIENT_DECREASE * length * rate {
                return Ok(Some((trial, reached)));
            }
            let parabola = -0.5 * rate * length / (reached - value - rate * length);
            length *= if parabola.is_nan() { 0.1 } else { parabola.clamp(0.1, 0.5) };
        }
        Ok(None)
    }
}

vectorized! {
    /// The two-loop recursion. The newest secant comes first.
    fn descent(slope: &[f64], history: &VecDeque<Secant>, objective: &dyn Objective) -> Vec<f64> {
        let mut direction: Vec<f64> = slope.iter().map(|slope| -slope).collect();
        let mut shares = [0.0; HISTORY];
        for (secant, share) in history.iter().zip(&mut shares) {
            *share = dot(&secant.step, &direction) / secant.product;
            add_scaled(&mut direction, -*share, &secant.change);
        }
        objective.precondition(&mut direction);
        if let Some(newest) = history.front() {
            let mut scaled = newest.change.clone();
            objective.precondition(&mut scaled);
            let scale = newest.product / dot(&scaled, &newest.change);
            direction.iter_mut().for_each(|value| *value *= scale);
        }
        for (secant, share) in history.iter().zip(shares).rev() {
            let correction = share - dot(&secant.change, &direction) / secant.product;
            add_scaled(&mut direction, correction, &secant.step);
        }
        direction
    }
}
