//! Atoms, strings, and lists of characters.

use std::ops::Range;

use gumption_term::{Name, parse_number};

use super::Table;
use crate::{
    atoms::{CONS, NIL},
    cell::*,
    errors::Outcome,
    machine::Machine,
};

/// A way to hold text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    Atom,
    String,
    Chars,
    Codes,
    Number,
}

pub const NATIVES: Table = &[
    ("atom_length", 2, |m, [atom, length, ..]| {
        m.check_name_text(atom).and_then(|()| m.unify_length(length, atom))
    }),
    ("string_length", 2, |m, [text, length, ..]| m.unify_length(length, text)),
    ("atom_chars", 2, |m, [atom, list, ..]| m.spell(atom, Form::Atom, list, Form::Chars)),
    ("atom_codes", 2, |m, [atom, list, ..]| m.spell(atom, Form::Atom, list, Form::Codes)),
    ("number_chars", 2, |m, [number, list, ..]| m.spell(number, Form::Number, list, Form::Chars)),
    ("number_codes", 2, |m, [number, list, ..]| m.spell(number, Form::Number, list, Form::Codes)),
    ("string_chars", 2, |m, [text, list, ..]| m.spell(text, Form::String, list, Form::Chars)),
    ("string_codes", 2, |m, [text, list, ..]| m.spell(text, Form::String, list, Form::Codes)),
    ("atom_string", 2, |m, [atom, text, ..]| m.spell(atom, Form::Atom, text, Form::String)),
    ("string_to_atom", 2, |m, [text, atom, ..]| m.spell(text, Form::String, atom, Form::Atom)),
    ("text_to_string", 2, |m, [text, string, ..]| {
        m.list_text(text, Form::Codes).and_then(|text| m.unify_text(string, &text, Form::String))
    }),
    ("char_code", 2, |m, [c, code, ..]| {
        match (m.optional(c, Machine::character)?, m.optional(code, Machine::code)?) {
            (Some(c), _) => m.unify(code, Cell::count(c as usize)),
            (_, Some(own)) => m.unify_atom(c, own.encode_utf8(&mut [0; 4])),
            _ => Err(m.instantiation_error()),
        }
    }),
    ("$number", 2, |m, [text, number, ..]| match parse_number(&m.text(text)?) {
        Some(own) => m.unify_tree(number, &own.into()),
        None => Ok(false),
    }),
    ("upcase_atom", 2, |m, [text, out, ..]| {
        m.text(text).and_then(|own| m.unify_atom(out, &own.to_uppercase()))
    }),
    ("downcase_atom", 2, |m, [text, out, ..]| {
        m.text(text).and_then(|own| m.unify_atom(out, &own.to_lowercase()))
    }),
    // The rest take the name of their result's form first.
    ("$convert", 3, |m, [form, text, out, ..]| {
        let (form, text) = (m.form(form)?, m.text(text)?);
        m.unify_text(out, &text, form)
    }),
    ("$concat", 4, |m, [form, a, b, out, _]| {
        let form = m.form(form)?;
        let read = if form == Form::Atom { Machine::name_text } else { Machine::text };
        let (a, b, whole) = (read(m, a)?, read(m, b)?, m.optional(out, read)?);
        m.reserve((a.len() + b.len()) / 4)?;
        whole.map_or_else(
            || m.unify_text(out, &[&*a, &*b].concat(), form),
            |own| Ok(own.strip_prefix(&*a) == Some(&*b)),
        )
    }),
    ("$join", 4, |m, [form, list, separator, out, _]| {
        let (form, separator, mut whole) = (m.form(form)?, m.text(separator)?, String::new());
        for (at, item) in m.items(list)?.into_iter().enumerate() {
            whole.extend([if at > 0 { &separator } else { "" }, &*m.text(item)?]);
            m.reserve(whole.len() / 4)?;
        }
        m.unify_text(out, &whole, form)
    }),
    ("$slice", 5, |m, [form, text, before, length, out]| {
        let (form, before, length) = (m.form(form)?, m.natural(before)?, m.natural(length)?);
        if before + length > m.text_length(text)? {
            return Ok(false);
        }
        m.slice(text, before..before + length).and_then(|part| m.unify_text(out, &part, form))
    }),
    ("$find", 4, |m, [text, part, from, at, _]| {
        let (part, from) = (m.text(part)?, m.natural(from)?);
        Ok(m.find(text, &part, from)?.is_some_and(|own| m.heap.unify(at, Cell::count(own))))
    }),
    ("$split", 3, |m, [text, separator, list, ..]| {
        let (text, separator) = (m.text(text)?, m.text(separator)?);
        let parts = Vec::from_iter(text.split(&*separator).map(|part| m.atoms.atom(part)));
        m.unify_list(list, parts)
    }),
    ("split_string", 4, |m, [text, separators, padding, list, _]| {
        let (text, separators, padding) = (m.text(text)?, m.text(separators)?, m.text(padding)?);
        let parts = Vec::from_iter(
            split(&text, &separators, &padding).into_iter().map(|part| m.heap.string(part)),
        );
        m.unify_list(list, parts)
    }),
    ("$is_class", 2, |m, [code, class, ..]| {
        let c = m.code(code)?;
        Ok(match &*m.atom_name(class)? {
            "alnum" => c.is_alphanumeric(),
            "alpha" | "csym" => c.is_alphanumeric() || c == '_',
            "csymf" => c.is_alphabetic() || c == '_',
            "digit" => c.is_ascii_digit(),
            "space" => c.is_whitespace(),
            "white" => c == ' ' || c == '\t',
            "upper" => c.is_uppercase(),
            "lower" => c.is_lowercase(),
            "punct" => c.is_ascii_punctuation(),
            "graph" => !c.is_whitespace() && !c.is_control(),
            "print" => !c.is_control(),
            "cntrl" => c.is_control(),
            "ascii" => c.is_ascii(),
            "end_of_line" => c == '\n' || c == '\r',
            "newline" => c == '\n',
            "period" => ".!?".contains(c),
            "quote" => "'\"`".contains(c),
            "paren" => "()[]{}".contains(c),
            _ => return Err(m.domain_error("char_type", class)),
        })
    }),
];

