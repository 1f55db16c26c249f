//! FlatZinc, the language into which MiniZinc flattens a model for a solver.
#![allow(unused)]

use gumption_core::{Error, Result, Run};

use crate::{Model, Solution, Status, Var};

/// The name and text of each file of the solver library, the folder that a MiniZinc solver
/// configuration calls `mznlib`. They declare the global constraints that are taken whole.
pub const LIBRARY: &[(&str, &str)] = &[];

/// A FlatZinc file: its model, and what it asks to be shown of a solution.
#[derive(Debug, Clone)]
pub struct FlatZinc {
    /// The model, with the file's search annotations as its phases and warm start as its hints.
    pub model: Model,
}

impl FlatZinc {
    /// Reads the `text` of a file, which errors call `file`.
    pub fn parse(text: &str, file: &str, run: &Run) -> Result<Self> {
        Err(Error::Stopped)
    }

    /// The variables that are shown, on which to make [`Model::solutions`] distinct.
    pub fn shown(&self) -> Vec<Var> {
        Vec::new()
    }

    /// A solution in the standard form: a line for each output, then a line of ten dashes.
    pub fn show(&self, solution: &Solution) -> String {
        String::new()
    }

    /// A solution as a map from each output's name to its number, Boolean or flat list of them.
    pub fn values(&self, solution: &Solution) -> serde_json::Value {
        serde_json::Value::Null
    }
}

/// The standard line, with its newline, that follows the solutions; empty after `Solved`.
/// Use that of `Optimal` too when every solution has been listed.
pub fn ending(status: Status) -> &'static str {
    match status {
        Status::Optimal => "==========\n",
        Status::Solved => "",
        Status::Impossible => "=====UNSATISFIABLE=====\n",
        Status::Stopped => "=====UNKNOWN=====\n",
    }
}
