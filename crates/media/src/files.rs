//! The files of a collection: what each holds, and working through them in parallel.

use std::{
    fmt::{self, Display},
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use flate2::bufread::MultiGzDecoder;
use gumption_core::{Error, Result, Run};
use rayon::prelude::*;

use crate::{Layout, holds_text, idx};

/// About how many bytes of items are decoded at a time.
pub(crate) const BATCH_BYTES: usize = 1 << 25;
/// No batch has more items than this, however small they are.
pub(crate) const BATCH_ITEMS: usize = 4096;

/// What a file holds. A collection has one sort only.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Picture,
    Wave,
    Series,
}

impl Sort {
    pub fn of_extension(lower_case: &str) -> Option<Self> {
        match lower_case {
            "png" | "jpg" | "jpeg" | "jpe" | "jfif" => Some(Self::Picture),
            "wav" | "wave" => Some(Self::Wave),
            "csv" | "tsv" => Some(Self::Series),
            _ => None,
        }
    }

    pub fn of_head(head: &[u8]) -> Option<Self> {
        match head {
            [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] => Some(Self::Picture),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E', ..] => Some(Self::Wave),
            _ => None,
        }
    }

    pub fn of_layout(layout: &Layout) -> Self {
        match layout {
            Layout::Pictures(_) => Self::Picture,
            Layout::Recordings(layout) if layout.rate.is_some() => Self::Wave,
            Layout::Recordings(_) => Self::Series,
        }
    }
}

impl Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Picture => "pictures",
            Self::Wave => "WAV recordings",
            Self::Series => "CSV recordings",
        })
    }
}

/// One file of a collection.
#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub path: PathBuf,
    /// Its path below the collection's folder, with `/`.
    pub name: String,
    pub bytes: usize,
}

impl Item {
    /// The folder directly below the collection's that it lies in, or else nothing.
    pub fn class(&self) -> &str {
        self.name.split_once('/').map_or("", |(class, _)| class)
    }

    pub fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|cause| unreadable(&self.path, cause))
    }
}

/// Whether a path is a folder that is not of texts, or by its first bytes a PNG, JPEG, WAV or IDX file.
///
/// Nothing is read from standard input (`-`) or a pipe, which are never media.
pub fn is_media(path: &Path) -> bool {
    let is_known = |head: &[u8]| Sort::of_head(head).is_some() || idx::is_idx(head);
    path != Path::new("-") && ((path.is_dir() && !holds_text(path)) || is_known(&head(path)))
}

/// The first bytes of a regular file, or of a gzipped IDX file once unpacked; else none.
pub(crate) fn head(path: &Path) -> Vec<u8> {
    let first = |reader: io::Result<Box<dyn Read>>| {
        let mut head = Vec::new();
        reader.and_then(|reader| reader.take(12).read_to_end(&mut head)).ok().map(|_| head)
    };
    if !path.is_file() {
        return Vec::new();
    }
    let unpacked = first(unpacked(path)).filter(|head| idx::is_idx(head));
    let plain = || first(File::open(path).map(|file| Box::new(file) as _));
    unpacked.or_else(plain).unwrap_or_default()
}

/// A file's bytes, without any gzip compression.
pub(crate) fn unpacked(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut reader = BufReader::new(File::open(path)?);
    Ok(match reader.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(reader)),
        _ => Box::new(reader),
    })
}

pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Error {
    Error::Input(format!("cannot read {}: {cause}", path.display()))
}

/// Does `work` on each item in parallel. The error is the first in order, whatever the threads.
pub(crate) fn map_all<I: Sync, T: Send>(
    items: &[I],
    run: &Run,
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let done: Vec<_> = items.par_iter().map(|item| run.check().and_then(|()| work(item))).collect();
    done.into_iter().collect()
}

/// Cuts items into runs of about [`BATCH_BYTES`].
pub(crate) fn batches<I>(
    mut items: &[I],
    bytes: impl Fn(&I) -> usize,
) -> impl Iterator<Item = &[I]> {
    std::iter::from_fn(move || {
        let mut total = 0_usize;
        let has_room = |item: &&I| {
            let before = total;
            total = total.saturating_add(bytes(item));
            before < BATCH_BYTES
        };
        let count = items.iter().take(BATCH_ITEMS).take_while(has_room).count();
        items.split_off(..count).filter(|batch| !batch.is_empty())
    })
}

/// Whether a file in a folder would be read as a picture or a recording, by its name.
pub fn could_be_item(path: &Path) -> bool {
    Sort::of_extension(&crate::folder::extension(path)).is_some()
}
