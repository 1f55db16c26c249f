//! An environment under a budget of steps and time.

use gumption_core::{
    Result, Run, ensure,
    random::{Generator, Rng},
};

use crate::{End, Environment, Extent, Spec, Step, process::LARGEST_REWARD};

/// The streams of seeds for episodes. A score shares none with what chose the policy.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Training,
    Checking,
    Confirming,
    Scoring,
    Replaying,
}

pub(crate) struct Session<'a> {
    pub environment: &'a mut dyn Environment,
    pub run: Run,
    /// What the agent now sees.
    pub seen: Vec<f32>,
    /// For the agent's own choices.
    pub rng: Generator,
    pub steps: u64,
    pub episodes: u64,
    pub limit: u64,
    seeds: Generator,
    /// The step at which this episode is cut short.
    cut: u64,
    is_quick: bool,
}

impl<'a> Session<'a> {
    pub fn new(
        environment: &'a mut dyn Environment,
        stream: Stream,
        limit: u64,
        run: &Run,
    ) -> Self {
        Self {
            seen: vec![0.0; environment.spec().axes.len()],
            is_quick: environment.is_quick_and_sound(),
            environment,
            run: run.clone(),
            rng: run.rng(!(stream as u64)),
            seeds: run.rng(stream as u64),
            steps: 0,
            episodes: 0,
            limit,
            cut: 0,
        }
    }

    pub fn spec(&self) -> &Spec {
        self.environment.spec()
    }

    /// The share of the steps that is still to come.
    pub fn left(&self) -> f32 {
        1.0 - (self.steps as f32 / self.limit as f32).min(1.0)
    }

    pub fn is_spent(&self) -> bool {
        self.steps >= self.limit
    }

    pub fn reset(&mut self) -> Result<()> {
        let seed = self.seeds.random();
        self.reset_with(seed)
    }

    pub fn reset_with(&mut self, seed: u64) -> Result<()> {
        self.episodes += 1;
        self.cut = self.limit.min(self.steps + u64::from(self.spec().horizon));
        self.environment.reset(seed, &mut self.seen)?;
        if self.is_quick { Ok(()) } else { self.spec().check_observation(&self.seen) }
    }

    /// Fails with `Stopped` once the run is over.
    #[inline]
    pub fn step(&mut self, action: usize) -> Result<Step> {
        let step = self.environment.step(action, &mut self.seen)?;
        self.count(step)
    }

    pub fn steer(&mut self, controls: &[f32]) -> Result<Step> {
        let step = self.environment.steer(controls, &mut self.seen)?;
        self.count(step)
    }

    #[inline]
    fn count(&mut self, step: Step) -> Result<Step> {
        self.steps += 1;
        if !self.is_quick || self.steps.is_multiple_of(256) {
            self.inspect(step)?;
        }
        Ok(Step { end: step.end.or((self.steps >= self.cut).then_some(End::Truncated)), ..step })
    }

    #[cold]
    fn inspect(&self, Step { reward, .. }: Step) -> Result<()> {
        ensure!(
            reward.abs() <= LARGEST_REWARD,
            Input,
            "the environment gave a reward of {reward:e}"
        );
        self.spec().check_observation(&self.seen)?;
        self.run.check()
    }

    /// The extent of each axis. A missing limit is set a little beyond what random play reaches.
    pub fn survey(&mut self) -> Result<Vec<Extent>> {
        let spec = self.spec().clone();
        if spec.extents().all(Extent::is_bounded) {
            return Ok(spec.extents().collect());
        }
        let (mut reached, mut is_over) = (vec![[f32::MAX, f32::MIN]; spec.axes.len()], true);
        for _ in 0..(self.limit / 4).clamp(1, 1000) {
            if is_over {
                self.reset()?;
            }
            let step = if spec.actions.is_empty() {
                let draw = |&[low, high]: &[f32; 2]| self.rng.random_range(low..=high);
                let controls = Vec::from_iter(spec.controls.iter().map(draw));
                self.steer(&controls)?
            } else {
                let action = self.rng.random_range(0..spec.actions.len());
                self.step(action)?
            };
            is_over = step.end.is_some();
            for ([low, high], &value) in reached.iter_mut().zip(&self.seen) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        let bounded = |(extent, [least, most]): (Extent, [f32; 2])| match extent {
            Extent::Range(low, high) if !extent.is_bounded() => {
                let margin = if most > least { 0.25 * most - 0.25 * least } else { 1.0 };
                let low = if low < -1e30 { (least - margin).min(high) } else { low };
                let high = if high > 1e30 { (most + margin).max(low) } else { high };
                Extent::Range(low.clamp(-1e30, 1e30), high.clamp(-1e30, 1e30))
            }
            _ => extent,
        };
        Ok(spec.extents().zip(reached).map(bounded).collect())
    }
}
