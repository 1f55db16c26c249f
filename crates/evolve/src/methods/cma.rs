//! The covariance matrix adaptation evolution strategy, with restarts.
//!
//! Hansen (2016), "The CMA evolution strategy: a tutorial", with its active update; the learning rates of
//! Akimoto and Hansen (2020); and a population that doubles at each restart (Auger and Hansen 2005).
//! A trial costs O(n²) in n variables, or O(n) with a diagonal covariance.
//! The distribution lives in an unbounded space, which is folded smoothly into the ranges.
//! A discrete variable's spread has a floor, so that its neighbours are still tried.

use std::collections::VecDeque;

use gumption_core::random::{Generator, Rng};
use gumption_numeric::vector::{add_scaled, dot};
use serde::{Deserialize, Serialize};

use super::{
    Context, Points, Strategy,
    shape::{Shape, orthogonal_normals},
};
use crate::{Score, Scored, Settings, Space, space::Kind};

/// The share of a range, at each end, over which the fold is a parabola.
const BEND: f64 = 0.05;
/// Restarts double the population at most so many times, and never beyond so many numbers.
const MOST_DOUBLINGS: u32 = 9;
const MOST_NUMBERS: usize = 1 << 20;
/// Orthogonal samples are less noisy than independent ones, so the shape can learn faster than usual.
const RANK_ONE_HASTE: f64 = 1.4;
const RANK_MANY_HASTE: f64 = 1.2;

/// Maps any number into 0 to 1: unchanged in the middle, and mirrored smoothly at the ends.
fn fold(x: f64) -> f64 {
    if (BEND..=1.0 - BEND).contains(&x) {
        return x;
    }
    let length = 1.0 + 2.0 * BEND;
    let along = length - ((x + BEND).rem_euclid(2.0 * length) - length).abs();
    let bent = |from_end: f64| from_end * from_end / (4.0 * BEND);
    match along {
        _ if along < 2.0 * BEND => bent(along),
        _ if along > 1.0 => 1.0 - bent(length - along),
        _ => along - BEND,
    }
}

fn unfold(unit: f64) -> f64 {
    let straight = |from_end: f64| (4.0 * BEND * from_end.max(0.0)).sqrt() - BEND;
    match unit {
        _ if unit < BEND => straight(unit),
        _ if unit > 1.0 - BEND => 1.0 - straight(1.0 - unit),
        _ => unit,
    }
}

/// The constants for one size of population.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Rates {
    /// By rank. The positive ones sum to 1.
    weights: Vec<f64>,
    /// The effective number of parents.
    mass: f64,
    rank_one: f64,
    rank_many: f64,
    shape_path: f64,
    step_path: f64,
    damping: f64,
}

