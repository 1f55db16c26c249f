//! Pictures and states, one above another on a shared axis.

use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{Markup, html};

use crate::{blocks::colour, chart::shortened, scale::Scale};

const LEFT: f64 = 64.0;
const WIDTH: f64 = 1020.0;
const GAP: f64 = 14.0;

/// One band of a [`Timeline`].
#[derive(Debug, Clone)]
pub enum Track {
    /// A PNG file, stretched across.
    Picture {
        /// The name of the axis up.
        name: String,
        /// The file.
        png: Vec<u8>,
        /// The values at its bottom and top.
        range: [f64; 2],
    },
    /// For evenly spaced moments, the shares of the key's entries, stacked.
    Shares(String, Vec<Vec<f64>>),
    /// For evenly spaced moments, an entry of the key.
    States(String, Vec<usize>),
    /// Values at evenly spaced moments, of which NaN is a gap.
    Line(String, Vec<f64>),
}

/// Tracks across the page.
#[derive(Debug, Clone, Default)]
pub struct Timeline {
    /// Its heading.
    pub title: String,
    /// The name of the axis across.
    pub axis: String,
    /// The values at its ends.
    pub span: [f64; 2],
    /// From top to bottom.
    pub tracks: Vec<Track>,
    /// Each entry's name and place in the palette.
    pub key: Vec<(String, usize)>,
    /// A line below it.
    pub note: String,
}

/// Round values within a range, each with how far along it is.
pub(crate) fn ticks([low, high]: [f64; 2]) -> impl Iterator<Item = (f64, String)> {
    let ticks = Scale::around([low, high].into_iter(), false).ticks().into_iter();
    let placed = ticks.map(move |(value, label)| ((value - low) / (high - low), label));
    placed.filter(|tick| (0.0..=1.0).contains(&tick.0))
}

fn x(at: usize, count: usize) -> f64 {
    LEFT + WIDTH * at as f64 / count as f64
}

impl Track {
    fn height(&self) -> f64 {
        match self {
            Self::Picture { .. } => 230.0,
            Self::Shares(..) | Self::Line(..) => 100.0,
            Self::States(..) => 40.0,
        }
    }

    fn draw(&self, colour: &dyn Fn(usize) -> String) -> Markup {
        let height = self.height();
        let (name, range, body) = match self {
            Self::Picture { name, png, range } => {
                let data = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png));
                let image = html! { image x=(LEFT) width=(WIDTH) height=(height) preserveAspectRatio="none" href=(data) {} };
                (name, Some(*range), image)
            }
            Self::Shares(name, moments) => {
                (name, Some([0.0, 1.0]), stacked(moments, height, colour))
            }
            Self::States(name, states) => {
                let runs = states.chunk_by(|a, b| a == b).scan(0, |end, run| {
                    *end += run.len();
                    Some((x(*end - run.len(), states.len()), x(*end, states.len()), run[0]))
                });
                let runs = html! { @for (from, to, state) in runs {
                    rect x=(format!("{from:.1}")) width=(format!("{:.1}", to - from)) height=(height) style=(colour(state)) {}
                } };
                (name, None, runs)
            }
            Self::Line(name, values) => {
                let [low, high] =
                    values.iter().fold([f64::MAX, f64::MIN], |[low, high], &value| {
                        [low.min(value), high.max(value)]
                    });
                let (mut path, mut pen) = (String::new(), 'M');
                for (at, value) in values.iter().enumerate() {
                    let y = height * (high - value) / (high - low).max(f64::MIN_POSITIVE);
                    path.extend(
                        y.is_finite()
                            .then(|| format!("{pen}{:.1} {y:.1}", x(2 * at + 1, 2 * values.len()))),
                    );
                    pen = if y.is_finite() { 'L' } else { 'M' };
                }
                let line =
                    html! { path.line d=(path) style="--colour:var(--soft);stroke-width:1" {} };
                (name, Some([low, high]), line)
            }
        };
        html! {
            (body)
            @for (place, label) in range.into_iter().flat_map(ticks) {
                text x=(LEFT - 5.0) y=(format!("{:.1}", height * (1.0 - place) + 4.0)) text-anchor="end" { (label) }
            }
            text transform=(format!("translate(11 {}) rotate(-90)", height / 2.0)) text-anchor="middle" { (shortened(name, height as usize / 6)) }
        }
    }
}

/// Each entry is painted from the top of its share to the floor, the highest first.
fn stacked(moments: &[Vec<f64>], height: f64, colour: &dyn Fn(usize) -> String) -> Markup {
    let outline = |entry: usize| {
        let steps = moments.iter().enumerate().map(|(at, shares)| {
            let top = height * (1.0 - shares.iter().take(entry + 1).sum::<f64>());
            format!("V{top:.1}H{:.1}", x(at + 1, moments.len()))
        });
        format!("M{LEFT} {height}{}V{height}Z", steps.collect::<String>())
    };
    html! { @for entry in (0..moments.first().map_or(0, Vec::len)).rev() {
        path d=(outline(entry)) style=(format!("{};fill:var(--colour)", colour(entry))) {}
    } }
}

impl Timeline {
    pub(crate) fn draw(&self) -> Markup {
        let top = |at: usize| self.tracks[..at].iter().map(|own| own.height() + GAP).sum::<f64>();
        let of_entry = |entry: usize| colour(self.key.get(entry).map_or(usize::MAX, |own| own.1));
        let bottom = top(self.tracks.len());
        html! {
            figure.wide {
                figcaption { (self.title) }
                svg viewBox=(format!("0 -8 1100 {}", bottom + 34.0)) role="img" aria-label=(self.title) {
                    @for (at, track) in self.tracks.iter().enumerate() {
                        g transform=(format!("translate(0 {})", top(at))) { (track.draw(&of_entry)) }
                    }
                    @for (place, label) in ticks(self.span) {
                        text x=(format!("{:.1}", LEFT + WIDTH * place)) y=(bottom + 2.0) text-anchor="middle" { (label) }
                    }
                    text x=(LEFT + WIDTH / 2.0) y=(bottom + 20.0) text-anchor="middle" { (self.axis) }
                }
                div.key { @for (name, at) in &self.key { span style=(colour(*at)) { i {} (name) } } }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}
