//! Ant colony optimisation.
//!
//! Choices and permutations follow the MAX-MIN ant system (Stützle and Hoos 2000): only the best ant lays
//! pheromone, no trail fades away, and the trails are wiped when the colony is stuck. Numbers follow
//! Socha and Dorigo (2008): an ant searches around one of the best points, as widely as those differ.

use gumption_core::random::{Generator, Rng, normal};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy, keep_best, trails::Trails};
use crate::{Scored, Space};

const EVAPORATION: f32 = 0.1;
const STRAYS: f32 = 1.0;
const REACH: f64 = 0.85;
/// Generations without a better point, after which the colony starts again.
const PATIENCE: u32 = 150;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ants {
    trails: Trails,
    /// The best first.
    remembered: Vec<Scored>,
    idle: u32,
}

impl Ants {
    pub fn new(space: &Space) -> Self {
        Self { trails: Trails::even(space), remembered: Vec::new(), idle: 0 }
    }
}

impl Strategy for Ants {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let Context { space, settings, .. } = context;
        if self.remembered.is_empty() && (settings.distances.is_empty() || settings.start.is_some())
        {
            return context.scatter(context.population(20), rng);
        }
        let known = Vec::from_iter(self.remembered.iter().map(|own| space.encode(&own.point)));
        let ants = (0..context.population(20)).map(|_| {
            let mut point = vec![0.0; space.width()];
            let guide = known.get((rng.random::<f64>().powi(4) * known.len() as f64) as usize);
            for (at, gene) in space.genes.iter().enumerate().filter(|own| own.1.is_numeric()) {
                let centre = guide.map_or(0.5, |own| own[at]);
                let gaps = known.iter().map(|other| (other[at] - centre).abs()).sum::<f64>();
                let least = if gene.is_continuous() { 0.0 } else { 0.3 / gene.count() as f64 };
                let spread = (REACH * gaps / (known.len().max(2) - 1) as f64).max(least);
                point[at] = gene.value(centre + spread * normal(rng));
            }
            self.trails.draw(space, &mut point, STRAYS, &settings.distances, rng);
            point
        });
        ants.collect()
    }

    fn learn(
        &mut self,
        Context { space, settings, .. }: Context,
        mut scored: Vec<Scored>,
        rng: &mut Generator,
    ) {
        let count = scored.len();
        keep_best(&mut scored, count);
        let best = self.remembered.first().filter(|old| old.score.rank(&scored[0].score).is_le());
        self.idle = best.map_or(0, |_| self.idle.saturating_add(1));
        let layer = best.filter(|_| rng.random_bool(0.5)).unwrap_or(&scored[0]);
        self.trails.reinforce(space, &[&layer.point], EVAPORATION, !settings.distances.is_empty());
        self.remembered.append(&mut scored);
        keep_best(&mut self.remembered, 2 * count);
        if self.idle > PATIENCE {
            *self = Self::new(space);
        }
    }

    fn is_sound(&self, space: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
        self.trails.is_sound(space) && self.remembered.iter().all(is_sound)
    }
}
