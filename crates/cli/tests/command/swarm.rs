//! `gumption swarm`.
