//! A grid or a network, with whatever its methods have prepared.

use std::{
    fmt,
    str::FromStr,
    sync::{Mutex, OnceLock, PoisonError},
};

use gumption_core::{Error, Result, Run, Status, ensure, words::choices};
use gumption_search::{BestFirst, Budget, Ending, Priority};
use rayon::prelude::*;

use crate::{
    Grid, Network,
    grid::Steps,
    hierarchy::Hierarchy,
    jumps::{Jumping, Jumps},
    landmarks::{self, Landmarks},
    network::Roads,
};

/// From so many queries, landmarks repay the searches that find them.
const QUERIES_FOR_LANDMARKS: usize = 6 * landmarks::COUNT;

/// So many queries on a grid are tried first, to see whether landmarks would repay there.
const TRIALS: usize = 8;

/// A way of finding routes. Each gives a shortest one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Method {
    /// Jump points on a grid. On a network, A* for many queries and Dijkstra's algorithm for few.
    #[default]
    Auto,
    /// Outwards from the start.
    Dijkstra,
    /// Guided by the distance on a grid, and by landmarks on a network.
    AStar,
    /// Jump point search, on a grid.
    Jump,
    /// A contraction hierarchy, on a network.
    Hierarchy,
}

const NAMES: [(Method, &str); 5] = [
    (Method::Auto, "auto"),
    (Method::Dijkstra, "dijkstra"),
    (Method::AStar, "astar"),
    (Method::Jump, "jps"),
    (Method::Hierarchy, "hierarchy"),
];

impl FromStr for Method {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = NAMES.iter().find(|own| own.1 == name).map(|own| own.0);
        found.ok_or_else(|| {
            format!("there is no method `{name}`\n{}", choices(name, &NAMES.map(|own| own.1)))
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(NAMES[*self as usize].1)
    }
}

/// Two places of a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Query {
    /// The start.
    pub from: u32,
    /// The goal.
    pub to: u32,
}

/// The answer to a query.
#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    /// `Optimal`, `Impossible` or `Stopped`.
    pub status: Status,
    /// Its length.
    pub cost: Option<f64>,
    /// Each place on it, if that was asked for.
    pub path: Vec<u32>,
    /// The places that the search expanded. A hierarchy does not say.
    pub expanded: u64,
}

/// What a map is of.
#[derive(Debug, Clone)]
pub enum Terrain {
    /// Cells.
    Grid(Grid),
    /// Nodes and arcs.
    Network(Network),
}

/// Answers queries, and keeps what it prepares for them.
pub struct Map {
    terrain: Terrain,
    jumps: OnceLock<Jumps>,
    landmarks: OnceLock<Landmarks>,
    hierarchy: OnceLock<Hierarchy>,
    idle: Mutex<Vec<Room>>,
}

/// The memory of one search.
#[derive(Default)]
struct Room {
    search: BestFirst,
    calculator: Option<fast_paths::PathCalculator>,
}

impl From<Terrain> for Map {
    fn from(terrain: Terrain) -> Self {
        let (jumps, landmarks, hierarchy, idle) = Default::default();
        Self { terrain, jumps, landmarks, hierarchy, idle }
    }
}

impl From<Grid> for Map {
    fn from(grid: Grid) -> Self {
        Terrain::Grid(grid).into()
    }
}

impl From<Network> for Map {
    fn from(network: Network) -> Self {
        Terrain::Network(network).into()
    }
}

impl Map {
    /// What it is of.
    pub fn terrain(&self) -> &Terrain {
        &self.terrain
    }

    /// The place with a name: `x,y` on a grid, and a node's own on a network.
    pub fn place(&self, name: &str) -> Result<u32> {
        match &self.terrain {
            Terrain::Grid(grid) => {
                let number = |own: &str| own.trim().parse().ok();
                let pair = name.trim().trim_matches(['(', ')']).split_once(',');
                let (cell, [width, height]) =
                    (pair.and_then(|(x, y)| grid.cell([number(x)?, number(y)?])), grid.size());
                cell.ok_or_else(|| {
                    format!(
                        "`{name}` is not a cell: those are x,y from 0,0 to {},{}",
                        width - 1,
                        height - 1
                    )
                })
            }
            Terrain::Network(network) => {
                network.node(name.trim()).ok_or_else(|| match &network.names()[..] {
                    [] => format!("`{name}` is not a node: those are 1 to {}", network.nodes()),
                    names => format!("there is no node `{name}`\n{}", choices(name, names)),
                })
            }
        }
        .map_err(Error::Input)
    }

    /// The name of a place.
    pub fn name(&self, place: u32) -> String {
        match &self.terrain {
            Terrain::Grid(grid) => grid.position(place).map(|own| own.to_string()).join(","),
            Terrain::Network(network) => network.name(place),
        }
    }

    /// The methods that apply.
    pub fn methods(&self) -> [Method; 3] {
        let last =
            if matches!(self.terrain, Terrain::Grid(_)) { Method::Jump } else { Method::Hierarchy };
        [Method::Dijkstra, Method::AStar, last]
    }

