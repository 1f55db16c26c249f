//! One update from start to end: score the new rows, learn them, and check what was promised.

use std::path::Path;

use gumption_automl::{CapCheck, Decision};
use gumption_core::{Error, Result, Run, ensure, words::counted};
use gumption_model::{Matrix, pick, texts_of};
use gumption_read::ReadOptions;
use gumption_table::{Column, Kind, Table};
use serde::Serialize;

use super::Drift;
use crate::{Evaluation, Model, Remarks, evaluate::Evaluator, files::placed, problem::find};

/// Rows are learned so many at a time, or up to twice that at the end.
const CHUNK_ROWS: usize = 1 << 15;
/// Scores need no more rows than these first ones.
const MOST_SCORED: usize = 1 << 18;
const DRIFT_ROWS: usize = 2000;

/// Teaches a model more rows, without the old ones. The model that it is given never changes.
#[derive(Debug, Clone, Default)]
pub struct Update {
    /// A column that says how much each row counts.
    pub weight: Option<String>,
    /// The class of every row, in place of a target column.
    pub label: Option<String>,
}

/// The words of one column that a model's first rows did not have.
#[derive(Debug, Clone, Serialize)]
pub struct NewWords {
    /// The column.
    pub column: String,
    /// How many of its words were new, counting repeats.
    pub new: usize,
    /// How many there were.
    pub words: usize,
    /// Whether the model had room for them.
    pub learned: bool,
}

/// A model that has learned more, and what was found on the way. Its JSON is the command's.
#[derive(Debug, Clone, Serialize)]
pub struct Updated {
    /// The new model.
    #[serde(skip)]
    pub model: Model,
    /// The rows that it learned from.
    pub rows: usize,
    /// The old model's scores on them.
    pub before: Evaluation,
    /// How they differ from the rows that it first learned from.
    pub drift: Vec<Drift>,
    /// How its cap on false positives fares, if it has one.
    pub cap: Option<CapCheck>,
    /// For each column of text, how much of it was new.
    pub new_words: Vec<NewWords>,
    /// How the rows were read.
    pub notes: Vec<String>,
}

impl Update {
    /// Learns from a table, on the current thread pool.
    pub fn table(&self, model: &Model, table: &Table, run: &Run) -> Result<Updated> {
        let mut lesson = Lesson::new(self, model, run)?;
        lesson.add(table)?;
        lesson.finish(Vec::new())
    }

    /// Learns from a file or folder, in bounded memory. The path `-` is standard input.
    pub fn file(
        &self,
        model: &Model,
        path: &Path,
        reading: &ReadOptions,
        run: &Run,
    ) -> Result<Updated> {
        let (mut lesson, more) = (
            Lesson::new(self, model, run)?,
            self.weight.as_deref().map(|name| (name, Kind::Number)),
        );
        let mut add = |table: &Table| lesson.add(table).map_err(|cause| placed(path, cause));
        let notes = model.read_with(
            path,
            more.into_iter(),
            self.label.is_none(),
            reading,
            run,
            &mut add,
        )?;
        lesson.finish(notes).map_err(|cause| placed(path, cause))
    }
}

struct Lesson<'a> {
    options: &'a Update,
    old: &'a Model,
    model: Model,
    run: &'a Run,
    evaluator: Evaluator<'a>,
    new_words: Vec<NewWords>,
    /// The rows read, and those of them that have been learned.
    read: usize,
    learned: usize,
    /// The rows that wait to be learned.
    x: Matrix<'static>,
    y: Vec<f64>,
    weights: Vec<f64>,
}

impl<'a> Lesson<'a> {
    fn new(options: &'a Update, old: &'a Model, run: &'a Run) -> Result<Self> {
        old.check_updatable()?;
        ensure!(
            options.label.is_none() || !old.target().classes.is_empty(),
            Usage,
            "--label gives a class, and this model predicts a number"
        );
        let new_words = old.encoder().texts().map(|(column, text, _)| NewWords {
            column: column.into(),
            new: 0,
            words: 0,
            learned: text.takes_new_words(),
        });
        Ok(Self {
            options,
            old,
            model: old.clone(),
            run,
            evaluator: Evaluator::of(old, options.weight.as_deref()),
            new_words: new_words.collect(),
            read: 0,
            learned: 0,
            x: Matrix::empty(old.encoder().width(), false),
            y: Vec::new(),
            weights: Vec::new(),
        })
    }

