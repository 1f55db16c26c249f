//! A network as flat arrays, and the state of one life of it.
//!
//! Values lie in one row: a constant 1, the inputs, then the neurons in the order in which they
//! fire, with the outputs last. A link from a neuron that has not yet fired reads its value from
//! the step before, which is all that recurrence needs. Neurons with the same sources form a
//! group, so a dense layer is a vector loop and a neuron of NEAT is a group of one.
//! A step takes time linear in the links, and allocates nothing.

use gumption_core::{Result, ensure, simd};
use serde::{Deserialize, Serialize};

use crate::plasticity::Plasticity;

/// No weight is larger than this, whether inherited or learned.
pub(crate) const MOST_WEIGHT: f32 = 30.0;
/// Sums are cut off here, so that a loop of linear neurons stays finite.
const MOST_SUM: f32 = 1e9;
pub(crate) const MOST_INPUTS: usize = 1 << 20;

/// What a neuron makes of its sum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    /// The sum itself.
    Linear,
    /// From -1 to 1.
    Tanh,
    /// From 0 to 1.
    Sigmoid,
    /// The sum, or 0 if it is negative.
    Relu,
}

impl Activation {
    /// Each with its name.
    pub const NAMED: [(&str, Self); 4] = [
        ("linear", Self::Linear),
        ("tanh", Self::Tanh),
        ("sigmoid", Self::Sigmoid),
        ("relu", Self::Relu),
    ];

    #[inline(always)]
    fn of(self, sum: f32) -> f32 {
        match self {
            Self::Linear => sum.clamp(-MOST_SUM, MOST_SUM),
            Self::Tanh => 1.0 - 2.0 / (simd::exp(2.0 * sum) + 1.0),
            Self::Sigmoid => 1.0 / (1.0 + simd::exp(-sum)),
            Self::Relu => sum.clamp(0.0, MOST_SUM),
        }
    }
}

/// `width` neurons that each read the same `fan_in` values.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    pub width: u32,
    pub fan_in: u32,
    pub activation: Activation,
}

/// One connection. Place 0 is the constant 1, the inputs follow, and the outputs come last.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    /// The place that is read. If it is not before `to`, the link is recurrent.
    pub from: usize,
    /// The neuron that reads it.
    pub to: usize,
    /// Its weight at birth.
    pub weight: f32,
}

/// An evolved network. It never changes: what it remembers and learns is in a [`State`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub(crate) inputs: usize,
    pub(crate) outputs: usize,
    pub(crate) groups: Vec<Group>,
    /// The places that each group reads, group after group.
    pub(crate) sources: Vec<u32>,
    /// For each of the sources, its weight into each neuron of the group.
    pub(crate) weights: Vec<f32>,
    pub(crate) plasticity: Option<Plasticity>,
}

/// What one network remembers and has learned during one life, from [`Network::state`].
#[derive(Debug, Clone, Default)]
pub struct State {
    pub(crate) values: Vec<f32>,
    sums: Vec<f32>,
    /// The weights as they now are, and the values that their sources last gave; empty unless plastic.
    pub(crate) weights: Vec<f32>,
    pub(crate) heard: Vec<f32>,
}

impl Network {
    /// How many numbers it takes.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How many numbers it gives.
    pub fn outputs(&self) -> usize {
        self.outputs
    }

    /// How many neurons are not outputs.
    pub fn hidden(&self) -> usize {
        self.neurons() - self.outputs
    }

    /// How many links it has, biases included.
    pub fn size(&self) -> usize {
        self.weights.len()
    }

    /// Whether [`Network::learn`] does anything.
    pub fn is_plastic(&self) -> bool {
        self.plasticity.is_some()
    }

    fn neurons(&self) -> usize {
        self.groups.iter().map(|group| group.width as usize).sum()
    }

    /// Every link, for drawing or export.
    pub fn links(&self) -> Vec<Link> {
        let (mut sources, mut first) = (self.sources.iter(), 1 + self.inputs);
        let mut ends = Vec::with_capacity(self.size());
        for group in &self.groups {
            let neurons = first..first + group.width as usize;
            first = neurons.end;
            for &from in sources.by_ref().take(group.fan_in as usize) {
                ends.extend(neurons.clone().map(|to| (from as usize, to)));
            }
        }
        let link = |((from, to), &weight)| Link { from, to, weight };
        ends.into_iter().zip(&self.weights).map(link).collect()
    }

