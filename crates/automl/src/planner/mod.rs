//! Decides what to try, by ask and tell. It does no learning itself.

mod budget;
pub(crate) mod candidate;
mod propose;
pub(crate) mod request;
mod variants;

use std::{
    collections::{HashSet, VecDeque},
    ops::Range,
    sync::Arc,
};

use gumption_core::{Error, Result, Run, ensure, random};
use gumption_model::{
    Dataset, Shape, Task,
    folds::{Split, Structure},
    metrics::{Metric, Truth},
    terms::Appetite,
};
use serde::Serialize;

use crate::{
    Aids, Jury, Outcome, Recipe, Trial,
    aids::unlabelled_rows,
    selection,
    trial::{Product, Work},
};
use candidate::{Candidate, Next, Scores, Status};
use propose::{Proposal, Tuner};
pub use request::{Choice, Record, Request, Setting};
use request::{Folding, fingerprint};

const MOST_FOLDS: usize = 100;
/// So many learners are tried with self-training too, from this place in the queue on.
const SELF_TRAINED: usize = 3;
const SELF_TRAINING_PLACE: u32 = 3;

/// A planner's answer to the question of what to do.
#[derive(Debug)]
pub enum Ask {
    /// Do this, and tell the outcome.
    Run(Box<Trial>),
    /// Nothing, until a running trial's outcome is told.
    Wait,
    /// Nothing more: conclude.
    Done,
}

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Further tuning brought nothing beyond noise.
    Converged,
    /// The time was up.
    OutOfTime,
    /// More models would not fit in memory.
    OutOfMemory,
    /// The number of candidates asked for was reached.
    TrialsDone,
    /// The record was repeated to its end.
    Replayed,
    /// The user asked to stop.
    Cancelled,
}

/// Where a search stands.
#[derive(Debug, Clone)]
pub struct Progress {
    /// The candidates that have finished, not counting the baseline.
    pub finished: usize,
    /// The learner that started last.
    pub trying: &'static str,
    /// What the search aims at.
    pub metric: Metric,
    /// The best learner so far and its score.
    pub best: Option<(&'static str, f64)>,
}

/// The state of one search.
#[derive(Debug)]
pub struct Planner {
    pub(crate) data: Arc<Dataset<'static>>,
    pub(crate) request: Request,
    pub(crate) run: Run,
    pub(crate) folding: Folding,
    pub(crate) fingerprint: u64,
    splits: Arc<[Split]>,
    /// The validation rows of all folds, one fold after another.
    pub(crate) truth: Truth,
    /// Where each fold stands in `truth`.
    pub(crate) ranges: Vec<Range<usize>>,
    shape: Shape,
    /// Recipes not yet tried, and whether each was already put off as too slow.
    pub(crate) portfolio: VecDeque<(Recipe, Aids, bool)>,
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) skipped: Vec<(&'static str, Error)>,
    tuner: Option<Tuner>,
    /// Work not yet handed out, with its candidate and fold.
    queue: VecDeque<(usize, usize, Work)>,
    running: usize,
    reserve: f64,
    pub(crate) ending: Option<Ending>,
}

impl Planner {
    /// Splits the rows and lines up the portfolio.
    pub fn new(data: Arc<Dataset<'static>>, request: Request, run: &Run) -> Result<Self> {
        request.metric.check(data.task())?;
        request.device.check()?;
        ensure!(request.most_terms != Some(0), Usage, "--terms must be at least 1");
        ensure!(request.trials != Some(0), Usage, "--trials must be at least 1");
        let suits_poisson = request.metric != Metric::Poisson || data.y.iter().all(|&y| y >= 0.0);
        ensure!(suits_poisson, Input, "the metric poisson needs targets of zero or more");
        let (core_seconds, fingerprint) = (budget::core_seconds(&request, run), fingerprint(&data));
        let folding = match &request.replay {
            Some(record) => record.folding,
            None => budget::folding(&data, &request, core_seconds),
        };
        let is_sane = (2..=MOST_FOLDS).contains(&folding.used);
        ensure!(is_sane, Usage, "--folds must be 2 to {MOST_FOLDS}");
        let (rows, mut rng) = (data.weighty_rows(), run.rng(0));
        let splits = Structure::from(&*data).cross_validation(
            &rows,
            folding.parts,
            folding.used,
            &mut rng,
        )?;

        let recipes = request.recipes()?;
        let seconds = budget::fit_seconds(core_seconds, splits.len(), recipes.len() - 1);
        let shape =
            data.shape(splits.iter().map(|split| split.train.len()).max().unwrap_or(0), seconds);
        let (truth, ranges) = validation_truth(&data, &splits, request.positive);
        ensure!(
            data.task() == Task::Regression || truth.y.iter().any(|&class| class != truth.y[0]),
            Input,
            "every row that can be validated on is of one class, so no score would mean anything\n\
             help: another class needs two or more rows with weight, and under --order-by some late ones"
        );
        request.policy.check(&truth)?;
        let mut planner = Self {
            data,
            request,
            run: run.clone(),
            folding,
            fingerprint,
            splits: splits.into(),
            truth,
            ranges,
            shape,
            portfolio: VecDeque::new(),
            candidates: Vec::new(),
            skipped: Vec::new(),
            tuner: None,
            queue: VecDeque::new(),
            running: 0,
            reserve: 0.0,
            ending: None,
        };
        planner.reserve = planner.estimate_reserve();
        match &planner.request.replay {
            Some(record) => planner.check_replay(record)?,
            None => planner.line_up(recipes)?,
        }
        Ok(planner)
    }

