//! Cities from files, and the report of a tour.

use std::{path::Path, time::Duration};

use gumption_core::{
    Error, Result, Run, Status, ensure,
    words::{choices, excerpt, listed, number},
};
use gumption_read::{ReadOptions, Source};
use gumption_report::{Block, Chart, Drawing, Ink, Layer, Mark, Page, Series};
use gumption_table::{Column, Table, default_name};
pub use gumption_tours::{Cities, GENERAL, Options, Tour, solve, write_tour};
use gumption_tours::{is_tsplib, read_tsplib};

use super::Method;
use crate::{edges::EdgeFile, files};

/// The most time that a search takes when nothing else limits it.
pub const USUAL_TIME: Duration = Duration::from_secs(60);
const LATITUDE: [&str; 2] = ["lat", "latitude"];
const LONGITUDE: [&str; 4] = ["lon", "lng", "long", "longitude"];
const NUMBERING: [&str; 8] = ["id", "index", "node", "city", "no", "number", "unnamed", "stop"];
/// With at most so many cities, all are named in the picture.
const MOST_PINS: usize = 40;

/// A problem as a file gave it.
#[derive(Debug, Clone)]
pub struct Atlas {
    /// What it is called.
    pub name: String,
    /// The distances.
    pub cities: Cities,
    /// What each city is called, if the file says.
    pub labels: Vec<String>,
    /// How the file was taken.
    pub notes: Vec<String>,
}

/// Reads TSPLIB, or a table with a row for each point. `columns` may name its coordinates.
pub fn read(
    path: impl AsRef<Path>,
    columns: &[String],
    options: &ReadOptions,
    run: &Run,
) -> Result<Atlas> {
    let (path, file) = (path.as_ref(), files::name_of(path.as_ref()));
    let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    let text = EdgeFile::new(path, options, run)?.text()?;
    if let Some(text) = text.as_deref().filter(|own| is_tsplib(own)) {
        ensure!(columns.is_empty(), Usage, "{file} is TSPLIB, which has no columns to choose");
        let (cities, own) = read_tsplib(text).map_err(|cause| files::placed(path, cause))?;
        return Ok(Atlas {
            name: own.unwrap_or(name),
            cities,
            labels: Vec::new(),
            notes: Vec::new(),
        });
    }
    let loaded = match &text {
        Some(text) => gumption_read::read(Source::stream(&file, text.as_bytes()), options, run)?,
        None => files::read_table(path, options, run)?,
    };
    let mut atlas =
        from_table(name, &loaded.table, columns).map_err(|cause| files::placed(path, cause))?;
    atlas.notes.extend(loaded.notes.iter().map(ToString::to_string));
    Ok(atlas)
}

fn is_called(column: &Column, words: &[&str]) -> bool {
    column
        .name
        .to_lowercase()
        .split(|own: char| !own.is_alphabetic())
        .any(|own| words.contains(&own))
}

/// The columns that are named like coordinates, or else the only two that hold numbers.
fn coordinates(table: &Table) -> Result<Vec<&Column>> {
    let all = table.columns();
    let called = |words: &[&str]| Vec::from_iter(all.iter().filter(|own| is_called(own, words)));
    let named = [&[&LATITUDE[..], &LONGITUDE][..], &[&["x"], &["y"], &["z"]], &[&["x"], &["y"]]];
    if let Some(axes) = named.iter().find(|axes| axes.iter().all(|own| called(own).len() == 1)) {
        return Ok(axes.iter().flat_map(|own| called(own)).collect());
    }
    let mut found = Vec::from_iter(
        all.iter().filter(|own| own.values.to_numbers().is_some() && !is_called(own, &NUMBERING)),
    );
    let counts = |own: &Column| {
        own.values
            .to_numbers()
            .is_some_and(|own| own.windows(2).all(|pair| pair[1] == pair[0] + 1.0))
    };
    if found.len() == 3 && found[0].name == default_name(0) && counts(found[0]) {
        found.remove(0);
    }
    let names = listed(all.iter().map(|own| format!("`{}`", own.name)));
    ensure!(
        found.len() == 2,
        Input,
        "it is not clear which of {names} are the coordinates\nhelp: call them x and y, or lat and lon, or name them with --columns"
    );
    Ok(found)
}

