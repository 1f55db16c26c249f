//! What an environment shows and accepts.

use gumption_core::{Result, ensure};
use serde::{Deserialize, Serialize};

/// Levels are passed as `f32`, which holds whole numbers up to this.
pub(crate) const MOST_LEVELS: usize = 1 << 24;

/// The values that one number of an observation can take.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// A whole number below this, which stands for a category.
    Levels(u32),
    /// Any number between two limits. One beyond ±1e30 is no limit.
    Range(f32, f32),
}

impl Extent {
    /// Any number at all.
    pub const UNBOUNDED: Self = Self::Range(f32::MIN, f32::MAX);

    /// The numbers within `reach` of zero.
    pub fn within(reach: f64) -> Self {
        Self::Range(-reach as f32, reach as f32)
    }

    pub(crate) fn is_bounded(self) -> bool {
        !matches!(self, Self::Range(low, high) if low < -1e30 || high > 1e30)
    }

    pub(crate) fn is_sound(self) -> bool {
        match self {
            Self::Levels(count) => (1..=MOST_LEVELS).contains(&(count as usize)),
            Self::Range(low, high) => low <= high,
        }
    }
}

/// The observations, actions and aims of an environment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// What the environment is called.
    pub name: String,
    /// The name and extent of each number in an observation.
    pub axes: Vec<(String, Extent)>,
    /// If the observation is one number made of several, such as a row and a column, their counts.
    #[serde(default)]
    pub digits: Vec<u32>,
    /// The names of the actions. There may be none if there are controls.
    pub actions: Vec<String>,
    /// The limits of each continuous control, if the environment can be steered.
    #[serde(default)]
    pub controls: Vec<[f32; 2]>,
    /// If some states forbid some actions: for each state and action, the one that is taken.
    #[serde(default)]
    pub substitutes: Vec<u32>,
    /// An episode is truncated after so many steps.
    pub horizon: u32,
    /// What a reward is worth for each step that it lies ahead, unless the user says otherwise.
    pub discount: f64,
    /// The mean reward of an episode at which the task counts as solved.
    pub target: Option<f64>,
}

impl Spec {
    /// One with a discount of 0.99 and no target.
    pub fn new(name: &str, axes: &[(&str, Extent)], actions: &[&str], horizon: u32) -> Self {
        Self {
            name: name.into(),
            axes: axes.iter().map(|&(name, extent)| (name.into(), extent)).collect(),
            digits: Vec::new(),
            actions: actions.iter().map(|&own| own.into()).collect(),
            controls: Vec::new(),
            substitutes: Vec::new(),
            horizon,
            discount: 0.99,
            target: None,
        }
    }

    /// The extent of each axis.
    pub fn extents(&self) -> impl Iterator<Item = Extent> {
        self.axes.iter().map(|own| own.1)
    }

    /// The number of different observations, if a table can hold them.
    pub fn states(&self) -> Option<usize> {
        self.extents().try_fold(1, |states: usize, own| match own {
            Extent::Levels(count) => Some(states * count as usize).filter(|&n| n <= MOST_LEVELS),
            Extent::Range(..) => None,
        })
    }

    /// An observation's number among [`Spec::states`].
    #[inline]
    pub fn state_of(&self, observation: &[f32]) -> usize {
        self.extents().zip(observation).fold(0, |state, (own, &level)| match own {
            Extent::Levels(count) => state * count as usize + level as usize,
            Extent::Range(..) => state,
        })
    }

    /// The action that is taken when `action` is asked for.
    pub fn taken(&self, state: usize, action: usize) -> usize {
        self.substitutes
            .get(state * self.actions.len() + action)
            .map_or(action, |&own| own as usize)
    }

    /// Rejects one that makes no sense.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.axes.is_empty(), Input, "an observation needs at least one number");
        for (name, extent) in &self.axes {
            ensure!(extent.is_sound(), Input, "`{name}` cannot have the extent {extent:?}");
        }
        ensure!(self.actions.len() + self.controls.len() > 0, Input, "there are no actions");
        let is_bounded = |&[low, high]: &[f32; 2]| low <= high && (high - low).is_finite();
        ensure!(self.controls.iter().all(is_bounded), Input, "each control needs finite limits");
        ensure!(self.horizon > 0, Usage, "the horizon must be at least 1");
        ensure!((0.0..=1.0).contains(&self.discount), Usage, "the discount must be from 0 to 1");
        let made = self.digits.iter().try_fold(1usize, |all, &own| all.checked_mul(own as usize));
        let are_whole = self.axes.len() == 1 && made.is_some() && made == self.states();
        ensure!(self.digits.is_empty() || are_whole, Input, "the digits do not make the states");
        let are_actions = self.substitutes.iter().all(|&own| (own as usize) < self.actions.len());
        ensure!(are_actions, Input, "a substitute is not an action");
        Ok(())
    }

    /// Rejects an observation that is not one of these. A range is not held to its limits.
    pub fn check_observation(&self, observation: &[f32]) -> Result<()> {
        let (found, wanted) = (observation.len(), self.axes.len());
        ensure!(found == wanted, Input, "an observation has {found} numbers, and needs {wanted}");
        for ((name, extent), &value) in self.axes.iter().zip(observation) {
            ensure!(value.is_finite(), Input, "the observation's `{name}` is {value}");
            if let Extent::Levels(count) = *extent {
                ensure!(
                    value.fract() == 0.0 && (0.0..count as f32).contains(&value),
                    Input,
                    "the observation's `{name}` is {value}, and must be a whole number below {count}"
                );
            }
        }
        Ok(())
    }

    /// Fails unless a policy that was made for `self` can act in `other`.
    pub fn check_fits(&self, other: &Self) -> Result<()> {
        let shape = |own: &Self| {
            let levels = |own| if let Extent::Levels(count) = own { count } else { 0 };
            (Vec::from_iter(own.extents().map(levels)), own.actions.len(), own.controls.len())
        };
        ensure!(
            shape(self) == shape(other),
            Input,
            "the policy is for {}, and {} has other observations or actions",
            self.name,
            other.name
        );
        Ok(())
    }
}
