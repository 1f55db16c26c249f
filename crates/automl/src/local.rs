//! Runs a planner's trials on this machine.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex, PoisonError},
    thread,
};

use gumption_core::{Error, Result, Threads};

use crate::{Ask, Planner, Progress};

/// Does trials until the planner wants no more, reporting after each.
///
/// Each lane has a pool of its own, so that a trial never waits behind a piece of another.
pub fn search(planner: &mut Planner, report: &(dyn Fn(&Progress) + Sync)) -> Result<()> {
    let (data, splits, run) =
        (planner.data().clone(), planner.splits().clone(), planner.run().clone());
    let pools: Vec<Threads> =
        planner.lanes().into_iter().map(Threads::unshared).collect::<Result<_>>()?;
    let (planner, told) = (Mutex::new(planner), Condvar::new());
    let lock = || planner.lock().unwrap_or_else(PoisonError::into_inner);
    let lane = |pool: &Threads| {
        let mut planner = lock();
        loop {
            match planner.ask() {
                Ask::Done => return told.notify_all(),
                Ask::Wait => planner = told.wait(planner).unwrap_or_else(PoisonError::into_inner),
                Ask::Run(trial) => {
                    report(&planner.progress());
                    drop(planner);
                    // A fault in one learner must not lose the work of the others.
                    let failure =
                        trial.failure(Error::Unsupported("an internal fault stopped it".into()));
                    let attempt =
                        AssertUnwindSafe(|| pool.install(|| trial.run(&data, &splits, &run)));
                    let outcome = catch_unwind(attempt).unwrap_or(failure);
                    planner = lock();
                    planner.tell(outcome);
                    told.notify_all();
                }
            }
        }
    };
    thread::scope(|scope| pools.iter().for_each(|pool| drop(scope.spawn(|| lane(pool)))));
    Ok(())
}
