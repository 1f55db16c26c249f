//! Cuts delimited text into fields, in place.
//!
//! RFC 4180, loosened for what people save: any line end, padding round quoted fields, and quotes
//! that are ordinary characters. The chunk cutter and the splitter share one test of what a quoted
//! field is, so a line end inside one is never mistaken for the end of a row.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr2};

use crate::{
    cell::{self, Point},
    chunks::{count_lines, past_line_end, whole_lines},
};

/// The delimiter of a file with one column: a byte that UTF-8 never has.
pub(super) const NO_DELIMITER: u8 = 0xff;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces.
    pub delimiter: u8,
    pub quote: u8,
    /// Whether a quote inside quotes is written `\"`.
    pub backslash: bool,
    /// The fields in a row, or 0 while that is unknown.
    pub width: usize,
}

/// Where a field's text lies.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    start: u32,
    /// With [`ESCAPED`] set if the text has escaped quotes.
    end: u32,
}

impl Span {
    #[inline]
    pub fn digit(self, text: &str) -> Option<u8> {
        let digit = text.as_bytes().get(self.start as usize)?.wrapping_sub(b'0');
        (self.end == self.start + 1 && digit < 10).then_some(digit)
    }

    /// The field's value, if it is a short plain number.
    #[inline]
    pub fn short_number(self, text: &str) -> Option<(f64, Point)> {
        // An escaped field seems far too long.
        cell::short_plain(
            text.as_bytes().get(self.start as usize..)?,
            (self.end - self.start) as usize,
        )
    }
}

/// In a tabbed file, a quote that stays open for longer than this is an ordinary character.
const LONGEST_TABBED: usize = 1 << 22;
const ESCAPED: u32 = 1 << 31;

/// What a quote at the start of a field turns out to be.
enum Quote {
    /// The field's text ends at `close`, and its delimiter or line end is at `next`.
    Opens {
        close: usize,
        next: usize,
        escaped: bool,
        lines: usize,
    },
    Ordinary,
    Unclosed,
}

impl Dialect {
    pub fn new(delimiter: u8) -> Self {
        Self { delimiter, quote: b'"', backslash: false, width: 0 }
    }

    #[inline]
    pub fn text<'t>(&self, text: &'t str, span: Span) -> Cow<'t, str> {
        let field = &text[span.start as usize..(span.end & !ESCAPED) as usize];
        if span.end & ESCAPED == 0 { field.into() } else { self.unescape(field).into() }
    }

    fn unescape(&self, field: &str) -> String {
        let (quote, mut rest) = (char::from(self.quote), field.chars().peekable());
        let mut text = String::with_capacity(field.len());
        while let Some(c) = rest.next() {
            let escapes = c == quote || (self.backslash && c == '\\');
            text.push(rest.next_if(|&next| escapes && (next == quote || next == c)).unwrap_or(c));
        }
        text
    }

    fn ends_field(&self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }

    #[inline]
    fn quoted(&self, bytes: &[u8], open: usize) -> Quote {
        let (mut at, mut escaped, mut spans_lines) = (open + 1, false, false);
        let close = loop {
            at = next_of(bytes, at, self.quote);
            if at == bytes.len() {
                return Quote::Unclosed;
            }
            let backslashes = || bytes[..at].iter().rev().take_while(|&&b| b == b'\\').count();
            if bytes[at] != self.quote {
                spans_lines = true;
            } else if self.backslash && backslashes() % 2 == 1 {
                escaped = true;
            } else if bytes.get(at + 1) == Some(&self.quote) {
                (escaped, at) = (true, at + 1);
            } else {
                break at;
            }
            at += 1;
        };
        let padding = bytes[close + 1..].iter().take_while(|&&b| b == b' ' && b != self.delimiter);
        let next = close + 1 + padding.count();
        if bytes.get(next).is_some_and(|&byte| !self.ends_field(byte)) {
            return if spans_lines && self.delimiter != b'\t' {
                Quote::Unclosed
            } else {
                Quote::Ordinary
            };
        }
        if spans_lines && self.is_tabbed_row(bytes, open) && self.is_tabbed_row(bytes, close) {
            return Quote::Ordinary;
        }
        let lines = if spans_lines { count_lines(&bytes[open..close]) } else { 0 };
        Quote::Opens { close, next, escaped: escaped || self.backslash, lines }
    }

    /// Whether the line round `at` is a whole row by its tabs alone. Tabbed files often have no
    /// quoting, and then two stray quotes must not swallow the rows between them.
    fn is_tabbed_row(&self, bytes: &[u8], at: usize) -> bool {
        self.delimiter == b'\t' && {
            let start = memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |end| end + 1);
            let end = memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |end| at + end);
            memchr_iter(b'\t', &bytes[start..end]).count() + 1 == self.width
        }
    }

    /// The length of the whole rows at the start of `bytes`.
    pub fn whole_rows(&self, bytes: &[u8]) -> usize {
        let bytes = &bytes[..whole_lines(bytes)];
        let (mut at, mut length) = (0, 0);
        while let Some(step) = memchr(self.quote, &bytes[at..]) {
            let open = at + step;
            if let Some(end) = bytes[at..open].iter().rposition(|&b| b == b'\n' || b == b'\r') {
                length = at + end + 1;
            }
            let before = bytes[..open].iter().rfind(|&&b| b != b' ' || b == self.delimiter);
            at = match before.is_none_or(|&b| self.ends_field(b)).then(|| self.quoted(bytes, open))
            {
                Some(Quote::Opens { next, .. }) => next,
                Some(Quote::Unclosed)
                    if self.delimiter != b'\t' || bytes.len() - open < LONGEST_TABBED =>
                {
                    return length;
                }
                _ => open + 1,
            };
        }
        bytes.len()
    }
}

