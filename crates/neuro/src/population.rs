//! A population that is asked for networks and told their fitness, and a loop around that.

use gumption_core::{
    Error, Result, Run, ensure,
    random::{Generator, generator, mix},
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Method, Network, Settings, fixed::Fixed, neat::Neat};

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Breeder {
    Neat(Neat),
    Fixed(Box<Fixed>),
}

/// How one generation did.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    /// Its highest fitness.
    pub best: f64,
    /// The mean over the networks that had a fitness.
    pub mean: f64,
    /// The species that bred; 1 for a fixed shape.
    pub species: usize,
    /// The networks that have been judged, these included.
    pub evaluations: u64,
}

/// When [`Population::evolve`] stops, if its run does not end first.
#[derive(Debug, Clone, Copy, Default)]
pub struct Goal {
    /// The most generations that the call may add.
    pub generations: Option<usize>,
    /// A fitness that is good enough.
    pub fitness: Option<f64>,
}

/// Networks that evolve towards a higher fitness. A saved one resumes exactly.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Population {
    settings: Settings,
    seed: u64,
    breeder: Breeder,
    networks: Vec<Network>,
    best: Option<(Network, f64)>,
    leader: Option<(Network, f64)>,
    history: Vec<Generation>,
}

impl Population {
    /// The first generation.
    pub fn new(settings: &Settings, seed: u64) -> Result<Self> {
        settings.check()?;
        let mut breeder = match settings.method {
            Method::Neat => Breeder::Neat(Neat::new(settings, &mut generator(seed))?),
            Method::Genetic | Method::Cma => Breeder::Fixed(Box::new(Fixed::new(settings, seed)?)),
        };
        let (networks, settings) = (breeder.networks(settings), settings.clone());
        Ok(Self {
            settings,
            seed,
            breeder,
            networks,
            best: None,
            leader: None,
            history: Vec::new(),
        })
    }

    /// The networks to judge. They stay the same until [`Population::tell`].
    pub fn ask(&self) -> &[Network] {
        &self.networks
    }

    /// Takes the fitness of each network, higher being better, and breeds the next generation.
    ///
    /// A fitness that is not finite is a failure, and ranks last. If all fail, nothing changes.
    pub fn tell(&mut self, fitness: &[f64]) -> Result<Generation> {
        let (given, size) = (fitness.len(), self.networks.len());
        ensure!(given == size, Usage, "there are {size} networks, and {given} values of fitness");
        let judged = || fitness.iter().copied().enumerate().filter(|own| own.1.is_finite());
        let (champion, best) =
            judged().rev().max_by(|a, b| a.1.total_cmp(&b.1)).ok_or_else(|| {
                Error::Input("no network of this generation has a finite fitness".into())
            })?;
        let count = judged().count() as f64;
        let mean = judged().map(|own| own.1 / count).sum::<f64>().max(f64::MIN).min(best);
        let fitness: Vec<f64> =
            fitness.iter().map(|&own| if own.is_finite() { own } else { f64::MIN }).collect();
        let mut rng = self.rng();
        let species = match &mut self.breeder {
            Breeder::Neat(neat) => {
                neat.breed(&self.settings, &fitness, &mut rng);
                neat.species()
            }
            Breeder::Fixed(fixed) => fixed.breed(&fitness).map(|()| 1)?,
        };
        let next = self.breeder.networks(&self.settings);
        self.leader =
            Some((std::mem::replace(&mut self.networks, next).swap_remove(champion), best));
        if self.best.as_ref().is_none_or(|own| best >= own.1) {
            self.best.clone_from(&self.leader);
        }
        let evaluations = self.evaluations().saturating_add(size as u64);
        let generation = Generation { best, mean, species, evaluations };
        self.history.push(generation);
        Ok(generation)
    }

    fn rng(&self) -> Generator {
        generator(mix(self.seed, self.history.len() as u64))
    }

    /// Judges generations on the current pool's threads until the goal is met or the run is over,
    /// and gives the best network. `watch` sees the population after each.
    ///
    /// `fitness` is also given a seed, which is the same for all networks of a generation, so that
    /// luck does not decide between them. A generation that is cut short is judged again next time.
    pub fn evolve(
        &mut self,
        goal: Goal,
        run: &Run,
        fitness: &(dyn Fn(&Network, u64) -> f64 + Sync),
        watch: &mut dyn FnMut(&Self),
    ) -> Result<&Network> {
        for _ in 0..goal.generations.unwrap_or(usize::MAX) {
            if self.has_reached(goal) {
                break;
            }
            let seed = mix(!self.seed, self.history.len() as u64);
            let judge = |network| (!run.is_over()).then(|| fitness(network, seed));
            let judged: Vec<Option<f64>> = self.networks.par_iter().map(judge).collect();
            let Some(all) = judged.iter().copied().collect::<Option<Vec<f64>>>() else {
                self.keep_best_of(&judged);
                break;
            };
            self.tell(&all)?;
            watch(self);
        }
        self.best().map(|best| best.0).ok_or(Error::Stopped)
    }

    /// Whether some network has had the goal's fitness.
    pub fn has_reached(&self, goal: Goal) -> bool {
        self.best().zip(goal.fitness).is_some_and(|(best, enough)| best.1 >= enough)
    }

    /// Lets [`Population::best`] see a generation that was only partly judged.
    pub fn keep_best_of(&mut self, fitness: &[Option<f64>]) {
        for (network, fitness) in self.networks.iter().zip(fitness) {
            let record = self.best.as_ref().map_or(f64::MIN, |best| best.1);
            if let Some(fitness) = fitness.filter(|&own| own.is_finite() && own > record) {
                self.best = Some((network.clone(), fitness));
            }
        }
    }

    /// The network with the highest fitness ever, and that fitness; the latest among equals.
    pub fn best(&self) -> Option<(&Network, f64)> {
        self.best.as_ref().map(|best| (&best.0, best.1))
    }

    /// The same for the last generation alone. If fitness is noisy, the best ever was only lucky.
    pub fn leader(&self) -> Option<(&Network, f64)> {
        self.leader.as_ref().map(|leader| (&leader.0, leader.1))
    }

    /// Every generation that has been told.
    pub fn history(&self) -> &[Generation] {
        &self.history
    }

    /// The networks in those generations.
    pub fn evaluations(&self) -> u64 {
        self.history.last().map_or(0, |last| last.evaluations)
    }

    /// Its recipe.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Checks a population that came from a file. Its other methods are then safe.
    pub fn validate(&self) -> Result<()> {
        let (settings, size) = (&self.settings, self.networks.len());
        settings.check()?;
        let mut kept = self.best.iter().chain(&self.leader).map(|own| &own.0).chain(&self.networks);
        let is_whole = match &self.breeder {
            Breeder::Neat(neat) => neat.is_valid(settings, size),
            Breeder::Fixed(fixed) => fixed.is_valid(settings, size),
        } && kept.all(|own| {
            own.validate().is_ok()
                && (own.inputs, own.outputs) == (settings.inputs, settings.outputs)
        });
        ensure!(is_whole, Input, "the population is damaged");
        Ok(())
    }
}

impl Breeder {
    fn networks(&mut self, settings: &Settings) -> Vec<Network> {
        match self {
            Self::Neat(neat) => neat.networks(settings),
            Self::Fixed(fixed) => fixed.networks(settings),
        }
    }
}
