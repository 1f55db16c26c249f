//! The genes of NEAT: mutation, crossover, distance, and growth into a network.
//!
//! Stanley and Miikkulainen (2002), "Evolving neural networks through augmenting topologies".
//! Innovation numbers are computed and need no register: a link's is the pair of its ends, and a
//! neuron's is a hash of the link that it split, placed between those ends. So the same change
//! has the same number in any lineage, and the numbers are the order of firing, which no
//! crossover can turn into a cycle. Every operation is about linear in the genes.

use gumption_core::random::{Generator, IndexedRandom, Rng, mix};
use serde::{Deserialize, Serialize};

use crate::{
    Settings,
    network::{Group, MOST_INPUTS, MOST_WEIGHT, Network},
    plasticity::{HEBB, Plasticity, Rule},
};

/// Number 0 is the constant, and the inputs follow it.
const FIRST_HIDDEN: u32 = MOST_INPUTS as u32 + 1;
const FIRST_OUTPUT: u32 = u32::MAX - MOST_INPUTS as u32;
const ADD_NEURON: f32 = 0.15;
const ADD_LINK: f32 = 0.3;
const DROP_LINK: f32 = 0.1;
/// The spread of a new weight, and the largest usual step of an old one.
const SPREAD: f32 = 3.0;
/// The spread of a new rate of learning, as a share of a weight's.
const RATE: f32 = 0.25;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Gene {
    to: u32,
    from: u32,
    weight: f32,
    rate: f32,
    is_enabled: bool,
}

impl Gene {
    fn innovation(&self) -> u64 {
        u64::from(self.to) << 32 | u64::from(self.from)
    }

    fn random(from: u32, to: u32, spread: f32, rng: &mut Generator) -> Self {
        Self { to, from, weight: spread * noise(rng), rate: RATE * noise(rng), is_enabled: true }
    }
}

/// A triangular number of unit variance, at a tenth of the cost of a normal one.
fn noise(rng: &mut Generator) -> f32 {
    let bits: u64 = rng.random();
    ((bits >> 32) as f32 - bits as u32 as f32) * (2.449_49 / u32::MAX as f32)
}

fn nudge(value: &mut f32, step: f32, rng: &mut Generator) {
    *value = (*value + step * noise(rng)).clamp(-MOST_WEIGHT, MOST_WEIGHT);
}

/// Links in order of innovation. A hidden neuron exists while a link leads to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Genome {
    genes: Vec<Gene>,
    rule: Rule,
}

impl Genome {
    /// Every input linked to every output. Biases begin at 0, or they would drown small inputs.
    pub fn minimal(settings: &Settings, rng: &mut Generator) -> Self {
        let ends = outputs(settings).flat_map(|to| senses(settings).map(move |from| (from, to)));
        let genes =
            ends.map(|(from, to)| Gene::random(from, to, f32::from(from > 0), rng)).collect();
        Self { genes, rule: HEBB }
    }

    /// Whether a genome from a file can be bred from.
    pub fn is_valid(&self, settings: &Settings) -> bool {
        let is_neuron = |id: u32| (FIRST_HIDDEN..outputs(settings).end).contains(&id);
        let is_weight = |weight: &f32| weight.abs() <= MOST_WEIGHT;
        self.genes.is_sorted_by(|a, b| a.innovation() < b.innovation())
            && self.rule.iter().all(is_weight)
            && self.genes.iter().all(|gene| {
                is_neuron(gene.to)
                    && (is_neuron(gene.from) || senses(settings).contains(&gene.from))
                    && [gene.weight, gene.rate].iter().all(is_weight)
            })
    }

    /// The hidden neurons and the outputs, in the order of firing.
    fn neurons(&self, settings: &Settings) -> Vec<u32> {
        let hidden = self.genes.iter().map(|gene| gene.to).take_while(|&to| to < FIRST_OUTPUT);
        let mut neurons: Vec<u32> = hidden.chain(outputs(settings)).collect();
        neurons.dedup();
        neurons
    }

    fn find(&self, gene: &Gene) -> Result<usize, usize> {
        self.genes.binary_search_by_key(&gene.innovation(), Gene::innovation)
    }

    /// Adds a link or enables it again, and says whether that changed anything.
    fn link(&mut self, gene: Gene) -> bool {
        match self.find(&gene) {
            Ok(at) => !std::mem::replace(&mut self.genes[at].is_enabled, true),
            Err(at) => {
                self.genes.insert(at, gene);
                true
            }
        }
    }

    pub fn mutate(&mut self, settings: &Settings, rng: &mut Generator) {
        match rng.random::<f32>() {
            draw if draw < ADD_NEURON => self.add_neuron(settings, rng),
            draw if draw < ADD_NEURON + ADD_LINK => self.add_link(settings, rng),
            draw if draw < ADD_NEURON + ADD_LINK + DROP_LINK && !self.genes.is_empty() => {
                self.genes.remove(rng.random_range(0..self.genes.len()));
            }
            _ => {}
        }
        // Steps of many sizes, so that no task needs its own setting.
        let step = SPREAD * rng.random::<f32>().powi(2);
        let step = step * (8.0 / self.genes.len().max(8) as f32).sqrt();
        for gene in &mut self.genes {
            if rng.random() {
                continue;
            }
            nudge(&mut gene.weight, step, rng);
            if settings.plastic {
                nudge(&mut gene.rate, RATE * step, rng);
            }
        }
        if settings.plastic {
            self.rule.iter_mut().for_each(|term| nudge(term, 0.1 * step, rng));
        }
    }

