//! Streams. A file that is read is held whole, and the host's input comes a line at a time.

use std::{
    collections::BTreeMap,
    io::{self, ErrorKind, Write},
    ops::{Index, IndexMut},
};

use gumption_term::{Name, Reader, Sentence, SyntaxError};

use crate::{
    cell::*,
    errors::{Outcome, Thrown},
    machine::Machine,
};

pub const USER_INPUT: usize = 0;
pub const USER_OUTPUT: usize = 1;
pub const USER_ERROR: usize = 2;
/// Output for the host waits until there is this much, or a line ends.
const BUFFER: usize = 1 << 14;

pub enum Content {
    Text(String),
    Bytes(Vec<u8>),
    /// What has yet to go to the host, or what `with_output_to` has caught.
    Written(String),
    File(Box<dyn Write + Send>),
}

pub struct Stream {
    pub content: Content,
    pub name: Option<String>,
    pub aliases: Vec<Name>,
    pub mode: &'static str,
    pub is_binary: bool,
    pub eof_action: &'static str,
    /// The next byte to read, and its line; or the column to write in.
    pub offset: usize,
    pub line: usize,
    pub is_past_end: bool,
}

impl Stream {
    pub fn new(content: Content, name: Option<String>) -> Self {
        let mode =
            if matches!(content, Content::Text(_) | Content::Bytes(_)) { "read" } else { "append" };
        Self {
            content,
            name,
            aliases: Vec::new(),
            mode,
            is_binary: false,
            eof_action: "eof_code",
            offset: 0,
            line: 1,
            is_past_end: false,
        }
    }

    pub fn of_text(name: &str, text: String) -> Self {
        Self::new(Content::Text(text), Some(name.into()))
    }

    pub fn is_input(&self) -> bool {
        self.mode == "read"
    }

    pub fn text(&self) -> &str {
        if let Content::Text(text) | Content::Written(text) = &self.content { text } else { "" }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Content::Bytes(bytes) = &self.content { bytes } else { self.text().as_bytes() }
    }
}

pub struct Streams {
    pub all: BTreeMap<usize, Stream>,
    opened: usize,
    pub input: usize,
    pub output: usize,
}

impl Default for Streams {
    fn default() -> Self {
        let mut streams =
            Self { all: BTreeMap::new(), opened: 0, input: USER_INPUT, output: USER_OUTPUT };
        for alias in ["user_input", "user_output", "user_error"] {
            let content =
                if alias == "user_input" { Content::Text } else { Content::Written }(String::new());
            streams.open(Stream {
                aliases: vec![alias.into()],
                eof_action: "reset",
                ..Stream::new(content, None)
            });
        }
        streams
    }
}

impl Index<usize> for Streams {
    type Output = Stream;

    fn index(&self, id: usize) -> &Stream {
        &self.all[&id]
    }
}

impl IndexMut<usize> for Streams {
    fn index_mut(&mut self, id: usize) -> &mut Stream {
        self.all.get_mut(&id).expect("a stream is looked up before it is used")
    }
}

impl Streams {
    pub fn open(&mut self, stream: Stream) -> usize {
        self.all.insert(self.opened, stream);
        self.opened += 1;
        self.opened - 1
    }

    /// The standard streams stay open.
    pub fn remove(&mut self, id: usize) -> Option<Stream> {
        self.input = if self.input == id { USER_INPUT } else { self.input };
        self.output = if self.output == id { USER_OUTPUT } else { self.output };
        (id > USER_ERROR).then(|| self.all.remove(&id))?
    }

    pub fn with_alias(&self, alias: &str) -> Option<usize> {
        self.all
            .iter()
            .find(|own| own.1.aliases.iter().any(|own| **own == *alias))
            .map(|own| *own.0)
    }

    /// The bytes that the current output holds.
    pub fn captured(&self) -> usize {
        self[self.output].text().len()
    }
}

impl Machine {
    pub(crate) fn stream_term(&mut self, id: usize) -> Cell {
        self.term("$stream", &[Cell::count(id)])
    }

    pub(crate) fn stream(&mut self, term: Cell) -> Outcome<usize> {
        let id = match *self.heap.args(term) {
            [] if term.tag() == ATOM => self.streams.with_alias(self.atoms.name(term)),
            [id] if **self.atoms.name(self.heap.root(term)) == *"$stream" => {
                Some(self.heap.resolve(id).index())
            }
            _ => return Err(self.domain_error("stream_or_alias", term)),
        };
        id.filter(|id| self.streams.all.contains_key(id))
            .ok_or_else(|| self.existence_error("stream", term))
    }

