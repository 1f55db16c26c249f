//! Weka's attribute-relation format, dense and sparse.

use std::borrow::Cow;

use gumption_core::Result;
use gumption_table::Kind;
use jiff::fmt::strtime;

use super::{Header, Job, Reader};
use crate::{
    Note, Topic,
    block::{Block, Raw},
    cell,
    chunks::{Chunks, lines},
    note::{Tally, counted, shown},
    typing::Custom,
};

const UNCLOSED: &str = "a quote is never closed";

enum Attribute {
    Numeric,
    /// With the first label, which a sparse row leaves out.
    Nominal {
        first: String,
        is_binary: bool,
    },
    Text,
    /// With the declared pattern in the terms of `strptime`.
    Date(String),
}

pub(super) struct Arff<'a> {
    chunks: Chunks<'a>,
    job: Job<'a>,
    header: Header,
    attributes: Vec<Attribute>,
    /// Whether each column is stored sparse, which the first row decides.
    sparse: Vec<bool>,
    /// The columns that need a cell from every row.
    dense: Vec<usize>,
    weights: Tally,
}

fn is_content(line: &str) -> bool {
    !line.is_empty() && !line.starts_with('%')
}

/// What follows a keyword, in any case, at the start of a line.
fn after<'t>(keyword: &str, line: &'t str) -> Option<&'t str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim_start())
}

pub(super) fn resembles(head: &str) -> bool {
    let first = lines(head).map(str::trim).find(|line| is_content(line));
    first.is_some_and(|line| after("@relation", line).or(after("@attribute ", line)).is_some())
}

/// Takes a quoted value, or a bare one up to any of `stops`. None if a quote is not closed.
fn value<'t>(rest: &mut &'t str, stops: &[char]) -> Option<Cow<'t, str>> {
    let text = rest.trim_start();
    let Some(quote) = text.chars().next().filter(|&c| c == '\'' || c == '"') else {
        let (bare, others) = text.split_at(text.find(stops).unwrap_or(text.len()));
        *rest = others;
        // A comment starts after a space, so that `5%` is a value.
        return Some(match bare.contains('%').then(|| bare.split_once(" %")).flatten() {
            Some((bare, _)) => {
                *rest = "";
                bare.trim_end().into()
            }
            None => bare.trim_end().into(),
        });
    };
    let (mut unquoted, mut letters) = (String::new(), text[1..].chars());
    loop {
        unquoted.push(match letters.next()? {
            '\\' => match letters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                other => other,
            },
            letter if letter == quote => break,
            letter => letter,
        });
    }
    *rest = letters.as_str();
    Some(unquoted.into())
}

/// Moves past the separator between two values, if there is another value.
fn next_value(rest: &mut &str) -> bool {
    let text = rest.trim_start();
    *rest = text.strip_prefix(',').unwrap_or(text).trim_start();
    text.starts_with(',') || !(text.is_empty() || text.starts_with(['%', '}']))
}

fn attribute(mut rest: &str) -> Result<(String, Attribute), String> {
    let name = value(&mut rest, &[' ', '\t', '{']).ok_or(UNCLOSED)?.trim().to_owned();
    let sort = rest.trim();
    let attribute = if let Some(mut labels) = sort.strip_prefix('{') {
        let first = value(&mut labels, &[',', '}']).ok_or(UNCLOSED)?.into_owned();
        let second = next_value(&mut labels).then(|| value(&mut labels, &[',', '}'])).flatten();
        let is_binary = first == "0" && second.as_deref() == Some("1") && !next_value(&mut labels);
        Attribute::Nominal { first, is_binary }
    } else if ["numeric", "real", "integer"].iter().any(|word| after(word, sort).is_some()) {
        Attribute::Numeric
    } else if after("string", sort).is_some() {
        Attribute::Text
    } else if let Some(mut pattern) = after("date", sort) {
        Attribute::Date(strptime_pattern(&value(&mut pattern, &['%']).ok_or(UNCLOSED)?))
    } else {
        return Err(format!(
            "attribute `{name}` has the type {}\n\
             help: the types that can be read are numeric, string, date and {{a, b}}",
            shown(sort)
        ));
    };
    Ok((name, attribute))
}

