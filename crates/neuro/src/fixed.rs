//! Networks of one shape, whose weights are the points of a search.
//!
//! Each weight is scaled by its neuron's fan-in, so that one size of step suits every layer.

use gumption_core::{Result, check_memory};
use gumption_evolve::{self as evolve, Optimiser, Score, Search, Space};
use serde::{Deserialize, Serialize};

use crate::{
    Method, Network, Settings,
    network::{Group, MOST_WEIGHT},
    plasticity::{HEBB, Plasticity},
};

/// Beyond this many genes, CMA-ES learns only the diagonal of its covariance.
const WIDEST_COVARIANCE: usize = 300;
/// Genes begin between this and its negative.
const REACH: f64 = 4.0;
/// A rate of learning, and a term of the rule, for a gene of 1.
const RATE: f32 = 0.25;
const TERM: f32 = 0.2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fixed {
    search: Search,
    /// The trials that the current networks stand for.
    trials: Vec<u64>,
}

/// Each layer, with the places that it reads besides the constant: the layer before, and perhaps itself.
fn layers(settings: &Settings) -> Vec<(Group, std::ops::Range<u32>)> {
    let hidden = settings.hidden.iter().map(|&width| (width, settings.activation));
    let mut before = 1..1 + settings.inputs as u32;
    let layer = |(at, (width, activation))| {
        let own = before.end..before.end + width as u32;
        let loops = settings.recurrent && at < settings.hidden.len().max(1);
        let read = before.start..if loops { own.end } else { own.start };
        before = own;
        (Group { width: width as u32, fan_in: 1 + read.len() as u32, activation }, read)
    };
    hidden.chain([(settings.outputs, settings.output)]).enumerate().map(layer).collect()
}

fn genes(settings: &Settings) -> usize {
    let links = |own: &(Group, _)| own.0.width as usize * own.0.fan_in as usize;
    let weights: usize = layers(settings).iter().map(links).sum();
    if settings.plastic { 2 * weights + HEBB.len() } else { weights }
}

fn network(settings: &Settings, genes: &[f64]) -> Network {
    let mut genes = genes.iter().map(|&gene| gene as f32);
    let mut take = |scale: f32, usual: f32| {
        (usual + scale * genes.next().unwrap_or(0.0)).clamp(-MOST_WEIGHT, MOST_WEIGHT)
    };
    let (mut groups, mut sources, mut weights) = (Vec::new(), Vec::new(), Vec::new());
    for (group, read) in layers(settings) {
        let (links, scale) =
            (group.width as usize * group.fan_in as usize, (group.fan_in as f32).sqrt().recip());
        groups.push(group);
        sources.extend([0].into_iter().chain(read));
        weights.extend((0..links).map(|_| take(scale, 0.0)));
    }
    let plasticity = settings.plastic.then(|| Plasticity {
        rule: HEBB.map(|term| take(TERM, term)),
        rates: weights.iter().map(|_| take(RATE, 0.0)).collect(),
    });
    Network {
        inputs: settings.inputs,
        outputs: settings.outputs,
        groups,
        sources,
        weights,
        plasticity,
    }
}

impl Fixed {
    pub fn new(settings: &Settings, seed: u64) -> Result<Self> {
        let genes = genes(settings);
        check_memory(
            "the population",
            50.0 * genes as f64 * settings.population.unwrap_or(100) as f64,
        )?;
        let (method, start) = match settings.method {
            Method::Cma if genes > WIDEST_COVARIANCE => {
                (evolve::Method::DiagonalCmaEs, Some(vec![0.0; genes]))
            }
            Method::Cma => (evolve::Method::CmaEs, Some(vec![0.0; genes])),
            _ => (evolve::Method::Genetic, None),
        };
        let population = settings.population;
        let how = evolve::Settings { method, seed, population, start, ..Default::default() };
        let mut search = Search::new(Space::unbounded(genes, -REACH, REACH)?, how)?;
        if settings.method == Method::Cma {
            // The start comes as a generation of its own, and a network of zeros is not worth judging.
            search.ask_all(1).iter().try_for_each(|own| search.tell(own.id, Score::failed()))?;
        }
        Ok(Self { search, trials: Vec::new() })
    }

    pub fn is_valid(&self, settings: &Settings, size: usize) -> bool {
        self.trials.len() == size && self.search.space().width() == genes(settings)
    }

    pub fn networks(&mut self, settings: &Settings) -> Vec<Network> {
        let trials = self.search.ask_all(u64::MAX);
        self.trials = trials.iter().map(|trial| trial.id).collect();
        trials.iter().map(|trial| network(settings, &trial.candidate)).collect()
    }

    /// The least fitness that there is stands for a failure.
    pub fn breed(&mut self, fitness: &[f64]) -> Result<()> {
        let loss = |fitness: f64| if fitness == f64::MIN { f64::NAN } else { -fitness };
        self.trials
            .iter()
            .zip(fitness)
            .try_for_each(|(&id, &own)| self.search.tell(id, loss(own).into()))
    }
}
