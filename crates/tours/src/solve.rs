//! The ways to a tour: an exact one for a few cities, chained Lin-Kernighan, or a general optimiser.
//!
//! Chaining (Martin, Otto and Felten 1991) kicks the tour, polishes around the kick, and keeps the result
//! if it is no longer. Once that is stuck, a slightly longer tour is kept too.

use std::time::Instant;

use gumption_core::{Error, Result, Run, Status, ensure};
use gumption_evolve::{Method, Optimiser, Search, Settings, Space, Trial, Variable};
use rayon::prelude::*;

use crate::{
    Cities,
    exact::{MOST_EXACT, shortest},
    near::{Near, greedy, near},
    polish::Polisher,
};

/// Chaining has converged after so many kicks for each city with no gain.
const PATIENCE: u64 = 25;
/// The general optimisers hold many tours, and some a table of all pairs.
const MOST_GENERAL: usize = 3000;

/// How to find a tour.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// A general optimiser, in place of the exact method or chained Lin-Kernighan.
    pub method: Option<Method>,
    /// Leave that optimiser's tours as they are, without Or-opt and Lin-Kernighan moves.
    pub is_unpolished: bool,
    /// Stop after so many kicks, or tours, and not at convergence.
    pub trials: Option<u64>,
}

/// A closed tour.
#[derive(Debug, Clone)]
pub struct Tour {
    /// The cities, from city 0.
    pub order: Vec<u32>,
    /// Its length.
    pub length: f64,
    /// `Optimal` if that is proved, and otherwise `Solved`.
    pub status: Status,
    /// What found it.
    pub method: String,
    /// How many kicks, or tours, were tried.
    pub trials: u64,
    /// The seconds and the length, as it improved.
    pub curve: Vec<[f64; 2]>,
}

impl Tour {
    /// How long the search took.
    pub fn seconds(&self) -> f64 {
        self.curve.last().map_or(0.0, |own| own[0])
    }
}

struct Course<'a> {
    began: Instant,
    curve: Vec<[f64; 2]>,
    trials: u64,
    progress: &'a (dyn Fn(f64) + Sync),
}

impl Course<'_> {
    fn improve(&mut self, length: f64) {
        let now = self.began.elapsed().as_secs_f64();
        if self.curve.last().is_none_or(|last| now > 1.01 * last[0]) {
            self.curve.push([now, length]);
            (self.progress)(length);
        }
    }
}

