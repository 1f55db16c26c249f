//! A search of a [`Space`] by any method.
//!
//! A method proposes a generation at a time, and learns from it once every score is in. Its random
//! numbers come from the seed and the count of trials. So neither the order of the scores nor a
//! break for a checkpoint can change the course.

use std::time::{Duration, Instant};

use gumption_core::{
    Error, Result, Run, ensure,
    random::{generator, mix},
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Ask, Method, Optimiser, Score, Scored, Settings, Space, Trial,
    methods::{Context, State},
    pareto,
    record::Record,
};

/// A generation that is quicker than this is not worth waking other threads for.
const WORTH_SHARING: Duration = Duration::from_micros(200);
const LEAST_FRONT: usize = 100;

/// An [`Optimiser`] of points. Serialising it makes a checkpoint, which is checked when it is read.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Search {
    space: Space,
    settings: Settings,
    state: State,
    record: Record,
    /// The id of the generation's first trial.
    first: u64,
    generation: Vec<(Vec<f64>, Option<Score>)>,
    /// How many of the generation have been handed out, and how many have scores.
    asked: usize,
    told: usize,
    failures: u64,
}

impl Serialize for Search {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'a> Deserialize<'a> for Search {
    fn deserialize<D: serde::Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        let search = Some(Self::deserialize(from)?).filter(Self::is_sound);
        search.ok_or_else(|| serde::de::Error::custom("the parts of the search do not agree"))
    }
}

impl Optimiser for Search {
    type Candidate = Vec<f64>;

    fn ask(&mut self) -> Ask<Vec<f64>> {
        if self.generation.is_empty() {
            self.propose();
        }
        let skipped = self.generation[self.asked..].iter().position(|own| own.1.is_none());
        match skipped.map(|skipped| self.asked + skipped) {
            Some(at) => {
                self.asked = at + 1;
                let candidate = self.generation[at].0.clone();
                Ask::Try(Trial { id: self.first + at as u64, candidate })
            }
            None if self.generation.is_empty() => Ask::Done,
            None => Ask::Wait,
        }
    }

    fn tell(&mut self, id: u64, score: Score) -> Result<()> {
        let (at, score) = (self.place(id)?, score.checked());
        let (losses, axes) = (self.settings.objectives, self.settings.axes.len());
        ensure!(
            self.has_shape(&score),
            Input,
            "trial {id} gave {} objectives and {} behaviours, and should give {losses} and {axes}",
            score.losses.len(),
            score.behaviour.len()
        );
        self.failures += u64::from(score.is_failed());
        self.generation[at].1 = Some(score);
        self.told += 1;
        if self.told == self.generation.len() {
            self.learn();
        }
        Ok(())
    }
}

impl Search {
    /// A search that has tried nothing yet.
    pub fn new(space: Space, settings: Settings) -> Result<Self> {
        settings.check(&space)?;
        let (state, record) = (State::new(&space, &settings)?, Record::default());
        let generation = Vec::new();
        Ok(Self {
            space,
            settings,
            state,
            record,
            first: 0,
            generation,
            asked: 0,
            told: 0,
            failures: 0,
        })
    }

    /// Scores points with `objective`, on the current thread pool, until there have been `trials` in
    /// all or the run is over. Its seed is not used.
    pub fn minimise<S: Into<Score>>(
        &mut self,
        trials: u64,
        run: &Run,
        objective: impl Fn(&[f64]) -> S + Sync,
    ) -> Result<()> {
        self.drive(trials, run, &|point| objective(point).into())
    }

    fn drive(
        &mut self,
        trials: u64,
        run: &Run,
        score: &(dyn Fn(&[f64]) -> Score + Sync),
    ) -> Result<()> {
        let score = |own: &Trial<Vec<f64>>| (!run.is_over()).then(|| score(&own.candidate));
        let mut is_slow = true;
        self.recall();
        while !run.is_over() {
            let (batch, began) = (self.ask_all(trials), Instant::now());
            let scores: Vec<_> = match batch.len() {
                0 => break,
                2.. if is_slow => batch.par_iter().map(score).collect(),
                _ => batch.iter().map(score).collect(),
            };
            is_slow = began.elapsed() > WORTH_SHARING;
            for (trial, score) in batch.iter().zip(scores) {
                score.map_or(Ok(()), |score| self.tell(trial.id, score))?;
            }
        }
        self.recall();
        Ok(())
    }

    /// Every trial that can be out now and whose id is below `limit`.
    pub fn ask_all(&mut self, limit: u64) -> Vec<Trial<Vec<f64>>> {
        std::iter::from_fn(|| self.ask_below(limit).trial()).collect()
    }

    /// As [`Optimiser::ask`], for a search that ends after `limit` trials.
    pub fn ask_below(&mut self, limit: u64) -> Ask<Vec<f64>> {
        let scored = self.generation[self.asked..].iter().take_while(|own| own.1.is_some());
        match self.first + (self.asked + scored.count()) as u64 {
            next if next < limit => self.ask(),
            _ => Ask::Done,
        }
    }

    /// Gives up on the trials that are out, so that they are handed out again.
    pub fn recall(&mut self) {
        self.asked = 0;
    }

