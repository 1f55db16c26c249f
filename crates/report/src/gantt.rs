//! Bars along an axis of time, in lanes.

use maud::{Markup, html};

use crate::{
    blocks::colour,
    chart::{LETTER, shortened},
    timeline::ticks,
};

const WIDTH: f64 = 1100.0;
const RIGHT: f64 = WIDTH - 36.0;
const LONGEST_NAME: usize = 36;
const ROW: f64 = 20.0;
/// However many bars overlap in a lane, it is no taller.
const TALLEST: f64 = 6.0 * ROW;
/// More bars than this are too thin to point at.
const MOST_TIPS: usize = 3000;

/// Something that takes time or, if it ends where it begins, a milestone.
#[derive(Debug, Clone, Default)]
pub struct Bar {
    /// Where it begins and ends.
    pub span: [f64; 2],
    /// Its place in the palette.
    pub colour: usize,
    /// What is written on it, if that fits.
    pub label: String,
    /// What a pointer over it shows.
    pub tip: String,
}

/// A named row of bars. Those that overlap are stacked.
#[derive(Debug, Clone, Default)]
pub struct Lane {
    /// Its name.
    pub name: String,
    /// Its bars, in any order.
    pub bars: Vec<Bar>,
    /// The places of an opening and a closing bracket.
    pub window: [Option<f64>; 2],
}

/// A Gantt chart.
#[derive(Debug, Clone, Default)]
pub struct Gantt {
    /// Its heading.
    pub title: String,
    /// The name of the axis, which begins at 0.
    pub axis: String,
    /// Where the axis ends.
    pub end: f64,
    /// Labelled places across, if they are not to be round numbers.
    pub ticks: Vec<(f64, String)>,
    /// From top to bottom.
    pub lanes: Vec<Lane>,
    /// Each entry's name and place in the palette.
    pub key: Vec<(String, usize)>,
    /// A line below it.
    pub note: String,
}

impl Lane {
    /// Each bar with the first level that is free when it begins, and the number of levels.
    fn stacked(&self) -> (Vec<(&Bar, usize)>, usize) {
        let (mut bars, mut ends) = (Vec::from_iter(&self.bars), Vec::<f64>::new());
        bars.sort_by(|a, b| a.span[0].total_cmp(&b.span[0]));
        let placed = Vec::from_iter(bars.into_iter().map(|bar| {
            let level = ends.iter().position(|&end| end <= bar.span[0]).unwrap_or(ends.len());
            ends.resize(ends.len().max(level + 1), 0.0);
            ends[level] = bar.span[1];
            (bar, level)
        }));
        (placed, ends.len().max(1))
    }

    /// The lane with its top at 0, and its height.
    fn draw(&self, x: &dyn Fn(f64) -> f64, has_tips: bool) -> (Markup, f64) {
        let (bars, levels) = self.stacked();
        let height = (ROW * levels as f64).min(TALLEST);
        let (row, short) = (height / levels as f64, |value: f64| (value * 10.0).round() / 10.0);
        let lane = html! {
            line.rule x1="0" x2=(RIGHT) y1=(height) y2=(height) {}
            text x=(x(0.0) - 10.0) y=(height / 2.0 + 4.0) text-anchor="end" style="fill:var(--ink)" { (shortened(&self.name, LONGEST_NAME)) }
            @for (bar, level) in bars {
                @let ([from, to], middle) = (bar.span.map(x), short(row * (level as f64 + 0.5)));
                @let tip = html! { @if has_tips { title { (bar.tip) } } };
                @if bar.span[0] == bar.span[1] {
                    path.milestone d=(format!("M{from} {middle}m-6 0l6-6 6 6-6 6z")) style=(colour(bar.colour)) { (tip) }
                } @else {
                    rect x=(from) y=(short(middle - 0.4 * row)) width=(short((to - from - 0.6).max(0.6))) height=(short(0.8 * row)) style=(colour(bar.colour)) { (tip) }
                }
                @let room = ((to - from - 2.0) / (1.1 * LETTER)) as usize;
                @if row >= 14.0 && room >= bar.label.chars().count().clamp(1, 5) {
                    text.label x=(short((from + to) / 2.0)) y=(middle + 4.0) { (shortened(&bar.label, room)) }
                }
            }
            @for (place, serif) in self.window.iter().zip([4, -4]) {
                @if let Some(place) = place.map(x).filter(|&place| place <= RIGHT) {
                    path.bracket d=(format!("M{place} 2h{serif}M{place} 2V{}h{serif}", height - 2.0)) {}
                }
            }
        };
        (lane, height)
    }
}

impl Gantt {
    pub(crate) fn draw(&self) -> Markup {
        let names = self.lanes.iter().map(|lane| lane.name.chars().count().min(LONGEST_NAME));
        let left = 36f64.max(16.0 + LETTER * names.max().unwrap_or(0) as f64);
        let end = if self.end > 0.0 { self.end } else { 1.0 };
        let x = |time: f64| (10.0 * (left + (RIGHT - left) * time / end)).round() / 10.0;
        let has_tips = self.lanes.iter().map(|lane| lane.bars.len()).sum::<usize>() <= MOST_TIPS;
        let mut bottom = 0.0;
        let lanes = Vec::from_iter(self.lanes.iter().map(|lane| {
            let (drawn, height) = lane.draw(&x, has_tips);
            bottom += height;
            (drawn, bottom - height)
        }));
        let round = ticks([0.0, end]).map(|(place, label)| (place * end, label));
        let places = if self.ticks.is_empty() { round.collect() } else { self.ticks.clone() };
        html! {
            figure.wide {
                figcaption { (self.title) }
                div.scroll tabindex="0" {
                    svg.gantt viewBox=(format!("0 -18 {WIDTH} {}", bottom + 54.0)) role="img" aria-label=(self.title) {
                        @for (time, label) in &places {
                            line.rule x1=(x(*time)) x2=(x(*time)) y1="0" y2=(bottom) {}
                            @for y in [-6.0, bottom + 15.0] { text x=(x(*time)) y=(y) text-anchor="middle" { (label) } }
                        }
                        @for (lane, top) in lanes { g transform=(format!("translate(0 {top})")) { (lane) } }
                        text x=((left + RIGHT) / 2.0) y=(bottom + 32.0) text-anchor="middle" { (self.axis) }
                    }
                }
                div.key { @for (name, at) in &self.key { span style=(colour(*at)) { i {} (name) } } }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}
