//! How an objective and its bound move during a search.

use std::fmt;

use serde::{Serialize, Serializer};

/// A number that is written without a fraction if it has none.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 as i64 {
            whole if whole as f64 == self.0 => serializer.serialize_i64(whole),
            _ => serializer.serialize_f64(self.0),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&gumption_core::words::number(self.0))
    }
}

/// Where a search stands after it has found a better solution or a better bound.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Step {
    /// The time since it began.
    pub seconds: f64,
    /// The objective of the best solution so far.
    pub objective: Option<Number>,
    /// No solution has a better objective than this.
    pub bound: Option<Number>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.objective {
            Some(objective) => write!(f, "best {objective}")?,
            None => write!(f, "no solution yet")?,
        }
        self.bound.iter().try_for_each(|bound| write!(f, ", bound {bound}"))
    }
}
