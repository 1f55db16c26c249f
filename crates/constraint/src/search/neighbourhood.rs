//! Large-neighbourhood search: keep most of the best solution, and solve the rest afresh.
//!
//! Shaw (1998), "Using constraint programming and local search methods to solve vehicle routing
//! problems". Tasks keep their order and not their times, as in Godard, Laborie and Nuijten (2005),
//! "Randomized large neighborhood search for cumulative scheduling". Each kind of neighbourhood
//! grows when it is exhausted and shrinks when it is not, and is chosen by how well it has done.

use std::sync::Arc;

use gumption_core::{
    Cancel, Result, Run,
    random::{Generator, IndexedRandom, Rng, SliceRandom},
};

use crate::{
    Statistics,
    engine::{Engine, Plan, Step},
    program::{Program, Row},
    rules::Task,
    view::{Id, Int, Store, slot, truth},
};

/// Conflicts allowed in a neighbourhood, until many in a row have failed.
const CONFLICTS: u64 = 200;
/// Constraints over more variables than this say little about which are related.
const WIDEST_LINK: usize = 100;

/// Which of the choices, or of the tasks, are freed.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Scattered,
    Consecutive,
    Connected,
    ScatteredTasks,
    TimeWindow,
    ConnectedTasks,
}

struct Arm {
    kind: Kind,
    /// The share that is freed.
    share: f64,
    /// The recent rate of success.
    reward: f64,
}

pub(super) struct Neighbourhoods<'a> {
    program: &'a Arc<Program>,
    run: Run,
    rng: Generator,
    arms: Vec<Arm>,
    starts: Vec<Int>,
    /// The variables of each constraint, and the constraints of each variable.
    scopes: Vec<Vec<Id>>,
    uses: Vec<Vec<usize>>,
    /// The solution being varied, which wanders among those of the same cost.
    centre: Option<(Arc<[i32]>, i64)>,
    /// How many have been searched since one gave a better solution.
    pub failures: u64,
    /// The steps that may still be spent, and those of the complete search when that was reckoned.
    pub credit: f64,
    pub other_steps: u64,
    pub statistics: Statistics,
}

impl<'a> Neighbourhoods<'a> {
    pub fn new(program: &'a Arc<Program>, run: &Run) -> Self {
        let mut scopes: Vec<Vec<Id>> = Vec::new();
        scopes.extend(
            program
                .clauses
                .iter()
                .map(|clause| clause.iter().map(|lit| lit.get_domain()).collect()),
        );
        scopes.extend(program.rows.iter().map(|row| {
            row.terms.iter().map(|term| term.0).chain([row.guard.get_domain()]).collect()
        }));
        for (guard, rule) in &program.rules {
            let mut scope = vec![guard.get_domain()];
            rule.watch(&mut |x, _| scope.push(x.id));
            scopes.push(scope);
        }
        scopes.retain(|scope| scope.len() <= WIDEST_LINK);
        let mut uses = vec![Vec::new(); program.domains.len()];
        for (index, scope) in scopes.iter_mut().enumerate() {
            scope.retain(|&id| {
                program.fixed(id.into()).is_none() && program.cost.is_none_or(|cost| cost.id != id)
            });
            scope.iter().for_each(|&id| uses[slot(id)].push(index));
        }
        let starts = program.starts();
        let mut kinds = vec![Kind::Scattered, Kind::Consecutive, Kind::Connected];
        if !starts.is_empty() {
            kinds.extend([Kind::ScatteredTasks, Kind::TimeWindow, Kind::ConnectedTasks]);
        }
        Self {
            program,
            run: run.clone(),
            rng: run.rng(1),
            arms: kinds.into_iter().map(|kind| Arm { kind, share: 0.2, reward: 1.0 }).collect(),
            starts,
            scopes,
            uses,
            centre: None,
            failures: 0,
            credit: 0.0,
            other_steps: 0,
            statistics: Statistics::default(),
        }
    }

