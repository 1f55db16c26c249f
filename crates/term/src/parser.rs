//! Tokens to terms, by operator precedence.

use std::mem;

use foldhash::HashMap;

use crate::{
    Fixity, Name, Quotes, Syntax, SyntaxError, Term, arithmetic, deeper,
    lexer::{Kind, Lexer, Token},
};

pub(crate) type Parsed<T> = Result<T, SyntaxError>;

pub(crate) struct Parser<'a, 's> {
    pub lexer: Lexer<'a>,
    syntax: &'s Syntax,
    next: Token<'a>,
    /// Where the token before `next` ends.
    last_end: usize,
    /// Whether that token is the first in its sentence, its brackets or its argument; and whether `next` is.
    is_first: bool,
    opens: bool,
    pub names: Vec<Name>,
    numbers: HashMap<&'a str, usize>,
}

/// The priority of an argument, in which a comma separates.
const ARGUMENT: u16 = 999;

impl<'a, 's> Parser<'a, 's> {
    pub fn new(lexer: Lexer<'a>, syntax: &'s Syntax) -> Self {
        Self {
            last_end: lexer.at,
            lexer,
            syntax,
            next: Token { kind: Kind::Punctuation('('), start: 0, follows_layout: false },
            is_first: true,
            opens: true,
            names: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// Passes over the rest of a sentence, and gives whether it has its full stop.
    pub fn finish(&mut self) -> bool {
        while !matches!(self.next.kind, Kind::End | Kind::Nothing) {
            _ = self.advance();
        }
        self.next.kind == Kind::End
    }

    /// A term, and the byte at which it starts.
    pub fn sentence(&mut self, needs_stop: bool) -> Parsed<Option<(Term, usize)>> {
        self.advance()?;
        if self.next.kind == Kind::Nothing {
            return Ok(None);
        }
        let (start, term) = (self.next.start, self.term(1200, false)?);
        match self.next.kind {
            Kind::End => Ok(Some((term, start))),
            Kind::Nothing if !needs_stop => Ok(Some((term, start))),
            _ => self.unexpected("a full stop"),
        }
    }

    fn advance(&mut self) -> Parsed<Token<'a>> {
        self.last_end = self.lexer.at;
        let opens = matches!(self.next.kind, Kind::Punctuation('(' | '[' | '{' | ',' | '|'));
        self.is_first = mem::replace(&mut self.opens, opens);
        let token = self.lexer.next(self.syntax)?;
        Ok(mem::replace(&mut self.next, token))
    }

    /// The error for what follows a whole term, in place of an operator or the `wanted` mark.
    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        let (start, gap) = (self.next.start, &self.lexer.text[self.last_end..self.next.start]);
        let (offset, message) = match &self.next.kind {
            Kind::Name(name) if self.syntax.operators.get(name, Fixity::Infix).is_some() => {
                (start, format!("`{name}` cannot follow here without brackets"))
            }
            Kind::Name(name) if name == "<=" || name == "=>" => {
                (start, format!("`{name}` is no operator; the comparisons are =< and >="))
            }
            Kind::Name(name) if name.starts_with('.') => {
                (start, "a full stop needs a space or a new line after it".into())
            }
            Kind::Punctuation('(') if !gap.is_empty() && !gap.contains(['\n', '\r']) => {
                (start, "a name's arguments must follow it with no space".into())
            }
            Kind::Nothing | Kind::End => (self.last_end, format!("{wanted} is missing")),
            Kind::Punctuation(mark @ (')' | ']' | '}')) => {
                (start, format!("expected {wanted}, not `{mark}`"))
            }
            _ => {
                let offset = if gap.contains(['\n', '\r']) { self.last_end } else { start };
                (offset, format!("expected an operator, a comma or {wanted}"))
            }
        };
        Err(SyntaxError { offset, message })
    }

    fn accept(&mut self, mark: char) -> Parsed<bool> {
        let is_there = self.next.kind == Kind::Punctuation(mark);
        if is_there {
            self.advance()?;
        }
        Ok(is_there)
    }

    fn close<T>(&mut self, mark: char, result: T) -> Parsed<T> {
        if self.accept(mark)? { Ok(result) } else { self.unexpected(&format!("`{mark}`")) }
    }

    /// A term of at most this priority. In an argument, a comma or a bar ends it.
    fn term(&mut self, most: u16, is_argument: bool) -> Parsed<Term> {
        let (mut left, mut priority) = deeper(|| self.primary(most, is_argument))?;
        loop {
            let name = match &self.next.kind {
                Kind::Name(name) => name,
                Kind::Quoted(name) if name != "," && name != "|" => name,
                Kind::Punctuation(',') if !is_argument => ",",
                Kind::Punctuation('|') if !is_argument => "|",
                _ => return Ok(left),
            };
            let fitting = |fixity| {
                let found = self.syntax.operators.get(name, fixity);
                found.filter(|own| own.priority <= most && priority <= own.left())
            };
            let (infix, postfix) = (fitting(Fixity::Infix), fitting(Fixity::Postfix));
            let Some(either) = infix.or(postfix) else { return Ok(left) };
            let name = Name::from(name);
            self.advance()?;
            (left, priority) = match postfix.filter(|_| infix.is_none() || !self.starts_term()) {
                Some(postfix) => (Term::new(name, [left]), postfix.priority),
                None => {
                    let right = deeper(|| self.term(either.right(), is_argument))?;
                    (Term::new(name, [left, right]), either.priority)
                }
            };
        }
    }