    /// Does once what a method needs, and says which method `Auto` is for so many queries.
    pub fn prepare(&self, method: Method, queries: usize, run: &Run) -> Result<Method> {
        let method = match (method, &self.terrain) {
            (Method::Auto, Terrain::Grid(_)) => Method::Jump,
            (Method::Auto, _) if self.hierarchy.get().is_some() => Method::Hierarchy,
            (Method::Auto, _)
                if self.landmarks.get().is_some() || queries >= QUERIES_FOR_LANDMARKS =>
            {
                Method::AStar
            }
            (Method::Auto, _) => Method::Dijkstra,
            (own, _) => own,
        };
        ensure!(
            self.methods().contains(&method),
            Usage,
            "on this map the methods are dijkstra, astar and {}",
            self.methods()[2]
        );
        match (method, &self.terrain) {
            (Method::Jump, Terrain::Grid(grid)) => _ = self.jumps.get_or_init(|| Jumps::new(grid)),
            (Method::AStar, Terrain::Network(own)) if self.landmarks.get().is_none() => {
                _ = self.landmarks.set(Landmarks::of_network(own, run)?)
            }
            (Method::Hierarchy, Terrain::Network(own)) if self.hierarchy.get().is_none() => {
                _ = self.hierarchy.set(Hierarchy::new(own, run)?)
            }
            _ => {}
        }
        Ok(method)
    }

    fn with_room<T>(&self, work: impl FnOnce(&mut Room) -> T) -> T {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut room = idle().pop().unwrap_or_default();
        let result = work(&mut room);
        idle().push(room);
        result
    }

    fn answer(
        &self,
        query @ Query { from, to: goal }: Query,
        method: Method,
        room: &mut Room,
        run: &Run,
    ) -> Route {
        let priority =
            if method == Method::Dijkstra { Priority::UNIFORM } else { Priority::A_STAR };
        let (search, budget) = (&mut room.search, &mut Budget::new(run, None));
        let Ending { path, is_complete } =
            match (&self.terrain, method, self.jumps.get(), self.hierarchy.get()) {
                _ if run.is_over() => Ending { path: None, is_complete: false },
                (Terrain::Grid(grid), ..) if !grid.are_joined(from, goal) => {
                    Ending { path: None, is_complete: true }
                }
                (Terrain::Grid(grid), Method::Jump, Some(jumps), _) => search.search(
                    &mut Jumping { grid, jumps, landmarks: self.landmarks.get(), goal },
                    from,
                    priority,
                    budget,
                ),
                (Terrain::Grid(grid), ..) => {
                    search.search(&mut Steps { grid, goal }, from, priority, budget)
                }
                (_, Method::Hierarchy, _, Some(own)) => {
                    Ending { path: own.path(query, &mut room.calculator), is_complete: true }
                }
                (Terrain::Network(own), ..) => search.search(
                    &mut Roads { arcs: &own.arcs, goal, landmarks: self.landmarks.get() },
                    from,
                    priority,
                    budget,
                ),
            };
        let (status, (path, cost)) = match (path, &self.terrain) {
            (Some(corners), Terrain::Grid(grid)) => (Status::Optimal, grid.filled(&corners)),
            (Some(path), Terrain::Network(own)) => {
                (Status::Optimal, (path.clone(), own.length(&path)))
            }
            (None, _) => {
                (if is_complete { Status::Impossible } else { Status::Stopped }, Default::default())
            }
        };
        Route {
            status,
            cost: (status == Status::Optimal).then_some(cost),
            path,
            expanded: budget.statistics().expanded,
        }
    }

    /// A shortest route, with its path, on the calling thread.
    pub fn route(&self, query: Query, method: Method, run: &Run) -> Result<Route> {
        let method = self.prepare(method, 1, run)?;
        Ok(self.with_room(|room| self.answer(query, method, room, run)))
    }

    /// The same, with the places that the search met.
    pub fn explore(&self, query: Query, method: Method, run: &Run) -> Result<(Route, Vec<u32>)> {
        let mut room = Room::default();
        let route = self.answer(query, self.prepare(method, 1, run)?, &mut room, run);
        Ok((route, room.search.met().to_vec()))
    }

    /// Among scattered obstacles jumps are short, and landmarks spare most of them.
    fn weigh_landmarks(&self, queries: &[Query], run: &Run) {
        let Terrain::Grid(grid) = &self.terrain else { return };
        if self.landmarks.get().is_none() && queries.len() >= 16 * TRIALS {
            let step = queries.len() / TRIALS;
            let work = |&own: &Query| {
                (
                    self.with_room(|room| self.answer(own, Method::Jump, room, run)).expanded,
                    own.from,
                )
            };
            let trials = Vec::from_iter(queries[step / 2..].iter().step_by(step).map(work));
            let expected = trials.iter().map(|own| own.0 as usize).sum::<usize>() * step;
            let hardest =
                trials.iter().max().filter(|_| expected > landmarks::COUNT * grid.exits.len());
            // Without the time or the memory for them, jumps alone will do.
            if let Some(Ok(found)) = hardest.map(|own| Landmarks::of_grid(grid, own.1, run)) {
                _ = self.landmarks.set(found);
            }
        }
    }

    /// A shortest route for each query, on the current thread pool.
    pub fn routes(
        &self,
        queries: &[Query],
        method: Method,
        with_paths: bool,
        run: &Run,
    ) -> Result<Vec<Route>> {
        let method = self.prepare(method, queries.len(), run)?;
        if method == Method::Jump {
            self.weigh_landmarks(queries, run);
        }
        let answer = |&query: &Query| {
            let route = self.with_room(|room| self.answer(query, method, room, run));
            if with_paths { route } else { Route { path: Vec::new(), ..route } }
        };
        Ok(queries.par_iter().with_max_len(16).map(answer).collect())
    }
}
