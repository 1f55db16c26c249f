//! The two devices side by side: every layer, loss and optimiser, and some networks to time.

use std::time::Instant;

use gumption_core::{
    Result, Run,
    random::{self, Rng},
};
use serde::Serialize;

use crate::{
    Activation::{Mish, Relu, Tanh},
    Cell, Device, Examples, Inputs, Layer, Loss, Network, Optimiser, Trainer, Training,
    engine::cuda,
};

/// A network with some random examples, and how to train it.
#[derive(Debug, Clone)]
pub struct Sample {
    /// What it shows.
    pub name: String,
    /// The network.
    pub network: Network,
    /// One batch.
    pub inputs: Vec<f32>,
    /// Its targets.
    pub targets: Vec<f32>,
    /// The loss, batch and optimiser.
    pub training: Training,
}

/// How one sample comes out on the two devices.
#[derive(Debug, Clone, Serialize)]
pub struct Comparison {
    /// What it shows.
    pub name: String,
    /// The relative difference in outputs and gradients, or after training if that is larger.
    pub difference: f64,
    /// Whether that is no more than rounding explains.
    pub agrees: bool,
    /// The time of a training step on the CPU and on the GPU.
    pub microseconds: [f64; 2],
}

impl Sample {
    fn new(
        name: impl Into<String>,
        input: &[usize],
        layers: Vec<Layer>,
        training: Training,
    ) -> Self {
        let (rng, codes) =
            (&mut random::generator(1), matches!(layers[0], Layer::Embedding { .. }));
        let network = Network::new(input, layers, 1).expect("the samples are valid");
        let input = |_| {
            if codes { f32::from(rng.random_range(0..5u8)) } else { random::normal(rng) as f32 }
        };
        let inputs: Vec<f32> = (0..training.batch * network.inputs()).map(input).collect();
        let classes = network.output()[network.output().len() - 1];
        let target = |_| {
            if training.loss == Loss::CrossEntropy {
                rng.random_range(0..classes) as f32
            } else {
                rng.random::<f32>()
            }
        };
        let targets: Vec<f32> =
            (0..training.batch * training.loss.targets(network.output())).map(target).collect();
        Self { name: name.into(), network, inputs, targets, training }
    }

    /// A small network around every kind of layer, loss and optimiser, with batches of this size.
    pub fn of_every_part(batch: usize) -> Vec<Self> {
        use Layer::*;
        let (row, steps, picture): (&[usize], &[usize], &[usize]) = (&[11], &[9, 3], &[7, 6, 3]);
        let strided = |weight_norm: bool| Convolution {
            filters: 9,
            kernel: 3,
            stride: 2,
            padding: 1,
            bias: !weight_norm,
            weight_norm,
        };
        let mut layers = vec![
            ("dense", row, Layer::dense(19)),
            ("dense, weight norm", row, Dense { units: 5, bias: true, weight_norm: true }),
            ("convolution 1-D", steps, Layer::convolution(4, 3)),
            ("convolution 2-D", picture, Layer::convolution(17, 3)),
            ("convolution, strided", picture, strided(false)),
            ("convolution, weight norm", steps, strided(true)),
            ("max pool", picture, Layer::max_pool(2)),
            ("max pool, overlapping", steps, MaxPool { size: 3, stride: 2 }),
            ("average pool", picture, AveragePool { size: 3, stride: 2 }),
            ("global average", picture, GlobalAverage),
            ("upsample", picture, Upsample(2)),
            ("depth to space", &[3, 2, 8], DepthToSpace(2)),
            ("batch norm", picture, BatchNorm),
            ("layer norm", row, LayerNorm),
            ("scale", row, Scale),
            ("blended", row, Blended(Mish)),
            ("softmax", row, Softmax { gumbel: None }),
            ("Gumbel softmax", row, Softmax { gumbel: Some(0.7) }),
            ("dropout", row, Dropout(0.3)),
            ("noise", row, Noise(0.5)),
            ("jitter", picture, Jitter { shift: 2, mirror: true }),
            ("periodic", row, Periodic { waves: 4 }),
            ("spectrum", steps, Spectrum { size: 6, hop: 2, bands: 2 }),
            ("residual", row, Layer::residual(vec![Tanh.into(), Layer::dense(11)])),
            (
                "residual, shortcut",
                row,
                Residual { layers: vec![Layer::dense(4)], shortcut: vec![Layer::dense(4)] },
            ),
            ("columns", row, Columns(vec![(4, vec![Layer::dense(2)]), (7, Vec::new())])),
            ("channels first", picture, ChannelsFirst),
        ]
        .into_iter()
        .map(|(name, input, layer)| (name.to_owned(), input, layer))
        .collect::<Vec<_>>();
        layers.extend(
            crate::Activation::ALL.map(|own| (format!("{own:?}").to_lowercase(), row, own.into())),
        );
        for (cell, sequences) in [Cell::Simple, Cell::Gru, Cell::Lstm]
            .into_iter()
            .flat_map(|cell| [(cell, false), (cell, true)])
        {
            let name = format!("{cell:?}, {}", if sequences { "every step" } else { "last step" });
            layers.push((name.to_lowercase(), steps, Recurrent { cell, units: 10, sequences }));
        }
        let sgd = Optimiser::Sgd { momentum: 0.9, nesterov: true };
        let plain = Training {
            loss: Loss::Squared,
            optimiser: sgd,
            rate: 0.01,
            batch,
            ..Training::default()
        };
        let between = |(name, input, layer): (String, &[usize], Layer)| {
            Self::new(
                name,
                input,
                vec![Layer::dense(input[input.len() - 1]), layer, Flatten, Layer::dense(3)],
                plain.clone(),
            )
        };
        let mut samples: Vec<Self> = layers.into_iter().map(between).collect();
        samples.push(Self::new(
            "embedding",
            &[4],
            vec![Embedding { levels: 5, width: 6 }, Layer::dense(3)],
            plain.clone(),
        ));
        let losses = [Loss::CrossEntropy, Loss::Logistic, Loss::Absolute, Loss::Linear];
        let mut trainings = losses
            .map(|loss| {
                (format!("{loss:?} loss").to_lowercase(), Training { loss, ..plain.clone() })
            })
            .to_vec();
        let adam = Training {
            weight_decay: 0.1,
            clip: Some(0.1),
            averaging: Some(0.5),
            ..Training::default()
        };
        trainings.push(("AdamW, clipped, averaged".into(), Training { batch, ..adam }));
        samples.extend(
            trainings
                .into_iter()
                .map(|(name, training)| Self::new(name, steps, vec![Layer::dense(12)], training)),
        );
        samples
    }

