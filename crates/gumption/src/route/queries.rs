//! Starts and goals from files.

use std::path::Path;

use gumption_core::{Error, Result, Run};
use gumption_read::ReadOptions;
use gumption_route::{Map, Query, Scenario, Terrain};
use gumption_table::default_name;

use crate::edges::EdgeFile;

/// The words in a header that tell of the start and of the goal; and of `x` and of `y`.
const ENDS: [&[&str]; 2] = [
    &["start", "from", "source", "origin", "src", "pickup", "s", "u", "sx", "sy"],
    &[
        "goal",
        "to",
        "target",
        "destination",
        "dest",
        "dst",
        "end",
        "dropoff",
        "g",
        "v",
        "gx",
        "gy",
        "tx",
        "ty",
    ],
];
const AXES: [&[&str]; 2] =
    [&["x", "col", "column", "sx", "gx", "tx"], &["y", "row", "sy", "gy", "ty"]];

/// Of some columns, that of the start and that of the goal: by their names, or in order if they are just two.
fn ends(heads: &[String], among: Vec<usize>) -> Option<[usize; 2]> {
    let named = ENDS.map(|words| {
        Vec::from_iter(among.iter().copied().filter(|&at| has_word(&heads[at], words)))
    });
    match (&named[0][..], &named[1][..], &among[..]) {
        (&[start], &[goal], _) if start != goal => Some([start, goal]),
        (starts, goals, &[first, second]) if starts == [second] || goals == [first] => {
            Some([second, first])
        }
        (.., &[start, goal]) => Some([start, goal]),
        _ => None,
    }
}

fn has_word(head: &str, words: &[&str]) -> bool {
    head.to_lowercase().split(|own: char| !own.is_alphabetic()).any(|own| words.contains(&own))
}

/// For the start and the goal, the columns whose cells make up its name.
fn columns(heads: Option<&[String]>, count: usize, is_grid: bool) -> Option<[Vec<usize>; 2]> {
    let Some(heads) = heads else {
        return match count {
            2 => Some([vec![0], vec![1]]),
            4 if is_grid => Some([vec![0, 1], vec![2, 3]]),
            _ => None,
        };
    };
    let axis = |words| {
        ends(heads, (0..count).filter(|&at| is_grid && has_word(&heads[at], words)).collect())
    };
    match AXES.map(axis) {
        [Some(x), Some(y)] => Some([0, 1].map(|end| vec![x[end], y[end]])),
        _ => ends(heads, (0..count).collect()).map(|own| own.map(|at| vec![at])),
    }
}

/// Reads a Moving AI scenario, DIMACS queries, or a table with a start and a goal in each row.
pub fn read_scenarios(path: impl AsRef<Path>, map: &Map, run: &Run) -> Result<Vec<Scenario>> {
    let mut file = EdgeFile::new(path.as_ref(), &ReadOptions::default(), run)?;
    let text = file.text()?;
    if let Some(found) = text.as_deref().and_then(|own| map.parse_scenarios(&file.name, own)) {
        return found;
    }
    let (table, is_grid) =
        (file.table(text.as_deref())?, matches!(map.terrain(), Terrain::Grid(_)));
    let cells = Vec::from_iter(table.columns().iter().map(|own| own.values.to_levels()));
    let cell = |at: usize, row: usize| cells[at].get(row).unwrap_or_default().trim();
    let (names, first) = (
        Vec::from_iter(table.columns().iter().map(|own| own.name.clone())),
        Vec::from_iter((0..cells.len()).map(|at| cell(at, 0).to_owned())),
    );
    // Unless the format names its columns, a first row with no place and no number does.
    let is_named = names.first().is_some_and(|own| *own != default_name(0));
    let is_header =
        !is_named && first.iter().all(|own| map.place(own).is_err() && own.parse::<f64>().is_err());
    let heads = if is_named { Some(&names[..]) } else { is_header.then_some(&first[..]) };
    let [starts, goals] = columns(heads, cells.len(), is_grid).ok_or_else(|| {
        let header = if is_grid { "start_x,start_y,goal_x,goal_y" } else { "start,goal" };
        Error::Input(format!("{}: it is not clear which columns hold the start and the goal\nhelp: name them `{header}`", file.name))
    })?;
    let scenario = |row: usize| {
        let place = |parts: &[usize]| {
            let name = Vec::from_iter(parts.iter().map(|&at| cell(at, row))).join(",");
            map.place(&name)
                .map_err(|cause| Error::Input(format!("{}: row {}: {cause}", file.name, row + 1)))
        };
        Ok(Scenario { query: Query { from: place(&starts)?, to: place(&goals)? }, expected: None })
    };
    (usize::from(is_header)..table.rows()).map(scenario).collect()
}
