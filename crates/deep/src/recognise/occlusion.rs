//! Which part of an item mattered: each part is hidden in turn, and the change in the answer is
//! measured (Zeiler and Fergus, 2014). It asks the whole model, and needs no gradients.

use std::ops::Range;

use gumption_core::{Result, Run};
use gumption_media::{Content, PictureLayout, Pictures, Recordings};
use gumption_model::Task;
use serde::Serialize;

use super::Recogniser;

/// The most cells of a map along a picture's side, and along a recording.
const CELLS: [usize; 2] = [14, 48];
/// A hidden part is this many cells long, so that a cell's neighbours do not stand in for it.
const SPAN: usize = 3;

/// What each part of one item does for its answer.
#[derive(Debug, Clone, Serialize)]
pub struct Saliency {
    /// The first pixel of each row of the map, then the height. A recording has one row.
    pub rows: Vec<usize>,
    /// The same across, in pixels or steps.
    pub columns: Vec<usize>,
    /// Row after row, the fall in the answer's log odds, or in its value, when that part is hidden.
    pub effects: Vec<f64>,
}

impl Saliency {
    /// The rows and columns of the part around the cell that matters most.
    pub fn peak(&self, by_size: bool) -> [Range<usize>; 2] {
        let worth = |at: &usize| if by_size { self.effects[*at].abs() } else { self.effects[*at] };
        let (peak, across) = (
            (0..self.effects.len()).max_by(|a, b| worth(a).total_cmp(&worth(b))).unwrap_or(0),
            self.columns.len() - 1,
        );
        [around(&self.rows, peak / across), around(&self.columns, peak % across)]
    }
}

fn edges(length: usize, most: usize) -> Vec<usize> {
    let cells = length.min(most);
    (0..=cells).map(|at| length * at / cells).collect()
}

fn around(edges: &[usize], cell: usize) -> Range<usize> {
    edges[cell.saturating_sub(SPAN / 2)]..edges[(cell + SPAN / 2 + 1).min(edges.len() - 1)]
}

/// The mean colour of a picture's border, which is most often its background.
fn background(PictureLayout { height, width, channels }: PictureLayout, cells: &[u8]) -> Vec<u8> {
    let is_border = |at: &usize| {
        [0, height - 1].contains(&(at / width)) || [0, width - 1].contains(&(at % width))
    };
    let border: Vec<usize> = (0..height * width).filter(is_border).collect();
    let mean = |channel| {
        border.iter().map(|at| usize::from(cells[at * channels + channel])).sum::<usize>()
            / border.len()
    };
    (0..channels).map(|channel| mean(channel) as u8).collect()
}

impl Recogniser {
    /// The map for one item and one of its outputs. A part of a picture is painted over with its
    /// background, and a part of a recording with each channel's mean.
    pub fn saliency(
        &self,
        content: &Content,
        item: usize,
        output: usize,
        run: &Run,
    ) -> Result<Saliency> {
        let score = |outputs: &[f64]| match self.intake.task {
            Task::Regression => outputs[0],
            Task::Classes(_) => {
                let others: f64 = (0..outputs.len())
                    .filter(|&class| class != output)
                    .map(|class| outputs[class])
                    .sum();
                outputs[output].ln() - others.ln()
            }
        };
        let scores = |content| {
            Ok(Vec::from_iter(
                self.outputs(&content, run)?.chunks(self.intake.task.outputs()).map(score),
            ))
        };
        let (rows, columns, scores): (_, _, Vec<f64>) = match content {
            Content::Pictures(pictures) => {
                let (layout, own) = (pictures.layout, pictures.get(item));
                let (rows, columns, paint) = (
                    edges(layout.height, CELLS[0]),
                    edges(layout.width, CELLS[0]),
                    background(layout, own),
                );
                let (across, mut cells) =
                    (columns.len() - 1, own.repeat(1 + (rows.len() - 1) * (columns.len() - 1)));
                for (at, copy) in cells.chunks_mut(own.len()).skip(1).enumerate() {
                    for (row, column) in around(&rows, at / across).flat_map(|row| {
                        around(&columns, at % across).map(move |column| (row, column))
                    }) {
                        copy[(row * layout.width + column) * paint.len()..][..paint.len()]
                            .copy_from_slice(&paint);
                    }
                }
                (rows, columns, scores(Content::Pictures(Pictures { layout, cells }))?)
            }
            Content::Recordings(recordings) => {
                let (own, means) = (recordings.get(item), &self.intake.channels);
                let columns = edges(own.len() / means.len(), CELLS[1]);
                let hidden = std::iter::once(0..0)
                    .chain((0..columns.len() - 1).map(|cell| around(&columns, cell)));
                let without = |steps: Range<usize>| -> Result<f64> {
                    let mut copy = Recordings::new(recordings.layout.clone());
                    copy.push(own);
                    let part = &mut copy.cells[steps.start * means.len()..steps.end * means.len()];
                    part.iter_mut()
                        .zip(means.iter().cycle())
                        .for_each(|(cell, [mean, _])| *cell = *mean as f32);
                    scores(Content::Recordings(copy)).map(|own: Vec<f64>| own[0])
                };
                let scores = hidden.map(without).collect::<Result<_>>()?;
                (vec![0, 1], columns, scores)
            }
        };
        Ok(Saliency {
            rows,
            columns,
            effects: scores[1..].iter().map(|hidden| scores[0] - hidden).collect(),
        })
    }
}
