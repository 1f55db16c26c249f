//! Constraint models.
