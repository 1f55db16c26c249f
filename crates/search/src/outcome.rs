//! What a search gives.

use std::fmt;

use gumption_core::{
    Status,
    words::{counted, figure, number},
};
use serde::Serialize;

use crate::{Method, Statistics};

/// How a search ended, and the best path that it found.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outcome<State, Move> {
    /// How it searched.
    pub method: Method,
    /// `Optimal` is claimed only where the method and the estimates allow it.
    pub status: Status,
    /// The sum of the moves' costs, if there is a path.
    pub cost: Option<f64>,
    /// The moves from the start to a goal.
    pub moves: Vec<Move>,
    /// The states on the way, both ends included.
    #[serde(skip)]
    pub states: Vec<State>,
    /// What it took.
    #[serde(flatten)]
    pub statistics: Statistics,
}

/// One line, without the moves.
impl<State, Move> fmt::Display for Outcome<State, Move> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: ", self.status)?;
        match self.cost {
            Some(cost) => {
                write!(out, "cost {} in {}", number(cost), counted(self.moves.len(), "move"))
            }
            None if self.status == Status::Impossible => write!(out, "no goal can be reached"),
            None if self.statistics.is_out_of_memory => write!(out, "the memory ran out"),
            None => write!(out, "no path was found"),
        }?;
        let Statistics { expanded, seconds, .. } = self.statistics;
        let expanded = counted(expanded as usize, "state");
        write!(out, " ({} expanded {expanded} in {} s)", self.method, figure(seconds))
    }
}

/// The outcomes of several methods on one problem. It prints as a table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(bound = "Move: Serialize")]
pub struct Comparison<State, Move> {
    /// One for each method.
    pub outcomes: Vec<Outcome<State, Move>>,
}

impl<State, Move> fmt::Display for Comparison<State, Move> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "method               status           cost     expanded       kept  seconds")?;
        for Outcome { method, status, cost, statistics, .. } in &self.outcomes {
            let Statistics { expanded, kept, seconds, .. } = statistics;
            let cost = cost.map_or("-".into(), number);
            write!(
                out,
                "\n{method:20} {status:10} {cost:>10} {expanded:12} {kept:10} {seconds:8.4}"
            )?;
        }
        Ok(())
    }
}
