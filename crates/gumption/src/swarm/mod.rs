//! Simulate a flock or a herd.
