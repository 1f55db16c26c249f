//! A plain undirected graph, and the DIMACS format for it.

use gumption_core::{
    Error, Result, Run, check_memory, ensure,
    words::{counted, excerpt, line_at},
};

const HEADER_HELP: &str = "help: the edges follow a line `p edge VERTICES EDGES`";

/// An undirected graph with vertices numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Graph {
    /// In rising order, without repeats.
    neighbours: Vec<Vec<u32>>,
    pub(super) loops: usize,
}

impl Graph {
    /// A graph with these edges. Repeats count once, and edges from a vertex to itself are ignored,
    /// as the published colourings of the DIMACS graphs do.
    pub fn new(vertices: usize, edges: impl IntoIterator<Item = [u32; 2]>) -> Result<Self> {
        check_memory("the graph", 160.0 * vertices as f64)?;
        let (mut neighbours, mut loops) = (vec![vec![]; vertices], vec![]);
        for [one, other] in edges {
            let last = one.max(other) as usize;
            ensure!(last < vertices, Input, "an edge names vertex {last} of only {vertices}");
            if one == other {
                loops.push(one);
            } else {
                neighbours[one as usize].push(other);
                neighbours[other as usize].push(one);
            }
        }
        for list in neighbours.iter_mut().chain([&mut loops]) {
            list.sort_unstable();
            list.dedup();
        }
        Ok(Self { neighbours, loops: loops.len() })
    }

    /// Reads a DIMACS `.col` file, whose vertices are numbered from 1. Errors give the name `file`.
    ///
    /// The header must count either the lines of edges or the distinct edges, so that a file that
    /// was cut short is never taken for an easier problem.
    pub fn parse(text: &str, file: &str, run: &Run) -> Result<Self> {
        let fault = |place: &str, cause: String| {
            let line = line_at(text, place.as_ptr().addr() - text.as_ptr().addr());
            Error::Input(format!("{file}:{line}: {cause}"))
        };
        // Lines with `n` give weights, which play no part.
        let mut lines = (text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim))
            .filter(|line| !line.is_empty() && !line.starts_with(['c', 'n']));
        let Some(first) = lines.next() else {
            return Err(fault(text, format!("the file holds no graph\n{HEADER_HELP}")));
        };
        let (vertices, declared) = header(first).map_err(|cause| fault(first, cause))?;
        let (mut edges, mut last) = (vec![], first);
        for line in lines {
            if edges.len() % 16_384 == 16_383 {
                run.check()?;
            }
            edges.push(edge(line, vertices).map_err(|cause| fault(line, cause))?);
            last = line;
        }
        let (found, graph) = (edges.len(), Self::new(vertices as usize, edges)?);
        if declared == found || declared == graph.edges().count() + graph.loops {
            return Ok(graph);
        }
        let cause =
            format!("the header declares {}, but there are {found}", counted(declared, "edge"));
        Err(fault(
            last,
            cause + "\nhelp: the file may have been cut short; if not, correct the header",
        ))
    }

    /// The number of vertices.
    pub fn vertices(&self) -> usize {
        self.neighbours.len()
    }

    /// Each edge once, with its lower vertex second.
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.vertices() as u32).flat_map(|one| {
            self.neighbours_below(one, one as usize).iter().map(move |&other| [one, other])
        })
    }

    pub(super) fn neighbours(&self, vertex: u32) -> &[u32] {
        &self.neighbours[vertex as usize]
    }

    /// The neighbours among the first `limit` vertices.
    pub(super) fn neighbours_below(&self, vertex: u32, limit: usize) -> &[u32] {
        let all = self.neighbours(vertex);
        &all[..all.partition_point(|&other| (other as usize) < limit)]
    }

    pub(super) fn joins(&self, one: u32, other: u32) -> bool {
        self.neighbours(one).binary_search(&other).is_ok()
    }
}

/// The numbers of vertices and edges.
fn header(line: &str) -> Result<(u32, usize), String> {
    let counts = match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["p", "edge" | "edges" | "col", vertices, edges] => {
            vertices.parse().ok().zip(edges.parse().ok())
        }
        _ => None,
    };
    counts
        .ok_or_else(|| format!("expected the header, but found {:?}\n{HEADER_HELP}", excerpt(line)))
}

fn edge(line: &str, vertices: u32) -> Result<[u32; 2], String> {
    let mut words = line.split_whitespace();
    let (Some("e"), Some(one), Some(other), None) =
        (words.next(), words.next(), words.next(), words.next())
    else {
        return Err(format!("expected an edge such as `e 1 2`, but found {:?}", excerpt(line)));
    };
    let vertex = |word: &str| match word.parse::<u32>() {
        Ok(number @ 1..) if number <= vertices => Ok(number - 1),
        _ => Err(format!("{:?} is not a vertex from 1 to {vertices}", excerpt(word))),
    };
    Ok([vertex(one)?, vertex(other)?])
}
