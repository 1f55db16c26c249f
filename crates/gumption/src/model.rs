//! A finished model: everything between a table's cells and an answer.

use std::{path::Path, sync::OnceLock};

use gumption_automl::{Decision, Ensemble, Errors, Fitted, Pipeline, Reach, Recipe, Record};
use gumption_core::{Error, Result, Run, ensure};
use gumption_explain::{Background, Cases, Memo};
use gumption_export::{ExportFormat, SqlOptions, export};
use gumption_model::{Encoder, Matrix, Predictor, Signature, Surprises, Target, Task, file};
use gumption_read::{MARKERS, PLACEHOLDERS, ReadOptions, Wanted};
use gumption_table::{Schema, Strings, Table};
use serde::{Deserialize, Serialize};

use crate::{
    ExportOptions,
    files::{load, read_batches, save},
    single::{schema_of_numbers, with_target},
    update::History,
};

/// A model, as learned or loaded. Prediction uses the current thread pool; see [`crate::Threads`].
#[derive(Debug, Clone)]
pub struct Model(pub(crate) Content);

/// What a model file holds. The field names are part of the format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Content {
    /// Absent if it learned from a matrix, whose columns are the encoder's.
    pub schema: Option<Schema>,
    #[serde(skip)]
    pub implied_schema: OnceLock<Schema>,
    #[serde(skip)]
    pub memo: Memo,
    pub encoder: Encoder,
    pub target: Target,
    pub ensemble: Ensemble,
    pub decision: Decision,
    /// JSON, read only on request, so that opening a model never depends on learners' settings.
    pub record: String,
    /// JSON of the learner, if one was fitted alone. Its outputs are then the model's, untouched.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub recipe: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub origin: String,
    #[serde(default, skip_serializing_if = "Errors::is_empty")]
    pub errors: Errors,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<Background>,
    /// Training rows, only if the user asked that some be kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<Cases>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
}

impl Content {
    /// A model with nothing but what it needs to predict.
    pub fn new(
        schema: Option<Schema>,
        encoder: Encoder,
        target: Target,
        ensemble: Ensemble,
    ) -> Self {
        let (implied_schema, memo, decision, record, recipe, origin, errors, background, cases) =
            Default::default();
        Self {
            schema,
            implied_schema,
            memo,
            encoder,
            target,
            ensemble,
            decision,
            record,
            recipe,
            origin,
            errors,
            background,
            cases,
            history: None,
        }
    }
}

/// A model's answers for some rows.
#[derive(Debug, Clone)]
pub struct Predictions<'a> {
    /// The classes; empty for regression.
    pub classes: &'a [String],
    /// Row after row: the value, or the probability of each class.
    pub outputs: Vec<f64>,
    /// Each row's class; empty for regression.
    pub decisions: Vec<u32>,
    /// Labels that training never saw.
    pub unseen: Vec<Surprises>,
}

impl<'a> Predictions<'a> {
    pub(crate) fn new(target: &'a Target, decision: &Decision, outputs: Vec<f64>) -> Result<Self> {
        if !outputs.iter().all(|output| output.is_finite()) {
            return Err(Error::Input("a prediction is too large to hold in a number".into()));
        }
        let decisions = match (decision, target.task()) {
            // For a linear model, the general rule would cost as much as the prediction.
            (Decision::Likeliest, Task::Classes(2)) => outputs
                .as_chunks()
                .0
                .iter()
                .map(|[first, second]| u32::from(second > first))
                .collect(),
            (_, task) => decision.decide(&outputs, task),
        };
        Ok(Self { classes: &target.classes, outputs, decisions, unseen: Vec::new() })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.outputs.len() / self.classes.len().max(1)
    }

    /// A row's value, or its probability for each class.
    pub fn row(&self, row: usize) -> &[f64] {
        let width = self.classes.len().max(1);
        &self.outputs[row * width..][..width]
    }

    /// A row's class, unless the task is regression.
    pub fn label(&self, row: usize) -> Option<&str> {
        Some(&self.classes[*self.decisions.get(row)? as usize])
    }
}

/// What a user should hear about new data.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Remarks {
    /// How it was read.
    pub notes: Vec<String>,
    /// Labels that training never saw, by column.
    pub unseen: Vec<Surprises>,
}

impl Remarks {
    pub(crate) fn count(&mut self, unseen: &[Surprises]) {
        for more in unseen {
            match self.unseen.iter_mut().find(|known| known.column == more.column) {
                Some(known) => known.count += more.count,
                None => self.unseen.push(more.clone()),
            }
        }
    }
}

