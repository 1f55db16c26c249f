//! A deep Q-network, with double targets over several steps.
//!
//! Mnih and others (2015), and van Hasselt, Guez and Silver (2016). Acting and learning take turns:
//! after a round of steps, a sample of the replay memory gets its targets in one batch, and the
//! network is fitted to them for an epoch. The last round's network is the one that judges.

use gumption_core::{Result, check_memory, random::Rng};
use gumption_neural::{
    Activation, Device, Examples, Inputs, Layer, Loss, Network, Schedule, Trainer, Training,
};

use super::{Learner, explore, greedy};
use crate::{Options, Step, inputs::Scale, policy::Brain, session::Session};

const ROUND: usize = 256;
const SAMPLE: usize = 2048;
const BATCH: usize = 64;
const MEMORY: usize = 100_000;
/// The steps of real reward in a target.
const LOOKAHEAD: usize = 5;

pub struct Dqn {
    scale: Scale,
    network: Network,
    judge: Network,
    discount: f32,
    rate: f32,
    exploration: f32,
    /// A ring of steps, and for each the observations before and after it.
    steps: Vec<(usize, Step)>,
    seen: Vec<f32>,
    count: usize,
    /// Rewards are divided by this, which keeps the values near 1.
    unit: Option<f32>,
}

impl Dqn {
    pub fn new(session: &mut Session, options: &Options) -> Result<Self> {
        let (extents, spec) = (session.survey()?, session.spec());
        check_memory("the replay memory", (16 * MEMORY * spec.axes.len()) as f64)?;
        let (scale, hidden) =
            (Scale::new(spec, extents)?, options.hidden.as_deref().unwrap_or(&[64, 64]));
        let layers = hidden.iter().flat_map(|&own| [Layer::dense(own), Activation::Relu.into()]);
        let layers = layers.chain([Layer::dense(spec.actions.len())]).collect();
        let network = Network::new(&[scale.width()], layers, session.run.seed())?;
        Ok(Self {
            scale,
            judge: network.clone(),
            network,
            discount: options.discount_in(spec) as f32,
            rate: options.rate.unwrap_or(3e-3),
            exploration: options.exploration.unwrap_or(1.0),
            steps: Vec::new(),
            seen: Vec::new(),
            count: 0,
            unit: None,
        })
    }

    /// Acts until the round or the episode is over, and says whether the episode is.
    fn act(&mut self, session: &mut Session) -> Result<bool> {
        let mut runner = self.network.runner(1, Device::Cpu)?;
        let (mut inputs, mut q) =
            (vec![0.0; self.network.inputs()], vec![0.0; self.network.outputs()]);
        let exploration = self.exploration * session.left().powi(20).max(0.02);
        let width = session.seen.len();
        loop {
            self.scale.write(&session.seen, &mut inputs);
            runner.run(&inputs, &mut q)?;
            let (action, at) = (explore(&q, exploration, &mut session.rng), self.count % MEMORY);
            self.seen.resize(self.seen.len().max(2 * width * (at + 1)), 0.0);
            let (before, after) = self.seen[2 * width * at..][..2 * width].split_at_mut(width);
            before.copy_from_slice(&session.seen);
            let step = session.step(action)?;
            after.copy_from_slice(&session.seen);
            self.steps.resize(self.steps.len().max(at + 1), (action, step));
            (self.steps[at], self.count) = ((action, step), self.count + 1);
            if step.end.is_some() || self.count.is_multiple_of(ROUND) {
                return Ok(step.end.is_some());
            }
        }
    }

    /// From a remembered step on: the rewards, the weight of what follows, and the last step.
    fn look_ahead(&self, mut at: usize) -> (f32, f32, usize) {
        let (mut rewards, mut weight) = (0.0, 1.0);
        for taken in 1.. {
            let (step, next) = (self.steps[at].1, (at + 1) % MEMORY);
            (rewards, weight) =
                (rewards + weight * step.reward as f32, weight * step.onward(self.discount));
            if taken == LOOKAHEAD || step.end.is_some() || next == self.count % MEMORY {
                break;
            }
            at = next;
        }
        (rewards, weight, at)
    }

    fn fit(&mut self, session: &mut Session) -> Result<()> {
        let size: f64 = self
            .steps
            .iter()
            .take_while(|_| self.unit.is_none())
            .map(|own| own.1.reward.abs())
            .sum();
        if size > 0.0 {
            let rewarded = self.steps.iter().filter(|own| own.1.reward != 0.0).count();
            let [each, steps] = [rewarded, self.steps.len()].map(|own| (size / own as f64) as f32);
            self.unit = Some(each.max(20.0 * steps));
        }
        let (width, inputs, actions) =
            (session.seen.len(), self.network.inputs(), self.network.outputs());
        let (mut before, mut after) = (vec![0.0; SAMPLE * inputs], vec![0.0; SAMPLE * inputs]);
        let mut sample = Vec::with_capacity(SAMPLE);
        for (before, after) in before.chunks_mut(inputs).zip(after.chunks_mut(inputs)) {
            let at = session.rng.random_range(0..self.steps.len());
            let (rewards, weight, last) = self.look_ahead(at);
            self.scale.write(&self.seen[2 * width * at..], before);
            self.scale.write(&self.seen[2 * width * last + width..], after);
            sample.push((self.steps[at].0, rewards / self.unit.unwrap_or(1.0), weight));
        }
        let values = |network: &Network, inputs: &[f32]| {
            let mut values = vec![0.0; SAMPLE * actions];
            network.runner(BATCH, Device::Cpu)?.run(inputs, &mut values).map(|()| values)
        };
        // The actions that were not taken keep their present values as targets.
        let mut targets = values(&self.network, &before)?;
        let (picked, judged) = (values(&self.network, &after)?, values(&self.judge, &after)?);
        for (row, (action, rewards, weight)) in (0..).step_by(actions).zip(sample) {
            targets[row + action] =
                rewards + weight * judged[row + greedy(&picked[row..][..actions])];
        }
        let training = Training {
            loss: Loss::Squared,
            rate: self.rate * session.left().max(0.01),
            schedule: Schedule::Linear,
            warm_up: 0.2,
            batch: BATCH,
            epochs: 1,
            shuffle: false,
            ..Training::default()
        };
        let examples = Examples::new(Inputs::Numbers(&before), &targets);
        let mut trainer = Trainer::new(&self.network, examples, &training, 0)?;
        trainer.epoch(&session.run)?;
        let fitted = trainer.network()?;
        drop(trainer);
        self.judge = std::mem::replace(&mut self.network, fitted);
        session.run.check()
    }
}

impl Learner for Dqn {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        session.reset()?;
        loop {
            let is_over = self.act(session)?;
            if self.count.is_multiple_of(ROUND) {
                self.fit(session)?;
            }
            if is_over {
                return Ok(());
            }
        }
    }

    fn brain(&self) -> Result<Brain> {
        Ok(Brain::Deep { scale: self.scale.clone(), network: self.network.clone() })
    }
}
