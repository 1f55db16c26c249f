//! Neural networks that evolve.
