//! Environments, and agents that learn by trial.
//!
//! ```
//! use gumption_agents::{Method, Options, World, train};
//! use gumption_core::Run;
//!
//! let options = Options { method: Some(Method::QLearning), ..Options::default() };
//! let mut cliff = World::CliffWalk.open()?;
//! let trained = train(&mut cliff, World::CliffWalk, &options, &Run::seeded(0), &|_| ())?;
//! assert_eq!(trained.report.score.map(|own| own.mean), Some(-13.0));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod actor;
mod check;
mod compare;
pub mod decider;
pub mod devaluation;
mod environment;
mod inputs;
mod methods;
mod options;
mod planning;
mod policy;
pub mod prediction;
mod process;
mod replay;
mod session;
mod spec;
mod tiles;
mod traces;
mod train;
pub mod worlds;

pub use actor::{Act, Actor, Memory};
pub use check::check;
pub use compare::{Comparison, Entry, compare};
pub use environment::{End, Environment, Step};
pub use methods::imitation::{Plans, Success};
pub use options::{Method, Options};
pub use planning::Solution;
pub use policy::{KIND, Policy};
pub use process::{Outcome, Process, Transitions};
pub use replay::{Moment, Replay, Score};
pub use spec::{Extent, Spec};
pub use train::{Check, Ending, Exact, Report, Trained, train};
pub use worlds::{Simulation, World};
