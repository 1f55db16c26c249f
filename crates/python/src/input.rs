//! The features and targets of a call, borrowed from NumPy where they can be.

use gumption::{Answers, Kind, Matrix, Target, Values};
use gumption_table::{SparseNumbers, default_name};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    frame::{Frame, RawColumn},
    work::Raise,
};

/// Features as the package hands them over.
#[derive(FromPyObject)]
pub enum Input<'py> {
    Dense(PyReadonlyArray2<'py, f64>),
    Frame(Bound<'py, Frame>),
    /// The number of columns, then compressed rows: starts, columns and cells.
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f64>,
    ),
}

/// The same, free of the GIL.
#[derive(Clone)]
pub enum Rows<'a> {
    Cells(Matrix<'a>),
    Frame(Vec<RawColumn>),
}

/// The cells of an array whose rows lie one after another.
pub fn dense<'a>(array: &'a PyReadonlyArray2<f64>) -> PyResult<Matrix<'a>> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be in C order"));
    }
    Matrix::dense(array.shape()[0], array.shape()[1], array.as_slice()?).raise()
}

impl Input<'_> {
    pub fn rows(&self) -> PyResult<Rows<'_>> {
        Ok(match self {
            Self::Dense(array) => Rows::Cells(dense(array)?),
            Self::Frame(frame) => Rows::Frame(std::mem::take(&mut frame.try_borrow_mut()?.0)),
            Self::Sparse(columns, starts, indices, cells) => {
                let (starts, indices) = (starts.as_slice()?, indices.as_slice()?);
                Rows::Cells(Matrix::sparse(*columns, starts, indices, cells.as_slice()?).raise()?)
            }
        })
    }
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Cells(x) => x.rows(),
            Self::Frame(columns) => columns.first().map_or(0, |column| column.values.len()),
        }
    }

    /// The cells that are stored.
    pub fn cells(&self) -> usize {
        match self {
            Self::Cells(x) => x.values().len(),
            Self::Frame(columns) => self.len() * columns.len(),
        }
    }

    /// As columns. Those of a matrix are quantities, and take `names` or else the default ones.
    pub fn into_columns(self, names: Option<&[String]>) -> Vec<RawColumn> {
        let x = match self {
            Self::Frame(columns) => return columns,
            Self::Cells(x) => x,
        };
        let room = if x.is_sparse() { 0 } else { x.rows() };
        let empty =
            |_| SparseNumbers { len: x.rows(), rows: Vec::new(), values: Vec::with_capacity(room) };
        let mut columns: Vec<SparseNumbers> = (0..x.columns()).map(empty).collect();
        for (at, row) in (0..).zip(x.iter()) {
            row.for_each(|j, cell| {
                columns[j].values.push(cell);
                columns[j].rows.extend(x.is_sparse().then_some(at));
            });
        }
        let column = |(j, cells): (usize, SparseNumbers)| RawColumn {
            name: names.and_then(|names| names.get(j).cloned()).unwrap_or_else(|| default_name(j)),
            declared: Some(Kind::Number),
            values: if x.is_sparse() {
                Values::Sparse(cells)
            } else {
                Values::Numbers(cells.values)
            },
        };
        columns.into_iter().enumerate().map(column).collect()
    }
}

/// `gumption._data.Labels`.
#[derive(FromPyObject)]
pub struct Labels<'py> {
    name: String,
    spellings: Vec<String>,
    y: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    pub groups: Option<PyReadonlyArray1<'py, f64>>,
}

impl Labels<'_> {
    /// Of two classes the second is the positive one, as in scikit-learn.
    pub fn answers(&self) -> Answers {
        let (column, classes) = (self.name.clone(), self.spellings.clone());
        Answers {
            target: Target { column, positive: usize::from(classes.len() == 2), classes },
            y: self.y.as_array().to_vec(),
            weights: self.weights.as_ref().map(|weights| weights.as_array().to_vec()),
        }
    }
}