    /// Checks a network that came from a file. Its other methods are then safe.
    pub fn validate(&self) -> Result<()> {
        let total = |each: fn(&Group) -> u64| {
            self.groups.iter().fold(0u64, |sum, group| sum.saturating_add(each(group)))
        };
        let is_weight = |weight: &f32| weight.abs() <= MOST_WEIGHT;
        let is_whole = self.inputs <= MOST_INPUTS
            // The weights of a wide group bound the memory that a small file can ask for.
            && self.groups.iter().all(|own| own.width == 1 || (own.width > 1 && own.fan_in > 0))
            && total(|own| own.fan_in.into()) == self.sources.len() as u64
            && total(|own| u64::from(own.fan_in) * u64::from(own.width)) == self.size() as u64
            && (1..=self.neurons()).contains(&self.outputs);
        ensure!(is_whole, Input, "the network is damaged: its parts do not fit together");
        let places = 1 + self.inputs + self.neurons();
        let is_linked = self.sources.iter().all(|&source| (source as usize) < places);
        ensure!(is_linked, Input, "the network is damaged: a link comes from no neuron");
        let is_bounded = self.weights.iter().all(is_weight)
            && self.plasticity.as_ref().is_none_or(|own| {
                own.rates.len() == self.size() && own.rates.iter().chain(&own.rule).all(is_weight)
            });
        ensure!(is_bounded, Input, "the network is damaged: a weight is missing or out of range");
        Ok(())
    }

    /// The state at birth: nothing remembered and nothing learned.
    pub fn state(&self) -> State {
        let mut state = State::default();
        self.reset(&mut state);
        state
    }

    /// Makes any state, even another network's, that of [`Network::state`], reusing its memory.
    pub fn reset(&self, state: &mut State) {
        state.values.clear();
        state.values.resize(1 + self.inputs + self.neurons(), 0.0);
        state.values[0] = 1.0;
        state.weights.clear();
        state.heard.clear();
        if self.is_plastic() {
            state.weights.extend(&self.weights);
            state.heard.resize(self.sources.len(), 0.0);
        }
    }

    /// Takes one step, and gives the outputs.
    ///
    /// # Panics
    /// If the number of inputs is wrong, or the state is another network's.
    pub fn activate<'s>(&self, state: &'s mut State, inputs: &[f32]) -> &'s [f32] {
        let State { values, sums, weights, heard } = state;
        values[1..1 + self.inputs].copy_from_slice(inputs);
        let mut weights = if self.is_plastic() { &weights[..] } else { &self.weights[..] };
        let (mut read, mut first) = (0, 1 + self.inputs);
        for &Group { width, fan_in, activation } in &self.groups {
            let (width, span) = (width as usize, read..read + fan_in as usize);
            let (sources, own);
            (sources, read) = (&self.sources[span.clone()], span.end);
            (own, weights) = weights.split_at(width * sources.len());
            if self.is_plastic() {
                for (heard, &source) in heard[span].iter_mut().zip(sources) {
                    *heard = values[source as usize];
                }
            }
            if width == 1 {
                let terms =
                    sources.iter().zip(own).map(|(&at, weight)| weight * values[at as usize]);
                values[first] = activation.of(terms.sum());
            } else {
                sums.clear();
                sums.resize(width, 0.0);
                fire(sums, values, sources, own, activation);
                values[first..first + width].copy_from_slice(sums);
            }
            first += width;
        }
        &values[first - self.outputs..first]
    }

    /// Takes one step, and gives the place of the largest output, the first among equals.
    ///
    /// The winner takes all: recurrent links and [`Network::learn`] see 1 for it and 0 for the
    /// other outputs, so the network knows what it did.
    pub fn choose(&self, state: &mut State, inputs: &[f32]) -> usize {
        let outputs = self.activate(state, inputs);
        let better = |best: usize, at: usize| if outputs[at] > outputs[best] { at } else { best };
        let (winner, first) =
            ((1..outputs.len()).fold(0, better), state.values.len() - self.outputs);
        for (at, value) in state.values[first..].iter_mut().enumerate() {
            *value = f32::from(at == winner);
        }
        winner
    }
}

gumption_core::vectorized! {
    fn fire(sums: &mut [f32], values: &[f32], sources: &[u32], weights: &[f32], activation: Activation) {
        for (&source, weights) in sources.iter().zip(weights.chunks_exact(sums.len())) {
            let value = values[source as usize];
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
        }
        // A loop for each, so that the choice is made outside it.
        match activation {
            Activation::Linear => sums.iter_mut().for_each(|sum| *sum = Activation::Linear.of(*sum)),
            Activation::Tanh => sums.iter_mut().for_each(|sum| *sum = Activation::Tanh.of(*sum)),
            Activation::Sigmoid => sums.iter_mut().for_each(|sum| *sum = Activation::Sigmoid.of(*sum)),
            Activation::Relu => sums.iter_mut().for_each(|sum| *sum = Activation::Relu.of(*sum)),
        }
    }
}
