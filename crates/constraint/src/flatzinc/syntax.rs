//! FlatZinc's tokens and expressions.

use std::rc::Rc;

use foldhash::HashMap;
use gumption_core::{Error, Result, words::excerpt};

use crate::{Domain, Var};

/// The deepest nesting of arrays and annotations.
const DEEPEST: usize = 100;

/// An expression, with the names in it looked up.
#[derive(Debug, Clone)]
pub(super) enum Item<'a> {
    /// An integer, or a Boolean as 0 or 1.
    Number(i64),
    Variable(Var),
    Set(Domain),
    Array(Rc<[Item<'a>]>),
    /// An annotation, or with no arguments, any name that has not been declared.
    Call(&'a str, Vec<Item<'a>>),
    /// A float, or a set of them.
    Float,
    Text,
}

pub(super) struct Scanner<'a> {
    rest: &'a str,
    file: &'a str,
    /// What ends a line: a carriage return only in a file with no line feed.
    ending: char,
    pub line: usize,
    pub names: HashMap<&'a str, Item<'a>>,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, file: &'a str) -> Self {
        let ending = if text.contains('\n') { '\n' } else { '\r' };
        Self {
            rest: text.trim_start_matches('\u{feff}'),
            file,
            ending,
            line: 1,
            names: HashMap::default(),
        }
    }

    pub fn fault(&self, line: usize, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("{}:{line}: {cause}", self.file))
    }

    pub fn expected(&mut self, what: &str) -> Error {
        let before = self.line;
        if self.is_at_end() {
            return self.fault(before, format!("expected {what}, but the file ends"));
        }
        let found: String =
            self.rest.chars().take_while(|&own| own != self.ending).take(80).collect();
        self.fault(
            self.line,
            format!("expected {what}, but found `{}`", excerpt(&found).escape_debug()),
        )
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|own| !test(own)).unwrap_or(self.rest.len()))
    }

    /// Moves past spaces and comments, and says whether that is all there is.
    pub fn is_at_end(&mut self) -> bool {
        loop {
            let length = match self.rest.as_bytes() {
                [b'!'..=b'$' | b'&'..=b'.' | b'0'..=b'~', ..] => return false,
                [b'%', ..] => self.rest.find(self.ending).unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => self.rest.find("*/").map_or(0, |end| end + 2),
                _ => self.rest.len() - self.rest.trim_start().len(),
            };
            if length == 0 {
                return self.rest.is_empty();
            }
            let ending = self.ending;
            self.line += self.advance(length).chars().filter(|&own| own == ending).count();
        }
    }

    pub fn accept(&mut self, symbol: &str) -> bool {
        let is_next = !self.is_at_end() && self.rest.starts_with(symbol);
        self.advance(if is_next { symbol.len() } else { 0 });
        is_next
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.accept(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn accept_word(&mut self, word: &str) -> bool {
        let is_next = !self.is_at_end()
            && self.rest.strip_prefix(word).is_some_and(|after| !after.starts_with(is_in_word));
        is_next && self.accept(word)
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        if self.is_at_end()
            || !self.rest.starts_with(|own: char| own.is_ascii_alphabetic() || own == '_')
        {
            return Err(self.expected(what));
        }
        Ok(self.take_while(is_in_word))
    }

    pub fn skip_past_semicolon(&mut self) -> Result<()> {
        while !self.is_at_end() && !self.rest.starts_with(';') {
            self.advance(self.rest.ceil_char_boundary(1));
        }
        self.expect(";")
    }

    fn number(&mut self) -> Result<Item<'a>> {
        let sign = if self.accept("-") {
            "-"
        } else if self.accept("+") {
            "+"
        } else {
            ""
        };
        if self.is_at_end() || !self.rest.starts_with(|own: char| own.is_ascii_digit()) {
            return Err(self.expected("a number"));
        }
        let radix = if self.accept("0x") {
            16
        } else if self.accept("0o") {
            8
        } else {
            10
        };
        let digits = self.take_while(|own| own.is_digit(radix));
        if let [b'.', b'0'..=b'9', ..] | [b'e' | b'E', b'0'..=b'9' | b'-' | b'+', ..] =
            self.rest.as_bytes()
        {
            self.accept(".");
            self.take_while(|own| own.is_ascii_digit() || "eE+-".contains(own));
            return Ok(Item::Float);
        }
        let size = i128::from_str_radix(digits, radix).ok();
        let value =
            size.and_then(|size| i64::try_from(if sign == "-" { -size } else { size }).ok());
        value.map(Item::Number).ok_or_else(|| {
            self.fault(
                self.line,
                format!("`{sign}{}` is not an integer of 64 bits", excerpt(digits)),
            )
        })
    }

    /// The items up to a closing bracket.
    pub fn list(&mut self, close: &str, depth: usize) -> Result<Vec<Item<'a>>> {
        if depth > DEEPEST {
            return Err(
                self.fault(self.line, format!("brackets are nested more than {DEEPEST} deep"))
            );
        }
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(self.item(depth + 1)?);
            if !self.accept(",") {
                if self.accept(close) {
                    break;
                }
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    pub fn item(&mut self, depth: usize) -> Result<Item<'a>> {
        if self.accept("[") {
            return Ok(Item::Array(self.list("]", depth)?.into()));
        }
        if self.accept("{") {
            let members = self.list("}", depth)?;
            let value =
                |member: &Item| if let Item::Number(value) = member { Some(*value) } else { None };
            return match members.iter().map(value).collect() {
                Some(values) => Ok(Item::Set(values)),
                None if matches!(members[0], Item::Float) => Ok(Item::Float),
                None => Err(self.fault(self.line, "a set may hold only numbers")),
            };
        }
        if self.accept("\"") {
            let mut is_escaped = false;
            let end = self.rest.find(|own| {
                let is_end = own == '"' && !is_escaped;
                is_escaped = own == '\\' && !is_escaped;
                is_end
            });
            self.advance(
                end.ok_or_else(|| self.fault(self.line, "this string is never closed"))? + 1,
            );
            return Ok(Item::Text);
        }
        if self.rest.starts_with(|own: char| own.is_ascii_digit() || own == '-' || own == '+') {
            let first = self.number()?;
            return Ok(match (self.accept("..").then(|| self.number()).transpose()?, first) {
                (None, first) => first,
                (Some(Item::Number(high)), Item::Number(low)) => Item::Set((low..=high).into()),
                _ => Item::Float,
            });
        }
        self.named(depth)
    }

    fn named(&mut self, depth: usize) -> Result<Item<'a>> {
        let name = self.word("a value")?;
        if let "true" | "false" = name {
            return Ok(Item::Number((name == "true").into()));
        }
        if self.accept("(") {
            return Ok(Item::Call(name, self.list(")", depth)?));
        }
        let meaning = self.names.get(name).cloned().unwrap_or(Item::Call(name, Vec::new()));
        if !self.accept("[") {
            return Ok(meaning);
        }
        let entry = match (&meaning, &self.list("]", depth)?[..]) {
            (Item::Array(entries), &[Item::Number(place @ 1..)]) => {
                entries.get(place as usize - 1).cloned()
            }
            _ => None,
        };
        entry.ok_or_else(|| self.fault(self.line, format!("`{name}` has no such entry")))
    }

    pub fn annotations(&mut self) -> Result<Vec<Item<'a>>> {
        let mut annotations = Vec::new();
        while self.accept("::") {
            // A variable may share its name with an annotation, such as `output_var` or `domain`.
            let is_word = !self.is_at_end() && self.rest.starts_with(is_in_word);
            annotations.push(if is_word {
                let name = self.word("an annotation")?;
                Item::Call(name, if self.accept("(") { self.list(")", 0)? } else { Vec::new() })
            } else {
                self.item(0)?
            });
        }
        Ok(annotations)
    }
}

fn is_in_word(own: char) -> bool {
    own.is_ascii_alphanumeric() || own == '_'
}
