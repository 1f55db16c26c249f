//! Short tours of cities.