    fn check_replay(&self, record: &Record) -> Result<()> {
        ensure!(
            !record.candidates.is_empty() && !self.request.limits.are_users(),
            Input,
            "a search under --max-size or --max-latency cannot be replayed"
        );
        let has_every_fold =
            record.candidates.iter().all(|ran| ran.step_limits.len() == self.splits.len());
        ensure!(
            record.fingerprint == self.fingerprint && has_every_fold,
            Input,
            "the model to replay was learned from other data, or other rows of it\n\
             help: give the same file, and the same --holdout and options about columns"
        );
        record.candidates.iter().try_for_each(|ran| ran.recipe.check(&self.shape))
    }

    fn line_up(&mut self, recipes: Vec<Recipe>) -> Result<()> {
        let mut entries = Vec::new();
        for learner in recipes {
            let is_named = !self.request.learners.is_empty();
            let mut portfolio = learner.portfolio(&self.shape);
            // Learners for another task are left out in silence, unless they were asked for.
            if !is_named && matches!(learner.check(&self.shape), Err(Error::Unsupported(_))) {
                portfolio.retain(|entry| entry.1.check(&self.shape).is_ok());
            }
            // On text alone, a learner that sees few terms is worth one try.
            if self.shape.ordinary() == 0 && learner.appetite() == Appetite::Few {
                portfolio.sort_by_key(|entry| entry.0);
                portfolio.truncate(1);
                portfolio.iter_mut().for_each(|entry| entry.0 += 10);
            }
            if is_named && portfolio.is_empty() {
                portfolio.push((u32::MAX, learner));
            }
            for (place, recipe) in portfolio {
                let name = recipe.name();
                match self.request.adapt(recipe, &self.data, &self.shape) {
                    Ok(recipe) => {
                        let terms = self.request.selection(&recipe, &self.shape, None);
                        entries.push((place, recipe, Aids { terms, ..Aids::default() }));
                    }
                    Err(Error::Usage(cause)) => {
                        return Err(Error::Usage(format!("{name}: {cause}")));
                    }
                    Err(cause) => self.skipped.push((name, cause)),
                }
            }
        }
        entries.extend(variants::variants(&entries, &self.request, &self.data));
        if unlabelled_rows(&self.data) > 0 {
            entries.sort_by_key(|entry| entry.0);
            let mut names = HashSet::from(["baseline"]);
            let leaders = entries.iter().filter(|entry| names.insert(entry.1.name()));
            let again = leaders.take(SELF_TRAINED).map(|(place, recipe, aids)| {
                let place = place.saturating_add(SELF_TRAINING_PLACE);
                (place, recipe.clone(), Aids { self_trained: true, ..*aids })
            });
            entries.extend(again.collect::<Vec<_>>());
        }
        // What is to be returned goes first; the others only show what it gives up.
        let is_spare = |recipe: &Recipe| {
            !Choice::Readable.admits(recipe) && self.request.choice == Choice::Readable
        };
        entries.sort_by_cached_key(|(place, recipe, aids)| {
            let delay = if *place > 0 { self.delay(recipe, *aids) } else { 0 };
            (is_spare(recipe), place.saturating_add(delay))
        });
        self.portfolio =
            entries.into_iter().map(|(_, recipe, aids)| (recipe, aids, false)).collect();
        Ok(())
    }