/// Translates the usual letters of Java's `SimpleDateFormat`.
fn strptime_pattern(java: &str) -> String {
    const LETTERS: [(&str, &str); 16] = [
        ("yyyy", "%Y"),
        ("yy", "%y"),
        ("MMMM", "%B"),
        ("MMM", "%b"),
        ("MM", "%m"),
        ("M", "%m"),
        ("dd", "%d"),
        ("d", "%d"),
        ("HH", "%H"),
        ("H", "%H"),
        ("hh", "%I"),
        ("mm", "%M"),
        ("ss", "%S"),
        ("SSS", "%f"),
        ("a", "%p"),
        ("'", ""),
    ];
    let (mut pattern, mut rest) = (String::new(), java);
    while let Some(letter) = rest.chars().next() {
        let same = &rest[..letter.len_utf8()];
        let found = LETTERS.iter().find(|(java, _)| rest.starts_with(java));
        let (from, to) = found.copied().unwrap_or((same, same));
        pattern += to;
        rest = &rest[from.len()..];
    }
    pattern
}

fn date(pattern: &str, text: &str) -> Option<f64> {
    let mut parts = strtime::parse(pattern, text).ok()?;
    parts.set_month(parts.month().or(Some(1))).ok()?;
    parts.set_day(parts.day().or(Some(1))).ok()?;
    parts.to_datetime().ok().map(cell::seconds_of)
}

impl Attribute {
    fn push(&self, raw: &mut Raw, text: &str) {
        match self {
            _ if text == "?" => raw.push_number(f64::NAN),
            Self::Numeric => raw.push_literal(text),
            Self::Nominal { .. } | Self::Text => raw.push_text(text),
            Self::Date(pattern) => match date(pattern, text).filter(|_| raw.parses()) {
                Some(seconds) => raw.push_number(seconds),
                None => raw.push_label(text),
            },
        }
    }
}

impl<'a> Arff<'a> {
    pub fn open(mut chunks: Chunks<'a>, job: Job<'a>) -> Result<Self> {
        let mut header = Header { custom: Custom::Point, ..Header::new("line") };
        let (mut attributes, mut in_data, mut is_sparse) = (Vec::new(), false, None);
        while is_sparse.is_none() && !chunks.is_done() {
            let (first, mut length) = (chunks.line, 0);
            for (whole, line) in lines(chunks.peek()?).zip(first..) {
                let text = whole.trim();
                if !is_content(text) || (!in_data && after("@relation", text).is_some()) {
                } else if in_data {
                    is_sparse = Some(text.starts_with('{'));
                    break;
                } else if let Some(rest) = after("@attribute", text) {
                    let (name, sort) =
                        attribute(rest).map_err(|cause| job.bad_line(line, cause))?;
                    header.names.push(name);
                    attributes.push(sort);
                } else if after("@data", text).is_some() && !attributes.is_empty() {
                    in_data = true;
                } else {
                    let cause = format!("expected @attribute or @data, not {}", shown(text));
                    return Err(job.bad_line(line, cause));
                }
                length += whole.len();
            }
            chunks.skip(length);
            job.check_width(attributes.len())?;
        }
        if !in_data {
            return Err(job.unreadable("it ends before its @data line"));
        }
        let may_be_sparse = |attribute: &Attribute| {
            matches!(attribute, Attribute::Numeric | Attribute::Nominal { is_binary: true, .. })
        };
        let sparse: Vec<_> =
            attributes.iter().map(|sort| is_sparse == Some(true) && may_be_sparse(sort)).collect();
        let dense = (0..sparse.len()).filter(|&column| !sparse[column]).collect();
        Ok(Self { chunks, job, header, attributes, sparse, dense, weights: Tally::default() })
    }

