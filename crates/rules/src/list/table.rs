//! The training rows as byte codes, by row for histograms and by column for sets of rows.
//!
//! Cells that have their column's usual code are left out, so sparse and lopsided columns are cheap.

use std::rc::Rc;

use gumption_core::{Result, Run, check_memory};
use gumption_model::{
    Fold,
    bins::{Binner, Binning, MISSING, MOST_BINS},
    form::{Condition, Test},
};

use crate::rows::Rows;

/// The bytes of one cell that is kept.
pub const CELL_BYTES: f64 = 9.0;

/// What a literal asks of a code that is not [`MISSING`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ask {
    AtMost(u8),
    Above(u8),
    Is(u8),
    IsNot(u8),
}

/// A condition on codes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Literal {
    pub feature: usize,
    pub ask: Ask,
    /// Whether a missing cell passes.
    pub missing: bool,
}

impl Literal {
    fn holds(self, code: u8) -> bool {
        match self.ask {
            _ if code == MISSING => self.missing,
            Ask::AtMost(limit) => code <= limit,
            Ask::Above(limit) => code > limit,
            Ask::Is(value) => code == value,
            Ask::IsNot(value) => code != value,
        }
    }
}

/// A literal with the rows on which it holds.
#[derive(Debug, Clone)]
pub struct Clause {
    pub literal: Literal,
    pub rows: Rc<Rows>,
}

#[derive(Debug)]
pub struct Column {
    pub feature: usize,
    pub is_category: bool,
    /// Where its codes lie in a histogram of all columns.
    pub slots: std::ops::Range<usize>,
    /// The code of the cells that are left out.
    pub usual: u8,
    /// The last code that a literal may name: a category's rarest levels share one that it may not.
    pub last_named: u8,
    /// The bits that it takes to name one of its literals.
    pub bits: f64,
    rows: Vec<u32>,
    codes: Vec<u8>,
}

#[derive(Debug)]
pub struct Table {
    /// The columns that are not constant.
    pub columns: Vec<Column>,
    pub all: Rows,
    /// The length of a histogram of all columns.
    pub slots: usize,
    starts: Vec<usize>,
    cells: Vec<u32>,
    binner: std::sync::Arc<Binner>,
}

impl Table {
    pub fn new(fold: &Fold, run: &Run) -> Result<Self> {
        let Fold { data, train, .. } = *fold;
        let stored = data.x.values().len() as f64 * train.len() as f64 / data.rows() as f64;
        check_memory("learning rules", CELL_BYTES * stored)?;
        let binner = Binner::shared(data, MOST_BINS, run)?;
        let mut columns: Vec<Column> =
            binner.binnings.iter().enumerate().map(Column::new).collect();
        if data.x.is_sparse() {
            for (at, &row) in train.iter().enumerate() {
                check_now_and_then(at, run)?;
                let cells = data.x.row(row as usize);
                cells.for_each(|j, cell| columns[j].push(at, binner.binnings[j].code(cell)));
            }
        } else {
            let codes = binner.codes(data, train, &Vec::from_iter(0..columns.len()), run)?;
            for (column, codes) in columns.iter_mut().zip(codes) {
                run.check()?;
                let mut counts = [0; 256];
                codes.iter().for_each(|&code| counts[usize::from(code)] += 1);
                column.usual = (0..=255).max_by_key(|&code| counts[usize::from(code)]).unwrap_or(0);
                codes.into_iter().enumerate().for_each(|(at, code)| column.push(at, code));
            }
        }
        columns.retain(|column| !column.rows.is_empty());

        let (mut slots, mut starts) = (0, vec![0; train.len() + 2]);
        let feature_bits = (columns.len() as f64).log2();
        for column in &mut columns {
            run.check()?;
            column.slots = slots..slots + column.slots.len();
            column.bits += feature_bits;
            slots = column.slots.end;
            column.rows.iter().for_each(|&row| starts[row as usize + 2] += 1);
        }
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let mut cells = vec![0; starts[train.len() + 1]];
        for column in &columns {
            run.check()?;
            for (&row, &code) in column.rows.iter().zip(&column.codes) {
                let next = &mut starts[row as usize + 1];
                cells[*next] = column.slots.start as u32 + u32::from(code);
                *next += 1;
            }
        }
        let all = Rows::such_that(train.len(), |_| true);
        Ok(Self { columns, all, slots, starts, cells, binner })
    }

    /// The histogram slots of a row's cells that are kept.
    #[inline]
    pub fn slots_of(&self, row: usize) -> &[u32] {
        &self.cells[self.starts[row]..self.starts[row + 1]]
    }

    pub fn column(&self, literal: Literal) -> &Column {
        &self.columns[self.columns.partition_point(|column| column.feature < literal.feature)]
    }

    pub fn clause(&self, literal: Literal) -> Clause {
        let column = self.column(literal);
        let usually = literal.holds(column.usual);
        let differs: [bool; 256] = std::array::from_fn(|code| literal.holds(code as u8) != usually);
        let mut rows = if usually { self.all.clone() } else { self.all.emptied() };
        for (&row, &code) in column.rows.iter().zip(&column.codes) {
            rows.flip_if(row as usize, differs[usize::from(code)]);
        }
        Clause { literal, rows: Rc::new(rows) }
    }

    /// The same question about the cell itself.
    pub fn condition(&self, Literal { feature, ask, missing }: Literal) -> Condition {
        let (Ask::AtMost(code) | Ask::Above(code) | Ask::Is(code) | Ask::IsNot(code)) = ask;
        let values: Vec<f64> = match &self.binner.binnings[feature] {
            _ if code == MISSING => Vec::new(),
            Binning::Edges(edges) => vec![edges[usize::from(code) - 1]],
            Binning::Lookup { keys, codes } => {
                keys.iter().zip(codes).filter(|key| *key.1 == code).map(|key| *key.0).collect()
            }
        };
        let test = match ask {
            Ask::AtMost(_) => Test::AtMost(values[0]),
            Ask::Above(_) => Test::Above(values[0]),
            Ask::Is(_) => Test::OneOf(values),
            Ask::IsNot(_) => Test::NoneOf(values),
        };
        Condition { feature, test, missing }
    }
}

impl Column {
    fn new((feature, binning): (usize, &Binning)) -> Self {
        let codes = binning.code_count();
        let (is_category, last_named) = match binning {
            Binning::Edges(edges) => (false, edges.len()),
            Binning::Lookup { keys, .. } => (true, keys.len().min(MOST_BINS - 1)),
        };
        // With two levels, to be one is not to be the other.
        let literals = if is_category && last_named == 2 { 2 } else { 2 * last_named.max(1) };
        Self {
            feature,
            is_category,
            slots: 0..codes,
            usual: binning.code(0.0),
            last_named: last_named as u8,
            bits: (literals as f64).log2(),
            rows: Vec::new(),
            codes: Vec::new(),
        }
    }

    #[inline]
    fn push(&mut self, row: usize, code: u8) {
        if code != self.usual {
            self.rows.push(row as u32);
            self.codes.push(code);
        }
    }
}

/// Looks at the clock on one step in a few hundred.
#[inline]
pub fn check_now_and_then(step: usize, run: &Run) -> Result<()> {
    if step.is_multiple_of(512) { run.check() } else { Ok(()) }
}
