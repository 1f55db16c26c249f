//! TSPLIB's files, as in Reinelt's "TSPLIB 95": symmetric problems in, and tours out.

use std::collections::HashMap;

use gumption_core::{Error, Result, ensure, words::excerpt};

use crate::{
    Cities,
    cities::{MOST_CITIES, Metric},
};

const FIRST_WORDS: [&str; 5] = ["NAME", "TYPE", "COMMENT", "DIMENSION", "EDGE_WEIGHT_TYPE"];

/// The keyword of a line, in capitals, and what follows it.
fn entry(line: &str) -> (String, &str) {
    let end = line.find(|own: char| own == ':' || own.is_whitespace()).unwrap_or(line.len());
    (line[..end].to_uppercase(), line[end..].trim_start_matches([':', ' ', '\t']).trim())
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let numbered = (1..).zip(text.trim_start_matches('\u{feff}').split(ending).map(str::trim));
    numbered.filter(|own| !own.1.is_empty() && !own.1.starts_with('#'))
}

/// Whether a text begins as a TSPLIB file does.
pub fn is_tsplib(text: &str) -> bool {
    let is_entry = |line: &str| FIRST_WORDS.contains(&&*entry(line).0) && line.contains(':');
    lines(text).take(8).any(|(_, line)| is_entry(line) || entry(line).0.ends_with("_SECTION"))
}

/// Each line's number, and the numbers on it.
type Rows = Vec<(usize, Vec<f64>)>;

/// Reads a problem, and gives its name too.
pub fn read_tsplib(text: &str) -> Result<(Cities, Option<String>)> {
    let (mut entries, mut sections) = (HashMap::new(), Vec::<(String, Rows)>::new());
    for (number, line) in lines(text) {
        let (key, mut rest) = entry(line);
        match &*key {
            "EOF" => break,
            _ if key.ends_with("_SECTION") => sections.push((key, Rows::new())),
            _ if line.starts_with(char::is_alphabetic) => {
                entries.insert(key, rest);
                continue;
            }
            _ => rest = line,
        }
        let parse = |word: &str| {
            let value = word.parse().ok().filter(|own: &f64| own.is_finite());
            value.ok_or_else(|| {
                Error::Input(format!("line {number}: `{}` is not a number", excerpt(word)))
            })
        };
        let row: Vec<f64> = rest.split_whitespace().map(parse).collect::<Result<_>>()?;
        let stray = || Error::Input(format!("line {number}: numbers come before any section"));
        sections.last_mut().ok_or_else(stray)?.1.extend((!row.is_empty()).then_some((number, row)));
    }
    let word = |key: &str| entries.get(key).map(|own| entry(own).0);
    let section = |key: &str| sections.iter().find(|own| own.0 == key).map(|own| &own.1);
    let missing = |key: &str| Error::Input(format!("there is no {key}"));
    let kind = word("TYPE").unwrap_or("TSP".into());
    ensure!(
        kind == "TSP",
        Input,
        "its TYPE is {}; only TSP, the symmetric problem, is solved",
        excerpt(&kind)
    );
    ensure!(section("FIXED_EDGES_SECTION").is_none(), Input, "fixed edges are not supported");
    let count = word("DIMENSION").ok_or_else(|| missing("DIMENSION"))?.parse().unwrap_or(0);
    ensure!(
        (1..=MOST_CITIES).contains(&count),
        Input,
        "DIMENSION must be a whole number from 1 to {MOST_CITIES}"
    );
    let rule = word("EDGE_WEIGHT_TYPE").ok_or_else(|| missing("EDGE_WEIGHT_TYPE"))?;
    let metric = match &*rule {
        "EUC_2D" | "EUC_3D" => Metric::Rounded,
        "MAN_2D" | "MAN_3D" => Metric::Manhattan,
        "MAX_2D" | "MAX_3D" => Metric::Maximum,
        "CEIL_2D" => Metric::Ceiling,
        "ATT" => Metric::Att,
        "GEO" => Metric::Geo,
        "EXPLICIT" => Metric::Explicit,
        other => {
            return Err(Error::Input(format!(
                "EDGE_WEIGHT_TYPE {} is not supported",
                excerpt(other)
            )));
        }
    };
    let (nodes, display) = (section("NODE_COORD_SECTION"), section("DISPLAY_DATA_SECTION"));
    let cities = if metric == Metric::Explicit {
        let format = word("EDGE_WEIGHT_FORMAT").ok_or_else(|| missing("EDGE_WEIGHT_FORMAT"))?;
        let rows = section("EDGE_WEIGHT_SECTION").ok_or_else(|| missing("EDGE_WEIGHT_SECTION"))?;
        let mut cities = Cities::from_matrix(count, matrix(rows, count, &format)?)?;
        let drawn = display.or(nodes).and_then(|own| points(own, count, 2).ok());
        cities.places = drawn.iter().flatten().map(|&[x, y, _]| [x, y]).collect();
        cities
    } else {
        let rows = nodes.ok_or_else(|| missing("NODE_COORD_SECTION"))?;
        Cities::new(metric, points(rows, count, if rule.ends_with("3D") { 3 } else { 2 })?)?
    };
    Ok((cities, entries.get("NAME").map(|own| own.to_string())))
}

