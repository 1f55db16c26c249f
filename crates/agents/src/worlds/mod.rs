//! The built-in environments.

mod control;
mod grid;
mod lane;
mod tasks;

use std::sync::Arc;

use gumption_core::{
    Error, Result, ensure,
    random::{self, Generator},
};
use serde::{Deserialize, Serialize};

pub use grid::{Cell, Grid};
pub use lane::{CLEARANCE, HALF_WIDTH};

use crate::{End, Environment, Extent, Process, Spec, Step, Transitions};

/// The recipe of an environment, which a saved policy carries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum World {
    /// Gymnasium's CliffWalking-v1, truncated at 500 steps.
    CliffWalk,
    /// Gymnasium's Taxi-v4.
    Taxi,
    /// Gymnasium's CartPole-v1.
    CartPole,
    /// Gymnasium's MountainCar-v0.
    MountainCar,
    /// Gymnasium's Acrobot-v1.
    Acrobot,
    /// A car that follows a winding lane among obstacles.
    Lane,
    /// A shop that orders stock against random demand.
    Inventory,
    /// A map as [`Grid::parse`] reads it, on which a move goes sideways with the chance `slip`.
    #[allow(missing_docs)]
    Grid { map: String, slip: f64 },
    /// Any finite process.
    Table(Transitions),
    /// One that lives elsewhere, with whatever its owner needs to know it again.
    Foreign(String),
}

impl World {
    /// Those that need only a name.
    pub const NAMED: [(&str, Self); 7] = [
        ("cliff-walk", Self::CliffWalk),
        ("taxi", Self::Taxi),
        ("cart-pole", Self::CartPole),
        ("mountain-car", Self::MountainCar),
        ("acrobot", Self::Acrobot),
        ("lane", Self::Lane),
        ("inventory", Self::Inventory),
    ];

    /// The one of this name, or of Gymnasium's for it, whatever the case and the dashes.
    pub fn named(name: &str) -> Option<Self> {
        let plain = |own: &str| own.to_lowercase().replace(['-', '_', ' '], "");
        let wanted = match &*plain(name) {
            "cliffwalking" | "cliffwalkingv1" | "cliff" => "cliffwalk".into(),
            own @ ("taxiv3" | "taxiv4" | "cartpolev1" | "mountaincarv0" | "acrobotv1") => {
                own[..own.len() - 2].into()
            }
            own => own.to_owned(),
        };
        Self::NAMED.into_iter().find(|own| plain(own.0) == wanted).map(|own| own.1)
    }

    /// Its map, if it has one.
    pub fn grid(&self) -> Option<Grid> {
        match self {
            Self::CliffWalk => Grid::parse(grid::CLIFF).ok(),
            Self::Grid { map, .. } => Grid::parse(map).ok(),
            _ => None,
        }
    }

    /// The environment.
    pub fn open(&self) -> Result<Simulation> {
        let (spec, dynamics) = match self {
            Self::CartPole => (control::cart_pole_spec(), Dynamics::CartPole([0.0; 4])),
            Self::MountainCar => (control::mountain_car_spec(), Dynamics::MountainCar([0.0; 2])),
            Self::Acrobot => (control::acrobot_spec(), Dynamics::Acrobot([0.0; 4])),
            Self::Lane => (lane::spec(), Dynamics::Lane(lane::Car::default())),
            Self::Taxi => finite("taxi", tasks::taxi(), 200, &tasks::TAXI_DIGITS)?,
            Self::Inventory => finite("inventory", tasks::inventory(), 100, &[])?,
            Self::Table(transitions) => finite("table", transitions.clone(), 1000, &[])?,
            Self::CliffWalk => Grid::parse(grid::CLIFF)?.open("cliff-walk", 0.0)?,
            Self::Grid { map, slip } => Grid::parse(map)?.open("grid", *slip)?,
            Self::Foreign(_) => {
                return Err(Error::Unsupported(
                    "the policy's environment is not built in\n\
                     help: in Python, call gumption.agents.load(path).run(env)"
                        .into(),
                ));
            }
        };
        Ok(Simulation { spec, dynamics, rng: random::generator(0), age: 0 })
    }
}

fn finite(name: &str, all: Transitions, horizon: u32, digits: &[u32]) -> Result<(Spec, Dynamics)> {
    let process = Process::new(all)?;
    let spec = Spec {
        digits: digits.into(),
        actions: process.actions.clone(),
        substitutes: process.substitutes.clone(),
        ..Spec::new(name, &[("state", Extent::Levels(process.states.len() as u32))], &[], horizon)
    };
    Ok((spec, Dynamics::Finite(process.into(), 0)))
}

#[derive(Debug, Clone)]
enum Dynamics {
    Finite(Arc<Process>, usize),
    CartPole([f64; 4]),
    MountainCar([f64; 2]),
    Acrobot([f64; 4]),
    Lane(lane::Car),
}

