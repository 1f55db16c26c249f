//! From a table to a matrix: columns bound by name, levels numbered, dates taken apart.
//!
//! Nothing here sees the target, so one encoding serves every fold.

mod inputs;
mod merge;
mod plain;
mod stored;
mod text;
mod words;

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    ops::Range,
    sync::OnceLock,
};

use gumption_core::{Error, Result, Run, check_memory};
use gumption_table::{Column, Kind, Levels, Strings, Table, Values, truth};
use jiff::{Timestamp, tz::Offset};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Feature, Matrix, file::intact, terms::Terms};
use inputs::Inputs;
pub use text::{Text, TextUse, texts_of};

const FREE_TEXT: &str = "free text";
const MOST_FEATURES: usize = 1 << 28;
const SECONDS_A_DAY: f64 = 86_400.0;
/// Rows transposed at a time, so that they stay in the cache.
const BLOCK_ROWS: usize = 512;

/// A number taken from a date.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DatePart {
    /// Days since 1970 began, with their fraction.
    Days,
    /// The year.
    Year,
    /// The month, from 1.
    Month,
    /// The day of the month, from 1.
    Day,
    /// The day of the year, from 1.
    DayOfYear,
    /// The day of the week, from 0 for Monday.
    Weekday,
    /// Hours since midnight, with their fraction.
    Hour,
}

impl DatePart {
    const ALL: [Self; 7] = [
        Self::Days,
        Self::Year,
        Self::Month,
        Self::Day,
        Self::DayOfYear,
        Self::Weekday,
        Self::Hour,
    ];

    fn of(self, seconds: f64) -> f64 {
        let instant =
            Timestamp::from_second(seconds.floor() as i64).ok().filter(|_| seconds.is_finite());
        let Some(date) = instant.map(|instant| Offset::UTC.to_datetime(instant)) else {
            return f64::NAN;
        };
        match self {
            Self::Days => seconds / SECONDS_A_DAY,
            Self::Year => date.year().into(),
            Self::Month => date.month().into(),
            Self::Day => date.day().into(),
            Self::DayOfYear => date.day_of_year().into(),
            Self::Weekday => date.weekday().to_monday_zero_offset().into(),
            Self::Hour => seconds.rem_euclid(SECONDS_A_DAY) / 3600.0,
        }
    }
}

/// How a column's cells become a feature's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// With what stands in for minus and plus infinity: a little beyond the training values.
    Number([f64; 2]),
    /// One for true, zero for false.
    Boolean,
    /// The index among these levels, which ascend.
    Category(Vec<String>),
    /// The index among these levels, to which a model that goes on learning adds.
    Labels(Vec<String>),
    /// A part of a date, in UTC.
    Date(DatePart),
    /// A finite number as it is, or a missing cell.
    Plain,
    /// A finite number as it is, for a model that cannot do without it.
    Required,
    /// The index of one of this many levels, as it is.
    Code(u32),
    /// The weight in a text of this word or pair.
    #[serde(skip)]
    Word(String),
    /// The weight in a text of this run of characters.
    #[serde(skip)]
    Piece(String),
    /// The weight in a text of the unknown words that have this hash.
    #[serde(skip)]
    Hashed(u32),
    /// One if a text has this word or pair, else zero.
    #[serde(skip)]
    Has(String),
}

/// Where one feature comes from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The column's name.
    pub column: String,
    /// What is made of its cells.
    pub encoding: Encoding,
}

/// How each feature is made from a named column.
#[derive(Debug, Clone, Default)]
pub struct Encoder {
    inputs: Inputs,
    /// Each column of text. Their features follow those of `inputs`.
    texts: Vec<(String, Text)>,
    /// An input for every feature, terms included, which few callers need.
    listed: OnceLock<Vec<Input>>,
}

impl PartialEq for Encoder {
    fn eq(&self, other: &Self) -> bool {
        self.inputs == other.inputs && self.texts == other.texts
    }
}

