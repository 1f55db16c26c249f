//! The only place that opens paths: tables in, and outputs that appear whole or not at all.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use gumption_core::{Error, Result, Run, ensure};
use gumption_media::{holds_text, read_documents};
use gumption_model::file;
use gumption_read::{Batch, Loaded, MARKERS, Note, ReadOptions, Source, Topic, Wanted, documents};
use same_file::Handle;
use tempfile::{TempDir, TempPath};

/// What to call a path in a message.
pub(crate) fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// `given`, for files in which `NA` and `null` are names, unless the user said otherwise.
pub(crate) fn markers_as_names(given: &ReadOptions) -> ReadOptions {
    let is_name = |marker: &String| !marker.is_empty() && !given.missing.contains(marker);
    let not_missing = MARKERS.map(String::from).into_iter().filter(is_name).collect();
    ReadOptions { not_missing, ..given.clone() }
}

/// The error for a path on which `action` failed.
pub(crate) fn cannot(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::Input(format!("cannot {action} {}: {cause}", name_of(path)))
}

/// An error in some data, with the path of that data.
pub(crate) fn placed(path: &Path, error: Error) -> Error {
    if let Error::Input(cause) = error {
        Error::Input(format!("{}: {cause}", name_of(path)))
    } else {
        error
    }
}

/// Whether two paths, of which `-` is standard input, lead to one regular file.
pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    // Merely opening a named pipe would wait for its other end.
    let handle = |path: &Path| match path == "-" {
        true => Handle::stdin().ok(),
        false => path.is_file().then(|| Handle::from_path(path).ok()).flatten(),
    };
    handle(first).is_some_and(|first| Some(first) == handle(second))
}

/// Whether a file is one of a folder's pictures, recordings or texts.
fn is_item_of(path: &Path, folder: &Path) -> bool {
    let is_within = |own: &Path| {
        own.canonicalize()
            .ok()
            .zip(folder.canonicalize().ok())
            .is_some_and(|(own, folder)| own.starts_with(folder))
    };
    // Either the file or a folder on the way to it may be a link.
    folder.is_dir()
        && path.is_file()
        && path.ancestors().any(is_within)
        && (gumption_media::could_be_item(path)
            || (path.extension().is_none_or(|own| own != "gum") && holds_text(folder)))
}

pub(crate) fn open(path: &Path) -> Result<Source<'static>> {
    if path == "-" {
        return Ok(Source::stream(name_of(path), io::stdin()));
    }
    Ok(Source::file(name_of(path), File::open(path).map_err(|cause| cannot("read", path, &cause))?))
}

/// Reads a whole file of text, which may be compressed. The path `-` is standard input.
pub fn read_text(path: &Path, run: &Run) -> Result<String> {
    gumption_read::read_text(open(path)?, run)
}

/// Reads a table in any format, on the current thread pool. The path `-` is standard input.
///
/// Mail, and a folder of texts or mail, become a table with a row for each.
pub fn read_table(path: impl AsRef<Path>, options: &ReadOptions, run: &Run) -> Result<Loaded> {
    let (path, mut all) = (path.as_ref(), Vec::new());
    if !path.is_dir() {
        return gumption_read::read(open(path)?, options, run);
    }
    let notes = read_documents(path, options, true, run, &mut |some| {
        all.extend(some);
        Ok(())
    })?;
    Ok(Loaded { table: documents::table(&all), notes: as_notes(notes) })
}

fn as_notes(notes: Vec<String>) -> Vec<Note> {
    notes.into_iter().map(|note| Note::new(Topic::Skipped, note)).collect()
}

pub(crate) fn read_batches(
    path: &Path,
    wanted: &Wanted,
    options: &ReadOptions,
    run: &Run,
    each: &mut dyn FnMut(Batch) -> Result<()>,
) -> Result<Vec<Note>> {
    let mut each = |batch| run.check().and_then(|()| each(batch));
    if !path.is_dir() {
        return gumption_read::read_batches(open(path)?, wanted, options, &mut each);
    }
    let mut each = |some: Vec<_>| each(documents::batch(&some, wanted, &name_of(path))?);
    read_documents(path, options, false, run, &mut each).map(as_notes)
}

/// The sole right, among those who ask for it, to replace a file. It ends with its process.
#[derive(Debug)]
pub struct Lock {
    _held: Handle,
}

impl Lock {
    /// Waits for its turn, unless the run ends first.
    pub fn wait(path: &Path, run: &Run) -> Result<Self> {
        let open = || Handle::from_path(path).map_err(|cause| cannot("read", path, &cause));
        loop {
            let held = open()?;
            match held.as_file().try_lock() {
                // The last holder may have put another file in its place since it was opened.
                Ok(()) if held == open()? => return Ok(Self { _held: held }),
                Err(TryLockError::Error(cause)) => return Err(cannot("lock", path, &cause)),
                _ => std::thread::sleep(Duration::from_millis(5)),
            }
            run.check()?;
        }
    }
}

