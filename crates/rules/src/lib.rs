//! Rule lists, trees and rules that learn one case at a time, and version spaces.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_model::{Fold, Learner, Predictor, Task, contract::samples};
//! use gumption_rules::{IncrementalTree, RuleList};
//!
//! let data = samples::mixed(Task::Classes(2), 200, 1);
//! let (rows, run) = (data.weighty_rows(), Run::seeded(7));
//! let list = RuleList::default().fit(&Fold::new(&data, &rows, &[]), &run)?.model;
//! assert!(list.rules().last().is_some_and(|default| default.conditions.is_empty()));
//!
//! let mut tree = IncrementalTree::default().fit(&Fold::new(&data, &[0], &[]), &run)?.model;
//! (1..200).for_each(|row| tree.update(data.x.row(row), data.y[row], 1.0));
//! assert!(tree.leaves() > 1);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod cases;
pub mod concept;
mod conditions;
mod exceptions;
mod histogram;
mod hoeffding;
mod incremental;
mod list;
mod rows;
mod tally;
mod tree;

pub use exceptions::{ExceptionModel, ExceptionRules};
pub use hoeffding::{HoeffdingModel, HoeffdingTree};
pub use incremental::{IncrementalModel, IncrementalTree};
pub use list::{RuleList, RuleListModel, portraits};
