//! The container of a model file: magic bytes, format version, length, checksum, then CBOR.

use std::io;

use gumption_core::{Error, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};

/// The high bit and the line ends reveal a transfer that treated the file as text.
const MAGIC: &[u8; 8] = b"\x89GUM\r\n\x1a\n";
/// The version that this build writes.
pub const FORMAT_VERSION: u32 = 1;
/// The bytes before the content.
pub const HEADER_BYTES: usize = 24;

/// A value as CBOR, with no container.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    append(Vec::new(), value)
}

fn append(mut bytes: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    ciborium::into_writer(value, &mut bytes).expect("plain data can be written to memory");
    bytes
}

/// The length of what [`encode`] would write.
pub fn size(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    ciborium::into_writer(value, &mut counter).map_or(0, |()| counter.0)
}

/// Reads what [`encode`] wrote.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // Any array fits this, and only the pages that the longest one fills are ever touched.
    let mut buffer = vec![0; bytes.len()];
    ciborium::de::from_reader_with_buffer(bytes, &mut buffer)
        .map_err(|cause| damaged(&cause.to_string()))
}

/// The error for a model that fails a check.
pub fn damaged(cause: &str) -> Error {
    Error::Input(format!("the model is damaged: {cause}"))
}

/// One check of a loaded model: fails with `cause` unless the condition holds.
pub fn intact(condition: bool, cause: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(damaged(cause)) }
}

/// A value as the bytes of a model file.
pub fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = append(vec![0; HEADER_BYTES], value);
    let (header, content) = bytes.split_at_mut(HEADER_BYTES);
    header[..8].copy_from_slice(MAGIC);
    header[8..12].copy_from_slice(&FORMAT_VERSION.to_le_bytes());
    header[12..20].copy_from_slice(&(content.len() as u64).to_le_bytes());
    header[20..].copy_from_slice(&crc32fast::hash(content).to_le_bytes());
    bytes
}

/// Whether these first bytes are those of a model file of any version.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Fails unless these first bytes are those of a model file that this build can read.
pub fn check_header(bytes: &[u8]) -> Result<()> {
    ensure!(has_magic(bytes), Input, "this is not a gumption model file");
    intact(bytes.len() >= HEADER_BYTES, "the file is cut short")?;
    let version: u32 = bytemuck::pod_read_unaligned(&bytes[8..12]);
    ensure!(
        version == FORMAT_VERSION,
        Input,
        "the model has format version {version}, and this gumption reads version {FORMAT_VERSION}\n\
         help: install a newer gumption"
    );
    Ok(())
}

/// Reads what [`seal`] wrote, after checking the container.
pub fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    check_header(bytes)?;
    let (header, content) = bytes.split_at(HEADER_BYTES);
    let length: u64 = bytemuck::pod_read_unaligned(&header[12..20]);
    intact(content.len() as u64 >= length, "the file is cut short")?;
    intact(content.len() as u64 == length, "other data follows its end")?;
    intact(crc32fast::hash(content).to_le_bytes() == header[20..], "its checksum does not match")?;
    decode(content)
}

/// As [`seal`], for anything but a model of tables: the content is a pair of its kind and itself.
pub fn seal_as(kind: &str, value: &impl Serialize) -> Vec<u8> {
    seal(&(kind, value))
}

/// The kind that [`seal_as`] gave a file, from its first bytes.
pub fn kind_of(bytes: &[u8]) -> Option<String> {
    const PAIR: u8 = 0x82;
    ciborium::from_reader(bytes.get(HEADER_BYTES..)?.strip_prefix(&[PAIR])?).ok()
}

/// Reads what [`seal_as`] wrote, if it is of this kind.
pub fn unseal_as<T: DeserializeOwned>(kind: &str, bytes: &[u8]) -> Result<T> {
    check_kind(Some(kind), bytes)?;
    unseal::<(String, T)>(bytes).map(|both| both.1)
}

/// Fails unless a file is of this kind, or with `None` a model of tables.
pub fn check_kind(wanted: Option<&str>, bytes: &[u8]) -> Result<()> {
    check_header(bytes)?;
    let (found, name) =
        (kind_of(bytes), |kind: Option<&str>| kind.unwrap_or("table model").to_owned());
    let (found, wanted) = (name(found.as_deref()), name(wanted));
    ensure!(found == wanted, Input, "this needs a {wanted}, and the file holds a {found}");
    Ok(())
}
