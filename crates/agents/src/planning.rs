//! Value iteration and policy iteration, for a process whose transitions are known.
//!
//! Bellman (1957) and Howard (1960). A sweep costs a multiplication for each outcome. Sweeps
//! update in place and go up and down in turn, so that a value crosses a chain of states in one.

use gumption_core::{Result, Run, ensure};

use crate::Process;

/// A sweep that moves no value by more than this share of the largest has converged.
const TOLERANCE: f64 = 1e-13;
const FIRST_SWEEPS: u64 = 30;

/// The values of a process.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// For each state and action, the expected discounted reward.
    pub action_values: Vec<f64>,
    /// The same for each state.
    pub values: Vec<f64>,
    /// The sweeps, or the policies, that it took.
    pub iterations: u64,
    /// Whether it converged before the run was over.
    pub is_exact: bool,
}

impl Process {
    #[inline]
    pub(crate) fn backup(&self, state: usize, action: usize, values: &[f64], discount: f64) -> f64 {
        let ahead =
            |own: &crate::Outcome| if own.ends { 0.0 } else { discount * values[own.next()] };
        self.outcomes(state, action).iter().map(|own| own.chance * (own.reward + ahead(own))).sum()
    }

    /// The first of the best actions, and its value.
    #[inline]
    fn best(&self, state: usize, values: &[f64], discount: f64) -> (usize, f64) {
        let all =
            (0..self.actions.len()).map(|own| (own, self.backup(state, own, values, discount)));
        all.fold((0, f64::MIN), |best, own| if own.1 > best.1 { own } else { best })
    }

    /// The optimal values, by backing up the best action of each state until nothing changes.
    pub fn value_iteration(&self, discount: f64, run: &Run) -> Result<Solution> {
        check_discount(discount)?;
        let mut values = vec![0.0; self.states.len()];
        let ending = settle(&mut values, &self.every_state(), u64::MAX, run, |state, values| {
            self.best(state, values, discount).1
        });
        Ok(self.solution(values, discount, ending))
    }

    /// The same, by evaluating a policy and improving it in turn.
    pub fn policy_iteration(&self, discount: f64, run: &Run) -> Result<Solution> {
        check_discount(discount)?;
        let (mut values, mut policy) = (vec![0.0; self.states.len()], vec![0; self.states.len()]);
        // A poor policy is not worth exact values, which take long if it goes in circles.
        let (mut policies, mut sweeps, states) = (0, FIRST_SWEEPS, self.every_state());
        loop {
            policies += 1;
            let follow = |at: usize, values: &[f64]| self.backup(at, policy[at], values, discount);
            let (is_settled, mut is_stable) =
                (settle(&mut values, &states, sweeps, run, follow).1, true);
            // Changing between equal actions for the sake of rounding would never end.
            let margin =
                100.0 * TOLERANCE * values.iter().fold(0.0, |most, own| own.abs().max(most));
            for (state, action) in policy.iter_mut().enumerate() {
                let (best, value) = self.best(state, &values, discount);
                if value > self.backup(state, *action, &values, discount) + margin {
                    (*action, is_stable) = (best, false);
                }
            }
            sweeps = if is_stable { sweeps.saturating_mul(2) } else { FIRST_SWEEPS };
            if (is_stable && is_settled) || run.is_over() {
                return Ok(self.solution(values, discount, (policies, is_stable && is_settled)));
            }
        }
    }

    /// The exact value of each state under a policy, given as the chance of each action in each state.
    pub fn evaluate(&self, policy: &[f64], discount: f64, run: &Run) -> Result<Vec<f64>> {
        self.evaluate_in(&self.every_state(), policy, discount, run)
    }

    fn every_state(&self) -> Vec<usize> {
        (0..self.states.len()).collect()
    }

    /// The same for some states, which the policy must never leave.
    pub(crate) fn evaluate_in(
        &self,
        states: &[usize],
        policy: &[f64],
        discount: f64,
        run: &Run,
    ) -> Result<Vec<f64>> {
        check_discount(discount)?;
        let (mut values, width) = (vec![0.0; self.states.len()], self.actions.len());
        ensure!(policy.len() == values.len() * width, Input, "the policy does not fit the process");
        let follow = |at: usize, values: &[f64]| self.expectation(at, policy, values, discount);
        let is_settled = settle(&mut values, states, u64::MAX, run, follow).1;
        if is_settled { Ok(values) } else { Err(gumption_core::Error::Stopped) }
    }

    /// One backup of a state under a policy.
    pub(crate) fn expectation(
        &self,
        at: usize,
        policy: &[f64],
        values: &[f64],
        discount: f64,
    ) -> f64 {
        let chances = policy[at * self.actions.len()..][..self.actions.len()].iter().enumerate();
        let taken = chances.filter(|own| *own.1 > 0.0);
        taken.map(|(action, chance)| chance * self.backup(at, action, values, discount)).sum()
    }

    /// The mean of some values over the starts.
    pub fn at_start(&self, values: &[f64]) -> f64 {
        self.starts.iter().map(|&own| values[own as usize]).sum::<f64>() / self.starts.len() as f64
    }

    fn solution(&self, values: Vec<f64>, discount: f64, ending: (u64, bool)) -> Solution {
        let width = self.actions.len();
        let backup = |pair| self.backup(pair / width, pair % width, &values, discount);
        let action_values = (0..values.len() * width).map(backup).collect();
        Solution { action_values, values, iterations: ending.0, is_exact: ending.1 }
    }
}

fn check_discount(discount: f64) -> Result<()> {
    ensure!(
        (0.0..1.0).contains(&discount),
        Usage,
        "exact values need a discount below 1, or a loop could be worth as much as the goal\n\
         help: 0.9999 comes close"
    );
    Ok(())
}

/// Sweeps to a fixed point. Gives the number of sweeps, and whether it got there.
fn settle(
    values: &mut [f64],
    states: &[usize],
    most_sweeps: u64,
    run: &Run,
    backup: impl Fn(usize, &[f64]) -> f64,
) -> (u64, bool) {
    let (mut sweeps, mut turn) = (0, 0);
    loop {
        let (mut change, mut largest) = (0f64, 0f64);
        for at in 0..states.len() {
            let state = states[if sweeps % 2 == 0 { states.len() - 1 - at } else { at }];
            let value = backup(state, values);
            (change, largest) =
                (change.max((value - values[state]).abs()), largest.max(value.abs()));
            (values[state], turn) = (value, turn + 1);
            if run.is_over_at(turn) {
                return (sweeps, false);
            }
        }
        sweeps += 1;
        let is_settled = change <= TOLERANCE * largest;
        if is_settled || sweeps == most_sweeps {
            return (sweeps, is_settled);
        }
    }
}
