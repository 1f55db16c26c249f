//! The format of Sun and Luo's study of in-memory subgraph matching.

use gumption_core::{
    Error, Result, Run,
    words::{excerpt, line_at},
};

use super::Draft;
use crate::{Builder, builder::check_now_and_then};

/// The lines that are neither blank nor comments.
pub(super) fn content(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

pub(super) fn read(text: &str, file: &str, run: &Run) -> Result<Draft> {
    let fault = |place: &str, cause: String| {
        let line = line_at(text, place.as_ptr().addr() - text.as_ptr().addr());
        Error::Input(format!("{file}:{line}: {cause}"))
    };
    let mut lines = content(text);
    let mut last = lines.next().unwrap_or(text);
    let declared: [usize; 2] = header(last).ok_or_else(|| {
        fault(last, format!("expected `t VERTICES EDGES`, but found {:?}", excerpt(last)))
    })?;
    let (mut builder, mut found, mut words) = (Builder::default(), [0; 2], vec![]);
    for (index, line) in lines.enumerate() {
        check_now_and_then(index, run)?;
        words.clear();
        words.extend(line.split_whitespace());
        add(&words, &mut builder, &mut found).map_err(|cause| fault(line, cause))?;
        last = line;
    }
    if found != declared {
        let ([vertices, edges], [own_vertices, own_edges]) = (declared, found);
        let cause = format!(
            "the first line declares {vertices} vertices and {edges} edges, but there are \
             {own_vertices} and {own_edges}\n\
             help: the file may have been cut short; if not, correct the first line"
        );
        return Err(fault(last, cause));
    }
    Ok(Draft { builder, has_vertex_labels: true, ..Draft::default() })
}

fn header(line: &str) -> Option<[usize; 2]> {
    let ["t", vertices, edges] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    Some([vertices.parse().ok()?, edges.parse().ok()?])
}

fn add(
    words: &[&str],
    builder: &mut Builder,
    [vertices, edges]: &mut [usize; 2],
) -> Result<(), String> {
    match *words {
        ["v", name, label] | ["v", name, label, _] => {
            let vertex = builder.vertex(name);
            if (vertex as usize) < *vertices {
                return Err(format!("the vertex `{}` is declared twice", excerpt(name)));
            }
            builder.label(vertex, label);
            *vertices += 1;
        }
        ["e", source, target] | ["e", source, target, _] => {
            let known = |name| {
                builder
                    .find(name)
                    .ok_or_else(|| format!("no `v` line above declares `{}`", excerpt(name)))
            };
            builder.edge(known(source)?, known(target)?, words.get(3).unwrap_or(&""));
            *edges += 1;
        }
        ["t", ..] => {
            return Err("a second graph begins here\nhelp: save each in its own file".into());
        }
        _ => {
            let found = excerpt(&words.join(" "));
            return Err(format!("expected `v ID LABEL` or `e ID ID`, but found {found:?}"));
        }
    }
    Ok(())
}
