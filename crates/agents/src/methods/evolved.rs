//! Neuroevolution: a network's fitness is the reward that it collects.
//!
//! A generation shares its episodes' seeds, so that luck does not decide between its networks.
//! Its best few then live some more episodes, and the best of those stands for it.

use gumption_core::{Result, random::Rng};
use gumption_neuro::{Activation, Network, Population, Settings};

use super::Learner;
use crate::{Actor, Memory, Method, Options, inputs::Scale, policy::Brain, session::Session};

/// The episodes of each network.
const LIVES: usize = 2;
const FINALISTS: usize = 3;
const FINALS: usize = 3;

pub struct Evolution {
    scale: Scale,
    population: Population,
    champion: Network,
}

impl Evolution {
    pub fn new(method: Method, session: &mut Session, options: &Options) -> Result<Self> {
        let (extents, spec) = (session.survey()?, session.spec());
        let (scale, steers) = (Scale::new(spec, extents)?, !spec.controls.is_empty());
        let outputs = if steers { spec.controls.len() } else { spec.actions.len() };
        let usual = Settings::new(method.to_string().parse()?, scale.width(), outputs);
        let hidden = options.hidden.clone().filter(|_| method != Method::Neat);
        let settings = Settings {
            population: options.population,
            hidden: hidden.unwrap_or_else(|| usual.hidden.clone()),
            recurrent: options.recurrent,
            plastic: options.plastic,
            output: if steers { Activation::Tanh } else { Activation::Linear },
            ..usual
        };
        let population = Population::new(&settings, session.run.seed())?;
        Ok(Self { scale, champion: population.ask()[0].clone(), population })
    }

    fn brain_of(&self, network: &Network) -> Brain {
        Brain::Evolved { scale: self.scale.clone(), network: network.clone() }
    }

    /// The total reward over episodes with these seeds, unless the steps run out.
    fn judge(
        &self,
        network: &Network,
        seeds: &[u64],
        session: &mut Session,
    ) -> Result<Option<f64>> {
        let (brain, mut total) = (self.brain_of(network), 0.0);
        let mut actor = Actor::of(&brain, session.spec(), Memory::default())?;
        for &seed in seeds {
            if session.is_spent() {
                return Ok(None);
            }
            session.reset_with(seed)?;
            total += actor.live(session, |_, _, _, _| ())?;
        }
        Ok(Some(total).filter(|_| !session.is_spent()))
    }
}

impl Learner for Evolution {
    fn practise(&mut self, session: &mut Session) -> Result<()> {
        let (seeds, finals): ([u64; LIVES], [u64; FINALS]) =
            (session.rng.random(), session.rng.random());
        let (networks, mut fitness, mut record) = (self.population.ask(), Vec::new(), f64::MIN);
        for network in networks {
            let Some(own) = self.judge(network, &seeds, session)? else { return Ok(()) };
            if own > record && self.population.evaluations() == 0 {
                (self.champion, record) = (network.clone(), own);
            }
            fitness.push(own);
        }
        let (mut ranking, mut best) = (Vec::from_iter(0..fitness.len()), (f64::MIN, 0));
        ranking.sort_by(|&a, &b| fitness[b].total_cmp(&fitness[a]));
        for &at in ranking.iter().take(FINALISTS) {
            let Some(own) = self.judge(&networks[at], &finals, session)? else { return Ok(()) };
            best = if own + fitness[at] > best.0 { (own + fitness[at], at) } else { best };
        }
        self.champion = networks[best.1].clone();
        self.population.tell(&fitness).map(drop)
    }

    fn brain(&self) -> Result<Brain> {
        Ok(self.brain_of(&self.champion))
    }
}
