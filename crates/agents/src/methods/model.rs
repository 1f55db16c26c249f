//! A model of a finite world that is learned by counting, with the values that it implies.

use gumption_core::{
    Result, check_memory,
    random::{Generator, IndexedRandom},
};

use crate::{End, Spec, Step};

/// What was seen to follow an action.
#[derive(Debug, Clone)]
struct Seen {
    next: u32,
    ends: bool,
    count: f64,
    /// The mean.
    reward: f64,
}

#[derive(Debug, Clone)]
pub struct Model {
    actions: usize,
    discount: f64,
    /// For each state and action.
    seen: Vec<Vec<Seen>>,
    /// The pairs that have been tried.
    tried: Vec<usize>,
    action_values: Vec<f64>,
    values: Vec<f64>,
}

impl Model {
    /// For a spec whose states can be counted. What was never tried is worth 0.
    pub fn new(spec: &Spec, discount: f64) -> Result<Self> {
        let (states, actions) = (spec.states().unwrap_or(0), spec.actions.len());
        check_memory("the learned model", 160.0 * states as f64 * actions as f64)?;
        let (seen, action_values) =
            (vec![Vec::new(); states * actions], vec![0.0; states * actions]);
        Ok(Self {
            actions,
            discount,
            seen,
            tried: Vec::new(),
            action_values,
            values: vec![0.0; states],
        })
    }

    pub fn action_values(&self) -> &[f64] {
        &self.action_values
    }

    pub fn row(&self, state: usize) -> &[f64] {
        &self.action_values[state * self.actions..][..self.actions]
    }

    /// The first action that has never been taken in a state.
    pub fn untried(&self, state: usize) -> Option<usize> {
        self.seen[state * self.actions..][..self.actions].iter().position(Vec::is_empty)
    }

    /// How much better a step went than the model had thought.
    pub fn error(&self, state: usize, action: usize, step: Step, next: usize) -> f64 {
        let onward = f64::from(step.onward(1.0)) * self.discount;
        step.reward + onward * self.values[next] - self.row(state)[action]
    }

    /// Takes note of a step, and revalues its action.
    pub fn record(&mut self, state: usize, action: usize, step: Step, next: usize) {
        let (pair, next) = (state * self.actions + action, next as u32);
        let (all, ends) = (&mut self.seen[pair], step.end == Some(End::Terminated));
        self.tried.extend(all.is_empty().then_some(pair));
        match all.iter_mut().find(|own| (own.next, own.ends) == (next, ends)) {
            Some(own) => {
                own.count += 1.0;
                own.reward += (step.reward - own.reward) / own.count;
            }
            None => all.push(Seen { next, ends, count: 1.0, reward: step.reward }),
        }
        self.back_up(pair);
    }

    /// Revalues so many actions, drawn from those that were tried.
    pub fn plan(&mut self, backups: u32, rng: &mut Generator) {
        for _ in 0..backups {
            if let Some(&pair) = self.tried.choose(rng) {
                self.back_up(pair);
            }
        }
    }

    /// Changes the reward for reaching a state, and thinks everything through again.
    pub fn revalue(&mut self, state: usize, change: f64) {
        const MOST_SWEEPS: usize = 2000;
        let arrivals = self.seen.iter_mut().flatten().filter(|own| own.next as usize == state);
        arrivals.for_each(|own| own.reward += change);
        for _ in 0..MOST_SWEEPS {
            let moved = (0..self.tried.len()).map(|at| self.back_up(self.tried[at]));
            if moved.fold(0.0, f64::max) <= 1e-9 * change.abs() {
                break;
            }
        }
    }

    /// Gives how far the action's value moved.
    fn back_up(&mut self, pair: usize) -> f64 {
        let (total, count) = self.seen[pair].iter().fold((0.0, 0.0), |(total, count), own| {
            let ahead = if own.ends { 0.0 } else { self.discount * self.values[own.next as usize] };
            (total + own.count * (own.reward + ahead), count + own.count)
        });
        let old = std::mem::replace(&mut self.action_values[pair], total / count);
        let state = pair / self.actions;
        self.values[state] = self.row(state).iter().copied().fold(f64::MIN, f64::max);
        (total / count - old).abs()
    }
}
