//! Messages: telling them from other files, cutting a mailbox into them, and what their readers see.
//!
//! Only the subject, the sender and the body are kept. Dates and routing headers tell where a
//! message was collected, which in training data too often gives its class away.

use std::io::{self, BufRead};

use mail_parser::{Addr, Message, MessageParser, MimeHeaders, PartType};

use super::{Document, html};

/// Headers that only a program which handles mail writes.
const OF_MACHINES: [&str; 5] =
    ["received", "return-path", "message-id", "mime-version", "delivered-to"];
const OF_PEOPLE: [&str; 3] = ["from", "subject", "to"];

/// Messages within messages are read to this depth.
const MOST_FORWARDINGS: usize = 8;

/// The name of the header that a line begins, in lower case.
fn header_name(line: &str) -> Option<String> {
    let name = line.split_once(':')?.0;
    let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    (!name.is_empty() && name.bytes().all(is_name)).then(|| name.to_ascii_lowercase())
}

/// Whether a line is one that begins a message in a mailbox: `From `, then somewhere a time.
fn is_separator(line: &[u8]) -> bool {
    let is_time =
        |own: &[u8]| own[1] == b':' && [0, 2, 3].iter().all(|&at| own[at].is_ascii_digit());
    line.starts_with(b"From ")
        && (line.windows(4).any(is_time) || line.trim_ascii_end() == b"From -")
}

/// Whether a file that begins so is mail. The lines above a table can look like a `typed` message.
pub fn resembles(head: &str, typed: bool) -> bool {
    let mut lines = head.trim_start().lines().take_while(|line| !line.is_empty()).peekable();
    let is_mailbox = lines.next_if(|line| is_separator(line.as_bytes())).is_some();
    let names = lines.filter(|line| !line.starts_with([' ', '\t'])).map_while(header_name);
    let is_telling = |name: String| {
        is_mailbox || OF_MACHINES.contains(&&*name) || (typed && OF_PEOPLE.contains(&&*name))
    };
    names.into_iter().any(is_telling)
}

/// The messages of a mailbox, or the one message of any other file.
pub struct Messages<R> {
    reader: R,
    may_be_several: bool,
    line: Vec<u8>,
}

impl<R: BufRead> Messages<R> {
    pub fn new(reader: R, may_be_several: bool) -> Self {
        Self { reader, may_be_several, line: Vec::new() }
    }

    pub fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (mut message, mut follows_gap) = (Vec::new(), true);
        loop {
            self.line.clear();
            if self.reader.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(Some(message).filter(|own| !own.is_empty()));
            }
            let line = match message.is_empty() {
                true => self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line),
                false => &self.line,
            };
            let is_blank = line.trim_ascii().is_empty();
            let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
            match is_separator(line) {
                true if message.is_empty() => {}
                true if follows_gap
                    && self.may_be_several
                    && is_header(self.reader.fill_buf()?) =>
                {
                    return Ok(Some(message));
                }
                _ if is_blank && message.is_empty() => {}
                _ => message.extend(
                    &line[usize::from(quotes > 0 && line[quotes..].starts_with(b"From "))..],
                ),
            }
            follows_gap = is_blank;
        }
    }
}

/// Whether some bytes begin with a header, or are too few to tell.
fn is_header(next: &[u8]) -> bool {
    let start = &next[..next.len().min(80)];
    header_name(&String::from_utf8_lossy(start)).is_some()
        || (1..80).contains(&next.len()) && !next.contains(&b'\n')
}

/// What a reader of a message sees. Attachments give only their names.
pub fn parse(bytes: &[u8]) -> Document {
    let (parser, mut closed) = (MessageParser::default(), Vec::new());
    let mut found = parser.parse(bytes);
    // Mail programs show a last part that has no end, which the library leaves undecoded.
    if let Some(message) =
        found.as_ref().filter(|own| own.parts.iter().any(|part| part.is_encoding_problem))
    {
        let boundaries = message
            .parts
            .iter()
            .rev()
            .filter_map(|part| part.content_type()?.attribute("boundary"));
        closed.extend(
            bytes
                .iter()
                .copied()
                .chain(boundaries.flat_map(|own| format!("\n--{own}--\n").into_bytes())),
        );
        found = parser.parse(&closed);
    }
    let Some(message) = found else {
        return Document { body: String::from_utf8_lossy(bytes).into(), ..Document::default() };
    };
    let written =
        |own: &'_ Addr| [own.name(), own.address()].map(Option::unwrap_or_default).join(" ");
    let senders = message.from().into_iter().flat_map(|all| all.iter()).map(written);
    Document {
        subject: message.subject().unwrap_or_default().into(),
        sender: senders.collect::<Vec<_>>().join(", ").trim().into(),
        body: body(&message, MOST_FORWARDINGS),
        is_mail: true,
        ..Document::default()
    }
}

/// Spam often has a harmless plain part beside the page that is shown, so every part counts.
fn body(message: &Message, depth: usize) -> String {
    let texts =
        message.parts.iter().filter_map(|part| match (&part.body, part.attachment_name()) {
            (PartType::Message(inner), _) if depth > 0 => {
                Some(format!("{}\n{}", inner.subject().unwrap_or_default(), body(inner, depth - 1)))
            }
            (PartType::Text(text), None) => Some(text.to_string()),
            (PartType::Html(page), None) => Some(html::shown(page)),
            (_, name) => name.map(String::from),
        });
    texts.collect::<Vec<_>>().join("\n")
}
