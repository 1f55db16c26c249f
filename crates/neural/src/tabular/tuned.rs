//! A network with defaults that suit tables, after RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024).
//!
//! The paper divides each layer's sums by the root of its inputs. Under Adam that is the same as
//! dividing its learning rate, which is done here. Unlike the paper, its rate rises and falls once,
//! and it keeps a moving average of the weights, so that a good model is to be had at every stage.
//! The stage and a temperature are left to the dial.

use gumption_core::{
    Error, Result, Run, ensure,
    random::{self, Generator, IndexedRandom, Rng, nudge},
};
use gumption_model::{
    Cost, Fit, Fold, Learner, Readability, Shape, Task, metrics::Metric, step_loss,
};
use serde::{Deserialize, Serialize};

use super::{
    features::Features,
    model::{Link, Snapshot, TableModel},
};
use crate::{
    Activation, Device, Ending, Examples, History, Inputs, Layer, Loss, Network, Optimiser,
    Schedule, Trainer, Training, tensor::Start,
};

const EMBEDDING_WIDTH: usize = 8;
/// Embeddings and outputs start small, so that a short training need not first undo their noise.
const EMBEDDING_SPREAD: f32 = 0.1;
const OUTPUT_SPREAD: f32 = 0.3;
/// With more numbers than this, periodic embeddings cost more than they give.
const MOST_WAVED: usize = 256;
/// The rows on which the first weights are scaled.
const SAMPLE_ROWS: usize = 128;
/// Each snapshot is this many times as many epochs in as the one before.
const SNAPSHOT_RATIO: f64 = 1.3;
const MOST_SNAPSHOTS: usize = 14;
const MOST_EPOCHS: u32 = 128;
/// With fewer steps than this it is not worth trying.
const FEWEST_STEPS: usize = 100;

/// Scaled and embedded features, a learned scale for each, and a few dense layers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableNetwork {
    /// The units in each hidden layer.
    pub width: usize,
    /// The hidden layers.
    pub depth: usize,
    /// The passes over the rows.
    pub epochs: u32,
    /// The most rows in a step.
    pub batch: usize,
    /// The learning rate, in the paper's units; by default 0.08 for classes and 0.15 for numbers.
    pub rate: Option<f32>,
    /// The share of units dropped at first.
    pub dropout: f32,
    /// The weight decay at first.
    pub weight_decay: f32,
    /// The cosines in each number's embedding; 0 for none.
    pub waves: usize,
    /// The spread of their first frequencies.
    pub frequency: f32,
    /// By default SELU for classes and Mish for numbers.
    pub activation: Option<Activation>,
    /// Whether a number's absolute error is made small, in place of its square.
    pub absolute: bool,
    /// Where it is trained.
    pub device: Device,
}

impl Default for TableNetwork {
    fn default() -> Self {
        Self {
            width: 256,
            depth: 3,
            epochs: 64,
            batch: 256,
            rate: None,
            dropout: 0.15,
            weight_decay: 0.02,
            waves: 16,
            frequency: 0.1,
            activation: None,
            absolute: false,
            device: Device::Cpu,
        }
    }
}

impl TableNetwork {
    fn rate(&self, task: Task) -> f32 {
        self.rate.unwrap_or(if task == Task::Regression { 0.15 } else { 0.08 })
    }

    fn layers(&self, features: &Features, task: Task) -> Vec<Layer> {
        let [plain, numbers, codes] = features.counts;
        let periodic = (self.waves > 0 && numbers <= MOST_WAVED)
            .then_some(Layer::Periodic { waves: self.waves });
        let embedding = Layer::Embedding { levels: features.codes, width: EMBEDDING_WIDTH };
        let mut branches = vec![
            (plain, Vec::new()),
            (numbers, Vec::from_iter(periodic)),
            (codes, vec![embedding]),
        ];
        branches.retain(|branch| branch.0 > 0);
        let activation = self.activation.unwrap_or(if task == Task::Regression {
            Activation::Mish
        } else {
            Activation::Selu
        });
        let hidden = (0..self.depth).flat_map(|_| {
            [Layer::dense(self.width), Layer::Blended(activation), Layer::Dropout(self.dropout)]
        });
        [Layer::Columns(branches), Layer::Scale]
            .into_iter()
            .chain(hidden)
            .chain([Layer::dense(task.outputs())])
            .collect()
    }

