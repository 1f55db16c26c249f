//! Optimisers that ask and are told.
//!
//! An [`Optimiser`] proposes candidates and takes their [`Score`]s in any order. A [`Search`] is one
//! for a [`Space`] of numbers, choices, bits and permutations, by any [`Method`]. An [`Elitist`] is
//! one for any type that can be varied. Lower losses are better.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_evolve::{Method, Optimiser, Search, Settings, Space};
//!
//! let loss = |x: &[f64]| x.iter().map(|x| (x - 1.0).powi(2)).sum::<f64>();
//! let settings = Settings { method: Method::CmaEs, seed: 7, ..Settings::default() };
//! let mut search = Search::new(Space::reals(5, -4.0, 4.0)?, settings)?;
//!
//! // One generation by hand, and then the rest on the current thread pool.
//! for trial in search.ask_all(u64::MAX) {
//!     search.tell(trial.id, loss(&trial.candidate).into())?;
//! }
//! search.minimise(1000, &Run::default(), loss)?;
//! assert!(search.best().is_some_and(|best| best.score.loss() < 1e-8));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod elitist;
mod interface;
mod methods;
mod pareto;
pub mod program;
mod record;
mod search;
mod settings;
mod space;
mod vary;

pub use elitist::{Breeder, Breeding, Elitist};
pub use interface::{Ask, Optimiser, Score, Trial};
pub use pareto::hypervolume;
pub use record::Scored;
pub use search::Search;
pub use settings::{Axis, Method, Settings};
pub use space::{Space, Variable};
