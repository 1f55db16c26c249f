//! Particle swarm optimisation, with Clerc and Kennedy's (2002) constriction.
//!
//! Each particle is drawn to its own best and to the best of itself and three others, which are drawn
//! anew at each step. It stops at a bound. A swarm that has collapsed is scattered again.

use gumption_core::random::{Generator, Rng};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy};
use crate::{Score, Scored, Space, space::Kind};

const INERTIA: f64 = 0.7298;
const PULL: f64 = 1.496_18;
const INFORMANTS: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Particle {
    place: Vec<f64>,
    velocity: Vec<f64>,
    best_place: Vec<f64>,
    best_score: Score,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Swarm {
    particles: Vec<Particle>,
}

impl Strategy for Swarm {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let (space, count) = (context.space, self.particles.len());
        if count == 0 {
            return context.scatter(context.population(30), rng);
        }
        let points = (0..count).map(|own| {
            let informants = (0..INFORMANTS).map(|_| rng.random_range(0..count)).chain([own]);
            let informants = informants.map(|at| &self.particles[at]);
            let leader = informants.min_by(|a, b| a.best_score.rank(&b.best_score));
            let goal = leader.map_or_else(Vec::new, |leader| leader.best_place.clone());
            let Particle { place, velocity, best_place, .. } = &mut self.particles[own];
            for (at, gene) in space.genes.iter().enumerate() {
                let mut pull = |to: f64| PULL * rng.random::<f64>() * (to - place[at]);
                velocity[at] = INERTIA * velocity[at] + pull(best_place[at]) + pull(goal[at]);
                // Without a nudge, a discrete variable on which all agree would never change again.
                if !gene.is_continuous() && rng.random::<f64>() * (space.width() as f64) < 0.3 {
                    velocity[at] += rng.random_range(-1.0..1.0) / gene.count() as f64;
                }
                place[at] += velocity[at];
                if gene.kind != Kind::Unbounded && !(0.0..=1.0).contains(&place[at]) {
                    (place[at], velocity[at]) = (place[at].clamp(0.0, 1.0), -0.5 * velocity[at]);
                }
            }
            space.decode(place)
        });
        points.collect()
    }

    fn learn(&mut self, Context { space, .. }: Context, scored: Vec<Scored>, rng: &mut Generator) {
        if self.particles.is_empty() {
            self.particles.extend(scored.into_iter().map(|own| {
                let place = space.encode(&own.point);
                let velocity = place.iter().map(|_| rng.random_range(-0.25..0.25)).collect();
                Particle { best_place: place.clone(), place, velocity, best_score: own.score }
            }));
            return;
        }
        for (particle, new) in self.particles.iter_mut().zip(scored) {
            if new.point != space.decode(&particle.place) {
                particle.place = space.encode(&new.point);
            }
            if new.score.rank(&particle.best_score).is_le() {
                particle.best_place.clone_from(&particle.place);
                particle.best_score = new.score;
            }
        }
        let is_still = |own: &Particle| {
            let speeds = space.genes.iter().zip(&own.velocity).filter(|own| own.0.is_continuous());
            speeds.map(|own| own.1.abs()).reduce(f64::max).is_some_and(|most| most < 1e-13)
        };
        if self.particles.iter().all(is_still) {
            self.particles.clear();
        }
    }

    fn is_sound(&self, space: &Space, _: &dyn Fn(&Scored) -> bool) -> bool {
        let mut vectors =
            self.particles.iter().flat_map(|own| [&own.place, &own.velocity, &own.best_place]);
        vectors.all(|own| own.len() == space.width())
    }
}
