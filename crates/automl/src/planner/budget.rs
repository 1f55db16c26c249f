//! How the time is shared: between folds, between candidates, and with the work that follows.

use gumption_core::Run;
use gumption_model::{Cost, Dataset, Shape};

use super::{Choice, Planner, Request, candidate::Candidate, request::Folding};
use crate::{Aids, Recipe, selection};

/// Without a clock, the search is planned as if it had this many seconds of one core.
const UNTIMED_CORE_SECONDS: f64 = 600.0;
/// The budget is sized for about this many thorough candidates.
const THOROUGH_CANDIDATES: f64 = 6.0;
/// The places in the queue that it costs to need all the time of a thorough fit.
const PLACES_FOR_A_FIT: f64 = 20.0;
/// More validation rows than this in a fold would add time and no certainty.
const MOST_FOLD_ROWS: usize = 100_000;
/// The same when time is short.
const HURRIED_FOLD_ROWS: usize = 25_000;
/// With fewer validation rows than this in all, learners could not be told apart.
const FEWEST_VALIDATION_ROWS: usize = 3000;
const SAVED_BYTES_A_SECOND: f64 = 200e6;
/// Seconds to save a column's description, to score one output of a test row by every metric, and
/// to give a cell's memory back.
const COLUMN_SECONDS: f64 = 2e-6;
const OUTPUT_SECONDS: f64 = 200e-9;
const CELL_SECONDS: f64 = 1e-9;
/// Seconds for a row's term while terms are chosen.
const TERM_SECONDS: f64 = 12e-9;

/// The seconds of one core that the whole search can use.
pub(super) fn core_seconds(request: &Request, run: &Run) -> f64 {
    match run.remaining() {
        Some(left) if request.trials.is_none() => left.as_secs_f64() * request.threads as f64,
        _ => UNTIMED_CORE_SECONDS,
    }
}

/// More folds when fits are cheap; when they are dear, only some folds of many.
pub(super) fn folding(data: &Dataset, request: &Request, core_seconds: f64) -> Folding {
    let rows = data.rows();
    let shape = data.shape(rows, f64::INFINITY);
    let yardstick = match shape.ordinary() {
        0 => Recipe::TextSvm(Default::default()).portfolio(&shape),
        _ => Recipe::Boosting(Default::default()).portfolio(&shape),
    };
    let fit_seconds =
        yardstick.iter().map(|entry| entry.1.cost(&shape).seconds).fold(0.0, f64::max);
    let affordable_fits = core_seconds / fit_seconds;
    let every = |parts| Folding { parts, used: parts };
    match request.folds {
        Some(parts) => every(parts),
        None if data.times.is_some() => Folding { parts: 5.max(rows / MOST_FOLD_ROWS), used: 4 },
        None if rows <= 8 * MOST_FOLD_ROWS && affordable_fits >= 100.0 => every(8),
        None if rows <= 5 * MOST_FOLD_ROWS && affordable_fits >= 25.0 => every(5),
        None if rows < 2 * FEWEST_VALIDATION_ROWS => every(5),
        None => {
            let parts = 8.max(rows / HURRIED_FOLD_ROWS);
            let needed = (FEWEST_VALIDATION_ROWS * parts).div_ceil(rows).max(2);
            Folding { parts, used: ((affordable_fits / 6.0) as usize).min(4).max(needed) }
        }
    }
}

/// The seconds of one core for one thorough fit, given how many learners share the budget.
pub(super) fn fit_seconds(core_seconds: f64, folds: usize, learners: usize) -> f64 {
    core_seconds / folds as f64 / THOROUGH_CANDIDATES.min(1.5 * learners as f64)
}

impl Planner {
    /// Whether the clock steers the search, as opposed to merely ending it.
    pub(super) fn is_timed(&self) -> bool {
        self.request.trials.is_none()
            && self.request.replay.is_none()
            && self.run.remaining().is_some()
    }

    /// The seconds left for trials, after setting aside what concluding and saving will take.
    pub(super) fn seconds_left(&self) -> Option<f64> {
        Some(self.run.remaining()?.as_secs_f64() - self.reserve)
    }

