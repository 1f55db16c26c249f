//! Lays out memory, lists operations, and deals the large ones into lanes.
//!
//! How work is dealt depends on its shape alone, so the number of threads changes no result.

use std::{mem, ops::Range};

use gumption_core::{Result, check_memory, ensure, random};

use super::{
    Block, Device, Gather, Grid, Machine, Map, Op, Product, Reduction, Sink, Swap, Taps, cpu::Cpu,
    cuda::Gpu,
};
use crate::formula::{COPY, Formula};

/// Grids start on a cache line.
pub(crate) const ALIGNMENT: usize = 16;
const MOST_LANES: usize = 16;
/// A lane of a map or a copy has at least this many cells.
const LANE_CELLS: usize = 1 << 14;
/// A product is halved if it has this many terms, and its halves in turn if they have the second
/// many. Every tile packs its factors anew, so small tiles waste time.
const HALVED_TERMS: [usize; 2] = [1 << 19, 1 << 24];
/// The rows whose columns one block of GPU threads sums.
const GPU_SUM_ROWS: usize = 256;

/// Who will run a plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    OneThread,
    Threads,
    Gpu,
}

impl From<Device> for Sharing {
    fn from(device: Device) -> Self {
        if device == Device::Cuda { Self::Gpu } else { Self::Threads }
    }
}

/// One of a plan's lists of operations.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Program(pub(super) usize);

#[derive(Debug)]
pub(crate) struct Plan {
    pub sharing: Sharing,
    /// The size of [`Block::Work`], which starts as zeros.
    pub cells: usize,
    /// The multiplications in all products.
    pub terms: usize,
    pub programs: Vec<Vec<Op>>,
    constants: Vec<(Grid, Vec<f32>)>,
    ops: Vec<Op>,
    is_in_lane: bool,
    draws: u64,
}

/// Part `at` of `0..length` dealt into `count` runs.
pub(crate) fn share(length: usize, count: usize, at: usize) -> Range<usize> {
    length * at / count..length * (at + 1) / count
}

impl Plan {
    pub fn new(sharing: Sharing) -> Self {
        let (programs, constants, ops) = Default::default();
        Self { sharing, cells: 0, terms: 0, programs, constants, ops, is_in_lane: false, draws: 0 }
    }

    pub fn grid(&mut self, rows: usize, columns: usize) -> Grid {
        let grid = Grid::new(Block::Work, self.cells, rows, columns);
        self.cells += grid.cells().next_multiple_of(ALIGNMENT);
        grid
    }

    pub fn like(&mut self, other: Grid) -> Grid {
        self.grid(other.rows, other.columns)
    }

    /// A row that starts with these values.
    pub fn constants(&mut self, values: Vec<f32>) -> Grid {
        let grid = self.grid(1, values.len());
        self.constants.push((grid, values));
        grid
    }

    /// A cell for each of these values.
    pub fn scalars<const N: usize>(&mut self, values: [f32; N]) -> [Grid; N] {
        self.constants(values.into()).bands()
    }

    /// The operations that `work` lists, which are not added to the current list.
    pub fn aside(&mut self, work: impl FnOnce(&mut Self)) -> Vec<Op> {
        let outer = mem::take(&mut self.ops);
        work(self);
        mem::replace(&mut self.ops, outer)
    }

    pub fn extend(&mut self, ops: impl IntoIterator<Item = Op>) {
        self.ops.extend(ops);
    }

    /// Makes a program of the operations listed since the last one.
    pub fn finish(&mut self) -> Program {
        self.programs.push(mem::take(&mut self.ops));
        Program(self.programs.len() - 1)
    }

    /// The lanes for work that is worth up to `most` of them. A power of two shares out best.
    pub fn lanes(&self, most: usize) -> usize {
        let is_shared = self.sharing == Sharing::Threads && !self.is_in_lane;
        if is_shared { 1 << most.clamp(1, MOST_LANES).ilog2() } else { 1 }
    }

    /// Lists `count` lanes that may run at once.
    pub fn fork(&mut self, count: usize, mut lane: impl FnMut(&mut Self, usize)) {
        if count == 1 {
            return lane(self, 0);
        }
        let outer = mem::replace(&mut self.is_in_lane, true);
        let lanes = (0..count).map(|at| self.aside(|plan| lane(plan, at))).collect();
        self.is_in_lane = outer;
        self.ops.push(Op::Fork(lanes));
    }

    /// A grid for each lane to fill, which [`Plan::add_up`] sums into `total`.
    pub fn partials(&mut self, lanes: usize, total: Grid) -> Grid {
        if lanes == 1 { total.flat() } else { self.grid(lanes, total.cells()) }
    }