    /// The data that trials run on.
    pub fn data(&self) -> &Arc<Dataset<'static>> {
        &self.data
    }

    /// The folds that trials run on.
    pub fn splits(&self) -> &Arc<[Split]> {
        &self.splits
    }

    /// The seed, deadline and cancel switch of the search.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The threads of each trial that should run at once. Whole trials share out best.
    pub fn lanes(&self) -> Vec<usize> {
        let threads = self.request.threads;
        let lanes = threads.min(2 * self.splits.len());
        (0..lanes).map(|lane| (threads + lane) / lanes).collect()
    }

    /// The next thing to do.
    pub fn ask(&mut self) -> Ask {
        let is_late = self.seconds_left().is_some_and(|left| left <= 0.0);
        if self.run.is_cancelled() || is_late {
            if self.ending.is_none() || !self.queue.is_empty() || self.running > 0 {
                self.ending = Some(if is_late { Ending::OutOfTime } else { Ending::Cancelled });
            }
            self.queue.clear();
        }
        if self.queue.is_empty() && self.ending.is_none() {
            match self.propose() {
                Proposal::Start(candidate) => self.start(*candidate),
                Proposal::End(ending) => self.ending = Some(ending),
                Proposal::Wait => {}
            }
        }
        match self.queue.pop_front() {
            Some((candidate, fold, work)) => {
                Ask::Run(Box::new(self.hand_out(candidate, fold, work)))
            }
            None if self.running > 0 => Ask::Wait,
            None => Ask::Done,
        }
    }

    fn start(&mut self, candidate: Candidate) {
        for (fold, &limit) in candidate.ran.step_limits.iter().enumerate() {
            self.queue.push_back((
                self.candidates.len(),
                fold,
                Work::Fit(candidate.fitting(limit)),
            ));
        }
        self.candidates.push(candidate);
    }

    fn hand_out(&mut self, at: usize, fold: usize, work: Work) -> Trial {
        self.running += 1;
        let candidate = &self.candidates[at];
        let seconds = match work {
            Work::Fit(_) => self.slice(candidate, self.splits.len() - fold),
            Work::Score { .. } | Work::Refit { .. } => self.seconds_left(),
        };
        let seed =
            random::mix(random::mix(self.run.seed(), candidate.ran.number as u64), fold as u64);
        Trial { candidate: at, fold, seed, seconds, work }
    }

    /// Takes in the outcome of a trial. Each trial's must be told exactly once.
    pub fn tell(&mut self, outcome: Outcome) {
        let Outcome { candidate: at, fold, seconds, cpu_seconds, product } = outcome;
        let was_refit = matches!(product, Ok(Product::Refit { .. }));
        self.running -= 1;
        let candidate = &mut self.candidates[at];
        candidate.seconds += seconds;
        candidate.cpu_seconds += cpu_seconds;
        // Work that completes a candidate goes before work that begins another.
        match candidate.receive(fold, product) {
            Next::Nothing => {}
            Next::Work(all) => {
                all.into_iter().for_each(|(fold, work)| self.queue.push_front((at, fold, work)))
            }
            Next::Judging => self.judge(at),
        }
        if was_refit && self.request.limits.any() {
            self.candidates[at].weigh(&self.request.limits);
        }
        if matches!(self.candidates[at].status, Status::Failed(_)) {
            self.queue.retain(|job| job.0 != at);
        }
    }

