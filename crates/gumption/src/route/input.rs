//! Maps and coordinates from files.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gumption_core::{
    Error, Result, Run, ensure,
    words::{choices, excerpt, listed},
};
use gumption_read::{ReadOptions, type_column};
use gumption_route::{Grid, Map, Network, is_dimacs, is_grid};
use gumption_subgraph::{EdgeRows, Reading, Sheet};
use gumption_table::{Column, Table};

use crate::edges::EdgeFile;

/// Words that mark a column as the length of each edge.
const LENGTHS: [&str; 16] = [
    "weight", "cost", "length", "distance", "dist", "km", "miles", "metres", "meters", "time",
    "minutes", "seconds", "hours", "duration", "price", "fare",
];

/// Words that mark a column of numbers as something else.
const NO_LENGTHS: [&str; 9] =
    ["id", "osmid", "key", "unnamed", "oneway", "lanes", "speed", "maxspeed", "capacity"];

/// How to read a table of edges.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// By default a column `oneway` says, or else edges go both ways unless one is given in each direction.
    pub directed: Option<bool>,
    /// The columns of the ends. By default `source` and `target` or their like, or the first two.
    pub ends: Option<[String; 2]>,
    /// The column of lengths.
    pub weight: Option<String>,
    /// Where the nodes are drawn: a DIMACS `.co` file, or a table of nodes with `x` and `y`.
    pub coordinates: Option<PathBuf>,
    /// How tables are written.
    pub tables: ReadOptions,
}

/// A table with a row for each edge.
struct Pairs {
    file: String,
    table: Table,
    layout: EdgeRows,
}

impl Pairs {
    fn new(file: &mut EdgeFile, text: Option<String>, reading: Reading) -> Result<Self> {
        let (text, lost) = text.map(|own| file.tidied(own)).transpose()?.unzip();
        ensure!(
            lost.flatten().is_none(),
            Input,
            "{}: attributes in braces are not read\nhelp: save the graph with write_weighted_edgelist",
            file.name
        );
        let table = file.table(text.as_deref())?;
        let layout = reading.edge_rows(Sheet { table: &table, name: &file.name })?;
        Ok(Self { file: file.name.clone(), table, layout })
    }

    /// The cells of a column, none of which may be empty.
    fn names(&self, at: usize) -> Result<Vec<String>> {
        let cells = self.table.columns()[at].values.to_levels();
        let name = |&row: &u32| match cells.get(row as usize).unwrap_or_default().trim() {
            "" => Err(Error::Input(format!(
                "{}: row {} has nothing under `{}`",
                self.file,
                row + 1,
                self.layout.names[at]
            ))),
            name => Ok(name.to_owned()),
        };
        self.layout.rows.iter().map(name).collect()
    }

    /// A column as numbers, in whatever way the file writes them.
    fn numbers(&self, at: usize, options: &ReadOptions) -> Result<Vec<f64>> {
        let (name, cells) = (&self.layout.names[at], self.names(at)?);
        let column = type_column(name, Column::texts(name, &cells).values, None, options)?.0;
        let plain = || cells.iter().map(|own| own.parse().unwrap_or(f64::NAN)).collect();
        let numbers: Vec<f64> = column.values.to_numbers().map_or_else(plain, Into::into);
        match numbers.iter().position(|own| !(0.0..f64::INFINITY).contains(own)) {
            None => Ok(numbers),
            Some(at) => Err(Error::Input(format!(
                "{}: row {} has `{}` under `{name}`, where a number of at least 0 is needed, with the same unit in every row",
                self.file,
                self.layout.rows[at] + 1,
                excerpt(&cells[at])
            ))),
        }
    }

