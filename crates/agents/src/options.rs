//! The methods, what each needs, and their settings.

use std::{fmt, str::FromStr};

use gumption_core::{Error, Result, ensure, words::choices};
use serde::{Deserialize, Serialize};

use crate::{Environment, Process, Spec};

/// Tiles lose their edge over a network beyond so many numbers in an observation.
const MOST_TILED: usize = 10;

/// A way to find a policy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Method {
    /// Exact, from known transitions.
    ValueIteration,
    /// The same.
    PolicyIteration,
    /// TD(λ) as the critic of a softmax actor.
    Td,
    /// SARSA(λ).
    Sarsa,
    /// Q-learning, with Watkins's traces if λ is above 0.
    QLearning,
    /// Double Q-learning.
    DoubleQ,
    /// Gradient TD towards the greedy policy.
    Gtd2,
    /// The same with a gradient correction, known as Greedy-GQ.
    Tdc,
    /// Q-learning with planning in a learned model.
    DynaQ,
    /// Reflexes, habits and a goal-directed model, by their reliability.
    Decider,
    /// Ant trails.
    Ants,
    /// A recurrent network that writes whole plans.
    Imitation,
    /// A deep Q-network.
    Dqn,
    /// A network of fixed shape, bred by a genetic algorithm.
    Genetic,
    /// The same, fitted by CMA-ES.
    Cma,
    /// A network whose shape evolves too.
    Neat,
}

impl Method {
    /// Each with its name, roughly the quickest first.
    pub const NAMED: [(&str, Self); 16] = [
        ("value-iteration", Self::ValueIteration),
        ("policy-iteration", Self::PolicyIteration),
        ("sarsa", Self::Sarsa),
        ("q-learning", Self::QLearning),
        ("td", Self::Td),
        ("double-q", Self::DoubleQ),
        ("gtd2", Self::Gtd2),
        ("tdc", Self::Tdc),
        ("dyna-q", Self::DynaQ),
        ("decider", Self::Decider),
        ("ants", Self::Ants),
        ("cma", Self::Cma),
        ("genetic", Self::Genetic),
        ("neat", Self::Neat),
        ("dqn", Self::Dqn),
        ("imitation", Self::Imitation),
    ];

    /// The default for an environment.
    pub fn best_for(environment: &dyn Environment) -> Self {
        match environment.spec() {
            _ if environment.process().is_some() => Self::ValueIteration,
            spec if spec.actions.is_empty() || !spec.controls.is_empty() => Self::Cma,
            spec if spec.states().is_some() => Self::QLearning,
            spec if spec.axes.len() <= MOST_TILED => Self::Td,
            _ => Self::Dqn,
        }
    }

    /// Those that are worth comparing on an environment. Networks have nothing to add to a table.
    pub fn all_for(environment: &dyn Environment) -> Vec<Self> {
        let is_small = environment.spec().states().is_some();
        let is_worthy = |own: &Self| !(is_small && own.is_network());
        let all = Self::NAMED.into_iter().map(|own| own.1);
        all.filter(|own| own.check(environment).is_ok()).filter(is_worthy).collect()
    }

    /// Whether it works from known transitions, and not from trials.
    pub fn needs_transitions(self) -> bool {
        matches!(self, Self::ValueIteration | Self::PolicyIteration | Self::Imitation)
    }

    pub(crate) fn is_evolution(self) -> bool {
        matches!(self, Self::Genetic | Self::Cma | Self::Neat)
    }

    pub(crate) fn is_network(self) -> bool {
        self.is_evolution() || matches!(self, Self::Dqn | Self::Imitation)
    }

    /// Says what an environment lacks for it.
    pub fn check(self, environment: &dyn Environment) -> Result<()> {
        let (spec, process) = (environment.spec(), environment.process());
        let lack = match self {
            _ if self.is_evolution() => None,
            _ if spec.actions.is_empty() => Some("a list of actions to choose from"),
            _ if self.needs_transitions() && process.is_none() => Some("known transitions"),
            Self::DynaQ | Self::Decider | Self::Ants if spec.states().is_none() => {
                Some("states that can be counted")
            }
            Self::Ants | Self::Imitation
                if process.is_some_and(|own| !Process::is_deterministic(own) || !own.can_end()) =>
            {
                Some("a goal, and actions with one outcome each")
            }
            _ => None,
        };
        lack.map_or(Ok(()), |lack| {
            Err(Error::Unsupported(format!(
                "{self} needs {lack}, and {} has none\nhelp: try {}",
                spec.name,
                Self::best_for(environment)
            )))
        })
    }

    /// The steps that it takes if the user does not say.
    pub(crate) fn steps(self, spec: &Spec, is_quick: bool) -> u64 {
        let pairs = spec.states().map(|own| own as u64 * spec.actions.len() as u64);
        let (by_table, plenty) = if is_quick { (1000, 10) } else { (200, 1) };
        match (self, pairs) {
            (Self::Imitation, _) => 2500,
            (Self::Dqn, _) => 150_000,
            _ if self.is_evolution() => 1_000_000 * plenty,
            (Self::DynaQ | Self::Decider, Some(pairs)) => {
                (by_table / 10 * pairs).clamp(100_000, 1_000_000 * plenty)
            }
            (_, Some(pairs)) => (by_table * pairs).clamp(200_000 * plenty, 5_000_000 * plenty),
            (_, None) => 500_000 * plenty.min(4),
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMED.iter().find(|own| own.1 == *self).map_or("", |own| own.0))
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let plain = |own: &str| own.to_lowercase().replace(['-', '_', ' '], "");
        let found = Self::NAMED.into_iter().find(|own| plain(own.0) == plain(name));
        found.map(|own| own.1).ok_or_else(|| {
            let help = choices(name, &Self::NAMED.map(|own| own.0));
            Error::Usage(format!("there is no method `{name}`\n{help}"))
        })
    }
}

