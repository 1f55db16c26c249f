//! Reads a folder or a file as a collection, whole or in batches.

use std::path::{Path, PathBuf};

use gumption_core::{Error, Result, Run, ensure};
use gumption_read::ReadOptions;
use gumption_table::Column;

use crate::{
    Collection, Content, Layout,
    content::MOST_SIDE,
    files::{self, Item, Sort, batches, unreadable},
    folder,
    idx::{self, Idx},
    notes::Notes,
    picture, series, wave,
};

/// Settings that override what would be worked out from the files.
#[derive(Debug, Clone, Default)]
pub struct MediaOptions {
    /// The IDX file with the labels of an IDX file of pictures.
    pub labels: Option<PathBuf>,
    /// The longest side of the layout that is chosen for pictures; 64 if not given.
    pub most_side: Option<usize>,
    /// How CSV recordings are read. Columns that are `unused` are not chosen as channels.
    pub reading: ReadOptions,
}

impl MediaOptions {
    /// The longest side of a picture, unless another is given.
    pub const USUAL_SIDE: usize = 64;

    fn most_side(&self) -> Result<usize> {
        let side = self.most_side.unwrap_or(Self::USUAL_SIDE);
        let is_usable = (1..=MOST_SIDE).contains(&side);
        ensure!(is_usable, Usage, "the longest side must be 1 to {MOST_SIDE} pixels, not {side}");
        Ok(side)
    }
}

/// Reads a folder, an IDX file or a single picture or recording, on the current rayon pool.
///
/// The items are converted to `layout`. Without one, a layout is chosen for learning.
pub fn read_collection(
    path: &Path,
    layout: Option<&Layout>,
    options: &MediaOptions,
    run: &Run,
) -> Result<Collection> {
    let mut notes = Notes::default();
    let collection = match open(path, layout, options, run, &mut notes)? {
        Opened::Idx(idx) => match layout {
            Some(Layout::Pictures(layout)) => idx.read_all(*layout, run)?,
            _ => idx.read_for_learning(options.most_side()?, run)?,
        },
        Opened::Files(files) => files.read(&files.items, layout, options, run, &mut notes)?,
    };
    Ok(Collection { notes: notes.into_vec(), ..collection })
}

/// Calls `each` on consecutive parts of a collection, of some tens of megabytes at most.
///
/// A recording is never split. The notes are returned at the end; the parts have none.
pub fn read_in_batches(
    path: &Path,
    layout: &Layout,
    options: &MediaOptions,
    run: &Run,
    each: &mut dyn FnMut(Collection) -> Result<()>,
) -> Result<Vec<String>> {
    let mut notes = Notes::default();
    match (open(path, Some(layout), options, run, &mut notes)?, layout) {
        (Opened::Idx(idx), Layout::Pictures(layout)) => idx.read_in_batches(*layout, run, each)?,
        (Opened::Idx(_), Layout::Recordings(_)) => {
            return Err(unsuited(path, Sort::Picture, layout));
        }
        (Opened::Files(files), _) => {
            let bytes = |item: &Item| match layout {
                Layout::Pictures(layout) => layout.cells(),
                Layout::Recordings(_) => item.bytes.saturating_mul(2),
            };
            for batch in batches(&files.items, bytes) {
                each(files.read(batch, Some(layout), options, run, &mut notes)?)?;
            }
        }
    }
    Ok(notes.into_vec())
}

enum Opened {
    Idx(Idx),
    Files(Files),
}

/// Finds what a path holds, and checks that it suits the layout.
fn open(
    path: &Path,
    layout: Option<&Layout>,
    options: &MediaOptions,
    run: &Run,
    notes: &mut Notes,
) -> Result<Opened> {
    layout.map_or(Ok(()), Layout::validate)?;
    let wanted = layout.map(Sort::of_layout);
    let check = |sort: Sort| match layout {
        Some(layout) if wanted != Some(sort) => Err(unsuited(path, sort, layout)),
        _ => Ok(()),
    };
    let about = path.metadata().map_err(|cause| unreadable(path, cause))?;
    let head = files::head(path);
    if idx::is_idx(&head) {
        check(Sort::Picture)?;
        return Idx::open(path, options.labels.as_deref()).map(Opened::Idx);
    }
    ensure!(
        options.labels.is_none(),
        Usage,
        "a file of labels goes with an IDX file of pictures, which {} is not\n\
         help: label other files by putting them in a folder for each class",
        path.display()
    );
    let (sort, items) = if about.is_dir() {
        folder::list(path, run, notes)?
    } else {
        let sort = Sort::of_head(&head).or_else(|| Sort::of_extension(&folder::extension(path)));
        let name = folder::name(path, path.parent().unwrap_or(path));
        let item = Item { path: path.to_owned(), name, bytes: about.len() as usize };
        (sort.or(wanted).unwrap_or(Sort::Series), vec![item])
    };
    check(sort)?;
    if layout.is_none() {
        folder::refuse_splits(path, &items)?;
    }
    let has_classes = items.iter().any(|item| !item.class().is_empty());
    Ok(Opened::Files(Files { sort, items, has_classes }))
}

fn unsuited(path: &Path, found: Sort, layout: &Layout) -> Error {
    let wanted = Sort::of_layout(layout);
    Error::Input(format!("{}: the model takes {wanted}, not {found}", path.display()))
}

struct Files {
    sort: Sort,
    items: Vec<Item>,
    has_classes: bool,
}

impl Files {
    /// Reads some of the files. A layout is known to be of their sort.
    fn read(
        &self,
        items: &[Item],
        layout: Option<&Layout>,
        options: &MediaOptions,
        run: &Run,
        notes: &mut Notes,
    ) -> Result<Collection> {
        let recording = match layout {
            Some(Layout::Recordings(layout)) => Some(layout),
            _ => None,
        };
        let content = match (self.sort, layout) {
            (_, Some(Layout::Pictures(layout))) => {
                Content::Pictures(picture::read(items, *layout, run)?)
            }
            (Sort::Picture, _) => {
                Content::Pictures(picture::read_for_learning(items, options.most_side()?, run)?)
            }
            (Sort::Wave, _) => Content::Recordings(wave::read(items, recording, run, notes)?),
            (Sort::Series, _) => {
                Content::Recordings(series::read(items, recording, &options.reading, run, notes)?)
            }
        };
        Ok(Collection {
            names: items.iter().map(|item| item.name.clone()).collect(),
            labels: self.has_classes.then(|| classes(items.iter().map(Item::class))),
            content,
            notes: Vec::new(),
        })
    }
}

pub(crate) fn classes(labels: impl Iterator<Item = impl AsRef<str>>) -> Column {
    Column::categories("class", labels)
}
