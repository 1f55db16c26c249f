//! The model as a whole: how much each column matters, and in which direction.
//!
//! Importances are Breiman's (2001) by permutation; partial dependence is Friedman's (2001).

use gumption_core::{Error, Result, Run, random::SliceRandom};
use gumption_model::{Matrix, Row, Task};
use serde::Serialize;

use crate::{Cell, Explainer, background::spread_sample, explainer::Edit};

/// Importances are measured on rounds of this many rows, for about this many predictions in all.
const ROUND_ROWS: usize = 50;
const PREDICTIONS: usize = 40_000;
const MOST_ROWS: usize = 2000;
/// The rows over which a dependence is averaged, and the most values at which it is.
const DEPENDENCE_ROWS: usize = 100;
const MOST_NUMBERS: usize = 21;
const MOST_LEVELS: usize = 12;
const MOST_DATE_PARTS: usize = 3;

/// What happens when one column's cells are shuffled among the rows.
#[derive(Debug, Clone, Serialize)]
pub struct Importance {
    /// The column.
    pub column: String,
    /// How far a prediction moves on average: in the target's units, or in probability.
    pub importance: f64,
    /// How much the log loss or the RMSE rises, if the right answers are known.
    pub loss_increase: Option<f64>,
}

/// The mean prediction as one column is set to each of its usual values.
#[derive(Debug, Clone, Serialize)]
pub struct Dependence {
    /// The column, or the part of a date.
    pub column: String,
    /// Its values, in order.
    pub values: Vec<Cell>,
    /// Where each lies along an axis, unless they have no order.
    #[serde(skip)]
    pub positions: Option<Vec<f64>>,
    /// For each, the mean value or the mean probability of each class.
    pub predictions: Vec<Vec<f64>>,
}

