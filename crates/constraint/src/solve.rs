//! The questions that can be asked of a model.
#![allow(unused)]

use gumption_core::{Error, Result, Run};

use crate::{Domain, Improvement, Model, Options, Outcome, Solution, Var};

/// The order in which [`Model::solutions`] lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Whichever is quickest to find.
    Any,
    /// Lexicographic, over the chosen variables, least values first.
    Ascending,
    /// Lexicographic, greatest values first.
    Descending,
}

/// The solutions of a model, found one at a time. It owns all it needs, but is not `Send`.
pub struct Solutions(std::rc::Rc<()>);

impl Solutions {
    /// The next solution, or `None` once all have been given. If the run ends first it fails with
    /// [`Error::Stopped`], and can be asked again.
    pub fn next(&mut self, run: &Run) -> Result<Option<Solution>> {
        Err(Error::Stopped)
    }
}

impl Model {
    /// Finds a solution, the best one if there is an objective, or a proof that there is none.
    pub fn solve(&self, run: &Run) -> Result<Outcome> {
        self.solve_with(&Options::default(), run, |_| {})
    }

    /// The same with settings, calling `improved` with each better solution as it is found.
    /// To end the search early, cancel the run.
    pub fn solve_with(
        &self,
        options: &Options,
        run: &Run,
        improved: impl FnMut(&Improvement) + Send,
    ) -> Result<Outcome> {
        Err(Error::Stopped)
    }

    /// Lists one solution for each assignment of the `distinct` variables that has any. The
    /// objective plays no part.
    pub fn solutions(&self, distinct: &[Var], order: Order, run: &Run) -> Result<Solutions> {
        Err(Error::Stopped)
    }

    /// The values left to each variable by propagation alone, or `None` if that finds the model
    /// impossible. No value of a solution is lost, but some that remain may be in none.
    pub fn propagate(&self, run: &Run) -> Result<Option<Vec<Domain>>> {
        Err(Error::Stopped)
    }
}
