//! Threads, memory and CPU time, within a container's quotas.

use std::{
    num::NonZero,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result, ensure};

/// Work smaller than this is not worth asking the system about.
const SURELY_FITS: f64 = 64e6;
const MOST_THREADS: usize = 1024;

/// A pool of worker threads. Parallel code inside [`Threads::install`] uses it and no other.
#[derive(Debug, Clone)]
pub struct Threads(Arc<ThreadPool>);

fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

impl Threads {
    /// A pool of `count` threads, or one for each core that this process may use.
    ///
    /// Pools are kept for reuse by process, because a forked child inherits none of their threads.
    pub fn new(count: Option<usize>) -> Result<Self> {
        static POOLS: Mutex<Vec<(u32, Option<usize>, Threads)>> = Mutex::new(Vec::new());
        let process = std::process::id();
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., pool)) = pools.iter().find(|pool| (pool.0, pool.1) == (process, count)) {
            return Ok(pool.clone());
        }
        let pool = Self::unshared(count.unwrap_or_else(cores))?;
        pools.push((process, count, pool.clone()));
        Ok(pool)
    }

    /// A pool that no other work uses, whose threads end when it is dropped.
    pub fn unshared(size: usize) -> Result<Self> {
        ensure!((1..=MOST_THREADS).contains(&size), Usage, "threads must be 1 to {MOST_THREADS}");
        let pool = ThreadPoolBuilder::new().num_threads(size).build();
        let pool = pool.map_err(|e| Error::Unsupported(format!("cannot start threads: {e}")))?;
        Ok(Self(Arc::new(pool)))
    }

    /// As [`Threads::new`], with the calling thread as one of them for the rest of its life.
    ///
    /// Handing work to another thread and back costs a millisecond, which a brief command notices.
    pub fn joined(count: Option<usize>) -> Result<Self> {
        let size = count.unwrap_or_else(cores);
        let pool = || ThreadPoolBuilder::new().num_threads(size).use_current_thread().build().ok();
        match (1..=MOST_THREADS).contains(&size).then(pool).flatten() {
            Some(pool) => Ok(Self(Arc::new(pool))),
            None => Self::new(count),
        }
    }

    /// The number of threads.
    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Does `work` on the pool and waits for it.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }
}

/// Does `work` while up to `helpers` other threads of the current pool stay awake for its jobs.
///
/// An idle thread soon sleeps, and waking it costs more than a job of a few microseconds saves.
pub fn with_threads_awake<T>(helpers: usize, work: impl FnOnce() -> T) -> T {
    // A helper may have other work waiting beneath it on its stack, so it cannot stay for long.
    const LONGEST: Duration = Duration::from_millis(20);
    let (owner, working) = (thread::current().id(), Arc::new(()));
    for _ in 0..helpers {
        let working = Arc::downgrade(&working);
        rayon::spawn(move || {
            // The owner may pick this job up while it waits, and must not then wait for itself.
            let (start, is_owner) = (Instant::now(), thread::current().id() == owner);
            while working.strong_count() > 0 && !is_owner && start.elapsed() < LONGEST {
                if rayon::yield_now() != Some(rayon::Yield::Executed) {
                    thread::yield_now();
                }
            }
        });
    }
    work()
}

/// The bytes that this process can still allocate, by the machine's and the container's limits.
pub fn available_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // A container's page cache counts as used, but is given up on demand.
    let quota = system.cgroup_limits().map(|limit| limit.total_memory.saturating_sub(limit.rss));
    system.available_memory().min(quota.unwrap_or(u64::MAX))
}

/// Refuses work that needs more memory than there is. `what` is the subject of the message.
pub fn check_memory(what: &str, bytes: f64) -> Result<()> {
    if bytes > SURELY_FITS {
        let (needed, free) = (bytes / 1e9, available_memory() as f64 / 1e9);
        ensure!(needed <= free, Unsupported, "{what} needs {needed:.1} GB; {free:.1} GB is free");
    }
    Ok(())
}

/// The CPU time that the threads of the current pool have used.
pub fn cpu_seconds() -> f64 {
    rayon::broadcast(|_| cpu_time::ThreadTime::now().as_duration().as_secs_f64()).iter().sum()
}
