//! From operations to launches on a stream.

use cudarc::{
    cublas::{self, CudaBlas, sys::cublasOperation_t},
    driver::{CudaStream, LaunchConfig, PushKernelArg},
};
use gumption_core::Result;

use super::{
    library::{Functions, failed},
    product_failed,
    source::{self, MOST_WARPS, WARP},
};
use crate::engine::{Gather, Grid, Map, Op, Product, Reduction, Sink, Swap, Taps};

const BLOCK_THREADS: usize = 256;
/// The limit on a launch's second dimension.
const MOST_RUNS: usize = 65_535;

pub(super) struct Launcher<'a> {
    pub stream: &'a CudaStream,
    pub blas: &'a CudaBlas,
    pub functions: &'a Functions,
    /// The address of each block.
    pub blocks: [u64; 3],
}

impl Launcher<'_> {
    fn at(&self, grid: Grid) -> usize {
        self.blocks[grid.block as usize] as usize + 4 * grid.start
    }

    /// # Safety
    /// The operations must have passed [`Op::check`] for these blocks.
    pub unsafe fn all(&self, ops: &[Op]) -> Result<()> {
        for op in ops {
            // SAFETY: the caller's promise covers each operation.
            unsafe {
                match op {
                    Op::Product(product) => self.multiply(product)?,
                    Op::Map(map) => self.map(map)?,
                    Op::Fork(lanes) => lanes.iter().try_for_each(|lane| self.all(lane))?,
                    _ => {
                        let (name, arguments) = self.arguments_of_move(op);
                        let blocks = arguments[0].div_ceil(BLOCK_THREADS);
                        self.launch(name, [blocks, 1], [BLOCK_THREADS, 1], &arguments)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// The kernel of `moves.cu`, and its arguments. The first is the number of threads.
    fn arguments_of_move(&self, op: &Op) -> (&'static str, Vec<usize>) {
        match *op {
            Op::Gather(Gather { from, from_bytes, codes, codes_are_bits, to }) => {
                let source = self.at(from) - if from_bytes { 3 * from.start } else { 0 };
                let (bits, bytes) = (codes_are_bits.into(), from_bytes.into());
                (
                    "gather",
                    vec![
                        to.cells(),
                        self.at(to),
                        self.at(codes),
                        bits,
                        source,
                        bytes,
                        from.rows,
                        to.columns,
                        from.stride,
                    ],
                )
            }
            Op::Scatter { from, codes, to } => (
                "scatter",
                vec![from.cells(), self.at(to), self.at(codes), self.at(from), to.rows, to.columns],
            ),
            Op::Taps(Taps { pictures, from, table, reduction, to }) => {
                let mut arguments = vec![
                    to.cells(),
                    self.at(to),
                    self.at(from),
                    from.rows / pictures,
                    from.columns,
                ];
                arguments.extend([self.at(table), table.rows, table.columns]);
                arguments.extend(match reduction {
                    Reduction::None => [0; 3],
                    Reduction::Sum(factor) => [1, 0, factor.to_bits() as usize],
                    Reduction::Largest(winners) => [2, self.at(winners), 0],
                    Reduction::Won(winners) => [3, self.at(winners), 0],
                });
                ("taps", arguments)
            }
            Op::Swap(Swap { from, first, second, cell, to }) => {
                ("swap", vec![to.cells(), self.at(to), self.at(from), first, second, cell])
            }
            Op::Noise { seed, salt, to } => {
                ("noise", vec![to.cells(), self.at(to), self.at(seed), salt as usize])
            }
            Op::Product(_) | Op::Map(_) | Op::Fork(_) => unreachable!("these are not moves"),
        }
    }

    unsafe fn map(&self, map: &Map) -> Result<()> {
        let column_runs = map
            .sinks
            .iter()
            .find_map(|sink| if let Sink::ColumnSums(to) = sink { Some(to.rows) } else { None });
        let sums_rows = map.sinks.iter().any(|sink| sink.is_for_rows());
        let across = if sums_rows || column_runs.is_some() {
            WARP
        } else {
            map.columns.next_power_of_two().min(BLOCK_THREADS)
        };
        let down =
            if column_runs.is_some() { MOST_WARPS } else { BLOCK_THREADS / across }.min(map.rows);
        let runs = column_runs.unwrap_or(map.rows.div_ceil(down).min(MOST_RUNS));
        let blocks = [if sums_rows { 1 } else { map.columns.div_ceil(across) }, runs];

        let mut arguments = vec![map.rows, map.columns, map.rows.div_ceil(runs)];
        arguments.extend(
            map.cells.iter().chain(&map.scalars).flat_map(|&own| [self.at(own), own.step()]),
        );
        arguments.extend(
            map.sinks.iter().filter_map(|sink| sink.grid()).flat_map(|to| [self.at(to), to.stride]),
        );
        // SAFETY: these are the arguments that `source::kernel` declares.
        unsafe { self.launch(&source::name(map), blocks, [across, down], &arguments) }
    }

    unsafe fn launch(
        &self,
        name: &str,
        blocks: [usize; 2],
        threads: [usize; 2],
        arguments: &[usize],
    ) -> Result<()> {
        let mut launch = self.stream.launch_builder(&self.functions[name]);
        arguments.iter().for_each(|argument| _ = launch.arg(argument));
        let [grid_dim, block_dim] = [blocks, threads].map(|[x, y]| (x as u32, y as u32, 1));
        // SAFETY: the callers pass the kernel's own arguments, for grids that lie within their blocks.
        unsafe { launch.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }
            .map(drop)
            .map_err(failed)
    }

    /// cuBLAS reads columns where we store rows, so it is given the transposed product.
    unsafe fn multiply(&self, product: &Product) -> Result<()> {
        let Product { left, right, is_turned, to, adds } = *product;
        let [left_way, right_way] = is_turned.map(|own| {
            if own { cublasOperation_t::CUBLAS_OP_T } else { cublasOperation_t::CUBLAS_OP_N }
        });
        // SAFETY: the shapes agree, and all three grids lie within their blocks.
        let status = unsafe {
            cublas::result::sgemm(
                *self.blas.handle(),
                right_way,
                left_way,
                to.columns as i32,
                to.rows as i32,
                product.depth() as i32,
                &1.0,
                self.at(right) as _,
                right.stride as i32,
                self.at(left) as _,
                left.stride as i32,
                &f32::from(adds),
                self.at(to) as _,
                to.stride as i32,
            )
        };
        status.map_err(product_failed)
    }
}
