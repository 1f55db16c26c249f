//! The methods, and what a search may be told beforehand.

use std::{fmt, str::FromStr};

use gumption_core::{Error, Result, ensure, words::choices};
use serde::{Deserialize, Serialize};

use crate::{Space, space::Kind};

/// Up to this budget, trials are taken to be costly enough to pay for a model of them.
const MOST_COSTLY_TRIALS: u64 = 300;
const WIDEST_MODELLED: usize = 60;
/// Beyond this width a full covariance takes too many trials to learn.
const WIDEST_COVARIANCE: usize = 300;
const MOST_POPULATION: usize = 1_000_000;

/// A way to search.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Method {
    /// Whichever suits the space, the objectives and the budget.
    #[default]
    Auto,
    /// A Gaussian process and expected improvement, for a few hundred costly trials.
    Surrogate,
    /// CMA-ES, restarted with ever larger populations.
    CmaEs,
    /// The same with a diagonal covariance, whose cost is linear in the width.
    DiagonalCmaEs,
    /// A genetic algorithm whose rates adapt to fitness.
    Genetic,
    /// NSGA-II, for several objectives.
    Nsga2,
    /// The cross-entropy method.
    CrossEntropy,
    /// Simulated annealing.
    Annealing,
    /// A particle swarm.
    Swarm,
    /// An ant colony.
    Ants,
    /// MAP-Elites: the best candidate for each kind of behaviour.
    MapElites,
    /// Random points, which any method should beat.
    Random,
}

const NAMES: [(Method, &str); 12] = [
    (Method::Auto, "auto"),
    (Method::Surrogate, "surrogate"),
    (Method::CmaEs, "cma-es"),
    (Method::DiagonalCmaEs, "diagonal-cma-es"),
    (Method::Genetic, "genetic"),
    (Method::Nsga2, "nsga2"),
    (Method::CrossEntropy, "cross-entropy"),
    (Method::Annealing, "annealing"),
    (Method::Swarm, "swarm"),
    (Method::Ants, "ants"),
    (Method::MapElites, "map-elites"),
    (Method::Random, "random"),
];

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(NAMES[*self as usize].1)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let wanted = plain(text);
        let wanted = match wanted.as_str() {
            "ga" => "genetic",
            "cma" => "cmaes",
            "nsgaii" => "nsga2",
            "cem" => "crossentropy",
            "pso" => "swarm",
            "aco" => "ants",
            other => other,
        };
        NAMES.iter().find(|own| plain(own.1) == wanted).map(|own| own.0).ok_or_else(|| {
            let help = choices(text, &NAMES.map(|own| own.1));
            Error::Usage(format!("there is no method `{text}`\n{help}"))
        })
    }
}

impl TryFrom<String> for Method {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}

/// One axis of an archive. Behaviour beyond an end counts as that end.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// Into how many equal parts it is cut.
    pub cells: u32,
}

impl Axis {
    /// The part that holds `value`.
    pub fn cell(&self, value: f64) -> u32 {
        let place = (value - self.low) / (self.high - self.low) * f64::from(self.cells);
        (place as u32).min(self.cells - 1)
    }
}

/// How to search. Every field has a default.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The method.
    pub method: Method,
    /// The seed of every random choice.
    pub seed: u64,
    /// How many losses a score has.
    pub objectives: usize,
    /// About how many trials there will be. It guides the choice of method and its pace, and stops nothing.
    pub budget: Option<u64>,
    /// How many trials are proposed together, and so can be out at once.
    pub population: Option<usize>,
    /// A point to begin from. It is the first trial.
    pub start: Option<Vec<f64>>,
    /// For CMA-ES, the first steps' spread as a share of each range.
    pub step: f64,
    /// The axes of an archive of the best candidate for each kind of behaviour.
    pub axes: Vec<Axis>,
    /// For ants on a space of one permutation: the distance from each item to each, row by row.
    pub distances: Vec<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            seed: 0,
            objectives: 1,
            budget: None,
            population: None,
            start: None,
            step: 0.2,
            axes: Vec::new(),
            distances: Vec::new(),
        }
    }
}

