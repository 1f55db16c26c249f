//! The smallest realistic change to a row that gives another answer.
//!
//! Wachter, Mittelstadt and Russell (2017), "Counterfactual explanations without opening the black
//! box". Columns take only values that are usual for them. Every change of one column is tried, then
//! a beam of the most promising grows a column at a time. Among answers with equally few changes,
//! the winner moves least and ends nearest to a real case.

use gumption_core::{Result, Run};
use gumption_model::{Matrix, Row};
use serde::Serialize;

use crate::{Cell, Explainer, cases::Ruler, explainer::Edit};

const MOST_CHANGES: usize = 6;
const BEAM: usize = 4;
/// After the first change, only the columns that can move the answer most are tried.
const PROMISING_COLUMNS: usize = 10;
/// The most levels or numbers tried for a column.
const VALUES: usize = 30;
const FINALISTS: usize = 12;

/// One cell to change.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// The column.
    pub column: String,
    /// What it holds.
    pub from: Cell,
    /// What it would hold.
    pub to: Cell,
}

/// Changes that together give another answer. None of them can be left out.
#[derive(Debug, Clone, Serialize)]
pub struct Counterfactual {
    /// The changes.
    pub changes: Vec<Change>,
    /// The answer after them.
    pub prediction: Cell,
    /// The value, or the probability of each class, after them.
    pub outputs: Vec<f64>,
}

/// The answer that is sought.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Goal {
    AnyClassBut(usize),
    Class(usize),
    AtLeast(f64),
    AtMost(f64),
}

type Tried<'a> = (Edit<'a>, Vec<f64>);

/// A row, and the answers for each change of one of its columns.
pub(crate) struct Scan<'a> {
    explainer: &'a Explainer<'a>,
    row: Row<'a>,
    singles: Vec<Tried<'a>>,
}

impl<'a> Scan<'a> {
    pub fn new(explainer: &'a Explainer, row: Row<'a>, run: &Run) -> Result<Self> {
        let mut scan = Self { explainer, row, singles: Vec::new() };
        let edits = (0..explainer.columns.len()).flat_map(|column| {
            let donors = explainer.donors(column, VALUES).into_iter();
            let donors = donors.filter(move |&donor| explainer.differ(row, donor, column));
            donors.map(move |donor| Edit { row, donors: vec![(column, donor)] })
        });
        scan.singles = scan.try_all(edits.collect(), run)?;
        Ok(scan)
    }

