//! Job shops and project plans: tasks that follow one another and share resources.
//!
//! ```
//! use gumption_core::Run;
//! use gumption_problems::{Status, schedule::Plan};
//!
//! let plan = Plan::from_job_shop("2 2\n0 3 1 2\n1 4 0 1\n", "small.txt", None)?;
//! let schedule = plan.solve(&Run::seeded(0), |_| {})?;
//! assert_eq!((schedule.status, schedule.objective.unwrap().0), (Status::Optimal, 6.0));
//! # Ok::<(), gumption_core::Error>(())
//! ```

mod answer;
mod calendar;
mod conflict;
mod job_shop;
mod plan;
mod search;
mod table;

pub use answer::{Placed, Schedule};
pub use calendar::{Calendar, Unit, Week};
pub use conflict::Conflict;
pub use job_shop::is_job_shop;
pub use plan::Plan;
pub use table::{DateReader, Role, TableOptions};
