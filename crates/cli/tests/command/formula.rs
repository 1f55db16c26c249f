//! `gumption formula`.
