//! What a network learns from. It stays on the device, and each step is told which rows to take.

use gumption_core::{
    Result, ensure,
    random::{Generator, Rng},
};

use super::{Loss, optimise::Controls};
use crate::engine::{Block, Gather, Grid, Plan};

/// The cells of examples.
#[derive(Debug, Clone, Copy)]
pub enum Inputs<'a> {
    /// As they are.
    Numbers(&'a [f32]),
    /// To be divided by 255.
    Bytes(&'a [u8]),
}

impl<'a> Inputs<'a> {
    /// The number of cells.
    pub fn cells(self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Bytes(cells) => cells.len(),
        }
    }

    /// Copies cells from `start` on.
    pub fn copy(self, start: usize, out: &mut [f32]) {
        match self {
            Self::Numbers(cells) => out.copy_from_slice(&cells[start..][..out.len()]),
            Self::Bytes(cells) => out
                .iter_mut()
                .zip(&cells[start..])
                .for_each(|(out, &cell)| *out = f32::from(cell) / 255.0),
        }
    }

    fn bytes(self) -> &'a [u8] {
        match self {
            Self::Numbers(cells) => bytemuck::cast_slice(cells),
            Self::Bytes(cells) => cells,
        }
    }
}

/// An example that is cut from a long recording.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    /// Its first step.
    pub start: u32,
    /// Training starts it up to this many steps later, at random.
    pub slack: u32,
}

/// Examples and their targets.
#[derive(Debug, Clone)]
pub struct Examples<'a> {
    /// One example after another, unless there are windows.
    pub inputs: Inputs<'a>,
    /// Each example's [`Loss::targets`]. With none, its own inputs are its targets.
    pub targets: &'a [f32],
    /// How much each counts, if not equally.
    pub weights: Option<&'a [f32]>,
    /// Where each lies within the inputs.
    pub windows: Option<&'a [Window]>,
    /// The examples to learn from; by default all.
    pub train: Option<&'a [u32]>,
    /// The examples to measure after each epoch.
    pub validation: &'a [u32],
}

impl<'a> Examples<'a> {
    /// Examples that are all to be learned from.
    pub fn new(inputs: Inputs<'a>, targets: &'a [f32]) -> Self {
        Self { inputs, targets, weights: None, windows: None, train: None, validation: &[] }
    }
}

/// Examples that have been checked against a network.
pub(super) struct Feed<'a> {
    examples: Examples<'a>,
    pub train: Vec<u32>,
    pub batch: usize,
    /// The largest target.
    pub largest: f32,
    /// The rows that can be gathered, and each example's targets.
    sources: [Grid; 2],
    /// The weights that an example needs, and the factor on each.
    weighing: (usize, f32),
    /// What is sent for each step: the controls, then the starts, the rows and the weights.
    pub orders: Grid,
    sent: Vec<f32>,
}

impl<'a> Feed<'a> {
    pub fn new(
        plan: &mut Plan,
        examples: Examples<'a>,
        [input, output]: [&[usize]; 2],
        loss: Loss,
        batch: usize,
    ) -> Result<Self> {
        let Examples { inputs, targets, weights, windows, validation, .. } = examples;
        let (width, cells, each) =
            (input.iter().product::<usize>(), inputs.cells(), loss.targets(output));
        let stride = if windows.is_some() { input[input.len() - 1] } else { width };
        ensure!(cells >= width, Input, "there are no examples to learn from");
        ensure!(
            cells.is_multiple_of(stride),
            Input,
            "{cells} numbers are not a whole number of examples of shape {input:?}"
        );
        let starts = (cells - width) / stride + 1;
        let count = windows.map_or(starts, <[_]>::len);
        ensure!(
            starts.max(count) <= u32::MAX as usize,
            Unsupported,
            "there are more than 2^32 examples"
        );
        let fits = |window: &Window| (window.start as usize + window.slack as usize) < starts;
        ensure!(
            windows.into_iter().flatten().all(fits),
            Input,
            "a window passes the end of the inputs"
        );
        let mut largest = 1f32;
        if let Inputs::Numbers(cells) = inputs {
            largest = largest_of(cells, stride, ("an input", 0))?;
        }
        if targets.is_empty() {
            ensure!(
                each == width && loss != Loss::CrossEntropy,
                Input,
                "with no targets the network must give back its inputs, and it gives {output:?}"
            );
        } else {
            ensure!(
                targets.len() == count * each,
                Input,
                "{count} examples need {} targets, and there are {}",
                count * each,
                targets.len()
            );
            largest = largest_of(targets, each, ("a target", 0))?;
            loss.check(targets, output)?;
        }
        let train = examples.train.map_or_else(|| (0..count as u32).collect(), <[_]>::to_vec);
        ensure!(!train.is_empty(), Input, "there are no examples to learn from");
        ensure!(
            train.iter().chain(validation).all(|&row| (row as usize) < count),
            Input,
            "there are only {count} examples"
        );
        let is_weighed = |all: &[f32]| {
            all.len() == count && all.iter().all(|own| *own >= 0.0 && own.is_finite())
        };
        ensure!(
            weights.is_none_or(is_weighed),
            Input,
            "each example needs a weight of zero or more"
        );
        let total: f64 =
            train.iter().map(|&row| weights.map_or(1.0, |all| all[row as usize].into())).sum();
        ensure!(total > 0.0, Input, "every weight is zero");

        let batch = batch.min(train.len());
        let weighing =
            (loss.weights(output), (train.len() as f64 / total / (batch * each) as f64) as f32);
        let sources = [
            Grid { stride, ..Grid::new(Block::Given, 0, starts, width) },
            Grid::new(Block::Targets, 0, count, each),
        ];
        let orders = plan.grid(1, Controls::CELLS + batch * (2 + weighing.0));
        Ok(Self {
            examples,
            train,
            batch,
            largest,
            sources,
            weighing,
            orders,
            sent: vec![0.0; orders.cells()],
        })
    }