    fn cell(&self, block: &mut Block, column: usize, text: &str) -> Result<(), String> {
        let (row, name) = (block.rows(), &self.header.names[column]);
        let Some(raw) = block.wanted_column(column) else { return Ok(()) };
        let is_first = if self.sparse[column] {
            let number = if text == "?" { Ok(f64::NAN) } else { fast_float2::parse(text) };
            let number = number
                .map_err(|_| format!("column `{name}` holds numbers, not {}", shown(text)))?;
            raw.push_sparse(row, number)
        } else {
            self.attributes[column].push(raw, text);
            raw.cells.len() == row + 1
        };
        if is_first { Ok(()) } else { Err(format!("column `{name}` is given twice")) }
    }

    /// Stores a row, and returns what is left of its line.
    fn dense_row<'t>(&self, mut rest: &'t str, block: &mut Block) -> Result<&'t str, String> {
        let width = self.attributes.len();
        let stops: &[char] = if rest.contains(',') || width == 1 { &[','] } else { &[' ', '\t'] };
        for column in 0..width {
            if column > 0 && !next_value(&mut rest) {
                let found = counted(column, "value");
                return Err(format!("this row has {found}, but there are {width} attributes"));
            }
            self.cell(block, column, &value(&mut rest, stops).ok_or(UNCLOSED)?)?;
        }
        Ok(rest)
    }

    fn sparse_row<'t>(&self, mut rest: &'t str, block: &mut Block) -> Result<&'t str, String> {
        while next_value(&mut rest) {
            let index = value(&mut rest, &[' ', '\t', ',', '}']).ok_or(UNCLOSED)?;
            let column = index.parse().ok().filter(|&column| column < self.attributes.len());
            let column = column.ok_or_else(|| {
                format!("{} is not an index from 0 to {}", shown(&index), self.attributes.len() - 1)
            })?;
            self.cell(block, column, &value(&mut rest, &[',', '}']).ok_or(UNCLOSED)?)?;
        }
        let row = block.rows();
        for &column in &self.dense {
            if let Some(raw) = block.wanted_column(column).filter(|raw| raw.cells.len() == row) {
                match &self.attributes[column] {
                    Attribute::Nominal { first, .. } => raw.push_text(first),
                    Attribute::Numeric => raw.push_number(0.0),
                    Attribute::Text | Attribute::Date(_) => raw.push_number(f64::NAN),
                }
            }
        }
        Ok(rest.strip_prefix('}').ok_or("this sparse row has no closing brace")?)
    }

    fn row(&mut self, text: &str, line: usize, block: &mut Block) -> Result<(), String> {
        let mut rest = match text.strip_prefix('{') {
            Some(pairs) => self.sparse_row(pairs, block)?,
            None => self.dense_row(text, block)?,
        };
        next_value(&mut rest);
        if rest.starts_with('{') {
            self.weights.add(line, rest);
        } else if is_content(rest) {
            let width = self.attributes.len();
            return Err(format!("{} follows the last of {width} attributes", shown(rest)));
        }
        block.lines.push(line, 1);
        Ok(())
    }
}

impl Reader for Arff<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn fill(&mut self, block: &mut Block) -> Result<bool> {
        for (column, raw) in block.wanted() {
            match self.attributes[column] {
                _ if self.sparse[column] => _ = raw.sparse.get_or_insert_default(),
                Attribute::Nominal { .. } => raw.declared = Some(Kind::Category),
                Attribute::Date(_) => raw.declared = Some(Kind::Date),
                Attribute::Numeric | Attribute::Text => {}
            }
        }
        let job = self.job;
        for chunk in self.chunks.batch_of_lines()? {
            let text = chunk.text(job)?;
            job.check_cells(self.dense.len(), lines(text).count())?;
            for (text, line) in lines(text).map(str::trim).zip(chunk.line..) {
                if is_content(text) {
                    self.row(text, line, block).map_err(|cause| job.bad_line(line, cause))?;
                }
            }
        }
        Ok(!self.chunks.is_done())
    }

    fn notes(&self) -> Vec<Note> {
        let weights = self.weights.note(Topic::Skipped, "line", |count| {
            format!("skipped {}; weights are taken from a column", counted(count, "row weight"))
        });
        self.chunks.note().into_iter().chain(weights).collect()
    }
}
