//! Checks of settings, with the messages that all learners share.

use gumption_core::{Result, ensure};
use gumption_model::Task;

/// Refuses a setting that is not a finite number above zero.
pub fn positive(name: &str, value: impl Into<Option<f64>>) -> Result<()> {
    let value = value.into().unwrap_or(1.0);
    ensure!(value > 0.0 && value.is_finite(), Usage, "{name} must be above 0, not {value}");
    Ok(())
}

/// Refuses a setting that is not a finite number, zero or more.
pub fn not_negative(name: &str, value: impl Into<Option<f64>>) -> Result<()> {
    let value = value.into().unwrap_or(0.0);
    ensure!(value >= 0.0 && value.is_finite(), Usage, "{name} must be 0 or more, not {value}");
    Ok(())
}

/// Refuses a setting that is not between zero and one.
pub fn share(name: &str, value: f64) -> Result<()> {
    ensure!((0.0..=1.0).contains(&value), Usage, "{name} must be from 0 to 1, not {value}");
    Ok(())
}

/// Refuses the kind of task that a learner cannot do.
pub fn only(learner: &str, regression: bool, task: Task) -> Result<()> {
    let target = if regression { "a number" } else { "a class" };
    ensure!(
        regression == (task == Task::Regression),
        Unsupported,
        "{learner} only predicts {target}"
    );
    Ok(())
}