/// Cells of one column with labels that training never saw. They are treated as missing.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Surprises {
    /// The column.
    pub column: String,
    /// How many cells.
    pub count: usize,
    /// One of the labels.
    pub example: String,
}

/// One feature's cells: all of them, or those at the given rows.
struct Cells<'a> {
    rows: Option<&'a [u32]>,
    values: Cow<'a, [f64]>,
    surprises: Option<Surprises>,
}

impl Encoder {
    fn of(inputs: impl Into<Inputs>) -> Self {
        Self { inputs: inputs.into(), ..Self::default() }
    }

    /// Encodes whichever of the columns can be learned from; for the others, says why not.
    pub fn fit(columns: &[&Column]) -> (Self, Vec<(String, &'static str)>) {
        Self::fit_with(columns, TextUse::default(), &Run::default())
    }

    /// As [`Encoder::fit`], with a say in what becomes of text. Of no use once the run is over.
    pub fn fit_with(
        columns: &[&Column],
        text: TextUse,
        run: &Run,
    ) -> (Self, Vec<(String, &'static str)>) {
        let (mut inputs, mut texts, mut set_aside) = (Vec::new(), Vec::new(), Vec::new());
        let encodings: Vec<_> = columns.par_iter().map(|column| encodings_of(column)).collect();
        let is_alone = encodings.iter().all(Result::is_err);
        for (own, encodings) in columns.iter().zip(encodings) {
            let column = own.name.clone();
            match encodings {
                Ok(all) => inputs.extend(
                    all.into_iter().map(|encoding| Input { column: column.clone(), encoding }),
                ),
                Err(FREE_TEXT) if text != TextUse::Unused => {
                    match Text::fit(&texts_of(own), text, is_alone, run) {
                        Some(text) => texts.push((column, text)),
                        None => set_aside.push((column, "text in which no word repeats")),
                    }
                }
                Err(reason) => set_aside.push((column, reason)),
            }
        }
        (Self { texts, ..Self::of(inputs) }, set_aside)
    }

    /// The features that come from text, in runs.
    pub fn terms(&self) -> Vec<Terms> {
        self.texts().flat_map(|(_, text, features)| text.terms(features.start)).collect()
    }

    /// Each column of text, with its encoding and the places of its features.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &Text, Range<usize>)> {
        let mut end = self.numbered_count().unwrap_or_else(|| self.inputs.len());
        self.texts.iter().map(move |(column, text)| {
            end += text.width();
            (&**column, text, end - text.width()..end)
        })
    }

    /// Whether it reads any text.
    pub fn has_text(&self) -> bool {
        !self.texts.is_empty()
    }

    /// Whether it takes numbers as the indices of levels.
    pub fn has_codes(&self) -> bool {
        self.numbered_count().is_none()
            && self.inputs.iter().any(|own| matches!(own.encoding, Encoding::Code(_)))
    }

    /// The same with only its ordinary features.
    pub fn without_text(&self) -> Self {
        Self::of(self.inputs.clone())
    }

    /// The source of each feature that does not come from text. They come first.
    pub fn ordinary(&self) -> &[Input] {
        &self.inputs
    }

    /// The features that it makes.
    pub fn features(&self) -> Vec<Feature> {
        if let Some(count) = self.numbered_count() {
            return vec![Feature::Number; count];
        }
        let feature = |input: &Input| match &input.encoding {
            Encoding::Category(levels) | Encoding::Labels(levels) => {
                Feature::Category(levels.len() as u32)
            }
            Encoding::Code(levels) => Feature::Category(*levels),
            _ => Feature::Number,
        };
        let mut features: Vec<Feature> = self.inputs.iter().map(feature).collect();
        features.resize(self.width(), Feature::Number);
        features
    }

    /// Each feature's source.
    pub fn inputs(&self) -> &[Input] {
        if !self.has_text() {
            return &self.inputs;
        }
        let terms = self.texts.iter().flat_map(|(column, text)| text.inputs(column));
        self.listed.get_or_init(|| self.inputs.iter().cloned().chain(terms).collect())
    }

    /// The features of each column in turn.
    pub fn groups(&self) -> Vec<Range<usize>> {
        let mut start = 0;
        let groups = self.inputs.chunk_by(|a, b| a.column == b.column).map(|group| {
            start += group.len();
            start - group.len()..start
        });
        groups.chain(self.texts().map(|own| own.2)).collect()
    }

    /// Gives the table's new labels the next indices of their categories.
    pub fn admit(&mut self, table: &Table) {
        if self.numbered_count().is_some() {
            return;
        }
        self.listed.take();
        for input in self.inputs.iter_mut().filter(|input| input.levels().is_some()) {
            table.column(&input.column).inspect(|column| input.admit(column));
        }
    }

    /// The column from which each ordinary feature comes, then each column of text once.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        let texts = self.texts.iter().map(|text| text.0.as_str());
        self.inputs.iter().map(|input| input.column.as_str()).chain(texts)
    }

