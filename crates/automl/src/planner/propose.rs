//! What to try next: the portfolio in its order, then variations on what did best.

use gumption_core::{
    Result, check_memory, ensure,
    random::{Generator, IndexedRandom, Rng},
};
use gumption_evolve::{Ask, Breeder, Elitist, Optimiser, Score};
use gumption_model::{Shape, terms::Criterion};

use super::{
    Choice, Ending, Planner,
    candidate::{Candidate, Status},
    request::Ran,
    variants::{hurried, may_derive},
};
use crate::{Aids, Recipe, aids::unlabelled_rows};

/// Without a clock, a variation is based only on candidates at least this far back. That many can
/// then run at once, and no proposal depends on which of them finishes first.
const LAG: usize = 3;
/// Tuning has converged after this many variations without progress.
const PATIENCE: usize = 30;
/// Progress is a fall in loss of this share of its 95% margin.
const LEAST_PROGRESS: f64 = 0.04;
/// Beyond this, more candidates mostly give chance more ways to win.
const MOST_CANDIDATES: usize = 200;
/// A family with this multiple of the best loss waits for the rest of the portfolio.
const FAR_BEHIND: f64 = 1.3;
/// A first answer is never learned from fewer rows than this.
const FEWEST_SAMPLED_ROWS: usize = 1000;

pub(super) enum Proposal {
    Start(Box<Candidate>),
    /// What comes next depends on work that is still running.
    Wait,
    End(Ending),
}

/// The optimiser of learners and their settings. Its trials are the planner's candidates, in order.
pub(super) type Tuner = Elitist<(Recipe, Aids)>;

/// Varies a candidate into one that is new and that the budget admits.
struct Variation<'a> {
    planner: &'a Planner,
    admitted: Option<Box<Candidate>>,
    /// Why the search ends if none is.
    ending: Ending,
}

impl Breeder<(Recipe, Aids)> for Variation<'_> {
    fn vary(&mut self, parent: &(Recipe, Aids), rng: &mut Generator) -> Option<(Recipe, Aids)> {
        let planner @ Planner { request, data, shape, candidates, .. } = self.planner;
        let hurried =
            Shape { seconds: shape.seconds.min(planner.seconds_for_each_fit()), ..*shape };
        let recipe = request.adapt(parent.0.vary(&hurried, rng)?, data, &hurried).ok()?;
        let (settings, mut aids) = (recipe.settings(), parent.1);
        if aids.terms.is_some() && rng.random_bool(0.3) {
            aids.terms = request.selection(&recipe, &hurried, Criterion::ALL.choose(rng).copied());
        }
        aids.self_trained ^= unlabelled_rows(data) > 0 && rng.random_bool(0.25);
        aids.derived ^= may_derive(&recipe, request, data) && rng.random_bool(0.2);
        let is_same = |ran: &Ran| {
            (ran.recipe.name(), ran.aids) == (recipe.name(), aids)
                && ran.recipe.settings() == settings
        };
        if candidates.iter().any(|candidate| is_same(&candidate.ran)) {
            return None;
        }
        let admitted = planner.admit(recipe.clone(), aids, 3.0 * shape.seconds);
        self.admitted = Some(admitted.inspect_err(|_| self.ending = Ending::OutOfTime).ok()?);
        Some((recipe, aids))
    }

    fn are_rivals(&self, a: &(Recipe, Aids), b: &(Recipe, Aids)) -> bool {
        a.0.name() == b.0.name()
    }

    /// Every other variation favours what might be returned alone.
    fn favours(&self, (recipe, _): &(Recipe, Aids)) -> bool {
        self.planner.candidates.len().is_multiple_of(2)
            && self.planner.request.choice.admits(recipe)
    }
}

