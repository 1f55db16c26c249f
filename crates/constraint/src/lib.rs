//! Constraint models, their search, and FlatZinc.
