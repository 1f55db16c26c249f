//! The dual descent of [`super::linear`] for sparse rows of moderate length, eight classes at a time.
//!
//! With sparse rows the time goes on fetching coefficients. In single precision those of eight
//! machines lie in one vector, and come for the price of one. The loss is always squared.

use gumption_core::{Result, Run, random::SliceRandom, simd::prefetch, vectorized};
use gumption_model::Task;
use rayon::prelude::*;

const LANES: usize = 8;
/// Rows come in a random order, so each is asked for this many steps before it is needed.
const AHEAD: usize = 4;

/// Compressed rows in single precision. The columns of a row may come in any order.
#[derive(Debug)]
pub struct Cells {
    pub width: usize,
    starts: Vec<usize>,
    pub cells: Vec<(u32, f32)>,
}

impl Cells {
    pub fn new(width: usize) -> Self {
        Self { width, starts: vec![0], cells: Vec::new() }
    }

    #[inline(always)]
    pub fn put(&mut self, column: usize, cell: f32) {
        if cell != 0.0 {
            self.cells.push((column as u32, cell));
        }
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.cells.len());
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.cells[self.starts[row]..self.starts[row + 1]]
    }

    pub fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        (0..self.starts.len() - 1).map(|row| self.row(row))
    }

    /// The same rows with a factor on each column, and without the columns whose factor is zero.
    pub fn scaled(&self, factors: &[f32]) -> Self {
        let mut scaled =
            Self { cells: Vec::with_capacity(self.cells.len()), ..Self::new(self.width) };
        for row in self.rows() {
            row.iter().for_each(|&(at, cell)| scaled.put(at as usize, cell * factors[at as usize]));
            scaled.end_row();
        }
        scaled
    }

    /// The squared length of each row.
    pub fn lengths(&self) -> Vec<f32> {
        self.rows().map(|row| row.iter().map(|cell| cell.1 * cell.1).sum()).collect()
    }
}

/// One machine for each score: each class against the rest, or ridge regression.
pub struct Machines<'a> {
    pub x: &'a Cells,
    pub y: &'a [f64],
    pub task: Task,
    /// Each row's weight times `c`.
    pub costs: Vec<f32>,
    /// Each row's scores before the coefficients add to them; empty if they are zero.
    pub offsets: &'a [f32],
    /// The largest gradient at which to stop.
    pub tolerance: f32,
    pub most_sweeps: usize,
}

/// The machines from the one for score `first` on.
pub struct Block<'a> {
    pub first: usize,
    pub lanes: usize,
    /// For each column in turn, one for each lane. Lanes past the last score have zeros.
    pub coefficients: &'a [f32],
    /// The sweeps, if they were enough.
    pub sweeps: Option<usize>,
}

impl Machines<'_> {
    /// What `keep` makes of each block of machines, in order.
    pub fn solve<T: Send>(&self, run: &Run, keep: impl Fn(Block) -> T + Sync) -> Result<Vec<T>> {
        let (scores, lengths) = (self.task.scores(), self.x.lengths());
        let blocks = (0..scores).into_par_iter().step_by(LANES).with_max_len(1).map(|first| {
            let lanes = if scores == 1 { 1 } else { LANES };
            // Vectors that start on a multiple of their size never straddle two cache lines.
            let mut room = vec![0.0; (self.x.width + 1) * lanes];
            let start = room.as_ptr().align_offset(lanes * size_of::<f32>()).min(lanes);
            let coefficients = &mut room[start..][..self.x.width * lanes];
            let sweeps = descend(self, &lengths, first, coefficients, run)?;
            Ok(keep(Block { first, lanes, coefficients, sweeps }))
        });
        blocks.collect()
    }
}

vectorized! {
    fn descend(job: &Machines, lengths: &[f32], first: usize, coefficients: &mut [f32], run: &Run) -> Result<Option<usize>> {
        match job.task.scores() {
            1 => sweep::<1>(job, lengths, first, coefficients.as_chunks_mut().0, run),
            _ => sweep::<LANES>(job, lengths, first, coefficients.as_chunks_mut().0, run),
        }
    }
}

/// One row's part in some machines.
#[derive(Clone, Copy)]
#[repr(C)]
struct State<const N: usize> {
    multipliers: [f32; N],
    /// What its scores should come to.
    goals: [f32; N],
    /// 1 or -1 if a multiplier must keep that sign, and 0 if it is free.
    signs: [f32; N],
    softness: f32,
    step: f32,
}

