//! A model's scores on rows whose answers are known.

use std::path::Path;

use gumption_automl::{Decision, Validation};
use gumption_core::{Result, Run, ensure};
use gumption_model::{
    Target, Task,
    metrics::{Metric, Truth},
};
use gumption_read::ReadOptions;
use gumption_table::{Kind, Table};
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    Model, Outcomes, Predictions, Remarks,
    problem::{find, numbers_at},
};

/// One metric's verdict.
#[derive(Debug, Clone, Serialize)]
pub struct Score {
    /// The metric.
    pub metric: Metric,
    /// The score.
    pub score: f64,
    /// Its 95% interval, unless there are too few rows to say.
    pub interval: Option<[f64; 2]>,
}

/// A model's scores on some rows.
#[derive(Debug, Clone, Serialize)]
pub struct Evaluation {
    /// What each row is: `row`, or `item` for pictures and recordings.
    #[serde(skip)]
    pub unit: &'static str,
    /// The rows scored.
    pub rows: usize,
    /// The rows left out because they have no target.
    pub rows_without_target: usize,
    /// The rows of a class that training never saw. Accuracy counts them as wrong; the other metrics leave them out.
    pub rows_of_unknown_classes: usize,
    /// Every metric that means something for these rows.
    pub metrics: Vec<Score>,
    /// The classes; empty for regression.
    pub classes: Vec<String>,
    /// Of two classes, the one whose precision and recall are reported.
    pub positive: Option<String>,
    /// The weight of the rows of each true class, by the class predicted.
    pub confusion: Vec<Vec<f64>>,
    /// What the decisions came to.
    #[serde(flatten)]
    pub outcomes: Outcomes,
    /// Every answer, beside the right one.
    #[serde(skip)]
    pub answers: Validation,
    /// How the rows were read, and their unseen labels.
    #[serde(flatten)]
    pub remarks: Remarks,
}

impl Evaluation {
    /// The score by one metric.
    pub fn score(&self, metric: Metric) -> Option<f64> {
        self.metrics.iter().find(|score| score.metric == metric).map(|score| score.score)
    }
}

/// Collects answers and targets, batch by batch.
pub(crate) struct Evaluator<'a> {
    pub unit: &'static str,
    target: &'a Target,
    decision: &'a Decision,
    /// What the model aimed at, if that is known.
    metric: Option<Metric>,
    weight: Option<&'a str>,
    y: Vec<f64>,
    weights: Vec<f64>,
    outputs: Vec<f64>,
    decisions: Vec<u32>,
    unlabelled: usize,
    unknown: usize,
    unknown_weight: f64,
    is_unlearned: Vec<bool>,
    remarks: Remarks,
}

impl<'a> Evaluator<'a> {
    pub fn of(model: &'a Model, weight: Option<&'a str>) -> Self {
        Self::new(
            model.target(),
            model.decision(),
            model.record().ok().map(|record| record.metric),
            weight,
        )
    }

    pub fn new(
        target: &'a Target,
        decision: &'a Decision,
        metric: Option<Metric>,
        weight: Option<&'a str>,
    ) -> Self {
        let (y, weights, outputs, decisions, remarks) = Default::default();
        Self {
            unit: "row",
            target,
            decision,
            metric,
            weight,
            y,
            weights,
            outputs,
            decisions,
            unlabelled: 0,
            unknown: 0,
            unknown_weight: 0.0,
            is_unlearned: vec![false; target.classes.len()],
            remarks,
        }
    }

    /// Takes any class that is not among these training targets to be unknown to the model.
    pub fn know_only(&mut self, y: &[f64]) {
        if !self.is_unlearned.is_empty() {
            self.is_unlearned.fill(true);
            y.iter().for_each(|&class| self.is_unlearned[class as usize] = false);
        }
    }

