//! What a section is made of.

use gumption_core::words::figure;
use maud::{Markup, html};

use crate::{
    Animation, Chart, Diagram, Drawing, Gallery, Gantt, Scatter, Surface, Timeline, Tree,
    chart::{LETTER, shortened},
};

pub(crate) const COLOURS: usize = 10;

/// The style for the series at a place. Those beyond the palette are grey.
pub(crate) fn colour(at: usize) -> String {
    if at < COLOURS { format!("--colour:var(--c{at})") } else { "--colour:var(--quiet)".into() }
}

/// One thing on a page. Charts, bars and grids stand side by side where there is room.
#[derive(Debug, Clone)]
pub enum Block {
    /// A paragraph.
    Text(String),
    /// One that stands out.
    Warning(String),
    /// Headline figures: each one's name, value and remark.
    Facts(Vec<[String; 3]>),
    /// Rows of text.
    Table(Table),
    /// Lines and dots.
    Chart(Chart),
    /// Labelled lengths.
    Bars(Bars),
    /// Shaded cells.
    Grid(Grid),
    /// Boxes and arrows.
    Diagram(Diagram),
    /// A function of two numbers.
    Surface(Surface),
    /// Pictures.
    Gallery(Gallery),
    /// Groups of dots.
    Scatter(Scatter),
    /// A dendrogram.
    Tree(Tree),
    /// Pictures and states through time.
    Timeline(Timeline),
    /// Tasks through time.
    Gantt(Gantt),
    /// Lines on a plane.
    Drawing(Drawing),
    /// Things that move on a plane.
    Animation(Animation),
}

/// Rows of text under a header.
#[derive(Debug, Clone, Default)]
pub struct Table {
    /// The names of the columns.
    pub header: Vec<String>,
    /// The rows, which may be shorter than the header.
    pub rows: Vec<Vec<String>>,
    /// The columns that hold figures, and align to the right.
    pub figures: Vec<usize>,
    /// The columns whose text may wrap.
    pub prose: Vec<usize>,
    /// The rows in bold.
    pub strong: Vec<usize>,
    /// How far each row's first cell is indented; may be empty.
    pub depths: Vec<usize>,
}

/// Labelled lengths, which may be negative.
#[derive(Debug, Clone, Default)]
pub struct Bars {
    /// Its heading.
    pub title: String,
    /// Each label and length.
    pub bars: Vec<(String, f64)>,
    /// A line below it.
    pub note: String,
    /// Whether it takes the page's whole width.
    pub is_wide: bool,
}

/// Cells that are the darker, the further their values are from zero.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    /// Its heading.
    pub title: String,
    /// The names of the axis across and of the one down.
    pub axes: [String; 2],
    /// The labels along each.
    pub labels: [Vec<String>; 2],
    /// Row after row, each cell's value and its text, which is shown if it fits.
    pub cells: Vec<(f64, String)>,
    /// A line below it.
    pub note: String,
}

impl Block {
    pub(crate) fn draw(&self) -> Markup {
        match self {
            Self::Text(text) => html! { p.wide { (text) } },
            Self::Warning(text) => html! { p.wide.warning { (text) } },
            Self::Facts(facts) => html! {
                div.wide.facts { @for [name, value, remark] in facts { div { small { (name.replace('_', " ")) } b { (value) } small { (remark) } } } }
            },
            Self::Table(table) => table.draw(),
            Self::Chart(chart) => chart.draw(),
            Self::Bars(bars) => bars.draw(),
            Self::Grid(grid) => grid.draw(),
            Self::Diagram(diagram) => diagram.draw(),
            Self::Drawing(drawing) => drawing.draw(),
            Self::Animation(animation) => animation.draw(),
            Self::Surface(surface) => surface.draw(),
            Self::Gallery(gallery) => gallery.draw(),
            Self::Scatter(scatter) => scatter.draw(),
            Self::Tree(tree) => tree.draw(),
            Self::Timeline(timeline) => timeline.draw(),
            Self::Gantt(gantt) => gantt.draw(),
        }
    }
}

impl Table {
    fn draw(&self) -> Markup {
        let indent = |row: usize, column: usize| {
            let depth = self.depths.get(row).filter(|&&depth| column == 0 && depth > 0)?;
            Some(format!("padding-left:{}px", 10 + 16 * depth))
        };
        html! {
            div.wide.scroll tabindex="0" { table {
                tr { @for (at, name) in self.header.iter().enumerate() { th.figure[self.figures.contains(&at)] { (name) } } }
                @for (row, cells) in self.rows.iter().enumerate() {
                    tr.strong[self.strong.contains(&row)] {
                        @for at in 0..self.header.len() {
                            td.figure[self.figures.contains(&at)].prose[self.prose.contains(&at)] style=[indent(row, at)] {
                                (cells.get(at).map_or("", String::as_str))
                            }
                        }
                    }
                }
            } }
        }
    }
}

