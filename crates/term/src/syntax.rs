//! The settings that reading and writing share, and whole programs as text.

use std::{collections::BTreeMap, sync::LazyLock};

use gumption_core::{Error, Result, Run, words::line_at};

use crate::{Name, Operator, Operators, Reader, Sentence, SyntaxError, Term};

/// What text between double quotes is read as.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Quotes {
    /// A string, as in SWI-Prolog.
    #[default]
    String,
    /// A list of character codes.
    Codes,
    /// A list of one-character atoms.
    Chars,
    /// An atom.
    Atom,
}

/// How terms are read and written.
#[derive(Debug, Clone, Default)]
pub struct Syntax {
    /// The operators.
    pub operators: Operators,
    /// The meaning of double quotes.
    pub double_quotes: Quotes,
    /// Whether to keep to ISO where SWI-Prolog departs from it.
    pub is_iso: bool,
    /// What `char_conversion/2` has some characters read as, outside quotes.
    pub conversions: BTreeMap<char, char>,
    /// Whether those are applied.
    pub converts: bool,
    /// Prefixes and their namespaces: `rdf:type` is read as the whole IRI, and shown short again.
    pub prefixes: Vec<(Name, Name)>,
}

/// Some text, and what to call it in messages.
#[derive(Debug, Clone, Copy)]
pub struct Source<'a> {
    /// Such as the name of its file.
    pub name: &'a str,
    /// The text.
    pub text: &'a str,
}

impl Source<'_> {
    /// `name:line:column: cause`, and the line with a mark under the place.
    pub fn describe(&self, error: &SyntaxError) -> String {
        const AROUND: usize = 60;
        let (before, after) = self.text.split_at(error.offset);
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let after = after.split(['\n', '\r']).next().unwrap_or_default();
        let (line, column) = (line_at(self.text, error.offset), before.chars().count());
        let shown =
            before.chars().skip(column.saturating_sub(AROUND)).chain(after.chars().take(AROUND));
        let shown = String::from_iter(shown).replace('\t', " ");
        format!(
            "{}:{line}:{}: syntax error: {}\n    {shown}\n    {}^",
            self.name,
            column + 1,
            error.message,
            " ".repeat(column.min(AROUND))
        )
    }
}

impl Syntax {
    /// The default, made once.
    pub fn standard() -> &'static Self {
        static STANDARD: LazyLock<Syntax> = LazyLock::new(Syntax::default);
        &STANDARD
    }

    /// The namespace that a prefix stands for.
    pub fn namespace(&self, prefix: &str) -> Option<&str> {
        self.prefixes.iter().find(|own| *own.0 == *prefix).map(|own| &*own.1)
    }

    /// One goal as a user types it, with or without its `?-` and its full stop.
    pub fn read_goal(&self, text: &str) -> Result<Sentence> {
        let mut reader = Reader::new(text);
        let wrong = |error| Error::Input(Source { name: "goal", text }.describe(&error));
        let found = reader.read_last(self).map_err(wrong)?;
        let mut sentence = found.ok_or_else(|| Error::Input("the goal is empty".into()))?;
        let offset = reader.place().0;
        if !matches!(reader.read_last(self), Ok(None)) {
            let message = "the goal goes on after its full stop; join its parts with commas".into();
            return Err(wrong(SyntaxError { offset, message }));
        }
        if let Some(("?-", [goal])) = sentence.term.parts() {
            sentence.term = goal.clone();
        }
        Ok(sentence)
    }

    /// Passes on each clause and directive of a program, but obeys `:- op(…)` itself.
    pub fn read_program(
        &mut self,
        source: Source,
        run: &Run,
        each: &mut dyn FnMut(Sentence, &Self) -> Result<()>,
    ) -> Result<()> {
        let mut reader = Reader::new(source.text);
        let wrong = |error| Error::Input(source.describe(&error));
        while let Some(sentence) = reader.read(self).map_err(wrong)? {
            run.check()?;
            match sentence.term.parts() {
                Some((":-", [directive])) if self.declare(directive).is_some() => {}
                _ => each(sentence, self)?,
            }
        }
        Ok(())
    }

    fn declare(&mut self, directive: &Term) -> Option<()> {
        let ("op", [Term::Int(priority @ 0..=1200), Term::Atom(kind), names]) =
            directive.parts()?
        else {
            return None;
        };
        let operator = Operator::new(*priority as u16, kind)?;
        for name in names.items().unwrap_or_else(|| vec![names]) {
            self.operators.set(name.as_atom().filter(|&name| name != ",")?, operator);
        }
        Some(())
    }
}
