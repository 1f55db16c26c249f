//! Moving AI's maps and scenarios, and the DIMACS challenge's graphs, coordinates and queries.

use gumption_core::{Error, Result, Run, check_memory, words::excerpt};

use crate::{Grid, Map, Network, Query, Terrain};

/// A node's name, and its `x` and `y`.
type Placed<'a> = (&'a str, [f64; 2]);

const OPEN: &str = ".GS";
const BLOCKED: &str = "@OTW#";

/// Each line that is not blank, with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(str::trim)).filter(|own| !own.1.is_empty())
}

/// The same without DIMACS comments.
fn records(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text).filter(|own| own.1.split_ascii_whitespace().next() != Some("c"))
}

fn expected(file: &str, (number, line): (usize, &str), wanted: &str) -> Error {
    Error::Input(format!("{file}:{number}: expected {wanted}, but found `{}`", excerpt(line)))
}

/// The words of a line, if there are just so many.
fn words<const COUNT: usize>(line: &str) -> Option<[&str; COUNT]> {
    let mut words = line.split_ascii_whitespace();
    let found = [(); COUNT].map(|()| words.next().unwrap_or_default());
    (!found[COUNT - 1].is_empty() && words.next().is_none()).then_some(found)
}

/// Whether a text begins like a grid.
pub fn is_grid(text: &str) -> bool {
    let is_row = |line: &str| {
        line.contains('.') && line.chars().all(|own| OPEN.contains(own) || BLOCKED.contains(own))
    };
    lines(text).take(3).any(|own| matches!(words(own.1), Some(["type", "octile"])) || is_row(own.1))
}

/// Whether a text begins like a DIMACS graph.
pub fn is_dimacs(text: &str) -> bool {
    records(text).next().is_some_and(|own| matches!(words(own.1), Some(["p", "sp", _, _])))
}

impl Grid {
    /// Reads a Moving AI map, or just its rows. `.`, `G` and `S` are open; `@`, `O`, `T`, `W` and `#` are not.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let (mut size, mut is_open, mut rows) = ([None; 2], Vec::new(), 0);
        for record @ (number, line) in lines(text) {
            match words(line) {
                _ if rows == 0 && line == "map" => {}
                Some(["type", "octile"]) if rows == 0 => {}
                Some([side @ ("width" | "height"), count]) if rows == 0 => {
                    let count = count
                        .parse::<usize>()
                        .map_err(|_| expected(file, record, "a number of cells"))?;
                    size[usize::from(side == "height")] = Some(count);
                }
                _ if !line.chars().all(|own| OPEN.contains(own) || BLOCKED.contains(own)) => {
                    return Err(expected(
                        file,
                        record,
                        &format!("a row of open cells ({OPEN}) and blocked ones ({BLOCKED})"),
                    ));
                }
                _ if *size[0].get_or_insert(line.len()) != line.len() => {
                    let (found, width) = (line.len(), size[0].unwrap_or(0));
                    return Err(Error::Input(format!(
                        "{file}:{number}: this row has {found} cells, and the width is {width}"
                    )));
                }
                _ => {
                    is_open.extend(line.bytes().map(|own| OPEN.as_bytes().contains(&own)));
                    rows += 1;
                }
            }
        }
        match size {
            [Some(width), height] if rows > 0 && height.is_none_or(|own| own == rows) => {
                Self::new(width, &is_open)
            }
            [_, Some(height)] => Err(Error::Input(format!(
                "{file}: the height is {height}, and there are {rows} rows"
            ))),
            _ => Err(Error::Input(format!("{file}: there are no rows"))),
        }
    }
}