    fn judge(&mut self, at: usize) {
        let outputs = self.candidates[at].outputs.concat();
        let smooth = selection::smooth_loss(self.request.metric);
        let is_finite = outputs.iter().all(|output| output.is_finite());
        let Some(loss) = self.truth.estimate(smooth, &outputs, &[]).filter(|_| is_finite) else {
            return self.candidates[at].fail(Error::Unsupported("its predictions overflow".into()));
        };
        if self.is_timed() && self.candidates[at].is_lopsided() && self.finished().count() > 1 {
            return self.candidates[at].fail(Error::Stopped);
        }
        let metric =
            if smooth == self.request.metric { Some(loss) } else { self.jury().estimate(&outputs) };
        let is_refitted = self.refits(&self.candidates[at].ran.recipe);
        let candidate = &mut self.candidates[at];
        candidate.status = Status::Finished(Scores { metric, loss });
        if is_refitted {
            if candidate.ran.refitted || self.request.replay.is_none() {
                self.queue.push_front((
                    at,
                    self.splits.len() - 1,
                    candidate.refit(&self.request.limits),
                ));
            }
            candidate.ran.refitted = false;
        }
        self.reserve = self.estimate_reserve();
    }

    /// Whether a candidate must learn again from every row, as it must to stand alone.
    pub(crate) fn refits(&self, recipe: &Recipe) -> bool {
        self.refits_all() || self.request.choice.admits(recipe)
    }

    /// Under a time order no fold has learned from the latest rows, which matter most. A model that
    /// is to be small, to hold a vocabulary's weights or to go on learning is better not repeated.
    fn refits_all(&self) -> bool {
        self.data.times.is_some()
            || self.request.limits.any()
            || self.request.updatable
            || (self.shape.terms > 0 && self.shape.ordinary() == 0)
    }

    /// Whether it is known to be within any limits.
    pub(crate) fn is_weighed(&self, candidate: &Candidate) -> bool {
        candidate.ran.refitted || !self.request.limits.any()
    }

    pub(crate) fn jury(&self) -> Jury<'_> {
        Jury {
            truth: &self.truth,
            folds: &self.ranges,
            metric: self.request.metric,
            policy: &self.request.policy,
        }
    }

    pub(crate) fn finished(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|candidate| candidate.scores().is_some())
    }

    /// Where the search stands.
    pub fn progress(&self) -> Progress {
        let metric = self.request.metric;
        let scored = self
            .finished()
            .filter_map(|done| Some((done.ran.recipe.name(), done.scores()?.metric?.score)));
        Progress {
            finished: self.finished().count().saturating_sub(1),
            trying: self.candidates.last().map_or("", |candidate| candidate.ran.recipe.name()),
            metric,
            best: scored.min_by(|a, b| metric.to_loss(a.1).total_cmp(&metric.to_loss(b.1))),
        }
    }
}

fn validation_truth(
    data: &Dataset,
    splits: &[Split],
    positive: usize,
) -> (Truth, Vec<Range<usize>>) {
    let (mut rows, mut ranges) = (Vec::new(), Vec::new());
    for split in splits {
        ranges.push(rows.len()..rows.len() + split.validation.len());
        rows.extend_from_slice(&split.validation);
    }
    let y = rows.iter().map(|&row| data.y[row as usize]).collect();
    let weights = rows.iter().map(|&row| data.weight(row)).collect();
    let groups: Option<Vec<u32>> =
        data.groups.as_ref().map(|all| rows.iter().map(|&row| all[row as usize]).collect());
    let mut truth = Truth::new(data.task(), positive, y, weights, groups.as_deref());
    truth.fold_starts = ranges[1..].iter().map(|range| range.start).collect();
    // As Good and Turing showed, classes seen once tell how often the next row's class is new.
    if data.task() != Task::Regression && data.times.is_none() {
        let mut classes = vec![(0, 0.0); data.task().outputs()];
        for row in data.weighty_rows() {
            let class = &mut classes[data.y[row as usize] as usize];
            *class = (class.0 + 1, class.1 + data.weight(row));
        }
        let lone: f64 = classes.iter().filter(|class| class.0 == 1).map(|class| class.1).sum();
        truth.unknown_share = lone / classes.iter().map(|class| class.1).sum::<f64>();
    }
    (truth, ranges)
}