impl Rates {
    fn new(width: usize, count: usize, is_full: bool) -> Self {
        let (n, lambda) = (width as f64, count as f64);
        let mut weights =
            Vec::from_iter((1..=count).map(|rank| ((lambda + 1.0) / 2.0 / rank as f64).ln()));
        let (good, bad) = weights.split_at_mut(count / 2);
        let mass_of = |own: &[f64]| own.iter().sum::<f64>().powi(2) / dot(own, own);
        let (mass, bad_mass) = (mass_of(good), mass_of(bad));
        let freedom = if is_full { n * (n + 1.0) / 2.0 } else { n };
        let rank_one =
            RANK_ONE_HASTE / (2.0 * (freedom / n + 1.0) * (n + 1.0).powf(0.75) + mass / 2.0);
        let many = RANK_MANY_HASTE * (mass + 1.0 / mass - 2.0 + lambda / (2.0 * (lambda + 5.0)));
        let rank_many = (many * rank_one).min(1.0 - rank_one);
        let mut pull = (1.0 + rank_one / rank_many).min(1.0 + 2.0 * bad_mass / (mass + 2.0));
        if is_full {
            pull = pull.min((1.0 - rank_one - rank_many) / (n * rank_many));
        }
        for (side, total) in [(good, 1.0), (bad, -pull)] {
            let factor = total / side.iter().sum::<f64>();
            side.iter_mut().for_each(|weight| *weight *= factor);
        }
        let step_path = (mass + 2.0) / (n + mass + 3.0);
        let damping = 1.0 + step_path + 2.0 * (((mass - 1.0) / (n + 1.0)).sqrt() - 1.0).max(0.0);
        let shape_path = (mass * rank_one).sqrt() / 2.0;
        Self { weights, mass, rank_one, rank_many, shape_path, step_path, damping }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cma {
    rates: Rates,
    mean: Vec<f64>,
    step: f64,
    shape: Shape,
    /// What keeps each discrete variable's spread above its floor, and 1 for the others.
    stretch: Vec<f64>,
    shape_path: Vec<f64>,
    step_path: Vec<f64>,
    /// The generation's samples, before and after the shape.
    normals: Vec<f64>,
    samples: Vec<f64>,
    generations: u32,
    restarts: u32,
    /// The best loss, or else violation, of each recent generation.
    recent: VecDeque<f64>,
    /// The best score since the restart, and its generation.
    leader: (Score, u32),
}

impl Cma {
    pub fn new(space: &Space, settings: &Settings, is_full: bool) -> Self {
        let mut mean = vec![0.5; space.width()];
        if let Some(start) = &settings.start {
            let units = space.genes.iter().zip(space.encode(start));
            mean = units
                .map(|(gene, x)| if gene.kind == Kind::Unbounded { x } else { unfold(x) })
                .collect();
        }
        Self::around(mean, settings, is_full, 0)
    }

    fn around(mean: Vec<f64>, settings: &Settings, is_full: bool, restarts: u32) -> Self {
        let width = mean.len();
        let first = settings.population.unwrap_or(4 + (3.0 * (width as f64).ln()) as usize);
        let count =
            (first << (restarts % (MOST_DOUBLINGS + 1))).min(MOST_NUMBERS / width).max(first);
        Self {
            rates: Rates::new(width, count, is_full),
            mean,
            step: settings.step,
            shape: Shape::round(width, is_full),
            stretch: vec![1.0; width],
            shape_path: vec![0.0; width],
            step_path: vec![0.0; width],
            normals: Vec::new(),
            samples: Vec::new(),
            generations: 0,
            restarts,
            recent: VecDeque::new(),
            leader: (Score::failed(), 0),
        }
    }

    fn spread(&self, at: usize) -> f64 {
        self.step * self.shape.variance(at).sqrt()
    }

    /// Moves the distribution towards the samples in `order`. Returns false if it has degenerated.
    fn adapt(&mut self, order: &[usize]) -> bool {
        let Rates { ref weights, mass, rank_one, rank_many, shape_path, step_path, damping } =
            self.rates;
        let (width, n) = (self.mean.len(), self.mean.len() as f64);
        let row = |at: usize| at * width..(at + 1) * width;
        let (mut shift, mut white_shift) = (vec![0.0; width], vec![0.0; width]);
        for (&weight, &at) in weights.iter().zip(order).take(order.len() / 2) {
            add_scaled(&mut shift, weight, &self.samples[row(at)]);
            add_scaled(&mut white_shift, weight, &self.normals[row(at)]);
        }
        for ((mean, shift), stretch) in self.mean.iter_mut().zip(&shift).zip(&self.stretch) {
            *mean += self.step * stretch * shift;
        }
        let extend = |path: &mut [f64], rate: f64, by: f64, shift: &[f64]| {
            path.iter_mut().for_each(|x| *x *= 1.0 - rate);
            add_scaled(path, by * (rate * (2.0 - rate) * mass).sqrt(), shift);
        };
        extend(&mut self.step_path, step_path, 1.0, &white_shift);
        let length = dot(&self.step_path, &self.step_path).sqrt();
        let filled = (1.0 - (1.0 - step_path).powf(2.0 * f64::from(self.generations))).sqrt();
        // While the step is growing fast, the path would stretch the shape to no purpose.
        let is_steady = (length / filled).powi(2) < n * (2.0 + 4.0 / (n + 1.0));
        extend(&mut self.shape_path, shape_path, f64::from(is_steady), &shift);
        let expected = n.sqrt() * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n));
        self.step *= (step_path / damping * (length / expected - filled)).min(1.0).exp();

        let mut steps = vec![(rank_one, &self.shape_path[..])];
        steps.extend(weights.iter().zip(order).map(|(&weight, &at)| {
            let normal = &self.normals[row(at)];
            let scale = if weight < 0.0 { n / dot(normal, normal) } else { 1.0 };
            (rank_many * weight * scale, &self.samples[row(at)])
        }));
        let stalled = if is_steady { 0.0 } else { shape_path * (2.0 - shape_path) };
        let kept = 1.0 - rank_one * (1.0 - stalled) - rank_many * weights.iter().sum::<f64>();
        self.shape.update(kept, &steps, rank_one + rank_many)
    }

