//! Work that can end itself early without cancelling its caller's run.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use gumption_core::{Cancel, Run};

const POLL: Duration = Duration::from_millis(5);

/// Does `work` with a run that ends when `run` does, or when `switch` is thrown.
pub fn with_switch<T>(switch: &Cancel, run: &Run, work: impl FnOnce(&Run) -> T) -> T {
    thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            while !run.is_cancelled() && ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout)
            {
            }
            switch.cancel();
        });
        work(&run.cancelled_by(switch.clone()))
    })
}
