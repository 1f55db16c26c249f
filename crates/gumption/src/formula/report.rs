//! What a search for a formula says of itself.

use gumption_core::words::{counted, number};
use gumption_formula::{Candidate, Names, Notation};
use gumption_model::Dataset;
use serde::Serialize;

use super::Found;

/// One formula of the front.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    /// In Python's syntax.
    pub formula: String,
    /// For LaTeX's mathematics mode.
    pub latex: String,
    /// Its inputs, constants and operators, counted.
    pub size: usize,
    /// Whether its errors are no more than the rounding of the data.
    pub exact: bool,
    /// The root mean squared error on the rows that its constants were fitted to.
    pub fitted_rmse: f64,
    /// The same on the rows held out, before they had any part in it.
    pub rmse: Option<f64>,
    /// The share of the target's variance on those rows that it explains.
    pub r2: Option<f64>,
}

/// A name in a formula.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Variable {
    /// The column's name, changed if Python could not take it.
    pub name: String,
    /// The column.
    pub column: String,
    /// What is taken of the column, if it is not just its cells.
    pub meaning: String,
    /// What stands in for a missing number.
    pub if_missing: Option<f64>,
}

/// The chosen formula, and the front from which it came.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// The column that is predicted.
    pub target: String,
    /// The chosen formula, in Python's syntax.
    pub formula: String,
    /// The same for LaTeX.
    pub latex: String,
    /// See [`Entry::size`].
    pub size: usize,
    /// See [`Entry::exact`].
    pub exact: bool,
    /// See [`Entry::rmse`].
    pub rmse: Option<f64>,
    /// See [`Entry::r2`].
    pub r2: Option<f64>,
    /// What predictions are kept within, unless the formula is exact.
    pub limits: Option<[f64; 2]>,
    /// The names that any formula of the front reads.
    pub variables: Vec<Variable>,
    /// By rising size and falling error.
    pub front: Vec<Entry>,
    /// The chosen formula's place on it.
    pub chosen: usize,
    /// The rows that the constants were fitted to.
    pub rows: usize,
    /// The rows that had no part in the search or the choice.
    pub held_out_rows: usize,
    /// The generations that were completed. So many, with the same seed, repeat the search.
    pub generations: u32,
    /// The formulas that were tried.
    pub fits: u64,
    /// What the user should know of how the table was taken.
    pub notes: Vec<String>,
}

impl Found {
    /// The formulas as text, with their scores.
    pub fn report(&self) -> Report {
        let (names, front) = (Names::new(&self.model, self.encoder.inputs()), self.model.front());
        let entry =
            |Candidate { formula, unexplained, is_exact, held_out_error }: &Candidate| Entry {
                formula: names.write(formula, Notation::Python),
                latex: names.write(formula, Notation::Latex),
                size: formula.size(),
                exact: *is_exact,
                fitted_rmse: unexplained.sqrt() * self.spreads[0],
                rmse: *held_out_error,
                r2: held_out_error
                    .map(|own| 1.0 - (own / self.spreads[1]).powi(2))
                    .filter(|own| own.is_finite()),
            };
        let mut variables = Vec::new();
        for (at, (own, [name, meaning])) in
            self.model.variables().iter().zip(&names.meanings).enumerate()
        {
            let variable = Variable {
                name: name.clone(),
                column: self.encoder.inputs()[own.feature].column.clone(),
                meaning: meaning.clone(),
                if_missing: own.level.is_none().then_some(own.fill),
            };
            if !variables.contains(&variable)
                && front.iter().any(|own| own.formula.inputs().contains(&at))
            {
                variables.push(variable);
            }
        }
        let (front, chosen) = (Vec::from_iter(front.iter().map(entry)), self.model.chosen());
        let Entry { formula, latex, size, exact, rmse, r2, .. } = front[chosen].clone();
        Report {
            target: self.target.column.clone(),
            limits: self.model.limits(),
            rows: self.rows[0],
            held_out_rows: self.rows[1],
            generations: self.generations,
            fits: self.fits,
            notes: self.notes.clone(),
            formula,
            latex,
            size,
            exact,
            rmse,
            r2,
            variables,
            front,
            chosen,
        }
    }

    /// A note for each number with missing cells that the chosen formula reads.
    pub(super) fn gaps(&self, data: &Dataset) -> Vec<String> {
        let read = self.model.front()[self.model.chosen()].formula.inputs().into_iter();
        let numbers = read.map(|at| &self.model.variables()[at]).filter(|own| own.level.is_none());
        let notes = numbers.filter_map(|own| {
            let count = data.x.iter().filter(|row| row.get(own.feature).is_nan()).count();
            let (name, rows) = (self.encoder.inputs()[own.feature].name(), counted(count, "row"));
            (count > 0).then(|| {
                format!(
                    "`{name}` is missing in {rows}, where predictions take it as {}",
                    number(own.fill)
                )
            })
        });
        notes.collect()
    }
}

impl Report {
    /// How far the formula can be trusted, in a sentence or two.
    pub fn verdict(&self) -> String {
        use gumption_core::words::figure;
        let kind =
            if self.exact { "Exact, up to the rounding of the data" } else { "An approximation" };
        match (self.rmse, self.r2) {
            (Some(rmse), r2) => {
                let r2 = r2.map_or(String::new(), |own| format!(" and R² is {own:.4}"));
                format!(
                    "{kind}. On {} held out, the RMSE is {}{r2}.",
                    counted(self.held_out_rows, "row"),
                    figure(rmse)
                )
            }
            _ => {
                let rmse = figure(self.front[self.chosen].fitted_rmse);
                format!("{kind}. No rows were held out, so its RMSE of {rmse} may flatter it.")
            }
        }
    }

    /// A line for each name that is not just a column's own.
    pub fn legend(&self) -> Vec<String> {
        let renamed = self.variables.iter().filter(|own| own.name != own.meaning);
        renamed.map(|own| format!("{} is `{}`", own.name, own.meaning)).collect()
    }
}
