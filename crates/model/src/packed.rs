//! Stores a vector of plain numbers as little-endian bytes: `#[serde(with = "packed")]`.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer, de::Error};

const _: () = assert!(cfg!(target_endian = "little"), "model files are little-endian");

/// Writes the values as one byte string.
pub fn serialize<T: Pod, S: Serializer>(values: &[T], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(values))
}

/// Reads the values back.
pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(source: D) -> Result<Vec<T>, D::Error> {
    let bytes = serde_bytes::ByteBuf::deserialize(source)?;
    if !bytes.len().is_multiple_of(size_of::<T>()) {
        return Err(D::Error::custom("an array ends in the middle of a number"));
    }
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}