    /// Networks of usual sizes, trained by Adam on classes.
    pub fn of_usual_networks() -> Vec<Self> {
        let batch = |batch| Training { batch, ..Training::default() };
        let hidden = |units, count| {
            (0..count)
                .flat_map(|_| [Layer::dense(units), Relu.into()])
                .chain([Layer::dense(10)])
                .collect()
        };
        let block = |filters| [Layer::convolution(filters, 3), Relu.into(), Layer::max_pool(2)];
        let head: Vec<Layer> = [vec![Layer::Flatten], hidden(128, 1)].concat();
        vec![
            Self::new("MLP 2×64, batch 32", &[64], hidden(64, 2), batch(32)),
            Self::new("MLP 3×256, batch 256", &[64], hidden(256, 3), batch(256)),
            Self::new(
                "CNN 28×28, batch 64",
                &[28, 28, 1],
                [&block(32)[..], &block(64), &head].concat(),
                batch(64),
            ),
            Self::new(
                "LSTM 128, batch 64",
                &[50, 32],
                vec![Layer::recurrent(Cell::Lstm, 128), Layer::dense(10)],
                batch(64),
            ),
        ]
    }

    fn examples(&self) -> Examples<'_> {
        Examples { validation: &[0], ..Examples::new(Inputs::Numbers(&self.inputs), &self.targets) }
    }

    /// Its outputs and gradients, then its outputs after some steps, and the seconds of a step.
    fn on(&self, device: Device, run: &Run) -> Result<(Vec<Vec<f32>>, f64)> {
        const TIMED_SECONDS: f64 = 0.1;
        let found =
            self.network.gradients(&self.inputs, &self.targets, self.training.loss, device)?;
        let training = Training { epochs: 2, device, ..self.training.clone() };
        let mut trainer = Trainer::new(&self.network, self.examples(), &training, 1)?;
        trainer.finish(run)?;
        let trained = trainer.network()?.predict(&self.inputs, device, run)?;
        let weights = found.weights.into_values().flat_map(|own| own.1).collect();

        let (rows, mut steps) =
            (Vec::from_iter((0..training.batch as u32).cycle().take(training.batch << 12)), 1);
        loop {
            let examples = Examples {
                train: Some(&rows[..steps * training.batch]),
                validation: &[],
                ..self.examples()
            };
            let mut trainer = Trainer::new(
                &self.network,
                examples,
                &Training { rate: 1e-6, ..training.clone() },
                1,
            )?;
            trainer.epoch(run)?;
            let start = Instant::now();
            trainer.epoch(run).and_then(|_| run.check())?;
            let seconds = start.elapsed().as_secs_f64();
            if seconds > TIMED_SECONDS / 8.0 || steps * training.batch == rows.len() {
                return Ok((
                    vec![found.outputs, found.inputs, weights, trained],
                    seconds / steps as f64,
                ));
            }
            steps *= 8;
        }
    }

    /// Runs it on both devices.
    pub fn compare(&self, run: &Run) -> Result<Comparison> {
        let (gpu, cpu) = (self.on(Device::Cuda, run)?, self.on(Device::Cpu, run)?);
        let differences = cpu.0.iter().zip(&gpu.0).map(|(a, b)| relative_difference(a, b));
        let difference = differences.max_by(f64::total_cmp).unwrap_or(0.0);
        // Among a large network's many units, rounding tips a few over a kink or turns a step of Adam.
        let tolerance = if self.network.size() > 5000 { 5e-3 } else { 1e-4 };
        Ok(Comparison {
            agrees: difference < tolerance,
            name: self.name.clone(),
            difference,
            microseconds: [cpu.1, gpu.1].map(|seconds| 1e6 * seconds),
        })
    }
}

/// The length of the difference between two vectors, over that of the first.
pub fn relative_difference(a: &[f32], b: &[f32]) -> f64 {
    let gaps: f64 = a.iter().zip(b).map(|(&a, &b)| f64::from(a - b).powi(2)).sum();
    (gaps / a.iter().map(|&a| f64::from(a).powi(2)).sum::<f64>().max(f64::MIN_POSITIVE))
        .sqrt()
        .min(f64::MAX)
}

/// Compiles the GPU's kernels for every part, which needs NVRTC and no GPU, and counts them.
pub fn compile_kernels() -> Result<usize> {
    let plan = |own: &Sample| {
        Trainer::plan_only(
            &own.network,
            own.examples(),
            &Training { device: Device::Cuda, ..own.training.clone() },
        )
    };
    let plans: Vec<_> = Sample::of_every_part(4).iter().map(plan).collect::<Result<_>>()?;
    cuda::compile_only(&plans.iter().collect::<Vec<_>>())
}
