//! Problems in files: tables of tasks, job shops, FlatZinc, CNF formulas and graphs to colour.
//!
//! ```
//! use gumption::{Run, solve};
//!
//! # let tasks = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/kitchen.csv");
//! let run = Run::seeded(0);
//! let (problem, _notes) = solve::read(tasks, &solve::InputOptions::default(), &run)?;
//! let answer = problem.solve(&solve::Options::default(), &run, &|step| eprintln!("{step}"))?;
//! assert_eq!(answer.status(), solve::Status::Optimal);
//! # Ok::<(), gumption::Error>(())
//! ```

mod flatzinc;
mod input;
mod minizinc;
mod page;

use std::{fmt, time::Duration, time::Instant};

pub use flatzinc::{Listing, Printer};
use gumption_constraint::flatzinc::FlatZinc;
use gumption_core::{Result, Run, ensure};
pub use gumption_problems::{
    Number, Status, Step,
    colouring::{self, Colouring, Graph},
    schedule::{Conflict, Placed, Plan, Role, Schedule, TableOptions, Unit, Week},
};
pub use gumption_sat::{self as sat, Cnf};
use gumption_table::Column;
pub use input::{Format, InputOptions, from_table, read};
pub use minizinc::register_with_minizinc;
use serde::Serialize;

/// A problem as it was read.
#[derive(Debug, Clone)]
pub enum Problem {
    /// A table of tasks, or a job shop.
    Plan(Plan),
    /// A constraint model.
    FlatZinc(Box<FlatZinc>),
    /// A propositional formula.
    Cnf(Cnf),
    /// A graph to colour.
    Colouring(Graph),
}

/// What to ask of a FlatZinc model or a formula.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// FlatZinc: list every solution or, with an objective, every improving one.
    pub all: bool,
    /// FlatZinc: list every improving solution.
    pub intermediate: bool,
    /// FlatZinc: list solutions, and stop after this many.
    pub most: Option<usize>,
    /// FlatZinc: ignore the search annotations.
    pub free: bool,
    /// FlatZinc: end the text with statistics.
    pub statistics: bool,
    /// FlatZinc: takes the text of each listed solution as it is found, which is then not kept.
    pub printer: Option<Printer<'a>>,
    /// CNF: back up "unsatisfiable" with a refutation that a checker has replayed.
    pub proof: bool,
}

/// What became of a [`Problem`]. In JSON each has a `status`.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// Of a plan.
    Plan(Box<Schedule>),
    /// Of a constraint model.
    FlatZinc(Box<Listing>),
    /// Of a formula.
    Cnf {
        /// The model, or that there is none.
        #[serde(flatten)]
        outcome: sat::Outcome,
        /// Always none.
        objective: Option<Number>,
    },
    /// Of a graph.
    Colouring {
        /// The best colouring.
        #[serde(flatten)]
        colouring: Colouring,
        /// Each better colouring and bound.
        course: Vec<Step>,
    },
}

impl Problem {
    /// How long to search if the user does not say. A search that has an answer at once, but may
    /// never prove it the best, gets a minute.
    pub fn usual_time(&self) -> Option<Duration> {
        matches!(self, Self::Plan(_) | Self::Colouring(_)).then_some(Duration::from_secs(60))
    }

    /// Solves it on the current thread pool. `improved` hears of each better solution and bound.
    pub fn solve(
        &self,
        options: &Options,
        run: &Run,
        improved: &(dyn Fn(&Step) + Sync),
    ) -> Result<Answer> {
        let Options { all, intermediate, most, free, statistics, proof, .. } = *options;
        let is_for_flatzinc = all || intermediate || most.is_some() || free || statistics;
        ensure!(
            !is_for_flatzinc || matches!(self, Self::FlatZinc(_)),
            Usage,
            "listing solutions, free search and statistics are for FlatZinc only"
        );
        ensure!(!proof || matches!(self, Self::Cnf(_)), Usage, "a proof is for CNF only");
        ensure!(most != Some(0), Usage, "the number of solutions must be at least 1");
        Ok(match self {
            Self::Plan(plan) => Answer::Plan(plan.solve(run, improved)?.into()),
            Self::FlatZinc(file) => {
                Answer::FlatZinc(flatzinc::solve(file, options, run, improved)?.into())
            }
            Self::Cnf(formula) => {
                let outcome =
                    if proof { formula.solve_with_proof(run) } else { formula.solve(run) }?;
                Answer::Cnf { outcome, objective: None }
            }
            Self::Colouring(graph) => {
                let (began, mut course) = (Instant::now(), Vec::new());
                let colouring = graph.colour(run, |better| {
                    let [objective, bound] =
                        [better.objective, better.bound].map(|own| Some(Number(own as f64)));
                    let step = Step { seconds: began.elapsed().as_secs_f64(), objective, bound };
                    improved(&step);
                    course.push(step);
                })?;
                Answer::Colouring { colouring, course }
            }
        })
    }
}

impl Answer {
    /// How the search ended.
    pub fn status(&self) -> Status {
        match self {
            Self::Plan(schedule) => schedule.status,
            Self::FlatZinc(listing) => listing.status,
            Self::Cnf { outcome, .. } => outcome.status(),
            Self::Colouring { colouring, .. } => colouring.status,
        }
    }

    /// A schedule or a colouring as a table, if there is one.
    pub fn columns(&self) -> Option<Vec<Column>> {
        match self {
            Self::Plan(schedule) if schedule.objective.is_some() => Some(schedule.columns()),
            Self::Colouring { colouring: Colouring { colours, .. }, .. } => Some(vec![
                Column::numbers("vertex", (1..=colours.len()).map(|own| own as f64).collect()),
                Column::numbers("colour", colours.iter().map(|&own| own.into()).collect()),
            ]),
            _ => None,
        }
    }

    /// The outcome alone, without the solution.
    pub fn verdict(&self) -> String {
        match self {
            Self::Plan(schedule) => schedule.verdict(),
            Self::FlatZinc(listing) => listing.verdict(),
            Self::Cnf { .. } => match self.status() {
                Status::Solved => "solved: the formula can be satisfied.",
                Status::Impossible => "impossible: the formula cannot be satisfied.",
                _ => "stopped: there is neither a model nor a proof that none exists.",
            }
            .into(),
            Self::Colouring { .. } => self.to_string().lines().next().unwrap_or_default().into(),
        }
    }
}

/// Each kind is written as its own field expects.
impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plan(schedule) => writeln!(f, "{schedule}"),
            Self::FlatZinc(listing) => listing.fmt(f),
            Self::Cnf { outcome, .. } => outcome.fmt(f),
            Self::Colouring { colouring, .. } => colouring.fmt(f),
        }
    }
}