    fn add_neuron(&mut self, settings: &Settings, rng: &mut Generator) {
        let enabled = (0..self.genes.len()).filter(|&at| self.genes[at].is_enabled);
        let Some(&at) = enabled.collect::<Vec<_>>().choose(rng) else { return };
        let old = self.genes[at];
        let [low, high] = [old.from.min(old.to), old.from.max(old.to)]
            .map(|end| end.clamp(FIRST_HIDDEN, FIRST_OUTPUT));
        let quarter = (high - low) / 4;
        if quarter > 0 {
            let neuron = low + quarter + (mix(old.innovation(), 0) % u64::from(2 * quarter)) as u32;
            self.genes[at].is_enabled = false;
            self.link(Gene { to: neuron, weight: 1.0, rate: 0.0, ..old });
            self.link(Gene { from: neuron, ..old });
            self.link(Gene::random(0, neuron, 0.5, rng));
            // With a second input it can compute something new at once, which halves the search.
            let input = rng.random_range(settings.inputs.min(1)..=settings.inputs);
            self.link(Gene::random(input as u32, neuron, 2.0, rng));
        }
    }

    fn add_link(&mut self, settings: &Settings, rng: &mut Generator) {
        const TRIES: usize = 10;
        let (neurons, senses) = (self.neurons(settings), 1 + settings.inputs);
        for _ in 0..TRIES {
            let to = rng.random_range(0..neurons.len());
            let earlier = to.min(neurons.len() - settings.outputs);
            let from = rng
                .random_range(0..senses + if settings.recurrent { neurons.len() } else { earlier });
            let from = from.checked_sub(senses).map_or(from as u32, |at| neurons[at]);
            if self.link(Gene::random(from, neurons[to], SPREAD, rng)) {
                return;
            }
        }
    }

    /// Each of these genes, with the other's gene of the same innovation if it has one.
    fn aligned<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a Gene, Option<&'a Gene>)> {
        let mut theirs = other.genes.iter().peekable();
        self.genes.iter().map(move |gene| {
            while theirs.next_if(|own| own.innovation() < gene.innovation()).is_some() {}
            (gene, theirs.next_if(|own| own.innovation() == gene.innovation()))
        })
    }

    /// A child with the shape of this, the fitter parent, and weights from both.
    pub fn crossed(&self, weaker: &Self, rng: &mut Generator) -> Self {
        let blends = rng.random_bool(0.4);
        let inherit = |(own, other): (&Gene, Option<&Gene>)| {
            let other = other.unwrap_or(own);
            let share = if blends { 0.5 } else { f32::from(rng.random::<bool>()) };
            let between = |a: f32, b: f32| (1.0 - share) * a + share * b;
            let (weight, rate) = (between(own.weight, other.weight), between(own.rate, other.rate));
            Gene { weight, rate, ..*own }
        };
        Self { genes: self.aligned(weaker).map(inherit).collect(), rule: self.rule }
    }

    /// The genes that only one has, plus a share of the mean difference of the others' weights.
    pub fn distance(&self, other: &Self) -> f32 {
        let (mut shared, mut difference) = (0, 0.0);
        for (own, other) in self.aligned(other) {
            if let Some(other) = other {
                shared += 1;
                difference += (own.weight - other.weight).abs();
            }
        }
        let unshared = self.genes.len() + other.genes.len() - 2 * shared;
        unshared as f32 + 0.4 * difference / shared.max(1) as f32
    }

    /// The network, without the neurons that no output depends on.
    pub fn network(&self, settings: &Settings) -> Network {
        let (all, senses) = (self.neurons(settings), 1 + settings.inputs as u32);
        let into = |neuron: u32| {
            let first = self.genes.partition_point(|gene| gene.to < neuron);
            let genes = self.genes[first..].iter().take_while(move |gene| gene.to == neuron);
            genes.filter(|gene| gene.is_enabled)
        };
        let (mut neurons, mut next) = (Vec::from_iter(outputs(settings)), 0);
        while let Some(&neuron) = neurons.get(next) {
            next += 1;
            for gene in into(neuron) {
                if all.binary_search(&gene.from).is_ok() && !neurons.contains(&gene.from) {
                    neurons.push(gene.from);
                }
            }
        }
        neurons.sort_unstable();
        let place = |id: u32| match id < senses {
            true => Some(id),
            false => neurons.binary_search(&id).ok().map(|at| senses + at as u32),
        };
        let mut network = Network {
            inputs: settings.inputs,
            outputs: settings.outputs,
            groups: Vec::with_capacity(neurons.len()),
            sources: Vec::with_capacity(self.genes.len()),
            weights: Vec::with_capacity(self.genes.len()),
            plasticity: settings.plastic.then(|| Plasticity { rule: self.rule, rates: Vec::new() }),
        };
        for &neuron in &neurons {
            let activation =
                if neuron < FIRST_OUTPUT { settings.activation } else { settings.output };
            let mut group = Group { width: 1, fan_in: 0, activation };
            for (source, gene) in into(neuron).filter_map(|gene| Some((place(gene.from)?, gene))) {
                group.fan_in += 1;
                network.sources.push(source);
                network.weights.push(gene.weight);
                network.plasticity.iter_mut().for_each(|own| own.rates.push(gene.rate));
            }
            network.groups.push(group);
        }
        network
    }
}

fn senses(settings: &Settings) -> std::ops::Range<u32> {
    0..1 + settings.inputs as u32
}

fn outputs(settings: &Settings) -> std::ops::Range<u32> {
    FIRST_OUTPUT..FIRST_OUTPUT + settings.outputs as u32
}
