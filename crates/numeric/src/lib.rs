//! Numerical kernels that know nothing of learners: products, factorisations, minimisation and
//! neighbour search. No result depends on the number of threads.

mod cholesky;
pub mod lbfgs;
pub mod neighbours;
pub mod panels;
mod product;
mod softmax;
pub mod vector;

pub use cholesky::Cholesky;
pub use product::{Real, View, add_product};
pub use softmax::{LEAST_PROBABILITY, softmax};
