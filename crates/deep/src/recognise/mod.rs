//! From a picture or a recording to a class or a number.

mod contest;
mod designs;
mod intake;
mod occlusion;
mod panel;
mod plan;
mod search;

use gumption_automl::sharpen;
use gumption_core::{Result, Run};
use gumption_media::{Content, Layout};
use gumption_model::{Task, file};
use gumption_neural::{Device, Network};
use serde::{Deserialize, Serialize};

use intake::Intake;
pub(crate) use intake::mean_and_spread;
pub use occlusion::Saliency;
pub use plan::Course;
pub use search::{Curve, Found, Job, search};

/// Some networks, with the steps before and after them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recogniser {
    intake: Intake,
    /// Each with its share.
    networks: Vec<(f64, Network)>,
    sharpness: f64,
}

impl Recogniser {
    /// What its items must be converted to.
    pub fn layout(&self) -> &Layout {
        &self.intake.layout
    }

    /// Each item's value, or its probability for each class.
    pub fn outputs(&self, content: &Content, run: &Run) -> Result<Vec<f64>> {
        let (cut, task) = (self.intake.cut(content, 1)?, self.intake.task);
        let (pieces, mut outputs) =
            (Vec::from_iter(0..content.len() as u32), vec![0.0; content.len() * task.outputs()]);
        for (share, network) in &self.networks {
            let own = self.intake.outputs(network, &cut, &pieces, Device::Cpu, run)?;
            outputs.iter_mut().zip(own).for_each(|(sum, own)| *sum += share * own);
        }
        sharpen(&mut outputs, task, self.sharpness);
        Ok(outputs)
    }

    /// Checks one that came from a file.
    pub fn validate(&self, task: Task) -> Result<()> {
        self.intake.validate(task)?;
        let fits = |(share, own): &(f64, Network)| {
            *share > 0.0
                && own.architecture().input == self.intake.shape()
                && own.output() == [task.outputs()]
        };
        file::intact(
            !self.networks.is_empty() && self.networks.iter().all(fits),
            "a network does not fit its data",
        )
    }
}
