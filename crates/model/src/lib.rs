//! What all learners share: their inputs, their traits, and the contract that tests them.

pub mod bins;
pub mod contract;
mod dataset;
mod encoder;
pub mod file;
pub mod folds;
pub mod form;
mod learner;
mod matrix;
pub mod metrics;
pub mod packed;
mod survey;
mod target;
pub mod target_statistics;
pub mod terms;

pub use dataset::{Dataset, Feature, Fold, Shape, Signature, Task, pick};
pub use encoder::{DatePart, Encoder, Encoding, Input, Surprises, Text, TextUse, texts_of};
pub use learner::{Cost, Fit, Learner, Predictor, Readability, best_step, predict_all, step_loss};
pub use matrix::{Matrix, Row};
pub use survey::Survey;
pub use target::{Target, TaskKind};
