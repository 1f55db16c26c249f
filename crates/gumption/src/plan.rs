//! Classical planning from PDDL files.
//!
//! ```
//! use gumption::{Run, Status, plan::{self, Aim}};
//!
//! # let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
//! let run = Run::default();
//! let task = plan::read(format!("{examples}/delivery-domain.pddl"), format!("{examples}/delivery.pddl"), &run)?;
//! let outcome = task.solve(Aim::Optimal, &run, &|_| {})?;
//! assert_eq!((outcome.status, outcome.cost), (Status::Optimal, Some(23.0)));
//! # Ok::<(), gumption::Error>(())
//! ```

use std::path::Path;

use gumption_core::{Result, Run};
pub use gumption_plan::*;

use crate::files::{name_of, read_text};

/// Reads a domain and a problem, either of which may be compressed.
pub fn read(domain: impl AsRef<Path>, problem: impl AsRef<Path>, run: &Run) -> Result<Task> {
    let [domain, problem] = [domain.as_ref(), problem.as_ref()];
    Task::parse(
        (&name_of(domain), &read_text(domain, run)?),
        (&name_of(problem), &read_text(problem, run)?),
    )
}
