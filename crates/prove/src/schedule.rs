//! Several searches, which take turns on the threads until one has the answer.
//!
//! A search that is put aside goes on later from where it was. Turns are measured in steps of
//! work, so one thread always finds the same proof.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gumption_core::{Error, Race, Result, Run, random::Generator};

use crate::{
    Options,
    clausify::Clauses,
    derivation::Derivation,
    ground::Grounding,
    search::Search,
    strategy::{BASE, Strategy},
    syntax::Problem,
    with_stack,
};

/// The work in a first turn: about a millisecond. Each later one adds a quarter to the work done.
const FIRST_TURN: u64 = 200_000;
/// The lanes in which one random strategy follows another, and the least work that each gets.
const SCOUTS: usize = 4;
const SCOUTING: u64 = 10 * FIRST_TURN;
/// After this many searches have ended with nothing to show, no more take their places.
const MOST_FAILURES: usize = 32;
/// A proof is followed by a brief look at the axioms alone, if they have at most so many clauses.
const MOST_CLAUSES_TO_DOUBT: usize = 200;

/// How a turn ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Progress {
    Paused,
    Refuted,
    /// The clauses have a model.
    Satisfied,
    /// It cannot go on, and has shown nothing.
    Spent,
}

/// How the whole search ended.
pub(crate) enum Finding {
    Proof(Derivation),
    Model,
    Nothing,
}

/// The method that had the answer, as users are told it.
pub(crate) type Method = &'static str;
pub(crate) const SAT: Method = "sat";
pub(crate) const SUPERPOSITION: Method = "superposition";

enum Runner {
    Planned(Strategy),
    Saturation(Box<Search>),
    Ground(Box<Grounding>),
}

/// One share of the time.
struct Lane {
    runner: Runner,
    /// The work of the searches that had the lane before.
    earlier: u64,
    is_scout: bool,
}

impl Lane {
    fn new(runner: Runner, is_scout: bool) -> Self {
        Self { runner, earlier: 0, is_scout }
    }

    fn work(&self) -> u64 {
        self.earlier
            + match &self.runner {
                Runner::Planned(_) => 0,
                Runner::Saturation(search) => search.work(),
                Runner::Ground(grounding) => grounding.work(),
            }
    }
}

struct Field {
    waiting: Vec<Lane>,
    failures: usize,
    rng: Generator,
    winner: Option<Result<(Runner, Progress)>>,
}

struct Schedule<'a> {
    problem: &'a Problem,
    options: &'a Options,
    plain: Arc<Clauses>,
    split: OnceLock<Result<Arc<Clauses>>>,
    bytes_each: usize,
    field: Mutex<Field>,
    race: Race,
}

/// Decides the clauses of a problem, on the threads of the current pool.
pub(crate) fn solve(
    problem: &Problem,
    options: &Options,
    plain: Arc<Clauses>,
    run: &Run,
) -> Result<(Finding, Method)> {
    let race = Race::new(run);
    let by_sat = |grounding: Grounding| {
        Ok((grounding.decide(run)?.map_or(Finding::Model, Finding::Proof), SAT))
    };
    if let Some(mut grounding) = Grounding::plan(plain.clone()).filter(Grounding::is_direct) {
        grounding.build(&race)?;
        return by_sat(grounding);
    }
    let (threads, mut rng) = (rayon::current_num_threads(), run.rng(0));
    let usual = Strategy::schedule(&plain).into_iter();
    let mut waiting: Vec<Lane> = usual.map(|own| Lane::new(Runner::Planned(own), false)).collect();
    let scout = || Lane::new(Runner::Planned(Strategy::random_for(&plain, &mut rng)), true);
    waiting.resize_with(threads.max(waiting.len() + SCOUTS), scout);
    // A search numbers the words of its terms in 31 bits.
    let bytes_each = (options.memory / waiting.len()).clamp(1 << 16, u32::MAX as usize);
    let field = Mutex::new(Field { waiting, failures: 0, rng, winner: None });
    let schedule =
        Schedule { problem, options, plain, split: OnceLock::new(), bytes_each, field, race };
    // Most problems are over before other threads would wake.
    schedule.take_turn();
    if !schedule.race.is_over() {
        if Grounding::applies(&schedule.plain) {
            let grounding = Grounding::plan(schedule.clauses(true)?).map(Box::new);
            schedule
                .field()
                .waiting
                .extend(grounding.map(|own| Lane::new(Runner::Ground(own), false)));
        }
        rayon::in_place_scope(|scope| {
            (1..threads)
                .for_each(|_| scope.spawn(|_| with_stack(|| while schedule.take_turn() {})));
            while schedule.take_turn() {}
        });
    }
    let Field { winner, waiting, .. } =
        schedule.field.into_inner().unwrap_or_else(PoisonError::into_inner);
    discard(waiting);
    let finding = match winner.transpose()? {
        Some((Runner::Ground(_), Progress::Satisfied)) => return Ok((Finding::Model, SAT)),
        Some((Runner::Ground(grounding), _)) => return by_sat(*grounding),
        Some((Runner::Saturation(search), Progress::Refuted)) => Finding::Proof(search.explain()),
        Some(_) => Finding::Model,
        None => run.check().map(|()| Finding::Nothing)?,
    };
    Ok((finding, SUPERPOSITION))
}