impl Bars {
    fn draw(&self) -> Markup {
        let [low, high] =
            self.bars.iter().fold([0f64; 2], |[low, high], bar| [low.min(bar.1), high.max(bar.1)]);
        let percent = |length: f64| 100.0 * length / (high - low).max(f64::MIN_POSITIVE);
        let style = |value: f64| {
            let (start, length) = (percent(value.min(0.0) - low), percent(value.abs()));
            format!(
                "{};margin-left:{start:.1}%;width:{length:.1}%",
                colour(usize::from(value < 0.0))
            )
        };
        let are_counts = self.bars.iter().all(|own| own.1.fract() == 0.0 && own.1.abs() < 1e12);
        let shown = |value: f64| if are_counts { value.to_string() } else { figure(value) };
        html! {
            figure.wide[self.is_wide] {
                figcaption { (self.title) }
                div.bars { @for (label, value) in &self.bars { span { (shortened(label, 80)) } div { i style=(style(*value)) {} } span.figure { (shown(*value)) } } }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}

impl Grid {
    fn draw(&self) -> Markup {
        const WIDTH: f64 = 340.0;
        const LONGEST_LABEL: usize = 13;
        /// More cells than this are too small to point at.
        const MOST_TIPS: usize = 700;
        let room = |labels: &[String]| {
            LETTER
                * labels.iter().map(|own| own.chars().count().min(LONGEST_LABEL)).max().unwrap_or(0)
                    as f64
        };
        let ([across, down], left) = (&self.labels, 24.0 + room(&self.labels[1]));
        let width = (WIDTH - 4.0 - left) / across.len() as f64;
        let height = (width.min(200.0 / down.len() as f64)).clamp(6.0, 60.0);
        let (bottom, is_turned) = (height * down.len() as f64, room(across) > width);
        let whole = bottom + if is_turned { 26.0 + room(across) } else { 36.0 };
        let furthest =
            self.cells.iter().fold(f64::MIN_POSITIVE, |most, cell| cell.0.abs().max(most));
        let middle = |at: usize, size: f64| (at as f64 + 0.5) * size;
        let every = |size: f64| (11.0 / size).ceil() as usize;
        html! {
            figure {
                figcaption { (self.title) }
                svg viewBox=(format!("0 -6 {WIDTH} {:.0}", whole + 6.0)) role="img" aria-label=(self.title) {
                    @for (at, (value, text)) in self.cells.iter().enumerate() {
                        @let (row, column) = (at / across.len(), at % across.len());
                        @if *value != 0.0 {
                            rect x=(format!("{:.1}", left + column as f64 * width)) y=(format!("{:.1}", row as f64 * height))
                                width=(format!("{width:.1}")) height=(format!("{height:.1}"))
                                style=(colour(usize::from(*value < 0.0))) opacity=(format!("{:.2}", 0.04 + 0.56 * value.abs() / furthest)) {
                                @if self.cells.len() <= MOST_TIPS { title { (down[row]) ", " (across[column]) ": " (text) } }
                            }
                        }
                        @if LETTER * text.chars().count() as f64 <= width && height >= 12.0 {
                            text x=(left + middle(column, width)) y=(middle(row, height) + 4.0) text-anchor="middle" style="fill:var(--ink)" { (text) }
                        }
                    }
                    @for (row, label) in down.iter().enumerate().step_by(every(height)) {
                        text x=(left - 5.0) y=(middle(row, height) + 4.0) text-anchor="end" { (shortened(label, LONGEST_LABEL)) }
                    }
                    @for (column, label) in across.iter().enumerate().step_by(every(width)) {
                        @let x = left + middle(column, width);
                        @if is_turned {
                            text transform=(format!("translate({:.1} {:.1}) rotate(-90)", x + 4.0, bottom + 5.0)) text-anchor="end" { (shortened(label, LONGEST_LABEL)) }
                        } @else {
                            text x=(x) y=(bottom + 15.0) text-anchor="middle" { (shortened(label, LONGEST_LABEL)) }
                        }
                    }
                    text x=((left + WIDTH) / 2.0) y=(whole - 5.0) text-anchor="middle" { (shortened(&self.axes[0], 36)) }
                    text transform=(format!("translate(11 {:.1}) rotate(-90)", (bottom / 2.0).max(70.0))) text-anchor="middle" { (shortened(&self.axes[1], 22)) }
                }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}
