//! Prediction: the value of one policy, learned with linear features while following another.
//!
//! TD(λ) is Sutton's (1988), here with importance ratios, and may then diverge. GTD2 and TDC, of
//! Sutton and others (2009), follow a true gradient and cannot. A step costs O(features).

use std::{fmt, str::FromStr};

use gumption_core::{Error, Result, Run, ensure, words::choices};
use serde::Serialize;

use crate::{Outcome, Process, Transitions, process::pick};

/// A value error this many times the first, or the largest true value, has diverged.
const BLOW_UP: f64 = 1e4;
const POINTS: u64 = 100;

/// How the weights follow the error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Rule {
    Td,
    Gtd2,
    Tdc,
}

impl Rule {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Td, Self::Gtd2, Self::Tdc];

    /// How far to move the value of this state and of the next, given the TD error, the error that
    /// was expected, and the discount.
    #[inline]
    pub fn moves(self, error: f64, expected: f64, discount: f64) -> [f64; 2] {
        match self {
            Self::Td => [error, 0.0],
            Self::Gtd2 => [expected, -discount * expected],
            Self::Tdc => [error, -discount * expected],
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["td", "gtd2", "tdc"][*self as usize])
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|own| own.to_string().eq_ignore_ascii_case(name)).ok_or_else(
            || {
                Error::Usage(format!(
                    "there is no method `{name}`\n{}",
                    choices(name, &["td", "gtd2", "tdc"])
                ))
            },
        )
    }
}

/// What is to be predicted, and how quickly.
#[derive(Debug, Clone)]
pub struct Problem {
    /// The world.
    pub process: Process,
    /// For each state, the place and value of each feature that is not zero.
    pub features: Vec<Vec<(usize, f64)>>,
    /// The first weight of each feature.
    pub weights: Vec<f64>,
    /// The chance of each action in each state, under the policy whose value is wanted.
    pub target: Vec<f64>,
    /// The same for the policy that is followed.
    pub behaviour: Vec<f64>,
    /// γ.
    pub discount: f64,
    /// λ, for TD alone.
    pub lambda: f64,
    /// The learning rates of the values and of the expected errors.
    pub rates: [f64; 2],
}

/// Root mean squares over the states that can be reached, after so many steps.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Errors {
    /// The steps.
    pub steps: u64,
    /// Of the values against the exact ones.
    pub value_error: f64,
    /// Of each value against its own backup.
    pub bellman_error: f64,
}

/// What a rule made of a problem.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Prediction {
    /// The rule.
    pub method: Rule,
    /// Whether the error grew ten thousandfold, at which it was stopped.
    pub diverged: bool,
    /// The errors at the end.
    #[serde(flatten)]
    pub last: Errors,
    /// The value of each state.
    pub values: Vec<f64>,
    /// The weight of each feature.
    pub weights: Vec<f64>,
    /// The errors on the way, from the start.
    pub curve: Vec<Errors>,
}

impl Problem {
    /// The value of acting at random, with a feature for each state.
    pub fn tabular(process: Process, discount: f64) -> Self {
        let (states, actions) = (process.states.len(), process.actions.len());
        let policy = vec![1.0 / actions as f64; states * actions];
        Self {
            process,
            features: (0..states).map(|own| vec![(own, 1.0)]).collect(),
            weights: vec![0.0; states],
            target: policy.clone(),
            behaviour: policy,
            discount,
            lambda: 0.0,
            rates: [0.005, 0.05],
        }
    }

    /// Baird's counterexample (1995), as in Sutton and Barto (2018), section 11.2. Every value is 0.
    pub fn baird() -> Result<Self> {
        let mut all = Transitions {
            states: (1..=7).map(|own| own.to_string()).collect(),
            actions: vec!["dashed".into(), "solid".into()],
            rows: Vec::new(),
            starts: (0..7).collect(),
        };
        for state in 0..7 {
            (0..6).for_each(|next| all.push(state, 0, Outcome::new(1.0 / 6.0, next, 0.0)));
            all.push(state, 1, Outcome::new(1.0, 6, 0.0));
        }
        let features =
            (0..6).map(|own| vec![(own, 2.0), (7, 1.0)]).chain([vec![(6, 1.0), (7, 2.0)]]);
        Ok(Self {
            features: features.collect(),
            weights: vec![1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 1.0],
            target: [0.0, 1.0].repeat(7),
            behaviour: [6.0 / 7.0, 1.0 / 7.0].repeat(7),
            ..Self::tabular(Process::new(all)?, 0.99)
        })
    }