/// Finds a short tour, and tells `progress` its length now and then.
pub fn solve(
    cities: &Cities,
    options: &Options,
    run: &Run,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Tour> {
    let mut course = Course { began: Instant::now(), curve: Vec::new(), trials: 0, progress };
    let (count, method) = (cities.count(), options.method.filter(|&own| own != Method::Auto));
    ensure!(
        method.is_some() || !options.is_unpolished,
        Usage,
        "only a general method can go unpolished"
    );
    let lists = || near(cities, &Vec::from_iter(0..count as u32), run);
    let (mut order, status, method) = match method {
        Some(method) if count > 3 => {
            let polish = if options.is_unpolished { "" } else { " with lin-kernighan" };
            let order = evolved(cities, &lists()?, method, options, run, &mut course)?;
            (order, Status::Solved, format!("{method}{polish}"))
        }
        _ if count <= MOST_EXACT => (shortest(cities), Status::Optimal, "held-karp".into()),
        _ => {
            let order = chained(cities, &lists()?, options.trials, run, &mut course)?;
            (order, Status::Solved, "lin-kernighan".into())
        }
    };
    let home = order.iter().position(|&own| own == 0).unwrap_or(0);
    order.rotate_left(home);
    if order.get(1) > order.last() {
        order[1..].reverse();
    }
    let length = cities.length(&order);
    course.curve.push([course.began.elapsed().as_secs_f64(), length]);
    Ok(Tour { order, length, status, method, trials: course.trials, curve: course.curve })
}

fn chained(
    cities: &Cities,
    near: &Near,
    kicks: Option<u64>,
    run: &Run,
    course: &mut Course,
) -> Result<Vec<u32>> {
    let (count, rng) = (cities.count() as u64, &mut run.rng(0));
    let mut polisher = Polisher::new(cities, near, greedy(cities, near, run)?);
    polisher.descend(run);
    polisher.ring.keep();
    let mut least = cities.length(&polisher.ring.order);
    course.improve(least);
    let slack = (least.abs() * cities.scale / count as f64) as i64;
    // The best tour is copied only when the search leaves it for a longer one.
    let (mut left_behind, mut excess, mut idle) = (None, 0, 0);
    while kicks.map_or(idle < PATIENCE * count.max(100), |own| course.trials < own)
        && !run.is_over()
    {
        let is_stuck = idle > count;
        if is_stuck && left_behind.is_none() {
            left_behind = Some(polisher.ring.order.clone());
        }
        let change = polisher.kick(rng) - polisher.descend(run);
        (course.trials, idle) = (course.trials + 1, idle + 1);
        if change > 0 && !(is_stuck && excess + change <= slack && 4 * change <= slack) {
            polisher.ring.undo();
            continue;
        }
        polisher.ring.keep();
        excess += change;
        if excess < 0 {
            least += excess as f64 / cities.scale;
            (left_behind, excess, idle) = (None, 0, 0);
            course.improve(least);
        }
    }
    Ok(left_behind.unwrap_or(polisher.ring.order))
}

fn evolved(
    cities: &Cities,
    near: &Near,
    method: Method,
    options: &Options,
    run: &Run,
    course: &mut Course,
) -> Result<Vec<u32>> {
    let count = cities.count();
    ensure!(GENERAL.contains(&method), Usage, "{method} is not a method for tours");
    ensure!(count <= MOST_GENERAL, Unsupported, "{method} takes at most {MOST_GENERAL} cities");
    let mut settings =
        Settings { method, seed: run.seed(), budget: options.trials, ..Settings::default() };
    if matches!(method, Method::Ants | Method::CrossEntropy) {
        settings.distances = cities.all_distances().map(|own| own as f32).collect();
    }
    // A generation of ants takes O(n²) each, and the clock is read only between generations.
    settings.population = (count > 500 && method != Method::Annealing).then_some(10);
    let mut search = Search::new(Space::new(vec![Variable::Permutation(count)])?, settings)?;
    let patience = count as u64 * if options.is_unpolished { 2000 } else { 20 };
    let (mut best, mut improved) = (None::<(f64, Vec<u32>)>, 0);
    let finish = |trial: &Trial<Vec<f64>>| {
        let mut order = Vec::from_iter(trial.candidate.iter().map(|&own| own as u32));
        if !options.is_unpolished {
            let mut polisher = Polisher::new(cities, near, order);
            polisher.descend(run);
            order = polisher.ring.order;
        }
        (trial.id, cities.length(&order), order)
    };
    while !run.is_over() {
        let batch = search.ask_all(options.trials.unwrap_or(2 * improved + patience));
        let tours: Vec<_> = match options.is_unpolished {
            _ if batch.is_empty() => break,
            true => batch.iter().map(finish).collect(),
            false => batch.par_iter().map(finish).collect(),
        };
        for (id, length, order) in tours {
            search.replace(id, order.iter().map(|&own| own.into()).collect())?;
            search.tell(id, length.into())?;
            if best.as_ref().is_none_or(|best| length < best.0 - 1e-12 * best.0.abs()) {
                (best, improved) = (Some((length, order)), id);
                course.improve(length);
            }
        }
    }
    course.trials = search.trials();
    best.map(|own| own.1).ok_or(Error::Stopped)
}

/// The general optimisers that can find tours.
pub const GENERAL: [Method; 7] = {
    use Method::*;
    [Genetic, Ants, Annealing, CrossEntropy, Swarm, DiagonalCmaEs, Random]
};
