//! Reads pictures and labels in IDX files, the format of MNIST.
//!
//! A file is two zero bytes, a byte for the type of its cells, a byte for the number of its
//! dimensions, each dimension in four big-endian bytes, and the cells with the last dimension
//! changing fastest. Memory grows with the bytes that are there, whatever the header claims.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use gumption_core::{Error, Result, Run, check_memory, ensure, words::counted};

use crate::{
    Collection, Content, PictureLayout, Pictures,
    files::{BATCH_BYTES, BATCH_ITEMS, unpacked, unreadable},
    picture::{check_room, check_size},
    read::classes,
};

const UNSIGNED_BYTES: u8 = 0x08;

pub(crate) fn is_idx(head: &[u8]) -> bool {
    matches!(head, [0, 0, UNSIGNED_BYTES | 0x09 | 0x0b..=0x0e, 1..=4, ..])
}

/// The cells of an IDX file, in order.
struct Cells {
    path: PathBuf,
    reader: Box<dyn Read>,
}

impl Cells {
    /// Opens a file of unsigned bytes, and returns its dimensions too.
    fn open(path: &Path) -> Result<(Self, Vec<usize>)> {
        let reader = unpacked(path).map_err(|cause| unreadable(path, cause))?;
        let mut cells = Self { path: path.to_owned(), reader };
        let (magic, file) = (cells.up_to(4)?, path.display());
        ensure!(is_idx(&magic), Input, "{file} is not an IDX file");
        ensure!(
            magic[2] == UNSIGNED_BYTES,
            Input,
            "{file} holds IDX cells of type {:#04x}\nhelp: save them as unsigned bytes, type 0x08",
            magic[2]
        );
        let sizes = cells.take(4 * usize::from(magic[3]))?;
        let sizes = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize);
        Ok((cells, sizes.collect()))
    }

    fn up_to(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let outcome = self.reader.by_ref().take(count as u64).read_to_end(&mut bytes);
        outcome.map_err(|cause| unreadable(&self.path, cause))?;
        Ok(bytes)
    }

    fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        let (bytes, file) = (self.up_to(count)?, self.path.display());
        ensure!(
            bytes.len() == count,
            Input,
            "{file} is shorter than its header says\nhelp: copy or download it again"
        );
        Ok(bytes)
    }

    /// Reads to the end, which is also where gzip tests its checksum.
    fn finish(mut self) -> Result<()> {
        let is_spent = self.up_to(1)?.is_empty();
        ensure!(is_spent, Input, "{} is longer than its header says", self.path.display());
        Ok(())
    }
}

/// A file of pictures whose header has been checked, and its labels.
pub(crate) struct Idx {
    count: usize,
    /// It may have a channel of opacity.
    stored: PictureLayout,
    pixels: Cells,
    labels: Option<Cells>,
}

impl Idx {
    pub fn open(path: &Path, labels: Option<&Path>) -> Result<Self> {
        let ((pixels, sizes), file) = (Cells::open(path)?, path.display());
        let (count, height, width, channels) = match sizes[..] {
            [count, height, width] => (count, height, width, 1),
            [count, height, width, channels @ 1..=4] => (count, height, width, channels),
            _ => {
                let help = match sizes.len() {
                    1 => "these may be labels; name the file of pictures instead",
                    _ => "the dimensions must be pictures, rows, columns and any 1 to 4 channels",
                };
                let found = format!("{file} has the dimensions {sizes:?}, so it holds no pictures");
                return Err(Error::Input(format!("{found}\nhelp: {help}")));
            }
        };
        ensure!(count > 0, Input, "{file} holds no pictures");
        check_size(width, height).map_err(|cause| unreadable(path, cause))?;
        let labels = labels.map(Path::to_owned).or_else(|| labels_beside(path));
        let labels = labels.map(|labels| open_labels(&labels, path, count)).transpose()?;
        Ok(Self { count, stored: PictureLayout { height, width, channels }, pixels, labels })
    }

