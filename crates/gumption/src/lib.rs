//! Learns the best model for a table within a time budget, and says how it compares.
//!
//! ```
//! use gumption::{LearnOptions, Model, ReadOptions, Run};
//!
//! # let penguins = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/penguins.csv");
//! # let folder = tempfile::tempdir().unwrap();
//! # let saved = folder.path().join("penguins.gum");
//! let table = gumption::read_table(penguins, &ReadOptions::default(), &Run::default())?.table;
//! let options = LearnOptions { trials: Some(3), ..LearnOptions::new("species") };
//! let learned = gumption::learn(table.clone(), &options)?;
//! assert!(learned.report.score < 0.1);
//!
//! learned.model.save(&saved)?;
//! let model = Model::load(&saved)?;
//! let predictions = model.predict(&table)?;
//! assert_eq!(predictions.label(0), Some("Adelie"));
//! # Ok::<(), gumption::Error>(())
//! ```

pub mod agent;
mod any;
mod bagging;
pub mod bayes;
mod chat;
mod concept;
pub mod constraint;
mod costs;
mod describe;
mod edges;
mod evaluate;
mod explain;
mod files;
pub mod formula;
pub mod fuzzy;
pub mod games;
pub mod graph;
pub mod hmm;
mod learn;
pub mod logic;
mod media;
mod model;
pub mod monitor;
pub mod negotiate;
mod net;
pub mod neuro;
mod no_labels;
pub mod optimize;
mod options;
mod page;
pub mod plan;
mod problem;
mod report;
pub mod route;
mod rules;
mod sample;
mod sensors;
pub mod signal;
mod single;
pub mod solve;
mod suspects;
pub mod swarm;
mod update;
mod warnings;

pub use any::{AnyModel, is_model};
pub use bagging::{PartSchema, fit_part_encoder};
pub use chat::{Answer, Chat, ChatMethod, ChatScore, Pairs, Reply};
pub use concept::{Boundaries, Concept, ConceptOptions, Requirements, concept, read_hierarchy};
pub use costs::{Costs, Outcomes};
pub use describe::{ColumnSummary, Description, describe};
pub use evaluate::{Evaluation, Score};
pub use explain::Explanation;
pub use files::{Lock, Output, OutputFolder, read_table, read_text};
pub use gumption_automl::{
    CapCheck, Choice, Decision, Ending, Entry, Fitted, Policy, Progress, Reach, Recipe, Record,
    Setting, Skipped, Validation,
};
pub use gumption_cluster::{
    self as points, AnomalyOptions, ClusterOptions, Method as ClusterMethod, NOISE, Sign,
};
pub use gumption_core::{Cancel, Error, Result, Run, Status, Threads};
pub use gumption_deep::{
    generate::{Encoding, Generative, Items, Method as NetMethod, Options as NetSettings},
    recognise::{Course, Saliency},
};
pub use gumption_explain::{
    Case, Cell, Change, Contribution, Contributions, Counterfactual, Dependence, GroupScores,
    Importance, Membership, Method, Overruling, Question, Readout, RowExplanation, Scale, Shape,
    Telling, Without, Word,
};
pub use gumption_export::ExportFormat;
pub use gumption_media::{
    Collection, Content, Layout, MediaOptions, PictureLayout, Pictures, RecordingLayout,
    Recordings, is_media, png, read_collection,
};
pub use gumption_model::{
    Encoder, Matrix, Readability, Surprises, Target, Task, TaskKind, metrics::Metric,
    terms::Criterion,
};
pub use gumption_neural::{self as nn, Device};
pub use gumption_read::{Format, Loaded, Note, ReadOptions};
pub use gumption_report::Page;
pub use gumption_rules::concept::{Attribute, Hypothesis, Verdict, VersionSpace};
pub use gumption_search as search;
pub use gumption_table::{Column, Kind, Schema, Spelling, Strings, Table, Values, written_date};
pub use learn::{Evidence, Learned, kinds_for, learn, learn_file};
pub use media::{
    Highlight, MediaLearned, MediaModel, MediaSettings, learn_media, learn_media_file,
};
pub use model::{Model, Predictions, Remarks};
pub use net::{
    NetModel, NetOptions, NetReport, NetTrained, train_net, train_net_file, with_checkpoint,
};
pub use no_labels::{
    Agreement, Anomalies, AnomalyModel, AnomalyReport, ClusterModel, ClusterReport, Clusters,
    Finding, Intake, OddCell, OddRow, Portrait, Scored, SkippedMethod, Unlabelled, UnlabelledModel,
    cluster_name,
};
pub use options::{Direction, ExportOptions, LearnOptions};
pub use problem::Problem;
pub use report::{Report, SetAside};
pub use rules::{Allowed, Breach, Breaches, Rules};
pub use sample::Sample;
pub use single::{Answers, Dial, Single};
pub use suspects::Suspect;
pub use update::{Drift, NewWords, Update, Updated};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/networks.md")]
struct Networks;
