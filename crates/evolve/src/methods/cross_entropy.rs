//! The cross-entropy method: de Boer, Kroese, Mannor and Rubinstein (2005).
//!
//! Each variable has its own distribution, which moves towards the best fifth of each generation.
//! A spread is measured from the old mean, so that it does not shrink while the mean is travelling.

use gumption_core::random::{Generator, normal};
use serde::{Deserialize, Serialize};

use super::{Context, Points, Strategy, keep_best, trails::Trails};
use crate::{Score, Scored, Space};

const SMOOTHING: f64 = 0.5;
const STRAYS: f32 = 0.5;
/// Generations without a better point, after which it starts again.
const PATIENCE: u32 = 50;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CrossEntropy {
    trails: Trails,
    /// Each gene's mean and variance, once there has been a generation.
    normals: Vec<[f64; 2]>,
    best: Score,
    idle: u32,
}

impl CrossEntropy {
    pub fn new(space: &Space) -> Self {
        Self { trails: Trails::even(space), normals: Vec::new(), best: Score::failed(), idle: 0 }
    }
}

impl Strategy for CrossEntropy {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let (space, count) = (context.space, context.population(100));
        if self.normals.is_empty() {
            return context.scatter(count, rng);
        }
        let points = (0..count).map(|_| {
            let numbers = space.genes.iter().zip(&self.normals).map(|(gene, [mean, variance])| {
                let least = if gene.is_continuous() { 0.0 } else { 0.25 / gene.count() as f64 };
                match gene.is_numeric() {
                    true => gene.value(mean + variance.sqrt().max(least) * normal(rng)),
                    false => 0.0,
                }
            });
            let mut point = Vec::from_iter(numbers);
            self.trails.draw(space, &mut point, STRAYS, &[], rng);
            point
        });
        points.collect()
    }

    fn learn(
        &mut self,
        Context { space, settings, .. }: Context,
        mut elite: Vec<Scored>,
        _: &mut Generator,
    ) {
        let room = (elite.len() / 5).max(2);
        keep_best(&mut elite, room);
        self.normals.resize(space.width(), [0.5, 1.0 / 12.0]);
        for (at, (gene, [mean, variance])) in space.genes.iter().zip(&mut self.normals).enumerate()
        {
            let shifts = || elite.iter().map(|own| gene.unit(own.point[at]) - *mean);
            let [shift, square] = [1, 2]
                .map(|power| shifts().map(|x| x.powi(power)).sum::<f64>() / elite.len() as f64);
            (*mean, *variance) = (*mean + shift, *variance + SMOOTHING * (square - *variance));
        }
        let points = Vec::from_iter(elite.iter().map(|own| &own.point[..]));
        self.trails.reinforce(space, &points, SMOOTHING as f32, !settings.distances.is_empty());
        self.idle = self.idle.saturating_add(1);
        if elite[0].score.rank(&self.best).is_lt() {
            (self.best, self.idle) = (elite[0].score.clone(), 0);
        } else if self.idle > PATIENCE {
            *self = Self::new(space);
        }
    }

    fn is_sound(&self, space: &Space, _: &dyn Fn(&Scored) -> bool) -> bool {
        self.trails.is_sound(space) && [0, space.width()].contains(&self.normals.len())
    }
}