/// Reads a model file with `parse`.
pub(crate) fn load<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let unreadable = |cause| cannot("read", path, &cause);
    let placed = |cause| Error::Input(format!("{}: {cause}", path.display()));
    let (mut source, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    // A large file of another sort is refused by its first bytes.
    Read::by_ref(&mut source)
        .take(file::HEADER_BYTES as u64)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    file::check_header(&bytes).map_err(placed)?;
    source.read_to_end(&mut bytes).map_err(unreadable)?;
    parse(&bytes).map_err(placed)
}

/// Writes a file. Whatever was there stays until the new one is whole.
pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = Output::create(path, &[])?;
    output.write_all(bytes).map_err(|cause| output.error(&cause))?;
    output.finish()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// A new folder, which appears once it is whole.
#[derive(Debug)]
pub struct OutputFolder {
    path: PathBuf,
    draft: TempDir,
}

impl OutputFolder {
    /// Begins a folder, unless something other than an empty one is in its place.
    pub fn create(path: &Path) -> Result<Self> {
        let is_free =
            !path.exists() || fs::read_dir(path).is_ok_and(|mut own| own.next().is_none());
        ensure!(is_free, Usage, "{} is in the way; name a new folder", path.display());
        let draft = tempfile::Builder::new().prefix(".gumption-").tempdir_in(folder_of(path));
        Ok(Self { path: path.into(), draft: draft.map_err(|cause| cannot("write", path, &cause))? })
    }

    /// Adds a file, under a path within the folder.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.draft.path().join(name);
        let written = fs::create_dir_all(folder_of(&path))
            .and_then(|()| File::create_new(&path)?.write_all(bytes));
        written.map_err(|cause| cannot("write", &self.path.join(name), &cause))
    }

    /// Puts the folder in its place.
    pub fn finish(self) -> Result<()> {
        fs::rename(self.draft.path(), &self.path)
            .map_err(|cause| cannot("write", &self.path, &cause))
    }
}

/// A file being written beside its destination, which [`Output::finish`] replaces in one step.
///
/// Dropping it unfinished leaves the destination as it was. A device or a pipe is written directly.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    draft: Option<TempPath>,
}

impl Output {
    /// Begins a file, unless it would replace one of the `inputs`.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let existing = fs::metadata(path).ok();
        let is_input =
            inputs.iter().any(|input| is_same_file(path, input) || is_item_of(path, input));
        ensure!(!is_input, Usage, "{} is an input; choose another name", path.display());
        Self::begin(path, existing).map_err(|cause| cannot("write", path, &cause))
    }

    /// Begins a file for [`Output::finish_without_replacing`], whatever stands at `path` now.
    pub fn beside(path: &Path) -> Result<Self> {
        Self::begin(path, None).map_err(|cause| cannot("write", path, &cause))
    }

    fn begin(path: &Path, existing: Option<fs::Metadata>) -> io::Result<Self> {
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            let file = BufWriter::new(File::options().write(true).open(path)?);
            return Ok(Self { path: path.into(), file, draft: None });
        }
        // Replace what a link points to, not the link.
        let path = if existing.is_some() { fs::canonicalize(path)? } else { path.into() };
        let draft = tempfile::Builder::new()
            .prefix(".gumption-")
            .make_in(folder_of(&path), |draft| File::create_new(draft))?;
        let (file, draft) = draft.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { path, file: BufWriter::new(file), draft: Some(draft) })
    }

    /// The error for a write to this file that failed.
    pub fn error(&self, cause: &io::Error) -> Error {
        cannot("write", &self.path, cause)
    }

    /// Puts the file in its place.
    pub fn finish(mut self) -> Result<()> {
        let Some(draft) = self.synced_draft()? else { return Ok(()) };
        draft.persist(&self.path).map_err(|failure| self.error(&failure.error))
    }

    /// Puts the file under the first free name of `a.gum`, `a-2.gum` and so on, and returns that.
    pub fn finish_without_replacing(mut self) -> Result<PathBuf> {
        let Some(mut draft) = self.synced_draft()? else { return Ok(self.path) };
        let (wanted, mut path) = (&self.path, self.path.clone());
        for number in 2.. {
            match draft.persist_noclobber(&path) {
                Ok(()) => break,
                Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                    draft = failure.path
                }
                Err(failure) => return Err(cannot("write", &path, &failure.error)),
            }
            let mut name = wanted.file_stem().unwrap_or_default().to_owned();
            name.push(format!("-{number}."));
            name.push(wanted.extension().unwrap_or_default());
            path.set_file_name(name);
        }
        Ok(path)
    }

    fn synced_draft(&mut self) -> Result<Option<TempPath>> {
        self.file.flush().map_err(|cause| self.error(&cause))?;
        if self.draft.is_some() {
            self.file.get_ref().sync_all().map_err(|cause| self.error(&cause))?;
        }
        Ok(self.draft.take())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