/// Padding is taken from both ends of the whole, and then of each part, even where it holds separators.
fn split<'a>(text: &'a str, separators: &str, padding: &str) -> Vec<&'a str> {
    let (is_padding, mut parts) = (|c| padding.chars().any(|own| own == c), Vec::new());
    let mut rest = Some(text.trim_matches(is_padding));
    while let Some(own) = rest.map(|rest| rest.trim_start_matches(is_padding)) {
        let halves = own.split_once(|c| separators.chars().any(|own| own == c));
        parts.push(halves.map_or(own, |own| own.0).trim_end_matches(is_padding));
        rest = halves.map(|own| own.1);
    }
    parts
}

impl Machine {
    fn form(&mut self, name: Cell) -> Outcome<Form> {
        Ok(match &*self.atom_name(name)? {
            "atom" => Form::Atom,
            "string" => Form::String,
            "chars" => Form::Chars,
            "codes" => Form::Codes,
            _ => return Err(self.domain_error("output_sink", name)),
        })
    }

    pub(super) fn character(&mut self, term: Cell) -> Outcome<char> {
        let only = (term.tag() == ATOM).then(|| self.atoms.name(term).parse().ok()).flatten();
        only.ok_or_else(|| self.type_error("character", term))
    }

    pub(super) fn code(&mut self, term: Cell) -> Outcome<char> {
        let own = self.integer(term)?.try_into().ok().and_then(char::from_u32);
        own.ok_or_else(|| self.representation_error("character_code"))
    }

    /// The text of an atom, a string, a number or a list of characters or codes.
    pub(crate) fn text(&mut self, term: Cell) -> Outcome<Name> {
        match self.heap.root(term) {
            CONS => self.list_text(term, Form::Codes),
            _ if term.tag() == ATOM => Ok(self.atoms.name(term).clone()),
            _ => (self
                .heap
                .as_string(term)
                .or_else(|| Some(self.syntax.number_text(&self.heap.as_number(term)?))))
            .map(Name::from)
            .ok_or_else(|| self.type_error("atom", term)),
        }
    }

    /// ISO wants an atom, where SWI-Prolog takes a string or a number too.
    fn check_name_text(&mut self, term: Cell) -> Outcome<()> {
        match term.tag() != ATOM && (self.syntax.is_iso || term.tag() == STRUCTURE) {
            true => Err(self.type_error("atom", term)),
            false => Ok(()),
        }
    }

    fn name_text(&mut self, term: Cell) -> Outcome<Name> {
        self.check_name_text(term).and_then(|()| self.text(term))
    }