impl Network {
    /// Reads a DIMACS graph: `p sp NODES ARCS`, and then lines `a FROM TO LENGTH`.
    pub fn parse(file: &str, text: &str, run: &Run) -> Result<Self> {
        let mut records = records(text);
        let first = records.next().unwrap_or((1, ""));
        let counts = words(first.1).and_then(|[p, sp, nodes, arcs]| {
            ([p, sp] == ["p", "sp"])
                .then_some((nodes.parse::<u32>().ok()?, arcs.parse::<usize>().ok()?))
        });
        let (nodes, count) = counts.ok_or_else(|| expected(file, first, "`p sp NODES ARCS`"))?;
        check_memory(file, f64::from(nodes) * 100.0)?;
        let (node, mut arcs) = (
            |word: &str| word.parse::<u32>().ok()?.checked_sub(1).filter(|&own| own < nodes),
            Vec::new(),
        );
        for record in records {
            if run.is_over_at(arcs.len()) {
                return Err(Error::Stopped);
            }
            let arc =
                words(record.1).filter(|own| own[0] == "a").and_then(|[_, from, to, length]| {
                    Some((
                        node(from)?,
                        node(to)?,
                        length.parse().ok().filter(|own| (0.0..f64::INFINITY).contains(own))?,
                    ))
                });
            let wanted = || {
                format!(
                    "`a FROM TO LENGTH`, with nodes from 1 to {nodes} and a length of at least 0"
                )
            };
            arcs.push(arc.ok_or_else(|| expected(file, record, &wanted()))?);
        }
        if arcs.len() != count {
            return Err(Error::Input(format!(
                "{file}:{}: this promises {count} arcs, and there are {}",
                first.0,
                arcs.len()
            )));
        }
        Self::numbered(nodes as usize, &arcs)
    }

    /// Reads DIMACS coordinates, `v NODE X Y`, if a text has them.
    pub fn parse_positions<'a>(file: &str, text: &'a str) -> Option<Result<Vec<Placed<'a>>>> {
        let mut records = records(text);
        records.next().filter(|own| own.1.starts_with("p aux"))?;
        let position = |line| {
            words(line).and_then(|[_, node, x, y]| Some((node, [x.parse().ok()?, y.parse().ok()?])))
        };
        Some(
            records
                .map(|own| position(own.1).ok_or_else(|| expected(file, own, "`v NODE X Y`")))
                .collect(),
        )
    }
}

/// A query from a file, with the length that the file gives it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scenario {
    /// The start and the goal.
    pub query: Query,
    /// The length of a shortest route, if the file has it.
    pub expected: Option<f64>,
}

impl Map {
    /// Reads a Moving AI scenario or DIMACS queries (`q FROM TO`), if a text is one of those.
    pub fn parse_scenarios(&self, file: &str, text: &str) -> Option<Result<Vec<Scenario>>> {
        let mut records = records(text);
        let is_dimacs = match records.next()?.1 {
            first if matches!(words(first), Some(["version", _])) => false,
            first => first.starts_with("p aux").then_some(true)?,
        };
        let scenario = |record: (usize, &str)| {
            let place = |name: &str| {
                self.place(name)
                    .map_err(|cause| Error::Input(format!("{file}:{}: {cause}", record.0)))
            };
            match (&Vec::from_iter(record.1.split_ascii_whitespace())[..], self.terrain()) {
                (["q", from, to], _) if is_dimacs => Ok(Scenario {
                    query: Query { from: place(from)?, to: place(to)? },
                    expected: None,
                }),
                (_, _) if is_dimacs => Err(expected(file, record, "`q FROM TO`")),
                ([_, _, .., width, height, x, y, to_x, to_y, length], Terrain::Grid(grid))
                    if length.parse::<f64>().is_ok() =>
                {
                    let size = grid.size().map(|own| own.to_string());
                    if size != [*width, *height] {
                        let cause = format!(
                            "this is for a map of {width} by {height}, and the map is {}",
                            size.join(" by ")
                        );
                        return Err(Error::Input(format!("{file}:{}: {cause}", record.0)));
                    }
                    let query = Query {
                        from: place(&format!("{x},{y}"))?,
                        to: place(&format!("{to_x},{to_y}"))?,
                    };
                    Ok(Scenario { query, expected: length.parse().ok() })
                }
                _ => Err(expected(
                    file,
                    record,
                    "a grid's scenario: bucket, map, width, height, start x and y, goal x and y, length",
                )),
            }
        };
        Some(records.map(scenario).collect())
    }
}