    fn check(&self) -> Result<()> {
        let (states, actions) = (self.process.states.len(), self.process.actions.len());
        let is_feature = |own: &(usize, f64)| own.0 < self.weights.len() && own.1.abs() < 1e30;
        let are_features =
            self.features.len() == states && self.features.iter().flatten().all(is_feature);
        ensure!(are_features, Input, "each of the {states} states needs a row of finite features");
        ensure!(
            self.weights.iter().all(|own| own.abs() < 1e30),
            Input,
            "the weights must be finite"
        );
        for policy in [&self.target, &self.behaviour] {
            let is_row = |own: &[f64]| {
                own.iter().all(|&own| own >= 0.0) && (own.iter().sum::<f64>() - 1.0).abs() < 1e-6
            };
            let is_policy = policy.len() == states * actions && policy.chunks(actions).all(is_row);
            ensure!(
                is_policy,
                Input,
                "a policy is {states} rows of {actions} chances that add up to 1"
            );
        }
        let covers =
            self.target.iter().zip(&self.behaviour).all(|own| *own.0 == 0.0 || *own.1 > 0.0);
        ensure!(
            covers,
            Input,
            "the behaviour must sometimes take every action that the target does"
        );
        let is_share = |own: &f64| (0.0..=1.0).contains(own);
        let are_shares = is_share(&self.lambda) && self.rates.iter().all(is_share);
        ensure!(are_shares, Usage, "lambda and the rates must be from 0 to 1");
        Ok(())
    }

    #[inline]
    fn value(&self, state: usize, weights: &[f64]) -> f64 {
        self.features[state].iter().map(|&(at, own)| own * weights[at]).sum()
    }

    #[inline]
    fn add(&self, state: usize, change: f64, weights: &mut [f64]) {
        self.features[state].iter().for_each(|&(at, own)| weights[at] += change * own);
    }

    /// Learns for so many steps, or until the run is over.
    pub fn learn(&self, rule: Rule, steps: u64, run: &Run) -> Result<Prediction> {
        self.check()?;
        let Self { process, discount, rates: [rate, second_rate], .. } = self;
        let (exact, reachable) =
            (process.evaluate(&self.target, *discount, run)?, process.reachable());
        let values =
            |weights: &[f64]| Vec::from_iter((0..exact.len()).map(|own| self.value(own, weights)));
        let errors = |steps: u64, weights: &[f64]| {
            let values = values(weights);
            let against = |other: &dyn Fn(usize) -> f64| {
                let squares = reachable.iter().map(|&own| (values[own] - other(own)).powi(2));
                (squares.sum::<f64>() / reachable.len() as f64).sqrt()
            };
            let bellman_error =
                against(&|own| process.expectation(own, &self.target, &values, *discount));
            Errors { steps, value_error: against(&|own| exact[own]), bellman_error }
        };
        let (mut weights, mut rng, actions) =
            (self.weights.clone(), run.rng(0), process.actions.len());
        let (mut expectations, mut trace) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        let (mut curve, mut state, mut taken) =
            (vec![errors(0, &weights)], process.start(&mut rng), 0);
        let limit =
            BLOW_UP * exact.iter().fold(curve[0].value_error, |most, own| own.abs().max(most));
        let (mut diverged, mut next_point) = (false, 1);
        while taken < steps && !diverged && !run.is_over_at(taken as usize) {
            let chances = &self.behaviour[state * actions..][..actions];
            let action = pick(chances.iter().copied(), 1.0, &mut rng);
            let ratio = self.target[state * actions + action] / chances[action];
            let outcome = process.sample(state, action, &mut rng);
            let (next, onward) = (outcome.next(), if outcome.ends { 0.0 } else { *discount });
            let error =
                outcome.reward + onward * self.value(next, &weights) - self.value(state, &weights);
            if rule == Rule::Td && self.lambda > 0.0 {
                self.add(state, 1.0, &mut trace);
                for (weight, trace) in weights.iter_mut().zip(&mut trace) {
                    *weight += rate * ratio * error * *trace;
                    *trace *= if trace.abs() < 1e-30 { 0.0 } else { ratio * onward * self.lambda };
                }
            } else {
                let expected = self.value(state, &expectations);
                let [here, there] = rule.moves(error, expected, onward);
                self.add(state, rate * ratio * here, &mut weights);
                self.add(next, rate * ratio * there, &mut weights);
                self.add(state, second_rate * (ratio * error - expected), &mut expectations);
            }
            (diverged, taken) = (error.abs() > limit.max(1.0), taken + 1);
            state = if outcome.ends { process.start(&mut rng) } else { next };
            if taken == next_point {
                curve.push(errors(taken, &weights));
                next_point += (taken / 4).clamp(1, steps.div_ceil(POINTS));
            }
        }
        let last = errors(taken, &weights);
        diverged |= last.value_error > limit.max(1.0);
        ensure!(
            last.value_error.is_finite(),
            Input,
            "the weights overflowed\nhelp: lower the rate"
        );
        curve.extend(Some(last).filter(|own| curve.last() != Some(own)));
        Ok(Prediction { method: rule, diverged, last, values: values(&weights), weights, curve })
    }
}
