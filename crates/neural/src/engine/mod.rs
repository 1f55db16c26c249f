//! What networks run on. A [`Plan`] lays out memory and lists operations once; a [`Machine`], on
//! either device, then repeats them with no allocation and no decision left to take.

mod cpu;
pub(crate) mod cuda;
mod grid;
mod op;
mod plan;

use std::{fmt, str::FromStr};

use gumption_core::Result;
use serde::{Deserialize, Serialize};

pub(crate) use cpu::{Memory, sweep};
pub(crate) use grid::{Block, Grid};
pub(crate) use op::{Gather, Map, Op, Product, Reduction, Sink, Swap, Taps};
pub(crate) use plan::{ALIGNMENT, Plan, Program, Sharing, share};

/// Where a network runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    /// The threads of the current pool.
    #[default]
    Cpu,
    /// The first NVIDIA GPU that `CUDA_VISIBLE_DEVICES` shows.
    Cuda,
}

impl Device {
    /// Fails, with the cause, unless this machine has the device and its libraries.
    pub fn check(self) -> Result<()> {
        self.describe().map(drop)
    }

    /// Its name, as its maker gives it.
    pub fn describe(self) -> Result<String> {
        match self {
            Self::Cpu => Ok("CPU".into()),
            Self::Cuda => cuda::name(),
        }
    }
}

impl FromStr for Device {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err(format!("`{word}` is not a device; choose cpu or cuda")),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if *self == Self::Cpu { "cpu" } else { "cuda" })
    }
}

/// A device that holds a plan's memory. Grids must be contiguous, and in [`Block::Work`].
pub(crate) trait Machine: Send {
    /// Fills the start of a grid.
    fn write(&mut self, to: Grid, values: &[f32]) -> Result<()>;

    /// Waits for all earlier work, and copies out the start of a grid.
    fn read(&mut self, from: Grid, out: &mut [f32]) -> Result<()>;

    /// Starts a program, and may return before it ends.
    fn run(&mut self, program: Program) -> Result<()>;

    /// A copy of a whole grid.
    fn copy_of(&mut self, from: Grid) -> Result<Vec<f32>> {
        let mut out = vec![0.0; from.cells()];
        self.read(from, &mut out).map(|()| out)
    }
}
