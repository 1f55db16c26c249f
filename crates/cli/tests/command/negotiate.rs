//! `gumption negotiate`.
