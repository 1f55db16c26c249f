//! The few operations of which every layer, loss and optimiser is made.

use super::Grid;
use crate::formula::Kernel;

#[derive(Debug, Clone)]
pub(crate) enum Op {
    Product(Product),
    Map(Map),
    Gather(Gather),
    /// Adds each row of `from` to the row of `to` that its code names.
    Scatter {
        from: Grid,
        codes: Grid,
        to: Grid,
    },
    Taps(Taps),
    Swap(Swap),
    /// Fills a grid with numbers between 0 and 1, given by the bits of one cell and a salt.
    Noise {
        seed: Grid,
        salt: u32,
        to: Grid,
    },
    /// Lanes that may run at once: none writes a cell that another touches.
    Fork(Vec<Vec<Op>>),
}

/// `to = left · right`, or `to += left · right`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Product {
    pub left: Grid,
    pub right: Grid,
    /// Whether each factor is read with its rows and columns exchanged.
    pub is_turned: [bool; 2],
    pub to: Grid,
    pub adds: bool,
}

impl Product {
    pub fn new(left: Grid, right: Grid, to: Grid) -> Self {
        Self { left, right, is_turned: [false; 2], to, adds: false }
    }

    /// With the transpose of the left factor.
    pub fn turning_left(self) -> Self {
        Self { is_turned: [true, self.is_turned[1]], ..self }
    }

    /// With the transpose of the right factor.
    pub fn turning_right(self) -> Self {
        Self { is_turned: [self.is_turned[0], true], ..self }
    }

    pub fn adding(self, adds: bool) -> Self {
        Self { adds, ..self }
    }

    /// The rows and columns of each factor, as it is read.
    pub fn shapes(&self) -> [[usize; 2]; 2] {
        [(self.left, self.is_turned[0]), (self.right, self.is_turned[1])].map(|(own, is_turned)| {
            if is_turned { [own.columns, own.rows] } else { [own.rows, own.columns] }
        })
    }

    /// The number of terms in each cell.
    pub fn depth(&self) -> usize {
        self.shapes()[0][1]
    }
}

/// A formula, worked out for every cell of a rectangle. A grid of one row serves for every row.
#[derive(Debug, Clone)]
pub(crate) struct Map {
    pub kernel: Kernel,
    pub rows: usize,
    pub columns: usize,
    pub cells: Vec<Grid>,
    /// Grids of one column.
    pub scalars: Vec<Grid>,
    pub sinks: Vec<Sink>,
}

/// Where one result of a formula goes. A map has sinks for rows or for columns, not both.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Sink {
    Nowhere,
    /// To each cell's own place, which may be that of an input.
    Cells(Grid),
    /// Summed down each column. The map's rows are dealt in runs among the rows of the grid.
    ColumnSums(Grid),
    RowSums(Grid),
    RowMaxima(Grid),
}

impl Sink {
    pub fn grid(self) -> Option<Grid> {
        match self {
            Self::Nowhere => None,
            Self::Cells(to) | Self::ColumnSums(to) | Self::RowSums(to) | Self::RowMaxima(to) => {
                Some(to)
            }
        }
    }

    pub fn moved(self, to: impl FnOnce(Grid) -> Grid) -> Self {
        match self {
            Self::Nowhere => self,
            Self::Cells(own) => Self::Cells(to(own)),
            Self::ColumnSums(own) => Self::ColumnSums(to(own)),
            Self::RowSums(own) => Self::RowSums(to(own)),
            Self::RowMaxima(own) => Self::RowMaxima(to(own)),
        }
    }

    pub fn is_for_rows(self) -> bool {
        matches!(self, Self::RowSums(_) | Self::RowMaxima(_))
    }

    pub fn is_for_columns(self) -> bool {
        matches!(self, Self::ColumnSums(_))
    }
}

impl From<Grid> for Sink {
    fn from(to: Grid) -> Self {
        Self::Cells(to)
    }
}

impl From<Option<Grid>> for Sink {
    fn from(to: Option<Grid>) -> Self {
        to.map_or(Self::Nowhere, Self::Cells)
    }
}

/// Copies the rows that codes name. A code that names no row gives zeros.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gather {
    /// Its rows may overlap, as the windows of a recording do.
    pub from: Grid,
    /// Whether its cells are bytes, to be scaled to between 0 and 1.
    pub from_bytes: bool,
    /// One for each row of `to`.
    pub codes: Grid,
    /// Whether they are the bits of integers, as opposed to whole numbers.
    pub codes_are_bits: bool,
    pub to: Grid,
}

