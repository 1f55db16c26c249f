//! A policy at work.

use gumption_core::{Result, ensure};
use gumption_neural::{Device, Runner};

use crate::{
    Policy, Spec, Step, decider::Verdict, methods::greedy, policy::Brain, session::Session,
};

/// What to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Act<'a> {
    /// One of the [`Spec::actions`].
    Choice(usize),
    /// A setting for each of the [`Spec::controls`].
    Controls(&'a [f32]),
}

/// What a policy remembers of its episode. The default is that of a new one.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    age: usize,
    /// An evolved network's.
    state: gumption_neuro::State,
    /// A planning network's inputs so far.
    plan: Vec<f32>,
}

/// A policy that is ready to act again and again.
pub struct Actor<'a> {
    brain: &'a Brain,
    /// The parts of the spec that acting needs. A table's substitutes are left to the environment.
    spec: Spec,
    memory: Memory,
    runner: Option<Runner<'a>>,
    cells: Vec<u32>,
    inputs: Vec<f32>,
    outputs: Vec<f32>,
    scores: Vec<f64>,
    controls: Vec<f32>,
    verdict: Option<Verdict>,
    whole: Option<&'a Spec>,
}

impl<'a> Actor<'a> {
    /// One that goes on from what it remembers.
    pub fn new(policy: &'a Policy, memory: Memory) -> Result<Self> {
        Ok(Self { whole: Some(&policy.spec), ..Self::of(&policy.brain, &policy.spec, memory)? })
    }

    pub(crate) fn of(brain: &'a Brain, spec: &Spec, memory: Memory) -> Result<Self> {
        let (mut runner, mut cells, mut sizes) = (None, Vec::new(), [0; 2]);
        match brain {
            Brain::Linear { coder, .. } => cells = coder.blank(),
            Brain::Deep { network, .. } | Brain::Plans { network, .. } => {
                (runner, sizes) =
                    (Some(network.runner(1, Device::Cpu)?), [network.inputs(), network.outputs()]);
            }
            Brain::Evolved { network, .. } => sizes[0] = network.inputs(),
            Brain::Table(_) | Brain::Decider { .. } => {}
        }
        let [inputs, outputs] = sizes.map(|own| vec![0.0; own]);
        let scored = if matches!(brain, Brain::Evolved { .. }) { 0 } else { spec.actions.len() };
        let (scores, controls) = (vec![0.0; scored], vec![0.0; spec.controls.len()]);
        let axes = spec.extents().map(|own| (String::new(), own)).collect();
        let spec = Spec { axes, controls: spec.controls.clone(), ..Spec::new("", &[], &[], 1) };
        Ok(Self {
            brain,
            spec,
            memory,
            runner,
            cells,
            inputs,
            outputs,
            scores,
            controls,
            verdict: None,
            whole: None,
        })
    }

    /// What it remembers, for another actor of the same policy.
    pub fn into_memory(self) -> Memory {
        self.memory
    }

    /// Begins a new episode.
    pub fn forget(&mut self) {
        self.memory.age = 0;
    }

