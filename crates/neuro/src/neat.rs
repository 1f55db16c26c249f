//! A generation of NEAT: species, shared fitness, stagnation and breeding.
//!
//! Stanley and Miikkulainen (2002), section 3.3. Two changes spare users its tuning: the distance
//! that parts species follows a target number of them, and only the ranks of fitness count, so
//! its sign and scale do not matter. Time O(population · species · genes).

use gumption_core::{
    Result, check_memory,
    random::{Generator, IndexedRandom, Rng},
};
use serde::{Deserialize, Serialize};

use crate::{Network, Settings, genome::Genome};

const POPULATION: usize = 150;
const MOST_SPECIES: usize = 32;
/// The usual number of members of a species.
const SPECIES_SIZE: usize = 15;
/// The share of a species that breeds.
const SURVIVAL: f64 = 0.2;
const CROSSOVER: f64 = 0.5;
/// The generations for which a species may fail to improve.
const PATIENCE: u32 = 15;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Species {
    /// Its champion in the last generation.
    mascot: Genome,
    record: Option<f64>,
    idle: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Neat {
    genomes: Vec<Genome>,
    species: Vec<Species>,
    threshold: f32,
}

impl Neat {
    pub fn new(settings: &Settings, rng: &mut Generator) -> Result<Self> {
        let size = settings.population.unwrap_or(POPULATION);
        let genes = (1 + settings.inputs) as f64 * settings.outputs as f64;
        check_memory("the population", size as f64 * (60.0 * genes + 400.0))?;
        let genomes = (0..size).map(|_| Genome::minimal(settings, rng)).collect();
        Ok(Self { genomes, species: Vec::new(), threshold: 1.5 })
    }

    pub fn is_valid(&self, settings: &Settings, size: usize) -> bool {
        let mut all = self.genomes.iter().chain(self.species.iter().map(|own| &own.mascot));
        self.genomes.len() == size
            && self.threshold > 0.0
            && all.all(|genome| genome.is_valid(settings))
    }

    pub fn networks(&self, settings: &Settings) -> Vec<Network> {
        self.genomes.iter().map(|genome| genome.network(settings)).collect()
    }

    pub fn species(&self) -> usize {
        self.species.len()
    }

    /// Replaces the genomes by their offspring. No fitness is NaN.
    pub fn breed(&mut self, settings: &Settings, fitness: &[f64], rng: &mut Generator) {
        let mut ranked: Vec<usize> = (0..fitness.len()).collect();
        // The young come last, and win ties, so that a population drifts across a plateau.
        ranked.sort_unstable_by(|&a, &b| fitness[b].total_cmp(&fitness[a]).then(b.cmp(&a)));
        let clans = self.speciate(&ranked, fitness);
        let worth = |member: usize| {
            let fitter = ranked.partition_point(|&other| fitness[other] > fitness[member]);
            (1.0 - fitter as f64 / ranked.len() as f64).powi(2)
        };
        let shared = |clan: &Vec<usize>| {
            let parents = parents(clan);
            parents.iter().map(|&member| worth(member)).sum::<f64>() / parents.len() as f64
        };
        let shares: Vec<f64> = clans.iter().map(shared).collect();
        let mut next: Vec<Genome> = self.species.iter().map(|own| own.mascot.clone()).collect();
        let (places, total) = (ranked.len() - next.len(), shares.iter().sum::<f64>());
        let mut so_far = 0.0;
        for (clan, share) in clans.iter().zip(shares) {
            so_far += share;
            while next.len() < clans.len() + (places as f64 * so_far / total).round() as usize {
                let [a, b] = [(); 2].map(|()| *parents(clan).choose(rng).unwrap_or(&clan[0]));
                let (fitter, weaker) = if fitness[a] >= fitness[b] { (a, b) } else { (b, a) };
                let mut child = match rng.random_bool(CROSSOVER) {
                    true => self.genomes[fitter].crossed(&self.genomes[weaker], rng),
                    false => self.genomes[a].clone(),
                };
                child.mutate(settings, rng);
                next.push(child);
            }
        }
        self.genomes = next;
    }

    /// The members of each species that lives on, best first.
    fn speciate(&mut self, ranked: &[usize], fitness: &[f64]) -> Vec<Vec<usize>> {
        let target = (ranked.len() / SPECIES_SIZE).clamp(1, MOST_SPECIES);
        let mut clans = vec![Vec::new(); self.species.len()];
        for &member in ranked {
            let genome = &self.genomes[member];
            let distances = self.species.iter().map(|own| own.mascot.distance(genome)).enumerate();
            match distances.min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((at, distance)) if distance < self.threshold || clans.len() >= 2 * target => {
                    clans[at].push(member);
                }
                _ => {
                    self.species.push(Species { mascot: genome.clone(), record: None, idle: 0 });
                    clans.push(vec![member]);
                }
            }
        }
        let living = clans.iter().filter(|clan| !clan.is_empty()).count();
        self.threshold = (self.threshold * if living > target { 1.1 } else { 0.9 }).clamp(0.3, 1e3);
        let outlives = |(mut species, clan): (Species, Vec<usize>)| {
            let &champion = clan.first()?;
            species.mascot = self.genomes[champion].clone();
            species.idle = species.idle.saturating_add(1);
            if fitness[champion] > species.record.unwrap_or(f64::MIN) {
                (species.record, species.idle) = (Some(fitness[champion]), 0);
            }
            (species.idle <= PATIENCE || champion == ranked[0]).then_some((species, clan))
        };
        let all = std::mem::take(&mut self.species).into_iter().zip(clans);
        (self.species, clans) = all.filter_map(outlives).unzip();
        clans
    }
}

fn parents(clan: &[usize]) -> &[usize] {
    &clan[..(SURVIVAL * clan.len() as f64).ceil() as usize]
}