    fn keep_discrete_variables_moving(&mut self, space: &Space) {
        let floor = (self.rates.mass / space.width() as f64).min(0.2);
        for (at, gene) in space.genes.iter().enumerate().filter(|own| !own.1.is_continuous()) {
            let value = gene.value(fold(self.mean[at]));
            let cell = gene.unit(value + 0.5) - gene.unit(value - 0.5);
            self.stretch[at] = (floor * cell / self.spread(at)).max(1.0);
        }
    }

    /// Whether this descent has nothing more to give. `ranked` has the generation's scores.
    fn has_ended(&mut self, ranked: &[&Score], overall: Option<&Scored>) -> bool {
        let (width, count) = (self.mean.len(), ranked.len());
        let level = |own: &Score| if own.is_feasible() { own.loss() } else { own.excess() };
        let window = 10 + 30 * width / count;
        self.recent.push_front(level(ranked[0]));
        self.recent.truncate(window);
        if ranked[0].rank(&self.leader.0).is_lt() {
            self.leader = (ranked[0].clone(), self.generations);
        }
        let levels = self.recent.iter().copied().chain([level(ranked[count / 2])]);
        let [low, high] =
            levels.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)]);
        // A descent that has settled far above the best so far need not be finished.
        let behind = overall
            .filter(|_| self.leader.0.is_feasible())
            .map_or(0.0, |best| self.leader.0.loss() - best.score.loss());
        let is_flat =
            self.recent.len() == window && high - low <= (1e-12 * low.abs()).max(1e-2 * behind);
        let widest =
            (0..width).map(|at| self.shape.variance(at)).fold(0.0, f64::max).sqrt() * self.step;
        let patience = 100.0 + 100.0 * (width as f64).powf(1.5) / count as f64;
        let is_stuck = f64::from(self.generations.saturating_sub(self.leader.1)) > patience;
        is_flat || is_stuck || !(1e-14..1e100).contains(&widest)
    }
}

impl Strategy for Cma {
    fn propose(
        &mut self,
        Context { space, settings, trials, .. }: Context,
        rng: &mut Generator,
    ) -> Points {
        if let (Some(start), 0) = (&settings.start, trials) {
            return vec![start.clone()];
        }
        let width = space.width();
        self.normals = orthogonal_normals(self.rates.weights.len(), width, rng);
        self.samples.clone_from(&self.normals);
        self.shape.colour(&mut self.samples);
        let mut unit = vec![0.0; width];
        let points = self.samples.chunks_exact(width).map(|sample| {
            for (at, gene) in space.genes.iter().enumerate() {
                let x = self.mean[at] + self.step * self.stretch[at] * sample[at];
                unit[at] = if gene.kind == Kind::Unbounded { x } else { fold(x) };
            }
            space.decode(&unit)
        });
        points.collect()
    }

    fn learn(&mut self, context: Context, scored: Vec<Scored>, rng: &mut Generator) {
        let Context { space, settings, record, .. } = context;
        // The start is a generation of its own, and teaches nothing.
        if scored.len() != self.rates.weights.len() || self.samples.is_empty() {
            return;
        }
        let mut order = Vec::from_iter(0..scored.len());
        order.sort_by(|&a, &b| scored[a].score.rank(&scored[b].score));
        let ranked = Vec::from_iter(order.iter().map(|&at| &scored[at].score));
        self.generations = self.generations.saturating_add(1);
        if self.adapt(&order) && !self.has_ended(&ranked, record.best.as_ref()) {
            return self.keep_discrete_variables_moving(space);
        }
        // An unbounded variable has no range to explore but the one around its start.
        let centre = settings.start.as_ref().map(|start| space.encode(start));
        let mean = space.genes.iter().enumerate().map(|(at, gene)| match (&centre, gene.kind) {
            (Some(centre), Kind::Unbounded) => centre[at],
            _ => rng.random_range(0.1..0.9),
        });
        *self = Self::around(
            mean.collect(),
            settings,
            self.shape.is_full(),
            self.restarts.wrapping_add(1),
        );
    }

    fn is_sound(&self, space: &Space, _: &dyn Fn(&Scored) -> bool) -> bool {
        let (width, count) = (space.width(), self.rates.weights.len());
        let vectors = [&self.mean, &self.stretch, &self.shape_path, &self.step_path];
        count > 1
            && self.shape.is_sound(width)
            && vectors.iter().all(|own| own.len() == width)
            && self.normals.len() == self.samples.len()
            && [0, count * width].contains(&self.samples.len())
    }
}
