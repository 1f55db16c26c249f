//! What to try next: the portfolio in its order, then variations on what did best.

use gumption_core::{
    Result, check_memory, ensure,
    random::{self, IndexedRandom, Rng},
};
use gumption_model::{Shape, terms::Criterion};

use super::{
    Ending, Planner,
    candidate::{Candidate, Status},
    request::Ran,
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
const VARIATION_ATTEMPTS: u64 = 30;
/// A first answer is never learned from fewer rows than this.
const FEWEST_SAMPLED_ROWS: usize = 1000;

pub(super) enum Proposal {
    Start(Box<Candidate>),
    /// What comes next depends on work that is still running.
    Wait,
    End(Ending),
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
            // A slow candidate waits for the others, and then may have all the time that is left.
            let allowance = if is_deferred { 20.0 } else { 3.0 } * self.shape.seconds;
            match self.admit(recipe.clone(), aids, allowance) {
                Ok(candidate) => return Proposal::Start(candidate),
                Err(_) if !is_deferred => self.portfolio.push_back((recipe, aids, true)),
                Err(cause) => self.skipped.push((recipe.name(), cause)),
            }
        }
        self.tune()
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

    fn tune(&mut self) -> Proposal {
        let count = self.candidates.len();
        let tuning_from = *self.tuning_from.get_or_insert(count);
        let known =
            if self.is_timed() { count } else { (count + 1).saturating_sub(LAG).max(tuning_from) };
        let is_running = |candidate: &Candidate| matches!(candidate.status, Status::Running);
        let is_awaited = self.candidates[..known].iter().any(is_running);
        if is_awaited && !self.is_timed() {
            return Proposal::Wait;
        }
        if self.request.trials.is_none() && (count > MOST_CANDIDATES || self.has_converged(known)) {
            return Proposal::End(Ending::Converged);
        }
        let outputs = 8 * self.truth.y.len() * self.data.task().outputs();
        let held: usize = self.finished().map(|candidate| candidate.bytes + outputs).sum();
        if check_memory("keeping more models", 2.0 * held as f64).is_err() {
            return Proposal::End(Ending::OutOfMemory);
        }

        let shape =
            Shape { seconds: self.shape.seconds.min(self.seconds_for_each_fit()), ..self.shape };
        let mut contenders = self.best_of_each(known);
        if count.is_multiple_of(2) {
            // Every other variation favours what might be returned alone.
            contenders.sort_by_key(|best| !self.request.choice.admits(&best.0.ran.recipe));
        }
        let ranked: Vec<(usize, &Candidate)> =
            contenders.iter().map(|best| best.0).enumerate().collect();
        let mut ending = Ending::Converged;
        for attempt in 0..VARIATION_ATTEMPTS {
            let mut rng =
                random::generator(random::mix(random::mix(self.run.seed(), count as u64), attempt));
            let odds = |(rank, _): &(usize, _)| (*rank as f64 + 1.0).powf(-1.5);
            let Ok((_, parent)) = ranked.choose_weighted(&mut rng, odds) else { break };
            let Some(recipe) = parent.ran.recipe.vary(&shape, &mut rng) else { continue };
            let Ok(recipe) = self.request.adapt(recipe, &self.data, &shape) else { continue };
            let (settings, mut aids) = (recipe.settings(), parent.ran.aids);
            if aids.terms.is_some() && rng.random_bool(0.3) {
                let by = Criterion::ALL.choose(&mut rng).copied();
                aids.terms = self.request.selection(&recipe, &shape, by);
            }
            aids.self_trained ^= unlabelled_rows(&self.data) > 0 && rng.random_bool(0.25);
            let is_same = |ran: &Ran| {
                (ran.recipe.name(), ran.aids) == (recipe.name(), aids)
                    && ran.recipe.settings() == settings
            };
            if !self.candidates.iter().any(|candidate| is_same(&candidate.ran)) {
                match self.admit(recipe, aids, 3.0 * self.shape.seconds) {
                    Ok(candidate) => return Proposal::Start(candidate),
                    Err(_) => ending = Ending::OutOfTime,
                }
            }
        }
        if is_awaited { Proposal::Wait } else { Proposal::End(ending) }
    }

    /// Whether the latest of the first `known` candidates are all variations that brought nothing.
    fn has_converged(&self, known: usize) -> bool {
        let (mut best, mut last_progress) = (f64::INFINITY, self.tuning_from.unwrap_or(known));
        for (at, candidate) in self.candidates[..known].iter().enumerate() {
            let Some(loss) = candidate.scores().map(|scores| scores.loss) else { continue };
            let margin = loss.interval.map_or(0.0, |[_, high]| high - loss.score);
            if loss.score + LEAST_PROGRESS * margin < best {
                (best, last_progress) = (loss.score, last_progress.max(at + 1));
            }
        }
        known >= last_progress + PATIENCE
    }

    /// Each learner's best among the first `known` candidates, with its loss, the best first.
    pub(super) fn best_of_each(&self, known: usize) -> Vec<(&Candidate, f64)> {
        let scored =
            self.candidates.iter().take(known).filter_map(|c| Some((c, c.scores()?.loss.score)));
        let mut scored: Vec<_> = scored.collect();
        scored.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut seen = std::collections::HashSet::new();
        scored.retain(|(candidate, _)| seen.insert(candidate.ran.recipe.name()));
        scored
    }
}
