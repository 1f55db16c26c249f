//! Compares learners under a budget and combines the best.
//!
//! A [`Planner`] hands out serialisable [`Trial`]s and is told their [`Outcome`]s; [`search`]
//! drives one on this machine's threads. [`Planner::conclude`] then builds the [`Ensemble`].

mod aids;
mod baseline;
mod conclude;
mod conformal;
mod decision;
mod derived;
pub mod diagnosis;
mod ensemble;
mod jury;
mod leaderboard;
mod limits;
mod local;
mod pipeline;
mod planner;
mod policy;
mod registry;
mod selection;
mod suspects;
mod trial;

pub use aids::{Aids, Narrowed};
pub use conclude::{Conclusion, Validation};
pub use conformal::{Errors, Reach};
pub use decision::Decision;
pub use derived::Widened;
pub use ensemble::{Ensemble, Member, sharpen};
pub use jury::{Jury, Verdict};
pub use leaderboard::{Entry, Skipped, ensemble_entry};
pub use limits::Limits;
pub use local::search;
pub use pipeline::Pipeline;
pub use planner::{Ask, Choice, Ending, Planner, Progress, Record, Request, Setting};
pub use policy::{CapCheck, Policy};
pub use registry::{Fitted, Recipe};
pub use trial::{Outcome, Trial};