fn points(rows: &Rows, count: usize, axes: usize) -> Result<Vec<[f64; 3]>> {
    ensure!(
        rows.len() == count,
        Input,
        "DIMENSION is {count}, but {} cities are listed",
        rows.len()
    );
    let first = f64::from(rows.iter().all(|own| own.1[0] != 0.0));
    let mut points = vec![None; count];
    for (line, row) in rows {
        ensure!(
            row.len() == axes + 1,
            Input,
            "line {line}: a city needs a number and {axes} coordinates"
        );
        let is_whole = row[0] >= first && row[0].fract() == 0.0;
        let slot =
            points.get_mut((row[0] - first) as usize).filter(|own| is_whole && own.is_none());
        let wrong = || {
            Error::Input(format!(
                "line {line}: city {} is repeated, or not from 1 to {count}",
                row[0]
            ))
        };
        *slot.ok_or_else(wrong)? = Some([row[1], row[2], row.get(3).copied().unwrap_or(0.0)]);
    }
    Ok(points.into_iter().flatten().collect())
}

fn matrix(rows: &Rows, count: usize, format: &str) -> Result<Vec<f64>> {
    // One triangle by columns is the other by rows.
    let columns: fn(usize, usize) -> std::ops::Range<usize> = match format {
        "FULL_MATRIX" => |_, count| 0..count,
        "UPPER_ROW" | "LOWER_COL" => |row, count| row + 1..count,
        "UPPER_DIAG_ROW" | "LOWER_DIAG_COL" => |row, count| row..count,
        "LOWER_ROW" | "UPPER_COL" => |row, _| 0..row,
        "LOWER_DIAG_ROW" | "UPPER_DIAG_COL" => |row, _| 0..row + 1,
        other => {
            return Err(Error::Input(format!(
                "EDGE_WEIGHT_FORMAT {} is not supported",
                excerpt(other)
            )));
        }
    };
    let given = Vec::from_iter(rows.iter().flat_map(|own| own.1.iter().copied()));
    let needed: usize = (0..count).map(|row| columns(row, count).len()).sum();
    ensure!(
        given.len() == needed,
        Input,
        "{format} needs {needed} distances for {count} cities, and there are {}",
        given.len()
    );
    if format == "FULL_MATRIX" {
        return Ok(given);
    }
    let mut matrix = vec![0.0; count * count];
    for ((a, b), own) in (0..count).flat_map(|a| columns(a, count).map(move |b| (a, b))).zip(given)
    {
        (matrix[a * count + b], matrix[b * count + a]) = (own, own);
    }
    Ok(matrix)
}

/// A tour as a TSPLIB file, which numbers the cities from 1.
pub fn write_tour(name: &str, order: &[u32], length: f64) -> String {
    let (name, count) = (excerpt(name), order.len());
    let cities: String = order.iter().map(|own| format!("{}\n", own + 1)).collect();
    format!(
        "NAME : {name}.tour\nCOMMENT : Length = {length}\nTYPE : TOUR\nDIMENSION : {count}\nTOUR_SECTION\n{cities}-1\nEOF"
    )
}
