//! Training to the end, with progress and checkpoints on the way.

use std::time::{Duration, Instant};

use gumption_core::{Result, Run};

use super::{Ending, History, Trainer};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(30);

/// Is given the bytes of a checkpoint.
pub type Save<'a> = &'a (dyn Fn(&[u8]) -> Result<()> + Sync);

/// The caller's part in training.
#[derive(Default, Clone, Copy)]
pub struct Watcher<'a> {
    /// A checkpoint to go on from.
    pub resume: Option<&'a [u8]>,
    /// Is called after an epoch every half minute, and at the end unless the loss diverged.
    pub save: Option<Save<'a>>,
    /// Is told of each epoch.
    pub progress: Option<&'a (dyn Fn(&History) + Sync)>,
}

impl Trainer<'_> {
    /// Trains to the end.
    pub fn finish(&mut self, run: &Run) -> Result<Ending> {
        self.finish_watched(&Watcher::default(), run)
    }

    /// The same, with a caller looking on.
    pub fn finish_watched(&mut self, watcher: &Watcher, run: &Run) -> Result<Ending> {
        watcher.resume.map_or(Ok(()), |checkpoint| self.resume(checkpoint))?;
        let mut saved = Instant::now();
        loop {
            let ending = self.epoch(run)?;
            watcher.progress.inspect(|progress| progress(self.history()));
            let is_due = ending.is_some() || saved.elapsed() > CHECKPOINT_INTERVAL;
            if let Some(save) = watcher.save.filter(|_| is_due && ending != Some(Ending::Diverged))
            {
                save(&self.checkpoint()?)?;
                saved = Instant::now();
            }
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
    }
}