#[inline(always)]
fn scores<const N: usize>(row: &[(u32, f32)], coefficients: &[[f32; N]]) -> [f32; N] {
    let ((pairs, rest), mut even, mut odd) = (row.as_chunks::<2>(), [0.0; N], [0.0; N]);
    for &[first, second] in pairs {
        add(&mut even, first.1, &coefficients[first.0 as usize]);
        add(&mut odd, second.1, &coefficients[second.0 as usize]);
    }
    for &(column, cell) in rest {
        add(&mut even, cell, &coefficients[column as usize]);
    }
    // Hiding the sums keeps their last addition from reshaping the loop.
    let [mut even, odd] = std::hint::black_box([even, odd]);
    add(&mut even, 1.0, &odd);
    even
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [f32; N], factor: f32, terms: &[f32; N]) {
    let (mut own, terms) = (*sums, *terms);
    for lane in 0..N {
        own[lane] += factor * terms[lane];
    }
    *sums = own;
}

#[inline(always)]
fn sweep<const N: usize>(
    job: &Machines,
    lengths: &[f32],
    first: usize,
    coefficients: &mut [[f32; N]],
    run: &Run,
) -> Result<Option<usize>> {
    let (count, is_regression) = (job.task.scores(), job.task == Task::Regression);
    let state = |(row, &y): (usize, &f64)| {
        let is_own = |lane: usize| y as usize == first + lane + usize::from(count == 1);
        let signs = std::array::from_fn(|lane| match is_regression || first + lane >= count {
            true => 0.0,
            false => f32::from(is_own(lane)) * 2.0 - 1.0,
        });
        let goals = std::array::from_fn(|lane| {
            let offset =
                job.offsets.get(row * count + first + lane).filter(|_| first + lane < count);
            (if is_regression { y as f32 } else { signs[lane] }) - offset.unwrap_or(&0.0)
        });
        let softness = 0.5 / job.costs[row].clamp(1e-20, 1e20);
        State {
            multipliers: [0.0; N],
            goals,
            signs,
            softness,
            step: (lengths[row] + softness).recip(),
        }
    };
    let mut states: Vec<State<N>> = job.y.iter().enumerate().map(state).collect();
    let (all, mut rng) = (0..states.len() as u32, run.rng(1 + first as u64));
    let (mut active, mut firmly, mut recheck_below) = (Vec::from_iter(all.clone()), f32::MAX, 0.1);
    for sweep in 1..=job.most_sweeps {
        let (was_whole, mut worst, mut kept) = (active.len() == all.len(), 0.0f32, 0);
        active.shuffle(&mut rng);
        for at in 0..active.len() {
            if at % 256 == 0 {
                run.check()?;
            }
            if let Some(&later) = active.get(at + AHEAD) {
                let row = job.x.row(later as usize);
                for cell in (0..row.len().min(64)).step_by(8) {
                    prefetch(row, cell);
                }
                prefetch(&states[later as usize].multipliers, 0);
                prefetch(&states[later as usize].signs, N - 1);
            }
            let (row, own) = (job.x.row(active[at] as usize), &mut states[active[at] as usize]);
            let (found, mut violations, mut moves) =
                (scores(row, coefficients), [0.0; N], [0.0; N]);
            for lane in 0..N {
                let (old, sign) = (own.multipliers[lane], own.signs[lane]);
                let pull = own.goals[lane] - found[lane] - own.softness * old;
                let free = old + pull * own.step;
                own.multipliers[lane] = if free * sign < 0.0 { 0.0 } else { free };
                moves[lane] = own.multipliers[lane] - old;
                violations[lane] = if old == 0.0 && sign != 0.0 { pull * sign } else { pull.abs() };
            }
            let violation = violations[..N.min(count - first)]
                .iter()
                .fold(f32::MIN, |a, &b| if b > a { b } else { a });
            if violation > 0.0 {
                let moves = std::hint::black_box(moves);
                for &(column, cell) in row {
                    add(&mut coefficients[column as usize], cell, &moves);
                }
            }
            (worst, active[kept]) = (worst.max(violation), active[at]);
            kept += usize::from(violation >= -firmly);
        }
        active.truncate(kept);
        firmly = worst / 4.0;
        if worst <= job.tolerance && was_whole {
            return Ok(Some(sweep));
        }
        // Rows that were dropped too soon are found before the others have been polished in vain.
        if worst <= job.tolerance.max(recheck_below) {
            recheck_below = worst / 30.0;
            active = all.clone().collect();
        }
    }
    Ok(None)
}
