//! Finds a pattern in a labelled graph.
