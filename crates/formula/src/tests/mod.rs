//! Properties of the algebra, recovery of known laws, and typed evolution.

mod algebra;
mod genetic;
mod laws;
