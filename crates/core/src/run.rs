//! The budget and seed of one piece of work.

use std::{
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crate::{Error, Result, random};

/// A switch, shared between threads, that asks work to stop and keep its best result so far.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks the work to stop.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Takes the request back, for a session that goes on to other work.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether anyone has asked.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A seed, an optional deadline and a way to cancel. Threads come from the current rayon pool.
#[derive(Debug, Clone, Default)]
pub struct Run {
    seed: u64,
    deadline: Option<Instant>,
    cancel: Cancel,
    /// A run whose cancelling ends this one too.
    outer: Option<Arc<Run>>,
}

impl Run {
    /// A run with no deadline.
    pub fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The same run, ending at `deadline` if that is sooner than its own.
    pub fn until(&self, deadline: Instant) -> Self {
        let deadline = self.deadline.map_or(deadline, |own| own.min(deadline));
        Self { deadline: Some(deadline), ..self.clone() }
    }

    /// The same run, ending at most `limit` from now.
    pub fn within(&self, limit: Duration) -> Self {
        Instant::now().checked_add(limit).map_or_else(|| self.clone(), |end| self.until(end))
    }

    /// The same run, with only a share of the time that is left.
    pub fn share(&self, share: f64) -> Self {
        self.remaining().map_or_else(|| self.clone(), |left| self.within(left.mul_f64(share)))
    }

    /// The same run, answering to another switch.
    pub fn cancelled_by(&self, cancel: Cancel) -> Self {
        Self { cancel, outer: None, ..self.clone() }
    }

    /// The same run, answering to one more switch.
    pub fn or_cancelled_by(&self, cancel: Cancel) -> Self {
        Self { cancel, outer: Some(Arc::new(self.clone())), ..self.clone() }
    }

    /// The same run with another seed.
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { seed, ..self.clone() }
    }

    /// The seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// An independent generator for each `stream`, so that results never depend on thread order.
    pub fn rng(&self, stream: u64) -> random::Generator {
        random::generator(random::mix(self.seed, stream))
    }

    /// The time left, if there is a deadline.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// Whether the user asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled() || self.outer.as_deref().is_some_and(Self::is_cancelled)
    }

    /// Whether work must stop now. Costs about 25 ns; ask at least every few milliseconds.
    pub fn is_over(&self) -> bool {
        self.is_cancelled() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// As [`Run::is_over`], for a loop's `turn`, looking at the clock only now and then.
    #[inline]
    pub fn is_over_at(&self, turn: usize) -> bool {
        turn % 1024 == 1023 && self.is_over()
    }

    /// As [`Run::is_over`], if 10,000 small steps of `work` have been done since it last `looked`.
    #[inline]
    pub fn is_over_after(&self, work: u64, looked: &mut u64) -> bool {
        work > *looked + 10_000 && {
            *looked = work;
            self.is_over()
        }
    }

    /// Fails with [`Error::Stopped`] once the run is over.
    pub fn check(&self) -> Result<()> {
        if self.is_over() { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// A run that is shared by rival searches, and ends when one of them has the answer.
#[derive(Debug, Clone)]
pub struct Race(Run);

impl Race {
    /// A race that also ends when `run` does.
    pub fn new(run: &Run) -> Self {
        Self(run.or_cancelled_by(Cancel::default()))
    }

    /// Stops the searches, and leaves the outer run as it was.
    pub fn win(&self) {
        self.0.cancel.cancel();
    }
}

impl Deref for Race {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_race_ends_with_its_run_but_not_the_other_way_round() {
        let cancel = Cancel::default();
        let run = Run::default().cancelled_by(cancel.clone());
        let (won, lost) = (Race::new(&run), Race::new(&Race::new(&run)));
        won.win();
        assert!(won.is_over() && !run.is_over() && !lost.is_over());
        cancel.cancel();
        assert!(lost.is_over() && !lost.cancelled_by(Cancel::default()).is_over());
    }
}
