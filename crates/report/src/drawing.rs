//! Lines on a plane, such as a map and a route.

use std::fmt::Write;

use maud::{Markup, html};

use crate::{blocks::colour, chart::shortened};

/// The longer side of the picture, in its own units.
const SIDE: f64 = 1000.0;
const MARGIN: f64 = 24.0;

/// How a layer is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ink {
    /// Strips of the plane that are so wide, and end square.
    Strips(f64),
    /// Lines that are so many thousandths of the picture wide.
    Pen(f64),
}

/// Lines of one kind.
#[derive(Debug, Clone)]
pub struct Layer {
    /// Its name in the key.
    pub name: String,
    /// Its place in the palette. Beyond that it is grey.
    pub colour: usize,
    /// From 0 to 1.
    pub opacity: f64,
    /// How it is drawn.
    pub ink: Ink,
    /// The points of each line, with `y` downwards.
    pub lines: Vec<Vec<[f64; 2]>>,
}

/// Layers, from the lowest up.
#[derive(Debug, Clone, Default)]
pub struct Drawing {
    /// Its heading.
    pub title: String,
    /// Two opposite corners of what is shown.
    pub frame: [[f64; 2]; 2],
    /// What is drawn.
    pub layers: Vec<Layer>,
    /// Named points.
    pub pins: Vec<(String, [f64; 2])>,
    /// A line below it.
    pub note: String,
}

impl Drawing {
    pub(crate) fn draw(&self) -> Markup {
        let [low, high] = self.frame;
        let scale = SIDE / (high[0] - low[0]).max(high[1] - low[1]).max(1e-9);
        let place = |point: [f64; 2]| [0, 1].map(|axis| MARGIN + (point[axis] - low[axis]) * scale);
        let [width, height] = place(high).map(|own| own + MARGIN);
        let path = |layer: &Layer| {
            let mut path = String::new();
            for (at, &point) in layer.lines.iter().flat_map(|own| own.iter().enumerate()) {
                let [x, y] = place(point);
                let _ = write!(path, "{}{x:.1} {y:.1}", if at == 0 { 'M' } else { 'L' });
            }
            path
        };
        let style = |layer: &Layer| {
            let ink = match layer.ink {
                Ink::Strips(width) => format!("stroke-width:{:.2}", width * scale + 0.1),
                Ink::Pen(width) => format!("stroke-width:{width};stroke-linecap:round"),
            };
            format!("{};opacity:{};{ink}", colour(layer.colour), layer.opacity)
        };
        let drawn = || self.layers.iter().filter(|own| !own.lines.is_empty());
        html! {
            figure.wide {
                figcaption { (self.title) }
                svg viewBox=(format!("0 0 {width:.0} {height:.0}")) role="img" aria-label=(self.title) style="max-height:780px" {
                    @for layer in drawn() { path.line d=(path(layer)) style=(style(layer)) {} }
                    @for (name, [x, y]) in self.pins.iter().map(|own| (&own.0, place(own.1))) {
                        @let (shift, anchor) = if x > 0.6 * width { (-11.0, "end") } else { (11.0, "start") };
                        circle cx=(format!("{x:.1}")) cy=(format!("{y:.1}")) r="6" style="--colour:var(--ink)" {}
                        text.name x=(format!("{:.1}", x + shift)) y=(format!("{:.1}", y - 7.0)) text-anchor=(anchor) style="font-size:17px" { (shortened(name, 30)) }
                    }
                }
                div.key { @for layer in drawn() { span style=(colour(layer.colour)) { i {} (layer.name) } } }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}
