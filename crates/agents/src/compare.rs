//! Methods side by side, over several seeds.

use std::sync::atomic::{AtomicUsize, Ordering};

use gumption_core::{Error, Result, Run, Status, ensure};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Environment, Method, Options, Report, Score, train::fit};

/// How one method did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    /// The method.
    pub method: Method,
    /// Over the seeds, each by its mean in fresh episodes.
    pub reward: Score,
    /// The seeds that reached the target or a proved optimum, if there is either.
    pub solved: Option<usize>,
    /// The median of [`Report::steps`].
    pub steps: f64,
    /// The median of [`Report::training_seconds`].
    pub seconds: f64,
    /// Each seed's report.
    pub runs: Vec<Report>,
}

/// How they all did.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    /// The environment's name.
    pub environment: String,
    /// The reward that counts as solving it.
    pub target: Option<f64>,
    /// The best first.
    pub methods: Vec<Entry>,
    /// The methods that gave no result, and why.
    pub skipped: Vec<(Method, String)>,
}

/// Trains each method, or by default each that suits, from so many seeds on the current pool.
///
/// `open` makes an environment for each training, and `progress` is told how many of how many are done.
pub fn compare<'a>(
    open: &(dyn Fn() -> Result<Box<dyn Environment + 'a>> + Sync),
    (methods, seeds): (&[Method], u32),
    options: &Options,
    run: &Run,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Comparison> {
    ensure!((1..=1000).contains(&seeds), Usage, "there may be 1 to 1000 seeds");
    let sample = open()?;
    let methods = if methods.is_empty() { Method::all_for(&*sample) } else { methods.into() };
    options.check().and(options.check_use(&methods))?;
    methods.iter().try_for_each(|own| own.check(&*sample))?;
    // Seed after seed, so that an interruption leaves every method with some.
    let jobs =
        Vec::from_iter((0..seeds).flat_map(|seed| methods.iter().map(move |&own| (own, seed))));
    let (begun, done, threads) =
        (AtomicUsize::new(0), AtomicUsize::new(0), rayon::current_num_threads());
    let work = |_| {
        let mut results = Vec::new();
        loop {
            let at = begun.fetch_add(1, Ordering::Relaxed);
            let Some(&(method, seed)) = jobs.get(at).filter(|_| !run.is_over()) else {
                return results;
            };
            let share = (threads as f64 / (jobs.len() - at) as f64).min(1.0);
            let run = run.share(share).with_seed(run.seed().wrapping_add(seed.into()));
            let report = open().and_then(|mut own| fit(&mut *own, method, options, &run, &|_| ()));
            results.push((at, report.map(|own| own.1)));
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        }
    };
    let mut results: Vec<_> = (0..threads).into_par_iter().flat_map_iter(work).collect();
    results.sort_by_key(|own| own.0);
    let (mut entries, mut skipped, mut first_fault) = (Vec::new(), Vec::new(), None);
    for (at, &method) in methods.iter().enumerate() {
        let own = || results.iter().filter(|own| own.0 % methods.len() == at).map(|own| &own.1);
        let fault = own().find_map(|own| own.as_ref().err()).unwrap_or(&Error::Stopped);
        match Entry::of(own().flatten().filter(|own| own.score.is_some()).cloned().collect()) {
            Some(entry) => entries.push(entry),
            None => skipped.push((method, first_fault.insert(fault).to_string())),
        }
    }
    if let (Some(fault), true) = (first_fault, entries.is_empty()) {
        return Err(fault.clone());
    }
    entries.sort_by(|a, b| b.reward.mean.total_cmp(&a.reward.mean));
    let (environment, target) =
        (sample.spec().name.clone(), options.target.or(sample.spec().target));
    Ok(Comparison { environment, target, methods: entries, skipped })
}

impl Entry {
    fn of(runs: Vec<Report>) -> Option<Self> {
        let reward =
            Score::of(&Vec::from_iter(runs.iter().filter_map(|own| Some(own.score?.mean))))?;
        let median = |figure: fn(&Report) -> f64| {
            let mut all = Vec::from_iter(runs.iter().map(figure));
            all.sort_by(f64::total_cmp);
            (all[(all.len() - 1) / 2] + all[all.len() / 2]) / 2.0
        };
        let is_solved = |own: &&Report| {
            own.status == Status::Optimal || (own.status == Status::Solved && own.target.is_some())
        };
        let has_goal = runs.iter().any(|own| own.target.is_some() || own.exact.is_some());
        Some(Self {
            method: runs[0].method,
            reward,
            solved: has_goal.then(|| runs.iter().filter(is_solved).count()),
            steps: median(|own| own.steps as f64),
            seconds: median(|own| own.training_seconds),
            runs,
        })
    }
}