    /// An estimate of the time to build the ensemble, predict the caller's rows and save.
    pub(super) fn estimate_reserve(&self) -> f64 {
        let (rows, threads) = (self.truth.y.len(), self.request.threads as f64);
        let finished = self.finished().count();
        let selecting = selection::seconds(finished + 1, rows, self.splits.len(), self.data.task());
        // The members are likely to be the best of each learner that is not far behind.
        let contenders = self.best_of_each();
        let near = contenders.first().map_or(0.0, |best| 1.3 * best.1);
        let members =
            contenders.iter().filter(|contender| contender.1 <= near).map(|contender| contender.0);
        let seconds = |member: &Candidate| {
            let per_row = member.predict_seconds / rows as f64 * member.models.len() as f64;
            member.bytes as f64 / SAVED_BYTES_A_SECOND
                + per_row * self.request.rows_to_predict as f64 / threads
        };
        let test_outputs = self.request.rows_to_predict * self.data.task().outputs() + rows;
        let fixed = 0.02
            + self.data.ordinary() as f64 * COLUMN_SECONDS
            + test_outputs as f64 * OUTPUT_SECONDS
            + self.data.x.values().len() as f64 * CELL_SECONDS;
        fixed
            + selecting / threads.min(self.splits.len() as f64)
            + members.map(seconds).sum::<f64>()
    }

    /// The seconds of one core that each fit of a new candidate could have before time is up.
    pub(super) fn seconds_for_each_fit(&self) -> f64 {
        let Some(left) = self.seconds_left().filter(|_| self.is_timed()) else {
            return f64::INFINITY;
        };
        let lanes = self.lanes().len();
        0.85 * left * (self.request.threads / lanes) as f64 / self.fits().div_ceil(lanes) as f64
    }

    /// How long one of a candidate's fits may take, when `unstarted` of them, itself included, remain.
    pub(super) fn slice(&self, candidate: &Candidate, unstarted: usize) -> Option<f64> {
        let left = self.seconds_left()?;
        if !self.is_timed() {
            return Some(left);
        }
        let lanes = self.lanes().len();
        let turns = unstarted.div_ceil(lanes) + usize::from(self.refits(&candidate.ran.recipe));
        // With folds still to come, a busy lane must finish before it can take one.
        let busy = if unstarted > 1 { 0.7 * (self.running - 1) as f64 } else { 0.0 };
        let fair = 0.9 * left / (turns as f64).max((unstarted as f64 + busy) / lanes as f64);
        Some(match candidate.ran.recipe.is_incremental() {
            true => fair.min(2.5 * self.shape.seconds / (self.request.threads / lanes) as f64),
            // Stopping these early wastes all their work, so they get more rope.
            false => {
                (1.5 * fair).min(left).min(4.0 * self.shape.seconds.max(candidate.estimate) + 0.05)
            }
        })
    }

    /// The places that a recipe loses in the queue, so that under a clock cheap ones go sooner.
    pub(super) fn delay(&self, recipe: &Recipe, aids: Aids) -> u32 {
        let share = self.cost(recipe, aids, &self.shape).seconds / self.shape.seconds;
        if self.is_timed() { (PLACES_FOR_A_FIT * share.min(2.0)) as u32 } else { 0 }
    }

    /// What a fit would cost, with all that surrounds it.
    pub(super) fn cost(&self, recipe: &Recipe, aids: Aids, shape: &Shape) -> Cost {
        let (Cost { seconds, bytes }, effort) = (recipe.cost(shape), aids.effort(&self.data));
        let terms = shape.rows as f64 * shape.terms_a_row + 4.0 * shape.terms as f64;
        let choosing = aids.terms.map_or(0.0, |_| terms * TERM_SECONDS);
        Cost { seconds: (seconds + choosing) * effort, bytes: bytes * effort }
    }

    /// The seconds that a fit is expected to take, corrected by this learner's fits so far.
    pub(super) fn expected_seconds(&self, recipe: &Recipe, aids: Aids, shape: &Shape) -> f64 {
        let seconds = self.cost(recipe, aids, shape).seconds;
        // Both kinds of booster have one model of their cost.
        let kind =
            |own: &Recipe| if own.family() == "boosting" { own.family() } else { own.name() };
        let earlier = self
            .finished()
            .filter(|done| self.is_timed() && kind(&done.ran.recipe) == kind(recipe));
        let (taken, estimated) = earlier.fold((1e-3, 1e-3), |(taken, estimated), done| {
            (taken + done.cpu_seconds / self.fits() as f64, estimated + done.estimate)
        });
        seconds * taken / estimated
    }

    /// The fits that a candidate needs.
    fn fits(&self) -> usize {
        self.splits.len()
            + usize::from(self.refits_all() || self.request.choice != Choice::Ensemble)
    }
}