    /// Searches one neighbourhood of the guide, and returns any solution that costs less than `best`.
    pub fn search(
        &mut self,
        guide: &Arc<[i32]>,
        guide_cost: i64,
        best: i64,
        done: &Cancel,
    ) -> Result<Option<Arc<[i32]>>> {
        let Some(cost) = self.program.cost else { return Ok(None) };
        self.centre.take_if(|centre| centre.1 > guide_cost);
        let (centre, centre_cost) =
            self.centre.get_or_insert_with(|| (guide.clone(), guide_cost)).clone();
        let weight = |arm: &Arm| {
            arm.reward + if self.starts.is_empty() || is_for_tasks(arm.kind) { 0.05 } else { 0.01 }
        };
        let mut draw = self.rng.random::<f64>() * self.arms.iter().map(weight).sum::<f64>();
        let chosen = self.arms.iter().position(|arm| {
            draw -= weight(arm);
            draw < 0.0
        });
        let arm = chosen.unwrap_or(0);
        let (ranges, rows) = self.restrict(self.arms[arm].kind, self.arms[arm].share, &centre);
        let run = self.run.with_seed(self.rng.random());
        let mut engine = Engine::restricted(self.program, &ranges, &rows, &run, done)?;

        // When progress stalls, every other search accepts a different solution of equal cost.
        let is_wandering = self.failures > 5 && self.rng.random_bool(0.5);
        engine.require(&[cost.at_most(centre_cost - i64::from(!is_wandering))]);
        let allowed = CONFLICTS * (1 + self.failures / 100);
        let (mut found, mut is_exhausted, mut stride) = (None, false, 0);
        if is_wandering {
            engine.follow(self.shaken(&ranges));
        } else {
            engine.follow(centre);
        }
        while !is_exhausted && engine.statistics().conflicts < allowed {
            let preferred = (stride > 1)
                .then(|| cost.at_most(engine.high(cost) - stride))
                .into_iter()
                .collect();
            match engine.search(Plan { preferred, conflicts: allowed / 4, ..Plan::default() })? {
                Step::Found(assignment) => {
                    let own = assignment.low(cost);
                    engine.require(&[!cost.at_least(own)]);
                    engine.follow(assignment.clone());
                    stride = (2 * stride + 1).min((own - engine.low(cost)) / 2);
                    self.centre = Some((assignment.clone(), own));
                    found = Some(assignment).filter(|_| own < best);
                }
                Step::Paused => stride = 0,
                Step::Exhausted | Step::Refuted(_) => is_exhausted = true,
            }
        }

        let is_better = self.centre.as_ref().is_some_and(|centre| centre.1 < centre_cost);
        let arm = &mut self.arms[arm];
        arm.share = (arm.share * if is_exhausted { 1.12 } else { 0.9 }).clamp(0.001, 0.95);
        arm.reward = 0.85 * arm.reward + 0.15 * f64::from(is_better);
        self.failures = if is_better { 0 } else { self.failures + 1 };
        self.credit -= (engine.steps() + 10 * self.program.bulk()) as f64;
        self.statistics.neighbourhoods += 1;
        self.statistics.conflicts += engine.statistics().conflicts;
        self.statistics.decisions += engine.statistics().decisions;
        Ok(found)
    }

    /// Random values to start from.
    fn shaken(&mut self, ranges: &[(i32, i32)]) -> Arc<[i32]> {
        ranges.iter().map(|&(low, high)| self.rng.random_range(low..=high)).collect()
    }