    /// Fails unless a term could become a list of characters, or of codes.
    fn check_spelling(&mut self, list: Cell, form: Form) -> Outcome<()> {
        self.check_partial_list(list)?;
        let (mut items, read) =
            (Vec::new(), if form == Form::Chars { Self::character } else { Self::code });
        self.heap.each_item(list, |item| items.push(item));
        items.into_iter().try_for_each(|item| self.optional(item, read).map(drop))
    }

    /// The character at which a part next occurs. It looks no further than about twice as far.
    fn find(&mut self, text: Cell, part: &str, from: usize) -> Outcome<Option<usize>> {
        let (length, mut size) = (self.text_length(text)?, 32 + part.len());
        loop {
            let window = self.slice(text, length.min(from)..length.min(from + size))?;
            if let Some(at) = window.find(part).filter(|_| from <= length) {
                return Ok(Some(from + window[..at].chars().count()));
            } else if from + size >= length {
                return Ok(None);
            }
            size *= 2;
        }
    }

    fn text_length(&mut self, text: Cell) -> Outcome<usize> {
        Ok(match self.heap.kind(text) {
            Some(Blob::Text) => self.heap.string_length(text),
            _ if text.tag() == ATOM => self.atoms.length(text),
            _ => self.text(text)?.chars().count(),
        })
    }

    /// Some characters, which the text must have.
    fn slice(&mut self, text: Cell, range: Range<usize>) -> Outcome<String> {
        Ok(match self.heap.kind(text) {
            Some(Blob::Text) => self.heap.substring(text, range),
            _ if text.tag() == ATOM => self.atoms.slice(text, range).into(),
            _ => self.text(text)?.chars().take(range.end).skip(range.start).collect(),
        })
    }

    /// Text where ISO wants a list in some form. Here `[]` is empty.
    pub(super) fn list_text(&mut self, list: Cell, form: Form) -> Outcome<Name> {
        if !self.syntax.is_iso && list != NIL && list.tag() != STRUCTURE {
            return self.text(list);
        }
        let items = self.items(list)?;
        let has_chars = if self.syntax.is_iso {
            form == Form::Chars
        } else {
            items.first().is_some_and(|own| own.tag() == ATOM)
        };
        let read = if has_chars { Self::character } else { Self::code };
        if items.iter().any(|own| own.is_variable()) {
            return Err(self.instantiation_error());
        }
        Ok(items.into_iter().map(|item| read(self, item)).collect::<Outcome<String>>()?.into())
    }

    pub(super) fn unify_text(&mut self, term: Cell, text: &str, form: Form) -> Outcome<bool> {
        let made = match form {
            Form::Atom => self.atoms.atom(text),
            Form::String => self.heap.string(text),
            Form::Number => {
                let number = self
                    .syntax
                    .read_number(text)
                    .ok_or_else(|| self.worded_error("syntax_error", "illegal_number"))?;
                self.heap.number(&number)
            }
            _ if let Err(thrown) = self.reserve(3 * text.len()) => return Err(thrown),
            Form::Codes => self.heap.list(text.chars().map(|c| Cell::count(c as usize))),
            Form::Chars => {
                self.heap.list(text.chars().map(|c| self.atoms.atom(c.encode_utf8(&mut [0; 4]))))
            }
        };
        if text.len() > 1 << 14 {
            self.poll_soon();
        }
        self.unify(term, made)
    }

    fn unify_length(&mut self, length: Cell, text: Cell) -> Outcome<bool> {
        let own = self.text_length(text)?;
        self.optional(length, Self::natural)?;
        self.unify(length, Cell::count(own))
    }

    /// Relates the same text in two forms.
    fn spell(&mut self, whole: Cell, form: Form, other: Cell, other_form: Form) -> Outcome<bool> {
        if form == Form::Number && !whole.is_variable() && self.heap.as_number(whole).is_none() {
            return Err(self.type_error("number", whole));
        }
        let is_list = matches!(other_form, Form::Chars | Form::Codes);
        if self.syntax.is_iso && is_list && form != Form::String {
            self.check_spelling(other, other_form)?;
        }
        // A number has many spellings, so one that is given is read.
        if whole.is_variable() || (form == Form::Number && self.heap.variables(other, 1).is_empty())
        {
            let text = if is_list { self.list_text(other, other_form)? } else { self.text(other)? };
            return self.unify_text(whole, &text, form);
        }
        let text = if form == Form::Atom { self.name_text(whole)? } else { self.text(whole)? };
        self.unify_text(other, &text, other_form)
    }
}
