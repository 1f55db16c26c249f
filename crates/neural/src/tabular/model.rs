//! A network with the steps before and after it.

use gumption_core::{Result, Run};
use gumption_model::{Fold, Matrix, Predictor, Signature, Task, file, packed};
use gumption_numeric::softmax;
use serde::{Deserialize, Serialize};

use super::features::Features;
use crate::{
    Device, Examples, History, Inputs, Loss, Network, Optimiser, Schedule, Trainer, Training,
};

/// The factors on a classifier's scores that its dial tries.
const SHARPNESSES: [f64; 7] = [1.0, 0.3, 0.45, 0.6, 0.72, 0.85, 1.2];
/// A validation target further out than this many spreads counts as this far.
const FURTHEST_TARGET: f64 = 1e9;

/// How rows that come after the first fit are learned.
const LATER_EPOCHS: u32 = 12;
const LATER_RATE: f32 = 2e-3;

/// From a network's outputs to a model's.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Link {
    /// Scores for each class, or one score for the second of two.
    Classes {
        classes: usize,
        sharpness: f64,
    },
    Number {
        centre: f64,
        spread: f64,
        range: [f64; 2],
    },
}

impl Link {
    /// With `scales`, a number is standardised, and its predictions stay within what training saw.
    pub fn fit(fold: &Fold, scales: bool) -> Self {
        let data = fold.data;
        match data.task() {
            Task::Classes(classes) => Self::Classes { classes, sharpness: 1.0 },
            Task::Regression if !scales => {
                Self::Number { centre: 0.0, spread: 1.0, range: [f64::MIN, f64::MAX] }
            }
            Task::Regression => {
                let targets =
                    || fold.train.iter().map(|&row| (data.y[row as usize], data.weight(row)));
                let range = targets()
                    .fold([f64::MAX, f64::MIN], |[low, high], (y, _)| [low.min(y), high.max(y)]);
                let (centre, reach) = (
                    data.average(fold.train)[0],
                    (range[1] / 2.0 - range[0] / 2.0).max(f64::MIN_POSITIVE),
                );
                let (squares, total) =
                    targets().fold((0.0, 0.0), |(squares, total), (y, weight)| {
                        (squares + weight * ((y - centre) / reach).powi(2), total + weight)
                    });
                Self::Number {
                    centre,
                    spread: (reach * (squares / total).sqrt()).max(f64::MIN_POSITIVE),
                    range,
                }
            }
        }
    }

    /// The targets and any weights of a fold's training rows, then of its validation rows.
    pub fn answers(self, fold: &Fold) -> (Vec<f32>, Option<Vec<f32>>) {
        let rows = || fold.train.iter().chain(fold.validation);
        let target = |&row: &u32| match (self, fold.data.y[row as usize]) {
            (Self::Number { centre, spread, .. }, y) => {
                ((y - centre) / spread).clamp(-FURTHEST_TARGET, FURTHEST_TARGET) as f32
            }
            (Self::Classes { .. }, class) => class as f32,
        };
        let heaviest = fold.train.iter().map(|&row| fold.data.weight(row)).fold(0.0, f64::max);
        let weights =
            fold.data.weights.as_ref().map(|all| {
                rows().map(|&row| (all[row as usize] / heaviest).min(1e9) as f32).collect()
            });
        (rows().map(target).collect(), weights)
    }

    /// The same link at each place of the dial that it adds.
    pub fn choices(self) -> Vec<Self> {
        match self {
            Self::Classes { classes, .. } => {
                SHARPNESSES.map(|sharpness| Self::Classes { classes, sharpness }).into()
            }
            number => vec![number],
        }
    }

    pub fn outputs(self) -> usize {
        if let Self::Classes { classes, .. } = self { classes } else { 1 }
    }

