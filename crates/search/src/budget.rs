//! What a search has spent, and whether it may go on.

use std::time::{Duration, Instant};

use gumption_core::{Run, available_memory};
use serde::Serialize;

/// The clock is read about this often, however long an expansion takes.
const GLANCE: Duration = Duration::from_micros(100);
const MOST_STRIDE: u64 = 256;
const MEMORY_GLANCE: Duration = Duration::from_millis(100);
/// Room for the tables of the kept states to double, and for what they point to.
const BYTES_A_STATE: u64 = 128;
const SPARE_BYTES: u64 = 200_000_000;

/// The work of a search.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize)]
pub struct Statistics {
    /// How many times a state's moves were listed.
    pub expanded: u64,
    /// How many moves those were.
    pub generated: u64,
    /// The most states that were in memory at once.
    pub kept: u64,
    /// The time that it took.
    pub seconds: f64,
    /// Whether it stopped for want of memory.
    #[serde(rename = "out_of_memory")]
    pub is_out_of_memory: bool,
}

/// Counts a search's work against the clock, the memory and a limit on expansions.
#[derive(Debug)]
pub struct Budget<'a> {
    run: &'a Run,
    most_expansions: u64,
    spent: Statistics,
    began: Instant,
    /// When the clock and the memory were last looked at.
    looked: [Instant; 2],
    stride: u64,
    next_look: u64,
}

impl<'a> Budget<'a> {
    /// One with nothing spent.
    pub fn new(run: &'a Run, most_expansions: Option<u64>) -> Self {
        let (began, most_expansions) = (Instant::now(), most_expansions.unwrap_or(u64::MAX));
        let spent = Statistics::default();
        Self { run, most_expansions, spent, began, looked: [began; 2], stride: 1, next_look: 0 }
    }

    /// Counts an expansion with so many states in memory, unless the search must stop.
    #[inline]
    pub fn allows(&mut self, kept: usize) -> bool {
        self.spent.kept = self.spent.kept.max(kept as u64);
        let is_allowed = self.spent.expanded < self.next_look || self.look();
        self.spent.expanded += u64::from(is_allowed);
        is_allowed
    }

    /// Counts the moves of an expansion.
    #[inline]
    pub fn generate(&mut self, moves: usize) {
        self.spent.generated += moves as u64;
    }

    fn look(&mut self) -> bool {
        let now = Instant::now();
        let is_early = now - std::mem::replace(&mut self.looked[0], now) < GLANCE;
        self.stride =
            if is_early { MOST_STRIDE.min(2 * self.stride) } else { self.stride.div_ceil(4) };
        if now - self.looked[1] > MEMORY_GLANCE {
            self.looked[1] = now;
            // States are numbered in 32 bits.
            self.spent.is_out_of_memory = self.spent.kept > i32::MAX as u64
                || available_memory() < SPARE_BYTES + self.spent.kept * BYTES_A_STATE;
        }
        let is_over = self.spent.expanded >= self.most_expansions
            || self.spent.is_out_of_memory
            || self.run.is_over();
        if !is_over {
            self.next_look = self.most_expansions.min(self.spent.expanded + self.stride);
        }
        !is_over
    }

    /// The work so far.
    pub fn statistics(&self) -> Statistics {
        Statistics { seconds: self.began.elapsed().as_secs_f64(), ..self.spent }
    }
}
