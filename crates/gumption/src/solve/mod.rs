//! Problems in files.