    /// The column that is named, or looks like a length, or else the only one of numbers.
    fn length_column(&self, settings: &Settings) -> Result<Option<usize>> {
        let (names, file) = (&self.layout.names, &self.file);
        let others = Vec::from_iter(
            (0..names.len())
                .filter(|own| !self.layout.ends.contains(own) && !names[*own].is_empty()),
        );
        if let Some(wanted) = &settings.weight {
            let help = choices(wanted, &Vec::from_iter(others.iter().map(|&own| &*names[own])));
            let found = others.into_iter().find(|&own| names[own].eq_ignore_ascii_case(wanted));
            return found.map(Some).ok_or_else(|| {
                Error::Input(format!("{file}: there is no column `{wanted}`\n{help}"))
            });
        }
        let has_word = |own: usize, words: &[&str]| {
            names[own]
                .to_lowercase()
                .split(|own: char| !own.is_alphabetic())
                .any(|own| words.contains(&own))
        };
        let mut fitting =
            Vec::from_iter(others.iter().copied().filter(|&own| has_word(own, &LENGTHS)));
        if fitting.is_empty() {
            let has_digits = |own: usize| {
                let cells = self.table.columns()[own].values.to_levels();
                let is_figure = |cell: &str| {
                    cell.trim()
                        .trim_start_matches(['-', '.'])
                        .starts_with(|own: char| own.is_ascii_digit())
                };
                2 * self
                    .layout
                    .rows
                    .iter()
                    .filter(|&&row| cells.get(row as usize).is_some_and(is_figure))
                    .count()
                    > self.layout.rows.len()
            };
            fitting.extend(
                others.into_iter().filter(|&own| !has_word(own, &NO_LENGTHS) && has_digits(own)),
            );
        }
        let all = listed(fitting.iter().map(|&own| format!("`{}`", names[own])));
        ensure!(
            fitting.len() < 2,
            Input,
            "{file}: the length could be in any of {all}\nhelp: choose one with --weight"
        );
        Ok(fitting.pop())
    }

    fn network(&self, settings: &Settings, notes: &mut Vec<String>) -> Result<Network> {
        let ([sources, targets], column) =
            (self.layout.ends.map(|own| self.names(own)), self.length_column(settings)?);
        let (sources, targets) = (sources?, targets?);
        ensure!(!sources.is_empty(), Input, "{}: there are no edges", self.file);
        let lengths = column.map_or_else(
            || Ok(vec![1.0; sources.len()]),
            |own| self.numbers(own, &settings.tables),
        )?;
        let ends = || sources.iter().zip(&targets).map(|(from, to)| [&**from, &**to]);
        let signs = self
            .layout
            .names
            .iter()
            .position(|own| own.replace([' ', '_', '-'], "").eq_ignore_ascii_case("oneway"));
        let ways = match (settings.directed, signs) {
            (Some(directed), _) => vec![[true, !directed]; sources.len()],
            (None, Some(at)) => self.ways(at)?,
            (None, None) => {
                let all = HashSet::from_iter(ends());
                let twice = ends().find(|&[from, to]| from != to && all.contains(&[to, from]));
                notes.push(twice.map_or("each edge is taken to go both ways; see --directed".into(), |[from, to]| {
                    format!("`{from}` and `{to}` have an edge in each direction, so every edge is taken as one-way; see --undirected")
                }));
                vec![[true, twice.is_none()]; sources.len()]
            }
        };
        notes.extend(self.layout.note.clone());
        notes.extend(settings.weight.is_none().then(|| match column {
            Some(own) => format!("lengths are from `{}`", self.layout.names[own]),
            None => "no column has lengths, so each edge counts as 1".into(),
        }));
        let arcs =
            ends().zip(lengths).zip(ways).flat_map(|(([from, to], length), [there, back])| {
                [there.then_some(([from, to], length)), back.then_some(([to, from], length))]
            });
        Network::named(arcs.flatten(), true)
    }

    /// Whether each edge goes forwards and backwards, by a column like OpenStreetMap's `oneway`.
    fn ways(&self, at: usize) -> Result<Vec<[bool; 2]>> {
        let cells = self.table.columns()[at].values.to_levels();
        let way = |&row: &u32| match &*cells
            .get(row as usize)
            .unwrap_or_default()
            .trim()
            .to_lowercase()
        {
            "yes" | "y" | "true" | "t" | "1" => Ok([true, false]),
            "no" | "n" | "false" | "f" | "0" | "" => Ok([true, true]),
            "-1" | "reverse" => Ok([false, true]),
            other => Err(Error::Input(format!(
                "{}: row {} has `{}` under `{}`, where yes, no or -1 is needed",
                self.file,
                row + 1,
                excerpt(other),
                self.layout.names[at]
            ))),
        };
        self.layout.rows.iter().map(way).collect()
    }
}

