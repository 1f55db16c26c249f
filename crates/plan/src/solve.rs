//! Runs the searches that an aim calls for, and keeps the best plan that passes the validator.

use std::{
    fmt,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use gumption_core::{Error, Race, Result, Run, Status, words::counted};
use serde::Serialize;

use crate::{
    Task,
    ground::{Ground, ground},
    heuristics::{Landmarks, Relaxed},
    model::Model,
    optimal::{self, Heuristic},
    satisfice::{Satisficer, Strategy, shorten},
    states::States,
};

/// With no deadline, a plan is improved for this long, or for as long as it took to find.
const USUAL_IMPROVING: Duration = Duration::from_secs(5);
const WEIGHTS: [u64; 4] = [5, 3, 2, 1];
/// Each with the states that it may expand.
const STAGES: [(Heuristic, Option<u64>); 4] = [
    (Heuristic::Blind, Some(10_000)),
    (Heuristic::Patterns(200_000), Some(100_000)),
    (Heuristic::Patterns(2_000_000), Some(2_000_000)),
    (Heuristic::Patterns(20_000_000), None),
];
const BOOST: i64 = 1000;

/// What is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Aim {
    /// A plan soon, and then ever cheaper ones.
    #[default]
    Anytime,
    /// The first plan that is found.
    First,
    /// Only a plan that is proved the cheapest.
    Optimal,
}

/// The best plan, or why there is none. It prints in the planning competition's format.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outcome {
    /// How the search ended.
    pub status: Status,
    /// The plan's cost.
    pub cost: Option<f64>,
    /// Its steps, as in `(stack a b)`. They have passed [`Task::validate`].
    pub plan: Option<Vec<String>>,
    /// The search that found it.
    pub method: Option<&'static str>,
    /// Why there can be no plan.
    pub reason: Option<String>,
    /// Whether each action costs 1.
    pub unit_cost: bool,
    /// The ground actions that were searched.
    pub operators: usize,
    /// The states that finished searches expanded.
    pub expanded: u64,
    /// The time since grounding began.
    pub seconds: f64,
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some((plan, cost)) = self.plan.as_ref().zip(self.cost) else {
            let reason =
                self.reason.as_deref().unwrap_or("no plan was found within the time and memory");
            return write!(out, "; {}: {reason}", self.status);
        };
        plan.iter().try_for_each(|step| writeln!(out, "{step}"))?;
        let (steps, method) = (counted(plan.len(), "step"), self.method.unwrap_or_default());
        let proof = if self.status == Status::Optimal {
            "no plan is cheaper"
        } else {
            "a cheaper plan may exist"
        };
        writeln!(out, "; {}: {steps} by {method}; {proof}", self.status)?;
        write!(out, "; cost = {cost} ({} cost)", if self.unit_cost { "unit" } else { "general" })
    }
}

/// What one search found.
#[derive(Debug, Default)]
pub(crate) struct Attempt {
    pub plan: Option<Vec<u32>>,
    /// Whether no plan is cheaper than this one or, if there is none, than the best so far.
    pub is_proof: bool,
}

struct Board<'a> {
    task: &'a Task,
    ground: &'a Ground,
    model: &'a Model,
    relaxed: Relaxed,
    run: &'a Run,
    began: Instant,
    improved: &'a (dyn Fn(&Outcome) + Sync),
    best: Mutex<Result<Outcome>>,
    bound: AtomicU64,
    expanded: AtomicU64,
}

impl Task {
    /// Plans on the current thread pool. `improved` hears of each better plan.
    pub fn solve(
        &self,
        aim: Aim,
        run: &Run,
        improved: &(dyn Fn(&Outcome) + Sync),
    ) -> Result<Outcome> {
        let (began, (cost, plan, method, reason, operators, expanded, seconds)) =
            (Instant::now(), Default::default());
        let (status, unit_cost) = (Status::Stopped, !self.has_costs);
        let blank =
            Outcome { status, cost, plan, method, reason, unit_cost, operators, expanded, seconds };
        let search = |ground: Result<Ground, String>| match ground {
            Err(reason) => {
                Ok(Outcome { status: Status::Impossible, reason: Some(reason), ..blank.clone() })
            }
            Ok(ref ground) => {
                let model = &Model::new(ground)?;
                run.check()?;
                let best =
                    Mutex::new(Ok(Outcome { operators: model.costs.len(), ..blank.clone() }));
                let (relaxed, bound, expanded) = (Relaxed::new(model), u64::MAX.into(), 0.into());
                let board = Board {
                    task: self,
                    ground,
                    model,
                    relaxed,
                    run,
                    began,
                    improved,
                    best,
                    bound,
                    expanded,
                };
                if aim == Aim::Optimal {
                    board.prove()
                } else {
                    board.satisfice(aim)?
                }
                board
                    .best()
                    .clone()
                    .map(|own| Outcome { expanded: board.expanded.load(Ordering::Relaxed), ..own })
            }
        };
        let outcome = match ground(self, run).and_then(search) {
            Err(Error::Stopped) => blank,
            other => other?,
        };
        Ok(Outcome { seconds: began.elapsed().as_secs_f64(), ..outcome })
    }
}

/// Does two jobs at once, or only the first if there is one thread.
fn side_by_side(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    if rayon::current_num_threads() > 1 { _ = rayon::join(first, second) } else { first() }
}

