//! A genetic algorithm whose rates of crossover and mutation adapt to fitness.
//!
//! Srinivas and Patnaik (1994), "Adaptive probabilities of crossover and mutation in genetic
//! algorithms": a parent below the mean is disrupted fully, and one above it the less, the nearer it is
//! to the best. Their highest mutation rate of a half is scaled to the length of the genome.
//! Parents and children compete to survive, and a population that is stuck is replaced.

use gumption_core::random::{Generator, Rng};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy, keep_best};
use crate::{Scored, Space, vary};

/// How many genes are expected to mutate in a child of the best, and in one of the poor.
const MUTATIONS: [f64; 2] = [0.25, 2.0];
/// The best still crosses this often: it survives whatever becomes of its children.
const LEAST_CROSSOVER: f64 = 0.5;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Genetic {
    /// The best first.
    members: Vec<Scored>,
    /// The first trial of this population, and the latest to improve on its best.
    founded: u64,
    improved: u64,
}

impl Genetic {
    /// For each member, from 0 for the best to 1 for those at or below the mean.
    fn disruptions(&self) -> Vec<f64> {
        let feasible = &self.members[..self.members.partition_point(|own| own.score.is_feasible())];
        let mean = feasible.iter().map(|own| own.score.loss() / feasible.len() as f64).sum::<f64>();
        let best = self.members[0].score.loss();
        let share = |own: &Scored| match own.score.is_feasible() && mean > best {
            true => ((own.score.loss() - best) / (mean - best)).min(1.0),
            false => 1.0,
        };
        self.members.iter().map(share).collect()
    }
}

impl Strategy for Genetic {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let (space, count) = (context.space, context.population(50));
        if self.members.is_empty() {
            return context.scatter(count, rng);
        }
        let (disruptions, mut children) = (self.disruptions(), Points::new());
        while children.len() < count {
            let places = [(); 2].map(|()| vary::tournament(self.members.len(), rng));
            let parents = places.map(|at| &self.members[at].point[..]);
            let [mut a, mut b] = parents.map(<[f64]>::to_vec);
            let of_fitter = disruptions[places[0].min(places[1])];
            if rng.random::<f64>() < LEAST_CROSSOVER + (1.0 - LEAST_CROSSOVER) * of_fitter {
                vary::cross(space, [&mut a, &mut b], rng);
            }
            for (mut child, at) in [a, b].into_iter().zip(places) {
                let mutations = MUTATIONS[0] + (MUTATIONS[1] - MUTATIONS[0]) * disruptions[at];
                vary::mutate(space, &mut child, mutations / space.width() as f64, rng);
                vary::make_new(space, &mut child, parents, rng);
                children.push(child);
            }
        }
        children.truncate(count);
        children
    }

    fn learn(&mut self, context: Context, scored: Vec<Scored>, _: &mut Generator) {
        let (count, before) = (scored.len(), self.members.first().map(|own| own.score.clone()));
        self.members.extend(scored);
        keep_best(&mut self.members, count);
        if before.is_none_or(|before| self.members[0].score.rank(&before).is_lt()) {
            self.improved = context.trials;
        }
        let least = 20 * (count * context.space.width().min(50)) as u64;
        let patience = self.improved.saturating_sub(self.founded).max(least);
        if context.trials.saturating_sub(self.improved) > patience {
            *self = Self { founded: context.trials, ..Self::default() };
        }
    }

    fn is_sound(&self, _: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
        self.members.iter().all(is_sound)
    }
}