    fn training(&self, task: Task, rows: usize) -> Training {
        let loss = match task {
            Task::Regression if self.absolute => Loss::Absolute,
            Task::Regression => Loss::Squared,
            Task::Classes(_) => Loss::CrossEntropy,
        };
        Training {
            loss,
            optimiser: Optimiser::adam(0.9, 0.95),
            rate: self.rate(task),
            schedule: Schedule::Linear,
            warm_up: 0.1,
            weight_decay: self.weight_decay,
            batch: super::even_batch(rows, self.batch),
            epochs: self.epochs,
            averaging: Some(0.2),
            fading: true,
            device: self.device,
            ..Training::default()
        }
    }

    /// Scales each unit to the data, and gives each tensor its factors on the rate and the decay.
    fn prepare(
        &self,
        network: &mut Network,
        sample: &[f32],
        training: &mut Training,
        run: &Run,
    ) -> Result<()> {
        let (tensors, layers, rng) = (
            network.outline.tensors.clone(),
            network.architecture().layers.clone(),
            &mut run.rng(2),
        );
        for (at, tensor) in tensors.iter().enumerate() {
            let (place, part) =
                tensor.name.split_once('.').expect("a tensor's name starts with its layer's place");
            let place: usize = place.parse().expect("a place is a number");
            let factors = match (&layers[place], part) {
                (Layer::Dense { .. }, "weight") => {
                    let sums = network.head(place + 1)?.predict(sample, Device::Cpu, run)?;
                    let spread = if place + 1 == layers.len() { OUTPUT_SPREAD } else { 1.0 };
                    standardise(
                        &mut network.weights,
                        [tensor.cells(), tensors[at + 1].cells()],
                        &sums,
                        spread,
                        rng,
                    );
                    [(tensor.shape[1] as f32).sqrt().recip(), 1.0]
                }
                (Layer::Dense { .. }, _) => [0.1, 0.0],
                (Layer::Scale, _) => [6.0, 6.0],
                (Layer::Columns(_), _) if tensor.start == Start::Normal(1.0) => {
                    network.weights[tensor.cells()]
                        .iter_mut()
                        .for_each(|own| *own *= EMBEDDING_SPREAD);
                    [1.0, 1.0]
                }
                _ => {
                    if part.ends_with("frequency") {
                        network.weights[tensor.cells()]
                            .iter_mut()
                            .for_each(|own| *own = self.frequency * random::normal(rng) as f32);
                    }
                    [0.1, 0.1]
                }
            };
            training.factors.insert(tensor.name.clone(), factors);
        }
        Ok(())
    }

    /// The epochs after which the weights are kept for the dial.
    fn stages(&self) -> Vec<usize> {
        let stages = (0..MOST_SNAPSHOTS as i32)
            .rev()
            .map(|back| (f64::from(self.epochs) / SNAPSHOT_RATIO.powi(back)).ceil() as usize);
        let mut stages: Vec<usize> = stages.collect();
        stages.dedup();
        stages
    }

    /// The same settings with as many epochs as there is time for.
    fn filling(self, shape: &Shape) -> Self {
        let seconds = |epochs| Self { epochs, ..self.clone() }.cost(shape).seconds;
        let epochs = (shape.seconds - seconds(0)) / (seconds(1) - seconds(0));
        Self {
            epochs: (epochs as u32).clamp(
                FEWEST_STEPS.div_ceil(shape.rows.div_ceil(self.batch).max(1)) as u32,
                MOST_EPOCHS,
            ),
            ..self
        }
    }
}

