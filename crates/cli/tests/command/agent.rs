//! `gumption agent`.