    /// The columns that it reads, each once.
    pub fn columns(&self) -> Vec<String> {
        let mut columns: Vec<String> = self.sources().map(str::to_owned).collect();
        columns.dedup();
        columns
    }

    /// The features of a table's rows, sparse if any of its columns is, or is text.
    pub fn encode(&self, table: &Table) -> Result<(Matrix<'static>, Vec<Surprises>)> {
        self.encode_within(table, &Run::default())
    }

    /// As [`Encoder::encode`], unless the run ends first.
    pub fn encode_within(
        &self,
        table: &Table,
        run: &Run,
    ) -> Result<(Matrix<'static>, Vec<Surprises>)> {
        let by_name: HashMap<&str, &Column> =
            table.columns().iter().map(|c| (&*c.name, c)).collect();
        let absent: Vec<&str> = self.sources().filter(|name| !by_name.contains_key(name)).collect();
        if let Some(name) = absent.first() {
            return Err(Error::Input(format!("the model needs a column named `{name}`")));
        }
        let cells = |input: &Input| input.cells(by_name[&*input.column]);
        let mut cells: Vec<Cells> = match table.rows() > BLOCK_ROWS {
            true => self.inputs.par_iter().map(cells).collect::<Result<_>>()?,
            false => self.inputs.iter().map(cells).collect::<Result<_>>()?,
        };
        let surprises = cells.iter_mut().filter_map(|cells| cells.surprises.take()).collect();
        let is_sparse = cells.iter().any(|cells| cells.rows.is_some());
        let matrix = if is_sparse {
            sparse_rows(&cells, table.rows())
        } else {
            dense_rows(&cells, table.rows())
        };
        if !self.has_text() {
            return Ok((matrix?, surprises));
        }
        let texts = self.texts.iter().map(|(column, text)| (text, texts_of(by_name[&**column])));
        Ok((text::append(&matrix?, &texts.collect::<Vec<_>>(), run)?, surprises))
    }

    /// Rows that have nothing but some texts, in the column at this place among [`Encoder::texts`].
    pub fn encode_text(&self, at: usize, texts: Strings, run: &Run) -> Result<Matrix<'static>> {
        let (rows, blank) = (texts.iter().len(), Strings::from_iter(texts.iter().map(|_| "")));
        let all = self.texts.iter().enumerate();
        let all = all
            .map(|(place, own)| (&own.1, Cow::Borrowed(if place == at { &texts } else { &blank })));
        let zeros = Matrix::sparse(self.inputs.len(), vec![0; rows + 1], Vec::new(), Vec::new())?;
        text::append(&zeros, &all.collect::<Vec<_>>(), run)
    }

    /// Checks one that came from a file.
    pub fn validate(&self) -> Result<()> {
        let is_valid = |input: &Input| match &input.encoding {
            Encoding::Number(limits) => limits.iter().all(|limit| limit.is_finite()),
            Encoding::Category(levels) => levels.is_sorted(),
            _ => true,
        };
        let texts_fit = self.texts.iter().all(|own| own.1.is_valid() && own.1.width() > 0);
        let is_narrow = texts_fit && self.width() < MOST_FEATURES;
        intact(self.inputs.iter().all(is_valid) && is_narrow, "a column's encoding makes no sense")
    }
}

