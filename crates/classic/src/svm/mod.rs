//! Support vector machines.

pub mod lanes;
pub mod linear;
pub mod model;
pub mod rbf;
pub mod rows;
mod smo;
