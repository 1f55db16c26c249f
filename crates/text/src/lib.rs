//! Cuts text into terms, counts them, and weighs them by TF-IDF.
//!
//! A *term* is a word, a run of words, or a run of characters. Time is linear in the length of
//! the text, but for one sort of the vocabulary and one of each document's terms.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_text::{Analyzer, Document, Limits, Vocabulary, Weighting};
//!
//! let documents = ["Win a prize", "A prize-winning talk"].map(Document::Text);
//! let (vocabulary, counts) =
//!     Vocabulary::learn(&documents, &Analyzer::default(), Limits::NONE, &Run::default())?;
//! assert_eq!(Vec::from_iter(vocabulary.terms()), ["prize", "talk", "win", "winning"]);
//! let weights = Weighting::default().apply(&counts, &[]);
//! assert!((weights[0] - 0.5f64.sqrt()).abs() < 1e-12);
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod analyzer;
mod clean;
mod counts;
mod learn;
mod vocabulary;
mod weighting;

pub use analyzer::{Analyzer, Document, Scratch, Unit, Words};
pub use clean::{Folding, word_places};
pub use counts::Counts;
pub use learn::Limits;
pub use vocabulary::{Vocabulary, key};
pub use weighting::{Norm, Weighting, inverse_frequency};
