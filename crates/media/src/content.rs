//! Pictures and recordings in memory, and the layouts that a model stores.

use std::{collections::HashSet, fmt};

use gumption_core::{Result, ensure, words::counted};
use gumption_table::Column;
use serde::{Deserialize, Serialize};

/// The longest side that pictures are converted to.
pub(crate) const MOST_SIDE: usize = 4096;
/// As many as a WAV file can have.
const MOST_CHANNELS: usize = 65_535;
const MOST_RATE: u32 = 2_000_000;

/// The shape that all the pictures of a collection share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PictureLayout {
    /// Rows of pixels.
    pub height: usize,
    /// Pixels in a row.
    pub width: usize,
    /// 1 for grey, or 3 for red, green and blue.
    pub channels: usize,
}

impl PictureLayout {
    /// The number of cells in one picture.
    pub fn cells(&self) -> usize {
        self.height * self.width * self.channels
    }

    /// The same aspect with no side above `most_side`. It never grows.
    pub fn within(self, most_side: usize) -> Self {
        let longer = self.height.max(self.width);
        if longer <= most_side {
            return self;
        }
        let shrunk = |side: usize| ((side * most_side + longer / 2) / longer).max(1);
        Self { height: shrunk(self.height), width: shrunk(self.width), ..self }
    }

    fn validate(&self) -> Result<()> {
        let Self { height, width, channels } = self;
        ensure!(
            [height, width].iter().all(|side| (1..=MOST_SIDE).contains(side)),
            Input,
            "pictures must be 1 to {MOST_SIDE} pixels a side, not {width} by {height}"
        );
        ensure!(matches!(channels, 1 | 3), Input, "pictures have 1 or 3 channels, not {channels}");
        Ok(())
    }
}

/// What all the recordings of a collection share. Their lengths may differ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordingLayout {
    /// The names of the columns, or `channel 1`, `channel 2` and so on for WAV.
    pub channels: Vec<String>,
    /// Steps a second, for WAV only.
    pub rate: Option<u32>,
    /// What has been subtracted from each channel, so that single precision can hold its changes.
    pub origins: Vec<f64>,
}

impl RecordingLayout {
    /// With nothing subtracted.
    pub fn new(channels: Vec<String>, rate: Option<u32>) -> Self {
        Self { origins: vec![0.0; channels.len()], channels, rate }
    }

    /// Gives a channel an origin if its values, of which NaN is missing, keep close to one far from zero.
    pub fn settle_origin(&mut self, channel: usize, values: impl Iterator<Item = f64>) {
        const CLOSE: f64 = 1e-3;
        let [low, high] = values
            .fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
        self.origins[channel] =
            if low < high && high - low < CLOSE * low.abs() { low } else { 0.0 };
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let count = self.channels.len();
        ensure!(
            (1..=MOST_CHANNELS).contains(&count),
            Input,
            "recordings must have 1 to {MOST_CHANNELS} channels, not {count}"
        );
        ensure!(self.origins.len() == count, Input, "each channel needs an origin");
        let mut seen = HashSet::new();
        for name in &self.channels {
            ensure!(seen.insert(name), Input, "two channels are named `{name}`");
        }
        self.rate.map_or(Ok(()), check_rate)
    }
}

pub(crate) fn check_rate(rate: u32) -> Result<()> {
    let is_usable = (1..=MOST_RATE).contains(&rate);
    ensure!(is_usable, Input, "the sample rate must be 1 to {MOST_RATE} Hz, not {rate}");
    Ok(())
}

/// What new data must be converted to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Pictures of one shape.
    Pictures(PictureLayout),
    /// Recordings with the same channels.
    Recordings(RecordingLayout),
}

impl Layout {
    /// Refuses a layout that no reader would have chosen, as a damaged model file may hold.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Pictures(layout) => layout.validate(),
            Self::Recordings(layout) => layout.validate(),
        }
    }
}

/// As a plural, such as `grey pictures of 28×28`.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pictures(PictureLayout { height, width, channels }) => {
                write!(
                    f,
                    "{} pictures of {width}×{height}",
                    if *channels == 1 { "grey" } else { "colour" }
                )
            }
            Self::Recordings(RecordingLayout { channels, rate, .. }) => {
                let rate = rate.map_or(String::new(), |rate| format!(" at {rate} Hz"));
                write!(f, "recordings of {}{rate}", counted(channels.len(), "channel"))
            }
        }
    }
}

/// Pictures of one shape.
#[derive(Debug, Clone, PartialEq)]
pub struct Pictures {
    /// The shape of each.
    pub layout: PictureLayout,
    /// By picture, row, column and channel.
    pub cells: Vec<u8>,
}

impl Pictures {
    /// The number of pictures.
    pub fn len(&self) -> usize {
        self.cells.len().checked_div(self.layout.cells()).unwrap_or(0)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The cells of one picture.
    pub fn get(&self, at: usize) -> &[u8] {
        &self.cells[at * self.layout.cells()..][..self.layout.cells()]
    }
}

/// Recordings with the same channels, end to end.
#[derive(Debug, Clone, PartialEq)]
pub struct Recordings {
    /// Their channels and rate.
    pub layout: RecordingLayout,
    /// By step and channel, less their origins. All are finite.
    pub cells: Vec<f32>,
    /// The step at which each recording starts, and then the number of steps in all.
    pub starts: Vec<usize>,
}

impl Recordings {
    /// No recordings yet.
    pub fn new(layout: RecordingLayout) -> Self {
        Self { layout, cells: Vec::new(), starts: vec![0] }
    }

    /// Adds a recording, given by step and channel.
    pub fn push(&mut self, cells: &[f32]) {
        self.cells.extend_from_slice(cells);
        self.starts.push(self.cells.len() / self.layout.channels.len());
    }

    /// The number of recordings.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The cells of one recording.
    pub fn get(&self, at: usize) -> &[f32] {
        let channels = self.layout.channels.len();
        &self.cells[self.starts[at] * channels..self.starts[at + 1] * channels]
    }
}

/// The items of a collection.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    /// From PNG, JPEG or IDX files.
    Pictures(Pictures),
    /// From WAV or CSV files, or a long table.
    Recordings(Recordings),
}

impl Content {
    /// The number of items.
    pub fn len(&self) -> usize {
        match self {
            Self::Pictures(pictures) => pictures.len(),
            Self::Recordings(recordings) => recordings.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The layout with which to read more of the same.
    pub fn layout(&self) -> Layout {
        match self {
            Self::Pictures(pictures) => Layout::Pictures(pictures.layout),
            Self::Recordings(recordings) => Layout::Recordings(recordings.layout.clone()),
        }
    }
}

/// Named items, with their labels.
#[derive(Debug, Clone)]
pub struct Collection {
    /// Paths below the folder, with `/`; places in an IDX file, from 1; or sequence labels.
    pub names: Vec<String>,
    /// A row for each item. For folders and IDX files it is a category named `class`.
    pub labels: Option<Column>,
    /// The items.
    pub content: Content,
    /// What the user should know of how they were read.
    pub notes: Vec<String>,
}
