//! Patterns in graphs.
