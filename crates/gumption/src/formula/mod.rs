//! Find a formula for a column of a table.
