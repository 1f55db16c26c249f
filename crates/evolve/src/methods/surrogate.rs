//! Bayesian optimisation: the next trial is the one with the greatest expected improvement under a model.
//!
//! Jones, Schonlau and Welch (1998). A batch is filled by believing each prediction in turn; several
//! objectives become one under random weights (Knowles 2006); and a second model gives the chance
//! that the constraints hold (Gardner et al. 2014). A trial costs some tens of milliseconds.

use gumption_core::random::{Generator, IndexedRandom, Rng};
use serde::{Deserialize, Serialize};

use super::{
    Context, Points, Strategy,
    process::{Kernel, Process},
};
use crate::{Scored, Space, pareto, vary};

const BATCH: usize = 4;
/// The model holds at most so many trials: the best, and the latest.
const MOST_MODELLED: usize = 200;
/// Candidates drawn at first, and then the rounds and the size of a climb from the best of them.
const DRAWN: usize = 300;
const CLIMB: [usize; 2] = [12, 30];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Surrogate {
    known: Vec<Scored>,
    /// For the loss, and for the violation.
    kernels: [Kernel; 2],
}

/// Puts the least at 0 and the median near 1, and tames what is far above that.
fn tamed(values: &[f64]) -> Vec<f64> {
    let mut sorted = Vec::from_iter(values.iter().copied().filter(|own| own.is_finite()));
    sorted.sort_by(f64::total_cmp);
    let [Some(&least), Some(&most)] = [sorted.first(), sorted.last()] else {
        return vec![0.0; values.len()];
    };
    let scale =
        sorted[sorted.len() / 2..].iter().map(|own| own / 2.0 - least / 2.0).find(|&own| own > 0.0);
    let tame = |own: f64| ((own / 2.0 - least / 2.0) / scale.unwrap_or(1.0)).min(1e300).ln_1p();
    // A failure is a little worse than the worst.
    values.iter().map(|&own| if own.is_finite() { tame(own) } else { tame(most) + 0.2 }).collect()
}

/// The logarithms of the normal distribution function and of its integral, by Hastings' formula and
/// in the far tail by their asymptotes.
fn log_chance_and_gain(z: f64) -> [f64; 2] {
    let log_density = -0.5 * (z * z + std::f64::consts::TAU.ln());
    if z < -3.5 {
        return [log_density - (-z - 1.0 / z).ln(), log_density - (z * z + 2.5).ln()];
    }
    let t = 1.0 / (1.0 + 0.231_641_9 * z.abs());
    let terms = [1.330_274_429, -1.821_255_978, 1.781_477_937, -0.356_563_782, 0.319_381_530];
    let tail = log_density.exp() * terms.iter().fold(0.0, |sum, term| (sum + term) * t);
    let chance = if z < 0.0 { tail } else { 1.0 - tail };
    [chance.ln(), (z * chance + log_density.exp()).ln()]
}

/// What a trial is expected to gain.
struct Prospects {
    loss: Process,
    /// The loss to beat, unless no trial has been feasible.
    bar: Option<f64>,
    violation: Option<Process>,
    /// The places of the best trials.
    leaders: Vec<usize>,
}

impl Prospects {
    fn log_gain(&self, unit: &[f64]) -> f64 {
        let gain = self.bar.map_or(0.0, |bar| {
            let [mean, spread] = self.loss.predict(unit);
            spread.ln() + log_chance_and_gain((bar - mean) / spread)[1]
        });
        let limits = self.violation.as_ref().map(|own| own.predict(unit));
        gain + limits.map_or(0.0, |[mean, spread]| log_chance_and_gain(-mean / spread)[0])
    }

    fn believe(&mut self, unit: &[f64]) {
        if self.violation.as_ref().is_none_or(|own| own.predict(unit)[0] <= 0.0) {
            self.bar = self.bar.map(|bar| bar.min(self.loss.predict(unit)[0]));
        }
        self.violation.iter_mut().chain([&mut self.loss]).for_each(|own| own.believe(unit));
    }
}

impl Surrogate {
    pub fn new(space: &Space) -> Self {
        Self { known: Vec::new(), kernels: [Kernel::new(space), Kernel::new(space)] }
    }

    /// One loss for each known trial. Several are joined by a randomly weighted Chebyshev norm.
    fn losses(&self, objectives: usize, rng: &mut Generator) -> Vec<f64> {
        let column = |at: usize| {
            let losses = self.known.iter().map(|own| own.score.losses.get(at).copied());
            tamed(&Vec::from_iter(losses.map(|own| own.unwrap_or(f64::INFINITY))))
        };
        if objectives == 1 {
            return column(0);
        }
        let mut joined = vec![[0.0f64; 2]; self.known.len()];
        for at in 0..objectives {
            let weight = -(1.0 - rng.random::<f64>()).ln();
            for ([most, sum], loss) in joined.iter_mut().zip(column(at)) {
                (*most, *sum) = (most.max(weight * loss), *sum + weight * loss);
            }
        }
        joined.iter().map(|[most, sum]| most + 0.05 * sum).collect()
    }

