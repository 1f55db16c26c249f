//! What kind of network is evolved, and by which method.

use gumption_core::{Error, Result, ensure, words};
use serde::{Deserialize, Serialize};

use crate::network::{Activation, MOST_INPUTS};

/// How networks are bred.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// NEAT: the shape grows with the weights, from no hidden neurons.
    Neat,
    /// A fixed shape, whose weights a genetic algorithm breeds.
    Genetic,
    /// A fixed shape, whose weights CMA-ES fits. It needs the fewest evaluations on small networks.
    Cma,
}

impl Method {
    /// Each with its name.
    pub const NAMED: [(&str, Self); 3] =
        [("neat", Self::Neat), ("genetic", Self::Genetic), ("cma", Self::Cma)];
}

fn named<T: Copy>(kind: &str, name: &str, all: &[(&str, T)]) -> Result<T> {
    all.iter().find(|own| own.0.eq_ignore_ascii_case(name)).map(|own| own.1).ok_or_else(|| {
        let names: Vec<&str> = all.iter().map(|own| own.0).collect();
        Error::Usage(format!("there is no {kind} `{name}`\n{}", words::choices(name, &names)))
    })
}

impl std::str::FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named("method", name, &Self::NAMED)
    }
}

impl std::str::FromStr for Activation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named("activation", name, &Self::NAMED)
    }
}

/// The recipe for a [`Population`](crate::Population). Inputs of about unit size work best.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// How many numbers a network takes.
    pub inputs: usize,
    /// How many it gives.
    pub outputs: usize,
    /// How networks are bred.
    pub method: Method,
    /// The networks in a generation, or the method's own choice.
    pub population: Option<usize>,
    /// The widths of a fixed shape's hidden layers. NEAT takes none.
    pub hidden: Vec<usize>,
    /// Whether neurons may read the step before.
    pub recurrent: bool,
    /// Whether weights change with reward during life, by [`Network::learn`](crate::Network::learn).
    pub plastic: bool,
    /// That of the hidden neurons.
    pub activation: Activation,
    /// That of the outputs.
    pub output: Activation,
}

impl Settings {
    /// Feed-forward networks with tanh neurons and linear outputs. A fixed shape has eight hidden.
    pub fn new(method: Method, inputs: usize, outputs: usize) -> Self {
        Self {
            inputs,
            outputs,
            method,
            population: None,
            hidden: if method == Method::Neat { Vec::new() } else { vec![8] },
            recurrent: false,
            plastic: false,
            activation: Activation::Tanh,
            output: Activation::Linear,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        const MOST: usize = MOST_INPUTS;
        ensure!(self.inputs <= MOST, Usage, "a network takes at most {MOST} inputs");
        ensure!((1..=MOST).contains(&self.outputs), Usage, "a network gives 1 to {MOST} outputs");
        let is_layered =
            self.hidden.len() <= 100 && self.hidden.iter().all(|own| (1..=MOST).contains(own));
        ensure!(is_layered, Usage, "there may be 100 hidden layers, each of 1 to {MOST} neurons");
        let is_sized = self.population.is_none_or(|size| (4..=MOST).contains(&size));
        ensure!(is_sized, Usage, "the population must be 4 to {MOST}");
        ensure!(
            self.method != Method::Neat || self.hidden.is_empty(),
            Usage,
            "NEAT grows its own hidden neurons\nhelp: a fixed shape is for `genetic` and `cma`"
        );
        Ok(())
    }
}
