//! Models of pictures and recordings.

mod explain;
mod learn;

use std::path::Path;

use gumption_automl::{Decision, Errors, Reach};
use gumption_core::{Error, Result, Run, ensure};
use gumption_deep::recognise::{Course, Recogniser};
use gumption_media::{
    Collection, Content, Layout, MediaOptions, Roles, from_long_table, read_in_batches,
};
use gumption_model::{Target, file};
use gumption_read::{Loaded, ReadOptions};
use gumption_table::{Column, Kind, Table};
use serde::{Deserialize, Serialize};

use crate::{
    Evaluation, Predictions,
    evaluate::Evaluator,
    files::{load, placed, read_table, save},
};
pub use explain::Highlight;
pub use learn::{MediaLearned, MediaSettings, learn_media, learn_media_file};

pub(crate) const KIND: &str = "model of pictures or recordings";

/// A model that predicts from pictures or recordings. Prediction uses the current thread pool.
///
/// The names of its fields are part of the file format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MediaModel {
    recogniser: Recogniser,
    target: Target,
    decision: Decision,
    errors: Errors,
    /// The columns of the long table that it learned from, if it did.
    roles: Option<Roles>,
    /// JSON, read only on request.
    course: String,
    /// A note from the program that made it.
    #[serde(default)]
    pub origin: String,
}

/// Reads a table that has a row for each step of some recordings.
fn read_long(
    path: &Path,
    roles: &Roles,
    layout: Option<&Layout>,
    reading: &ReadOptions,
    run: &Run,
) -> Result<Collection> {
    let layout = if let Some(Layout::Recordings(layout)) = layout { Some(layout) } else { None };
    let channels =
        layout.iter().flat_map(|own| &own.channels).map(|name| (name.clone(), Kind::Number));
    let kinds = [(roles.sequence.clone(), Kind::Category)]
        .into_iter()
        .chain(channels)
        .chain(reading.kinds.iter().cloned())
        .collect();
    let Loaded { table, notes } = read_table(path, &ReadOptions { kinds, ..reading.clone() }, run)?;
    let mut collection =
        from_long_table(&table, roles, layout).map_err(|cause| placed(path, cause))?;
    collection.notes.splice(..0, notes.iter().map(ToString::to_string));
    Ok(collection)
}

fn labels_of(collection: &Collection) -> Result<&Column> {
    let help = "help: put the files in a folder for each class; for an IDX file give --labels, and for a long table --target";
    collection.labels.as_ref().ok_or_else(|| Error::Input(format!("there are no labels\n{help}")))
}

/// Labels as they are, or for regression as numbers if they all are, as the names of folders may be.
fn typed(labels: &Column, is_regression: bool) -> Column {
    let parse = |label: String| if label.is_empty() { Some(f64::NAN) } else { label.parse().ok() };
    let numbers = (is_regression && labels.kind == Kind::Category)
        .then(|| labels.written(|own| own.to_string()).into_iter().map(parse).collect());
    numbers
        .flatten()
        .map_or_else(|| labels.clone(), |numbers| Column::numbers(&labels.name, numbers))
}

/// Reads what a model with these roles and this layout can take, a batch at a time, and returns the notes.
fn read_new(
    path: &Path,
    (roles, layout): (Option<&Roles>, &Layout),
    options: &MediaOptions,
    run: &Run,
    each: &mut dyn FnMut(Collection) -> Result<()>,
) -> Result<Vec<String>> {
    let Some(roles) = roles.filter(|_| !path.is_dir()) else {
        return read_in_batches(path, layout, options, run, each);
    };
    let mut collection = read_long(path, roles, Some(layout), &options.reading, run)?;
    let notes = std::mem::take(&mut collection.notes);
    each(collection).map(|()| notes)
}

impl MediaModel {
    /// What it predicts.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// What its pictures or recordings are converted to.
    pub fn layout(&self) -> &Layout {
        self.recogniser.layout()
    }

    /// What the names of the items at a path are called in a table of answers.
    pub fn name_column(&self, path: &Path) -> &str {
        self.roles.as_ref().filter(|_| !path.is_dir()).map_or("item", |roles| &roles.sequence)
    }

    /// The search that found it, for [`MediaSettings::replay`].
    pub fn course(&self) -> Result<Course> {
        serde_json::from_str(&self.course).map_err(|cause| {
            Error::Input(format!("this model's search cannot be replayed: {cause}"))
        })
    }

    /// See [`crate::Model::reach`].
    pub fn reach(&self, coverage: f64) -> Result<Reach> {
        self.errors.reach(coverage)
    }

    /// Answers for every item, which must have its [`MediaModel::layout`].
    pub fn predict(&self, content: &Content, run: &Run) -> Result<Predictions<'_>> {
        Predictions::new(&self.target, &self.decision, self.recogniser.outputs(content, run)?)
    }

    /// Reads a folder or a file for this model, a batch at a time, and returns what the user should know.
    pub fn read(
        &self,
        path: &Path,
        options: &MediaOptions,
        run: &Run,
        each: &mut dyn FnMut(Collection) -> Result<()>,
    ) -> Result<Vec<String>> {
        let unlabelled = self.roles.clone().map(|roles| Roles { target: None, ..roles });
        read_new(path, (unlabelled.as_ref(), self.layout()), options, run, each)
    }

    fn evaluator(&self) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(
            &self.target,
            &self.decision,
            self.course().ok().map(|own| own.metric),
            None,
        );
        evaluator.unit = "item";
        evaluator
    }

    fn score(&self, evaluator: &mut Evaluator, collection: &Collection, run: &Run) -> Result<()> {
        let labels = Column {
            name: self.target.column.clone(),
            ..typed(labels_of(collection)?, self.target.classes.is_empty())
        };
        ensure!(
            labels.values.len() == collection.content.len(),
            Input,
            "there must be a label for each item"
        );
        evaluator.add(
            &Table::new(vec![labels]).map_err(Error::Input)?,
            &self.predict(&collection.content, run)?,
        )
    }

    /// Scores the model on labelled items.
    pub fn evaluate(&self, collection: &Collection, run: &Run) -> Result<Evaluation> {
        let mut evaluator = self.evaluator();
        self.score(&mut evaluator, collection, run)?;
        evaluator.finish(collection.notes.clone())
    }

    /// The same for a folder or a file, in bounded memory.
    pub fn evaluate_file(
        &self,
        path: &Path,
        options: &MediaOptions,
        run: &Run,
    ) -> Result<Evaluation> {
        let mut evaluator = self.evaluator();
        let notes =
            read_new(path, (self.roles.as_ref(), self.layout()), options, run, &mut |own| {
                self.score(&mut evaluator, &own, run).map_err(|cause| placed(path, cause))
            })?;
        evaluator.finish(notes).map_err(|cause| placed(path, cause))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(KIND, self)
    }

    /// Reads the bytes of a model file. Damage of any kind is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let model: Self = file::unseal_as(KIND, bytes)?;
        model.target.validate()?;
        model.decision.validate(model.target.task())?;
        model.errors.validate()?;
        model.recogniser.validate(model.target.task()).map(|()| model)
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
