//! What every algorithm is run with: a budget, a seed, threads, and vector instructions.

mod error;
mod machine;
pub mod random;
mod run;
pub mod simd;
mod status;
pub mod words;

pub use error::{Error, Result};
pub use machine::{Threads, available_memory, check_memory, cpu_seconds, with_threads_awake};
pub use run::{Cancel, Race, Run};
pub use status::Status;
