//! Finds, counts or lists a pattern in a labelled graph.
//!
//! A match maps the pattern's vertices to distinct vertices of the graph, keeping labels and edges.
//! A vertex or an edge of the pattern that has no label matches any. The problem is NP-hard; what
//! makes it quick in practice is told in the modules, in the order in which they act: `filter`,
//! `order`, `symmetry`, `plan`, `cursor` and `tail`.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_subgraph::{Builder, Options, count};
//!
//! let run = Run::default();
//! let graph = |edges: &[[&str; 2]]| {
//!     let mut builder = Builder::default();
//!     for ends in edges {
//!         let [source, target] = ends.map(|name| builder.vertex(name));
//!         builder.edge(source, target, "");
//!     }
//!     builder.build(false, &run)
//! };
//! let triangle = graph(&[["a", "b"], ["b", "c"], ["c", "a"]])?;
//! let kite = graph(&[["1", "2"], ["2", "3"], ["3", "1"], ["3", "4"], ["4", "1"]])?;
//! assert_eq!(count(&triangle, &kite, &Options::default(), &run)?.to_string(), "12");
//! let distinct = Options { distinct: true, ..Options::default() };
//! assert_eq!(count(&triangle, &kite, &distinct, &run)?.to_string(), "2");
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod builder;
mod count;
mod cursor;
mod filter;
mod formats;
mod graph;
mod list;
mod order;
mod plan;
mod sets;
mod shape;
mod symmetry;
mod tail;

pub use builder::Builder;
pub use count::{Count, count, count_each};
pub use formats::{EdgeColumns, EdgeRows, Format, Loaded, Reading, Sheet, tidy_edge_list};
pub use graph::Graph;
pub use gumption_core::Status;
pub use list::Matches;

/// The size of the largest pattern.
pub const MOST_PATTERN_VERTICES: usize = 1000;

/// What counts as a match, and how many are wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    /// Where the pattern has no edge from one vertex to another, or to itself, nor may the graph.
    pub induced: bool,
    /// Maps that differ only by a symmetry of the pattern count as one.
    pub distinct: bool,
    /// The search ends once it has this many.
    pub limit: Option<u64>,
}