    fn prospects(
        &mut self,
        Context { space, settings, .. }: Context,
        steps: usize,
        rng: &mut Generator,
    ) -> Prospects {
        let units = Vec::from_iter(self.known.iter().map(|own| space.encode(&own.point)));
        let (losses, known) = (self.losses(settings.objectives, rng), &self.known);
        let model = |kernel: &mut Kernel, values: &[f64]| {
            kernel.fit(space, &units, values, steps);
            Process::new(space, kernel, &units, values)
        };
        let violation = known.iter().any(|own| own.score.violation > 0.0).then(|| {
            let mut sizes = Vec::from_iter(
                known.iter().map(|own| own.score.violation.abs()).filter(|&own| own > 0.0),
            );
            sizes.sort_by(f64::total_cmp);
            // A constraint that gives no sign of its room, and a failure, count as typical of their side.
            let squashed = |own: &Scored| match own.score.violation {
                0.0 if own.score.is_failed() => 0.5,
                0.0 => -0.5,
                violation => (violation / sizes[sizes.len() / 2]).clamp(-1e300, 1e300).asinh(),
            };
            model(&mut self.kernels[1], &Vec::from_iter(known.iter().map(squashed)))
        });
        let loss = model(&mut self.kernels[0], &losses);
        let mut leaders = Vec::from_iter(0..known.len());
        let excess = |at: usize| known[at].score.excess();
        leaders.sort_by(|&a, &b| {
            excess(a).total_cmp(&excess(b)).then(losses[a].total_cmp(&losses[b]))
        });
        leaders.truncate(5);
        // The model's opinion of the best is less swayed by noise than its score is.
        let feasible = leaders.iter().filter(|&&at| excess(at) == 0.0);
        let bar = feasible.map(|&at| loss.predict(&units[at])[0]).reduce(f64::min);
        Prospects { loss, bar, violation, leaders }
    }

    /// The most promising point that is neither known nor in the `batch`.
    fn pick(
        &self,
        space: &Space,
        prospects: &Prospects,
        batch: &Points,
        rng: &mut Generator,
    ) -> Option<Vec<f64>> {
        let near = |point: &[f64], rng: &mut Generator| {
            let (mut point, spread) = (point.to_vec(), 10f64.powf(rng.random_range(-2.7..-0.5)));
            for _ in 0..rng.random_range(1..=space.width().min(8)) {
                let at = rng.random_range(0..space.width());
                vary::step(space, &mut point, at, spread, rng);
            }
            point
        };
        let mut best: Vec<(f64, Vec<f64>)> = Vec::new();
        for round in 0..=CLIMB[0] {
            for turn in 0..if round == 0 { DRAWN } else { CLIMB[1] } {
                let point = match (best.choose(rng), prospects.leaders.choose(rng)) {
                    (Some(own), _) if round > 0 => near(&own.1, rng),
                    (_, Some(&at)) if turn % 3 > 0 => near(&self.known[at].point, rng),
                    _ => space.sample(rng),
                };
                let mut tried = self
                    .known
                    .iter()
                    .map(|own| &own.point)
                    .chain(batch)
                    .chain(best.iter().map(|own| &own.1));
                if !tried.any(|own| *own == point) {
                    best.push((prospects.log_gain(&space.encode(&point)).max(f64::MIN), point));
                    best.sort_by(|a, b| b.0.total_cmp(&a.0));
                    best.truncate(4 - round / 4);
                }
            }
        }
        best.into_iter().next().map(|own| own.1)
    }
}

impl Strategy for Surrogate {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        let Context { space, settings, .. } = context;
        let (count, mut batch) = (settings.population.unwrap_or(BATCH), Points::new());
        if self.known.is_empty() {
            let fitting = settings.budget.map_or(usize::MAX, |own| own as usize / 4);
            let first = (2 * space.width()).clamp(8, 24).min(fitting).max(4);
            for point in context.scatter(first.next_multiple_of(count), rng) {
                batch.extend(Some(point).filter(|own| !batch.contains(own)));
            }
            return batch;
        }
        let mut prospects = self.prospects(context, 8, rng);
        for turn in 0..count {
            if settings.objectives > 1 && turn > 0 && turn % count.div_ceil(BATCH) == 0 {
                prospects = self.prospects(context, 3, rng);
                batch.iter().for_each(|own| prospects.believe(&space.encode(own)));
            }
            let Some(point) = self.pick(space, &prospects, &batch, rng) else { break };
            prospects.believe(&space.encode(&point));
            batch.push(point);
        }
        batch
    }

    fn learn(&mut self, _: Context, mut scored: Vec<Scored>, _: &mut Generator) {
        self.known.append(&mut scored);
        if self.known.len() > MOST_MODELLED {
            let latest = self.known.split_off(self.known.len() - MOST_MODELLED / 2);
            self.known = pareto::survivors(std::mem::take(&mut self.known), MOST_MODELLED / 2);
            self.known.extend(latest);
        }
    }

    fn is_sound(&self, space: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
        self.known.len() <= MOST_MODELLED
            && self.known.iter().all(is_sound)
            && self.kernels.iter().all(|own| own.is_sound(space))
    }
}
