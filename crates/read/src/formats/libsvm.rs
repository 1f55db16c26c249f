//! The libsvm (SVMlight) format: a label, then `index:value` for each feature that is not zero.
//!
//! The label is `column 1` and feature `i` is `column i+1`, except that feature 0 is `column 0`.
//! A name thus never depends on whether some row happens to show that the file counts from 0.

use gumption_core::Result;
use gumption_table::{Kind, default_name};

use super::{Header, Job, MOST_COLUMNS, Reader};
use crate::{
    Note, Topic,
    block::{Block, Mode, Raw},
    chunks::{Chunks, lines},
    note::{Tally, counted, shown},
    typing::Custom,
};

/// Feature `i` is at position `i + 1`, after the label.
const FEATURE_ZERO: usize = 1;

pub(super) struct Libsvm<'a> {
    chunks: Chunks<'a>,
    job: Job<'a>,
    header: Header,
    counts_from_zero: bool,
    /// The highest feature that a model knows.
    highest_known: usize,
    unknown: Tally,
    queries: Tally,
}

fn content(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim_ascii()
}

fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok()
}

pub(super) fn resembles(head: &str) -> bool {
    let mut pairs = 0;
    let mut rows = lines(head).map(content).filter(|row| !row.is_empty()).take(20);
    rows.all(|row| {
        row.split_ascii_whitespace().take(8).enumerate().all(|(at, token)| {
            let Some((index, value)) = token.split_once(':') else {
                return at == 0 && token.split(',').all(is_number);
            };
            // `10:30` and `09:05` are more likely times than features.
            let is_time = index.len() <= 2 && value.len() == 2 && value.parse::<u8>().is_ok();
            pairs += usize::from(!is_time || row.matches(':').count() > 2);
            index == "qid"
                || index.parse::<u128>().is_ok() && (value.is_empty() || is_number(value))
        })
    }) && pairs > 0
}

impl<'a> Libsvm<'a> {
    pub fn open(chunks: Chunks<'a>, job: Job<'a>) -> Result<Self> {
        let names = vec![default_name(0), "column 0".to_owned()];
        let header = Header { names, open: true, custom: Custom::Point, ..Header::new("line") };
        let known = job.expected.map_or(&[][..], |schema| &schema.columns);
        let features = || known.iter().filter_map(|column| feature_named(&column.name));
        let mut libsvm = Self {
            chunks,
            job,
            header,
            counts_from_zero: features().any(|feature| feature == 0),
            highest_known: features().max().unwrap_or(0),
            unknown: Tally::default(),
            queries: Tally::default(),
        };
        libsvm.name_up_to(libsvm.highest_known)?;
        Ok(libsvm)
    }

    fn name_up_to(&mut self, feature: usize) -> Result<()> {
        let names = &mut self.header.names;
        if (feature + 2).ilog2() > names.len().ilog2() {
            self.job.check_width(feature + 2)?;
        }
        names.extend((names.len() - 1..=feature).map(default_name));
        Ok(())
    }

    fn row(&mut self, text: &str, line: usize, block: &mut Block) -> Result<()> {
        let (job, row) = (self.job, block.rows());
        let mut tokens = text.split_ascii_whitespace().peekable();
        let label = tokens.next_if(|token| !token.contains(':')).unwrap_or_default();
        if let Some(raw) = block.wanted_column(0) {
            raw.push_literal(label);
            // A set of labels, not a decimal comma.
            raw.declared = raw.declared.or(label.contains(',').then_some(Kind::Category));
        }
        for token in tokens {
            if token.starts_with("qid:") {
                self.queries.add(line, token);
                continue;
            }
            let pair = token.split_once(':').and_then(|(index, value)| {
                let value =
                    if value == "?" { Some(f64::NAN) } else { fast_float2::parse(value).ok() };
                Some((index.parse::<u128>().ok()?, value?))
            });
            let bad = |cause: &str| job.bad_line(line, format!("{} {cause}", shown(token)));
            let (feature, value) = pair.ok_or_else(|| {
                bad("is not index:value\nhelp: if the file is not libsvm, name its --format")
            })?;
            let feature = usize::try_from(feature).unwrap_or(usize::MAX);
            if job.expected.is_some() {
                if feature > self.highest_known || (feature == 0 && !self.counts_from_zero) {
                    self.unknown.add(line, token);
                    continue;
                }
            } else if feature >= MOST_COLUMNS - 1 {
                let help = "help: renumber the features, or hash them into a smaller range";
                return Err(bad(&format!("is past the limit of {MOST_COLUMNS} columns\n{help}")));
            } else if feature + 2 > block.columns.len() {
                self.name_up_to(feature)?;
                block.columns.resize_with(feature + 2, Raw::default);
            }
            self.counts_from_zero |= feature == 0;
            if let Some(raw) = block.wanted_column(feature + 1)
                && !raw.push_sparse(row, value)
            {
                return Err(bad("repeats a feature of the same row"));
            }
        }
        block.lines.push(line, 1);
        Ok(())
    }
}

fn feature_named(name: &str) -> Option<usize> {
    match name.strip_prefix("column ")?.parse().ok()? {
        0 => Some(0),
        number @ 2..MOST_COLUMNS => Some(number - 1),
        _ => None,
    }
}

impl Reader for Libsvm<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn fill(&mut self, block: &mut Block) -> Result<bool> {
        for chunk in self.chunks.batch_of_lines()? {
            for (text, line) in lines(chunk.text(self.job)?).map(content).zip(chunk.line..) {
                if !text.is_empty() {
                    self.row(text, line, block)?;
                }
            }
            self.job.run.check()?;
        }
        block.columns[1..].iter_mut().for_each(|raw| _ = raw.sparse.get_or_insert_default());
        if self.chunks.is_done() && !self.counts_from_zero && self.job.expected.is_none() {
            block.columns[FEATURE_ZERO].mode = Mode::Skip;
        }
        Ok(!self.chunks.is_done())
    }

    fn notes(&self) -> Vec<Note> {
        let queries = self.queries.note(Topic::Skipped, "line", |count| {
            format!("skipped {}", counted(count, "query id"))
        });
        let unknown = self.unknown.note(Topic::Skipped, "line", |count| {
            format!("skipped {} of features that the model has not seen", counted(count, "value"))
        });
        self.chunks.note().into_iter().chain(queries).chain(unknown).collect()
    }
}