fn encodings_of(column: &Column) -> Result<Vec<Encoding>, &'static str> {
    let (rows, missing) = (column.values.len(), column.values.missing());
    // Whether a cell is missing can tell as much as its value.
    let unless_constant =
        |varies: bool| if varies || missing > 0 { Ok(()) } else { Err("constant") };
    match (column.kind, &column.values) {
        _ if missing == rows => Err("empty"),
        (Kind::Identifier, _) => Err("an identifier"),
        (Kind::Text, _) => Err(FREE_TEXT),
        (Kind::Date, Values::Numbers(seconds)) => {
            let present = || seconds.iter().filter(|seconds| !seconds.is_nan());
            let varies = |part: &DatePart| {
                let mut values = present().map(|&seconds| part.of(seconds));
                values.next().is_some_and(|first| values.any(|value| value != first))
            };
            let parts: Vec<_> =
                DatePart::ALL.into_iter().filter(varies).map(Encoding::Date).collect();
            unless_constant(!parts.is_empty())?;
            Ok(if parts.is_empty() { vec![Encoding::Date(DatePart::Days)] } else { parts })
        }
        (Kind::Number, values @ (Values::Numbers(_) | Values::Sparse(_))) => {
            let [low, high] = values.finite_range().unwrap_or_default();
            unless_constant(low < high || values.stored_numbers().iter().any(|v| v.is_infinite()))?;
            let margin = if low < high { high / 2.0 - low / 2.0 } else { 1.0 + low.abs() };
            Ok(vec![Encoding::Number([
                (low - margin).max(f64::MIN),
                (high + margin).min(f64::MAX),
            ])])
        }
        (kind, values) => {
            let levels = values.to_levels();
            let present = levels.names.iter().zip(levels.counts()).filter(|level| level.1 > 0);
            let mut names: Vec<String> = present.map(|level| level.0.clone()).collect();
            unless_constant(names.len() > 1)?;
            names.sort_unstable();
            let is_boolean =
                kind == Kind::Boolean && names.iter().all(|name| truth(name).is_some());
            Ok(vec![if is_boolean { Encoding::Boolean } else { Encoding::Category(names) }])
        }
    }
}

impl Input {
    fn admit(&mut self, column: &Column) {
        let (known, levels) = (self.levels().unwrap_or_default(), column.values.to_levels());
        let mut seen = HashSet::<_>::from_iter(known);
        let labels = levels.codes.iter().filter_map(|&code| levels.names.get(code as usize));
        let new: Vec<String> = labels.filter(|label| seen.insert(label)).cloned().collect();
        if !new.is_empty() {
            self.encoding = Encoding::Labels([known, &new].concat());
        }
    }

