//! The odd rows of a table, and the cells that make them so.

use std::{collections::HashSet, fmt};

use gumption_cluster::{AnomalyOptions, Map, Reason, Sign, Signs, draw};
use gumption_core::{Result, Run, words::number};
use gumption_explain::Cell;
use gumption_model::{DatePart, Encoding, Matrix, Surprises};
use gumption_table::{Column, Kind, Table};
use serde::Serialize;

use super::{AnomalyModel, Intake, Unlabelled};
use crate::problem::find;

/// Columns are named for the rows of at least this rank.
const EXPLAINED_RANK: f64 = 0.95;
const MAPPED_ROWS: usize = 2000;
/// The characters that are shown of a text.
const GLIMPSE: usize = 60;

/// A cell that makes its row odd.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct OddCell {
    /// Its column, with the part of it if it is a date.
    pub column: String,
    /// What it holds.
    pub value: String,
    /// What other rows hold there, unless it is a text.
    pub usual: Option<String>,
    /// Whether those are the rows most like this one, and not all rows.
    pub among_similar: bool,
    /// Its part in the row's oddness, from 0 to 1.
    pub share: f64,
}

impl fmt::Display for OddCell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is {}", self.column, self.value)?;
        let others = if self.among_similar { "similar rows" } else { "typical" };
        self.usual.iter().try_for_each(|usual| write!(f, " ({others}: {usual})"))
    }
}

/// One of the oddest rows.
#[derive(Debug, Clone, Serialize)]
pub struct OddRow {
    /// Its number among the data rows, from 1.
    pub row: usize,
    /// Its cell in the table's first column of identifiers, if there is one.
    pub name: Option<String>,
    /// About how many deviations it is odder than the average row.
    pub score: f64,
    /// Why, the chief cell first.
    pub reasons: Vec<OddCell>,
}

/// How one method compares with the result.
#[derive(Debug, Clone, Serialize)]
pub struct Agreement {
    /// The method.
    pub method: Sign,
    /// The share of the oddest 1% of rows, or oddest ten, that are among its own as many.
    pub overlap: f64,
    /// Its own oddest rows, numbered from 1.
    pub oddest: Vec<usize>,
}

/// What the search for anomalies found.
#[derive(Debug, Clone, Serialize)]
pub struct AnomalyReport {
    /// The data.
    #[serde(flatten)]
    pub intake: Intake,
    /// The rows that each row was compared with.
    pub sample: usize,
    /// The methods that were combined.
    pub methods: Vec<Agreement>,
    /// The oddest rows, the oddest first.
    pub top: Vec<OddRow>,
    /// Reasons to doubt the result.
    pub warnings: Vec<String>,
}

/// How odd some rows are.
#[derive(Debug, Clone)]
pub struct Scored {
    /// About how many deviations each is odder than the average training row.
    pub scores: Vec<f64>,
    /// The share of the training rows that score lower.
    pub ranks: Vec<f64>,
    /// Each one's score by each of [`AnomalyModel::methods`].
    pub signs: Vec<Signs>,
    /// Labels that training never saw.
    pub unseen: Vec<Surprises>,
}

/// A table's anomalies.
#[derive(Debug, Clone)]
pub struct Anomalies {
    /// What scores new rows.
    pub model: AnomalyModel,
    /// Every row's score.
    pub scored: Scored,
    /// What was found.
    pub report: AnomalyReport,
}

/// The places of the highest few values, the highest first; of equals, the earliest.
fn highest(values: impl Iterator<Item = f64>, count: usize) -> Vec<usize> {
    let mut all: Vec<(usize, f64)> = values.enumerate().collect();
    let order = |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if count < all.len() {
        all.select_nth_unstable_by(count, order);
        all.truncate(count);
    }
    all.sort_unstable_by(order);
    all.into_iter().map(|own| own.0).collect()
}

