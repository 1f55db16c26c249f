//! Autoencoders and GANs, from files and to files.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use gumption_core::{Cancel, Error, Result, Run, Threads, ensure, words::counted};
use gumption_deep::generate::{self, Generative, Items, Method};
use gumption_media::{
    Content, Layout, MediaOptions, Pictures, is_media, read_collection, read_in_batches,
};
use gumption_model::file;
use gumption_neural::{History, Watcher};
use gumption_read::{Loaded, ReadOptions, Wanted};
use gumption_table::{Schema, Strings};
use serde::{Deserialize, Serialize};

use crate::{
    Output, SetAside,
    files::{load, placed, read_batches, read_table, save},
    problem::find,
};

pub(crate) const KIND: &str = "generative network";
/// The items that a report shows or compares.
const SHOWN_PICTURES: usize = 24;
const SHOWN_ROWS: usize = 2000;
/// Set aside for scoring, saving and the report.
const RESERVE: Duration = Duration::from_millis(400);

/// The options of [`train_net`].
#[derive(Debug, Clone, Default)]
pub struct NetOptions {
    /// The kind of network, and how it is trained.
    pub network: generate::Options,
    /// How files are read. Pictures are shrunk to a side of 32 unless this says otherwise.
    pub reading: MediaOptions,
    /// A file to go on from if it exists, and to keep up to date.
    pub checkpoint: Option<PathBuf>,
    /// The time for everything. By default a minute, or no limit if the epochs are given.
    pub time: Option<Duration>,
    /// The number of threads; by default one for each core.
    pub threads: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
    /// A switch that ends training and keeps the network so far.
    pub cancel: Cancel,
}

impl NetOptions {
    /// The longest side of a picture, unless another is given.
    pub const USUAL_SIDE: usize = 32;

    /// Starts the clock.
    pub fn start(&self) -> Run {
        let time = self.time.or(self.network.epochs.is_none().then_some(Duration::from_secs(60)));
        Run::seeded(self.seed)
            .cancelled_by(self.cancel.clone())
            .within(time.unwrap_or(Duration::MAX))
    }
}

/// An autoencoder or a GAN, with what it needs to read new data. The names of its fields are part of the file format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NetModel {
    /// What it does.
    pub network: Generative,
    /// Of its training table, if it has one.
    pub schema: Option<Schema>,
}

/// The outcome of `net train`. Its JSON is the command's.
#[derive(Debug, Clone, Serialize)]
pub struct NetReport {
    /// The kind of network.
    pub method: Method,
    /// What it learned from, in words.
    pub items: String,
    /// The length of its code.
    pub code: usize,
    /// The number of its weights.
    pub weights: usize,
    /// Whether it went on from a checkpoint.
    pub resumed: bool,
    /// Its losses, and why it ended.
    #[serde(flatten)]
    pub history: History,
    /// The columns that it leaves out.
    pub set_aside: Vec<SetAside>,
    /// How the data was read.
    pub notes: Vec<String>,
    /// What went wrong.
    pub warnings: Vec<String>,
}

/// A network and the account of its training.
#[derive(Debug, Clone)]
pub struct NetTrained {
    /// The model.
    pub model: NetModel,
    /// The account.
    pub report: NetReport,
    /// Some real items, held out if any were.
    pub(crate) sample: Items,
}

/// Trains an autoencoder or a GAN within the budget.
pub fn train_net(
    items: &Items,
    options: &NetOptions,
    progress: &(dyn Fn(&History) + Sync),
) -> Result<NetTrained> {
    let run = options.start();
    Threads::new(options.threads)?.install(|| train(items, options, &run, progress))
}

/// The same on a table, a folder of pictures or an IDX file, with the reading inside the budget.
pub fn train_net_file(
    data: &Path,
    options: &NetOptions,
    progress: &(dyn Fn(&History) + Sync),
) -> Result<NetTrained> {
    let run = options.start();
    Threads::new(options.threads)?.install(|| {
        let reading = &options.reading.reading;
        let (items, notes) = if is_media(data) {
            let reading = MediaOptions {
                most_side: options.reading.most_side.or(Some(NetOptions::USUAL_SIDE)),
                ..options.reading.clone()
            };
            let collection = read_collection(data, None, &reading, &run)?;
            (
                Items::Pictures(pictures(collection.content).map_err(|cause| placed(data, cause))?),
                collection.notes,
            )
        } else {
            let Loaded { table, notes } = read_table(
                data,
                &ReadOptions { unused: options.network.ignore.clone(), ..reading.clone() },
                &run,
            )?;
            (Items::Rows(table), notes.iter().map(ToString::to_string).collect())
        };
        let mut trained = train(&items, options, &run, progress)?;
        if let Some(schema) = &mut trained.model.schema {
            (schema.missing, schema.not_missing) =
                (reading.missing.clone(), reading.not_missing.clone());
        }
        trained.report.notes = notes;
        Ok(trained)
    })
}