    /// The stream that a term names, or else the current one, if it goes this way and is of this type.
    pub(crate) fn stream_for(
        &mut self,
        term: Option<Cell>,
        is_input: bool,
        is_binary: Option<bool>,
    ) -> Outcome<usize> {
        let current = if is_input { self.streams.input } else { self.streams.output };
        let id = term.map_or(Ok(current), |term| self.stream(term))?;
        let stream = &self.streams[id];
        let fault = match is_binary {
            _ if stream.is_input() != is_input => "stream",
            Some(false) if stream.is_binary => "binary_stream",
            Some(true) if !stream.is_binary => "text_stream",
            Some(_) if stream.is_past_end && stream.eof_action == "error" => "past_end_of_stream",
            _ => return Ok(id),
        };
        let term = term.unwrap_or_else(|| self.stream_term(id));
        Err(self.permission_error(if is_input { "input" } else { "output" }, fault, term))
    }

    pub(crate) fn file_error(&mut self, cause: &io::Error, path: Cell) -> Thrown {
        match cause.kind() {
            ErrorKind::NotFound => self.existence_error("source_sink", path),
            ErrorKind::InvalidData => self.worded_error("system_error", &cause.to_string()),
            _ => self.permission_error("open", "source_sink", path),
        }
    }

    pub(crate) fn checked_io(&mut self, result: io::Result<()>) -> Outcome<()> {
        result.map_err(|cause| self.worded_error("system_error", &cause.to_string()))
    }

    pub(crate) fn write_text(&mut self, id: usize, text: &str) -> Outcome<()> {
        let stream = &mut self.streams[id];
        let last_line = text.rfind('\n').inspect(|_| stream.offset = 0);
        stream.offset += text[last_line.map_or(0, |at| at + 1)..].chars().count();
        let result = match &mut stream.content {
            Content::File(file) => file.write_all(text.as_bytes()),
            Content::Written(held) => {
                held.push_str(text);
                let is_due = id <= USER_ERROR && (last_line.is_some() || held.len() > BUFFER);
                return if is_due { self.flush(id) } else { Ok(()) };
            }
            _ => Ok(()),
        };
        self.checked_io(result)
    }

    pub(crate) fn flush(&mut self, id: usize) -> Outcome<()> {
        let result = match &mut self.streams[id].content {
            Content::File(file) => file.flush(),
            Content::Written(held) if id <= USER_ERROR && !held.is_empty() => {
                self.host.write(&std::mem::take(held), id == USER_ERROR)
            }
            _ => Ok(()),
        };
        self.checked_io(result)
    }

    pub(crate) fn flush_streams(&mut self) -> Outcome<()> {
        self.flush(USER_OUTPUT).and_then(|()| self.flush(USER_ERROR))
    }

    /// Ends a line that the program has begun on `user_output`, so that an answer starts its own.
    pub fn end_line(&mut self) {
        if self.streams[USER_OUTPUT].offset > 0 {
            _ = self.write_text(USER_OUTPUT, "\n");
        }
    }

    /// Whether a stream has a byte to read, after asking the host for more if need be.
    pub(crate) fn has_input(&mut self, id: usize) -> bool {
        self.streams[id].offset < self.streams[id].bytes().len() || self.refill(id)
    }

    fn refill(&mut self, id: usize) -> bool {
        let line = (id == USER_INPUT && self.flush_streams().is_ok())
            .then(|| self.host.read_line())
            .flatten();
        let Stream { content: Content::Text(text), offset, .. } = &mut self.streams[id] else {
            return false;
        };
        line.inspect(|line| *text = text.split_off(std::mem::take(offset)) + line).is_some()
    }

    pub(crate) fn read_sentence(&mut self, id: usize) -> Result<Option<Sentence>, SyntaxError> {
        loop {
            let stream = &self.streams[id];
            let mut reader = Reader::resumed(stream.text(), stream.offset, stream.line);
            let (found, (offset, line)) = (reader.read(&self.syntax), reader.place());
            let is_past_end = reader.has_run_out() && (found.is_ok() || self.syntax.is_iso);
            if offset < stream.text().len() || !self.refill(id) {
                let stream = &mut self.streams[id];
                (stream.offset, stream.line, stream.is_past_end) = (offset, line, is_past_end);
                return found;
            }
        }
    }
}
