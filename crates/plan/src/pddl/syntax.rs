//! PDDL's parentheses, as trees of lower-case words that know their lines.

use std::fmt;

use gumption_core::{Error, Result, words::excerpt};

const MOST_NESTING: usize = 200;

#[derive(Debug)]
pub(super) struct Node<'a> {
    pub file: &'a str,
    pub line: usize,
    /// Empty for a list.
    pub word: &'a str,
    pub parts: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// The one list that a file holds.
    pub fn parse(file: &'a str, text: &'a str) -> Result<Self> {
        let node = |line, word| Self { file, line, word, parts: Vec::new() };
        let (mut open, mut current) = (Vec::new(), node(1, ""));
        for (line, content) in (1..).zip(lines(text)) {
            let mut rest = content.trim_start();
            while let Some(first) = rest.chars().next() {
                let ends_word = |own: char| own.is_whitespace() || "()?".contains(own);
                let after = &rest[first.len_utf8()..];
                // As in `?x -block`, a hyphen that begins a word stands alone.
                let is_mark =
                    "()".contains(first) || first == '-' && after.starts_with(char::is_alphabetic);
                let length = if is_mark { 0 } else { after.find(ends_word).unwrap_or(after.len()) };
                match first {
                    '(' if open.len() == MOST_NESTING => {
                        return Err(
                            node(line, "").fault(format!("lists nest over {MOST_NESTING} deep"))
                        );
                    }
                    '(' => open.push(std::mem::replace(&mut current, node(line, ""))),
                    ')' => {
                        let outer = open
                            .pop()
                            .ok_or_else(|| node(line, "").fault("this `)` closes nothing"))?;
                        let inner = std::mem::replace(&mut current, outer);
                        current.parts.push(inner);
                    }
                    _ => current.parts.push(node(line, &rest[..first.len_utf8() + length])),
                }
                rest = after[length..].trim_start();
            }
        }
        if !open.is_empty() {
            let last = current.parts.last().filter(|own| open.len() == 1 && own.word.is_empty());
            let help =
                last.map(|own| format!("\nhelp: a `)` may be missing after line {}", own.line));
            return Err(
                current.fault(format!("this `(` is never closed{}", help.unwrap_or_default()))
            );
        }
        current.parts.retain(|own| own.head() != "in-package");
        match &current.parts[..] {
            [first, ..] if first.head() != "define" => Err(first.expected("`(define …)`")),
            [_, more, ..] => Err(more.fault(
                "this follows the end of the definition\nhelp: look for a `)` too many before it",
            )),
            _ => current
                .parts
                .pop()
                .ok_or_else(|| Error::Input(format!("{file}: there is no `(define …)`"))),
        }
    }

    /// The first word of a list.
    pub fn head(&self) -> &'a str {
        self.parts.first().map_or("", |own| own.word)
    }

    /// What follows it.
    pub fn rest(&self) -> &[Self] {
        self.parts.get(1..).unwrap_or_default()
    }

    pub fn list(&self) -> Result<&[Self]> {
        if self.word.is_empty() {
            Ok(&self.parts)
        } else {
            Err(self.expected("a list in parentheses"))
        }
    }

    pub fn name(&self) -> Result<&'a str> {
        if self.word.is_empty() { Err(self.expected("a name")) } else { Ok(self.word) }
    }

    pub fn fault(&self, cause: impl fmt::Display) -> Error {
        Error::Input(format!("{}:{}: {cause}", self.file, self.line))
    }

    pub fn expected(&self, wanted: &str) -> Error {
        self.fault(format!("expected {wanted}, but found `{}`", excerpt(&self.to_string())))
    }

    pub fn refusal(&self, feature: &str) -> Error {
        let text = excerpt(&self.to_string());
        Error::Unsupported(self.fault(format!("{feature} are not supported: `{text}`")).to_string())
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.word {
            "" => write!(
                out,
                "({})",
                Vec::from_iter(self.parts.iter().map(Self::to_string)).join(" ")
            ),
            word => out.write_str(word),
        }
    }
}

/// Each line without its comment.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    text.split(ending).map(|line| line.split(';').next().unwrap_or_default())
}

/// Reads `a b - t c` as each item with its type, if it has one.
pub(super) fn typed<'a, 'b>(
    list: &'b [Node<'a>],
) -> Result<Vec<(&'b Node<'a>, Option<&'b Node<'a>>)>> {
    let (mut found, mut waiting, mut items) = (Vec::new(), Vec::new(), list.iter());
    while let Some(item) = items.next() {
        if item.word == "-" {
            let kind = items.next().ok_or_else(|| item.fault("a type must follow `-`"))?;
            found.extend(waiting.drain(..).map(|own| (own, Some(kind))));
        } else {
            waiting.push(item);
        }
    }
    found.extend(waiting.into_iter().map(|own| (own, None)));
    Ok(found)
}
