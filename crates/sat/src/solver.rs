//! Conflict-driven clause learning, by BatSat, in instalments.

use std::cell::Cell;

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};
use gumption_core::{Result, Run, check_memory};

use crate::{
    Model, Outcome,
    cnf::{Cnf, Literal, variable},
    proof::Log,
};

/// How often the search starts again from the top.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Restarts {
    /// By Luby's sequence, which suits structured formulas.
    Often,
    /// At growing intervals, which suits random and combinatorial ones.
    Seldom,
}

/// An answer that has not been checked yet.
pub(crate) enum Claim {
    /// The values, indexed by variable.
    Satisfiable(Vec<bool>),
    Unsatisfiable,
}

struct Hooks {
    run: Run,
    conflicts_left: u64,
    polls: Cell<u32>,
    is_over: Cell<bool>,
    log: Log,
}

fn literal(lit: &Lit) -> Literal {
    let variable = lit.var().idx() as Literal + 1;
    if lit.sign() { variable } else { -variable }
}

impl Callbacks for Hooks {
    fn on_new_clause(&mut self, clause: &[Lit], _: ClauseKind) {
        self.conflicts_left = self.conflicts_left.saturating_sub(1);
        self.log.add(clause.iter().map(literal));
    }

    fn on_delete_clause(&mut self, clause: &[Lit]) {
        self.log.delete(clause.iter().map(literal));
    }

    fn stop(&self) -> bool {
        self.polls.set(self.polls.get().wrapping_add(1));
        if self.polls.get().is_multiple_of(8) {
            self.is_over.set(self.run.is_over());
        }
        self.conflicts_left == 0 || self.is_over.get()
    }
}

/// One BatSat solver with its clauses.
pub(crate) struct Engine {
    solver: batsat::Solver<Hooks>,
    variables: usize,
}

impl Engine {
    /// Loads a formula, unless the run ends first. What is learned goes on the end of `log`.
    pub fn load(formula: &Cnf, restarts: Restarts, log: Log, run: &Run) -> Option<Self> {
        let mut options = SolverOpts {
            // BatSat wants a seed between 1 and 2³¹ − 2.
            random_seed: (1 + run.seed() % 2_000_000_000) as f64,
            rnd_init_act: run.seed() != 0,
            ..SolverOpts::default()
        };
        if let Restarts::Seldom = restarts {
            (options.luby_restart, options.restart_inc) = (false, 1.5);
        }
        let (polls, is_over) = Default::default();
        let hooks = Hooks { run: run.clone(), conflicts_left: 0, polls, is_over, log };
        let (mut solver, mut lits) = (batsat::Solver::new(options, hooks), vec![]);
        for (index, clause) in formula.clauses().enumerate() {
            if run.is_over_at(index) {
                return None;
            }
            lits.clear();
            for &literal in clause {
                lits.push(Lit::new(solver.var_of_int(variable(literal) as u32 - 1), literal > 0));
            }
            solver.add_clause_reuse(&mut lits);
        }
        Some(Self { solver, variables: formula.variables() })
    }

    /// Searches for about this many more conflicts.
    pub fn search(&mut self, conflicts: u64) -> Option<Claim> {
        self.solver.cb_mut().conflicts_left = conflicts;
        let verdict = self.solver.solve_limited(&[]);
        if verdict != lbool::TRUE {
            return (verdict == lbool::FALSE).then_some(Claim::Unsatisfiable);
        }
        let mut values = vec![false];
        values.extend(self.solver.get_model().iter().map(|&value| value == lbool::TRUE));
        values.resize(self.variables + 1, false);
        Some(Claim::Satisfiable(values))
    }

    /// The literals propagated so far, which measure the work done.
    pub fn propagations(&self) -> u64 {
        self.solver.num_propagations()
    }

    pub fn take_log(&mut self) -> Log {
        std::mem::take(&mut self.solver.cb_mut().log)
    }
}

/// Refuses a formula if so many searches of it would not fit in memory.
pub(crate) fn check_room(formula: &Cnf, searches: usize) -> Result<()> {
    let bytes = 200 * formula.variables() + 80 * formula.len() + 24 * formula.size();
    check_memory("the formula", (searches * bytes) as f64)
}

/// A search on one thread that can be taken up again, for callers who have other work between.
pub struct Solver {
    formula: Cnf,
    engine: Option<Engine>,
}

impl Solver {
    /// Prepares a search that ends when the run does.
    pub fn new(formula: Cnf, run: &Run) -> Result<Self> {
        check_room(&formula, 1)?;
        let engine = Engine::load(&formula, Restarts::Often, Log::default(), run);
        Ok(Self { formula, engine })
    }

    /// Searches for about this many more conflicts, keeping what was learned before.
    pub fn search(&mut self, conflicts: u64) -> Result<Outcome> {
        Ok(match self.engine.as_mut().and_then(|engine| engine.search(conflicts)) {
            Some(Claim::Satisfiable(values)) => {
                Outcome::Solved(Model::checked(values, &self.formula)?)
            }
            Some(Claim::Unsatisfiable) => Outcome::Impossible(None),
            None => Outcome::Stopped,
        })
    }

    /// The literals propagated so far: a measure of work that does not depend on the clock.
    pub fn work(&self) -> u64 {
        self.engine.as_ref().map_or(0, Engine::propagations)
    }
}