    /// Puts another point in the place of a trial that is out, as after a repair or a local search.
    /// CMA-ES credits its score to the point that it proposed.
    pub fn replace(&mut self, id: u64, point: Vec<f64>) -> Result<()> {
        ensure!(self.space.contains(&point), Input, "that is not a point of the space");
        let at = self.place(id)?;
        self.generation[at].0 = point;
        Ok(())
    }

    fn place(&self, id: u64) -> Result<usize> {
        let at = id.checked_sub(self.first).map(|at| at as usize);
        at.filter(|&at| self.generation.get(at).is_some_and(|own| own.1.is_none()))
            .ok_or_else(|| Error::Usage(format!("trial {id} is not out")))
    }

    fn propose(&mut self) {
        let Self { ref space, ref settings, ref record, first, .. } = *self;
        let rng = &mut generator(mix(settings.seed, 2 * first));
        let points = self.state.propose(Context { space, settings, record, trials: first }, rng);
        self.generation = points.into_iter().map(|point| (point, None)).collect();
    }

    fn learn(&mut self) {
        let scored = self.generation.drain(..).zip(self.first..);
        let scored = Vec::from_iter(scored.map(|((point, score), id)| Scored {
            id,
            point,
            score: score.unwrap_or_default(),
        }));
        let front_size = self.front_size();
        scored.iter().for_each(|own| self.record.note(own, &self.settings.axes, front_size));
        let rng = &mut generator(mix(self.settings.seed, 2 * self.first + 1));
        (self.first, self.asked, self.told) = (self.first + scored.len() as u64, 0, 0);
        let Self { ref space, ref settings, ref record, first, .. } = *self;
        self.state.learn(Context { space, settings, record, trials: first }, scored, rng);
    }

    fn front_size(&self) -> usize {
        self.settings.population.unwrap_or(0).max(LEAST_FRONT)
    }

    /// What is searched.
    pub fn space(&self) -> &Space {
        &self.space
    }

    /// How it is searched.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The method in use.
    pub fn method(&self) -> Method {
        self.settings.choice(&self.space).0
    }

    /// How many trials have scores, failures included.
    pub fn trials(&self) -> u64 {
        self.first + self.told as u64
    }

    /// Whether every trial that has been proposed has its score.
    pub fn is_between_generations(&self) -> bool {
        self.generation.is_empty()
    }

    /// How many trials failed.
    pub fn failures(&self) -> u64 {
        self.failures
    }

    /// The trials of the unfinished generation that have scores.
    fn latest(&self) -> impl Iterator<Item = Scored> {
        let trials = self.generation.iter().zip(self.first..);
        trials.filter_map(|((point, score), id)| {
            score.clone().map(|score| Scored { id, point: point.clone(), score })
        })
    }

    /// `part` of the record, brought up to date.
    fn with_latest(&self, mut part: Record) -> Record {
        self.latest().for_each(|own| part.note(&own, &self.settings.axes, self.front_size()));
        part
    }

    /// The best trial by [`Score::rank`]. It is infeasible if all are.
    pub fn best(&self) -> Option<Scored> {
        self.with_latest(Record { best: self.record.best.clone(), ..Record::default() }).best
    }

    /// The count of trials and the first loss, at each improvement on the best feasible point.
    pub fn curve(&self) -> Vec<(u64, f64)> {
        let (best, curve) = (self.record.best.clone(), self.record.curve.clone());
        self.with_latest(Record { best, curve, ..Record::default() }).curve
    }

    /// With several objectives, feasible points that do not beat each other: at most the population, or 100.
    pub fn front(&self) -> Vec<Scored> {
        pareto::front(self.with_latest(self.record.clone()).contenders, self.front_size())
    }

    /// The best feasible point in each cell of the settings' axes, with that cell.
    pub fn archive(&self) -> Vec<(Vec<u32>, Scored)> {
        let archive = self.with_latest(self.record.clone()).archive;
        archive.cells.into_iter().map(|(cell, at)| (cell, archive.elites[at].clone())).collect()
    }

    fn has_shape(&self, score: &Score) -> bool {
        let shape = (self.settings.objectives, self.settings.axes.len());
        score.is_failed() || (score.losses.len(), score.behaviour.len()) == shape
    }

    /// Whether a search that was read from bytes can go on without a panic.
    fn is_sound(&self) -> bool {
        let Record { best, contenders, archive, curve } = &self.record;
        let is_sound = |own: &Scored| {
            self.space.contains(&own.point) && own.score.is_finite() && self.has_shape(&own.score)
        };
        let is_count = |count: u64| count < 1 << 60;
        self.settings.check(&self.space).is_ok()
            && [self.first, self.failures].into_iter().all(is_count)
            && curve.iter().all(|own| is_count(own.0) && own.1.is_finite())
            && self.generation.iter().all(|own| self.space.contains(&own.0))
            && self.latest().all(|own| is_sound(&own))
            && self.told == self.latest().count()
            && self.told < self.generation.len().max(1)
            && self.asked <= self.generation.len()
            && best.iter().chain(contenders).chain(&archive.elites).all(is_sound)
            && contenders.iter().chain(&archive.elites).all(|own| own.score.is_feasible())
            && archive.cells.values().all(|&at| at < archive.elites.len())
            && self.state.is_sound(&self.space, &is_sound)
    }
}