    pub fn add_up(&mut self, partials: Grid, total: Grid) {
        if partials.rows > 1 {
            let lanes =
                self.lanes((partials.cells() / LANE_CELLS).min(partials.columns / ALIGNMENT));
            self.fork(lanes, |plan, at| {
                let band = share(partials.columns, lanes, at);
                let (from, to) = (partials.columns(band.clone()), total.flat().columns(band));
                let sinks = vec![Sink::ColumnSums(to)];
                let (Grid { rows, columns, .. }, cells, scalars) = (from, vec![from], Vec::new());
                plan.ops.push(Op::Map(Map {
                    kernel: COPY.0,
                    rows,
                    columns,
                    cells,
                    scalars,
                    sinks,
                }));
            });
        }
    }

    pub fn product(&mut self, product: Product) {
        self.terms += product.to.cells() * product.depth();
        let mut tiles = vec![product];
        for halvings in 0..self.lanes(MOST_LANES).ilog2() {
            let Product { to, .. } = tiles[0];
            let is_large = to.cells() * product.depth() >= HALVED_TERMS[usize::from(halvings > 0)];
            if !is_large || to.rows.max(to.columns) < 4 * ALIGNMENT {
                break;
            }
            tiles = tiles.into_iter().flat_map(halves).collect();
        }
        self.fork(tiles.len(), |plan, at| plan.ops.push(Op::Product(tiles[at])));
    }

    /// Works out a formula over the largest of its grids.
    pub fn map<const N: usize, const U: usize, const M: usize>(
        &mut self,
        formula: Formula<N, U, M>,
        cells: [Grid; N],
        scalars: [Grid; U],
        sinks: [Sink; M],
    ) {
        let per_row =
            sinks.iter().filter(|sink| !sink.is_for_columns()).filter_map(|sink| sink.grid());
        let rows = per_row.chain(cells).chain(scalars).map(|own| own.rows).max().unwrap_or(1);
        let (columns, cells, scalars, sinks) =
            (cells[0].columns, cells.into(), scalars.into(), sinks.into());
        let mut map = flattened(Map { kernel: formula.0, rows, columns, cells, scalars, sinks });

        let is_split_across = map.rows == 1 && !map.sinks.iter().any(|sink| sink.is_for_rows());
        let most = (map.rows * map.columns / LANE_CELLS).min(if is_split_across {
            usize::MAX
        } else {
            map.rows
        });
        let lanes = self.lanes(most);
        let runs = match self.sharing {
            Sharing::Gpu => map.rows.div_ceil(GPU_SUM_ROWS).min(GPU_SUM_ROWS),
            _ if is_split_across => 1,
            _ => lanes,
        };
        let mut sums = Vec::new();
        for sink in &mut map.sinks {
            if let Sink::ColumnSums(total) = *sink {
                sums.push((self.partials(runs, total), total));
                *sink = Sink::ColumnSums(sums[sums.len() - 1].0);
            }
        }
        self.fork(lanes, |plan, at| {
            let part = match lanes {
                1 => map.clone(),
                _ if is_split_across => band_of(&map, share(map.columns, lanes, at)),
                _ => rows_of(&map, share(map.rows, lanes, at), at),
            };
            plan.ops.push(Op::Map(part));
        });
        sums.into_iter().for_each(|(partials, total)| self.add_up(partials, total));
    }

    pub fn copy(&mut self, from: Grid, to: impl Into<Sink>) {
        self.map(COPY, [from], [], [to.into()]);
    }

    pub fn clear(&mut self, grid: Grid) {
        let zeros = self.grid(1, grid.columns);
        self.copy(zeros, grid);
    }

    pub fn gather(&mut self, gather: Gather) {
        let Gather { codes, to, .. } = gather;
        let lanes = self.lanes((to.cells() / LANE_CELLS).min(to.rows));
        self.fork(lanes, |plan, at| {
            let rows = share(to.rows, lanes, at);
            let (codes, to) = (codes.with_width(1).rows(rows.clone()), to.rows(rows));
            plan.ops.push(Op::Gather(Gather { codes, to, ..gather }));
        });
    }

    pub fn taps(&mut self, taps: Taps) {
        let Taps { pictures, from, reduction, to, .. } = taps;
        let lanes = self.lanes((to.cells().max(from.cells()) / LANE_CELLS).min(pictures));
        self.fork(lanes, |plan, at| {
            let own = share(pictures, lanes, at);
            let part = |grid: Grid| {
                grid.rows(own.start * (grid.rows / pictures)..own.end * (grid.rows / pictures))
            };
            let reduction = match reduction {
                Reduction::Largest(winners) => Reduction::Largest(part(winners)),
                Reduction::Won(winners) => Reduction::Won(part(winners)),
                other => other,
            };
            plan.ops.push(Op::Taps(Taps {
                pictures: own.len(),
                from: part(from),
                reduction,
                to: part(to),
                ..taps
            }));
        });
    }