impl Planner {
    pub(super) fn propose(&mut self) -> Proposal {
        if let Some(record) = &self.request.replay {
            return match record.candidates.get(self.candidates.len()) {
                Some(ran) => Proposal::Start(Box::new(Candidate::new(ran.clone(), 0.0))),
                None => Proposal::End(Ending::Replayed),
            };
        }
        if self.request.trials.is_some_and(|trials| self.candidates.len() > trials) {
            return Proposal::End(Ending::TrialsDone);
        }
        while let Some((recipe, aids, is_deferred)) = self.portfolio.pop_front() {
            if !is_deferred && self.is_behind(&recipe) {
                self.portfolio.push_back((recipe, aids, true));
                continue;
            }
            // A slow candidate waits for the others, and then may have all the time that is left.
            let allowance = if is_deferred { 20.0 } else { 3.0 } * self.shape.seconds;
            match self.admit(self.paced(&recipe, aids), aids, allowance) {
                Ok(candidate) => return Proposal::Start(candidate),
                Err(_) if !is_deferred => self.portfolio.push_back((recipe, aids, true)),
                Err(cause) => self.skipped.push((recipe.name(), cause)),
            }
        }
        let mut tuner = self.informed_tuner();
        let proposal = self.tune(&mut tuner);
        self.tuner = Some(tuner);
        proposal
    }

    /// Whether the clock is running and a recipe's family has so far done much worse than another.
    fn is_behind(&self, recipe: &Recipe) -> bool {
        let best = self.best_of_each();
        let own = best.iter().find(|own| own.0.ran.recipe.family() == recipe.family());
        self.is_timed()
            && self.request.choice != Choice::Readable
            && own.is_some_and(|own| own.1 > FAR_BEHIND * best[0].1)
    }

    /// A recipe that should converge in its share of the time, by this machine's fits so far.
    fn paced(&self, recipe: &Recipe, aids: Aids) -> Recipe {
        let allowed = self.seconds_for_each_fit().min(1.5 * self.shape.seconds);
        let share = allowed.max(0.0) / self.expected_seconds(recipe, aids, &self.shape);
        let adapted = |own| self.request.adapt(own, &self.data, &self.shape).ok();
        let faster = (self.is_timed() && share < 1.0).then(|| hurried(recipe, &self.shape, share));
        faster.flatten().and_then(adapted).unwrap_or_else(|| recipe.clone())
    }

    /// A candidate for a recipe, if memory and time allow one.
    fn admit(&self, recipe: Recipe, aids: Aids, allowance: f64) -> Result<Box<Candidate>> {
        let allowance = allowance.min(self.seconds_for_each_fit());
        let is_alive = |candidate: &Candidate| !matches!(candidate.status, Status::Failed(_));
        let is_first = !self.candidates.iter().skip(1).any(is_alive);
        let shape = match &self.candidates[..] {
            [] => self.shape,
            // There must be an answer early, even if from a sample.
            _ if is_first => self.sampled(&recipe, aids, allowance.min(self.shape.seconds)),
            // On a table too long for the budget, a larger sample than any yet is still progress.
            [_, earlier @ ..]
                if recipe.is_incremental() || matches!(recipe, Recipe::TextSvm(_)) =>
            {
                let shares = earlier.iter().filter(|c| is_alive(c)).map(|c| c.ran.row_share);
                let least_rows = 0.9 * shares.fold(0.0, f64::max) * self.shape.rows as f64;
                let shape = self.sampled(&recipe, aids, 1.5 * allowance);
                if shape.rows as f64 >= least_rows { shape } else { self.shape }
            }
            _ => self.shape,
        };
        let (cost, seconds) =
            (self.cost(&recipe, aids, &shape), self.expected_seconds(&recipe, aids, &shape));
        check_memory("it", cost.bytes * self.lanes().len() as f64)?;
        // Part of the way is worth having from a learner that can stop anywhere.
        let needed = if recipe.is_incremental() { seconds / 3.0 } else { seconds };
        ensure!(
            needed <= allowance || is_first,
            Unsupported,
            "it would not finish in the time left"
        );
        let ran = Ran {
            number: self.candidates.len(),
            recipe,
            aids,
            row_share: shape.rows as f64 / self.shape.rows as f64,
            step_limits: vec![None; self.splits.len()],
            refitted: false,
        };
        Ok(Box::new(Candidate::new(ran, cost.seconds)))
    }

