//! How a budget is spent: on which networks, how wide, and on how many folds.

use gumption_automl::Policy;
use gumption_core::Result;
use gumption_model::{Task, metrics::Metric};
use gumption_neural::{Device, Loss, Network, Optimiser, Pace, Schedule, Training};
use serde::{Deserialize, Serialize};

use super::{Job, designs::Design};

/// Without a clock, the work is planned for two cores and this many seconds.
const UNTIMED_SECONDS: f64 = 60.0;
const FOLDS: usize = 5;
const WIDTHS: [usize; 7] = [64, 48, 32, 24, 16, 12, 8];
/// Folds and further candidates are worth having once each fit can be this wide.
const GOOD_WIDTH: usize = 24;

/// One candidate, exactly as it is to run or as it ran.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Attempt {
    pub design: Design,
    pub width: usize,
    pub epochs: u32,
    /// For each fold that has run, its pace and where the clock stopped it.
    pub paces: Vec<(Vec<[u32; 2]>, Option<u32>)>,
}

/// What a search ran, in enough detail to get the same model without the clock.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Course {
    /// The seed of the run.
    pub seed: u64,
    /// What it aimed at.
    pub metric: Metric,
    /// How it decided.
    pub policy: Policy,
    pub(super) fingerprint: u64,
    /// One means that some items were held out.
    pub(super) folds: usize,
    pub(super) attempts: Vec<Attempt>,
}

pub(super) fn batch(examples: usize) -> usize {
    (examples / 16).next_power_of_two().clamp(16, 64)
}

impl Attempt {
    pub fn network(&self, shape: &[usize], task: Task, seed: u64) -> Result<Network> {
        Network::new(shape, self.design.layers(shape, self.width, task.outputs()), seed)
    }

    pub fn training(
        &self,
        job: &Job,
        examples: usize,
        pace: Pace,
        step_limit: Option<u32>,
    ) -> Training {
        let loss = match job.task {
            Task::Classes(_) => Loss::CrossEntropy,
            Task::Regression if job.metric == Metric::Mae => Loss::Absolute,
            Task::Regression => Loss::Squared,
        };
        Training {
            loss,
            optimiser: Optimiser::adam(0.9, 0.99),
            rate: 4e-3,
            schedule: Schedule::Linear,
            warm_up: 0.1,
            weight_decay: 0.05,
            clip: (self.design.family() == "recurrent").then_some(1.0),
            batch: batch(examples),
            epochs: self.epochs,
            pace,
            step_limit,
            device: job.device,
            ..Training::default()
        }
    }
}

/// The number of folds and the candidates that `seconds` afford, for so many examples of a shape.
pub(super) fn plan(
    job: &Job,
    shape: &[usize],
    examples: usize,
    seconds: Option<f64>,
) -> Result<(usize, Vec<Attempt>)> {
    let mut designs = Design::choose(shape, job.learners)?;
    designs.truncate(job.trials.unwrap_or(usize::MAX));
    let (threads, budget) = seconds.map_or((2, UNTIMED_SECONDS), |seconds| (job.threads, seconds));
    let steps = examples.div_ceil(batch(examples)) as f64;
    // A small collection needs many epochs to get its fill of steps.
    let (enough, most) = ((600.0 / steps).clamp(12.0, 40.0), (2000.0 / steps).clamp(40.0, 80.0));
    let epoch_seconds = |design, width| -> Result<f64> {
        let network =
            Attempt { design, width, epochs: 0, paces: Vec::new() }.network(shape, job.task, 0)?;
        Ok(steps * network.step_seconds(batch(examples), job.device, threads))
    };
    let good: Vec<f64> = designs
        .iter()
        .map(|&own| Ok(enough * epoch_seconds(own, GOOD_WIDTH)?))
        .collect::<Result<_>>()?;
    let are_pictures = shape.len() == 3;
    if are_pictures
        && job.learners.is_empty()
        && job.trials.is_none()
        && good.iter().sum::<f64>() * 3.0 > budget
    {
        designs.truncate(1);
    }
    let affords_folds = good[..designs.len()].iter().sum::<f64>() * FOLDS as f64 * 0.8 <= budget;
    let folds = job.folds.unwrap_or(if affords_folds && examples < 20_000 { FOLDS } else { 1 });
    let each = budget / (folds * designs.len()) as f64;
    // A few items cannot fill a wide network.
    let widest = if job.device == Device::Cuda || examples > 2000 { WIDTHS[0] } else { 32 };
    let attempt = |design| {
        let mut chosen = (0, 0.0);
        for width in WIDTHS.into_iter().filter(|&width| width <= widest) {
            chosen = (width, each / epoch_seconds(design, width)?);
            if chosen.1 >= enough * (width as f64 / GOOD_WIDTH as f64).powi(2).min(1.0) {
                break;
            }
        }
        let epochs = if seconds.is_some() { most } else { chosen.1.clamp(1.0, most) };
        Ok(Attempt { design, width: chosen.0, epochs: epochs as u32, paces: Vec::new() })
    };
    Ok((folds, designs.into_iter().map(attempt).collect::<Result<_>>()?))
}
