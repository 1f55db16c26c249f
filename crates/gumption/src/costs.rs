//! What each mistake costs, and what a model's decisions come to.

use std::path::Path;

use gumption_automl::Decision;
use gumption_core::{Error, Result, Run, ensure};
use gumption_model::Target;
use gumption_read::ReadOptions;
use gumption_table::Column;
use serde::Serialize;

use crate::{files::name_of, read_table};

/// The cost of each answer for each true class.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Costs {
    /// A true class, an answer, and the cost. A right answer costs nothing unless it is listed.
    pub entries: Vec<(String, String, f64)>,
}

impl Costs {
    /// Reads a table with a row for each true class, named in one column, and a column for
    /// each answer.
    pub fn read(path: &Path) -> Result<Self> {
        let reading = ReadOptions { header: Some(true), ..ReadOptions::default() };
        let table = read_table(path, &reading, &Run::default())?.table;
        let wrong = |cause: String| Error::Input(format!("{}: {cause}", name_of(path)));
        let columns = table.columns();
        let names_classes = |column: &&Column| {
            let labels = column.values.to_levels();
            columns
                .iter()
                .any(|other| labels.names.contains(&other.name) && other.name != column.name)
        };
        // Classes that are numbers could be taken for costs, so the first column has the first claim.
        let first = columns.iter().find(names_classes).or(columns.first());
        let first = first.ok_or_else(|| wrong("it has no columns".into()))?;
        let answers = columns.iter().filter(|column| column.name != first.name);
        let (classes, mut entries) = (first.values.to_levels(), Vec::new());
        for answer in answers {
            let cells = answer.values.to_levels();
            for (row, cell) in (0..table.rows()).filter_map(|row| Some((row, cells.get(row)?))) {
                let place = format!("data row {}", row + 1);
                let class =
                    classes.get(row).ok_or_else(|| wrong(format!("{place} names no class")))?;
                let not_a_number = |_| {
                    wrong(format!("{place}, column `{}`: {cell:?} is not a number", answer.name))
                };
                entries.push((
                    class.into(),
                    answer.name.clone(),
                    cell.parse().map_err(not_a_number)?,
                ));
            }
        }
        Ok(Self { entries })
    }

    pub(crate) fn matrix(&self, target: &Target) -> Result<Vec<Vec<f64>>> {
        let classes = &target.classes;
        ensure!(!classes.is_empty(), Usage, "costs need a target with classes");
        let class = |label: &str| {
            target
                .class_named(label)
                .map_err(|cause| Error::Input(format!("in the costs, {cause}")))
        };
        let mut matrix = vec![vec![None; classes.len()]; classes.len()];
        for (actual, answer, cost) in &self.entries {
            let is_new = matrix[class(actual)?][class(answer)?].replace(*cost).is_none();
            ensure!(
                is_new,
                Input,
                "the cost of answering {answer:?} for {actual:?} is given twice"
            );
        }
        let cost = |actual: usize, answer: usize| {
            let (cost, [actual, answer]) = (
                matrix[actual][answer].or((actual == answer).then_some(0.0)),
                [actual, answer].map(|at| &classes[at]),
            );
            cost.ok_or_else(|| {
                Error::Input(format!(
                    "the cost of answering {answer:?} for {actual:?} is not given"
                ))
            })
        };
        (0..classes.len())
            .map(|actual| (0..classes.len()).map(|answer| cost(actual, answer)).collect())
            .collect()
    }
}

/// What decisions came to on some rows.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Outcomes {
    /// Of two classes, the share of the negatives that were flagged.
    pub false_positive_rate: Option<f64>,
    /// And the share of the positives.
    pub true_positive_rate: Option<f64>,
    /// The mean cost of a row, if the model decides by costs.
    pub mean_cost: Option<f64>,
}

impl Outcomes {
    pub(crate) fn of(confusion: &[Vec<f64>], target: &Target, decision: &Decision) -> Self {
        let flagged = |class: usize| {
            let row = confusion.get(class).filter(|row| row.len() == 2)?;
            Some(row[target.positive] / (row[0] + row[1])).filter(|share| share.is_finite())
        };
        let cells = || confusion.iter().flatten();
        let mean_cost = match decision {
            Decision::Cheapest(costs) => Some(
                cells()
                    .zip(costs.iter().flatten())
                    .map(|(weight, cost)| weight * cost)
                    .sum::<f64>()
                    / cells().sum::<f64>(),
            ),
            _ => None,
        };
        Self {
            false_positive_rate: flagged(1 - target.positive),
            true_positive_rate: flagged(target.positive),
            mean_cost,
        }
    }
}
