//! Writing characters, bytes and terms.

use std::io::Write;

use foldhash::HashMap;
use gumption_term::{Name, Style, Term};

use super::Table;
use crate::{
    atoms::{NIL, TRUE},
    cell::*,
    errors::Outcome,
    machine::Machine,
    streams::Content,
};

pub(super) const QUOTED: Style = Style { quoted: true, ..Style::PLAIN };
pub(super) const CANONICAL: Style =
    Style { ignores_operators: true, numbers_variables: false, ..QUOTED };

/// A predicate on the current output, and its twin that takes a stream first.
macro_rules! writers {
    ($($name:literal: $text:expr),*; $($others:expr),* $(,)?) => {
        &[$(
            ($name, 1, |m, [item, ..]| m.put(None, item, $text)),
            ($name, 2, |m, [to, item, ..]| m.put(Some(to), item, $text)),
        )* $($others),*]
    };
}

pub const NATIVES: Table = writers! {
    "write": |m, term| m.written(term, Style::PLAIN),
    "writeln": |m, term| Ok(m.written(term, Style::PLAIN)? + "\n"),
    "print": |m, term| m.written(term, QUOTED),
    "writeq": |m, term| m.written(term, QUOTED),
    "write_canonical": |m, term| m.written(term, CANONICAL),
    "portray_clause": |m, term| m.written(term, QUOTED).map(|_| m.syntax.show_clause(&m.tree(term)) + "\n"),
    "put_char": |m, c| m.character(c).map(String::from),
    "put_code": |m, code| m.code(code).map(String::from),
    "tab": |m, count| {
        let count = m.evaluated(count).and_then(|own| m.integer(own))?.max(0) as usize;
        m.reserve(count).map(|()| " ".repeat(count))
    };
    ("nl", 0, |m, _| m.put(None, NIL, |_, _| Ok("\n".into()))),
    ("nl", 1, |m, [to, ..]| m.put(Some(to), NIL, |_, _| Ok("\n".into()))),
    ("put_byte", 1, |m, [byte, ..]| m.put_byte(None, byte)),
    ("put_byte", 2, |m, [to, byte, ..]| m.put_byte(Some(to), byte)),
    ("write_term", 2, |m, [term, options, ..]| m.put(None, term, |m, term| m.written_with(term, options))),
    ("write_term", 3, |m, [to, term, options, ..]| m.put(Some(to), term, |m, term| m.written_with(term, options))),
    ("format", 1, |m, [pattern, ..]| m.format(None, pattern, NIL)),
    ("format", 2, |m, [pattern, args, ..]| m.format(None, pattern, args)),
    ("$format", 3, |m, [to, pattern, args, ..]| m.format(Some(to), pattern, args)),
};

impl Machine {
    fn put(
        &mut self,
        to: Option<Cell>,
        item: Cell,
        text: impl FnOnce(&mut Self, Cell) -> Outcome<String>,
    ) -> Outcome<bool> {
        let (text, id) = (text(self, item)?, self.stream_for(to, false, Some(false))?);
        self.write_text(id, &text).map(|()| true)
    }

    fn put_byte(&mut self, to: Option<Cell>, byte: Cell) -> Outcome<bool> {
        let value = u8::try_from(byte.value()).ok().filter(|_| byte.tag() == INTEGER);
        let (value, id) = (
            value.ok_or_else(|| self.type_error("byte", byte))?,
            self.stream_for(to, false, Some(true))?,
        );
        let Content::File(file) = &mut self.streams[id].content else { return Ok(false) };
        let result = file.write_all(&[value]);
        self.checked_io(result).map(|()| true)
    }

    pub(super) fn written(&mut self, term: Cell, style: Style) -> Outcome<String> {
        self.written_tree(&self.heap.tree_with(term, &self.atoms, &mut Cell::index), style)
    }

    fn written_tree(&mut self, tree: &Term, style: Style) -> Outcome<String> {
        let text = self.syntax.write(tree, style);
        if text.len() > 1 << 14 {
            self.poll_soon();
        }
        if text.len() > style.most_bytes { Err(self.resource_error("text_size")) } else { Ok(text) }
    }

    /// The value of an option, which must be known.
    pub(super) fn truth(
        &mut self,
        value: Cell,
        option: Cell,
        domain: &str,
        is_known: bool,
    ) -> Outcome<bool> {
        match is_known && (value == TRUE || value == self.atoms.atom("false")) {
            true => Ok(value == TRUE),
            false => Err(self.domain_error(
                domain,
                if value.is_variable() && is_known { value } else { option },
            )),
        }
    }

    pub(super) fn written_with(&mut self, term: Cell, options: Cell) -> Outcome<String> {
        let (mut style, mut depth) = (Style { numbers_variables: false, ..Style::PLAIN }, 0);
        let (mut names, mut numbers) = (Vec::<Name>::new(), HashMap::default());
        for (name, value, option) in self.options(options, "write_option")? {
            let mut truth = |is_known| self.truth(value, option, "write_option", is_known);
            match &*name {
                "quoted" => style.quoted = truth(true)?,
                "ignore_ops" => style.ignores_operators = truth(true)?,
                "numbervars" => style.numbers_variables = truth(true)?,
                "spacing" => style.is_spaced = &*self.atom_name(value)? == "next_argument",
                "priority" => style.priority = self.natural(value)?.min(1200) as u16,
                "max_depth" => depth = self.natural(value)?,
                "variable_names" => {
                    for pair in self.items(value)? {
                        if self.heap.args(pair).len() != 2 {
                            return Err(self.domain_error(
                                "write_option",
                                if pair.is_variable() { pair } else { option },
                            ));
                        }
                        numbers.entry(self.heap.arg(pair, 1)).or_insert(names.len());
                        names.push(self.atom_name(self.heap.arg(pair, 0))?);
                    }
                }
                name => _ = truth(matches!(name, "portray" | "cycles"))?,
            }
        }
        let mut number = |variable: Cell| {
            numbers.get(&variable).copied().unwrap_or(names.len() + variable.index())
        };
        let tree = self.heap.tree_with(term, &self.atoms, &mut number);
        self.written_tree(
            &if depth > 0 { pruned(&tree, depth) } else { tree },
            Style { names: &names, ..style },
        )
    }
}

fn pruned(term: &Term, depth: usize) -> Term {
    match term.parts() {
        _ if depth == 0 => "...".into(),
        Some((name, args)) => gumption_term::deeper(|| {
            Term::new(name, Vec::from_iter(args.iter().map(|own| pruned(own, depth - 1))))
        }),
        None => term.clone(),
    }
}
