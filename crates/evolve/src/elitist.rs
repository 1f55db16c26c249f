//! A steady-state elitist search over any type: each trial is a variation on the best of a niche.
//!
//! Niches are ranked by their best, and the one at rank `r` is the parent with odds `r^-1.5`.
//! It is meant for costly trials: it keeps them all, and an ask takes O(n log n) in their number.

use gumption_core::{
    Error, Result,
    random::{self, Generator, IndexedRandom},
};

use crate::{Ask, Optimiser, Score, Trial};

const ATTEMPTS: u64 = 30;

/// What an [`Elitist`] needs to know about its candidates.
pub trait Breeder<C> {
    /// A variation on `parent`, or `None` if this attempt gave nothing new and usable.
    fn vary(&mut self, parent: &C, rng: &mut Generator) -> Option<C>;

    /// Whether two candidates compete for one place among the parents.
    fn are_rivals(&self, _: &C, _: &C) -> bool {
        true
    }

    /// Whether a parent is to be ranked before all that are not favoured.
    fn favours(&self, _: &C) -> bool {
        false
    }
}

/// The trials so far. Joined to a [`Breeder`] by [`Elitist::with`], it is an [`Optimiser`].
#[derive(Debug, Clone)]
pub struct Elitist<C> {
    seed: u64,
    lag: Option<usize>,
    trials: Vec<(C, Option<Score>)>,
    /// How many trials there were at the latest [`Elitist::enter`].
    entered: usize,
}

impl<C> Elitist<C> {
    /// With a `lag`, a variation rests on just the entered trials and those at least so far back.
    /// That many can then be out at once, and the order of their scores changes nothing.
    /// Without one it rests on whatever is known.
    pub fn new(seed: u64, lag: Option<usize>) -> Self {
        Self { seed, lag, trials: Vec::new(), entered: 0 }
    }

    /// Adds a starting candidate as a trial that is out, and returns its id.
    pub fn enter(&mut self, candidate: C) -> u64 {
        self.trials.push((candidate, None));
        self.entered = self.trials.len();
        self.entered as u64 - 1
    }

    /// As [`Optimiser::tell`], which needs no breeder.
    pub fn tell(&mut self, id: u64, score: Score) -> Result<()> {
        let trial = self.trials.get_mut(id as usize).filter(|trial| trial.1.is_none());
        let trial = trial.ok_or_else(|| Error::Usage(format!("trial {id} is not out")))?;
        trial.1 = Some(score.checked());
        Ok(())
    }

    /// Every trial by its id, with its score once that is known.
    pub fn trials(&self) -> &[(C, Option<Score>)] {
        &self.trials
    }

    /// How many trials there were before the variations.
    pub fn entered(&self) -> usize {
        self.entered
    }

    /// How many of the first trials the next variation may rest on.
    pub fn known(&self) -> usize {
        let count = self.trials.len();
        self.lag.map_or(count, |lag| (count + 1).saturating_sub(lag).clamp(self.entered, count))
    }

    /// The optimiser that varies candidates with `breeder`, which may be made anew for each ask.
    pub fn with<B: Breeder<C>>(&mut self, breeder: B) -> Breeding<'_, C, B> {
        Breeding { elitist: self, breeder }
    }

    /// The best of each niche among the known trials, the best first.
    fn parents(&self, breeder: &impl Breeder<C>) -> Vec<&C> {
        let known = self.trials[..self.known()].iter();
        let mut scored = Vec::from_iter(known.filter_map(|(candidate, score)| {
            score.as_ref().filter(|own| !own.is_failed()).map(|score| (candidate, score))
        }));
        scored.sort_by(|a, b| a.1.rank(b.1));
        let mut parents: Vec<&C> = Vec::new();
        for (candidate, _) in scored {
            if !parents.iter().any(|better| breeder.are_rivals(better, candidate)) {
                parents.push(candidate);
            }
        }
        parents.sort_by_key(|parent| !breeder.favours(parent));
        parents
    }
}

/// An [`Elitist`] and its [`Breeder`].
#[derive(Debug)]
pub struct Breeding<'a, C, B> {
    elitist: &'a mut Elitist<C>,
    /// The breeder, with whatever it has noted.
    pub breeder: B,
}

impl<C: Clone, B: Breeder<C>> Optimiser for Breeding<'_, C, B> {
    type Candidate = C;

    fn ask(&mut self) -> Ask<C> {
        let Self { elitist, breeder } = self;
        let is_awaited = elitist.trials[..elitist.known()].iter().any(|own| own.1.is_none());
        if is_awaited && elitist.lag.is_some() {
            return Ask::Wait;
        }
        let id = elitist.trials.len() as u64;
        let ranked = Vec::from_iter(elitist.parents(breeder).into_iter().enumerate());
        let child = (0..ATTEMPTS).find_map(|attempt| {
            let mut rng = random::generator(random::mix(random::mix(elitist.seed, id), attempt));
            let odds = |(rank, _): &(usize, _)| (*rank as f64 + 1.0).powf(-1.5);
            breeder.vary(ranked.choose_weighted(&mut rng, odds).ok()?.1, &mut rng)
        });
        match child {
            Some(candidate) => {
                elitist.trials.push((candidate.clone(), None));
                Ask::Try(Trial { id, candidate })
            }
            None if is_awaited => Ask::Wait,
            None => Ask::Done,
        }
    }

    fn tell(&mut self, id: u64, score: Score) -> Result<()> {
        self.elitist.tell(id, score)
    }
}
