//! JSON Lines, and one JSON array of objects, which differs only in what lies between the rows.

use std::{borrow::Cow, fmt};

use foldhash::HashMap;
use gumption_core::{Error, Result};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Header, Job, Reader};
use crate::{
    Note,
    block::{Block, Raw},
    chunks::{CHUNK_BYTES, Chunks, count_lines, lines},
    names::columns_not_found,
    note::shown,
};

/// Objects nested deeper than this stay as text.
const DEEPEST: usize = 8;

pub(super) struct Jsonl<'a> {
    chunks: Chunks<'a>,
    job: Job<'a>,
    header: Header,
    columns: HashMap<String, usize>,
    /// Whether any row has had each column's key.
    seen: Vec<bool>,

    in_array: bool,
}

/// An object's keys and values in order, neither copied nor parsed further.
struct Entries<'t>(Vec<(Text<'t>, &'t RawValue)>);

#[derive(Deserialize)]
struct Text<'t>(#[serde(borrow)] Cow<'t, str>);

impl<'t> Deserialize<'t> for Entries<'t> {
    fn deserialize<D: Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(32)))
    }
}

impl<'t> Visitor<'t> for Entries<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

pub(super) fn resembles(head: &str) -> bool {
    let rest = head.trim_start();
    let rest = rest.strip_prefix('[').unwrap_or(rest).trim_start();
    rest.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

/// The bytes that are not inside a string, with their positions.
fn outside_strings(bytes: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while *bytes.get(at)? == b'"' {
            at += 1;
            while !matches!(*bytes.get(at)?, b'"' | b'\n') {
                at += 1 + usize::from(bytes[at] == b'\\');
            }
            at += 1;
        }
        at += 1;
        Some((at - 1, bytes[at - 1]))
    })
}

