//! Lines and dots on two axes, as SVG.

use maud::{Markup, html};

use crate::{blocks::colour, scale::Scale};

const WIDTH: f64 = 340.0;
const HEIGHT: f64 = 240.0;
const TOP: f64 = 6.0;
const BOTTOM: f64 = HEIGHT - 38.0;
const RIGHT: f64 = WIDTH - 14.0;
/// About the width of a digit.
pub(crate) const LETTER: f64 = 6.4;

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// Straight pieces from point to point.
    Line,
    /// The same with a dot at each point.
    DottedLine,
    /// Dots alone.
    Dots,
    /// Small, faint dots, for hundreds of them.
    Cloud,
    /// A dashed line to compare the others with.
    Guide,
}

/// Some points.
#[derive(Debug, Clone)]
pub struct Series {
    /// Its name in the key, which is shown if there are several.
    pub name: String,
    /// How it is drawn.
    pub mark: Mark,
    /// Each point's place across and up.
    pub points: Vec<[f64; 2]>,
    /// What a pointer over each dot shows; may be empty.
    pub tips: Vec<String>,
}

impl Series {
    /// One without tips.
    pub fn new(name: impl Into<String>, mark: Mark, points: Vec<[f64; 2]>) -> Self {
        Self { name: name.into(), mark, points, tips: Vec::new() }
    }
}

/// Series on two axes.
#[derive(Debug, Clone, Default)]
pub struct Chart {
    /// Its heading.
    pub title: String,
    /// The names of the axis across and of the one up.
    pub axes: [String; 2],
    /// What is drawn.
    pub series: Vec<Series>,
    /// Whether each axis is logarithmic.
    pub is_logarithmic: [bool; 2],
    /// Labelled places across, if they are not to be round numbers.
    pub ticks: Vec<(f64, String)>,
    /// Heights that the axis up must reach, so that charts can be compared.
    pub reach: Vec<f64>,
    /// A line below it.
    pub note: String,
}

/// Text cut to a length that an axis has room for.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        text.into()
    } else {
        text.chars().take(most - 1).chain(['…']).collect()
    }
}

impl Chart {
    /// One with linear axes.
    pub fn new(title: impl Into<String>, across: &str, up: &str, series: Vec<Series>) -> Self {
        Self { title: title.into(), axes: [across.into(), up.into()], series, ..Self::default() }
    }

    pub(crate) fn draw(&self) -> Markup {
        let values = |axis: usize| {
            self.series.iter().flat_map(move |own| own.points.iter().map(move |p| p[axis]))
        };
        let across = Scale::around(values(0), self.is_logarithmic[0]);
        let up = Scale::around(values(1).chain(self.reach.iter().copied()), self.is_logarithmic[1]);
        let (heights, places) =
            (up.ticks(), if self.ticks.is_empty() { across.ticks() } else { self.ticks.clone() });
        let left =
            24.0 + LETTER * heights.iter().map(|tick| tick.1.len()).max().unwrap_or(0) as f64;
        let round = |place: f64| (place * 10.0).round() / 10.0;
        let x = |value| round(left + across.place(value) * (RIGHT - left));
        let y = |value| round(BOTTOM - up.place(value) * (BOTTOM - TOP));
        let path = |points: &[[f64; 2]]| {
            points.iter().map(|p| format!("{},{}", x(p[0]), y(p[1]))).collect::<Vec<_>>().join(" ")
        };
        // Long labels are thinned out until they stand clear of each other and of the edge.
        let (mut clear_from, mut labels) = (0.0, Vec::new());
        for (value, label) in &places {
            let half = LETTER * label.chars().count() as f64 / 2.0;
            let middle = x(*value).min(WIDTH - half);
            if middle - half >= clear_from {
                clear_from = middle + half + 6.0;
                labels.push((x(*value), middle, label));
            }
        }
        let (guides, drawn): (Vec<&Series>, Vec<&Series>) =
            self.series.iter().partition(|own| own.mark == Mark::Guide);
        html! {
            figure {
                figcaption { (self.title) }
                svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="img" aria-label=(self.title) {
                    @for (value, label) in &heights {
                        line.rule x1=(left) x2=(RIGHT) y1=(y(*value)) y2=(y(*value)) {}
                        text x=(left - 5.0) y=(y(*value) + 4.0) text-anchor="end" { (label) }
                    }
                    @for (place, middle, label) in labels {
                        line.rule x1=(place) x2=(place) y1=(TOP) y2=(BOTTOM) {}
                        text x=(middle) y=(BOTTOM + 15.0) text-anchor="middle" { (label) }
                    }
                    text x=((left + RIGHT) / 2.0) y=(HEIGHT - 5.0) text-anchor="middle" { (shortened(&self.axes[0], 44)) }
                    text transform=(format!("translate(11 {}) rotate(-90)", (TOP + BOTTOM) / 2.0)) text-anchor="middle" { (shortened(&self.axes[1], 32)) }
                    @for guide in guides { polyline.guide points=(path(&guide.points)) {} }
                    @for (at, Series { mark, points, tips, .. }) in drawn.iter().enumerate() {
                        g style=(colour(at)) opacity=[(*mark == Mark::Cloud).then_some(0.35)] {
                            @if matches!(mark, Mark::Line | Mark::DottedLine) { polyline.line points=(path(points)) {} }
                            @for (at, point) in points.iter().enumerate().filter(|_| *mark != Mark::Line) {
                                circle cx=(x(point[0])) cy=(y(point[1])) r=(if *mark == Mark::Cloud { 1.7 } else { 3.5 }) {
                                    @if let Some(tip) = tips.get(at) { title { (tip) } }
                                }
                            }
                        }
                    }
                }
                @if drawn.len() > 1 {
                    div.key { @for (at, own) in drawn.iter().enumerate() { span style=(colour(at)) { i {} (own.name) } } }
                }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}
