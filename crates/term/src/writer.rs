//! Terms to text (ISO/IEC 13211-1, section 7.10.5).

use std::fmt::Write;

use crate::{
    Fixity, Name, Number, Operator, Syntax, Term, deeper,
    lexer::{is_symbol, is_wordlike, starts_name},
};

/// The options of `write_term`.
#[derive(Debug, Clone, Copy)]
pub struct Style<'a> {
    /// Quote what would not read back otherwise.
    pub quoted: bool,
    /// Write operators as any other functor.
    pub ignores_operators: bool,
    /// Write `'$VAR'(1)` as `B`.
    pub numbers_variables: bool,
    /// Put a space after each comma, and around comparisons and the operators above them.
    pub is_spaced: bool,
    /// The name of each variable. One without is written as `_G` and its number.
    pub names: &'a [Name],
    /// Bracket a term whose priority is higher than this.
    pub priority: u16,
    /// End with `…` after about so many bytes.
    pub most_bytes: usize,
}

impl Style<'_> {
    /// As `write/1` does.
    pub const PLAIN: Self = Self {
        quoted: false,
        ignores_operators: false,
        numbers_variables: true,
        is_spaced: false,
        names: &[],
        priority: 1200,
        most_bytes: 1 << 28,
    };

    /// For people, and fit to read back.
    pub const SHOWN: Self = Self { quoted: true, is_spaced: true, ..Self::PLAIN };
}

impl Syntax {
    /// A term as text.
    pub fn write(&self, term: &Term, style: Style) -> String {
        let mut writer = Writer { syntax: self, style, text: String::new() };
        if writer.term(term, style.priority).is_none() {
            writer.text.push('…');
        }
        writer.text
    }

    /// A number as text. Under ISO, an exponent has no plus.
    pub fn number_text(&self, number: &Number) -> String {
        let text = number.to_string();
        if self.is_iso && number.is_float() { text.replace('+', "") } else { text }
    }

    /// A term for people to read, with these names for its variables.
    pub fn show(&self, term: &Term, names: &[Name]) -> String {
        self.write(term, Style { names, ..Style::SHOWN })
    }

    /// The same, cut short if it would fill more than a few lines.
    pub fn show_briefly(&self, term: &Term, names: &[Name]) -> String {
        self.write(term, Style { names, most_bytes: 400, ..Style::SHOWN })
    }

    /// A clause with its full stop, a goal to a line, and its variables named `A`, `B` and `_`.
    pub fn show_clause(&self, clause: &Term) -> String {
        let mut counts = vec![0; clause.variables().max().map_or(0, |last| last + 1)];
        clause.variables().for_each(|at| counts[at] += 1);
        let (mut names, mut letters) = (vec![Name::from("_"); counts.len()], (0..).map(letter));
        for at in clause.variables() {
            if std::mem::take(&mut counts[at]) > 1 {
                names[at] = letters.next().unwrap_or_default().into();
            }
        }
        let part =
            |term, priority| self.write(term, Style { names: &names, priority, ..Style::SHOWN });
        let text = match clause.head_and_body() {
            (head, Some(body)) if body.as_atom() != Some("true") => {
                let goals =
                    Vec::from_iter(body.operands(",").into_iter().map(|own| part(own, 999)));
                format!("{} :-\n    {}", part(head, 1199), goals.join(",\n    "))
            }
            (head, _) => part(head, 1200),
        };
        if text.ends_with(is_symbol) { text + " ." } else { text + "." }
    }
}

fn letter(number: u64) -> String {
    let letter = (b'A' + (number % 26) as u8) as char;
    if number < 26 { letter.into() } else { format!("{letter}{}", number / 26) }
}

fn needs_no_quotes(name: &str) -> bool {
    matches!(name, "[]" | "{}" | "!" | ";")
        || (name.starts_with(starts_name) && name.chars().all(is_wordlike))
        || (name.chars().all(is_symbol) && !matches!(name, "" | ".") && !name.starts_with("/*"))
}

