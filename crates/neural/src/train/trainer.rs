//! A network being trained.

use gumption_core::{
    Result, Run, ensure,
    random::{self, SliceRandom},
};
use gumption_model::{file, packed};
use serde::{Deserialize, Serialize};

use super::{
    Ending, Epoch, Examples, History, Loss, Pace, Training,
    clock::Clock,
    examples::Feed,
    optimise::{Controls, Store},
};
use crate::{
    Device, Network,
    engine::{Grid, Machine, Plan, Program},
    layers::Pass,
};

const CHECKPOINT: &str = "checkpoint";
/// A loss this many times what could be expected at the start has diverged.
const BLOW_UP: f64 = 100.0;
/// The GPU may fall this many steps behind before the clock is read.
const QUEUED_STEPS: u32 = 64;

/// What a trainer runs, and where the results are.
pub(super) struct Setup<'a> {
    pub plan: Plan,
    pub feed: Feed<'a>,
    /// The network that is wanted, and any critic.
    pub stores: Vec<(Store, &'a Network)>,
    pub step: Program,
    /// Where each of those networks' losses add up.
    pub losses: Vec<Grid>,
    /// The program, its outputs, and where its loss adds up.
    pub validation: Option<(Program, Grid, Grid)>,
}

/// All that changes, other than on the machine.
#[derive(Serialize, Deserialize)]
struct State {
    /// A digest of what must be the same for training to resume.
    job: u64,
    clock: Clock,
    history: History,
    /// The weights to return.
    #[serde(with = "packed")]
    kept: Vec<f32>,
    first_loss: f64,
    least_loss: Option<f64>,
    epochs_without_progress: u32,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint<S> {
    state: S,
    #[serde(with = "packed")]
    cells: Vec<f32>,
}

/// Trains a network an epoch at a time. The result depends on the seed, and not on the threads.
pub struct Trainer<'a> {
    machine: Box<dyn Machine + 'a>,
    feed: Feed<'a>,
    network: &'a Network,
    training: Training,
    seed: u64,
    kept: Grid,
    /// What a checkpoint holds of the machine.
    changing: Vec<Grid>,
    step: Program,
    losses: Vec<Grid>,
    validation: Option<(Program, Grid, Grid)>,
    validation_outputs: Vec<f32>,
    state: State,
}

impl<'a> Setup<'a> {
    pub(crate) fn supervised(
        network: &'a Network,
        examples: Examples<'a>,
        training: &Training,
    ) -> Result<Self> {
        training.check()?;
        let (mut plan, layers) =
            (Plan::new(training.device.into()), &network.architecture().layers);
        let feed = Feed::new(
            &mut plan,
            examples,
            [&network.architecture().input, network.output()],
            training.loss,
            training.batch,
        )?;
        let store = Store::new(&mut plan, network, training, feed.controls());

        let [inputs, targets, weights] = feed.gather(&mut plan);
        let mut pass = store.pass(&mut plan, feed.batch);
        let y = pass.through(layers, network.input_in(inputs, None))?;
        let backward = pass.into_backward();
        let losses = vec![training.loss.measure(&mut plan, &y, targets, weights)];
        plan.extend(backward);
        store.descend(&mut plan, network, training)?;
        let (step, mut validation) = (plan.finish(), None);
        if !feed.validation().is_empty() {
            let [inputs, targets, weights] = feed.gather(&mut plan);
            let y = Pass::new(&mut plan, feed.batch, store.kept(), None)
                .through(layers, network.input_in(inputs, None))?;
            let loss = training.loss.measure(&mut plan, &y, targets, weights);
            validation = Some((plan.finish(), y.cells, loss));
        }
        Ok(Self { plan, feed, stores: vec![(store, network)], step, losses, validation })
    }
}

impl<'a> Trainer<'a> {
    /// Gets ready to train a copy of a network, starting from its weights.
    pub fn new(
        network: &'a Network,
        examples: Examples<'a>,
        training: &Training,
        seed: u64,
    ) -> Result<Self> {
        Self::start(Setup::supervised(network, examples, training)?, training, seed)
    }

    pub(crate) fn plan_only(
        network: &Network,
        examples: Examples,
        training: &Training,
    ) -> Result<Plan> {
        Ok(Setup::supervised(network, examples, training)?.plan)
    }