impl From<Method> for String {
    fn from(method: Method) -> Self {
        method.to_string()
    }
}

impl TryFrom<String> for Method {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

/// How to train. What is left out is chosen to suit the method and the environment.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The method.
    pub method: Option<Method>,
    /// The most steps in the environment; for imitation, the steps of gradient descent.
    pub steps: Option<u64>,
    /// The fresh episodes that score the result; by default 100.
    pub episodes: Option<u32>,
    /// How many times the policy is tested on the way; by default about 45.
    pub checks: Option<u32>,
    /// The mean reward at which to stop, in place of the environment's own.
    pub target: Option<f64>,
    /// Whether to take all the steps even when the target is reached.
    pub keep_going: bool,
    /// γ.
    pub discount: Option<f64>,
    /// The first learning rate, α. It falls to nothing by the last step.
    pub rate: Option<f32>,
    /// The first chance of a random action, ε. It falls too.
    pub exploration: Option<f32>,
    /// How slowly traces fade, λ.
    pub lambda: Option<f32>,
    /// The number of tilings.
    pub tilings: Option<u32>,
    /// The tiles along each range.
    pub tiles: Option<u32>,
    /// The backups in the learned model after each step, for Dyna-Q and the decider.
    pub planning: Option<u32>,
    /// The widths of a network's hidden layers.
    pub hidden: Option<Vec<usize>>,
    /// The networks in a generation.
    pub population: Option<usize>,
    /// Whether an evolved network remembers earlier steps.
    pub recurrent: bool,
    /// Whether an evolved network learns from reward during each episode.
    pub plastic: bool,
    /// For the decider, states and their inborn actions, by name or number.
    pub reflexes: Vec<(String, String)>,
}

impl Options {
    /// Rejects values that are out of range.
    pub(crate) fn check(&self) -> Result<()> {
        let shares = [
            ("discount", self.discount),
            ("rate", self.rate.map(Into::into)),
            ("exploration", self.exploration.map(Into::into)),
            ("lambda", self.lambda.map(Into::into)),
        ];
        for (name, share) in shares {
            let is_share = share.is_none_or(|own| (0.0..=1.0).contains(&own));
            ensure!(is_share, Usage, "the {name} must be from 0 to 1");
        }
        ensure!(self.rate != Some(0.0), Usage, "the rate must be above 0");
        ensure!(self.steps != Some(0), Usage, "there must be at least 1 step");
        for (name, count) in [("episodes", self.episodes), ("checks", self.checks)] {
            let is_sane = count.is_none_or(|own| (1..=10_000_000).contains(&own));
            ensure!(is_sane, Usage, "there may be 1 to 10,000,000 {name}");
        }
        ensure!(self.planning <= Some(10_000), Usage, "planning may take 10,000 backups a step");
        ensure!(self.target.is_none_or(f64::is_finite), Usage, "the target must be a number");
        Ok(())
    }

    /// The first setting that is given and means nothing to any of the methods.
    pub(crate) fn check_use(&self, methods: &[Method]) -> Result<()> {
        use Method::*;
        let (linear, evolved) =
            (&[Td, Sarsa, QLearning, DoubleQ, Gtd2, Tdc][..], &[Genetic, Cma, Neat][..]);
        let uses = [
            ("rate", self.rate.is_some(), [linear, &[Decider, Ants, Dqn, Imitation]]),
            (
                "exploration",
                self.exploration.is_some(),
                [&linear[1..], &[DynaQ, Decider, Ants, Dqn]],
            ),
            ("lambda", self.lambda.is_some(), [&linear[..3], &[]]),
            ("tilings", self.tilings.is_some(), [linear, &[]]),
            ("tiles", self.tiles.is_some(), [linear, &[]]),
            ("planning", self.planning.is_some(), [&[DynaQ, Decider], &[]]),
            ("hidden", self.hidden.is_some(), [&evolved[..2], &[Dqn, Imitation]]),
            ("population", self.population.is_some(), [evolved, &[]]),
            ("recurrent", self.recurrent, [evolved, &[]]),
            ("plastic", self.plastic, [evolved, &[]]),
            ("reflex", !self.reflexes.is_empty(), [&[Decider], &[]]),
        ];
        for (name, _, users) in uses.into_iter().filter(|own| own.1) {
            let users = users.concat();
            let names = Vec::from_iter(users.iter().map(Method::to_string)).join(", ");
            let is_used = methods.iter().any(|own| users.contains(own));
            ensure!(is_used, Usage, "the setting `{name}` is only for the methods {names}");
        }
        Ok(())
    }

    pub(crate) fn discount_in(&self, spec: &Spec) -> f64 {
        self.discount.unwrap_or(spec.discount)
    }
}