/// The points of a table. They are on the Earth if its columns are named like latitude and longitude.
pub fn from_table(name: String, table: &Table, columns: &[String]) -> Result<Atlas> {
    let names = Vec::from_iter(table.columns().iter().map(|own| &*own.name));
    let named = |own: &String| {
        table.column(own).ok_or_else(|| {
            Error::Input(format!("there is no column `{own}`\n{}", choices(own, &names)))
        })
    };
    let mut axes = if columns.is_empty() {
        coordinates(table)?
    } else {
        columns.iter().map(named).collect::<Result<_>>()?
    };
    ensure!((2..=3).contains(&axes.len()), Usage, "a point has two or three coordinates");
    axes.sort_by_key(|own| !is_called(own, &LATITUDE));
    let mut points = vec![[0.0; 3]; table.rows()];
    for (axis, column) in axes.iter().enumerate() {
        let wrong = || Error::Input(format!("`{}` does not hold plain numbers", column.name));
        for (row, &x) in column.values.to_numbers().ok_or_else(wrong)?.iter().enumerate() {
            ensure!(x.is_finite(), Input, "row {} has no number under `{}`", row + 1, column.name);
            points[row][axis] = x;
        }
    }
    let from = listed(axes.iter().map(|own| format!("`{}`", own.name)));
    let (cities, note) = match is_called(axes[0], &LATITUDE) && is_called(axes[1], &LONGITUDE) {
        true => (
            Cities::on_earth(&Vec::from_iter(points.iter().map(|&[a, b, _]| [a, b])))?,
            "kilometres on the Earth",
        ),
        false => (Cities::from_points(points)?, "straight lines"),
    };
    let mut others =
        table.columns().iter().filter(|own| !axes.iter().any(|axis| axis.name == own.name));
    let naming = others.clone().find(|own| is_called(own, &["name", "label"]));
    let naming = naming.or_else(|| {
        others.find(|own| own.values.to_numbers().is_none() || is_called(own, &NUMBERING))
    });
    let labels = naming.map_or_else(Vec::new, |own| own.written(number));
    Ok(Atlas { name, cities, labels, notes: vec![format!("distances are {note}, from {from}")] })
}

/// A tour by each method in an equal share of the time, the best first; and why any method gave none.
pub fn compare(
    cities: &Cities,
    options: &Options,
    run: &Run,
    progress: &(dyn Fn(f64) + Sync),
) -> (Vec<Tour>, Vec<String>) {
    let methods = [&[Method::Auto][..], &GENERAL].concat();
    let (mut found, mut notes) = (Vec::new(), Vec::new());
    for (done, &method) in methods.iter().enumerate() {
        let is_unpolished = options.is_unpolished && method != Method::Auto;
        let options = Options { method: Some(method), is_unpolished, ..*options };
        match solve(cities, &options, &run.share(1.0 / (methods.len() - done) as f64), progress) {
            Ok(tour) => found.push(tour),
            Err(cause) => notes.push(format!("{method}: {cause}")),
        }
    }
    let is_unproved = |own: &Tour| own.status != Status::Optimal;
    found.sort_by(|a, b| is_unproved(a).cmp(&is_unproved(b)).then(a.length.total_cmp(&b.length)));
    (found, notes)
}

impl Atlas {
    /// What a city is called: its label, or its number from 1.
    pub fn label(&self, city: u32) -> String {
        self.labels.get(city as usize).cloned().unwrap_or_else(|| (city + 1).to_string())
    }

    /// A page that draws the first of some tours, and the course of each.
    pub fn page(&self, tours: &[Tour]) -> Page {
        let mut page = Page::new(format!("A tour of {}", self.name));
        let Some(tour) = tours.first() else { return page };
        let facts = [
            ("length", number(tour.length)),
            ("status", tour.status.to_string()),
            ("cities", tour.order.len().to_string()),
            ("method", tour.method.clone()),
        ];
        let mut blocks = vec![Block::Facts(
            facts.map(|(name, value)| [name.into(), value, String::new()]).into(),
        )];
        blocks.extend(self.drawing(tour).map(Block::Drawing));
        let curves = tours.iter().filter(|own| own.curve.len() > 1);
        let series = Vec::from_iter(
            curves.map(|own| Series::new(&own.method, Mark::Line, own.curve.clone())),
        );
        if !series.is_empty() {
            let chart = Chart::new("The shortest so far", "seconds", "length", series);
            blocks.push(Block::Chart(Chart { is_logarithmic: [true, false], ..chart }));
        }
        page.section("", "", blocks);
        page
    }

    fn drawing(&self, Tour { order, .. }: &Tour) -> Option<Drawing> {
        let at = |&city: &u32| self.cities.places.get(city as usize).map(|&[x, y]| [x, -y]);
        let way: Vec<_> = order.iter().chain(order.first()).map(at).collect::<Option<_>>()?;
        let corner = |pick: fn(f64, f64) -> f64| {
            way.iter().fold(way[0], |a, b| [pick(a[0], b[0]), pick(a[1], b[1])])
        };
        let width = (40.0 / (order.len() as f64).sqrt()).clamp(0.4, 3.0);
        let layer = |name: &str, colour, width, lines| Layer {
            name: name.into(),
            colour,
            opacity: 1.0,
            ink: Ink::Pen(width),
            lines,
        };
        let mut layers = vec![layer("tour", 0, width, vec![way.clone()])];
        layers.extend((MOST_PINS + 1..=5000).contains(&order.len()).then(|| {
            layer("cities", 1, 2.8 * width, way.iter().map(|&own| vec![own; 2]).collect())
        }));
        let named =
            order.iter().zip(&way).take(if order.len() <= MOST_PINS { MOST_PINS } else { 1 });
        Some(Drawing {
            title: String::new(),
            frame: [corner(f64::min), corner(f64::max)],
            layers,
            pins: named.map(|(&city, &place)| (excerpt(&self.label(city)), place)).collect(),
            note: String::new(),
        })
    }
}