    fn try_all(&self, edits: Vec<Edit<'a>>, run: &Run) -> Result<Vec<Tried<'a>>> {
        let answers = self.explainer.answers(&edits, run)?;
        Ok(edits
            .into_iter()
            .zip(answers.chunks(self.explainer.task().outputs()).map(<[f64]>::to_vec))
            .collect())
    }

    /// The furthest that each column alone can move the row's outputs.
    pub fn sensitivities(&self, outputs: &[f64]) -> Vec<f64> {
        let mut furthest = vec![0.0; self.explainer.columns.len()];
        for (edit, answer) in &self.singles {
            let own = &mut furthest[edit.donors[0].0];
            *own = self.explainer.gap(outputs, answer).max(*own);
        }
        furthest
    }

    fn meets(&self, goal: Goal, outputs: &[f64]) -> bool {
        match (goal, self.explainer.pipeline.decide(outputs)) {
            (Goal::AnyClassBut(class), decided) => decided != Some(class),
            (Goal::Class(class), decided) => decided == Some(class),
            (Goal::AtLeast(value), _) => outputs[0] >= value,
            (Goal::AtMost(value), _) => outputs[0] <= value,
        }
    }

    fn size(&self, ruler: &Ruler, edit: &Edit) -> f64 {
        let value = |row, column| self.explainer.value(row, column);
        edit.donors
            .iter()
            .map(|&(at, donor)| ruler.step(at, value(self.row, at), value(donor, at)))
            .sum()
    }

    /// The best counterfactual that leaves the `fixed` columns alone, if one is found.
    pub fn search(
        &self,
        goal: Goal,
        fixed: &[usize],
        ruler: &Ruler,
        real: Option<&Matrix>,
        run: &Run,
    ) -> Result<Option<Counterfactual>> {
        let distance = |outputs: &[f64]| match goal {
            Goal::AnyClassBut(at) => outputs[at],
            Goal::Class(at) => -outputs[at],
            Goal::AtLeast(_) => -outputs[0],
            Goal::AtMost(_) => outputs[0],
        };
        let by_progress = |tried: &mut Vec<Tried>| {
            tried.sort_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)))
        };
        let mut tried = self.singles.clone();
        tried.retain(|own| !fixed.contains(&own.0.donors[0].0));
        by_progress(&mut tried);
        let mut promising = Vec::new();
        for column in tried.iter().map(|own| own.0.donors[0].0) {
            if promising.len() < PROMISING_COLUMNS && !promising.contains(&column) {
                promising.push(column);
            }
        }
        let moves =
            self.singles.iter().map(|own| own.0.donors[0]).filter(|own| promising.contains(&own.0));
        let moves: Vec<(usize, Row)> = moves.collect();
        for _ in 1..MOST_CHANGES {
            if tried.iter().any(|own| self.meets(goal, &own.1)) {
                break;
            }
            let mut beam: Vec<Edit> = Vec::new();
            for (edit, _) in tried {
                let is_same = |other: &Edit| {
                    other.donors.iter().all(|a| edit.donors.iter().any(|b| a.0 == b.0))
                };
                if beam.len() < BEAM && !beam.iter().any(is_same) {
                    beam.push(edit);
                }
            }
            let longer = beam.iter().flat_map(|edit| {
                let fresh =
                    moves.iter().filter(|step| edit.donors.iter().all(|own| own.0 != step.0));
                fresh.map(|&step| Edit {
                    row: self.row,
                    donors: [&edit.donors[..], &[step]].concat(),
                })
            });
            tried = self.try_all(longer.collect(), run)?;
            by_progress(&mut tried);
        }
        tried.retain(|own| self.meets(goal, &own.1));
        tried.sort_by(|a, b| self.size(ruler, &a.0).total_cmp(&self.size(ruler, &b.0)));
        let cost = |edit: &Edit| {
            let source = |column| {
                edit.donors.iter().find(|own| own.0 == column).map_or(self.row, |own| own.1)
            };
            let distances = real.map(|real| ruler.distances(source, real));
            let strangeness = distances.map_or(0.0, |all| all.into_iter().fold(1.0, f64::min));
            self.size(ruler, edit) + 4.0 * strangeness
        };
        let finalists = tried.into_iter().take(FINALISTS).map(|own| (cost(&own.0), own));
        let Some((_, best)) = finalists.min_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
        let (edit, outputs) = self.shrunk(best, goal, ruler, run)?;
        let changes = edit.donors.iter().map(|&(column, donor)| Change {
            column: self.explainer.input(column).column.clone(),
            from: self.explainer.cell(self.row, column),
            to: self.explainer.cell(donor, column),
        });
        Ok(Some(Counterfactual {
            changes: changes.collect(),
            prediction: self.explainer.answer(&outputs),
            outputs,
        }))
    }

    /// Drops or shortens one change after another, for as long as the goal is still met.
    fn shrunk(
        &self,
        mut best: Tried<'a>,
        goal: Goal,
        ruler: &Ruler,
        run: &Run,
    ) -> Result<Tried<'a>> {
        loop {
            let (edit, size, mut smaller) = (&best.0, self.size(ruler, &best.0), Vec::new());
            for (at, &(column, _)) in edit.donors.iter().enumerate() {
                let donors =
                    self.explainer.usual_values(column).into_iter().map(|rows| Some(rows[0]));
                for donor in donors.chain([None]) {
                    let mut other = edit.clone();
                    other.donors.splice(at..=at, donor.map(|donor| (column, donor)));
                    smaller.extend(
                        (donor.is_none() || self.size(ruler, &other) < size).then_some(other),
                    );
                }
            }
            let met =
                self.try_all(smaller, run)?.into_iter().filter(|own| self.meets(goal, &own.1));
            let key = |own: &Tried| {
                own.0.donors.len() as f64 + self.size(ruler, &own.0) / MOST_CHANGES as f64
            };
            match met.min_by(|a, b| key(a).total_cmp(&key(b))) {
                Some(better) => best = better,
                None => return Ok(best),
            }
        }
    }
}
