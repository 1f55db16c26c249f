//! Turns raw cells into typed columns, by the same rules for every format.
//!
//! Each column is surveyed and given a kind. What the columns prove about decimal marks and the
//! order of dates is then pooled, to settle the cells that could be read in two ways.

mod convert;
mod infer;
mod spelling;
mod survey;

use gumption_core::{Result, Run};
use gumption_table::{Column, Kind, Spelling};
use rayon::prelude::*;

use self::{spelling::Evidence, survey::Survey};
use crate::{
    block::{Lines, Raw},
    note::{Note, Tally, Topic, counted},
};

/// What a file's delimiter or format says about its decimal mark.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Custom {
    #[default]
    Unknown,
    Point,
    /// Semicolons, which mostly go with decimal commas.
    Semicolons,
}

/// Where a column's name came from, which bears on whether it is a row counter.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Naming {
    #[default]
    Named,
    /// It comes first, and its header is blank.
    Blank,
    /// It is the first of three or more, in a file without a header.
    FirstOfMany,
}

/// What holds for every column of a file.
pub(crate) struct Setting<'a> {
    pub file: &'a str,
    /// `line` or `row`.
    pub unit: &'a str,
    pub lines: &'a Lines,
    pub custom: Custom,
    /// The user's word on the spelling.
    pub told: Spelling,
    pub missing: &'a [String],
    pub not_missing: &'a [String],
    pub run: &'a Run,
}

/// One column's instructions, and what was learned of it in the batches so far.
#[derive(Debug, Default)]
pub(crate) struct Typist {
    pub name: String,
    pub naming: Naming,
    pub kind: Option<Kind>,
    /// How a model's training data spelled this column.
    pub trained: Option<Spelling>,
    pub unused: bool,
    evidence: Evidence,
    /// The spelling in which doubtful cells have been read.
    applied: Option<bool>,
    strays: Tally,
    remarks: Vec<Note>,
}

impl Typist {
    pub fn new(name: String, kind: Option<Kind>, trained: Option<Spelling>) -> Self {
        Self { name, kind, trained, ..Self::default() }
    }

    pub fn into_notes(mut self, unit: &str) -> Vec<Note> {
        let (name, kind) = (&self.name, self.kind.unwrap_or(Kind::Number));
        let strays = self.strays.note(Topic::Strays, unit, |count| {
            format!(
                "`{name}` is a {kind} column; {} of another sort read as missing",
                counted(count, "cell")
            )
        });
        self.remarks.extend(strays.map(|note| note.about(name)));
        if self.unused { Vec::new() } else { self.remarks }
    }

    fn survey(&mut self, raw: &mut Raw, setting: &Setting) -> Result<Survey> {
        let survey = Survey::of(raw, setting)?;
        let kind = match self.kind {
            Some(kind) => kind,
            None => infer::kind(self, raw, &survey, setting),
        };
        self.kind = Some(kind);
        self.evidence.add(kind, raw, &survey);
        Ok(survey)
    }
}

/// Types a file's columns, or the next batch of them.
pub(crate) fn type_columns(
    typists: &mut [Typist],
    mut raws: Vec<Raw>,
    setting: &Setting,
) -> Result<Vec<Column>> {
    // Collected in order first, so that the error reported is the same on any number of threads.
    let surveys = typists.par_iter_mut().zip(&mut raws).map(|(t, raw)| t.survey(raw, setting));
    let surveys = surveys.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    let shown = spelling::shown_by(typists);
    let columns = typists.par_iter_mut().zip(raws).zip(surveys).map(|((typist, raw), survey)| {
        setting.run.check()?;
        convert::column(typist, raw, &survey, shown, setting)
    });
    columns.collect::<Vec<_>>().into_iter().collect()
}