    /// Exchanges the axes of `[.., first, second, cell]`.
    pub fn swap(&mut self, from: Grid, [first, second, cell]: [usize; 3], to: Grid) {
        let [from, to] = [from, to].map(|grid| grid.with_width(first * second * cell));
        let lanes = self.lanes((to.cells() / LANE_CELLS).min(to.rows));
        self.fork(lanes, |plan, at| {
            let [from, to] = [from, to].map(|grid| grid.rows(share(grid.rows, lanes, at)));
            plan.ops.push(Op::Swap(Swap { from, first, second, cell, to }));
        });
    }

    /// A new grid of numbers between 0 and 1, drawn anew whenever the seed changes.
    pub fn noise(&mut self, seed: Grid, rows: usize, columns: usize) -> Grid {
        let to = self.grid(rows, columns);
        self.draws += 1;
        self.ops.push(Op::Noise { seed, salt: random::mix(0, self.draws) as u32, to });
        to
    }

    /// Puts the plan on its device, with the bytes of [`Block::Given`] and [`Block::Targets`].
    pub fn load<'a>(mut self, given: [&'a [u8]; 2]) -> Result<Box<dyn Machine + 'a>> {
        let bytes = 4 * self.cells;
        ensure!(
            self.cells < 1 << 31,
            Unsupported,
            "one step of this network needs {:.0} GB, and the limit is 8\nhelp: use a smaller batch",
            bytes as f64 / 1e9
        );
        let sizes = [bytes, given[0].len(), given[1].len()];
        let fits = |grid: Grid, cell: usize| grid.end() * cell <= sizes[grid.block as usize];
        self.programs.iter().flatten().for_each(|op| op.check(&fits));
        let constants = mem::take(&mut self.constants);
        let mut machine: Box<dyn Machine> = match self.sharing {
            Sharing::Gpu => Box::new(Gpu::new(&self, given)?),
            _ => {
                check_memory("the network", bytes as f64)?;
                Box::new(Cpu::new(self, given))
            }
        };
        constants.iter().try_for_each(|(grid, values)| machine.write(*grid, values))?;
        Ok(machine)
    }
}

/// Two products that fill the halves of one's result.
fn halves(product: Product) -> [Product; 2] {
    let Product { left, right, is_turned, to, .. } = product;
    let length = to.rows.max(to.columns);
    let middle = (length / 2).next_multiple_of(ALIGNMENT);
    let band =
        |grid: Grid, is_across, own| if is_across { grid.columns(own) } else { grid.rows(own) };
    [0..middle, middle..length].map(|own| match to.rows >= to.columns {
        true => {
            Product { left: band(left, is_turned[0], own.clone()), to: to.rows(own), ..product }
        }
        false => Product {
            right: band(right, !is_turned[1], own.clone()),
            to: to.columns(own),
            ..product
        },
    })
}

/// The same map over one long row, if nothing in it tells rows apart.
fn flattened(mut map: Map) -> Map {
    let is_whole = |grid: &Grid| grid.rows == map.rows && grid.is_contiguous();
    let is_plain = |sink: &Sink| {
        matches!(sink, Sink::Nowhere) || matches!(sink, Sink::Cells(to) if is_whole(to))
    };
    if map.cells.iter().all(is_whole)
        && map.scalars.iter().all(|own| own.rows == 1)
        && map.sinks.iter().all(is_plain)
    {
        map.cells.iter_mut().for_each(|own| *own = own.flat());
        map.sinks.iter_mut().for_each(|own| *own = own.moved(Grid::flat));
        (map.rows, map.columns) = (1, map.rows * map.columns);
    }
    map
}

fn band_of(map: &Map, columns: Range<usize>) -> Map {
    let band = |grid: Grid| grid.columns(columns.clone());
    let cells = map.cells.iter().map(|&own| band(own)).collect();
    let sinks = map.sinks.iter().map(|own| own.moved(band)).collect();
    Map { columns: columns.len(), cells, scalars: map.scalars.clone(), sinks, ..*map }
}

fn rows_of(map: &Map, rows: Range<usize>, lane: usize) -> Map {
    let part = |grid: Grid| if grid.rows == 1 { grid } else { grid.rows(rows.clone()) };
    let [cells, scalars] =
        [&map.cells, &map.scalars].map(|grids| grids.iter().map(|&own| part(own)).collect());
    let sink =
        |sink: &Sink| sink.moved(|to| if sink.is_for_columns() { to.row(lane) } else { part(to) });
    Map { rows: rows.len(), cells, scalars, sinks: map.sinks.iter().map(sink).collect(), ..*map }
}
