//! Searches for a path of moves from a start to a goal.
//!
//! Describe states and moves by [`Problem`], and every [`Method`] can search them.
//!
//! ```
//! use gumption_core::{Run, Status};
//! use gumption_search::{Options, Problem, search};
//!
//! /// From 1 to 100, by adding one or doubling.
//! struct Hundred;
//!
//! impl Problem for Hundred {
//!     type State = u32;
//!     type Move = &'static str;
//!
//!     fn start(&self) -> u32 { 1 }
//!     fn is_goal(&self, state: &u32) -> bool { *state == 100 }
//!     fn moves(&self, state: &u32, found: &mut Vec<(&'static str, u32, f64)>) {
//!         found.extend([("add", state + 1, 1.0), ("double", state * 2, 1.0)]);
//!     }
//! }
//!
//! let outcome = search(&Hundred, &Options::default(), &Run::default())?;
//! assert_eq!((outcome.status, outcome.cost), (Status::Optimal, Some(8.0)));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod best_first;
mod bidirectional;
mod budget;
mod depth_first;
mod layers;
mod method;
mod outcome;
mod problem;
mod puzzle;

pub use best_first::{BestFirst, Ending, Priority, Space};
pub use budget::{Budget, Statistics};
use gumption_core::{Result, Run, Status, ensure};
pub use method::{Method, Options};
pub use outcome::{Comparison, Outcome};
pub use problem::Problem;
pub use puzzle::{Puzzle, Tiles};

use crate::{
    depth_first::Limit,
    problem::{Numbered, Watched},
};

/// Searches by one method, on the calling thread.
pub fn search<P: Problem>(
    problem: &P,
    options: &Options,
    run: &Run,
) -> Result<Outcome<P::State, P::Move>> {
    let Options { method, weight, width, most_expansions } = *options;
    ensure!(weight >= 1.0 && weight.is_finite(), Usage, "the weight must be at least 1");
    ensure!(width > 0, Usage, "the width must be at least 1");
    let (watched, budget) = (&Watched::new(problem), &mut Budget::new(run, most_expansions));
    let best_first = |priority, budget: &mut Budget| {
        Numbered::with(watched, |space| BestFirst::default().search(space, 0, priority, budget))
    };
    let weighted = Priority { estimate: weight, ..Priority::A_STAR };
    let Ending { path, is_complete } = match method {
        Method::BreadthFirst | Method::DepthFirst => Numbered::with(watched, |space| {
            layers::sweep(space, method == Method::DepthFirst, budget)
        }),
        Method::Beam => Numbered::with(watched, |space| layers::beam(space, width, budget)),
        Method::UniformCost => best_first(Priority::UNIFORM, budget),
        Method::Greedy => best_first(Priority { cost: 0.0, ..Priority::A_STAR }, budget),
        Method::AStar => best_first(Priority::A_STAR, budget),
        Method::Weighted => best_first(weighted, budget),
        Method::Anytime => best_first(Priority { is_anytime: true, ..weighted }, budget),
        Method::IterativeDeepening => depth_first::deepen(watched, Limit::Moves, budget),
        Method::IdaStar => depth_first::deepen(watched, Limit::Cost, budget),
        Method::BranchAndBound => depth_first::branch_and_bound(watched, budget),
        Method::Bidirectional => {
            let goals = problem.goals();
            ensure!(
                !goals.is_empty(),
                Usage,
                "a bidirectional search needs the goal states, and the moves into a state"
            );
            Numbered::with(watched, |space| bidirectional::meet(space, goals, budget))
        }
    };
    let is_trusted = problem.is_admissible() || !watched.has_estimated();
    let is_cheapest = match method {
        Method::BreadthFirst | Method::IterativeDeepening => watched.has_one_cost(),
        Method::UniformCost | Method::Bidirectional => true,
        Method::AStar | Method::Anytime | Method::IdaStar | Method::BranchAndBound => is_trusted,
        Method::Weighted => is_trusted && weight == 1.0 || !watched.has_estimated(),
        Method::DepthFirst | Method::Greedy | Method::Beam => false,
    };
    let steps = path.as_deref().map(|path| watched.moves_along(path)).transpose();
    watched.check()?;
    let (moves, cost) = steps?.unzip();
    let status = match (cost, is_complete) {
        (Some(cost), _) if cost == 0.0 || is_complete && is_cheapest => Status::Optimal,
        (Some(_), _) => Status::Solved,
        (None, true) => Status::Impossible,
        (None, false) => Status::Stopped,
    };
    let (moves, states) = (moves.unwrap_or_default(), path.unwrap_or_default());
    Ok(Outcome { method, status, cost, moves, states, statistics: budget.statistics() })
}

/// Searches by every method that applies. Each gets an even share of the time that is left.
pub fn compare<P: Problem>(
    problem: &P,
    options: &Options,
    run: &Run,
) -> Result<Comparison<P::State, P::Move>> {
    let is_reversible = !problem.goals().is_empty();
    let applies = |own: &Method| *own != Method::Bidirectional || is_reversible;
    let methods = Vec::from_iter(Method::ALL.into_iter().filter(applies));
    let attempt = |(done, &method): (usize, &Method)| {
        let share = run.share(1.0 / (methods.len() - done) as f64);
        search(problem, &Options { method, ..*options }, &share)
    };
    Ok(Comparison { outcomes: methods.iter().enumerate().map(attempt).collect::<Result<_>>()? })
}
