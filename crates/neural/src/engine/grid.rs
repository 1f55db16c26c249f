//! A rectangle of cells in a machine's memory.

use std::ops::Range;

/// One of a machine's three stretches of memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Block {
    /// Its own, and the only one that is written.
    Work,
    /// The caller's examples, or when predicting its weights. The CPU borrows them.
    Given,
    /// The caller's targets.
    Targets,
}

/// Rows of cells, which start `stride` cells apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Grid {
    pub block: Block,
    pub start: usize,
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
}

impl Grid {
    pub fn new(block: Block, start: usize, rows: usize, columns: usize) -> Self {
        Self { block, start, rows, columns, stride: columns }
    }

    pub fn cells(self) -> usize {
        self.rows * self.columns
    }

    /// The place after its last cell.
    pub fn end(self) -> usize {
        self.start + self.rows.saturating_sub(1) * self.stride + self.columns
    }

    pub fn is_contiguous(self) -> bool {
        self.rows == 1 || self.stride == self.columns
    }

    pub fn rows(self, rows: Range<usize>) -> Self {
        assert!(rows.start < rows.end && rows.end <= self.rows);
        Self { start: self.start + rows.start * self.stride, rows: rows.len(), ..self }
    }

    pub fn row(self, row: usize) -> Self {
        self.rows(row..row + 1)
    }

    pub fn columns(self, columns: Range<usize>) -> Self {
        assert!(columns.start < columns.end && columns.end <= self.columns);
        Self { start: self.start + columns.start, columns: columns.len(), ..self }
    }

    /// Its columns, dealt into equal bands.
    pub fn bands<const N: usize>(self) -> [Self; N] {
        let width = self.columns / N;
        std::array::from_fn(|at| self.columns(at * width..(at + 1) * width))
    }

    /// The same cells in rows of another width.
    pub fn with_width(self, columns: usize) -> Self {
        assert!(self.is_contiguous() && self.cells().is_multiple_of(columns));
        Self::new(self.block, self.start, self.cells() / columns, columns)
    }

    /// The same cells in one row.
    pub fn flat(self) -> Self {
        self.with_width(self.cells())
    }

    /// The distance between the rows that a map reads: none if one row serves for all.
    pub fn step(self) -> usize {
        if self.rows == 1 { 0 } else { self.stride }
    }
}