/// Reads a Moving AI grid, a DIMACS graph or a table of edges, with notes on how it was taken.
pub fn read(path: impl AsRef<Path>, settings: &Settings, run: &Run) -> Result<(Map, Vec<String>)> {
    let mut file = EdgeFile::new(path.as_ref(), &settings.tables, run)?;
    let (name, is_plain) = (
        file.name.clone(),
        settings.ends.is_none() && settings.weight.is_none() && settings.directed.is_none(),
    );
    let mut network = match file.text()? {
        Some(text) if is_grid(&text) => {
            ensure!(
                is_plain && settings.coordinates.is_none(),
                Usage,
                "{name} is a grid, which has no columns, directions or coordinates"
            );
            return Ok((Grid::parse(&name, &text)?.into(), Vec::new()));
        }
        Some(text) if is_dimacs(&text) => {
            ensure!(
                is_plain,
                Usage,
                "{name} is a DIMACS graph, which has no columns and whose arcs are one-way"
            );
            Network::parse(&name, &text, run)?
        }
        text => {
            let is_other = text.as_deref().is_some_and(|own| file.format(own).is_some());
            ensure!(
                !is_other,
                Input,
                "{name}: routes are not found in this format\nhelp: save the graph as a table of edges"
            );
            let reading = Reading {
                ends: settings.ends.clone(),
                header: settings.tables.header,
                ..Reading::default()
            };
            Pairs::new(&mut file, text, reading)?.network(settings, &mut file.notes)?
        }
    };
    network.positions =
        settings.coordinates.as_ref().map(|own| positions(own, &network, run)).transpose()?;
    Ok((network.into(), file.notes))
}

/// NaN for nodes that the file leaves out.
fn positions(path: &Path, network: &Network, run: &Run) -> Result<Vec<[f64; 2]>> {
    let mut file = EdgeFile::new(path, &ReadOptions::default(), run)?;
    let (text, mut positions) = (file.text()?, vec![[f64::NAN; 2]; network.nodes()]);
    let mut put = |name: &str, at| {
        network.node(name.trim()).into_iter().for_each(|own| positions[own as usize] = at)
    };
    if let Some(found) = text.as_deref().and_then(|own| Network::parse_positions(&file.name, own)) {
        found?.into_iter().for_each(|(name, at)| put(name, at));
    } else {
        let table = file.table(text.as_deref())?;
        let cells = Vec::from_iter(table.columns().iter().map(|own| own.values.to_levels()));
        let head = |at: usize| {
            [cells[at].get(0).unwrap_or_default(), &table.columns()[at].name]
                .map(|own| own.trim().to_lowercase())
        };
        let find = |names: &[&str]| {
            (0..cells.len()).find(|&at| head(at).iter().any(|own| names.contains(&&**own)))
        };
        let (plane, globe) = (
            find(&["x"]).zip(find(&["y"])),
            find(&["lon", "lng", "long", "longitude"]).zip(find(&["lat", "latitude"])),
        );
        let (x, y) = plane.or(globe).ok_or_else(|| {
            Error::Input(format!(
                "{}: coordinates need the columns x and y, or lon and lat",
                file.name
            ))
        })?;
        let id = find(&["id", "node", "name"]).unwrap_or(0);
        let number = |at: usize, row| {
            cells[at]
                .get(row)
                .and_then(|own| own.trim().replace(',', ".").parse().ok())
                .unwrap_or(f64::NAN)
        };
        let middle =
            (0..table.rows()).map(|row| number(y, row)).find(|own| own.is_finite()).unwrap_or(0.0);
        let narrowing = if plane.is_some() { 1.0 } else { middle.to_radians().cos() };
        (0..table.rows()).for_each(|row| {
            put(
                cells[id].get(row).unwrap_or_default(),
                [number(x, row) * narrowing, number(y, row)],
            )
        });
    }
    ensure!(
        positions.iter().any(|own| own[0].is_finite()),
        Input,
        "{}: none of its nodes is in the graph",
        file.name
    );
    Ok(positions)
}