/// The position after each outermost object.
fn object_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    outside_strings(bytes).filter_map(move |(at, byte)| {
        depth = (depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        (byte == b'}' && depth == 0).then_some(at + 1)
    })
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. As strings they mean the same to us.
fn with_words_quoted(object: &str) -> String {
    let (mut quoted, mut copied) = (String::new(), 0);
    for (at, _) in outside_strings(object.as_bytes()) {
        let mut words = ["NaN", "-Infinity", "Infinity"].into_iter();
        let word = words.find(|word| object.as_bytes()[at..].starts_with(word.as_bytes()));
        if let Some(word) = word.filter(|_| at >= copied) {
            quoted.extend([&object[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    quoted + &object[copied..]
}

impl<'a> Jsonl<'a> {
    pub fn open(chunks: Chunks<'a>, job: Job<'a>) -> Self {
        Self {
            chunks,
            job,
            header: Header { open: true, ..Header::new("line") },
            columns: HashMap::default(),
            seen: Vec::new(),
            in_array: false,
        }
    }

    fn column(&mut self, key: &str) -> usize {
        self.columns.get(key).copied().unwrap_or_else(|| {
            self.header.names.push(key.trim().to_owned());
            self.seen.push(false);
            self.columns.insert(key.to_owned(), self.seen.len() - 1);
            self.seen.len() - 1
        })
    }

    fn store(
        &mut self,
        entries: Entries,
        path: &[&str],
        line: usize,
        block: &mut Block,
    ) -> Result<()> {
        let (job, row) = (self.job, block.rows());
        for (Text(key), value) in entries.0 {
            let json = value.get();
            if json.starts_with('{') && path.len() < DEEPEST {
                let inner = serde_json::from_str(json).map_err(|e| job.bad_line(line, e))?;
                self.store(inner, &[path, &[&key]].concat(), line, block)?;
                continue;
            }
            let key =
                if path.is_empty() { key } else { format!("{}.{key}", path.join(".")).into() };
            let column = self.column(&key);
            self.seen[column] = true;
            if column >= block.columns.len() {
                block.columns.resize(column + 1, Raw::new(block.newcomers));
                if column.is_power_of_two() {
                    job.check_width(2 * column)?;
                    job.check_cells(2 * column, row)?;
                }
            }
            let Some(raw) = block.wanted_column(column) else { continue };
            if raw.cells.len() > row {
                return Err(job.bad_line(line, format!("the key {} is given twice", shown(&key))));
            }
            raw.pad(row);
            match json.as_bytes()[0] {
                b'n' => raw.push_number(f64::NAN),
                b'"' => {
                    let text = serde_json::from_str(json).map_err(|e| job.bad_line(line, e));
                    text.map(|Text(text)| raw.push_text(&text))?;
                }
                _ => raw.push_literal(json),
            }
        }
        Ok(())
    }

    fn row(&mut self, object: &str, line: usize, block: &mut Block) -> Result<()> {
        let mended;
        let entries = match serde_json::from_str::<Entries>(object) {
            Ok(entries) => entries,
            Err(_) => {
                mended = with_words_quoted(object);
                serde_json::from_str(&mended).map_err(|error| {
                    let (whole, inner) = (error.to_string(), error.line().saturating_sub(1));
                    let cause = whole.split(" at line ").next().unwrap_or_default();
                    let start = shown(lines(object).next().unwrap_or_default().trim_end());
                    let cause = format!("the row that starts {start} is not valid JSON: {cause}");
                    self.job.bad_line(line + if self.in_array { inner } else { 0 }, cause)
                })?
            }
        };
        // pandas saves `{"column": {"0": cell, ...}}` unless told otherwise.
        let is_column = |json: &str| {
            let rest = json.strip_prefix('{').map(str::trim_start);
            json.starts_with('[') || rest.is_some_and(|rest| rest.starts_with("\"0\""))
        };
        if self.seen.is_empty()
            && !entries.0.is_empty()
            && entries.0.iter().all(|(_, value)| is_column(value.get()))
        {
            let cause = "this object holds whole lists or columns, not one row\n\
                         help: save one object for each row, as pandas does with orient=\"records\"";
            return Err(self.job.bad_line(line, cause));
        }
        self.store(entries, &[], line, block)?;
        block.lines.push(line, 1);
        Ok(())
    }

    fn chunk(&mut self, mut text: &str, mut line: usize, block: &mut Block) -> Result<()> {
        loop {
            let rest = text.trim_start_matches([' ', '\t', '\r', '\n', ',', '[', ']', '\u{feff}']);
            let between = &text[..text.len() - rest.len()];
            line += count_lines(between.as_bytes());
            self.in_array =
                between.rfind(['[', ']']).map_or(self.in_array, |at| &between[at..=at] == "[");
            let length = if rest.is_empty() {
                return Ok(());
            } else if rest.starts_with('{') {
                let length = object_ends(rest.as_bytes()).next().unwrap_or(rest.len());
                self.row(&rest[..length], line, block)?;
                length
            } else if rest.starts_with("//") || rest.starts_with("```") {
                lines(rest).next().map_or(0, str::len)
            } else {
                let found = shown(lines(rest).next().unwrap_or_default().trim_end());
                let cause = format!("expected an object such as {{\"name\": 1}}, not {found}");
                return Err(self.job.bad_line(line, cause));
            };
            line += count_lines(&rest.as_bytes()[..length]);
            text = &rest[length..];
        }
    }
}

impl Reader for Jsonl<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn fill(&mut self, block: &mut Block) -> Result<bool> {
        let before = block.rows();
        for chunk in
            self.chunks.batch(CHUNK_BYTES, |bytes| object_ends(bytes).last().unwrap_or(0))?
        {
            self.chunk(chunk.text(self.job)?, chunk.line, block)?;
            // Keys that a row leaves out cost a cell each.
            self.job.check_cells(block.wanted().count(), block.rows() - before)?;
        }
        let rows = block.rows();
        block.wanted().for_each(|(_, raw)| raw.pad(rows));
        if !self.chunks.is_done() {
            return Ok(true);
        }
        if self.in_array {
            return Err(self.job.unreadable("it ends before its array is closed"));
        }
        // Only now is it clear that a key is in no row at all.
        let names = || self.header.names.iter().map(String::as_str).zip(&self.seen);
        let present: Vec<_> = names().filter(|name| *name.1).map(|name| name.0).collect();
        let absent: Vec<_> = names().filter(|name| !name.1).map(|name| name.0).collect();
        match absent.is_empty() || (rows == 0 && present.is_empty()) {
            true => Ok(false),
            false => Err(Error::Input(format!(
                "{}: {}",
                self.job.file,
                columns_not_found(&absent, &present)
            ))),
        }
    }

    fn expect(&mut self, name: &str) -> Option<usize> {
        Some(self.column(name))
    }

    fn notes(&self) -> Vec<Note> {
        self.chunks.note().into_iter().collect()
    }
}
