//! Agents that share out tasks by a contract net, or bargain by alternating offers.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_negotiate::{Dispute, Issue, Party, Protocol};
//!
//! let issue = |name: &str| Issue { name: name.into(), options: vec!["Ann".into(), "Bo".into()] };
//! let party = |name: &str, points| Party { name: name.into(), points, ..Party::default() };
//! let orange = Dispute {
//!     issues: vec![issue("peel"), issue("juice")],
//!     parties: vec![
//!         party("Ann", vec![vec![9.0, 0.0], vec![1.0, 0.0]]),
//!         party("Bo", vec![vec![0.0, 2.0], vec![0.0, 8.0]]),
//!     ],
//! };
//! assert_eq!(orange.bargain(Protocol::default(), &Run::default())?.deal, Some(vec![0, 1]));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod bargain;
mod contracts;
mod front;
mod genius;
mod guess;
mod holdings;
mod negotiator;
mod optimum;
mod parties;
#[cfg(test)]
mod tests;

pub use bargain::{Offer, Protocol, Talks};
pub use contracts::{Allocation, Awards, Market};
pub use front::Front;
pub use parties::{Dispute, Issue, Party, Tactic};