/// Does some training with a watcher that goes on from a checkpoint file, if it exists, and keeps it up to date.
pub fn with_checkpoint<T>(
    path: Option<&Path>,
    progress: &(dyn Fn(&History) + Sync),
    train: impl FnOnce(&Watcher) -> Result<T>,
) -> Result<T> {
    let Some(path) = path else {
        return train(&Watcher { progress: Some(progress), ..Watcher::default() });
    };
    let earlier = path.exists().then(|| load(path, |bytes| Ok(bytes.to_vec()))).transpose()?;
    drop(Output::create(path, &[])?);
    train(&Watcher {
        resume: earlier.as_deref(),
        save: Some(&|bytes| save(path, bytes)),
        progress: Some(progress),
    })
}

fn pictures(content: Content) -> Result<Pictures> {
    let Content::Pictures(pictures) = content else {
        return Err(Error::Input("these networks take pictures or a table, not recordings".into()));
    };
    Ok(pictures)
}

fn train(
    items: &Items,
    options: &NetOptions,
    run: &Run,
    progress: &(dyn Fn(&History) + Sync),
) -> Result<NetTrained> {
    let (schema, shown) = match items {
        Items::Pictures(own) => {
            Layout::Pictures(own.layout).validate().map(|()| (None, SHOWN_PICTURES))?
        }
        Items::Rows(table) => {
            options.network.ignore.iter().try_for_each(|name| find(table, name).map(drop))?;
            (Some(Schema::of(table)), SHOWN_ROWS)
        }
    };
    let run = run.remaining().map_or(run.clone(), |left| run.within(left - RESERVE.min(left / 5)));
    let (resumed, generate::Trained { model: network, history, held_out, set_aside }) =
        with_checkpoint(options.checkpoint.as_deref(), progress, |watcher| {
            Ok((watcher.resume.is_some(), generate::train(items, &options.network, watcher, &run)?))
        })?;

    let places = if held_out.is_empty() { (0..items.count() as u32).collect() } else { held_out };
    let sample =
        items.select(&Vec::from_iter(places.iter().copied().step_by(places.len().div_ceil(shown))));
    let report = NetReport {
        method: network.method(),
        items: match network.layout() {
            Some(layout) => format!("{} {}", items.count(), Layout::Pictures(layout)),
            None => format!(
                "{} and {}",
                counted(items.count(), "row"),
                counted(network.columns().len(), "column")
            ),
        },
        code: network.code_length(),
        weights: network.network().size(),
        resumed,
        warnings: Vec::from_iter(history.warning()),
        history,
        set_aside: set_aside
            .into_iter()
            .map(|(column, reason)| SetAside { column, reason })
            .collect(),
        notes: Vec::new(),
    };
    Ok(NetTrained { model: NetModel { network, schema }, report, sample })
}

impl NetModel {
    /// Reads a folder or a file for this model, a batch at a time, and returns what the user should know.
    ///
    /// `each` also gets the pictures' names, or a table's `keep` columns as they were written.
    pub fn read(
        &self,
        path: &Path,
        keep: &[String],
        options: &MediaOptions,
        run: &Run,
        each: &mut dyn FnMut(Items, Vec<Strings>) -> Result<()>,
    ) -> Result<Vec<String>> {
        if let Some(layout) = self.network.layout() {
            ensure!(keep.is_empty(), Usage, "--keep needs a table");
            return read_in_batches(path, &Layout::Pictures(layout), options, run, &mut |own| {
                each(Items::Pictures(pictures(own.content)?), vec![own.names.iter().collect()])
            });
        }
        let (schema, columns) = (
            self.schema.as_ref().ok_or_else(|| file::damaged("it has no schema"))?,
            &self.network.columns(),
        );
        let wanted =
            Wanted { schema, columns, keep, target: None, label: None, parses_target: false };
        let notes = read_batches(path, &wanted, &options.reading, run, &mut |batch| {
            each(Items::Rows(batch.table), batch.kept)
        })?;
        Ok(notes.iter().map(ToString::to_string).collect())
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(KIND, self)
    }

    /// Reads the bytes of a model file. Damage of any kind is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let model: Self = file::unseal_as(KIND, bytes)?;
        let is_described = |name: &String| {
            model.schema.iter().flat_map(|own| &own.columns).any(|own| own.name == *name)
        };
        file::intact(
            model.network.columns().iter().all(is_described),
            "its schema lacks a column",
        )?;
        model.network.validate().map(|()| model)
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