    pub fn read_for_learning(self, most_side: usize, run: &Run) -> Result<Collection> {
        let channels = if self.stored.channels < 3 { 1 } else { 3 };
        let layout = PictureLayout { channels, ..self.stored.within(most_side) };
        let (pictures, labels) = self.gather(layout, run)?;
        Ok(collection(0, pictures.grey_if_colourless(), labels))
    }

    pub fn read_all(self, layout: PictureLayout, run: &Run) -> Result<Collection> {
        self.gather(layout, run).map(|(pictures, labels)| collection(0, pictures, labels))
    }

    pub fn read_in_batches(
        self,
        layout: PictureLayout,
        run: &Run,
        each: &mut dyn FnMut(Collection) -> Result<()>,
    ) -> Result<()> {
        self.stream(layout, run, |first, batch, labels| each(collection(first, batch, labels)))
    }

    fn gather(self, layout: PictureLayout, run: &Run) -> Result<(Pictures, Option<Vec<u8>>)> {
        // A name costs more than a very small picture.
        let names = self.count as f64 * 64.0;
        let (count, mut cells, mut all_labels) = (self.count, Vec::new(), None::<Vec<u8>>);
        self.stream(layout, run, |first, batch, labels| {
            // Only now is it plain that the header describes pictures that are there.
            if first == 0 {
                check_room(count, layout)?;
                check_memory(&format!("naming {}", counted(count, "picture")), names)?;
            }
            cells.extend_from_slice(&batch.cells);
            if let Some(labels) = labels {
                all_labels.get_or_insert_default().extend(labels);
            }
            Ok(())
        })?;
        Ok((Pictures { layout, cells }, all_labels))
    }

    /// Hands over each batch with the place of its first picture, and its labels.
    fn stream(
        mut self,
        layout: PictureLayout,
        run: &Run,
        mut each: impl FnMut(usize, Pictures, Option<Vec<u8>>) -> Result<()>,
    ) -> Result<()> {
        let step = (BATCH_BYTES / layout.cells().max(self.stored.cells())).clamp(1, BATCH_ITEMS);
        for first in (0..self.count).step_by(step) {
            run.check()?;
            let count = step.min(self.count - first);
            check_room(count, self.stored)?;
            let cells = self.pixels.take(count * self.stored.cells())?;
            let labels = self.labels.as_mut().map(|labels| labels.take(count)).transpose()?;
            each(first, Pictures { layout: self.stored, cells }.conformed(layout), labels)?;
        }
        self.pixels.finish()?;
        self.labels.map_or(Ok(()), Cells::finish)
    }
}

fn collection(first: usize, pictures: Pictures, labels: Option<Vec<u8>>) -> Collection {
    let places = first..first + pictures.len();
    Collection {
        names: places.map(|place| (place + 1).to_string()).collect(),
        labels: labels.map(|labels| classes(labels.iter().map(u8::to_string))),
        content: Content::Pictures(pictures),
        notes: Vec::new(),
    }
}

fn open_labels(path: &Path, pictures: &Path, count: usize) -> Result<Cells> {
    let ((cells, sizes), file) = (Cells::open(path)?, path.display());
    let ([found] | [found, 1]) = sizes[..] else {
        let cause = format!("{file} has the dimensions {sizes:?}, but labels have only one");
        return Err(Error::Input(cause));
    };
    ensure!(
        found == count,
        Input,
        "{file} has {}, but {} has {}",
        counted(found, "label"),
        pictures.display(),
        counted(count, "picture")
    );
    Ok(cells)
}

/// `train-labels-idx1-ubyte` for `train-images-idx3-ubyte`, whether or not either is gzipped.
fn labels_beside(path: &Path) -> Option<PathBuf> {
    let (before, after) = path.file_name()?.to_str()?.rsplit_once("images")?;
    let name = format!("{before}labels{}", after.replace("idx3", "idx1").replace("idx4", "idx1"));
    let other = name.strip_suffix(".gz").map_or_else(|| format!("{name}.gz"), String::from);
    [name, other].into_iter().map(|name| path.with_file_name(name)).find(|path| path.is_file())
}