    fn cells<'a>(&self, column: &'a Column) -> Result<Cells<'a>> {
        let dense = |values| Cells { rows: None, values, surprises: None };
        let numbers = || {
            let (name, kind) = (&self.column, column.kind);
            let message = || {
                format!(
                    "column `{name}` held numbers or dates in training, but is of kind {kind} here"
                )
            };
            column.values.to_numbers().ok_or_else(|| Error::Input(message()))
        };
        Ok(match (&self.encoding, &column.values) {
            (Encoding::Plain | Encoding::Required | Encoding::Code(_), values) => {
                let cells = match values {
                    Values::Sparse(sparse) => {
                        Cells { rows: Some(&sparse.rows), ..dense((&sparse.values).into()) }
                    }
                    Values::Levels(levels) if column.kind == Kind::Boolean => {
                        self.look_up(levels, |name| truth(name).map(usize::from))
                    }
                    _ => dense(numbers()?),
                };
                cells.values.iter().try_for_each(|&cell| self.accept(cell))?;
                cells
            }
            (Encoding::Number(limits), Values::Sparse(sparse)) => Cells {
                rows: Some(&sparse.rows),
                ..dense(made_finite((&sparse.values).into(), *limits))
            },
            (Encoding::Number(limits), _) => dense(made_finite(numbers()?, *limits)),
            (Encoding::Date(part), _) => {
                dense(numbers()?.iter().map(|&seconds| part.of(seconds)).collect())
            }
            (Encoding::Boolean, values) => {
                self.look_up(&values.to_levels(), |name| truth(name).map(usize::from))
            }
            (Encoding::Category(known), values) => self.look_up(&values.to_levels(), |name| {
                known.binary_search_by(|level| level.as_str().cmp(name)).ok()
            }),
            (
                Encoding::Word(_) | Encoding::Piece(_) | Encoding::Hashed(_) | Encoding::Has(_),
                _,
            ) => {
                unreachable!("terms are listed for readers, and never among the inputs")
            }
            (Encoding::Labels(known), values) => {
                let places: HashMap<&str, usize> = known.iter().map(|l| &**l).zip(0..).collect();
                self.look_up(&values.to_levels(), |name| places.get(name).copied())
            }
        })
    }

    fn look_up(&self, levels: &Levels, index_of: impl Fn(&str) -> Option<usize>) -> Cells<'static> {
        let indices: Vec<Option<usize>> = levels.names.iter().map(|name| index_of(name)).collect();
        let mut surprises = None;
        let values = levels.codes.iter().map(|&code| match indices.get(code as usize) {
            Some(&Some(index)) => index as f64,
            Some(None) => {
                let first = || Surprises {
                    column: self.column.clone(),
                    count: 0,
                    example: levels.names[code as usize].clone(),
                };
                surprises.get_or_insert_with(first).count += 1;
                f64::NAN
            }
            None => f64::NAN,
        });
        Cells { rows: None, values: values.collect(), surprises }
    }
}

fn made_finite(mut values: Cow<[f64]>, [low, high]: [f64; 2]) -> Cow<[f64]> {
    if values.iter().any(|value| value.is_infinite()) {
        values
            .to_mut()
            .iter_mut()
            .filter(|v| v.is_infinite())
            .for_each(|v| *v = v.max(low).min(high));
    }
    values
}

fn dense_rows(columns: &[Cells], rows: usize) -> Result<Matrix<'static>> {
    let width = columns.len();
    check_memory("the table of features", 8.0 * rows as f64 * width as f64)?;
    let mut values = vec![0.0; rows * width];
    let transpose = |(block, out): (usize, &mut [f64])| {
        for (j, column) in columns.iter().enumerate() {
            let cells = out.chunks_exact_mut(width).zip(&column.values[block * BLOCK_ROWS..]);
            cells.for_each(|(row, &value)| row[j] = value);
        }
    };
    match rows > BLOCK_ROWS {
        true => values.par_chunks_mut(BLOCK_ROWS * width.max(1)).enumerate().for_each(transpose),
        false => values.chunks_mut(BLOCK_ROWS * width.max(1)).enumerate().for_each(transpose),
    }
    Matrix::dense(rows, width, values)
}

fn sparse_rows(columns: &[Cells], rows: usize) -> Result<Matrix<'static>> {
    let stored = || {
        (0u32..).zip(columns).flat_map(|(j, Cells { rows, values, .. })| {
            let cells = values.iter().enumerate().filter(|cell| *cell.1 != 0.0);
            cells.map(move |(at, &value)| (rows.map_or(at, |rows| rows[at] as usize), j, value))
        })
    };
    let mut starts = vec![0; rows + 1];
    stored().for_each(|(row, ..)| starts[row + 1] += 1);
    (0..rows).for_each(|row| starts[row + 1] += starts[row]);
    let (mut next, mut indices, mut values) =
        (starts.clone(), vec![0; starts[rows]], vec![0.0; starts[rows]]);
    for (row, column, value) in stored() {
        (indices[next[row]], values[next[row]]) = (column, value);
        next[row] += 1;
    }
    Matrix::sparse(columns.len(), starts, indices, values)
}