    /// The bounds and extra rows that keep all but a share of the centre.
    fn restrict(&mut self, kind: Kind, share: f64, centre: &[i32]) -> (Vec<(i32, i32)>, Vec<Row>) {
        if kind == Kind::TimeWindow {
            self.starts.sort_by_key(|&start| centre.low(start));
        }
        let mut pool: Vec<Id> = if is_for_tasks(kind) {
            self.starts.iter().map(|start| start.id).collect()
        } else {
            self.program.choices.clone()
        };
        let count = ((share * pool.len() as f64).ceil() as usize).max(2).min(pool.len());
        let freed = match kind {
            Kind::Scattered | Kind::ScatteredTasks => {
                pool.partial_shuffle(&mut self.rng, count).0.to_vec()
            }
            Kind::Consecutive | Kind::TimeWindow => {
                let middle = self.rng.random_range(0..=pool.len());
                let first = middle.saturating_sub(count / 2).min(pool.len() - count);
                pool[first..first + count].to_vec()
            }
            Kind::Connected | Kind::ConnectedTasks => self.connected(&pool, count),
        };
        let mut is_kept = vec![false; centre.len()];
        pool.iter().for_each(|&id| is_kept[slot(id)] = true);
        freed.iter().for_each(|&id| is_kept[slot(id)] = false);
        let (mut ranges, mut rows) = (self.program.ranges(), Vec::new());
        let mut fix = |id: Id| ranges[slot(id)] = centre.range(id);
        if !is_for_tasks(kind) {
            pool.into_iter().filter(|&id| is_kept[slot(id)]).for_each(fix);
            return (ranges, rows);
        }
        let pairs = self.program.sequencing.iter();
        pairs
            .filter(|pair| pair.starts.iter().all(|&id| is_kept[slot(id)]))
            .for_each(|pair| fix(pair.choice));
        for tasks in &self.program.resources {
            let mut kept: Vec<_> =
                tasks.iter().filter(|task| is_kept[slot(task.start.id)]).collect();
            kept.iter().map(|task| task.present.get_domain()).for_each(&mut fix);
            kept.retain(|task| centre.holds(task.present) && centre.low(task.duration) > 0);
            keep_order(kept, centre, &mut rows);
        }
        (ranges, rows)
    }

    /// Members of the pool that are near each other in the graph of constraints.
    fn connected(&mut self, pool: &[Id], count: usize) -> Vec<Id> {
        let (mut is_member, mut is_seen) =
            (vec![false; self.uses.len()], vec![false; self.uses.len()]);
        pool.iter().for_each(|&id| is_member[slot(id)] = true);
        let (mut found, mut frontier) = (Vec::new(), Vec::new());
        while found.len() < count {
            frontier.extend(pool.choose(&mut self.rng).filter(|_| frontier.is_empty()));
            let id = frontier.swap_remove(self.rng.random_range(0..frontier.len()));
            if std::mem::replace(&mut is_seen[slot(id)], true) {
                continue;
            }
            found.extend(Some(id).filter(|&id| is_member[slot(id)]));
            for &scope in self.uses[slot(id)].choose_multiple(&mut self.rng, 8) {
                frontier.extend(self.scopes[scope].iter().filter(|&&other| !is_seen[slot(other)]));
            }
        }
        found
    }
}

fn is_for_tasks(kind: Kind) -> bool {
    matches!(kind, Kind::ScatteredTasks | Kind::TimeWindow | Kind::ConnectedTasks)
}

/// Adds rows by which each task stays after those that ended before it, bar the implied ones.
fn keep_order(mut tasks: Vec<&Task>, centre: &[i32], rows: &mut Vec<Row>) {
    let end = |task: &Task| centre.low(task.start) + centre.low(task.duration);
    tasks.sort_by_key(|task| end(task));
    for later in &tasks {
        let before = tasks.partition_point(|task| end(task) <= centre.low(later.start));
        let mut last_start = i64::MIN;
        for earlier in tasks[..before].iter().rev() {
            if end(earlier) <= last_start {
                break;
            }
            last_start = last_start.max(centre.low(earlier.start));
            let parts = [earlier.start, earlier.duration, -later.start];
            let terms: Vec<_> =
                parts.iter().filter(|x| x.scale != 0).map(|x| (x.id, x.scale)).collect();
            if terms
                .iter()
                .enumerate()
                .all(|(place, term)| terms[..place].iter().all(|other| other.0 != term.0))
            {
                rows.push(Row {
                    guard: truth(true),
                    terms,
                    limit: -parts.iter().map(|x| x.offset).sum::<i64>(),
                });
            }
        }
    }
}
