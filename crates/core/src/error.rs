//! The ways in which work ends without an answer.

/// Why there is no answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error, serde::Serialize, serde::Deserialize)]
pub enum Error {
    /// The data or a file is wrong. The message names the place, the cause and any remedy.
    #[error("{0}")]
    Input(String),
    /// An option or setting is wrong, whatever the data.
    #[error("{0}")]
    Usage(String),
    /// The method cannot do this job, or the job would not fit in memory.
    #[error("{0}")]
    Unsupported(String),
    /// The budget ran out, or the user cancelled, before there was any answer.
    #[error("stopped before there was an answer")]
    Stopped,
}

/// The result of anything in gumption that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns the given kind of [`Error`], with a formatted message, unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$kind(format!($($message)+)).into());
        }
    };
}
