//! Propagators for what is neither a clause nor a linear inequality. Each inference comes with
//! its reason, from which Pumpkin learns. Rules keep no state, so all threads share them.
//!
//! Pumpkin's own propagators multiply and add in 32 bits and take only fixed durations.

mod arithmetic;
mod different;
mod scheduling;

pub(crate) use arithmetic::{Element, Greatest, Product, Same, Unequal};
pub(crate) use different::{Excludes, HallSets, MOST_MATCHED, OneTour};
pub(crate) use scheduling::{EdgeFinding, Task, TimeTable};

use crate::{
    engine::{Inference, Propagation},
    view::Int,
};

/// A change to a variable that wakes a rule.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Wake {
    Bounds,
    Fixed,
    Holes,
}

/// When a rule gets its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cost {
    Low,
    /// After the cheap rules. It must watch every change that it can make itself.
    High,
    /// The same, but last, and less often if it finds little: other rules enforce its constraint.
    Redundant,
}

pub(crate) trait Rule: Send + Sync {
    fn watch(&self, on: &mut dyn FnMut(Int, Wake));

    fn propagate(&self, turn: &mut Inference) -> Propagation;

    fn cost(&self) -> Cost {
        Cost::Low
    }

    /// Roughly how much work a turn is.
    fn steps(&self) -> u64 {
        3
    }
}