impl Model {
    pub(crate) fn pipeline(&self) -> Pipeline<'_> {
        let Content { encoder, target, ensemble, decision, recipe, .. } = &self.0;
        Pipeline { encoder, target, ensemble, is_bare: !recipe.is_empty(), decision }
    }

    /// What it predicts.
    pub fn target(&self) -> &Target {
        &self.0.target
    }

    /// The meaning of every column of its training data.
    pub fn schema(&self) -> &Schema {
        let Content { schema, implied_schema, encoder, target, .. } = &self.0;
        let implied = || with_target(schema_of_numbers(encoder), target);
        schema.as_ref().unwrap_or_else(|| implied_schema.get_or_init(implied))
    }

    /// The columns that it reads.
    pub fn columns(&self) -> Vec<String> {
        self.0.encoder.columns()
    }

    /// How it chooses a class from the probabilities.
    pub fn decision(&self) -> &Decision {
        &self.0.decision
    }

    /// The search that found it, for [`crate::LearnOptions::replay`].
    pub fn record(&self) -> Result<Record> {
        ensure!(!self.0.record.is_empty(), Input, "this model did not come from one search");
        let unreadable =
            |cause| Error::Input(format!("this model's search cannot be replayed: {cause}"));
        serde_json::from_str(&self.0.record).map_err(unreadable)
    }

    /// How it turns columns into features.
    pub fn encoder(&self) -> &Encoder {
        &self.0.encoder
    }

    /// The learner, if it came from [`crate::Single`].
    pub fn recipe(&self) -> Option<Recipe> {
        serde_json::from_str(&self.0.recipe).ok()
    }

    /// That learner's own model, with its coefficients, trees and so on.
    pub fn fitted(&self) -> Option<&Fitted> {
        let member = self.0.ensemble.members.first().filter(|_| !self.0.recipe.is_empty())?;
        member.models.first()
    }

    /// A note from the program that made it. The Python package names its estimator here.
    pub fn origin(&self) -> &str {
        &self.0.origin
    }

    /// The same model with another [`Model::origin`].
    pub fn with_origin(self, origin: String) -> Self {
        Self(Content { origin, ..self.0 })
    }

    /// Answers for every row. Columns are bound by name, and others are ignored.
    pub fn predict(&self, table: &Table) -> Result<Predictions<'_>> {
        let (x, unseen) = self.0.encoder.encode(table)?;
        let outputs = self.pipeline().outputs(&x);
        Ok(Predictions { unseen, ..Predictions::new(self.target(), self.decision(), outputs)? })
    }

    /// Answers, on the calling thread, for rows that are already [`Model::encoder`]'s features.
    pub fn predict_features(&self, x: &Matrix) -> Result<Predictions<'_>> {
        self.0.encoder.check(x)?;
        let mut outputs = vec![0.0; x.rows() * self.target().task().outputs()];
        self.pipeline().predictor().predict(x, &mut outputs);
        Predictions::new(self.target(), self.decision(), outputs)
    }

    /// How far intervals or sets of classes must reach to hold the truth in this share of new rows.
    pub fn reach(&self, coverage: f64) -> Result<Reach> {
        self.0.errors.reach(coverage)
    }

    /// The model in another language. Only a query heeds `table` and `keep`; see [`ExportOptions`].
    pub fn export(
        &self,
        format: ExportFormat,
        options: &ExportOptions,
        run: &Run,
    ) -> Result<Vec<u8>> {
        let Schema { missing, not_missing, .. } = self.schema();
        let markers = MARKERS.map(String::from).into_iter();
        let placeholders = PLACEHOLDERS.map(String::from).into();
        let missing =
            markers.filter(|marker| !not_missing.contains(marker)).chain(missing.iter().cloned());
        let ExportOptions { table, keep } = options.clone();
        export(
            self.pipeline(),
            format,
            &SqlOptions { table, keep, missing: missing.collect(), placeholders },
            run,
        )
    }

    /// Streams a file through the model in bounded memory. The path `-` is standard input.
    ///
    /// `each` gets every batch's answers, and its `keep` columns as they were written.
    pub fn predict_file(
        &self,
        path: &Path,
        keep: &[String],
        reading: &ReadOptions,
        run: &Run,
        each: &mut dyn FnMut(&Predictions, &[Strings]) -> Result<()>,
    ) -> Result<Remarks> {
        let (columns, target) = (&self.columns(), Some(self.target().column.as_str()));
        let mut remarks = Remarks::default();
        let wanted = Wanted {
            schema: self.schema(),
            columns,
            keep,
            target,
            parses_target: false,
            label: target,
        };
        let notes = read_batches(path, &wanted, reading, run, &mut |batch| {
            let predictions = self.predict(&batch.table)?;
            remarks.count(&predictions.unseen);
            each(&predictions, &batch.kept)
        })?;
        Ok(Remarks { notes: notes.iter().map(ToString::to_string).collect(), ..remarks })
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal(&self.0)
    }

    /// Reads the bytes of a model file. Damage of any kind is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::check_kind(None, bytes)?;
        let content: Content = file::unseal(bytes)?;
        let Content { encoder, target, ensemble, decision, errors, background, cases, .. } =
            &content;
        let signature = Signature { features: encoder.features(), task: target.task() };
        file::intact(encoder.width() > 0, "it reads no column")?;
        target.validate()?;
        encoder.validate()?;
        decision.validate(target.task())?;
        ensemble.validate(&signature)?;
        errors.validate()?;
        background.iter().try_for_each(|own| own.validate(encoder.width()))?;
        cases.iter().try_for_each(|own| own.validate(&signature))?;
        content.history.iter().try_for_each(|own| own.validate(target.task()))?;
        Ok(Self(content))
    }

    /// Writes its file. Whatever was there stays until the new file is whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        save(path.as_ref(), &self.to_bytes())
    }

    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        load(path.as_ref(), Self::from_bytes)
    }
}
