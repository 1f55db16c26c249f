//! Asking and telling: the one interface between an optimiser and whatever judges its candidates.

use std::cmp::Ordering;

use gumption_core::Result;
use serde::{Deserialize, Serialize};

/// Proposes candidates, and learns from their scores.
///
/// Many trials may be out at once, and their scores may come back in any order.
pub trait Optimiser {
    /// What is being searched for.
    type Candidate;

    /// The next thing to do.
    fn ask(&mut self) -> Ask<Self::Candidate>;

    /// Gives the score of a trial. Fails if that trial is not out, or the score has the wrong shape.
    fn tell(&mut self, id: u64, score: Score) -> Result<()>;
}

/// An optimiser's answer.
#[derive(Debug, Clone, PartialEq)]
pub enum Ask<C> {
    /// Score this.
    Try(Trial<C>),
    /// What comes next depends on trials that are still out.
    Wait,
    /// There is nothing new to try.
    Done,
}

impl<C> Ask<C> {
    /// The trial, if there is one.
    pub fn trial(self) -> Option<Trial<C>> {
        if let Self::Try(trial) = self { Some(trial) } else { None }
    }
}

/// A candidate to be scored.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial<C> {
    /// Trials are numbered from 0, in the order in which they are proposed.
    pub id: u64,
    /// What to score.
    pub candidate: C,
}

/// How a candidate did. A plain `f64` converts into one. The default is a failure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// One for each objective, where lower is better; none if the trial failed.
    pub losses: Vec<f64>,
    /// Above zero, how far the constraints are broken. Below it, how much room they leave.
    pub violation: f64,
    /// Where the candidate lies on each axis of an archive.
    pub behaviour: Vec<f64>,
}

impl From<f64> for Score {
    fn from(loss: f64) -> Self {
        Self::of(vec![loss])
    }
}

impl Score {
    /// A score with several objectives. Anything that is not finite makes it a failure.
    pub fn of(losses: Vec<f64>) -> Self {
        Self { losses, ..Self::default() }.checked()
    }

    /// The score of a trial that gave no result.
    pub fn failed() -> Self {
        Self::default()
    }

    /// The same, under constraints whose values must each be at most zero.
    pub fn subject_to(self, constraints: &[f64]) -> Self {
        let excess: f64 = constraints.iter().filter(|own| **own > 0.0 || own.is_nan()).sum();
        let tightest = constraints.iter().copied().reduce(f64::max).unwrap_or(0.0);
        Self { violation: if excess == 0.0 { tightest } else { excess }, ..self }.checked()
    }

    /// The same, with a place in an archive.
    pub fn behaving(self, behaviour: Vec<f64>) -> Self {
        Self { behaviour, ..self }.checked()
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.losses.iter().chain(&self.behaviour).chain([&self.violation]).all(|x| x.is_finite())
    }

    pub(crate) fn checked(self) -> Self {
        if self.is_finite() && !self.is_failed() { self } else { Self::failed() }
    }

    /// Whether the trial gave no result.
    pub fn is_failed(&self) -> bool {
        self.losses.is_empty()
    }

    /// Whether it gave one, and broke no constraint.
    pub fn is_feasible(&self) -> bool {
        self.excess() == 0.0
    }

    /// The first loss, or infinity for a failure.
    pub fn loss(&self) -> f64 {
        self.losses.first().copied().unwrap_or(f64::INFINITY)
    }

    pub(crate) fn excess(&self) -> f64 {
        match self.is_failed() {
            true => f64::INFINITY,
            false if self.violation > 0.0 => self.violation,
            false => 0.0,
        }
    }

    /// Puts the better first, by Deb's (2000) rules: the lesser violation, and then the first loss.
    pub fn rank(&self, other: &Self) -> Ordering {
        let by_loss = || (self.loss() + 0.0).total_cmp(&(other.loss() + 0.0));
        self.excess().total_cmp(&other.excess()).then_with(by_loss)
    }
}
