//! Typed columns in memory, and the schema that says how to read more of them.

mod column;
mod schema;

pub use column::{Column, Levels, SparseNumbers, Strings, Values};
pub use schema::{ColumnSchema, Kind, Schema, Spelling, TRUTHS, truth};

/// The name of the column at a place, counted from 0, in a table without a header.
pub fn default_name(at: usize) -> String {
    format!("column {}", at + 1)
}

/// Seconds since 1970 as a date, with its time unless that is midnight.
pub fn written_date(seconds: f64) -> String {
    let format = if seconds % 86_400.0 == 0.0 { "%F" } else { "%F %T" };
    let instant = jiff::Timestamp::from_second(seconds.floor() as i64);
    instant.map_or_else(|_| seconds.to_string(), |instant| instant.strftime(format).to_string())
}

/// Named columns of equal length.
#[derive(Debug, Clone, Default)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
}

impl Table {
    /// Joins columns into a table, or says which one has another length or a repeated name.
    pub fn new(columns: Vec<Column>) -> Result<Self, String> {
        let rows = columns.first().map_or(0, |column| column.values.len());
        let mut names =
            foldhash::HashSet::with_capacity_and_hasher(columns.len(), Default::default());
        for Column { name, values, .. } in &columns {
            if values.len() != rows {
                return Err(format!("column `{name}` has {} rows, not {rows}", values.len()));
            }
            if !names.insert(name) {
                return Err(format!("two columns are named `{name}`"));
            }
        }
        Ok(Self { columns, rows })
    }

    /// A table with rows but no columns, which is all that a constant model needs.
    pub fn without_columns(rows: usize) -> Self {
        Self { columns: Vec::new(), rows }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in their order in the file.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns, without a copy.
    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// The column of exactly this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// A table of the given rows, which must ascend.
    pub fn select(&self, rows: &[u32]) -> Self {
        let columns = self.columns.iter().map(|column| column.select(rows)).collect();
        Self { columns, rows: rows.len() }
    }
}