/// A refutation of the axioms without the conjecture, if a fraction of a turn finds one.
pub(crate) fn doubt_axioms(input: Arc<Clauses>, run: &Run) -> Option<Derivation> {
    let axioms: Vec<_> = input
        .clauses
        .iter()
        .filter(|own| own.statement.is_some() || !own.is_goal)
        .copied()
        .collect();
    // Axioms that deny nothing hold where everything is true.
    let denies = |own| input.literals(own).iter().all(|literal| !literal.0);
    (axioms.len() <= MOST_CLAUSES_TO_DOUBT && axioms.iter().any(denies)).then_some(())?;
    let race = Race::new(run);
    let mut search = Search::among(axioms, input, BASE, usize::MAX, &race).ok()?;
    (search.advance(FIRST_TURN / 2, &race) == Progress::Refuted).then(|| search.explain())
}

/// Frees searches, on another thread if they are large enough to hold up the answer.
fn discard(lanes: Vec<Lane>) {
    if lanes.iter().map(Lane::work).sum::<u64>() > 100 * FIRST_TURN {
        // If no thread can start, they are freed here.
        let _ = std::thread::Builder::new().spawn(move || with_stack(|| drop(lanes)));
    }
}

impl Schedule<'_> {
    fn field(&self) -> MutexGuard<'_, Field> {
        self.field.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn clauses(&self, splits: bool) -> Result<Arc<Clauses>> {
        if !splits || self.plain.answer.is_some() {
            return Ok(self.plain.clone());
        }
        let split = || Clauses::new(self.problem, self.options.answer, true, &self.race);
        self.split.get_or_init(|| split().map(Arc::new)).clone()
    }

    /// Gives a turn to the lane that has had least, and says whether there was one.
    fn take_turn(&self) -> bool {
        let mut field = self.field();
        let next = (0..field.waiting.len()).min_by_key(|&own| field.waiting[own].work());
        let Some(next) = next.filter(|_| !self.race.is_over()) else { return false };
        let mut lane = field.waiting.remove(next);
        drop(field);
        let (progress, mut field) = (self.advance(&mut lane), self.field());
        let has_had_its_try =
            lane.is_scout && lane.work() > lane.earlier + SCOUTING.max(lane.earlier / 4);
        match progress {
            Ok(Progress::Paused) if !has_had_its_try => field.waiting.push(lane),
            Err(Error::Stopped) => {}
            Ok(Progress::Paused | Progress::Spent) => {
                field.failures += usize::from(progress == Ok(Progress::Spent));
                let runner = Runner::Planned(Strategy::random_for(&self.plain, &mut field.rng));
                if field.failures <= MOST_FAILURES || progress == Ok(Progress::Paused) {
                    field.waiting.push(Lane {
                        runner,
                        earlier: lane.work(),
                        is_scout: lane.is_scout,
                    });
                }
                // The old search is freed without holding up the other threads.
                drop(field);
            }
            answer => {
                field.winner.get_or_insert(answer.map(|own| (lane.runner, own)));
                self.race.win();
            }
        }
        true
    }

    fn advance(&self, lane: &mut Lane) -> Result<Progress> {
        let done = lane.work() - lane.earlier;
        let limit = done + FIRST_TURN.max(done / 4);
        match &mut lane.runner {
            Runner::Planned(strategy) => {
                let search = Search::new(
                    self.clauses(strategy.splits)?,
                    *strategy,
                    self.bytes_each,
                    &self.race,
                )?;
                lane.runner = Runner::Saturation(Box::new(search));
                self.advance(lane)
            }
            Runner::Saturation(search) => Ok(search.advance(limit, &self.race)),
            Runner::Ground(grounding) => grounding.advance(limit, &self.race),
        }
    }
}
