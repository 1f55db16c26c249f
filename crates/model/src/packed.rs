//! Stores a vector of plain numbers as little-endian bytes: `#[serde(with = "packed")]`.

use std::{fmt, marker::PhantomData};

use bytemuck::Pod;
use serde::{
    Deserializer, Serializer,
    de::{Error, Visitor},
};

const _: () = assert!(cfg!(target_endian = "little"), "model files are little-endian");

/// Writes the values as one byte string.
pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

/// Reads the values back, which takes the buffer that [`crate::file::decode`] provides.
pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(source: D) -> Result<Vec<T>, D::Error> {
    source.deserialize_bytes(Numbers(PhantomData))
}

struct Numbers<T>(PhantomData<T>);

impl<T: Pod> Visitor<'_> for Numbers<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of numbers")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Vec<T>, E> {
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(E::custom("an array ends in the middle of a number"));
        }
        Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }
}
