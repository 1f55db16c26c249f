//! Which searches run, and for how long.
//!
//! A brief search settles easy formulas. After it, one thread eliminates variables and searches
//! what is left, while a second, if there is one, goes on with the formula as given. Both take
//! turns with local search. Turns are measured in work, so one thread always gives the same answer.

use gumption_core::{Error, Race, Result, Run};

use crate::{
    Cnf, Model, Outcome,
    proof::{self, Log},
    simplify::simplify,
    solver::{Claim, Engine, Restarts, check_room},
    walk::Walk,
};

const FIRST_CONFLICTS: u64 = 2000;

type Answer = Option<(Claim, Log)>;

impl Cnf {
    /// Finds a model and checks it, or shows that there is none. Uses up to two threads.
    pub fn solve(&self, run: &Run) -> Result<Outcome> {
        self.decide(Log::default(), run)
    }

    /// As [`Cnf::solve`], but "impossible" comes with a refutation that has been replayed.
    ///
    /// That takes about as long again as the search. If time runs out first, the outcome is
    /// "stopped".
    pub fn solve_with_proof(&self, run: &Run) -> Result<Outcome> {
        self.decide(Log::recording(), run)
    }

    fn decide(&self, log: Log, run: &Run) -> Result<Outcome> {
        check_room(self, 2)?;
        match race(self, log, &Race::new(run)) {
            None => Ok(Outcome::Stopped),
            Some((Claim::Satisfiable(values), _)) => {
                Ok(Outcome::Solved(Model::checked(values, self)?))
            }
            Some((_, log)) if !log.is_recording() => Ok(Outcome::Impossible(None)),
            Some((_, log)) => match proof::refutation(self, &log, run) {
                Err(Error::Stopped) => Ok(Outcome::Stopped),
                refutation => Ok(Outcome::Impossible(Some(refutation?))),
            },
        }
    }
}

fn race(formula: &Cnf, log: Log, race: &Race) -> Answer {
    let mut first = Engine::load(formula, Restarts::Seldom, log.clone(), race)?;
    if let Some(claim) = first.search(FIRST_CONFLICTS) {
        return Some((claim, first.take_log()));
    }
    if race.is_over() {
        return None;
    }
    // Local search is far the best on random formulas, which have clauses of one length.
    let is_uniform = formula.clauses().all(|clause| clause.len() == formula.clause(0).len());
    if rayon::current_num_threads() == 1 {
        drop(first);
        return simplified(formula, log, if is_uniform { 60 } else { 2 }, race);
    }
    let (one, other) = rayon::join(
        || simplified(formula, log, if is_uniform { 200 } else { 1 }, race),
        || alternate(first, formula, if is_uniform { 2 } else { 10 }, race),
    );
    one.or(other)
}

fn simplified(formula: &Cnf, mut log: Log, walking: u64, race: &Race) -> Answer {
    let (rest, eliminated) = simplify(formula, &mut log, race)?;
    let engine = Engine::load(&rest, Restarts::Often, log, race)?;
    // Elimination lengthens clauses, which hinders local search, so that takes the original.
    let (mut claim, log) = alternate(engine, formula, walking, race)?;
    if let Claim::Satisfiable(values) = &mut claim {
        eliminated.extend(values);
    }
    Some((claim, log))
}

/// Searches in turns of growing length, with `walking` steps of local search per propagation.
fn alternate(mut engine: Engine, formula: &Cnf, walking: u64, race: &Race) -> Answer {
    let mut walk = Walk::new(formula, race.rng(walking), race)?;
    let mut conflicts = FIRST_CONFLICTS;
    while !race.is_over() {
        let claim = (engine.search(conflicts))
            .or_else(|| walk.until(walking * engine.propagations(), race).map(Claim::Satisfiable));
        if let Some(claim) = claim {
            race.win();
            return Some((claim, engine.take_log()));
        }
        conflicts *= 2;
    }
    None
}