fn written(column: &Column, row: u32) -> String {
    let cell = column.select(&[row]).written(number).concat();
    let glimpse: String =
        cell.split_whitespace().flat_map(|word| word.chars().chain([' '])).take(GLIMPSE).collect();
    match column.kind {
        _ if cell.is_empty() => Cell::Missing.to_string(),
        Kind::Text => format!(
            "\"{}{}\"",
            glimpse.trim_end(),
            if cell.chars().count() > GLIMPSE { "…" } else { "" }
        ),
        _ => cell,
    }
}

impl Unlabelled {
    /// Scores every row, and explains the `top` oddest.
    pub fn anomalies(&self, options: &AnomalyOptions, top: usize, run: &Run) -> Result<Anomalies> {
        let (detector, signs) = options.fit(&self.encoder, &self.x, run)?;
        let (sample, model, rows) = (detector.sample(), self.model(detector), self.intake.rows);
        let scored = model.scored(signs, Vec::new());
        let compared = (rows / 100).max(10).min(rows);
        let oddest = highest(scored.scores.iter().copied(), top.max(compared));
        let agreed: HashSet<usize> = oddest[..compared].iter().copied().collect();
        let methods = model.methods().into_iter().enumerate().map(|(at, method)| {
            let own = highest(scored.signs.iter().map(|own| own[at]), compared);
            let overlap =
                own.iter().filter(|row| agreed.contains(row)).count() as f64 / compared as f64;
            Agreement { method, overlap, oddest: own.iter().take(5).map(|row| row + 1).collect() }
        });
        let listed: Vec<u32> = oddest.iter().take(top).map(|&row| row as u32).collect();
        let reasons =
            model.reasons_of(&self.table, &self.x.select(&listed), &listed, &Run::default())?;
        let names = self.table.columns().iter().find(|own| own.kind == Kind::Identifier);
        let top = listed.iter().zip(reasons).map(|(&row, reasons)| {
            let name = names.map(|own| own.select(&[row]).written(|own| own.to_string()).concat());
            OddRow { row: row as usize + 1, name, score: scored.scores[row as usize], reasons }
        });
        let hurried = (sample < options.sample.min(rows))
            .then(|| format!("the time allowed a sample of only {sample} rows"));
        let report = AnomalyReport {
            intake: self.intake.clone(),
            sample,
            methods: methods.collect(),
            top: top.collect(),
            warnings: Vec::from_iter(hurried),
        };
        Ok(Anomalies { model, scored, report })
    }

    /// The oddest rows and then some others, along their first two principal components.
    pub(crate) fn map_of(&self, found: &Anomalies) -> Result<Map> {
        let mut rows: Vec<u32> =
            found.report.top.iter().take(MAPPED_ROWS).map(|own| own.row as u32 - 1).collect();
        let (oddest, run) = (HashSet::<u32>::from_iter(rows.clone()), Run::default());
        rows.extend(
            draw(self.x.rows(), MAPPED_ROWS, &mut run.rng(0))
                .iter()
                .filter(|own| !oddest.contains(own)),
        );
        found.model.finding.map(&self.x, rows, &run)
    }
}

impl AnomalyModel {
    /// The methods that it combines.
    pub fn methods(&self) -> Vec<Sign> {
        self.finding.methods().collect()
    }

