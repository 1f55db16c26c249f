//! Where bytes come from, and their decompression.

use std::{
    fs::File,
    io::{self, Cursor, Read, Seek},
};

use gumption_core::{Error, Result, check_memory};

use crate::formats::Job;

pub(crate) type Stream<'a> = Box<dyn Read + Send + 'a>;

/// A table's bytes, compressed with gzip or zstd or not at all.
pub struct Source<'a> {
    /// What to call it in messages. Its extension is a hint of the format.
    pub name: String,
    /// The bytes.
    pub reader: Box<dyn Read + Send + 'a>,
    /// A second handle on the bytes, where they can be read in any order.
    pub(crate) file: Option<File>,
    is_unpacked: bool,
}

impl<'a> Source<'a> {
    /// Bytes that can be read once, such as standard input. Parquet is held whole in memory.
    pub fn stream(name: impl Into<String>, reader: impl Read + Send + 'a) -> Self {
        Self { name: name.into(), reader: Box::new(reader), file: None, is_unpacked: false }
    }

    /// An open file, from which Parquet is read a piece at a time. A pipe will do too.
    pub fn file(name: impl Into<String>, mut file: File) -> Self {
        let seekable = file.metadata().is_ok_and(|about| about.is_file())
            && file.stream_position().is_ok_and(|position| position == 0);
        let handle = file.try_clone().ok().filter(|_| seekable);
        Self { file: handle, ..Self::stream(name, file) }
    }

    /// Undoes any compression, and returns the first bytes of what is left.
    pub(crate) fn unpack(&mut self) -> io::Result<Vec<u8>> {
        let head = peek(&mut self.reader, 512)?;
        if std::mem::replace(&mut self.is_unpacked, true) {
            return Ok(head);
        }
        let packed = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = match head[..] {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::new(packed)?)
            }
            _ => {
                self.reader = packed;
                return Ok(head);
            }
        };
        self.file = None;
        peek(&mut self.reader, 512)
    }

    /// Every byte, for the formats whose index is at the end.
    pub(crate) fn into_bytes(mut self, job: Job) -> Result<Vec<u8>> {
        const STEP: usize = 1 << 22;
        let mut bytes = Vec::new();
        while read_more(&mut self.reader, &mut bytes, STEP).map_err(|e| job.unreadable(e))? {
            job.run.check()?;
            if bytes.len().is_power_of_two() {
                check_memory(&format!("holding {}", job.file), 2.0 * bytes.len() as f64)?;
            }
        }
        Ok(bytes)
    }
}

/// Appends `count` bytes. False if the stream ended first.
pub(crate) fn read_more(
    reader: &mut dyn Read,
    bytes: &mut Vec<u8>,
    count: usize,
) -> io::Result<bool> {
    bytes.reserve(count);
    Ok(reader.take(count as u64).read_to_end(bytes)? == count)
}

/// The first bytes of a stream, which it will still yield.
pub(crate) fn peek(reader: &mut Stream, count: usize) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    read_more(reader, &mut head, count)?;
    let rest = std::mem::replace(reader, Box::new(io::empty()));
    *reader = Box::new(Cursor::new(head.clone()).chain(rest));
    Ok(head)
}

/// Explains a file that is of a known sort, but not one that is read.
pub(crate) fn refuse_foreign(head: &[u8], file: &str) -> Result<()> {
    const UNPACK: &str = "unpack it first; gzip and zstd are read directly";
    const EXPORT: &str = "save the table as CSV, xlsx or Parquet";
    let (sort, help) = match head {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an old (.xls) or password-protected workbook", EXPORT),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] => ("compressed with bzip2", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("compressed with xz", UNPACK),
        [0x1f, 0x8b, ..] => ("compressed twice", UNPACK),
        _ if head.get(257..263).is_some_and(|magic| magic == b"ustar\0") => {
            ("a tar archive", UNPACK)
        }
        _ if head.starts_with(b"ARROW1\0") => ("an Arrow file", EXPORT),
        _ if head.starts_with(b"SQLite format 3\0") => ("an SQLite database", EXPORT),
        _ if head.starts_with(b"%PDF-") => ("a PDF document", EXPORT),
        _ if [&b"<!doctype html"[..], b"<html", b"<?xml"]
            .iter()
            .any(|tag| head.trim_ascii_start().to_ascii_lowercase().starts_with(tag)) =>
        {
            ("a web page or XML", EXPORT)
        }
        _ => return Ok(()),
    };
    Err(Error::Input(format!("{file} is {sort}\nhelp: {help}")))
}
