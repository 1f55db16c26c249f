//! The CPU: products from `gemm`, vector code from `pulp`, and lanes on the current thread pool.
#![allow(unsafe_code)]

mod moves;
mod vector;

use gumption_core::{Result, with_threads_awake};
use rayon::prelude::*;

use super::{ALIGNMENT, Block, Grid, Machine, Op, Plan, Product, Program};
pub(crate) use vector::sweep;

pub(super) struct Cpu<'a> {
    work: Vec<f32>,
    /// The first cell that starts a cache line.
    first: usize,
    given: [&'a [u8]; 2],
    /// Each with the number of lanes in its widest fork.
    programs: Vec<(Vec<Op>, usize)>,
}

/// The start of each [`Block`], while a program runs.
#[derive(Clone, Copy)]
pub(crate) struct Memory([*mut u8; 3]);

// SAFETY: the lanes of a fork never write a cell that another touches.
unsafe impl Sync for Memory {}

impl Memory {
    fn at(self, grid: Grid) -> *mut f32 {
        self.0[grid.block as usize].cast::<f32>().wrapping_add(grid.start)
    }
}

impl<'a> Cpu<'a> {
    /// Every operation of the plan must have passed [`Op::check`].
    pub fn new(plan: Plan, given: [&'a [u8]; 2]) -> Self {
        // Zeroed memory of the usual alignment is not touched until it is used.
        let work = vec![0.0; plan.cells + ALIGNMENT];
        let first = work.as_ptr().align_offset(64).min(ALIGNMENT);
        let lanes = |op: &Op| if let Op::Fork(lanes) = op { lanes.len() } else { 1 };
        let widest = |ops: Vec<Op>| {
            let lanes = ops.iter().map(lanes).max().unwrap_or(1);
            (ops, lanes)
        };
        Self { work, first, given, programs: plan.programs.into_iter().map(widest).collect() }
    }

    fn cells(&mut self, grid: Grid) -> &mut [f32] {
        assert!(grid.block == Block::Work && grid.is_contiguous());
        &mut self.work[self.first + grid.start..][..grid.cells()]
    }
}

impl Machine for Cpu<'_> {
    fn write(&mut self, to: Grid, values: &[f32]) -> Result<()> {
        self.cells(to)[..values.len()].copy_from_slice(values);
        Ok(())
    }

    fn read(&mut self, from: Grid, out: &mut [f32]) -> Result<()> {
        out.copy_from_slice(&self.cells(from)[..out.len()]);
        Ok(())
    }

    fn run(&mut self, program: Program) -> Result<()> {
        let [given, targets] = self.given.map(|bytes| bytes.as_ptr().cast_mut());
        let memory = Memory([self.work[self.first..].as_mut_ptr().cast(), given, targets]);
        let (ops, lanes) = &self.programs[program.0];
        let helpers = if *lanes > 1 { rayon::current_num_threads().min(*lanes) - 1 } else { 0 };
        // SAFETY: the operations were checked against these blocks, and write only the first,
        // which is borrowed exclusively.
        let work = || unsafe { run_all(ops, &memory, helpers > 0) };
        if helpers > 0 {
            with_threads_awake(helpers, work)
        } else {
            work()
        }
        Ok(())
    }
}

/// # Safety
/// The operations must have passed [`Op::check`] for this memory.
unsafe fn run_all(ops: &[Op], memory: &Memory, is_shared: bool) {
    for op in ops {
        // SAFETY: the caller's promise covers each operation.
        unsafe {
            match op {
                Op::Product(product) => multiply(product, *memory),
                Op::Map(map) => (map.kernel.on_cpu)(map, *memory),
                Op::Fork(lanes) if is_shared => {
                    lanes.par_iter().with_max_len(1).for_each(|lane| run_all(lane, memory, false));
                }
                Op::Fork(lanes) => lanes.iter().for_each(|lane| run_all(lane, memory, false)),
                _ => moves::run(op, *memory),
            }
        }
    }
}

/// # Safety
/// As for [`run_all`].
unsafe fn multiply(product: &Product, memory: Memory) {
    let Product { left, right, is_turned, to, adds } = *product;
    let strides = |grid: Grid, is_turned| {
        if is_turned { (grid.stride as isize, 1) } else { (1, grid.stride as isize) }
    };
    let (left_strides, right_strides) = (strides(left, is_turned[0]), strides(right, is_turned[1]));
    // SAFETY: the shapes agree, and all three grids lie within their blocks.
    unsafe {
        gemm::gemm(
            to.rows,
            to.columns,
            product.depth(),
            memory.at(to),
            1,
            to.stride as isize,
            adds,
            memory.at(left),
            left_strides.0,
            left_strides.1,
            memory.at(right),
            right_strides.0,
            right_strides.1,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
