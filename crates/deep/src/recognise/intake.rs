//! From items to a network's examples, and from its outputs back to answers for items.
//!
//! A picture is one example. A recording is standardised and covered with windows of one length,
//! whose scores are averaged; a short one is padded at its start.

use std::ops::Range;

use gumption_core::{Result, Run, check_memory, ensure};
use gumption_media::{Content, Layout, Recordings};
use gumption_model::{Task, file};
use gumption_neural::{Device, Inputs, Network, Window};
use gumption_numeric::softmax;
use serde::{Deserialize, Serialize};

/// A window is as long as nearly every recording, unless that leaves fewer than this many.
const FEWEST_WINDOWS: usize = 200;
/// Even then it has the first many steps. It never has more than the second.
const WINDOW_STEPS: [usize; 2] = [1 << 10, 1 << 16];
/// A standardised value is cut off here.
const FURTHEST: f64 = 100.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Intake {
    pub layout: Layout,
    pub task: Task,
    /// The steps in a window.
    pub window: usize,
    /// Each channel's mean and spread.
    pub channels: Vec<[f64; 2]>,
    /// The same for a target that is a number.
    pub target: [f64; 2],
    /// The share of each probability that is spread evenly, since few examples prove little.
    pub doubt: f64,
}

/// Items, each in one or more pieces, as examples.
pub(super) struct Cut<'a> {
    pictures: &'a [u8],
    steps: Vec<f32>,
    pub windows: Option<Vec<Window>>,
    /// The examples of each piece.
    pub pieces: Vec<Range<u32>>,
}

impl Cut<'_> {
    pub fn inputs(&self) -> Inputs<'_> {
        if self.windows.is_some() {
            Inputs::Numbers(&self.steps)
        } else {
            Inputs::Bytes(self.pictures)
        }
    }

    pub fn examples(&self, pieces: &[u32]) -> Vec<u32> {
        pieces.iter().flat_map(|&piece| self.pieces[piece as usize].clone()).collect()
    }
}

pub(crate) fn mean_and_spread(values: impl Iterator<Item = f64> + Clone) -> [f64; 2] {
    // Gaps from one of the values, as shares of the largest, neither lose digits nor overflow.
    let (count, first) =
        (values.clone().count().max(1) as f64, values.clone().next().unwrap_or(0.0));
    let reach = values.clone().map(|value| (value - first).abs()).fold(0.0, f64::max);
    if !reach.is_normal() {
        return [first, 1.0];
    }
    let gaps = values.map(|value| (value - first) / reach);
    let mean = gaps.clone().sum::<f64>() / count;
    [
        first + mean * reach,
        reach * (gaps.map(|gap| (gap - mean).powi(2)).sum::<f64>() / count).sqrt(),
    ]
}

pub(super) fn lengths(recordings: &Recordings) -> impl Iterator<Item = usize> {
    recordings.starts.windows(2).map(|pair| pair[1] - pair[0])
}

impl Intake {
    pub fn fit(content: &Content, task: Task, y: &[f64]) -> Self {
        let (mut window, mut channels) = (0, Vec::new());
        if let Content::Recordings(recordings) = content {
            let (mut lengths, count) =
                (Vec::from_iter(lengths(recordings)), recordings.layout.channels.len());
            lengths.sort_unstable();
            let plentiful = (lengths.iter().sum::<usize>() / FEWEST_WINDOWS)
                .clamp(WINDOW_STEPS[0], WINDOW_STEPS[1]);
            window = lengths[lengths.len() * 19 / 20].min(plentiful);
            channels = (0..count)
                .map(|at| {
                    mean_and_spread(
                        recordings.cells[at..].iter().step_by(count).map(|&own| own.into()),
                    )
                })
                .collect();
        }
        Self {
            layout: content.layout(),
            task,
            window,
            channels,
            target: mean_and_spread(y.iter().copied()),
            doubt: 0.0,
        }
    }

    /// Of one example.
    pub fn shape(&self) -> Vec<usize> {
        match &self.layout {
            Layout::Pictures(own) => vec![own.height, own.width, own.channels],
            Layout::Recordings(_) => vec![self.window, self.channels.len()],
        }
    }

