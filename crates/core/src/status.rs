//! How a solver's search ended.

use std::fmt;

use serde::Serialize;

/// The four outcomes that every solver tells apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// There is a solution, and a proof that none is better.
    Optimal,
    /// There is a solution. If some are better than others, it is not proved the best.
    Solved,
    /// There is a proof that no solution exists.
    Impossible,
    /// The run ended before the matter was settled.
    Stopped,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Optimal => "optimal",
            Self::Solved => "solved",
            Self::Impossible => "impossible",
            Self::Stopped => "stopped",
        })
    }
}
