//! Shortest routes on grids, road networks and tables of edges.
//!
//! ```
//! use gumption::{Run, route::{self, Method, Query}};
//!
//! # let roads = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/roads.csv");
//! let run = Run::default();
//! let (map, _notes) = route::read(roads, &route::Settings::default(), &run)?;
//! let query = Query { from: map.place("Depot")?, to: map.place("School")? };
//! assert_eq!(map.route(query, Method::Auto, &run)?.cost, Some(9.5));
//! # Ok::<(), gumption::Error>(())
//! ```

mod input;
mod page;
mod queries;

pub use gumption_route::*;
pub use input::{Settings, read};
pub use page::page;
pub use queries::read_scenarios;