impl Explainer<'_> {
    /// Every column, the most important first. `y` is empty, or has each row's target if finite.
    ///
    /// If the run ends early, the rows measured so far count.
    pub fn importances(&self, x: &Matrix, y: &[f64], run: &Run) -> Result<Vec<Importance>> {
        let (columns, outputs) = (self.columns.len(), self.task().outputs());
        let mut rows = spread_sample(x.rows(), MOST_ROWS);
        rows.shuffle(&mut run.rng(0));
        let loss =
            |row: usize, outputs: &[f64]| match (y.get(row).filter(|y| y.is_finite()), self.task())
            {
                (None, _) => 0.0,
                (Some(y), Task::Regression) => (y - outputs[0]).powi(2),
                (Some(&y), Task::Classes(_)) => -outputs[y as usize].max(1e-15).ln(),
            };
        let (mut sums, mut own_loss, mut measured, mut asked) =
            (vec![[0.0; 2]; columns], 0.0, 0, 0);
        for round in rows.chunks(ROUND_ROWS) {
            let (mut edits, mut places) = (Vec::new(), Vec::new());
            for (at, &row) in round.iter().enumerate() {
                let row = x.row(row as usize);
                edits.push(Edit { row, donors: Vec::new() });
                places.push((at, None));
                for column in 0..columns {
                    let other = (measured + at + 1 + column % (rows.len() - 1).max(1)) % rows.len();
                    let donor = x.row(rows[other] as usize);
                    if self.differ(row, donor, column) {
                        edits.push(Edit { row, donors: vec![(column, donor)] });
                        places.push((at, Some(column)));
                    }
                }
            }
            let answers = match self.answers(&edits, run) {
                Err(Error::Stopped) if measured > 0 => break,
                answers => answers?,
            };
            let mut own = &answers[..outputs];
            for ((at, column), answer) in places.into_iter().zip(answers.chunks(outputs)) {
                let row = round[at] as usize;
                match column {
                    None => (own, own_loss) = (answer, own_loss + loss(row, answer)),
                    Some(column) => {
                        sums[column][0] += self.gap(own, answer);
                        sums[column][1] += loss(row, answer) - loss(row, own);
                    }
                }
            }
            (measured, asked) = (measured + round.len(), asked + edits.len());
            if asked >= PREDICTIONS {
                break;
            }
        }
        let is_known = |row: &&u32| y.get(**row as usize).is_some_and(|y| y.is_finite());
        let known = rows[..measured].iter().filter(is_known).count() as f64;
        let score = |loss: f64| {
            if self.task() == Task::Regression {
                (loss.max(0.0) / known).sqrt()
            } else {
                loss / known
            }
        };
        let importances = sums.into_iter().enumerate().map(|(column, [moved, lost])| Importance {
            column: self.input(column).column.clone(),
            importance: moved / measured as f64,
            loss_increase: (known > 0.0).then(|| score(own_loss + lost) - score(own_loss)),
        });
        let mut importances: Vec<Importance> = importances.collect();
        importances.sort_by(|a, b| b.importance.total_cmp(&a.importance));
        Ok(importances)
    }

    /// Up to so many of a column's usual values, in order: its commonest levels, or its quantiles.
    pub(crate) fn donors(&self, column: usize, most: usize) -> Vec<Row<'_>> {
        let mut values = if self.is_text(column) { Vec::new() } else { self.usual_values(column) };
        if self.input(column).is_nominal() {
            values.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
            values.truncate(most);
            values.sort_by(|a, b| self.value(a[0], column).total_cmp(&self.value(b[0], column)));
        }
        let (count, last) = (values.len().min(most), values.len().max(1) - 1);
        (0..count).map(|at| values[at * last / (count - 1).max(1)][0]).collect()
    }

    /// A row for each of a column's commonest levels among some rows, counting missing as one.
    fn commonest<'x>(&self, x: &'x Matrix, column: usize) -> Vec<Row<'x>> {
        let order = |a: &Row, b: &Row| self.value(*a, column).total_cmp(&self.value(*b, column));
        let mut rows = Vec::from_iter(
            spread_sample(x.rows(), MOST_ROWS).into_iter().map(|row| x.row(row as usize)),
        );
        rows.sort_by(order);
        let mut levels: Vec<&[Row]> = rows.chunk_by(|a, b| !self.differ(*a, *b, column)).collect();
        levels.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
        let mut donors: Vec<Row> = levels.iter().take(MOST_LEVELS).map(|rows| rows[0]).collect();
        donors.sort_by(order);
        donors
    }

    /// The partial dependence on one of the model's columns, averaged over some of the rows.
    ///
    /// Whole dates would mix hours, weekdays and seasons into noise, so a date has one for each of
    /// the parts that move the prediction most. A text has none.
    pub fn dependences(&self, x: &Matrix, column: usize, run: &Run) -> Result<Vec<Dependence>> {
        if self.is_text(column) {
            return Ok(Vec::new());
        }
        let parts = Vec::from_iter(self.columns[column].clone().map(|at| at..at + 1));
        let by_part = Self { columns: parts, ..*self };
        let found = (0..by_part.columns.len()).map(|part| by_part.dependence(x, part, run));
        let mut found: Vec<Dependence> = found.collect::<Result<_>>()?;
        let swing = |Dependence { predictions: all, .. }: &Dependence| {
            all.iter().flat_map(|a| all.iter().map(|b| self.gap(a, b))).fold(0.0, f64::max)
        };
        found.sort_by(|a, b| swing(b).total_cmp(&swing(a)));
        let moving = found.iter().filter(|own| swing(own) > 0.0).count();
        found.truncate(moving.clamp(1, MOST_DATE_PARTS));
        Ok(found)
    }

    fn dependence(&self, x: &Matrix, column: usize, run: &Run) -> Result<Dependence> {
        let (rows, outputs) = (spread_sample(x.rows(), DEPENDENCE_ROWS), self.task().outputs());
        let donors = match self.input(column).is_nominal() {
            true => self.commonest(x, column),
            false => self.donors(column, MOST_NUMBERS),
        };
        let edits = donors.iter().flat_map(|&donor| {
            rows.iter()
                .map(move |&row| Edit { row: x.row(row as usize), donors: vec![(column, donor)] })
        });
        let answers = self.answers(&edits.collect::<Vec<_>>(), run)?;
        let mean = |all: &[f64], at: usize| {
            all[at..].iter().step_by(outputs).sum::<f64>() / rows.len() as f64
        };
        let predictions = answers
            .chunks(rows.len() * outputs)
            .map(|all| (0..outputs).map(|at| mean(all, at)).collect());
        let positions = donors.iter().map(|&donor| self.value(donor, column));
        Ok(Dependence {
            column: self.input(column).name(),
            values: donors.iter().map(|&donor| self.cell(donor, column)).collect(),
            positions: (!self.input(column).is_nominal()).then(|| positions.collect()),
            predictions: predictions.collect(),
        })
    }
}