    fn add(&mut self, table: &Table) -> Result<()> {
        let (name, labelled) = (&self.old.target().column, &mut None);
        let table = match &self.options.label {
            None => table,
            Some(label) => {
                let others = table.columns().iter().filter(|column| column.name != *name).cloned();
                let labels = Column::categories(name, std::iter::repeat_n(label, table.rows()));
                labelled.insert(Table::new(others.chain([labels]).collect()).map_err(Error::Input)?)
            }
        };
        let (y, weights) = self.old.answers_in(table, self.read, self.options.weight.as_deref())?;
        if self.read < MOST_SCORED {
            self.evaluator.add(table, &self.old.predict(table)?)?;
        }
        for (own, (_, text, _)) in self.new_words.iter_mut().zip(self.old.encoder().texts()) {
            let [words, new] = text.strangers(&texts_of(find(table, &own.column)?));
            (own.words, own.new) = (own.words + words, own.new + new);
        }
        self.read += table.rows();
        let x = self.model.admit(table)?;
        if self.y.is_empty() {
            self.x = Matrix::empty(x.columns(), x.is_sparse());
        }
        for (at, row) in x.iter().enumerate() {
            let weight = weights.as_ref().map_or(1.0, |all| all[at]);
            if !y[at].is_nan() && weight > 0.0 {
                self.x.push(row);
                self.y.push(y[at]);
                self.weights.push(weight);
            }
            if self.y.len() == 2 * CHUNK_ROWS {
                self.learn(CHUNK_ROWS)?;
            }
        }
        Ok(())
    }

    fn learn(&mut self, count: usize) -> Result<()> {
        let (y, weights) =
            (Vec::from_iter(self.y.drain(..count)), Vec::from_iter(self.weights.drain(..count)));
        self.learned +=
            self.model.update_features(&self.x.slice(0..count), &y, Some(&weights), self.run)?;
        self.x = self.x.select(&Vec::from_iter(count as u32..self.x.rows() as u32));
        Ok(())
    }

    /// Each half of the waiting rows is answered by a copy that has learned the other half.
    fn check_cap(&self) -> Result<Option<CapCheck>> {
        let Some((rate, class, old)) = self.old.cap() else { return Ok(None) };
        let (mut rows, count) = (Vec::new(), self.y.len() as u32);
        for half in 0..count.min(2) {
            let [own, other] =
                [half, 1 - half].map(|first| Vec::from_iter((first..count).step_by(2)));
            let mut copy = self.model.clone();
            copy.update_features(
                &self.x.select(&other),
                &pick(&self.y, &other),
                Some(&pick(&self.weights, &other)),
                self.run,
            )?;
            let outputs = copy.pipeline().outputs(&self.x.select(&own));
            rows.extend(
                outputs
                    .chunks(2)
                    .zip(pick(&self.y, &own))
                    .map(|(own, y)| (own[class], y as usize != class)),
            );
        }
        Ok(Some(CapCheck::new(rate, old, &rows)))
    }

    fn finish(mut self, mut notes: Vec<String>) -> Result<Updated> {
        let (target, waiting) = (&self.old.target().column, self.y.len());
        let hint = if self.old.encoder().has_text() {
            "\nhelp: --label CLASS gives every row that class"
        } else {
            ""
        };
        ensure!(waiting > 0, Input, "no row has a `{target}` to learn from{hint}");
        let some = self
            .x
            .select(&Vec::from_iter((0..waiting as u32).step_by(waiting.div_ceil(DRIFT_ROWS))));
        let cap = self.check_cap()?;
        self.learn(waiting)?;
        if let (Some(check), Decision::Threshold { at_least, .. }) =
            (cap, &mut self.model.0.decision)
        {
            *at_least = check.threshold;
        }
        if self.learned < self.read {
            notes.push(format!(
                "passed over {} without a target or weight",
                counted(self.read - self.learned, "row")
            ));
        }
        // The labels that it had not seen are known now.
        let before =
            Evaluation { remarks: Remarks::default(), ..self.evaluator.finish(Vec::new())? };
        let drift = self.old.drift(&before.answers, &some);
        Ok(Updated {
            model: self.model,
            rows: self.learned,
            before,
            drift,
            cap,
            new_words: self.new_words,
            notes,
        })
    }
}
