//! Columns from a data frame, and their typing by the rules for files.

use std::collections::HashMap;

use gumption::{Column, Error, Kind, ReadOptions, Result, Schema, Table, Values};
use gumption_read::{Note, column_not_found, type_column};
use gumption_table::{ColumnSchema, Levels};
use numpy::PyReadonlyArray1;
use pyo3::{exceptions::PyValueError, prelude::*, types::PyCapsule};
use rayon::prelude::*;

use crate::{arrow, work::Raise};

/// A column as its library stores it.
#[derive(Debug, Clone)]
pub struct RawColumn {
    pub name: String,
    /// The kind that its storage type shows, if any.
    pub declared: Option<Kind>,
    pub values: Values,
}

/// Columns on their way to one call, which takes them.
#[pyclass(module = "gumption._native")]
#[derive(Debug, Default)]
pub struct Frame(pub Vec<RawColumn>);

#[pymethods]
impl Frame {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[staticmethod]
    fn from_arrow(stream: &Bound<PyCapsule>, wanted: Option<Vec<String>>) -> PyResult<Self> {
        let reader = arrow::take_stream(stream)?;
        arrow::columns(reader, wanted.as_deref()).map(Self).raise()
    }

    /// Adds numbers or, with `labels`, the places of labels. NaN or a negative place is missing.
    fn add(
        &mut self,
        name: String,
        kind: Option<&str>,
        cells: PyReadonlyArray1<f64>,
        labels: Option<Vec<String>>,
    ) -> PyResult<()> {
        let declared = kind.map(str::parse).transpose().map_err(PyValueError::new_err)?;
        let cells = cells.as_array();
        let values = match labels {
            None => Values::Numbers(cells.to_vec()),
            Some(names) => {
                let code = |&at: &f64| if at >= 0.0 { at as u32 } else { Levels::MISSING };
                Values::Levels(Levels { codes: cells.iter().map(code).collect(), names })
            }
        };
        self.0.push(RawColumn { name, declared, values });
        Ok(())
    }

    #[getter]
    fn names(&self) -> Vec<&str> {
        self.0.iter().map(|column| column.name.as_str()).collect()
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.0.first().map_or(0, |column| column.values.len()), self.0.len())
    }

    fn rename(&mut self, names: Vec<String>) {
        self.0.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
    }
}

/// What is settled before a frame is typed.
#[derive(Debug, Default)]
pub struct Typing<'a> {
    /// A model's schema, which overrides all else.
    pub known: Option<&'a Schema>,
    /// The user's word on some columns.
    pub kinds: &'a [(String, Kind)],
    /// Columns whose cells must not raise an error.
    pub unused: &'a [String],
    /// Whether numbers are quantities whatever their name, as scikit-learn's learners take them.
    pub keep_numbers: bool,
}

impl Typing<'_> {
    /// The typed table, and what the user should know of it. Runs on the current pool.
    pub fn table(&self, columns: Vec<RawColumn>) -> Result<(Table, Vec<String>)> {
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        if let Some((absent, _)) = self.kinds.iter().find(|told| !names.contains(&&*told.0)) {
            return Err(Error::Input(column_not_found(absent, &names)));
        }
        let known = self.known.iter().flat_map(|schema| &schema.columns);
        let known: HashMap<&str, &ColumnSchema> = known.map(|c| (c.name.as_str(), c)).collect();
        let typed = columns.into_par_iter().map(|raw| {
            let known = known.get(raw.name.as_str()).copied();
            self.column(raw, known)
        });
        let (columns, notes): (Vec<Column>, Vec<Vec<Note>>) =
            typed.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let notes = notes.iter().flatten().map(ToString::to_string).collect();
        Ok((Table::new(columns).map_err(Error::Input)?, notes))
    }

    fn column(&self, raw: RawColumn, known: Option<&ColumnSchema>) -> Result<(Column, Vec<Note>)> {
        let RawColumn { name, declared, mut values } = raw;
        let is_numbers = matches!(values, Values::Numbers(_) | Values::Sparse(_));
        let told = self.kinds.iter().rfind(|told| told.0 == name).map(|told| told.1);
        let kept = (self.keep_numbers && is_numbers).then_some(Kind::Number);
        let kind = known.map(|known| known.kind).or(told).or(declared).or(kept);
        let holds_dates = declared == Some(Kind::Date);
        match kind {
            Some(kind @ (Kind::Number | Kind::Boolean)) if holds_dates => {
                return Err(Error::Input(format!("column `{name}` holds dates, not {kind}s")));
            }
            Some(Kind::Number) if is_numbers => {
                return Ok((Column::new(name, Kind::Number, values), Vec::new()));
            }
            // A number such as 20240131 spells a date; it does not count seconds.
            Some(Kind::Date) if is_numbers && !holds_dates => {
                values = Values::Levels(values.to_levels().into_owned());
            }
            _ => {}
        }
        if let Values::Sparse(_) = values {
            values = Values::Numbers(values.to_numbers().unwrap_or_default().into_owned());
        }
        let options = ReadOptions {
            kinds: kind.map(|kind| (name.clone(), kind)).into_iter().collect(),
            unused: self.unused.iter().filter(|unused| **unused == name).cloned().collect(),
            missing: self.known.map(|schema| schema.missing.clone()).unwrap_or_default(),
            not_missing: self.known.map(|schema| schema.not_missing.clone()).unwrap_or_default(),
            ..ReadOptions::default()
        };
        type_column(&name, values, known, &options)
    }
}
