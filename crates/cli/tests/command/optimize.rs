//! `gumption optimize`.
