//! The only place that opens paths: tables in, and outputs that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use gumption_core::{Error, Result, Run, ensure};
use gumption_read::{Batch, Loaded, Note, ReadOptions, Source, Wanted};
use same_file::Handle;
use tempfile::TempPath;

/// What to call a path in a message.
pub(crate) fn name_of(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// The error for a path on which `action` failed.
pub(crate) fn cannot(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::Input(format!("cannot {action} {}: {cause}", name_of(path)))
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

pub(crate) fn open(path: &Path) -> Result<Source<'static>> {
    if path == "-" {
        return Ok(Source::stream(name_of(path), io::stdin()));
    }
    Ok(Source::file(name_of(path), File::open(path).map_err(|cause| cannot("read", path, &cause))?))
}

/// Reads a table in any format, on the current thread pool. The path `-` is standard input.
pub fn read_table(path: impl AsRef<Path>, options: &ReadOptions, run: &Run) -> Result<Loaded> {
    gumption_read::read(open(path.as_ref())?, options, run)
}

pub(crate) fn read_batches(
    path: &Path,
    wanted: &Wanted,
    options: &ReadOptions,
    run: &Run,
    each: &mut dyn FnMut(Batch) -> Result<()>,
) -> Result<Vec<Note>> {
    gumption_read::read_batches(open(path)?, wanted, options, &mut |batch| {
        run.check()?;
        each(batch)
    })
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
        let is_input = inputs.iter().any(|input| is_same_file(path, input));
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
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix(".gumption-")
            .make_in(folder, |draft| File::create_new(draft))?;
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
