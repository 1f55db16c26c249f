//! Simulated annealing: Kirkpatrick, Gelatt and Vecchi (1983), with one chain for each of the population.
//!
//! A move changes one variable, and the size of each variable's moves is steered so that about a
//! third are accepted (Corana et al. 1987). The first temperature is measured from the first moves.
//! Cooling is geometric over the budget; after that, or without one, ever longer coolings follow.

use gumption_core::random::{Generator, Rng};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy};
use crate::{Score, Scored, Space, vary};

/// The first temperature is the mean of so many rises in loss, times `HEAT`.
const MEASURED: u32 = 12;
const HEAT: f64 = 0.3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Annealing {
    chains: Vec<Scored>,
    /// The gene that each chain is moving.
    moved: Vec<usize>,
    spreads: Vec<f64>,
    /// The mean and the count of the measured rises.
    rise: (f64, u32),
}

impl Annealing {
    fn temperature(&self, Context { space, settings, trials, .. }: Context) -> f64 {
        let first = settings.budget.map_or(200.0 * space.width() as f64, |own| own as f64).max(1.0);
        let coolings = (trials.saturating_sub(1) as f64 / first + 1.0).log2();
        let progress = coolings.fract().exp2() - 1.0;
        // Real numbers are worth refining long after discrete choices have frozen.
        let fall: f64 =
            if space.genes.iter().any(|gene| gene.is_continuous()) { 1e-8 } else { 1e-2 };
        HEAT * self.rise.0 * fall.powf(progress)
    }

    fn accepts(&mut self, new: &Score, old: &Score, temperature: f64, rng: &mut Generator) -> bool {
        if new.rank(old).is_le() || !new.is_feasible() {
            return new.rank(old).is_le();
        }
        let rise = new.loss() - old.loss();
        if self.rise.1 < MEASURED && rise.is_finite() {
            self.rise.1 += 1;
            self.rise.0 += (rise - self.rise.0) / f64::from(self.rise.1);
        }
        rng.random::<f64>() < (-rise / temperature).exp()
    }
}

impl Strategy for Annealing {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let space = context.space;
        if self.chains.is_empty() {
            return context.scatter(context.population(1), rng);
        }
        self.moved = self.chains.iter().map(|_| rng.random_range(0..space.width())).collect();
        let neighbours = self.chains.iter().zip(&self.moved).map(|(chain, &at)| {
            if chain.score.is_failed() {
                return space.sample(rng);
            }
            let mut point = chain.point.clone();
            vary::step(space, &mut point, at, self.spreads[at], rng);
            // Some valleys, and the edges of constraints, can be followed only by moving two at once.
            if space.orders.is_empty() && rng.random_bool(0.3) {
                let other = rng.random_range(0..space.width());
                vary::step(space, &mut point, other, self.spreads[other], rng);
            }
            point
        });
        neighbours.collect()
    }

    fn learn(&mut self, context: Context, scored: Vec<Scored>, rng: &mut Generator) {
        if self.chains.is_empty() {
            (self.chains, self.spreads) = (scored, vec![0.3; context.space.width()]);
            return;
        }
        let (temperature, mut chains) =
            (self.temperature(context), std::mem::take(&mut self.chains));
        for ((chain, new), at) in chains.iter_mut().zip(scored).zip(self.moved.clone()) {
            let is_accepted = self.accepts(&new.score, &chain.score, temperature, rng);
            let factor = if is_accepted { 1.3 } else { 0.877 };
            self.spreads[at] = (self.spreads[at] * factor).clamp(1e-12, 0.5);
            if is_accepted {
                *chain = new;
            }
        }
        self.chains = chains;
    }

    fn is_sound(&self, space: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
        self.chains.iter().all(is_sound)
            && self.moved.iter().all(|&at| at < space.width())
            && (self.chains.is_empty() || self.spreads.len() == space.width())
    }
}
