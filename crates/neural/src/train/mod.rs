//! The one training loop: steps, epochs, validation, early stopping, divergence and checkpoints.

mod adversarial;
mod clock;
mod examples;
mod gradients;
mod loss;
mod optimise;
mod settings;
mod trainer;
mod watch;

use serde::{Deserialize, Serialize};

pub(crate) use examples::largest_of;
pub use examples::{Examples, Inputs, Window};
pub use gradients::Gradients;
pub use loss::Loss;
pub use settings::{Optimiser, Pace, Schedule, Training};
pub use trainer::Trainer;
pub use watch::{Save, Watcher};

/// Why training ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Its schedule ran to the end.
    Finished,
    /// Its patience ran out.
    Converged,
    /// The deadline, the step limit or the user cut it off. A checkpoint can take it further.
    Stopped,
    /// The loss blew up. The weights are those of the last good epoch.
    Diverged,
}

/// The losses of one epoch.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean over its steps.
    pub loss: f64,
    /// At its end, on any validation examples.
    pub validation_loss: Option<f64>,
    /// The mean for the critic, in adversarial training.
    pub critic_loss: Option<f64>,
}

/// What training has come to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Each epoch that ended well. The last may be a short one.
    pub epochs: Vec<Epoch>,
    /// The steps taken.
    pub steps: u32,
    /// Each step at which the clock changed the number of steps in all, and that number.
    pub pace: Vec<[u32; 2]>,
    /// Why it ended, if it has.
    pub ending: Option<Ending>,
}

impl History {
    /// What to tell the user, if the loss blew up.
    pub fn warning(&self) -> Option<String> {
        let kept = match self.epochs.len() {
            0 => "its first weights were kept".into(),
            _ => "its last good weights were kept".to_owned(),
        };
        (self.ending == Some(Ending::Diverged))
            .then(|| format!("the loss diverged in epoch {}, and {kept}; lower the learning rate, or scale the inputs", self.epochs.len() + 1))
    }
}
