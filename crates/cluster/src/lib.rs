//! Clustering and anomaly detection.
mod centres;
mod density;
mod hierarchy;
mod isolation;
mod mixture;
mod points;
mod sets;

pub use centres::{
    Batches, Bisecting, Bisection, KMeans, Partition, Splits, Start, distances, nearest,
};
pub use density::{Dbscan, Dense, Hdbscan, Membership};
pub use hierarchy::{Dendrogram, Distance, Linkage, Merge};
pub use isolation::{Forest, Isolation};
pub use mixture::{Covariance, Em, Estimate, Mixture, Posterior};
pub use points::{NOISE, Points};