    /// Whether the next token begins an operand, and does not merely follow an operator used as an atom.
    fn starts_term(&self) -> bool {
        match &self.next.kind {
            Kind::Name(name) => {
                let is = |fixity| self.syntax.operators.get(name, fixity).is_some();
                !is(Fixity::Infix) || is(Fixity::Prefix) || self.lexer.peek() == Some('(')
            }
            Kind::Punctuation(mark) => matches!(mark, '(' | '[' | '{'),
            Kind::End | Kind::Nothing => false,
            _ => true,
        }
    }

    fn arguments(&mut self) -> Parsed<Vec<Term>> {
        let most = if self.syntax.is_iso { ARGUMENT } else { 1200 };
        let mut all = vec![self.term(most, true)?];
        while self.accept(',')? {
            all.push(self.term(most, true)?);
        }
        Ok(all)
    }

    fn variable(&mut self, name: &'a str) -> Term {
        let next = self.names.len();
        let number = if name == "_" { next } else { *self.numbers.entry(name).or_insert(next) };
        self.names.extend((number == next).then(|| name.into()));
        Term::Var(number)
    }

    fn primary(&mut self, most: u16, is_argument: bool) -> Parsed<(Term, u16)> {
        if let Kind::End | Kind::Nothing | Kind::Punctuation(')' | ']' | '}' | ',' | '|') =
            self.next.kind
        {
            let is_last = self.next.kind == Kind::Nothing;
            let offset = if is_last { self.last_end } else { self.next.start };
            return Err(SyntaxError { offset, message: "a term is missing here".into() });
        }
        let codes = |text: &str| Term::list(text.chars().map(|c| Term::Int(c as i64)));
        let Token { kind, start, .. } = self.advance()?;
        let term = match kind {
            Kind::Name(name) | Kind::Quoted(name) => return self.named(&name, most, is_argument),
            Kind::Number(number) => number.into(),
            Kind::Variable(name) => self.variable(name),
            Kind::BackQuoted(_) if self.syntax.is_iso => {
                let message = "text in back quotes is no term in ISO Prolog; use \"".into();
                return Err(SyntaxError { offset: start, message });
            }
            Kind::BackQuoted(text) => codes(&text),
            Kind::DoubleQuoted(text) => match self.syntax.double_quotes {
                Quotes::String => Term::Text(text.into()),
                Quotes::Atom => Term::atom(text),
                Quotes::Codes => codes(&text),
                Quotes::Chars => Term::list(text.chars().map(|c| Term::atom(c.to_string()))),
            },
            Kind::Punctuation('[') if self.accept(']')? => return self.named("[]", 0, false),
            Kind::Punctuation('{') if self.accept('}')? => return self.named("{}", 0, false),
            Kind::Punctuation('[') => {
                let items = self.arguments()?;
                let tail = if self.accept('|')? { self.term(ARGUMENT, true)? } else { "[]".into() };
                self.close(']', Term::list_with_tail(items, tail))?
            }
            Kind::Punctuation('{') => {
                let inner = self.term(1200, false)?;
                self.close('}', Term::new("{}", [inner]))?
            }
            _ => {
                let inner = self.term(1200, false)?;
                self.close(')', inner)?
            }
        };
        Ok((term, 0))
    }

    /// What starts with a name: a compound, a negative number, a prefix operator's term, or an atom.
    fn named(&mut self, name: &str, most: u16, is_argument: bool) -> Parsed<(Term, u16)> {
        let (is_adjacent, is_first) = (!self.next.follows_layout, self.is_first);
        if is_adjacent && self.accept('(')? {
            let args = self.arguments()?;
            return self.close(')', (Term::new(name, args), 0));
        }
        if let Kind::Number(number) = &self.next.kind
            && name == "-"
            && (is_adjacent || self.syntax.is_iso)
        {
            let negative = arithmetic::negative(number).into();
            return self.advance().map(|_| (negative, 0));
        }
        match self.syntax.operators.get(name, Fixity::Prefix).filter(|_| self.starts_term()) {
            Some(prefix) if self.syntax.is_iso && prefix.priority > most => {
                self.needs_brackets(name)
            }
            Some(prefix) => {
                let operand = self.term(prefix.right().min(most), is_argument)?;
                Ok((Term::new(name, [operand]), prefix.priority.min(most)))
            }
            // ISO lets an operator stand bare only as a whole argument, or alone in brackets.
            None if self.syntax.is_iso && self.syntax.operators.bars_operand(name) => {
                let is_whole = match self.next.kind {
                    Kind::End | Kind::Nothing | Kind::Punctuation(')' | ']' | '}') => is_first,
                    Kind::Punctuation(',' | '|') => is_first && is_argument,
                    _ => false,
                };
                if is_whole { Ok((Term::atom(name), 0)) } else { self.needs_brackets(name) }
            }
            None => Ok((Term::atom(name), 0)),
        }
    }

    fn needs_brackets<T>(&self, name: &str) -> Parsed<T> {
        Err(SyntaxError {
            offset: self.last_end,
            message: format!("the operator `{name}` needs brackets here"),
        })
    }
}
