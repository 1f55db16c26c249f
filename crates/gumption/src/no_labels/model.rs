//! What `cluster` and `anomalies` save.

use std::path::Path;

use gumption_cluster::{Detector, Grouping};
use gumption_core::{Result, Run};
use gumption_model::{Encoder, Surprises, file};
use gumption_read::{Batch, ReadOptions, Wanted};
use gumption_table::{Schema, Table};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Remarks,
    files::{load, read_batches, save},
};

/// What was found in a table's features.
pub trait Finding: Serialize + DeserializeOwned {
    /// The kind of its model file.
    const KIND: &'static str;

    /// Checks one that came from a file, for rows of so many features.
    fn check(&self, features: usize) -> Result<()>;
}

impl Finding for Grouping {
    const KIND: &'static str = "model of clusters";

    fn check(&self, features: usize) -> Result<()> {
        self.validate(features)
    }
}

impl Finding for Detector {
    const KIND: &'static str = "model of anomalies";

    fn check(&self, features: usize) -> Result<()> {
        self.validate(features)
    }
}

/// Everything between a table's cells and an answer. The field names are part of the file format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct UnlabelledModel<T> {
    pub(super) schema: Schema,
    pub(super) encoder: Encoder,
    pub(super) finding: T,
}

/// Gives new rows their clusters.
pub type ClusterModel = UnlabelledModel<Grouping>;
/// Says how odd new rows are.
pub type AnomalyModel = UnlabelledModel<Detector>;

impl<T: Finding> UnlabelledModel<T> {
    /// The meaning of every column of its training data.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The columns that it reads.
    pub fn columns(&self) -> Vec<String> {
        self.encoder.columns()
    }

    /// Streams a file's rows to `each`, which returns the labels in them that training never saw.
    pub fn read(
        &self,
        path: &Path,
        keep: &[String],
        reading: &ReadOptions,
        run: &Run,
        each: &mut dyn FnMut(Batch) -> Result<Vec<Surprises>>,
    ) -> Result<Remarks> {
        let (columns, mut remarks) = (&self.columns(), Remarks::default());
        let wanted = Wanted {
            schema: &self.schema,
            columns,
            keep,
            target: None,
            parses_target: false,
            label: None,
        };
        let notes = read_batches(path, &wanted, reading, run, &mut |batch| {
            each(batch).map(|unseen| remarks.count(&unseen))
        })?;
        Ok(Remarks { notes: notes.iter().map(ToString::to_string).collect(), ..remarks })
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(T::KIND, self)
    }

    /// Reads the bytes of a model file. Damage of any kind is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let model: Self = file::unseal_as(T::KIND, bytes)?;
        model.encoder.validate()?;
        model.finding.check(model.encoder.width())?;
        Ok(model)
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

impl ClusterModel {
    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.finding.clusters()
    }

    /// Each row's cluster or [`crate::NOISE`], and the labels that training never saw.
    pub fn predict(&self, table: &Table, run: &Run) -> Result<(Vec<u32>, Vec<Surprises>)> {
        let (x, unseen) = self.encoder.encode_within(table, run)?;
        Ok((self.finding.assign(&x, run)?, unseen))
    }
}
