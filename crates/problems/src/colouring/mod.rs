//! Colouring a graph with the fewest colours, so that no edge joins two of a colour.
//!
//! Greedy colourings and a clique give the first bounds. Tabu search then takes colours away, while
//! the SAT engine tries to prove that no more can go. With two threads each has its own; with one
//! they take turns that are measured in work, so the result is repeatable.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_problems::{Status, colouring::Graph};
//!
//! let ring = Graph::new(5, (0..5).map(|vertex| [vertex, (vertex + 1) % 5]))?;
//! let found = ring.colour(&Run::default(), |_| ())?;
//! assert_eq!((found.status, found.objective), (Status::Optimal, 3));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod board;
mod clique;
mod exact;
mod graph;
mod greedy;
mod improve;
mod tabu;

use std::fmt;

use gumption_core::{Result, Run, Status, ensure, words::counted};
use serde::Serialize;

pub use self::graph::Graph;
use self::{board::Board, exact::Prover, greedy::Peeled, improve::Improver};

/// The work of a first turn, in steps of a nanosecond or two.
const FIRST_TURN: u64 = 200_000;

/// A colouring that has been checked against every edge.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Colouring {
    /// Whether it is proved the best.
    pub status: Status,
    /// The number of colours.
    pub objective: usize,
    /// No colouring has fewer colours than this.
    pub bound: usize,
    /// The colour of each vertex, from 1.
    pub colours: Vec<u32>,
    /// The largest clique that was found, with vertices numbered from 1 as in a file. If the bound
    /// is greater than its size, the SAT engine proved the bound.
    pub clique: Vec<u32>,
    /// The edges from a vertex to itself, which were ignored.
    pub loops: usize,
}

impl Graph {
    /// Finds a colouring with as few colours as time allows. Uses up to two threads.
    ///
    /// `improved` is told of each better colouring and each higher bound.
    pub fn colour(
        &self,
        run: &Run,
        mut improved: impl FnMut(&Colouring) + Send,
    ) -> Result<Colouring> {
        let peeled = Peeled::new(self, run)?;
        let board = Board::new(self, &peeled, &mut improved)?;
        if let Some(colours) = greedy::by_saturation(&peeled.graph, || board.is_over(run)) {
            board.offer(colours)?;
        }
        let mut prover = Prover::new(&board, run);
        let [mut first, mut second] = [0, 1].map(|stream| Improver::new(&board, run, stream));
        let turns = |turn: &mut dyn FnMut(u64) -> Result<()>| {
            let mut work = FIRST_TURN;
            while !board.is_over(run) {
                turn(work).inspect_err(|_| board.abandon())?;
                work = work.saturating_add(work / 2);
            }
            Ok(())
        };
        if rayon::current_num_threads() == 1 {
            turns(&mut |work| prover.turn(work).and_then(|_| first.turn(work)))?;
        } else {
            let (improving, proving) = rayon::join(
                || turns(&mut |work| first.turn(work)),
                || turns(&mut |work| if prover.turn(work)? { Ok(()) } else { second.turn(work) }),
            );
            improving.and(proving)?;
        }
        Ok(board.result())
    }
}

impl Colouring {
    /// Checks the colours and the clique against the graph.
    pub fn check(&self, graph: &Graph) -> Result<()> {
        let is_known = |&colour: &u32| (1..=self.objective).contains(&(colour as usize));
        let is_whole = self.colours.len() == graph.vertices() && self.colours.iter().all(is_known);
        ensure!(is_whole, Input, "each vertex must have one of {} colours", self.objective);
        for [one, other] in graph.edges() {
            let differ = self.colours[one as usize] != self.colours[other as usize];
            ensure!(differ, Input, "vertices {} and {} have one colour", one + 1, other + 1);
        }
        for (place, &one) in self.clique.iter().enumerate() {
            let is_joined = |&other: &u32| graph.joins(one - 1, other - 1);
            let exists = (1..=graph.vertices()).contains(&(one as usize));
            let belongs = exists && self.clique[..place].iter().all(is_joined);
            ensure!(belongs, Input, "vertex {one} does not belong to the clique");
        }
        Ok(())
    }
}

impl fmt::Display for Colouring {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let spaced =
            |vertices: &[u32]| Vec::from_iter(vertices.iter().map(u32::to_string)).join(" ");
        let (colours, bound) = (counted(self.objective, "colour"), self.bound);
        match self.status {
            Status::Optimal => write!(out, "{colours}, which is optimal")?,
            _ => write!(out, "{colours}, not proved optimal; at least {bound} are needed")?,
        }
        match bound {
            0 | 1 => writeln!(out, ".")?,
            _ if bound > self.clique.len() => {
                writeln!(out, ": a complete search found no colouring with {}.", bound - 1)?;
            }
            _ => writeln!(out, ": the vertices {} are all joined.", spaced(&self.clique))?,
        }
        if self.loops > 0 {
            writeln!(out, "Ignored {} from a vertex to itself.", counted(self.loops, "edge"))?;
        }
        let mut classes = vec![vec![]; self.objective];
        for (vertex, &colour) in (1..).zip(&self.colours) {
            classes[colour as usize - 1].push(vertex);
        }
        let mut numbered = classes.iter().zip(1..);
        numbered.try_for_each(|(class, colour)| writeln!(out, "colour {colour}: {}", spaced(class)))
    }
}
