//! Long work without the GIL: on our own pool, never rayon's global one, which a fork would kill.

use std::{
    mem,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use gumption::{Cancel, Error, Result, Run, Threads};
use pyo3::{
    exceptions::{PyOSError, PyTimeoutError, PyValueError},
    prelude::*,
};
use serde::{Serialize, de::DeserializeOwned};

/// How often the waiting thread looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

/// Turns our errors into Python's, with the command's messages.
pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for Result<T> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Stopped => PyTimeoutError::new_err(
                "the time ran out before there was an answer\nhelp: raise time_limit",
            ),
            other => PyValueError::new_err(other.to_string()),
        })
    }
}

/// The exception for a file or a port that cannot be used.
pub fn os_error(error: Error) -> PyErr {
    PyOSError::new_err(error.to_string())
}

/// Reads options that the package wrote as JSON.
pub fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let options = serde_json::from_str::<serde_json::Value>(json).and_then(serde_json::from_value);
    options.map_err(|cause| PyValueError::new_err(format!("in the parameters: {cause}")))
}

/// Writes a result for the package to read.
pub fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// Does `work` on another thread, while this one calls `tick` and Python's signal handlers.
///
/// If either raises, the work is cancelled. What it then returns comes with that exception.
pub fn watched<T: Send>(
    py: Python,
    cancel: &Cancel,
    tick: impl Fn(Python) -> PyResult<()> + Sync,
    work: impl FnOnce() -> T + Send,
) -> (T, Option<PyErr>) {
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let _alive = alive;
                work()
            });
            let mut raised = None;
            while raised.is_none() && ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                raised = Python::try_attach(|py| py.check_signals().and_then(|()| tick(py)).err())
                    .flatten();
            }
            if raised.is_some() {
                cancel.cancel();
            }
            (worker.join().unwrap_or_else(|fault| std::panic::resume_unwind(fault)), raised)
        })
    })
}

/// Does `work` on a pool until it is done or Ctrl-C stops it.
pub fn interruptible<T: Send>(
    py: Python,
    threads: Option<usize>,
    tick: Option<&Py<PyAny>>,
    work: impl FnOnce(&Run) -> Result<T> + Send,
) -> PyResult<T> {
    let (pool, cancel) = (Threads::new(threads).raise()?, Cancel::default());
    let run = Run::default().cancelled_by(cancel.clone());
    let tick = |py: Python| tick.map_or(Ok(()), |tick| tick.call0(py).map(drop));
    let (result, raised) = watched(py, &cancel, tick, || pool.install(|| work(&run)));
    raised.map_or_else(|| result.raise(), Err)
}

/// Seconds as the package gives them.
pub fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX)
}

/// Notes where work stands, for [`kept_on_interrupt`] to show.
pub fn tell(state: &Mutex<String>, now: String) {
    *state.lock().unwrap_or_else(PoisonError::into_inner) = now;
}

/// As [`interruptible`], for work that has a result even if it is cancelled, which then comes with the exception.
pub fn kept_on_interrupt<T: Send>(
    py: Python,
    threads: Option<usize>,
    (show, state): (&Py<PyAny>, &Mutex<String>),
    work: impl FnOnce(&Cancel) -> Result<T> + Send,
) -> PyResult<(T, Option<PyErr>)> {
    let (pool, cancel) = (Threads::new(threads).raise()?, Cancel::default());
    let tick = |py: Python| {
        let now = state.lock().unwrap_or_else(PoisonError::into_inner).clone();
        show.call1(py, (now,)).map(drop)
    };
    match watched(py, &cancel, tick, || pool.install(|| work(&cancel))) {
        (Err(_), Some(raised)) => Err(raised),
        (result, raised) => Ok((result.raise()?, raised)),
    }
}

/// Whether the calling thread is a pool of one, which it becomes if it can.
///
/// Small jobs then skip the waking of other threads, which can cost more than they do.
pub fn can_work_here() -> bool {
    /// Rayon never frees such a pool, and a server may start threads without end.
    const MOST_POOLS: usize = 256;
    static POOLS: AtomicUsize = AtomicUsize::new(0);
    let alone = || rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
    rayon::current_thread_index().is_some()
        || (POOLS.fetch_add(1, Ordering::Relaxed) < MOST_POOLS && alone().map(mem::forget).is_ok())
}

/// Does brief `work` on a pool.
pub fn pooled<T: Send>(
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| Threads::new(threads)?.install(work)).raise()
}

/// Does `work` on the calling thread if it is brief, and otherwise as [`interruptible`] does.
pub fn here_if<T: Send>(
    is_brief: bool,
    py: Python,
    threads: Option<usize>,
    work: impl FnOnce(&Run) -> Result<T> + Send,
) -> PyResult<T> {
    match is_brief && can_work_here() {
        true => py.detach(|| work(&Run::default())).raise(),
        false => interruptible(py, threads, None, work),
    }
}
