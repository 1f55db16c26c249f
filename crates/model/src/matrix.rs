//! Rows of numbers, dense or sparse, owned or borrowed: the input of every learner.

use std::{borrow::Cow, ops::Range};

use gumption_core::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{file::damaged, packed};

/// Rows of features. NaN is a missing cell, a category is its level's index, and nothing is infinite.
#[derive(Debug, Clone)]
pub struct Matrix<'a> {
    rows: usize,
    columns: usize,
    values: Cow<'a, [f64]>,
    sparse: Option<Sparsity<'a>>,
}

/// Compressed rows: row `r` is `starts[r]..starts[r + 1]` of `indices` and of the values.
#[derive(Debug, Clone)]
struct Sparsity<'a> {
    starts: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
}

/// One row of a [`Matrix`].
#[derive(Debug, Clone, Copy)]
pub enum Row<'a> {
    /// Every cell.
    Dense(&'a [f64]),
    /// Ascending columns and their cells; every other cell is zero.
    Sparse(&'a [u32], &'a [f64]),
}

impl<'a> Row<'a> {
    /// The stored cells of a sparse row that lie in some columns. A dense row has none.
    pub fn within(self, columns: &Range<usize>) -> (&'a [u32], &'a [f64]) {
        let Self::Sparse(indices, values) = self else { return (&[], &[]) };
        let before = |end: usize| indices.partition_point(|&own| (own as usize) < end);
        let cells = before(columns.start)..before(columns.end);
        (&indices[cells.clone()], &values[cells])
    }

    /// The cell in a column. A binary search in a sparse row.
    #[inline(always)]
    pub fn get(self, column: usize) -> f64 {
        match self {
            Self::Dense(values) => values[column],
            Self::Sparse(indices, values) => {
                indices.binary_search(&(column as u32)).map_or(0.0, |at| values[at])
            }
        }
    }

    /// Visits every stored cell with its column.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Dense(values) => values.iter().enumerate().for_each(|(j, &v)| visit(j, v)),
            Self::Sparse(indices, values) => {
                indices.iter().zip(values).for_each(|(&j, &v)| visit(j as usize, v));
            }
        }
    }
}

impl<'a> Matrix<'a> {
    /// A matrix from its cells, row after row.
    pub fn dense(rows: usize, columns: usize, values: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let values = values.into();
        let fits = rows.checked_mul(columns) == Some(values.len());
        ensure!(fits, Input, "{} cells do not make {rows} rows of {columns}", values.len());
        Ok(Self { rows, columns, values, sparse: None })
    }

    /// A matrix from compressed sparse rows, whose columns must ascend within each row.
    pub fn sparse(
        columns: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Cow<'a, [f64]>>,
    ) -> Result<Self> {
        let (starts, indices, values) = (starts.into(), indices.into(), values.into());
        let ascends = |row: &[u32]| {
            row.is_sorted_by(|a, b| a < b) && row.last().is_none_or(|&j| (j as usize) < columns)
        };
        let valid = indices.len() == values.len()
            && !starts.is_empty()
            && starts.windows(2).all(|row| indices.get(row[0]..row[1]).is_some_and(ascends));
        ensure!(valid, Input, "the sparse matrix has unsorted or out-of-range indices");
        let rows = starts.len() - 1;
        Ok(Self { rows, columns, values, sparse: Some(Sparsity { starts, indices }) })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether zeros are left out.
    pub fn is_sparse(&self) -> bool {
        self.sparse.is_some()
    }

    /// The stored cells, row after row: all of them unless the matrix is sparse.
    pub fn values(&self) -> &[f64] {
        match &self.sparse {
            None => &self.values,
            Some(Sparsity { starts, .. }) if self.rows > 0 => {
                &self.values[starts[0]..starts[self.rows]]
            }
            Some(_) => &[],
        }
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        match &self.sparse {
            None => Row::Dense(&self.values[row * self.columns..][..self.columns]),
            Some(Sparsity { starts, indices }) => {
                let cells = starts[row]..starts[row + 1];
                Row::Sparse(&indices[cells.clone()], &self.values[cells])
            }
        }
    }

    /// The rows in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.rows).map(|row| self.row(row))
    }

