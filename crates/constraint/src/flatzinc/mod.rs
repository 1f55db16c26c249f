//! FlatZinc, the language into which MiniZinc flattens a model for a solver.
//!
//! See "Specification of FlatZinc" in the MiniZinc Handbook.

mod builtins;
mod reader;
mod syntax;

use std::fmt::Write;

use gumption_core::{Result, Run};
use serde_json::Value;

use crate::{Expr, Model, Solution, Status, Var};

macro_rules! library {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../mznlib/", $name)))),+]
    };
}

/// The name and text of each file of the solver library, the folder that a MiniZinc solver
/// configuration calls `mznlib`. They declare the global constraints that are taken whole.
pub const LIBRARY: &[(&str, &str)] = library![
    "fzn_all_different_int.mzn",
    "fzn_circuit.mzn",
    "fzn_cumulative.mzn",
    "fzn_cumulative_opt.mzn",
    "fzn_disjunctive.mzn",
    "fzn_disjunctive_opt.mzn",
    "fzn_disjunctive_strict.mzn",
    "fzn_inverse.mzn",
    "fzn_regular.mzn",
    "fzn_table_bool.mzn",
    "fzn_table_int.mzn",
    "redefinitions-2.0.mzn",
    "redefinitions-2.2.1.mzn",
    "redefinitions.mzn",
];

/// A variable or array that the file asks to have shown.
#[derive(Debug, Clone)]
struct Output {
    name: String,
    is_boolean: bool,
    /// For an array, the first and last index of each dimension.
    shape: Option<Vec<(i64, i64)>>,
    terms: Vec<Expr>,
}

impl Output {
    fn values(&self, solution: &Solution) -> impl Iterator<Item = Value> {
        let values = self.terms.iter().filter_map(|term| solution.value(term));
        values.map(|value| if self.is_boolean { (value == 1).into() } else { value.into() })
    }
}

/// A FlatZinc file: its model, and what it asks to be shown of a solution.
#[derive(Debug, Clone)]
pub struct FlatZinc {
    /// The model, with the file's search annotations as its phases and warm start as its hints.
    pub model: Model,
    outputs: Vec<Output>,
}

impl FlatZinc {
    /// Reads the `text` of a file, which errors call `file`.
    pub fn parse(text: &str, file: &str, run: &Run) -> Result<Self> {
        reader::read(text, file, run)
    }

    /// The variables that are shown, on which to make [`Model::solutions`] distinct.
    pub fn shown(&self) -> Vec<Var> {
        self.outputs.iter().flat_map(|output| &output.terms).filter_map(Expr::as_variable).collect()
    }

    /// A solution in the standard form: a line for each output, then a line of ten dashes.
    pub fn show(&self, solution: &Solution) -> String {
        let mut text = String::new();
        for output in &self.outputs {
            let values: Vec<_> = output.values(solution).map(|value| value.to_string()).collect();
            let (name, values) = (&output.name, values.join(", "));
            // Writing to a string cannot fail.
            let _ = match &output.shape {
                None => writeln!(text, "{name} = {values};"),
                Some(shape) => {
                    let ranges: String =
                        shape.iter().map(|(low, high)| format!("{low}..{high}, ")).collect();
                    writeln!(text, "{name} = array{}d({ranges}[{values}]);", shape.len())
                }
            };
        }
        text + "----------\n"
    }

    /// A solution as a map from each output's name to its number, Boolean or flat list of them.
    pub fn values(&self, solution: &Solution) -> Value {
        let entry = |output: &Output| {
            let mut values = output.values(solution);
            (
                output.name.clone(),
                if output.shape.is_some() {
                    values.collect()
                } else {
                    values.next().unwrap_or_default()
                },
            )
        };
        Value::Object(self.outputs.iter().map(entry).collect())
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
