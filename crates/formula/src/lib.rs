//! Genetic programming, and formulas that fit a table.
