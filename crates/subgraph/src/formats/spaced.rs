//! Lists of edges with spaces between their cells, whose other marks would mislead a reader of tables.

use gumption_core::{Result, ensure};

use super::lines::content;

fn is_marked(line: &str) -> bool {
    line.bytes().any(|own| matches!(own, b',' | b'{'))
}

/// A line's cells with tabs between them, less NetworkX's attributes in braces. There are none
/// unless the line is two names and then only numbers.
fn tabbed(line: &str) -> Option<String> {
    let bare = line.split_once('{').filter(|_| line.ends_with('}')).map_or(line, |own| own.0);
    let gap = if bare.contains('\t') { '\t' } else { ' ' };
    let cells = Vec::from_iter(bare.split(gap).filter(|own| !own.is_empty()));
    let (names, numbers) = cells.split_at_checked(2)?;
    let is_edge = names.iter().all(|own| !own.contains([',', ';', '"', '|']))
        && numbers.iter().all(|own| own.replacen(',', ".", 1).parse::<f64>().is_ok());
    is_edge.then(|| cells.join("\t").replace(',', "."))
}

/// The text without KONECT's `%` lines, attributes in braces or decimal commas; and a note if
/// attributes were lost. Errors name `file`.
pub fn tidy_edge_list(mut text: String, file: &str) -> Result<(String, Option<String>)> {
    ensure!(
        !text.starts_with("%%MatrixMarket") && !text.starts_with("% bip"),
        Input,
        "{file}: Matrix Market files and KONECT's bipartite graphs are not read\n\
         help: save a row for each edge, with a name of its own for each vertex"
    );
    let remarks = Vec::from_iter(
        text.split_inclusive('\n').take_while(|own| own.starts_with('%')).map(str::len),
    );
    // Blank lines keep the numbers of the others.
    text.replace_range(..remarks.iter().sum::<usize>(), &"\n".repeat(remarks.len()));
    if !content(&text).any(is_marked) {
        return Ok((text, None));
    }
    let is_worded = |line: &&str| !is_marked(line) && tabbed(line).is_none();
    let mut lines = content(&text).peekable();
    let header =
        lines.next_if(is_worded).map(|own| Vec::from_iter(own.split_whitespace()).join("\t"));
    let rows: Option<Vec<_>> = header.map(Some).into_iter().chain(lines.map(tabbed)).collect();
    let note =
        text.contains("{'").then(|| format!("{file}: the attributes in braces are not read"));
    Ok(match rows {
        Some(rows) => (rows.join("\n"), note),
        None => (text, None),
    })
}
