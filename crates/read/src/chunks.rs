//! Cuts a text stream into chunks of whole records, which can be parsed side by side.

use gumption_core::{Error, Result, ensure};
use memchr::{memchr_iter, memchr2, memrchr2};

use crate::{
    Note, Topic,
    decode::Decoded,
    formats::Job,
    source::{Stream, read_more},
};

/// A chunk, its cells' positions and its columns all fit in a core's cache.
pub(crate) const CHUNK_BYTES: usize = 1 << 18;
/// The chunks that make one batch.
pub(crate) const BATCH_CHUNKS: usize = 16;
/// The last chunk holds at least this much, so that any footer lies within it.
const TAIL_BYTES: usize = 1 << 13;
const LONGEST_RECORD: usize = 1 << 26;

pub(crate) struct Chunk {
    bytes: Vec<u8>,
    /// The number of its first line.
    pub line: usize,
    pub is_last: bool,
}

impl Chunk {
    pub fn text(&self, job: Job) -> Result<&str> {
        as_text(&self.bytes, self.line, job)
    }
}

fn as_text<'t>(bytes: &'t [u8], line: usize, job: Job) -> Result<&'t str> {
    std::str::from_utf8(bytes).map_err(|error| {
        job.bad_line(
            line + count_lines(&bytes[..error.valid_up_to()]),
            "this line is not UTF-8, unlike those above it\n\
             help: name the file's encoding, as in --encoding windows-1252",
        )
    })
}

/// The number of line ends, be they `\n`, `\r\n` or `\r`.
pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    let lone_returns = memchr_iter(b'\r', bytes).filter(|&at| bytes.get(at + 1) != Some(&b'\n'));
    memchr_iter(b'\n', bytes).count() + lone_returns.count()
}

/// The position just past the line end at `at`.
#[inline]
pub(crate) fn past_line_end(bytes: &[u8], at: usize) -> usize {
    bytes.len().min(at + 1 + usize::from(bytes[at..].starts_with(b"\r\n")))
}

/// The length of the whole lines at the start of `bytes`.
pub(crate) fn whole_lines(bytes: &[u8]) -> usize {
    // A final `\r` may be half of a line end.
    memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)).map_or(0, |at| at + 1)
}

/// Each line, with its line end.
pub(crate) fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let end = memchr2(b'\n', b'\r', bytes).map_or(text.len(), |at| past_line_end(bytes, at));
        let line;
        (line, text) = text.split_at(end);
        (end > 0).then_some(line)
    })
}

pub(crate) struct Chunks<'a> {
    stream: Decoded<'a>,
    job: Job<'a>,
    buffer: Vec<u8>,
    ended: bool,
    /// The number of the next line.
    pub line: usize,
}

impl<'a> Chunks<'a> {
    /// Starts below the lines that the user asked to skip.
    pub fn new(stream: Stream<'a>, job: Job<'a>) -> Result<Self> {
        let stream = Decoded::new(stream, job)?;
        let mut chunks = Self { stream, job, buffer: Vec::new(), ended: false, line: 1 };
        chunks.buffer_at_least(CHUNK_BYTES)?;
        let head = &chunks.buffer[..chunks.buffer.len().min(1024)];
        let controls = head.iter().filter(|&&b| b < 9 || (14..26).contains(&b)).count();
        ensure!(
            controls < 3
                || 50 * controls < head.len()
                || !head.contains(&0) && 9 * controls < head.len(),
            Input,
            "{} is not text, or not in the encoding assumed\n\
             help: for UTF-16 without a byte-order mark, add --encoding utf-16le",
            job.file,
        );
        let first = job.options.skip_rows.unwrap_or(0).saturating_add(1);
        while chunks.line < first && !chunks.is_done() {
            let unwanted = first - chunks.line;
            let length = lines(chunks.peek()?).take(unwanted).map(str::len).sum();
            chunks.skip(length);
        }
        Ok(chunks)
    }

    pub fn is_done(&self) -> bool {
        self.ended && self.buffer.is_empty()
    }

    fn buffer_at_least(&mut self, size: usize) -> Result<()> {
        self.job.run.check()?;
        if size > 2 * LONGEST_RECORD {
            return Err(self.too_long());
        }
        if !self.ended && self.buffer.len() < size {
            let wanted = size - self.buffer.len();
            let more = read_more(&mut self.stream, &mut self.buffer, wanted);
            self.ended = !more.map_err(|e| self.job.unreadable(e))?;
        }
        Ok(())
    }

    fn too_long(&self) -> Error {
        let message = format!(
            "this row is longer than the limit of {} MB\nhelp: is a closing quote missing?",
            LONGEST_RECORD >> 20
        );
        self.job.bad_line(self.line, message)
    }

    /// The next whole lines, left in place: twenty or more, unless they are very long.
    pub fn peek(&mut self) -> Result<&str> {
        let mut size = CHUNK_BYTES;
        loop {
            self.buffer_at_least(size)?;
            let length = if self.ended { self.buffer.len() } else { whole_lines(&self.buffer) };
            if self.ended || length > 16 * CHUNK_BYTES || count_lines(&self.buffer[..length]) >= 20
            {
                return as_text(&self.buffer[..length], self.line, self.job);
            }
            size *= 2;
        }
    }

    /// Drops some of the bytes that were peeked at.
    pub fn skip(&mut self, length: usize) {
        self.line += count_lines(&self.buffer[..length]);
        self.buffer.drain(..length);
    }

    /// The next `size` bytes or so. `cut` gives the length of the whole records in some bytes.
    pub fn next(&mut self, mut size: usize, cut: impl Fn(&[u8]) -> usize) -> Result<Option<Chunk>> {
        let length = loop {
            self.buffer_at_least(size + TAIL_BYTES)?;
            match if self.ended { self.buffer.len() } else { cut(&self.buffer[..size]) } {
                0 if self.ended => return Ok(None),
                0 => size *= 2,
                length => break length,
            }
        };
        let rest = self.buffer.split_off(length);
        let bytes = std::mem::replace(&mut self.buffer, rest);
        let line = self.line;
        self.line += count_lines(&bytes);
        Ok(Some(Chunk { bytes, line, is_last: self.ended }))
    }

    /// The chunks of one batch.
    pub fn batch(&mut self, size: usize, cut: impl Fn(&[u8]) -> usize) -> Result<Vec<Chunk>> {
        let count = (BATCH_CHUNKS * CHUNK_BYTES / size).max(2);
        std::iter::from_fn(|| self.next(size, &cut).transpose()).take(count).collect()
    }

    pub fn batch_of_lines(&mut self) -> Result<Vec<Chunk>> {
        self.batch(CHUNK_BYTES, whole_lines)
    }

    /// The start of what is left, which may end in the middle of a line.
    pub fn head(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.buffer[..self.buffer.len().min(CHUNK_BYTES)])
    }

    pub fn note(&self) -> Option<Note> {
        let name = self.stream.guessed?.name();
        let message =
            format!("the text is not UTF-8 and is read as {name}; --encoding names another");
        Some(Note::new(Topic::Encoding, message))
    }
}
