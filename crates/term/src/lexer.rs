//! Characters to tokens (ISO/IEC 13211-1, section 6.4), with SWI-Prolog's escapes and digit groups.

use std::borrow::Cow;

use num_bigint::BigInt;

use crate::{Number, Syntax, arithmetic};

/// Why some text is not Prolog.
#[derive(Debug, Clone, PartialEq)]
pub struct SyntaxError {
    /// The byte at which it goes wrong.
    pub offset: usize,
    /// The cause.
    pub message: String,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind<'a> {
    Name(Cow<'a, str>),
    /// A name that is never read as punctuation.
    Quoted(Cow<'a, str>),
    Variable(&'a str),
    Number(Number),
    DoubleQuoted(Cow<'a, str>),
    BackQuoted(Cow<'a, str>),
    Punctuation(char),
    End,
    Nothing,
}

#[derive(Debug, Clone)]
pub(crate) struct Token<'a> {
    pub kind: Kind<'a>,
    pub start: usize,
    pub follows_layout: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Lexer<'a> {
    pub text: &'a str,
    pub at: usize,
    /// Whether only what ISO has is read.
    pub is_iso: bool,
}

pub(crate) fn is_symbol(c: char) -> bool {
    match c {
        '+' | '-' | '*' | '/' | '\\' | '^' | '<' | '>' | '=' | '~' | ':' | '.' | '?' | '@'
        | '#' | '&' | '$' => true,
        '¬' | '×' | '÷' | '\u{2190}'..='\u{22ff}' => c != '−',
        _ => false,
    }
}

/// Letters, digits, the underscore, and the accents that combine with them.
pub(crate) fn is_wordlike(c: char) -> bool {
    c == '_' || c.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&c)
}

pub(crate) fn starts_name(c: char) -> bool {
    c.is_alphabetic() && !c.is_uppercase()
}

fn is_layout(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// The number that is the whole of `text`, but for any layout before it.
pub fn parse_number(text: &str) -> Option<Number> {
    let mut lexer = Lexer { text, at: 0, is_iso: false };
    lexer.skip_layout().ok()?;
    let is_negative = lexer.eat("-");
    _ = is_negative || lexer.eat("+");
    lexer.peek().filter(char::is_ascii_digit)?;
    let number = lexer.number().ok().filter(|_| lexer.at == text.len())?;
    Some(if is_negative { arithmetic::negative(&number) } else { number })
}

impl Syntax {
    /// As [`parse_number`]. Under ISO it is a number token, perhaps after a token `-`.
    pub fn read_number(&self, text: &str) -> Option<Number> {
        if !self.is_iso {
            return parse_number(text);
        }
        let mut lexer = Lexer { text, at: 0, is_iso: true };
        let number = match lexer.next(self).ok()?.kind {
            Kind::Number(number) => number,
            Kind::Name(sign) | Kind::Quoted(sign) if sign == "-" => {
                let Kind::Number(number) = lexer.next(self).ok()?.kind else { return None };
                arithmetic::negative(&number)
            }
            _ => return None,
        };
        (lexer.at == text.len()).then_some(number)
    }
}

type Lexed<T> = Result<T, SyntaxError>;

fn fail<T>(offset: usize, message: impl Into<String>) -> Lexed<T> {
    Err(SyntaxError { offset, message: message.into() })
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn take(&mut self) -> Option<char> {
        self.peek().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, start: &str) -> bool {
        let is_there = self.rest().starts_with(start);
        self.at += if is_there { start.len() } else { 0 };
        is_there
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    pub fn skip_layout(&mut self) -> Lexed<()> {
        loop {
            self.take_while(is_layout);
            let start = self.at;
            if self.eat("%") || (start == 0 && self.eat("#!/")) {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if self.eat("/*") {
                let Some(length) = self.rest().find("*/") else {
                    self.at = self.text.len();
                    return fail(start, "this comment is never closed");
                };
                self.at += length + 2;
            } else {
                return Ok(());
            }
        }
    }

    pub fn next(&mut self, syntax: &Syntax) -> Lexed<Token<'a>> {
        let before = self.at;
        self.is_iso = syntax.is_iso;
        self.skip_layout()?;
        let start = self.at;
        let kind = match self.peek() {
            None => Kind::Nothing,
            Some('0'..='9') => Kind::Number(self.number()?),
            Some(c) if c == '_' || c.is_uppercase() => Kind::Variable(self.take_while(is_wordlike)),
            Some(c) if starts_name(c) => self.word(syntax),
            Some('\'') => Kind::Quoted(self.quoted('\'')?),
            Some('"') => Kind::DoubleQuoted(self.quoted('"')?),
            Some('`') => Kind::BackQuoted(self.quoted('`')?),
            Some(c) if is_symbol(c) => match self.take_while(is_symbol) {
                "." if self.peek().is_none_or(|c| is_layout(c) || c == '%') => Kind::End,
                name => Kind::Name(name.into()),
            },
            Some(c) => {
                self.take();
                match c {
                    '!' | ';' => Kind::Name(self.text[start..self.at].into()),
                    '(' | ')' | '[' | ']' | '{' | '}' | ',' | '|' => Kind::Punctuation(c),
                    '‘' | '’' | '“' | '”' => {
                        return fail(start, format!("{c} is a curly quote; type ' or \""));
                    }
                    '−' | '–' | '—' => return fail(start, format!("{c} is a dash; type -")),
                    _ => return fail(start, format!("{c:?} may only stand between quotes")),
                }
            }
        };
        Ok(Token { kind, start, follows_layout: start > before })
    }

    /// A name; or an IRI, if it is a known prefix with a colon and a local name straight after.
    fn word(&mut self, syntax: &Syntax) -> Kind<'a> {
        let word = self.take_while(is_wordlike);
        let has_local = |rest: &str| rest.starts_with(|c| c == '\'' || is_wordlike(c));
        if self.rest().strip_prefix(':').is_some_and(has_local)
            && let Some(namespace) = syntax.namespace(word)
        {
            let mut ahead = Self { at: self.at + 1, ..*self };
            let local = match ahead.peek() {
                Some('\'') => ahead.quoted('\''),
                _ => Ok(ahead.take_while(is_wordlike).into()),
            };
            if let Ok(local) = local {
                *self = ahead;
                return Kind::Quoted(format!("{namespace}{local}").into());
            }
        }
        Kind::Name(word.into())
    }

    fn digits(&mut self, radix: u32) -> Option<Number> {
        let (start, is_digit) = (self.at, |c: char| c.is_digit(radix));
        while !self.take_while(is_digit).is_empty()
            && !self.is_iso
            && self.rest().strip_prefix('_').is_some_and(|rest| rest.starts_with(is_digit))
        {
            self.at += 1;
        }
        let digits = &self.text[start..self.at];
        let large = || BigInt::parse_bytes(digits.as_bytes(), radix).map(Number::from);
        let is_short = digits.len() as u64 <= arithmetic::MOST_BITS / 3;
        i64::from_str_radix(digits, radix).ok().map(Number::Int).or_else(|| is_short.then(large)?)
    }

    /// Digits after a `mark`, or nothing, and then no move, if there are none.
    fn marked(&mut self, mark: &str, radix: u32) -> Option<Number> {
        let mut ahead = self.clone();
        ahead.eat(mark).then(|| ahead.digits(radix))?.inspect(|_| *self = ahead)
    }

    fn number(&mut self) -> Lexed<Number> {
        let start = self.at;
        let mut marks = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter();
        if let Some(number) = marks.find_map(|(mark, radix)| self.marked(mark, radix)) {
            return Ok(number);
        }
        // Otherwise the quote begins an atom, which may be an operator.
        let mut ahead = self.clone();
        if ahead.eat("0'") {
            let code = match ahead.take() {
                Some('\\') => ahead.escape().inspect_err(|_| self.at = ahead.at)?,
                Some('\'') => ahead.eat("'").then_some('\''),
                other => other.filter(|c| !c.is_control()),
            };
            if let Some(c) = code {
                *self = ahead;
                return Ok(Number::Int(c as i64));
            }
        }
        let Some(whole) = self.digits(10) else { return fail(start, "this number is too long") };
        if let Number::Int(radix @ 2..=36) = whole
            && !self.is_iso
            && let Some(number) = self.marked("'", radix as u32)
        {
            return Ok(number);
        }
        let is_iso = self.is_iso;
        let mut part = |marks: &[&str]| {
            let has_digit = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
            let mark =
                marks.iter().find(|own| self.rest().strip_prefix(**own).is_some_and(has_digit));
            mark.map(|mark| self.eat(mark) && !self.take_while(|c| c.is_ascii_digit()).is_empty())
        };
        let has_point = part(&["."]).is_some();
        let has_exponent =
            (has_point || !is_iso) && part(&["e", "E", "e+", "E+", "e-", "E-"]).is_some();
        if !has_point && !has_exponent {
            return Ok(whole);
        }
        match self.text[start..self.at].replace('_', "").parse::<f64>() {
            Ok(1.0) if self.eat("Inf") => Ok(Number::Float(f64::INFINITY)),
            Ok(1.5) if self.eat("NaN") => Ok(Number::Float(f64::NAN)),
            Ok(value) if value.is_finite() => Ok(Number::Float(value)),
            _ => fail(start, "this number is too large for a float"),
        }
    }

    /// What follows a backslash. Some escapes stand for no character.
    fn escape(&mut self) -> Lexed<Option<char>> {
        let start = self.at - 1;
        let code = |digits: &str, radix| char::from_u32(u32::from_str_radix(digits, radix).ok()?);
        let found = match self.take() {
            Some(c @ ('\r' | '\n')) => {
                _ = c == '\r' && self.eat("\n");
                return Ok(None);
            }
            Some('c' | 'e' | 's' | 'u' | 'U') if self.is_iso => None,
            Some('c') => {
                self.take_while(is_layout);
                return Ok(None);
            }
            Some(c @ ('x' | '0'..='7')) => {
                let radix = if c == 'x' { 16 } else { 8 };
                self.at -= usize::from(c != 'x');
                let digits = self.take_while(|c| c.is_digit(radix));
                code(digits, radix).filter(|_| self.eat("\\") || !self.is_iso)
            }
            Some(c @ ('u' | 'U')) => {
                let digits = self.rest().get(..if c == 'u' { 4 } else { 8 }).unwrap_or_default();
                code(digits, 16).inspect(|_| self.at += digits.len())
            }
            Some(c @ ('\\' | '\'' | '"' | '`')) => Some(c),
            Some(c) => "abfnrtves".find(c).map(|at| b"\x07\x08\x0c\n\r\t\x0b\x1b "[at] as char),
            None => None,
        };
        found.map_or_else(|| fail(start, "this is no escape; a backslash is \\\\"), |c| Ok(Some(c)))
    }

    fn quoted(&mut self, quote: char) -> Lexed<Cow<'a, str>> {
        let (start, mut text, mut fault) = (self.at, Cow::Borrowed(""), None);
        self.take();
        loop {
            let (at, plain) =
                (self.at, self.take_while(|c| c != quote && !matches!(c, '\\' | '\n' | '\r')));
            if let Some(skipped) = self.is_iso.then(|| plain.find(char::is_control)).flatten() {
                let message = "a tab or a control character needs an escape, such as \\t".into();
                fault.get_or_insert(SyntaxError { offset: at + skipped, message });
            }
            text += plain;
            let more = match self.take() {
                // The rest is read even so, or its closing quote would open another.
                Some('\\') => self.escape().unwrap_or_else(|own| {
                    fault.get_or_insert(own);
                    None
                }),
                Some(c) if c == quote && self.peek() == Some(quote) => self.take(),
                Some(c) if c == quote => return fault.map_or(Ok(text), Err),
                Some('\r') if self.peek() == Some('\n') => None,
                Some(_) if !self.is_iso && quote != '\'' => Some('\n'),
                _ => return fail(start, "this quote is never closed"),
            };
            text.to_mut().extend(more);
        }
    }
}