    /// The shape of the largest sample that a recipe could fit in so many seconds.
    fn sampled(&self, recipe: &Recipe, aids: Aids, seconds: f64) -> Shape {
        let mut shape = self.shape;
        while shape.rows >= 2 * FEWEST_SAMPLED_ROWS
            && self.expected_seconds(recipe, aids, &shape) > seconds
        {
            shape.rows = shape.rows * 2 / 3;
        }
        shape
    }

    /// Takes the tuner, which begins from the portfolio, and tells it the latest scores.
    fn informed_tuner(&mut self) -> Tuner {
        let mut tuner = self.tuner.take().unwrap_or_else(|| {
            let mut tuner = Tuner::new(self.run.seed(), (!self.is_timed()).then_some(LAG));
            for Candidate { ran, .. } in &self.candidates {
                tuner.enter((ran.recipe.clone(), ran.aids));
            }
            tuner
        });
        for (id, candidate) in (0..).zip(&self.candidates) {
            let score = match &candidate.status {
                Status::Running => continue,
                Status::Finished(_) if !self.is_weighed(candidate) => continue,
                Status::Finished(scores) => scores.loss.score.into(),
                Status::Failed(_) => Score::failed(),
            };
            // It refuses a score that it already has.
            let _ = tuner.tell(id, score);
        }
        tuner
    }

    fn tune(&self, tuner: &mut Tuner) -> Proposal {
        let (count, known) = (self.candidates.len(), tuner.known());
        if !self.is_timed() && tuner.trials()[..known].iter().any(|trial| trial.1.is_none()) {
            return Proposal::Wait;
        }
        if self.request.trials.is_none() && (count > MOST_CANDIDATES || self.has_converged(tuner)) {
            return Proposal::End(Ending::Converged);
        }
        let outputs = 8 * self.truth.y.len() * self.data.task().outputs();
        let held: usize = self.finished().map(|candidate| candidate.bytes + outputs).sum();
        if check_memory("keeping more models", 2.0 * held as f64).is_err() {
            return Proposal::End(Ending::OutOfMemory);
        }
        let variation = Variation { planner: self, admitted: None, ending: Ending::Converged };
        let mut breeding = tuner.with(variation);
        match (breeding.ask(), breeding.breeder.admitted) {
            (Ask::Try(_), Some(candidate)) => Proposal::Start(candidate),
            (Ask::Wait, _) => Proposal::Wait,
            _ => Proposal::End(breeding.breeder.ending),
        }
    }

    /// Whether the latest of the candidates that the tuner knows are all variations that brought nothing.
    fn has_converged(&self, tuner: &Tuner) -> bool {
        let (known, mut best, mut last_progress) = (tuner.known(), f64::INFINITY, tuner.entered());
        for (at, candidate) in self.candidates[..known].iter().enumerate() {
            let Some(loss) = candidate.scores().map(|scores| scores.loss) else { continue };
            let margin = loss.interval.map_or(0.0, |[_, high]| high - loss.score);
            if loss.score + LEAST_PROGRESS * margin < best {
                (best, last_progress) = (loss.score, last_progress.max(at + 1));
            }
        }
        known >= last_progress + PATIENCE
    }

    /// Each learner's best, with its loss, the best first.
    pub(super) fn best_of_each(&self) -> Vec<(&Candidate, f64)> {
        let scored = self.candidates.iter().filter_map(|c| Some((c, c.scores()?.loss.score)));
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut seen = std::collections::HashSet::new();
        scored.retain(|(candidate, _)| seen.insert(candidate.ran.recipe.name()));
        scored
    }
}
