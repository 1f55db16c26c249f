//! What a table holds, column by column.

use gumption_table::{Column, Kind, Table, Values, written_date};
use rayon::prelude::*;
use serde::Serialize;

const COMMONEST: usize = 3;

/// A table's shape and columns.
#[derive(Debug, Clone, Serialize)]
pub struct Description {
    /// The number of rows.
    pub rows: usize,
    /// The columns.
    pub columns: Vec<ColumnSummary>,
}

/// What one column holds. Figures that do not apply to its kind are `None` or empty.
#[derive(Debug, Clone, Serialize)]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: Kind,
    /// Its missing cells.
    pub missing: usize,
    /// Its lowest and highest finite number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
    /// The mean of its finite numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// Its first and last date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dates: Option<[String; 2]>,
    /// Its distinct labels.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub levels: Option<usize>,
    /// Its three commonest labels, with their counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commonest: Vec<(String, usize)>,
}

/// Sums up every column.
pub fn describe(table: &Table) -> Description {
    Description { rows: table.rows(), columns: table.columns().par_iter().map(summarise).collect() }
}

fn summarise(column: &Column) -> ColumnSummary {
    let Column { name, kind, values, .. } = column;
    let (range, mean, dates, levels, commonest) = Default::default();
    let mut summary = ColumnSummary {
        name: name.clone(),
        kind: *kind,
        missing: values.missing(),
        range,
        mean,
        dates,
        levels,
        commonest,
    };
    match kind {
        Kind::Number | Kind::Date => {
            let range = values.finite_range();
            if *kind == Kind::Date {
                summary.dates = range.map(|range| range.map(written_date));
            } else {
                (summary.range, summary.mean) = (range, range.map(|_| finite_mean(values)));
            }
        }
        Kind::Category | Kind::Boolean => {
            let levels = values.to_levels();
            let mut counted: Vec<_> =
                levels.names.iter().zip(levels.counts()).filter(|level| level.1 > 0).collect();
            counted.sort_by_key(|level| std::cmp::Reverse(level.1));
            summary.levels = Some(counted.len());
            summary.commonest = counted
                .into_iter()
                .take(COMMONEST)
                .map(|(name, count)| (name.clone(), count))
                .collect();
        }
        Kind::Identifier | Kind::Text => {}
    }
    summary
}

fn finite_mean(values: &Values) -> f64 {
    let (stored, share) = (values.stored_numbers(), 1.0 / values.len() as f64);
    let finite = stored.iter().filter(|number| number.is_finite());
    // Scaling each term keeps the sum from overflowing.
    let (sum, count) =
        finite.fold((0.0, 0usize), |(sum, count), number| (sum + number * share, count + 1));
    sum / ((count + values.len() - stored.len()) as f64 * share)
}