    pub(super) fn start(setup: Setup<'a>, training: &Training, seed: u64) -> Result<Self> {
        let Setup { plan, feed, stores, step, losses, validation } = setup;
        let mut machine = plan.load(feed.blocks())?;
        for (store, network) in &stores {
            machine.write(store.weights(), &network.weights)?;
            machine.write(store.kept(), &network.weights)?;
        }
        let (store, network) = stores[0];
        let settled = Training {
            epochs: 1,
            pace: Pace::Fixed,
            step_limit: None,
            device: Device::Cpu,
            ..training.clone()
        };
        let job = file::encode(&(network.architecture(), settled, seed, feed.digest()));
        let state = State {
            job: job.iter().fold(0, |digest, &byte| random::mix(digest, byte.into())),
            clock: Clock::new(0),
            history: History::default(),
            kept: network.weights.clone(),
            first_loss: 0.0,
            least_loss: None,
            epochs_without_progress: 0,
        };
        let changing = stores.iter().map(|own| own.0.state).chain(losses.iter().copied()).collect();
        let (training, kept, validation_outputs) = (training.clone(), store.kept(), Vec::new());
        let mut trainer = Self {
            machine,
            feed,
            network,
            training,
            seed,
            kept,
            changing,
            step,
            losses,
            validation,
            validation_outputs,
            state,
        };
        trainer.state.clock.total = trainer.most_steps();
        Ok(trainer)
    }

    fn steps_in_epoch(&self) -> u32 {
        self.feed.train.len().div_ceil(self.feed.batch) as u32
    }

    fn most_steps(&self) -> u32 {
        self.steps_in_epoch().saturating_mul(self.training.epochs)
    }

    /// Trains to the end of an epoch, and says whether that was the end of training.
    pub fn epoch(&mut self, run: &Run) -> Result<Option<Ending>> {
        if matches!(self.state.history.ending, None | Some(Ending::Stopped)) {
            self.state.history.ending = match self.take_steps(run)? {
                true => self.conclude_epoch(run)?,
                false => Some(Ending::Stopped),
            };
        }
        Ok(self.state.history.ending)
    }

    /// Whether it reached the end of the epoch.
    fn take_steps(&mut self, run: &Run) -> Result<bool> {
        let (length, batch, epoch) =
            (self.steps_in_epoch(), self.feed.batch, self.state.history.epochs.len() as u32);
        let mut order = self.feed.train.clone();
        if self.training.shuffle {
            order.shuffle(&mut random::generator(random::mix(self.seed, epoch.into())));
        }
        while self.state.clock.step < self.state.clock.total.min(length.saturating_mul(epoch + 1)) {
            let step = self.state.clock.step;
            if self.training.step_limit == Some(step) || run.is_over() {
                return Ok(false);
            }
            self.set_pace(run)?;
            let seed = random::mix(!self.seed, step.into());
            let controls =
                Controls::values(&self.training, seed as u32, step, self.state.clock.advance());
            // The last batch is filled up from the first.
            let rows =
                (0..batch).map(|at| order[((step % length) as usize * batch + at) % order.len()]);
            let to = self.feed.orders;
            self.machine
                .write(to, self.feed.order(controls, rows, Some(random::generator(seed))).0)?;
            self.machine.run(self.step)?;
            self.state.history.steps = step + 1;
            if step == 0 {
                self.state.first_loss = self.sum(self.losses[0])?;
            } else if self.training.device == Device::Cuda && step.is_multiple_of(QUEUED_STEPS) {
                self.sum(self.losses[0])?;
            }
        }
        Ok(true)
    }

    fn set_pace(&mut self, run: &Run) -> Result<()> {
        let step = self.state.clock.step;
        let total = match &self.training.pace {
            Pace::Recorded(changes) => {
                changes.iter().find(|change| change[0] == step).map(|change| change[1])
            }
            Pace::Timed if self.state.clock.is_due(run) => {
                self.sum(self.losses[0])?;
                let validating = 0.5 * self.feed.validation().len() as f64 / self.feed.batch as f64;
                self.state.clock.measure(run, validating)
            }
            _ => None,
        };
        let total = total.map(|total| total.min(self.most_steps()).max(step + 1));
        if let Some(total) = total.filter(|&total| total != self.state.clock.total) {
            self.state.clock.total = total;
            self.state.history.pace.push([step, total]);
        }
        Ok(())
    }

    fn sum(&mut self, grid: Grid) -> Result<f64> {
        Ok(self.machine.copy_of(grid)?.into_iter().map(f64::from).sum())
    }

    /// The sum of a grid, which then starts again from zero.
    fn take(&mut self, grid: Grid) -> Result<f64> {
        let sum = self.sum(grid)?;
        self.machine.write(grid, &vec![0.0; grid.cells()]).map(|()| sum)
    }