fn in_quotes(text: &str, quote: char) -> String {
    let mut quoted = String::from(quote);
    for c in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\".find(c) {
            Some(at) => quoted.extend(['\\', b"abfnrtv\\"[at] as char]),
            None if c == quote => quoted.extend(['\\', c]),
            None if c.is_control() => _ = write!(quoted, "\\x{:x}\\", c as u32),
            None => quoted.push(c),
        }
    }
    quoted.push(quote);
    quoted
}

/// Its methods give nothing once the text is too long.
struct Writer<'a> {
    syntax: &'a Syntax,
    style: Style<'a>,
    text: String,
}

impl Writer<'_> {
    /// Adds a token, with a space if it would otherwise run into the last.
    fn token(&mut self, token: &str) {
        if let Some((last, first)) = self.text.chars().next_back().zip(token.chars().next())
            && ((is_wordlike(last) && is_wordlike(first))
                || (is_symbol(last) && is_symbol(first))
                || (first == '\'' && self.style.quoted && (last == '\'' || last.is_ascii_digit())))
        {
            self.text.push(' ');
        }
        self.text += token;
    }

    fn name(&mut self, name: &str) {
        if !self.style.quoted || needs_no_quotes(name) {
            return self.token(name);
        }
        let shortened = (self.syntax.prefixes.iter())
            .filter_map(|(prefix, namespace)| Some((name.strip_prefix(&**namespace)?, prefix)))
            .min_by_key(|(local, _)| local.len());
        match shortened.filter(|(local, _)| !local.is_empty()) {
            Some((local, prefix)) if local.chars().all(is_wordlike) => {
                self.token(&format!("{prefix}:{local}"))
            }
            Some((local, prefix)) => self.token(&format!("{prefix}:{}", in_quotes(local, '\''))),
            None => self.token(&in_quotes(name, '\'')),
        }
    }

    fn separated<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) -> Option<()> {
        terms.into_iter().enumerate().try_for_each(|(at, term)| {
            if at > 0 {
                self.text += if self.style.is_spaced { ", " } else { "," };
            }
            self.term(term, 999)
        })
    }

    fn around(
        &mut self,
        [open, close]: [char; 2],
        inner: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.text.push(open);
        inner(self).map(|()| self.text.push(close))
    }

    fn bracketed_if(
        &mut self,
        is_needed: bool,
        inner: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        if is_needed { self.around(['(', ')'], inner) } else { inner(self) }
    }

    fn is_operator(&self, term: &Term) -> bool {
        term.as_atom().is_some_and(|name| name != "," && self.syntax.operators.has(name))
    }

    /// Whether a term is written with an infix or a postfix operator.
    fn opens_with_operand(&self, term: &Term) -> bool {
        let is = |name, fixity| self.syntax.operators.get(name, fixity).is_some();
        match term.parts() {
            Some((name, [_])) => is(name, Fixity::Postfix) && !is(name, Fixity::Prefix),
            Some((name, [_, _])) => is(name, Fixity::Infix),
            _ => false,
        }
    }

    fn operand(&mut self, term: &Term, most: u16) -> Option<()> {
        self.bracketed_if(self.is_operator(term), |own| own.term(term, most))
    }

    /// One that ends in an operand of its own must not seem to take the operator into that.
    fn left_operand(&mut self, term: &Term, of: Operator) -> Option<()> {
        let inner = match term.parts() {
            Some((name, [_])) => self.syntax.operators.get(name, Fixity::Prefix),
            Some((name, [_, _])) => self.syntax.operators.get(name, Fixity::Infix),
            _ => None,
        };
        self.operand(
            term,
            if inner.is_some_and(|own| own.right() >= of.priority) { 0 } else { of.left() },
        )
    }

    fn term(&mut self, term: &Term, most: u16) -> Option<()> {
        (self.text.len() < self.style.most_bytes).then_some(())?;
        match term {
            Term::Var(at) => match self.style.names.get(*at) {
                Some(name) => self.token(name),
                None => self.token(&format!("_G{at}")),
            },
            Term::Atom(name) => self.name(name),
            Term::Text(text) if self.style.quoted => self.token(&in_quotes(text, '"')),
            Term::Text(text) => self.token(text),
            Term::Compound(own) => return deeper(|| self.compound(term, &own.name, most)),
            _ => self.token(&self.syntax.number_text(&term.as_number()?)),
        }
        Some(())
    }

    fn compound(&mut self, term: &Term, name: &str, most: u16) -> Option<()> {
        let operator = |fixity| {
            self.syntax.operators.get(name, fixity).filter(|_| !self.style.ignores_operators)
        };
        match (name, term.args()) {
            (".", [_, _]) if !(self.style.ignores_operators && self.syntax.is_iso) => {
                let (items, tail) = term.unlisted();
                self.around(['[', ']'], |own| {
                    own.separated(items)?;
                    if tail.as_atom() == Some("[]") {
                        return Some(());
                    }
                    own.text.push('|');
                    own.term(tail, 999)
                })
            }
            ("$VAR", [Term::Int(number @ 0..)]) if self.style.numbers_variables => {
                self.token(&letter(*number as u64));
                Some(())
            }
            ("{}", [inner]) if !self.style.ignores_operators => {
                self.around(['{', '}'], |own| own.term(inner, 1200))
            }
            (_, [left, right]) if let Some(infix) = operator(Fixity::Infix) => {
                self.bracketed_if(infix.priority > most, |own| {
                    own.left_operand(left, infix)?;
                    let is_wide = own.style.is_spaced && infix.priority >= 700;
                    let is_word = name.starts_with(is_wordlike);
                    match name {
                        "," => own.text += if is_wide { ", " } else { "," },
                        "|" => own.text += if is_wide { " | " } else { "|" },
                        _ if is_wide
                            || (is_word && (own.style.is_spaced || !own.syntax.is_iso)) =>
                        {
                            own.text.push(' ');
                            own.name(name);
                            own.text.push(' ');
                        }
                        _ => own.name(name),
                    }
                    let start = own.text.len();
                    own.operand(right, infix.right())?;
                    if is_word
                        && own.text[start..].starts_with('(')
                        && !own.text[..start].ends_with(' ')
                    {
                        own.text.insert(start, ' ');
                    }
                    Some(())
                })
            }
            (_, [arg]) if let Some(prefix) = operator(Fixity::Prefix) => {
                self.bracketed_if(prefix.priority > most, |own| {
                    own.name(name);
                    let start = own.text.len();
                    let is_strict = name == "-" && own.syntax.is_iso && own.opens_with_operand(arg);
                    own.operand(arg, if is_strict { 0 } else { prefix.right() })?;
                    // A bracket would open arguments, and a digit would take the sign.
                    let is_signed =
                        name == "-" && own.text[start..].starts_with(|c: char| c.is_ascii_digit());
                    if is_signed && own.syntax.is_iso {
                        own.text.insert(start, '(');
                        own.text.push(')');
                    }
                    let is_wide = own.style.is_spaced && prefix.priority >= 700;
                    if (is_signed || is_wide || own.text[start..].starts_with('('))
                        && !own.text[start..].starts_with(' ')
                    {
                        own.text.insert(start, ' ');
                    }
                    Some(())
                })
            }
            (_, [arg]) if let Some(postfix) = operator(Fixity::Postfix) => self
                .bracketed_if(postfix.priority > most, |own| {
                    own.left_operand(arg, postfix).map(|()| own.name(name))
                }),
            (_, args) => {
                self.name(name);
                self.around(['(', ')'], |own| own.separated(args))
            }
        }
    }
}
