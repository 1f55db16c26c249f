//! The ways of searching, and their settings.

use std::{fmt, str::FromStr};

use gumption_core::words::choices;
use serde::{Serialize, Serializer};

/// A way of searching.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Method {
    /// The fewest moves first.
    BreadthFirst,
    /// The newest state first.
    DepthFirst,
    /// Depth first to ever more moves, keeping only the path.
    IterativeDeepening,
    /// The cheapest path first: Dijkstra's algorithm.
    UniformCost,
    /// The least estimate first.
    Greedy,
    /// Breadth first, keeping only the best states of each depth.
    Beam,
    /// The least cost plus estimate first.
    #[default]
    AStar,
    /// The same with the estimate multiplied by a weight.
    Weighted,
    /// The same, going on to cheaper paths until none is left.
    Anytime,
    /// Depth first to an ever greater cost plus estimate, keeping only the path.
    IdaStar,
    /// Depth first, leaving whatever cannot beat the best path so far.
    BranchAndBound,
    /// The cheapest path first, from both ends.
    Bidirectional,
}

impl Method {
    /// All of them.
    pub const ALL: [Self; 12] = [
        Self::BreadthFirst,
        Self::DepthFirst,
        Self::IterativeDeepening,
        Self::UniformCost,
        Self::Greedy,
        Self::Beam,
        Self::AStar,
        Self::Weighted,
        Self::Anytime,
        Self::IdaStar,
        Self::BranchAndBound,
        Self::Bidirectional,
    ];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::BreadthFirst => "breadth_first",
            Self::DepthFirst => "depth_first",
            Self::IterativeDeepening => "iterative_deepening",
            Self::UniformCost => "uniform_cost",
            Self::Greedy => "greedy",
            Self::Beam => "beam",
            Self::AStar => "astar",
            Self::Weighted => "weighted_astar",
            Self::Anytime => "anytime_astar",
            Self::IdaStar => "idastar",
            Self::BranchAndBound => "branch_and_bound",
            Self::Bidirectional => "bidirectional",
        }
    }
}

impl FromStr for Method {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|own| own.name() == name.replace('-', "_"));
        found.ok_or_else(|| {
            format!("there is no method `{name}`\n{}", choices(name, &Self::ALL.map(Self::name)))
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// How to search. Time comes from the run.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The method.
    pub method: Method,
    /// The factor on estimates in weighted and anytime A*.
    pub weight: f64,
    /// The states that a beam keeps at each depth.
    pub width: usize,
    /// Stop after expanding this many states.
    pub most_expansions: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { method: Method::default(), weight: 2.0, width: 1000, most_expansions: None }
    }
}
