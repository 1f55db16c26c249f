//! The rows whose targets look most wrong, as their owner would look them up.

use gumption_automl::Validation;
use gumption_core::words::{excerpt, figure};
use gumption_explain::Cell;
use gumption_model::Target;
use gumption_table::{Kind, Table};
use serde::Serialize;

/// A row whose target the models that did not learn from it believe least.
#[derive(Debug, Clone, Serialize)]
pub struct Suspect {
    /// Its place among the data rows, from 1.
    pub row: usize,
    /// Its first identifier, or else the start of its first text.
    pub name: Option<String>,
    /// Its target.
    pub given: Cell,
    /// What that should be, by the models.
    pub likely: Cell,
    /// How much more probable that class is, or how far off that value.
    pub margin: f64,
}

impl Suspect {
    /// What a list of them is.
    pub const ABOUT: &str =
        "The rows whose targets are least believed by models that did not learn from them.";

    /// A header, and a row of text for each.
    pub fn table(suspects: &[Self]) -> (Vec<String>, Vec<Vec<String>>) {
        let row = |Self { row, name, given, likely, margin }: &Self| {
            vec![
                row.to_string(),
                given.to_string(),
                likely.to_string(),
                figure(*margin),
                name.clone().unwrap_or_default(),
            ]
        };
        (
            ["row", "given", "likely", "margin", ""].map(String::from).into(),
            suspects.iter().map(row).collect(),
        )
    }
}

/// Where each training row came from.
#[derive(Debug)]
pub(crate) struct Places {
    rows: Vec<u32>,
    names: Vec<String>,
}

impl Places {
    pub fn of(table: &Table, rows: Vec<u32>) -> Self {
        let first = |kind: Kind| table.columns().iter().find(|column| column.kind == kind);
        let names = match (first(Kind::Identifier), first(Kind::Text)) {
            (Some(keys), _) => keys.written(|number| number.to_string()),
            (_, Some(texts)) => gumption_model::texts_of(texts).iter().map(excerpt).collect(),
            _ => Vec::new(),
        };
        Self { rows, names }
    }

    /// From the answers for the training rows at `places`.
    pub fn suspects(
        &self,
        answers: &Validation,
        places: &[u32],
        target: &Target,
        most: usize,
    ) -> Vec<Suspect> {
        let cell =
            |y: f64| target.classes.get(y as usize).cloned().map_or(Cell::Number(y), Cell::Label);
        let suspect = |(at, likely, margin): (usize, f64, f64)| Suspect {
            row: self.rows[places[at] as usize] as usize + 1,
            name: self.names.get(places[at] as usize).cloned(),
            given: cell(answers.truth.y[at]),
            likely: cell(likely),
            margin,
        };
        answers.suspects(most).into_iter().map(suspect).collect()
    }
}
