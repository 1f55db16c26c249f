//! Neural networks that evolve, and their files. See `docs/neuroevolution.md`.

use std::path::Path;

use gumption_core::Result;
use gumption_model::file;
pub use gumption_neuro::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::files;

/// A network, or a whole population, in the container of a model file.
pub trait Saved: Serialize + DeserializeOwned {
    /// What the file calls it.
    const KIND: &str;

    /// Fails unless what was read is safe to use.
    fn check(&self) -> Result<()>;

    /// The bytes of its file.
    fn to_bytes(&self) -> Vec<u8> {
        file::seal_as(Self::KIND, self)
    }

    /// Reads and checks those bytes.
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::unseal_as(Self::KIND, bytes).and_then(|own: Self| own.check().map(|()| own))
    }

    /// Writes its file. Whatever was there stays until the new one is whole.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::save(path.as_ref(), &self.to_bytes())
    }

    /// Reads and checks its file.
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        files::load(path.as_ref(), Self::from_bytes)
    }
}

impl Saved for Network {
    const KIND: &str = "network from evolution";

    fn check(&self) -> Result<()> {
        self.validate()
    }
}

impl Saved for Population {
    const KIND: &str = "population of networks";

    fn check(&self) -> Result<()> {
        self.validate()
    }
}