/// Makes each unit's `sums` over a sample spread evenly about a point among those rows.
fn standardise(
    weights: &mut [f32],
    [matrix, biases]: [std::ops::Range<usize>; 2],
    sums: &[f32],
    spread: f32,
    rng: &mut Generator,
) {
    const MIXED_ROWS: usize = 5;
    let (units, rows) = (biases.len(), sums.len() / biases.len());
    for unit in 0..units {
        let own = || sums.iter().skip(unit).step_by(units);
        let mean = own().sum::<f32>() / rows as f32;
        let found = (own().map(|sum| (sum - mean).powi(2)).sum::<f32>() / rows as f32).sqrt();
        let factor = spread / if found > 1e-3 { found } else { 1.0 };
        let middle =
            (0..MIXED_ROWS).map(|_| sums[rng.random_range(0..rows) * units + unit]).sum::<f32>()
                / MIXED_ROWS as f32;
        weights[matrix.clone()]
            .iter_mut()
            .skip(unit)
            .step_by(units)
            .for_each(|weight| *weight *= factor);
        weights[biases.start + unit] = (weights[biases.start + unit] - middle) * factor;
    }
}

/// Whether the latest stages are all clearly worse than the best.
fn has_turned(curve: &[f64], choices: usize) -> bool {
    const STAGES: usize = 4;
    const CLEARLY: f64 = 1.1;
    let least = |losses: &[f64]| losses.iter().copied().fold(f64::INFINITY, f64::min);
    let (earlier, latest) = curve.split_at(curve.len().saturating_sub(STAGES * choices));
    least(latest) > CLEARLY * least(earlier)
}

impl Learner for TableNetwork {
    type Model = TableModel;