impl Settings {
    /// The method that will be used, and why it was chosen if the choice was left open.
    pub fn choice(&self, space: &Space) -> (Method, Option<&'static str>) {
        let all = |test: fn(Kind) -> bool| space.genes.iter().all(|gene| test(gene.kind));
        let is_numeric = all(|kind| !matches!(kind, Kind::Category | Kind::Place));
        let (method, reason) = match self.method {
            Method::Auto if !self.axes.is_empty() => (Method::MapElites, "there are behaviours"),
            Method::Auto if self.is_costly(space) && space.orders.is_empty() => {
                (Method::Surrogate, "there are few trials")
            }
            Method::Auto if self.objectives > 1 => (Method::Nsga2, "there are several objectives"),
            Method::Auto if is_numeric && space.width() > WIDEST_COVARIANCE => {
                (Method::DiagonalCmaEs, "there are many variables, and all are numbers")
            }
            Method::Auto if is_numeric => (Method::CmaEs, "all the variables are numbers"),
            Method::Auto if all(|kind| kind == Kind::Place) => {
                (Method::Annealing, "only an order is sought")
            }
            Method::Auto => (Method::Genetic, "some variables are not numbers"),
            given => return (given, None),
        };
        (method, Some(reason))
    }

    fn is_costly(&self, space: &Space) -> bool {
        self.budget.is_some_and(|own| own <= MOST_COSTLY_TRIALS) && space.width() <= WIDEST_MODELLED
    }

    /// The methods that are worth comparing on a space.
    pub fn rivals(&self, space: &Space) -> Vec<Method> {
        let suits = |&method: &Method| match method {
            Method::Auto => false,
            Method::Surrogate => self.is_costly(space),
            Method::Nsga2 if self.objectives == 1 => false,
            Method::CmaEs if space.width() > WIDEST_COVARIANCE => false,
            _ => Self { method, ..self.clone() }.check(space).is_ok(),
        };
        NAMES.iter().map(|own| own.0).filter(suits).collect()
    }

    pub(crate) fn check(&self, space: &Space) -> Result<()> {
        let method = self.choice(space).0;
        ensure!((1..=100).contains(&self.objectives), Usage, "there must be 1 to 100 objectives");
        ensure!(
            self.objectives == 1
                || matches!(method, Method::Nsga2 | Method::Surrogate | Method::Random),
            Usage,
            "{method} takes one objective\nhelp: choose nsga2 or surrogate"
        );
        let least = match method {
            Method::Surrogate | Method::Annealing | Method::MapElites | Method::Random => 1,
            _ => 4,
        };
        ensure!(
            self.population.is_none_or(|own| (least..=MOST_POPULATION).contains(&own)),
            Usage,
            "the population of {method} must be {least} to {MOST_POPULATION}"
        );
        ensure!(
            self.start.as_ref().is_none_or(|start| space.contains(start)),
            Usage,
            "the start is not a point of the space"
        );
        ensure!(self.step > 0.0 && self.step <= 1e3, Usage, "the step must be above 0, up to 1000");
        ensure!(
            method != Method::MapElites || !self.axes.is_empty(),
            Usage,
            "map-elites needs at least one behaviour"
        );
        ensure!(
            self.axes.is_empty() || self.objectives == 1,
            Usage,
            "an archive of behaviours takes one objective"
        );
        for Axis { low, high, cells } in &self.axes {
            let is_sound = low < high && (high - low).is_finite() && *cells > 0;
            ensure!(is_sound, Usage, "a behaviour needs a range from low to high, and some cells");
        }
        let is_one_order = matches!(&space.orders[..], [only] if only.len() == space.width());
        ensure!(
            self.distances.is_empty()
                || (is_one_order
                    && self.distances.len() == space.width().pow(2)
                    && self.distances.iter().all(|own| own.is_finite())),
            Usage,
            "distances need a space of one permutation, and a number for each pair of its items"
        );
        Ok(())
    }
}