    pub fn add(&mut self, table: &Table, predictions: &Predictions) -> Result<()> {
        let (target, above) = (self.target, self.y.len() + self.unlabelled + self.unknown);
        let mut y = target.encode(find(table, &target.column)?)?;
        let is_unlearned =
            |y: &&mut f64| !y.is_nan() && self.is_unlearned.get(**y as usize) == Some(&true);
        y.iter_mut().filter(is_unlearned).for_each(|y| *y = f64::INFINITY);
        let labelled: Vec<u32> =
            (0..y.len() as u32).filter(|&row| !y[row as usize].is_nan()).collect();
        if target.task() == Task::Regression {
            numbers_at(table, above, &target.column, "target", &labelled, f64::MIN)?;
        }
        let rows: Vec<u32> =
            labelled.iter().copied().filter(|&row| y[row as usize].is_finite()).collect();
        self.unlabelled += y.len() - labelled.len();

        let weights = match self.weight {
            Some(name) => numbers_at(table, above, name, "weight", &labelled, 0.0)?,
            None => vec![1.0; labelled.len()],
        };
        for (&row, weight) in labelled.iter().zip(weights) {
            if y[row as usize].is_finite() {
                self.weights.push(weight);
            } else {
                self.unknown += 1;
                self.unknown_weight += weight;
            }
        }
        self.remarks.count(&predictions.unseen);
        for row in rows.into_iter().map(|row| row as usize) {
            self.y.push(y[row]);
            self.outputs.extend(predictions.row(row));
            self.decisions.extend(predictions.decisions.get(row));
        }
        Ok(())
    }

    pub fn finish(self, notes: Vec<String>) -> Result<Evaluation> {
        let (target, rows) = (self.target, self.y.len());
        let (task, name) = (target.task(), &target.column);
        let classes = &target.classes[..target.classes.len().min(8)];
        ensure!(
            rows > 0 || self.unknown == 0,
            Input,
            "no value of `{name}` is one of the model's classes, such as {classes:?}"
        );
        ensure!(rows > 0, Input, "no row has a value of `{name}` to score");
        ensure!(
            self.weights.iter().any(|&weight| weight > 0.0),
            Input,
            "every row to score has a weight of zero"
        );
        let mut truth = Truth::new(task, target.positive, self.y, self.weights, None);
        truth.unknown_share =
            self.unknown_weight / (self.unknown_weight + truth.weights.iter().sum::<f64>());
        let mut metrics = Metric::usual(task);
        metrics.extend(self.metric.filter(|own| !metrics.contains(own)));
        let metrics = metrics
            .into_par_iter()
            .filter(|metric| metric.check(task).is_ok())
            .filter_map(|metric| {
                let estimate = truth.estimate(metric, &self.outputs, &self.decisions)?;
                Some(Score { metric, score: estimate.score, interval: estimate.interval })
            });
        let confusion =
            if task == Task::Regression { Vec::new() } else { truth.confusion(&self.decisions) };
        Ok(Evaluation {
            unit: self.unit,
            rows,
            rows_without_target: self.unlabelled,
            rows_of_unknown_classes: self.unknown,
            metrics: metrics.collect(),
            classes: target.classes.clone(),
            positive: target.positive_class().map(str::to_owned),
            outcomes: Outcomes::of(&confusion, target, self.decision),
            confusion,
            answers: Validation { truth, outputs: self.outputs, decisions: self.decisions },
            remarks: Remarks { notes, ..self.remarks },
        })
    }
}

impl Model {
    /// Scores the model on a table that has its target, with the weights in a column if named.
    pub fn evaluate(&self, table: &Table, weight: Option<&str>) -> Result<Evaluation> {
        let mut evaluator = Evaluator::of(self, weight);
        evaluator.add(table, &self.predict(table)?)?;
        evaluator.finish(Vec::new())
    }

    /// As [`Model::evaluate`], reading a file with the model's schema. The path `-` is standard input.
    pub fn evaluate_file(
        &self,
        path: &Path,
        weight: Option<&str>,
        reading: &ReadOptions,
        run: &Run,
    ) -> Result<Evaluation> {
        let (mut evaluator, more) =
            (Evaluator::of(self, weight), weight.map(|name| (name, Kind::Number)));
        let notes = self.read_with(path, more.into_iter(), true, reading, run, &mut |table| {
            evaluator.add(table, &self.predict(table)?)
        })?;
        evaluator.finish(notes)
    }
}
