//! The learners, and what they share.

mod actor_critic;
mod ants;
mod control;
mod dqn;
mod dyna;
mod evolved;
mod gradient;
pub(crate) mod imitation;
pub(crate) mod model;

use gumption_core::{
    Result,
    random::{Generator, Rng},
};

use crate::{
    Method, Options,
    decider::Decider,
    policy::Brain,
    session::Session,
    tiles::{Coder, Tiling},
};

/// A method that learns from trials.
pub(crate) trait Learner {
    /// Learns from an episode, or from a generation of them.
    fn practise(&mut self, session: &mut Session) -> Result<()>;

    /// What it would now do without exploring.
    fn brain(&self) -> Result<Brain>;
}

/// The learner for a method that does not need the transitions.
pub(crate) fn learner(
    method: Method,
    session: &mut Session,
    options: &Options,
) -> Result<Box<dyn Learner>> {
    Ok(match method {
        Method::Td => {
            Box::new(actor_critic::ActorCritic::new(Linear::new(method, session, options)?)?)
        }
        Method::DoubleQ => Box::new(control::DoubleQ::new(Linear::new(method, session, options)?)?),
        Method::Gtd2 | Method::Tdc => {
            Box::new(gradient::GreedyGradient::new(Linear::new(method, session, options)?)?)
        }
        Method::DynaQ => Box::new(dyna::Dyna::new(session.spec(), options)?),
        Method::Decider => Box::new(Decider::new(session.environment, options)?),
        Method::Ants => Box::new(ants::Colony::new(session.spec(), options)?),
        Method::Dqn => Box::new(dqn::Dqn::new(session, options)?),
        _ if method.is_evolution() => Box::new(evolved::Evolution::new(method, session, options)?),
        _ => Box::new(control::Control::new(Linear::new(method, session, options)?)?),
    })
}

/// The settings of a method whose values are sums over cells: a table, or tiles.
struct Linear {
    method: Method,
    coder: Coder,
    actions: usize,
    discount: f32,
    lambda: f32,
    /// For each cell.
    rate: f32,
    exploration: f32,
}

impl Linear {
    fn new(method: Method, session: &mut Session, options: &Options) -> Result<Self> {
        let (extents, spec) = (session.survey()?, session.spec());
        let is_table = spec.states().is_some();
        let (tilings, tiles) = match spec.axes.len() {
            _ if is_table => (1, 1),
            ..=4 => (16, 8),
            _ => (32, 12),
        };
        let tilings = options.tilings.unwrap_or(tilings);
        let (rate, exploration, lambda) = match (method, is_table) {
            (Method::Td, _) => (0.2, 0.0, 0.8),
            (Method::Sarsa, true) => (0.3, 0.3, 0.5),
            (Method::QLearning, true) | (Method::DoubleQ, true) => (0.5, 1.0, 0.0),
            (_, true) => (0.3, 1.0, 0.0),
            (Method::Sarsa | Method::QLearning, false) => (0.3, 0.05, 0.9),
            (_, false) => (0.4, 0.1, 0.0),
        };
        Ok(Self {
            method,
            coder: Tiling { extents, tilings, tiles: options.tiles.unwrap_or(tiles) }.try_into()?,
            actions: spec.actions.len(),
            discount: options.discount_in(spec) as f32,
            lambda: options.lambda.unwrap_or(lambda),
            rate: options.rate.unwrap_or(rate) / tilings as f32,
            exploration: options.exploration.unwrap_or(exploration),
        })
    }

    /// The rate and the exploration for an episode.
    fn pace(&self, session: &Session) -> (f32, f32) {
        let left = session.left();
        (self.rate * left * left, self.exploration * left * left)
    }

    fn brain(&self, weights: Vec<f32>) -> Result<Brain> {
        Ok(Brain::Linear { coder: self.coder.clone(), weights })
    }
}

/// The first of the highest.
#[inline]
pub(crate) fn greedy<T: PartialOrd + Copy>(values: &[T]) -> usize {
    let better = |best: (usize, T), own: (usize, T)| if own.1 > best.1 { own } else { best };
    values.iter().copied().enumerate().reduce(better).map_or(0, |own| own.0)
}

/// Any action with the chance `exploration`, and otherwise any of the best.
#[inline]
pub(crate) fn explore<T: PartialOrd + Copy>(
    values: &[T],
    exploration: f32,
    rng: &mut Generator,
) -> usize {
    if rng.random::<f32>() < exploration {
        return rng.random_range(0..values.len() as u32) as usize;
    }
    let best = greedy(values);
    let mut equals = (best..values.len()).filter(|&own| values[own] == values[best]);
    match equals.clone().count() {
        0 | 1 => best,
        count => equals.nth(rng.random_range(0..count as u32) as usize).unwrap_or(best),
    }
}
