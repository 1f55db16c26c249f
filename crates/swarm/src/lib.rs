//! Flocks and herds.
