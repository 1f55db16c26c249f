//! Shortest routes on grids and on weighted graphs.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_route::{Grid, Map, Method, Query};
//!
//! let map = Map::from(Grid::parse("yard", "....\n.@@.\n....")?);
//! let query = Query { from: map.place("0,1")?, to: map.place("3,1")? };
//! let route = map.route(query, Method::Auto, &Run::default())?;
//! assert_eq!((route.cost, route.path.len()), (Some(5.0), 6));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod formats;
mod grid;
mod hierarchy;
mod jumps;
mod landmarks;
mod map;
mod network;

pub use formats::{Scenario, is_dimacs, is_grid};
pub use grid::Grid;
pub use map::{Map, Method, Query, Route, Terrain};
pub use network::Network;