    /// The action for an observation.
    pub fn act(&mut self, observation: &[f32]) -> Result<Act<'_>> {
        let whole = self.whole;
        whole.map_or(Ok(()), |own| own.check_observation(observation))?;
        Ok(match (self.choose(observation)?, whole) {
            (Act::Choice(own), Some(spec)) => {
                Act::Choice(spec.taken(spec.state_of(observation), own))
            }
            (act, _) => act,
        })
    }

    /// Tells it the reward for its last action, from which a plastic network learns.
    pub fn reward(&mut self, reward: f64) {
        if let (Brain::Evolved { network, .. }, 1..) = (self.brain, self.memory.age) {
            network.learn(&mut self.memory.state, reward as f32);
        }
    }

    /// The reason for its last choice: each action's value, preference or trail. An evolved network gives none.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// For the decider, which system made its last choice.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict
    }

    /// As [`Actor::act`], for an observation that is known to be sound.
    pub(crate) fn choose(&mut self, observation: &[f32]) -> Result<Act<'_>> {
        let Self { spec, memory, cells, inputs, outputs, scores, .. } = self;
        let (actions, age) = (scores.len(), memory.age);
        memory.age += 1;
        match (self.brain, &mut self.runner) {
            (Brain::Table(values) | Brain::Decider { values, .. }, _) => {
                let state = spec.state_of(observation);
                scores.copy_from_slice(&values[state * actions..][..actions]);
                if let Brain::Decider { verdicts, .. } = self.brain {
                    self.verdict = Some(verdicts[state]);
                    return Ok(Act::Choice(verdicts[state].action()));
                }
            }
            (Brain::Linear { coder, weights }, _) => {
                coder.code(observation, cells);
                for (action, score) in scores.iter_mut().enumerate() {
                    let all = cells.iter().map(|&cell| weights[cell as usize * actions + action]);
                    *score = all.sum::<f32>().into();
                }
            }
            (Brain::Deep { scale, .. }, Some(runner)) => {
                scale.write(observation, inputs);
                runner.run(inputs, outputs)?;
                scores.iter_mut().zip(outputs).for_each(|(score, own)| *score = (*own).into());
                ensure!(scores.iter().all(|own| own.is_finite()), Input, "the network overflowed");
            }
            (Brain::Plans { scale, .. }, Some(runner)) => {
                let (width, plan) = (scale.width() + actions, &mut memory.plan);
                if age == 0 {
                    *plan = vec![0.0; inputs.len()];
                    plan.chunks_mut(width).for_each(|row| scale.write(observation, row));
                }
                // A plan that has run out repeats its last step.
                let at = age.min(plan.len() / width - 1);
                runner.run(plan, outputs)?;
                let row = &outputs[at * (actions + 1)..];
                scores.iter_mut().zip(row).for_each(|(score, own)| *score = (*own).into());
                if let Some(last) = plan.get_mut((at + 1) * width + scale.width() + greedy(scores))
                {
                    *last = 1.0;
                }
            }
            (Brain::Evolved { scale, network }, _) => {
                if age == 0 {
                    network.reset(&mut memory.state);
                }
                scale.write(observation, inputs);
                if spec.controls.is_empty() {
                    return Ok(Act::Choice(network.choose(&mut memory.state, inputs)));
                }
                let outputs =
                    network.activate(&mut memory.state, inputs).iter().zip(&spec.controls);
                for (control, (output, &[low, high])) in self.controls.iter_mut().zip(outputs) {
                    *control = (low + 0.5 * (output + 1.0) * (high - low)).max(low).min(high);
                }
                return Ok(Act::Controls(&self.controls));
            }
            (Brain::Deep { .. } | Brain::Plans { .. }, None) => {
                unreachable!("a network has a runner")
            }
        }
        Ok(Act::Choice(greedy(scores)))
    }

    /// Plays out the episode that a session has just begun, and gives its reward. `watch` is told
    /// of each step: the actor, its choice if it did not steer, the outcome, and what is seen next.
    pub(crate) fn live(
        &mut self,
        session: &mut Session,
        mut watch: impl FnMut(&Self, Option<usize>, Step, &[f32]),
    ) -> Result<f64> {
        let mut total = 0.0;
        self.forget();
        loop {
            let (step, choice) = match self.choose(&session.seen)? {
                Act::Choice(action) => (session.step(action)?, Some(action)),
                Act::Controls(controls) => (session.steer(controls)?, None),
            };
            self.reward(step.reward);
            watch(self, choice, step, &session.seen);
            total += step.reward;
            if step.end.is_some() {
                return Ok(total);
            }
        }
    }

    pub(crate) fn controls(&self) -> &[f32] {
        &self.controls
    }
}