    const NAME: &'static str = "network";
    const FAMILY: &'static str = "neural";
    const READABILITY: Readability = Readability::Low;
    const HAS_FORM: bool = false;
    const UPDATABLE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        ensure!(
            (1..=1 << 14).contains(&self.width) && self.depth <= 64,
            Usage,
            "the width must be 1 to 16384, and the depth at most 64"
        );
        ensure!(
            (0.0..1.0).contains(&self.dropout),
            Usage,
            "dropout must be at least 0 and below 1"
        );
        ensure!(
            self.waves <= 256 && self.frequency >= 0.0,
            Usage,
            "waves must be at most 256, and the frequency zero or more"
        );
        ensure!(
            shape.levels + shape.categories < 1 << 24,
            Unsupported,
            "there are too many levels"
        );
        self.training(shape.task, shape.rows).check()?;
        self.device.check()
    }

    fn aimed_at(self, metric: Metric) -> Option<Self> {
        (!matches!(metric, Metric::Quantile(_) | Metric::Poisson))
            .then_some(Self { absolute: metric == Metric::Mae, ..self })
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let numbers = shape.features - shape.categories;
        let waved = if self.waves > 0 && numbers <= MOST_WAVED { numbers } else { 0 };
        let inputs =
            (numbers + 3 * waved + shape.levels.min(EMBEDDING_WIDTH * shape.categories)) as f64;
        let (width, depth) = (self.width as f64, self.depth as f64);
        let terms = width * (inputs + (depth - 1.0).max(0.0) * width + shape.task.outputs() as f64);
        let embedded = (EMBEDDING_WIDTH * shape.levels) as f64 / self.batch.max(1) as f64;
        let cells = inputs + depth * width + 0.6 * (waved * self.waves) as f64 + embedded;
        super::cost(shape, [terms, cells], self.batch, self.epochs, self.device)
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<TableModel>> {
        let (task, count, features, link) = (
            fold.data.task(),
            fold.train.len(),
            Features::fit(fold, true, run)?,
            Link::fit(fold, true),
        );
        let (inputs, (targets, weights)) = (features.of_fold(fold, run)?, link.answers(fold));
        let mut network =
            Network::new(&[features.width()], self.layers(&features, task), run.seed())?;
        let mut training = Training { step_limit: fold.step_limit, ..self.training(task, count) };
        let sample: Vec<f32> = inputs
            .chunks(features.width())
            .take(count)
            .step_by(count.div_ceil(SAMPLE_ROWS))
            .flatten()
            .copied()
            .collect();
        self.prepare(&mut network, &sample, &mut training, run)?;

        let rows = Vec::from_iter(0..targets.len() as u32);
        let (train, validation) = rows.split_at(count);
        let examples = Examples {
            weights: weights.as_deref(),
            train: Some(train),
            validation,
            ..Examples::new(Inputs::Numbers(&inputs), &targets)
        };
        let (mut trainer, stages) =
            (Trainer::new(&network, examples, &training, run.seed())?, self.stages());
        let (mut snapshots, mut curve, mut outputs) =
            (Vec::new(), Vec::new(), vec![0.0; validation.len() * task.outputs()]);
        let ending = loop {
            let ending = trainer.epoch(run)?;
            let is_whole = matches!(ending, None | Some(Ending::Finished));
            if is_whole
                && !validation.is_empty()
                && stages.contains(&trainer.history().epochs.len())
            {
                snapshots.push(Snapshot(trainer.network()?.weights));
                for link in link.choices() {
                    link.apply(trainer.validation_outputs(), &mut outputs);
                    curve.push(step_loss(fold, &outputs));
                }
            }
            if ending.is_some() || has_turned(&curve, link.choices().len()) {
                break ending;
            }
        };
        let (steps, has_model) = (
            trainer.history().steps,
            if validation.is_empty() {
                !trainer.history().epochs.is_empty()
            } else {
                !curve.is_empty()
            },
        );
        match trainer.history().warning() {
            _ if has_model => {}
            Some(warning) => return Err(Error::Unsupported(warning)),
            None => return Err(Error::Stopped),
        }
        let history = History { epochs: Vec::new(), ..trainer.history().clone() };
        let (network, absolute) = (trainer.network()?, self.absolute);
        let model = TableModel { features, network, link, snapshots, history, absolute };
        Ok(Fit { model, curve, cut_short: (ending == Some(Ending::Stopped)).then_some(steps) })
    }

    fn portfolio(shape: &Shape) -> Vec<(u32, Self)> {
        const ENOUGH_EPOCHS: u32 = 40;
        let batch = (shape.rows / 8).next_power_of_two().clamp(32, 256);
        let sized = |width| Self { width, batch, ..Self::default() }.filling(shape);
        let fitting = [256, 128, 64]
            .map(sized)
            .into_iter()
            .find(|own| own.epochs >= ENOUGH_EPOCHS || own.width == 64);
        // The paper's settings are for a GPU or a long budget.
        Vec::from_iter(
            fitting
                .map(|own| (28, own))
                .into_iter()
                .chain([(70, Self { epochs: 2 * MOST_EPOCHS, ..Self::default() })]),
        )
    }

    fn vary(&self, shape: &Shape, rng: &mut Generator) -> Option<Self> {
        let varied = Self {
            rate: Some(nudge(rng, self.rate(shape.task).into(), 0.6, 0.01, 0.5) as f32),
            dropout: *[0.0, 0.15, 0.3, self.dropout].choose(rng)?,
            weight_decay: nudge(rng, self.weight_decay.into(), 0.8, 1e-3, 0.2) as f32,
            frequency: nudge(rng, self.frequency.into(), 1.2, 0.02, 20.0) as f32,
            waves: *[0, 8, 16, self.waves].choose(rng)?,
            activation: *[Some(Activation::Mish), Some(Activation::Selu), self.activation]
                .choose(rng)?,
            ..self.clone()
        };
        Some(varied.filling(shape))
    }
}
