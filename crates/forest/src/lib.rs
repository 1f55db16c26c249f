//! Decision trees, random forests and extra trees, on one grower and one tree store.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_forest::RandomForest;
//! use gumption_model::{Fold, Learner, Task, contract::samples, predict_all};
//!
//! let data = samples::mixed(Task::Classes(3), 200, 1);
//! let rows = data.weighty_rows();
//! let forest = RandomForest { n_estimators: 20, ..RandomForest::default() };
//! forest.check(&data.shape(rows.len(), 1.0))?;
//! let model = forest.fit(&Fold::new(&data, &rows, &[]), &Run::seeded(7))?.model;
//! assert_eq!(predict_all(&model, &data.x, 3).len(), 600);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod calibration;
mod cells;
mod choose;
mod fit;
mod form;
mod grow;
mod grown;
mod inputs;
mod keys;
mod learners;
mod model;
mod panel;
mod problem;
mod search;
mod settings;
mod tree;

pub use model::TreeModel;
pub use settings::{
    Amount, Criterion, DecisionTree, ExtraTrees, MaxFeatures, RandomForest, SmallTree,
};
pub use tree::{NodeView, Tree};