    pub fn validation(&self) -> &'a [u32] {
        self.examples.validation
    }

    /// The bytes that [`Plan::load`] needs.
    pub fn blocks(&self) -> [&'a [u8]; 2] {
        [self.examples.inputs.bytes(), bytemuck::cast_slice(self.examples.targets)]
    }

    /// A number that other examples are unlikely to share.
    pub fn digest(&self) -> u64 {
        const SAMPLED: usize = 1 << 12;
        let sample = |bytes: &'a [u8]| {
            bytes
                .iter()
                .step_by((bytes.len() / SAMPLED) | 1)
                .map(|&byte| byte.into())
                .chain([bytes.len() as u64])
        };
        let words = self.blocks().into_iter().flat_map(sample);
        words.chain([self.train.len() as u64]).fold(0, gumption_core::random::mix)
    }

    pub fn controls(&self) -> Controls {
        Controls::new(self.orders.columns(0..Controls::CELLS))
    }

    fn part(&self, at: usize, length: usize) -> Grid {
        let first = Controls::CELLS + at * self.batch;
        self.orders.columns(first..first + length * self.batch)
    }

    pub fn gather_inputs(&self, plan: &mut Plan, to: Grid) {
        let from_bytes = matches!(self.examples.inputs, Inputs::Bytes(_));
        plan.gather(Gather {
            from: self.sources[0],
            from_bytes,
            codes: self.part(0, 1),
            codes_are_bits: true,
            to,
        });
    }

    /// A batch's inputs, targets and weights.
    pub fn gather(&self, plan: &mut Plan) -> [Grid; 3] {
        let (inputs, from) = (plan.grid(self.batch, self.sources[0].columns), self.sources[1]);
        self.gather_inputs(plan, inputs);
        let mut targets = inputs;
        if !self.examples.targets.is_empty() {
            targets = plan.grid(self.batch, from.columns);
            plan.gather(Gather {
                from,
                from_bytes: false,
                codes: self.part(1, 1),
                codes_are_bits: true,
                to: targets,
            });
        }
        [inputs, targets, self.part(2, self.weighing.0)]
    }

    /// The cells of [`Feed::orders`] for up to a batch of rows, and the sum of their weights.
    pub fn order(
        &mut self,
        controls: [f32; Controls::CELLS],
        rows: impl Iterator<Item = u32>,
        mut rng: Option<Generator>,
    ) -> (&[f32], f64) {
        let (start, rest) = self.sent.split_at_mut(Controls::CELLS);
        let ((starts, rest), mut total) = (rest.split_at_mut(self.batch), 0.0);
        let (picks, weights) = rest.split_at_mut(self.batch);
        start.copy_from_slice(&controls);
        weights.fill(0.0);
        for (at, row) in rows.enumerate() {
            let window = self
                .examples
                .windows
                .map_or(Window { start: row, slack: 0 }, |all| all[row as usize]);
            let later = rng
                .as_mut()
                .filter(|_| window.slack > 0)
                .map_or(0, |rng| rng.random_range(0..=window.slack));
            (starts[at], picks[at]) = (f32::from_bits(window.start + later), f32::from_bits(row));
            let weight =
                self.examples.weights.map_or(1.0, |all| all[row as usize]) * self.weighing.1;
            weights[at * self.weighing.0..][..self.weighing.0].fill(weight);
            total += f64::from(weight) * self.sources[1].columns as f64;
        }
        (&self.sent, total)
    }
}

/// The largest size of any cell, all of which must be finite. They follow so many `earlier` rows.
pub(crate) fn largest_of(
    cells: &[f32],
    width: usize,
    (what, earlier): (&str, usize),
) -> Result<f32> {
    // The bits of numbers that are not negative sort as the numbers do, with NaN on top.
    let largest = f32::from_bits(cells.iter().map(|cell| cell.abs().to_bits()).fold(0, u32::max));
    let row = || cells.iter().position(|cell| !cell.is_finite()).unwrap_or(0) / width + earlier + 1;
    ensure!(largest.is_finite(), Input, "{what} in row {} is missing or infinite", row());
    Ok(largest)
}
