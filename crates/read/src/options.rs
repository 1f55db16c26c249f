//! What the user can settle in advance.

use std::{fmt, str::FromStr};

use gumption_table::{Kind, Spelling};

/// A way of saving a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Text with any delimiter, tabs and runs of spaces included.
    Csv,
    /// Weka's format, dense or sparse.
    Arff,
    /// A label, then `index:value` pairs.
    Libsvm,
    /// An Excel workbook.
    Xlsx,
    /// Apache Parquet.
    Parquet,
    /// One JSON object a line, or one array of objects.
    Jsonl,
    /// One message.
    Eml,
    /// Messages, each after a line that begins with `From `.
    Mbox,
    /// One text.
    Text,
}

impl Format {
    const ALL: [Self; 9] = [
        Self::Csv,
        Self::Arff,
        Self::Libsvm,
        Self::Xlsx,
        Self::Parquet,
        Self::Jsonl,
        Self::Eml,
        Self::Mbox,
        Self::Text,
    ];

    /// The word that users see and type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Arff => "arff",
            Self::Libsvm => "libsvm",
            Self::Xlsx => "xlsx",
            Self::Parquet => "parquet",
            Self::Jsonl => "jsonl",
            Self::Eml => "eml",
            Self::Mbox => "mbox",
            Self::Text => "text",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let lower = word.to_ascii_lowercase();
        let name = match lower.as_str() {
            "tsv" => "csv",
            "ndjson" | "json" => "jsonl",
            "svm" | "svmlight" => "libsvm",
            name => name,
        };
        Self::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("`{word}` is not a format; choose from {names}")
        })
    }
}

/// Settings that override what would be worked out from the file.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// `--format`.
    pub format: Option<Format>,
    /// `--delimiter`. A space stands for any run of spaces.
    pub delimiter: Option<u8>,
    /// `--header` or `--no-header`.
    pub header: Option<bool>,
    /// `--skip-rows`: the lines above the table.
    pub skip_rows: Option<usize>,
    /// `--encoding`: a WHATWG label, such as `windows-1252`.
    pub encoding: Option<String>,
    /// `--sheet`: a name, or a position counted from 1.
    pub sheet: Option<String>,
    /// `--decimal` and `--date-order`.
    pub spelling: Spelling,
    /// `--missing`: cells that are missing, beyond the usual markers.
    pub missing: Vec<String>,
    /// `--not-missing`: usual markers, such as `NA`, that are labels here.
    pub not_missing: Vec<String>,
    /// `--kind`. Naming a column that is not there is an error.
    pub kinds: Vec<(String, Kind)>,
    /// Whether every column that `kinds` does not name is a category, spelled as in the file.
    pub as_labels: bool,
    /// Whether a workbook is read as it looks: with its errors by name, elapsed times as `26:30:00`,
    /// short runs of empty rows, and `〃` in the cells that are merged with the one above.
    pub as_shown: bool,
    /// Whether a row of empty cells amid others is kept, as a step in time must be.
    pub keeps_empty_rows: bool,
    /// Columns that the caller will ignore, whose cells therefore never raise an error or a note.
    pub unused: Vec<String>,
}