impl Board<'_> {
    fn best(&self) -> MutexGuard<'_, Result<Outcome>> {
        self.best.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_open(&self) -> bool {
        self.best().as_ref().is_ok_and(|own| own.status == Status::Solved)
    }

    /// Takes in what a search found, and ends the race if that settles the matter.
    fn offer(&self, Attempt { plan, is_proof }: Attempt, method: &'static str, race: &Race) {
        let mut best = self.best();
        let cost =
            plan.iter().flatten().map(|&own| u64::from(self.model.costs[own as usize])).sum();
        if let (Some(plan), Ok(old)) =
            (plan.filter(|_| cost < self.bound.load(Ordering::Relaxed)), &*best)
        {
            self.bound.store(cost, Ordering::Relaxed);
            *best = self.checked(&plan).map(|(plan, cost)| Outcome {
                status: if is_proof || cost == 0.0 { Status::Optimal } else { Status::Solved },
                cost: Some(cost),
                plan: Some(plan),
                method: Some(method),
                seconds: self.began.elapsed().as_secs_f64(),
                ..old.clone()
            });
            best.iter().for_each(self.improved);
        }
        match &mut *best {
            Ok(_) if !is_proof => return,
            Ok(best) if best.plan.is_some() => best.status = Status::Optimal,
            Ok(best) => {
                best.status = Status::Impossible;
                best.reason = Some("no state that can be reached has all of the goal".into());
            }
            Err(_) => {}
        }
        race.win();
    }

    fn checked(&self, plan: &[u32]) -> Result<(Vec<String>, f64)> {
        let step = |&operator: &u32| {
            let (schema, arguments) =
                &self.ground.instances[self.ground.operators[operator as usize].instance];
            self.task.written(&self.task.schemas[*schema].name, arguments)
        };
        let steps = Vec::from_iter(plan.iter().map(step));
        match self.task.validate(&steps.join("\n"), &Run::default())? {
            verdict if verdict.valid => Ok((steps, verdict.cost)),
            verdict => Err(Error::Unsupported(format!(
                "a plan failed its check, which is a fault in gumption\n{verdict}"
            ))),
        }
    }

    fn a_star(&self, (heuristic, most): (Heuristic, Option<u64>), race: &Race) {
        let method = match heuristic {
            Heuristic::LandmarkCut => "A* with LM-cut",
            Heuristic::Max => "A* with h-max",
            Heuristic::Patterns(_) => "A* with pattern databases",
            Heuristic::Blind => "uniform-cost search",
        };
        if !race.is_over() {
            self.offer(
                optimal::search(self.model, &self.relaxed, (heuristic, most), &self.expanded, race),
                method,
                race,
            );
        }
    }

    /// A* under the relaxed estimate that the task allows.
    fn by_relaxing(&self, race: &Race) {
        self.a_star(
            (if self.model.is_plain() { Heuristic::LandmarkCut } else { Heuristic::Max }, None),
            race,
        );
    }

    /// A* under cheap estimates, which are made larger each time that a search runs long.
    fn by_abstracting(&self, race: &Race) {
        STAGES.into_iter().for_each(|own| self.a_star(own, race));
    }

    /// Which of the two suits a domain is hard to tell, and the gap is often tenfold.
    fn prove(&self) {
        let race = &Race::new(self.run);
        match self.model.is_plain() {
            true => side_by_side(|| self.by_abstracting(race), || self.by_relaxing(race)),
            false => side_by_side(
                || self.by_relaxing(race),
                || self.a_star((Heuristic::Blind, None), race),
            ),
        }
    }

    fn satisfice(&self, aim: Aim) -> Result<()> {
        let (model, relaxed, race) = (self.model, &self.relaxed, &Race::new(self.run));
        let landmarks = Landmarks::new(model, relaxed, &States::new(model).facts, race)?;
        let satisficer =
            Satisficer { model, relaxed, landmarks, bound: &self.bound, expanded: &self.expanded };
        let first = Mutex::new(None);
        let greedy = |boost, stream| {
            let attempt = satisficer.search(Strategy { weight: None, boost, stream }, race);
            if let Some(plan) = &attempt.plan {
                race.win();
                first
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .get_or_insert_with(|| plan.clone());
            }
            self.offer(attempt, "greedy search", race);
        };
        side_by_side(|| greedy(BOOST, 0), || greedy(0, 1));
        if aim == Aim::First || !self.is_open() {
            return Ok(());
        }
        let time = self.run.remaining().unwrap_or(USUAL_IMPROVING.max(self.began.elapsed()));
        let race = &Race::new(&self.run.within(time));
        let offer_shortened = |plan: Option<Vec<u32>>, is_proof, method| {
            self.offer(
                Attempt { plan: plan.map(|own| shorten(model, own, race)), is_proof },
                method,
                race,
            );
        };
        let improve = || {
            offer_shortened(first.into_inner().unwrap_or_default(), false, "greedy search");
            for (stream, weight) in (1..).zip(WEIGHTS.into_iter().chain(std::iter::repeat(1))) {
                let Attempt { plan, is_proof } = satisficer
                    .search(Strategy { weight: Some(weight), boost: BOOST, stream }, race);
                let is_last = plan.is_none();
                offer_shortened(plan, is_proof, "weighted A*");
                if is_last || race.is_over() || !self.is_open() {
                    break;
                }
            }
        };
        side_by_side(improve, || {
            if model.is_plain() { self.by_abstracting(race) } else { self.by_relaxing(race) }
        });
        Ok(())
    }
}