    pub fn validate(&self, task: Task) -> Result<()> {
        self.layout.validate()?;
        let channels =
            if let Layout::Recordings(own) = &self.layout { own.channels.len() } else { 0 };
        file::intact(
            self.task == task && self.channels.len() == channels,
            "its networks are for other data",
        )
    }

    /// With each recording in so many `parts`, one after another.
    pub fn cut<'a>(&self, content: &'a Content, parts: usize) -> Result<Cut<'a>> {
        ensure!(
            content.layout() == self.layout,
            Input,
            "the model takes {}, not {}",
            self.layout,
            content.layout()
        );
        let recordings = match content {
            Content::Recordings(recordings) => recordings,
            Content::Pictures(own) => {
                let pieces = (0..own.len() as u32).map(|at| at..at + 1).collect();
                return Ok(Cut { pictures: &own.cells, steps: Vec::new(), windows: None, pieces });
            }
        };
        let (width, padded) = (
            self.channels.len(),
            lengths(recordings).map(|own| own.max(self.window)).sum::<usize>(),
        );
        ensure!(
            padded <= u32::MAX as usize,
            Unsupported,
            "the recordings have more than 2^32 steps"
        );
        check_memory("a copy of the recordings", 4.0 * (padded * width) as f64)?;
        let (mut steps, mut windows, mut pieces) =
            (Vec::with_capacity(padded * width), Vec::new(), Vec::new());
        for (at, length) in lengths(recordings).enumerate() {
            let (first, length) = (steps.len() / width, length.max(self.window));
            steps.resize((first + length) * width - recordings.get(at).len(), 0.0);
            let standard = |(&cell, [mean, spread]): (&f32, &[f64; 2])| {
                ((f64::from(cell) - mean) / spread).clamp(-FURTHEST, FURTHEST) as f32
            };
            steps.extend(recordings.get(at).iter().zip(self.channels.iter().cycle()).map(standard));
            for part in 0..parts {
                let (own, earlier) =
                    (length * part / parts..length * (part + 1) / parts, windows.len() as u32);
                let (count, room) = (own.len().div_ceil(self.window), own.len() - self.window);
                let start = |at: usize| {
                    (first + own.start + room * at.min(count - 1) / (count - 1).max(1)) as u32
                };
                windows.extend(
                    (0..count)
                        .map(|at| Window { start: start(at), slack: start(at + 1) - start(at) }),
                );
                pieces.push(earlier..windows.len() as u32);
            }
        }
        Ok(Cut { pictures: &[], steps, windows: Some(windows), pieces })
    }

    /// A network's target for a class or a number.
    pub fn target(&self, y: f64) -> f32 {
        (if self.task == Task::Regression { (y - self.target[0]) / self.target[1] } else { y })
            as f32
    }

    /// One network's answers for some pieces.
    pub fn outputs(
        &self,
        network: &Network,
        cut: &Cut,
        pieces: &[u32],
        device: Device,
        run: &Run,
    ) -> Result<Vec<f64>> {
        let (examples, inputs, width) = (cut.examples(pieces), cut.inputs(), network.outputs());
        let fill = |at: usize, out: &mut [f32]| match (&cut.windows, examples[at] as usize) {
            (Some(windows), example) => {
                inputs.copy(windows[example].start as usize * self.channels.len(), out)
            }
            (None, example) => inputs.copy(example * out.len(), out),
        };
        let (scores, mut outputs) = (
            network.predict_each(examples.len(), device, run, &fill)?,
            vec![0.0; pieces.len() * width],
        );
        let mut scores = scores.chunks(width);
        for (&piece, sums) in pieces.iter().zip(outputs.chunks_mut(width)) {
            let count = cut.pieces[piece as usize].len();
            for own in scores.by_ref().take(count) {
                sums.iter_mut()
                    .zip(own)
                    .for_each(|(sum, &score)| *sum += f64::from(score) / count as f64);
            }
        }
        match self.task {
            Task::Classes(classes) => {
                softmax(&mut outputs, classes);
                outputs
                    .iter_mut()
                    .for_each(|own| *own += self.doubt * ((classes as f64).recip() - *own));
            }
            Task::Regression => {
                outputs.iter_mut().for_each(|own| *own = self.target[0] + *own * self.target[1])
            }
        }
        Ok(outputs)
    }
}
