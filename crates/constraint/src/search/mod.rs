//! The questions that can be asked of a model.

mod board;
mod conflict;
mod enumerate;
mod neighbourhood;
mod worker;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Instant,
};

pub use enumerate::{Order, Solutions};
use gumption_core::{Error, Result, Run};

use self::{board::Board, worker::Worker};
use crate::{
    Domain, Improvement, Model, Options, Outcome, Status,
    translate::{Request, propagate, translate},
};

/// The error for a fault of ours or Pumpkin's, in place of a wrong answer or a crash.
fn internal(cause: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!(
        "the solver failed, through no fault of the model: {cause}\nhelp: please report this"
    ))
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        Err(internal(message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked")))
    })
}

/// Takes the end of the run as an ordinary end.
fn unless_stopped(result: Result<()>) -> Result<()> {
    result.or_else(|error| if error == Error::Stopped { Ok(()) } else { Err(error) })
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
        mut improved: impl FnMut(&Improvement) + Send,
    ) -> Result<Outcome> {
        let began = Instant::now();
        let board = Board::new(self, options, &mut improved);
        unless_stopped(self.search_on(&board, options, run))?;
        let mut outcome = board.outcome();
        if outcome.status == Status::Impossible
            && self.constraints.iter().any(|own| own.name.is_some())
        {
            outcome.conflict = Some(conflict::explain(self, run)?);
        }
        outcome.statistics.seconds = began.elapsed().as_secs_f64();
        Ok(outcome)
    }

    fn search_on(&self, board: &Board, options: &Options, run: &Run) -> Result<()> {
        board.suggest(&self.hints);
        let program = translate(self, Request { with_objective: true, ..Request::default() }, run)?;
        let threads = options.threads.unwrap_or_else(rayon::current_num_threads).max(1);
        let work = |rank| {
            let result = guarded(|| {
                Worker::new(&program, board, options.search, rank, threads, run)?.work()
            });
            board.done.cancel();
            unless_stopped(result)
        };
        std::thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..threads).map(|rank| scope.spawn(move || work(rank))).collect();
            let joined = |helper: std::thread::ScopedJoinHandle<_>| {
                helper.join().unwrap_or_else(|_| Err(internal("a thread was lost")))
            };
            let own = work(0);
            helpers.into_iter().map(joined).fold(own, Result::and)
        })
    }

    /// The values left to each variable by propagation alone, or `None` if that finds the model
    /// impossible. No value of a solution is lost, but some that remain may be in none.
    pub fn propagate(&self, run: &Run) -> Result<Option<Vec<Domain>>> {
        guarded(|| propagate(&translate(self, Request::default(), run)?, run))
    }
}
