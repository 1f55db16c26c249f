//! One learner with fixed settings, fitted on every row and saved like any other model.

use gumption_automl::{Ensemble, Fitted, Member, Recipe};
use gumption_core::{Error, Result, Run, ensure};
use gumption_explain::Background;
use gumption_model::{
    Dataset, Encoder, Fold, Matrix, Predictor, Readability, Signature, Target, Task, best_step,
    folds::Structure,
};
use gumption_table::{ColumnSchema, Kind, Schema, Table};
use serde::Deserialize;

use crate::{Direction, Model, SetAside, model::Content, problem::directions, update::History};

/// How the learner's dial (see [`gumption_model::Fit`]) is set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dial {
    /// By its settings alone.
    #[default]
    Fixed,
    /// On this share of the rows, from which it then does not learn: early stopping.
    HoldOut(f64),
    /// On this share of the rows, after which it learns again from all: calibration.
    Refit(f64),
}

/// What is to be predicted for each row.
#[derive(Debug, Clone)]
pub struct Answers {
    /// The name and any classes.
    pub target: Target,
    /// Each row's value, or the index of its class.
    pub y: Vec<f64>,
    /// How much each row counts, if not equally.
    pub weights: Option<Vec<f64>>,
}

/// One learner, to be fitted with no search. Number columns reach it as they are.
#[derive(Debug, Clone)]
pub struct Single {
    /// The learner.
    pub recipe: Recipe,
    /// The learner to use instead if there are categories or missing cells.
    pub if_untidy: Option<Recipe>,
    /// How its dial is set.
    pub dial: Dial,
    /// Number columns that the prediction must follow.
    pub monotone: Vec<(String, Direction)>,
    /// Whether numbers are the indices of categories' levels.
    pub codes: bool,
}

impl Single {
    /// This learner and nothing more.
    pub fn new(recipe: Recipe) -> Self {
        Self { recipe, if_untidy: None, dial: Dial::Fixed, monotone: Vec::new(), codes: false }
    }

    /// Learns from a table that does not hold the target, on the current thread pool.
    pub fn fit(
        &self,
        table: &Table,
        answers: Answers,
        run: &Run,
    ) -> Result<(Model, Vec<SetAside>)> {
        let (encoder, unusable) =
            Encoder::fit_keeping_numbers(table.columns(), self.recipe.is_online());
        let x = encoder.encode(table)?.0;
        let set_aside = unusable.into_iter().map(|(column, reason)| SetAside { column, reason });
        let model = self.fit_features(Some(Schema::of(table)), encoder, x, answers, run)?;
        Ok((model, set_aside.collect()))
    }

    /// Learns from a matrix of numbers, with these column names or the default ones, without a copy.
    pub fn fit_matrix(
        &self,
        x: Matrix,
        names: Option<Vec<String>>,
        answers: Answers,
        run: &Run,
    ) -> Result<Model> {
        let encoder = names.map_or_else(|| Encoder::numbered(x.columns()), Encoder::plain);
        self.fit_features(None, encoder, x, answers, run)
    }

    fn fit_features(
        &self,
        mut schema: Option<Schema>,
        mut encoder: Encoder,
        x: Matrix,
        Answers { target, y, weights }: Answers,
        run: &Run,
    ) -> Result<Model> {
        ensure!(x.columns() > 0, Input, "there is no column to learn from");
        let task = target.task();
        if self.codes {
            encoder.check(&x)?;
            encoder.take_as_codes(&x)?;
        }
        let mut data = Dataset::new(x, y, Signature { features: encoder.features(), task })?;
        if let Some(weights) = weights {
            data = data.weighted(weights)?;
        }
        let (shape, largest) = (data.outline(), data.survey().largest);
        if !largest.is_finite() {
            encoder.check(&data.x)?;
        }
        let is_untidy = largest.is_nan() || shape.categories > 0;
        let recipe = self.if_untidy.as_ref().filter(|_| is_untidy).unwrap_or(&self.recipe);
        recipe.check(&shape)?;
        if recipe.settings()["preprocess"] == "off" {
            encoder.require_numbers();
        }
        let (name, is_free) = (recipe.name(), self.monotone.is_empty());
        ensure!(is_free || recipe.is_monotone(), Usage, "{name} cannot keep a monotone constraint");
        if !is_free {
            let schema = schema.get_or_insert_with(|| schema_of_numbers(&encoder));
            data.monotone = directions(schema, &encoder, &target, &self.monotone)?;
        }

        let models = vec![self.fit_and_settle(recipe, &data, run)?];
        let members = vec![Member { name: name.into(), weight: 1.0, models }];
        // The usual learners are timed in microseconds, and are given typical rows when explained.
        let is_read = recipe.readability() == Readability::High
            || recipe.is_online()
            || recipe.family() == "additive";
        let background = is_read.then(|| Background::of(&data.x, &encoder));
        let schema = schema.map(|schema| with_target(schema, &target));
        Ok(Model(Content {
            recipe: serde_json::to_string(recipe).unwrap_or_default(),
            background,
            history: Some(History::of(&data)),
            ..Content::new(schema, encoder, target, Ensemble { task, members, sharpness: 1.0 })
        }))
    }

    fn fit_and_settle(&self, recipe: &Recipe, data: &Dataset, run: &Run) -> Result<Fitted> {
        let rows = data.weighty_rows();
        let fit = |train: &[u32], validation: &[u32]| {
            let fit = recipe.fit(&Fold::new(data, train, validation), run)?;
            if fit.cut_short.is_some() { Err(Error::Stopped) } else { Ok(fit) }
        };
        let (Dial::HoldOut(share) | Dial::Refit(share)) = self.dial else {
            return Ok(fit(&rows, &[])?.model);
        };
        ensure!(share > 0.0 && share < 1.0, Usage, "the share held out must be between 0 and 1");
        let split = Structure::from(data).holdout(&rows, share, &mut run.rng(2))?;
        let first = fit(&split.train, &split.validation)?;
        let mut model = match self.dial {
            // The one validation row only keeps the dial open.
            Dial::Refit(_) => fit(&rows, &rows[..1])?.model,
            _ => first.model,
        };
        model.settle(best_step(&[&first.curve]));
        Ok(model)
    }
}

/// The schema of a matrix's columns.
pub(crate) fn schema_of_numbers(encoder: &Encoder) -> Schema {
    let columns = encoder.sources().map(|name| described(name, Kind::Number)).collect();
    Schema { columns, ..Schema::default() }
}

pub(crate) fn with_target(mut schema: Schema, target: &Target) -> Schema {
    let kind = if target.task() == Task::Regression { Kind::Number } else { Kind::Category };
    schema.columns.push(described(&target.column, kind));
    schema
}

fn described(name: &str, kind: Kind) -> ColumnSchema {
    ColumnSchema { name: name.into(), kind, spelling: Default::default() }
}
