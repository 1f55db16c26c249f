//! Methods that join points through their neighbours: DBSCAN, HDBSCAN and single linkage.

mod boxes;
mod dbscan;
mod hdbscan;
mod spanning;

pub use dbscan::{Dbscan, Dense};
pub use hdbscan::{Hdbscan, Membership};
pub(crate) use spanning::spanning_tree;