    pub fn apply(self, scores: &[f32], out: &mut [f64]) {
        let finite = |score: &f32| {
            if score.is_nan() { 0.0 } else { f64::from(score.clamp(f32::MIN, f32::MAX)) }
        };
        for (scores, out) in scores
            .chunks(scores.len() / (out.len() / self.outputs()))
            .zip(out.chunks_mut(self.outputs()))
        {
            match self {
                Self::Number { centre, spread, range } => {
                    out[0] = (centre + spread * finite(&scores[0])).max(range[0]).min(range[1])
                }
                Self::Classes { sharpness, .. } => {
                    out[0] = 0.0;
                    out.iter_mut()
                        .rev()
                        .zip(scores.iter().rev())
                        .for_each(|(out, score)| *out = sharpness * finite(score));
                }
            }
        }
        if let Self::Classes { classes, .. } = self {
            softmax(out, classes);
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Snapshot(#[serde(with = "packed")] pub Vec<f32>);

/// A network that reads a table's features.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TableModel {
    pub(super) features: Features,
    pub(super) network: Network,
    pub(super) link: Link,
    /// Its weights at each stage of training, while its dial is open.
    pub(super) snapshots: Vec<Snapshot>,
    pub(super) history: History,
    /// Whether it was trained on a number's absolute error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) absolute: bool,
}

impl TableModel {
    /// The network, if it reads the features as they are.
    pub fn network(&self) -> Option<&Network> {
        self.features.is_raw().then_some(&self.network)
    }

    /// How its training went.
    pub fn history(&self) -> &History {
        &self.history
    }
}

impl Predictor for TableModel {
    fn predict(&self, x: &Matrix, out: &mut [f64]) {
        let (batch, width) = (self.network.batch_for(x.rows(), Device::Cpu), self.network.inputs());
        let mut runner = self.network.runner(batch, Device::Cpu).ok();
        let (mut inputs, mut scores) =
            (vec![0.0; batch * width], vec![0.0; batch * self.network.outputs()]);
        for (first, out) in (0..).step_by(batch).zip(out.chunks_mut(batch * self.link.outputs())) {
            let rows = out.len() / self.link.outputs();
            let (inputs, scores) =
                (&mut inputs[..rows * width], &mut scores[..rows * self.network.outputs()]);
            (first..)
                .zip(inputs.chunks_mut(width))
                .for_each(|(row, own)| self.features.write(x.row(row), own));
            match runner.as_mut().and_then(|runner| runner.run(inputs, scores).ok()) {
                Some(()) => self.link.apply(scores, out),
                // Only a lack of memory leads here, and callers refuse an answer that is not finite.
                None => out.fill(f64::NAN),
            }
        }
    }

    fn settle(&mut self, step: usize) {
        let (mut snapshots, links) = (std::mem::take(&mut self.snapshots), self.link.choices());
        if let Some(last) = (snapshots.len() * links.len()).checked_sub(1) {
            let step = step.min(last);
            (self.network.weights, self.link) =
                (snapshots.swap_remove(step / links.len()).0, links[step % links.len()]);
        }
    }

    /// Trains on, and keeps as much of the change in its weights as the new rows weigh.
    fn learn_more(&mut self, fold: &Fold, earlier: f64, run: &Run) -> Result<()> {
        let fold = &Fold { validation: &[], ..*fold };
        let (inputs, (targets, weights)) =
            (self.features.of_fold(fold, run)?, self.link.answers(fold));
        let examples = Examples {
            weights: weights.as_deref(),
            ..Examples::new(Inputs::Numbers(&inputs), &targets)
        };
        let training = Training {
            loss: match self.link {
                Link::Number { .. } if self.absolute => Loss::Absolute,
                Link::Number { .. } => Loss::Squared,
                Link::Classes { .. } if self.network.outputs() == 1 => Loss::Logistic,
                Link::Classes { .. } => Loss::CrossEntropy,
            },
            optimiser: Optimiser::adam(0.9, 0.95),
            rate: LATER_RATE,
            schedule: Schedule::Linear,
            batch: super::even_batch(targets.len(), (targets.len() / 16).clamp(32, 256)),
            epochs: LATER_EPOCHS,
            ..Training::default()
        };
        let old = self.network.clone();
        let mut trainer = Trainer::new(&old, examples, &training, run.seed())?;
        trainer.finish(run)?;
        run.check()?;
        let share = (fold.weight() / (fold.weight() + earlier)) as f32;
        let trained = trainer.network()?.weights;
        self.network
            .weights
            .iter_mut()
            .zip(trained)
            .for_each(|(own, new)| *own += share * (new - *own));
        Ok(())
    }

    fn validate(&self, signature: &Signature) -> Result<()> {
        let (task, scores) = (signature.task, self.network.outputs());
        let is_number = matches!(self.link, Link::Number { .. });
        let suits = self.link.outputs() == task.outputs()
            && is_number == (task == Task::Regression)
            && [task.scores(), task.outputs()].contains(&scores);
        file::intact(suits, "a network's outputs do not fit its target")?;
        file::intact(
            self.snapshots.iter().all(|own| own.0.len() == self.network.weights.len()),
            "a network's weights do not fit its layers",
        )?;
        self.features.validate(signature.features.len(), self.network.inputs())
    }
}
