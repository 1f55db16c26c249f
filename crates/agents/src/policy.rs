//! What training leaves behind, and its file.

use gumption_core::Result;
use gumption_model::{file, packed};
use gumption_neural::Network;
use serde::{Deserialize, Serialize};

use crate::{
    Environment, Method, Simulation, Spec, World, decider::Verdict, inputs::Scale, tiles::Coder,
};

/// What [`file::kind_of`] says of a policy's file.
pub const KIND: &str = "policy";

/// How an observation becomes an action.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Brain {
    /// A score for each state and action.
    Table(#[serde(with = "packed")] Vec<f64>),
    /// A weight for each cell and action.
    Linear {
        coder: Coder,
        #[serde(with = "packed")]
        weights: Vec<f32>,
    },
    Decider {
        verdicts: Vec<Verdict>,
        #[serde(with = "packed")]
        values: Vec<f64>,
    },
    Deep {
        scale: Scale,
        network: Network,
    },
    /// It sees the start and its own actions.
    Plans {
        scale: Scale,
        network: Network,
    },
    Evolved {
        scale: Scale,
        network: gumption_neuro::Network,
    },
}

impl Brain {
    /// Whether its numbers are small enough to add up. Those of a learner that diverged are not.
    pub fn is_finite(&self) -> bool {
        let are_finite =
            |weights: &[f32]| weights.iter().fold(true, |all, own| all & (own.abs() < 1e30));
        match self {
            Self::Table(values) | Self::Decider { values, .. } => {
                values.iter().all(|own| own.abs() < 1e30)
            }
            Self::Linear { weights, .. } => are_finite(weights),
            Self::Deep { network, .. } | Self::Plans { network, .. } => {
                network.weights().values().all(|own| are_finite(&own.1))
            }
            Self::Evolved { network, .. } => network.validate().is_ok(),
        }
    }

    fn fits(&self, spec: &Spec) -> bool {
        let (actions, states) = (spec.actions.len(), spec.states());
        let is_table =
            |values: &[f64]| actions > 0 && states.map(|own| own * actions) == Some(values.len());
        match self {
            Self::Table(values) => is_table(values),
            Self::Linear { coder, weights } => {
                let has_axes = coder.tiling.extents.len() == spec.axes.len();
                has_axes && actions > 0 && weights.len() == coder.size * actions
            }
            Self::Decider { verdicts, values } => {
                let are_actions =
                    |own: &Verdict| own.wishes.iter().all(|&own| own < Some(actions as u32));
                is_table(values)
                    && states == Some(verdicts.len())
                    && verdicts.iter().all(are_actions)
            }
            Self::Deep { scale, network } => {
                scale.fits(spec)
                    && (network.inputs(), network.outputs()) == (scale.width(), actions)
            }
            Self::Plans { scale, network } => {
                let (input, length) = (&network.architecture().input, network.output()[0]);
                let has_shape = *input == [length, scale.width() + actions]
                    && network.output() == [length, actions + 1];
                scale.fits(spec) && actions > 0 && has_shape
            }
            Self::Evolved { scale, network } => {
                let outputs = if spec.controls.is_empty() { actions } else { spec.controls.len() };
                scale.fits(spec)
                    && (network.inputs(), network.outputs()) == (scale.width(), outputs)
            }
        }
    }
}

/// A way to act, and the environment that it is for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub(crate) world: World,
    pub(crate) spec: Spec,
    pub(crate) method: Method,
    pub(crate) brain: Brain,
}

impl Policy {
    /// The recipe of its environment.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// What it sees and does.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// How it was found.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Whether its next action depends on more than its present observation.
    pub fn has_memory(&self) -> bool {
        matches!(self.brain, Brain::Plans { .. } | Brain::Evolved { .. })
    }

    /// Its own environment, with the horizon that it was trained for.
    pub fn open(&self) -> Result<Simulation> {
        let simulation = self.world.open()?.with_horizon(Some(self.spec.horizon));
        self.spec.check_fits(simulation.spec()).map(|()| simulation)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(KIND, self)
    }

    /// Reads them back. Damage of any kind is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let policy: Self = file::unseal_as(KIND, bytes)?;
        policy.spec.check().map_err(|cause| file::damaged(&cause.to_string()))?;
        file::intact(policy.brain.is_finite(), "its weights are not sound")?;
        file::intact(policy.brain.fits(&policy.spec), "its weights do not fit its environment")?;
        Ok(policy)
    }
}