    fn conclude_epoch(&mut self, run: &Run) -> Result<Option<Ending>> {
        let steps = f64::from((self.state.clock.step - 1) % self.steps_in_epoch() + 1);
        let validation_loss = match self.validate(run) {
            Err(gumption_core::Error::Stopped) => return Ok(Some(Ending::Stopped)),
            other => other?,
        };
        let losses: Vec<f64> = self
            .losses
            .clone()
            .into_iter()
            .map(|own| Ok(self.take(own)? / steps))
            .collect::<Result<_>>()?;
        let (loss, weights) = (losses[0], self.machine.copy_of(self.kept)?);
        let expected = match self.training.loss {
            Loss::Linear => f64::MAX,
            Loss::Squared | Loss::Absolute => {
                self.state.first_loss + f64::from(self.feed.largest).powi(2)
            }
            Loss::CrossEntropy | Loss::Logistic => self.state.first_loss + 1.0,
        };
        let is_finite = losses.iter().chain(&validation_loss).all(|own| own.is_finite())
            && are_finite(&weights);
        if !is_finite || loss / BLOW_UP > expected {
            return Ok(Some(Ending::Diverged));
        }
        let (state, watched) = (&mut self.state, validation_loss.unwrap_or(loss));
        state.history.epochs.push(Epoch {
            loss,
            validation_loss,
            critic_loss: losses.get(1).copied(),
        });
        let least = state.least_loss.unwrap_or(f64::INFINITY);
        state.least_loss = Some(least.min(watched));
        state.epochs_without_progress = if watched < least - self.training.tolerance {
            0
        } else {
            state.epochs_without_progress + 1
        };
        if watched < least || validation_loss.is_none() || self.training.patience.is_none() {
            state.kept = weights;
        }
        Ok(match self.training.patience {
            Some(patience) if state.epochs_without_progress >= patience => Some(Ending::Converged),
            _ => (state.clock.step == state.clock.total).then_some(Ending::Finished),
        })
    }

    fn validate(&mut self, run: &Run) -> Result<Option<f64>> {
        let Some((program, outputs, loss)) = self.validation else { return Ok(None) };
        let (rows, width, mut total) = (self.feed.validation(), self.network.outputs(), 0.0);
        self.validation_outputs.resize(rows.len() * width, 0.0);
        self.take(loss)?;
        for (rows, out) in
            rows.chunks(self.feed.batch).zip(self.validation_outputs.chunks_mut(outputs.cells()))
        {
            run.check()?;
            let to = self.feed.orders;
            let (orders, weight) = self.feed.order(Default::default(), rows.iter().copied(), None);
            self.machine.write(to, orders)?;
            self.machine.run(program)?;
            self.machine.read(outputs, out)?;
            total += weight;
        }
        Ok(Some(self.take(loss)? / total.max(f64::MIN_POSITIVE)))
    }

    /// The losses so far.
    pub fn history(&self) -> &History {
        &self.state.history
    }

    /// The share of the schedule that is behind.
    pub fn done(&self) -> f64 {
        self.state.clock.done
    }

    /// The outputs for the validation examples after the last whole epoch.
    pub fn validation_outputs(&self) -> &[f32] {
        &self.validation_outputs
    }

    /// The network as it stands: at its best if it has patience, and at its last good weights if it diverged.
    pub fn network(&mut self) -> Result<Network> {
        let keeps_best = self.training.patience.is_some()
            && self.validation.is_some()
            && self.state.least_loss.is_some();
        let is_midway = self.state.history.ending == Some(Ending::Stopped) && !keeps_best;
        let latest = is_midway.then(|| self.machine.copy_of(self.kept)).transpose()?;
        Ok(self
            .network
            .with(latest.filter(|own| are_finite(own)).unwrap_or_else(|| self.state.kept.clone())))
    }

    /// The bytes from which [`Trainer::resume`] goes on exactly.
    pub fn checkpoint(&mut self) -> Result<Vec<u8>> {
        let cells: Vec<_> =
            self.changing.iter().map(|&grid| self.machine.copy_of(grid)).collect::<Result<_>>()?;
        Ok(file::seal_as(CHECKPOINT, &Checkpoint { state: &self.state, cells: cells.concat() }))
    }

    /// Takes up training where a checkpoint left it. Only the epochs, the pace and the device may differ.
    pub fn resume(&mut self, checkpoint: &[u8]) -> Result<()> {
        let Checkpoint::<State> { mut state, cells } = file::unseal_as(CHECKPOINT, checkpoint)?;
        let length: usize = self.changing.iter().map(|grid| grid.cells()).sum();
        ensure!(
            state.job == self.state.job
                && cells.len() == length
                && state.kept.len() == self.state.kept.len(),
            Input,
            "the checkpoint is from other layers, examples or settings, or another seed\nhelp: remove it to start afresh"
        );
        let (step, length, epochs) =
            (state.clock.step, self.steps_in_epoch(), state.history.epochs.len());
        file::intact(
            step.div_ceil(length) as usize <= epochs + 1
                && step.div_ceil(length) as usize >= epochs,
            "its steps and epochs disagree",
        )?;
        if state.history.ending == Some(Ending::Finished) && step < self.most_steps() {
            // A short last epoch is taken up again, and a schedule that had ended is stretched.
            state.history.epochs.truncate((step / length) as usize);
            (state.history.ending, state.clock.done) =
                (None, f64::from(step) / f64::from(self.most_steps()));
        }
        state.clock.total = self.most_steps().max(step);
        let mut rest = &cells[..];
        for &grid in &self.changing {
            self.machine.write(grid, rest.split_off(..grid.cells()).unwrap_or_default())?;
        }
        self.state = state;
        Ok(())
    }
}

fn are_finite(weights: &[f32]) -> bool {
    weights.iter().fold(true, |all, weight| all & weight.is_finite())
}
