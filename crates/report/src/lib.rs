//! Self-contained HTML pages of tables and charts: no script, no network, and all text escaped.
//!
//! ```
//! use gumption_report::{Block, Chart, Mark, Page, Series};
//!
//! let line = Series::new("growth", Mark::Line, vec![[0.0, 1.0], [1.0, 3.0]]);
//! let mut page = Page::new("Cress");
//! page.section("Height", "Measured daily.", vec![Block::Chart(Chart::new("By day", "day", "cm", vec![line]))]);
//! assert!(page.document().contains("<svg"));
//! ```

mod animation;
mod blocks;
mod chart;
mod diagram;
mod drawing;
mod gallery;
mod gantt;
mod groups;
mod layers;
mod scale;
mod surface;
mod timeline;

pub use animation::{Animation, Disc, Troupe};
pub use blocks::{Bars, Block, Grid, Table};
pub use chart::{Chart, Mark, Series};
pub use diagram::{Card, CardRow, Diagram};
pub use drawing::{Drawing, Ink, Layer};
pub use gallery::Gallery;
pub use gantt::{Bar, Gantt, Lane};
pub use groups::{Branch, Group, Scatter, Tree};
use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use surface::Surface;
pub use timeline::{Timeline, Track};

/// A title and some sections.
#[derive(Debug, Clone)]
pub struct Page {
    title: String,
    sections: Vec<Markup>,
}

impl Page {
    /// A page with nothing on it yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), sections: Vec::new() }
    }

    /// Adds a section, unless it has no blocks. Its heading and introduction may be empty.
    pub fn section(&mut self, heading: &str, introduction: &str, blocks: Vec<Block>) {
        self.sections.extend((!blocks.is_empty()).then(|| {
            html! {
                section {
                    @if !heading.is_empty() { h2 { (heading) } }
                    @if !introduction.is_empty() { p.about { (introduction) } }
                    div.blocks { @for block in &blocks { (block.draw()) } }
                }
            }
        }));
    }

    /// The page as one element whose styles touch nothing outside it, for a notebook.
    pub fn fragment(&self) -> String {
        let page = html! {
            div.gumption {
                style { (PreEscaped(include_str!("page.css"))) }
                main { h1 { (self.title) } @for section in &self.sections { (section) } }
            }
        };
        page.into_string()
    }

    /// The page as a file.
    pub fn document(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                    link rel="icon" href="data:,";
                    title { (self.title) }
                }
                body style="margin: 0" { (PreEscaped(self.fragment())) }
            }
        };
        page.into_string()
    }
}