    /// A run of rows, without a copy.
    pub fn slice(&self, rows: Range<usize>) -> Matrix<'_> {
        let (values, sparse) = match &self.sparse {
            None => (&self.values[rows.start * self.columns..rows.end * self.columns], None),
            Some(Sparsity { starts, indices }) => {
                let starts = Cow::Borrowed(&starts[rows.start..=rows.end]);
                (&*self.values, Some(Sparsity { starts, indices: Cow::Borrowed(indices) }))
            }
        };
        Matrix { rows: rows.len(), columns: self.columns, values: Cow::Borrowed(values), sparse }
    }

    /// A copy of the given rows.
    pub fn select(&self, rows: &[u32]) -> Matrix<'static> {
        let mut copy = Matrix::empty(self.columns, self.is_sparse());
        copy.values.to_mut().reserve(self.values().len() / self.rows.max(1) * rows.len());
        rows.iter().for_each(|&row| copy.push(self.row(row as usize)));
        copy
    }

    /// The same matrix, holding its own cells.
    pub fn into_owned(self) -> Matrix<'static> {
        let sparse = self.sparse.map(|Sparsity { starts, indices }| Sparsity {
            starts: starts.into_owned().into(),
            indices: indices.into_owned().into(),
        });
        Matrix {
            rows: self.rows,
            columns: self.columns,
            values: self.values.into_owned().into(),
            sparse,
        }
    }

    /// A matrix with no rows yet.
    pub fn empty(columns: usize, is_sparse: bool) -> Self {
        let sparse = is_sparse.then(|| Sparsity { starts: vec![0].into(), indices: vec![].into() });
        Self { rows: 0, columns, values: vec![].into(), sparse }
    }

    /// Appends a row of the same width, to a matrix that is not a slice of another.
    #[inline]
    pub fn push(&mut self, row: Row) {
        let values = self.values.to_mut();
        match (&mut self.sparse, row) {
            (None, Row::Dense(cells)) => values.extend_from_slice(cells),
            (None, sparse) => {
                values.resize(values.len() + self.columns, 0.0);
                sparse.for_each(|column, cell| values[self.rows * self.columns + column] = cell);
            }
            (Some(Sparsity { starts, indices }), row) => {
                let indices = indices.to_mut();
                if let Row::Sparse(columns, cells) = row {
                    indices.extend_from_slice(columns);
                    values.extend_from_slice(cells);
                } else {
                    row.for_each(|column, cell| {
                        if cell != 0.0 {
                            indices.push(column as u32);
                            values.push(cell);
                        }
                    });
                }
                starts.to_mut().push(values.len());
            }
        }
        self.rows += 1;
    }

    /// A copy that leaves out the zeros.
    pub fn to_sparse(&self) -> Matrix<'static> {
        let mut copy = Matrix::empty(self.columns, true);
        self.iter().for_each(|row| copy.push(row));
        copy
    }
}

/// A matrix in a model file. A dense one has no starts.
#[derive(Serialize, Deserialize)]
struct Stored {
    rows: usize,
    columns: usize,
    #[serde(with = "packed")]
    starts: Vec<u64>,
    #[serde(with = "packed")]
    indices: Vec<u32>,
    #[serde(with = "packed")]
    values: Vec<f64>,
}

impl Serialize for Matrix<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (starts, indices) = self.sparse.as_ref().map_or_else(Default::default, |own| {
            (own.starts.iter().map(|&start| start as u64).collect(), own.indices.to_vec())
        });
        let values = self.values.to_vec();
        Stored { rows: self.rows, columns: self.columns, starts, indices, values }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Matrix<'static> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let Stored { rows, columns, starts, indices, values } = Stored::deserialize(source)?;
        let starts: Vec<usize> = starts.into_iter().map(|start| start as usize).collect();
        let matrix = match starts.is_empty() {
            _ if values.iter().any(|value| value.is_infinite()) => {
                Err(damaged("a cell is infinite"))
            }
            true => Self::dense(rows, columns, values),
            false => Self::sparse(columns, starts, indices, values),
        };
        matrix.map_err(serde::de::Error::custom)
    }
}
