//! The tokens of TPTP.

use gumption_core::{Error, Result, words::line_at};

const OPERATORS: [&str; 7] = ["<=>", "<~>", "=>", "<=", "~|", "~&", "!="];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A lower-case word, or any text in single quotes.
    Word,
    Variable,
    /// A word that starts with `$`.
    Defined,
    /// Text in double quotes.
    Object,
    Number,
    Mark,
    End,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
}

pub(super) struct Lexer<'a> {
    pub file: &'a str,
    text: &'a str,
    /// The token that comes next.
    pub next: Token<'a>,
}

/// Whether a name needs no quotes.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase()) && word_length(name) == name.len()
}

fn word_length(text: &str) -> usize {
    text.bytes().take_while(|&own| own.is_ascii_alphanumeric() || own == b'_').count()
}

/// The length of the integer, rational or real number that starts the text, or zero.
fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let digits = |start: usize, signed: bool| {
        let start = start + usize::from(signed && matches!(bytes.get(start), Some(b'+' | b'-')));
        let count = bytes.iter().skip(start).take_while(|own| own.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let extended = |end: usize, marks: &[u8], signed: bool| {
        let is_marked = bytes.get(end).is_some_and(|own| marks.contains(own));
        is_marked.then(|| digits(end + 1, signed)).flatten().unwrap_or(end)
    };
    digits(0, true).map_or(0, |end| extended(extended(end, b"./", false), b"eE", true))
}

impl<'a> Lexer<'a> {
    pub fn new(file: &'a str, text: &'a str) -> Result<Self> {
        let mut lexer = Self { file, text, next: Token { kind: Kind::End, text: "", offset: 0 } };
        lexer.take()?;
        Ok(lexer)
    }

    /// `file:line` of a byte.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.file, line_at(self.text, offset))
    }

    pub fn error(&self, offset: usize, message: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}: {message}", self.place(offset)))
    }

    pub fn take(&mut self) -> Result<Token<'a>> {
        let offset = self.skip_layout(self.next.offset + self.next.text.len())?;
        let rest = &self.text[offset..];
        let (kind, length) = match rest.chars().next() {
            None => (Kind::End, 0),
            Some('a'..='z') => (Kind::Word, word_length(rest)),
            Some('A'..='Z') => (Kind::Variable, word_length(rest)),
            Some('$') => {
                let name = rest.trim_start_matches('$');
                (Kind::Defined, rest.len() - name.len() + word_length(name))
            }
            Some('\'') => (Kind::Word, self.quoted_length(offset)?),
            Some('"') => (Kind::Object, self.quoted_length(offset)?),
            Some('0'..='9' | '+' | '-') if number_length(rest) > 0 => {
                (Kind::Number, number_length(rest))
            }
            Some(mark) => {
                let operator = OPERATORS.iter().find(|&own| rest.starts_with(own));
                (Kind::Mark, operator.map_or(mark.len_utf8(), |own| own.len()))
            }
        };
        Ok(std::mem::replace(&mut self.next, Token { kind, text: &rest[..length], offset }))
    }

    fn skip_layout(&self, offset: usize) -> Result<usize> {
        let mut rest = &self.text[offset..];
        loop {
            rest = rest.trim_start_matches(|own: char| own.is_whitespace() || own == '\u{feff}');
            let offset = self.text.len() - rest.len();
            if rest.starts_with(['%', '#']) {
                rest = &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..];
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let unclosed = || self.error(offset, "this comment never ends\nhelp: add `*/`");
                rest = comment.split_once("*/").ok_or_else(unclosed)?.1;
            } else {
                return Ok(offset);
            }
        }
    }

    fn quoted_length(&self, offset: usize) -> Result<usize> {
        let (bytes, mut end) = (&self.text.as_bytes()[offset..], 1);
        loop {
            match bytes.get(end) {
                Some(&own) if own == bytes[0] => return Ok(end + 1),
                Some(b'\\') if matches!(bytes.get(end + 1), Some(b'\\' | b'\'' | b'"')) => end += 2,
                None | Some(b'\n' | b'\r') => {
                    return Err(self.error(offset, "this quotation does not end on its line"));
                }
                _ => end += 1,
            }
        }
    }
}
