//! A short cut for the commonest large file: two whole numbers on each line, as SNAP has them.
//!
//! It gives the same graph as the reader of tables, which takes over if anything else turns up.

use foldhash::HashMap;
use gumption_core::{Result, Run};

use super::{Draft, lines::content, roles::are_ends};
use crate::builder::check_now_and_then;

fn cells(line: &str) -> Option<[&str; 2]> {
    let gap = line.bytes().position(|byte| matches!(byte, b',' | b'\t' | b' '))?;
    Some([&line[..gap], line[gap + 1..].trim_ascii_start()])
}

/// Only a number in its one plain spelling, since `007` and `7` are different names.
fn number(cell: &str) -> Option<u64> {
    (cell == "0" || !cell.starts_with(['0', '+'])).then(|| cell.parse().ok())?
}

pub(super) fn read(text: &str, run: &Run) -> Result<Option<Draft>> {
    let (mut draft, mut known) = (Draft::default(), HashMap::default());
    let mut lines = content(text).peekable();
    lines.next_if(|line| cells(line).is_some_and(are_ends));
    for (index, line) in lines.enumerate() {
        check_now_and_then(index, run)?;
        let mut vertex =
            |cell| Some(*known.entry(number(cell)?).or_insert_with(|| draft.builder.vertex(cell)));
        match cells(line).map(|cells| cells.map(&mut vertex)) {
            Some([Some(source), Some(target)]) => draft.builder.edge(source, target, ""),
            _ => return Ok(None),
        }
    }
    Ok((!known.is_empty()).then_some(draft))
}
