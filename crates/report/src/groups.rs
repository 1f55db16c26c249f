//! Pictures of groups: as dots on a plane, and as a dendrogram.

use maud::{Markup, html};

use crate::{
    blocks::{COLOURS, colour},
    chart::{LETTER, shortened},
    scale::Scale,
};

/// Colours repeat, because names tell the groups apart. One with no colour is grey.
fn paint(at: Option<usize>) -> String {
    colour(at.map_or(COLOURS, |at| at % COLOURS))
}

fn tenths(place: f64) -> f64 {
    (place * 10.0).round() / 10.0
}

/// Some dots of one colour, with a name among them.
#[derive(Debug, Clone)]
pub struct Group {
    /// Its name; may be empty.
    pub name: String,
    /// Its place in the palette. Without one it is grey and nameless.
    pub colour: Option<usize>,
    /// Each dot's place across and up.
    pub points: Vec<[f64; 2]>,
}

/// Groups of dots on two axes that have no units.
#[derive(Debug, Clone)]
pub struct Scatter {
    /// Its heading.
    pub title: String,
    /// The names of the axis across and of the one up.
    pub axes: [String; 2],
    /// What is drawn, from the back to the front.
    pub groups: Vec<Group>,
    /// A line below it.
    pub note: String,
}

impl Scatter {
    pub(crate) fn draw(&self) -> Markup {
        let (left, right, bottom) = (22.0, 716.0, 420.0);
        let [across, up] = [0, 1].map(|axis| {
            Scale::around(
                self.groups.iter().flat_map(|own| own.points.iter().map(move |point| point[axis])),
                false,
            )
        });
        let place = |point: [f64; 2]| {
            [
                left + across.place(point[0]) * (right - left),
                bottom - up.place(point[1]) * (bottom - 2.0),
            ]
            .map(tenths)
        };
        let mut names: Vec<([f64; 2], &Group)> = Vec::new();
        for group in self.groups.iter().filter(|own| own.colour.is_some() && !own.points.is_empty())
        {
            let [x, y] = place([0, 1].map(|axis| {
                let mut values: Vec<f64> = group.points.iter().map(|point| point[axis]).collect();
                *values.select_nth_unstable_by(group.points.len() / 2, f64::total_cmp).1
            }));
            let width = 1.1 * LETTER * group.name.chars().count() as f64;
            let x = x.clamp(left + width / 2.0, (right - width / 2.0).max(left + width / 2.0));
            let is_clear = |y: &f64| {
                (12.0..bottom).contains(y)
                    && names
                        .iter()
                        .all(|own| (own.0[0] - x).abs() > width || (own.0[1] - y).abs() > 12.0)
            };
            let heights = [-6.0, 15.0, -19.0, 28.0].map(|shift| y + shift);
            names.extend(heights.into_iter().find(is_clear).map(|y| ([x, y], group)));
        }
        html! {
            figure.double {
                figcaption { (self.title) }
                svg viewBox="0 0 720 440" role="img" aria-label=(self.title) {
                    path.rule fill="none" d=(format!("M{left} 2V{bottom}H{right}")) {}
                    text x=((left + right) / 2.0) y=(bottom + 15.0) text-anchor="middle" { (self.axes[0]) }
                    text transform=(format!("translate(12 {}) rotate(-90)", bottom / 2.0)) text-anchor="middle" { (self.axes[1]) }
                    @for group in &self.groups {
                        @let is_alone = group.points.len() == 1 && group.colour.is_some();
                        g style=(paint(group.colour)) fill-opacity=(if is_alone { 1.0 } else { 0.55 }) {
                            @for [x, y] in group.points.iter().map(|&own| place(own)) { circle cx=(x) cy=(y) r=(if is_alone { 4.0 } else { 2.4 }) {} }
                        }
                    }
                    @for ([x, y], group) in names { text.name x=(x) y=(y) text-anchor="middle" { (group.name) } }
                }
                small { (self.note) }
            }
        }
    }
}

/// A fork of a dendrogram, or one of its ends.
#[derive(Debug, Clone)]
pub struct Branch {
    /// Where its parts join.
    pub height: f64,
    /// Its place in the palette. Without one it is grey.
    pub colour: Option<usize>,
    /// What it joins; none at an end.
    pub parts: Vec<Branch>,
    /// What is written below an end.
    pub label: String,
}

/// A dendrogram.
#[derive(Debug, Clone)]
pub struct Tree {
    /// Its heading.
    pub title: String,
    /// Its highest fork.
    pub root: Branch,
    /// A line below it.
    pub note: String,
}

impl Branch {
    fn ends(&self) -> usize {
        self.parts.iter().map(Self::ends).sum::<usize>().max(1)
    }

    fn lowest_fork(&self) -> f64 {
        self.parts.iter().map(|part| part.lowest_fork().min(self.height)).fold(f64::MAX, f64::min)
    }

    /// Draws it from `left`, with `step` for each end, and returns where its stem stands.
    fn draw(&self, left: f64, step: f64, y: &dyn Fn(f64) -> f64, out: &mut Vec<Markup>) -> f64 {
        if self.parts.is_empty() {
            let turn = format!(
                "translate({:.1} {:.1}) rotate(-90)",
                left + step / 2.0 + 4.0,
                y(0.0) + 5.0
            );
            out.push(
                html! { text transform=(turn) text-anchor="end" { (shortened(&self.label, 13)) } },
            );
            return tenths(left + step / 2.0);
        }
        let lefts = self.parts.iter().scan(left, |next, part| {
            Some(std::mem::replace(next, *next + step * part.ends() as f64))
        });
        let stems: Vec<f64> = self
            .parts
            .iter()
            .zip(lefts)
            .map(|(part, left)| part.draw(left, step, y, out))
            .collect();
        let middle = tenths(stems.iter().sum::<f64>() / stems.len() as f64);
        for (part, stem) in self.parts.iter().zip(stems) {
            let elbow = format!("M{stem} {}V{}H{middle}", y(part.height), y(self.height));
            out.push(html! { path.line style=(paint(part.colour)) d=(elbow) {} });
        }
        middle
    }
}

impl Tree {
    pub(crate) fn draw(&self) -> Markup {
        let (left, right, bottom) = (56.0, 1090.0, 250.0);
        // In many dimensions all the forks are high, and stems from zero would squeeze them together.
        let lowest = self.root.lowest_fork().min(self.root.height);
        let floor = (lowest - 0.15 * (self.root.height - lowest)).max(0.0);
        let up = Scale::around([floor, self.root.height].into_iter(), false);
        let y = |height: f64| tenths(bottom - up.place(height.max(floor)) * bottom);
        let mut branches = Vec::new();
        self.root.draw(left, (right - left) / self.root.ends() as f64, &y, &mut branches);
        html! {
            figure.wide {
                figcaption { (self.title) }
                svg viewBox="0 0 1100 325" role="img" aria-label=(self.title) {
                    @for (value, label) in up.ticks() {
                        line.rule x1=(left) x2=(right) y1=(y(value)) y2=(y(value)) {}
                        text x=(left - 5.0) y=(y(value) + 4.0) text-anchor="end" { (label) }
                    }
                    text transform=(format!("translate(11 {}) rotate(-90)", bottom / 2.0)) text-anchor="middle" { "distance" }
                    @for branch in branches { (branch) }
                }
                small { (self.note) }
            }
        }
    }
}
