//! The methods. Each proposes a generation of points, and then learns from their scores.

mod annealing;
mod ants;
mod cma;
mod cross_entropy;
mod genetic;
mod map_elites;
mod nsga;
mod process;
mod shape;
mod surrogate;
mod swarm;
mod trails;

use gumption_core::{Result, check_memory, random::Generator};
use serde::{Deserialize, Serialize};

use crate::{Method, Scored, Settings, Space, record::Record};

type Points = Vec<Vec<f64>>;

/// What a method may know of its search.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub space: &'a Space,
    pub settings: &'a Settings,
    pub record: &'a Record,
    /// How many trials have been learned from, or are being.
    pub trials: u64,
}

impl Context<'_> {
    /// The size of a generation: the user's, or else `most` unless the budget is too small for it.
    fn population(&self, most: usize) -> usize {
        let fitting = |budget: u64| ((budget as f64).sqrt() as usize).max(4).min(most);
        self.settings.population.unwrap_or_else(|| self.settings.budget.map_or(most, fitting))
    }

    /// Points from all over the space. The very first is the user's start.
    fn scatter(&self, count: usize, rng: &mut Generator) -> Points {
        let mut points = self.space.spread(count, rng);
        if let (Some(start), 0) = (&self.settings.start, self.trials) {
            points[0].clone_from(start);
        }
        points
    }
}

trait Strategy {
    /// No points mean that there is nothing new to try.
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points;

    /// Takes the generation, in the order in which it was proposed.
    fn learn(&mut self, context: Context, scored: Vec<Scored>, rng: &mut Generator);

    /// Whether a state that was read from bytes is safe to use. `is_sound` checks one trial.
    fn is_sound(&self, space: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool;
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Random;

impl Strategy for Random {
    fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
        context.scatter(context.population(64), rng)
    }

    fn learn(&mut self, _: Context, _: Vec<Scored>, _: &mut Generator) {}

    fn is_sound(&self, _: &Space, _: &dyn Fn(&Scored) -> bool) -> bool {
        true
    }
}

macro_rules! state {
    ($($name:ident($strategy:ty),)+) => {
        /// All that a method remembers.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        pub enum State {
            $($name($strategy),)+
        }

        impl State {
            pub fn propose(&mut self, context: Context, rng: &mut Generator) -> Points {
                match self { $(Self::$name(own) => own.propose(context, rng),)+ }
            }

            pub fn learn(&mut self, context: Context, scored: Vec<Scored>, rng: &mut Generator) {
                match self { $(Self::$name(own) => own.learn(context, scored, rng),)+ }
            }

            pub fn is_sound(&self, space: &Space, is_sound: &dyn Fn(&Scored) -> bool) -> bool {
                match self { $(Self::$name(own) => own.is_sound(space, is_sound),)+ }
            }
        }
    };
}

state! {
    Annealing(annealing::Annealing),
    Ants(ants::Ants),
    Cma(Box<cma::Cma>),
    CrossEntropy(cross_entropy::CrossEntropy),
    Genetic(genetic::Genetic),
    MapElites(map_elites::MapElites),
    Nsga(nsga::Nsga),
    Random(Random),
    Surrogate(surrogate::Surrogate),
    Swarm(swarm::Swarm),
}

impl State {
    pub fn new(space: &Space, settings: &Settings) -> Result<Self> {
        let (method, width) = (settings.choice(space).0, space.width() as f64);
        let model = match method {
            Method::CmaEs => 3.0 * width * width,
            Method::Ants | Method::CrossEntropy => 2.0 * trails::Trails::size(space) as f64,
            _ => 0.0,
        };
        let points = 5.0 * width * settings.population.unwrap_or(100) as f64;
        check_memory(&method.to_string(), 8.0 * (model + points))?;
        Ok(match method {
            Method::Annealing => Self::Annealing(Default::default()),
            Method::Ants => Self::Ants(ants::Ants::new(space)),
            Method::CmaEs | Method::DiagonalCmaEs => {
                Self::Cma(Box::new(cma::Cma::new(space, settings, method == Method::CmaEs)))
            }
            Method::CrossEntropy => Self::CrossEntropy(cross_entropy::CrossEntropy::new(space)),
            Method::Auto | Method::Genetic => Self::Genetic(Default::default()),
            Method::MapElites => Self::MapElites(Default::default()),
            Method::Nsga2 => Self::Nsga(Default::default()),
            Method::Random => Self::Random(Random),
            Method::Surrogate => Self::Surrogate(surrogate::Surrogate::new(space)),
            Method::Swarm => Self::Swarm(Default::default()),
        })
    }
}

/// Keeps the best `room` distinct points, the best first. Of equals the newer wins, so that a plateau is crossed.
fn keep_best(members: &mut Vec<Scored>, room: usize) {
    members.sort_by(|a, b| a.score.rank(&b.score).then(b.id.cmp(&a.id)));
    members.dedup_by(|a, b| a.point == b.point);
    members.truncate(room);
}
