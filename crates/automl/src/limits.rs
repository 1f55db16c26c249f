//! What a finished model may cost to keep and to use.

use std::time::Instant;

use gumption_core::words::size;
use gumption_model::{Matrix, Predictor};

use crate::Fitted;

/// About what a leaf or a cell of a table takes, in a file and in answering one row.
const PART_BYTES: f64 = 16.0;
const PART_SECONDS: f64 = 1e-9;
/// Room for more parts than this holds most learners' models as they are.
const AMPLE_PARTS: f64 = 400_000.0;
/// Members are timed alone, and are slower together, when they share the caches.
const CROWDING: f64 = 1.3;
/// A model is timed on so many rows, or for so long.
pub(crate) const TIMED_ROWS: usize = 200;
const TIMING_SECONDS: f64 = 0.01;

/// Limits on all the members together. Under any, each is one model and not one a fold.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Limits {
    /// The most parts in their forms.
    pub parts: Option<usize>,
    /// The most bytes in their file.
    pub bytes: Option<usize>,
    /// The most seconds to answer one row.
    pub seconds: Option<f64>,
}

/// The share of each limit that something takes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footprint([f64; 3]);

impl Footprint {
    /// Both together, if they are within every limit.
    pub fn with(self, other: Self) -> Option<Self> {
        let sums = [0, 1, 2].map(|at| self.0[at] + other.0[at]);
        sums.iter().all(|&own| own <= 1.0).then_some(Self(sums))
    }
}

impl Limits {
    pub(crate) fn any(&self) -> bool {
        *self != Self::default()
    }

    /// Whether the user set one. The model then has no room for a record of its search.
    pub(crate) fn are_users(&self) -> bool {
        self.bytes.is_some() || self.seconds.is_some()
    }

    /// The parts that one member should aim at, if it needs to be shrunk.
    pub(crate) fn parts_for_one(&self) -> Option<usize> {
        let room = [
            self.bytes.map(|own| own as f64 / PART_BYTES),
            self.seconds.map(|own| own / PART_SECONDS),
        ];
        let tight = room.into_iter().flatten().filter(|&own| own < AMPLE_PARTS);
        tight.map(|own| own as usize).chain(self.parts).min().map(|own| own / 2)
    }

    /// What a member takes, or else which limit it breaks alone.
    pub(crate) fn weigh(
        &self,
        model: &Fitted,
        bytes: usize,
        seconds: f64,
    ) -> Result<Footprint, String> {
        /// A member's name and weight.
        const HEADING_BYTES: usize = 80;
        let parts = |most| model.form().map_or(0, |form| form.parts()) as f64 / most as f64;
        let shares = [
            self.parts.map_or(0.0, parts),
            self.bytes.map_or(0.0, |most| (bytes + HEADING_BYTES) as f64 / most as f64),
            self.seconds.map_or(0.0, |most| CROWDING * seconds / most),
        ];
        match shares.iter().position(|&own| own > 1.0) {
            None => Ok(Footprint(shares)),
            Some(0) => Err("it is too large to export".into()),
            Some(1) => Err(format!("its {} would not fit under --max-size", size(bytes))),
            Some(_) => {
                Err(format!("its {:.2} µs a row are too slow for --max-latency", 1e6 * seconds))
            }
        }
    }
}

/// The median seconds that a model takes for one of these rows alone.
pub(crate) fn latency(model: &Fitted, x: &Matrix, outputs: usize) -> f64 {
    let (began, mut out) = (Instant::now(), vec![0.0; outputs]);
    let rows =
        (0..x.rows()).take_while(|&at| at < 3 || began.elapsed().as_secs_f64() < TIMING_SECONDS);
    let mut times = Vec::from_iter(rows.map(|at| {
        let start = Instant::now();
        model.predict(&x.slice(at..at + 1), &mut out);
        start.elapsed()
    }));
    times.sort_unstable();
    times.get(times.len() / 2).map_or(0.0, |own| own.as_secs_f64())
}
