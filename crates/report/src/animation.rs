//! Things that move on a plane, as SVG that animates itself with no script.

use std::fmt::Write;

use maud::{Markup, html};

use crate::blocks::colour;

/// The longer side of the picture, in its own units, which are whole numbers.
const SIDE: f64 = 2000.0;

/// Things of one kind.
#[derive(Debug, Clone)]
pub struct Troupe {
    /// Its name in the key.
    pub name: String,
    /// Its place in the palette.
    pub colour: usize,
    /// The width of each, in thousandths of the picture.
    pub size: f64,
    /// In each frame, each one's position and heading, with `y` downwards. About 16 bytes each.
    pub frames: Vec<Vec<[[f32; 2]; 2]>>,
}

/// A disc that stays where it is.
#[derive(Debug, Clone)]
pub struct Disc {
    /// Its name in the key, which discs of one kind share.
    pub name: String,
    /// Its place in the palette. Beyond that it is grey.
    pub colour: usize,
    /// Its centre.
    pub centre: [f32; 2],
    /// Its radius.
    pub radius: f32,
}

/// Frames that blend into each other, in a loop. Readers who ask for less motion see the last.
#[derive(Debug, Clone, Default)]
pub struct Animation {
    /// Its heading.
    pub title: String,
    /// The width and height of the stage, whose corner is the origin.
    pub stage: [f32; 2],
    /// When each frame is shown, in seconds from 0. One frame makes a still picture.
    pub times: Vec<f64>,
    /// What stays.
    pub discs: Vec<Disc>,
    /// What moves.
    pub troupes: Vec<Troupe>,
    /// A line below it.
    pub note: String,
}

impl Animation {
    pub(crate) fn draw(&self) -> Markup {
        /// How long the last frame stays.
        const PAUSE: f64 = 1.0;
        let scale = SIDE / f64::from(self.stage[0].max(self.stage[1]));
        let whole = |length: f32| (f64::from(length) * scale).round() as i64;
        let [width, height] = self.stage.map(whole);
        let path = |troupe: &Troupe, frame: &Vec<[[f32; 2]; 2]>| {
            let mut path = String::new();
            for [[x, y], heading] in frame {
                let [across, down] =
                    heading.map(|own| (f64::from(own) * -4.0 * troupe.size).round() as i64);
                let _ = write!(path, "M{} {}l{across} {down}", whole(*x), whole(*y));
            }
            path
        };
        let seconds = self.times.last().unwrap_or(&0.0) + PAUSE;
        let moments =
            self.times.iter().chain([&seconds]).map(|time| format!("{:.4}", time / seconds));
        let moments = moments.collect::<Vec<_>>().join(";");
        let mut key = Vec::from_iter(self.troupes.iter().map(|own| (&own.name, own.colour)));
        key.extend(self.discs.iter().map(|own| (&own.name, own.colour)));
        key.dedup();
        html! {
            figure.wide {
                figcaption { (self.title) }
                svg viewBox=(format!("-40 -40 {} {}", width + 80, height + 80)) role="img" aria-label=(self.title) style="max-height:720px" {
                    rect.box width=(width) height=(height) style="--colour:var(--quiet)" {}
                    @for disc in &self.discs {
                        circle cx=(whole(disc.centre[0])) cy=(whole(disc.centre[1])) r=(whole(disc.radius)) opacity="0.3" style=(colour(disc.colour)) {}
                    }
                    @for troupe in &self.troupes {
                        @let last = troupe.frames.last();
                        @let style = format!("{};stroke-width:{};stroke-linecap:round", colour(troupe.colour), 2.0 * troupe.size);
                        @let moves = self.times.len() > 1;
                        path.line.still[moves] d=[last.map(|own| path(troupe, own))] style=(style) {}
                        @if moves {
                            @let frames = Vec::from_iter(troupe.frames.iter().chain(last).map(|own| path(troupe, own)));
                            path.line.moving d=[frames.first()] style=(style) {
                                animate attributeName="d" dur=(format!("{seconds:.2}s")) repeatCount="indefinite" keyTimes=(moments) values=(frames.join(";")) {}
                            }
                        }
                    }
                }
                div.key { @for (name, at) in key { span style=(colour(at)) { i {} (name) } } }
                @if !self.note.is_empty() { small { (self.note) } }
            }
        }
    }
}
