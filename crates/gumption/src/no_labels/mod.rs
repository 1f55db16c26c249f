//! Tables without a target: their clusters and their anomalies.

mod anomalies;
mod clusters;
mod model;
mod portraits;

use std::path::Path;

use gumption_automl::Choice;
use gumption_core::{Result, Run, ensure};
use gumption_model::{Encoder, Matrix};
use gumption_read::{
    Loaded, ReadOptions,
    documents::{CLASS, FILE},
};
use gumption_table::{Schema, Table};
use serde::Serialize;

use crate::{
    LearnOptions, SetAside,
    files::{placed, read_table},
    problem::{fit_encoder, with_short_texts},
};
pub use anomalies::{Agreement, Anomalies, AnomalyReport, OddCell, OddRow, Scored};
pub use clusters::{ClusterReport, Clusters, SkippedMethod, cluster_name};
pub use model::{AnomalyModel, ClusterModel, Finding, UnlabelledModel};
pub use portraits::Portrait;

/// A table that is ready to be searched for clusters or anomalies, on the current thread pool.
///
/// ```
/// use gumption::{AnomalyOptions, ClusterOptions, ReadOptions, Run, Unlabelled};
///
/// # let penguins = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/penguins.csv").as_ref();
/// let run = Run::seeded(1);
/// let data = Unlabelled::read(penguins, &ReadOptions::default(), &["species".into()], &run)?;
/// let found = data.cluster(&ClusterOptions::default(), &|_| {}, &run)?;
/// assert_eq!(found.model.predict(data.table(), &run)?.0, found.labels);
/// assert_eq!(data.anomalies(&AnomalyOptions::default(), 5, &run)?.report.top.len(), 5);
/// # Ok::<(), gumption::Error>(())
/// ```
#[derive(Debug)]
pub struct Unlabelled {
    table: Table,
    schema: Schema,
    encoder: Encoder,
    x: Matrix<'static>,
    /// What both reports say of the data.
    pub intake: Intake,
}

/// What was read, and what of it is used.
#[derive(Debug, Clone, Serialize)]
pub struct Intake {
    /// The number of rows.
    pub rows: usize,
    /// The columns by which rows are compared.
    pub columns: Vec<String>,
    /// The others.
    pub set_aside: Vec<SetAside>,
    /// How the data was read.
    pub notes: Vec<String>,
}

impl Unlabelled {
    /// Encodes every column that is of use and is not to be ignored.
    pub fn new(table: Table, ignore: &[String], run: &Run) -> Result<Self> {
        let rows = table.rows();
        ensure!(rows >= 4, Input, "4 rows or more are needed, and n_samples={rows}");
        // As for a readable model, text becomes the presence of words, which a rule can name.
        let options = LearnOptions {
            ignore: ignore.into(),
            choice: Choice::Readable,
            ..LearnOptions::new("")
        };
        let table = with_short_texts(table, &options)?;
        let (encoder, set_aside) = fit_encoder(&table, None, &options, run)?;
        let x = encoder.encode_within(&table, run)?.0;
        let intake = Intake { rows, columns: encoder.columns(), set_aside, notes: Vec::new() };
        Ok(Self { schema: Schema::of(&table), table, encoder, x, intake })
    }

    /// Reads what [`read_table`] does. The names of a folder's files and classes are ignored.
    pub fn read(path: &Path, reading: &ReadOptions, ignore: &[String], run: &Run) -> Result<Self> {
        let reading = ReadOptions { unused: ignore.into(), ..reading.clone() };
        let Loaded { table, notes } = read_table(path, &reading, run)?;
        let names =
            [FILE, CLASS].into_iter().filter(|own| path.is_dir() && table.column(own).is_some());
        let ignore: Vec<String> = ignore.iter().cloned().chain(names.map(String::from)).collect();
        let mut data = Self::new(table, &ignore, run).map_err(|cause| placed(path, cause))?;
        (data.schema.missing, data.schema.not_missing) = (reading.missing, reading.not_missing);
        data.intake.notes = notes.iter().map(ToString::to_string).collect();
        Ok(data)
    }

    /// The table, with all its columns.
    pub fn table(&self) -> &Table {
        &self.table
    }

    fn model<T>(&self, finding: T) -> UnlabelledModel<T> {
        UnlabelledModel { schema: self.schema.clone(), encoder: self.encoder.clone(), finding }
    }
}