    /// The score that this share of the training rows do not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        self.finding.quantile(share)
    }

    fn scored(&self, signs: Vec<Signs>, unseen: Vec<Surprises>) -> Scored {
        let scores: Vec<f64> = signs.iter().map(|own| self.finding.score(own)).collect();
        Scored {
            ranks: scores.iter().map(|&own| self.finding.rank(own)).collect(),
            scores,
            signs,
            unseen,
        }
    }

    /// How odd each row is. Columns are bound by name, and others are ignored.
    pub fn predict(&self, table: &Table, run: &Run) -> Result<Scored> {
        let (x, unseen) = self.encoder.encode_within(table, run)?;
        Ok(self.scored(self.finding.signs(&x, run)?, unseen))
    }

    /// For each row, the cells that most make it odd, the chief first.
    pub fn reasons(&self, table: &Table, run: &Run) -> Result<Vec<Vec<OddCell>>> {
        let rows = Vec::from_iter(0..table.rows() as u32);
        self.reasons_of(table, &self.encoder.encode_within(table, run)?.0, &rows, run)
    }

    /// `x` holds the features of these `rows` of the table.
    fn reasons_of(
        &self,
        table: &Table,
        x: &Matrix,
        rows: &[u32],
        run: &Run,
    ) -> Result<Vec<Vec<OddCell>>> {
        let cell = |at: usize, Reason { features, share, usual, is_local }: Reason| {
            // A bag of counts is named by its largest.
            let count = |feature: &usize| x.row(at).get(*feature).abs();
            let counts = features.clone().take_while(|&own| own < self.encoder.ordinary().len());
            let feature = counts.max_by(|a, b| count(a).total_cmp(&count(b)));
            let Some(input) = feature.map(|own| &self.encoder.ordinary()[own]) else {
                let text = self.encoder.texts().find(|own| own.2.contains(&features.start));
                let column = text.map_or("", |own| own.0);
                return Ok(OddCell {
                    column: column.into(),
                    value: written(find(table, column)?, rows[at]),
                    usual: None,
                    among_similar: false,
                    share,
                });
            };
            let value = match input.encoding {
                Encoding::Date(part) if part != DatePart::Days => {
                    number(x.row(at).get(features.start))
                }
                _ => written(find(table, &input.column)?, rows[at]),
            };
            let usual = Some(Cell::of(input, usual).to_string())
                .filter(|own| features.len() == 1 && *own != value);
            Ok(OddCell { column: input.name(), value, usual, among_similar: is_local, share })
        };
        let all = self.finding.reasons(x, run)?.into_iter().enumerate();
        all.map(|(at, reasons)| reasons.into_iter().map(|own| cell(at, own)).collect()).collect()
    }

    /// The columns that `predict` writes for a table that has these scores. The oddest 5% have reasons.
    pub fn answers(&self, table: &Table, scores: &[f64], run: &Run) -> Result<Vec<Column>> {
        let ranks: Vec<f64> = scores.iter().map(|&own| self.finding.rank(own)).collect();
        let odd = Vec::from_iter(
            (0..ranks.len() as u32).filter(|&row| ranks[row as usize] >= EXPLAINED_RANK),
        );
        let mut why = vec![String::new(); ranks.len()];
        for (&row, reasons) in odd.iter().zip(self.reasons(&table.select(&odd), run)?) {
            why[row as usize] = OddCell::sentence(&reasons);
        }
        let scores = [
            Column::numbers("anomaly_score", scores.into()),
            Column::numbers("anomaly_rank", ranks),
        ];
        Ok(scores.into_iter().chain([Column::texts("anomaly_reasons", why)]).collect())
    }
}

impl OddCell {
    /// A row's reasons as one line.
    pub fn sentence(reasons: &[Self]) -> String {
        reasons.iter().map(Self::to_string).collect::<Vec<_>>().join("; ")
    }
}

impl AnomalyReport {
    /// The header and rows of the table of the oddest rows.
    pub fn top_table(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let has_names = self.top.iter().any(|own| own.name.is_some());
        let header = ["row", "score"]
            .into_iter()
            .chain(has_names.then_some("name"))
            .chain(["what makes it odd"]);
        let rows = self.top.iter().map(|own| {
            let figures = [own.row.to_string(), format!("{:.2}", own.score)];
            figures
                .into_iter()
                .chain(own.name.clone())
                .chain([OddCell::sentence(&own.reasons)])
                .collect()
        });
        (header.map(String::from).collect(), rows.collect())
    }

    /// The header and rows of the table of methods.
    pub fn methods_table(&self) -> (Vec<String>, Vec<Vec<String>>) {
        let rows = self.methods.iter().map(|own| {
            let oddest: Vec<String> = own.oddest.iter().map(usize::to_string).collect();
            vec![own.method.to_string(), format!("{:.0}%", 100.0 * own.overlap), oddest.join(", ")]
        });
        (["method", "agreement", "its oddest rows"].map(String::from).into(), rows.collect())
    }
}
