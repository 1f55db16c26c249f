//! How a network is trained.

use std::{collections::BTreeMap, f64::consts::PI};

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{Device, Loss};

/// How gradients become steps.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum Optimiser {
    /// Stochastic gradient descent.
    Sgd { momentum: f32, nesterov: bool },
    /// Adam; with [`Training::weight_decay`], AdamW.
    Adam { betas: [f32; 2], epsilon: f32 },
}

impl Optimiser {
    /// Adam with these rates of forgetting.
    pub fn adam(first: f32, second: f32) -> Self {
        Self::Adam { betas: [first, second], epsilon: 1e-8 }
    }
}

/// How the learning rate changes from the first step to the last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    /// It does not.
    #[default]
    Constant,
    /// Straight down to zero.
    Linear,
    /// Down to zero along half a cosine.
    Cosine,
    /// Up and down four times, each twice as slowly as the one before.
    Cycles,
}

impl Schedule {
    /// The factor on the rate when this share of the steps is done.
    pub fn at(self, done: f64) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Linear => 1.0 - done,
            Self::Cosine => 0.5 + 0.5 * (PI * done).cos(),
            Self::Cycles => 0.5 - 0.5 * (2.0 * PI * (1.0 + 15.0 * done).log2()).cos(),
        }
    }
}

/// How the number of steps is settled.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pace {
    /// By the epochs alone. A deadline cuts training off.
    #[default]
    Fixed,
    /// Fewer are taken if need be, so that the schedule ends just before the deadline.
    Timed,
    /// As in an earlier [`crate::History::pace`], which repeats that training without the clock.
    Recorded(Vec<[u32; 2]>),
}

/// The settings of a [`crate::Trainer`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Training {
    /// What is made small.
    pub loss: Loss,
    /// How.
    pub optimiser: Optimiser,
    /// The highest learning rate.
    pub rate: f32,
    /// How that changes.
    pub schedule: Schedule,
    /// The share of the steps over which it first rises from zero.
    pub warm_up: f32,
    /// Each step shrinks weights, though not biases or scales, by this times the rate.
    pub weight_decay: f32,
    /// This times each such weight is added to its gradient.
    pub l2: f32,
    /// A gradient longer than this is shortened to it.
    pub clip: Option<f32>,
    /// The examples in a step.
    pub batch: usize,
    /// The passes over the examples.
    pub epochs: u32,
    /// Whether each takes them in a new order.
    pub shuffle: bool,
    /// Stop after this many epochs without progress, on any validation examples, and keep the best.
    pub patience: Option<u32>,
    /// A smaller fall in loss is not progress.
    pub tolerance: f64,
    /// Keep a moving average of the weights that looks back over about this share of the steps so far.
    pub averaging: Option<f32>,
    /// Whether dropout, noise and weight decay fade away over the second half.
    pub fading: bool,
    /// For the tensors named, factors on the rate and on the weight decay.
    pub factors: BTreeMap<String, [f32; 2]>,
    /// How the number of steps is settled.
    pub pace: Pace,
    /// Stop here, as a deadline would.
    pub step_limit: Option<u32>,
    /// Where it runs.
    pub device: Device,
}

impl Default for Training {
    fn default() -> Self {
        Self {
            loss: Loss::CrossEntropy,
            optimiser: Optimiser::adam(0.9, 0.999),
            rate: 1e-3,
            schedule: Schedule::Constant,
            warm_up: 0.0,
            weight_decay: 0.0,
            l2: 0.0,
            clip: None,
            batch: 64,
            epochs: 10,
            shuffle: true,
            patience: None,
            tolerance: 0.0,
            averaging: None,
            fading: false,
            factors: BTreeMap::new(),
            pace: Pace::Fixed,
            step_limit: None,
            device: Device::Cpu,
        }
    }
}

impl Training {
    /// Rejects settings that are out of range.
    pub fn check(&self) -> Result<()> {
        let is_share = |value: f32| (0.0..1.0).contains(&value);
        let is_positive = |value: f32| value > 0.0 && value.is_finite();
        ensure!(is_positive(self.rate), Usage, "the learning rate must be above zero");
        ensure!(
            self.batch > 0 && self.epochs > 0,
            Usage,
            "the batch and the epochs must each be at least 1"
        );
        ensure!(is_share(self.warm_up), Usage, "the warm-up must be at least 0 and below 1");
        ensure!(
            self.weight_decay >= 0.0 && self.l2 >= 0.0,
            Usage,
            "a penalty must be zero or more"
        );
        ensure!(self.clip.is_none_or(is_positive), Usage, "the clip must be above zero");
        ensure!(self.averaging.is_none_or(is_positive), Usage, "the averaging must be above zero");
        ensure!(self.patience != Some(0), Usage, "the patience must be at least 1");
        let is_sound = match self.optimiser {
            Optimiser::Sgd { momentum, .. } => is_share(momentum),
            Optimiser::Adam { betas, epsilon } => {
                betas.into_iter().all(is_share) && is_positive(epsilon)
            }
        };
        ensure!(
            is_sound,
            Usage,
            "momentum and betas must be at least 0 and below 1, and epsilon above 0"
        );
        Ok(())
    }
}
