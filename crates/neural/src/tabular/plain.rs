//! The plain multilayer perceptron, with the meaning that scikit-learn gives its settings.

use gumption_core::{
    Error, Result, Run, ensure,
    random::{Generator, SliceRandom},
};
use gumption_model::{Cost, Fit, Fold, Learner, Readability, Shape, Task};
use serde::{Deserialize, Serialize};

use super::{
    features::Features,
    model::{Link, TableModel},
};
use crate::{
    Activation, Device, Ending, Examples, Inputs, Layer, Loss, Network, Optimiser, Trainer,
    Training,
    tensor::{self, Start},
};

/// What is done to the table first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Preprocess {
    /// Nothing: every cell must be a number.
    Off,
    /// Numbers and the target are scaled, gaps are flagged, and categories are spread out.
    Standard,
}

/// Dense layers, trained at a constant rate until the loss stops falling.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mlp {
    /// The width of each hidden layer.
    pub hidden: Vec<usize>,
    /// What follows each.
    pub activation: Activation,
    /// How gradients become steps.
    pub optimiser: Optimiser,
    /// The learning rate.
    pub rate: f32,
    /// The L2 penalty, which is divided by the batch.
    pub alpha: f32,
    /// The most rows in a step.
    pub batch: usize,
    /// The most passes over the rows.
    pub epochs: u32,
    /// Whether each takes them in a new order.
    pub shuffle: bool,
    /// It stops after more than this many epochs without progress.
    pub patience: u32,
    /// A smaller fall in loss is not progress.
    pub tolerance: f64,
    /// The share of the rows on which progress is measured, in place of those that it learns from.
    pub held_out: Option<f64>,
    /// What is done to the table first.
    pub preprocess: Preprocess,
    /// Where it is trained.
    pub device: Device,
}

impl Default for Mlp {
    fn default() -> Self {
        Self {
            hidden: vec![100],
            activation: Activation::Relu,
            optimiser: Optimiser::adam(0.9, 0.999),
            rate: 1e-3,
            alpha: 1e-4,
            batch: 200,
            epochs: 200,
            shuffle: true,
            patience: 10,
            tolerance: 1e-4,
            held_out: None,
            preprocess: Preprocess::Standard,
            device: Device::Cpu,
        }
    }
}

impl Mlp {
    fn training(&self, task: Task, rows: usize) -> Training {
        // Scikit-learn halves the squared error.
        let (loss, factor) = match task {
            Task::Regression => (Loss::Squared, 2.0),
            Task::Classes(2) => (Loss::Logistic, 1.0),
            Task::Classes(_) => (Loss::CrossEntropy, 1.0),
        };
        Training {
            loss,
            optimiser: self.optimiser,
            rate: if matches!(self.optimiser, Optimiser::Sgd { .. }) {
                self.rate / factor
            } else {
                self.rate
            },
            l2: factor * self.alpha / self.batch.min(rows).max(1) as f32,
            batch: super::even_batch(rows, self.batch),
            epochs: self.epochs,
            shuffle: self.shuffle,
            patience: Some(self.patience.saturating_add(1)),
            tolerance: f64::from(factor) * self.tolerance,
            device: self.device,
            ..Training::default()
        }
    }

    /// A network with Glorot's first weights.
    fn network(&self, inputs: usize, task: Task, run: &Run) -> Result<Network> {
        let hidden =
            self.hidden.iter().flat_map(|&units| [Layer::dense(units), self.activation.into()]);
        let mut network =
            Network::new(&[inputs], hidden.chain([Layer::dense(task.scores())]).collect(), 0)?;
        let (mut tensors, gain) = (
            network.outline.tensors.clone(),
            if self.activation == Activation::Logistic { 2.0 } else { 6.0 },
        );
        for layer in tensors.chunks_mut(2) {
            let reach = (gain / layer[0].shape.iter().sum::<usize>() as f32).sqrt();
            layer.iter_mut().for_each(|own| own.start = Start::Uniform(reach));
        }
        tensor::initialise(&tensors, &mut network.weights, &mut run.rng(1));
        Ok(network)
    }
}

impl Learner for Mlp {
    type Model = TableModel;

    const NAME: &'static str = "mlp";
    const FAMILY: &'static str = "neural";
    const READABILITY: Readability = Readability::Low;
    const HAS_FORM: bool = false;
    const UPDATABLE: bool = true;

    fn check(&self, shape: &Shape) -> Result<()> {
        ensure!(!self.hidden.contains(&0), Usage, "each hidden layer needs at least one unit");
        ensure!(
            self.held_out.is_none_or(|share| share > 0.0 && share < 1.0),
            Usage,
            "the share held out must be between 0 and 1"
        );
        self.training(shape.task, shape.rows).check()?;
        self.device.check()
    }

    fn cost(&self, shape: &Shape) -> Cost {
        let widths =
            [&[shape.features + shape.levels], &self.hidden[..], &[shape.task.scores()]].concat();
        let terms = widths.windows(2).map(|pair| pair[0] as f64 * pair[1] as f64).sum();
        super::cost(
            shape,
            [terms, widths.iter().map(|&own| own as f64 / 3.0).sum()],
            self.batch,
            self.epochs,
            self.device,
        )
    }

    fn fit(&self, fold: &Fold, run: &Run) -> Result<Fit<TableModel>> {
        let (fold, task, is_raw) = (
            &Fold { validation: &[], ..*fold },
            fold.data.task(),
            self.preprocess == Preprocess::Off,
        );
        let features = if is_raw {
            Features::raw(fold.data.x.columns())
        } else {
            Features::fit(fold, false, run)?
        };
        let (link, inputs, network) = (
            Link::fit(fold, !is_raw),
            features.of_fold(fold, run)?,
            self.network(features.width(), task, run)?,
        );
        let ((targets, weights), mut rows) =
            (link.answers(fold), Vec::from_iter(0..fold.train.len() as u32));
        let held_out = self
            .held_out
            .map_or(0, |share| ((share * rows.len() as f64).ceil() as usize).min(rows.len() - 1));
        if held_out > 0 {
            rows.shuffle(&mut run.rng(2));
        }
        let (validation, train) = rows.split_at(held_out);
        let examples = Examples {
            weights: weights.as_deref(),
            train: Some(train),
            validation,
            ..Examples::new(Inputs::Numbers(&inputs), &targets)
        };
        let training = Training { step_limit: fold.step_limit, ..self.training(task, train.len()) };
        let mut trainer = Trainer::new(&network, examples, &training, run.seed())?;
        let cut_short =
            (trainer.finish(run)? == Ending::Stopped).then_some(trainer.history().steps);
        if cut_short == Some(0) {
            return Err(Error::Stopped);
        }
        let model = TableModel {
            features,
            network: trainer.network()?,
            link,
            snapshots: Vec::new(),
            history: trainer.history().clone(),
            absolute: false,
        };
        Ok(Fit { model, curve: Vec::new(), cut_short })
    }

    fn portfolio(_: &Shape) -> Vec<(u32, Self)> {
        Vec::new()
    }

    fn vary(&self, _: &Shape, _: &mut Generator) -> Option<Self> {
        None
    }
}
