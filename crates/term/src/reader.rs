//! One term after another, with the lines that they start on.

use crate::{
    Name, Syntax, SyntaxError, Term,
    lexer::Lexer,
    parser::{Parsed, Parser},
};

/// A term that was read up to its full stop.
#[derive(Debug, Clone)]
pub struct Sentence {
    /// The term. Its variables are numbered as they first appear.
    pub term: Term,
    /// The name of each variable; `_` if it is anonymous.
    pub names: Vec<Name>,
    /// The line, from 1, on which it starts.
    pub line: usize,
}

/// Reads one term after another. The syntax may change in between.
#[derive(Debug, Clone)]
pub struct Reader<'a> {
    lexer: Lexer<'a>,
    /// A byte, and its line.
    counted: (usize, usize),
    has_run_out: bool,
}

impl<'a> Reader<'a> {
    /// A reader at the start of a text.
    pub fn new(text: &'a str) -> Self {
        Self::resumed(text, 0, 1)
    }

    /// A reader at a byte of a text, which is on the given line.
    pub fn resumed(text: &'a str, offset: usize, line: usize) -> Self {
        let lexer = Lexer { text, at: offset, is_iso: false };
        Self { lexer, counted: (offset, line), has_run_out: false }
    }

    /// Whether the last read met the end of the text before any full stop.
    pub fn has_run_out(&self) -> bool {
        self.has_run_out
    }

    /// The byte after the last one read, and its line.
    pub fn place(&mut self) -> (usize, usize) {
        (self.lexer.at, self.line_at(self.lexer.at))
    }

    fn line_at(&mut self, offset: usize) -> usize {
        let (bytes, (from, line)) = (self.lexer.text.as_bytes(), self.counted);
        let ends = |&at: &usize| {
            bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
        };
        self.counted = (offset, line + (from..offset).filter(ends).count());
        self.counted.1
    }

    /// The next term, or nothing at the end. After an error, reading goes on past the next full stop.
    pub fn read(&mut self, syntax: &Syntax) -> Result<Option<Sentence>, SyntaxError> {
        self.sentence(syntax, true)
    }

    /// As [`Reader::read`], where the end of the text may stand for the full stop.
    pub fn read_last(&mut self, syntax: &Syntax) -> Result<Option<Sentence>, SyntaxError> {
        self.sentence(syntax, false)
    }

    fn sentence(&mut self, syntax: &Syntax, needs_stop: bool) -> Parsed<Option<Sentence>> {
        if syntax.converts && !syntax.conversions.is_empty() {
            return self.converted_sentence(syntax, needs_stop);
        }
        self.literal_sentence(syntax, needs_stop)
    }

    fn literal_sentence(&mut self, syntax: &Syntax, needs_stop: bool) -> Parsed<Option<Sentence>> {
        let mut parser = Parser::new(self.lexer.clone(), syntax);
        let found = parser.sentence(needs_stop);
        self.has_run_out = !parser.finish();
        self.lexer = parser.lexer;
        let names = parser.names;
        Ok(found?.map(|(term, start)| Sentence { term, names, line: self.line_at(start) }))
    }

    /// Converts ever more of the text until that holds a sentence, so that a long file is not converted for each.
    fn converted_sentence(
        &mut self,
        syntax: &Syntax,
        needs_stop: bool,
    ) -> Parsed<Option<Sentence>> {
        let ((start, line), mut size) = (self.place(), 256);
        let rest = &self.lexer.text[start..];
        loop {
            let text = converted(&rest[..rest.floor_char_boundary(size)], syntax);
            let mut inner = Reader::resumed(&text, 0, line);
            let found = inner.literal_sentence(syntax, needs_stop);
            if inner.lexer.at < text.len() || size >= rest.len() {
                let original = |at: usize| start + length_alike(rest, &text[..at]);
                (self.lexer.at, self.has_run_out) = (original(inner.lexer.at), inner.has_run_out);
                return found.map_err(|own| SyntaxError { offset: original(own.offset), ..own });
            }
            size *= 2;
        }
    }
}

/// The bytes at the start of `text` that hold as many characters as `other`.
fn length_alike(text: &str, other: &str) -> usize {
    text.chars().zip(other.chars()).map(|(own, _)| own.len_utf8()).sum()
}

/// A text with its characters converted, but for those that it puts in quotes.
fn converted(mut text: &str, syntax: &Syntax) -> String {
    let all = String::from_iter(text.chars().map(|c| *syntax.conversions.get(&c).unwrap_or(&c)));
    let (mut changed, mut done) = (&*all, String::new());
    while !text.is_empty() {
        let is_quoted = text.starts_with(['\'', '"', '`']) || text.starts_with("0'");
        let mut lexer =
            Lexer { text: if is_quoted { text } else { changed }, at: 0, is_iso: false };
        if lexer.skip_layout().is_ok() && lexer.at == 0 {
            _ = lexer.next(syntax);
        }
        let piece = &lexer.text[..lexer.at];
        done += piece;
        text = &text[length_alike(text, piece)..];
        changed = &changed[length_alike(changed, piece)..];
    }
    done
}