/// A quote that opens a field and is never properly closed.
#[derive(Debug)]
pub(super) struct Unclosed;

/// The rows of some text, one at a time.
pub(super) struct Splitter<'t> {
    dialect: Dialect,
    bytes: &'t [u8],
    pub at: usize,
    /// The number of the line at `at`.
    pub line: usize,
    /// The fields that began with a quote, but were not quoted fields.
    pub odd_quotes: usize,
}

impl<'t> Splitter<'t> {
    pub fn new(dialect: Dialect, text: &'t str, line: usize) -> Self {
        Self { dialect, bytes: text.as_bytes(), at: 0, line, odd_quotes: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.at >= self.bytes.len()
    }

    /// Appends the fields of the next row.
    #[inline]
    pub fn row(&mut self, spans: &mut Vec<Span>) -> Result<(), Unclosed> {
        let first = spans.len();
        if self.dialect.delimiter != b' ' && self.unquoted_row(spans).is_some() {
            return Ok(());
        }
        spans.truncate(first);
        self.any_row(spans)
    }

    /// The quick way, from a bit for each byte that matters. It gives up at a quote.
    #[inline]
    fn unquoted_row(&mut self, spans: &mut Vec<Span>) -> Option<()> {
        let Dialect { delimiter, quote, .. } = self.dialect;
        let (mut start, mut base) = (self.at, self.at);
        loop {
            let window = self.bytes[base..].first_chunk()?;
            let stops = marks(window, |byte| (byte == b'\n') | (byte == b'\r') | (byte == quote));
            let stop = base + stops.trailing_zeros() as usize;
            if stops != 0 && self.bytes[stop] == quote {
                return None;
            }
            let mut ends =
                marks(window, |byte| byte == delimiter) & (stops ^ stops.wrapping_sub(1));
            spans.extend((0..ends.count_ones()).map(|_| {
                let end = base + ends.trailing_zeros() as usize;
                ends &= ends - 1;
                Span { start: std::mem::replace(&mut start, end + 1) as u32, end: end as u32 }
            }));
            if stops != 0 {
                spans.push(Span { start: start as u32, end: stop as u32 });
                (self.at, self.line) = (past_line_end(self.bytes, stop), self.line + 1);
                return Some(());
            }
            base += window.len();
        }
    }

    fn any_row(&mut self, spans: &mut Vec<Span>) -> Result<(), Unclosed> {
        let (bytes, Dialect { delimiter, quote, .. }) = (self.bytes, self.dialect);
        let (mut at, first) = (self.at, spans.len());
        loop {
            while bytes.get(at) == Some(&b' ') {
                at += 1;
            }
            let opening = (bytes.get(at) == Some(&quote)).then(|| self.dialect.quoted(bytes, at));
            match opening {
                Some(Quote::Opens { close, next, escaped, lines }) => {
                    let end = close as u32 | if escaped { ESCAPED } else { 0 };
                    spans.push(Span { start: at as u32 + 1, end });
                    self.line += lines;
                    at = next;
                }
                Some(Quote::Unclosed) if delimiter != b'\t' => return Err(Unclosed),
                _ => {
                    self.odd_quotes += usize::from(opening.is_some());
                    let end = next_of(bytes, at, delimiter);
                    if delimiter != b' ' || end > at || spans.len() == first {
                        spans.push(Span { start: at as u32, end: end as u32 });
                    }
                    at = end;
                }
            }
            if bytes.get(at) != Some(&delimiter) {
                self.at = past_line_end(bytes, at);
                self.line += 1;
                return Ok(());
            }
            at += 1;
        }
    }
}

/// A bit for each byte that passes a test. The tests compile to vector compares, and one
/// multiplication gathers eight answers.
#[inline]
fn marks(window: &[u8; 64], test: impl Fn(u8) -> bool) -> u64 {
    let answers: [u8; 64] = std::array::from_fn(|at| u8::from(test(window[at])));
    answers.as_chunks().0.iter().rev().fold(0, |bits, &eight| {
        bits << 8 | u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

/// The position of the next `delimiter` or line end. Fields are short, so eight bytes are tested at
/// once in a register, which is quicker than a call to a vector search.
#[inline]
fn next_of(bytes: &[u8], mut at: usize, delimiter: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(&word) = bytes[at..].first_chunk::<8>() {
        let word = u64::from_le_bytes(word);
        // The lowest marked byte is a true match; those above it may not be.
        let marks = |byte: u8| {
            let differences = word ^ (ONES * u64::from(byte));
            differences.wrapping_sub(ONES) & !differences
        };
        match (marks(delimiter) | marks(b'\n') | marks(b'\r')) & (ONES << 7) {
            0 => at += 8,
            found => return at + found.trailing_zeros() as usize / 8,
        }
    }
    memchr3(delimiter, b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |step| at + step)
}
