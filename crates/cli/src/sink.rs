//! Where results and messages go.

use std::{
    io::{self, Write},
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use gumption::{Error, Output, Page, Result};
use serde::Serialize;

use crate::show::printable;

static CLOSED: AtomicBool = AtomicBool::new(false);

/// Whether the reader of standard output has had enough, as `head` does. That is no failure.
pub fn was_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

/// Writes a labelled message to standard error.
pub fn say(label: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
}

/// Standard output, or a file that appears once it is whole.
pub struct Sink(Option<Output>);

impl Sink {
    pub fn open(out: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        Ok(Self(
            out.filter(|&path| path != "-").map(|path| Output::create(path, inputs)).transpose()?,
        ))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(file) = &mut self.0 else {
            return io::stdout().write_all(bytes).map_err(|cause| {
                CLOSED.store(cause.kind() == io::ErrorKind::BrokenPipe, Ordering::Relaxed);
                Error::Input(format!("cannot write to standard output: {cause}"))
            });
        };
        file.write_all(bytes).map_err(|cause| file.error(&cause))
    }

    pub fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Output::finish)
    }

    /// Writes a whole result, as JSON or as the text that people read.
    pub fn deliver(
        mut self,
        json: bool,
        result: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        let content = match json {
            true => serde_json::to_string_pretty(result)
                .map_err(|cause| Error::Input(cause.to_string()))?,
            false => printable(&text()),
        };
        self.write(format!("{content}\n").as_bytes())?;
        self.finish()
    }
}

/// Fails if the file that a flag names is standard output, or is the `other` file.
pub fn require_apart(flag: &str, path: Option<&Path>, other: Option<&Path>) -> Result<()> {
    let place = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        path.canonicalize()
            .ok()
            .or_else(|| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
    };
    let is_shared = |path: &Path| {
        path == "-" || place(path).is_some_and(|own| Some(own) == other.and_then(place))
    };
    if path.is_some_and(is_shared) {
        Err(Error::Usage(format!("{flag} needs a file of its own")))
    } else {
        Ok(())
    }
}

/// The page that `--report` asks for, if it does.
pub struct Report(Option<Sink>);

impl Report {
    /// `out` is where the command's result goes.
    pub fn open(path: Option<&Path>, out: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        require_apart("--report", path, out)?;
        path.map(|path| Sink::open(Some(path), inputs)).transpose().map(Self)
    }

    pub fn write(self, page: impl FnOnce() -> Result<Page>) -> Result<()> {
        let Some(mut sink) = self.0 else { return Ok(()) };
        sink.write(page()?.document().as_bytes())?;
        sink.finish()
    }
}
