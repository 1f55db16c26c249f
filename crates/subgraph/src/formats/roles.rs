//! What each column is for, as told by the names alone. Files and frames share these rules.

use gumption_core::{Error, Result, ensure};

use super::{
    Reading, absent,
    columns::{Columns, plain},
};

const ENDS: [[&str; 2]; 12] = [
    ["source", "target"],
    ["source", "destination"],
    ["from", "to"],
    ["src", "dst"],
    ["src", "dest"],
    ["start", "end"],
    ["subject", "object"],
    ["parent", "child"],
    ["node1", "node2"],
    ["fromnodeid", "tonodeid"],
    ["sourceid", "targetid"],
    LETTERS,
];
/// These are as usual for vertices as for columns.
pub(super) const LETTERS: [&str; 2] = ["u", "v"];
/// How the names of the columns of each end may begin.
const BEGINNINGS: [&[&str]; 2] = [&["source", "src", "from"], &["target", "dest", "dst", "to"]];
pub(super) const IDS: [&str; 5] = ["id", "vertex", "node", "nodeid", "name"];

/// Whether these are usual names for the start and the end of an edge.
pub(super) fn are_ends(names: [&str; 2]) -> bool {
    ENDS.iter().any(|pair| names.map(plain) == *pair)
}

/// The places of the columns of a table of edges.
#[derive(Debug, Clone, PartialEq)]
pub struct EdgeColumns {
    /// The source and the target.
    pub ends: [usize; 2],
    /// The edge's label.
    pub label: Option<usize>,
    /// The labels of the source and the target.
    pub end_labels: [Option<usize>; 2],
    /// Which columns were taken for the ends, if that was a guess.
    pub note: Option<String>,
}

impl Reading {
    /// What the columns of a table of edges are for. Errors name `file`.
    pub fn edge_columns(&self, file: &str, names: &[String]) -> Result<EdgeColumns> {
        of_edges(&mut Columns::named(file, names), self)
    }

    /// The places of the vertices and of their labels in a table of vertices.
    pub fn vertex_columns(&self, file: &str, names: &[String]) -> Result<(usize, Option<usize>)> {
        let (id, label) = of_vertices(&mut Columns::named(file, names), self)?;
        if let Some(name) = self.vertex_label.as_ref().filter(|_| label.is_none()) {
            return Err(Error::Input(absent(file, name, "vertices", names)));
        }
        Ok((id, label))
    }
}

/// The names for the ends that were given, or are usual, if the columns have them.
pub(super) fn known_ends<'a>(columns: &Columns, reading: &'a Reading) -> Option<[&'a str; 2]> {
    let told = reading.ends.as_ref().map(|ends| ends.each_ref().map(String::as_str));
    told.into_iter().chain(ENDS).find(|pair| pair.iter().all(|own| columns.has_head(own)))
}

/// Which end a name such as `dest_node` or `FromCity` speaks of.
fn side_of(name: &str) -> Option<usize> {
    let begins = |word: &&str| {
        let rest = name.split_at_checked(word.len()).filter(|own| own.0.eq_ignore_ascii_case(word));
        let is_shouted = !name.contains(char::is_lowercase);
        let goes_on = |letter: char| letter.is_lowercase() || is_shouted && letter.is_alphabetic();
        rest.is_some_and(|own| {
            !own.1.starts_with(goes_on) || plain(name).starts_with("destination")
        })
    };
    BEGINNINGS.iter().position(|words| words.iter().any(begins))
}

/// The ends of a table that has no usual pair of names.
fn guess_ends(columns: &mut Columns, reading: &Reading) -> Result<[Option<usize>; 2]> {
    let is_label = |name: &str| plain(name).ends_with(&plain(reading.vertex_label()));
    let free = columns.unused();
    let named = [0, 1].map(|side| {
        Vec::from_iter(free.iter().filter(|own| side_of(own) == Some(side) && !is_label(own)))
    });
    if let [[source], [target]] = named.each_ref().map(Vec::as_slice) {
        return Ok([source, target].map(|name| columns.take(name)));
    }
    let is_misplaced =
        |side: usize| named[side].first().is_some_and(|&own| free.get(side) != Some(own));
    let others = free.iter().filter(|own| plain(own) != plain(reading.edge_label())).count();
    let begins_with_id = others > 2 && ["id", "index", "key"].contains(&&*plain(&free[0]));
    ensure!(
        !is_misplaced(0) && !is_misplaced(1) && !begins_with_id,
        Input,
        "{}: it is not clear which of `{}` are the ends of an edge\nhelp: call them `source` and `target`{}",
        columns.file,
        free.join("`, `"),
        if reading.is_pattern { "" } else { ", or use --source and --target" }
    );
    Ok([columns.take_next(), columns.take_next()])
}

pub(super) fn of_edges(columns: &mut Columns, reading: &Reading) -> Result<EdgeColumns> {
    let file = columns.file;
    if let Some(name) = reading.ends.iter().flatten().find(|name| !columns.has_head(name)) {
        ensure!(reading.is_pattern, Input, "{}", absent(file, name, "edges", &columns.names));
    }
    let known = known_ends(columns, reading).filter(|_| columns.has_header());
    let ends = match known {
        Some(pair) => pair.map(|name| columns.take(name)),
        None => guess_ends(columns, reading)?,
    };
    let [Some(source), Some(target)] = ends else { return Err(too_few(file)) };
    let (ends, label) = ([source, target], columns.take(reading.edge_label()));
    if label.is_none() {
        reading.allow_unlabelled_edges(file, &columns.unused())?;
    }
    let end_labels =
        ends.map(|end| columns.take(&format!("{} {}", columns.names[end], reading.vertex_label())));
    let note =
        (known.is_none() && columns.has_header() && !columns.unused().is_empty()).then(|| {
            let [source, target] = ends.map(|end| &columns.names[end]);
            format!("{file}: the edges are taken to lead from `{source}` to `{target}`")
        });
    Ok(EdgeColumns { ends, label, end_labels, note })
}

pub(super) fn too_few(file: &str) -> Error {
    Error::Input(format!("{file}: a table of edges needs a column for each end"))
}

pub(super) fn of_vertices(
    columns: &mut Columns,
    reading: &Reading,
) -> Result<(usize, Option<usize>)> {
    ensure!(!columns.names.is_empty(), Input, "{}: there are no columns", columns.file);
    let mut label = columns.take(reading.vertex_label());
    let id = IDS.iter().find_map(|id| columns.take(id)).or_else(|| columns.take_next()).or(label);
    if label.is_none() && reading.vertex_label.is_none() && columns.unused().len() == 1 {
        label = columns.take_next();
    }
    Ok((id.unwrap_or(0), label))
}