/// A built-in environment.
#[derive(Debug, Clone)]
pub struct Simulation {
    spec: Spec,
    dynamics: Dynamics,
    rng: Generator,
    age: u32,
}

impl Simulation {
    /// The same, with episodes of at most so many steps. A target holds only for its own horizon.
    pub fn with_horizon(mut self, horizon: Option<u32>) -> Self {
        if let Some(horizon) = horizon.filter(|&own| own != self.spec.horizon) {
            (self.spec.horizon, self.spec.target) = (horizon, None);
        }
        self
    }

    /// Moves to a state: its number, or the variables that Gymnasium calls `state`.
    pub fn place(&mut self, state: &[f64], observation: &mut [f32]) -> Result<()> {
        let variables: &mut [f64] = match &mut self.dynamics {
            Dynamics::Finite(_, own) => {
                self.spec
                    .check_observation(&Vec::from_iter(state.iter().map(|&own| own as f32)))?;
                *own = state[0] as usize;
                &mut [0.0]
            }
            Dynamics::CartPole(own) | Dynamics::Acrobot(own) => own,
            Dynamics::MountainCar(own) => own,
            Dynamics::Lane(_) => return Err(Error::Unsupported("the car cannot be placed".into())),
        };
        let (count, are_modest) = (variables.len(), state.iter().all(|own| own.abs() <= 100.0));
        ensure!(
            count == 1 || (state.len() == count && are_modest),
            Input,
            "a state is {count} numbers within ±100"
        );
        variables.copy_from_slice(state);
        self.observe(observation);
        Ok(())
    }

    #[inline]
    fn observe(&self, observation: &mut [f32]) {
        let mut show = |own: &[f64]| {
            observation.iter_mut().zip(own).for_each(|(seen, &own)| *seen = own as f32);
        };
        match &self.dynamics {
            Dynamics::Finite(_, state) => show(&[*state as u32 as f64]),
            Dynamics::CartPole(own) => show(own),
            Dynamics::MountainCar(own) => show(own),
            Dynamics::Acrobot([upper, lower, a, b]) => {
                show(&[upper.cos(), upper.sin(), lower.cos(), lower.sin(), *a, *b]);
            }
            Dynamics::Lane(car) => show(&car.view()),
        }
    }

    #[inline]
    fn conclude(&mut self, (reward, ends): (f64, bool), observation: &mut [f32]) -> Step {
        self.observe(observation);
        self.age = self.age.saturating_add(1);
        let cut = (self.age >= self.spec.horizon).then_some(End::Truncated);
        Step { reward, end: if ends { Some(End::Terminated) } else { cut } }
    }
}

impl Environment for Simulation {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn reset(&mut self, seed: u64, observation: &mut [f32]) -> Result<()> {
        (self.rng, self.age) = (random::generator(seed), 0);
        let rng = &mut self.rng;
        match &mut self.dynamics {
            Dynamics::Finite(process, state) => *state = process.start(rng),
            Dynamics::CartPole(own) => *own = control::near_zero(0.05, rng),
            Dynamics::MountainCar(own) => *own = [control::near_zero(0.1, rng)[0] - 0.5, 0.0],
            Dynamics::Acrobot(own) => *own = control::near_zero(0.1, rng),
            Dynamics::Lane(car) => *car = lane::Car::new(rng),
        }
        self.observe(observation);
        Ok(())
    }

    fn step(&mut self, action: usize, observation: &mut [f32]) -> Result<Step> {
        let count = self.spec.actions.len();
        ensure!(action < count, Input, "the action is {action}, and must be below {count}");
        let push = f64::from(action as u32) - 1.0;
        let result = match &mut self.dynamics {
            Dynamics::Finite(process, state) => {
                let outcome = process.sample(*state, action, &mut self.rng);
                *state = outcome.next();
                (outcome.reward, outcome.ends)
            }
            Dynamics::CartPole(own) => control::cart_pole(own, 2.0 * push + 1.0),
            Dynamics::MountainCar(own) => control::mountain_car(own, push),
            Dynamics::Acrobot(own) => control::acrobot(own, push),
            Dynamics::Lane(car) => car.drive(push, &mut self.rng),
        };
        Ok(self.conclude(result, observation))
    }

    fn steer(&mut self, controls: &[f32], observation: &mut [f32]) -> Result<Step> {
        let (Dynamics::Lane(car), &[wheel]) = (&mut self.dynamics, controls) else {
            let Spec { name, controls, .. } = &self.spec;
            return Err(Error::Input(format!("{name} has {} controls", controls.len())));
        };
        ensure!(!wheel.is_nan(), Input, "the control is not a number");
        let result = car.drive(wheel.clamp(-1.0, 1.0).into(), &mut self.rng);
        Ok(self.conclude(result, observation))
    }

    fn process(&self) -> Option<&Process> {
        if let Dynamics::Finite(process, _) = &self.dynamics { Some(process) } else { None }
    }

    fn is_quick_and_sound(&self) -> bool {
        true
    }
}
