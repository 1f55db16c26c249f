//! What a reader did that the user should hear of.

use std::fmt;

pub(crate) use gumption_core::words::counted;
use serde::Serialize;

/// What a [`Note`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Titles, totals, empty rows or anything else that was not taken as data.
    Skipped,
    /// A missing header, or a column that goes by another name.
    Names,
    /// The text was not UTF-8.
    Encoding,
    /// Which sheet of a workbook was read.
    Sheet,
    /// Cells that could be read in two ways, and the way that was taken.
    Spelling,
    /// A column of numbers or dates with too much else in it to keep that kind.
    Mixed,
    /// Cells that do not fit their column's kind, and count as missing.
    Strays,
}

/// One remark on how a file was read.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Note {
    /// What it is about.
    pub topic: Topic,
    /// The whole remark, as a user reads it.
    pub message: String,
    /// The column concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// How many cells or rows are concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// The line of the first of them, or its row where the format has no lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The first of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

impl Note {
    /// A note that points at no cell.
    pub fn new(topic: Topic, message: String) -> Self {
        Self { topic, message, column: None, count: None, line: None, value: None }
    }

    pub(crate) fn about(self, column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..self }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// A count of like cells or rows, and the first of them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    pub count: usize,
    pub line: usize,
    pub value: String,
}

impl Tally {
    pub fn add(&mut self, line: usize, value: &str) {
        if self.count == 0 {
            (self.line, self.value) = (line, value.to_owned());
        }
        self.count += 1;
    }

    pub fn merge(&mut self, later: Self) {
        match self.count {
            0 => *self = later,
            _ => self.count += later.count,
        }
    }

    /// A note that says `what` of the count and points at the first, unless there are none.
    pub fn note(&self, topic: Topic, unit: &str, what: impl Fn(usize) -> String) -> Option<Note> {
        let Self { count, line, value } = self;
        (*count > 0).then(|| {
            let first = if *count > 1 { "first on " } else { "" };
            let cell = if value.is_empty() { String::new() } else { format!(": {}", shown(value)) };
            Note {
                count: Some(*count),
                line: Some(*line),
                value: (!value.is_empty()).then(|| value.clone()),
                ..Note::new(topic, format!("{} ({first}{unit} {line}{cell})", what(*count)))
            }
        })
    }
}

/// A cell as it goes into a message: quoted, cut short, and with control characters escaped.
pub(crate) fn shown(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((cut, _)) => format!("{:?}…", &cell[..cut]),
        None => format!("{cell:?}"),
    }
}
