//! The pages about pictures and recordings.

use gumption_core::words::percent;
use gumption_media::{Content, Layout, PictureLayout, Pictures, Recordings, png};
use gumption_report::{Block, Chart, Gallery, Mark, Page, Series};

use super::{performance, search};
use crate::{Highlight, MediaLearned, MediaModel};

/// The points that a chart of a recording has at most, and the channels.
const MOST_POINTS: usize = 300;
const MOST_CHANNELS: usize = 4;

/// Losses by epoch, thinned to what a chart can show.
pub(super) fn curves(title: &str, curves: &[(&str, Vec<f64>)]) -> Block {
    let series = curves.iter().filter(|own| !own.1.is_empty()).map(|(name, losses)| {
        let run = losses.len().div_ceil(MOST_POINTS);
        let mean = |(at, own): (usize, &[f64])| {
            [(at * run + own.len()) as f64, own.iter().sum::<f64>() / own.len() as f64]
        };
        Series::new(
            *name,
            if losses.len() < 20 { Mark::DottedLine } else { Mark::Line },
            losses.chunks(run).enumerate().map(mean).collect(),
        )
    });
    let losses = || curves.iter().flat_map(|own| own.1.iter().copied());
    let least = losses().fold(f64::MAX, f64::min);
    let is_spread = least > 0.0 && losses().fold(0.0, f64::max) > 20.0 * least;
    Block::Chart(Chart {
        is_logarithmic: [false, is_spread],
        ..Chart::new(title, "epoch", "loss", series.collect())
    })
}

impl MediaLearned {
    /// The leaderboard, how well the model does, its loss curves and its worst mistakes.
    pub fn page(&self) -> Page {
        let (Self { model, report, validation, .. }, target) = (self, self.model.target());
        let mut page = Page::new(format!("Predicting {}", report.target));
        search::headline(&mut page, report);
        search::leaderboard(&mut page, report);
        match &report.test {
            Some(test) => performance::add(
                &mut page,
                target,
                &test.answers,
                "test items, which took no part in the search",
            ),
            None => performance::add(
                &mut page,
                target,
                validation,
                "items, each predicted by networks that did not learn from it",
            ),
        }
        if let (Layout::Pictures(layout), false) = (model.layout(), self.mistakes.is_empty()) {
            let place = |(row, name, cells): &(usize, String, Vec<u8>)| {
                let (truth, answer) =
                    (validation.truth.y[*row] as usize, validation.decisions[*row] as usize);
                let sureness = percent(validation.outputs[row * target.classes.len() + answer]);
                (
                    vec![png(*layout, cells)],
                    vec![
                        name.clone(),
                        format!("is {}", target.classes[truth]),
                        format!("got {} ({sureness})", target.classes[answer]),
                    ],
                )
            };
            let gallery = Gallery {
                title: "The surest mistakes".into(),
                places: self.mistakes.iter().map(place).collect(),
                note: "Look here for wrong labels.".into(),
            };
            page.section("Mistakes", "", vec![Block::Gallery(gallery)]);
        }
        let notes = report.notes.iter().cloned().map(Block::Text);
        page.section(
            "Training",
            "",
            [curves("Loss on the training examples", &self.curves)]
                .into_iter()
                .chain(notes)
                .collect(),
        );
        page
    }
}

/// The picture in pale grey, tinted orange where a part speaks for the answer and blue where against.
fn tinted(Pictures { layout, cells }: &Pictures, highlight: &Highlight) -> Vec<u8> {
    const TINTS: [[f64; 3]; 2] = [[255.0, 110.0, 0.0], [30.0, 110.0, 255.0]];
    let map = &highlight.saliency;
    let largest = map.effects.iter().fold(f64::MIN_POSITIVE, |most, own| own.abs().max(most));
    let cell = |edges: &[usize], at: usize| edges.partition_point(|&edge| edge <= at) - 1;
    let pixel = |(at, own): (usize, &[u8])| {
        let effect = map.effects[cell(&map.rows, at / layout.width) * (map.columns.len() - 1)
            + cell(&map.columns, at % layout.width)];
        let (grey, share) = (
            50.0 + 0.6 * own.iter().map(|&own| f64::from(own)).sum::<f64>() / own.len() as f64,
            0.8 * effect.abs() / largest,
        );
        TINTS[usize::from(effect < 0.0)].map(|tint| (grey + share * (tint - grey)) as u8)
    };
    png(
        PictureLayout { channels: 3, ..*layout },
        &Vec::from_iter(cells.chunks(layout.channels).enumerate().flat_map(pixel)),
    )
}

/// The recording, and beside it what each part does for the answer.
fn charts(Recordings { layout, cells, .. }: &Recordings, highlight: &Highlight) -> Vec<Block> {
    let (width, rate) = (layout.channels.len(), layout.rate.map_or(1.0, f64::from));
    let (run, across) = (
        (cells.len() / width).div_ceil(MOST_POINTS / 2),
        if layout.rate.is_some() { "seconds" } else { "step" },
    );
    let channel = |(channel, name): (usize, &String)| {
        // The lowest and the highest of each run keep the outline of a fast signal.
        let extremes = |(at, own): (usize, &[f32])| {
            let values = || {
                own[channel..]
                    .iter()
                    .step_by(width)
                    .map(|&own| layout.origins[channel] + f64::from(own))
            };
            [values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max)]
                .map(|value| [(at * run) as f64 / rate, value])
        };
        Series::new(
            name,
            Mark::Line,
            cells.chunks(run * width).enumerate().flat_map(extremes).collect(),
        )
    };
    let map = &highlight.saliency;
    let steps = map
        .columns
        .windows(2)
        .zip(&map.effects)
        .flat_map(|(edges, &effect)| [0, 1].map(|at| [edges[at] as f64 / rate, effect]));
    let up = if highlight.prediction.is_some() { "log odds lost" } else { "value lost" };
    let effects = Chart::new(
        "If that part is hidden",
        across,
        up,
        vec![Series::new("", Mark::Line, steps.collect())],
    );
    vec![
        Block::Chart(Chart::new(
            "The recording",
            across,
            "value",
            layout.channels.iter().take(MOST_CHANNELS).enumerate().map(channel).collect(),
        )),
        Block::Chart(Chart {
            reach: vec![0.0],
            note: format!("Most: {}.", highlight.place()),
            ..effects
        }),
    ]
}

impl MediaModel {
    /// Which parts of some items mattered.
    pub fn page_of(&self, highlights: &[Highlight]) -> Page {
        let (mut page, mut places) =
            (Page::new(format!("Why {} is predicted as it is", self.target().column)), Vec::new());
        for own in highlights {
            match &own.content {
                Content::Pictures(picture) => places.push((
                    vec![png(picture.layout, &picture.cells), tinted(picture, own)],
                    vec![own.item.clone(), own.answer()],
                )),
                Content::Recordings(recording) => page.section(
                    &own.item,
                    &format!("The answer is {}.", own.answer()),
                    charts(recording, own),
                ),
            }
        }
        let note = "Hiding an orange part weakens the answer, or lowers a number; hiding a blue part does the opposite.".into();
        let gallery = (!places.is_empty()).then(|| {
            Block::Gallery(Gallery {
                title: "Each picture, and the parts that mattered".into(),
                places,
                note,
            })
        });
        page.section("", "", Vec::from_iter(gallery));
        page
    }
}