/// Makes each pixel of every picture from some pixels of another. A row is a pixel's channels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Taps {
    pub pictures: usize,
    pub from: Grid,
    /// For each pixel made, the bits of the pixels read. One past the end is padding.
    pub table: Grid,
    pub reduction: Reduction,
    pub to: Grid,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Reduction {
    /// The pixels stand side by side.
    None,
    /// Their sum, times a factor.
    Sum(f32),
    /// The largest, and in this grid the pixel that had it.
    Largest(Grid),
    /// The sum of those that this grid says had their largest value from the pixel being made.
    Won(Grid),
}

/// Exchanges two axes: `[count, first, second, cell]` becomes `[count, second, first, cell]`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Swap {
    pub from: Grid,
    pub first: usize,
    pub second: usize,
    pub cell: usize,
    pub to: Grid,
}

impl Op {
    /// Panics unless its shapes agree and every grid `fits`, given the bytes in a cell. This is
    /// what makes the devices' kernels safe.
    pub fn check(&self, fits: &dyn Fn(Grid, usize) -> bool) {
        let reads = |grids: &[Grid]| {
            assert!(grids.iter().all(|&own| own.cells() > 0 && fits(own, 4)), "{self:?}")
        };
        let writes = |to: Grid| {
            reads(&[to]);
            assert!(to.block == super::Block::Work && (to.rows == 1 || to.stride >= to.columns));
        };
        let whole = |grids: &[Grid]| {
            reads(grids);
            assert!(grids.iter().all(|own| own.is_contiguous()), "{self:?}");
        };
        match *self {
            Self::Product(product @ Product { left, right, to, .. }) => {
                let [[rows, depth], [right_depth, columns]] = product.shapes();
                assert_eq!([rows, depth, columns], [to.rows, right_depth, to.columns]);
                reads(&[left, right]);
                writes(to);
            }
            Self::Map(Map { kernel, rows, columns, ref cells, ref scalars, ref sinks }) => {
                assert_eq!(kernel.counts, [cells.len(), scalars.len(), sinks.len()]);
                let suits =
                    |own: &Grid, width| own.columns == width && [1, rows].contains(&own.rows);
                assert!(cells.iter().all(|own| suits(own, columns)), "{self:?}");
                assert!(scalars.iter().all(|own| suits(own, 1)), "{self:?}");
                reads(cells);
                reads(scalars);
                assert!(
                    !sinks.iter().any(|own| own.is_for_rows())
                        || !sinks.iter().any(|own| own.is_for_columns())
                );
                for (sink, to) in sinks.iter().filter_map(|sink| Some((sink, sink.grid()?))) {
                    assert_eq!(
                        to.columns,
                        if sink.is_for_rows() { 1 } else { columns },
                        "{self:?}"
                    );
                    assert!(sink.is_for_columns() || to.rows == rows, "{self:?}");
                    writes(to);
                }
            }
            Self::Gather(Gather { from, from_bytes, codes, to, .. }) => {
                assert!(fits(from, if from_bytes { 1 } else { 4 }));
                assert_eq!([codes.cells(), from.columns], [to.rows, to.columns]);
                whole(&[codes, to]);
                writes(to);
            }
            Self::Scatter { from, codes, to } => {
                assert_eq!([codes.cells(), to.columns], [from.rows, from.columns]);
                whole(&[from, codes, to]);
                writes(to);
            }
            Self::Taps(Taps { pictures, from, table, reduction, to }) => {
                let copies = if matches!(reduction, Reduction::None) { table.columns } else { 1 };
                assert_eq!([to.rows, to.columns], [pictures * table.rows, copies * from.columns]);
                assert!(from.rows.is_multiple_of(pictures));
                whole(&[from, table, to]);
                writes(to);
                if let Reduction::Largest(winners) | Reduction::Won(winners) = reduction {
                    let twin = if matches!(reduction, Reduction::Won(_)) { from } else { to };
                    assert_eq!(winners.cells(), twin.cells());
                    whole(&[winners]);
                    writes(winners);
                }
            }
            Self::Swap(Swap { from, first, second, cell, to }) => {
                assert!(
                    from.cells() == to.cells() && to.cells().is_multiple_of(first * second * cell)
                );
                whole(&[from, to]);
                writes(to);
            }
            Self::Noise { seed, to, .. } => {
                whole(&[seed, to]);
                writes(to);
            }
            Self::Fork(ref lanes) => lanes.iter().flatten().for_each(|op| op.check(fits)),
        }
    }
}
